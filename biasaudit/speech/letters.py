"""Which letters are said in English speech, and when, by a recognizer's CTC output."""

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from biasaudit.speech.features import DEFAULT_MODEL, loading

if TYPE_CHECKING:
    from biasaudit.speech.network import Recognizer


class Letters(NamedTuple):
    """Parallel arrays, with an item for each letter, in the order in which a recording says them."""

    speaker: np.ndarray
    recording: np.ndarray
    frame: np.ndarray
    """The frame's number in the recording."""
    letter: np.ndarray
    """A capital, an apostrophe, or "|" between words."""


class LetterFinder:
    """Runs wav2vec2-base-960h. Nothing is fetched or loaded until it is needed."""

    model = DEFAULT_MODEL

    def __init__(self, device: str = "auto") -> None:
        self.device = device

    def __call__(self, waveform: np.ndarray) -> dict[str, np.ndarray]:
        """For each letter in a short waveform: the `letter`, its `frame` at 25 fps and its `confidence`.

        This is greedy CTC decoding: take the likeliest token every 20 ms, and keep the first of each run.
        Words are separated by the letter "|".
        """
        probabilities = self._recognizer(waveform)
        best = probabilities.argmax(axis=1)
        tokens = np.array(self._recognizer.tokens)[best]
        is_letter = np.char.str_len(tokens) == 1  # The other tokens are such as "<pad>".
        steps = np.flatnonzero(is_letter & (np.diff(best, prepend=-1) != 0))
        return {"letter": tokens[steps], "frame": steps // 2, "confidence": probabilities[steps, best[steps]]}

    @cached_property
    def _recognizer(self) -> "Recognizer":
        from biasaudit.speech.network import Recognizer

        with loading(self.model):
            return Recognizer(self.model, self.device)
