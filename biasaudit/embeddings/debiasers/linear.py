"""Linear erasure: CorrPCA and LEACE."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import rankdata

from biasaudit.embeddings.debiasers.base import Debiaser, Share, principal_axes, spread
from biasaudit.stats.sums import mean_by

THRESHOLD = 0.1
SHORTEST_ERASED = 1e-7
"""In standard deviations. A smaller difference between the groups' means is rounding error."""


class _Eraser(Debiaser):
    """Subtracts `(x - mean_) @ read_ @ write_`, so the width and the mean stay."""

    stored = ("mean_", "read_", "write_")
    mean_: np.ndarray
    read_: np.ndarray
    write_: np.ndarray

    def _map(self, rows: np.ndarray) -> np.ndarray:
        return np.asarray(rows - (rows - self.mean_) @ self.read_ @ self.write_)


@dataclass(eq=False, repr=False)
class CorrPCA(_Eraser):
    """Drop the principal components whose Spearman correlation with a group passes `threshold`.

    With more than two groups, each is set against the rest. `write_` holds the dropped components.
    """

    threshold: Share = THRESHOLD

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, classes = self._labelled(X, y)
        self.mean_ = rows.mean(axis=0)
        centered = rows - self.mean_
        axes = principal_axes(centered)[1]
        members = standardized(np.eye(classes.max() + 1)[classes])
        strength = [np.abs(standardized(rankdata(score)) @ members).max() for score in axes.T @ centered.T]
        self.read_ = axes[:, np.array(strength) / len(rows) > self.threshold]
        self.write_ = self.read_.T
        return self


class LEACE(_Eraser):
    """Least-squares concept erasure (Belrose et al. 2023): the least change that equates group means."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, classes = self._labelled(X, y)
        self.mean_ = rows.mean(axis=0)
        centered = rows - self.mean_
        centered /= spread(centered)
        variances, axes = principal_axes(centered)
        deviations = np.sqrt(_shrunk(variances, len(rows)))
        # In whitened coordinates, LEACE is the orthogonal projection that removes the group means.
        means = mean_by(classes, centered) @ axes / deviations
        _, lengths, directions = np.linalg.svd(means, full_matrices=False)
        directions = directions[lengths > SHORTEST_ERASED]
        self.read_, self.write_ = axes / deviations @ directions.T, directions * deviations @ axes.T
        return self


def _shrunk(variances: np.ndarray, rows: int) -> np.ndarray:
    """A covariance's eigenvalues, under optimal linear shrinkage toward their mean (Bodnar et al. 2014)."""
    mean, scatter = variances.mean(), variances.var()
    share = np.clip(len(variances) * mean**2 / (rows * scatter), 0, 1) if scatter else 1
    return np.asarray((1 - share) * variances + share * (mean or 1))


def standardized(values: np.ndarray) -> np.ndarray:
    """Columns with mean 0 and variance 1. A constant one is all zeros."""
    deviation = values.std(axis=0)
    return np.asarray((values - values.mean(axis=0)) / np.where(deviation > 0, deviation, 1))
