"""The space that each closed-form probe works in. It is learned from training speakers, without labels."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.linalg import qr
from scipy.special import ndtri

from biasaudit.measures.leakage.bundles import Turn, bundles
from biasaudit.measures.leakage.coupling import whitened
from biasaudit.measures.leakage.covariance import Covariance
from biasaudit.measures.leakage.panel import Panel, speaker_means
from biasaudit.stats.ranks import Ranks

CLIP = 5.0
MOST_VALUES_KEPT = 1 << 22
NORMAL_SCORES = ndtri((np.arange(1001) + 0.5) / 1001).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Rows:
    """What is probed: float32 (the panel's rows, columns), in `blocks` equal runs of columns of one kind."""

    values: np.ndarray
    panel: Panel
    blocks: int
    course: np.ndarray = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    """float32 (rows, further columns), if there are any: when the motion happens. They are never whitened."""
    coupling: np.ndarray = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    """float32 (rows, pairs of channels), if there are any: their correlations."""

    @cached_property
    def ranks(self) -> Ranks:
        return Ranks(self.values)

    @cached_property
    def ranked(self) -> "dict[bytes, Scaled]":
        """By the held speakers. Planted signals are probed in the same folds again."""
        return {}

    @cached_property
    def bundles(self) -> list[np.ndarray]:
        """The columns that are whitened together."""
        return bundles(self.values, self.blocks)

    @cached_property
    def course_scores(self) -> tuple[np.ndarray, np.ndarray]:
        """The speakers' means and the rows of `course`, standardized.

        A probe that heeds one column does not depend on its scale, so one scaling serves every fold.
        """
        values = Fold.whole(self).standardize(self.course.copy())
        return speaker_means(values, self.panel.owner), values

    @cached_property
    def coupling_scores(self) -> tuple[np.ndarray, np.ndarray]:
        """The same of `coupling`, whitened. They are so many that this is done once for all folds."""
        values = whitened(Fold.whole(self).standardize(self.coupling.copy()), len(self.panel))
        return speaker_means(values, self.panel.owner), values


@dataclass(frozen=True, eq=False)
class Scaled:
    """Columns with mean 0 and variance 1 over the training speakers, or all 0 if they are constant there."""

    means: np.ndarray
    """(training speakers, columns)."""
    held_out: np.ndarray
    """(held-out rows, columns)."""
    bundles: list[np.ndarray]
    covariances: list[Covariance]
    """Of the training rows, for each bundle."""

    @cached_property
    def varies(self) -> np.ndarray:
        """bool (columns,)."""
        diagonals = np.concatenate([each.matrix.diagonal() for each in self.covariances])
        return np.asarray(diagonals[np.concatenate(self.bundles).argsort()] > 0)

    def turn(self, make: Callable[[Covariance], np.ndarray]) -> Turn:
        """The map that `make` gives for each bundle."""
        return Turn(self.bundles, [make(each) for each in self.covariances])

    def shrunken(self, columns: int) -> tuple[np.ndarray, np.ndarray]:
        """`means` and `held_out` with the first columns whitened.

        Speakers are the independent units, so they set the shrinkage.
        """
        ridge = max(np.count_nonzero(self.varies[:columns]) / len(self.means), 0.01)
        rows = np.vstack([self.means, self.held_out])
        parts = [
            each.whitened(rows.take(own[own < columns], axis=1), ridge)
            for own, each in zip(self.bundles, self.covariances, strict=True)
        ]
        means, held_out = np.split(np.hstack(parts), [len(self.means)])
        if len(means) >= columns // 2:
            return means, held_out
        span = qr(means.T, mode="economic", check_finite=False)[0]  # it holds every centroid
        return means @ span, held_out @ span

    def each_alone(self, values: np.ndarray) -> np.ndarray:
        """Each column of `values` as it is, and each with the others regressed out."""
        return np.hstack([values, values @ self._alone])

    @cached_property
    def _alone(self) -> Turn:
        return self.turn(Covariance.each_alone)

    def by_block(self, blocks: int) -> Turn:
        """A map to each block with the others regressed out, whitened so as to change each column least."""
        return self.turn(lambda each: each.by_block(blocks))


class Fold:
    """The rows, scaled on all speakers but the `held` ones."""

    def __init__(self, rows: Rows, held: np.ndarray) -> None:
        self.rows, self.held = rows, held
        self._held_rows = held[rows.panel.owner]
        self._weights = rows.panel.row_weights * ~self._held_rows / np.count_nonzero(~held)

    @classmethod
    def whole(cls, rows: Rows) -> "Fold":
        """With nobody held out."""
        return cls(rows, np.zeros(len(rows.panel), bool))

    def plain(self, *, distances: bool) -> Scaled:
        """The columns and, with `distances`, how far each is from its mean."""
        values, bundled = self._standard, self.rows.bundles
        if distances:
            bundled = [np.r_[each, each + values.shape[1]] for each in bundled]
            values = np.hstack([values, self.standardize(np.abs(values))])
        return self._scaled(values if distances else values.copy(), bundled)

    def ranked(self) -> Scaled:
        """Each value's normal score among the training rows. A few silent windows far from the rest would
        otherwise be all of a column's variance, and hide any difference among the others."""
        if known := self.rows.ranked.get(self.held.tobytes()):
            return known
        values = self.rows.ranks.scores(self._weights, NORMAL_SCORES)
        values[:, ~self._standard.any(axis=0)] = 0
        scaled = self._scaled(self.standardize(values), self.rows.bundles)
        if values.size <= MOST_VALUES_KEPT:
            self.rows.ranked[self.held.tobytes()] = scaled
        return scaled

    @cached_property
    def _standard(self) -> np.ndarray:
        return self.standardize(self.rows.values.copy())

    def parted(self, means: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The training speakers' `means`, and the held-out rows of `values`."""
        return means[~self.held], values[self._held_rows]

    def standardize(self, values: np.ndarray) -> np.ndarray:
        """Scale `values` (rows, columns) in place, and clip them. A constant column becomes 0."""
        shares = self._weights.astype(np.float32)
        origin = values[shares.argmax()].copy()
        values -= origin
        offset = shares @ values
        values -= offset
        deviation = np.sqrt(shares @ np.square(values))
        varies = deviation > np.maximum(1e-6 * np.abs(origin + offset), 1e-15)
        values *= varies / np.where(varies, deviation, 1)
        return np.asarray(values.clip(-CLIP, CLIP, out=values))

    def _scaled(self, values: np.ndarray, bundled: list[np.ndarray]) -> Scaled:
        means = speaker_means(values, self.rows.panel.owner)[~self.held]
        held_out = values[self._held_rows]
        values *= np.sqrt(self._weights).astype(np.float32)[:, None]
        parts = (values.take(each, axis=1) for each in bundled) if len(bundled) > 1 else [values]
        count = len(values) - len(held_out)
        return Scaled(means, held_out, bundled, [Covariance(each.T @ each, count) for each in parts])
