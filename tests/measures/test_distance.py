from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from biasaudit.auditing.motion_words import worded
from biasaudit.core.results import NotApplicable
from biasaudit.measures import distance, paired
from biasaudit.measures.distance import group_distance, recording_distance
from biasaudit.motion.layout import CHANNELS, OPENFACE
from tests.made_up_windows import windows_from
from tests.measures.motion import animate, cut_to, labels_of, lifelike, repadded, static, styled

TWO = CHANNELS[-2:]


def measure(windows, groups=("female", "male")):
    return group_distance(windows, labels_of(windows, groups), seed=0)


def levels(values):
    """One speaker for each value, who holds it for a whole window. DTW is then 10 times a difference."""
    speakers = np.array([f"s{index:03}" for index in range(len(values))])
    return windows_from(
        np.array(values)[:, None, None] * np.ones((1, 100, 1)), speakers, OPENFACE.select(TWO[:1])
    )


def test_known_answer_for_the_excess():
    found = measure(levels([0, 4, 1, 6]))
    assert (found.between, found.within) == pytest.approx((45, 15))
    assert found.excess.value == pytest.approx((45 - 15) / 35)
    assert found.p_value == pytest.approx(1 / 3, abs=0.03)


def test_three_groups_of_unequal_size_weigh_the_same():
    values = np.array([0, 5, 9, 1, 7, 8, 3])
    found = measure(levels(values), "abc")
    gaps = 10 * np.abs(np.subtract.outer(values, values))
    between = [gaps[a::3, b::3].mean() for a, b in combinations(range(3), 2)]
    within = np.mean([20, 20, 10])
    assert [pair.between for pair in found.group_pairs] == pytest.approx(between)
    assert found.within == pytest.approx(within)
    assert found.excess.value == pytest.approx((np.mean(between) - within) / (gaps.sum() / 42))


def test_a_talkative_speaker_weighs_no_more():
    windows = styled(0, speakers=4, each=2, channels=TWO, style=1)
    talkative = windows.select(np.r_[np.tile([0, 1], 9), 2:8])
    assert measure(talkative).between == pytest.approx(measure(windows).between)


def test_moving_less_lowers_the_raw_distance_and_not_the_excess():
    windows = styled(0, speakers=12, each=3, channels=TWO, style=0.3, effect=2)
    full, faint = measure(windows), measure(replace(windows, store=windows.store * 0.1))
    assert full.p_value < 0.01 and full.excess.interval[0] > 0
    assert full.channels[1].excess > 0.3 > full.channels[0].excess
    assert faint.between == pytest.approx(full.between / 10, rel=1e-4)
    assert (faint.excess.value, faint.p_value) == pytest.approx((full.excess.value, full.p_value), rel=1e-4)


def test_personal_styles_alone_are_rarely_significant():
    found = [
        measure(styled(seed, speakers=10, each=2, channels=TWO, style=2, frames=20)) for seed in range(100)
    ]
    assert sum(result.p_value <= 0.05 for result in found) <= 10
    assert sum(result.excess.interval[0] <= 0 <= result.excess.interval[1] for result in found) >= 90


def test_neither_padding_nor_clip_length_counts():
    windows = styled(1, speakers=12, each=3, channels=TWO)
    uneven = cut_to(windows, np.repeat([40, 100] * 6, 3))
    assert measure(uneven) == measure(repadded(uneven)) == measure(cut_to(windows, [40] * 36))


def test_a_still_face_and_a_single_group_say_why():
    still = measure(levels([2] * 6))
    assert still.between == 0 and still.excess.code == "windows-alike"
    assert measure(levels([1, 2]), ["female"]).code == "one-group"


@pytest.mark.parametrize("speakers", [4, 30])
def test_past_the_limit_windows_are_sampled_and_it_says_so(monkeypatch, speakers):
    monkeypatch.setattr(distance, "MOST_WINDOWS", 12)
    windows = styled(0, speakers=speakers, each=6, channels=TWO)
    found = measure(windows)
    assert found.sampled and found.pairs <= 66 and "sample by speaker" in worded(found).notes[0]
    assert found == measure(windows) and found.speakers["male"] == found.speakers["female"]


def test_the_static_agent_equals_its_baseline_on_the_channels_that_it_has():
    recorded, still = animate(lifelike, 3, 2), animate(static, 3, 2)
    found = recording_distance(
        replace(still, store=still.store[:, :, -2:], layout=OPENFACE.select(TWO)), recorded, {}, seed=0
    )
    assert found.generated.value == pytest.approx(found.static.value)
    assert [row.channel for row in found.channels] == list(TWO) and found.recordings == 6
    strangers = replace(still, recording=np.char.add(still.recording, "x"))
    assert isinstance(recording_distance(strangers, recorded, {}, seed=0), NotApplicable)


def test_an_hour_long_recording_is_warped_in_a_bounded_sample_of_pieces(monkeypatch):
    monkeypatch.setattr(paired, "MOST_CELLS", 1_000_000)
    ones = windows_from(np.ones((1000, 100, 1)), np.full(1000, "s"), OPENFACE.select(TWO[:1]))
    ones = replace(ones, recording=np.full(1000, "r"), start=90 * np.arange(1000))
    found = recording_distance(replace(ones, store=3 * ones.store), ones, {}, seed=0)
    assert found.generated.value == pytest.approx(20) and found.sampled
    assert found.remarks[0].count / found.remarks[0].whole == pytest.approx(0.016, abs=0.001)
