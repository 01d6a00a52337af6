"""The four stages of AGD."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from biasaudit.core.adam import Adam
from biasaudit.core.progress import steps
from biasaudit.embeddings.debiasers.adversary import ENSEMBLE_BATCH, Ensemble, balanced_batch
from biasaudit.embeddings.debiasers.base import effective_rank, principal_axes
from biasaudit.stats.sums import mean_by

BATCH = 256
WHITENING_ROWS = 4096
RIVALS = 4096
"""With more identities than this, each step's softmax takes the batch's own and this many others."""
SHARPNESS = 16.0
"""The identity classifier starts as the nearest-mean rule, with this over the input's width as precision."""


class Training:
    """The map M, the identity classifier C and the ensemble, on centered rows of unit scale.

    `offset` is the mean that was taken off, which cosines depend on. M starts as the projection on `axes`.
    `settings` is the `AGD` being fitted.
    """

    def __init__(
        self,
        settings: Any,
        rows: np.ndarray,
        offset: np.ndarray,
        axes: np.ndarray,
        classes: np.ndarray,
        owner: np.ndarray,
        seed: int,
    ) -> None:
        self.settings, self.random = settings, torch.Generator().manual_seed(seed)
        self.rows, self.offset = _tensor(rows), _tensor(offset)
        self.classes, self.owner = torch.tensor(classes), torch.tensor(owner)
        width = axes.shape[1]
        sample = rows[:: -(-len(rows) // WHITENING_ROWS)]
        variances, directions = principal_axes(sample - sample.mean(axis=0))
        rank = max(effective_rank(variances), width)
        white = sample @ directions[:, :rank] / np.sqrt(variances[:rank] + 1e-4)
        self.sample, self.white_sample = _tensor(sample), _tensor(white)
        self.middle = torch.full((width,), float(np.linalg.norm(offset) / width**0.5))
        self.weight, self.bias = nn.Parameter(_tensor(axes)), nn.Parameter(self.middle.clone())
        self.slope = nn.Parameter(torch.ones(width))
        centers, precision = _tensor(mean_by(owner, rows @ axes)), SHARPNESS / rows.shape[1]
        self.identity_weight = nn.Parameter(precision * centers)
        self.identity_bias = nn.Parameter(-precision / 2 * centers.square().sum(1))
        trained = [self.weight, self.bias, self.slope, self.identity_weight, self.identity_bias]
        self.optimizer = Adam(trained)
        # A generator of its own leaves the map's batches the same at every strength, so runs are paired.
        self.rival_random = torch.Generator().manual_seed(seed + 1)
        self.ensemble = Ensemble(rank, int(classes.max()) + 1, settings.members, self.rival_random)

    @torch.enable_grad()
    def run(self) -> tuple[np.ndarray, ...]:
        """Train, and return the map's weight, bias and slopes."""
        settings = self.settings
        for _ in range(settings.identity_steps):
            self.update_map(0.0, settings.rate)
        for episode in steps(range(settings.episodes), "AGD episodes", settings.episodes):
            if settings.strength and episode % settings.restart_every == 0:
                self.ensemble.reset()
                self.train_ensemble(settings.ensemble_steps, None)
            for _ in range(settings.map_steps):
                self.update_map(settings.strength, settings.map_rate)
            if settings.strength:
                self.train_ensemble(settings.member_steps, episode % settings.members)
        return tuple(part.detach().double().numpy() for part in (self.weight, self.bias, self.slope))

    def update_map(self, strength: float, rate: float) -> None:
        batch = balanced_batch(self.classes, min(BATCH, 2 * len(self.rows)), self.random)
        output = self._map(self.rows[batch])
        loss = self._identity_loss(output, self.owner[batch])
        before, after = _cosines(self.rows[batch] + self.offset), _cosines(output)
        loss = loss + self.settings.similarity * (after - before).var() / (before.var() + 1e-12)
        if strength:
            loss = loss + strength * self.ensemble.confusion(self._as_ensemble_sees(output))
        self.optimizer.descend(loss, rate)

    def train_ensemble(self, count: int, member: int | None) -> None:
        drawn = balanced_batch(self.classes, count * ENSEMBLE_BATCH, self.rival_random)
        with torch.no_grad():
            seen = self._as_ensemble_sees(self._map(self.rows[drawn]))
        until, rate = self.settings.plateau, self.settings.ensemble_rate
        self.ensemble.fit(seen, self.classes[drawn], steps=count, member=member, until=until, rate=rate)

    def _map(self, rows: Tensor) -> Tensor:
        return functional.prelu(rows @ self.weight + self.bias, self.slope)

    def _identity_loss(self, output: Tensor, owner: Tensor) -> Tensor:
        weight: Tensor = self.identity_weight
        bias: Tensor = self.identity_bias
        if len(bias) > RIVALS:
            rivals = torch.randint(len(bias), (RIVALS,), generator=self.random)
            present, places = torch.cat([owner, rivals]).unique(return_inverse=True)
            weight, bias, owner = weight[present], bias[present], places[: len(owner)]
        return functional.cross_entropy(functional.linear(output - self.middle, weight, bias), owner)

    def _as_ensemble_sees(self, output: Tensor) -> Tensor:
        """The output, whitened, turned back onto the input's principal axes, and with noise.

        The map then gains nothing by shrinking a direction or by rotating away from the frozen ensemble: it
        has to drop what the ensemble reads. The noise keeps the ensemble from learning faces by heart.
        """
        sample = self._map(self.sample)
        mean = sample.mean(0)
        covariance = (sample - mean).T @ (sample - mean) / len(sample)
        covariance = covariance + (1e-4 * covariance.diagonal().mean() + 1e-8) * torch.eye(len(mean))
        back = torch.linalg.solve(covariance, (sample - mean).T @ self.white_sample / len(sample))
        seen: Tensor = (output - mean) @ back
        return seen + self.settings.noise * torch.randn(seen.shape, generator=self.rival_random)


def _cosines(rows: Tensor) -> Tensor:
    units = functional.normalize(rows)
    return units @ units.T


def _tensor(array: np.ndarray) -> Tensor:
    return torch.from_numpy(np.array(array, np.float32, order="C"))
