"""Generated and recorded behavior of the same moments, side by side."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from biasaudit.core.clock import HOP, WINDOW
from biasaudit.core.progress import steps
from biasaudit.measures.results import Unmeasured
from biasaudit.motion.layout import Layout
from biasaudit.motion.windows import Windows, in_both
from biasaudit.stats.sums import sum_by

NOTHING_SHARED = Unmeasured(code="nothing-shared")
PIECE = 8 * HOP
"""A longer recording is warped in pieces of this many frames, about 29 s, since the cost is quadratic."""
MOST_CELLS = 30_000_000
"""Cells of the cost matrices of one channel, shared equally among the speakers."""
MANY_CHANNELS = 52
"""Past this many, the samples for DTW shrink so that the cost stays the same."""


@dataclass(frozen=True, eq=False)
class PairedWindows:
    """The windows that both sides have, in one order, and valid only where both are."""

    generated: Windows
    recorded: Windows
    layout: Layout

    def select(self, index: np.ndarray) -> "PairedWindows":
        """The windows at these positions."""
        return PairedWindows(self.generated.select(index), self.recorded.select(index), self.layout)

    def read(self, index: np.ndarray | slice = slice(None)) -> tuple[np.ndarray, np.ndarray]:
        """Generated and recorded frames of the shared channels."""
        generated, recorded = (
            side.layout.arrange(side.read(index), self.layout) for side in (self.generated, self.recorded)
        )
        return generated, recorded


def pair_up(generated: Windows, recorded: Windows) -> PairedWindows | None:
    """Match windows by recording and first frame. None if the two sides share no frame."""
    generated, recorded = in_both(generated, recorded)
    return (
        PairedWindows(generated, recorded, generated.layout.shared(recorded.layout))
        if len(generated)
        else None
    )


@dataclass(frozen=True, eq=False)
class SpeakerDistances:
    """DTW to the recordings, scaled to a window's length. The arrays are (speakers, channels)."""

    speakers: list[str]
    channels: tuple[str, ...]
    generated: np.ndarray
    static: np.ndarray
    recordings: int
    compared_frames: int
    shared_frames: int
    """The frames that both sides have, of which only a sample may have been compared."""


_known: WeakKeyDictionary[Windows, tuple[Windows, int, SpeakerDistances | None]] = WeakKeyDictionary()


def speaker_distances(generated: Windows, recorded: Windows, seed: int) -> SpeakerDistances | None:
    """Each speaker's DTW to the recordings. Table 3 and the quality table share one computation."""
    if generated in _known and _known[generated][:2] == (recorded, seed):
        return _known[generated][2]
    pair = pair_up(generated, recorded)
    found = _measure(pair, seed) if pair and pair.layout else None
    if generated is not recorded:
        _known[generated] = (recorded, seed, found)
    return found


def _measure(pair: PairedWindows, seed: int) -> SpeakerDistances:
    """Join the windows into pieces of recordings, warp a sample of the pieces, and average by speaker."""
    from biasaudit.measures.dtw import paired_distances

    windows = pair.generated
    same_recording = windows.recording[1:] == windows.recording[:-1]
    fresh = windows.valid.copy()
    fresh[1:, : WINDOW - HOP] &= ~(same_recording & (np.diff(windows.start) == HOP))[:, None]
    firsts = np.flatnonzero(np.r_[True, ~same_recording | (np.diff(windows.start // PIECE) != 0)])
    ends = np.r_[firsts[1:], len(windows)]
    frames = np.add.reduceat(fresh.sum(axis=1), firsts)
    names, speaker = np.unique(windows.speaker[firsts], return_inverse=True)

    chosen, spent = [], np.zeros(len(names))
    allowed = MOST_CELLS / len(names) * min(MANY_CHANNELS / len(pair.layout), 1)
    for piece in np.random.default_rng(seed).permutation(len(firsts)):
        if frames[piece] and spent[speaker[piece]] < allowed:
            spent[speaker[piece]] += max(frames[piece], WINDOW) ** 2
            chosen.append(piece)
    distances = np.zeros((len(chosen), 2, len(pair.layout)))
    for row, piece in enumerate(steps(chosen, "Distances to the recordings", len(chosen))):
        span = slice(firsts[piece], ends[piece])
        made, real = (side[fresh[span]].astype(float) for side in pair.read(span))
        distances[row, 0] = paired_distances(made, real)
        # Against a constant, no path is cheaper than the diagonal.
        distances[row, 1] = np.linalg.norm(real, axis=0)
    weights = frames[chosen][:, None, None]
    scaled = distances * np.sqrt(WINDOW / weights)
    means = sum_by(speaker[chosen], scaled * weights, len(names)) / sum_by(
        speaker[chosen], weights, len(names)
    )
    return SpeakerDistances(
        speakers=names.tolist(),
        channels=pair.layout.names,
        generated=means[:, 0],
        static=means[:, 1],
        recordings=len(np.unique(windows.recording[firsts[chosen]])),
        compared_frames=int(weights.sum()),
        shared_frames=int(frames.sum()),
    )
