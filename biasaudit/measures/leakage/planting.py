"""Signals the size of the margin, planted in the normal scores of the output under audit."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from biasaudit.measures.leakage.covariance import Covariance
from biasaudit.measures.leakage.results import ALPHA, Planting
from biasaudit.measures.leakage.spaces import Scaled

KINDS = ("cue", "block", "alone", "block", "mix", "block", "everything", "block")
"""The shapes of the signals, taken in turn.

- cue: one column, and all that is correlated with it.
- alone: one column, while the others stay.
- block: one kind of summary, such as the level, in all channels.
- mix: a random combination of the ways in which the output usually varies.
- everything: a random amount in every column.
"""

PLANTINGS = 2000
FOUND_TO_PASS = 2 / 3
NOTHING_VARIES = Planting(trials=0, found=1, stronger=1, sensitive=True)
"""Against an output that never varies, any signal stands out."""


@dataclass(frozen=True, eq=False)
class Signals:
    """Gaps between neighbouring groups."""

    shifts: np.ndarray
    """(signals, columns)."""
    scopes: np.ndarray
    """int (signals,). The scope in which each should show: 0 for one column, then each block, then all."""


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
    scopes = np.select(shapes, [0, 1 + block], 1 + blocks)[:, 0]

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
    return Signals((directions * apart).astype(np.float32), scopes)


def judged_planting(found: float, stronger: float) -> Planting:
    """For the voice swap, which also asks that its test finds most of the signals."""
    sensitive = found >= FOUND_TO_PASS and stronger >= 1 - ALPHA
    return Planting(trials=PLANTINGS, found=found, stronger=stronger, sensitive=sensitive)
