"""MiniStack cannot modify an instance. A NAT instance needs that at once, to turn off its source check."""

from html import escape
from types import ModuleType
from typing import Any

from patching import after_import

Params = dict[str, Any]

# Each is the name of a request's parameter, and of the field in MiniStack's record of an instance.
FLAGS = ["SourceDestCheck", "DisableApiTermination", "EbsOptimized"]
TEXTS = ["InstanceType", "UserData", "InstanceInitiatedShutdownBehavior"]
ONLY_WHEN_STOPPED = {"InstanceType", "UserData", "EbsOptimized"}


def install() -> None:
    after_import("ministack.services.ec2", _add_modify)


def _add_modify(ec2: ModuleType) -> None:
    describe_default = ec2._ACTION_MAP["DescribeInstanceAttribute"]

    def modify(params: Params) -> Any:
        instance_id = ec2._p(params, "InstanceId")
        instance = ec2._instances.get(instance_id)
        if instance is None:
            return ec2._error("InvalidInstanceID.NotFound", f"The instance ID '{instance_id}' does not exist", 400)
        given = {name: ec2._p(params, f"{name}.Value") for name in FLAGS + TEXTS if f"{name}.Value" in params}
        if ONLY_WHEN_STOPPED & given.keys() and instance["State"]["Name"] != "stopped":
            message = f"The instance '{instance_id}' is not in the 'stopped' state."
            return ec2._error("IncorrectInstanceState", message, 400)
        if group_ids := ec2._parse_member_list(params, "GroupId"):
            if unknown := [each for each in group_ids if each not in ec2._security_groups]:
                return ec2._error("InvalidGroup.NotFound", f"The security group '{unknown[0]}' does not exist", 400)
            instance["SecurityGroups"] = [
                {"GroupId": each, "GroupName": ec2._security_groups[each]["GroupName"]} for each in group_ids
            ]
        elif not given:
            return ec2._error("UnsupportedOperation", "The emulator cannot modify this attribute of an instance.", 400)
        instance.update({name: value == "true" if name in FLAGS else value for name, value in given.items()})
        return ec2._xml(200, "ModifyInstanceAttributeResponse", "<return>true</return>")

    def describe(params: Params) -> Any:
        instance_id, attribute = ec2._p(params, "InstanceId"), ec2._p(params, "Attribute")
        name = attribute[:1].upper() + attribute[1:]
        value = ec2._instances.get(instance_id, {}).get(name)
        if name not in FLAGS + TEXTS or value in (None, ""):
            return describe_default(params)
        shown = str(value).lower() if name in FLAGS else escape(value)
        inner = f"<instanceId>{instance_id}</instanceId><{attribute}><value>{shown}</value></{attribute}>"
        return ec2._xml(200, "DescribeInstanceAttributeResponse", inner)

    ec2._ACTION_MAP.update(ModifyInstanceAttribute=modify, DescribeInstanceAttribute=describe)
