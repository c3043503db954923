"""Tells the CLI what is pretended, and what a plan's changes would be. cli/local/pretended.ts has the shapes."""

import json
from typing import Any

from ministack.core.concurrency import run_reentrant
from ministack.core.responses import json_response

from . import resources
from .api import lock
from .recipes import recipes
from .schema import Document


async def answer(body: bytes) -> Any:
    return json_response(await run_reentrant(_report, json.loads(body)))


def _report(question: Document) -> Document:
    with lock:
        existing = [
            {"account": account, "region": region, "type": name, "identifier": identifier, **pretence}
            for (account, region, (name, identifier)), resource in resources.known.all_items()
            if (pretence := _pretence(name, sorted(resource.unapplied))) is not None
        ]
    return {"existing": existing, "changes": [_pretence(each["type"], each["updated"]) for each in question["changes"]]}


def _pretence(type_name: str, updated: list[str]) -> Document | None:
    """None where all is real. Otherwise the properties that are not applied, or no list if the whole is pretended."""
    if type_name not in recipes():
        return {}
    unapplied = resources.unappliable(type_name, updated) if updated else []
    return {"properties": unapplied} if unapplied else None
