"""The verdicts, on corpora whose truth is known. studies/calibration.py measures the same at length."""

from dataclasses import replace

import numpy as np
import pytest

from biasaudit.core.errors import InputError
from biasaudit.measures.leakage.assessment import assess, assess_windows
from biasaudit.measures.leakage.effects import locate
from biasaudit.measures.leakage.intervals import BalancedMean, interval_of_best
from biasaudit.measures.leakage.planning import plan, typical_population
from biasaudit.measures.leakage.population import Population
from biasaudit.measures.leakage.probing import Probing
from biasaudit.measures.leakage.sample import Sample
from biasaudit.motion.layout import OPENFACE
from biasaudit.report.phrases import phrase
from tests.made_up_windows import windows_from
from tests.measures.leakage.corpora import faint_but_steady, for_women, scaled, simulated
from tests.measures.leakage.judging import judge, judge_rows, ravdess, streams

FEW_COLUMNS = Population(np.full(12, 0.2), np.eye(12))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def rows_of(rng, groups, gap=0.0, windows=10):
    names = np.array([f"s{number}" for number in range(len(groups))])
    step = np.unique(groups, return_inverse=True)[1].repeat(windows)
    features = rng.normal(size=(len(step), 4)) + gap * step[:, None]
    return features, names.repeat(windows), dict(zip(names.tolist(), groups, strict=True))


@pytest.mark.parametrize(("effect", "size"), [("mean", 2), ("variance", 1.5), ("tempo", 1.5), ("channel", 4)])
def test_a_clear_effect_is_found_with_24_speakers(effect, size):
    found = [judge(simulated(rng, 24, effect=effect, size=size), rng) for rng in streams(3, effect)]
    assert [each.verdict for each in found] == ["leak"] * 3


@pytest.mark.parametrize("share", [0.5, 0.25])
def test_personal_styles_are_not_taken_for_a_leak(rng, share):
    assert judge(simulated(rng, 12, effect="mean", size=8, share=share), rng).verdict == "leak"
    found = [
        judge(simulated(each, 12, windows=(2, 8), style=2, share=share), each) for each in streams(20, share)
    ]
    assert sum(each.verdict == "leak" for each in found) <= 3
    assert sum(each.interval[0] <= 0.5 <= each.interval[1] for each in found) >= 18


def test_no_leak_passes_and_a_leak_at_the_margin_does_not():
    def passes(accuracy):
        shift = FEW_COLUMNS.shift(np.eye(12)[0], accuracy)
        found = [FEW_COLUMNS.verdict(np.arange(150) % 2, 10, shift, rng) for rng in streams(25, accuracy)]
        assert sum(each.interval[0] <= accuracy <= each.interval[1] for each in found) >= 23
        return sum(each.verdict == "pass" for each in found)

    assert passes(0.6) <= 2
    assert passes(0.5) >= 20


def test_a_pass_says_when_a_smaller_leak_is_detectable(rng):
    found = judge_rows(*rows_of(rng, ["a", "b"] * 1500, gap=0.1, windows=3))
    assert (found.verdict, found.detectable) == ("pass", True)


def test_a_low_accuracy_is_no_pass_while_planted_leaks_look_no_different():
    people = typical_population()
    found = [people.verdict(np.arange(100) % 2, 16, np.zeros(168), rng) for rng in streams(4, "weak")]
    low = [each for each in found if each.upper_bound < 0.6 and not each.detectable]
    assert low
    assert all(each.reason_code in ("like-planted", "weak-probes") for each in low)


def test_a_faint_cue_that_pools_is_a_leak(rng):
    found = judge(faint_but_steady(rng, 200), rng)
    assert found.upper_bound < 0.6
    assert (found.verdict, found.pooled_above_line) == ("leak", True)


def test_scaling_changes_nothing(rng):
    corpus = simulated(rng, 16, windows=(8, 8), effect="mean", size=3)
    full, small = (assess_windows(*each).leakage for each in (corpus, scaled(corpus, 0.1)))
    assert full.verdict == small.verdict == "leak"
    assert [probe.name for probe in full.probes][-1] == "network"
    assert small.balanced_accuracy == pytest.approx(full.balanced_accuracy, abs=0.02)


def test_inverted_cues_fool_the_frozen_classifier_but_not_the_probes(rng):
    from biasaudit.measures.classifier import train_classifier

    frozen = train_classifier(*simulated(rng, 16, windows=(10, 10), effect="mean", size=3), seed=0, runs=2)
    windows, labels = simulated(rng, 16, windows=(10, 10), effect="mean", size=-3)
    windows = replace(windows, speaker=np.char.add("new", windows.speaker))
    labels = {f"new{name}": group for name, group in labels.items()}
    assert frozen.score(windows, labels).accuracy.mean < 0.5
    assert judge((windows, labels), rng).verdict == "leak"


def test_the_planted_channel_ranks_first_in_plain_words(rng):
    first, *rest = locate(*for_women(simulated(rng, 24), "AU12_r", 1))
    assert (phrase(first), first.significant) == ("women smile more (AU12)", True)
    assert first.means["female"] - first.means["male"] == pytest.approx(1, abs=0.3)
    assert first.interval[0] < first.size < first.interval[1]
    assert len(rest) == 5 * 28 - 1


def test_effects_hold_their_error_rate_as_a_family():
    assert (
        sum(locate(*simulated(rng, 12, windows=(2, 2)))[0].significant for rng in streams(60, "family")) <= 7
    )


def test_clip_lengths_are_not_read_from_the_padding(rng):
    women = np.arange(200) < 100
    values, valid = np.full((200, 100, 28), 0.3), np.arange(100) < np.where(women, 55, 90)[:, None]
    values[~valid] = 0
    speaker = (np.arange(200) // 10).astype(str)
    labels = {str(number): "fm"[number // 10] for number in range(20)}
    assert judge((windows_from(values, speaker, OPENFACE), labels), rng).verdict == "leak"
    found = assess_windows(windows_from(values, speaker, OPENFACE, valid=valid), labels).leakage
    assert (found.verdict, found.balanced_accuracy, found.p_value) == ("pass", 0.5, 1)


def test_a_talkative_speaker_weighs_no_more(rng):
    features, speaker, labels = rows_of(rng, ["a", "b"] * 10, gap=0.5)
    again = np.r_[np.arange(200), np.tile(np.arange(10), 50)]
    once, often = (
        assess(Sample(features[rows], speaker[rows]), labels, Probing(probes=["linear"]))
        for rows in (slice(None), again)
    )
    assert often.scores == pytest.approx(once.scores)


def test_one_woman_and_one_man_are_inconclusive_however_they_differ(rng):
    found = judge_rows(*rows_of(rng, ["female", "male"], gap=10, windows=300))
    assert (found.verdict, found.balanced_accuracy, found.speakers) == ("inconclusive", None, 2)
    assert found.reason_code == "small-groups" and found.more_to_pass == found.more_speakers > 10


def test_three_groups_with_a_tiny_one_and_a_missing_label(rng):
    features, speaker, labels = rows_of(rng, [*"abc" * 6, "d", "d", "a"], gap=2)
    del labels["s20"]
    found = judge_rows(features, speaker, labels)
    assert (found.verdict, found.chance) == ("leak", pytest.approx(1 / 3))
    assert (found.groups, found.small_groups, found.unlabelled) == ({"a": 6, "b": 6, "c": 6}, {"d": 2}, 1)


def test_a_control_explains_a_leak_that_it_causes_but_not_another():
    old = np.arange(60) < 30
    groups = np.where((np.arange(60) % 5 == 0) ^ old, "male", "female").tolist()
    strata = {f"s{number}": str(each) for number, each in enumerate(old)}

    def verdict(rng, gap, **options):
        features, speaker, labels = rows_of(rng, groups, gap=gap)
        features[:, 0] += 4 * old.repeat(10)
        return judge_rows(features, speaker, labels, **options).verdict

    assert {verdict(rng, 0) for rng in streams(3, "control")} == {"leak"}
    assert {verdict(rng, 2, strata=strata) for rng in streams(3, "control")} == {"leak"}
    assert sum(verdict(rng, 0, strata=strata) == "leak" for rng in streams(20, "control")) <= 3


def test_a_learner_never_sees_the_speakers_that_it_scores_and_can_show_a_leak(rng):
    features, speaker, labels = rows_of(rng, ["a", "b"] * 15)
    secret = np.array([labels[name] == "b" for name in speaker])

    def knowing(train, classes, weights, test, seed):
        assert not set(speaker[train]) & set(speaker[test])
        assert np.bincount(classes, weights) == pytest.approx([len(train) / 2] * 2)
        return np.stack([~secret[test], secret[test]], axis=1)

    found = assess(Sample(features, speaker, learners={"oracle": knowing}), labels, Probing()).leakage
    assert (found.verdict, found.best_probe, found.balanced_accuracy) == ("leak", "oracle", 1)


@pytest.mark.slow
def test_real_speakers_with_shuffled_genders_rarely_leak(real_data, rng):
    windows, labels = ravdess()
    assert judge(for_women((windows, labels), "AU12_r", 3), rng).verdict == "leak"
    shuffled = [
        dict(zip(labels, rng.permutation(list(labels.values())).tolist(), strict=True)) for _ in range(20)
    ]
    assert sum(judge((windows, each), rng).verdict == "leak" for each in shuffled) <= 3


def test_a_plan_gives_the_chance_of_each_verdict(cli):
    small = plan(clips=2, speakers=[8], accuracy=0.55)
    assert (small.speakers_to_pass, small.speakers_to_find, small.rows[0].passes) == (None, None, 0)
    done = cli("power", "--speakers", 24, "--clips", 4, "--seconds", 7, "--accuracy", 0.95)
    assert done.status == 0
    assert "4 clips (8 windows)" in done.out
    assert "95% a window four times in five: about 24 speakers" in done.out
    assert "no leak: more than 24 speakers" in done.out
    with pytest.raises(InputError, match="2 problems"):
        plan(clips=0, accuracy=70)


def test_a_control_changes_the_p_value_alone():
    rng = np.random.default_rng(0)
    names = [f"s{number:02d}" for number in range(100)]
    labels = {name: "ab"[number % 2] for number, name in enumerate(names)}
    strata = {name: "xy"[(number + (number < 8)) % 2] for number, name in enumerate(names)}
    rows = rng.standard_normal((100, 20, 12)) + 0.02 * (np.arange(100) % 2)[:, None, None]
    free, controlled = (
        judge_rows(rows.reshape(-1, 12), np.repeat(names, 20), labels, each) for each in (None, strata)
    )
    assert free.p_value != controlled.p_value
    assert free.planting is not None
    assert (controlled.planting, controlled.interval) == (free.planting, free.interval)


def test_an_interval_leaves_out_chance_only_where_the_exact_test_does():
    lucky = [BalancedMean.of(np.tile([0.9, 0.9, 0.8, 0.8], 3), np.arange(12) % 2)]
    assert interval_of_best(lucky, 0.5, 0.01)[0] > 0.5 == interval_of_best(lucky, 0.5, 0.06)[0]
