"""A leak that lies only in the rhythm of a channel."""

import numpy as np
import pytest
from scipy import signal

from biasaudit.measures.leakage.spectra import BAND_STARTS, FLOOR, band_spectra
from biasaudit.measures.swap.assessment import assess_swap
from biasaudit.motion.layout import OPENFACE
from tests.made_up_windows import windows_from
from tests.measures.leakage.judging import judge

LAYOUT = OPENFACE.select(["pose_Rx", "pose_Ry"])


def trembling(rng, hertz):
    """Strong slow motion, which sets all six summaries, and a faint tremor at one frequency a window."""
    slow = signal.filtfilt(*signal.butter(4, 2, fs=25), rng.normal(size=(len(hertz), 200, 2)), axis=1)
    values = slow[:, 50:150] + 0.02 * rng.normal(size=(len(hertz), 100, 2))
    phase = np.outer(hertz, np.arange(100) / 25) + rng.random((len(hertz), 1))
    values[..., 0] += 0.012 * np.sin(2 * np.pi * phase)
    return values


@pytest.mark.parametrize("frames", [100, 60])
def test_band_shares_are_scipys_periodogram_on_the_valid_frames(frames):
    values = np.random.default_rng(0).normal(3, 2, (1, 100, 2)) * [1, 0]
    found = band_spectra(windows_from(values, ["a"], LAYOUT, valid=np.arange(100)[None] < frames))[0]
    taper = signal.get_window("hann", 2 * frames)[1::2]
    hertz, power = signal.periodogram(values[0, :frames, 0], 25, taper, nfft=100, return_onesided=False)
    shares = np.bincount(np.digitize(np.abs(hertz[:51]) + 1e-9, BAND_STARTS) - 1, power[:51])
    assert found[:-2:2] == pytest.approx(np.log(shares / shares.sum() + FLOOR), abs=1e-3)
    assert found[-2] == pytest.approx(values[0, :frames, 0].std() ** 0.5, rel=1e-4)
    assert found[1::2] == pytest.approx([np.log(FLOOR)] * len(BAND_STARTS) + [0])


def test_a_tremor_that_only_the_spectrum_shows_is_a_leak():
    rng, labels = np.random.default_rng(0), {str(number): "ab"[number % 2] for number in range(80)}
    speakers = np.arange(800) // 10
    windows = windows_from(trembling(rng, np.where(speakers % 2, 8.5, 6)), speakers, LAYOUT)
    found = judge((windows, labels), rng)
    assert (found.verdict, found.best_probe) == ("leak", "spectrum")
    assert found.balanced_accuracy > max(each.upper_bound for each in found.probes if each.name != "spectrum")


def test_the_swap_finds_a_tremor_whose_frequency_follows_the_voice():
    rng, speakers = np.random.default_rng(0), np.arange(160) // 10
    high, low = (windows_from(trembling(rng, np.full(160, hertz)), speakers, LAYOUT) for hertz in (8.5, 6))
    found = assess_swap(high, low)
    assert found.verdict == "leak" and found.balanced_accuracy > 0.75
