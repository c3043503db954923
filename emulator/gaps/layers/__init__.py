"""Lambda merges a function's layers into /opt. MiniStack only puts their packages on the search paths.

The machine's own /opt is never touched. The layers are unpacked into the emulator's scratch folder, and the hooks in
hooks/ make a Python or Node.js function find them there when it asks for /opt.
"""

import os
import re
from pathlib import Path
from types import ModuleType
from typing import Any

from patching import after_import

from .unpack import in_folder, unpacked

HOOKS = Path(__file__).parent / "hooks"


def install() -> None:
    after_import("ministack.core.lambda_runtime", _mount_layers)


def _mount_layers(runtime: ModuleType) -> None:
    spawn = runtime.Worker._spawn

    def spawn_with_layers(worker: Any) -> Any:
        config = worker.config
        if not config.get("Layers"):
            return spawn(worker)
        from ministack.services.lambda_svc import _resolve_layer_zip

        opt = unpacked([content for content in map(_resolve_layer_zip, config["Layers"]) if content])
        own = config.get("Environment", {}).get("Variables", {})
        variables = {**own, **_variables(opt, config.get("Runtime", ""), own)}
        worker.config = {**config, "Layers": [], "Environment": {"Variables": variables}}
        try:
            return spawn(worker)
        finally:
            worker.config = config

    runtime.Worker._spawn = spawn_with_layers


def _variables(opt: Path, runtime: str, own: dict[str, str]) -> dict[str, str]:
    """Lambda's search paths, in its order, and what loads the hooks into the function and the programs that it runs."""
    node_major = re.sub(r"\D", "", runtime)
    search_paths = {
        "PATH": [opt / "bin"],
        "LD_LIBRARY_PATH": [opt / "lib"],
        "PYTHONPATH": [opt / "python" / "lib" / runtime / "site-packages", opt / "python"],
        "NODE_PATH": [opt / "nodejs" / f"node{node_major}" / "node_modules", opt / "nodejs" / "node_modules"],
    }
    variables = {}
    for name, folders in search_paths.items():
        first = [HOOKS] if name == "PYTHONPATH" else []
        paths = [*first, in_folder(own.get(name, ""), opt), *filter(Path.is_dir, folders), os.environ.get(name, "")]
        variables[name] = os.pathsep.join(filter(None, map(str, paths)))
    # Lambda has the first flag too. Without it, `require` would load an ES module, and pass by the hook for imports.
    options = f'--no-experimental-require-module --require "{HOOKS / "opt.cjs"}" {own.get("NODE_OPTIONS", "")}'
    return {**variables, "NODE_OPTIONS": options.strip(), "CDKWAVE_OPT": str(opt)}
