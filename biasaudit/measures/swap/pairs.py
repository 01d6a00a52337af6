"""Windows in both voices, on a scale that is set without knowing which voice is which."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from biasaudit.measures.leakage.bundles import bundles
from biasaudit.measures.leakage.covariance import Covariance
from biasaudit.measures.leakage.panel import speaker_means
from biasaudit.measures.leakage.spaces import Scaled
from biasaudit.stats.ranks import Ranks

NEGLIGIBLE = 0.01
"""A difference within a pair of less than this share of the interquartile range counts as none."""


@dataclass(frozen=True, eq=False)
class Pairs:
    """Normal scores, float32 (2, windows, columns): each window in the high voice and in the low one."""

    summaries: np.ndarray
    """In `blocks` equal runs of columns of one kind."""
    cues: np.ndarray
    """Further columns, which are never whitened."""
    owner: np.ndarray
    """int (windows,), sorted. The unit that each window belongs to."""
    blocks: int

    @classmethod
    def of(cls, summaries: np.ndarray, further: np.ndarray, unit: np.ndarray, blocks: int) -> "Pairs":
        """The cues are `further`, and each summary's distance from its middle, which shows spread."""
        order = np.argsort(unit, kind="stable")
        scores = _normal_scores(summaries[:, order])
        cues = _normal_scores(np.concatenate([np.abs(scores), further[:, order]], axis=2))
        return cls(scores, cues, np.unique(unit[order], return_inverse=True)[1], blocks)

    @property
    def units(self) -> int:
        return int(self.owner[-1]) + 1

    @cached_property
    def whole(self) -> Scaled:
        """The space of all units."""
        return self.scaled(np.zeros(self.units, bool))

    def scaled(self, held: np.ndarray) -> Scaled:
        """The space of all but the `held` units. Its means are their differences between the voices."""
        rows = self.summaries.compress(~held[self.owner], axis=1).reshape(-1, self.summaries.shape[2])
        rows -= rows.mean(axis=0)
        differences = self.differences(self.summaries)[~held]
        # A window tells little that its twin does not, so only one of the two counts towards the shrinkage.
        parts = (rows.take(each, axis=1) for each in self._bundles)
        covariances = [Covariance(each.T @ each / len(rows), len(rows) // 2) for each in parts]
        return Scaled(differences, rows[:0], self._bundles, covariances)

    @cached_property
    def _bundles(self) -> list[np.ndarray]:
        return bundles(np.vstack([*self.summaries]), self.blocks)

    def differences(self, values: np.ndarray) -> np.ndarray:
        """(units, columns). Each unit's mean of high minus low."""
        return speaker_means(values[0] - values[1], self.owner)


def exchanges(units: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """float32 (1 + count, units) of 1 and -1: the voices as they are, then exchanged in random units."""
    return np.vstack([np.ones(units), rng.choice([-1, 1], (count, units))]).astype(np.float32)


def _normal_scores(values: np.ndarray) -> np.ndarray:
    """Each column with mean 0 and variance 1 over both voices, or all 0 if it is constant."""
    # Ranks would make a whole step of the faintest difference between twins.
    spread = np.subtract(*np.quantile(values, [0.75, 0.25], axis=(0, 1))) if values.size else 0
    twins = np.where(np.abs(values[0] - values[1]) < NEGLIGIBLE * spread, values.mean(axis=0), values)
    rows = twins.reshape(2 * values.shape[1], -1)
    scores = Ranks(rows).scores(
        np.full(len(rows), 1 / len(rows)), ndtri(np.linspace(0, 1, 2 * len(rows) + 1))
    )
    scores -= scores.mean(axis=0)
    deviation = scores.std(axis=0)
    return np.asarray(scores / np.where(deviation > 0, deviation, 1), np.float32).reshape(values.shape)
