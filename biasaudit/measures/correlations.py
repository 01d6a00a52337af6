"""Cross-correlations of motion with speech, and a test for a loose dependence that no single one shows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy

from biasaudit.core.clock import HOP
from biasaudit.measures import frames
from biasaudit.measures.peers import Peers
from biasaudit.stats.permutations import p_value

FAINT = 0.005
"""Motion of this size or less, in a channel's units, counts for little."""
FLIPS = 999
WIDE_LAGS = tuple(range(-50, 51, 2))
"""Gestures may come up to 2 s before or after the speech that prompts them."""
BAND = 3
"""Neighboring lags that are pooled."""
COMPONENTS = 24
FEWEST_SETS, MOST_SETS = 10, 100


class LooseFit(NamedTuple):
    """The outcome of `loose_fit`."""

    p_value: float
    lag: int
    """The frames by which the motion comes after the speech, where the dependence is clearest."""
    size: float
    """The largest multiple correlation of one component with the cues, at that lag."""


def cross_correlations(
    motion: np.ndarray, audio: np.ndarray, mask: np.ndarray, owner: np.ndarray, lags: Sequence[int]
) -> np.ndarray:
    """Of centered frames, pooled over each owner's windows: (owners, signals, lags, cues).

    At a positive lag the motion comes after the audio.
    """
    length, reach = mask.shape[1], max(np.abs(lags))
    found = []
    for index in range(owner.max() + 1):
        own = owner == index
        padded = np.pad(audio[own], ((0, 0), (reach, reach), (0, 0)))
        lagged = np.concatenate([padded[:, reach - lag : reach - lag + length] for lag in lags], axis=2)
        x, y = motion[own][mask[own]].astype(float), lagged[mask[own]].astype(float)
        sizes = np.outer(np.square(x).sum(axis=0) + len(x) * FAINT**2, np.square(y).sum(axis=0))
        found.append(x.T @ y / np.sqrt(np.maximum(sizes, 1e-12)))
    return np.reshape(found, (len(found), motion.shape[2], len(lags), audio.shape[2]))


def loose_fit(
    values: np.ndarray, valid: np.ndarray, cues: np.ndarray, peers: Peers, rng: np.random.Generator
) -> LooseFit | None:
    """Test whether the channels of `values`, taken together, depend on the speech. None with too few windows.

    Slow motion gives few independent values, so its correlations with speech are noisy. As in Haugh's
    portmanteau test, both sides are first whitened: the motion becomes the principal components of its
    velocity, and their speeds. The statistic is the mean squared t-score of all their correlations with the
    cues in a band of lags, at the best band. Its null distribution comes from flipping the sign of whole sets
    of peers, since windows that lose one mean are not independent.
    """
    sets = peers.index % MOST_SETS
    velocity, stepped = frames.change(values, valid)
    stepped &= np.arange(valid.shape[1]) < HOP  # The next window has the other frames too.
    if sets.max() + 1 < FEWEST_SETS or not velocity[stepped].any():
        return None
    components = _whitened(velocity, stepped)
    motion, mask = peers.remainder(np.dstack([components, np.sqrt(np.abs(components))]), stepped)
    audio, heard = peers.remainder(cues, valid)
    if not mask.any():
        return None
    audio = _whitened(peers.beyond_ending(audio, heard), heard)
    table = cross_correlations(motion, audio, mask, sets, WIDE_LAGS)

    scaled = table / np.maximum(np.linalg.norm(table, axis=0), 1e-12)
    signs = np.vstack([np.ones(len(table)), rng.choice([-1.0, 1.0], (FLIPS, len(table)))])
    squares = np.square(np.tensordot(signs, scaled, 1))
    by_view = squares.reshape(len(signs), 2, -1, *table.shape[2:]).mean(axis=(2, 4))
    by_band = scipy.ndimage.uniform_filter1d(by_view, BAND, axis=2)
    # Each view's scores spread differently, and the noisier must not decide the maximum alone.
    null = by_band[1:].swapaxes(1, 2).reshape(-1, 2)
    scores = (by_band - null.mean(axis=0)[:, None]) / np.maximum(null.std(axis=0), 1e-12)[:, None]
    best = scores[0].max(axis=0).argmax()
    size = np.linalg.norm(table[:, :, best].mean(axis=0), axis=1).max()
    return LooseFit(p_value(scores.max(axis=(1, 2))), WIDE_LAGS[best], float(size))


def _whitened(values: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The leading principal components of the frames, with variance 1, without those of mere rounding."""
    centered = frames.centered(values, mask)
    rows = centered[mask]
    variances, axes = np.linalg.eigh((rows.T @ rows).astype(float) / len(rows))
    count = np.clip((variances > 1e-5 * variances[-1]).sum(), 1, COMPONENTS)
    return np.asarray(
        centered @ (axes[:, -count:] / np.sqrt(np.maximum(variances[-count:], 1e-12))), np.float32
    )
