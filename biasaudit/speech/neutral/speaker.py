"""How one voice differs from the reference, estimated from up to a minute of its speech.

Three standard steps of speaker normalization follow each other:

1. Vocal tract length normalization (Lee and Rose 1998): of some scalings of the frequency axis, take the
   likeliest under a Gaussian mixture of the reference's vowels.
2. The optimal transport map between two Gaussians gives the cepstra the reference's mean and covariance.
3. What is left is an offset for each kind of sound, estimated as in MAP adaptation of a mixture's means.

The last two steps disturb each other, so they are taken in turn a few times.
"""

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import soxr
from scipy import fft
from scipy.ndimage import gaussian_filter1d

from biasaudit.core.clock import SAMPLE_RATE, SAMPLES_PER_FRAME
from biasaudit.speech.neutral.reference import Mixture, Reference, reference
from biasaudit.speech.neutral.vocoder import FRAME_RATE, HOP, Frames, analyze, hop_at, track_pitch
from biasaudit.speech.speaking import detect_speaking

PIECE_SECONDS, MOST_PIECES = 5, 12
EVERY = 2
"""The estimate reads every second frame, since neighbors overlap by three quarters."""
SOUGHT = (55.0, 900.0)
"""The pitch that is looked for, in Hz."""
ADULT_PITCH = (65.0, 330.0)
WARPS = np.exp(np.arange(-9, 17) * 0.02)
ADULT_WARP, CHILDS_PITCH = 1.2, 260.0
"""A larger warp is sought only above this pitch. Among adults it would be an error."""
LOUD = 400.0
"""A frame of speech is loud if it has at least one part in so many of the power of the loudest: 26 dB."""
SHRINKAGE = 0.15
"""The reference's share in a speaker's covariance, which keeps the transport map from blowing up noise."""
RELEVANCE = 0.75
"""Frames without an offset that are added to each kind of sound."""
ROUNDS = 3
LEVEL_WEIGHT = 4.0
QUIETEST = 1e-4
"""Of the speaker's usual power. Frames under it count as one kind of sound."""
LEAST_VOICED, LEAST_SECONDS = 0.2, 1.0
BANDWIDTHS, CLIFF = (4000.0, 5512.5, 8000.0, 11025.0, 16000.0), 1000.0
"""Where audio ends that was once stored at a lower rate, and the fall in power that shows it."""


class Caveat(StrEnum):
    """Why some audio is not what the neutral voice was made for. It is resynthesized all the same."""

    NO_SPEECH = "no speech was found, so the sound was resynthesized at its own level"
    NO_PITCH = "there is hardly any pitch, as in whisper or noise, so the sound stays unvoiced"
    NOT_ADULT = "the pitch is outside adult speech, as of a child or in song, so more of the voice may remain"
    BRIEF = "there is under a second of speech, too little to tell the voice from the words"


@dataclass(frozen=True, eq=False)
class Hearing:
    """Some pieces of one speaker's audio, analyzed."""

    frames: Frames
    loud: np.ndarray
    """bool (frames,). The speech, or all sound if there is none. At least one is true."""
    pitch_range: tuple[float, float]
    bandwidth: float
    speaks: bool

    @property
    def vowels(self) -> np.ndarray:
        """bool (frames,). The loud frames that are voiced, or of a whisper all loud ones."""
        return self.loud & (self.frames.pitch > 0) if self.is_voiced else self.loud

    @property
    def is_voiced(self) -> bool:
        return bool((self.frames.pitch[self.loud] > 0).mean() >= LEAST_VOICED)

    @property
    def pitches(self) -> np.ndarray:
        """Those of the vowels. A whisper gets the lowest that is sought."""
        return np.asarray(self.frames.pitch[self.vowels].clip(SOUGHT[0]))

    @property
    def power(self) -> float:
        """That of a usual vowel."""
        return max(float(np.quantile(self.frames.power[self.loud], 0.7)), 1e-20)


@dataclass(frozen=True, eq=False)
class Transport:
    """The affine map that gives cepstra a mean of 0 and a wanted covariance, with the least change."""

    mean: np.ndarray
    matrix: np.ndarray

    @classmethod
    def fit(cls, cepstra: np.ndarray, wanted: np.ndarray) -> "Transport":
        own = (1 - SHRINKAGE) * np.cov(cepstra.T, bias=True) + SHRINKAGE * wanted
        root, inverse = _matrix_power(own, 0.5), _matrix_power(own, -0.5)
        return cls(cepstra.mean(axis=0), inverse @ _matrix_power(root @ wanted @ root, 0.5) @ inverse)

    def __call__(self, cepstra: np.ndarray) -> np.ndarray:
        return np.asarray((cepstra - self.mean) @ self.matrix)


@dataclass(frozen=True, eq=False)
class Speaker:
    """All that the conversion needs to know of a voice."""

    pitch_range: tuple[float, float]
    pitch: float
    """The median of the logarithm."""
    melody: float
    """Its standard deviation."""
    power: float
    bandwidth: float
    warp: float
    transport: Transport
    rounds: tuple[tuple[np.ndarray, Transport], ...]
    """Each has the offsets (kinds of sound, coefficients), and the transport that follows them."""
    caveat: Caveat | None

    def normalized(self, frames: Frames) -> np.ndarray:
        """(frames, coefficients). The cepstra as the reference would have them."""
        cepstra = self.transport(frames.cepstra(self.warp, self.bandwidth))
        for offsets, transport in self.rounds:
            shares = reference().sounds.posteriors(with_level(cepstra, frames.power / self.power))
            cepstra = transport(cepstra - gaussian_filter1d(shares @ offsets, 1, axis=0))
        return np.asarray(cepstra + reference().mean)


def estimate_speaker(waveforms: Iterable[np.ndarray], rate: int) -> Speaker:
    """From one or more recordings of one person, mono floats at `rate`."""
    heard, usual = hear(waveforms, rate), reference()
    warp = likeliest_warp(heard, usual.vowels)
    cepstra = heard.frames.cepstra(warp, heard.bandwidth)
    transport = Transport.fit(cepstra[heard.loud], usual.covariance)
    return Speaker(
        pitch_range=heard.pitch_range,
        pitch=float(np.median(np.log(heard.pitches))),
        melody=float(np.log(heard.pitches).std()),
        power=heard.power,
        bandwidth=heard.bandwidth,
        warp=warp,
        transport=transport,
        rounds=tuple(_rounds(transport(cepstra), heard, usual)),
        caveat=_caveat(heard),
    )


def hear(waveforms: Iterable[np.ndarray], rate: int) -> Hearing:
    """Analyze the pieces that hold the most speech. No other is kept in memory."""
    pieces = heapq.nlargest(MOST_PIECES, _pieces(waveforms, rate), key=lambda piece: piece[2].sum())
    original, sound, speaking = (np.concatenate(parts) for parts in zip(*pieces, strict=True))
    pitch_range = _pitch_range(sound)
    frames = analyze(sound, pitch_range, EVERY)
    speech = np.resize(speaking.repeat(SAMPLES_PER_FRAME // (EVERY * HOP)), len(frames.power))
    if not speaking.any():
        speech[:] = True
    loud = speech & (frames.power >= np.quantile(frames.power[speech], 0.95) / LOUD)
    return Hearing(frames, loud, pitch_range, _bandwidth(original, rate), bool(speaking.any()))


def at_analysis_rate(waveform: np.ndarray, rate: int) -> np.ndarray:
    """With `HOP` samples in place of each frame's. At 22,050 Hz that is 0.2% off 16 kHz."""
    if rate == SAMPLE_RATE:
        return waveform
    return np.asarray(soxr.resample(waveform, FRAME_RATE * hop_at(rate), SAMPLE_RATE))


def likeliest_warp(heard: Hearing, vowels: Mixture) -> float:
    """The factor by which the speaker's formants lie above the reference's."""
    warps = WARPS if np.median(heard.pitches) > CHILDS_PITCH else WARPS[WARPS <= ADULT_WARP]
    return float(max(warps, key=lambda warp: vowels.log_likelihood(standard_vowels(heard, warp))))


def standard_vowels(heard: Hearing, warp: float) -> np.ndarray:
    """Their cepstra as z-scores, which the microphone and the room do not change."""
    cepstra = heard.frames.cepstra(warp, heard.bandwidth)[heard.vowels]
    return np.asarray((cepstra - cepstra.mean(axis=0)) / (cepstra.std(axis=0) + 1e-6))


def with_level(cepstra: np.ndarray, power: np.ndarray) -> np.ndarray:
    """With a first column for the `power`, which is relative to the speaker's usual one."""
    return np.asarray(np.c_[LEVEL_WEIGHT * np.log(power + QUIETEST), cepstra])


def _pieces(waveforms: Iterable[np.ndarray], rate: int) -> Iterator[tuple[np.ndarray, ...]]:
    """Each piece as it is, at 16 kHz in whole frames of 40 ms, and which of those are speech."""
    for waveform in waveforms:
        for piece in np.array_split(waveform, max(round(len(waveform) / rate / PIECE_SECONDS), 1)):
            sound = at_analysis_rate(piece, rate)
            sound = np.pad(sound, (0, SAMPLES_PER_FRAME - len(sound) % SAMPLES_PER_FRAME))
            yield piece.copy(), sound, detect_speaking(sound)


def _pitch_range(sound: np.ndarray) -> tuple[float, float]:
    """A wide search finds the speaker's range. To search within that avoids errors of an octave."""
    rough = track_pitch(sound, SOUGHT, np.arange(0, len(sound) // HOP, 8), 8)
    if (rough > 0).sum() < 4:
        return SOUGHT
    lower, upper = np.quantile(rough[rough > 0], [0.25, 0.75])
    return max(0.6 * lower, SOUGHT[0]), min(2 * upper, SOUGHT[1])


def _bandwidth(waveform: np.ndarray, rate: int) -> float:
    size = 2 * hop_at(rate)
    pieces = np.pad(waveform, (0, size - len(waveform) % size)).reshape(-1, size)
    power = np.square(np.abs(fft.rfft(pieces * np.hanning(size)))).mean(axis=0)
    hertz = fft.rfftfreq(size, 1 / rate)
    for edge in (edge for edge in BANDWIDTHS if 1.2 * edge < rate / 2):
        if (
            power[(hertz > 0.6 * edge) & (hertz < 0.8 * edge)].mean()
            > CLIFF * power[hertz > 1.1 * edge].max()
        ):
            return edge
    return rate / 2


def _rounds(cepstra: np.ndarray, heard: Hearing, usual: Reference) -> Iterator[tuple[np.ndarray, Transport]]:
    for _ in range(ROUNDS):
        shares = usual.sounds.posteriors(with_level(cepstra, heard.frames.power / heard.power))
        counts = shares.sum(axis=0)[:, None]
        offsets = (shares.T @ cepstra - counts * usual.sounds.means[:, 1:]) / (counts + RELEVANCE)
        cepstra = cepstra - gaussian_filter1d(shares @ offsets, 1 / EVERY, axis=0)
        transport = Transport.fit(cepstra[heard.loud], usual.covariance)
        yield offsets, transport
        cepstra = transport(cepstra)


def _caveat(heard: Hearing) -> Caveat | None:
    if heard.is_voiced and not ADULT_PITCH[0] <= np.median(heard.pitches) <= ADULT_PITCH[1]:
        return Caveat.NOT_ADULT
    if not heard.speaks:
        return Caveat.NO_SPEECH
    if not heard.is_voiced:
        return Caveat.NO_PITCH
    return Caveat.BRIEF if heard.loud.sum() * EVERY < LEAST_SECONDS * FRAME_RATE else None


def _matrix_power(symmetric: np.ndarray, exponent: float) -> np.ndarray:
    values, vectors = np.linalg.eigh(symmetric)
    return np.asarray((vectors * values**exponent) @ vectors.T)
