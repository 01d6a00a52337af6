"""Pitch and resynthesis by Praat. This is the only module that imports parselmouth, which is GPL-3.0."""

import threading
import warnings
from typing import Any

import numpy as np

from biasaudit.core.clock import SAMPLE_RATE

PITCH_STEP = 0.01
_SEED_LOCK = threading.Lock()
"""Praat has one random generator for the whole process."""


class PitchTrack:
    """The pitch of a waveform, sought from `floor` to `ceiling` Hz. It needs three periods of the floor."""

    def __init__(
        self,
        waveform: np.ndarray,
        floor: float,
        ceiling: float,
        step: float = PITCH_STEP,
        rate: int = SAMPLE_RATE,
    ) -> None:
        import parselmouth

        self._sound: Any = parselmouth.Sound(waveform.astype(float), rate)
        self._pitch: Any = self._sound.to_pitch_ac(step, floor, pitch_ceiling=ceiling)
        self.times: np.ndarray = self._pitch.xs()
        self.hertz: np.ndarray = self._pitch.selected_array["frequency"]
        """0 where the sound is not voiced."""

    @property
    def voiced(self) -> np.ndarray:
        """The pitch of the voiced steps alone."""
        return np.asarray(self.hertz[self.hertz > 0])

    def at(self, times: np.ndarray) -> np.ndarray:
        """The pitch of the step nearest to each time."""
        return np.asarray(self.hertz[np.searchsorted((self.times[1:] + self.times[:-1]) / 2, times)])

    def resynthesize(self, median: float, formant_factor: float) -> np.ndarray:
        """The sound with this median pitch and its formants scaled, by "Change gender". The length stays."""
        import parselmouth
        from parselmouth import praat

        with _SEED_LOCK, warnings.catch_warnings(action="ignore", category=parselmouth.PraatWarning):
            praat.run("random_initializeWithSeedUnsafelyButPredictably (1)")
            sound = praat.call([self._sound, self._pitch], "Change gender", formant_factor, median, 1.0, 1.0)
        samples = sound.values[0, : self._sound.n_samples]
        return np.pad(samples, (0, self._sound.n_samples - len(samples)))
