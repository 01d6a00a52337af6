"""Adam for the small networks that probe and debias."""

from collections.abc import Iterable
from itertools import compress
from typing import Any

import torch
from torch import Tensor
from torch.optim.adamw import adamw


class Adam:
    """torch's AdamW in its functional form, with the usual settings. Without `decay` it is plain Adam.

    torch's optimizer classes import its compiler, which takes about as long as such a network trains.
    """

    def __init__(self, weights: Iterable[Tensor], decay: float = 0.0) -> None:
        self.weights, self.decay = list(weights), decay
        self.means, self.squares = ([torch.zeros_like(each) for each in self.weights] for _ in range(2))
        self.fused = self.weights[0].device.type in ("cpu", "cuda")
        self.steps = [torch.zeros((), device=each.device if self.fused else "cpu") for each in self.weights]

    def descend(self, loss: Tensor, rate: float) -> None:
        """One step at this learning rate, for the weights that the loss depends on."""
        for each in self.weights:
            each.grad = None
        loss.backward()
        used = [each.grad is not None for each in self.weights]
        weights, means, squares, steps = (
            list(compress(part, used)) for part in (self.weights, self.means, self.squares, self.steps)
        )
        gradients: list[Any] = [each.grad for each in weights]
        with torch.no_grad():
            adamw(
                *(weights, gradients, means, squares, [], steps),
                fused=self.fused,
                amsgrad=False,
                beta1=0.9,
                beta2=0.999,
                lr=rate,
                weight_decay=self.decay,
                eps=1e-8,
                maximize=False,
            )
