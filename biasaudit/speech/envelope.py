"""Give one sound the loudness of another, moment by moment."""

from collections.abc import Callable

import numpy as np
import scipy

from biasaudit.core.clock import FPS, SAMPLE_RATE

STEPS_A_SECOND = 2 * FPS
ROUNDS = 4
LARGEST_GAIN = 30.0
PEAK_SECONDS = 0.002


def match_envelope(
    sound: np.ndarray, model: np.ndarray, limit: float = np.inf, rate: int = SAMPLE_RATE
) -> np.ndarray:
    """`sound` (..., samples) with the energy of `model` in every 20 ms step, and so in every frame.

    The gain is smooth, but for a last correction. No sample is larger than `limit`.
    """
    step = rate // STEPS_A_SECOND
    # Long enough to hold four periods of a low voice, so that the gain does not carry the pitch over.
    window = np.hanning(2 * step + 1)
    fft, size = scipy.fft, scipy.fft.next_fast_len(len(model) + len(window), real=True)
    energies = fft.irfft(fft.rfft(np.square(np.vstack([model, sound])), size) * fft.rfft(window, size), size)
    energies = energies[:, step : step + len(model)]
    near = sound * _gain(energies[0], energies[1:])
    matched = [_match_steps(each, model, rate, lambda samples: samples.clip(-limit, limit)) for each in near]
    return np.reshape(matched, sound.shape)


def raise_peaks(sound: np.ndarray, lowest: float, highest: float, rate: int) -> np.ndarray:
    """`sound` with these as its lowest and its highest sample, and its own energy in every 20 ms step.

    It is turned up smoothly for a moment around each of the two. Clipping another sound down to this one's
    peaks would touch far more of it, and add sound at every frequency.
    """
    reach = round(PEAK_SECONDS * rate / 2)

    def with_peaks(samples: np.ndarray) -> np.ndarray:
        samples = np.pad(samples, reach)
        for place, wanted in ((samples.argmin(), lowest), (samples.argmax(), highest)):
            gain = 1 + (wanted / samples[place] - 1) * np.hanning(2 * reach + 1)
            near = samples[place - reach : place + reach + 1]
            near *= np.where(near * wanted > 0, gain, 1)
        return samples[reach:-reach].clip(lowest, highest)

    return _match_steps(sound, sound, rate, with_peaks)


def _match_steps(
    sound: np.ndarray, model: np.ndarray, rate: int, set_peaks: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """Setting the peaks changes the energy, and restoring that moves the peaks, so the two alternate."""
    starts = np.arange(0, len(model) * STEPS_A_SECOND, rate) // STEPS_A_SECOND
    middles, places = starts + rate / STEPS_A_SECOND / 2, np.arange(len(model))
    wanted = np.add.reduceat(np.square(model), starts)
    for rounds_left in reversed(range(ROUNDS)):
        sound = set_peaks(sound)
        gain = _gain(wanted, np.add.reduceat(np.square(sound), starts))
        if rounds_left:
            sound *= np.interp(places, middles, gain)
        else:
            sound *= gain.repeat(np.diff(starts, append=len(model)))
    return set_peaks(sound)


def _gain(wanted: np.ndarray, found: np.ndarray) -> np.ndarray:
    return np.asarray(np.sqrt((wanted / np.maximum(found, 1e-30)).clip(0, LARGEST_GAIN**2)))
