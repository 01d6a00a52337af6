"""What does FairGenderGen's gradient reversal remove? `python -m studies.reversal paper`.

Each of three seeds draws its own simulated speakers (see `reversal_conditions.py`) and trains FaceGen. That
is trained on twice: as FairGenderGen, and as a control whose gender head sends no gradient back. Along the
way, every level of the encoder and the output are probed on new speakers. Each look is printed as a line of
JSON, and the main figures as a table at the end.

The paper's drop counts as shown if, in every seed, the frozen classifier reads the finished FairGenderGen at
least 15 points worse than both FaceGen and the control. The paper has 32 points.
"""

import argparse
import json
import logging
import tempfile
from collections.abc import Iterator
from concurrent.futures import Executor, Future
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from joblib.externals.loky import get_reusable_executor

from biasaudit.core.devices import pick_device
from biasaudit.core.progress import log, steps
from biasaudit.corpus.corpus import Corpus
from biasaudit.generators.models.inference import Animator
from biasaudit.generators.models.recipe import Recipe, make_recipe
from biasaudit.generators.models.scaling import MinMax, Standardized
from biasaudit.generators.training.batches import Batches
from biasaudit.generators.training.examples import Examples, build_examples
from biasaudit.generators.training.loop import seed_torch, total_steps
from biasaudit.generators.training.selection import choose, shared_channels
from biasaudit.generators.training.step import Trainer
from biasaudit.speech.features import SpeechEncoder
from studies import reversal_probes
from studies.mitigation_data import SEEDS
from studies.record import record, span, table
from studies.reversal_conditions import DEFAULT, PAPER, Conditions

LOOKS = (0.1, 0.5, 1.0)
"""The points of FairGenderGen's run at which it is probed."""
SHOWN = {
    "frozen classifier": "The paper's frozen classifier",
    "fresh probe": "A fresh probe",
    "skip 1": "A linear probe on the first skip connection",
    "latent": "A linear probe on the latent",
    "fresh probe without the latent": "A fresh probe, with the latent replaced by its mean",
}


@dataclass(frozen=True)
class World:
    """One seed's training set, and the speech of its test and probe speakers."""

    seed: int
    examples: Examples
    speech: Standardized
    scaler: MinMax
    corpora: dict[str, Corpus]
    heard: dict[str, list[tuple[np.ndarray, np.ndarray]]]

    @classmethod
    def draw(cls, conditions: Conditions, seed: int, folder: Path) -> "World":
        encoder = SpeechEncoder("logmel")
        training = conditions.corpus("generator", seed, folder)
        clips = choose("fairgendergen", [training], None, "gender").clips(encoder, zero=True)
        speech = Standardized.fit(clip.features() for clip in clips)
        scaler = MinMax.fit(clip.track() for clip in clips)
        examples = build_examples(clips, speech, scaler, shared_channels(training.recordings))
        corpora = {part: conditions.corpus(part, seed, folder) for part in ("test", "probe")}
        heard = {
            part: [(encoder(one.waveform()), one.speaking()) for one in corpus.recordings]
            for part, corpus in corpora.items()
        }
        return cls(seed, examples, speech, scaler, corpora, heard)


class Control(Trainer):
    """FairGenderGen with the reversal's factor held at 0."""

    def set_schedule(self, progress: float) -> None:
        super().set_schedule(progress)
        self.reversal.zero_()


class Model:
    """One network in training."""

    def __init__(self, name: str, world: World, recipe: Recipe, device: torch.device) -> None:
        self.name, self.world, self.device = name, world, device
        seed_torch(world.seed, 3)
        self.trainer = (Control if name == "Control" else Trainer)(world.examples, recipe, 2, device)
        self.batches = Batches(world.examples, recipe, world.seed, device)
        self.total = total_steps(recipe, self.batches.per_epoch)
        self.losses: list[dict[str, torch.Tensor]] = []
        self.stream = torch.cuda.Stream() if device.type == "cuda" else None
        """One model leaves most of a GPU idle, so they run side by side. That mixes up their seeds."""

    def step(self, number: int) -> None:
        seed_torch(self.world.seed, 2, number, 0)
        with torch.cuda.stream(self.stream):
            losses = self.trainer.step(self.batches[number], number / self.total)
        self.losses = [*self.losses[-49:], losses]

    def look(self, done: int, pool: Executor, classifier: Future) -> Future:
        """What the network shows now. The probes are fitted in the background."""
        side = deepcopy(self.trainer.generating)
        facts = {"model": self.name, "seed": self.world.seed, "progress": round(done / self.total, 2)}
        for name in self.losses[0].keys() & {"reconstruction", "gender"}:
            facts[f"{name} loss"] = torch.stack([losses[name] for losses in self.losses]).mean().item()
        if self.name == "FairGenderGen":
            facts |= reversal_probes.gradient_shares(self.trainer, self.batches[done])
        animator = Animator(side.eval().generator, self.world.speech, self.world.scaler, self.device)
        seen = reversal_probes.observe(animator, side.head, self.world.heard)
        return pool.submit(reversal_probes.judge, facts, seen, self.world.corpora, classifier.result())


def train_together(models: list[Model], looks: tuple[float, ...]) -> Iterator[int]:
    """Train the models in lockstep. It yields the number of steps done at each of the `looks`."""
    total = models[0].total
    stops = {max(round(share * total), 1) for share in looks}
    wait = torch.cuda.synchronize if models[0].stream else lambda: None
    wait()
    for number in steps(range(total), f"{models[0].name}, steps", total):
        for model in models:
            model.step(number)
        if number + 1 in stops:
            wait()
            yield number + 1
            wait()


def study(conditions: Conditions, recipes: list[Recipe], seeds: list[int], folder: Path) -> Iterator[Future]:
    device, pool = pick_device(), get_reusable_executor(timeout=600)
    drawn = [pool.submit(World.draw, conditions, seed, folder) for seed in seeds]
    classifiers = {seed: pool.submit(conditions.classifier, seed, folder, 10) for seed in seeds}
    bases = [Model("FaceGen", world.result(), recipes[0], device) for world in drawn]
    for done in train_together(bases, (1.0,)):
        yield from (model.look(done, pool, classifiers[model.world.seed]) for model in bases)
    models = []
    for base in bases:
        facts = {"model": "Recordings", "seed": base.world.seed, "progress": 1.0}
        classifier = classifiers[base.world.seed].result()
        yield pool.submit(reversal_probes.judge, facts, None, base.world.corpora, classifier)
        for name in ("FairGenderGen", "Control"):
            models.append(Model(name, base.world, recipes[1], device))
            models[-1].trainer.start_from(base.trainer.weights())
    for done in train_together(models, LOOKS):
        looked_at = [model for model in models if model.name != "Control" or done == model.total]
        yield from (model.look(done, pool, classifiers[model.world.seed]) for model in looked_at)


def results(looks: list[dict]) -> str:
    """Each finished model's ranges over the seeds."""
    models = dict(list(pd.DataFrame(looks).query("progress == 1").groupby("model", sort=False)))
    rows = [[title, *(span(own[key].dropna()) for own in models.values())] for key, title in SHOWN.items()]
    return table(["", *models], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("conditions", choices=["paper", "default"])
    parser.add_argument("--size", choices=["small", "paper"], default="small", help="paper needs a GPU")
    parser.add_argument("--epochs", type=int, nargs=2, help="of FaceGen and FairGenderGen")
    parser.add_argument("--adversarial-weight", type=float)
    parser.add_argument("--seeds", type=int, nargs="+", default=SEEDS)
    options = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    log.setLevel(logging.INFO)
    recipes = []
    for name, epochs in zip(("facegen", "fairgendergen"), options.epochs or (None, None), strict=True):
        changes = {"epochs": epochs, "most_steps": 0} if epochs else {}
        if options.adversarial_weight is not None:
            changes["adversarial_weight"] = options.adversarial_weight
        recipes.append(make_recipe(name, options.size, changes))
    with tempfile.TemporaryDirectory() as folder:
        conditions = PAPER if options.conditions == "paper" else DEFAULT
        looks = []
        for look in study(conditions, recipes, options.seeds, Path(folder)):
            look.add_done_callback(lambda done: print(json.dumps(done.result(), default=float), flush=True))
            looks.append(look)
        found = results([look.result() for look in looks])
    as_it_comes = options.seeds == SEEDS and not options.epochs and options.adversarial_weight is None
    record(f"reversal-{options.conditions}-{options.size}", found) if as_it_comes else print(found)


if __name__ == "__main__":
    main()
