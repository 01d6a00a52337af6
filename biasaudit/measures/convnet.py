"""The paper's convolutional network as a fresh probe.

It differs from the frozen classifier where a probe needs it to. It averages over time before its linear
layers and has no dropout, so that a few hundred windows and steps are enough, and it reads each channel's
speed beside its value.
"""

import numpy as np
import torch
from torch import nn

from biasaudit.core import progress
from biasaudit.core.adam import Adam
from biasaudit.core.devices import cpu_threads, pick_device
from biasaudit.measures.crops import covering_crops, crop, crop_length, long_enough
from biasaudit.measures.network import BATCH, initialize
from biasaudit.motion.windows import Windows

LONGEST_CROP = 50
FEWEST_STEPS, MOST_STEPS = 250, 800
SCALER_WINDOWS = 2048
RATE = 3e-3
DECAY = 0.01


class _Network(nn.Module):
    """It takes (batch, frames, channels). At this size, a convolution is quickest as one matrix product."""

    def __init__(self, channels: int, groups: int, seed: int) -> None:
        super().__init__()
        with torch.device("meta"):
            self.convolutions = nn.ModuleList([nn.Conv1d(channels, 32, 3), nn.Conv1d(32, 64, 3)])
            self.head = nn.Sequential(nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, groups))
        initialize(self, torch.Generator().manual_seed(seed))
        self.norms = nn.ModuleList(map(nn.BatchNorm1d, (32, 64)))

    def forward(self, frames: torch.Tensor) -> torch.Tensor:
        pooled = nn.functional.max_pool2d(self._block(0, frames).mT[:, :, None], (1, 2))[:, :, 0].mT
        hidden = self._block(1, nn.functional.pad(pooled, (0, 0, 1, 1)))
        return self.head(hidden.mean(dim=1)).log_softmax(dim=1)

    def _block(self, number: int, frames: torch.Tensor) -> torch.Tensor:
        weight, bias = self.convolutions[number].parameters()
        runs = torch.cat([frames[:, :-2], frames[:, 1:-1], frames[:, 2:]], dim=2).flatten(0, 1)
        hidden = self.norms[number](nn.functional.linear(runs, weight.mT.flatten(1), bias))
        return hidden.relu().unflatten(0, (len(frames), -1))


@cpu_threads(1)  # A second thread gains little on batches this small, and stalls when its core is busy.
def fit_predict(
    train: Windows,
    classes: np.ndarray,
    weights: np.ndarray,
    test: Windows,
    *,
    groups: int,
    seed: int,
    device: str = "cpu",
) -> np.ndarray:
    """Train on `train`, drawing windows in proportion to `weights`; log-probabilities (len(test), groups)."""
    rng = np.random.default_rng(seed)
    lengths = train.valid.sum(axis=1)
    length = crop_length(lengths, classes, LONGEST_CROP)
    usable = weights * long_enough(lengths, classes, length)
    # Each class keeps its total weight, however many of its windows were too short.
    usable = usable * (np.bincount(classes, weights) / np.bincount(classes, usable).clip(1e-300))[classes]
    steps = int(np.clip(10 * len(train) // BATCH, FEWEST_STEPS, MOST_STEPS))
    batches = rng.choice(len(train), (steps, BATCH), p=usable / usable.sum())

    def draw(index: np.ndarray) -> np.ndarray:
        return _with_speed(crop(train.read(index), train.valid[index], length, rng.random(len(index))))

    sample = draw(batches.ravel()[:SCALER_WINDOWS])
    centre, spread = sample.mean(axis=(0, 1), dtype=float), sample.std(axis=(0, 1), dtype=float)
    rounding = 1e-6 * np.tile(np.abs(sample).max(axis=(0, 1))[: len(train.channels)], 2)
    gain = np.divide(1, spread, out=np.zeros_like(spread), where=spread > rounding).astype(np.float32)
    if not gain.any() or not len(test):
        return np.full((len(test), groups), -np.log(groups))
    where = pick_device(device)

    def tensor(frames: np.ndarray) -> torch.Tensor:
        scaled = np.clip((frames - centre.astype(np.float32)) * gain, -8, 8)
        return torch.from_numpy(scaled).to(where)

    network = _Network(len(gain), groups, seed).to(where)
    optimizer = Adam(network.parameters(), DECAY)
    with torch.enable_grad():
        for step, index in enumerate(progress.steps(batches, "Training the network probe", steps)):
            target = torch.as_tensor(classes[index], dtype=torch.long, device=where)
            loss = nn.functional.nll_loss(network(tensor(draw(index))), target)
            optimizer.descend(loss, RATE * (1 - 0.95 * step / steps))
    network.eval()
    with torch.no_grad():
        scores = [
            torch.stack([network(tensor(_with_speed(part))) for part in crops]).mean(0).log_softmax(1).cpu()
            for crops in covering_crops(test, length)
        ]
    return torch.cat(scores).double().numpy()


def _with_speed(frames: np.ndarray) -> np.ndarray:
    return np.concatenate([frames[:, 1:], np.diff(frames, axis=1)], axis=2)
