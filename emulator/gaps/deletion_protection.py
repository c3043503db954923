"""MiniStack deletes a log group, an instance or a user pool whatever its protection. AWS refuses to."""

import json
import re
from types import ModuleType
from typing import Any

from patching import after_import

Params = dict[str, Any]

# The key of a log group's record under which its protection is kept.
PROTECTED = "DeletionProtected"


def install() -> None:
    after_import("ministack.services.cloudwatch_logs", _protect_log_groups)
    after_import("ministack.services.ec2", _protect_instances)
    after_import("ministack.services.cognito", _protect_user_pools)


def _protect_log_groups(logs: ModuleType) -> None:
    handle, create = logs.handle_request, logs._create_log_group
    describe, delete = logs._describe_log_groups, logs._delete_log_group

    def create_group(data: Params) -> Any:
        response = create(data)
        if response[0] == 200:
            logs._log_groups[data["logGroupName"]][PROTECTED] = data.get("deletionProtectionEnabled", False)
        return response

    def describe_groups(data: Params) -> Any:
        response = describe(data)
        if response[0] != 200:
            return response
        answer = json.loads(response[2])
        for group in answer["logGroups"]:
            group["deletionProtectionEnabled"] = logs._log_groups[group["logGroupName"]].get(PROTECTED, False)
        return logs.json_response(answer)

    def delete_group(data: Params) -> Any:
        if logs._log_groups.get(data.get("logGroupName"), {}).get(PROTECTED):
            return logs.error_response_json("ValidationException", "The log group has deletion protection enabled.")
        return delete(data)

    async def handle_request(method: str, path: str, headers: dict[str, str], body: bytes, query: Params) -> Any:
        if not headers.get("x-amz-target", "").endswith(".PutLogGroupDeletionProtection"):
            return await handle(method, path, headers, body, query)
        data = json.loads(body)
        group = logs._log_groups.get(data["logGroupIdentifier"].split(":log-group:")[-1])
        if group is None:
            return logs.error_response_json("ResourceNotFoundException", "The specified log group does not exist.")
        group[PROTECTED] = data["deletionProtectionEnabled"]
        return logs.json_response({})

    vars(logs).update(
        handle_request=handle_request,
        _create_log_group=create_group,
        _describe_log_groups=describe_groups,
        _delete_log_group=delete_group,
    )


def _protect_instances(ec2: ModuleType) -> None:
    earlier = dict(ec2._ACTION_MAP)

    def is_protected(instance_id: str) -> bool:
        return bool(ec2._instances.get(instance_id, {}).get("DisableApiTermination"))

    def run(params: Params) -> Any:
        response = earlier["RunInstances"](params)
        if ec2._p(params, "DisableApiTermination") == "true":
            for instance_id in re.findall(r"<instanceId>(.*?)</instanceId>", response[2].decode()):
                ec2._instances[instance_id]["DisableApiTermination"] = True
        return response

    def terminate(params: Params) -> Any:
        for instance_id in filter(is_protected, ec2._parse_member_list(params, "InstanceId")):
            message = f"The instance '{instance_id}' may not be terminated while 'disableApiTermination' is set."
            return ec2._error("OperationNotPermitted", message, 400)
        return earlier["TerminateInstances"](params)

    ec2._ACTION_MAP.update(RunInstances=run, TerminateInstances=terminate)


def _protect_user_pools(cognito: ModuleType) -> None:
    delete = cognito._delete_user_pool

    def delete_pool(data: Params) -> Any:
        if cognito._user_pools.get(data.get("UserPoolId"), {}).get("DeletionProtection") == "ACTIVE":
            return cognito.error_response_json("InvalidParameterException", "The user pool has deletion protection.")
        return delete(data)

    vars(cognito).update(_delete_user_pool=delete_pool)
