"""MiniStack's import change sets take 22 types, check little, and lose a generated name at the next update.

rules.py refuses what CloudFormation's guide says that it refuses. lookups.py finds a resource of any type by its
identifier. nested.py imports a stack into another, and updates it through its parent. wiring.py puts them in place.
"""

from types import ModuleType

from patching import after_import


def install() -> None:
    after_import("ministack.services.cloudformation", _close_gaps)


def _close_gaps(cloudformation: ModuleType) -> None:
    create = cloudformation._ACTION_HANDLERS["CreateChangeSet"]

    def create_change_set(params: dict[str, object]) -> object:
        from ministack.services.cloudformation.helpers import _p

        if _p(params, "ChangeSetType") != "IMPORT":
            return create(params)
        # Loading the rest takes a moment, which a stack that imports nothing need not wait for.
        from .wiring import refusal_of

        return refusal_of(params) or create(params)

    cloudformation._ACTION_HANDLERS["CreateChangeSet"] = create_change_set
