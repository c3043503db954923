"""CodeDeploy's requests, after its API reference. shift.py carries a deployment out."""

import json
import re
from collections.abc import Callable
from secrets import token_hex
from typing import Any

from ministack.core.responses import AccountRegionScopedDict, error_response_json, json_response, new_uuid, now_epoch

from .shift import Document, Shift

#: By kind and name.
_things = AccountRegionScopedDict()
_shifts = AccountRegionScopedDict()
_PREDEFINED = re.compile(r"CodeDeployDefault\.Lambda(Canary|Linear)(\d+)Percent(?:Every)?(\d+)Minutes?")


class Refusal(Exception):
    """Its arguments are the error's code and message."""


def reset() -> None:
    _things.clear()
    _shifts.clear()


def answer(operation: str, body: bytes) -> Any:
    if operation not in _OPERATIONS:
        return error_response_json("UnknownOperationException", f"The emulator's CodeDeploy has no {operation}.")
    try:
        return json_response(_OPERATIONS[operation](json.loads(body or b"{}")))
    except Refusal as refusal:
        return error_response_json(*refusal.args)


_NAMED_BY = {
    "Application": ["applicationName"],
    "DeploymentGroup": ["applicationName", "deploymentGroupName"],
    "DeploymentConfig": ["deploymentConfigName"],
}


def _key(kind: str, request: Document) -> tuple[str, ...]:
    return (kind, *(request.get(name, "") for name in _NAMED_BY[kind]))


def _get(kind: str, request: Document) -> Document:
    if kind == "DeploymentGroup":
        _get("Application", request)
    key = _key(kind, request)
    found: Document | None = _things.get(key)
    if found is None:
        raise Refusal(f"{kind}DoesNotExistException", f"No {kind} found for name: {key[-1]}")
    return found


def _create(kind: str, request: Document) -> Document:
    if kind == "DeploymentGroup":
        request = {**request, "computePlatform": _get("Application", request).get("computePlatform", "Server")}
    key = _key(kind, request)
    if key in _things:
        raise Refusal(f"{kind}AlreadyExistsException", f"{kind} {key[-1]} already exists.")
    made = {f"{kind[0].lower()}{kind[1:]}Id": new_uuid()}
    _things[key] = {**request, **made}
    return made


def _delete(kind: str, request: Document) -> Document:
    _things.pop(_key(kind, request), None)
    return {}


def _update_group(request: Document) -> Document:
    name = request.pop("currentDeploymentGroupName", "")
    _get("DeploymentGroup", {**request, "deploymentGroupName": name}).update(request)
    return {}


def _steps_of(config: str) -> list[tuple[int, int]]:
    """The percentages that the new version gets before it has all of the traffic, each with its minutes."""
    if config == "CodeDeployDefault.LambdaAllAtOnce":
        return []
    if predefined := _PREDEFINED.fullmatch(config):
        style, percent, minutes = predefined[1], int(predefined[2]), int(predefined[3])
    else:
        routing = _get("DeploymentConfig", {"deploymentConfigName": config}).get("trafficRoutingConfig", {})
        style = routing.get("type", "").removeprefix("TimeBased")
        if style not in ("Canary", "Linear"):
            return []
        pace = routing[f"timeBased{style}"]
        percent, minutes = pace[f"{style.lower()}Percentage"], pace[f"{style.lower()}Interval"]
    return [(each, minutes) for each in ([percent] if style == "Canary" else range(percent, 100, percent))]


def _shifts_of(request: Document) -> list[Shift]:
    key = _key("DeploymentGroup", request)
    return [each for each in _shifts.values() if not key[1] or _key("DeploymentGroup", each.info) == key]


def _create_deployment(request: Document) -> Document:
    group = _get("DeploymentGroup", request)
    if group["computePlatform"] != "Lambda":
        raise Refusal("InvalidComputePlatformException", "The emulator deploys only to Lambda.")
    for shift in _shifts_of(request):
        if shift.is_running:
            message = f"The deployment group already has an active deployment '{shift.info['deploymentId']}'"
            raise Refusal("DeploymentLimitExceededException", message)
    config = request.get("deploymentConfigName") or group.get("deploymentConfigName")
    config = config or "CodeDeployDefault.LambdaAllAtOnce"
    deployment_id = f"d-{token_hex(5)[:9].upper()}"
    info = {**request, "deploymentId": deployment_id, "deploymentConfigName": config, "createTime": now_epoch()}
    try:
        shift = Shift({**info, "creator": "user"}, group, _steps_of(config))
    except (KeyError, TypeError, ValueError) as error:
        raise Refusal(
            "InvalidRevisionException", "The emulator takes an AppSpec in JSON, as appSpecContent."
        ) from error
    _shifts[deployment_id] = shift
    shift.start()
    return {"deploymentId": deployment_id}


def _shift(request: Document) -> Shift:
    shift: Shift | None = _shifts.get(request.get("deploymentId"))
    if shift is None:
        raise Refusal("DeploymentDoesNotExistException", f"Deployment {request.get('deploymentId')} was not found.")
    return shift


def _list_deployments(request: Document) -> Document:
    if "deploymentGroupName" in request:
        _get("DeploymentGroup", request)
    statuses, since = request.get("includeOnlyStatuses"), request.get("createTimeRange", {}).get("start", 0)
    infos = [each.info for each in reversed(_shifts_of(request))]
    wanted = [info for info in infos if info["createTime"] >= since and (not statuses or info["status"] in statuses)]
    return {"deployments": [info["deploymentId"] for info in wanted]}


def _stop(request: Document) -> Document:
    shift = _shift(request)
    if not shift.is_running:
        raise Refusal("DeploymentAlreadyCompletedException", "The deployment is already complete.")
    shift.stop(roll_back=request.get("autoRollbackEnabled", False))
    return {"status": "Pending"}


def _put_hook_status(request: Document) -> Document:
    execution_id = request.get("lifecycleEventHookExecutionId", "")
    if request.get("status") not in ("Succeeded", "Failed"):
        raise Refusal("InvalidLifecycleEventHookExecutionStatusException", "The status must be Succeeded or Failed.")
    if not _shift(request).report(execution_id, request["status"]):
        raise Refusal("InvalidLifecycleEventHookExecutionIdException", "No hook of that id is running.")
    return {"lifecycleEventHookExecutionId": execution_id}


_OPERATIONS: dict[str, Callable[[Document], Document]] = {
    "CreateApplication": lambda request: _create("Application", request),
    "GetApplication": lambda request: {"application": _get("Application", request)},
    "DeleteApplication": lambda request: _delete("Application", request),
    "CreateDeploymentGroup": lambda request: _create("DeploymentGroup", request),
    "GetDeploymentGroup": lambda request: {"deploymentGroupInfo": _get("DeploymentGroup", request)},
    "UpdateDeploymentGroup": _update_group,
    "DeleteDeploymentGroup": lambda request: _delete("DeploymentGroup", request),
    "CreateDeploymentConfig": lambda request: _create("DeploymentConfig", request),
    "GetDeploymentConfig": lambda request: {"deploymentConfigInfo": _get("DeploymentConfig", request)},
    "DeleteDeploymentConfig": lambda request: _delete("DeploymentConfig", request),
    "CreateDeployment": _create_deployment,
    "GetDeployment": lambda request: {"deploymentInfo": _shift(request).info},
    "ListDeployments": _list_deployments,
    "ListDeploymentTargets": lambda request: {"targetIds": [_shift(request).target["targetId"]]},
    "GetDeploymentTarget": lambda request: {"deploymentTarget": {"lambdaTarget": _shift(request).target}},
    "StopDeployment": _stop,
    "PutLifecycleEventHookExecutionStatus": _put_hook_status,
}
