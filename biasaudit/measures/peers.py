"""Windows at the same place in other recordings of about the same length.

Such windows are peers, and are dealt into sets of up to six. A generator could make a set's mean motion from
a clock alone. A window's remainder, which is its motion less that mean, must come from the audio or chance.
"""

from dataclasses import dataclass

import numpy as np

from biasaudit.measures import frames
from biasaudit.motion.windows import Windows
from biasaudit.stats.sums import sum_by

SIZE = 6
KNOTS = (0, 2, 4, 6, 9, 12, 16, 20, 25, 30, 36, 43, 50, 62, 75, 100)
"""The knots of a linear spline, in frames before a recording's end."""


@dataclass(frozen=True, eq=False)
class Peers:
    """The windows of a source, dealt into small sets."""

    index: np.ndarray
    """int (n,). Each window's set."""
    aligned: np.ndarray
    """bool (n,). False in the sets of windows whose place no other recording reaches."""
    left: np.ndarray
    """int (n,). The frames from each window's start to the end of its recording."""

    @classmethod
    def of(cls, windows: Windows, seed: int, *, same_length: bool = False) -> "Peers":
        """Deal the windows by first frame, then by the length of their recording.

        With `same_length`, only recordings of exactly one length count as aligned.
        """
        names, recording = np.unique(windows.recording, return_inverse=True)
        ends = np.zeros(len(names), int)
        np.maximum.at(
            ends, recording, windows.start + windows.valid.shape[1] - windows.valid[:, ::-1].argmax(1)
        )
        key = windows.start * (ends.max() + 1) + ends[recording] * same_length
        _, place, sharing = np.unique(key, return_inverse=True, return_counts=True)
        aligned = sharing[place] > 1
        if same_length:
            # A recording whose last window is full may go on in frames that were too few for another.
            aligned &= ~np.isin(ends[recording], windows.start + windows.valid.shape[1])
        place = np.where(aligned, place, -1)
        order = np.lexsort((np.random.default_rng(seed).random(len(windows)), ends[recording], place))
        index, count = np.zeros(len(windows), int), 0
        for same_place in np.split(order, np.flatnonzero(np.diff(place[order])) + 1):
            for members in np.array_split(same_place, -(-len(same_place) // SIZE)):
                index[members], count = count, count + 1
        return cls(index, aligned, ends[recording] - windows.start)

    @property
    def inflation(self) -> float:
        """The factor on a standard error for the degree of freedom that each set's mean takes."""
        return float(np.sqrt(len(self.index) / max(len(self.index) - self.index.max() - 1, 1)))

    def remainder(self, values: np.ndarray, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What is left of each window without its set's mean motion, and the frames that have a peer.

        It is centered, and scaled so that independent windows keep their variance.
        """
        sets = int(self.index.max()) + 1
        present = sum_by(self.index, mask, sets).astype(np.float32)
        # Levels are taken on frames that the whole set has, so that equal motion leaves exactly nothing.
        common = mask & (present == present.max(axis=1, keepdims=True))[self.index]
        common = np.where(common.any(axis=1, keepdims=True), common, mask)
        level = frames.mean(values, common)[:, None].astype(np.float32)
        motion = frames.masked(frames.masked(values, mask) - level, mask)
        shared = (sum_by(self.index, motion, sets) / np.maximum(present, 1)[:, :, None]).astype(np.float32)
        gain = np.sqrt(present / np.maximum(present - 1, 1))[self.index, :, None]
        mask = mask & (present > 1)[self.index]
        return frames.centered((motion - shared[self.index]) * gain, mask), mask

    def beyond_ending(self, remainder: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """The residuals of a `remainder` after a spline regression on the time to the recording's end.

        Peers differ a little in length, so their mean leaves some of that in.
        """
        to_end = self.left[:, None] - np.arange(mask.shape[1])
        hats = np.stack([np.interp(to_end, KNOTS, hat) for hat in np.eye(len(KNOTS))[:-1]], axis=2)
        clock = self.remainder(hats.astype(np.float32), mask)[0]
        slopes = np.linalg.lstsq(clock[mask].astype(float), remainder[mask], rcond=1e-4)[0]
        return np.asarray(remainder - clock @ slopes.astype(np.float32))

    def partners(self) -> np.ndarray:
        """For each window, the next one of its set."""
        order = np.argsort(self.index, kind="stable")
        sets = self.index[order]
        first, size = np.searchsorted(sets, sets), np.bincount(sets)[sets]
        return np.asarray(order[first + (np.arange(len(order)) - first + 1) % size][np.argsort(order)])
