"""Triplet probabilistic embedding (Sankaranarayanan et al. 2016)."""

import warnings
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import NonNegativeInt, PositiveInt
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from biasaudit.embeddings.debiasers.base import (
    Debiaser,
    Weight,
    components_kept,
    draw_seed,
    owners,
    principal_axes,
)

USUAL_WIDTH = 128
BATCH = 128
CANDIDATES = 1024


@dataclass(eq=False, repr=False)
class TPE(Debiaser):
    """A linear map to unit length, started from PCA and trained on -log sigmoid(a.p - a.n).

    It improves verification and removes nothing, so it ignores `y`: pass `identity` to `fit`. Each anchor's
    negative is the nearest of a random sample of other identities' rows.

    n_components: the output's width. None is 128, or the input's width if that is less.
    """

    stored = ("weight_",)
    n_components: PositiveInt | None = None
    _: KW_ONLY
    steps: NonNegativeInt = 200
    rate: Weight = 1e-3
    random_state: Any = 0

    def fit(self, X: ArrayLike, y: ArrayLike | None = None, identity: ArrayLike | None = None) -> Self:
        self.check_settings()
        rows = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        owner = owners(identity, len(rows))
        variances, axes = principal_axes(rows - rows.mean(axis=0))
        self.weight_ = axes[:, : components_kept(self.n_components or min(USUAL_WIDTH, len(axes)), variances)]
        if 0 < owner.max() < len(rows) - 1:
            self.weight_ = self._train(_unit(rows), owner)
        else:
            warnings.warn(
                "TPE found no triplets and stays at PCA. Pass identity= to fit, with two or more identities "
                "and two rows of at least one.",
                stacklevel=2,
            )
        return self

    def _train(self, rows: np.ndarray, owner: np.ndarray) -> np.ndarray:
        import torch
        from torch.nn.functional import logsigmoid, normalize

        from biasaudit.core.adam import Adam

        rng = np.random.default_rng(draw_seed(self.random_state))
        order = np.argsort(owner, kind="stable")
        values, owner = torch.from_numpy(rows[order]).float(), owner[order]
        counts = np.bincount(owner)
        starts = counts.cumsum() - counts
        weight = torch.tensor(self.weight_, dtype=torch.float32, requires_grad=True)
        optimizer = Adam([weight])
        for _ in range(self.steps):
            who = rng.choice(np.flatnonzero(counts > 1), BATCH)
            first = rng.integers(counts[who])
            second = (first + rng.integers(1, counts[who])) % counts[who]
            others = rng.choice(len(owner), min(CANDIDATES, len(owner)), replace=False)
            anchors, positives = values[starts[who] + first], values[starts[who] + second]
            with torch.no_grad():
                nearness = normalize(anchors @ weight) @ normalize(values[others] @ weight).T
                nearness[torch.from_numpy(who[:, None] == owner[others])] = -2
            negatives = values[others[nearness.argmax(1).numpy()]]
            with torch.enable_grad():
                a, p, n = (normalize(part @ weight) for part in (anchors, positives, negatives))
                optimizer.descend(-logsigmoid((a * p).sum(1) - (a * n).sum(1)).mean(), self.rate)
        return weight.detach().double().numpy()

    def _map(self, rows: np.ndarray) -> np.ndarray:
        return _unit(rows @ self.weight_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags


def _unit(rows: np.ndarray) -> np.ndarray:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1e-30))
