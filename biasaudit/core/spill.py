"""An array that is written piece by piece, and may grow larger than memory."""

import mmap
import tempfile
from contextlib import suppress

import numpy as np
from numpy.typing import DTypeLike

from biasaudit.core import cache
from biasaudit.core.files import needing_space

MOST_BYTES_IN_MEMORY = 64 << 20


class Spill:
    """Rows of one type and shape. Many are mapped from a file that vanishes with the array."""

    def __init__(self, dtype: DTypeLike, shape: tuple[int, ...] = ()) -> None:
        # The file lies beside the cache, because the system's temporary folder may be in memory.
        self._folder = str(cache.root()) if cache.root().is_dir() else tempfile.gettempdir()
        self._file = tempfile.SpooledTemporaryFile(MOST_BYTES_IN_MEMORY, dir=self._folder)  # noqa: SIM115
        self._dtype, self._shape, self._rows = dtype, shape, 0

    def __enter__(self) -> "Spill":
        return self

    def __exit__(self, *error: object) -> None:
        with suppress(OSError):  # It tries again to write what `append` has found no space for.
            self._file.close()

    def append(self, rows: np.ndarray) -> slice:
        """Add rows, and say where they will be in the array."""
        with needing_space(f"a temporary file in {self._folder}"):
            self._file.write(np.asarray(rows, self._dtype).tobytes())
            self._file.flush()
        self._rows += len(rows)
        return slice(self._rows - len(rows), self._rows)

    def array(self) -> np.ndarray:
        """All rows. It outlives the `with` block."""
        size = self._file.tell()
        self._file.seek(0)
        small = size <= MOST_BYTES_IN_MEMORY
        data = bytearray(self._file.read()) if small else mmap.mmap(self._file.fileno(), size)
        return np.frombuffer(data, self._dtype).reshape(self._rows, *self._shape)
