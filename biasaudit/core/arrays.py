"""Opening NumPy's files. All code opens them here, which the linter checks."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np

_ONE_READER = threading.RLock()


@contextmanager
def opened(path: Path, *, mapped: bool = False) -> Iterator[Any]:
    """The array of a .npy file, or the archive of a .npz file, which can be read until the block ends.

    One thread at a time does this. NumPy reads each header with Python's own parser, which in some releases
    of Python 3.11 and 3.12 raises a SystemError when two threads use it at once.
    """
    with _ONE_READER:
        content = np.load(path, mmap_mode="r" if mapped else None, allow_pickle=False)  # noqa: TID251
        with nullcontext() if isinstance(content, np.ndarray) else content:
            yield content
