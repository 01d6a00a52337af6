import re

import numpy as np
import pytest

from biasaudit.report.study import render_study
from biasaudit.studies import analyze_study, apa
from biasaudit.studies.analysis import analyze
from biasaudit.studies.design import NoWorse
from biasaudit.studies.headlines import headlines
from biasaudit.studies.paragraphs import results_paragraph
from biasaudit.studies.results.ratings import Margin
from tests.studies.simulated import Spreads, simulate_panel


def written(plan=None, **options):
    plan, panel = plan or NoWorse(), simulate_panel(np.random.default_rng(0), **options)
    margin = Margin(points=plan.margin or 5, stated=bool(plan.margin), planned=bool(plan.pairs))
    (analysis,) = analyze([panel], panel.participants, plan, margin.points)
    return analysis, results_paragraph(analysis, margin, simulated=False)


@pytest.mark.parametrize(
    ("p", "text"),
    [
        (0.0004, "p < .001"),
        (0.0312, "p = .031"),
        (0.04996, "p = .04996"),
        (0.0502, "p = .050"),
        (1, "p > .999"),
    ],
)
def test_p_values(p, text):
    assert apa.p_value(p) == text


def test_the_anova_is_quoted_with_corrected_degrees_of_freedom(clean):
    row = clean.anova[0].model_copy(
        update={
            "F": 83.218,
            "df1": 3,
            "df2": 48,
            "epsilon": 0.5653,
            "p_corrected": 0.02,
            "partial_eta_squared": 0.839,
        }
    )
    assert apa.anova_test(row) == "F(1.70, 27.13) = 83.22, p = .020, ε = .57, ηp² = .84"


def test_the_higher_condition_is_named_first():
    _, text = written(means=(30, 60), scenes=(3,))
    assert "C2 was rated higher than C1 (difference = " in text and "−" not in text


@pytest.mark.parametrize(
    ("options", "opening", "later"),
    [
        ({"means": (30, 60, 30)}, "C2 was rated higher than C1 and C3.", "holds beyond these clips"),
        (
            {"means": (50, 50)},
            "No difference between the conditions was found.",
            "not show that they are alike",
        ),
        (
            {"means": (10, 30, 50, 70, 90)},
            "C5 was rated higher than 4 of the 4 other conditions.",
            "nor ruled out",
        ),
        (
            {"means": (80, 50), "interaction": 25},
            "C1 was rated higher than C2, on average.",
            "by speaker gender was found",
        ),
        (
            {"means": (80, 50), "interaction": 25, "scenes": (2, 2)},
            "C1 was rated higher than C2, on average.",
            "inconclusive",
        ),
        ({"means": (50,), "interaction": 30}, "For these clips, ratings were higher for male", "was found"),
        ({"participants": 1}, "Nothing was tested: there is only one participant", ""),
    ],
)
def test_the_headline_says_what_was_found(clean, options, opening, later):
    analysis, _ = written(spreads=Spreads(video=0), **options)
    default = Margin(points=5, stated=False, planned=False)
    (sentences,) = headlines(clean.model_copy(update={"analyses": [analysis], "margin": default})).values()
    assert sentences[0].startswith(opening) and later in " ".join(sentences)


def test_the_headline_names_a_gender_for_which_no_worse_was_not_shown(clean):
    plan = NoWorse(margin=20, pairs=[("c3", "c2")])
    analysis, _ = written(plan, interaction=20, participants=100, spreads=Spreads(video=0))
    (sentences,) = headlines(clean.model_copy(update={"analyses": [analysis]})).values()
    assert "C3 was no worse than C2 overall, but that was not shown for female speakers." in sentences[-3]


def test_an_effect_that_reverses_by_gender_is_the_headline(clean):
    plan = NoWorse(margin=5, pairs=[("c2", "c1")])
    analysis, _ = written(plan, means=(50, 62), interaction=24, spreads=Spreads(video=0))
    assert analysis.anova[0].p_corrected > 0.05
    (sentences,) = headlines(clean.model_copy(update={"analyses": [analysis]})).values()
    assert sentences[0] == (
        "For these clips, the effect reversed with the speaker's gender: for female speakers, C1 was rated "
        "higher than C2; for male speakers, C2 was rated higher than C1."
    )
    assert "C2 was worse than C1 for female speakers, by more than the margin of 5." in sentences
    assert not any("No difference between" in text or "not shown to be no" in text for text in sentences)


def test_a_design_between_participants_names_no_correction_or_test_that_it_lacks(long, run):
    result = run(long[long["condition"] == long["participant"].map(lambda name: "AB"[name > "p2"])])
    assert "Games-Howell tests." in result.method and "paired tests" not in render_study(result)


def test_no_difference_is_not_called_equivalence():
    analysis, text = written(participants=400, scenes=(3,), spreads=Spreads(video=0))
    assert {test.outcome for test in analysis.margin_tests} == {"equivalent"}
    assert "condition was not significant" in text
    assert not any(claim in text for claim in ("equivalen", "noninferior", "higher"))


def test_noninferiority_is_claimed_only_where_shown():
    plan = NoWorse(margin=5, pairs=[("c3", "c2")])
    _, text = written(plan, interaction=25, participants=100, spreads=Spreads(video=0))
    assert "C3 was noninferior to C2 on the male speakers' clips" in text
    assert "C3 was worse than C2 by more than the margin on the female speakers' clips" in text


def test_two_scenes_a_gender_speak_of_these_clips_only():
    _, text = written(scenes=(2, 2), interaction=30)
    assert "interaction was significant for these clips" in text
    assert "The ANOVA speaks of these clips only." in text
    assert "in general is inconclusive: it takes 5 scenes of each gender" in text


def test_an_interaction_of_the_videos_is_not_carried_beyond_them():
    analysis, text = written(spreads=Spreads(video=10), participants=100)
    assert analysis.anova[2].p_corrected < 0.001
    assert "supports no claim about speaker gender" in text and "gender gap" not in text


def test_one_condition_is_described_by_speaker_gender(likert):
    table = likert.assign(speaker_gender=likert["system"].map({"alpha": "f"}).fillna("m"))
    table = table.assign(clip=table["system"] + table["clip"], system="only", criterion="Is it warm?")
    result = analyze_study(table, condition="system")
    assert headlines(result)["Is it warm?"][0].endswith("higher for male than for female speakers.")
    assert re.search(
        r"“Is it warm\?” were .* for female speakers and .* for male", result.analyses[0].paragraph
    )


def test_a_test_beyond_the_clips_that_was_not_run_is_not_called_negative(likert):
    assert headlines(analyze_study(likert.query("clip == 'clip0'")))["score"][-1].endswith("not be tested.")
