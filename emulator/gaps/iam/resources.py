"""The resource that a call is judged against, where the emulator names another than AWS does."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Call:
    service: str
    region: str
    account: str
    # The fields of its query string, its form or its JSON body.
    fields: dict[str, Any]
    # The resource that the emulator takes it for.
    guess: str

    def arn(self, resource: str) -> str:
        return f"arn:aws:{self.service}:{self.region}:{self.account}:{resource}"


def _parameters(call: Call) -> list[str]:
    """A call may name several, or a path, and each by its ARN or with a version."""

    def arn_of(name: str) -> str:
        arn = name if name.startswith("arn:") else call.arn(f"parameter/{name.strip('/')}")
        return ":".join(arn.split(":")[:6])

    names = call.fields.get("Names") or [call.fields.get("Name") or call.fields.get("Path")]
    return [arn_of(name) for name in names if isinstance(name, str)]


def _key(call: Call) -> list[str]:
    """An alias stands for its key."""
    from ministack.services import kms

    key = kms._resolve_key(call.guess) if ":alias/" in call.guess else None
    return [key["Arn"]] if key else []


def _identity(call: Call) -> list[str]:
    """The ARN of a role, a user or a group has its path in it."""
    from ministack.services import iam

    kind, _, name = call.guess.rpartition(":")[2].partition("/")
    store = {"role": iam._roles, "user": iam._users, "group": iam._groups}.get(kind)
    if store is None:
        return []
    existing = store.get(name)
    return [existing["Arn"] if existing else f"arn:aws:iam::{call.account}:{kind}{call.fields.get('Path', '/')}{name}"]


def _log_stream(call: Call) -> list[str]:
    """A group's ARN in a policy ends in ":*", and on AWS that covers the group and each of its streams."""
    group = call.fields.get("logGroupName")
    return [call.arn(f"log-group:{group}:log-stream:{call.fields.get('logStreamName', '')}")] if group else []


def _function(call: Call) -> list[str]:
    qualifier = call.fields.get("Qualifier")
    unqualified = re.search(r":function:[^:]+$", call.guess)
    return [f"{call.guess}:{qualifier}"] if qualifier and unqualified else []


def _schedule(call: Call) -> list[str]:
    group = call.fields.get("GroupName") or call.fields.get("groupName")
    return [call.guess.replace(":schedule/default/", f":schedule/{group}/")] if group else []


def _rule(call: Call) -> list[str]:
    """The default bus is left out of a rule's ARN."""
    return [call.guess.replace(":rule/default/", ":rule/")]


# Each gives nothing where the emulator's own guess stands.
RESOURCES_OF: dict[str, Callable[[Call], list[str]]] = {
    "ssm": _parameters,
    "kms": _key,
    "iam": _identity,
    "logs": _log_stream,
    "lambda": _function,
    "scheduler": _schedule,
    "events": _rule,
}


class Resources(str):
    """The first resource of a call, as the emulator expects it, which also carries the others."""

    every: list[str]


def fields_of(body: bytes, query: dict[str, Any]) -> dict[str, Any]:
    try:
        parsed = json.loads(body)
    except ValueError:
        parsed = None
    simple = {name: value[0] if isinstance(value, list) else value for name, value in query.items() if value}
    return {**parsed, **simple} if isinstance(parsed, dict) else simple


def patch(module: Any) -> None:
    original = module.extract_resource_arn

    def extract(
        service: str, method: str, path: str, headers: Any, body: bytes, query: Any, region: str, account: str
    ) -> str:
        guess: str = original(service, method, path, headers, body, query, region, account)
        if service not in RESOURCES_OF:
            return guess
        # The body of an invocation is the caller's own.
        fields = fields_of(b"" if service == "lambda" else body, query)
        every = RESOURCES_OF[service](Call(service, region, account, fields, guess)) or [guess]
        resources = Resources(every[0])
        resources.every = every
        return resources

    module.extract_resource_arn = extract
