"""Made-up attributes, without which nothing that refers to a pretended resource could be deployed."""

from typing import Any

from ministack.core.responses import get_account_id, get_region

from .schema import Document, ResourceType, kinds_of, put, value_at


def stand_ins(resource_type: ResourceType, properties: Document, seed: str) -> Document:
    """Each text says that it is pretended, so an error that quotes one can be traced to it."""
    made: Document = {}
    for path in sorted([*resource_type.identifier, *resource_type.read_only], key=len):
        is_inside_a_property = len(path) > 1 and path[:1] not in resource_type.read_only and path[0] not in properties
        if "*" in path or value_at(properties, path) is not None or is_inside_a_property:
            continue
        if all(isinstance(value_at(made, path[:depth]), dict | None) for depth in range(1, len(path))):
            put(made, path, _stand_in(resource_type, path[-1], resource_type.node_at(path), f"pretended-{seed}"))
    return made


def _stand_in(resource_type: ResourceType, name: str, node: Document, text: str, depth: int = 0) -> Any:
    node = resource_type.resolved(node)
    kind = next(iter(kinds_of(node)), "string")
    if kind == "object":
        members = node.get("properties", {}) if depth < 2 else {}
        return {key: _stand_in(resource_type, key, inner, text, depth + 1) for key, inner in members.items()}
    if kind == "array":
        return [_stand_in(resource_type, name.removesuffix("s"), node.get("items", {}), text, depth + 1)]
    if kind != "string":
        return False if kind == "boolean" else 1
    if name.lower().endswith("arn"):
        _, service, noun = resource_type.name.lower().split("::")
        return f"arn:aws:{service}:{get_region()}:{get_account_id()}:{noun}/{text}"
    return f"https://{text}.invalid" if name.lower().endswith("url") else text
