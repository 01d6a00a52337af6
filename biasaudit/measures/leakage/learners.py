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
from biasaudit.measures.leakage.probing import Probing
from biasaudit.motion.windows import Windows
from biasaudit.stats import permutations

Learner = Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray, int], np.ndarray]
"""(training rows, their classes, their weights, test rows, seed) -> log-probabilities (test rows, groups)."""


@dataclass(frozen=True, eq=False)
class HeldOut(ProbeReading):
    """A learner's reading. It is not refitted, so it has `scores` and `pooled` for the real labels only."""

    guesses: np.ndarray
    """(speakers, groups). The share of each speaker's windows that it gave to each group."""
    half: np.ndarray
    """int (speakers,). The half in which each was scored, 0 or 1."""

    def p_value(self, panel: Panel, probing: Probing) -> float:
        """With labels shuffled within the panel's strata, and Bonferroni's correction for the two halves."""
        by_half = _shuffled_accuracies(self.guesses, self.half, panel, probing)
        return min(2 * min(map(permutations.p_value, by_half)), 1.0)


def network_learner(windows: Windows, device: str) -> Learner:
    """The paper's convolutional network, on the frames of these windows."""

    def learn(
        train: np.ndarray, classes: np.ndarray, weights: np.ndarray, test: np.ndarray, seed: int
    ) -> np.ndarray:
        from biasaudit.measures.convnet import fit_predict

        learned, tested, groups = windows.select(train), windows.select(test), int(classes.max()) + 1
        return fit_predict(learned, classes, weights, tested, groups=groups, seed=seed, device=device)

    return learn


def read_held_out(name: str, learner: Learner, panel: Panel, probing: Probing) -> HeldOut:
    """Train and score a learner on both halves."""
    seed = probing.seed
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

    scores = guesses[np.arange(len(panel)), panel.classes]
    accuracies = _shuffled_accuracies(guesses, half, panel, probing).mean(axis=0)
    accuracies[0] = balanced_mean(scores[None], panel.classes[None])[0]  # The halves may differ in size.
    return HeldOut(name, scores[None], pooled[None], accuracies, guesses, half)


def _shuffled_accuracies(guesses: np.ndarray, half: np.ndarray, panel: Panel, probing: Probing) -> np.ndarray:
    """(2, 1 + shuffles). Each half's accuracy under the real labels, and then under shuffled ones."""
    rng, by_half = np.random.default_rng([probing.seed, 6]), []
    for held in (half == 0, half == 1):
        labellings = panel.shuffles(probing.shuffles, rng, among=held)
        by_half.append(balanced_mean(guesses[np.flatnonzero(held), labellings], labellings))
    return np.array(by_half)
