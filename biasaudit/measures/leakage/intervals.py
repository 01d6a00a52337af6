"""Bounds on a balanced mean of speakers' cross-validated scores."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import scipy

from biasaudit.measures.leakage.results import ALPHA
from biasaudit.stats.intervals import t_quantile

CROSS_VALIDATION_FACTOR = 2.0
"""Each speaker helps to train the probe that scores the others, so every pair of speakers enters the mean
twice. When there is little to learn, that can double the variance that independent scores would have."""


@dataclass(frozen=True)
class BalancedMean:
    """A balanced mean with its standard error."""

    mean: float
    error: float
    freedom: float
    speakers: float
    """The size of a panel with equal groups that is as precise."""

    @classmethod
    def of(
        cls, scores: np.ndarray, classes: np.ndarray, factor: float = CROSS_VALIDATION_FACTOR
    ) -> "BalancedMean":
        """From one score for each speaker. Every group has at least two speakers."""
        sizes = np.bincount(classes)
        means = np.bincount(classes, scores) / sizes
        squares = np.bincount(classes, (scores - means[classes]) ** 2)
        # A few speakers can agree by luck, so no group counts as steadier than all of them together.
        variances = np.maximum(squares / (sizes - 1), squares.sum() / (sizes - 1).sum())
        parts = np.maximum(variances / sizes, 1e-24)
        return cls(
            mean=float(means.mean()),
            error=float(np.sqrt(factor * parts.sum()) / len(sizes)),
            freedom=float(parts.sum() ** 2 / (parts**2 / (sizes - 1)).sum()),
            speakers=float(len(sizes) ** 2 / (1 / sizes).sum()),
        )

    def reach(self, alpha: float) -> float:
        """How far a one-sided t bound lies from the mean."""
        return t_quantile(self.freedom, 1 - 2 * alpha) * self.error

    def lower(self, alpha: float) -> float:
        """A lower bound on an accuracy."""
        return max(0.0, min(self.mean - self.reach(alpha), self.mean * self._seen(alpha)))

    def upper(self, alpha: float, chance: float, *, mid_p: bool = False) -> float:
        """An upper bound on an accuracy. A score under chance is bad luck, and earns nothing."""
        mean = max(self.mean, chance)
        return min(1.0, max(mean + self.reach(alpha), 1 - (1 - mean) * self._seen(alpha * (1 + mid_p))))

    def p_value(self) -> float:
        """Two-sided, against a mean of 0."""
        return float(2 * scipy.special.stdtr(self.freedom, -abs(self.mean) / self.error))

    def _seen(self, alpha: float) -> float:
        """The Clopper-Pearson bound: even if all speakers score alike, only this share of people must."""
        return float(alpha ** (1 / self.speakers))


def interval_of_best(
    spreads: Collection[BalancedMean],
    chance: float,
    p_value: float,
    *,
    leak: bool = False,
    mid_p: bool = False,
) -> tuple[float, float]:
    """A 95% interval for the best of several probes, which agrees with the permutation test's `p_value`.

    The best probe is under the highest upper bound whenever it is under its own. Only the lower bound can
    profit from a lucky probe, so only that one needs Bonferroni's correction. With a dozen speakers a t bound
    is still too bold, so it leaves out chance only where the permutation test does.

    That test is also sharper than the t bound. So a `leak` gets at least the test-based lower bound of
    Miettinen (1976), which takes its standard error from the p-value, and lies above chance.
    """
    lower = max(spread.lower(ALPHA / 2 / len(spreads)) for spread in spreads)
    upper = max(spread.upper(ALPHA / 2, chance, mid_p=mid_p) for spread in spreads)
    if p_value > ALPHA / 2:
        lower = min(lower, chance)
    if leak:
        excess = max(spread.mean for spread in spreads) - chance
        share = 1 - scipy.special.ndtri(ALPHA) / scipy.special.ndtri(p_value)
        lower = max(lower, chance + excess * max(float(share), 1e-3))  # At p = 5% itself, the share is 0.
    return lower, upper
