"""Which channels move together in a window. No summary of one channel shows that."""

import numpy as np

from biasaudit.measures.leakage.covariance import Covariance
from biasaudit.measures.leakage.summaries import standardized
from biasaudit.motion.windows import Windows

MOST_CHANNELS = 64
DECIMALS = 3
"""Channels that copy each other correlate at 1, but for rounding that a probe would blow up."""


def correlations(windows: Windows) -> np.ndarray:
    """float32 (windows, pairs of channels), and 0 with a still one.

    Beyond 64 channels, every 64th is added into one sum, and the sums are correlated. Their standard
    deviations follow as further columns, since they show whether the channels in one sum move together.
    """
    channels = len(windows.channels)
    count = min(channels, MOST_CHANNELS)
    summing = np.eye(count, dtype=np.float32)[np.arange(channels) % count]
    first, second = np.triu_indices(count, 1)
    found = [np.zeros((0, len(first) + (count if count < channels else 0)), np.float32)]
    for values, valid in windows.blocks():
        scores, within = standardized(values, valid)[2], values[:, 0, :0]
        if count < channels:
            _, within, scores = standardized(scores @ summing, valid)
        products = (scores.swapaxes(1, 2) @ scores)[:, first, second]
        found.append(np.hstack([products / valid.sum(axis=1)[:, None], within], dtype=np.float32))
    return np.concatenate(found).round(DECIMALS)


def whitened(scores: np.ndarray, speakers: int) -> np.ndarray:
    """The standardized columns that vary, whitened with a ridge of one column for each speaker."""
    varying = scores.compress(scores.any(axis=0), axis=1) if scores.any() else scores[:, :1].copy()
    covariance = Covariance(varying.T @ varying / len(varying), len(varying))
    return covariance.whitened(varying, max(varying.shape[1] / speakers, 0.01))
