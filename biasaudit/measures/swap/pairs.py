"""The summaries of windows in both voices, as normal scores.

Ranks are taken over both voices together, so the scale is the same whichever voice is called high. The
sign-flip test depends on that.
"""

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
class PairedScores:
    """Normal scores, float32 (2, windows, columns): each window in the high voice and in the low one."""

    summaries: np.ndarray
    """In `blocks` equal blocks of columns: every channel's level, then every channel's range, and so on."""
    cues: np.ndarray
    """Further columns. They are too many to whiten, so probes take each by itself."""
    owner: np.ndarray
    """int (windows,), sorted. The unit that each window belongs to."""
    blocks: int

    @classmethod
    def of(cls, summaries: np.ndarray, further: np.ndarray, unit: np.ndarray, blocks: int) -> "PairedScores":
        """The cues are `further`, and each summary's absolute score, which shows a change in its variance."""
        order = np.argsort(unit, kind="stable")
        scores = _normal_scores(summaries[:, order])
        cues = _normal_scores(np.concatenate([np.abs(scores), further[:, order]], axis=2))
        return cls(scores, cues, np.unique(unit[order], return_inverse=True)[1], blocks)

    @property
    def units(self) -> int:
        return int(self.owner[-1]) + 1

    @cached_property
    def whole(self) -> Scaled:
        """`scaled` with no unit held out."""
        return self.scaled(np.zeros(self.units, bool))

    def scaled(self, held: np.ndarray) -> Scaled:
        """The mean differences of the units that are not `held`, and the covariance of their windows."""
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


def _normal_scores(values: np.ndarray) -> np.ndarray:
    """Each column's ranks as normal quantiles, with mean 0 and variance 1. A constant column is all 0."""
    # Ranks would turn the faintest difference within a pair into a whole step, so such pairs are tied.
    spread = np.subtract(*np.quantile(values, [0.75, 0.25], axis=(0, 1))) if values.size else 0
    twins = np.where(np.abs(values[0] - values[1]) < NEGLIGIBLE * spread, values.mean(axis=0), values)
    rows = twins.reshape(2 * values.shape[1], -1)
    scores = Ranks(rows).scores(
        np.full(len(rows), 1 / len(rows)), ndtri(np.linspace(0, 1, 2 * len(rows) + 1))
    )
    scores -= scores.mean(axis=0)
    deviation = scores.std(axis=0)
    return np.asarray(scores / np.where(deviation > 0, deviation, 1), np.float32).reshape(values.shape)
