"""The permutation test of identities: does the real grouping set them apart better than other groupings do?

Four women and four men can be split in only 35 ways, so a leak needs the real grouping to come first, alone.
Accuracies tie too often for that. The leading statistic is a Bayes factor, which does not.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from scipy.special import gammaln

from biasaudit.measures.identities.profiles import Profiles
from biasaudit.measures.leakage.panel import Panel
from biasaudit.measures.leakage.probes import ProbeReading
from biasaudit.stats.effects import explained_share
from biasaudit.stats.permutations import tail_share

MOST_GROUPINGS = 1000
SHARES = (0.6, 0.4)
"""Of the 5%, for the Bayes factor and for the probes' accuracy. Being unequal, they break ties."""
G = 100
"""Zellner's g: the prior variance of a group's effect, over that of its mean."""
COLUMN_ODDS = 0.1
"""The prior odds that the groups differ in any one column."""
ALIKE, ALIKE_FREEDOM, LOG_WIDTH = 0.9, 10, 10
"""The prior on the variance of personal style. In this share of an aspect's columns it is near their median,
by a scaled inverse chi-square law. In the others, its logarithm is uniform over this width."""


def other_groupings(panel: Panel, rng: np.random.Generator) -> np.ndarray:
    """int (groupings, identities), the real one first: all of them, or a sample if there are too many."""
    if not few_groupings(panel):
        return panel.shuffles(MOST_GROUPINGS - 1, rng)
    real = {frozenset(np.flatnonzero(panel.classes == group)) for group in range(len(panel.groups))}
    rows = [panel.classes]
    for split in _splits(range(len(panel)), panel.sizes.tolist(), {}):
        if set(map(frozenset, split)) != real:
            rows.append(np.repeat(np.arange(len(split)), panel.sizes)[np.argsort(np.concatenate(split))])
    return np.array(rows, np.int16)


def few_groupings(panel: Panel) -> bool:
    return panel.smallest_p * MOST_GROUPINGS >= 1


def _splits(left: Sequence[int], sizes: list[int], firsts: dict[int, int]) -> Iterator[list[Sequence[int]]]:
    """Each partition once: groups of one size come in the order of their first members."""
    if not sizes:
        yield []
        return
    for group in combinations(left, sizes[0]):
        if group[0] > firsts.get(sizes[0], -1):
            rest = [each for each in left if each not in group]
            for others in _splits(rest, sizes[1:], firsts | {sizes[0]: group[0]}):
                yield [group, *others]


def log_bayes_factors(profiles: Profiles, tested: np.ndarray, groupings: np.ndarray) -> np.ndarray:
    """(groupings, columns). For a difference between the groups of the `tested` identities, against none.

    A handful of identities says little about a column's variance, so each borrows from the other columns of
    its aspect, as in a moderated t test.
    """
    means, aspects = profiles.means[tested], np.array([aspect for aspect, _ in profiles.columns], str)
    total = np.maximum(len(means) * means.var(axis=0), 1e-30)
    usual = np.array([np.median(total[aspects == each]) for each in aspects]) / (len(means) - 1)
    half, prior, scale = (len(means) - 1) / 2, ALIKE_FREEDOM / 2, ALIKE_FREEDOM * usual

    def log_likelihood(squares: np.ndarray) -> np.ndarray:
        alike = gammaln(prior + half) - gammaln(prior) + prior * np.log(scale)
        alike = alike - (prior + half) * np.log(scale + squares)
        unlike = gammaln(half) - half * np.log(squares) - np.log(LOG_WIDTH)
        return np.asarray(np.logaddexp(np.log(ALIKE) + alike, np.log(1 - ALIKE) + unlike))

    within = total * (1 - G / (1 + G) * explained_share(means, groupings))
    return np.asarray(log_likelihood(within) - log_likelihood(total) - groupings.max() / 2 * np.log(1 + G))


def p_value(factors: np.ndarray, readings: Sequence[ProbeReading]) -> float:
    """The share of groupings that stand out as much as the real one, by the weighted minimum-p method."""
    accuracies = np.array([each.accuracies for each in readings])
    scores = (accuracies - accuracies.mean(axis=1)[:, None]) / np.maximum(accuracies.std(axis=1), 1e-3)[
        :, None
    ]
    statistics = np.logaddexp(0, factors + np.log(COLUMN_ODDS)).sum(axis=1), scores.max(axis=0).round(4)
    tails = [tail_share(each, each) / share for each, share in zip(statistics, SHARES, strict=True)]
    surprise = -np.min(tails, axis=0)
    return round(float(tail_share(surprise, surprise[0])), 12)
