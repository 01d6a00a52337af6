"""Studies that a test cannot take as they are get a statement, never a NaN, a negative F or a silent drop."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from biasaudit.core.errors import InputError
from biasaudit.studies import analyze_study
from biasaudit.studies.analysis import analyze
from biasaudit.studies.design import NoWorse
from biasaudit.studies.paragraphs import results_paragraph
from biasaudit.studies.results.ratings import Margin
from tests.studies.simulated import simulate_panel


def said(result):
    return " ".join(statement for analysis in result.analyses for statement in analysis.statements)


def test_a_missing_cell(long, run):
    result = run(long.query("participant != 'p2' or condition != 'C'"))
    (analysis,) = result.analyses
    assert "Missing: 3 of 54 ratings" in said(result)
    assert "The ANOVA leaves out 1 participant" in said(result)
    assert pytest.approx(run(long.query("participant != 'p2'")).anova[0].F) == result.anova[0].F
    assert [test.participants for test in analysis.pairs] == [6, 5, 5]
    assert (analysis.mixed.ratings, analysis.mixed.participants) == (51, 6)
    assert "ANOVA (N = 5)" in analysis.paragraph and "all 51 ratings" in analysis.paragraph


@pytest.mark.parametrize(("code", "toml"), [("", None), ("NA", None), ("-1,0", "missing = [-1]")])
def test_a_missing_rating(long, run, code, toml):
    table = long.astype(str)
    table.loc[0, "score"] = code
    result = run(table, toml)
    assert "Missing: 1 of 54 ratings" in said(result)
    assert pytest.approx(run(long.drop(0)).anova[0].F) == result.anova[0].F


def test_one_condition_a_participant(long, run):
    own = long["condition"] == long["participant"].map(lambda name: "A" if name < "p3" else "B")
    result = run(long[own])
    (analysis,) = result.analyses
    (statement,) = analysis.statements
    assert "between participants: each rated one condition (3 for A, 3 for B)" in statement
    means = long[own].groupby("participant")["score"].mean()
    assert analysis.group_pairs[0].difference == pytest.approx(means[:3].mean() - means[3:].mean())
    assert "compared between participants. In a between-participants ANOVA (N = 6)" in analysis.paragraph
    assert "Missing: 1 of 18 ratings" in said(run(long[own][1:]))
    alone = run(long[own].query("participant > 'p1'"))
    assert "it needs two conditions with two participants each" in said(alone) and not alone.anova


def test_constant_scores(long, run):
    result = run(long.assign(score=50))
    assert "the scores are constant (every one is 50)" in said(result)
    assert result.anova == () and len(result.screened) == 6
    assert result.analyses[0].cells[0].normality.not_applicable == "the values are all the same"


def test_differences_that_are_the_same_for_everyone(long, run):
    scores = long["participant"].str[1].astype(int) * 3.3 + long["condition"].map(
        {"A": 20.1, "B": 30, "C": 30}
    )
    result = run(long.assign(score=scores))
    assert result.anova == () and result.analyses[0].pairs == ()
    assert "has no F" in said(result) and "A and B, always by 9.9" in said(result)


def test_no_difference_at_all_gives_an_f_of_zero(run):
    (row,) = run("id,A,B\n1,10.1,20.3\n2,20.3,10.1\n3,15.7,15.7\n").anova
    assert (row.F, row.p) == pytest.approx((0, 1)) and row.F >= 0


def test_one_participant(long, run):
    result = run(long.query("participant == 'p1'"))
    assert "only one participant" in said(result) and "No test was run" in result.analyses[0].paragraph
    assert result.anova == () and result.analyses[0].cells[0].interval is None


def test_one_condition(long, run):
    table = long.query("condition == 'A'")
    assert "only one condition (A)" in said(run(table))
    result = run(table, '[scenes]\ns0 = "f"\ns1 = "m"\ns2 = "m"')
    assert [row.effect for row in result.anova] == ["speaker_gender"]


@pytest.mark.parametrize(("divisor", "score"), [(1, 101), (1, -1), (1, 999), (15, 9), (15, 55), (15, 99)])
def test_a_score_off_the_scale(long, run, divisor, score):
    table = long.assign(score=long["score"] // divisor)
    table.loc[7, "score"] = score
    with pytest.raises(InputError, match=f"line 9: the score {score} is off the scale.*`missing`"):
        run(table)


def test_a_score_just_off_a_guessed_scale_is_reported_and_off_a_known_one_refused(long, rows, run):
    table = long.assign(score=long["score"] // 15)
    table.loc[7, "score"] = 6
    assert "off-scale" in [finding.code for finding in run(table).findings]
    assert "off-scale" not in [finding.code for finding in run(table, scale=(1, 7)).findings]
    with pytest.raises(InputError, match="the score 6 is off the scale of 1 to 5"):
        run(table, "scale = [1, 5]")
    rows.loc[3, "rating_score"] = "100.5"
    with pytest.raises(InputError, match="off the scale of 0 to 100"):
        run(rows)


def test_nothing_to_read(tmp_path, long, run):
    with pytest.raises(InputError, match="holds no rating files"):
        analyze_study(tmp_path)
    with pytest.raises(InputError, match="is missing"):
        analyze_study(tmp_path / "absent")
    with pytest.raises(InputError, match="no ratings below the header"):
        run(long[:0])
    with pytest.raises(InputError, match="Every score is empty"):
        run(long.assign(score="NA"))


@pytest.mark.parametrize("raters", [0, 1])
def test_a_condition_that_is_blank_on_a_hard_scene_gains_nothing(long, run, raters):
    hard = long["scene"] == "s0"
    table = long.assign(score=long["score"] - 25 * hard - 10 * (long["condition"] == "C"))
    blank = hard & (table["condition"] == "C") & (table["participant"] >= f"p{raters}")
    analysis = run(table.assign(score=table["score"].mask(blank))).analyses[0]
    pages = table[~blank].pivot(index=["participant", "scene"], columns="condition", values="score")
    expected = (pages["B"] - pages["C"]).groupby("participant").mean().mean()
    assert analysis.pairs[-1].difference == pytest.approx(expected)
    assert analysis.same_scenes == (raters == 0) == bool(analysis.anova)


@pytest.mark.parametrize(("divisor", "code"), [(15, 99), (15, -1), (1, -1), (1, 999)])
def test_a_frequent_code_for_no_answer_does_not_stretch_the_scale(long, run, divisor, code):
    table = long.assign(score=(long["score"] // divisor).mask(long.index % 7 == 0, code))
    with pytest.raises(InputError, match=f"the score {code} is off the scale"):
        run(table)


def test_scenes_that_each_show_one_condition(long, run):
    result = run(long.assign(scene=long["scene"] + long["condition"]))
    assert pytest.approx(run(long).anova[0].F) == result.anova[0].F
    assert "not-rated-together" in [finding.code for finding in result.findings]


def test_many_conditions_are_compared_in_part_and_corrected_in_full(monkeypatch):
    monkeypatch.setattr("biasaudit.studies.inference.ALL_PAIRS_UP_TO", 50)
    panel = simulate_panel(
        np.random.default_rng(0), participants=6, scenes=(1,), means=tuple(range(0, 520, 10))
    )
    (analysis,) = analyze([panel], panel.participants, NoWorse(), 5)
    assert len(analysis.pairs) == len(analysis.margin_tests) == 51 + 50
    clearest = min(analysis.pairs, key=lambda test: test.p)
    assert clearest.p_holm == pytest.approx(clearest.p * 1326) and "all 1,326 pairs" in analysis.statements[0]
    text = results_paragraph(analysis, Margin(points=5, stated=False, planned=False), simulated=True)
    assert "which covered 101 of the 1,326 pairs" in text


def test_too_many_scenes_are_averaged_only_where_they_pair_nothing(long, run, monkeypatch):
    expected = run(long).anova[0].F
    monkeypatch.setattr("biasaudit.studies.panels.MOST_ENTRIES", 50)
    result = run(long.assign(scene=long["scene"] + long["condition"]))
    assert pytest.approx(expected) == result.anova[0].F
    assert "scenes-averaged" in [finding.code for finding in result.findings]
    with pytest.raises(InputError, match="limit of their product"):
        run(long)


def test_a_misspelt_condition_is_pointed_out(long, run):
    long.loc[0, "condition"] = "AA"
    assert "Only one participant rated the condition AA." in [finding.seen for finding in run(long).findings]


def test_letter_case_does_not_make_conditions(long, run):
    table = pd.concat([long[:50], long[50:].assign(condition=long["condition"].str.lower())])
    table.loc[0, "condition"], table.loc[1, "condition"] = "A.", "\N{FULLWIDTH LATIN CAPITAL LETTER B}"
    assert run(table).analyses == run(long).analyses


@settings(max_examples=30)
@given(
    st.integers(0, 10_000),
    st.integers(1, 6),
    st.sampled_from([(1,), (3,), (1, 1), (2, 1), (5, 5)]),
    st.integers(1, 4),
    st.sampled_from([0, 0.1, 0.6]),
    st.sampled_from([1, 40, 100]),
)
def test_any_small_study_gives_finite_numbers(seed, participants, scenes, conditions, missing, step):
    rng = np.random.default_rng(seed)
    panel = simulate_panel(rng, participants=participants, scenes=scenes, means=(50,) * conditions)
    scores = np.where(rng.random(panel.scores.shape) < missing, np.nan, (panel.scores / step).round())
    # The result models refuse NaN and infinity.
    for analysis in analyze([replace(panel, scores=scores)], panel.participants, NoWorse(), 5):
        assert analysis.ratings == np.isfinite(scores).sum()
        assert all(row.F >= 0 and 0 <= row.p_corrected <= 1 for row in analysis.anova)
        assert analysis.anova or analysis.statements
        text = results_paragraph(analysis, Margin(points=5, stated=True, planned=False), simulated=True)
        assert text.endswith(".")
