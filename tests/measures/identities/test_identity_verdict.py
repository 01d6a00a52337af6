"""The verdict on identities, on motion whose answer is known."""

from dataclasses import replace
from math import factorial, prod

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

from biasaudit.measures.identities import groupings
from biasaudit.measures.identities.assessment import assess_identities
from biasaudit.measures.identities.profiles import Profiles, shared_stretches
from biasaudit.measures.leakage.panel import Panel
from biasaudit.measures.leakage.summaries import summarize
from tests.measures.identities.casts import cast


def judge(sizes, *, seed=0, **kind):
    return assess_identities(*cast(np.random.default_rng(seed), sizes, **kind), network=False)


def outcome(found):
    return found.verdict, found.reason_code


def test_a_stereotype_among_eight_comes_first_of_35_and_personal_styles_do_not():
    found = judge((4, 4), styled=6, stereotyped=1, size=8)
    assert outcome(found) == ("leak", "real-grouping") and (found.rank, found.groupings) == (1, 35)
    assert found.p_value == pytest.approx(1 / 35) and found.interval[0] > 0.5
    effect = found.effects[0]
    assert (effect.channel, effect.aspect, effect.higher) == ("mouthSmileLeft", "level", "female")
    assert effect.means["female"] - effect.means["male"] == pytest.approx(0.4, abs=0.1)
    styles = judge((4, 4), styled=6)
    assert outcome(styles) == ("inconclusive", "like-other-groupings") and styles.known_accuracy > 0.8


@pytest.mark.parametrize(("sizes", "count"), [((3, 3), 10), ((2, 2), 3), ((1, 1), 1), ((1, 5), 1)])
def test_too_few_identities_never_leak_but_are_described(sizes, count):
    found = judge(sizes, stereotyped=1, size=8)
    assert outcome(found) == ("inconclusive", "few-groupings") and (found.rank, found.groupings) == (1, count)
    assert found.effects[0].higher == "female" and len(found.effects[0].values) == sum(sizes)


@pytest.mark.parametrize("sizes", [(1, 1), (4, 4), (2, 3, 1)])
def test_identities_that_move_alike_pass_at_chance(sizes):
    found = judge(sizes)
    assert outcome(found) == ("pass", "identities-alike") and not found.effects
    assert found.balanced_accuracy == pytest.approx(1 / len(sizes))


def test_a_random_generator_passes_with_enough_utterances_and_not_with_a_cue_of_the_margin():
    assert judge((4, 4), noise=1, utterances=120).verdict == "pass"
    assert judge((4, 4), noise=1, utterances=120, stereotyped=1, size=0.5).verdict != "pass"
    assert outcome(judge((2, 2), noise=1, utterances=12)) == ("inconclusive", "few-utterances")


def test_identities_that_move_alike_have_the_same_columns_for_the_probes():
    even = shared_stretches(cast(np.random.default_rng(0), (4, 4))[0])
    columns = summarize(even).course(even).reshape(8, len(even) // 8, -1)
    assert columns.any() and (columns == columns[0]).all()


def test_a_real_grouping_that_no_probe_reads_at_the_margin_is_no_leak():
    found = judge((4, 4), seed=2, stereotyped=1, size=0.1, noise=0.1, utterances=8)
    assert found.rank == 1 and found.verdict == "inconclusive"


def test_a_difference_far_under_the_margin_passes():
    assert judge((4, 4), stereotyped=1, size=0.02, utterances=60).verdict == "pass"


def test_groups_that_no_one_direction_separates_do_not_pass():
    found = judge((4, 4), offsets=[0.3, -0.3, 0.1, -0.1, 0.2, -0.2, 0, 0])
    assert found.verdict == "inconclusive" and found.known_accuracy > 0.7


def test_a_group_that_differs_only_while_it_listens_does_not_pass():
    windows, labels = cast(np.random.default_rng(0), (4, 4), utterances=60)
    silent = np.arange(len(windows)) % 2 == 0
    women = np.array([labels[name] == "female" for name in windows.speaker])
    windows.store[silent & women, :, 0] += 0.5
    found = assess_identities(replace(windows, speaking=windows.speaking & ~silent[:, None]), labels)
    assert found.verdict == "leak"


def test_three_groups_are_tested_and_a_tiny_one_is_named():
    found = judge((3, 3, 3), styled=2, stereotyped=1, size=8)
    assert found.verdict == "leak" and found.groupings == 280 and found.chance == pytest.approx(1 / 3)
    assert judge((5, 5, 1), styled=2, stereotyped=1, size=8).small_groups == ("non-binary",)


def test_an_identity_that_stands_apart_is_named():
    windows, labels = cast(np.random.default_rng(0), (4, 4), styled=3, offsets=[1, *[0] * 7])
    (apart,) = assess_identities(windows, labels).apart
    assert apart.identity == next(iter(labels)) and apart.value - apart.others == pytest.approx(1, abs=0.2)
    assert not judge((4, 4), styled=3).apart


def test_frame_rates_that_follow_the_groups_bar_a_leak_and_others_do_not():
    windows, labels = cast(np.random.default_rng(0), (4, 4), stereotyped=1)
    by_group = {name: 30 if group == "female" else 25 for name, group in labels.items()}
    assert assess_identities(windows, labels, rates=by_group).reason_code == "identity-frame-rates"
    mixed = dict(zip(labels, [25, 30] * 4, strict=True))
    assert assess_identities(windows, labels, rates=mixed).verdict == "leak"


def test_missing_motion_and_unaudited_fields_bar_a_pass():
    alike = cast(np.random.default_rng(0), (2, 2))
    assert assess_identities(*alike, compared=0.8).reason_code == "identity-output-missing"
    assert assess_identities(*alike, unaudited=["emotion"]).reason_code == "unaudited-fields"


@settings(max_examples=20)
@given(st.lists(st.integers(2, 3), min_size=2, max_size=3))
def test_every_partition_is_listed_once_with_the_real_one_first(sizes):
    labels = {f"{group}{member}": str(group) for group, size in enumerate(sizes) for member in range(size)}
    panel = Panel.gather(np.array(list(labels)), labels)
    rows = groupings.other_groupings(panel, np.random.default_rng(0))
    swaps = prod(factorial(sizes.count(size)) for size in set(sizes))
    partitions = {frozenset(tuple(np.flatnonzero(row == group)) for group in set(row)) for row in rows}
    assert len(rows) == len(partitions) == factorial(sum(sizes)) // prod(map(factorial, sizes)) // swaps
    assert (rows[0] == panel.classes).all() and all(np.bincount(row).tolist() == sizes for row in rows)


def test_the_bayes_factor_is_that_of_numerical_integration():
    means = np.random.default_rng(0).normal(size=(6, 3)) * [1, 2, 0.5]
    classes = np.array([[0, 0, 0, 1, 1, 1]])
    profiles = Profiles(means[:, None], [("level", None)] * 3, np.ones(3))
    contrasts = np.linalg.qr(np.c_[np.ones(6), classes[0], np.eye(6)[:, [0, 1, 3, 4]]])[0][:, 1:].T @ means
    freedom = groupings.ALIKE_FREEDOM
    alike = stats.invgamma(freedom / 2, scale=freedom / 2 * np.median(means.var(axis=0, ddof=1)))

    def evidence(column, g):
        variance = np.exp(logs := np.linspace(-12, 12, 2000))
        prior = groupings.ALIKE * alike.pdf(variance) * variance + (1 - groupings.ALIKE) / groupings.LOG_WIDTH
        scales = np.sqrt(variance[:, None] * [1 + g, 1, 1, 1, 1])
        return integrate.trapezoid(prior * stats.norm.pdf(column, scale=scales).prod(axis=1), logs)

    expected = [np.log(evidence(each, groupings.G) / evidence(each, 0)) for each in contrasts.T]
    assert groupings.log_bayes_factors(profiles, np.ones(6, bool), classes)[0] == pytest.approx(
        expected, abs=1e-3
    )
