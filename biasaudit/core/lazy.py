"""A quick start: public names that are imported on first use."""

from collections.abc import Callable, Mapping
from pkgutil import resolve_name
from typing import Any

from biasaudit.core.garbage import collecting_rarely


def attributes(package: str, homes: Mapping[str, str]) -> Callable[[str], Any]:
    """A package's `__getattr__`. `homes` has each name's module, under `biasaudit`."""

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        with collecting_rarely():
            return resolve_name(f"biasaudit.{homes[name]}:{name}")

    return find
