"""Every pair of descriptors, scored a block at a time so that memory does not grow with the pairs.

A pair's score is its squared distance, between unit vectors for the cosine. The leading bits of that float
are its bin, so bins are equally fine, relative to the score, wherever the scores lie.
"""

from collections.abc import Iterator
from itertools import combinations_with_replacement, pairwise

import numpy as np

from biasaudit.core.progress import steps
from biasaudit.embeddings.descriptors import Descriptors
from biasaudit.embeddings.results import Similarity

BLOCK = 1024
DROPPED_BITS = 9
"""Of 23. A bin is at most 0.006% wide."""
FIRST_BIN, LAST_BIN = (int(np.float32(2.0**power).view(np.int32)) >> DROPPED_BITS for power in (-16, 8))
BINS = LAST_BIN - FIRST_BIN + 1
GENUINE, IMPOSTOR, ACROSS = range(3)
"""Kinds of pair: one identity; two identities of one group; two groups."""


class Pairs:
    """Identities are numbered anew, group by group: `group_of` and `sizes` are by that number."""

    def __init__(self, data: Descriptors, similarity: Similarity) -> None:
        order = np.lexsort((data.identity, data.group))
        self.similarity, self.groups, self.group = similarity, len(data.groups), data.group[order]
        first = np.r_[True, np.diff(data.identity[order]) != 0]
        self.owner, self.group_of = first.cumsum() - 1, self.group[first]
        self.sizes = np.bincount(self.owner)
        self.points = points = data.values[order]
        if similarity == "cosine":
            points /= np.sqrt(np.einsum("ij,ij->i", points, points)).clip(min=1e-30)[:, None]
        # Descriptors often share a long mean, whose square would use up float32's digits.
        points -= points.mean(axis=0, dtype=float).astype(np.float32)
        self.scale = float(np.median(np.einsum("ij,ij->i", points, points))) or 1.0
        points /= np.float32(self.scale**0.5)
        self.squares = np.einsum("ij,ij->i", points, points)

    def histograms(self) -> np.ndarray:
        """Counts (kinds, groups, BINS). A pair across groups counts under the first of its two."""
        counts = np.zeros((3, self.groups, BINS + 1), np.int64)
        for rows, _, kind, table in self._blocks("Scoring pairs"):
            found = np.bincount(table.ravel())
            counts[kind, self.group[rows.start], : len(found)] += found
        return counts[..., :BINS]

    def matches(self, cuts: np.ndarray) -> np.ndarray:
        """Counts (kinds, identities, cuts) of the pairs in bins up to `cuts` (groups, cuts), at both ends."""
        counts = np.zeros((3, len(self.points), cuts.shape[1]), np.int32)
        for rows, columns, kind, table in self._blocks("Counting matches by identity"):
            near = np.flatnonzero(table <= int(cuts.max()))
            bins = table.ravel()[near]
            for side, places in zip((rows, columns), divmod(near, table.shape[1]), strict=True):
                for number, cut in enumerate(cuts[self.group[side.start]]):
                    found = np.bincount(places[bins <= cut], minlength=side.stop - side.start)
                    counts[kind, side, number] += found
        return np.add.reduceat(counts, self.sizes.cumsum() - self.sizes, axis=1, dtype=np.int64)

    def totals(self) -> np.ndarray:
        """Counts (kinds, identities) of all pairs, at both ends."""
        peers = np.bincount(self.group)[self.group_of]
        return self.sizes * np.array([self.sizes - 1, peers - self.sizes, len(self.points) - peers])

    def threshold(self, cut: int) -> float:
        """The cosine or distance at the far edge of a bin."""
        square = float(np.int32((cut + FIRST_BIN + 1) << DROPPED_BITS).view(np.float32)) * self.scale
        return 1 - square / 2 if self.similarity == "cosine" else square**0.5

    def _blocks(self, label: str) -> Iterator[tuple[slice, slice, int, np.ndarray]]:
        """Rows, columns, a kind of pair, and each pair's bin. BINS marks what is no pair of this kind."""
        edges = np.searchsorted(self.group, np.arange(self.groups + 1)).tolist()
        spans = [
            slice(start, min(start + BLOCK, stop))
            for first, stop in pairwise(edges)
            for start in range(first, stop, BLOCK)
        ]
        total = len(spans) * (len(spans) + 1) // 2
        for rows, columns in steps(combinations_with_replacement(spans, 2), label, total):
            squares = (-2 * self.points[rows]) @ self.points[columns].T
            squares += self.squares[rows, None]
            squares += self.squares[columns]
            bins = squares.view(np.int32)
            bins >>= DROPPED_BITS
            bins -= FIRST_BIN
            bins.clip(0, BINS - 1, out=bins)
            if rows == columns:
                bins[np.tri(len(bins), dtype=bool)] = BINS
            if self.owner[rows.stop - 1] >= self.owner[columns.start]:
                same = self.owner[rows, None] == self.owner[columns]
                yield rows, columns, GENUINE, np.where(same, bins, BINS)
                bins[same] = BINS
            kind = IMPOSTOR if self.group[rows.start] == self.group[columns.start] else ACROSS
            yield rows, columns, kind, bins
