"""A stack that is imported into another stays a whole stack, whose exports, references and policies all still work."""

import asyncio
from copy import deepcopy

from ministack.services.cloudformation import _stacks, engine, helpers, provisioners, stacks

from .rules import NESTED_STACK, Document

_KEPT_FOR_ROLLBACK = (
    "_resources",
    "_template",
    "_template_body",
    "_resolved_params",
    "_conditions",
    "Parameters",
    "Tags",
    "Outputs",
)


def stack_with_id(stack_id: str) -> Document | None:
    live = (stack for stack in _stacks.values() if stack["StackStatus"] != "DELETE_COMPLETE")
    return next((stack for stack in live if stack["StackId"] == stack_id), None)


def import_problem(stack_id: str, declared: Document, parent: Document | None) -> str | None:
    """The checks of the guide's page on nesting an existing stack."""
    child = stack_with_id(stack_id)
    if child is None:
        return f"Stack {stack_id} does not exist"
    has_children = any(each["ResourceType"] == NESTED_STACK for each in child["_resources"].values())
    if has_children or (parent or {}).get("ParentId"):
        return "Resource import supports only one level of nested stacks"
    if child["StackStatus"] not in ("CREATE_COMPLETE", "UPDATE_COMPLETE"):
        return f"Stack {stack_id} is not in an importable status, current stack status is {child['StackStatus']}"
    properties = declared.get("Properties") or {}
    body, _ = helpers._resolve_template({"TemplateURL": [str(properties.get("TemplateURL"))]})
    if not body or engine._parse_template(body) != engine._parse_template(child["_template_body"]):
        return f"The template of the nested stack does not match that of {stack_id}"
    if provisioners._tag_map(properties.get("Tags")) != provisioners._tag_map(child.get("Tags")):
        return f"The tags of the nested stack do not match those of {stack_id}"
    return None


def adopt(stack_id: str, parent: Document) -> None:
    child = stack_with_id(stack_id) or {}
    child.update(ParentId=parent["StackId"], RootId=parent["StackId"], _was_imported=True)


def described(stack_id: str) -> tuple[str, Document]:
    """The physical id and the attributes of a nested stack."""
    outputs = (stack_with_id(stack_id) or {}).get("Outputs", [])
    return stack_id, {f"Outputs.{each['OutputKey']}": each["OutputValue"] for each in outputs}


def imported(stack_id: str) -> Document | None:
    child = stack_with_id(stack_id)
    return child if child and child.get("_was_imported") else None


def update(child: Document, properties: Document) -> tuple[str, Document]:
    """Runs on a worker thread of the parent's update, as the update of a top-level stack."""
    body, _ = helpers._resolve_template({"TemplateURL": [properties["TemplateURL"]]})
    if not body:
        raise ValueError(f"The template at {properties['TemplateURL']} cannot be read")
    given = [{"Key": key, "Value": str(value)} for key, value in (properties.get("Parameters") or {}).items()]
    template = engine._apply_transforms(engine._parse_template(body), given, {})
    parameters = engine._resolve_parameters(template, given)
    previous = {key: deepcopy(child.get(key)) for key in _KEPT_FOR_ROLLBACK}
    tags = provisioners._tag_map(properties.get("Tags"))
    child.update(
        StackStatus="UPDATE_IN_PROGRESS",
        Tags=[{"Key": key, "Value": value} for key, value in tags.items() if not key.startswith("aws:")],
        Parameters=[
            {"ParameterKey": key, "ParameterValue": each["Value"], "NoEcho": each["NoEcho"]}
            for key, each in parameters.items()
        ],
        _template_body=body,
        _conditions=engine._evaluate_conditions(template, parameters),
    )
    name, stack_id = child["StackName"], child["StackId"]
    asyncio.run(stacks._deploy_stack_async(name, stack_id, template, parameters, False, child["Tags"], True, previous))
    if child["StackStatus"] != "UPDATE_COMPLETE":
        raise ValueError(f"Embedded stack {stack_id} was not successfully updated: {child.get('StackStatusReason')}")
    return described(stack_id)


def delete(child: Document) -> None:
    asyncio.run(stacks._delete_stack_async(child["StackName"], child["StackId"]))
