"""A hash of the code behind a cached result, so that a change to that code is never served an old result.

It is derived from the import statements, those inside functions too. Nobody keeps a list of files.
"""

import hashlib
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

ROOT = Path(__file__).parents[2]
IMPORT = re.compile(r"^ *(?:import ([\w.]+)|from ([\w.]+) import (\([^)]*\)|.*))", re.MULTILINE)
DISTRIBUTIONS = {
    "bs4": "beautifulsoup4",
    "parselmouth": "praat-parselmouth",
    "sklearn": "scikit-learn",
    "umap": "umap-learn",
}
"""The libraries that are installed under another name than they are imported by."""


@cache
def code_digest(module: str) -> str:
    """SHA-256 of a module, of all of biasaudit that it leads to, and of the versions of their libraries."""
    names = sorted(imported_by(module))
    libraries = {name.partition(".")[0] for name in names} - {"biasaudit", *sys.stdlib_module_names}
    content = [*map(_source, names), *map(_version, sorted(libraries))]
    return hashlib.sha256(repr(content).encode()).hexdigest()


def code_behind(function: Callable[..., object]) -> str:
    """The `code_digest` of the module that defines a function, or the function inside a `partial`.

    A function from outside biasaudit may use any part of it, and the command line leads to every part.
    """
    module = getattr(function, "func", function).__module__
    return code_digest(module if _source(module) else "biasaudit.cli")


def imported_by(module: str) -> set[str]:
    """The module, and every name that it imports, directly or through other modules of biasaudit."""
    found, waiting = set(), [module]
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += _imports(name)
    return found


@cache
def _imports(module: str) -> list[str]:
    names = []
    for whole, package, parts in IMPORT.findall(_source(module)):
        names += [whole or package, *(f"{package}.{part}" for part in re.findall(r"\w+", parts))]
    return names


@cache
def _source(name: str) -> str:
    """The text of one of biasaudit's modules. It is empty for any other name."""
    if name.partition(".")[0] == "biasaudit":
        place = ROOT.joinpath(*name.split("."))
        for path in (place.with_suffix(".py"), place / "__init__.py"):
            if path.is_file():
                return path.read_text(encoding="utf-8")
    return ""


@cache
def _version(library: str) -> str:
    with suppress(metadata.PackageNotFoundError):  # It is optional.
        return metadata.version(DISTRIBUTIONS.get(library, library))
    return ""
