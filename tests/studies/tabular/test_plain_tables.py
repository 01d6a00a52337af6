"""The same ratings in tables of other shapes: the right result, directly or through the starter design."""

import tomllib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biasaudit.core.errors import InputError
from biasaudit.studies import analyze_study
from biasaudit.studies.design import Design
from biasaudit.studies.starter import Inquiry, Undecided
from biasaudit.studies.tabular.stimuli import match


@pytest.fixture
def expected(likert):
    return 8, [likert.groupby("system")["score"].mean().round(6).tolist()]


def test_a_dataframe_gives_what_its_file_gives(likert, run):
    assert analyze_study(likert).analyses == run(likert).analyses


def test_a_dataframes_named_index_is_a_column_and_its_row_numbers_are_not(likert, prepared, expected):
    assert (
        prepared(
            likert.pivot_table(index="participant", columns="system", values="score").add_prefix("sys ")
        ).summary
        == expected
    )
    assert prepared(likert.set_index(["participant", "clip"]).convert_dtypes()).summary == expected
    assert prepared(likert.sample(frac=1, random_state=0).astype({"system": "category"})).summary == expected
    with pytest.raises(InputError, match="the DataFrame, row 3: the score is 'x'"):
        prepared(likert.assign(score=likert["score"].astype(object).mask(likert.index == 3, "x")))
    with pytest.raises(InputError, match="no ratings"):
        prepared(pd.DataFrame())


@pytest.mark.parametrize(
    ("form", "pattern"),
    [
        ("{clip}_{system}.mp4", "{scene}_{condition}"),
        ("{system}1{clip[4]}.wav", "{condition}{scene}"),
        ("data/{clip}/{system}.wav", "{scene}/{condition}"),
        (r"C:\study\{system}\spk1\{clip}.wav", "{condition}/*/{scene}"),
        ("out/{system}/{system}_{clip}.wav", "{condition}/*_{scene}"),
        ("https://example.org/a/{system}_{clip}_f.mp4?signature=1", "{condition}_{scene}_f"),
    ],
)
def test_the_condition_inside_a_name(form, pattern, likert, prepared, expected):
    names = [form.format(**row) for row in likert.to_dict("records")]
    found = prepared(likert[["participant", "score"]].assign(file=names), then=f'pattern = "{pattern}"')
    assert found.summary == expected and found.rows["scene"].nunique() == 3
    beside = prepared(likert.drop(columns="clip").assign(file=names))
    assert beside.summary == expected and (beside.rows["scene"].nunique() == 3 or "[4]" in form)


def test_a_name_that_the_pattern_does_not_fit_is_refused_or_skipped(likert, prepared):
    table = likert[["participant", "score"]].assign(file=likert["system"] + "_" + likert["clip"] + ".wav")
    table.loc[5, "file"] = "beep.wav"
    pattern = '[columns]\npattern = "{condition}_{scene}.wav"'
    with pytest.raises(InputError, match=r"row 5: the pattern .* does not fit 'beep\.wav'"):
        prepared(table, pattern)
    assert len(prepared(table, f'skip_conditions = ["beep.wav"]\n{pattern}').rows) == 71


@given(*[st.text("abcXYZ019", min_size=1, max_size=6)] * 3)
def test_a_pattern_finds_its_fields_at_the_end_of_any_path(folder, condition, scene):
    fields = {"condition": condition, "scene": scene}
    assert match("{condition}/{scene}", f"{folder}/{condition}/{scene}.wav") == fields
    assert match("{scene}-{condition}.wav", f"{folder}\\{scene}-{condition}.WAV") == fields


def test_raters_in_columns(likert, prepared, expected):
    table = likert.pivot(index=["system", "clip"], columns="participant", values="score").reset_index()
    table = table.set_axis(
        ["Verfahren", "Auszug", "Ann", "Bob", "Cy", "Di", "Ed", "Flo", "Gus", "Hal"], axis=1
    )
    lines = 'each_column = "participant"; condition = "Verfahren"; scene = "Auszug"'
    assert prepared(table, then=lines).summary == expected


def test_criteria_are_never_compared_or_averaged_unasked(likert, prepared, expected):
    wide = likert.rename(columns={"score": "spooky"}).assign(tidy=likert["score"], rt=1000 + likert.index)
    assert prepared(wide, then='each_column = "criterion"').summary == (8, expected[1] * 2)
    long = pd.concat(
        [likert.assign(attribute="spooky"), likert.assign(attribute="tidy", score=6 - likert["score"])]
    )
    assert prepared(long, then='criterion = "attribute"').summary[1][0] == expected[1][0]


@pytest.mark.parametrize(
    ("names", "added", "lines"),
    [
        ({"participant": "rater", "clip": "subject"}, {}, 'participant = "rater"; scene = "subject"'),
        ({"participant": "who", "clip": "id"}, {}, 'participant = "who"; scene = "id"'),
        ({"participant": "who"}, {"uuid": lambda table: table.index}, 'participant = "who"'),
        ({"score": "naturalness"}, {"response": lambda table: 300 + table.index}, 'score = "naturalness"'),
        (
            {"score": "grade"},
            {"mos": lambda t: t.groupby("system")["grade"].transform("mean")},
            'score = "grade"',
        ),
        ({"system": "engine"}, {"condition": lambda table: table.index // 36}, 'condition = "engine"'),
        ({"system": "engine"}, {"model": lambda table: table["clip"] + " Eva"}, 'condition = "engine"'),
    ],
)
def test_a_name_gives_no_role_that_another_column_could_have(names, added, lines, likert, prepared, expected):
    assert prepared(likert.rename(columns=names).assign(**added), then=lines).summary == expected


def test_files_are_no_conditions_unasked(likert, prepared, expected):
    table = likert.rename(columns={"system": "engine"}).assign(clip=likert.index % 9 * 7)
    table["clip"] = table["clip"].map("{:x}z.wav".format)
    assert prepared(table, then='condition = "engine"').summary == expected


def test_two_tests_in_one_table_are_not_pooled(likert, prepared, expected):
    other = likert.assign(participant=likert["participant"] + "b", test="similarity")
    table = pd.concat([likert.assign(test="naturalness"), other])
    assert prepared(table, then='criterion = "test"').summary == (16, expected[1] * 2)


def test_a_column_for_each_scene_beside_one_of_groups(likert, prepared):
    own = likert[likert.index % 3 == likert.index // 9 % 3]
    table = own.pivot(index=["participant", "system"], columns="clip", values="score")
    table, lines = table.rename_axis(["participant", "agent"]), 'each_column = "scene"; condition = "agent"'
    assert prepared(table, then=lines).summary == prepared(own).summary


def test_a_criterion_is_not_dropped_for_sounding_like_background(likert, prepared):
    table = likert.rename(columns={"score": "natural"}).assign(familiarity=likert["score"])
    assert set(prepared(table, then='each_column = "criterion"').rows["criterion"]) == {
        "natural",
        "familiarity",
    }


def test_scenes_in_folders_above_the_condition_stay_apart(likert, prepared):
    table = likert.drop(columns="clip").assign(file=likert["clip"] + "/" + likert["system"] + "/take.wav")
    assert prepared(table).rows["scene"].nunique() == 3


def test_a_second_column_of_ratings_beside_the_score_is_named(likert, prepared):
    (finding,) = prepared(likert.assign(similarity=likert["score"])).remarks.findings
    assert finding.seen.endswith("were not used: similarity.")


def test_conditions_that_hold_a_scene_are_asked_about(likert, prepared, expected):
    table = likert.assign(system=likert["system"] + "_" + likert["clip"]).drop(columns="clip")
    assert prepared(table, then='pattern = "{condition}_{scene}"').summary == expected


def test_items_that_are_criteria_are_not_averaged(likert, prepared, expected):
    means = likert.groupby(["participant", "system"], as_index=False)["score"].mean()
    table = pd.concat([means.assign(item=name) for name in ("natural", "stiff")])
    assert prepared(table, then='criterion = "item"').summary == (8, expected[1] * 2)


@pytest.mark.parametrize(
    ("header", "added", "lines", "role"),
    [
        (["FaceGen", "Baseline", "voice C"], {"Moyenne": 3.2, "age": 30}, None, "condition"),
        (["Baseline", "Proposed", "Recorded"], {"english": [4, 5] * 4}, 'ignore = ["english"]', "condition"),
        (["No", "Low", "High"], {}, 'each_column = "condition"', "condition"),
        (["Q1", "Q2", "Q3"], {}, 'each_column = "criterion"', "criterion"),
    ],
)
def test_columns_are_compared_unasked_only_if_all_name_systems(header, added, lines, role, likert, prepared):
    table = likert.pivot_table(index="participant", columns="system", values="score").set_axis(header, axis=1)
    assert set(prepared(table.assign(**added), then=lines).rows[role]) == set(header)


def test_the_mean_beside_raters_is_no_rater(likert, prepared, expected):
    table = likert.pivot(index=["system", "clip"], columns="participant", values="score")
    table = table.rename(columns=lambda name: f"rater {name[1]}").assign(MOS=table.mean(axis=1))
    assert prepared(table, then='ignore = ["MOS"]').summary == expected


def test_marked_rows_are_asked_about(likert, prepared, expected):
    table = likert.assign(excluded=likert["participant"] == "p0")
    assert prepared(table, then='excluded = ["true"]').summary == prepared(likert[9:]).summary
    assert prepared(table, "[skip_rows]\nexcluded = []").summary == expected


@pytest.mark.parametrize(("times", "code"), [(1, 0), (1, 6), (1, 8), (19, 101)])
def test_a_frequent_value_beside_a_scale_is_left_to_the_user(times, code, likert, prepared):
    table = likert.assign(score=(likert["score"] * times).mask(likert.index % 4 == 1, code))
    assert code in set(prepared(table, then="scale = [0, 110]").rows["score"])


def test_a_numbered_refusal_is_no_score(likert, prepared):
    declined = likert.index % 4 == 1
    table = likert.assign(score=likert["score"].astype(str).mask(declined, "6 - Don't know"))
    assert (
        prepared(table, then="""missing = ["6 - Don't know"]""").summary
        == prepared(likert[~declined]).summary
    )


def test_a_file_for_each_condition(likert, prepared, expected, tmp_path):
    for system, rows in likert.groupby("system"):
        rows.assign(lab="x").to_csv(tmp_path / f"{system}.csv", index=False)
    assert prepared(sorted(tmp_path.glob("*.csv"))).summary == expected


@pytest.mark.parametrize(
    "words", [["Bad", "Poor", "Fair", "Good", "Excellent"], ["1 (not at all)", 2, 3, 4, "Fully (5)"]]
)
def test_answers_as_words(words, likert, prepared, expected):
    table = likert.assign(score=likert["score"].map(dict(enumerate(words, start=1))))
    assert prepared(table).summary == expected


def test_words_of_no_known_order_are_left_to_fill_in(likert, prepared, expected):
    words = ["mies", "schlecht", "okay", "gut", "toll"]
    table = likert.assign(score=likert["score"].map(dict(enumerate(words, start=1))))
    lines = "; ".join(f"{word} = {score}" for score, word in enumerate(words, start=1))
    assert prepared(table, then=lines).summary == expected


def test_agreement_with_no_middle_is_asked(likert, prepared):
    with pytest.raises(Undecided, match="scores are not certain"):
        prepared(likert.assign(score=np.where(likert["score"] > 3, "Agree", "Disagree")))


@pytest.mark.parametrize(
    ("times", "plus", "codes"),
    [(1, 0, [-1]), (1, 0, [9]), (1, 0, [-9, 99]), (1, -3, [-99]), (19, 0, [999]), (19, 0, [-1, -99])],
)
def test_a_frequent_code_is_never_averaged(times, plus, codes, likert, prepared):
    scores = likert["score"] * times + plus
    coded = likert.index % 5 < 3
    table = likert.assign(score=scores.mask(coded, np.resize(codes, len(scores))))
    assert prepared(table, then=f"missing = {codes}").summary == prepared(table[~coded]).summary


def test_a_scale_with_a_negative_half_is_no_code(likert, prepared):
    assert prepared(likert.assign(score=likert["score"] - 3)).rows["score"].min() == -2
    assert (
        prepared(likert.assign(score=likert["score"].replace(1, -1)), "scale = [-5, 5]").rows["score"].min()
        == -1
    )


def test_500_conditions(prepared):
    scores = np.random.default_rng(0).integers(0, 101, (6, 500))
    table = pd.DataFrame(scores).add_prefix("sys").rename_axis("listener")
    assert prepared(table).rows["condition"].nunique() == 500


def test_groups_of_participants_are_taken_only_when_named(likert, prepared):
    table = likert.assign(skill=np.where(likert["participant"] < "p4", "expert", "novice"))
    assert set(prepared(table).rows["participant_group"]) == {""}
    assert set(prepared(table, participant_group="skill").rows["participant_group"]) == {"expert", "novice"}
    table.loc[3, "skill"] = "novice"
    with pytest.raises(InputError, match="Give each participant one group"):
        prepared(table, participant_group="skill")


@pytest.fixture
def votes():
    return pd.DataFrame(
        [
            ("p1", "s1", "x", "y", "left"),
            ("p1", "s2", "y", "z", "right"),
            ("p2", "s1", "y", "x", "tie"),
            ("p2", "s2", "z", "x", "left"),
        ],
        columns=["participant", "scene", "left", "right", "choice"],
    )


def outcomes(found):
    return sorted(found.rows[["left", "right", "outcome", "weight"]].itertuples(index=False, name=None))


@pytest.mark.parametrize(
    ("choices", "weights"),
    [
        (["x", "z", "No preference", "z"], [1, 1, 1, 1]),
        (["A", "B", "Equal", "a"], [1, 1, 1, 1]),
        (["System A", "system_b", "tie (both bad)", "System A"], [1, 1, 1, 1]),
        (["Left clearly better", "Right slightly better", "They are equal", "A much better"], [2, 1, 1, 2]),
    ],
)
def test_votes_in_other_words(choices, weights, votes, prepared):
    table = votes.assign(choice=choices).rename(columns={"left": "System A", "right": "System B"})
    assert outcomes(prepared(table)) == sorted(zip("xyyz", "yzxx", [1, 0, 0.5, 1], weights, strict=True))


def test_winners_and_losers(votes, prepared):
    table = votes.drop(columns="choice").rename(columns={"left": "winner", "right": "loser"})
    assert outcomes(prepared(table)) == outcomes(prepared(votes.assign(choice="left")))


def test_sides_that_may_be_swapped_are_refused(votes, prepared):
    table = votes.assign(swapped=[True, False] * 2)
    with pytest.raises(InputError, match="'swapped' may say that the sides were swapped"):
        prepared(table)
    assert outcomes(prepared(table.assign(choice=["x", "z", "tie", "z"]))) == outcomes(prepared(votes))


def test_a_rating_of_one_system_against_another_is_a_vote(votes, prepared):
    table = votes.set_axis(["participant", "scene", "system", "other", "rating"], axis=1)
    with pytest.raises(Undecided, match=r"(?s)a second condition, in 'other'.*# choice ="):
        prepared(table.assign(rating=[-2, 2, 0, 2]))


def test_numbered_choices_are_never_guessed(votes, prepared):
    table = votes.assign(choice=[-1, 1, 0, -1])
    with pytest.raises(Undecided, match='# "-1" =\n'):
        prepared(table)
    stated = '[choices]\n"-1" = "left"\n0 = "tie"\n1 = "right"'
    assert outcomes(prepared(table, stated)) == outcomes(prepared(votes))


def test_the_design_names_and_picks_both_sides(votes, prepared):
    found = prepared(votes, 'skip_conditions = ["z"]\n[conditions]\ny = "New"')
    assert outcomes(found) == [("New", "x", 0.5, 1), ("x", "New", 1, 1)]
    paths = votes.assign(**{side: votes[side] + "/" + votes["scene"] + ".mp4" for side in ("left", "right")})
    found = prepared(paths.drop(columns="scene"), then='pattern = "{condition}/{scene}"')
    assert outcomes(found) == outcomes(prepared(votes))


@given(st.text(st.characters(codec="utf-8"), min_size=1))
def test_any_name_stays_text_in_the_starter(name):
    inquiry = Inquiry(design=Design(answers={name: 1}), columns=lambda: [name])
    with pytest.raises(Undecided) as stop:
        inquiry.ask(name, name, [f"choices.{name}"])
    written = tomllib.loads(stop.value.starter)
    assert (written["answers"], written["choices"]) == (inquiry.design.answers, {})


@pytest.mark.parametrize("who", ["participant", "Wer"])
def test_the_starter_lists_each_column_and_identifies_nobody(who, likert, prepared):
    number = likert["participant"].str[1].astype(int)
    table = likert.rename(columns={"participant": who, "system": "engine"}).assign(
        **{who: "Zebulon " + likert["participant"]},
        kontakt="zeb" + likert["participant"] + "@example.org",
        telefon=4915112340 + number,
        wohnort=np.where(number == 0, "Zebulonville", "Paris"),
        latitude=47.123,
        spitzname=np.where(number < 4, "Zeb Gan", "Zebedee"),
        upload=np.where(number < 4, "Zeb", "Zebedee") + ("/" + likert["clip"] + ".wav"),
        file="/home/zebulon/" + likert["system"] + "/" + likert["clip"] + ".wav",
    )
    with pytest.raises(Undecided) as stop:
        prepared(table, '[screening]\nexclude = ["Zebulon p0"]')
    starter = stop.value.starter
    assert not any(secret in starter.casefold() for secret in ("zeb", "4915", "4.9", "47.1"))
    assert all(f'# "{name}": ' in starter for name in table)
    assert ("(alpha, beta, gamma)" if who == "participant" else "(3 values)") in starter
    if who == "participant":
        assert (
            '"engine": 3 values, varies within a participant. Such as: "alpha", "beta", "gamma".' in starter
        )
        assert '"wohnort": 2 values, fixed for each participant.' in starter
    with pytest.raises(InputError, match="by the ids of the participants"):
        prepared(table, starter)
