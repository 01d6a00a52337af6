"""A leak that lies only in which channels move together."""

import numpy as np
import pytest

from biasaudit.measures.leakage.coupling import MOST_CHANNELS, correlations
from biasaudit.measures.swap.assessment import assess_swap
from biasaudit.motion.layout import Channel, Layout
from tests.made_up_windows import windows_from
from tests.measures.leakage.corpora import recordings, smile_with_brows
from tests.measures.leakage.judging import judge


def windows_of(values, speakers=None, **more):
    layout = Layout(name="test", channels=[Channel(name=f"c{number}") for number in range(values.shape[2])])
    return windows_from(values, np.zeros(len(values)) if speakers is None else speakers, layout, **more)


def test_correlations_are_numpys_on_the_valid_frames_and_zero_with_a_still_channel():
    values = np.random.default_rng(0).normal(size=(3, 100, 4)) * [1, 50, 0.01, 0] + 7
    valid = np.arange(100) < np.array([[100], [60], [80]])
    for found, own, kept in zip(correlations(windows_of(values, valid=valid)), values, valid, strict=True):
        expected = np.corrcoef(own[kept, :3].T)
        assert found == pytest.approx([expected[0, 1], expected[0, 2], 0, expected[1, 2], 0, 0], abs=1e-3)


def test_too_many_channels_are_summed_and_the_last_still_counts():
    values = np.random.default_rng(0).normal(size=(40, 100, MOST_CHANNELS + 2))
    values[..., -1] = values[..., 0]
    found = correlations(windows_of(values)).mean(axis=0)[:-MOST_CHANNELS]
    assert len(found) == MOST_CHANNELS * (MOST_CHANNELS - 1) // 2
    assert found[0] == pytest.approx(0.5, abs=0.05) and np.abs(found[1:]).max() < 0.1


def test_two_channels_in_one_sum_still_show_that_they_move_together():
    values = np.random.default_rng(0).normal(size=(40, 100, MOST_CHANNELS + 2))
    values[..., -2] = values[..., 0]
    deviations = correlations(windows_of(values)).mean(axis=0)[-MOST_CHANNELS:]
    assert deviations[:3] == pytest.approx([2, 2**0.5, 1], abs=0.05)


@pytest.mark.parametrize("real", [False, True])
def test_unequal_pauses_take_the_blame_only_for_the_coupling_that_they_cause(real):
    rng = np.random.default_rng(1)

    def cue(values, speaking, first):
        values = rng.normal(size=values.shape)
        values[:, 1] = 0.8 * values[:, 1] + np.where(first if real else speaking, 0.6, -0.6) * values[:, 0]
        return values

    corpus = recordings(rng, 60, seconds=((8, 8),) * 2, talk=(0.75, 0.55), cue=cue)
    found = judge(corpus, rng, generated=True)
    assert (found.verdict, found.set_up.explains) == ("leak" if real else "inconclusive", not real)


def test_a_smile_that_comes_with_a_frown_for_one_group_is_a_leak():
    rng = np.random.default_rng(0)
    found = judge(recordings(rng, 30, seconds=((30, 30),) * 2, cue=smile_with_brows), rng, generated=True)
    assert (found.verdict, found.best_probe) == ("leak", "coupling")


def test_the_swap_finds_channels_that_move_together_in_one_voice():
    high = np.random.default_rng(0).normal(size=(120, 100, 6))
    low, speakers = high.copy(), np.arange(120) // 10
    high[..., 1], low[..., 1] = (0.97 * low[..., 1] + sign * 0.25 * low[..., 0] for sign in (1, -1))
    found = assess_swap(windows_of(high, speakers), windows_of(low, speakers))
    assert found.verdict == "leak" and found.balanced_accuracy > 0.9
