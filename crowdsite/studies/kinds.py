"""The kinds of study."""

from importlib import import_module
from typing import cast

from crowdsite.simulator import Simulator


def simulators() -> dict[str, Simulator]:
    found = {}
    for name in ("mining", "filtering"):
        try:
            found[name] = cast(Simulator, import_module(f"{name}.simulator"))
        except ModuleNotFoundError:
            continue
    return found
