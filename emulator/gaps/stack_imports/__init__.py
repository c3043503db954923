"""MiniStack's import change sets take 22 types, check little, and lose a generated name at the next update.

rules.py refuses what CloudFormation's guide says that it refuses. lookups.py finds a resource of any type by its
identifier. nested.py imports a stack into another, and updates it through its parent. wiring.py puts them in place.
"""

from types import ModuleType
from typing import Any

from patching import after_import


def install() -> None:
    after_import("ministack.services.cloudformation", _close_gaps)


def _close_gaps(cloudformation: ModuleType) -> None:
    handle = cloudformation.handle_request

    async def handle_request(method: str, path: str, headers: dict[str, str], body: bytes, query: Any) -> Any:
        answering = handle(method, path, headers, body, query)
        if b"ChangeSetType=IMPORT" not in body:
            return await answering
        # Loading the rest takes a moment, which a stack that imports nothing need not wait for.
        from .wiring import on_worker_thread

        return await on_worker_thread(answering)

    vars(cloudformation).update(handle_request=handle_request)
