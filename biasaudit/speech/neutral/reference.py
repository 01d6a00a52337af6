"""The average voice that every speaker is brought to. `studies/neutral_reference.py` makes it."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import logsumexp, softmax

FILE = Path(__file__).with_name("reference.json")


@dataclass(frozen=True, eq=False)
class Mixture:
    """A Gaussian mixture with diagonal covariances."""

    weights: np.ndarray
    means: np.ndarray
    variances: np.ndarray

    def log_likelihood(self, frames: np.ndarray) -> float:
        """The mean over `frames` (frames, columns)."""
        return float(logsumexp(self._joint(frames), axis=1).mean())

    def posteriors(self, frames: np.ndarray) -> np.ndarray:
        """(frames, components). The probability that each frame stems from each component."""
        return np.asarray(softmax(self._joint(frames), axis=1))

    def _joint(self, frames: np.ndarray) -> np.ndarray:
        distances = np.square(frames) @ (1 / self.variances).T - 2 * frames @ (self.means / self.variances).T
        constants = (np.square(self.means) / self.variances + np.log(2 * np.pi * self.variances)).sum(axis=1)
        return np.asarray(np.log(self.weights) - (distances + constants) / 2)


@dataclass(frozen=True, eq=False)
class Reference:
    """Statistics of the mel cepstra of some speakers, each warped to the average length of vocal tract."""

    mean: np.ndarray
    covariance: np.ndarray
    """Both are of the loud frames, within a speaker."""
    vowels: Mixture
    """Of the voiced frames, standardized for each speaker."""
    sounds: Mixture
    """Of all frames: the level, then the cepstra once they have a mean of 0 and the `covariance`."""


@cache
def reference() -> Reference:
    """The one that comes with biasaudit."""
    stored = json.loads(FILE.read_text(encoding="utf-8"))
    vowels, sounds = (
        Mixture(**{name: np.array(values) for name, values in stored[key].items()})
        for key in ("vowels", "sounds")
    )
    return Reference(np.array(stored["mean"]), np.array(stored["covariance"]), vowels, sounds)
