"""Each test of a study against another implementation, or against its definition."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.anova import AnovaRM
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.weightstats import ttost_paired

from biasaudit.stats.corrections import holm
from biasaudit.studies import mixed
from biasaudit.studies.analysis import analyze
from biasaudit.studies.anova import main_anova
from biasaudit.studies.design import NoWorse
from biasaudit.studies.margins import margin_tests
from biasaudit.studies.pairs import compare_pairs, wilcoxon
from tests.studies.simulated import Spreads, simulate_panel


def as_frame(panel):
    p, s, c = np.nonzero(panel.rated)
    return pd.DataFrame({"p": p, "s": s, "c": c, "g": np.array(panel.genders)[s], "y": panel.scores[p, s, c]})


@pytest.fixture(scope="module")
def panel():
    return simulate_panel(np.random.default_rng(1), participants=12, scenes=(2, 3), means=(55, 50, 48))


@pytest.fixture(scope="module")
def analysis(panel):
    return analyze([panel], panel.participants, NoWorse(), 5)[0]


@pytest.fixture(scope="module")
def means(panel):
    """A row per participant, and a column per gender and condition."""
    return as_frame(panel).pivot_table(index="p", columns=["g", "c"], values="y")


def test_cells_are_over_participants_means(analysis, means):
    cell = next(c for c in analysis.cells if (c.condition, c.group) == ("C2", "male"))
    values = means["male", 1]
    assert (cell.mean, cell.sd) == pytest.approx((values.mean(), values.std()))
    assert cell.interval == pytest.approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()))
    assert analysis.cells[0].mean == pytest.approx((means["female", 0] + means["male", 0]).mean() / 2)


def test_anova_agrees_with_statsmodels(panel, analysis):
    expected = AnovaRM(as_frame(panel), "y", "p", ["c", "g"], aggregate_func="mean").fit().anova_table
    found = [[row.F, row.df1, row.df2, row.p] for row in analysis.anova]
    assert np.array(found) == pytest.approx(expected.to_numpy())
    gender = analysis.anova[1]
    assert (gender.epsilon, gender.p_corrected, gender.mauchly_p) == (1, gender.p, None)


def test_residuals_are_those_of_participant_and_cell(panel, analysis):
    cells = as_frame(panel).groupby(["p", "g", "c"], as_index=False)["y"].mean()
    expected = stats.shapiro(smf.ols("y ~ C(p) + C(c) * g", cells).fit().resid)
    assert (analysis.residuals.W, analysis.residuals.p) == pytest.approx(tuple(expected))


def test_each_family_of_pairs_has_its_own_correction(analysis, means):
    both = means["female"] + means["male"]
    pairs = [(0, 1), (0, 2), (1, 2)]
    for family, columns in {
        "conditions": [(both[a], both[b]) for a, b in pairs],
        "conditions_within_gender": [
            (means[g, a], means[g, b]) for g in ("female", "male") for a, b in pairs
        ],
        "genders_within_condition": [(means["female", c], means["male", c]) for c in range(3)],
    }.items():
        tests = [test for test in analysis.pairs if test.family == family]
        for found, other in (("p_holm", stats.ttest_rel), ("wilcoxon_p_holm", stats.wilcoxon)):
            expected = multipletests([other(a, b).pvalue for a, b in columns], method="holm")[1]
            assert [getattr(test, found) for test in tests] == pytest.approx(expected)
        assert [test.d_z for test in tests] == pytest.approx([test.t / 12**0.5 for test in tests])


def test_wilcoxon_by_hand():
    # Of the 32 sign patterns of five ranks, three have a negative sum of 2 or less.
    assert wilcoxon(np.array([1.0, -2, 3, 4, 5])) == pytest.approx((13, 2 * 3 / 32))
    # The zero goes, and 0.1 + 0.2 ties with 0.3: V = 8.5, mean 5, variance 7.5 - 6 / 48.
    expected = 2 * stats.norm.sf((8.5 - 5 - 0.5) / (7.5 - 6 / 48) ** 0.5)
    assert wilcoxon(np.array([0, 0.1 + 0.2, -0.3, 1, 2])) == pytest.approx((8.5, expected))


def test_friedman_agrees_with_scipy(analysis, means):
    test = next(test for test in analysis.friedman if test.group == "female")
    expected = stats.friedmanchisquare(*means["female"].to_numpy().T)
    assert (test.chi_squared, test.p, test.kendall_W) == pytest.approx((*expected, expected[0] / (12 * 2)))


@given(st.lists(st.floats(0, 1), min_size=1, max_size=12))
def test_holm_is_monotone_and_between_raw_and_bonferroni(p):
    adjusted = np.array(holm(p))
    assert np.all(adjusted >= p) and np.all(adjusted <= np.minimum(1, len(p) * np.array(p)))
    assert np.all(np.diff(adjusted[np.argsort(p, kind="stable")]) >= 0)


@pytest.mark.parametrize("higher_is_better", [True, False])
def test_margin_agrees_with_statsmodels(panel, means, higher_is_better):
    plan = NoWorse(margin=5, pairs=[("c3", "c1")], higher_is_better=higher_is_better)
    tests = margin_tests(panel, plan, 5, [])
    assert [test.group for test in tests] == [None, "female", "male"]
    p, above, under = ttost_paired(means["male", 2], means["male", 0], -5, 5)
    assert tests[2].p_equivalent == pytest.approx(p)
    assert tests[2].p_no_worse == pytest.approx((above if higher_is_better else under)[1])


def test_a_large_p_does_not_show_no_worse():
    outcomes = []
    for participants in (5, 300):
        rng, spreads = np.random.default_rng(0), Spreads(video=0)
        panel = simulate_panel(rng, participants=participants, scenes=(2,), means=(50, 50), spreads=spreads)
        assert compare_pairs(panel, [])[0].p > 0.1
        outcomes.append(margin_tests(panel, NoWorse(), 3, [])[0].outcome)
    assert outcomes == ["not shown", "equivalent"]


def test_mixed_model_of_complete_ratings_is_the_anova(monkeypatch):
    panel = simulate_panel(np.random.default_rng(2), participants=10, scenes=(4,), means=(55, 50, 48))
    assert mixed.mixed_model(panel).not_applicable == "the design is complete"
    monkeypatch.setattr("biasaudit.studies.panels.Panel.complete", property(lambda _: False))
    model, (row,) = mixed.mixed_model(panel), main_anova(panel, [])[0]
    assert (model.F, model.df1, model.p) == pytest.approx((row.F, 2 * row.epsilon, row.p_corrected))
    assert [c.p_holm for c in model.contrasts] == pytest.approx([t.p_holm for t in compare_pairs(panel, [])])


def test_mixed_model_uses_every_rating_as_statsmodels_formula_does():
    rng = np.random.default_rng(3)
    panel = simulate_panel(rng, participants=20, scenes=(5,), means=(60, 50, 45))
    scores = np.where(rng.random(panel.scores.shape) < 0.25, np.nan, panel.scores)
    scores[0, :, 2] = np.nan
    panel = replace(panel, scores=scores)
    model = mixed.mixed_model(panel)
    variances = {"c": "0 + C(c)", "s": "0 + C(s)"}
    fit = smf.mixedlm("y ~ 0 + C(c) + C(s, Sum)", as_frame(panel), "1", variances, groups="p").fit()
    assert (model.ratings, model.participants) == (np.isfinite(scores).sum(), 20)
    assert list(model.means.values()) == pytest.approx(fit.fe_params[:3].tolist(), abs=0.01)


def test_mixed_model_compares_separate_groups_of_participants(monkeypatch):
    panel = simulate_panel(np.random.default_rng(4), participants=24, scenes=(3,), means=(70, 40))
    scores = panel.scores.copy()
    scores[:12, :, 0] = scores[12:, :, 1] = np.nan
    monkeypatch.setattr("biasaudit.studies.panels.Panel.complete", property(lambda _: False))
    model = mixed.mixed_model(replace(panel, scores=scores))
    welch = stats.ttest_ind(scores[12:, :, 0].mean(axis=1), scores[:12, :, 1].mean(axis=1), equal_var=False)
    assert model.contrasts[0].t == pytest.approx(welch.statistic, rel=0.03)


@given(st.integers(0, 10_000), st.floats(0.1, 20), st.floats(-50, 50))
def test_anova_ignores_the_unit_and_the_order_of_participants(seed, factor, shift):
    rng = np.random.default_rng(seed)
    panel = simulate_panel(rng, participants=5, scenes=(2,))
    other = replace(panel, scores=rng.permutation(panel.scores) * factor + shift)
    (first,), (second,) = main_anova(panel, [])[0], main_anova(other, [])[0]
    assert (first.F, first.p_corrected) == pytest.approx((second.F, second.p_corrected))
