"""What the probes show together. The tests for a pass run from cheap to costly, until one of them fails."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from biasaudit.measures.leakage.equivalence import EquivalenceTests
from biasaudit.measures.leakage.intervals import BalancedMean
from biasaudit.measures.leakage.learners import HeldOut
from biasaudit.measures.leakage.panel import speaker_means
from biasaudit.measures.leakage.probes import ONE_COLUMN
from biasaudit.measures.leakage.probing import ProbeTest
from biasaudit.measures.leakage.results import ALPHA
from biasaudit.measures.leakage.verdict import Evidence
from biasaudit.stats.effects import explained_share

LEARNERS_SHARE = 0.2
"""The share of the 5% that goes to the learners' tests. The closed-form probes share one test of the rest."""


def joint_p_value(test: ProbeTest, held_out: Sequence[HeldOut]) -> float:
    """Of all probes, by the weighted Bonferroni method, with labels shuffled within the strata of `test`."""
    if not held_out:
        return test.p_value
    learners = min(each.p_value(test.features.panel, test.probing) for each in held_out) * len(held_out)
    shares = test.p_value / (1 - LEARNERS_SHARE), learners / LEARNERS_SHARE
    return round(min(*shares, 1.0), 12)  # a p of exactly 5% must not land just above it


def weigh(test: ProbeTest, held_out: Sequence[HeldOut], equivalence: EquivalenceTests) -> Evidence:
    """The evidence for a leak, and as much of that for a pass as is needed."""
    panel, margin = test.features.panel, test.probing.margin
    readings, chance = [*test.readings, *held_out], 1 / len(panel.groups)
    spreads = [BalancedMean.of(each.scores[0], panel.classes) for each in readings]
    # Pooled windows are held against lines at which there is much to learn, so the variance is plain.
    pooled = {each.name: BalancedMean.of(each.pooled[0], panel.classes, factor=1) for each in readings}
    p_value, free, stratified = joint_p_value(test, held_out), panel.without_strata(), panel.strata.any()
    share = 1 - LEARNERS_SHARE if held_out else 1
    facts = Evidence(
        best=max(spreads, key=lambda spread: spread.mean),
        upper_bound=max(spread.upper(ALPHA, chance) for spread in spreads),
        p_value=p_value,
        uncontrolled_p_value=joint_p_value(test.again(free), held_out) if stratified else p_value,
        smallest_p=panel.smallest_p / share,
        pooled_accuracy=max(spread.mean for spread in pooled.values()),
        pooled_above_line=any(
            spread.lower(ALPHA) > chance + margin for name, spread in pooled.items() if name != "course"
        ),
        chance=chance,
        margin=margin,
        speakers=len(panel),
        controlled=bool(stratified) and free.smallest_p / share <= ALPHA,
    )
    if facts.may_pass and len(panel.groups) == 2:
        # The bound on single columns is sharper than the pooled accuracy of a probe that picks one.
        broad = [spread.upper(ALPHA, chance) for name, spread in pooled.items() if name not in ONE_COLUMN]
        bound = max(equivalence.steady_bound(panel.classes), facts.pooled_accuracy, *broad)
        facts = replace(facts, steady_bound=bound)
    if facts.may_pass:
        facts = replace(facts, planting=equivalence.planting(panel.classes))
    if facts.passes and len(panel.groups) > 2:
        facts = _each_group(test, held_out, facts)
    return facts


def _each_group(test: ProbeTest, held_out: Sequence[HeldOut], facts: Evidence) -> Evidence:
    """Hold each group against the rest to the tests for a pass, the most distinct one first."""
    panel, probing = test.features.panel, replace(test.probing, shuffles=0)  # A pass needs no p-value.
    means = speaker_means(test.features.values.astype(float), panel.owner)
    pairs = [panel.against_the_rest(group) for group in range(len(panel.groups))]
    bounds = []
    for group in np.argsort([-explained_share(means, pair.classes[None]).max() for pair in pairs]):
        pair = pairs[group]
        features = replace(test.features, panel=pair)
        equivalence = EquivalenceTests(features, probing.margin, probing.seed)
        own = weigh(ProbeTest.run(features, probing), (), equivalence)
        for learner in held_out:
            taken = learner.guesses[:, group]
            spread = BalancedMean.of(np.where(pair.classes, taken, 1 - taken), pair.classes)
            own = replace(own, upper_bound=max(own.upper_bound, spread.upper(ALPHA, own.chance)))
        if not own.passes:
            return replace(facts, doubtful=(panel.groups[group], own))
        bounds.append(own.steady_bound or 0.5)
    return replace(facts, steady_bound=max(bounds))
