"""Probes that are too costly to refit under permutation, such as networks.

One is trained on half the speakers and scored on the others, and then the other way round. Only the labels
of the scored half are shuffled, so each half has an exact test of its own.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from biasaudit.measures.leakage.panel import Panel, balanced_mean, speaker_means
from biasaudit.measures.leakage.probes import ProbeReading, credit
from biasaudit.stats.permutations import tail_share

Learner = Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray, int], np.ndarray]
"""(training rows, their classes, their weights, test rows, seed) -> log-probabilities (test rows, groups)."""


@dataclass(frozen=True, eq=False)
class HeldOut(ProbeReading):
    """A learner's reading. It is not refitted, so it has `scores` and `pooled` for the real labels only."""

    p_value: float
    """Corrected for the two halves."""
    uncontrolled_p_value: float
    guesses: np.ndarray
    """(speakers, groups). The share of each speaker's windows that it gave to each group."""


def read_held_out(name: str, learner: Learner, panel: Panel, shuffles: int, seed: int) -> HeldOut:
    """Train and score a learner on both halves."""
    rng = np.random.default_rng([seed, 1])
    order = np.lexsort((rng.random(len(panel)), panel.classes))
    half = np.argsort(order) % 2
    guesses, pooled = np.empty((len(panel), len(panel.groups))), np.empty(len(panel))

    def score(number: int) -> None:
        held = half == number
        held_rows = held[panel.owner]
        classes = panel.classes[panel.owner[~held_rows]]
        weights = panel.row_weights[~held_rows] / np.bincount(panel.classes[~held])[classes]
        votes = learner(
            panel.rows[~held_rows], classes, weights / weights.mean(), panel.rows[held_rows], seed + number
        )
        votes, owner = np.asarray(votes, float), panel.owner[held_rows]
        if not np.isfinite(votes).all():
            raise FloatingPointError(f"the {name} probe gave scores that are not finite")
        winners = votes == votes.max(axis=1, keepdims=True)
        guesses[held] = speaker_means(winners / winners.sum(axis=1, keepdims=True), owner)
        pooled[held] = credit(speaker_means(votes, owner).T, panel.classes[held])

    with ThreadPoolExecutor(2) as both:
        list(both.map(score, (0, 1)))

    def test(shuffled: Panel) -> tuple[float, np.ndarray]:
        by_half = []
        for held in (half == 0, half == 1):
            labellings = shuffled.shuffles(shuffles, rng, among=held)
            by_half.append(balanced_mean(guesses[np.flatnonzero(held), labellings], labellings))
        p_value = 2 * min(float(tail_share(accuracies, accuracies[0])) for accuracies in by_half)
        return min(p_value, 1.0), np.mean(by_half, axis=0)

    p_value, accuracies = test(panel)
    uncontrolled = test(panel.without_strata())[0] if panel.strata.any() else p_value
    scores = guesses[np.arange(len(panel)), panel.classes]
    return HeldOut(name, scores[None], pooled[None], accuracies, p_value, uncontrolled, guesses)
