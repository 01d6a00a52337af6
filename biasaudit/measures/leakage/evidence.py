"""What the probes show together, after as many of the tests for a pass as it takes to fail one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from biasaudit.measures.leakage.intervals import BalancedMean
from biasaudit.measures.leakage.learners import HeldOut
from biasaudit.measures.leakage.panel import Panel, speaker_means
from biasaudit.measures.leakage.probes import ONE_COLUMN
from biasaudit.measures.leakage.probing import ProbeTest
from biasaudit.measures.leakage.results import ALPHA
from biasaudit.measures.leakage.steady import steady_bound
from biasaudit.measures.leakage.verdict import Evidence
from biasaudit.stats.effects import explained_share

LEARNERS_SHARE = 0.2
"""The share of the 5% that goes to the learners' tests. The closed-form probes share one test of the rest."""


def weigh(test: ProbeTest, held_out: Sequence[HeldOut] = (), labelling: int = 0) -> Evidence:
    """The evidence on the real labels, or on a shuffle of them as if it were real."""
    panel = replace(test.rows.panel, classes=test.labellings[labelling].astype(int))
    readings, chance = [*test.readings, *held_out], 1 / len(panel.groups)
    spreads = [BalancedMean.of(each.scores[labelling], panel.classes) for each in readings]
    # Pooled windows are held against lines at which there is much to learn, so the variance is plain.
    pooled = {
        each.name: BalancedMean.of(each.pooled[labelling], panel.classes, factor=1) for each in readings
    }
    facts = Evidence(
        best=max(spreads, key=lambda spread: spread.mean),
        upper_bound=max(spread.upper(ALPHA, chance) for spread in spreads),
        p_value=_joined(test.p_values[labelling], [each.p_value for each in held_out]),
        uncontrolled_p_value=_joined(
            test.uncontrolled.p_values[labelling], [each.uncontrolled_p_value for each in held_out]
        ),
        smallest_p=panel.smallest_p * ALPHA / test.level,
        pooled_accuracy=max(spread.mean for spread in pooled.values()),
        pooled_above_line=any(
            spread.lower(ALPHA) > chance + test.margin for name, spread in pooled.items() if name != "course"
        ),
        chance=chance,
        margin=test.margin,
        speakers=len(panel),
        controlled=bool(panel.strata.any()) and panel.without_strata().smallest_p <= test.level,
    )
    if facts.may_pass and len(panel.groups) == 2:
        # The bound on single columns is sharper than the pooled accuracy of a probe that picks one.
        broad = [spread.upper(ALPHA, chance) for name, spread in pooled.items() if name not in ONE_COLUMN]
        bound = max(steady_bound(test.columns, panel.classes), facts.pooled_accuracy, *broad)
        facts = replace(facts, steady_bound=bound)
    if facts.may_pass:
        # Shuffles within strata keep part of a real leak, which would flatter a signal.
        facts = replace(facts, planting=test.uncontrolled.plantings[labelling])
    if facts.passes and len(panel.groups) > 2:
        facts = _each_group(test, panel, held_out, facts)
    return facts


def _each_group(test: ProbeTest, panel: Panel, held_out: Sequence[HeldOut], facts: Evidence) -> Evidence:
    """Hold each group against the rest to the same tests, the most distinct one first."""
    means = speaker_means(test.rows.values.astype(float), panel.owner)
    pairs = [panel.against_the_rest(group) for group in range(len(panel.groups))]
    bounds = []
    for group in np.argsort([-explained_share(means, pair.classes[None]).max() for pair in pairs]):
        pair = pairs[group]
        own = weigh(replace(test, rows=replace(test.rows, panel=pair), level=ALPHA, judged=1))
        for learner in held_out:
            taken = learner.guesses[:, group]
            spread = BalancedMean.of(np.where(pair.classes, taken, 1 - taken), pair.classes)
            own = replace(own, upper_bound=max(own.upper_bound, spread.upper(ALPHA, own.chance)))
        if not own.passes:
            return replace(facts, doubtful=(panel.groups[group], own))
        bounds.append(own.steady_bound or 0.5)
    return replace(facts, steady_bound=max(bounds))


def _joined(closed_form: float, learners: Sequence[float]) -> float:
    if not learners:
        return closed_form
    shares = closed_form / (1 - LEARNERS_SHARE), min(learners) * len(learners) / LEARNERS_SHARE
    return round(min(*shares, 1.0), 12)  # a p of exactly 5% must not land just above it
