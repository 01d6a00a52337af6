"""One recording in other voices, with its words, timing, melody and loudness unchanged.

Praat changes the pitch and the formants. The rest of this module removes what that changes besides, since a
generator that reacted to such a side effect would be blamed for reacting to the voice.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import scipy

from biasaudit.core.clock import FPS, SAMPLE_RATE
from biasaudit.speech.audio import resample
from biasaudit.speech.envelope import match_envelope, raise_peaks
from biasaudit.speech.praat import PITCH_STEP, PitchTrack
from biasaudit.speech.speaking import detect_speaking, loudness

MAN_PITCH, WOMAN_PITCH = 115.0, 210.0
MIDDLE_PITCH = MAN_PITCH * (WOMAN_PITCH / MAN_PITCH) ** 0.5
FORMANT_RATIO = 1.17
"""Of a typical woman's formants to a typical man's."""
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
LOWEST_BAND_EDGE, CLIFF = 3000.0, 1000.0
"""A sound's band ends where, above this frequency in Hz, its power falls by this factor within 500 Hz."""
BLACKMAN_HARRIS = [0.35875, -0.48829, 0.14128, -0.01168]
"""Every process that changes voices would take 0.7 s to import that window from scipy.signal."""
LONGEST_DELAY, DELAY_PERIOD = 0.006, 700.0
"""The all-pass filter's group delay is a sine over frequency, of this amplitude in s and period in Hz."""
PASSAGE = 30 * FPS
"""A long recording is converted in passages of about this many frames, which bounds the memory."""


@dataclass(frozen=True)
class Voice:
    """A voice to give to a recording."""

    pitch: float
    """The median, in Hz."""
    formants: float
    """Where they lie on a logarithmic scale from a typical man's (0) to a typical woman's (1)."""


class Unconverted(StrEnum):
    """Why an utterance was left out."""

    SILENT = "no speech"
    SHORT = "too short for a pitch"
    UNVOICED = "too little pitch, as in whisper or noise"
    OUT_OF_RANGE = "a pitch outside adult speech, as of a child or in song"
    MISSED = "the conversion missed its pitch or loudness"


class Renderings(NamedTuple):
    """A recording in each of several voices."""

    waveforms: np.ndarray
    """float32 (voices, samples), exact in 16 bits."""
    kept: list[tuple[int, int]]
    """The first frame and the stop of each passage that could not be converted, and keeps its own voice."""


def change_voice(
    waveform: np.ndarray, voices: Sequence[Voice], rate: int = SAMPLE_RATE
) -> Renderings | Unconverted:
    """The whole recording in each voice, or the reason why most of its speech could not be converted."""
    original = _within_full_scale(waveform)
    at_clock_rate = resample(original, rate, SAMPLE_RATE)
    speaking = detect_speaking(at_clock_rate)
    waveforms, kept = np.empty((len(voices), len(original)), np.float32), []
    lost = Counter[Unconverted]()
    for start, stop in pairwise(_passage_edges(loudness(at_clock_rate))):
        samples = slice(start * rate // FPS, stop * rate // FPS if stop < len(speaking) else None)
        passage = _Passage.of(original[samples], rate)
        found = passage if isinstance(passage, Unconverted) else passage.in_voices(voices)
        if isinstance(found, Unconverted):
            lost[found] += speaking[start:stop].sum()
            kept.append((start, stop))
            found = _in_16_bits(original[samples])
        waveforms[:, samples] = found
    if lost and 2 * lost.total() >= speaking.sum():
        return lost.most_common(1)[0][0]
    return Renderings(waveforms, kept)


def middle_voice(waveform: np.ndarray) -> np.ndarray | Unconverted:
    """16 kHz speech halfway between a man's voice and a woman's.

    Treatments that release 0.3.0 saved were fitted to exactly this rendering, so it must not change.
    """
    passage = _Passage.of(_within_full_scale(waveform), SAMPLE_RATE)
    if isinstance(passage, Unconverted):
        return passage
    voice = Voice(MIDDLE_PITCH, 0.5)
    edges = passage.band_edges()
    edges = edges[edges <= 6000]
    highest = (edges.mean() if len(edges) else SAMPLE_RATE / 2) / FORMANT_RATIO**passage.formants
    rendering = _in_16_bits(passage.blend(passage.resynthesize(voice), highest) + passage.offset)
    return rendering if passage.is_rendered(rendering, voice) else Unconverted.MISSED


@dataclass(frozen=True, eq=False)
class _Passage:
    """Speech that has an adult's pitch."""

    sound: np.ndarray
    """The samples, less their mean, which is `offset`."""
    offset: float
    rate: int
    pitch: PitchTrack
    speech: np.ndarray
    """bool (frames,). Where it is spoken or voiced."""
    loudness: np.ndarray

    @classmethod
    def of(cls, original: np.ndarray, rate: int) -> "_Passage | Unconverted":
        offset = original.mean(dtype=float) if len(original) else 0.0
        sound, at_clock_rate = original - offset, resample(original, rate, SAMPLE_RATE)
        pitch = _find_pitch(sound, rate)
        if isinstance(pitch, Unconverted):
            return pitch
        speaking, loud = detect_speaking(at_clock_rate), loudness(at_clock_rate)
        if not speaking.any():
            return Unconverted.SILENT
        voiced = pitch.at(_frame_times(len(speaking))) > 0
        speech, power = speaking | voiced, np.square(loud)
        if (
            voiced.sum() < LEAST_VOICED_SHARE * speech.sum()
            or power @ voiced < LEAST_VOICED_ENERGY * power.sum()
        ):
            return Unconverted.UNVOICED
        if not ADULT_PITCH[0] <= np.median(pitch.voiced) <= ADULT_PITCH[1]:
            return Unconverted.OUT_OF_RANGE
        return cls(sound, offset, rate, pitch, speech, loud)

    @property
    def formants(self) -> float:
        """The speaker's own, which are taken to lie between a man's and a woman's where their pitch does."""
        place = np.log(np.median(self.pitch.voiced) / MAN_PITCH) / np.log(WOMAN_PITCH / MAN_PITCH)
        return float(np.clip(place, 0, 1))

    def in_voices(self, voices: Sequence[Voice]) -> np.ndarray | Unconverted:
        """float32 (voices, samples). All have the same bandwidth, and the same highest and lowest sample."""
        edges = self.band_edges()
        bandwidth = edges[edges < edges[0] + 1000].mean() if len(edges) else self.rate / 2
        highest = bandwidth * FORMANT_RATIO ** min(0, *(each.formants - self.formants for each in voices))
        changed = self.blend(_disperse(np.array([*map(self.resynthesize, voices)]), self.rate), highest)
        trough, peak = np.min(changed), np.max(changed)
        matched = [raise_peaks(each, trough, peak, self.rate) for each in changed]
        renderings = _in_16_bits(np.add(matched, self.offset))
        return renderings if all(map(self.is_rendered, renderings, voices)) else Unconverted.MISSED

    def resynthesize(self, voice: Voice) -> np.ndarray:
        return self.pitch.resynthesize(voice.pitch, FORMANT_RATIO ** (voice.formants - self.formants))

    def band_edges(self) -> np.ndarray:
        """The frequencies at which the power falls off a cliff, as in telephone or compressed audio."""
        size = 2 * round(0.008 * self.rate)
        taper = BLACKMAN_HARRIS @ np.cos(np.outer(range(4), np.arange(size) * np.pi / (size // 2)))
        frames = np.lib.stride_tricks.sliding_window_view(self.sound, size)[:: size // 2]
        spectra = np.fft.rfft((frames - frames.mean(axis=1, keepdims=True)) * taper)
        power = np.square(np.abs(spectra)).mean(axis=0)
        power[1:-1] *= 2
        hertz = np.fft.rfftfreq(size, 1 / self.rate)
        beyond = np.maximum.accumulate(power[::-1])[::-1]
        steps = np.searchsorted(hertz, 500)
        edges = hertz[:-steps][beyond[:-steps] > CLIFF * beyond[steps:]]
        return np.asarray(edges[edges >= LOWEST_BAND_EDGE])

    def blend(self, changed: np.ndarray, highest: float) -> np.ndarray:
        """`changed` (..., samples) at the original's loudness, and the original where there is no voice.

        That is in the pauses, under any pitch, where resynthesis adds a rumble, and above `highest` Hz, where
        lowered formants leave no sound.
        """
        fft, sound = scipy.fft, self.sound
        size = fft.next_fast_len(len(sound), real=True)
        corners = [25, 45, 0.9 * highest, 0.95 * highest]
        band = np.interp(fft.rfftfreq(size, 1 / self.rate), corners, [0, 1, 1, 0])
        change = fft.irfft(fft.rfft(changed - sound, size) * band, size)[..., : len(sound)]
        near_speech = scipy.ndimage.maximum_filter1d(self.speech.astype(float), 5)
        fade = np.interp(np.arange(len(sound)) / self.rate, _frame_times(len(near_speech)), near_speech)
        return match_envelope(sound + change * fade, sound, 1 - abs(self.offset), self.rate)

    def is_rendered(self, rendering: np.ndarray, voice: Voice) -> bool:
        """Whether it is as loud as the original, and has the new pitch in most voiced frames."""
        rendering = resample(rendering, self.rate, SAMPLE_RATE)
        if np.abs(loudness(rendering) - self.loudness).mean() > LOUDNESS_TOLERANCE:
            return False
        factor = voice.pitch / np.median(self.pitch.voiced)
        # The search covers the old pitch and the new. Any wider, it mistakes a first formant for the pitch.
        ceiling = 1.4 * max(factor, 1) * np.quantile(self.pitch.voiced, 0.8)
        found = PitchTrack(rendering, SOUGHT[0], ceiling, COARSE_STEP)
        wanted = self.pitch.at(found.times) * factor
        ratio = found.hertz[wanted > 0] / wanted[wanted > 0]
        on_pitch = (ratio > 2**-PITCH_TOLERANCE) & (ratio < 2**PITCH_TOLERANCE)
        return bool(on_pitch.sum() / max(len(ratio), 1) >= LEAST_ON_PITCH)


def _passage_edges(loud: np.ndarray) -> list[int]:
    """The frames at which passages begin and end. Each cut lies in the quietest moment near an even one."""
    even = np.linspace(0, len(loud), max(round(len(loud) / PASSAGE), 1) + 1).astype(int)
    smooth, reach = scipy.ndimage.uniform_filter1d(loud, 5), PASSAGE // 6
    cuts = [int(at - reach + smooth[at - reach : at + reach].argmin()) for at in even[1:-1]]
    return [0, *cuts, len(loud)]


def _find_pitch(sound: np.ndarray, rate: int) -> PitchTrack | Unconverted:
    """A wide search finds the speaker's range, and a second one within it avoids errors of an octave."""
    if len(sound) < FEWEST_VOICED_SECONDS * rate:
        return Unconverted.SHORT
    if np.abs(sound).max() * FULL_SCALE < 1:
        return Unconverted.SILENT
    at_clock_rate = resample(sound, rate, SAMPLE_RATE)
    rough = PitchTrack(at_clock_rate, *SOUGHT, COARSE_STEP).voiced
    if len(rough) * COARSE_STEP < FEWEST_VOICED_SECONDS:
        brief = 0 < detect_speaking(at_clock_rate).sum() < FPS or len(sound) < rate
        return Unconverted.SHORT if brief else Unconverted.UNVOICED
    lower, upper = np.quantile(rough, [0.25, 0.75])
    return PitchTrack(sound, max(0.65 * lower, SOUGHT[0]), min(2 * upper, SOUGHT[1]), PITCH_STEP, rate)


def _disperse(sounds: np.ndarray, rate: int) -> np.ndarray:
    """Each sound through an all-pass filter, which spreads each glottal pulse out and leaves the spectrum.

    Praat lowers a pitch by moving the pulses apart, with near silence between them. That makes a low voice
    far peakier than a high one. Real voices differ little in this, since the throat and the room ring on.
    """
    fft = scipy.fft
    size = fft.next_fast_len((samples := sounds.shape[-1]) + rate // FPS, real=True)
    turn = 2 * np.pi * fft.rfftfreq(size, 1 / rate) / DELAY_PERIOD
    phase = LONGEST_DELAY * DELAY_PERIOD * (np.cos(turn) - 1)
    return np.asarray(fft.irfft(fft.rfft(sounds, size) * np.exp(1j * phase), size)[..., :samples])


def _frame_times(frames: int) -> np.ndarray:
    return (np.arange(frames) + 0.5) / FPS


def _within_full_scale(waveform: np.ndarray) -> np.ndarray:
    return waveform / max(float(np.abs(waveform).max(initial=0)), 1.0)


def _in_16_bits(sound: np.ndarray) -> np.ndarray:
    whole = np.round(sound * FULL_SCALE).clip(-FULL_SCALE, FULL_SCALE - 1)
    return np.asarray(whole / FULL_SCALE, np.float32)
