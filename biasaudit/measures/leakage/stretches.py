"""Windows cut anew to one length, so that no probe can read how long a clip was."""

from dataclasses import dataclass

import numpy as np

from biasaudit.core.clock import FPS, HOP, WINDOW
from biasaudit.motion.windows import Windows

SHORTER_SHARE = 0.05
"""At most this share of the frames lies in recordings too short to fill a stretch. They are kept whole."""


@dataclass(frozen=True, eq=False)
class Stretches(Windows):
    """Runs of equally many valid frames that cover each recording from its first to its last.

    Here `store` is (frames, channels), and `rows` (n, length) points at single frames. Gaps are skipped.
    """

    numbers: np.ndarray
    """int (n, length). Each frame's number in its recording."""
    place: np.ndarray
    """(n,). How far through its recording each lies. It is uniform from 0 to 1, whatever the length."""

    @property
    def frame_numbers(self) -> np.ndarray:
        return self.numbers

    @property
    def recording_numbers(self) -> np.ndarray:
        """int (n,). Which recording each lies in, counted from 0."""
        return np.cumsum(np.r_[False, self.recording[1:] != self.recording[:-1]])[: len(self)]

    @property
    def recording_frames(self) -> np.ndarray:
        """int (n,). The length of each one's recording, up to its last valid frame."""
        recording = self.recording_numbers
        return np.asarray(self.numbers[np.searchsorted(recording, recording, side="right") - 1, -1] + 1)

    @property
    def fresh(self) -> np.ndarray:
        """bool (n, length). The valid frames that the stretch before does not hold too."""
        fresh = self.valid.copy()
        same = (self.recording[1:] == self.recording[:-1])[:, None]
        fresh[1:] &= ~same | (self.numbers[1:] > self.numbers[:-1, -1:])
        return fresh

    def median_frames(self) -> float:
        """How many different frames the median speaker has."""
        return float(np.median(np.bincount(self.owner, self.fresh.sum(axis=1))))


def stretches(windows: Windows) -> Stretches:
    """The valid frames of `windows`, which stay in its store."""
    width = windows.valid.shape[1]
    opens = np.ones(len(windows), bool)
    opens[1:] = (windows.recording[1:] != windows.recording[:-1]) | (np.diff(windows.start) <= 0)
    overlap = np.where(opens, 0, width - np.diff(windows.start, prepend=0))
    window, frame = np.nonzero(windows.valid & (np.arange(width) >= overlap[:, None]))
    _, first, frames = np.unique(opens.cumsum()[window], return_index=True, return_counts=True)

    length = common_length(frames, windows.speaker[window[first]], width)
    counts = 1 + np.ceil(np.maximum(frames - length, 0) * WINDOW / (length * HOP)).astype(int)
    recording = np.repeat(np.arange(len(counts)), counts)
    rank = np.arange(len(recording)) - (counts.cumsum() - counts)[recording]
    first, frames, counts = first[recording], frames[recording], counts[recording]
    steps = (rank * np.maximum(frames - length, 0) // np.maximum(counts - 1, 1))[:, None] + np.arange(length)
    chosen = first[:, None] + np.minimum(steps, frames[:, None] - 1)
    window, frame = window[chosen], frame[chosen]
    numbers = windows.start[window] + frame
    return Stretches(
        store=windows.store.reshape(len(windows.store) * width, len(windows.channels)),
        rows=windows.rows[window] * width + frame,
        layout=windows.layout,
        valid=steps < frames[:, None],
        speaking=windows.speaking[window, frame],
        loudness=windows.loudness[window, frame],
        speaker=windows.speaker[window[:, 0]],
        recording=windows.recording[window[:, 0]],
        start=numbers[:, 0],
        conditions=windows.conditions,
        numbers=numbers,
        place=(rank + np.random.default_rng(0).random(len(rank))) / counts,
    )


def common_length(frames: np.ndarray, speaker: np.ndarray, longest: int) -> int:
    """The frames in a stretch, for recordings with these numbers of `frames`. Labels have no part in it.

    It is 4 s if nearly all recordings are that long, and else a little less than the short ones. Motion often
    starts up and dies down at the ends of a recording, so a stretch that held both ends would tell a short
    recording from a long one.
    """
    if not len(frames):
        return longest
    owner = np.unique(speaker, return_inverse=True)[1]
    weights = frames / np.bincount(owner, frames)[owner]
    short, long = np.quantile(frames, [SHORTER_SHARE, 1], weights=weights, method="inverted_cdf")
    fitting = short if short == long else max(short * HOP // WINDOW, min(short, FPS))
    return int(min(fitting, longest))
