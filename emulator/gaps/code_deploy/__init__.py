"""MiniStack has no CodeDeploy. This one has applications, groups and configurations, and deploys Lambda aliases."""

import sys
from types import ModuleType
from typing import Any

from patching import after_import


def install() -> None:
    after_import("ministack.core.router", _route)
    after_import("ministack.app", _serve)


def _route(router: ModuleType) -> None:
    router.SERVICE_PATTERNS["codedeploy"] = {"target_prefixes": ["CodeDeploy_20141006"], "host_patterns": []}


def _serve(app: ModuleType) -> None:
    reset_others = app._reset_all_state

    async def handle(_method: str, _path: str, headers: dict[str, str], body: bytes, _query: Any) -> Any:
        from .api import answer

        return answer(headers.get("x-amz-target", "").partition(".")[2], body)

    def reset() -> Any:
        if api := sys.modules.get(f"{__name__}.api"):
            api.reset()
        return reset_others()

    app.SERVICE_HANDLERS["codedeploy"] = handle
    vars(app).update(_reset_all_state=reset)
