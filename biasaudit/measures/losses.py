"""Whether a treatment is shown to have made a figure worse, by more than its purpose needs.

To remove a leak, a treatment must bring the groups to one level. So each group is held only to the lowest
untreated group's figure, or to the highest where more is worse.
"""

from dataclasses import dataclass

import numpy as np

from biasaudit.stats.intervals import t_quantile

ALPHA = 0.005
"""For each one-sided paired t-test, before Bonferroni's correction for its groups and columns."""


@dataclass(frozen=True, eq=False)
class BeforeAndAfter:
    """One figure (speakers,) or several (speakers, columns), with NaN where they are unknown."""

    before: np.ndarray
    after: np.ndarray
    group: np.ndarray
    """(speakers,). Speakers without a label form one group."""

    @property
    def kept(self) -> float | None:
        """The sum after the treatment over the sum before it."""
        known = np.isfinite(self.before + self.after)
        whole = self.before[known].sum()
        return float(self.after[known].sum() / whole) if whole > 0 else None

    def fell_below(self, share: float, noticeable: float = 0) -> np.ndarray:
        """For each column, whether a group keeps under this share of the lowest group's untreated mean."""
        return self._passed(share, noticeable, direction=-1)

    def rose_above(self, factor: float, noticeable: float = 0) -> np.ndarray:
        """For each column, whether a group ends above this multiple of the highest group's untreated mean."""
        return self._passed(factor, noticeable, direction=1)

    def _passed(self, factor: float, noticeable: float, direction: int) -> np.ndarray:
        """The change must also exceed `noticeable` and, given several speakers, be significant."""
        before, after = (each.reshape(len(self.group), -1) for each in (self.before, self.after))
        known = np.isfinite(before + after).all(axis=1)
        groups = [known & (self.group == name) for name in np.unique(self.group[known])]
        groups = [members for members in groups if members.sum() > 2] or [known]
        passed = np.zeros(before.shape[1], bool)
        if not known.any():
            return passed
        means = np.array([before[members].mean(axis=0) for members in groups])
        standard = means.max(axis=0) if direction > 0 else means.min(axis=0)
        for members, own in zip(groups, means, strict=True):
            count, mean = members.sum(), after[members].mean(axis=0)
            expected = before[members] * np.divide(standard, own, out=np.zeros_like(own), where=own != 0)
            reach = np.zeros_like(mean)
            if count > 1:
                error = (after[members] - expected).std(axis=0, ddof=1) / np.sqrt(count)
                reach = error * t_quantile(count - 1, 1 - 2 * ALPHA / means.size)
            shown = direction * (mean - standard) > np.maximum(reach, noticeable)
            passed |= shown & (direction * (mean - factor * standard) > 0)
        return passed
