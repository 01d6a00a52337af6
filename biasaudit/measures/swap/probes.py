"""Probes that tell the voice from one window, in units that they were not fitted on.

A probe learns its direction from the differences within pairs, where personal style cancels. It is scored on
single windows, as a viewer meets them.
"""

from collections.abc import Iterator

import numpy as np

from biasaudit.measures.leakage.panel import speaker_means
from biasaudit.measures.swap.pairs import PairedScores

FOLDS = 8


def cross_validate(pairs: PairedScores, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """For each probe, the share of each unit's windows that it gets right, (units,). A tie counts as half."""
    scores: dict[str, np.ndarray] = {}
    fold_of = rng.permutation(pairs.units) % FOLDS
    for held in (fold_of == number for number in range(min(pairs.units, FOLDS))):
        rows = held[pairs.owner]
        for name, votes in _votes(pairs, held):
            sides = np.sign(votes[:, rows])
            right = speaker_means(0.5 + (sides[0] - sides[1])[:, None] / 4, pairs.owner[rows])
            scores.setdefault(name, np.empty(pairs.units))[held] = right[:, 0]
    return scores


def _votes(pairs: PairedScores, held: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """Each probe's name and its votes, (2, windows), when it is fitted on the units that are not `held`.

    A positive vote is for the high voice. "linear" is a linear discriminant on the summaries. "single cue"
    and "decision stump" use the one column that differs most, split at its mean and at its best threshold.
    "many cues" weights each column by its difference cubed, so that the few largest dominate.
    """
    weights = ~held[pairs.owner] / np.bincount(pairs.owner)[pairs.owner]

    def centred(votes: np.ndarray) -> np.ndarray:
        return np.asarray(votes - np.average(votes.mean(axis=0), weights=weights))

    space = pairs.scaled(held)
    reader = soft_thresholded(space.means)[None] @ space.turn(lambda each: each.precision)
    yield "linear", centred(pairs.summaries @ reader[0])

    columns = np.concatenate([np.stack(list(map(space.each_alone, pairs.summaries))), pairs.cues], axis=2)
    shifts = soft_thresholded(pairs.differences(columns)[~held])
    best = np.argmax(np.abs(shifts))
    cue = columns[..., best] * shifts[best]
    yield "single cue", centred(cue)
    yield "decision stump", cue - _best_threshold(cue[:, weights > 0], weights[weights > 0])
    yield "many cues", centred(columns @ shifts**3)


def _best_threshold(cue: np.ndarray, weights: np.ndarray) -> float:
    """The value of `cue`, (2, windows), that parts the high voice from the low one best.

    If only the highest or the lowest voices change the motion, that lies far from the mean.
    """
    values, places = np.unique(cue.ravel(), return_inverse=True)
    lead = np.cumsum(np.bincount(places, np.r_[-weights, weights]))
    best = np.flatnonzero(lead >= lead.max() - 1e-9)
    middle = best[len(best) // 2]
    return float(values[middle : middle + 2].mean(dtype=float))


def soft_thresholded(differences: np.ndarray) -> np.ndarray:
    """Each column's mean over the units, moved toward 0 by its standard error, but not past 0."""
    mean = differences.mean(axis=0)
    error = differences.std(axis=0) / np.float32(max(len(differences) - 1, 1) ** 0.5)
    return np.asarray(np.sign(mean) * np.maximum(np.abs(mean) - error, 0))
