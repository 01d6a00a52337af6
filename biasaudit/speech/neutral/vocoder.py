"""A source-filter vocoder: speech as a pitch, a power and a spectral envelope every 10 ms, and back.

The envelope is a power spectrum smoothed over the spacing of the harmonics, which removes them, as in
CheapTrick (Morise 2015). CheapTrick fits its window to the pitch. Here all voices get the same window and the
same smoothing in total, since a resolution that followed the pitch would carry it into the output.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from biasaudit.core.clock import SAMPLE_RATE
from biasaudit.speech.praat import PitchTrack

FRAME_RATE = 100
HOP = SAMPLE_RATE // FRAME_RATE
WINDOW = np.hanning(4 * HOP).astype(np.float32)
HERTZ = fft.rfftfreq(len(WINDOW), 1 / SAMPLE_RATE)
PITCH_RATE = 4000
"""The pitch is sought at this sample rate, which takes half the time."""
RESOLUTION = 300.0
"""The width, in Hz, over which every spectrum is smoothed."""
USABLE = 0.93
"""The share of a recording's bandwidth that lies under the roll-off of its anti-aliasing filter."""
ORDER = 14
"""Mel-cepstral coefficients. They are enough for the sounds of speech, and too few for a voice's details."""
GRID = 700 * np.expm1(np.linspace(np.log1p(200 / 700), np.log1p(6800 / 700), 64))
"""The frequencies that the coefficients describe, evenly spaced in mel."""
BASIS = fft.dct(np.eye(len(GRID)), norm="ortho")[:, 1:ORDER]
"""(grid, coefficients). The first cosine is left out: it is the level, which the power stands for."""
TREBLE_SLOPE = 4.0
"""Above the grid, power falls with this power of the frequency: 12 dB an octave, as in average speech."""
BREATH = ([0, 3000, 8000], [0.001, 0.15, 0.9])
"""Frequencies, and the amplitude of the noise there in a voiced sound."""


@dataclass(frozen=True, eq=False)
class Frames:
    """Speech at 100 frames a second."""

    pitch: np.ndarray
    """In Hz, and 0 where the sound is not voiced."""
    power: np.ndarray
    """The mean square of the samples."""
    envelope: np.ndarray
    """(frames, `HERTZ`). The logarithm of the smoothed power spectrum."""

    def cepstra(self, warp: float, bandwidth: float) -> np.ndarray:
        """(frames, coefficients), with the envelope read at `warp` times each frequency of the grid."""
        return np.asarray(self.envelope @ _to_cepstra(warp, bandwidth))


def analyze(sound: np.ndarray, pitch_range: tuple[float, float], every: int = 1) -> Frames:
    """Of sound at 16 kHz. Frame `i` is centered on sample `i * every * HOP`."""
    padded = np.pad(sound.astype(np.float32), len(WINDOW) // 2)
    pieces = sliding_window_view(padded, len(WINDOW))[:: every * HOP]
    spectrum = fft.rfft((pieces - (pieces @ WINDOW)[:, None] / WINDOW.sum()) * WINDOW)
    density = np.square(np.abs(spectrum), dtype=float) / np.square(WINDOW).sum()
    pitch = track_pitch(sound, pitch_range, every * np.arange(len(pieces)), every)
    spacing = np.where(pitch > 0, pitch, RESOLUTION / 2**0.5)
    # The variances of two moving averages add up.
    rest = np.sqrt(np.maximum(RESOLUTION**2 - spacing**2, HERTZ[1] ** 2))
    smooth = _moving_average(_moving_average(density, spacing), rest)
    power = density.mean(axis=1)
    envelope = np.log(np.maximum(smooth, 1e-9 * power[:, None] + 1e-30))
    return Frames(pitch, power, envelope.astype(np.float32))


def track_pitch(
    sound: np.ndarray, pitch_range: tuple[float, float], frames: np.ndarray, every: int
) -> np.ndarray:
    """The pitch at some `frames`, measured at `every` so many."""
    margin = 4 * HOP  # Praat measures only where its whole window fits.
    low = soxr.resample(np.pad(sound, margin), SAMPLE_RATE, PITCH_RATE)
    found = PitchTrack(low, *pitch_range, every / FRAME_RATE, PITCH_RATE)
    return found.at((frames * HOP + margin) / SAMPLE_RATE)


def _moving_average(spectra: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """Each row averaged over its own width in Hz, mirrored at both ends."""
    half = widths[:, None] / HERTZ[1] / 2
    margin = int(half.max()) + 2
    sums = np.pad(spectra, ((0, 0), (margin, margin)), mode="reflect").cumsum(axis=1)
    shifted, rows = sliding_window_view(sums, len(HERTZ), axis=1), np.arange(len(spectra))

    def integral(offset: np.ndarray) -> np.ndarray:
        whole, part = np.divmod(margin - 0.5 + offset, 1)
        first = whole[:, 0].astype(int)
        return np.asarray((1 - part) * shifted[rows, first] + part * shifted[rows, first + 1])

    return np.asarray((integral(half) - integral(-half)) / (2 * half))


@cache
def _to_cepstra(warp: float, bandwidth: float) -> np.ndarray:
    read = np.minimum(GRID * warp, USABLE * min(bandwidth, SAMPLE_RATE / 2))
    interpolation = (1 - np.abs(HERTZ[:, None] - read) / HERTZ[1]).clip(0)
    return np.asarray(interpolation @ BASIS, np.float32)


def hop_at(rate: int) -> int:
    """The samples in a frame."""
    return round(rate / FRAME_RATE)


class Synthesizer:
    """Pulses and noise through a minimum-phase filter, overlapped and added frame by frame.

    The noise is the same for every recording, so the same frames always give the same samples.
    """

    def __init__(self, rate: int, bandwidth: float) -> None:
        self._rate, self._hop = rate, hop_at(rate)
        self._filters = _log_filters(rate, bandwidth)
        self._noise = np.interp(fft.rfftfreq(4 * self._hop, 1 / rate), *BREATH).astype(np.float32)
        self._rng = np.random.default_rng(0)
        self._phase = 0.0
        self._tail = np.zeros((3, self._hop), np.float32)

    def __call__(
        self, pitch: np.ndarray, voiced: np.ndarray, power: np.ndarray, cepstra: np.ndarray
    ) -> np.ndarray:
        """A hop of samples for each frame, which ends at the frame's center. `pitch` is never 0."""
        hop, count = self._hop, len(pitch)
        fade = np.hanning(2 * hop + 1)[:-1].astype(np.float32)
        # Pulses add up in amplitude where frames overlap, and noise in power.
        pulses = fft.rfft(self._pulses(pitch) * fade, 4 * hop)
        noise = fft.rfft(self._rng.standard_normal((count, 2 * hop), np.float32) * np.sqrt(fade), 4 * hop)
        breath = np.where(voiced[:, None], self._noise, np.float32(1))
        log_gain, phase = np.c_[cepstra, np.ones(count)].astype(np.float32) @ self._filters
        gain = np.exp(log_gain)
        gain *= np.sqrt(power / np.square(gain).mean(axis=1)).astype(np.float32)[:, None]
        filters = gain * (np.cos(phase) + 1j * np.sin(phase))
        pieces = fft.irfft((pulses * np.sqrt(1 - breath**2) + noise * breath) * filters).reshape(-1, 4, hop)
        sound = np.concatenate([self._tail, np.zeros((count, hop), np.float32)])
        for part in range(4):
            sound[part : part + count] += pieces[:, part]
        self._tail = sound[count:]
        return sound[:count].ravel()

    def _pulses(self, pitch: np.ndarray) -> np.ndarray:
        """(frames, 2 * hop). All harmonics in phase (the Dirichlet kernel), as strong as white noise."""
        speed = pitch[:, None] / self._rate
        ends = self._phase + np.cumsum(speed * self._hop, axis=0)
        self._phase = float(ends[-1, 0] % 1)
        cycles = ends + speed * (np.arange(2 * self._hop) - 1.5 * self._hop)
        half = (np.pi * (cycles - cycles.round())).astype(np.float32)
        half[half == 0] = 1e-9
        harmonics = (self._rate / 2 // pitch[:, None]).astype(np.float32)
        kernel = np.sin((2 * harmonics + 1) * half) / np.sin(half) - 1
        return np.asarray(kernel * np.sqrt(speed).astype(np.float32))


@cache
def _log_filters(rate: int, bandwidth: float) -> np.ndarray:
    """(2, coefficients + 1, bins). The log gain and the phase of each cosine, then of the treble's fall."""
    size = 4 * hop_at(rate)
    hertz = fft.rfftfreq(size, 1 / rate)
    treble = -TREBLE_SLOPE * np.log(np.maximum(hertz / GRID[-1], 1))
    if bandwidth < rate / 2:
        treble += np.interp(hertz, [USABLE * bandwidth, bandwidth], [0, np.log(1e-6)])
    log_power = np.array([*(np.interp(hertz, GRID, cosine) for cosine in BASIS.T), treble])
    # The minimum phase for a magnitude comes from folding its cepstrum onto the positive times.
    cepstrum = fft.irfft(log_power / 2)[:, : size // 2 + 1]
    cepstrum[:, 1:-1] *= 2
    response = fft.rfft(cepstrum, size)
    return np.array([response.real, response.imag], np.float32)
