"""Whether an accuracy has risen or fallen between two audits of the same speakers."""

from collections.abc import Mapping

import numpy as np
import scipy

from biasaudit.measures.leakage.intervals import CROSS_VALIDATION_FACTOR, BalancedMean
from biasaudit.measures.leakage.results import ALPHA, Difference
from biasaudit.stats.intervals import t_interval

POWER = 0.8
Scores = Mapping[str, Mapping[str, float]]
"""By group and speaker, the share of a speaker's windows that the best probe read right."""


class Shift(Difference):
    """After minus before. Its 95% interval is for this shift alone.

    Its p-value is one-sided, in the direction of `value`, with Bonferroni's correction for all tested.
    """

    visible: float | None
    """About the smallest rise that is found four times in five. None if the speakers are too few for any."""


def paired_difference(gaps: np.ndarray, classes: np.ndarray) -> Difference:
    """From each speaker's difference of two accuracies. It is no surer than all their signs agreeing."""
    gap = BalancedMean.of(gaps, classes)
    low, high = np.clip(t_interval(gap.mean, gap.error, gap.freedom), -1, 1)
    p_value = max(gap.p_value(), 2.0 ** (1 - len(gaps)))
    return Difference(value=gap.mean, interval=(low, high), p_value=p_value, speakers=len(gaps))


def shift(before: Scores, after: Scores, *, windows: float, tests: int = 1) -> Shift | None:
    """None unless both have the same groups, and share two speakers in each. A speaker has `windows`."""
    shared = {group: sorted(before[group].keys() & after.get(group, {}).keys()) for group in before}
    if not shared or before.keys() != after.keys() or min(map(len, shared.values())) < 2:
        return None
    classes = np.repeat(np.arange(len(shared)), [len(names) for names in shared.values()])
    old, new = (
        np.array([scores[group][name] for group, names in shared.items() for name in names])
        for scores in (before, after)
    )
    gap, paired = BalancedMean.of(new - old, classes), paired_difference(new - old, classes)
    # Two equal runs differ by nothing, but a changed generator would bring differences of its own: about as
    # large as those between speakers, and no smaller than those between two draws of the windows.
    redrawn = np.sqrt(CROSS_VALIDATION_FACTOR * 0.5 / windows / gap.speakers)
    error = max(gap.error, BalancedMean.of(old, classes).error, redrawn)
    visible = error * scipy.special.stdtrit(gap.freedom, [1 - ALPHA / tests, POWER]).sum()
    one_sided = paired.model_copy(update={"p_value": min(tests * paired.p_value / 2, 1)})
    return Shift(**dict(one_sided), visible=visible if tests * 2.0 ** -len(classes) <= ALPHA else None)
