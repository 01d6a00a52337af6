"""Lip reading on simulated mouths whose sounds are known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d
from sklearn.metrics import roc_auc_score

from biasaudit.core.results import NotApplicable
from biasaudit.measures.lip_reading import _mean_auc, read_lips
from biasaudit.measures.quality import lip_quality
from biasaudit.motion.layout import Channel, Layout
from biasaudit.motion.vocabulary import ARKIT
from tests.measures.motion import labels_of
from tests.measures.talking import LETTERS, MOUTH, mouth_windows, shapes


def means(windows, letters=LETTERS):
    scores = read_lips(windows, letters)
    return np.nanmean(scores.reading), np.nanmean(scores.closures)


@pytest.fixture(scope="module")
def good():
    return means(mouth_windows(shapes()))


def test_a_mouth_that_shapes_each_sound_is_read_and_closes(good):
    assert good[0] > 0.95 and good[1] > 0.8


def test_a_mouth_that_only_follows_loudness_reads_worse(good):
    windows = mouth_windows(shapes())
    jaw = windows.loudness[:, :, None] * (np.array(MOUTH.names) == "jawOpen")
    reading, closures = means(mouth_windows(jaw))
    assert reading < good[0] - 0.15 and closures < good[1] - 0.3


def test_a_late_mouth_reads_worse(good):
    reading, closures = means(mouth_windows(np.roll(shapes(), 10, axis=1)))
    assert reading < 0.6 and abs(closures) < 0.15


def test_a_mouth_without_closures_loses_them(good):
    reading, closures = means(mouth_windows(shapes(closing=False)))
    assert closures < 0.2 and 0.8 < reading < good[0]


def test_stillness_and_noise_are_at_chance():
    assert means(mouth_windows(0 * shapes() + 0.3)) == (0.5, 0)
    noise = gaussian_filter1d(np.random.default_rng(1).random(shapes().shape), 1, axis=1)
    assert means(mouth_windows(noise)) == pytest.approx((0.5, 0), abs=0.06)


def test_channels_of_unknown_meaning_are_read_as_well(good):
    mixed = shapes() @ np.random.default_rng(0).normal(size=(len(MOUTH), 40))
    layout = Layout(name="rig", channels=tuple(Channel(name=f"c{n}", part="face") for n in range(40)))
    reading, closures = means(mouth_windows(mixed, layout))
    assert reading == pytest.approx(good[0], abs=0.03) and closures > 0.7


def test_frames_without_data_are_not_read(good):
    values = shapes()
    values[:, 50:] = 9
    windows = mouth_windows(values)
    assert means(replace(windows, valid=windows.valid & (np.arange(100) < 50)))[0] > 0.95


def test_a_single_voice_is_read_across_its_recordings():
    windows = mouth_windows(shapes())
    scores = read_lips(replace(windows, speaker=np.full(len(windows), "one")), LETTERS)
    assert scores.speakers == ["one"] and scores.reading[0] > 0.95


def test_no_mouth_or_too_few_letters_give_no_figure():
    brows = ARKIT.select(["browInnerUp"])
    assert read_lips(mouth_windows(shapes()[:, :, :1], brows), LETTERS) is None
    rows = lip_quality(mouth_windows(shapes()).select(np.arange(2)), LETTERS, {}, 0)
    assert all(isinstance(row.overall, NotApplicable) for row in rows)


def test_the_area_under_the_curve_is_that_of_scikit_learn():
    rng = np.random.default_rng(0)
    sound, evidence = rng.choice([0, 2, 5], 60), rng.integers(0, 5, (60, 7)) / 5
    expected = np.mean([roc_auc_score(sound == each, evidence[:, each]) for each in (0, 2, 5)])
    assert _mean_auc(evidence, sound) == pytest.approx(expected)


def test_lips_that_are_worse_for_one_group_show_as_a_gap():
    values = shapes()
    windows = mouth_windows(values)
    assert all(row.gap_p_value > 0.05 for row in lip_quality(windows, LETTERS, labels_of(windows), 0))
    men = windows.owner % 2 == 1
    values[men] += np.random.default_rng(0).normal(0, 0.4, values[men].shape)
    reading, _ = lip_quality(mouth_windows(values), LETTERS, labels_of(windows), 0)
    assert reading.gap_p_value < 0.01 and reading.groups["male"].value < reading.groups["female"].value
