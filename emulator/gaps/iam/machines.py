"""Judges each task of a state machine as a call by the machine's role. The emulator lets every task through."""

import json
import re
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from .actions import AUTHORIZED_AS
from .denials import last_denial
from .statements import is_action

INTEGRATION = re.compile(r"arn:aws:states:::(?:aws-sdk:)?(?P<service>[\w-]+):(?P<call>\w+)")
# Where a task's name for a service is not IAM's.
IAM_PREFIX = {"sfn": "states", "eventbridge": "events", "cloudwatchlogs": "logs"}
# How the name of a failed task's error begins.
ERROR_PREFIX = {"lambda": "Lambda", "sqs": "SQS", "sns": "SNS", "dynamodb": "DynamoDB", "states": "StepFunctions"}

_role_arn: ContextVar[str] = ContextVar("role_arn", default="")


def _needs(task: str, parameters: Any) -> tuple[str, str] | None:
    """The action and the resource. None for a task that calls nothing, or whose action goes by another name."""
    from ministack.core import iam_actions
    from ministack.core.responses import get_account_id, get_region

    if ":function:" in task:
        return "lambda:InvokeFunction", task
    named = INTEGRATION.match(task)
    if not named or not isinstance(parameters, dict):
        return None
    service = IAM_PREFIX.get(named["service"], named["service"])
    action = f"{service}:{named['call'][0].upper()}{named['call'][1:]}"
    action = AUTHORIZED_AS.get(action, action)
    if not is_action(action):
        return None

    # The emulator finds the resource in a request, so the parameters are put where a request could have them.
    fields = {**{name[:1].lower() + name[1:]: value for name, value in parameters.items()}, **parameters}
    query = {name: [value] for name, value in fields.items() if isinstance(value, str)}
    parts = {"s3": ["", "Bucket", "Key"], "lambda": ["", "FunctionName"]}.get(service, [])
    path = ("/functions" if service == "lambda" else "") + "/".join(str(fields.get(part, "")) for part in parts)
    request: tuple[Any, ...] = ("POST", path, {}, json.dumps(fields).encode(), query)
    return action, iam_actions.extract_resource_arn(service, *request, get_region(), get_account_id())


def _is_denied(role_arn: str, action: str, resource: str) -> bool:
    from ministack.core import iam_evaluator
    from ministack.core.responses import get_account_id, get_region
    from ministack.services import sts

    account, role = get_account_id(), role_arn.rpartition("/")[2]
    key = f"states-{account}-{role}"
    session = f"arn:aws:sts::{account}:assumed-role/{role}/StepFunctions"
    sts.register_session(key, {"Arn": session, "AccountId": account, "SecretAccessKey": key})
    # An execution inherits the context of the request that started it, which may have been unsigned.
    iam_evaluator._anonymous.set(False)
    refusal = iam_evaluator.enforce(key, action, action.partition(":")[0], get_region(), resource)
    return isinstance(refusal, iam_evaluator.EvalResult)


def patch(module: Any) -> None:
    execute_task = module._execute_task

    def execute_as_role(state: Any, given: Any, execution: Any, context: Any) -> Any:
        machine = module._state_machines.get(execution["stateMachineArn"]) or {}
        # A task with credentials of its own runs as another role, and is not judged.
        _role_arn.set("" if "Credentials" in state else machine.get("roleArn", ""))
        return execute_task(state, given, execution, context)

    def judged(invoke: Callable[..., Any]) -> Callable[..., Any]:
        def call(task: str, parameters: Any, *rest: Any) -> Any:
            needed = _role_arn.get() and _needs(task, parameters)
            if needed and _is_denied(_role_arn.get(), *needed):
                service = needed[0].partition(":")[0]
                error = f"{ERROR_PREFIX.get(service, service.capitalize())}.AccessDeniedException"
                raise module._ExecutionError(error, last_denial.get())
            return invoke(task, parameters, *rest)

        return call

    module._execute_task = execute_as_role
    module._invoke_resource = judged(module._invoke_resource)
    module._invoke_with_callback = judged(module._invoke_with_callback)
