"""Less time in Python's searches for garbage, which took a quarter of the time to import and to exit."""

import atexit
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

RARELY = 50_000
"""New objects between two searches."""


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """For a block of our work in any program. The program's own setting holds again afterwards."""
    usual = gc.get_threshold()[0]
    if changed := 0 < usual < RARELY:
        gc.set_threshold(RARELY)
    try:
        yield
    finally:
        if changed:
            gc.set_threshold(usual)


def collect_rarely() -> None:
    """For a process of our own, up to its exit."""
    gc.set_threshold(RARELY)
    atexit.register(_skip_last_search)


def _skip_last_search() -> None:
    if "triton" not in sys.modules:  # Without that search, triton would print a list of leaked objects.
        gc.freeze()
