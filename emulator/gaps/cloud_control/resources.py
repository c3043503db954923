"""Creates, reads, updates and deletes the resources of one account and region."""

import re
from dataclasses import dataclass, field
from secrets import token_hex
from typing import Any

from ministack.core.responses import AccountRegionScopedDict

from . import provisioners
from .calls import ServiceError
from .errors import HandlerError
from .pretend import stand_ins
from .recipes import PROVISIONER, Recipe, Step, evaluate, recipes
from .schema import Document, ResourceType, put, value_at, without

_CREATION_TIME = re.compile(r"creat(e|ed|ion)(at|on|date|time|timestamp)$", re.IGNORECASE)


@dataclass
class Resource:
    type: ResourceType
    #: As they were last sent, write-only ones included.
    properties: Document
    #: The id that its provisioner or service gave it. Often it is the identifier, or the last part of that.
    id: str | None = None
    attributes: Document = field(default_factory=dict)
    #: What its service showed after our last change, and what it shows now.
    written: Document = field(default_factory=dict)
    live: Document = field(default_factory=dict)
    #: The properties whose change the emulator could not apply, each with the value that its service still has.
    unapplied: Document = field(default_factory=dict)
    logical_id: str = field(default_factory=lambda: f"r{token_hex(5)}")

    @property
    def recipe(self) -> Recipe | None:
        """None if it is only pretended."""
        return recipes().get(self.type.name)

    @property
    def scope(self) -> Document:
        return {**_merged(self.properties, self.attributes), "id": self.id, "generated": self.logical_id}

    def model(self) -> Document:
        """What was sent, with whatever has changed in the service since then."""
        written, live = self.type.shaped(self.written), self.type.shaped(self.live)
        changed = {key: live.get(key) for key in {*written, *live} if written.get(key) != live.get(key)}
        model = {**_merged(self.properties, self.attributes), **changed}
        shown: Document = without({key: each for key, each in model.items() if each is not None}, self.type.write_only)
        for path in self.type.identifier:
            put(shown, path, value_at(self.scope, path))
        return shown

    def sent(self) -> Document:
        """Its properties as they stand, with the write-only ones that a read does not show."""
        model = self.model()
        hidden = {key: self.properties[key] for key, *_ in self.type.write_only if key in self.properties}
        properties: Document = without({**model, **hidden}, self.type.read_only)
        return properties


#: By the type's name and the identifier.
known = AccountRegionScopedDict()


def find(resource_type: ResourceType, identifier: str) -> Resource | None:
    """A resource as its service has it now, whoever made it."""
    key = (resource_type.name, identifier)
    resource: Resource | None = known.get(key)
    recipe = recipes().get(resource_type.name)
    if recipe is None:
        return resource
    if resource:
        live = recipe.read.find(resource.scope)
        if live is not None and _birth(live) == _birth(resource.written):
            resource.live = live
            return resource
        del known[key]
    found = Resource(resource_type, {}, identifier.split("|")[-1], resource_type.parts_of(identifier))
    live = _look_for(found, recipe)
    if live is None:
        return None
    found.properties = without(resource_type.shaped(live), resource_type.read_only)
    _take_in(found, recipe, live)
    return found


def create(resource_type: ResourceType, properties: Document) -> str:
    resource = Resource(resource_type, properties)
    chosen = resource_type.identifier_in(properties)
    recipe = resource.recipe
    if (chosen and find(resource_type, chosen)) or (recipe and not chosen and _look_for(resource, recipe)):
        which = f" with identifier '{chosen}'" if chosen else ""
        raise HandlerError("AlreadyExists", f"Resource of type '{resource_type.name}'{which} already exists.")
    if recipe is None:
        resource.attributes = stand_ins(resource_type, properties, resource.logical_id[1:])
    else:
        _make(resource, recipe)
    identifier = resource_type.identifier_in(resource.scope)
    if identifier is None:
        raise HandlerError("InternalFailure", "The emulator made it, but cannot tell its identifier")
    known[resource_type.name, identifier] = resource
    return identifier


def update(resource: Resource, properties: Document) -> None:
    old = resource.sent()
    changed = [key for key in {*old, *properties} if old.get(key) != properties.get(key)]
    recipe = resource.recipe
    if recipe:
        if fixed := [key for key in recipe.fixed if key in changed and properties.get(key)]:
            raise HandlerError("NotUpdatable", f"A change of {', '.join(fixed)} needs a new resource")
        for step in recipe.update:
            if step.operation == PROVISIONER:
                given = provisioners.update(resource.type.name, resource.logical_id, resource.id or "", old, properties)
            else:
                scope = {**resource.scope, **dict.fromkeys(old), **properties, "old": old, "live": resource.live}
                given = step.run(scope, every_member=True)
            _add_attributes(resource, given)
        kept = {key: old.get(key) for key in unappliable(resource.type.name, changed)} | resource.unapplied
        resource.unapplied = {key: value for key, value in kept.items() if value != properties.get(key)}
    resource.properties = properties
    # What the update has set is a property now, though the service had chosen it before.
    resource.attributes = {
        key: each
        for key, each in resource.attributes.items()
        if key not in changed or any(key == first for first, *_ in resource.type.read_only)
    }
    if recipe:
        _take_in(resource, recipe, recipe.read.find(resource.scope) or {})
    known[resource.type.name, resource.type.identifier_in(resource.scope)] = resource


def delete(resource: Resource) -> None:
    recipe = resource.recipe
    if recipe and recipe.protection and recipe.protection.find(resource.scope):
        raise HandlerError(
            "InvalidRequest", f"'{resource.id}' cannot be deleted because deletion protection is enabled"
        )
    _undo(resource, recipe.delete if recipe else [])
    known.pop((resource.type.name, resource.type.identifier_in(resource.scope)), None)


def unappliable(type_name: str, properties: list[str]) -> list[str]:
    """Those of a real type's properties whose change would not reach its service."""
    words: set[str] = set()
    recipe = recipes()[type_name]
    for step in recipe.update:
        is_own = step.operation != PROVISIONER
        words |= step.words() if is_own else provisioners.words_of_update(type_name, upserts=recipe.upserts)
    return sorted(name for name in properties if name.lower() not in words)


def _make(resource: Resource, recipe: Recipe) -> None:
    for place, step in enumerate(recipe.create):
        try:
            if step.operation == PROVISIONER:
                resource.id, given = provisioners.create(resource.type.name, resource.logical_id, resource.properties)
            else:
                given = step.run(resource.scope, every_member=True)
                resource.id = given.pop("id", resource.id)
        except Exception:
            # A failed create reports no identifier, so it must leave nothing.
            _undo(resource, recipe.delete if place > 0 else [])
            raise
        _add_attributes(resource, given)
        _complete_identifier(resource, recipe)
    live = recipe.read.find(resource.scope)
    if live is None:
        _undo(resource, recipe.delete)
        raise HandlerError("NotFound", "Its service does not have it after the create. Does all that it names exist?")
    _take_in(resource, recipe, live)


def _undo(resource: Resource, steps: list[Step]) -> None:
    for step in steps:
        if step.operation == PROVISIONER:
            properties = without(resource.scope, [["id"], ["generated"]])
            provisioners.delete(resource.type.name, resource.logical_id, resource.id or "", properties)
        else:
            step.run({**resource.scope, "live": resource.live}, every_member=False)


def _look_for(resource: Resource, recipe: Recipe) -> Document | None:
    """Reads by a name or an id that came from outside. One that the service refuses names nothing."""
    try:
        return recipe.read.find(resource.scope)
    except ServiceError:
        return None


def _complete_identifier(resource: Resource, recipe: Recipe) -> None:
    """The one part that neither the properties nor the attributes have is the id, or the end of it."""
    if recipe.identifier:
        _add_attributes(resource, evaluate(recipe.identifier, resource.scope))
    missing = [path for path in resource.type.identifier if value_at(resource.scope, path) is None]
    if len(missing) == 1 and resource.id:
        is_whole = len(resource.type.identifier) == 1 or resource.id.startswith("arn:")
        put(resource.attributes, missing[0], resource.id if is_whole else re.split(r"[|/]", resource.id)[-1])


def _add_attributes(resource: Resource, given: Document) -> None:
    """Keeps those that the schema has. Provisioners spell a nested one as `Endpoint.Port`."""
    for name, value in given.items():
        path = name.split(".")
        shaped = resource.type.shaped(value, resource.type.node_at(path))
        is_given = value_at(resource.properties, path) is not None
        if path[0] in resource.type.schema["properties"] and shaped is not None and not is_given:
            put(resource.attributes, path, shaped)


def _take_in(resource: Resource, recipe: Recipe, live: Document) -> None:
    """Notes what the service shows as our own doing, and takes from it the attributes that are still missing."""
    resource.written = resource.live = live
    shown = resource.type.shaped(live)
    for path in [*resource.type.read_only, *resource.type.identifier]:
        if value_at(resource.scope, path) is None and value_at(shown, path) is not None:
            put(resource.attributes, path, value_at(shown, path))
    if recipe.attributes:
        _add_attributes(resource, evaluate(recipe.attributes, {**resource.scope, "live": live}))


def _birth(live: Document) -> list[Any]:
    """What tells a resource from a later one of the same name."""
    return [value for key, value in live.items() if _CREATION_TIME.search(key)]


def _merged(first: Document, second: Document) -> Document:
    both = {key: _merged(first[key], each) for key, each in second.items() if _are_objects(first.get(key), each)}
    return {**first, **second, **both}


def _are_objects(*values: Any) -> bool:
    return all(isinstance(value, dict) for value in values)
