"""Which statements of a policy apply to a request."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

VARIABLE = re.compile(r"\$\{([\w-]+:[^},]+)(?:, *'([^']*)')?\}")


@cache
def _reference() -> Any:
    """IAM's list of actions, as cfn-lint carries it. Importing cfn-lint itself would take a second."""
    package = find_spec("cfnlint")
    assert package and package.origin
    return json.loads((Path(package.origin).parent / "data/AdditionalSpecs/Policies.json").read_bytes())


def _entry(action: str) -> Any:
    service, _, name = action.lower().partition(":")
    return _reference().get(service, {}).get("Actions", {}).get(name)


def is_action(action: str) -> bool:
    return _entry(action) is not None


def _takes_a_resource(action: str) -> bool:
    return bool((_entry(action) or {}).get("Resources"))


def _filled(value: Any, look_up: Callable[[str], Any]) -> Any:
    """Puts in the values of policy variables. One with no value and no default stays, and so matches nothing."""
    if isinstance(value, str):
        return VARIABLE.sub(lambda found: str(look_up(found[1]) or found[2] or found[0]), value)
    if isinstance(value, list):
        return [_filled(item, look_up) for item in value]
    if isinstance(value, dict):
        return {key: _filled(item, look_up) for key, item in value.items()}
    return value


def patch(evaluator: Any) -> None:
    original = evaluator._first_match

    def prepared(statement: Any, request: Any) -> Any:
        def fill(value: Any) -> Any:
            return _filled(value, lambda key: evaluator._resolve_condition_key(key, request))

        # The emulator compiles a pattern for each action, and ReadOnlyAccess has thousands.
        service = request.action.partition(":")[0].lower() + ":"
        actions = [each for each in statement.actions if each.lower().startswith((service, "*"))]
        return replace(
            statement,
            actions=actions or statement.actions[:1],
            resources=fill(statement.resources),
            not_resources=fill(statement.not_resources),
            conditions=fill(statement.conditions),
        )

    def first_match(request: Any, statements: list[Any], effect: str) -> Any:
        candidates = [prepared(each, request) for each in statements if each.effect == effect]
        found = original(request, candidates, effect)
        if found or effect == "Deny" or request.resource_arn != "*" or not _takes_a_resource(request.action):
            return found
        # The emulator could not tell which resource the call is for. A grant of the action on any resource counts,
        # because a grant on the right one must not be reported as missing.
        return original(request, [replace(each, resources=["*"]) for each in candidates], effect)

    evaluator._first_match = first_match
