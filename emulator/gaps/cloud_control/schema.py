"""What the registry's schema says of a type, and documents in that shape."""

import json
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from ministack.core.responses import get_region

from gaps.registry import provisioning_type, schema_of

from .errors import Refusal

Document = dict[str, Any]
Path = list[str]


class ResourceType:
    def __init__(self, name: str, region: str | None = None) -> None:
        schema = schema_of(name, region or get_region())
        if schema is None:
            raise Refusal("TypeNotFoundException", f"The type '{name}' cannot be found.")
        if provisioning_type(schema) == "NON_PROVISIONABLE":
            raise Refusal("UnsupportedActionException", f"Resource type {name} does not support Cloud Control.")
        self.name = name
        self.schema = schema
        self.identifier = self._paths("primaryIdentifier")
        self.read_only = self._paths("readOnlyProperties")
        self.write_only = self._paths("writeOnlyProperties")
        self.create_only = self._paths("createOnlyProperties")

    def _paths(self, key: str) -> list[Path]:
        return [pointer.split("/")[2:] for pointer in self.schema.get(key, [])]

    def identifier_in(self, model: Document) -> str | None:
        parts = [value_at(model, path) for path in self.identifier]
        return None if None in parts else "|".join(map(str, parts))

    def parts_of(self, identifier: str) -> Document:
        """The properties that an identifier is made of."""
        parts: Document = {}
        for path, value in zip(self.identifier, identifier.split("|", len(self.identifier) - 1), strict=False):
            put(parts, path, value)
        return parts

    def check(self, properties: Document) -> None:
        problems = [
            *(f"required key [{key}] not found" for key in self.schema.get("required", []) if key not in properties),
            *(f"extraneous key [{key}] is not permitted" for key in properties if key not in self.schema["properties"]),
        ]
        if problems:
            raise Refusal("ValidationException", f"Model validation failed (#: {', '.join(problems)})")

    def node_at(self, path: Path) -> Document:
        node = self.schema
        for key in path:
            node = self.resolved(node.get("properties", {}).get(key, {}))
        return node

    def resolved(self, node: Document) -> Document:
        while "$ref" in node:
            node = value_at(self.schema, node["$ref"].split("/")[1:]) or {}
        return node

    def shaped(self, value: Any, node: Document | None = None) -> Any:
        """A service's answer in the schema's names and types. None for a value that has no place there."""
        node = self.resolved(self.schema if node is None else node)
        kinds = kinds_of(node)
        if isinstance(value, dict) and "properties" in node:
            given = {key.lower(): inner for key, inner in value.items()}
            found = {key: self.shaped(given.get(key.lower()), inner) for key, inner in node["properties"].items()}
            return {key: inner for key, inner in found.items() if inner is not None}
        if isinstance(value, dict) and "array" in kinds:
            value = [{"Key": key, "Value": inner} for key, inner in value.items()]
        if isinstance(value, list):
            items = [self.shaped(item, node.get("items", {})) for item in value]
            return items if (not kinds or "array" in kinds) and None not in items and {} not in items else None
        if isinstance(value, dict):
            return json.loads(json.dumps(value, default=str)) if not kinds or "object" in kinds else None
        return _scalar(value, kinds)


def kinds_of(node: Document) -> list[str]:
    kinds = node.get("type", ["object"] if "properties" in node else [])
    return [kinds] if isinstance(kinds, str) else kinds


def _scalar(value: Any, kinds: list[str]) -> Any:
    if isinstance(value, datetime):
        value = value.isoformat()
    elif isinstance(value, bytes):
        value = value.decode(errors="replace")
    if value is None or not kinds:
        return value
    if isinstance(value, str) and "string" not in kinds:
        try:
            value = json.loads(value)
        except ValueError:
            return None
    kind = {bool: "boolean", int: "integer", float: "number", dict: "object"}.get(type(value), "string")
    if kind in kinds or (kind == "integer" and "number" in kinds):
        return value
    return json.dumps(value) if "string" in kinds else None


def value_at(document: Any, path: Path) -> Any:
    for key in path:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def put(document: Document, path: Path, value: Any) -> None:
    for key in path[:-1]:
        document = document.setdefault(key, {})
    document[path[-1]] = value


def values_at(value: Any, path: Path) -> Iterator[Any]:
    """Like `value_at`, for a path that may lead through lists."""
    path = [key for key in path if key != "*"]
    if not path:
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from values_at(item, path)
    elif isinstance(value, dict) and path[0] in value:
        yield from values_at(value[path[0]], path[1:])


def without(value: Any, paths: list[Path]) -> Any:
    """A copy, with nothing at these paths."""
    paths = [[key for key in path if key != "*"] for path in paths]
    if isinstance(value, list):
        return [without(item, paths) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: without(inner, [path[1:] for path in paths if path[:1] == [key]])
        for key, inner in value.items()
        if [key] not in paths
    }
