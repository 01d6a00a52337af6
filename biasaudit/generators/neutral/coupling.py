"""Give a recording's columns the reference's correlations, by optimal transport between two Gaussians.

Which mouth shapes come together differs between voices, even once each shape is as frequent for everyone.
"""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d

MOST_AXES = 64
RIDGE = 0.05
"""Added to both correlations, so that an axis along which a recording hardly moves is not blown up."""
FAINT = 0.1
"""Of a column's usual spread. Motion under this counts for little."""
STRIDE = 1.3
"""Over-relaxation: the quantile mapping that follows takes back part of each step."""
AMPLE = 240
"""Frames of speech. With fewer, the correlations are mostly those of the words, and are changed less."""


def usual_axes(
    motions: Sequence[np.ndarray], weights: Sequence[np.ndarray], spread: np.ndarray, among: np.ndarray
) -> np.ndarray:
    """(columns, axes). The principal axes of the correlations `among` some columns, scaled by their SDs."""
    products = sum(
        (scores := _scores(motion, own, spread)[:, among]).T @ scores
        for motion, own in zip(motions, weights, strict=True)
    )
    variances, axes = np.linalg.eigh(products / sum(own.sum() for own in weights))
    return np.asarray(np.eye(len(among))[:, among] @ (axes * np.sqrt(variances + RIDGE))[:, -MOST_AXES:])


def recoupled(
    order: np.ndarray, values: np.ndarray, weights: np.ndarray, axes: np.ndarray, spread: np.ndarray
) -> np.ndarray:
    """`order`, moved so that the `values` that it gave come nearer to the usual correlation.

    The change is the optimal transport between two normal distributions, which is the least that does so.
    """
    lengths = np.linalg.norm(axes, axis=0)
    along = _scores(values, weights, spread) @ (axes / lengths)
    found = along.T @ along / max(weights.sum(), 1) + RIDGE * np.eye(len(lengths))
    variances, turn = np.linalg.eigh(found * np.outer(lengths, lengths))
    transport = (turn / np.sqrt(variances)) @ turn.T * np.outer(lengths, lengths)
    change = gaussian_filter1d((along @ transport - along) @ (axes / lengths).T, 1, axis=0)
    stride = STRIDE * min(weights[0].sum() / AMPLE, 1)
    return np.asarray(order + stride * change * (order.std(axis=0) + FAINT * spread))


def _scores(values: np.ndarray, weights: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """z-scores, centered on speech and on pauses apart, since long pauses make all columns correlate."""
    means = weights @ values / np.maximum(weights.sum(axis=1, keepdims=True), 1e-9)
    apart = weights.sum(axis=0)[:, None] * values - weights.T @ means
    variance = np.square(apart).sum(axis=0) / max(weights.sum(), 1)
    return np.asarray(apart / np.sqrt(variance + np.square(FAINT * spread) + 1e-18))
