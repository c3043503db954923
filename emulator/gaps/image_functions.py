"""Runs a function that is packaged as an image, with the Docker client that built the image.

MiniStack would need a Docker socket, which we do not give it. Instead the container is started like a custom runtime,
and asks for its events over the host's network. cli/local/images.ts leaves a note for each image that it builds.
"""

import io
import json
import os
import shlex
import tempfile
from pathlib import Path
from types import ModuleType
from typing import Any
from urllib.parse import quote
from zipfile import ZipFile, ZipInfo

from patching import after_import

Document = dict[str, Any]

RUNTIME_VARIABLES = [
    "AWS_LAMBDA_RUNTIME_API",
    "AWS_LAMBDA_FUNCTION_NAME",
    "AWS_LAMBDA_FUNCTION_VERSION",
    "AWS_LAMBDA_FUNCTION_MEMORY_SIZE",
    "AWS_LAMBDA_LOG_STREAM_NAME",
    "AWS_REGION",
    "AWS_DEFAULT_REGION",
    "AWS_ACCESS_KEY_ID",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "AWS_ENDPOINT_URL",
    "AWS_EC2_METADATA_DISABLED",
]


def install() -> None:
    after_import("ministack.services.lambda_svc", _run_images)


def _run_images(service: ModuleType) -> None:
    execute_other = service._execute_function_docker

    def execute(function: Document, event: Any, request_id: str) -> Any:
        config = function.get("config") or function
        if config.get("PackageType") != "Image":
            return execute_other(function, event, request_id)
        uri = config.get("ImageUri", "")
        note = Path(tempfile.gettempdir(), "images", f"{quote(uri.rpartition(':')[2], safe='')}.json")
        if not note.is_file():
            message = (
                f"The image {uri} was not built here, and the emulator pulls none. "
                "If it is an asset of the app, start Docker and deploy again."
            )
            return {"body": {"errorType": "Runtime.ImageNotBuilt", "errorMessage": message}, "error": True}
        custom = {
            "config": {**config, "Runtime": "provided.al2023"},
            "code_zip": _zip_of(_bootstrap(json.loads(note.read_bytes()), config)),
        }
        return service._execute_function_provided_warm({**function, **custom}, event, request_id)

    vars(service)["_execute_function_docker"] = execute


def _bootstrap(note: Document, config: Document) -> str:
    own = config.get("Environment", {}).get("Variables", {})
    # A bare name takes its value from the client's environment, which keeps secrets off the command line.
    variables = [f"{name}={own[name]}" if name in note["env"] else name for name in [*RUNTIME_VARIABLES, *own]]
    overrides = config.get("ImageConfigResponse", {}).get("ImageConfig") or {}
    entry_point = overrides.get("EntryPoint") or []
    command = [
        *["/usr/bin/env", "-u", "DOCKER_HOST", *(f"{name}={value}" for name, value in note["env"].items())],
        *[note["docker"], "run", "--rm", "--pull", "never", "--network", "host"],
        *(word for variable in variables for word in ("--env", variable)),
        *(["--entrypoint", entry_point[0]] if entry_point else []),
        *(["--workdir", overrides["WorkingDirectory"]] if overrides.get("WorkingDirectory") else []),
        note["image"],
        *entry_point[1:],
        *(overrides.get("Command") or []),
    ]
    return f"#!/bin/sh\nexec {shlex.join(command)}\n"


def _zip_of(bootstrap: str) -> bytes:
    """It has no date, because MiniStack unpacks each distinct archive."""
    content = io.BytesIO()
    with ZipFile(content, "w") as archive:
        archive.writestr(ZipInfo("bootstrap"), os.fsencode(bootstrap))
    return content.getvalue()
