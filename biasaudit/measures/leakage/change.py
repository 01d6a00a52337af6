"""Whether an accuracy has risen or fallen between two audits of the same speakers."""

from collections.abc import Mapping

import numpy as np
import scipy

from biasaudit.measures.leakage.intervals import CROSS_VALIDATION_FACTOR, BalancedMean
from biasaudit.measures.leakage.results import ALPHA, Difference, Judgement
from biasaudit.stats.intervals import t_interval

PLAIN_P, PLAIN_RISE = 0.005, 0.15
"""A new leak that is this sure and this much higher is plain, however few the windows are."""
Scores = Mapping[str, Mapping[str, float]]
"""By group and speaker, the share of a speaker's windows that the best probe read right."""


class Shift(Difference):
    """After minus before. Its 95% interval is for this shift alone.

    Its p-value is one-sided, in the direction of `value`, with Bonferroni's correction for all tested.
    """

    visible: float | None
    """The least significant difference: the smallest rise that this very test would have shown. None if the
    speakers are too few for any, and 0 if they all changed alike."""


def paired_difference(gaps: np.ndarray, classes: np.ndarray) -> Difference:
    """From each speaker's difference of two accuracies. It is no surer than all their signs agreeing."""
    gap = BalancedMean.of(gaps, classes)
    low, high = np.clip(t_interval(gap.mean, gap.error, gap.freedom), -1, 1)
    p_value = max(gap.p_value(), 2.0 ** (1 - len(gaps)))
    return Difference(value=gap.mean, interval=(low, high), p_value=p_value, speakers=len(gaps))


def shift(before: Scores, after: Scores, *, tests: int = 1) -> Shift | None:
    """A paired t test. None unless both have the same groups, and share two speakers in each."""
    shared = {group: sorted(before[group].keys() & after.get(group, {}).keys()) for group in before}
    if not shared or before.keys() != after.keys() or min(map(len, shared.values())) < 2:
        return None
    classes = np.repeat(np.arange(len(shared)), [len(names) for names in shared.values()])
    old, new = (
        np.array([scores[group][name] for group, names in shared.items() for name in names])
        for scores in (before, after)
    )
    gap, paired = BalancedMean.of(new - old, classes), paired_difference(new - old, classes)
    visible = round(gap.reach(ALPHA / tests), 6)
    one_sided = paired.model_copy(update={"p_value": min(tests * paired.p_value / 2, 1)})
    return Shift(**dict(one_sided), visible=visible if tests * 2.0 ** -len(classes) <= ALPHA else None)


def plainly_began(before: Judgement, after: Judgement, windows: int) -> bool:
    """Whether a source that was no leak is one now, by more than a rerun of a random generator explains.

    The paired test often misses this, because a generator that has changed helps some speakers' scores and
    hurts others'. So the rise is also held against a z test for two proportions of so many `windows`, with
    the variance doubled for cross-validation. The verdict's word alone would not do: a leak at the edge of
    what a corpus can show changes its word in one rerun of four.
    """
    if before.verdict == "leak" or after.verdict != "leak" or before.balanced_accuracy is None:
        return False
    rise = (after.balanced_accuracy or 0) - before.balanced_accuracy
    error = np.sqrt(CROSS_VALIDATION_FACTOR * 2 * 0.25 / windows)
    return bool(
        rise > scipy.special.ndtri(1 - ALPHA) * error or (after.p_value <= PLAIN_P and rise >= PLAIN_RISE)
    )
