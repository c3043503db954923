"""Reads types/*.yaml, which say how each type is made, read, updated and deleted.

    ECS::Cluster:
      read: ecs.DescribeClusters {clusters:[id]} -> clusters[?status=='ACTIVE']

`create`, `update` and `delete` are each a step or a list of steps. Left out, each is the step `provisioner`, which is
MiniStack's own. Any other step is `service.Operation ARGUMENTS -> RESULT`, where both parts are optional JMESPath:

- ARGUMENTS sees the resource's properties and attributes, its `id`, and in an update the `old` properties. It gives
  an object for one call, a list for several, and nothing for none. A create or an update also sends each property
  that has the name of one of the operation's members. A read or a delete does so only for the required members.
- RESULT picks from the answer: for a read the resource, and otherwise attributes, of which one may be the `id`.

`attributes` is JMESPath too, for those that nothing else gives. It also sees what was read, as `live`. `identifier`
is the same for a part of the identifier that is needed before the first read. `protection` is a read that finds
something while the resource must not be deleted. `upserts` says that the provisioner updates by creating again.
`fixed` lists the properties that the schema calls only conditionally create-only, and that no update can change.
"""

import json
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import jmespath
import yaml
from jmespath.functions import Functions, signature
from ministack.core.responses import get_account_id, get_region

from .calls import ServiceError, call, model_of
from .schema import Document

PROVISIONER = "provisioner"


class _MoreFunctions(Functions):  # type: ignore[misc]
    @signature({"types": []}, {"types": ["string"]}, {"types": ["number"]})  # type: ignore[untyped-decorator]
    def _func_part(self, text: str | None, separator: str, index: int) -> str | None:
        """One piece of a text, such as the name in an ARN."""
        pieces = [] if text is None else text.split(separator)
        return pieces[index] if -len(pieces) <= index < len(pieces) else None

    @signature({"types": []}, {"types": []})  # type: ignore[untyped-decorator]
    def _func_minus(self, items: list[Any] | None, others: list[Any] | None) -> list[Any]:
        return [item for item in items or [] if item not in (others or [])]

    @signature({"types": []}, {"types": ["string"]}, {"types": ["object"]})  # type: ignore[untyped-decorator]
    def _func_each(self, items: list[Any] | None, name: str, common: Document) -> list[Document]:
        """The arguments of one call for each item, which goes under `name`, or is spread if that is empty."""
        return [{**common, **({name: item} if name else item)} for item in items or []]

    @signature({"types": []}, {"types": ["string"]}, {"types": []})  # type: ignore[untyped-decorator]
    def _func_where(self, items: list[Document] | None, name: str, value: Any) -> list[Document]:
        return [item for item in items or [] if value is not None and item.get(name) == value]

    @signature({"types": []})  # type: ignore[untyped-decorator]
    def _func_parse(self, text: str | None) -> Any:
        return json.loads(text) if text else None

    @signature()  # type: ignore[untyped-decorator]
    def _func_account(self) -> str:
        return str(get_account_id())

    @signature({"types": ["string"]}, {"types": ["string"]})  # type: ignore[untyped-decorator]
    def _func_arn(self, service: str, resource: str) -> str:
        return f"arn:aws:{service}:{get_region()}:{get_account_id()}:{resource}"

    @signature({"types": []})  # type: ignore[untyped-decorator]
    def _func_s3_text(self, location: str | None) -> str | None:
        if location is None:
            return None
        bucket, _, key = location.removeprefix("s3://").partition("/")
        return str(call("s3.GetObject", {"Bucket": bucket, "Key": key})["Body"])


_OPTIONS = jmespath.Options(custom_functions=_MoreFunctions())


def evaluate(expression: str, scope: Document) -> Any:
    return jmespath.search(expression, scope, _OPTIONS)


@dataclass(frozen=True)
class Step:
    operation: str
    arguments: str
    result: str

    @staticmethod
    def parse(text: str) -> "Step":
        request, _, result = text.partition("->")
        operation, _, arguments = request.strip().partition(" ")
        return Step(operation, arguments, result)

    def run(self, scope: Document, *, every_member: bool) -> Document:
        """Makes its calls, and gives what RESULT picks from the last."""
        picked = None
        for arguments in self._calls(scope, every_member):
            answer = call(self.operation, arguments)
            picked = evaluate(self.result, {**answer, "resource": scope}) if self.result else None
        return picked or {}

    def find(self, scope: Document) -> Document | None:
        """As a read: the resource, or None if the service does not have it or too little is known to ask."""
        required = {name.lower() for name in model_of(self.operation).input_shape.required_members}
        for arguments in self._calls(scope, every_member=False):
            if required - set(arguments) or any(value in (None, "", [None]) for value in arguments.values()):
                return None
            try:
                answer = call(self.operation, arguments)
            except ServiceError as error:
                if error.is_absence:
                    return None
                raise
            found = evaluate(self.result, {**answer, "resource": scope}) if self.result else answer
            return next(iter(found), None) if isinstance(found, list) else found or None
        return None

    def words(self) -> set[str]:
        """The names of the properties that it can send, in lower case."""
        members = model_of(self.operation).input_shape.members
        return {word.lower() for word in [*members, *re.findall(r"\w+", self.arguments)]}

    def _calls(self, scope: Document, every_member: bool) -> list[Document]:
        shape = model_of(self.operation).input_shape
        members = {name.lower() for name in (shape.members if every_member else shape.required_members)}
        implied = {key.lower(): value for key, value in scope.items() if key.lower() in members and key != "id"}
        implied.update({"id": scope["Id"]} if "id" in members and "Id" in scope else {})
        given = evaluate(self.arguments, scope) if self.arguments else [{}]
        calls = given if isinstance(given, list) else [given] if given else []
        return [{**implied, **{key.lower(): value for key, value in each.items()}} for each in calls]


@dataclass(frozen=True)
class Recipe:
    read: Step
    create: list[Step]
    update: list[Step]
    delete: list[Step]
    attributes: str | None
    identifier: str | None
    protection: Step | None
    upserts: bool
    fixed: list[str]


@cache
def recipes() -> dict[str, Recipe]:
    files = sorted((Path(__file__).parent / "types").glob("*.yaml"))
    entries = [entry for file in files for entry in yaml.safe_load(file.read_bytes()).items()]
    return {f"AWS::{name}": _recipe(entry) for name, entry in entries}


def _recipe(entry: Document) -> Recipe:
    def steps(key: str) -> list[Step]:
        texts = entry.get(key, PROVISIONER)
        return [Step.parse(text) for text in ([texts] if isinstance(texts, str) else texts)]

    return Recipe(
        Step.parse(entry["read"]),
        steps("create"),
        steps("update"),
        steps("delete"),
        entry.get("attributes"),
        entry.get("identifier"),
        Step.parse(entry["protection"]) if "protection" in entry else None,
        entry.get("upserts", False),
        entry.get("fixed", []),
    )
