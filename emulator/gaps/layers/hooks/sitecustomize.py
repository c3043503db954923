"""Python loads this at its start. It sends paths under /opt to the folder that holds the function's layers.

Only what the layers have is redirected, since the machine may keep its own Python or Node.js under /opt.
"""

import builtins
import io
import os
import re
import site
import subprocess
import sys
from collections.abc import Callable
from typing import Any

OPT = os.environ.get("CDKWAVE_OPT", "")
NAMES = set(os.listdir(OPT)) if OPT else set()


def moved(value: Any) -> Any:
    """A path, a command line or a list of arguments, with its paths into /opt changed. Anything else stays."""
    if isinstance(value, (list, tuple)):
        return [moved(item) for item in value]
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(text, str) or "/opt" not in text:
        return value
    if text in ("/opt", "/opt/"):
        return OPT
    return re.sub(r"(?<![\w./-])/opt/([\w.@+-]+)", lambda at: f"{OPT}/{at[1]}" if at[1] in NAMES else at[0], text)


def moved_among(options: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: moved(value) if name in names else value for name, value in options.items()}


class Redirected:
    """Stands for a function whose first argument is a path. As with a built-in, a class does not make it a method."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.__wrapped__ = function
        self.__name__ = function.__name__

    def __call__(self, *args: Any, **options: Any) -> Any:
        return self.__wrapped__(*map(moved, args[:1]), *args[1:], **moved_among(options, "file", "path"))


def redirect_files() -> None:
    vars(builtins)["open"] = vars(io)["open"] = Redirected(open)
    for name in ("access", "chdir", "listdir", "lstat", "open", "readlink", "scandir", "stat", "system"):
        plain = getattr(os, name)
        setattr(os, name, Redirected(plain))
        # shutil looks a function up in these to learn what it can do.
        for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
            if plain in able:
                able.add(getattr(os, name))


def redirect_programs() -> None:
    start = subprocess.Popen.__init__

    def start_moved(process: Any, args: Any, *more: Any, **options: Any) -> None:
        start(process, moved(args), *more, **moved_among(options, "cwd", "executable"))

    type.__setattr__(subprocess.Popen, "__init__", start_moved)


def redirect_imports() -> None:
    find_in_folder = sys.path_hooks[-1]

    def finder_for(entry: str) -> Any:
        if moved(entry) == entry:
            raise ImportError
        return find_in_folder(moved(entry))

    sys.path_hooks.insert(0, finder_for)
    # A layer made by pip may have .pth files, which Python reads only in a site folder.
    for entry in [each for each in sys.path if each.startswith(OPT) and each.endswith("site-packages")]:
        site.addsitedir(entry)


if OPT:
    redirect_files()
    redirect_programs()
    redirect_imports()
