"""Turns an update's JSON Patch into the properties that are wanted, by Cloud Control's rules."""

from typing import Any

import jsonpatch
from jsonpointer import JsonPointerException

from .errors import Refusal
from .resources import Resource
from .schema import Document, Path, put, value_at, values_at, without


def patched(resource: Resource, patch: Any) -> Document:
    """The patch applies to what a read shows, so a write-only value that it does not send again is lost."""
    resource_type, model = resource.type, resource.model()
    if "update" not in resource_type.schema["handlers"]:
        raise Refusal(
            "UnsupportedActionException", f"Resource type {resource_type.name} does not support UPDATE action"
        )
    try:
        wanted = jsonpatch.JsonPatch(patch).apply(model)
    except (jsonpatch.JsonPatchException, JsonPointerException, TypeError) as error:
        # The library's text may quote the document.
        raise Refusal("ValidationException", "The patch does not apply to the resource's properties.") from error
    if not isinstance(wanted, dict):
        raise Refusal("ValidationException", "The patch does not leave an object.")

    def changed(paths: list[Path]) -> str:
        differing = [path for path in paths if list(values_at(model, path)) != list(values_at(wanted, path))]
        return ", ".join(f"/properties/{'/'.join(path)}" for path in differing)

    if fixed := changed(resource_type.create_only):
        raise Refusal(
            "NotUpdatableException", f"Invalid patch update: createOnlyProperties [{fixed}] cannot be updated"
        )
    if fixed := changed([path for path in resource_type.read_only if len(path) == 1]):
        raise Refusal("ValidationException", f"Invalid patch update: readOnlyProperties [{fixed}] cannot be updated")

    properties: Document = without(wanted, resource_type.read_only)
    # A value that can be neither read nor changed stays as it was made.
    for path in resource_type.write_only:
        is_fixed = any(path[: len(start)] == start for start in resource_type.create_only)
        if is_fixed and value_at(resource.properties, path) is not None:
            put(properties, path, value_at(resource.properties, path))
    return properties
