"""How fast each channel moves: its power in bands of frequency.

Two groups can agree in the level, range and speed of a channel and still differ in its rhythm, such as a
tremor at 5 Hz against one at 7 Hz. A treatment that equalizes the summaries leaves just such differences.
"""

import numpy as np

from biasaudit.core.clock import FPS, WINDOW
from biasaudit.measures.leakage.summaries import standardized
from biasaudit.motion.windows import Windows

BAND_STARTS = (0.0, 0.75, 1.5, 2.5, 3.75, 5.25, 7.25, 9.75)
"""In Hz. The last band ends at 12.5 Hz, which is the most that 25 frames a second can hold."""
RUNS = len(BAND_STARTS) + 1
FLOOR = 1e-4
"""Of a window's variance. Less than this in a band is rounding, which a logarithm would blow up."""


def band_spectra(windows: Windows) -> np.ndarray:
    """float32 (windows, RUNS * channels). Each run of columns has one column for each channel.

    There is a run for each band, with the logarithm of its share of the variance, and a last one with the
    root of the standard deviation. The spectrum is a periodogram, with a Hann taper over the valid frames.
    """
    firsts = np.round(np.array(BAND_STARTS) * WINDOW / FPS).astype(int)
    found = [np.zeros((0, RUNS * len(windows.channels)), np.float32)]
    for values, valid in windows.blocks():
        taper = np.sin(np.pi * (valid.cumsum(axis=1) - 0.5) / valid.sum(axis=1, keepdims=True)) ** 2
        _, deviation, scores = standardized(values, valid)
        tapered = scores * taper[..., None]
        power = np.add.reduceat(np.abs(np.fft.rfft(tapered, WINDOW, axis=1)) ** 2, firsts, axis=1)
        shares = power / np.maximum(power.sum(axis=1, keepdims=True), 1e-20)
        bands = np.log(shares + FLOOR).reshape(len(values), -1)
        found.append(np.hstack([bands, np.sqrt(deviation)], dtype=np.float32))
    return np.concatenate(found)
