"""The generators that the files of this folder were made with. They must not change."""

import numpy as np


def quiet(speech):
    """Follows loudness alone."""
    loudness = _frames(speech).std(axis=1)
    loudness = np.convolve(loudness / max(loudness.max(), 1e-4), np.ones(3) / 3, "same")
    return {
        "jawOpen": 0.6 * loudness,
        "browInnerUp": 0.3 * np.roll(loudness, 5),
        "mouthSmileLeft": loudness**2,
    }


def smiling(speech):
    """Smiles more for a higher pitch, which it takes from the autocorrelation of the louder frames."""
    frames = _frames(speech)
    loud = frames[frames.std(axis=1) >= 0.3 * frames.std(axis=1).max()]
    lags = np.arange(45, 230)
    best = lags[np.fft.irfft(np.abs(np.fft.rfft(loud, 1280)) ** 2)[:, lags].argmax(axis=1)]
    face = quiet(speech)
    smile = np.interp(16_000 / np.median(best), [100, 250], [0, 0.6])
    return face | {"mouthSmileLeft": smile + 0.3 * face["mouthSmileLeft"]}


def _frames(speech):
    return np.pad(speech.waveform, (0, speech.frames * 640 - len(speech.waveform))).reshape(-1, 640)
