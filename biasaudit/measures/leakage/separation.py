"""How far apart groups of speakers lie in an output, with or without a signal planted in it.

The measure is the likelihood-ratio chi-square for a difference between the groups' means. It is no accuracy
and holds nobody out: it only ranks labellings, and does so more sharply than an accuracy would.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import logsumexp

from biasaudit.measures.leakage.centroids import Centroids
from biasaudit.measures.leakage.spaces import Scaled

BeforeAndAfter = tuple[Centroids, Centroids]
"""The groups without the planted signal, and with it."""


class Separation:
    """In three kinds of scope: the most telling single columns, each block of columns, and all of them."""

    def __init__(self, output: Scaled, groups: int, blocks: int) -> None:
        self._output, self._groups, self._blocks = output, groups, blocks
        self._turns = {runs: output.by_block(runs) for runs in {1, blocks}}
        self._means = {runs: output.means @ turn for runs, turn in self._turns.items()}
        self._alone = output.each_alone(output.means)

    def __call__(self, labellings: np.ndarray, shifts: np.ndarray) -> np.ndarray:
        """(labellings, 2 + blocks), with each labelling's row of `shifts` planted between its groups."""
        whitened: dict[int, BeforeAndAfter] = {
            runs: (
                Centroids.of(means, labellings, self._groups),
                Centroids.of(means, labellings, self._groups, shifts @ self._turns[runs]),
            )
            for runs, means in self._means.items()
        }
        single = Centroids.of(self._alone, labellings, self._groups, self._output.each_alone(shifts))
        by_run = [self._by_run(whitened[runs], whitened[1], runs) for runs in (self._blocks, 1)]
        return np.hstack([logsumexp(single.chi_square / 2, axis=1, keepdims=True), *by_run])

    def _by_run(self, change: BeforeAndAfter, whole: BeforeAndAfter, runs: int) -> np.ndarray:
        """(labellings, runs). The chi-square summed over each run of columns."""
        after = change[1]
        gains = np.empty_like(after.within)
        for columns in self._output.bundles:
            own, together = ((each[0].take(columns), each[1].take(columns)) for each in (change, whole))
            gains[:, columns] = np.repeat(whitening_gain(own, together, runs), len(columns) // runs, axis=1)
        chi_square = replace(after, centres=after.centres * gains).chi_square
        return np.asarray(chi_square.reshape(len(gains), runs, -1).sum(axis=2))


def whitening_gain(by_run: BeforeAndAfter, whole: BeforeAndAfter, runs: int) -> np.ndarray:
    """(labellings, runs). How the gaps in each run of columns shrink if the planted output is whitened anew.

    `by_run` has each run whitened with the others regressed out, and `whole` has all columns whitened at
    once. A real gap is part of the covariance, so both steps have shrunk it. Planted gaps must shrink
    alike, or they would outshine a real leak of their own size. The new covariance is I - B_before +
    B_after, where B is the covariance between the groups, and Woodbury's identity inverts it. A run's
    squared gap is that of all columns, less that of the other runs.
    """
    groups = len(whole[1].sizes)

    def gaps(centroids: Centroids) -> np.ndarray:
        shares = centroids.sizes / centroids.speakers
        return np.asarray(np.sqrt(shares) * (centroids.centres - (shares * centroids.centres).sum(axis=0)))

    def products(change: BeforeAndAfter, runs: int) -> Iterator[np.ndarray]:
        for run in np.split(np.concatenate([gaps(each) for each in change]).swapaxes(0, 1), runs, axis=2):
            yield (run @ run.swapaxes(1, 2)).astype(float)

    def squared(gram: np.ndarray) -> np.ndarray:
        return np.asarray(np.trace(gram[:, groups:, groups:], axis1=1, axis2=2))

    def squared_anew(gram: np.ndarray) -> np.ndarray:
        new = gram[..., groups:]
        lost = new * np.linalg.solve(gram + np.diag(np.repeat([-1, 1], groups)), new)
        return np.asarray(squared(gram) - lost.sum(axis=(1, 2)))

    [everything] = products(whole, 1)
    total = squared_anew(everything)
    gains = [
        (total - squared_anew(everything - run)) / np.maximum(squared(run), 1e-12)
        for run in products(by_run, runs)
    ]
    return np.sqrt(np.clip(gains, 0, None)).T.astype(np.float32)
