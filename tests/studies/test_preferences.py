"""Pairwise votes, against logistic regression and the definitions."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from biasaudit.studies import bradley_terry
from biasaudit.studies.choice_paragraphs import vote_paragraph
from biasaudit.studies.crossed import gender_claims
from biasaudit.studies.detection import detection_tests
from biasaudit.studies.preferences import analyze_votes
from tests.studies.simulated import simulate_panel, simulate_votes


@pytest.fixture(autouse=True, scope="module")
def fewer_resamples():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bradley_terry, "RESAMPLES", (500, 500))
        yield


def drawn(seed=0, **options):
    return simulate_votes(np.random.default_rng(seed), **options)


def analyzed(votes):
    (found,) = analyze_votes(votes, set(votes["participant"]))
    return found


def by_name(found):
    return {strength.condition: strength for strength in found.strengths}


def regression(votes, **options):
    """Logistic regression on +1 for the left and -1 for the right, with the first condition at 0."""
    design = pd.get_dummies(votes["left"], dtype=float).sub(
        pd.get_dummies(votes["right"], dtype=float), fill_value=0
    )
    model = sm.GLM(votes["outcome"], design.iloc[:, 1:], sm.families.Binomial(), var_weights=votes["weight"])
    return model.fit(**options)


def test_strengths_are_those_of_a_weighted_logistic_regression():
    votes = drawn(strengths=(1, 0, -0.5, 0.2))
    votes.loc[::3, "weight"] = 2
    expected = np.r_[0, regression(votes).params]
    found = by_name(analyzed(votes))
    assert [found[f"C{n}"].log_strength.value for n in range(1, 5)] == pytest.approx(
        expected - expected.mean()
    )


def test_odds_of_ten_to_one_are_400_elo_points():
    votes = drawn(participants=11, votes_each=1, strengths=(0, 0)).assign(
        left="A", right="B", outcome=[0] + [1] * 10
    )
    found = analyzed(votes)
    assert [strength.elo.value for strength in found.strengths] == pytest.approx([1200, 800])
    assert found.head_to_head[0].p == pytest.approx(stats.binomtest(10, 11).pvalue)


@pytest.mark.filterwarnings("ignore:cov_type not fully supported")
def test_errors_come_from_participants_and_not_from_votes():
    votes = drawn(participants=60, strengths=(0.4, 0), taste=1)
    clustered = regression(
        votes, cov_type="cluster", cov_kwds={"groups": pd.factorize(votes["participant"])[0]}
    )
    once, often = analyzed(votes), analyzed(pd.concat([votes] * 4))
    (test,) = once.contrasts
    assert test.difference / test.t == pytest.approx(clustered.bse.iloc[0], rel=0.1)
    assert clustered.bse.iloc[0] > 1.5 * regression(votes).bse.iloc[0]
    assert often.strengths[0].elo.interval == pytest.approx(once.strengths[0].elo.interval)
    assert np.ptp(once.strengths[0].log_strength.interval) == pytest.approx(
        1.96 * clustered.bse.iloc[0], rel=0.15
    )


def test_the_intervals_of_few_participants_hold_their_level(monkeypatch):
    monkeypatch.setattr(bradley_terry, "RESAMPLES", (300, 300))
    rng = np.random.default_rng(0)
    studies = (simulate_votes(rng, participants=6, strengths=(0,) * 4, video=0) for _ in range(40))
    found = [
        each for votes in studies for each in analyzed(votes.assign(scene="")).strengths if each.percentiles
    ]
    assert np.mean([np.prod(each.percentiles) > 0 for each in found]) > 0.1
    assert np.mean([np.prod(each.log_strength.interval) > 0 for each in found]) < 0.07


def test_a_condition_that_never_loses_has_no_strength_and_leaves_the_others_theirs():
    votes = drawn(strengths=(0.5, 0, 0))
    votes["outcome"] = np.select([votes["left"] == "C3", votes["right"] == "C3"], [1, 0], votes["outcome"])
    found, rest = analyzed(votes), analyzed(votes.query("left != 'C3' and right != 'C3'"))
    first = found.strengths[0]
    assert (first.condition, first.tier, first.wins, first.elo) == ("C3", 1, 1, None)
    assert by_name(found)["C1"].elo == by_name(rest)["C1"].elo
    assert "C3 never lost or tied" in found.statements[0]
    assert "C3 was preferred to C1 (by 30 of 30 participants, sign test" in vote_paragraph(
        found, simulated=True
    )


def test_conditions_that_nothing_links_are_not_ranked_against_each_other():
    other = drawn(1, strengths=(1, 0)).replace({"C1": "D1", "C2": "D2"})
    found = analyzed(pd.concat([drawn(strengths=(1, 0)), other]))
    assert [strength.tier for strength in found.strengths] == [1, 1, 2, 2]
    assert [(test.first, test.second) for test in found.contrasts] == [("C1", "C2"), ("D1", "D2")]
    assert "never compared, not even through others" in found.statements[0]


def test_a_pair_that_never_met_is_compared_through_its_opponents():
    found = analyzed(drawn(strengths=(1, 0, -1)).query("left == 'C2' or right == 'C2'"))
    assert "1 pair of conditions never met" in found.statements[0]
    assert (len(found.contrasts), len(found.head_to_head)) == (3, 2)


def test_a_planted_gender_gap_is_found_and_that_of_odd_scenes_is_not():
    assert analyzed(drawn(interaction=2, participants=60)).gender_claim.verdict == "found"
    votes = drawn(3, participants=300, strengths=(0, 0), video=1.5, scenes=(5, 5))
    first = votes["outcome"].where(votes["left"] == "C1", 1 - votes["outcome"])
    assert stats.ttest_ind(*(own for _, own in first.groupby(votes["speaker_gender"]))).pvalue < 0.001
    assert analyzed(votes).gender_claim.verdict == "not found"


def test_with_two_conditions_the_gender_test_is_that_of_ratings():
    """Complete votes on one pair are ratings of 0 or 1, whose crossed test has its own known answers."""
    rng = np.random.default_rng(0)
    panel = simulate_panel(rng, participants=40, scenes=(8, 8), means=(50, 50), interaction=6)
    won = 1.0 * (panel.scores[:, :, :1] > panel.scores[:, :, 1:])
    p, s = np.indices(won.shape[:2]).reshape(2, -1)
    votes = drawn(participants=40, votes_each=16).assign(
        participant=p.astype(str), scene=s.astype(str), speaker_gender=np.array(panel.genders)[s],
        left="A", right="B", outcome=won.ravel(),
    )  # fmt: skip
    (expected,) = gender_claims([replace(panel, scores=won, conditions=("A",))])[0].tests
    (found,) = analyzed(votes).gender_claim.tests
    assert (found.F, found.df2) == pytest.approx((expected.F, expected.df2), rel=0.05)


def test_few_scenes_or_speakers_leave_gender_inconclusive():
    assert (
        "it takes 5 scenes of each gender"
        in analyzed(drawn(scenes=(4, 9), interaction=3)).gender_claim.reason
    )
    votes = drawn(interaction=3)
    assert analyzed(votes.assign(speaker=votes["speaker_gender"])).gender_claim.verdict == "inconclusive"
    assert "do not tell the scenes apart" in analyzed(votes.assign(scene="")).gender_claim.reason


@settings(max_examples=20)
@given(st.integers(0, 10_000), st.integers(1, 7), st.integers(1, 6), st.integers(2, 5))
def test_any_few_votes_give_the_same_result_with_the_sides_swapped(seed, participants, each, conditions):
    votes = drawn(seed, participants=participants, votes_each=each, strengths=tuple(range(conditions)))
    swapped = votes.assign(left=votes["right"], right=votes["left"], outcome=1 - votes["outcome"])
    found = analyzed(votes)
    assert found == analyzed(swapped[::-1])
    assert sum(strength.votes for strength in found.strengths) == 2 * len(votes)
    assert vote_paragraph(found, simulated=True).endswith(".")


def test_telling_the_reference_apart_has_an_exact_binomial_test():
    trials = pd.DataFrame({"condition": ["C1"] * 24 + ["C2"] * 24, "score": [1, 0] * 12 + [1] * 21 + [0] * 3})
    panel = replace(simulate_panel(np.random.default_rng(0)), rows=tuple(trials.index))
    guessed, told = detection_tests(trials.assign(kind="detection"), [panel])
    assert (guessed.correct, guessed.trials, guessed.p) == (12, 24, 1)
    assert (told.p, told.p_holm) == pytest.approx(np.array([2, 4]) * (1 + 24 + 276 + 2024) / 2**24)
    assert not list(detection_tests(trials.assign(kind="rating"), [panel]))
