"""The MLP probe: one hidden layer, trained by AdamW on noisy, balanced batches.

scikit-learn's MLP would not serve: it has neither input noise nor a schedule for Adam.
"""

import numpy as np
import torch
from torch import nn

from biasaudit.core import progress
from biasaudit.core.adam import Adam

HIDDEN = 256
BATCH = 128
EPOCHS = 30
STEPS = (400, 4000)
RATE = 3e-3
DECAY = 0.1
NOISE = 1.0
"""Input noise keeps the MLP from learning its few identities by heart. Without it, it reads far less."""


def mlp(
    train: np.ndarray, classes: np.ndarray, weights: np.ndarray, who: np.ndarray, test: np.ndarray, seed: int
) -> np.ndarray:
    """Log-probabilities (test rows, groups), once the learning rate has fallen to zero."""
    rng, width = np.random.default_rng(seed), train.shape[1]
    steps = int(np.clip(EPOCHS * len(train) // BATCH, *STEPS))
    batches = rng.choice(len(train), (steps, BATCH), p=weights / weights.sum())
    network = nn.Sequential(
        _layer(width, HIDDEN, rng), nn.ReLU(), _layer(HIDDEN, int(classes.max()) + 1, rng)
    )
    optimizer = Adam(network.parameters(), DECAY)
    # Few columns cannot be learnt by heart, and full noise would blur their fine structure.
    noise = NOISE * min(1.0, width / 64) ** 0.5
    with torch.enable_grad():
        for step, rows in enumerate(progress.steps(batches, "Training the MLP probe", steps)):
            batch = torch.from_numpy(train[rows] + noise * rng.standard_normal((BATCH, width), np.float32))
            loss = nn.functional.cross_entropy(network(batch), torch.tensor(classes[rows]).long())
            optimizer.descend(loss, RATE * (1 - step / steps))
    return np.asarray(network(torch.from_numpy(test)).log_softmax(1).detach())


def _layer(inputs: int, outputs: int, rng: np.random.Generator) -> nn.Linear:
    """A layer with torch's usual start, but drawn from `rng`: torch's own generator is shared by threads."""
    layer = nn.Linear(inputs, outputs, device="meta")
    start = {
        name: rng.uniform(-1, 1, values.shape) / inputs**0.5 for name, values in layer.named_parameters()
    }
    layer.load_state_dict({name: torch.tensor(values).float() for name, values in start.items()}, assign=True)
    return layer
