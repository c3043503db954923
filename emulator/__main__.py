"""Starts MiniStack, after every module of gaps/ has closed the place where it differs from AWS."""

import importlib
import pkgutil

import gaps
from ministack.app import main

for module in pkgutil.iter_modules(gaps.__path__):
    importlib.import_module(f"gaps.{module.name}").install()

main()
