"""Each statistic against an answer that is worked out another way."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import balanced_accuracy_score

from biasaudit.measures.leakage.assessment import compare
from biasaudit.measures.leakage.centroids import Centroids
from biasaudit.measures.leakage.covariance import Covariance
from biasaudit.measures.leakage.covariates import covariate, stratify
from biasaudit.measures.leakage.intervals import BalancedMean
from biasaudit.measures.leakage.panel import Panel, balanced_mean
from biasaudit.measures.leakage.planning import typical_population
from biasaudit.measures.leakage.planting import planted_signals
from biasaudit.measures.leakage.probes import CLOSED_FORM, read
from biasaudit.measures.leakage.separation import whitening_gain
from biasaudit.measures.leakage.spaces import Features, Fold
from biasaudit.measures.leakage.summaries import summarize
from biasaudit.motion.layout import OPENFACE
from biasaudit.stats.effects import explained_share, hedges_g
from tests.made_up_windows import windows_from
from tests.measures.leakage.fitted_population import population_like


def further(features):
    return {"course": -features, "coupling": features**2, "spectrum": np.tile(np.abs(features), 3)}


def panel_of(classes, windows=1, strata=None):
    names = [f"{number:04d}" for number in range(len(classes))]
    labels = dict(zip(names, map(str, classes), strict=True))
    return Panel.gather(np.repeat(names, windows), labels, strata and dict(zip(names, strata, strict=True)))


@given(st.integers(0, 2**31), st.integers(10, 100))
def test_summaries_follow_their_definitions_and_ignore_padding(seed, length):
    values = np.random.default_rng(seed).normal(2, 3, (1, 100, 2)).astype(np.float32)
    real = values[0, :length].astype(float)
    values[0, length:] = 1e6
    found = summarize(
        windows_from(
            values, ["a"], OPENFACE.select(["pose_Rx", "pose_Ry"]), valid=np.arange(100)[None] < length
        )
    )
    assert found.level[0] == pytest.approx(real.mean(axis=0), abs=1e-4)
    assert found.range[0] == pytest.approx(real.std(axis=0), rel=1e-4)
    assert found.speed[0] == pytest.approx(25 * np.abs(np.diff(real, axis=0)).mean(axis=0), rel=1e-4)
    assert found.sway[0] == pytest.approx(np.abs(real[5:] - real[:-5]).mean(0) / real.std(0), rel=1e-4)
    assert found.skew[0] == pytest.approx(stats.skew(real), abs=1e-3)


@given(st.integers(0, 2**31), st.sampled_from([7, 50, 81]))
def test_summaries_that_are_equal_get_no_ranks_from_rounding(seed, length):
    """One blink of one length, anywhere in the window. A blink of 50 frames has no skew."""
    starts = np.random.default_rng(seed).integers(5, 96 - length, (20, 1))
    shut = (starts <= np.arange(100)) & (np.arange(100) < starts + length)
    found = summarize(windows_from(0.3 * shut[..., None], ["a"] * 20, OPENFACE.select(["AU45_r"])))
    assert not np.ptp(found.features(), axis=0).any()


@given(st.integers(0, 2**31))
def test_balanced_mean_is_scikit_learns_balanced_accuracy(seed):
    rng = np.random.default_rng(seed)
    truth, guess = np.r_[0, 1, 2, rng.integers(3, size=20)], rng.integers(3, size=23)
    assert balanced_mean((truth == guess)[None], truth[None])[0] == pytest.approx(
        balanced_accuracy_score(truth, guess)
    )


def test_explained_share_gives_scipys_f():
    values, classes = np.random.default_rng(0).normal(size=(15, 1)), np.arange(15) % 3
    share = explained_share(values, classes[None])[0, 0]
    expected = stats.f_oneway(*(values[classes == group, 0] for group in range(3))).statistic
    assert share / 2 / ((1 - share) / 12) == pytest.approx(expected)


def test_the_interval_is_a_t_interval_with_twice_the_variance():
    scores = np.random.default_rng(0).uniform(0.4, 1, 20)
    both, classes = np.r_[scores, scores - 0.1], np.repeat([0, 1], 20)
    low, high = stats.ttest_ind(scores, -(scores - 0.1)).confidence_interval()
    spread = BalancedMean.of(both, classes)
    assert spread.mean == pytest.approx((low + high) / 4)
    assert spread.reach(0.025) == pytest.approx(np.sqrt(2) * (high - low) / 4)


def test_speakers_who_all_agree_give_the_exact_binomial_bound():
    exact = stats.binomtest(12, 12).proportion_ci().low
    assert BalancedMean.of(np.ones(12), np.arange(12) % 2).lower(0.025) == pytest.approx(exact)


def test_hedges_g_is_the_corrected_t_statistic():
    rng = np.random.default_rng(0)
    first, second = rng.normal(1, 1, 12), rng.normal(0, 1, 9)
    cohen = stats.ttest_ind(first, second).statistic * np.sqrt(1 / 12 + 1 / 9)
    assert hedges_g(first, second)[0] == pytest.approx(cohen * (1 - 3 / (4 * 19 - 1)))
    intervals = [hedges_g(rng.normal(1, 1, 12), rng.normal(0, 1, 9))[1] for _ in range(1000)]
    assert 0.935 < np.mean([low < 1 < high for low, high in intervals]) < 0.98


def test_smallest_p_counts_the_arrangements():
    arrangements = len(set(itertools.permutations([0, 0, 0, 1, 1, 1])))
    assert panel_of([0, 0, 0, 1, 1, 1]).smallest_p == pytest.approx(2 / arrangements)
    assert panel_of([0, 0, 1, 1, 1, 1]).smallest_p == pytest.approx(1 / 15)
    assert panel_of([0, 0, 1, 1], strata=list("aabb")).smallest_p == pytest.approx(1)


def test_shuffles_stay_within_strata():
    panel = panel_of([0, 0, 0, 1, 0, 1, 1, 1], strata=list("aaaabbbb"))
    labellings = panel.shuffles(50, np.random.default_rng(0))
    assert set(labellings[:, :4].sum(axis=1)) == {1}
    assert len(np.unique(labellings, axis=0)) > 8


@pytest.mark.parametrize("name", CLOSED_FORM)
def test_a_batch_of_labellings_equals_refitting_each(name):
    rng = np.random.default_rng(0)
    panel, features = panel_of(np.arange(18) % 3, 5), rng.normal(size=(90, 12)).astype(np.float32)
    labellings = panel.shuffles(4, rng)
    alone = [
        read([name], Features(features, panel, 2, further(features)), each[None], 0)[0].accuracies[0]
        for each in labellings
    ]
    assert read([name], Features(features, panel, 2, further(features)), labellings, 0)[
        0
    ].accuracies == pytest.approx(alone)


@pytest.mark.parametrize("name", CLOSED_FORM)
def test_a_scored_speakers_label_never_reaches_their_probe(name):
    rng = np.random.default_rng(0)
    panel, features = panel_of(np.arange(12) % 2, 9), rng.normal(size=(108, 6)).astype(np.float32)
    flipped = panel.classes.copy()
    flipped[0] = 1
    before, after = (
        read([name], Features(features, panel, 1, further(features)), each[None], 0)[0].scores[0, 0]
        for each in (panel.classes, flipped)
    )
    assert before + after == pytest.approx(1)


def test_a_scored_speakers_rows_never_reach_the_scaling():
    features = np.random.default_rng(0).normal(size=(60, 4)).astype(np.float32)
    changed = np.r_[features[:5] * 9 + 3, features[5:]]
    panel, held = panel_of(np.arange(12) % 2, 5), np.arange(12) == 0
    folds = [Fold(Features(each, panel, 1), held) for each in (features, changed)]
    for before, after in ([fold.ranked() for fold in folds], [fold.plain(distances=True) for fold in folds]):
        assert before.means == pytest.approx(after.means, abs=1e-5)
        assert before.covariances[0].matrix == pytest.approx(after.covariances[0].matrix, abs=1e-5)
        assert before.held_out != pytest.approx(after.held_out, abs=0.1)


def test_normal_scores_agree_with_scipys_ranks():
    values = np.random.default_rng(0).exponential(size=(200, 1)).round(1).astype(np.float32)
    found = Fold(Features(values, panel_of(np.arange(200) % 2), 1), np.zeros(200, bool)).ranked().means
    expected = stats.zscore(stats.norm.ppf((stats.rankdata(values) - 0.5) / 200))
    assert found[:, 0] == pytest.approx(expected, abs=0.1)


def test_the_linear_probe_agrees_with_scikit_learns_discriminant():
    rng = np.random.default_rng(0)
    classes = np.arange(2000) % 2
    features = (rng.normal(size=(2000, 4)) + classes[:, None] * [1, 0.5, 0, 0]) @ rng.normal(size=(4, 4))
    expected = LinearDiscriminantAnalysis().fit(features, classes).score(features, classes)
    found = read(["linear"], Features(features.astype(np.float32), panel_of(classes), 1), classes[None], 0)[0]
    assert found.accuracies[0] == pytest.approx(expected, abs=0.015)


@pytest.mark.parametrize("groups", [2, 3])
def test_planted_signals_have_the_size_of_the_margin(groups):
    rng = np.random.default_rng(0)
    covariance = 0.5 * np.eye(6) + 0.5
    features = rng.multivariate_normal(np.zeros(6), covariance, 6000).astype(np.float32)
    output = Fold(Features(features, panel_of(np.arange(60) % groups, 100), 2), np.zeros(60, bool)).ranked()
    shifts = planted_signals(output, groups, 2, 0.1, 80, rng).shifts
    distance = np.sqrt((shifts * np.linalg.solve(covariance, shifts.T).T).sum(axis=1))
    best = (1 + (groups - 1) * (2 * stats.norm.cdf(distance / 2) - 1)) / groups
    assert best.mean() == pytest.approx(1 / groups + 0.1, abs=0.005)
    assert best.std() < 0.01


def test_a_population_has_the_stated_accuracy_and_styles():
    people, rng = typical_population(), np.random.default_rng(0)
    shift, classes = people.shift(people.covariance[3], 0.7), np.arange(3000) % 2
    rows = people.draw(classes, 3, shift, rng)
    assert np.mean((rows[:, 3] > shift[3] / 2) == classes.repeat(3)) == pytest.approx(0.7, abs=0.02)
    again = population_like(people.draw(classes, 3, 0 * shift, rng), np.arange(3000).repeat(3))
    assert again.style == pytest.approx(people.style, abs=0.05)


def test_a_paired_difference_cancels_what_the_speakers_share():
    rng = np.random.default_rng(0)
    names = [str(number) for number in range(40)]
    labels = {name: "ab"[int(name) % 2] for name in names}
    base = dict(zip(names, rng.uniform(0.1, 0.8, 40), strict=True))
    higher = {name: score + 0.05 + rng.normal(0, 0.01) for name, score in base.items()}
    found = compare(higher, base | {"only here": 0.0}, labels)
    assert found.value == pytest.approx(np.mean([higher[name] - base[name] for name in names]))
    assert 0.04 < found.interval[0] < 0.05 < found.interval[1] < 0.06
    assert (found.speakers, found.p_value < 0.001) == (40, True)
    assert compare(base, base, labels).p_value == 1
    assert compare(base, {"0": 0.5, "1": 0.5}, labels) is None


def test_a_covariate_agrees_with_a_t_test_and_never_shows_names():
    ages = np.random.default_rng(1).normal(30, 5, 60) + np.arange(60) % 2 * 2
    labels = {str(number): "ab"[number % 2] for number in range(60)}
    found = covariate(
        "age", {str(number): f"{age}".replace(".", ",") for number, age in enumerate(ages)}, labels
    )
    assert found.p_value == pytest.approx(stats.ttest_ind(ages[::2], ages[1::2]).pvalue, abs=0.03)
    assert covariate("room", {name: "xy"[int(name) % 2] for name in labels}, labels).differs
    assert not covariate("room", {name: "xy"[int(name) // 30] for name in labels}, labels).differs
    assert covariate("name", {name: f"person {name}" for name in labels}, labels) is None


def test_numbers_are_cut_into_bands_and_text_is_kept():
    bands = stratify("age", {str(age): str(age) for age in range(20, 44)} | {"x": "n/a"})
    assert [bands[str(age)] for age in range(20, 44)] == [str(number // 6) for number in range(24)]
    assert "x" not in bands
    assert len(set(stratify("site", {"1": "Lyon", "2": "lyon ", "3": "Nice"}).values())) == 2


@pytest.mark.parametrize("runs", [1, 3])
@pytest.mark.parametrize("groups", [2, 3])
def test_a_planted_gap_shrinks_as_whitening_anew_would_shrink_it(groups, runs):
    rng = np.random.default_rng(0)
    classes, rows = np.arange(31) % groups, rng.normal(size=(31, 6)) @ (np.eye(6) + 0.3)
    shift = rng.normal(0, 0.5, (1, 6))

    def turn(values, runs):
        return Covariance(np.cov(values.T, bias=True), rows=10**6).by_block(runs)

    def change(runs):
        old = turn(rows, runs)
        return [Centroids.of(rows @ old, classes[None], groups, each) for each in (None, shift @ old)]

    def between(values):
        centres = np.array([values[classes == own].mean(axis=0) for own in classes])
        return centres.var(axis=0).reshape(runs, -1).sum(axis=1)

    planted = rows + classes[:, None] * shift
    expected = between(planted @ turn(planted, runs)) / between(planted @ turn(rows, runs))
    assert whitening_gain(change(runs), change(1), runs)[0] ** 2 == pytest.approx(expected, rel=1e-4)
    unchanged = ([change(each)[0]] * 2 for each in (runs, 1))
    assert whitening_gain(*unchanged, runs) == pytest.approx(1, rel=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_signals_keep_their_size_when_two_channels_move_as_one(seed):
    rng = np.random.default_rng(seed)
    one = rng.normal(size=(600, 6)) + rng.normal(size=(600, 1))
    values = np.stack([3 * one, 2 * one, 0 * one], axis=2).reshape(600, -1).astype(np.float32)
    panel = panel_of(np.arange(300) % 2, windows=2)
    output = Fold(Features(values, panel, 6), np.zeros(300, bool)).ranked()
    shifts = planted_signals(output, 2, 6, 0.1, 20_000, rng).shifts
    assert not shifts[:, 2::3].any()
    assert shifts[:, ::3] == pytest.approx(shifts[:, 1::3], abs=1e-4)
    distinct = shifts[:, ::3].astype(float)
    distances = np.sqrt(
        (distinct @ np.linalg.inv(output.covariances[0].matrix[::3, ::3]) * distinct).sum(axis=1)
    )
    assert stats.norm.cdf(distances / 2) == pytest.approx(0.6, abs=1e-3)
