"""The price of treatments whose effect is known."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d

from biasaudit.measures.price import price
from biasaudit.motion.layout import OPENFACE
from tests.made_up_windows import windows_from

RNG = np.random.default_rng(0)
LOUDNESS, OTHER = gaussian_filter1d(RNG.random((2, 36, 100)), 2, axis=2).astype(np.float32)
NOISE = RNG.normal(0, 0.02, LOUDNESS.shape)


def windows(lips):
    speakers, layout = np.arange(36) // 3, OPENFACE.select(["AU25_r"])
    return windows_from(5 * lips[:, :, None], speakers, layout, loudness=LOUDNESS)


def test_a_shift_costs_nothing():
    found = price(windows(LOUDNESS), windows(LOUDNESS + 0.2), 0)
    assert [found.motion_kept, found.fit_kept, found.jitter, found.likeness.value] == pytest.approx(
        [1] * 4, abs=1e-3
    )
    assert found.flaws == ()


@pytest.mark.parametrize(
    ("lips", "flaws"),
    [
        (LOUDNESS / 2, ("stillness",)),
        (LOUDNESS + NOISE, ("noise",)),
        (0.6 * LOUDNESS + 0.8 * OTHER, ("deafness",)),
        (OTHER, ("deafness", "unlikeness")),
        (0 * LOUDNESS, ("stillness", "deafness", "unlikeness")),
    ],
)
def test_each_way_to_cheat_is_flagged(lips, flaws):
    assert price(windows(LOUDNESS), windows(lips), 0).flaws == flaws


def test_the_figures_are_those_of_their_definitions():
    lips = 0.5 * (LOUDNESS + NOISE)
    found = price(windows(LOUDNESS), windows(lips), 0)
    old, new = ((each - each.mean(axis=1, keepdims=True)).reshape(12, -1) for each in (LOUDNESS, lips))
    assert found.likeness.value == pytest.approx(
        np.mean([np.corrcoef(*pair)[0, 1] for pair in zip(old, new, strict=True)])
    )
    assert found.motion_kept == pytest.approx(new.std(axis=1).mean() / old.std(axis=1).mean(), rel=1e-4)
    assert found.jitter == pytest.approx(
        np.abs(np.diff(lips, 2)).sum() / np.abs(np.diff(LOUDNESS, 2)).sum(), rel=1e-3
    )
