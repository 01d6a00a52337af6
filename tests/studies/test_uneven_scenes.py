"""Systems that speak different sentences, and raters who hear only some of the systems."""

from dataclasses import replace
from math import comb

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats.anova import AnovaRM

from biasaudit.studies import analyze_study
from biasaudit.studies.headlines import headlines
from biasaudit.studies.planning import Spreads
from tests.studies import scenarios
from tests.studies.simulated import simulate_panel


def ratings(kept, means, scenes=20, participants=20, **spreads):
    rng = np.random.default_rng(0)
    panel = simulate_panel(
        rng, participants=participants, scenes=(scenes,), means=means, spreads=replace(Spreads(), **spreads)
    )
    who, scene, condition = np.nonzero(kept(rng, panel))
    scores = panel.scores[who, scene, condition]
    return pd.DataFrame({"participant": who, "scene": scene, "condition": condition, "score": scores})


def analyzed(table):
    return analyze_study(table, scale=(-200, 300))


def mixed_lm(formula, table):
    cells = {"cell": "0 + C(condition)"}
    return smf.mixedlm(formula, table, groups="participant", re_formula="1", vc_formula=cells).fit()


def test_one_shared_sentence_does_not_decide_which_pairs_are_tested():
    table = ratings(scenarios.own_scenes, (20, 40, 60, 80))
    table["scene"] = table["scene"].replace(1, 0)
    result = analyzed(table)
    (analysis,) = result.analyses
    expected = AnovaRM(table, "score", "participant", ["condition"], aggregate_func="mean").fit()
    assert pytest.approx(expected.anova_table["F Value"].iloc[0]) == analysis.condition_test.F
    assert [test.p_holm < 0.05 for test in analysis.condition_pairs] == [True] * 6
    assert "cannot separate" in analysis.paragraph and result.findings[0].code == "not-rated-together"


def test_min_f_prime_is_clarks_formula():
    table = ratings(scenarios.own_scenes, (40, 50))
    by = [table.groupby(["condition", unit])["score"].mean() for unit in ("participant", "scene")]
    first, second = stats.ttest_rel(by[0][0], by[0][1]), stats.ttest_ind(by[1][0], by[1][1], equal_var=False)
    f1, f2 = first.statistic**2, second.statistic**2
    test = analyzed(table).analyses[0].new_scenes
    df2 = (f1 + f2) ** 2 / (f1**2 / second.df + f2**2 / first.df)
    assert (test.F, test.df1, test.df2) == pytest.approx((f1 * f2 / (f1 + f2), 1, df2))


def test_sentences_that_differ_fool_the_anova_and_not_the_test_beyond_them():
    result = analyzed(ratings(scenarios.own_scenes, (50,) * 4, scene=25))
    assert result.anova[0].p_corrected < 0.001 and result.analyses[0].new_scenes.p > 0.05
    assert "was not shown to hold beyond these clips" in " ".join(headlines(result)["score"])


def test_rotated_sentences_are_allowed_for():
    table = ratings(scenarios.rotated_scenes, (50, 50, 50, 60), scenes=8, participants=30, video=0, scene=25)
    (analysis,) = analyzed(table).analyses
    expected = mixed_lm("score ~ C(condition) + C(scene)", table).fe_params.filter(like="condition")
    against_first = [-test.difference for test in analysis.condition_pairs[:3]]
    assert against_first == pytest.approx(expected.tolist(), abs=0.05)
    assert len(analysis.condition_pairs) == 6 and not analysis.confounded


def test_raters_who_heard_two_systems_each_give_a_test_of_every_pair():
    table = ratings(scenarios.own_scenes_and_some_conditions, tuple(range(20, 100, 10)), 32, 40)
    table.loc[len(table)] = 0, 99, 8, 50  # One more system, with too few raters to hold up the others.
    (analysis,) = analyzed(table).analyses
    assert analysis.condition_test.p < 0.001 and len(analysis.condition_pairs) == comb(8, 2)
    assert "which covered 28 of the 36 pairs" in analysis.paragraph
    table = table[:-1]
    model = mixed_lm("score ~ 0 + C(condition)", table)
    assert list(analysis.mixed.means.values()) == pytest.approx(model.fe_params.tolist(), abs=0.05)
    errors = [test.difference / test.t for test in analysis.condition_pairs[:7]]
    expected = model.t_test(np.eye(8)[0] - np.eye(8)[1:]).sd
    assert np.mean(errors) == pytest.approx(expected.mean(), rel=0.25)


def gendered(kept, participants=24):
    """A leads by 20 points for female speakers, and B for male ones. `kept` picks the ratings."""
    who, scene, condition = np.indices((participants, 12, 4)).reshape(3, -1)
    rng = np.random.default_rng(0)
    effects = np.array([[10, -10, 0, 0], [-10, 10, 0, 0]])[scene % 2, condition]
    scores = 50 + effects + rng.normal(0, 3, 12)[scene] + rng.normal(0, 5, len(who))
    columns = {"participant": who, "scene": scene, "condition": np.array(list("ABCD"))[condition]}
    table = pd.DataFrame(columns).assign(score=scores, speaker_gender=np.where(scene % 2, "male", "female"))
    return table[kept(who, scene, condition)]


@pytest.mark.parametrize(
    "kept",
    [
        lambda who, scene, condition: (scene + 5 * who) % 12 == (3 * condition + who // 12) % 12,
        lambda who, scene, condition: scene // 2 != condition,
        lambda who, scene, condition: (who + condition) % 4 < 2,
    ],
    ids=["one clip a condition", "pages that lack a condition", "two conditions each"],
)
def test_a_reversal_leads_in_designs_with_no_anova_by_gender(kept):
    result = analyzed(gendered(kept))
    first, *rest = headlines(result)["score"]
    assert "female speakers, A was rated higher than B" in first
    assert "for male speakers, B was rated higher than A" in first
    assert "No difference between the conditions was found." not in rest
    assert "Within each speaker gender" in result.analyses[0].paragraph


@pytest.mark.filterwarnings("ignore::statsmodels.tools.sm_exceptions.ConvergenceWarning")
def test_conditions_within_a_gender_allow_for_scenes():
    table = gendered(lambda who, scene, condition: (scene // 2 - condition) % 6 < 3)
    table["score"] += 5 * table["scene"]
    tests = analyzed(table).analyses[0].comparisons("conditions_within_gender")
    female = table[table["speaker_gender"] == "female"]
    expected = mixed_lm("score ~ C(condition) + C(scene)", female).fe_params.filter(like="condition")
    assert [-test.difference for test in tests[:3]] == pytest.approx(expected.tolist(), abs=0.05)


def test_a_margin_is_tested_in_each_gender_of_an_incomplete_design(run):
    table = gendered(lambda who, scene, condition: scene // 2 != condition).round()
    result = run(table, 'scale = [0, 100]\n[no_worse]\nmargin = 5\npairs = [["B", "A"]]')
    assert (
        "B was worse than A for female speakers, by more than the margin of 5." in headlines(result)["score"]
    )


def test_conditions_with_speakers_of_one_gender_each_are_said_to_be_confounded():
    result = analyzed(gendered(lambda who, scene, condition: scene % 2 == condition))
    assert "different scenes and speaker genders" in " ".join(headlines(result)["score"])
    assert "different scenes and speaker genders" in result.analyses[0].paragraph
