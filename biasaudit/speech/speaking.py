"""When a recording's speaker talks, and how loudly, judged from the audio."""

from collections.abc import Iterator

import numpy as np

from biasaudit.core.clock import FPS, SAMPLES_PER_FRAME, frame_count, runs

BAND_EDGES = np.array([75, 300, 600, 900, 1300, 1800, 2500, 3400, 5000, 8000]) // FPS
"""In FFT bins of one frame, which are 25 Hz wide."""
OVER_NOISE_DB = 4.0
CLEARLY_OVER_NOISE_DB = 7.0
UNDER_SPEECH_DB = 30.0
DIGITAL_SILENCE_DB = 100.0
NOISE_SPAN = 20 * FPS
"""Frames over which the background is taken to be steady."""
LONGEST_BRIDGED_PAUSE = 7
SHORTEST_SPEECH = 3
BLOCK = 128


def loudness(waveform: np.ndarray) -> np.ndarray:
    """float32 (frames,). Each frame's RMS as a share of the loudest frame's."""
    rms = np.sqrt(np.concatenate([np.square(block).mean(axis=1) for block in _frames(waveform)]))
    return np.asarray(rms / rms.max() if rms.any() else rms, dtype=np.float32)


def detect_speaking(waveform: np.ndarray) -> np.ndarray:
    """bool (frames,). True where sound stands out from the background and is near the level of the speech.

    Every threshold is relative, so the level of the recording does not matter. Pauses of up to 0.28 s are
    part of the speech, and sounds under 0.12 s are not speech.
    """
    return speaking_in(band_power(waveform))


def spectrum(power: np.ndarray) -> np.ndarray:
    """uint8 (frames, bands). The `band_power` in whole decibels, from 0 up to 80 for the strongest."""
    return np.asarray(10 * np.log10(np.maximum(power / max(power.max(), 1e-30), 1e-8)) + 80.5, np.uint8)


def speaking_in(power: np.ndarray) -> np.ndarray:
    """`detect_speaking`, from the `band_power`."""
    total = power.sum(axis=1)
    audible = total > total.max(initial=0) * _ratio(-DIGITAL_SILENCE_DB)
    if not audible.any():
        return audible
    noise = _background(power[audible])
    over_noise, background = np.zeros((2, len(total)))
    over_noise[audible], background[audible] = (power[audible] / noise).mean(axis=1), noise.sum(axis=1)
    clear = over_noise > _ratio(CLEARLY_OVER_NOISE_DB)
    if clear.sum() < SHORTEST_SPEECH:
        return np.zeros_like(audible)
    level = np.quantile(total[clear], 0.9, method="lower")
    threshold = np.maximum(background**0.7 * level**0.3, level * _ratio(-UNDER_SPEECH_DB))
    active = (over_noise > _ratio(OVER_NOISE_DB)) & (total > threshold)
    for start, stop in runs(~active):
        at_edge = start == 0 or stop == len(active)
        if stop - start <= (LONGEST_BRIDGED_PAUSE // 2 if at_edge else LONGEST_BRIDGED_PAUSE):
            active[start:stop] = True
    for start, stop in runs(active):
        if stop - start < SHORTEST_SPEECH or not clear[start:stop].any():
            active[start:stop] = False
    return np.asarray(active)


def _background(power: np.ndarray) -> np.ndarray:
    """The background's power in each frame and band: the mean over the quietest tenth of nearby frames.

    The frames before and those after are judged apart and the louder counts, so a step is not speech.
    """
    floor = power.mean() * 1e-9
    quietness = np.log(power + floor).sum(axis=1)

    def noise_from(first: int) -> np.ndarray:
        first = max(min(first, len(power) - NOISE_SPAN), 0)
        order = first + np.argsort(quietness[first : first + NOISE_SPAN])
        return np.asarray(power[order[: max(len(order) // 10, 1)]].mean(axis=0) + floor)

    seconds = [
        np.maximum(noise_from(first + FPS - NOISE_SPAN), noise_from(first))
        for first in range(0, len(power), FPS)
    ]
    return np.repeat(seconds, FPS, axis=0)[: len(power)]


def band_power(waveform: np.ndarray) -> np.ndarray:
    """(frames, bands). Each frame's power between the `BAND_EDGES`."""
    taper = np.hanning(SAMPLES_PER_FRAME) ** 0.5
    spectra = (np.abs(np.fft.rfft(block * taper)) ** 2 for block in _frames(waveform))
    return np.concatenate([np.add.reduceat(power, BAND_EDGES, axis=1)[:, :-1] for power in spectra])


def _frames(waveform: np.ndarray) -> Iterator[np.ndarray]:
    """Blocks of float64 (frames, 640), without the recording's constant offset."""
    offset = waveform.mean(dtype=np.float64) if len(waveform) else 0.0
    for first in range(0, max(len(waveform), 1), BLOCK * SAMPLES_PER_FRAME):
        part = waveform[first : first + BLOCK * SAMPLES_PER_FRAME]
        block = np.zeros(frame_count(len(part)) * SAMPLES_PER_FRAME)
        np.subtract(part, offset, out=block[: len(part)], where=part != 0)
        yield block.reshape(-1, SAMPLES_PER_FRAME)


def _ratio(decibels: float) -> float:
    return float(10 ** (decibels / 10))
