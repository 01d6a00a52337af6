"""Summary statistics of each window, from its valid frames only. Each channel is summarized by itself."""

from typing import NamedTuple

import numpy as np

from biasaudit.core.clock import FPS
from biasaudit.measures.leakage.panel import speaker_means
from biasaudit.measures.leakage.stretches import Stretches
from biasaudit.motion.windows import Windows

SUMMARIES = 6
SWAY_LAG = 5
SPEECH_LAGS = (0, -2, 2, -5, 5, -10, 10, -20, 20)
"""Frames by which the motion may come after the speech."""
LEVEL_WAVES, MOTION_WAVES = 12, 2
"""How many cosines over the recording weight the level, and the range and speed."""
EVEN_CHANGE = 1e-4
"""Changes that vary by less, in standard deviations of the motion, differ by rounding alone."""
DECIMALS = 10
"""Of the summaries that ignore the motion's scale. A skew or a correlation of 0 is then exactly 0."""
VALUES_AT_ONCE = 1 << 18


class Summaries(NamedTuple):
    """Each field is float32 (windows, channels). Those after `speed` ignore the motion's scale."""

    level: np.ndarray
    """The mean."""
    range: np.ndarray
    """The standard deviation."""
    speed: np.ndarray
    """The mean absolute change a second."""
    tempo: np.ndarray
    """The mean absolute change over one frame, in standard deviations."""
    sway: np.ndarray
    """The mean absolute change over 0.2 s, in standard deviations."""
    skew: np.ndarray
    stirring: np.ndarray
    """The correlation of the absolute change over one frame with the speaking mask."""
    following: np.ndarray
    """(guides, windows, channels). The correlation with time, with the speaking mask, and with the loudness
    at each of `SPEECH_LAGS`. The mask stands in for the loudness where there is no audio."""

    def features(self) -> np.ndarray:
        """The first six side by side. Roots shorten the tails, and unlike logarithms they allow a 0."""
        return np.hstack(
            [self.level, np.sqrt(self.range), np.sqrt(self.speed), self.tempo, self.sway, np.cbrt(self.skew)]
        )

    def aspects(self, windows: Stretches) -> list[np.ndarray]:
        """Level, range, speed, the rise over the recording, and the correlation with the loudness."""
        return [self.level, self.range, self.speed, self._rise(windows), self.following[2]]

    def _rise(self, windows: Stretches) -> np.ndarray:
        """Each window's term in the slope of the least-squares line through its whole recording.

        Time runs from 0 to 1, so the mean over a recording's windows is the rise from its start to its end.
        """
        recording = windows.recording_numbers

        def over_recording(values: np.ndarray) -> np.ndarray:
            return np.asarray(speaker_means(values, recording)[recording])

        if not len(windows):
            return self.level
        time = windows.numbers / windows.recording_frames[:, None]
        middle, spread, _ = standardized(time[..., None], windows.valid)
        middle -= over_recording(middle)
        level = self.level.astype(float)  # The mean of equal levels is then that very level.
        together = middle * (level - over_recording(level)) + spread * self.range * self.following[0]
        return np.asarray(together / np.maximum(over_recording(middle**2 + spread**2), 1e-12), np.float32)

    def course(self, windows: Stretches) -> np.ndarray:
        """When each channel moves: against the speech, and over the recording.

        Level, range and speed are weighted by cosines over the recording. Half a cycle shows a rise or a
        fall, a whole one a hump, and more any slow shape. Each is spread alike in recordings of any length.
        """
        parts = [*self.following, self.stirring]
        waves = np.cos(np.pi * np.outer(1 + np.arange(LEVEL_WAVES), windows.place)).astype(np.float32)
        motions = [(np.sqrt(each), MOTION_WAVES) for each in (self.range, self.speed)]
        for each, count in [*motions, (self.level, LEVEL_WAVES)]:
            parts.extend(waves[:count, :, None] * (each - np.median(each, axis=0) if len(each) else each))
        return np.hstack(parts)


def summarize(windows: Windows) -> Summaries:
    """The summaries of every window."""
    found = np.empty((SUMMARIES + 3 + len(SPEECH_LAGS), len(windows), len(windows.channels)), np.float32)
    size = max(VALUES_AT_ONCE // max(windows.valid.shape[1] * len(windows.channels), 1), 1)
    for first in range(0, len(windows), size):
        found[:, first : first + size] = _block(
            windows.select(np.arange(first, min(first + size, len(windows))))
        )
    return Summaries._make([*found[: SUMMARIES + 1], found[SUMMARIES + 1 :]])


def _block(windows: Windows) -> np.ndarray:
    valid, numbers = windows.valid, windows.frame_numbers
    level, deviation, scores = standardized(windows.read(), valid)
    step, stride = (
        (
            np.abs(scores[:, lag:] - scores[:, :-lag]),
            valid[:, lag:] & valid[:, :-lag] & (numbers[:, lag:] - numbers[:, :-lag] == lag),
        )
        for lag in (1, SWAY_LAG)
    )
    tempo, sway, skew = _mean(*step), _mean(*stride), _mean(scores * scores * scores, valid)
    stirring = _stirring(*step, windows.speaking[:, 1:]) if valid.shape[1] > 1 else 0 * level
    following = (_guides(windows) @ scores).swapaxes(0, 1)
    unscaled = np.round([tempo, sway, skew, stirring, *following], DECIMALS)
    return np.concatenate([[level, deviation, tempo * deviation * FPS], unscaled])


def _stirring(changes: np.ndarray, counted: np.ndarray, speaking: np.ndarray) -> np.ndarray:
    _, spread, scores = standardized(changes, counted)
    mask = standardized(speaking[..., None], counted)[2]
    return np.asarray(_mean(scores * mask, counted) * (spread > EVEN_CHANGE))


def _guides(windows: Windows) -> np.ndarray:
    """(windows, guides, frames). A product with standardized motion gives its correlation with each."""
    speaking, valid = windows.speaking, windows.valid
    loudness = np.where(np.isnan(windows.loudness), speaking, windows.loudness)
    signals = np.stack([windows.frame_numbers, speaking, loudness], axis=2)
    time, mask, loud = standardized(signals, valid)[2].transpose(2, 0, 1)
    most = max(SPEECH_LAGS)
    padded = np.pad(loud, ((0, 0), (most, most)))
    delayed = [padded[:, most - lag :][:, : valid.shape[1]] for lag in SPEECH_LAGS]
    return np.stack([time, mask, *delayed], axis=1) / valid.sum(axis=1)[:, None, None]


def standardized(values: np.ndarray, valid: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean, the standard deviation, and the frames in units of it, which are 0 where not valid.

    They are float64, so that equal summaries are equal in float32 too. A channel that is on or off has many
    of those, and their ranks would otherwise follow rounding errors, which differ between processors.
    """
    # Measured from a valid frame, a still channel is exactly 0. Rounding errors would depend on the number
    # of frames, and a probe would read the clip's length from them.
    origin = values[np.arange(len(values)), valid.argmax(axis=1)].astype(float)
    scores = values - origin[:, None]
    scores[~valid] = 0
    offset = _mean(scores, valid)
    scores -= offset[:, None]
    scores[~valid] = 0
    deviation = np.sqrt(_mean(scores * scores, valid))
    scores /= np.where(deviation > 0, deviation, 1)[:, None]
    return origin + offset, deviation, scores


def _mean(values: np.ndarray, counted: np.ndarray) -> np.ndarray:
    weights = counted.astype(float)
    return np.asarray((weights[:, None] @ values)[:, 0] / np.maximum(weights.sum(axis=1, keepdims=True), 1))
