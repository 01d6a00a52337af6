"""An ensemble of group predictors for adversarial debiasing (Dhar et al. 2020)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from biasaudit.core.adam import Adam

HIDDEN = 128
ENSEMBLE_BATCH = 128
STEPS_BETWEEN_CHECKS = 10


def balanced_batch(classes: Tensor, size: int, generator: torch.Generator | None = None) -> Tensor:
    """Draw about `size` row numbers, with replacement, equally many from each class that is present.

    `generator` is a CPU generator. The rows come back on the device of `classes`.
    """
    counts = torch.bincount(classes.cpu())
    starts, counts = (counts.cumsum(0) - counts)[counts > 0], counts[counts > 0]
    draws = torch.randint(1 << 62, (len(counts), max(1, size // len(counts))), generator=generator)
    places = (starts[:, None] + draws % counts[:, None]).flatten()
    return classes.argsort(stable=True)[places.to(classes.device)]


class Ensemble(nn.Module):
    """`members` predictors of the group, each linear, SELU, linear, run as one batched product.

    Train them with `fit`, and the network under audit with `confusion`.
    """

    def __init__(self, width: int, groups: int, members: int, generator: torch.Generator) -> None:
        super().__init__()
        self.generator = generator
        self.hidden_weight = nn.Parameter(torch.empty(members, width, HIDDEN))
        self.hidden_bias = nn.Parameter(torch.empty(members, 1, HIDDEN))
        self.output_weight = nn.Parameter(torch.empty(members, HIDDEN, groups))
        self.output_bias = nn.Parameter(torch.empty(members, 1, groups))
        self.reset()

    @torch.no_grad()
    def reset(self) -> None:
        """Start every member anew, with the LeCun-normal weights that SELU expects."""
        for weight in (self.hidden_weight, self.output_weight):
            weight.copy_(torch.randn(weight.shape, generator=self.generator) / weight.shape[1] ** 0.5)
        self.hidden_bias.zero_()
        self.output_bias.zero_()

    def forward(self, features: Tensor, member: int | None = None, *, frozen: bool = False) -> Tensor:
        """Logits (members, n, groups) of features (n, width), or (1, n, groups) for one member."""
        chosen = slice(None) if member is None else slice(member, member + 1)
        weights = (self.hidden_weight, self.hidden_bias, self.output_weight, self.output_bias)
        first, first_bias, last, last_bias = ((w.detach() if frozen else w)[chosen] for w in weights)
        return functional.selu(features @ first + first_bias) @ last + last_bias

    def loss(self, features: Tensor, classes: Tensor, member: int | None = None) -> Tensor:
        """The members' mean cross-entropy, each class weighing the same. No gradient reaches `features`."""
        logits = self(features.detach(), member)
        losses = functional.cross_entropy(
            logits.transpose(1, 2), classes.expand(len(logits), -1), reduction="none"
        )
        return (losses @ _row_weights(classes)).mean()

    def confusion(self, features: Tensor) -> Tensor:
        """The largest cross-entropy against a uniform target, over the members: at least log(groups).

        The gradient reaches `features` and not the members.
        """
        return -self(features, frozen=True).log_softmax(-1).mean((1, 2)).min()

    @torch.no_grad()
    def accuracy(self, features: Tensor, classes: Tensor, member: int | None = None) -> Tensor:
        """Each member's balanced accuracy, (members,), or (1,) for one member."""
        return (self(features, member).argmax(-1) == classes).float() @ _row_weights(classes)

    def fit(
        self, features: Tensor, classes: Tensor, *, steps: int, member: int | None, until: float, rate: float
    ) -> int:
        """Train all members, or one, on balanced batches, and return the number of steps taken.

        It stops once the weakest of those trained has the balanced accuracy `until` on a fresh batch.
        """
        features = features.detach()
        # A new Adam has no momentum, so members whose gradient is zero stay exactly as they are.
        optimizer = Adam(self.parameters())
        present = len(classes.unique())
        size = steps * present * max(1, ENSEMBLE_BATCH // present)
        rows = balanced_batch(classes, size, self.generator).view(present, -1)
        for step in range(steps):
            if step % STEPS_BETWEEN_CHECKS == 0:
                check = balanced_batch(classes, 4 * ENSEMBLE_BATCH, self.generator)
                if self.accuracy(features[check], classes[check], member).min() >= until:
                    return step
            drawn = rows[:, step::steps].flatten()
            optimizer.descend(self.loss(features[drawn], classes[drawn], member), rate)
        return steps


def _row_weights(classes: Tensor) -> Tensor:
    """Weights (n,) that sum to one and give each class that is present the same total."""
    weights = 1 / torch.bincount(classes)[classes]
    return weights / weights.sum()
