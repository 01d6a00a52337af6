"""The paper's Table 1: a classifier trained on recorded behavior, frozen, and applied to each source."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from biasaudit.core.devices import pick_device
from biasaudit.core.errors import InputError
from biasaudit.core.results import MeanAndSd
from biasaudit.measures.classifier_runs import Run, name_of, train_paper_runs, train_users_runs
from biasaudit.measures.crops import covering_crops, crop, crop_length, long_enough
from biasaudit.measures.results import ClassifierScore, Remark, Unmeasured, sampled
from biasaudit.motion.layout import Layout
from biasaudit.motion.windows import Windows

MOST_TRAINING_WINDOWS = 4000
MOST_SCORED_WINDOWS = 8000


@dataclass(frozen=True, eq=False)
class FrozenClassifier:
    """The trained runs, with the scaling and the crop length of their training set."""

    name: str
    runs: Sequence[Run]
    groups: tuple[str, ...]
    layout: Layout
    length: int
    center: np.ndarray
    gain: np.ndarray
    speakers: frozenset[str]
    windows: int
    remarks: tuple[Remark, ...]

    def score(self, windows: Windows, labels: Mapping[str, str]) -> ClassifierScore | Unmeasured:
        """Classify the windows with speech of every labelled speaker that the runs were not trained on."""
        windows, remarks = windows.with_speech(labels), list(self.remarks)
        seen = self.speakers.intersection(windows.speakers)
        unknown = {name for name in windows.speakers if labels[name] not in self.groups}
        if seen:
            remarks.append(Remark(code="seen-speakers", count=len(seen)))
        if unknown:
            remarks.append(
                Remark(code="unknown-groups", names=tuple(sorted({labels[name] for name in unknown})))
            )
        windows = windows.of(set(windows.speakers) - seen - unknown)
        if len({labels[name] for name in windows.speakers}) < 2:
            return Unmeasured(code="one-unseen-group")
        shared = self.layout.shared(windows.layout)
        if not shared:
            return Unmeasured(code="no-classifier-channels")
        if len(shared) < len(self.layout):
            remarks.append(Remark(code="lacking-channels", count=len(self.layout) - len(shared)))
        available, windows = len(windows), _bounded(windows, MOST_SCORED_WINDOWS, 0)
        remarks += sampled(len(windows), available)
        confusions = self._confusions(windows, _classes(windows, labels, self.groups), shared)
        accuracy, f1, balanced = np.array([scores(confusion) for confusion in confusions]).T
        return ClassifierScore(
            classifier=self.name,
            runs=len(self.runs),
            groups=self.groups,
            accuracy=_spread(accuracy),
            f1=_spread(f1),
            balanced_accuracy=_spread(balanced),
            accuracies=accuracy.tolist(),
            confusion=confusions.mean(axis=0).tolist(),
            windows=len(windows),
            speakers=len(windows.speakers),
            training_windows=self.windows,
            training_speakers=len(self.speakers),
            remarks=tuple(remarks),
        )

    def _confusions(self, windows: Windows, classes: np.ndarray, shared: Layout) -> np.ndarray:
        """Counts (runs, true group, predicted group)."""
        blocks = []
        for crops in covering_crops(windows, self.length, block=128):
            filled = (shared.arrange(windows.layout.arrange(part, shared), self.layout) for part in crops)
            inputs = [(part - self.center) * self.gain for part in filled]
            blocks.append([run.predict(inputs) for run in self.runs])
        confusions = np.zeros((len(self.runs), len(self.groups), len(self.groups)))
        np.add.at(confusions, (np.arange(len(self.runs))[:, None], classes, np.hstack(blocks)), 1)
        return confusions


def train_classifier(
    windows: Windows,
    labels: Mapping[str, str],
    *,
    seed: int,
    device: str = "cpu",
    factory: Any = None,
    runs: int = 10,
) -> FrozenClassifier | Unmeasured:
    """Train `runs` classifiers from independent seeds on the windows with speech.

    `factory` replaces the paper's network. It is a scikit-learn estimator, a function of no arguments that
    returns one, or a function of (channels, frames, groups) that returns a torch module.
    """
    if runs < 1:
        raise InputError(f"The classifier needs at least one run, not {runs}.")
    where, windows = pick_device(device), windows.with_speech(labels)
    groups = tuple(sorted({labels[name] for name in windows.speakers}))
    if len(groups) < 2:
        return Unmeasured(code="one-training-group")
    remarks: list[Remark] = []
    classes, lengths = _classes(windows, labels, groups), windows.valid.sum(axis=1)
    length = crop_length(lengths, classes, windows.valid.shape[1])
    kept = long_enough(lengths, classes, length)
    if length < windows.valid.shape[1]:
        remarks.append(Remark(code="short-clips", count=length))
    if not kept.all():
        remarks.append(Remark(code="short-training-windows", count=(~kept).sum()))
    windows = _bounded(windows.select(kept), MOST_TRAINING_WINDOWS, seed)
    remarks += sampled(len(windows), kept.sum(), "sampled-training")
    rng = np.random.default_rng(seed)
    inputs = crop(windows.read(), windows.valid, length, rng.random(len(windows)))
    low, high = inputs.min(axis=(0, 1)), inputs.max(axis=(0, 1))
    varies = high - low > 1e-6 * np.maximum(np.abs(low), np.abs(high))
    center, gain = (low + high) / 2, np.divide(2, high - low, out=np.zeros_like(low), where=varies)
    arguments = (
        (inputs - center) * gain,
        _classes(windows, labels, groups),
        rng.integers(2**31 - 1, size=runs).tolist(),
        where,
    )
    return FrozenClassifier(
        name=name_of(factory),
        runs=train_paper_runs(*arguments) if factory is None else train_users_runs(factory, *arguments),
        groups=groups,
        layout=windows.layout,
        length=length,
        center=center,
        gain=gain,
        speakers=frozenset(windows.speakers),
        windows=len(windows),
        remarks=tuple(remarks),
    )


def scores(confusion: np.ndarray) -> tuple[float, float, float]:
    """Accuracy, support-weighted F1 and balanced accuracy, from counts (true group, predicted group)."""
    present = confusion.sum(axis=1) > 0
    right, support, predicted = (
        part[present] for part in (confusion.diagonal(), confusion.sum(1), confusion.sum(0))
    )
    f1 = np.average(2 * right / (support + predicted), weights=support)
    return float(right.sum() / support.sum()), float(f1), float(np.mean(right / support))


def _classes(windows: Windows, labels: Mapping[str, str], groups: tuple[str, ...]) -> np.ndarray:
    return np.array([groups.index(labels[name]) for name in windows.speaker.tolist()], np.int64)


def _bounded(windows: Windows, most: int, seed: int) -> Windows:
    return windows.at_most(max(most // len(windows.speakers), 1), seed) if len(windows) > most else windows


def _spread(values: np.ndarray) -> MeanAndSd:
    return MeanAndSd(mean=values.mean(), sd=values.std(ddof=1) if len(values) > 1 else 0.0)
