"""Windows straight from arrays, for tests and calibration."""

import numpy as np

from biasaudit.motion.layout import Layout
from biasaudit.motion.windows import Windows


def windows_from(
    values: np.ndarray,
    speaker: np.ndarray,
    layout: Layout,
    *,
    valid: np.ndarray | None = None,
    speaking: np.ndarray | None = None,
    loudness: np.ndarray | None = None,
) -> Windows:
    """Windows from `values` (n, frames, channels), each a recording of its own."""
    count, shape = len(values), values.shape[:2]
    return Windows(
        store=np.asarray(values, dtype=np.float32),
        rows=np.arange(count),
        layout=layout,
        valid=np.ones(shape, bool) if valid is None else valid,
        speaking=np.ones(shape, bool) if speaking is None else speaking,
        loudness=np.full(shape, np.nan, np.float32) if loudness is None else loudness,
        speaker=np.asarray(speaker).astype(str),
        recording=np.arange(count).astype(str),
        start=np.zeros(count, int),
    )
