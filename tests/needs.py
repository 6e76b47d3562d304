"""Skipping tests that need more than Python, except in CI."""

import importlib.util
import os
import shutil
from unittest import SkipTest


def need(found, what):
    if not found:
        if os.environ.get("CI"):
            raise AssertionError(f"CI must provide {what}.")
        raise SkipTest(f"needs {what}")
    return found


def need_program(*names):
    return need(next(filter(None, map(shutil.which, names)), None), f"{names[0]} on the PATH")


def need_package(name):
    need(importlib.util.find_spec(name), f"the Python package {name}")
