"""Signals the size of the margin, planted in the normal scores of the output under audit."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logsumexp, ndtri

from biasaudit.measures.leakage.centroids import Centroids
from biasaudit.measures.leakage.covariance import Covariance
from biasaudit.measures.leakage.results import ALPHA, Planting
from biasaudit.measures.leakage.spaces import Scaled

KINDS = ("cue", "block", "alone", "block", "mix", "block", "everything", "block")
"""Taken in turn: one column with all that moves with it, one block of columns, one column alone, a mix of the
usual motions, and all columns."""

PLANTINGS = 2000
FOUND_TO_PASS = 2 / 3
NOTHING_VARIES = Planting(trials=0, found=1, stronger=1, sensitive=True)
"""Against an output that never varies, any signal stands out."""

Change = tuple[Centroids, Centroids]
"""The groups before and after planting."""


@dataclass(frozen=True, eq=False)
class Signals:
    """Gaps between neighbouring groups."""

    shifts: np.ndarray
    """(signals, columns)."""
    stories: np.ndarray
    """int (signals,). Where each should show: 0 in one column, then in each block, and last in all."""


def planted_signals(
    output: Scaled, groups: int, blocks: int, margin: float, count: int, rng: np.random.Generator
) -> Signals | None:
    """Random signals, or None if no column varies.

    A signal stays within the ways in which this output varies, so it adds nothing foreign that would be easy
    to spot. Its length lets someone who knows where to look read one window at chance plus the margin.
    """
    varying = np.flatnonzero(output.varies)
    if not varying.size:
        return None
    kind, column = np.resize(KINDS, count)[:, None], np.arange(len(output.varies))
    # A signal hides best where speakers differ most, so such columns are chosen most.
    style = output.means[:, varying].var(axis=0, dtype=float) ** 2 + 1e-12
    chosen = rng.choice(varying, (count, 1), p=style / style.sum())
    block_of = column // (len(column) // blocks)
    block = rng.choice(np.unique(block_of[varying]), (count, 1))
    shapes = [np.isin(kind, ("cue", "alone")), kind == "block"]
    support = np.select(shapes, [column == chosen, block_of == block], True)
    stories = np.select(shapes, [0, 1 + block], 1 + blocks)[:, 0]

    # The best reading of a shift `covariance @ reader` is the projection on `reader`.
    readers = rng.standard_normal(support.shape) * support
    readers = np.where(
        np.isin(kind, ("cue", "mix")), readers, readers @ output.turn(lambda each: each.precision)
    )
    # Where channels move as one, some readers see almost no variance. Through a square root of the
    # covariance, rounding cannot make that negative, which would blow the signal up.
    root = output.turn(Covariance.root)
    seen = readers @ root
    directions = seen / np.maximum(np.linalg.norm(seen, axis=1, keepdims=True), 1e-12) @ root
    # With groups d deviations apart, the nearest mean is right at chance + (1 - chance) P(|z| < d / 2).
    apart = 2 * ndtri((1 + margin / (1 - 1 / groups)) / 2)
    return Signals((directions * apart).astype(np.float32), stories)


def judged_planting(found: float, stronger: float) -> Planting:
    sensitive = found >= FOUND_TO_PASS and stronger >= 1 - ALPHA
    return Planting(trials=PLANTINGS, found=found, stronger=stronger, sensitive=sensitive)


def stronger_share(
    output: Scaled, signals: Signals, labellings: np.ndarray, groups: int, blocks: int
) -> np.ndarray:
    """For each real labelling, the share of the hardest story's signals that set the groups further apart.

    The last labellings get a signal each, and those before them are real. How far groups stand apart is no
    accuracy and holds nobody out: it only ranks labellings, and more sharply than an accuracy does.
    """
    real = len(labellings) - len(signals.shifts)
    shifts = np.pad(signals.shifts, ((real, 0), (0, 0)))

    def whitened(runs: int) -> Change:
        turn = output.by_block(runs)
        means = output.means @ turn
        before, after = (Centroids.of(means, labellings, groups, each) for each in (None, shifts @ turn))
        return before, after

    whole = whitened(1)

    def by_run(change: Change, runs: int) -> np.ndarray:
        after = change[1]
        gains = np.empty_like(after.within)
        for columns in output.bundles:
            own, together = ((each[0].take(columns), each[1].take(columns)) for each in (change, whole))
            gains[:, columns] = np.repeat(whitening_gain(own, together, runs), len(columns) // runs, axis=1)
        surprise = replace(after, centres=after.centres * gains).surprise
        return np.asarray(surprise.reshape(len(labellings), runs, -1).sum(axis=2))

    each = Centroids.of(
        output.each_alone(output.means), labellings, groups, output.each_alone(shifts)
    ).surprise
    apart = np.hstack(
        [logsumexp(each / 2, axis=1, keepdims=True), by_run(whitened(blocks), blocks), by_run(whole, 1)]
    )
    shares = [
        np.mean(apart[real:, story][signals.stories == story, None] > apart[:real, story], axis=0)
        for story in np.unique(signals.stories)
    ]
    return np.asarray(np.min(shares, axis=0))


def whitening_gain(by_run: Change, whole: Change, runs: int) -> np.ndarray:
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

    def products(change: Change, runs: int) -> Iterator[np.ndarray]:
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
