"""Exports that the made-up files do not cover."""

import json

import pandas as pd
import pytest

from biasaudit.core.errors import InputError

PATTERN = 'pattern = "{condition}/{scene}"'
WORDS = dict(enumerate(["Bad", "Poor", "Fair", "Good", "Excellent"], start=1))


@pytest.fixture
def wide(likert):
    return (
        likert.query("clip == 'clip0'")
        .pivot(index="participant", columns="system", values="score")
        .reset_index(drop=True)
    )


def means(table):
    scores = table.groupby("system")["score"].mean() if "score" in table else table.mean()
    return scores.round(6).tolist()


def qualtrics(questions, **embedded):
    """An export with three header rows, from each tag's text and answers."""
    metadata = {
        "StartDate": "2024-01-01",
        "Status": 0,
        "Finished": 1,
        "ResponseId": [f"R_{n}" for n in range(8)],
    }
    rows = pd.DataFrame(metadata | {tag: answers for tag, (_, answers) in questions.items()} | embedded)
    texts = [
        "Start Date",
        "Response Type",
        "Finished",
        "Response ID",
        *(q[0] for q in questions.values()),
        *embedded,
    ]
    ids = [json.dumps({"ImportId": "QID1" if tag in questions else tag}) for tag in rows]
    return pd.concat([pd.DataFrame([texts, ids], columns=rows.columns), rows]).to_csv(index=False)


def test_a_qualtrics_matrix_among_other_questions(wide, prepared):
    matrix = {f"Q3_{n}": (f"How natural? - {name}", wide[name].map(WORDS)) for n, name in enumerate(wide, 1)}
    others = {
        "Q1": ("What is your gender?", [1, 2] * 4),
        "Q4_Page Submit": ("Timing - Page Submit", range(8)),
    }
    found = prepared(qualtrics(others | matrix, bonus=range(8)))
    assert found.summary == (8, [means(wide)]) and set(found.rows["condition"]) == set(wide)


def test_single_qualtrics_questions(wide, prepared):
    questions = {name: (f"How natural is {name}?", wide[name]) for name in wide}
    export = qualtrics({"english": ("How good is your English?", [4, 5] * 4), **questions})
    assert prepared(export, then='ignore = ["english"]').summary == (8, [means(wide)])
    crossed = {
        f"Q{quality}{name}": (f"How {quality} is voice {name}?", wide[name])
        for quality in ("natural", "clear")
        for name in wide
    }
    assert prepared(qualtrics(crossed)).summary == (8, [means(wide)] * 2)


def test_questions_that_differ_in_an_adjective_are_not_compared_unasked(wide, prepared):
    questions = {
        f"Q{n}": (f"How {word} is the voice?", wide["beta"]) for n, word in enumerate(["spooky", "tidy"])
    }
    assert prepared(qualtrics(questions), then='each_row = "criterion"').rows["criterion"].nunique() == 2


@pytest.mark.parametrize(
    ("tag", "text", "criteria", "starter"),
    [
        ("{n}_Q{k}", "{name} - How {0} is it?", ("natural", "stiff"), False),
        ("Q{n}{k}", "Video {n}: how {0} is it?", ("natural", "stiff"), False),
        ("Q{n}{k}", "{n}{k}. How {0} was it?", ("funny", "stiff"), False),
        ("{name}_{0}", "How {0} was it?", ("funny", "stiff"), False),
        ("Q{n}_{k}", "Video {n} - {0}", ("Natural", "Warm"), False),
        ("{n}_Q2_{k}", "{name} - Rate the video - {0}", ("Animacy", "Rapport"), True),
        ("Q{n}_{k}", "Rate the video. - {0}", ("The gestures matched the speech", "It was stiff"), True),
        ("{name}_{k}", "Rate {name} - {0}", ("Dead:Alive", "Still:Moving"), True),
    ],
)
def test_the_criteria_of_a_survey_are_never_taken_for_conditions(
    tag, text, criteria, starter, wide, prepared
):
    questions = {}
    for n, name in enumerate(wide, start=1):
        for k, word in enumerate(criteria, start=1):
            places = {"n": n, "k": k, "name": name}
            questions[tag.format(word, **places)] = text.format(word, **places), wide[name]
    assert prepared(qualtrics(questions), then='each_row = "criterion"' if starter else None).summary == (
        8,
        [means(wide)] * 2,
    )


def test_grids_that_say_nothing_get_no_likely_reading(wide, prepared):
    grids = {f"Q{k}_{n}": (f"Q{k}_{n}", wide[name]) for k in (1, 2) for n, name in enumerate(wide, start=1)}
    assert prepared(qualtrics(grids), then='each_row = "condition"').summary == (8, [means(wide)] * 2)


def test_checks_orders_and_questionnaires_beside_a_matrix(wide, prepared):
    matrix = {f"Q3_{n}": (f"How natural? - {name}", wide[name]) for n, name in enumerate(wide, start=1)}
    traits = {
        f"Q4_{n}": (f"I see myself as - {word}", wide["beta"])
        for n, word in enumerate(["calm", "shy", "bold", "tidy"])
    }
    check = {"Q3_4": ("How natural? - Please select 2", [2] * 8)}
    found = prepared(
        qualtrics(matrix | traits | check, condition=[1, 2] * 4), then='ignore = ["condition", "Q3_4"]'
    )
    assert found.summary == (8, [means(wide)])
    (finding,) = found.remarks.findings
    assert finding.code == "questions-left-out" and "I see myself as [calm]" in finding.seen


@pytest.mark.parametrize(
    "tag", ["old_version", "high_resolution", "how_do_you", "sc1", "audio_text", "level"]
)
def test_no_tag_drops_a_qualtrics_question(tag, wide, prepared):
    questions = {name: ("How natural is this?", wide[name]) for name in wide}
    export = qualtrics(questions | {tag: ("How natural is this?", wide["beta"]), "typed": ("Age", range(8))})
    export = export.replace('QID1""}"\n', 'QID1_TEXT""}"\n')
    found = prepared(export)
    assert set(found.rows["condition"]) == {*wide, tag} and not found.remarks.findings


def test_a_grid_in_unknown_words_is_asked_about_beside_a_known_one(wide, prepared):
    words = dict(enumerate(["mies", "mies", "okay", "gut", "gut"], start=1))
    grids = {f"Q1_{n}": (f"How natural? - {name}", wide[name]) for n, name in enumerate(wide)}
    answers = [words[n % 5 + 1] for n in range(8)]
    grids |= {f"Q2_{n}": (f"Wie warm? - {name}", answers) for n, name in enumerate(wide)}
    assert len(prepared(qualtrics(grids), then="mies = 1; okay = 2; gut = 3").summary[1]) == 2


def test_qualtrics_codes_that_skip_a_number_get_a_warning(wide, prepared):
    questions = {name: ("How natural?", wide[name].replace({3: 4, 4: 5, 5: 6})) for name in wide}
    assert "skip a number: 1, 2, 4, 5" in prepared(qualtrics(questions)).remarks.findings[0].seen
    scores = "[answers]\n" + "".join(f"{code} = {n}\n" for n, code in enumerate([1, 2, 4, 5, 6], 1))
    found = prepared(qualtrics(questions), scores)
    assert found.summary == (8, [means(wide)]) and not found.remarks.findings


@pytest.mark.parametrize(("column", "lines"), [("condition", None), ("Group", 'condition = "Group"')])
def test_a_condition_in_embedded_data_makes_the_videos_scenes(column, lines, wide, prepared):
    videos = {f"Q{n}": ("How natural?", wide[name]) for n, name in enumerate(wide)}
    export = qualtrics({"Q9": ("What is your age?", range(20, 28)), **videos}, **{column: ["new", "old"] * 4})
    rows = prepared(export, then=lines).rows
    assert (rows["criterion"].nunique(), rows["scene"].nunique()) == (1, 3)
    assert set(rows["condition"]) == {"new", "old"}


def test_choices_are_refused_and_ranks_pointed_out(wide, prepared):
    with pytest.raises(InputError, match="a row per vote"):
        prepared(qualtrics({f"Q{n}": (f"Which is better in pair {n}?", [1, 2] * 4) for n in range(3)}))
    ranks = {f"Q1_{n}": (f"Rank the videos - Video {n}", wide[name]) for n, name in enumerate(wide)}
    assert [finding.code for finding in prepared(qualtrics(ranks)).remarks.findings] == ["ranks"]


def test_a_form_that_is_sent_once_for_each_clip(likert, prepared):
    table = likert.set_axis(["Your name", "Sentence heard", "System heard", "How natural is it?"], axis=1)
    lines = 'participant = "Your name"; condition = "System heard"; scene = "Sentence heard"'
    assert prepared(table.assign(Timestamp="3/4/2024"), then=lines).summary == (8, [means(likert)])


@pytest.mark.parametrize(
    "answer",
    [
        lambda score: score,
        lambda score: {str(button): button == score for button in range(1, 6)},
        lambda score: {"label": f"{WORDS[score]} - as the template words it"},
    ],
)
def test_the_answers_of_a_crowd_form(answer, likert, prepared):
    forms = [{"natural": answer(score), "comment": "fine"} for score in likert["score"]]
    clips = "https://example.org/" + likert["system"] + "/" + likert["clip"] + ".wav"
    references = "https://example.org/reference/" + likert["clip"] + ".wav"
    table = pd.DataFrame(
        {"WorkerId": likert["participant"], "Input.reference": references, "Input.url": clips}
    )
    in_json = table.assign(**{"Answer.taskAnswers": [json.dumps([form]) for form in forms]})
    for export in (in_json, table.join(pd.json_normalize(forms).add_prefix("Answer."))):
        assert prepared(export, then=PATTERN).summary == (8, [means(likert)])
    with pytest.raises(InputError, match=r"row 0: Answer\.taskAnswers is not one form"):
        prepared(table.assign(**{"Answer.taskAnswers": "[{"}))


def test_one_person_with_two_responses_is_one_participant(wide, prepared):
    questions = {name: (f"How natural is {name}?", wide[name]) for name in wide}
    assert prepared(qualtrics(questions, PROLIFIC_PID=[*"abcdee", "", ""])).summary[0] == 7


@pytest.mark.parametrize("headings", ["codes", "text", "both"])
def test_limesurvey(headings, wide, prepared):
    fields = {
        ("id", "Response ID"): range(8),
        ("submitdate", "Date submitted"): ["2024-01-01"] * 7 + [""],
        ("lastpage", "Last page"): [2] * 7 + [1],
        ("startlanguage", "Start language"): "en",
        ("seed", "Seed"): range(100, 108),
        ("use", "How often do you use voice assistants?"): [1, 2] * 4,
        **{
            (f"nat[{name}]", f"How natural? [{name}]"): wide[name].map(
                "AO0{}".format if headings == "codes" else WORDS
            )
            for name in wide
        },
        ("interviewtime", "Total time"): 31.5,
        ("natTime", "Question time: nat"): [3, 4] * 4,
    }
    form = {"codes": "{0}", "text": "{1}", "both": "{0}. {1}"}[headings]
    found = prepared(pd.DataFrame({form.format(*names): values for names, values in fields.items()}))
    assert found.summary == (7, [means(wide[:7])])


def test_a_table_that_starts_like_limesurveys_keeps_its_first_ratings(wide, prepared):
    start = pd.DataFrame({"id": range(8), "date": "2024-01-01", "order": [1, 2] * 4, "lang": "en"})
    assert prepared(start.join(wide.set_axis(list("ABC"), axis=1))).summary == (8, [means(wide)])


def test_a_google_grid_whose_rows_are_criteria(wide, prepared, tmp_path):
    grids = {f"{name} [{quality}]": wide[name] for name in wide for quality in ("natural", "clear")}
    table = pd.DataFrame({"Zeitstempel": "04.03.2024 09:19", **grids})
    copies = [tmp_path / "form.csv", tmp_path / "form (1).csv"]
    for path in copies:
        table.to_csv(path, index=False)
    assert prepared(copies, then='each_row = "criterion"').summary == (8, [means(wide)] * 2)


def test_an_assignment_with_several_clips(likert, prepared):
    pages = likert.pivot(index=["participant", "clip"], columns="system", values="score").reset_index()
    table = pd.DataFrame({"HITId": pages["clip"], "WorkerId": pages["participant"], "WorkTimeInSeconds": 4})
    for number, name in enumerate(["alpha", "beta", "gamma"], start=1):
        table[f"Input.audio{number}"] = f"https://example.org/{name}/" + pages["clip"] + ".wav"
        table[f"Answer.rating{number}"] = pages[name]
    assert prepared(table, then=PATTERN).summary == (8, [means(likert)])


def test_p808_leaves_out_the_assignment_that_fails_a_gold_clip(prepared):
    clips = {f"Answer.Q{n}_URL": name for n, name in enumerate(["c01_f1.wav", "gold.wav", "c02_f1.wav"], 1)}
    answers = {"Answer.q1": [2, 5, 3], "Answer.q2": [4, 3, 5], "Answer.q3": [4, 1, 5]}
    inputs = {"Input.gold_clips": "gold.wav", "Input.gold_clips_ans": 5}
    table = pd.DataFrame({"WorkerId": ["a", "a", "b"], **inputs, **clips, **answers})
    found = prepared(table, '[columns]\npattern = "{condition}_{scene}"')
    assert found.summary == (2, [[2.5, 4.5]]) and "Left out 2 ratings" in found.notes
    with pytest.raises(InputError, match="other than absolute or degradation category rating"):
        prepared(table.assign(**{"Answer.q1_order": "pr"}))


@pytest.fixture
def jspsych(likert):
    stimuli = "model_" + likert["system"] + "/" + likert["clip"] + ".wav"
    screens = {"trial_type": "audio-slider-response", "trial_index": likert.index % 9 * 2}
    return pd.DataFrame(
        {**screens, "time_elapsed": likert.index, "stimulus": stimuli, "response": likert["score"]}
    )


def test_jspsych_runs_are_participants_while_they_are_in_order(jspsych, likert, prepared):
    assert prepared(jspsych).summary == (8, [means(likert)])
    with pytest.raises(InputError, match="no participant id"):
        prepared(jspsych.sort_values("stimulus"))


def test_jspsych_buttons_and_orders_are_asked_about(jspsych, likert, prepared):
    for table, lines in (
        (jspsych.assign(trial_type="audio-button-response"), 'pages = ["audio-button-response"]'),
        (jspsych.assign(condition=likert.index // 36), 'ignore = ["condition"]'),
    ):
        assert prepared(table, then=lines).summary == (8, [means(likert)])


def test_jspsych_clips_in_html_with_two_tasks_and_practice(jspsych, likert, prepared):
    table = jspsych.assign(
        stimulus='<audio src="' + jspsych["stimulus"] + '">', subject=likert["participant"]
    )
    tasks = [table.assign(task=task, phase="main") for task in ("natural", "stiff")]
    table = pd.concat([table[:3].assign(task="natural", phase="practice", response=5), *tasks])
    assert prepared(table, '[skip_rows]\nphase = "practice"', then='criterion = "task"').summary == (
        8,
        [means(likert)] * 2,
    )


def test_a_jspsych_questionnaire_is_about_the_clip_before_it(jspsych, likert, prepared):
    clips = jspsych.assign(trial_type="audio-keyboard-response", response="null")
    answers = [json.dumps({"Q0": score}) for score in likert["score"]]
    pages = jspsych.assign(
        trial_type="survey-likert", trial_index=clips["trial_index"] + 1, stimulus="", response=answers
    )
    assert prepared(pd.concat([clips, pages]).sort_index(kind="stable")).summary == (8, [means(likert)])


def test_webmushras_likert_and_spatial_pages(likert, prepared, tmp_path):
    table = likert.set_axis(["email", "trial_id", "stimuli", "stimuli_rating"], axis=1).assign(
        session_test_id="t"
    )
    assert prepared(table).summary == (8, [means(likert)])
    scales = table.rename(columns={"stimuli_rating": "stimuli_rating1"}).assign(
        stimuli_rating2=likert["score"]
    )
    assert prepared(scales).summary == (8, [means(likert)] * 2)
    with pytest.raises(InputError, match="spatial"):
        prepared(table.rename(columns={"stimuli_rating": "position_x"}))
    table.to_csv(tmp_path / "lms.csv", index=False)
    mushra = table.rename(columns={"stimuli": "rating_stimulus", "stimuli_rating": "rating_score"})
    mushra.to_csv(tmp_path / "mushra.csv", index=False)
    with pytest.raises(InputError, match="different kinds of answer"):
        prepared([tmp_path / "lms.csv", tmp_path / "mushra.csv"])
