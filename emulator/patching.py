"""MiniStack imports a service at its first request. Patching one then, and not at the start, keeps the start quick."""

import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

Patch = Callable[[ModuleType], None]

_waiting: defaultdict[str, list[Patch]] = defaultdict(list)


def after_import(name: str, patch: Patch) -> None:
    """Calls `patch` with the module of that name: now if it is loaded, or else as soon as it is."""
    if name in sys.modules:
        patch(sys.modules[name])
    else:
        _waiting[name].append(patch)


class _PatchingLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        for patch in _waiting.pop(self.name, []):
            patch(module)


class _PatchingFinder(MetaPathFinder):
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target) if name in _waiting else None
        if spec and spec.origin:
            spec.loader = _PatchingLoader(name, spec.origin)
        return spec


sys.meta_path.insert(0, _PatchingFinder())
