"""Has a denial name its resource, as AWS's do, and logs it: a function that an event started has no caller to tell."""

import logging
from contextvars import ContextVar
from typing import Any

from .context import role_of
from .resources import Resources

# `cdkwave local status` looks for this in the log.
MARK = "IAM denied:"

_log = logging.getLogger("cdkwave")
last_denial: ContextVar[str] = ContextVar("last_denial", default="")


def _unknown_policies(principal_arn: str) -> list[str]:
    """The emulator holds a few dozen of AWS's managed policies. Any other can be attached, and grants nothing."""
    from ministack.services import iam

    role = role_of(principal_arn) or {}
    return [arn for arn in role.get("AttachedPolicies", []) if not iam.policy_known(arn)]


def _describe(denial: Any, action: str, resource: str) -> str:
    message = f"User: {denial.principal_arn} is not authorized to perform: {action} on resource: {resource}"
    if denial.decision == "Deny":
        kind = "a resource-based" if denial.resource_policy_arn else "an identity-based"
        return f"{message} with an explicit deny in {kind} policy"
    unknown = ", ".join(_unknown_policies(denial.principal_arn))
    remark = f" (the emulator does not know what {unknown} allows)" if unknown else ""
    return f"{message} because no identity-based policy allows the {action} action{remark}"


def patch_evaluator(evaluator: Any) -> None:
    original = evaluator.enforce

    def enforce(key: str, action: str, service: str, region: str, resource_arn: str = "*", **rest: Any) -> Any:
        last_denial.set("")
        for resource in resource_arn.every if isinstance(resource_arn, Resources) else [resource_arn]:
            refusal = original(key, action, service, region, resource, **rest)
            if isinstance(refusal, evaluator.EvalResult):
                last_denial.set(_describe(refusal, action, resource))
                _log.warning("%s %s", MARK, last_denial.get())
            if refusal:
                return refusal
        return None

    evaluator.enforce = enforce


def patch_responses(module: Any) -> None:
    response, message = module.access_denied_response, module.identity_denial_message

    def access_denied_response(*given: Any, **named: Any) -> Any:
        return response(*given, **{**named, "message": named.get("message") or last_denial.get()})

    def identity_denial_message(*given: Any, **named: Any) -> Any:
        return last_denial.get() or message(*given, **named)

    module.access_denied_response = access_denied_response
    module.identity_denial_message = identity_denial_message
