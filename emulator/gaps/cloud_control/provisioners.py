"""The functions with which MiniStack's CloudFormation makes, updates and deletes a type."""

from collections.abc import Iterator
from copy import deepcopy
from functools import cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

from ministack.services.cloudformation import provisioners

from .errors import HandlerError
from .schema import Document

# Provisioners build a missing name from a stack's name and a logical id. Cloud Control knows neither.
_STACK = "cc"


def create(type_name: str, logical_id: str, properties: Document) -> tuple[str, Document]:
    """Gives the provisioner's id of the resource, and its attributes."""
    made: tuple[str, Document] = _functions(type_name)["create"](logical_id, deepcopy(properties), _STACK)
    return made


def update(type_name: str, logical_id: str, physical_id: str, old: Document, new: Document) -> Document:
    functions = _functions(type_name)
    if "update" not in functions:
        return {}
    more = [logical_id] if functions.get("update_with_logical_id") else []
    # Some provisioners answer a change with a new resource. Cloud Control never does, so the old one has to stay.
    keeping = provisioners._RETAIN_REPLACED.set(True)
    try:
        updated_id, attributes = functions["update"](physical_id, deepcopy(old), deepcopy(new), _STACK, *more)
    finally:
        provisioners._RETAIN_REPLACED.reset(keeping)
    if updated_id != physical_id:
        delete(type_name, logical_id, updated_id, new)
        raise HandlerError("NotUpdatable", "The emulator can make this change only by replacing the resource")
    return dict(attributes)


def delete(type_name: str, logical_id: str, physical_id: str, properties: Document) -> None:
    provisioners._delete_resource(type_name, physical_id, deepcopy(properties), _STACK, logical_id)


@cache
def words_of_update(type_name: str, *, upserts: bool) -> frozenset[str]:
    """Every text in the code that updates a type, in lower case. It cannot apply a property that it never names.

    MiniStack does not declare what a provisioner handles, and this has to be known before the update is tried.
    """
    functions = _functions(type_name)
    # Most updates call `create` only for a replacement, or for a resource that is gone.
    seen = set() if upserts else {id(functions["create"])}
    return frozenset(word.lower() for word in _words(functions.get("update"), seen))


def _functions(type_name: str) -> Document:
    functions: Document = provisioners._RESOURCE_HANDLERS[type_name]
    return functions


def _words(value: Any, seen: set[int]) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif id(value) not in seen:
        seen.add(id(value))
        for inner in _parts_of(value):
            yield from _words(inner, seen)


def _parts_of(value: Any) -> list[Any]:
    """What a table holds, or the constants of a function and what it uses of its own module and of the services."""
    if isinstance(value, dict):
        # A table by type has the words of every type.
        return [] if any(str(key).startswith("AWS::") for key in value) else [*value, *value.values()]
    if isinstance(value, tuple | list | set | frozenset):
        return list(value)
    if not isinstance(value, FunctionType) or not value.__module__.startswith("ministack.services"):
        return []
    codes = list(_codes_in(value.__code__))
    names = {name for code in codes for name in code.co_names}
    used = [value.__globals__.get(name) for name in names]
    modules = [each for each in used if isinstance(each, ModuleType) and each.__name__.startswith("ministack.services")]
    bound = [value.__defaults__, value.__kwdefaults__, *(cell.cell_contents for cell in value.__closure__ or ())]
    return [*(code.co_consts for code in codes), *used, *bound, *(vars(m).get(n) for m in modules for n in names)]


def _codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes_in(constant)
