"""Changes MiniStack's CloudFormation, when this module is loaded for the first import."""

from collections.abc import Coroutine
from contextvars import ContextVar
from typing import Any

from ministack.services.cloudformation import (
    _ACTION_HANDLERS,
    changesets,
    engine,
    handlers,
    helpers,
    provisioners,
    stacks,
)

from ..cloud_control.recipes import Step
from . import lookups, nested
from .rules import NESTED_STACK, Document, request_problem, template_problem

#: MiniStack keeps a seed with each resource, draws its name from that at every update, and changes it to replace the
#: resource. An imported resource's seed is this prefix and its name, which so lasts exactly as long as it does on AWS.
_NAMED = "imported as "

#: Types that cannot be imported, and that MiniStack has no provisioner for. Each is refused while one like it exists.
_CREATES = {
    "AWS::EC2::NetworkAclEntry": "ec2.CreateNetworkAclEntry {Egress:Egress||`false`}",
    "AWS::Route53::RecordSetGroup": (
        "route53.ChangeResourceRecordSets {ChangeBatch:{Changes:RecordSets[].{Action:'CREATE',"
        "ResourceRecordSet:merge(@,{ResourceRecords:ResourceRecords[].{Value:@}})}}}"
    ),
}

_HANDLERS: dict[str, Document] = provisioners._RESOURCE_HANDLERS
_OWN_IMPORTS = {name for name, functions in _HANDLERS.items() if "import" in functions}
#: The stack that a change set is being made for, if it exists.
_parent: ContextVar[Document | None] = ContextVar("importing stack")

_create_change_set = _ACTION_HANDLERS["CreateChangeSet"]
_runs_on_worker_thread = stacks._runs_on_worker_thread
_import_changes = changesets._import_changes
_import_not_found = changesets._import_not_found
_import_resources = changesets._import_resources_async
_physical_name = provisioners._physical_name
_stack_functions = dict(_HANDLERS[NESTED_STACK])


async def on_worker_thread(work: Coroutine[Any, Any, Any]) -> Any:
    """Runs what never really waits, off the event loop, where it can call the emulator's services."""

    def finish() -> Any:
        try:
            while True:
                work.send(None)
        except StopIteration as end:
            return end.value

    return await stacks.run_reentrant(finish)


def _checked_change_set(params: Document) -> Any:
    if helpers._p(params, "ChangeSetType") != "IMPORT":
        return _create_change_set(params)
    entries = changesets._extract_resources_to_import(params)
    problem = request_problem(entries)
    if helpers._p(params, "IncludeNestedStacks") == "true":
        problem = "IncludeNestedStacks is not supported for changeSet type: IMPORT"
    if problem:
        return helpers._error("ValidationError", problem)
    for name in {entry["ResourceType"] for entry in entries}:
        _HANDLERS.setdefault(name, {}).setdefault("import", lambda identifier, name=name: _adopted(name, identifier))
    _parent.set(handlers._resolve_stack(helpers._p(params, "StackName")))
    return _create_change_set(params)


def _adopted(type_name: str, identifier: dict[str, str]) -> tuple[str, Document]:
    if type_name == NESTED_STACK:
        return nested.described(identifier["StackId"])
    found = lookups.find(type_name, identifier)
    if found is None:
        raise ValueError(f"The {type_name} to import is gone")
    return found.physical_id, found.attributes


def _checked_changes(entries: list[Document], template: Document, diff: Any) -> Any:
    changes = _import_changes(entries, template, diff)
    for entry in entries:
        declared = template["Resources"][entry["LogicalResourceId"]]
        problem = template_problem(entry, declared)
        if entry["ResourceType"] == NESTED_STACK:
            problem = nested.import_problem(entry["ResourceIdentifier"]["StackId"], declared, _parent.get())
        if problem:
            raise ValueError(problem)
    return changes


def _first_not_found(entries: list[Document]) -> Any:
    for entry in entries:
        name, identifier = entry["ResourceType"], entry["ResourceIdentifier"]
        if name not in {*_OWN_IMPORTS, NESTED_STACK} and lookups.find(name, identifier) is None:
            return f"Resource of type '{name}' with identifier '{'|'.join(identifier.values())}' was not found."
    return _import_not_found(entries)


async def _import(change_set: Document, stack: Document, is_new: bool) -> None:
    await on_worker_thread(_import_and_remember(change_set, stack, is_new))


async def _import_and_remember(change_set: Document, stack: Document, is_new: bool) -> None:
    await _import_resources(change_set, stack, is_new)
    if stack["StackStatus"] != "IMPORT_COMPLETE":
        return
    stack["StackStatus"] = "IMPORT_IN_PROGRESS"
    for entry in change_set["_resources_to_import"]:
        record = stack["_resources"][entry["LogicalResourceId"]]
        physical_id = record["PhysicalResourceId"]
        record["_name_seed"] = _NAMED + lookups.name_of(entry["ResourceType"], physical_id, record["Attributes"])
        # An update compares properties with their references resolved.
        record["Properties"], record["_dynamic"] = engine._resolve_dynamic_references(record["Properties"], None)
        if entry["ResourceType"] == NESTED_STACK:
            nested.adopt(physical_id, stack)
    stack["StackStatus"] = "IMPORT_COMPLETE"


def _kept_name(*given: Any, **options: Any) -> Any:
    seed = provisioners._NAME_SEED.get()
    return seed.removeprefix(_NAMED) if seed.startswith(_NAMED) else _physical_name(*given, **options)


def _update_stack(physical_id: str, old: Document, new: Document, parent: str) -> Any:
    child = nested.imported(physical_id)
    return nested.update(child, new) if child else _stack_functions["update"](physical_id, old, new, parent)


def _delete_stack(physical_id: str, properties: Document) -> Any:
    child = nested.imported(physical_id)
    return nested.delete(child) if child else _stack_functions["delete"](physical_id, properties)


def _creating(step: Step) -> Document:
    def create(logical_id: str, properties: Document, _stack: str) -> tuple[str, Document]:
        step.run(properties, every_member=True)
        return logical_id, {}

    return {"create": create}


vars(changesets).update(
    _import_changes=_checked_changes, _import_not_found=_first_not_found, _import_resources_async=_import
)
_ACTION_HANDLERS["CreateChangeSet"] = _checked_change_set
vars(stacks).update(_runs_on_worker_thread=lambda name: name in _CREATES or _runs_on_worker_thread(name))
vars(provisioners).update(_physical_name=_kept_name)
_HANDLERS[NESTED_STACK].update(update=_update_stack, delete=_delete_stack)
_HANDLERS.update({name: _creating(Step.parse(text)) for name, text in _CREATES.items()})
