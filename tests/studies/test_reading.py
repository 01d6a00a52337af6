"""The same ratings, saved in other ways, give the same numbers."""

import shutil

import pandas as pd
import pytest

from biasaudit.core.errors import InputError
from biasaudit.studies import analyze_study, reading
from biasaudit.studies.platforms.webmushra import mend_resent


def numbers(result):
    return result.analyses, result.participants, result.screened


def resend(lines):
    """Append the rows again, with the five answers doubled, as the interface does."""
    again = [line.split(",") for line in lines[1:]]
    return lines + [",".join(cells[:6] + cells[1:]) for cells in again]


def european(lines):
    rows = [line.split(",") for line in lines]
    return [";".join(rows[0]), *(";".join([*r[:10], f"{r[10]},0", *r[11:]]) for r in rows[1:])]


SAVED = {
    "semicolons and decimal commas": european,
    "a BOM": lambda lines: ["\ufeff" + lines[0], *lines[1:]],
    "CRLF": lambda lines: [line + "\r" for line in lines],
    "upper-case header": lambda lines: [lines[0].upper(), *lines[1:]],
    "blank rows": lambda lines: [part for line in lines for part in (line, "", ",,,,")],
    "a title": lambda lines: ["Results of the study, May", "", *lines],
    "shuffled rows": lambda lines: [lines[0], *lines[:0:-2], *lines[-2:0:-2]],
    "a double submission": resend,
    "a double submission, padded by a spreadsheet": lambda lines: (
        european([line + "," * (17 - line.count(",")) for line in lines])
        + [line.replace(",", ";") for line in resend(lines)[len(lines) :]]
    ),
}


@pytest.mark.parametrize("way", SAVED)
def test_files_as_people_save_them(way, small_study, clean, tmp_path):
    for file in small_study[0].iterdir():
        (tmp_path / file.name).write_bytes("\n".join(SAVED[way](file.read_text().splitlines())).encode())
    result = analyze_study(tmp_path, design=small_study[1])
    assert numbers(result) == numbers(clean)
    assert any("count once" in note for note in result.understood) == ("double" in way)


def test_a_copied_file_counts_once_and_an_aborted_one_is_counted(small_study, clean, tmp_path):
    folder = shutil.copytree(small_study[0], tmp_path / "ratings")
    first = next(folder.iterdir())
    shutil.copy(first, folder / "copy (1).CSV")
    (folder / "aborted.csv").write_text(first.read_text().splitlines()[0])
    (folder / "._fork.csv").write_bytes(b"\0\1")
    result = analyze_study([folder, first], design=small_study[1])
    assert numbers(result) == numbers(clean)
    assert "1 file had a header and no rows." in result.understood


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("t,30,30,u,page,A,50,900,", "t,30,u,page,A,50,900,"),
        ("t,30,31,u,page,A,50,900,fine", "t,30,u,page,A,50,900,fine"),
        ("t,30,30,30,u,page,A,50,900,", "t,30,u,page,A,50,900,"),
        ("t,30,u,page,A,50,900,good, but slow", "t,30,u,page,A,50,900,good, but slow"),
    ],
)
def test_only_repeated_answers_are_mended(row, expected):
    keys = "session_test_id age session_uuid trial_id rating_stimulus rating_score rating_time rating_comment"
    assert mend_resent(keys.split(), row.split(",")) == expected.split(",")


def test_names_are_worked_out_with_no_design(small_study):
    result = analyze_study(small_study[0])
    assert [analysis.criterion for analysis in result.analyses] == ["believability", "synchronization"]
    first = result.analyses[0]
    assert first.conditions == ("m1", "m2", "real")
    assert first.scenes == ("scene1_talk", "scene2_talk", "scene3_talk", "scene4_talk")
    assert set(result.participants.genders) == {"female", "male"}
    assert first.groups == () and [row.effect for row in first.anova] == ["condition"]


def test_the_participants_gender_is_refused_as_the_speakers(rows, run):
    with pytest.raises(InputError, match="'gender' is the participant's"):
        run(rows, '[columns]\nspeaker_gender = "gender"')


def test_webmushra_with_comments_over_lines_and_pymushra(rows, run, small_study, clean, tmp_path):
    webmushra = rows.drop(columns="date").assign(rating_comment='odd,\n"very" odd')
    assert numbers(run(webmushra, design=small_study[1])) == numbers(clean)
    names = {
        "rating_score": "responses_score",
        "trial_id": "wm_id",
        "age": "questionaire_age",
        "rating_stimulus": "responses_stimulus",
        "session_uuid": "questionaire_uuid",
        "gender": "questionaire_gender",
    }
    pymushra = rows[list(names)].rename(columns=names).to_csv(sep=";")
    assert numbers(run(pymushra, design=small_study[1])) == numbers(clean)


def test_a_wide_table_of_stimuli_in_a_workbook(rows, small_study, clean, tmp_path):
    wide = rows[rows["trial_id"] != "test_page"].astype({"rating_score": int, "age": int})
    wide = wide.pivot(
        index=["session_uuid", "age", "gender"], columns="rating_stimulus", values="rating_score"
    )
    wide.reset_index().to_excel(tmp_path / "wide.xlsx", index=False)
    result = analyze_study(tmp_path / "wide.xlsx", design=small_study[1])
    assert [row.F for row in result.anova] == pytest.approx([row.F for row in clean.anova])
    assert result.participants == clean.participants


def test_wide_tables(long, run):
    expected = pytest.approx(run(long).anova[0].F)
    means = long.pivot_table(index="participant", columns="condition", values="score")
    means.loc["Mean"] = means.mean()
    assert expected == run(means.assign(age=33, name="Ada").reset_index()).anova[0].F
    assert expected == run(means.rename(columns={"C": "Model"})[:-1].reset_index()).anova[0].F
    by_scene = long.pivot(index=["participant", "scene"], columns="condition", values="score")
    assert expected == run(by_scene.reset_index().assign(shoe_size=42)).anova[0].F
    crossed = long.assign(name=long["scene"] + "_" + long["condition"])
    crossed = crossed.pivot(index="participant", columns="name", values="score").reset_index()
    with pytest.raises(InputError, match="the `pattern` of their names"):
        run(crossed)
    assert expected == run(crossed, '[columns]\npattern = "{scene}_{condition}"').anova[0].F
    assert expected == run(crossed.rename(columns=lambda name: name.replace("s", "Clip "))).anova[0].F


def test_a_wide_table_by_speaker_gender_supports_no_general_claim(run):
    lines = "".join(f"{n},{40 + n},{50 - n * n % 7},{60 + n % 3},{61 - n}\n" for n in range(9))
    (analysis,) = run(f"id,New female,New male,Old female,Old male\n{lines}").analyses
    assert (analysis.conditions, analysis.groups, len(analysis.anova)) == (
        ("New", "Old"),
        ("female", "male"),
        3,
    )
    assert analysis.gender_claim.reason == "the ratings do not tell the scenes apart"


def test_a_slip_in_a_wide_table_does_not_drop_the_column(run):
    with pytest.raises(InputError, match="line 3: the score is '4o'"):
        run("id,A,B,C\n1,50,60,10\n2,4o,65,20\n3,45,70,30\n")


def test_columns_of_any_name(long, run):
    expected = run(long).analyses
    other = long.set_axis(["Wer", "Auszug", "Verfahren", "Note"], axis=1)
    with pytest.raises(InputError, match=r'(?s)"Wer": 6 values.*"Verfahren": 3 values.*"Note"'):
        run(other)
    with pytest.raises(InputError, match="Did you mean 'Verfahren'"):
        run(other, participant="Wer", condition="Verfaren", score="Note")
    assert (
        run(other, participant="wer", condition="Verfahren", score="Note", scene="Auszug").analyses
        == expected
    )


def test_a_gender_column_that_follows_the_scene_is_used_only_when_named(long, run):
    table = long.assign(gender=long["scene"].map({"s0": "F", "s1": "m", "s2": "Female"}))
    result = run(table)
    assert result.analyses[0].groups == () and result.participants.genders == {}
    assert any("name it as speaker_gender" in note for note in result.understood)
    assert run(table.rename(columns={"gender": "Speaker gender"})).analyses[0].groups == ("female", "male")


def test_no_participant_id(rows, run, small_study, clean):
    anonymous = rows.drop(columns="session_uuid")
    with pytest.raises(InputError, match="no participant id"):
        run(anonymous)
    for size, message in ((25, "no multiple"), (52, "same stimulus twice"), (13, "counted as several")):
        with pytest.raises(InputError, match=message):
            run(anonymous, rows_per_participant=size)
    assert numbers(run(anonymous, design=small_study[1], rows_per_participant=26)) == numbers(clean)


def test_row_numbers_are_no_participant_ids(long, run):
    with pytest.raises(InputError, match="no participant id"):
        run(long.drop(columns="participant").rename_axis("ID").reset_index())


def test_ids_are_text_and_never_blank(long, run):
    assert run(long.replace({"p0": "01", "p1": "1"})).participants.total == 6
    long.loc[4, "participant"] = ""
    with pytest.raises(InputError, match="line 6: a score has no participant id"):
        run(long)


def test_one_id_in_two_files_with_other_scores_is_refused(long, tmp_path):
    long.to_csv(tmp_path / "lab1.csv", index=False)
    long.assign(score=long["score"] + 1).to_csv(tmp_path / "lab2.csv", index=False)
    with pytest.raises(InputError, match=r"lab1.csv, line \d+ and .*lab2.csv.*two people"):
        analyze_study(tmp_path)


def test_repeats_are_averaged_and_reported(long, run):
    result = run(pd.concat([long.assign(score=long["score"] + step) for step in (-1, 1)]))
    assert pytest.approx(run(long).anova[0].F) == result.anova[0].F
    assert "repeated-ratings" in [finding.code for finding in result.findings]


def test_too_much_is_refused(long, run, monkeypatch):
    with pytest.raises(InputError, match="540 conditions"):
        run(pd.concat([long] * 10).assign(condition=[f"video{number}" for number in range(540)]))
    monkeypatch.setattr(reading, "MOST_RATINGS", 50)
    with pytest.raises(InputError, match="limit of 50"):
        run(long)
