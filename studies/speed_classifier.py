"""Time the classifier's ten seeds at the paper's size against a plain loop, and compare what they learn.

Run: python -m studies.speed_classifier [RUNS]. The windows are simulated, with a weak group effect.
Both loops split an epoch into batches of nearly equal size, where 2,817 windows would leave a batch of one.
"""

import sys
import time

import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d
from torch import nn

from biasaudit.measures.classifier_runs import train_paper_runs
from studies.record import record, table

TRAINING, TEST, FRAMES, CHANNELS = 2817, 611, 100, 28


def simulate(count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    classes = rng.integers(2, size=count)
    frames = gaussian_filter1d(rng.normal(0, 0.6, (count, FRAMES, CHANNELS)), 2, axis=1)
    frames[:, :, 15:20] += 0.07 * classes[:, None, None]
    return frames.astype(np.float32), classes


def plain_run(inputs: torch.Tensor, classes: torch.Tensor, seed: int) -> tuple[nn.Module, list[float]]:
    """The paper's classifier as one would first write it, on inputs (n, channels, frames)."""
    torch.manual_seed(seed)
    layers: list[nn.Module] = []
    for before, after in ((CHANNELS, 32), (32, 64)):
        layers += [nn.Conv1d(before, after, 3, padding=1), nn.Dropout(0.2), nn.BatchNorm1d(after)]
        layers += [nn.ReLU(), nn.MaxPool1d(2)]
    head = [nn.Flatten(), nn.Linear(25 * 64, 64), nn.ReLU(), nn.Linear(64, 2), nn.LogSoftmax(dim=1)]
    network = nn.Sequential(*layers, *head)
    optimizer = torch.optim.Adam(network.parameters(), lr=1e-3)
    losses = [0.0] * 10
    for epoch in range(10):
        for batch in torch.randperm(len(inputs)).tensor_split(-(-len(inputs) // 32)):
            optimizer.zero_grad()
            loss = nn.functional.nll_loss(network(inputs[batch]), classes[batch])
            loss.backward()
            optimizer.step()
            losses[epoch] += loss.item() * len(batch) / len(inputs)
    return network.eval(), losses


def main(runs: int) -> None:
    rng = np.random.default_rng(0)
    (inputs, classes), (test, truth) = simulate(TRAINING, rng), simulate(TEST, rng)

    def plain(count: int, seeds: list[int]) -> list[tuple[nn.Module, list[float]]]:
        frames = torch.from_numpy(inputs[:count]).transpose(1, 2).contiguous()
        return [plain_run(frames, torch.from_numpy(classes[:count]), seed) for seed in seeds]

    def ours(count: int, seeds: list[int]) -> list[tuple[nn.Module, list[float]]]:
        trained = train_paper_runs(inputs[:count], classes[:count], seeds, torch.device("cpu"))
        return [(run.network, run.losses) for run in trained]

    baseline, rows = 0.0, []
    for name, loop in (("plain", plain), ("biasaudit", ours)):
        loop(32, [0])
        started, used = time.perf_counter(), time.process_time()
        trained = loop(TRAINING, list(range(0, 2 * runs, 2)))
        seconds, used = time.perf_counter() - started, time.process_time() - used
        baseline = baseline or seconds
        with torch.no_grad():
            said = [
                network(torch.from_numpy(test).transpose(1, 2)).argmax(1).numpy() for network, _ in trained
            ]
        columns = [
            np.array([losses[-1] for _, losses in trained]),
            np.mean(said == truth[None], axis=1),
        ]
        cells = (f"{column.mean():.3f} ± {column.std(ddof=1):.3f}" for column in columns)
        rows.append([name, f"{seconds:.1f} s", f"{used:.1f} s", f"{baseline / seconds:.1f}", *cells])
    head = f"{runs} seeds", "Time", "CPU time", "Times as fast", "Last loss", "Held-out accuracy"
    record("speed_classifier", table(head, rows))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10)
