from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from biasaudit.studies.anova import main_anova
from biasaudit.studies.crossed import effect_on_new_scenes, gender_claims
from tests.studies.scenarios import Scenario, anova_p, at_random, rates
from tests.studies.simulated import Spreads, simulate_panel


def mean_square(frame, factors, df):
    """The textbook mean square of the highest interaction of `factors`. Scenes `s` are nested in `g`."""
    effect, nested = frame["y"], ["g"] * ("s" in factors)
    for factor in factors:
        others = [name for name in factors if name != factor] + nested
        cell = effect.groupby([frame[name] for name in (*factors, *nested)]).transform("mean")
        effect = cell - (
            cell.groupby([frame[n] for n in others]).transform("mean") if others else cell.mean()
        )
    return (effect**2).sum() / df


def test_f_is_the_quasi_f_of_the_mean_squares():
    spreads = Spreads(video=12, scene=12, participant_by_cell=10)
    panel = simulate_panel(np.random.default_rng(0), participants=10, spreads=spreads, interaction=8)
    p, s, c = np.indices(panel.scores.shape).reshape(3, -1)
    frame = pd.DataFrame({"p": p, "s": s, "c": c, "g": s // 5, "y": panel.scores.ravel()})
    gender, interaction = gender_claims([panel])[0].tests
    for test, effect, scene, df, scene_df in (
        (gender, "g", "s", 1, 8),
        (interaction, "cg", "cs", 2, 16),
        (effect_on_new_scenes(panel), "c", "cs", 2, 16),
    ):
        error = (
            mean_square(frame, "p" + effect, 9 * df)
            + mean_square(frame, scene, scene_df)
            - mean_square(frame, "p" + scene, 9 * scene_df)
        )
        assert pytest.approx(mean_square(frame, effect, df) / error) == test.F


def test_with_participants_who_agree_it_is_welchs_test_of_scenes():
    spreads = Spreads(participant_by_cell=0, page=0, noise=0)
    panel = simulate_panel(np.random.default_rng(1), scenes=(5, 9), means=(50, 50), spreads=spreads)
    gain = (panel.scores[:, :, 0] - panel.scores[:, :, 1]).mean(axis=0)
    welch = stats.ttest_ind(gain[:5], gain[5:], equal_var=False)
    claim = gender_claims([panel])[0]
    test, contrast = claim.tests[1], claim.contrasts[-1]
    assert (test.F, test.df2, test.p) == pytest.approx((welch.statistic**2, welch.df, welch.pvalue))
    assert contrast.interval == pytest.approx(tuple(welch.confidence_interval()))


def test_a_planted_interaction_is_found():
    assert rates(Scenario("", {"interaction": 15, "scenes": (12, 12)}), 40, seed=0)[1] >= 0.95


@pytest.mark.parametrize("kept", [None, at_random])
def test_videos_that_differ_fool_the_anova_and_not_the_claim(kept):
    studies = 300
    anova, claims = rates(Scenario("", kept=kept), studies, seed=1)
    assert anova > 0.2
    assert claims <= 0.05 + 2 * (0.05 * 0.95 / studies) ** 0.5


def test_the_calibrations_anova_is_the_products():
    panel = simulate_panel(np.random.default_rng(2))
    assert anova_p(panel) == pytest.approx(main_anova(panel, [])[0][2].p_corrected)


@pytest.mark.parametrize("scenes", [(2, 2), (4, 20), (9, 9, 4)])
def test_under_five_scenes_of_any_gender_is_inconclusive(scenes):
    (claim,) = gender_claims([simulate_panel(np.random.default_rng(3), scenes=scenes, interaction=60)])
    assert (claim.verdict, claim.tests) == ("inconclusive", ())
    assert tuple(claim.units.values()) == scenes


def test_scenes_of_one_speaker_count_once():
    panel = simulate_panel(np.random.default_rng(4), scenes=(10, 10), interaction=30)
    assert gender_claims([panel])[0].verdict == "found"
    (claim,) = gender_claims([replace(panel, speakers=panel.genders)])
    assert (claim.verdict, claim.unit, claim.units) == ("inconclusive", "speaker", {"female": 1, "male": 1})
    paired = replace(panel, speakers=tuple(str(index // 2) for index in range(20)))
    averaged = replace(
        panel,
        scores=panel.scores.reshape(30, 10, 2, 3).mean(axis=2),
        **{name: getattr(panel, name)[::2] for name in ("scenes", "genders", "speakers")},
    )
    assert gender_claims([paired])[0].tests[1].p == pytest.approx(gender_claims([averaged])[0].tests[1].p)


def test_one_correction_covers_all_criteria():
    rng = np.random.default_rng(5)
    claims = gender_claims([simulate_panel(rng, interaction=20), simulate_panel(rng)])
    smallest = min((test for claim in claims for test in claim.tests), key=lambda test: test.p)
    assert smallest.p_holm == pytest.approx(4 * smallest.p)


def test_a_lenient_participant_who_skips_ratings_moves_nothing():
    panel = simulate_panel(np.random.default_rng(6), participants=8)
    scores = panel.scores.copy()
    scores[0, :4, 0] = np.nan
    lenient = scores + 40 * (np.arange(8) == 0)[:, None, None]
    first, second = (gender_claims([replace(panel, scores=s)])[0].tests[1] for s in (scores, lenient))
    assert first.p == pytest.approx(second.p, rel=1e-4)
