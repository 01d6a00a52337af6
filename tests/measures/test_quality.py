import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy import linalg, stats

from biasaudit.core.results import NotApplicable
from biasaudit.measures.closeness import frechet
from biasaudit.measures.quality import LIP_MEASURES, MEASURES, quality
from biasaudit.measures.results import Quality
from biasaudit.motion.layout import CHANNELS, OPENFACE
from biasaudit.stats.intervals import mean_estimate
from biasaudit.stats.permutations import gap_p_value
from tests.made_up_windows import windows_from
from tests.measures.motion import LIPS, animate, labels_of, lifelike, mouth, repadded, static

RECORDED = animate(lifelike, 6, 3)


def compare(generated, recorded=RECORDED):
    sides = {"prepared": generated, "recorded": recorded, "recorded_prepared": recorded}
    return quality(generated, labels_of(generated), seed=0, **sides)


def values_of(found, *keys):
    return [found.measure(key).overall.value for key in keys]


def test_a_copy_of_the_recordings_is_perfect():
    found = compare(replace(RECORDED))
    assert values_of(found, "dtw", "frechet", "hellinger") == pytest.approx([0] * 3, abs=1e-5)
    ratios = values_of(found, "acceleration", "jerk", "motion_ratio", "variety_ratio", "lip_sync")
    assert ratios == pytest.approx([1] * 5)
    assert all(set(row.groups) == {"female", "male"} and row.overall.interval for row in found.measures)
    assert Quality.model_validate_json(found.model_dump_json()) == found


def test_half_the_motion_upside_down():
    found = compare(replace(RECORDED, store=RECORDED.store * -0.5))
    ratios = values_of(found, "acceleration", "jerk", "motion_ratio", "variety_ratio", "lip_sync")
    assert ratios == pytest.approx([0.5] * 4 + [-1])


def test_a_still_face_scores_zero():
    found = compare(animate(static, 6, 3))
    assert values_of(found, "motion", "variety", "jerk", "lip_sync", "speech_fit") == [0] * 5


def test_known_answers_for_polynomials():
    time = np.arange(100.0) / 16

    def windows(track):
        return windows_from(
            np.tile(track[:, None], (4, 1, 1)), np.repeat(["s0", "s1"], 2), OPENFACE.select(["AU25_r"])
        )

    found = compare(windows(2 * time**3), windows(time**3 + time**2))
    acceleration = np.diff(2 * time**3, 2).sum() / np.diff(time**3 + time**2, 2).sum()
    assert values_of(found, "jerk", "acceleration") == pytest.approx([2, acceleration], rel=1e-3)
    assert values_of(found, "motion", "variety") == pytest.approx([np.std(2 * time**3), 0], abs=1e-3)
    # A third of the steps share the recording's bin.
    found = compare(windows(np.minimum(time, time[33])), windows(time))
    assert values_of(found, "hellinger") == pytest.approx([np.sqrt(1 - np.sqrt(1 / 3))])
    assert values_of(found, "lip_sync") == pytest.approx(
        [stats.pearsonr(np.minimum(time, time[33]), time)[0]]
    )


def test_variety_equals_motion_when_windows_are_independent():
    found = quality(animate(lambda loud, _, __, rng: rng.normal(size=(len(loud), 28))), {}, seed=0)
    assert values_of(found, "motion", "variety") == pytest.approx([(17 + 110) / 28] * 2, rel=0.02)


def test_frechet_agrees_with_its_textbook_formula():
    rng = np.random.default_rng(0)
    first, second = rng.normal(size=(50, 4)), rng.normal(1, 2, (50, 4)) @ rng.normal(size=(4, 4))
    weights = rng.random(50)
    a, b = (np.cov(rows.T, aweights=weights, ddof=0) for rows in (first, second))
    shift = np.average(first - second, weights=weights, axis=0)
    expected = np.sqrt(shift @ shift + np.trace(a + b - 2 * linalg.sqrtm(a @ b).real))
    assert frechet(first, second, weights) == pytest.approx(expected)


def test_intervals_and_the_gap_test_agree_with_scipy():
    values = np.array([1.0, 2.5, 2, 4, 3.1, 5, 8, 3.5, 6.2])
    assert mean_estimate(values).interval == pytest.approx(
        tuple(stats.ttest_1samp(values, 0).confidence_interval())
    )
    exact = stats.permutation_test(
        (values[:5], values[5:]),
        lambda a, b, axis: stats.ttest_ind(a, b, equal_var=False, axis=axis).statistic ** 2,
        alternative="greater",
    )
    assert gap_p_value(values, np.array(list("aaaaabbbb")), 0) == pytest.approx(exact.pvalue, abs=0.01)
    assert gap_p_value(values, np.array(list("aaaaaaabb")), 0) is None


def test_padding_changes_nothing():
    generated = animate(mouth, 6, 3)
    assert compare(generated) == compare(repadded(generated), repadded(RECORDED))


def test_lip_sync_and_liveliness_use_the_output_as_delivered():
    zeroed = animate(static, 6, 3)
    found = quality(RECORDED, {}, prepared=zeroed, recorded=RECORDED, recorded_prepared=zeroed, seed=0)
    assert found.liveliness.state == "lively" and values_of(found, "lip_sync") == pytest.approx([1])
    assert isinstance(found.measure("jerk").overall, NotApplicable)


def test_without_recordings_every_row_is_there_and_so_is_the_headline():
    found = quality(animate(mouth), {}, seed=0)
    assert [row.key for row in found.measures] == [key for key in MEASURES if key not in LIP_MEASURES]
    assert found.measure("dtw").overall.code == "no-recordings"
    assert found.headline.value == pytest.approx(1, abs=0.01)
    assert found.speech.matched > 0.99 > found.speech.mismatched > 0.5


def test_a_subset_of_channels_is_compared_on_those_it_has():
    found = compare(
        replace(RECORDED, store=RECORDED.store[:, :, :LIPS], layout=OPENFACE.select(CHANNELS[:LIPS]))
    )
    assert values_of(found, "dtw", "jerk") == pytest.approx([0, 1])
    assert found.measure("lip_sync").overall.code == "no-opening"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("speakers", "clips", "frames"), [(1, 1, 3), (1, 1, 400), (2, 1, 60), (3, 2, 30)])
def test_tiny_corpora_give_a_result(speakers, clips, frames):
    generated, recorded = (animate(g, speakers, clips, (frames, frames + 1)) for g in (mouth, lifelike))
    assert compare(generated, recorded).speakers == speakers


def test_a_sample_of_long_recordings_keeps_every_speaker_and_their_peers(monkeypatch):
    monkeypatch.setattr(sys.modules[quality.__module__], "MOST_WINDOWS", 16)
    loop = animate(
        lambda loud, *_: np.sin(np.arange(len(loud)) / 7)[:, None] * np.ones(28), 4, 1, (9000, 9001)
    )
    found = quality(loop, {}, seed=0)
    assert (found.windows, found.speakers) == (16, 4) and found.remarks[0].count == 16
    assert found.liveliness.state == "collapsed"
