"""The ways of whitening one bundle of columns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import cholesky, lapack, solve_triangular

ROUNDING = 1e-6
"""In a float32 covariance, an axis with less than this share of the largest variance is rounding error."""


@dataclass(frozen=True, eq=False)
class Covariance:
    """The covariance of columns that have variance 1, or 0 if they are constant."""

    matrix: np.ndarray
    rows: int

    @cached_property
    def precision(self) -> np.ndarray:
        """The inverse, with a ridge that shrinks as the rows grow in number, and 0 for constant columns."""
        return self._inverse.astype(np.float32)

    @property
    def _ridge(self) -> float:
        return max(float(np.trace(self.matrix)) / self.rows, 1e-3)

    @cached_property
    def _inverse(self) -> np.ndarray:
        shrunk, varies = self.matrix.astype(float), self.matrix.diagonal() > 0
        shrunk[np.diag_indices_from(shrunk)] += self._ridge
        half = lapack.dpotri(cholesky(shrunk.T, overwrite_a=True, check_finite=False), overwrite_c=True)[0]
        half *= varies
        whole = half + half.T
        whole[np.diag_indices_from(whole)] /= 2
        return np.asarray(whole)

    def root(self) -> np.ndarray:
        """The symmetric square root, without the axes that are rounding error."""
        variances, axes = np.linalg.eigh(self.matrix.astype(float))
        real = variances > ROUNDING * variances[-1]
        axes = axes[:, real] * (self.matrix.diagonal() > 0)[:, None]
        return np.asarray(axes * np.sqrt(variances[real]) @ axes.T)

    def whitened(self, values: np.ndarray, ridge: float) -> np.ndarray:
        """Cholesky whitening with a `ridge`. `values` holds the first columns, and may be overwritten."""
        matrix = self.matrix[: values.shape[1], : values.shape[1]].copy()
        matrix.flat[:: len(matrix) + 1] += ridge
        root = cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)
        return np.asarray(
            solve_triangular(root, values.T, lower=True, overwrite_b=True, check_finite=False).T
        )

    def each_alone(self) -> np.ndarray:
        """The linear map to each column's residual, with the others regressed out, at variance 1."""
        # With P the inverse of C + rI, the covariance PCP of the mapped columns is P - rPP.
        inverse = self._inverse
        variance = inverse.diagonal() - self._ridge * np.einsum("ij,ij->i", inverse, inverse)
        return np.asarray(self.precision / np.sqrt(np.maximum(variance, 1e-6), dtype=np.float32))

    def by_block(self, blocks: int) -> np.ndarray:
        """The linear map to each block's residual, with the other blocks regressed out.

        Each is whitened by the symmetric root (ZCA whitening), which changes its columns least.
        """
        runs = np.array(np.split(self.precision, blocks, axis=1))
        values, vectors = np.linalg.eigh([np.split(run, blocks)[at] for at, run in enumerate(runs)])
        roots = vectors / np.sqrt(np.maximum(values, 1e-4))[:, None] @ vectors.mT
        return np.hstack(runs @ roots) * (self.precision.diagonal() > 0)
