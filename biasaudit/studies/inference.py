"""Small pieces that the tests of a study share."""

import math
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np
from scipy import linalg, special

from biasaudit.stats.intervals import t_interval
from biasaudit.studies.results.tests import Contrast, Family

NEGLIGIBLE = 1e-9
"""Spread under this many points is rounding, not variation."""
FEWEST_COMPLETE = 3
"""Participants with a rating in every cell that an ANOVA or Friedman's test needs."""
ALL_PAIRS_UP_TO = 100


@dataclass(frozen=True)
class Difference:
    """An estimate with its standard error, and the participants behind it."""

    estimate: float
    error: float
    df: float
    participants: int


def paired(values: np.ndarray) -> Difference | None:
    """The mean of each participant's difference; None unless they vary."""
    size = len(values)
    return (
        Difference(values.mean(), values.std(ddof=1) / size**0.5, size - 1, size) if varies(values) else None
    )


def unpaired(first: np.ndarray, second: np.ndarray) -> Difference | None:
    """Welch's difference of two groups; None unless each has two values and one of them varies."""
    sizes = np.array([len(first), len(second)])
    if sizes.min() < 2 or not (varies(first) or varies(second)):
        return None
    parts = np.array([first.var(ddof=1), second.var(ddof=1)]) / sizes
    df = parts.sum() ** 2 / np.sum(parts**2 / (sizes - 1))
    return Difference(first.mean() - second.mean(), parts.sum() ** 0.5, df, sizes.sum())


def listed_pairs(values: np.ndarray) -> list[tuple[int, int]]:
    """Every pair of conditions or, among many, each with its neighbors in `values` and with the highest."""
    if len(values) <= ALL_PAIRS_UP_TO:
        return list(combinations(range(len(values)), 2))
    best, *rest = np.argsort(-values, kind="stable").tolist()
    pairs = [*((best, other) for other in rest), *pairwise(rest)]
    return sorted((min(pair), max(pair)) for pair in pairs)


def listing_statement(conditions: int) -> list[str]:
    """What a reader needs to know where `listed_pairs` makes a choice."""
    if conditions <= ALL_PAIRS_UP_TO:
        return []
    return [
        f"With more than {ALL_PAIRS_UP_TO} conditions, each is compared only with its neighbors in the "
        f"ranking and with the highest. Each p is corrected for all {math.comb(conditions, 2):,} pairs."
    ]


def present(values: np.ndarray) -> np.ndarray:
    return values[~np.isnan(values)]


def mean_of_present(values: np.ndarray, axis: int | tuple[int, ...]) -> np.ndarray:
    """The mean of the values that are not NaN, and NaN without a warning where there are none."""
    given = ~np.isnan(values)
    counts = given.sum(axis=axis)
    return np.sum(values, axis=axis, where=given) / np.where(counts, counts, np.nan)


def differences(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """One difference for each participant who has both. Over several pages, it is their mean."""
    return present(mean_of_present((first - second).reshape(len(first), -1), axis=1))


def varies(values: np.ndarray) -> bool:
    """Whether the rows differ from one another."""
    return len(values) > 1 and bool(np.ptp(values, axis=0).max() > NEGLIGIBLE * max(1, np.abs(values).max()))


def contrasts(levels: int) -> np.ndarray:
    """(levels, levels - 1): orthonormal columns that span the differences between levels."""
    return linalg.helmert(levels).T


def average(levels: int) -> np.ndarray:
    """(levels, 1): the mean over levels."""
    return np.full((levels, 1), 1 / levels)


def difference(levels: int, first: int, second: int) -> np.ndarray:
    """(levels, 1): one level minus another."""
    index = np.arange(levels)[:, None]
    return 1.0 * (index == first) - (index == second)


def effective_df(covariance: np.ndarray) -> float:
    """Box's degrees of freedom: the number of contrasts times their Greenhouse-Geisser epsilon."""
    return float(np.trace(covariance) ** 2 / np.sum(covariance**2))


def contrast(
    family: Family, within: str | None, first: str, second: str, estimate: float, error: float, df: float
) -> Contrast:
    """A t test of a difference, not yet corrected."""
    p = 2 * float(special.stdtr(df, -abs(estimate / error)))
    return Contrast(
        family=family,
        within=within,
        first=first,
        second=second,
        difference=estimate,
        interval=t_interval(estimate, error, df),
        t=estimate / error,
        df=df,
        p=p,
        p_holm=p,
    )
