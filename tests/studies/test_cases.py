"""Files in the shapes that people have, against results from pandas, scipy and statsmodels."""

import ast
import csv
import tomllib
from pathlib import Path

import pandas as pd
import pytest

from biasaudit.core.errors import InputError
from biasaudit.studies import analyze_study
from biasaudit.studies.starter import Undecided

FOLDER = Path(__file__).with_name("cases")
DIRECT = {
    "google-forms-grid": (10, [28.982]),
    "google-forms-repeated-questions": (10, [2.043, 6.211]),
    "hidden-reference": (8, [163.278]),
    "jspsych-likert": (8, [1.124, 5.190]),
    "jspsych-slider": (8, [48.706]),
    "likert-labels": (10, [34.320]),
    "likert-labels-numbered": (10, [34.320]),
    "many-conditions": (10, [43.478]),
    "mturk-batch": (6, [7.761]),
    "mturk-p808": (8, [75.576]),
    "pymushra-other-pages": (6, [566.736]),
    "limesurvey-german": (20, [31.700]),
    "own-sentences": (16, [125.726]),
    "p808-rotated-sentences": (12, [68.672]),
    "pymushra-bs1116": (12, [227.071]),
    "qualtrics-status-column": (12, [27.290]),
    "qualtrics-tag-ends-in-text": (24, [27.352]),
    "qualtrics-three-headers": (12, [27.664]),
    "raters-in-columns": (8, [30.820]),
    "webmushra-bs1116": (8, [44.554]),
    "webmushra-paired-comparison": (8, [7.986]),
}
THROUGH_THE_STARTER = {
    "blank-headers": (10, [17.016], '[columns]\nparticipant = "column_1"\npattern = "{scene}-{condition}"'),
    "condition-in-path": (8, [101.348], '[columns]\npattern = "{condition}/{scene}"'),
    "constant-model-column": (8, [23.719], '[columns]\ncondition = "stimuli_service"'),
    "criteria-in-columns": (8, [6.504, 3.685, 43.962], '[columns]\nparticipant = "listener_pseudonym"'),
    "header-with-gaps": (10, [22.838], '[columns]\npattern = "{scene}-{condition}.wav"'),
    "id-between-participants": (30, [9.683], '[columns]\ncondition = "group"\nparticipant = "id"'),
    "id-not-offered": (40, [2.065], '[columns]\nparticipant = "id"\nscore = "trust"'),
    "minus-one-code": (12, [159.058], "missing = [-1]"),
    "position-and-rating1": (12, [96.900], '[columns]\nscore = "rating1"\n[skip_rows]\nmaterials = "filler"'),
    "rows-hint": (6, [5.073], "[columns]\nrows_per_participant = 10"),
    "several-sheets": (10, [13.703], 'sheet = "Votes"'),
    "two-folders-name-the-system": (
        10,
        [153.030],
        '[columns]\npattern = "{condition}/{condition}/{scene}/{scene}"\n'
        '[conditions]\nreal_setA = "real"\nreal_setB = "real"',
    ),
}
"""The participants, each F, and the design. Several of the designs are starters that 0.3.0 wrote."""
VOTES = {
    "pairwise-votes": [1.0082, 0.0730, -0.0327, -1.0484],
    "pairwise-votes-strength": [1.3513, -0.0294, -0.0614, -1.2604],
}


def case(name):
    (path,) = FOLDER.glob(f"{name}.*")
    return path


@pytest.fixture
def analyzed(tmp_path):
    def analyze(name, toml=""):
        (tmp_path / "design.toml").write_text(toml, encoding="utf-8")
        return analyze_study(case(name), design=tmp_path / "design.toml")

    return analyze


def means(analysis):
    return [round(cell.mean, 3) for cell in analysis.cells]


@pytest.mark.parametrize("name", [*DIRECT, *THROUGH_THE_STARTER])
def test_each_file_gives_its_result_in_at_most_two_runs(name, analyzed):
    participants, values, *design = (DIRECT | THROUGH_THE_STARTER)[name]
    if design:
        with pytest.raises(Undecided) as stop:
            analyzed(name)
        assert not any(
            section for key, section in tomllib.loads(stop.value.starter).items() if key != "version"
        )
        with pytest.raises(Undecided):
            analyzed(name, stop.value.starter)
    result = analyzed(name, *design)
    assert {row.participants for row in result.anova} == {participants}
    assert [row.F for row in result.anova] == pytest.approx(values, abs=5e-4)
    assert not any(secret in result.model_dump_json() for secret in ("W0", "192.0", "pid0", "R_0", "rater1"))


@pytest.mark.parametrize("name", VOTES)
def test_votes_give_their_strengths(name):
    (found,) = analyze_study(case(name)).preferences
    assert [each.condition for each in found.strengths] == ["mocap", "beta", "alpha", "gamma"]
    assert [each.log_strength.value for each in found.strengths] == pytest.approx(VOTES[name], abs=5e-5)
    strongest = (0.81, 2.12) if "strength" in name else (0.51, 1.76)
    assert found.strengths[0].percentiles == pytest.approx(strongest, abs=0.04)


@pytest.mark.parametrize("name", [name for name in (*DIRECT, *VOTES) if name != "many-conditions"])
def test_a_spreadsheet_or_pandas_changes_nothing(name, prepared, tmp_path):
    with case(name).open(newline="", encoding="utf-8-sig") as file:
        rows = list(csv.reader(file, delimiter=";" if "pymushra" in name else ","))
    local = {"True": "TRUE", "False": "FALSE"}
    rows = [
        [c.replace(".", ",") if c.replace(".", "").isdigit() else local.get(c, c) for c in r] for r in rows
    ]
    with (tmp_path / "saved.csv").open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file, delimiter=";").writerows([["Our study"], [], *rows, [""] * 4])
    frame = pd.read_csv(case(name), sep=";" if "pymushra" in name else ",")
    clean, *others = (prepared(source).rows for source in (case(name), tmp_path / "saved.csv", frame))
    columns = clean.columns.difference(["file", "line"])
    for other in others:
        pd.testing.assert_frame_equal(other[columns], clean[columns])


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("id-between-participants", {"participant": "id", "condition": "group"}),
        ("id-between-participants", {"condition": "group", "rows_per_participant": 1}),
        ("constant-model-column", {"condition": "stimuli_service"}),
        ("webmushra-bs1116", {"condition": "rating_non_reference", "score": "rating_non_reference_score"}),
        ("mturk-batch", {"condition": "Input.audio_url", "score": "Answer.naturalness"}),
        ("mturk-p808", {"condition": "Answer.Q1_URL", "score": "Answer.q1"}),
        ("jspsych-slider", {"condition": "stimulus"}),
        ("google-forms-grid", {"rows_per_participant": 1}),
    ],
)
def test_naming_columns_leads_to_the_same_result(name, columns, prepared):
    expected = prepared(case(name), *THROUGH_THE_STARTER.get(name, ())[2:]).summary
    assert prepared(case(name), **columns).summary == expected


def test_sliders_are_ratings_however_they_are_worded(analyzed):
    found = {each.criterion: each for each in analyzed("qualtrics-some-criteria").analyses}
    assert list(found) == ["Competence", "Intelligence", "Kindness", "Openness", "Patience", "Warmth"]
    assert [found[name].anova[0].F for name in ("Patience", "Openness")] == pytest.approx(
        [23.486, 13.386], abs=5e-4
    )


def test_numbered_radio_buttons_are_criteria_on_items(analyzed):
    found = {each.criterion: means(each) for each in analyzed("mturk-numbered-radios").analyses}
    assert found == {"clarity": [1.667, 2.667, 2.667], "fluency": [2.833, 1.833, 2.167]}


def test_34_criteria(analyzed):
    result = analyzed("34-criteria", '[columns]\neach_column = "criterion"')
    (row,) = (row for row in result.anova if row.criterion == "natural")
    assert (len(result.analyses), row.F) == (34, pytest.approx(15.073, abs=5e-4))


def test_lists_in_cells_are_refused_with_a_way_that_works():
    with pytest.raises(InputError, match=r"ast\.literal_eval.*explode"):
        analyze_study(case("lists-in-cells"))
    table, names = pd.read_csv(case("lists-in-cells")), ["ratings", "participant_ids"]
    table = table.assign(**{name: table[name].map(ast.literal_eval) for name in names}).explode(names)
    result = analyze_study(table, participant="participant_ids", score="ratings", scene="signal")
    assert pytest.approx(300.218, abs=5e-4) == result.anova[0].F


@pytest.mark.parametrize("name", ["p808-degradation", "p808-unplayed"])
def test_p808_screens_as_its_toolkit_does(name, prepared):
    found = prepared(case(name), '[columns]\npattern = "{condition}/{scene}"').found
    reasons = [entry.reasons[0] for entry in found.screened if entry.excluded]
    assert (len(found.kept), reasons.count("failed a trapping clip")) == (7, 6)
    assert sum("did not play" in reason and "spoken sum" in reason for reason in reasons) == 3


def test_the_mid_anchor_screens_unless_many_rate_it_high(prepared):
    rule = '[screening]\nhidden_reference = "exclude"'
    found = prepared(case("mid-anchor"), rule).found
    assert len(found.kept) == 13 and all("mid anchor over 90" in e.reasons[0] for e in found.screened)
    table = pd.read_csv(case("mid-anchor"))
    table.loc[table["rating_stimulus"] == "anchor70", "rating_score"] = 95
    assert len(prepared(table, rule).found.kept) == 16


def test_pymushras_paired_comparisons(analyzed):
    assert [(test.correct, test.trials) for test in analyzed("pymushra-paired").detection] == [
        (17, 36),
        (33, 36),
    ]


def test_folders_that_a_pattern_averages_over_are_named(prepared):
    found = prepared(
        case("two-folders-name-the-system"), '[columns]\npattern = "{condition}/{scene}/{scene}"'
    )
    assert found.remarks.findings[0].seen == "The pattern averages over the folders run1, run2."


@pytest.mark.parametrize(
    ("name", "columns", "message"),
    [
        ("rows-hint", {"rows_per_participant": 2}, "same age"),
        ("rows-hint-sorted", {"rows_per_participant": 3}, "not everyone would have rated every stimulus"),
        ("id-between-participants", {"condition": "group", "rows_per_participant": 3}, "not everyone"),
        ("raters-in-columns", {"rows_per_participant": 12}, "each column is a participant"),
        ("qualtrics-status-column", {"score": "Status"}, "metadata of Qualtrics"),
    ],
)
def test_options_that_would_give_a_wrong_result_are_refused(name, columns, message, prepared):
    with pytest.raises(InputError, match=message):
        prepared(case(name), **columns)


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("qualtrics-three-headers", "Left out 1 response: marked as preview"),
        ("qualtrics-status-column", "Excluded 2 unfinished responses"),
        ("mturk-batch", "Left out 6 assignments: rejected"),
        ("pymushra-other-pages", "no rating pages (gender)"),
        ("google-forms-repeated-questions", "Each round is a condition"),
        ("likert-labels", "Words were scored from 1 to 5"),
        ("jspsych-likert", "from 0"),
    ],
)
def test_what_was_done_to_the_rows_is_said(name, note, prepared):
    assert note in prepared(case(name)).notes


def test_the_hidden_reference_is_reported_and_applied_by_one_line(prepared, tmp_path):
    offered = prepared(case("hidden-reference"))
    assert sorted(entry.reasons[0][-13:] for entry in offered.found.screened) == [
        "2 of 7 trials",
        "5 of 7 trials",
    ]
    assert len(offered.found.kept) == 8 and "hidden_reference" in offered.remarks.findings[0].remedy
    line = '[screening]\nhidden_reference = "exclude"\n'
    (tmp_path / "mushra.toml").write_text(line)
    (row,) = analyze_study(case("hidden-reference"), design=tmp_path / "mushra.toml").anova
    assert (row.participants, row.F) == (6, pytest.approx(458.804, abs=5e-4))
    assert len(prepared(case("hidden-reference"), f'skip_conditions = ["reference"]\n{line}').found.kept) == 6
    renamed = case("hidden-reference").read_text().replace("reference", "orig")
    with pytest.raises(InputError, match="Name the hidden reference"):
        prepared(renamed, line)
    assert len(prepared(renamed, line + 'reference = "orig"').found.kept) == 6


@pytest.mark.parametrize("name", ["google-forms-grid", "raters-in-columns", "qualtrics-status-column"])
def test_a_row_of_totals_is_no_answer(name, prepared):
    table = pd.read_csv(case(name))
    table.loc[len(table)] = table.sum(numeric_only=True)
    table.iloc[-1, 0] = "Total"
    found = prepared(table)
    assert found.summary == prepared(case(name)).summary and "1 summary row: Total" in found.notes


def test_qualtrics_under_its_row_of_texts(prepared):
    table = pd.read_csv(case("qualtrics-three-headers"), header=1)[1:]
    assert prepared(table).summary == prepared(case("qualtrics-three-headers")).summary


def retagged(tag):
    return case("qualtrics-tag-ends-in-text").read_text().replace("audio_text", tag, 1)


@pytest.mark.parametrize("tag", ["mean", "subject", "recipient_aware", "q_total"])
def test_a_rating_is_kept_whatever_its_tag(tag, prepared):
    assert tag in set(prepared(retagged(tag)).rows["condition"])


@pytest.mark.parametrize("tag", ["gender", "age", "input", "measure"])
def test_a_rating_with_the_tag_of_a_role_is_asked_about(tag, prepared):
    listed = f'ratings = ["ground_truth", "audio_only", "text_only", "{tag}"]'
    assert tag in set(prepared(retagged(tag), then=listed).rows["condition"])


def test_a_column_called_mean_is_left_out_only_if_it_could_be_one(prepared):
    table = pd.DataFrame({"participant": list("pqr"), "Baseline": [2, 3, 4], "Ours": [4, 5, 4]})
    assert prepared(table.assign(Mean=[3, 4, 4])).rows["condition"].nunique() == 2
    found = prepared(table.assign(Mean=[1, 3, 2]), then='each_column = "condition"')
    assert found.rows["condition"].nunique() == 3


def test_a_row_of_answers_in_words_is_no_header(prepared):
    with pytest.raises(InputError, match="line 1: this is no header"):
        prepared("Anna,good,poor\nBo,good,fair\nCarl,fair,poor\n")
