"""For a parameter that is read from SSM, DescribeStacks gives the value where AWS gives the name beside the value."""

import re
from html import escape
from types import ModuleType
from typing import Any

from patching import after_import

_STACK = re.compile(r"<StackId>(.*?)</StackId>.*?</Parameters>", re.DOTALL)
_PARAMETER = re.compile(r"<ParameterKey>(\w+)</ParameterKey><ParameterValue>(.*?)</ParameterValue>", re.DOTALL)


def install() -> None:
    after_import("ministack.services.cloudformation", _show_names)


def _show_names(cloudformation: ModuleType) -> None:
    describe = cloudformation._ACTION_HANDLERS["DescribeStacks"]

    def with_names(stack: re.Match[str]) -> str:
        known = [each for each in cloudformation._stacks.values() if each["StackId"] == stack[1]]
        resolved = known[0].get("_resolved_params", {}) if known else {}

        def with_name(parameter: re.Match[str]) -> str:
            key, value = parameter.groups()
            name = resolved.get(key, {}).get("SsmName")
            if name is None or resolved[key]["NoEcho"]:
                return parameter[0]
            shown = {"ParameterKey": key, "ParameterValue": escape(name), "ResolvedValue": value}
            return "".join(f"<{tag}>{text}</{tag}>" for tag, text in shown.items())

        return _PARAMETER.sub(with_name, stack[0])

    def describe_stacks(params: dict[str, Any]) -> Any:
        status, headers, body = describe(params)
        return status, headers, _STACK.sub(with_names, body.decode()).encode()

    cloudformation._ACTION_HANDLERS["DescribeStacks"] = describe_stacks
