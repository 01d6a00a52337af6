"""One training step at the paper's size, batch 32, against a plain loop: `python -m studies.speed_training`.

This times the CPU, and `gpu.py` a GPU. The data is random, with speaking and listening windows, as the time
does not depend on its values. A test checks that both loops compute the same gradients.
"""

import argparse
import time
from collections.abc import Callable

import numpy as np
import torch

from biasaudit.core.clock import WINDOW
from biasaudit.generators.models.recipe import make_recipe
from biasaudit.generators.training.batches import Batches
from biasaudit.generators.training.examples import Examples
from biasaudit.generators.training.step import Trainer
from biasaudit.motion.layout import CHANNELS
from studies.record import record, table
from tests.generators.training.plain_trainers import PlainTrainer, UnrecordedTrainer

PAPER_STEPS = 1200 * 92


def random_examples(windows: int = 128, width: int = 1025) -> Examples:
    rng, frames = np.random.default_rng(0), windows * WINDOW + 1
    starts = np.arange(windows) * WINDOW
    return Examples(
        speech=rng.standard_normal((frames, 2, width), np.float32).astype(np.float16),
        behavior=rng.uniform(-1, 1, (frames, len(CHANNELS))).astype(np.float32),
        valid=np.ones(frames, bool),
        present=np.ones(len(CHANNELS), bool),
        spans=np.stack([starts, starts, starts + WINDOW], axis=1),
        group=np.arange(windows) % 2,
        share=(np.arange(windows) % 5 > 0).astype(float),
    )


def seconds_a_step(trainer: Trainer, batches: Batches, steps: int, clock: Callable[[], float]) -> float:
    """The mean over `steps`, drawing the batch included, after a fifth as many to warm up."""

    def run(count: int) -> float:
        for step in range(count):
            trainer.step(batches[step], 0.0)
        if trainer.device.type != "cpu":
            torch.accelerator.synchronize()
        return clock()

    began = run(max(steps // 5, 1))
    return (run(steps) - began) / steps


def compare(device: torch.device, steps: int, clock: Callable[[], float]) -> None:
    """Print the table of loops. All start from one seed, so their reconstruction losses should agree."""
    examples = random_examples()
    loops: list[tuple[str, type[Trainer], dict[str, object]]]
    loops = [("Plain loop", PlainTrainer, {}), ("biasaudit", Trainer, {})]
    if device.type == "cuda":
        loops += [("In float32", Trainer, {"precision": "float32"}), ("No CUDA graph", UnrecordedTrainer, {})]
    where = torch.cuda.get_device_name() if device.type == "cuda" else f"{torch.get_num_threads()} threads"
    times, rows = [], []
    for title, kind, changes in loops:
        recipe = make_recipe("facegen", "paper", changes)
        torch.manual_seed(0)
        trainer, batches = kind(examples, recipe, 2, device), Batches(examples, recipe, 0, device)
        times.append(seconds := seconds_a_step(trainer, batches, steps, clock))
        title += " (bfloat16)" if trainer.mixed else ""
        rows.append(
            [title, f"{seconds:.3g}", f"{times[0] / seconds:.1f}", f"{seconds * PAPER_STEPS / 3600:.3g}"]
        )
    head = f"A step at size `paper` ({where})", "Seconds", "Times as fast", "Hours for 1,200 epochs"
    record(f"speed_training-{device.type}", table(head, rows), where if device.type == "cuda" else None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--steps", type=int, default=3, help="steps to time")
    parser.add_argument("--cpu-time", action="store_true", help="count CPU time, for a busy machine")
    options = parser.parse_args()
    clock = time.process_time if options.cpu_time else time.perf_counter
    compare(torch.device("cpu"), options.steps, clock)


if __name__ == "__main__":
    main()
