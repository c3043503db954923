"""MiniStack has no registry of types. This answers CloudFormation's DescribeType from cfn-lint's copy of AWS's."""

import json
from functools import cache
from html import escape
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from patching import after_import

Schema = dict[str, Any]
Response = tuple[int, dict[str, str], bytes]

DEFAULT_REGION = "us-east-1"
# cfn-lint lists this beside AWS's types, so that it accepts the CDK's templates.
NOT_REGISTERED = {"AWS::CDK::Metadata"}


def install() -> None:
    after_import("ministack.services.cloudformation", _add_describe_type)


def schema_of(type_name: str, region: str = DEFAULT_REGION) -> Schema | None:
    """The registry's schema of a type, or None if the region lacks it. Callers share it, so do not change it."""
    digest = _types_in(region).get(type_name)
    return None if digest is None or type_name in NOT_REGISTERED else _schema_file(digest)


def provisioning_type(schema: Schema) -> str:
    handlers = set(schema.get("handlers", {}))
    if not handlers >= {"create", "read", "delete"}:
        return "NON_PROVISIONABLE"
    return "FULLY_MUTABLE" if "update" in handlers else "IMMUTABLE"


@cache
def _data_folder() -> Path:
    """Importing cfn-lint takes a second, and only its data is needed."""
    spec = find_spec("cfnlint")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("cfn-lint is not installed beside the emulator.")
    return Path(spec.origin).parent / "data" / "schemas"


@cache
def _types_in(region: str) -> dict[str, str]:
    """Each type's name, with that of its schema's file. A region that cfn-lint does not know has the default's."""
    indexes = {path.stem: path for path in (_data_folder() / "providers").glob("*-*.json")}
    types: dict[str, str] = json.loads(indexes.get(region, indexes[DEFAULT_REGION]).read_bytes())
    return types


@cache
def _schema_file(digest: str) -> Schema:
    schema: Schema = json.loads((_data_folder() / "resources" / f"{digest}.json").read_bytes())
    return schema


def _add_describe_type(cloudformation: ModuleType) -> None:
    cloudformation._ACTION_HANDLERS["DescribeType"] = _describe_type


def _describe_type(params: dict[str, Any]) -> Response:
    from ministack.core.responses import get_region
    from ministack.services.cloudformation.helpers import _error, _p, _xml

    name, region = _p(params, "TypeName"), get_region()
    schema = schema_of(name, region) if _p(params, "Type") == "RESOURCE" else None
    if schema is None:
        refusal: Response = _error("TypeNotFoundException", f"The type '{name}' cannot be found.", 404)
        return refusal
    fields = {
        "Arn": f"arn:aws:cloudformation:{region}::type/resource/{name.replace('::', '-')}",
        "Type": "RESOURCE",
        "TypeName": name,
        "Schema": json.dumps(schema),
        "ProvisioningType": provisioning_type(schema),
        "DeprecatedStatus": "LIVE",
        "Visibility": "PUBLIC",
    }
    result = "".join(f"<{key}>{escape(value, quote=False)}</{key}>" for key, value in fields.items())
    answer: Response = _xml(200, "DescribeTypeResponse", f"<DescribeTypeResult>{result}</DescribeTypeResult>")
    return answer
