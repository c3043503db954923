"""Unpacks a list of layers into one folder, which stands for /opt."""

import hashlib
import io
import os
import re
import shlex
import sys
import tempfile
import threading
from pathlib import Path
from zipfile import ZipFile

_unpacking = threading.Lock()


def unpacked(layers: list[bytes]) -> Path:
    """Functions with the same layers share the folder, because the AWS CLI's has thousands of files."""
    digest = hashlib.sha256(b"".join(hashlib.sha256(layer).digest() for layer in layers)).hexdigest()
    opt = Path(tempfile.gettempdir()).resolve() / f"opt-{digest[:16]}"
    whole = opt.with_suffix(".unpacked")
    with _unpacking:
        if not whole.exists():
            opt.mkdir(exist_ok=True)
            # A later layer's file takes the place of an earlier one's.
            programs = {program for layer in layers for program in _extract(layer, opt)}
            for program in programs:
                _adapt(program, opt)
            whole.touch()
    return opt


def in_folder(text: str, opt: Path) -> str:
    """The text with each path into /opt changed to lead into the folder, if the layers have its first part."""

    def moved(match: re.Match[str]) -> str:
        return f"{opt}/{match[1]}" if (opt / match[1]).exists() else match[0]

    return re.sub(r"(?<![\w./-])/opt/([\w.@+-]+)", moved, text)


def _extract(layer: bytes, opt: Path) -> list[Path]:
    """Gives the executable files. zipfile itself drops their mode."""
    programs = []
    with ZipFile(io.BytesIO(layer)) as archive:
        for member in archive.infolist():
            path = Path(archive.extract(member, opt))
            if not member.is_dir() and (member.external_attr >> 16) & 0o111:
                path.chmod(0o755)
                programs.append(path)
    return programs


def _adapt(program: Path, opt: Path) -> None:
    """Makes a script run here, where Lambda's interpreters in /var/lang are missing and a shell has no hooks."""
    first_line, _, rest = program.read_bytes().partition(b"\n")
    if not first_line.startswith(b"#!"):
        return
    if b"python" in first_line:
        # The shell reads these lines as a command, and Python as a string. A `#!` line could hold no quoted path.
        command = f'{shlex.quote(sys.executable)} "$0" {_fixed_arguments(program)} "$@"'
        program.write_bytes(f"#!/bin/sh\n'''exec' {command}\n' '''\n".encode() + rest)
    elif b"/var/lang/bin/node" in first_line:
        program.write_bytes(b"#!/usr/bin/env node\n" + rest)
    elif re.search(rb"\b(ba)?sh\b", first_line):
        program.write_bytes(first_line + b"\n" + os.fsencode(in_folder(os.fsdecode(rest), opt)))


def _fixed_arguments(program: Path) -> str:
    """The AWS CLI before 1.29 ignores AWS_ENDPOINT_URL, and would call AWS itself."""
    return f"--endpoint-url {shlex.quote(os.environ['AWS_ENDPOINT_URL'])}" if program.name == "aws" else ""
