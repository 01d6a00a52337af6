"""How audio was recorded and stored, measured from the waveform in ways that do not tell whose voice it is.

The spectrum of the speech itself cannot show that two groups were recorded differently, because women's and
men's differ. So the bandwidth is read from the sheer edge that a filter leaves, and the color of the
microphone and the room from the pauses.
"""

import numpy as np

from biasaudit.core.clock import FPS, SAMPLE_RATE

BAND_HERTZ = 250
LOWEST_HERTZ = 75
"""Below this lie only hum and a constant offset."""
EDGE_DB = 25.0
"""A resampler's or a codec's filter falls by more than this over two bands. Voices fall by up to 20 dB."""
LOWEST_EDGE_HERTZ = 2000
BASS_HERTZ, TREBLE_HERTZ = 250, 4000
QUIET_SHARE = 0.05
"""The quietest frames, which stand for the background."""
LOUDEST_SHARE = 0.1
FASTEST_FALLS = 0.9
"""The quantile of the falls in level that stands for the ends of sounds."""
DECAY_HERTZ = (500, 4000)
SILENCE_DB = -90.0
"""Anything further below the speech counts as digital silence."""
FRAMES_AT_ONCE = 128


def audio_conditions(waveform: np.ndarray, speaking: np.ndarray, rate: int = SAMPLE_RATE) -> dict[str, float]:
    """What can be measured of these, for a waveform and its speaking mask:

    - `bandwidth`, in Hz. Audio that was once stored at 8 kHz has about 4,000, whatever its rate is now.
    - `level`, of the louder half of the frames, in dB relative to full scale.
    - `dynamics`, the loudest frames in dB relative to `level`. A compressor, a limiter or clipping lowers it.
    - `decay`, how far a sound falls within a frame when it ends, in dB. A room's echo lowers it.
    - `noise`, the level of the background, in dB relative to `level`.
    - `noise_bass` and `noise_treble`, in dB relative to the background's middle frequencies.
    - `speech_bass` and `speech_treble`, the same for the speech. These two do depend on the voice.
    """
    power = _band_power(waveform, rate)
    total = power.sum(axis=1)
    if not total.any():
        return {}
    order = np.argsort(total, kind="stable")
    level = total[order[len(order) // 2 :]].mean()
    silence = level * 10 ** (SILENCE_DB / 10)
    found = {"bandwidth": _bandwidth(power.mean(axis=0), rate), "level": _decibels(level)}
    found["dynamics"] = _decibels(total[order[int((1 - LOUDEST_SHARE) * len(order)) :]].mean() / level)
    found["decay"] = _decay(power, order[len(order) // 2 :], silence)
    found |= _color("speech", power[order[len(order) // 2 :]], silence)

    quiet = order[: max(round(QUIET_SHARE * len(order)), 1)]
    pauses = quiet[~speaking[quiet]]
    if not len(pauses):
        return found
    background = power[pauses].mean(axis=0)
    found["noise"] = _decibels(max(background.sum(), silence) / level)
    if background.sum() > silence:
        found |= _color("noise", background[None], silence)
    return found


def _color(name: str, power: np.ndarray, silence: float) -> dict[str, float]:
    """The bass and the treble of `power` (frames, bands), as the mean of the frames' decibels."""
    parts = np.split(power, [BASS_HERTZ // BAND_HERTZ, TREBLE_HERTZ // BAND_HERTZ], axis=1)
    bass, middle, treble = (10 * np.log10(part.sum(axis=1) + 1e-3 * silence).mean() for part in parts)
    return {f"{name}_bass": float(bass - middle), f"{name}_treble": float(treble - middle)}


def _decay(power: np.ndarray, loud: np.ndarray, silence: float) -> float:
    """One of the steepest falls from any of the `loud` frames to the next."""
    lowest, highest = (hertz // BAND_HERTZ for hertz in DECAY_HERTZ)
    levels = 10 * np.log10(power[:, lowest:highest].sum(axis=1) + silence)
    return float(np.quantile(-np.diff(levels, append=levels[-1])[loud], FASTEST_FALLS))


def _bandwidth(spectrum: np.ndarray, rate: int) -> float:
    """The middle of the steepest fall after which the spectrum stays down, if it is steep enough."""
    levels = 10 * np.log10(spectrum + 1e-15 * spectrum.max())
    highest_from_here = np.maximum.accumulate(levels[::-1])[::-1]
    falls = levels[:-2] - highest_from_here[2:]
    falls[: LOWEST_EDGE_HERTZ // BAND_HERTZ] = 0
    return float((falls.argmax() + 1.5) * BAND_HERTZ) if falls.max() > EDGE_DB else rate / 2


def _band_power(waveform: np.ndarray, rate: int) -> np.ndarray:
    """(whole frames, bands). A frame's bands sum to its mean square."""
    length = rate // FPS
    frames = waveform[: len(waveform) // length * length].reshape(-1, length)
    taper, bins = np.hanning(length), BAND_HERTZ // FPS
    bands = length // 2 // bins
    found = [np.zeros((0, bands))]
    for first in range(0, len(frames), FRAMES_AT_ONCE):
        power = np.abs(np.fft.rfft(frames[first : first + FRAMES_AT_ONCE] * taper)) ** 2
        power[:, : LOWEST_HERTZ // FPS] = 0
        found.append(power[:, : bands * bins].reshape(-1, bands, bins).sum(axis=2))
    return np.asarray(np.concatenate(found) * 2 / (length * np.square(taper).sum()))


def _decibels(ratio: float) -> float:
    return float(10 * np.log10(ratio))
