"""Which frames a frame is compared with: all of its recording, or the last seconds of a live stream."""

from dataclasses import dataclass

import numpy as np

PAST = 100
"""Frames that a live treatment remembers: 4 s."""
PRIOR = 1.0
"""A pseudo-count, half of it under any value, which draws the ranks of a few frames toward the median."""
AHEAD = 2
"""Frames that each of a live treatment's two stages waits for."""


@dataclass(frozen=True)
class Scope:
    """Statistics of `values` (frames, columns) under `weights` (frames,)."""

    live: bool

    def total(self, values: np.ndarray) -> np.ndarray:
        """For each frame, the sum over those in its scope. Live, these are all in the past."""
        if not self.live:
            return np.broadcast_to(values.sum(axis=0, dtype=float), values.shape)
        sums = np.cumsum(values, axis=0, dtype=float)
        sums[PAST:] -= sums[:-PAST].copy()
        return sums

    def mean(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """For each frame, the mean over its scope, or 0 where nothing there has weight."""
        return self.total(values * weights[:, None]) / np.maximum(self.total(weights), 1e-6)[:, None]

    def ranks(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """For each row of `weights`, each value's weighted percentile rank in its scope. Ties count half."""
        under, mass = (_under_recent if self.live else _under_all)(values, weights[:, :, None])
        return np.asarray((under + PRIOR / 2) / (mass + PRIOR))


def _under_all(values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    order, columns = values.argsort(axis=0), np.arange(values.shape[1])
    rises = np.diff(values[order, columns], axis=0, prepend=-np.inf, append=np.inf) > 0
    sums = np.pad(weights[:, order, 0].cumsum(axis=1), ((0, 0), (1, 0), (0, 0)))
    # The sums at both ends of each run of equal values.
    first = np.maximum.accumulate(np.where(rises, sums, 0), axis=1)[:, :-1]
    last = np.minimum.accumulate(np.where(rises, sums, np.inf)[:, ::-1], axis=1)[:, -2::-1]
    under = np.empty(first.shape)
    under[:, order, columns] = (first + last) / 2
    return under, weights.sum(axis=1, keepdims=True)


def _under_recent(values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    under, mass = np.zeros((len(weights), *values.shape)), np.zeros(weights.shape)
    for offset in range(-min(PAST, len(values) - 1), min(AHEAD, len(values) - 1) + 1):
        own = slice(max(-offset, 0), len(values) - max(offset, 0))
        other = slice(own.start + offset, own.stop + offset)
        under[:, own] += np.heaviside(values[own] - values[other], 0.5) * weights[:, other]
        mass[:, own] += weights[:, other]
    return under, mass
