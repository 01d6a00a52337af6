"""The space that each closed-form probe works in. It is learned from training speakers, without labels."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.linalg import qr
from scipy.special import ndtri

from biasaudit.measures.leakage.bundles import Turn, bundles
from biasaudit.measures.leakage.coupling import whitened
from biasaudit.measures.leakage.covariance import Covariance
from biasaudit.measures.leakage.panel import Panel, speaker_means
from biasaudit.measures.leakage.spectra import RUNS
from biasaudit.stats.ranks import Ranks

CLIP = 5.0
NORMAL_SCORES = ndtri((np.arange(1001) + 0.5) / 1001).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Features:
    """What is probed: float32 (the panel's rows, columns), in `blocks` equal runs of columns of one kind."""

    values: np.ndarray
    panel: Panel
    blocks: int = 1
    further: Mapping[str, np.ndarray] = field(default_factory=dict)
    """float32 (rows, any columns), by the name of the probe that reads them."""

    @cached_property
    def ranks(self) -> Ranks:
        return Ranks(self.values)

    @cached_property
    def bundles(self) -> list[np.ndarray]:
        """The columns that are whitened together."""
        return bundles(self.values, self.blocks)

    @cached_property
    def further_scores(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """The speakers' means and the rows of each set of further columns, standardized.

        They are so many that one scaling serves every fold. It uses no labels, so the test stays exact.
        """
        found = {}
        for name, columns in self.further.items():
            values = Fold.whole(self).standardize(columns.copy())
            if name != "course":  # Its probe heeds one column at a time, and gains nothing from whitening.
                parts = bundles(values, RUNS if name == "spectrum" else 1)
                values = np.hstack([whitened(values.take(each, axis=1), len(self.panel)) for each in parts])
            found[name] = speaker_means(values, self.panel.owner), values
        return found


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
        """`means` and `held_out` with the first columns whitened, as in regularized discriminant analysis.

        The ridge is the number of columns for each speaker, since speakers are the independent units.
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
        """The map to each block with the other blocks regressed out, whitened."""
        return self.turn(lambda each: each.by_block(blocks))


class Fold:
    """The rows, scaled on all speakers but the `held` ones."""

    def __init__(self, features: Features, held: np.ndarray) -> None:
        self.features, self.held = features, held
        self._held_rows = held[features.panel.owner]
        self._weights = features.panel.row_weights * ~self._held_rows / np.count_nonzero(~held)

    @classmethod
    def whole(cls, features: Features) -> "Fold":
        """With nobody held out."""
        return cls(features, np.zeros(len(features.panel), bool))

    def plain(self, *, distances: bool) -> Scaled:
        """The columns and, with `distances`, how far each is from its mean."""
        values, bundled = self._standard, self.features.bundles
        if distances:
            bundled = [np.r_[each, each + values.shape[1]] for each in bundled]
            values = np.hstack([values, self.standardize(np.abs(values))])
        return self._scaled(values if distances else values.copy(), bundled)

    def ranked(self) -> Scaled:
        """Each value's normal score among the training rows. A few silent windows far from the rest would
        otherwise be all of a column's variance, and hide any difference among the others."""
        values = self.features.ranks.scores(self._weights, NORMAL_SCORES)
        values[:, ~self._standard.any(axis=0)] = 0
        return self._scaled(self.standardize(values), self.features.bundles)

    @cached_property
    def _standard(self) -> np.ndarray:
        return self.standardize(self.features.values.copy())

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
        means = speaker_means(values, self.features.panel.owner)[~self.held]
        held_out = values[self._held_rows]
        values *= np.sqrt(self._weights).astype(np.float32)[:, None]
        parts = (values.take(each, axis=1) for each in bundled) if len(bundled) > 1 else [values]
        count = len(values) - len(held_out)
        return Scaled(means, held_out, bundled, [Covariance(each.T @ each, count) for each in parts])
