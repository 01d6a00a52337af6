import logging

import pytest

from biasaudit.core.errors import InputError
from biasaudit.studies import analyze_study
from tests.studies.simulated import write_study


def of(rows, number):
    return rows["session_uuid"] == f"simulated-{number:02}"


def checks(rows):
    return rows["rating_stimulus"].str.contains("attn_check")


def outcomes(result):
    return sorted((entry.excluded, *entry.reasons) for entry in result.screened)


def test_careless_participants_are_listed_and_can_be_found(tmp_path, caplog):
    folder, design = write_study(tmp_path, participants=6, scenes_per_gender=1, careless=True)
    with caplog.at_level(logging.INFO, "biasaudit"):
        result = analyze_study(folder, design=design)
    assert outcomes(result) == [
        (False, "answered faster than the clips last on 4 of 4 pages"),
        (True, "failed 1 of 1 attention check"),
    ]
    (excluded,) = [entry.participant for entry in result.screened if entry.excluded]
    assert (
        f"Excluded: {excluded} ({folder / 'result_subjective_evaluation_simulated-01.csv'}, line"
        in caplog.text
    )
    assert excluded not in result.analyses[0].cells[0].means
    assert (result.participants.total, result.anova[0].participants) == (6, 5)
    assert [case.anova[0].participants for case in result.sensitivity] == [6, 4]
    assert "of the usual time" in outcomes(analyze_study(folder))[0][1]


def test_an_attention_check_allows_three_points(rows, run):
    for number, answer in ((1, "30"), (2, "24"), (3, "31"), (4, "")):
        rows.loc[of(rows, number) & checks(rows), "rating_score"] = answer
    assert run(rows).participants.analyzed == 6
    assert run(rows, "[screening]\ncheck_tolerance = 4").participants.analyzed == 7
    assert run(rows, "[screening]\nfailed_checks_allowed = 1").participants.analyzed == 8
    rows.loc[checks(rows), "rating_score"] = "100"
    with pytest.raises(InputError, match="excludes every participant"):
        run(rows)


def test_the_tolerance_shrinks_with_the_scale(run):
    table = "id,A,B,attn_check_2\n1,1,4,2\n2,2,5,2\n3,3,4,2\n4,1,3,4\n"
    assert outcomes(run(table)) == [(True, "failed 1 of 1 attention check")]


def test_unmoved_sliders_are_flagged_or_excluded(rows, run):
    rows.loc[of(rows, 1) & ~checks(rows), "rating_score"] = "100"
    rows.loc[of(rows, 2) & rows["trial_id"].str.endswith("believability"), "rating_score"] = "100"
    reasons = ["never moved a slider", "never moved a slider for believability"]
    assert outcomes(run(rows)) == [(False, reason) for reason in reasons]
    assert outcomes(run(rows, '[screening]\nunmoved = "exclude"')) == [(True, reason) for reason in reasons]


def test_a_conclusion_that_rests_on_an_exclusion_is_shown(run):
    table = "id,A,B\n" + "".join(f"p{n},{60 + n},{50 - n % 3}\n" for n in range(6)) + "Ada,0,100\n"
    result = run(table, '[screening]\nexclude = ["ada"]')
    (case,) = result.sensitivity
    changes = {change.question: (change.reported, change.otherwise) for change in case.changes}
    assert changes["A against B"] == ("A higher", "not significant")
    assert case.anova == run(table).anova
    assert "screening-matters" in [finding.code for finding in result.findings]
    assert "ada" not in result.model_dump_json().casefold()


def test_participants_are_summed_up_without_their_own_words(long, run):
    number = long["participant"].str[1].astype(int)
    genders = ["F", "woman", "Homme", "non-binary", "I am Ada", ""]
    people = run(long.assign(age=(20 + 2 * number).replace(30, 1990), gender=[genders[n] for n in number]))
    people = people.participants
    assert people.genders == {"female": 2, "male": 1, "non-binary": 1, "another answer": 1, "not given": 1}
    assert (people.ages_given, people.age_mean, people.age_sd) == pytest.approx((5, 24, 10**0.5))


def test_pseudonyms_do_not_follow_ids(long, run):
    renamed = long.replace({f"p{number}": f"z{9 - number}" for number in range(6)})
    assert run(renamed).analyses == run(long).analyses
