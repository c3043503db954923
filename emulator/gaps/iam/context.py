"""The values of condition keys, where the emulator's differ from those that the same call has on AWS."""

import re
from typing import Any

from .resources import fields_of

SESSION = re.compile(r"arn:aws:sts::(?P<account>\d{12}):assumed-role/(?P<role>[^/]+)/.*")


def role_of(principal_arn: str) -> Any:
    """The record of the role that a session belongs to. None for any other principal."""
    from ministack.services import iam

    session = SESSION.fullmatch(principal_arn)
    return session and iam._roles.get_scoped(session["account"], None, session["role"])


def patch_evaluator(evaluator: Any) -> None:
    original = evaluator._resolve_condition_key

    def resolve(key: str, request: Any) -> Any:
        match key.lower():
            case "aws:securetransport":
                # Plain HTTP on the loopback stands for the TLS that every SDK uses with AWS.
                return "true"
            case "s3:tlsversion":
                return "1.3"
            case "aws:principalisawsservice":
                return str(request.principal_type == "Service").lower()
            case "aws:principalarn" if role := role_of(request.principal_arn):
                return role["Arn"]
        return original(key, request)

    evaluator._resolve_condition_key = resolve


def patch_calls(module: Any) -> None:
    original = module.request_tag_context

    def keys_of(service: str, action: str, body: bytes, query: Any) -> dict[str, Any]:
        keys: dict[str, Any] = original(service, action, body, query)
        given = fields_of(body, {}).get("EncryptionContext") if service == "kms" else None
        if not isinstance(given, dict):
            return keys
        pairs = {f"kms:EncryptionContext:{name}": value for name, value in given.items()}
        return {**keys, **pairs, "kms:EncryptionContextKeys": list(given)}

    module.request_tag_context = keys_of
