"""Checks requests against botocore's models. Reads a JSON list of them, and writes a list of findings for each."""

import json
import sys
from datetime import datetime
from functools import cache
from typing import Any

import regex
from botocore.session import get_session
from botocore.utils import CLIENT_NAME_TO_HYPHENIZED_SERVICE_ID_OVERRIDES as SERVICE_IDS
from botocore.validate import ParamValidator

Finding = dict[str, Any]

SESSION = get_session()
# By the JavaScript SDK's name for a service, which is its id in one word.
SERVICES = {SERVICE_IDS.get(name, name).replace("-", ""): name for name in SESSION.get_available_services()}


class Findings(list[Finding]):
    def add(self, path: str, rule: str, value: Any, expected: str) -> None:
        self.append({"path": path.lstrip("."), "rule": rule, "value": value, "expected": expected})

    def report(self, path: str, reason: str, **details: Any) -> None:
        """Called by botocore's validator."""
        if reason == "missing required field":
            self.add(f"{path}.{details['required_name']}", "required", None, "a value, as it is required")
        elif reason == "unknown field":
            self.add(path, "unknown", details["unknown_param"], "a field that the model has")
        elif reason in ("invalid range", "invalid length"):
            measure = "a length of " if reason == "invalid length" else ""
            self.add(path, "min", details["param"], f"{measure}at least {details['min_allowed']}")
        elif "members" in details:
            self.add(path, "union", None, f"exactly one of {', '.join(details['members'])}")
        else:
            self.add(path, "type", details.get("param"), " or ".join(details.get("valid_types", [reason])))


class StrictValidator(ParamValidator):  # type: ignore[misc]
    """Adds what botocore leaves to the service: maxima, patterns and enums."""

    def _shape_has_constraints(self, shape: Any) -> bool:
        # Otherwise botocore passes over the items of a list that have none of its own constraints.
        return True

    def _validate(self, params: Any, shape: Any, errors: Findings, name: str) -> None:
        if shape.type_name == "structure" and isinstance(params, dict) and not shape.is_document_type:
            params = as_sent(params, shape)
        # Python takes a boolean for a number. Unlike botocore, the JavaScript SDK takes no text for a time.
        is_flag_as_number = isinstance(params, bool) and shape.type_name in ("integer", "long", "float", "double")
        if is_flag_as_number or (shape.type_name == "timestamp" and not isinstance(params, datetime)):
            errors.add(name, "type", params, shape.type_name)
            return
        super()._validate(params, shape, errors, name)
        check_bounds(params, shape, errors, name)
        if shape.type_name == "string" and isinstance(params, str):
            check_text(params, shape, errors, name)


def as_sent(fields: dict[str, Any], shape: Any) -> dict[str, Any]:
    """The SDK leaves out a field that is null, and makes up a missing idempotency token."""
    tokens = {
        name: "00000000-0000-4000-8000-000000000000"
        for name in shape.required_members
        if shape.members[name].metadata.get("idempotencyToken")
    }
    return tokens | {name: value for name, value in fields.items() if value is not None}


def check_bounds(value: Any, shape: Any, errors: Findings, path: str) -> None:
    if isinstance(value, int | float):
        size, measure = value, ""
    elif isinstance(value, str | bytes | list | dict):
        size, measure = len(value), "a length of "
    else:
        return
    if size > shape.metadata.get("max", size):
        errors.add(path, "max", size, f"{measure}at most {shape.metadata['max']}")
    if shape.type_name in ("map", "blob") and size < shape.metadata.get("min", size):
        errors.add(path, "min", size, f"{measure}at least {shape.metadata['min']}")


def check_text(value: str, shape: Any, errors: Findings, path: str) -> None:
    if shape.enum and value not in shape.enum:
        errors.add(path, "enum", value, f"one of {', '.join(shape.enum)}")
    pattern = shape.metadata.get("pattern")
    if pattern and not compiled(pattern).fullmatch(value):
        errors.add(path, "pattern", value, f"a match for {pattern}")


@cache
def compiled(pattern: str) -> Any:
    """The patterns are Java's, which writes a character beyond U+FFFF as two escapes."""
    pairs = r"(?i)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}"
    return regex.compile(regex.sub(pairs, lambda pair: json.loads(f'"{pair[0]}"'), pattern))


@cache
def model_of(service: str) -> Any:
    return SESSION.get_service_model(SERVICES[service]) if service in SERVICES else None


def judge(request: dict[str, Any]) -> Findings:
    findings = Findings()
    model = model_of(request["service"])
    if model is None or request["operation"] not in model.operation_names:
        findings.add("", "operation", request["operation"], "an operation that botocore knows")
    elif (shape := model.operation_model(request["operation"]).input_shape) is not None:
        StrictValidator()._validate(request["input"], shape, findings, "")
    else:
        for name in request["input"]:
            findings.add("", "unknown", name, "no input")
    return findings


def unwrapped(value: dict[str, Any]) -> Any:
    """Undoes what record.ts does to values that JSON cannot hold. An invalid date or number becomes text."""
    if "$date" in value:
        return datetime.fromisoformat(value["$date"].rstrip("Z")) if value["$date"] else "Invalid Date"
    if "$bytes" in value:
        return bytes(value["$bytes"])
    return value.get("$number", value)


if __name__ == "__main__":
    requests = json.loads(sys.stdin.buffer.read(), object_hook=unwrapped)
    json.dump([judge(request) for request in requests], sys.stdout, default=repr)
