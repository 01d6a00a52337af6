"""Where the groups of identities differ, and which identities stand apart from their group."""

from collections.abc import Iterator, Mapping

import numpy as np

from biasaudit.measures.identities.profiles import Profiles
from biasaudit.measures.identities.results import Apart, IdentityEffect
from biasaudit.measures.leakage.effects import describing
from biasaudit.measures.leakage.results import ALPHA, SMALLEST_SIZE
from biasaudit.stats.intervals import mean_estimate, t_quantile
from biasaudit.stats.permutations import tail_share
from biasaudit.stats.sums import mean_by


def effects(
    profiles: Profiles, labels: Mapping[str, str], factors: np.ndarray | None
) -> tuple[IdentityEffect, ...]:
    """All differences, by their Bayes `factors` (groupings, columns), or by size without a test.

    The p-values hold for the whole family: each is compared with the largest factor of every grouping.
    """
    groups, classes = np.unique(list(labels.values()), return_inverse=True)
    found = []
    for at, column in enumerate(profiles.columns):
        by_group = mean_by(classes, profiles.by_utterance[..., at])
        means = by_group.mean(axis=1)
        high, low = means.argmax(), means.argmin()
        # Identities with no spread at all are infinitely far apart. The size stops at 100.
        unit = max(profiles.spread[at], np.ptp(profiles.means[:, at]) / 100)
        size = mean_estimate((by_group[high] - by_group[low]) / unit)
        p_value = 1.0 if factors is None else float(tail_share(factors.max(axis=1), factors[0, at]))
        effect = IdentityEffect(
            **describing(*column),
            higher=groups[high],
            lower=groups[low],
            means=dict(zip(groups.tolist(), means.tolist(), strict=True)),
            values=dict(zip(labels, profiles.means[:, at].round(6).tolist(), strict=True)),
            size=size.value,
            interval=size.interval or (size.value, size.value),
            p_value=p_value,
            significant=p_value <= ALPHA,
        )
        if effect.size >= SMALLEST_SIZE:
            found.append((effect.size if factors is None else factors[0, at], effect))
    return tuple(effect for _, effect in sorted(found, key=lambda each: -each[0]))


def standing_apart(profiles: Profiles, labels: Mapping[str, str]) -> Iterator[Apart]:
    """Outliers by the externally studentized residual, with Bonferroni's correction for all of them.

    To be worth naming, it must also lie two standard deviations of its own windows from its group.
    """
    classes = np.unique(list(labels.values()), return_inverse=True)[1]
    means, sizes = profiles.means, np.bincount(classes)[classes, None]
    freedom = len(means) - classes.max() - 2
    if freedom < 1 or not means.size:
        return
    residuals = means - mean_by(classes, means)[classes]
    gaps = residuals * sizes / np.maximum(sizes - 1, 1)
    own = residuals * gaps
    variances = (np.square(residuals).sum(axis=0) - own) / freedom
    distances = np.sqrt(own / np.maximum(variances, 1e-12 * means.var(axis=0)))
    distances[(np.abs(gaps) <= 2 * profiles.spread) | (sizes < 3)] = 0
    limit = t_quantile(freedom, 1 - ALPHA / means.size)
    for row, name in enumerate(labels):
        if distances[row, at := distances[row].argmax()] > limit:
            (aspect, channel), value = profiles.columns[at], means[row, at]
            yield Apart(
                identity=name, channel=channel.name, aspect=aspect, value=value, others=value - gaps[row, at]
            )
