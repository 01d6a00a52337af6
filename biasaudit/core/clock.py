"""The clock that speech and motion share."""

import numpy as np

FPS = 25
SAMPLE_RATE = 16_000
"""Of the audio that biasaudit analyzes, and that a generator hears unless it asks for another rate."""
GENERATOR_RATES = (8_000, 96_000)
SAMPLES_PER_FRAME = SAMPLE_RATE // FPS
WINDOW = 100
"""Frames in a window: 4 s."""
HOP = 90
"""Frames from one window's start to the next, which leaves 0.4 s of overlap."""
MOST_HOURS = 6
"""The longest recording."""


def frame_count(samples: int) -> int:
    """Frames needed to cover this many samples of 16 kHz audio."""
    return -(-samples // SAMPLES_PER_FRAME)


def window_starts(frames: int) -> range:
    """First frame of each window. Every frame is covered, so the last window may run past the end."""
    return range(0, max(frames - (WINDOW - HOP), 1), HOP)


def runs(mask: np.ndarray) -> np.ndarray:
    """int (runs, 2). The start and the stop of each stretch where `mask` is true."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def usable_starts(valid: np.ndarray) -> np.ndarray:
    """The starts of a track's windows that have 1 s of data, or half of a recording shorter than 2 s."""
    starts = np.array(window_starts(len(valid)))
    seen = np.concatenate([[0], np.cumsum(valid)])
    counts = seen[np.minimum(starts + WINDOW, len(valid))] - seen[starts]
    return np.asarray(starts[counts >= max(min(FPS, len(valid) / 2), 1)])
