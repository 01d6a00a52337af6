"""The windows that two voices have in common, and their summaries."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from biasaudit.measures.leakage.coupling import correlations
from biasaudit.measures.leakage.spectra import band_spectra
from biasaudit.measures.leakage.stretches import Stretches, stretches
from biasaudit.measures.leakage.summaries import Summaries, summarize
from biasaudit.measures.swap.results import Unit
from biasaudit.motion.windows import Windows, in_both

MOST_CHANNELS = 32
"""Substitutions are counted among so many channels, those that differ most often."""
LEAST_STEP = 0.1
"""In standard deviations of a channel."""


@dataclass(frozen=True, eq=False)
class Summarized:
    """Its arrays are (2, windows, columns), with the first voice first."""

    windows: Stretches
    second: Stretches
    """They differ from the first voice's only in their values."""
    summaries: list[Summaries]

    @classmethod
    def of(cls, first: Windows, second: Windows, *, silence: bool = False) -> "Summarized":
        """Windows in which nobody speaks are kept only with `silence`."""
        voices = [each.select(~each.silent | silence) for each in map(stretches, in_both(first, second))]
        # Lips that are the loudness itself correlate at 1, but for rounding that ranks would blow up.
        summaries = [each._replace(following=each.following.round(2)) for each in map(summarize, voices)]
        return cls(voices[0], voices[1], summaries)

    def owner(self, unit: Unit) -> np.ndarray:
        return self.windows.speaker if unit == "speaker" else self.windows.recording

    @property
    def features(self) -> np.ndarray:
        return np.stack([each.features() for each in self.summaries])

    @property
    def cues(self) -> np.ndarray:
        """When the channels move, their correlations, and their band spectra.

        The first are centred on both voices together, so that the voices stay exchangeable.
        """
        both = Summaries._make(np.concatenate(each, axis=-2) for each in zip(*self.summaries, strict=True))
        course = np.split(both.course(self.windows.select(np.tile(np.arange(len(self.windows)), 2))), 2)
        coupling = [correlations(each).round(2) for each in (self.windows, self.second)]
        spectra = [band_spectra(each) for each in (self.windows, self.second)]
        return np.concatenate([course, coupling, spectra], axis=2)

    @cached_property
    def columns(self) -> np.ndarray:
        return np.concatenate([self.features, self.cues], axis=2)

    @property
    def substitutions(self) -> np.ndarray:
        """(windows, pairs of channels). How often channel A takes the place of B, less the reverse.

        The voices share their timing, so frames can be compared: in a substitution, A is higher in the first
        voice and B is lower. That shows one mouth shape standing in for another, even where both are used
        about as much as before.
        """
        valid = self.windows.valid
        first, second = self.windows.read(), self.second.read()
        step = LEAST_STEP * (first + second)[valid].std(axis=0) / 2 if valid.any() else 0
        gaps = (first - second) * valid[..., None]
        chosen = np.argsort(-(np.abs(gaps) > step).sum(axis=(0, 1)), kind="stable")[:MOST_CHANNELS]
        up, down = ((each > step)[..., chosen].astype(np.float32) for each in (gaps, -gaps))
        # The count expected by chance is subtracted, or a noisy channel would echo any change in another.
        # It is done in whole numbers: a rounding error would not change its sign with the voices.
        frames = valid.sum(axis=1, dtype=np.float32)[:, None, None]
        counts = frames * (up.mT @ down) - up.sum(axis=1)[:, :, None] * down.sum(axis=1)[:, None]
        return np.asarray(((counts - counts.mT) / frames)[:, *np.triu_indices(len(chosen), 1)])

    @property
    def aspects(self) -> np.ndarray:
        return np.stack([np.hstack(each.aspects(self.windows)) for each in self.summaries])
