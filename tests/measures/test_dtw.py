"""The warping itself, and all that is held against tslearn, which each worker would have to compile."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tslearn.metrics import dtw

from biasaudit.core.results import NotApplicable
from biasaudit.measures.distance import group_distance, recording_distance
from biasaudit.measures.dtw import LANES, cross_distances
from biasaudit.motion.layout import CHANNELS
from tests.measures.motion import animate, labels_of, lifelike, repadded, styled

lengths = st.lists(st.integers(1, 100), min_size=1, max_size=4).map(np.array)


@given(lengths, st.sampled_from([1e-25, 1e-3, 1, 1e25]), st.sampled_from([0, 1000]), st.integers(0, 999))
def test_agrees_with_tslearn_at_any_length_and_scale(sizes, scale, offset, seed):
    walks = np.random.default_rng(seed).normal(size=(len(sizes), 100, 2)).cumsum(axis=1)
    series = (scale * (offset + walks)).astype(np.float32)
    found = cross_distances(series, sizes)
    for channel, i, j in np.ndindex(found.shape):
        a, b = (series[each, : sizes[each], channel].astype(float) for each in (i, j))
        assert found[channel, i, j] == pytest.approx(dtw(a, b), rel=1e-5, abs=0)


def test_one_woman_and_one_man_get_the_papers_figure_and_no_test():
    windows = styled(0, speakers=2, each=4, channels=CHANNELS[-2:])
    values = windows.read().astype(float)
    expected = [
        np.mean([dtw(a, b) for a in each[:4] for b in each[4:]]) for each in np.moveaxis(values, 2, 0)
    ]
    found = group_distance(windows, labels_of(windows), seed=0)
    assert [row.between for row in found.channels] == pytest.approx(expected, rel=1e-5)
    assert found.between == pytest.approx(np.mean(expected), rel=1e-5)
    assert isinstance(found.excess, NotApplicable) and found.p_value is None and found.pairs == 16


def test_whole_recordings_are_put_together_again_and_match_tslearn():
    tracks = []

    def keep(*arguments):
        tracks.append(lifelike(*arguments).astype(np.float32).astype(float))
        return tracks[-1]

    recorded = animate(keep, speakers=1, clips=1, frames=(250, 251))
    generated = animate(keep, speakers=1, clips=1, frames=(250, 251), seed=5)
    found = recording_distance(repadded(generated), recorded, {}, seed=0)
    real, made = tracks
    for estimate, track in ((found.generated, made), (found.static, 0 * real)):
        expected = np.mean([dtw(a, b) for a, b in zip(track.T, real.T, strict=True)])
        assert estimate.value == pytest.approx(expected * np.sqrt(100 / 250)) and estimate.interval is None


def test_known_answer():
    series = np.array([[1.0, 2, 3, 0, 0], [1, 2, 2, 3, 6]])[..., None]
    assert cross_distances(series, [3, 4])[0, 0, 1] == 0
    assert cross_distances(series, [3, 5])[0, 0, 1] == 3


def test_pairs_across_lane_blocks_are_those_of_a_small_table():
    rng = np.random.default_rng(0)
    series, sizes = rng.normal(size=(2 * LANES + 7, 11, 2)), rng.integers(1, 12, 2 * LANES + 7)
    found = cross_distances(series, sizes, threads=2)
    np.testing.assert_array_equal(found[:, ::3, ::3], cross_distances(series[::3], sizes[::3], threads=1))
    assert found[1, 3, -1] == pytest.approx(
        dtw(series[3, : sizes[3], 1], series[-1, : sizes[-1], 1]), rel=1e-5
    )


def test_nan_is_refused_inside_a_series_and_ignored_past_its_end():
    series = np.array([[[1.0], [np.nan]], [[3], [3]]])
    assert cross_distances(series, [1, 1])[0, 0, 1] == 2
    with pytest.raises(ValueError, match="finite"):
        cross_distances(series, [2, 2])
    with pytest.raises(ValueError, match="length"):
        cross_distances(series, [0, 3])
