"""The closed-form probes, cross-validated by speaker under many labellings at once.

Each is a nearest-centroid rule in a space that is learned from the training speakers without their labels.
A new labelling then only moves the centroids, so the probe is truly refitted for the price of a matrix
product. The folds ignore the labels too, which makes the permutation test exact.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from biasaudit.core.progress import steps
from biasaudit.measures.leakage.centroids import Centroids
from biasaudit.measures.leakage.panel import balanced_mean, pooling
from biasaudit.measures.leakage.spaces import Features, Fold

FOLDS = 10
LABELLINGS_AT_ONCE = 250
FURTHER = ("course", "coupling", "spectrum")
CLOSED_FORM = ("linear", "single cue", "decorrelated", "nonlinear", *FURTHER)
"""- linear: regularized discriminant analysis on the first half of the blocks.
- single cue: heeds the one column that the labels point to, as it is or with the others regressed out.
- decorrelated: heeds one column, one block or all, whitened, so it reads cues under stronger motion.
- nonlinear: linear in each column and in its distance from the mean, which tells apart spreads.
- course: heeds the one column on when the motion happens that the labels point to.
- coupling: heeds the correlation of one pair of channels, or of all pairs.
- spectrum: heeds one band of one channel, or all bands.

The last three take part only where the features have further columns of their name."""
ONE_COLUMN = ("single cue", "course")


class View(NamedTuple):
    """One fold, in the space of one probe."""

    name: str
    means: np.ndarray
    """(training speakers, columns)."""
    held_out: np.ndarray
    """(held-out rows, columns)."""
    widths: Sequence[int] = ()
    """The widths of the runs of columns among which the probe selects. With none, it heeds all alike."""


@dataclass(frozen=True, eq=False)
class ProbeReading:
    """What one probe read from speakers that it was not fitted on."""

    name: str
    scores: np.ndarray
    """(labellings, speakers). The share of each speaker's windows that it got right."""
    pooled: np.ndarray
    """(labellings, speakers). Whether it got each speaker right from their pooled windows."""
    accuracies: np.ndarray
    """(labellings,). The balanced mean of `scores`."""


def read(names: Sequence[str], features: Features, labellings: np.ndarray, seed: int) -> list[ProbeReading]:
    """Cross-validate the named probes under each of the `labellings` (labellings, speakers)."""
    panel = features.panel
    names = [name for name in names if name in features.further or name not in FURTHER]
    scores = {name: np.empty(labellings.shape, np.float32) for name in names}
    pooled = {name: np.empty(labellings.shape, np.float32) for name in names}
    fold_of = np.random.default_rng(seed).permutation(len(panel)) % FOLDS
    folds = [fold_of == number for number in range(min(len(panel), FOLDS))]
    for held in steps(folds, "Folds of the probes", len(folds)):
        owner = panel.owner[held[panel.owner]]
        sums = pooling(owner)
        windows = np.diff(sums.indptr).astype(np.float32)
        # Unlike indexing, `take` keeps each labelling in one piece of memory, as the products need.
        trained, tested = (labellings.take(np.flatnonzero(each), axis=1) for each in (~held, held))
        truths = np.ascontiguousarray(labellings.take(owner, axis=1).T)
        for name, means, held_out, widths in _views(names, Fold(features, held)):
            for first in range(0, len(labellings), LABELLINGS_AT_ONCE):
                part = slice(first, first + LABELLINGS_AT_ONCE)
                weights, bias = Centroids.of(means, trained[part], len(panel.groups)).rule(widths)
                truth = truths[:, part]
                weights = weights[1:] - weights[0]  # Only the lead over the first group matters.
                votes = np.repeat(bias[:, None], len(truth), axis=1)
                votes[1:] += held_out @ weights.mT
                scores[name][part, held] = (sums @ credit(votes, truth)).T / windows
                pooled[name][part, held] = credit(np.stack([sums @ each for each in votes]), tested[part].T).T
    return [
        ProbeReading(name, scores[name], pooled[name], balanced_mean(scores[name], labellings))
        for name in names
    ]


def credit(votes: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """1 where the true group has the highest of `votes` (groups, ...), shared among ties, and else 0."""
    winners = votes == votes.max(axis=0)
    right = np.zeros(winners.shape[1:], bool)
    for group, won in enumerate(winners):
        right |= won & (truth == group)
    return np.asarray(right / winners.sum(axis=0, dtype=np.float32))


def _views(names: Sequence[str], fold: Fold) -> Iterator[View]:
    columns, blocks = fold.features.values.shape[1], fold.features.blocks
    if {"linear", "nonlinear"} & set(names):
        plain = fold.plain(distances="nonlinear" in names)
        for name, count in {"linear": -(-blocks // 2) * columns // blocks, "nonlinear": 2 * columns}.items():
            if name in names:
                yield View(name, *plain.shrunken(count))
    if {"single cue", "decorrelated"} & set(names):
        ranked = fold.ranked()
        if "single cue" in names:
            yield View("single cue", ranked.each_alone(ranked.means), ranked.each_alone(ranked.held_out), [1])
        if "decorrelated" in names:
            turn, widths = ranked.by_block(blocks), sorted({1, columns // blocks, columns})
            yield View("decorrelated", ranked.means @ turn, ranked.held_out @ turn, widths)
    for name in FURTHER:
        if name in names:
            means, held_out = fold.parted(*fold.features.further_scores[name])
            yield View(name, means, held_out, [1] if name in ONE_COLUMN else sorted({1, means.shape[1]}))
