"""What CloudFormation checks of an import, and MiniStack does not."""

from typing import Any

from ministack.core.responses import get_region

from ..registry import schema_of

Document = dict[str, Any]

NESTED_STACK = "AWS::CloudFormation::Stack"
MOST_RESOURCES = 200
# A record that is the only one of its name and type has no such part.
OPTIONAL_PARTS = {"AWS::Route53::RecordSet": {"SetIdentifier"}}


def parts_of(type_name: str) -> list[str]:
    """The names that make up a type's identifier, in the registry's order."""
    schema = schema_of(type_name, get_region()) or {}
    return [".".join(pointer.split("/")[2:]) for pointer in schema.get("primaryIdentifier", [])]


def request_problem(entries: list[Document]) -> str | None:
    """Why these `ResourcesToImport` are refused, whatever the template says."""
    if len(entries) > MOST_RESOURCES:
        return f"The resources to import must have length less than or equal to {MOST_RESOURCES}"
    types = {entry["ResourceType"] for entry in entries}
    unread = [name for name in types if "read" not in (schema_of(name, get_region()) or {}).get("handlers", {})]
    if unread:
        return f"ResourceTypes [{', '.join(sorted(unread))}] are not supported for Import"
    for entry in entries:
        name, given = entry["ResourceType"], set(entry["ResourceIdentifier"])
        parts = parts_of(name)
        if given and not set(parts) - OPTIONAL_PARTS.get(name, set()) <= given <= set(parts):
            return f"Invalid resource identifier for resource type {name}. Expected [{', '.join(parts)}]"
    return None


def template_problem(entry: Document, declared: Document) -> str | None:
    """Why a resource cannot be imported as the template declares it."""
    logical_id, properties = entry["LogicalResourceId"], declared.get("Properties") or {}
    if entry["ResourceType"] == NESTED_STACK or "Fn::If" in properties:
        return None
    schema = schema_of(entry["ResourceType"], get_region()) or {}
    if unknown := [name for name in properties if name not in schema["properties"]]:
        return f"Encountered unsupported property {unknown[0]} of resource [{logical_id}]"
    if missing := [name for name in schema.get("required", []) if name not in properties]:
        return f"The resource [{logical_id}] lacks the required property {missing[0]}"
    for name, value in entry["ResourceIdentifier"].items():
        if isinstance(properties.get(name), str) and properties[name] != value:
            return f"The Identifier [{name}] for resource [{logical_id}] does not match the value in the template"
    return None
