"""A check of sensitivity: the real change between the voices, against planted ones of the margin's size."""

import numpy as np

from biasaudit.measures.leakage.planting import NOTHING_VARIES, PLANTINGS, judged_planting, planted_signals
from biasaudit.measures.leakage.results import ALPHA, Planting
from biasaudit.measures.swap.pairs import PairedScores
from biasaudit.measures.swap.sign_flips import sign_flips


def plant(pairs: PairedScores, margin: float, rng: np.random.Generator) -> Planting:
    """Flip the signs of random units, which cancels any real change, and add one signal each time.

    A signal counts as found if it is longer than 95% of the flipped differences without one. It counts as
    stronger if it is longer than the real difference, and the kind of signal that does worst is reported.
    """
    space = pairs.whole
    signals = planted_signals(space, 2, pairs.blocks, margin, PLANTINGS, rng)
    if signals is None:
        return NOTHING_VARIES
    means = sign_flips(pairs.units, PLANTINGS, rng) @ space.means / pairs.units
    lengths = _lengths(pairs, np.vstack([means, means[1:] + signals.shifts]))
    real, null, planted = lengths[0], lengths[1 : len(means)], lengths[len(means) :]
    scopes = signals.scopes
    own = planted[np.arange(len(planted)), scopes]
    found = float(np.mean(own > np.quantile(null, 1 - ALPHA, axis=0)[scopes]))
    stronger = min(float(np.mean(own[scopes == scope] > real[scope])) for scope in np.unique(scopes))
    return judged_planting(found, stronger)


def _lengths(pairs: PairedScores, changes: np.ndarray) -> np.ndarray:
    """The Mahalanobis length of each change: in its largest column, in each block, and in all columns."""
    space = pairs.whole
    single = np.abs(space.each_alone(changes)).max(axis=1)
    blocks = (changes @ space.by_block(pairs.blocks)).reshape(len(changes), pairs.blocks, -1)
    whole = np.sqrt(np.maximum((changes @ space.turn(lambda each: each.precision) * changes).sum(axis=1), 0))
    return np.column_stack([single, np.linalg.norm(blocks, axis=2), whole])
