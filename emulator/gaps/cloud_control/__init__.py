"""MiniStack's Cloud Control only stores what it is given. This one makes resources in the emulator's services.

api.py answers the requests, and resources.py carries them out. types/ says how each type is made and read: by
CloudFormation's provisioner (provisioners.py) or by calls to its service (calls.py). Any other type is pretended.
"""

from types import ModuleType
from typing import Any

from patching import after_import

PRETENDED_PATH = "/_cdkwave/pretended"


def install() -> None:
    after_import("ministack.services.cloudcontrol", _replace_service)
    after_import("ministack.app", _answer_the_cli)


def _replace_service(service: ModuleType) -> None:
    from . import api

    vars(service).update(handle_request=api.handle_request, reset=api.reset)


def _answer_the_cli(app: ModuleType) -> None:
    """The CLI asks what is pretended on a path of its own, which no AWS service has and IAM does not judge."""
    others = app._handle_post_body_shortcuts

    async def shortcuts(method: str, path: str, headers: dict[str, str], body: bytes, *rest: Any) -> Any:
        if (method, path) != ("POST", PRETENDED_PATH):
            return await others(method, path, headers, body, *rest)
        from .report import answer

        return await answer(body)

    vars(app).update(_handle_post_body_shortcuts=shortcuts)
