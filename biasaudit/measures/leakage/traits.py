"""The set-up of each recording: the traits that can differ between groups through no fault of the source."""

import numpy as np

from biasaudit.core.clock import FPS
from biasaudit.measures.leakage.stretches import Stretches

RESOLUTIONS = {
    "length": 0.1,
    "gaps": 0.01,
    "frame_rate": 0.5,
    "speaking": 0.01,
    "pauses": 1.0,
    "opening_silence": 0.1,
    "closing_silence": 0.1,
    "bandwidth": 500.0,
    "level": 1.0,
    "dynamics": 0.5,
    "decay": 3.0,
    "noise": 1.0,
    "noise_bass": 1.0,
    "noise_treble": 1.0,
}
"""Every trait, and the precision to which it is measured and reported. Groups that are closer count as alike.

Times are in seconds, `gaps` and `speaking` are shares of the frames, and `pauses` counts those in a minute.
`speech/conditions.py` describes the last seven.
"""
FILTERED_WITH = {"noise_bass": "speech_bass", "noise_treble": "speech_treble"}
"""The color of the speech is part of the voice, so it is never compared. But where that of the background
differs, the microphone or a filter has colored the speech too, and that is what a generator hears."""
OF_THE_TRACK = ("length", "gaps", "frame_rate")
"""The others are traits of the audio, which shape the motion only if a generator made it from that audio."""


def traits_of(windows: Stretches, *, generated: bool) -> dict[str, np.ndarray]:
    """Each trait of each window's recording, as float (windows,). It is NaN where it is not known."""
    recording = windows.recording_numbers
    firsts = np.flatnonzero(np.diff(recording, prepend=-1))
    fresh, described = windows.fresh, []
    for first, stop in zip(firsts, np.r_[firsts, len(windows)][1:], strict=True):
        own, kept = slice(first, stop), fresh[first:stop]
        timing = _timing(windows.numbers[own][kept], windows.speaking[own][kept])
        described.append({**timing, **windows.conditions.get(windows.recording[first], {})})
    return {
        name: np.array([each.get(name, np.nan) for each in described])[recording]
        for name in ([*RESOLUTIONS, *FILTERED_WITH.values()] if generated else OF_THE_TRACK)
    }


def _timing(numbers: np.ndarray, speaking: np.ndarray) -> dict[str, float]:
    """From the numbers of one recording's valid frames, and whether there is speech in each."""
    frames = numbers[-1] + 1
    spoken = numbers[speaking] if speaking.any() else np.array([frames, -1])
    return {
        "length": frames / FPS,
        "gaps": 1 - len(numbers) / frames,
        "speaking": speaking.mean(),
        "pauses": np.count_nonzero(speaking[:-1] & ~speaking[1:]) / len(numbers) * FPS * 60,
        "opening_silence": spoken[0] / FPS,
        "closing_silence": (frames - 1 - spoken[-1]) / FPS,
    }
