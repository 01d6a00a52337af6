"""Comparisons of two things: paired t tests, Games-Howell tests between groups, and their rank tests."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import TypeVar

import numpy as np
from scipy import special, stats

from biasaudit.core.errors import counted, listing
from biasaudit.stats.corrections import corrected
from biasaudit.stats.effects import hedges_g
from biasaudit.studies.inference import (
    FEWEST_COMPLETE,
    contrast,
    differences,
    paired,
    present,
    unpaired,
    varies,
)
from biasaudit.studies.panels import Panel
from biasaudit.studies.results.ratings import Friedman, GroupTest, KruskalWallis, PairTest
from biasaudit.studies.results.tests import Family

EXACT_BELOW = 50
DECIMALS = 9
"""Means are rounded before they are ranked, so that equal ones tie."""
STEP = 0.004
RANGES = np.exp(np.arange(-12, 3.2, STEP))
"""Where the density of the range of standard normal values is integrated."""
Names = tuple[Family, str | None, str, str]
"""A comparison's family, what is held fixed, and the two things compared."""
Strata = Mapping[str | None, Sequence[np.ndarray] | np.ndarray]
"""For each thing that is held fixed, the participants' values at each level, which may hold NaN."""
Test = TypeVar("Test", PairTest, GroupTest)


@dataclass(frozen=True)
class _Family:
    """Comparisons that share one correction."""

    name: Family
    levels: Sequence[str]
    strata: Strata
    pairs: Sequence[tuple[int, int]]

    def __iter__(self) -> Iterator[tuple[Names, np.ndarray, np.ndarray]]:
        for within, values in self.strata.items():
            for i, j in self.pairs:
                yield (self.name, within, self.levels[i], self.levels[j]), values[i], values[j]

    def corrected(self, tests: list[Test], rank_p: str, impossible: int = 0) -> list[Test]:
        """Pairs that are not listed, or do not vary, still count toward the correction."""
        planned = len(self.strata) * math.comb(len(self.levels), 2) - impossible
        return corrected(corrected(tests, planned), planned, p=rank_p, into=f"{rank_p}_holm")


def compare_pairs(panel: Panel, statements: list[str]) -> tuple[PairTest, ...]:
    """Each family of comparisons whose two sides are the same participants."""
    tests: list[PairTest] = []
    few, flat = [], []
    for family in _families(panel, between=False):
        own, impossible = [], 0
        for names, first, second in family:
            if len(values := differences(first, second)) < 2:
                few.append(_label(*names))
                impossible += 1
            elif found := paired(values):
                test, (v, p) = contrast(*names, found.estimate, found.error, found.df), wilcoxon(values)
                size = {"participants": len(values), "d_z": found.estimate / values.std(ddof=1)}
                own.append(PairTest(**dict(test) | size, wilcoxon_V=v, wilcoxon_p=p, wilcoxon_p_holm=p))
            else:
                flat.append(f"{_label(*names)}, always by {abs(values[0]):.3g}")
        tests += family.corrected(own, "wilcoxon_p", impossible)
    if few:
        statements.append(
            f"No paired test for {counted(len(few), 'pair')}, as fewer than two participants rated both: "
            f"{listing(few, 3)}."
        )
    if flat:
        statements.append(f"No paired test, as they differ alike for every participant: {listing(flat)}.")
    return tuple(tests)


def compare_groups(panel: Panel, statements: list[str]) -> tuple[GroupTest, ...]:
    """Each family of comparisons whose two sides are different participants.

    Games and Howell's p covers the pairs of one stratum, so it is multiplied by the number of strata.
    """
    tests: list[GroupTest] = []
    untested = []
    for family in _families(panel, between=True):
        own, levels = [], len(family.levels)
        for names, *sides in family:
            first, second = map(present, sides)
            if (found := unpaired(first, second)) is None:
                untested.append(_label(*names))
                continue
            test = contrast(*names, found.estimate, found.error, found.df)
            p = studentized_range_p(2**0.5 * abs(test.t), levels, test.df) if levels > 2 else test.p
            u, rank_p = mann_whitney(first, second)
            own.append(
                GroupTest(
                    **dict(test),
                    participants=found.participants,
                    p_games_howell=min(p * len(family.strata), 1),
                    hedges_g=hedges_g(first, second)[0],
                    mann_whitney_U=u,
                    mann_whitney_p=rank_p,
                    mann_whitney_p_holm=rank_p,
                )
            )
        tests += family.corrected(own, "mann_whitney_p")
    if untested:
        statements.append(
            f"No test between groups that have one participant or do not vary: {listing(untested)}."
        )
    return tuple(tests)


def friedman_tests(panel: Panel) -> tuple[Friedman, ...]:
    """Between conditions, over all scenes and within each gender, where there is anything to rank."""
    tests = []
    for group in () if panel.paged else (None, *panel.compared_groups):
        means = panel.means_of(group).round(DECIMALS)
        means = means[~np.isnan(means).any(axis=1)]
        if len(means) >= FEWEST_COMPLETE and varies(means.T):
            size, df = len(means), means.shape[1] - 1
            ranks = stats.rankdata(means, axis=1) - (df + 2) / 2
            q = df * np.sum(ranks.sum(axis=0) ** 2) / np.sum(ranks**2)  # This form allows for ties.
            p, w = stats.chi2.sf(q, df), q / (size * df)
            tests.append(Friedman(group=group, chi_squared=q, df=df, p=p, kendall_W=w, participants=size))
    return tuple(tests)


def kruskal_wallis(panel: Panel) -> KruskalWallis | None:
    if not panel.between:
        return None
    groups = [values for column in panel.means.round(DECIMALS).T if (values := present(column)).size]
    if len(groups) < 2 or not varies(everyone := np.concatenate(groups)):
        return None
    test = stats.kruskal(*groups)
    return KruskalWallis(
        H=max(test.statistic, 0), df=len(groups) - 1, p=test.pvalue, participants=len(everyone)
    )


def wilcoxon(values: np.ndarray) -> tuple[float, float]:
    """The sum of positive ranks and its p: exact for under 50 values with no tie or zero, as in R."""
    values = values.round(DECIMALS)
    moved = values[values != 0]
    if not moved.size:
        return 0.0, 1.0
    exact = len(np.unique(np.abs(moved))) == len(values) < EXACT_BELOW
    test = stats.wilcoxon(moved, correction=True, method="exact" if exact else "asymptotic")
    return float(stats.rankdata(np.abs(moved))[moved > 0].sum()), float(test.pvalue)


def mann_whitney(first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    """The first group's U and its p: exact for groups of under 50 with no tie, as in R."""
    values = np.concatenate([first, second]).round(DECIMALS)
    exact = len(np.unique(values)) == len(values) and max(len(first), len(second)) < EXACT_BELOW
    test = stats.mannwhitneyu(*np.split(values, [len(first)]), method="exact" if exact else "asymptotic")
    return float(test.statistic), float(test.pvalue)


def studentized_range_p(q: float, groups: int, df: float) -> float:
    """The chance of a larger studentized range. SciPy's takes too long for hundreds of pairs.

    It is the mean, over the range w of `groups` standard normal values, of the chance that s < w / q.
    """
    return min(float(_range_weights(groups) @ special.chdtr(df, df * (RANGES / q) ** 2)), 1) if q else 1


@cache
def _range_weights(groups: int) -> np.ndarray:
    lowest = np.arange(-16, 8, 0.1)[:, None]
    between = special.ndtr(lowest + RANGES) - special.ndtr(lowest)
    density = np.sum(np.exp(-(lowest**2 + (lowest + RANGES) ** 2) / 2) * between ** (groups - 2), axis=0)
    return density * RANGES * groups * (groups - 1) * 0.1 * STEP / (2 * np.pi)


def _families(panel: Panel, *, between: bool) -> Iterator[_Family]:
    """Conditions, overall and within each gender, and genders or groups within each condition."""

    def within_conditions(name: Family, means: Mapping[str | None, np.ndarray]) -> _Family:
        strata: Strata = {c: [own[:, i] for own in means.values()] for i, c in enumerate(panel.conditions)}
        return _Family(name, list(map(str, means)), strata, list(combinations(range(len(means)), 2)))

    if panel.between == between:
        yield _Family("conditions", panel.conditions, {None: panel.sides(None)}, panel.pairs)
        strata: Strata = {group: panel.sides(group) for group in panel.compared_groups}
        yield _Family("conditions_within_gender", panel.conditions, strata, panel.pairs)
    if panel.gender_between == between:
        genders = panel.compared_groups
        yield within_conditions("genders_within_condition", {name: panel.means_of(name) for name in genders})
    if between and not panel.paged:
        yield within_conditions("participant_groups_within_condition", panel.means_by_participant_group)


def _label(family: Family, within: str | None, first: str, second: str) -> str:
    return f"{first} and {second}" + (f" ({within})" if within else "")
