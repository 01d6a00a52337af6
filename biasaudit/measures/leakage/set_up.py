"""Whether the way in which the groups were recorded can account for what is read from a source.

The rule: where the groups differ in their set-up, a source is a leak only if it is read better than the
set-up alone or, if the difference is slight, is still read among speakers whose set-up is alike.

A difference is slight unless the set-up alone is shown to read above chance plus the margin, or it lies in
the color of the sound, which the traits measure only roughly. In either case, speakers who seem alike mostly
differ by what the traits fail to measure (residual confounding).
"""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from biasaudit.measures.leakage.intervals import BalancedMean
from biasaudit.measures.leakage.panel import Panel, speaker_means
from biasaudit.measures.leakage.probes import CLOSED_FORM, read
from biasaudit.measures.leakage.probing import Probing
from biasaudit.measures.leakage.results import ALPHA, SetUp, SetUpDifference
from biasaudit.measures.leakage.spaces import Features
from biasaudit.measures.leakage.traits import FILTERED_WITH, RESOLUTIONS
from biasaudit.stats.effects import explained_share
from biasaudit.stats.permutations import PERMUTATIONS, tail_share

DIFFERS = 0.2
"""The family-wise level at which the groups count as differing in a trait. It is lenient, as is usual when
screening for confounders: overlooking one costs a false leak, and allowing for an idle one costs little."""
SPEAKERS_IN_STRATUM = 6


def weigh_set_up(
    traits: Mapping[str, np.ndarray],
    panel: Panel,
    scores: np.ndarray,
    p_value_in: Callable[[Panel], float],
    probing: Probing,
) -> SetUp | None:
    """Apply the rule, or give None if the groups were recorded alike.

    `traits` has a value for each row of the sample. `scores` is the best probe's accuracy on each speaker,
    and `p_value_in` repeats the source's permutation test within the strata of another panel.
    """
    traits = {name: values[panel.rows] for name, values in traits.items()}
    seed = probing.seed
    columns = differing_columns(traits, panel, seed)
    if not columns:
        return None
    colored = [
        _centered(traits[speech])[:, None] for name, speech in FILTERED_WITH.items() if name in columns
    ]
    values = np.hstack([*columns.values(), *colored])
    readings = read(CLOSED_FORM, Features(values.astype(np.float32), panel), panel.classes[None], seed)
    alone = max(readings, key=lambda reading: reading.accuracies[0])

    lead = BalancedMean.of(scores - alone.scores[0], panel.classes)
    lead_p_value = max(lead.p_value() / 2, 2.0 ** -len(panel)) if lead.mean > 0 else 1.0
    at_least = BalancedMean.of(alone.scores[0], panel.classes, factor=1).lower(ALPHA)
    alike_p_value = None
    if at_least <= 1 / len(panel.groups) + probing.margin and not colored:
        alike_p_value = p_value_in(alike_speakers(speaker_means(values, panel.owner), panel))
    return SetUp(
        differences=tuple(_difference(name, traits[name], panel) for name in columns),
        balanced_accuracy=float(alone.accuracies[0]),
        alike_p_value=alike_p_value,
        lead_p_value=lead_p_value,
        explains=min(alike_p_value or 1, lead_p_value) > ALPHA,
    )


def differing_columns(traits: Mapping[str, np.ndarray], panel: Panel, seed: int) -> dict[str, np.ndarray]:
    """By trait, (rows, 1 or 2): its value, its distance from the median, or both, where the groups differ.

    The distance shows a difference in spread, as in the Brown-Forsythe test. All columns share one max-T
    permutation test.
    """
    names, columns = [], []
    for name, values in traits.items():
        known_in = np.unique(panel.classes[panel.owner[~np.isnan(values)]])
        if name in RESOLUTIONS and len(known_in) == len(panel.groups):
            names += [name, name]
            columns += [_centered(values), np.abs(_centered(values))]
    if not names:
        return {}
    rows, resolution = np.stack(columns, axis=1), np.array([RESOLUTIONS[name] for name in names])
    means = speaker_means(rows, panel.owner)
    by_group = [means[panel.classes == group].mean(axis=0) for group in range(len(panel.groups))]
    labellings = panel.shuffles(PERMUTATIONS, np.random.default_rng([seed, 2]))
    shares = explained_share(means * (np.ptp(means, axis=0) >= resolution), labellings)
    differs = (tail_share(shares.max(axis=1), shares[0]) <= DIFFERS) & (
        np.ptp(by_group, axis=0) >= resolution
    )
    chosen = {name: differs & (np.array(names) == name) for name in names}
    return {name: rows[:, own] for name, own in chosen.items() if own.any()}


def alike_speakers(means: np.ndarray, panel: Panel) -> Panel:
    """The panel in strata of like set-up, within those that it has: stratification on the propensity score.

    The score is the group that a linear regression on the speakers' `means` predicts. Ward's clustering
    forms the strata. Unlike quantiles, it does not put speakers from both sides of a gap together.
    """
    from scipy.cluster.hierarchy import fcluster, ward

    terms = np.c_[np.ones(len(panel)), means]
    propensity = (terms @ np.linalg.lstsq(terms, np.eye(len(panel.groups))[panel.classes])[0]).round(6)
    clusters = np.zeros(len(panel), int)
    for stratum in np.flatnonzero(np.bincount(panel.strata) > 1):
        own = panel.strata == stratum
        clusters[own] = fcluster(ward(propensity[own]), max(own.sum() // SPEAKERS_IN_STRATUM, 2), "maxclust")
    return replace(panel, strata=np.unique(panel.strata * len(panel) + clusters, return_inverse=True)[1])


def _centered(values: np.ndarray) -> np.ndarray:
    """Less the median. A value that is not known is taken to be the median."""
    return np.asarray(np.nan_to_num(values - np.nanmedian(values)))


def _difference(trait: str, values: np.ndarray, panel: Panel) -> SetUpDifference:
    means, deviations = {}, {}
    for number, group in enumerate(panel.groups):
        own = (panel.classes[panel.owner] == number) & ~np.isnan(values)
        weights = panel.row_weights[own]
        means[group] = float(np.average(values[own], weights=weights))
        deviations[group] = float(np.average((values[own] - means[group]) ** 2, weights=weights) ** 0.5)
    return SetUpDifference(trait=trait, means=means, deviations=deviations)
