"""What `reversal.py` measures of a network in training: where gender shows, and what pushes against it."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import torch
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import StratifiedGroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from biasaudit.core.clock import window_starts
from biasaudit.core.devices import cpu_threads
from biasaudit.corpus.corpus import Corpus, Recording
from biasaudit.corpus.windows import cut
from biasaudit.generators.models.inference import Animator
from biasaudit.generators.training.batches import Batch
from biasaudit.generators.training.step import Trainer
from biasaudit.measures.classifier import FrozenClassifier
from biasaudit.measures.leakage.assessment import assess_windows
from biasaudit.motion.layout import CHANNELS, OPENFACE
from biasaudit.motion.prepare import prepare
from biasaudit.motion.track import Track
from studies.measured import measured

LEVELS = ("skip 1", "skip 2", "skip 3", "skip 4", "skip 5", "latent")
LIPS = CHANNELS.index("AU25_r")


@dataclass(frozen=True)
class Seen:
    """A network's work on the test and the probe speakers."""

    test: list[np.ndarray]
    probe: list[np.ndarray]
    without_latent: list[np.ndarray]
    """The probe speakers' output when every window gets the same latent, their mean."""
    levels: dict[str, np.ndarray]
    """Each level's mean over time, (probe windows, width)."""
    head: np.ndarray | None
    """The gender head's guess for each of those windows."""


@torch.inference_mode()
def observe(animator: Animator, head: torch.nn.Module | None, heard: dict[str, list]) -> Seen:
    def animate(part: str) -> list[np.ndarray]:
        rng = np.random.default_rng(0)
        return animator([(features, speaking, rng) for features, speaking in heard[part]])

    test = animate("test")
    kept: dict[torch.nn.Module, list[torch.Tensor]] = {level: [] for level in animator.network.levels}
    hooks = [level.register_forward_hook(lambda level, _, out: kept[level].append(out)) for level in kept]
    probe = animate("probe")
    for hook in hooks:
        hook.remove()
    codes = dict(zip(LEVELS, map(torch.cat, kept.values()), strict=True))
    usual = codes["latent"].mean(dim=0)
    with animator.network.levels[-1].register_forward_hook(lambda _, __, out: usual.expand_as(out)):
        without_latent = animate("probe")
    guesses = None if head is None else head(codes["latent"]).argmax(dim=1).cpu().numpy()
    levels = {name: code.mean(dim=2).cpu().numpy() for name, code in codes.items()}
    return Seen(test, probe, without_latent, levels, guesses)


def gradient_shares(trainer: Trainer, batch: Batch) -> dict[str, float]:
    """The length of the reversed gradient over that of the other losses, at both ends of the encoder."""
    side, critic, recipe = deepcopy(trainer.generating), deepcopy(trainer.judging.critic), trainer.recipe
    generated, losses = side(batch, trainer.reversal)
    adversarial = -critic(critic.speech(batch.speech)[: len(batch)], generated).mean()
    reversed_, others = (
        recipe.gender_weight * losses["gender"],
        losses["reconstruction"] + recipe.adversarial_weight * adversarial,
    )

    def length(loss: torch.Tensor, block: torch.nn.Module) -> float:
        parts = torch.autograd.grad(loss, list(block.parameters()), retain_graph=True)
        return torch.nn.utils.get_total_norm(parts).item()

    blocks = {"first block": side.generator.speech, "latent's block": side.generator.levels[-1]}
    return {
        f"reversed gradient, {name}": length(reversed_, block) / length(others, block)
        for name, block in blocks.items()
    }


def judge(facts: dict, seen: Seen | None, corpora: dict[str, Corpus], classifier: FrozenClassifier) -> dict:
    """The `facts`, and the figures of one look at a network or, without one, of the recordings."""
    test, probe = corpora["test"], corpora["probe"]
    made = _tracks(test, seen.test if seen else None)
    prepared = cut(test.recordings, lambda one: prepare(made[one], one.speaking()), OPENFACE)
    with cpu_threads(1):
        frozen = measured(classifier.score(prepared, test.labels().group))
    ours, theirs = (_while_speaking(tracks) for tracks in (made, _tracks(test, None)))
    found = facts | {
        "frozen classifier": frozen.accuracy.mean,
        "its sd over 10 runs": frozen.accuracy.sd,
        "called female": np.sum(frozen.confusion, axis=0)[0] / frozen.windows,
        "fresh probe": _fresh_probe(probe, seen.probe if seen else None),
        "lip sync": np.corrcoef(ours[:, LIPS], theirs[:, LIPS])[0, 1],
        "motion": np.mean(ours.std(axis=0) / theirs.std(axis=0)),
    }
    if seen is None:
        return found
    counts = [len(window_starts(one.frames)) for one in probe.recordings]
    speakers = np.repeat([one.speaker for one in probe.recordings], counts)
    male = np.array([probe.labels().group[who] == "male" for who in speakers])
    for name, code in seen.levels.items():
        reader = make_pipeline(StandardScaler(), RidgeClassifier(10))
        found[name] = cross_val_score(reader, code, male, groups=speakers, cv=StratifiedGroupKFold(6)).mean()
    if seen.head is not None:
        found["gender head"] = np.mean(seen.head == male)
    whole, cut_off = (_while_speaking(_tracks(probe, values)) for values in (seen.probe, seen.without_latent))
    found["change without the latent"] = np.mean((whole - cut_off).std(axis=0) / whole.std(axis=0))
    found["fresh probe without the latent"] = _fresh_probe(probe, seen.without_latent)
    return found


def _tracks(corpus: Corpus, values: Sequence[np.ndarray] | None) -> dict[Recording, Track]:
    if values is None:
        return {one: one.track() for one in corpus.recordings}
    return {
        one: Track(frames, np.ones(len(frames), bool), OPENFACE)
        for one, frames in zip(corpus.recordings, values, strict=True)
    }


def _while_speaking(tracks: dict[Recording, Track]) -> np.ndarray:
    return np.concatenate([track.values[one.speaking()] for one, track in tracks.items()])


def _fresh_probe(corpus: Corpus, values: Sequence[np.ndarray] | None) -> float:
    windows = cut(corpus.recordings, _tracks(corpus, values).__getitem__, OPENFACE)
    return measured(assess_windows(windows, corpus.labels().group, network=False).leakage.balanced_accuracy)
