"""The student: a ridge regression that predicts a generator's motion from coarse features of the speech.

It hears when and how loudly the speaker talks, and the rough shape of the spectrum as it departs from the
speaker's own mean. The bands are too wide to show the pitch, and the mean takes the formants' place with it.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import dct

from biasaudit.generators.neutral.scope import AHEAD, Scope
from biasaudit.speech.speaking import band_power

SHAPES = 5
"""Cosines over the bands that describe the spectrum."""
LAGS = (-24, -16, -10, -6, -4, -3, -2, -1, 0, 1, 2, 3, 4, 6, 10, 16, 24)
"""The knots, in frames, of the piecewise linear filter that is learned for each feature."""
RIDGE, SMOOTHNESS = 1e-3, 0.1
"""Penalties on the weights, and on the prediction's acceleration."""
DEPTH = 1e-5
"""Bands that are further under a frame's power count as this far."""


@dataclass(frozen=True, eq=False)
class Bands:
    """An utterance's power in wide bands, and when it is speech: all that a treatment keeps of it."""

    power: np.ndarray
    """(frames, bands)."""
    speaking: np.ndarray

    @classmethod
    def of(cls, waveform: np.ndarray, speaking: np.ndarray) -> "Bands":
        return cls(band_power(waveform), speaking)


def cues(heard: Bands, scope: Scope, *, spectrum: bool) -> np.ndarray:
    """(frames, cues), all 0 in a long pause. Without the `spectrum`, they are timing and loudness alone."""
    speaking = heard.speaking.astype(float)
    total = heard.power.sum(axis=1, keepdims=True)
    loudness = np.sqrt(total) / np.maximum(scope.mean(np.sqrt(total), speaking), 1e-12)
    columns = [np.ones_like(total), np.sqrt(loudness), loudness.clip(max=4)]
    if spectrum:
        shapes = dct(np.log10(heard.power / np.maximum(total, 1e-24) + DEPTH), norm="ortho")[
            :, 1 : SHAPES + 1
        ]
        columns.append(shapes - scope.mean(shapes, speaking))
    now = np.hstack(columns) * speaking[:, None]
    around = sliding_window_view(np.pad(now, ((-LAGS[0], LAGS[-1]), (0, 0))), LAGS[-1] - LAGS[0] + 1, axis=0)
    return np.asarray(around @ _hats(scope.live)).reshape(len(now), -1)


@cache
def _hats(live: bool) -> np.ndarray:
    """(frames around, lags). The weights with which each lag averages the frames."""
    lags = [lag for lag in LAGS if lag <= AHEAD or not live]
    hats = np.array(
        [np.interp(range(LAGS[0], LAGS[-1] + 1), lags, own, right=0) for own in np.eye(len(lags))]
    )
    return np.asarray(hats.T / hats.sum(axis=1))


def fit_student(examples: Iterable[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """The weights (cues, channels). Each recording is centered first, so no speaker's mean is learned."""
    moments: np.ndarray | float = 0.0
    products: np.ndarray | float = 0.0
    frames = 0
    for given, motion in examples:
        given, bends = given - given.mean(axis=0), np.diff(given, 2, axis=0)
        moments += given.T @ given + SMOOTHNESS * bends.T @ bends
        products += given.T @ (motion - motion.mean(axis=0))
        frames += len(given)
    return np.linalg.solve(moments + RIDGE * frames * np.eye(len(np.asarray(moments))), products)
