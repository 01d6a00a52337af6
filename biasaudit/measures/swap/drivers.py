"""Whether pitch or formants drive a change.

This is a 2 x 2 factorial design. With P and F for the effects of pitch and formants, the high voice differs
from the low one by P + F. A voice with the high pitch and the low formants differs from its opposite by
P - F. Both are projected on the direction of P + F, and their ratio gives P / (P + F). Its interval comes
from the delta method.
"""

from collections.abc import Callable

import numpy as np

from biasaudit.core.results import Estimate
from biasaudit.measures.leakage.intervals import BalancedMean
from biasaudit.measures.leakage.panel import speaker_means
from biasaudit.measures.leakage.results import ALPHA
from biasaudit.measures.swap.probes import soft_thresholded
from biasaudit.measures.swap.results import FEWEST_UNITS, Unit
from biasaudit.measures.swap.summarized import Summarized
from biasaudit.motion.windows import Windows


def pitch_share(
    high: Windows, low: Windows, crossed: Callable[[], tuple[Windows, Windows] | None], unit: Unit
) -> Estimate | None:
    """The part of the change that is due to pitch, or None if the change is too faint to divide.

    `crossed` gives some of the utterances with the high pitch alone, and with the high formants alone. It
    runs the generator, so it is called last.
    """
    whole = Summarized.of(high, low)
    scale = whole.columns.std(axis=(0, 1))
    names, gaps = _gaps(whole, unit, scale)
    # Each unit is projected on the direction that the other units give, or noise would count as change.
    directions = np.array([soft_thresholded(np.delete(gaps, place, axis=0)) for place in range(len(gaps))])
    totals = (gaps * directions).sum(axis=1)
    if not _is_clear(totals) or not (mixed := crossed()):
        return None
    some, contrasts = _gaps(Summarized.of(*mixed), unit, scale)
    _, places, own = np.intersect1d(names, some, return_indices=True)
    if not _is_clear(total := totals[places]):
        return None
    contrast, alike = (contrasts[own] * directions[places]).sum(axis=1), np.zeros(len(total), int)
    ratio = contrast.mean() / total.mean()
    reach = BalancedMean.of((contrast - ratio * total) / total.mean(), alike).reach(ALPHA / 2)
    least, share, most = np.clip((1 + ratio + np.array([-reach, 0, reach])) / 2, 0, 1).tolist()
    return Estimate(value=share, interval=(least, most))


def _is_clear(totals: np.ndarray) -> bool:
    """Whether their mean is above 0 in a one-sided t test, so that it can serve as a denominator."""
    alike = np.zeros(len(totals), int)
    return len(totals) >= FEWEST_UNITS and totals.mean() > BalancedMean.of(totals, alike, 1).reach(ALPHA)


def _gaps(found: Summarized, unit: Unit, scale: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The units, and each one's mean of the first voice minus the second."""
    owner = found.owner(unit)
    order = np.argsort(owner, kind="stable")
    gaps = (found.columns[0] - found.columns[1])[order] / np.where(scale > 0, scale, np.inf)
    return np.unique(owner), speaker_means(gaps, owner[order])
