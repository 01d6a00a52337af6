"""Between-participants and mixed designs, against other implementations."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pingouin
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.oneway import anova_oneway
from statsmodels.stats.weightstats import ttost_ind

from biasaudit.studies.analysis import analyze
from biasaudit.studies.design import NoWorse
from biasaudit.studies.pairs import mann_whitney, studentized_range_p
from biasaudit.studies.paragraphs import results_paragraph
from biasaudit.studies.results.ratings import Margin
from tests.studies.simulated import one_condition_each, simulate_panel

MARGIN = Margin(points=5, stated=True, planned=False)


def analyzed(panel, plan=None):
    return analyze([panel], panel.participants, plan or NoWorse(), 5)[0]


def drawn(sizes, seed=0, **options):
    options = {"means": (40, 55, 60)[: len(sizes)], "scenes": (3,)} | options
    panel = simulate_panel(np.random.default_rng(seed), participants=sum(sizes), **options)
    return one_condition_each(panel, sizes)


def one_gender_each(panel):
    own = np.arange(len(panel.scores))[:, None] % 2 == (np.array(panel.genders) == "male")
    return replace(panel, scores=np.where(own[:, :, None], panel.scores, np.nan))


def cell_means(panel):
    p, s, c = np.nonzero(panel.rated)
    rows = pd.DataFrame({"p": p, "c": c, "g": np.array(panel.genders)[s], "y": panel.scores[p, s, c]})
    return rows.groupby(["p", "c", "g"], as_index=False)["y"].mean()


@pytest.fixture(scope="module")
def panel():
    return drawn((6, 9, 14))


@pytest.fixture(scope="module")
def groups(panel):
    return [rows["y"].to_numpy() for _, rows in cell_means(panel).groupby("c")]


def test_one_row_holds_welchs_test(panel, groups):
    (row,) = analyzed(panel).anova
    welch = anova_oneway(groups, use_var="unequal")
    assert (row.F, row.df1, row.df2, row.p) == pytest.approx((welch.statistic, *welch.df, welch.pvalue))
    assert (row.effect, row.test, row.p_corrected, row.participants) == ("condition", "Welch", row.p, 29)
    assert row.partial_eta_squared == pytest.approx(smf.ols("y ~ C(c)", cell_means(panel)).fit().rsquared)


def test_pairs_are_games_howell_tests_with_hedges_g(panel):
    expected = pingouin.pairwise_gameshowell(cell_means(panel), dv="y", between="c")
    found = [[t.difference, t.t, t.df, t.p_corrected, t.hedges_g] for t in analyzed(panel).group_pairs]
    assert np.array(found) == pytest.approx(expected[["diff", "T", "df", "pval", "hedges"]].to_numpy())


@pytest.mark.parametrize(
    ("q", "size", "df"), [(0.3, 3, 1.2), (3.877, 3, 10), (9, 4, 25), (6.5, 500, 8), (7, 500, 5000)]
)
def test_the_studentized_range_agrees_with_scipy(q, size, df):
    assert studentized_range_p(q, size, df) == pytest.approx(
        stats.studentized_range.sf(q, size, df), rel=1e-5
    )


def test_rank_tests_and_normality_by_their_definitions(panel, groups):
    # Of the 20 ways to take three of six ranks, two have a U of 1 or less.
    assert mann_whitney(np.array([1.0, 2, 4]), np.array([3.0, 5, 6])) == pytest.approx((1, 2 * 2 / 20))
    analysis, ranks = analyzed(panel), np.split(stats.rankdata(np.concatenate(groups)), [6, 15])
    h = 12 / (29 * 30) * sum(own.sum() ** 2 / len(own) for own in ranks) - 3 * 30
    assert (analysis.kruskal_wallis.H, analysis.kruskal_wallis.p) == pytest.approx((h, stats.chi2.sf(h, 2)))
    scaled = np.concatenate([stats.zscore(group, ddof=1) for group in groups])
    assert analysis.residuals.p == pytest.approx(stats.shapiro(scaled).pvalue)


def test_equivalence_between_groups_agrees_with_statsmodels(panel, groups):
    (test,) = analyzed(panel, NoWorse(margin=5, pairs=[("c3", "c2")])).margin_tests
    p, above, _ = ttost_ind(groups[2], groups[1], -5, 5, usevar="unequal")
    assert (test.p_equivalent, test.t_no_worse, test.p_no_worse, test.welch_df) == pytest.approx((p, *above))


def test_the_paragraph_names_the_tests_between_groups(panel):
    text = results_paragraph(analyzed(panel), MARGIN, simulated=False)
    assert "In a between-participants ANOVA (N = 29), the effect of condition was significant, F(2, 1" in text
    assert "In Games-Howell comparisons" in text and ", g = " in text and "Kruskal-Wallis" in text
    assert not any(word in text for word in ("paired", "ε", "mixed model", "repeated"))


@pytest.mark.filterwarnings("ignore:The inplace keyword")
@pytest.mark.parametrize("between", ["c", "g", "participant groups"])
def test_groups_of_one_size_give_the_classic_mixed_anova(between):
    panel = simulate_panel(np.random.default_rng(1), participants=16, scenes=(2, 2), interaction=9)
    if between == "c":
        panel = drawn((8, 8), scenes=(2, 2), interaction=9)
    elif between == "g":
        panel = one_gender_each(panel)
    rows = cell_means(panel)
    if between == "participant groups":
        panel = replace(panel, genders=("",) * 4, participant_groups=("lay", "expert") * 8)
        rows = cell_means(panel).assign(g=lambda rows: rows["p"] % 2)
    factors = {"between": "c", "within": "g"} if between == "c" else {"between": "g", "within": "c"}
    analysis = analyzed(panel)
    for size, name in (("np2", "partial_eta_squared"), ("ng2", "generalized_eta_squared")):
        table = pingouin.mixed_anova(rows, dv="y", subject="p", effsize=size, **factors).set_index("Source")
        expected = table.loc[["c", "g", "Interaction"], ["F", "DF1", size]].to_numpy(float)
        assert np.array([[r.F, r.df1, getattr(r, name)] for r in analysis.anova]) == pytest.approx(expected)
    assert "a mixed ANOVA" in results_paragraph(analysis, MARGIN, simulated=False)
    assert not any("Missing" in statement for statement in analysis.statements)


def test_groups_with_one_covariance_get_the_greenhouse_geisser_degrees_of_freedom():
    panel = simulate_panel(np.random.default_rng(2), participants=8, scenes=(1,), means=(40, 50, 55, 60))
    (alone,) = analyzed(panel).anova
    twice = replace(
        panel,
        scores=np.concatenate([panel.scores, panel.scores + np.arange(4)]),
        participants=tuple(map(str, range(16))),
        participant_groups=("a",) * 8 + ("b",) * 8,
    )
    row = analyzed(twice).anova[2]
    assert (row.test, row.df1, row.df2, row.epsilon) == (
        "Box",
        3,
        pytest.approx(42),
        pytest.approx(alone.epsilon),
    )


def test_the_interaction_of_unequal_groups_is_welchs_test_of_their_differences():
    panel = drawn((5, 8, 13), scenes=(2, 2), interaction=10)
    wide = cell_means(panel).pivot(index=["c", "p"], columns="g", values="y")
    welch = anova_oneway([gap for _, gap in (wide["female"] - wide["male"]).groupby("c")], use_var="unequal")
    row = analyzed(panel).anova[2]
    assert (row.F, row.df2, row.p_corrected) == pytest.approx((welch.statistic, welch.df[1], welch.pvalue))


def test_two_factors_between_participants():
    panel = one_gender_each(drawn((10, 10), scenes=(2, 2), interaction=15))
    expected = anova_lm(smf.ols("y ~ C(c) * g", cell_means(panel)).fit())["F"][:3]
    assert [row.F for row in analyzed(panel).anova] == pytest.approx(expected.tolist())


def test_a_condition_with_one_participant_is_named_and_left_out():
    panel = drawn((6, 1, 7))
    analysis = analyzed(panel)
    assert (analysis.anova[0].participants, analysis.anova[0].df1) == (13, 1)
    assert "alone in a condition (P07)" in " ".join(analysis.statements)


@settings(max_examples=25)
@given(
    st.integers(0, 10_000),
    st.lists(st.integers(1, 5), min_size=2, max_size=3),
    st.sampled_from([(1,), (1, 1), (5, 5)]),
    st.sampled_from([1, 40, 100]),
    st.sampled_from([0, 0.4]),
    st.booleans(),
)
def test_any_small_study_of_groups_gives_finite_numbers(seed, sizes, scenes, step, missing, labelled):
    panel, rng = drawn(tuple(sizes), seed, scenes=scenes), np.random.default_rng(seed)
    scores = np.where(rng.random(panel.scores.shape) < missing, np.nan, (panel.scores / step).round())
    labels = tuple(rng.choice(["a", "b"], len(scores)).tolist()) * labelled
    panel = replace(panel, scores=scores, participant_groups=labels)
    for analysis in analyze([panel], panel.participants, NoWorse(), 5):
        assert all(row.F >= 0 and 0 <= row.p_corrected <= 1 for row in analysis.anova)
        assert analysis.anova or analysis.statements
        assert results_paragraph(analysis, MARGIN, simulated=True).endswith(".")
