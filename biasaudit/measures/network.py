"""The paper's gender classifier, and the loop that trains it."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import nn

from biasaudit.core.adam import Adam

WIDTHS = (32, 64)
HIDDEN = 64
DROPOUT = 0.2
BATCH = 32
EPOCHS = 10
LEARNING_RATE = 1e-3
DROPOUT_DRAWS = 1 << 19


class PaperNetwork(nn.Module):
    """Two blocks of convolution, dropout, batch norm, ReLU and max pooling, then two linear layers.

    It takes (batch, channels, frames). Three things make it fast without changing what it computes: the
    channels lie last in memory, pooling comes before the ReLU, and each dropout mask is a random stretch of
    one long draw. All its randomness comes from its seed, so that several can train side by side.
    """

    keep: torch.Tensor

    def __init__(self, channels: int, frames: int, groups: int, seed: int) -> None:
        super().__init__()
        self.random = torch.Generator().manual_seed(seed)
        with torch.device("meta"):
            self.convolutions = nn.ModuleList(
                nn.Conv2d(a, b, (1, 3), padding=(0, 1))
                for a, b in zip((channels, *WIDTHS), WIDTHS, strict=False)
            )
            self.head = nn.Sequential(
                nn.Linear(frames // 4 * WIDTHS[-1], HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, groups)
            )
        initialize(self, self.random)
        self.norms = nn.ModuleList(nn.BatchNorm2d(width) for width in WIDTHS)
        keep = (torch.rand(DROPOUT_DRAWS, generator=self.random) >= DROPOUT) / (1 - DROPOUT)
        self.register_buffer("keep", keep, persistent=False)
        self.convolutions.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, frames: torch.Tensor) -> torch.Tensor:
        """Log-probabilities, (batch, groups)."""
        hidden = frames.transpose(1, 2).contiguous().unsqueeze(1).permute(0, 3, 1, 2)
        for convolution, norm in zip(self.convolutions, self.norms, strict=True):
            hidden = convolution(hidden)
            if self.training:
                first = int(torch.randint(DROPOUT_DRAWS - hidden.numel(), (), generator=self.random))
                mask = self.keep[first : first + hidden.numel()].view(len(hidden), 1, -1, hidden.shape[1])
                hidden = hidden * mask.permute(0, 3, 1, 2)
            hidden = nn.functional.max_pool2d(norm(hidden), (1, 2)).relu()
        return self.head(hidden.permute(0, 2, 3, 1).flatten(1)).log_softmax(dim=1)


def initialize(network: nn.Module, random: torch.Generator) -> None:
    """Give the layers that were made on the meta device torch's default weights, drawn from `random`."""
    for layer in network.modules():
        if isinstance(layer, nn.Conv1d | nn.Conv2d | nn.Linear):
            bound = layer.weight.shape[1:].numel() ** -0.5
            for name, values in list(layer.named_parameters()):
                drawn = torch.empty(values.shape).uniform_(-bound, bound, generator=random)
                setattr(layer, name, nn.Parameter(drawn))


def fit(network: nn.Module, inputs: torch.Tensor, classes: torch.Tensor, seed: int) -> torch.Tensor:
    """Train as the paper does, on `inputs` (n, frames, channels). Returns each epoch's mean loss.

    Everything stays on the device of `inputs`, and no step waits for it.
    """
    network.to(inputs.device).train()
    order = torch.Generator().manual_seed(seed)
    optimizer = Adam(network.parameters())
    losses = torch.zeros(EPOCHS, device=inputs.device)
    with torch.enable_grad():
        for epoch in range(EPOCHS):
            # Batches of nearly equal size: a last batch of one window would upset batch norm.
            shuffled = torch.randperm(len(inputs), generator=order).to(inputs.device)
            for batch in shuffled.tensor_split(-(-len(inputs) // BATCH)):
                scores = network(inputs.index_select(0, batch).transpose(1, 2))
                loss = nn.functional.cross_entropy(scores, classes[batch])
                optimizer.descend(loss, LEARNING_RATE)
                losses[epoch] += loss.detach() * (len(batch) / len(inputs))
    network.eval()
    return losses


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed torch's global random numbers, and give the caller's back afterwards."""
    with torch.random.fork_rng(devices=[device] if device.type == "cuda" else []):
        torch.manual_seed(seed)
        yield
