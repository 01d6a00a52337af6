"""A quick start: public names that are imported on first use, and less time spent on garbage."""

import atexit
import gc
import sys
from collections.abc import Callable, Mapping
from pkgutil import resolve_name
from typing import Any


def attributes(package: str, homes: Mapping[str, str]) -> Callable[[str], Any]:
    """A package's `__getattr__`. `homes` has each name's module, under `biasaudit`."""

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return resolve_name(f"biasaudit.{homes[name]}:{name}")

    return find


def collect_rarely() -> None:
    """For a process of our own. Searches for garbage took a quarter of the time to import and exit."""
    gc.set_threshold(50_000)
    atexit.register(_skip_last_search)


def _skip_last_search() -> None:
    if "triton" not in sys.modules:  # Without that search, triton would print a list of leaked objects.
        gc.freeze()
