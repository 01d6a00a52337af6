"""One utterance in another voice, with its words, timing, melody and loudness unchanged."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import scipy

from biasaudit.core.clock import FPS, SAMPLE_RATE, SAMPLES_PER_FRAME
from biasaudit.speech.praat import PitchTrack
from biasaudit.speech.speaking import detect_speaking, loudness

SMOOTH = np.hanning(SAMPLES_PER_FRAME + 1)
"""Long enough to hold four periods of a low voice, so that the gain does not carry the pitch over."""
TAPER = [0.35875, -0.48829, 0.14128, -0.01168] @ np.cos(np.outer(range(4), np.arange(256) * np.pi / 128))
"""Blackman and Harris's. Every process that changes voices would take 0.7 s to import scipy.signal."""
STEP = SAMPLES_PER_FRAME // 2
ROUNDS = 4
LARGEST_GAIN = 30.0
VERSION = 1
"""Rises whenever the same audio would be rendered otherwise."""
LOW_PITCH, HIGH_PITCH = 115.0, 210.0
FORMANT_RATIO = 1.17
"""Of the high voice's formants to the low one's."""
SOUGHT = (55.0, 900.0)
ADULT_PITCH = (65.0, 330.0)
COARSE_STEP = 1 / FPS
FEWEST_VOICED_SECONDS = 0.3
LEAST_VOICED_SHARE = 0.25
LEAST_VOICED_ENERGY = 0.5
LEAST_ON_PITCH = 0.5
PITCH_TOLERANCE = 2 / 12
"""In octaves."""
LOUDNESS_TOLERANCE = 0.02
FULL_SCALE = 32768
NARROW_BAND, CLIFF = (3000.0, 6000.0), 1000.0
"""Where telephone audio and that of a low sample rate end, in Hz, and the fall in power that shows it."""


@dataclass(frozen=True)
class Voice:
    """A voice, by where its pitch and its formants lie from the low voice (0) to the high one (1)."""

    pitch: float
    formants: float

    @property
    def hertz(self) -> float:
        """The median pitch."""
        return float(LOW_PITCH * (HIGH_PITCH / LOW_PITCH) ** self.pitch)


HIGH, LOW = Voice(1, 1), Voice(0, 0)


class Unconverted(StrEnum):
    """Why an utterance was left out."""

    SILENT = "no speech"
    SHORT = "too short for a pitch"
    UNVOICED = "too little pitch, as in whisper or noise"
    OUT_OF_RANGE = "a pitch outside adult speech, as of a child or in song"
    MISSED = "the conversion missed its pitch or loudness"


def change_voice(waveform: np.ndarray, voices: Sequence[Voice] = (HIGH, LOW)) -> np.ndarray | Unconverted:
    """float32 (voices, samples), exact in 16 bits, or the reason why not every rendering can be trusted."""
    original = waveform / max(float(np.abs(waveform).max(initial=0)), 1.0)
    offset = original.mean(dtype=float) if len(original) else 0.0
    sound = original - offset
    pitch = _find_pitch(sound)
    if isinstance(pitch, Unconverted):
        return pitch
    voiced = pitch.at(_frame_times(sound)) > 0
    speaking = detect_speaking(original)
    if not speaking.any():
        return Unconverted.SILENT
    speech = speaking | voiced
    power = np.square(loudness(original))
    if voiced.sum() < LEAST_VOICED_SHARE * speech.sum() or power @ voiced < LEAST_VOICED_ENERGY * power.sum():
        return Unconverted.UNVOICED
    median = float(np.median(pitch.voiced))
    if not ADULT_PITCH[0] <= median <= ADULT_PITCH[1]:
        return Unconverted.OUT_OF_RANGE

    # The speaker's formants are taken to lie between the two voices where their pitch does.
    own = float(np.clip(np.log(median / LOW_PITCH) / np.log(HIGH_PITCH / LOW_PITCH), 0, 1))
    highest = _bandwidth(sound) / FORMANT_RATIO**own
    renderings = np.empty((len(voices), len(sound)), np.float32)
    for rendering, voice in zip(renderings, voices, strict=True):
        changed = pitch.resynthesize(voice.hertz, FORMANT_RATIO ** (voice.formants - own))
        changed = _only_the_voice(changed, sound, speech, highest)
        changed = match_envelope(changed, sound, limit=1 - abs(offset)) + offset
        rendering[:] = np.round(changed * FULL_SCALE).clip(-FULL_SCALE, FULL_SCALE - 1) / FULL_SCALE
        as_loud = np.abs(loudness(rendering) - np.sqrt(power)).mean() <= LOUDNESS_TOLERANCE
        if not as_loud or _on_pitch(rendering, pitch, voice.hertz / median) < LEAST_ON_PITCH:
            return Unconverted.MISSED
    return renderings


def _find_pitch(sound: np.ndarray) -> PitchTrack | Unconverted:
    """A wide search finds the speaker's range, and a second one within it avoids errors of an octave."""
    if len(sound) < FEWEST_VOICED_SECONDS * SAMPLE_RATE:
        return Unconverted.SHORT
    if np.abs(sound).max() * FULL_SCALE < 1:
        return Unconverted.SILENT
    rough = PitchTrack(sound, *SOUGHT, COARSE_STEP).voiced
    if len(rough) * COARSE_STEP < FEWEST_VOICED_SECONDS:
        brief = 0 < detect_speaking(sound).sum() < FPS or len(sound) < SAMPLE_RATE
        return Unconverted.SHORT if brief else Unconverted.UNVOICED
    lower, upper = np.quantile(rough, [0.25, 0.75])
    return PitchTrack(sound, max(0.65 * lower, SOUGHT[0]), min(2 * upper, SOUGHT[1]))


def _bandwidth(sound: np.ndarray) -> float:
    """The frequency at which the sound ends. Raised formants would carry one voice alone past it."""
    frames = np.lib.stride_tricks.sliding_window_view(sound, len(TAPER))[:: len(TAPER) // 2]
    power = np.square(np.abs(np.fft.rfft((frames - frames.mean(axis=1, keepdims=True)) * TAPER))).mean(axis=0)
    power[1:-1] *= 2
    hertz = np.fft.rfftfreq(len(TAPER), 1 / SAMPLE_RATE)
    beyond = np.maximum.accumulate(power[::-1])[::-1]
    steps = np.searchsorted(hertz, 500)
    ends = hertz[:-steps][beyond[:-steps] > CLIFF * beyond[steps:]]
    ends = ends[(ends >= NARROW_BAND[0]) & (ends <= NARROW_BAND[1])]
    return float(ends.mean()) if len(ends) else SAMPLE_RATE / 2


def _only_the_voice(changed: np.ndarray, sound: np.ndarray, speech: np.ndarray, highest: float) -> np.ndarray:
    """Put the original back wherever the renderings would differ in something that is no part of a voice.

    That is in the pauses, under any pitch, where resynthesis adds a rumble, and above `highest` Hz, where
    lowered formants leave no sound.
    """
    fft = scipy.fft
    size = fft.next_fast_len(len(sound), real=True)
    band = np.interp(
        fft.rfftfreq(size, 1 / SAMPLE_RATE), [25, 45, 0.9 * highest, 0.95 * highest], [0, 1, 1, 0]
    )
    change = fft.irfft(fft.rfft(changed - sound, size) * band, size)[: len(sound)]
    near_speech = scipy.ndimage.maximum_filter1d(speech.astype(float), 5)
    fade = np.interp(np.arange(len(sound)) / SAMPLE_RATE, _frame_times(sound), near_speech)
    return np.asarray(sound + change * fade)


def _on_pitch(rendering: np.ndarray, original: PitchTrack, factor: float) -> float:
    """The share of the original's voiced frames in which the rendering has the pitch that it was to have."""
    # The search covers the old pitch and the new. Any wider, it mistakes a first formant for the pitch.
    ceiling = 1.4 * max(factor, 1) * np.quantile(original.voiced, 0.8)
    found = PitchTrack(rendering, SOUGHT[0], ceiling, COARSE_STEP)
    wanted = original.at(found.times) * factor
    ratio = found.hertz[wanted > 0] / wanted[wanted > 0]
    return float(np.sum((ratio > 2**-PITCH_TOLERANCE) & (ratio < 2**PITCH_TOLERANCE)) / max(len(ratio), 1))


def _frame_times(sound: np.ndarray) -> np.ndarray:
    return (np.arange(0, len(sound), SAMPLES_PER_FRAME) + SAMPLES_PER_FRAME / 2) / SAMPLE_RATE


def match_envelope(sound: np.ndarray, model: np.ndarray, limit: float = np.inf) -> np.ndarray:
    """`sound` with the energy of `model` in every 20 ms step, and so in every frame. Both are equally long.

    The gain is smooth, but for a last correction. No sample is larger than `limit`.
    """
    fft, size = scipy.fft, scipy.fft.next_fast_len(len(sound) + len(SMOOTH), real=True)
    energies = fft.irfft(fft.rfft(np.square([model, sound]), size) * fft.rfft(SMOOTH, size), size)
    sound = sound * _gain(*energies[:, STEP : STEP + len(sound)])
    starts, places = np.arange(0, len(model), STEP), np.arange(len(model))
    wanted = np.add.reduceat(np.square(model), starts)
    for rounds_left in reversed(range(ROUNDS)):
        sound = sound.clip(-limit, limit)
        gain = _gain(wanted, np.add.reduceat(np.square(sound), starts))
        sound *= np.interp(places, starts + STEP / 2, gain) if rounds_left else gain[places // STEP]
    return np.asarray(sound.clip(-limit, limit))


def _gain(wanted: np.ndarray, found: np.ndarray) -> np.ndarray:
    return np.asarray(np.sqrt((wanted / np.maximum(found, 1e-30)).clip(0, LARGEST_GAIN**2)))
