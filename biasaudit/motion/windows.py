"""The arrays that every measure takes."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Literal, Self

import numpy as np

from biasaudit.motion.layout import Layout

BLOCK = 512

FaceOwners = Literal["shared", "own", "own, from rest"]
"""Whether motion was tracked from videos in which each speaker has a face of their own, and if so, whether
each face's reading at rest was taken away."""


@dataclass(frozen=True, eq=False)
class Windows:
    """The 4 s windows of one source.

    The frames stay in `store`, which may be memory-mapped and larger than memory. A selection of windows
    shares it, and `read` and `blocks` copy out what is needed.
    """

    store: np.ndarray
    """float32 (stored windows, 100, channels). Frames that are not valid hold anything finite."""
    rows: np.ndarray
    """int (n,). Where each window is in `store`."""
    layout: Layout
    valid: np.ndarray
    """bool (n, 100). False on padding and where the track has no data. Every window has valid frames."""
    speaking: np.ndarray
    """bool (n, 100)."""
    loudness: np.ndarray
    """float32 (n, 100). The audio's envelope, from 0 to 1 within its recording; NaN without audio."""
    speaker: np.ndarray
    """str (n,)."""
    recording: np.ndarray
    """str (n,). A recording's windows are adjacent and in order."""
    start: np.ndarray
    """int (n,). The first frame's number in the recording."""
    spectrum: np.ndarray | None = field(default=None, kw_only=True)
    """uint8 (n, 100, bands). The audio's level in a few bands, in decibels; None unless all have audio."""
    conditions: Mapping[str, Mapping[str, float]] = field(default_factory=dict, kw_only=True)
    """By recording, what is known of how it was made: its file's `frame_rate`, and traits of its audio."""
    faces: FaceOwners = field(default="shared", kw_only=True)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def channels(self) -> tuple[str, ...]:
        return self.layout.names

    @property
    def silent(self) -> np.ndarray:
        """bool (n,). True for windows without any speech."""
        return np.asarray(~(self.speaking & self.valid).any(axis=1))

    @property
    def frame_numbers(self) -> np.ndarray:
        """int (n, 100). Each frame's number in its recording."""
        return np.asarray(self.start[:, None] + np.arange(self.valid.shape[1]))

    @property
    def speakers(self) -> list[str]:
        """The speakers, sorted."""
        return list(np.unique(self.speaker).tolist())

    @property
    def owner(self) -> np.ndarray:
        """int (n,). Each window's place in `speakers`."""
        return np.unique(self.speaker, return_inverse=True)[1]

    def read(self, index: np.ndarray | slice = slice(None)) -> np.ndarray:
        """A copy of some windows' frames, float32 (chosen, 100, channels)."""
        return np.asarray(self.store[self.rows[index]])

    def blocks(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The frames and the `valid` mask of all windows, a bounded number at a time."""
        for first in range(0, len(self), BLOCK):
            block = slice(first, first + BLOCK)
            yield self.read(block), self.valid[block]

    def select(self, index: np.ndarray) -> Self:
        """The windows at these positions, or where this mask is true."""
        names = [
            each.name for each in fields(self) if each.name not in ("store", "layout", "conditions", "faces")
        ]
        arrays = {name: getattr(self, name) for name in names}
        return replace(self, **{name: each[index] for name, each in arrays.items() if each is not None})

    def of(self, speakers: Collection[str]) -> "Windows":
        """The windows of these speakers."""
        return self.select(np.isin(self.speaker, list(speakers)))

    def with_speech(self, speakers: Collection[str]) -> "Windows":
        """The windows that the paper's tables use: those of these speakers that hold speech."""
        return self.select(np.isin(self.speaker, list(speakers)) & ~self.silent)

    def at_most(self, per_speaker: int, seed: int) -> "Windows":
        """A seeded sample with no more than this many windows of any speaker."""
        return self.select(sample_by_speaker(self.speaker, per_speaker, seed))


def in_both(first: Windows, second: Windows) -> tuple[Windows, Windows]:
    """The windows that both have, by recording and first frame, in one order and valid where both are."""
    places = {key: place for place, key in enumerate(zip(second.recording, second.start, strict=True))}
    twin = np.array([places.get(key, -1) for key in zip(first.recording, first.start, strict=True)], int)
    first, second = first.select(twin >= 0), second.select(twin[twin >= 0])
    valid = first.valid & second.valid
    kept = valid.any(axis=1)
    return replace(first, valid=valid).select(kept), replace(second, valid=valid).select(kept)


def sample_by_speaker(speaker: np.ndarray, most: int, seed: int) -> np.ndarray:
    """Sorted positions of a seeded sample with at most `most` rows of each speaker."""
    turn = np.argsort(np.random.default_rng(seed).permutation(len(speaker)))
    return np.flatnonzero(rank_within(speaker, turn) < most)


def rank_within(owner: np.ndarray, key: np.ndarray) -> np.ndarray:
    """Each item's rank by `key` among those of its owner."""
    order = np.lexsort((key, owner))
    ranks = np.arange(len(order)) - np.searchsorted(owner[order], owner[order])
    return np.asarray(ranks[np.argsort(order)])
