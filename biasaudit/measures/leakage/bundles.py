"""Many channels are whitened in bundles, each by itself.

Time then grows with the number of channels and not with its cube. A bundle's covariance also needs less
shrinkage than that of all channels, so a cue between two channels that move almost as one still shows.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

MOST_CHANNELS = 64
"""In a bundle. A face's blendshapes fit in one."""


def bundles(values: np.ndarray, blocks: int) -> list[np.ndarray]:
    """Each bundle's sorted columns, for `values` with `blocks` runs of one column a channel.

    Channels that move together share a bundle. A single run is a descriptor, and stays whole.
    """
    channels = values.shape[1] // blocks
    groups = [np.arange(channels)]
    if blocks > 1 and channels > MOST_CHANNELS:
        groups = _packed(_likeness(values, blocks))
    return [(channels * np.arange(blocks)[:, None] + np.sort(each)).ravel() for each in groups]


def _likeness(values: np.ndarray, blocks: int) -> np.ndarray:
    """(channels, channels). The squared correlation, averaged over the runs."""
    squares = []
    for run in np.split(values, blocks, axis=1):
        run = run - run.mean(axis=0, dtype=float)
        run /= np.maximum(np.linalg.norm(run, axis=0), 1e-30)
        squares.append((run.T @ run) ** 2)
    return np.asarray(np.mean(squares, axis=0))


def _packed(likeness: np.ndarray) -> list[np.ndarray]:
    """Cut the tree of channels into branches that fit, and fill one bundle after another with them."""
    from scipy.cluster.hierarchy import average, to_tree
    from scipy.spatial.distance import squareform

    branches = [to_tree(average(squareform(np.maximum(1 - likeness, 0), checks=False)))]
    packed: list[list[int]] = [[]]
    while branches:
        branch = branches.pop()
        if branch.count > MOST_CHANNELS:
            branches += [branch.left, branch.right]
        elif len(packed[-1]) + branch.count > MOST_CHANNELS:
            packed.append(branch.pre_order())
        else:
            packed[-1] += branch.pre_order()
    return [np.array(each) for each in packed]


@dataclass(frozen=True, eq=False)
class Turn:
    """A block-diagonal linear map, applied as `values @ turn`."""

    columns: Sequence[np.ndarray]
    matrices: Sequence[np.ndarray]
    """Square, one for each of `columns`."""

    __array_ufunc__ = None  # so that NumPy leaves the product to __rmatmul__

    def __rmatmul__(self, values: np.ndarray) -> np.ndarray:
        if len(self.columns) == 1:
            return np.asarray(values @ self.matrices[0])
        turned = np.empty(values.shape, np.result_type(values, *self.matrices))
        for columns, matrix in zip(self.columns, self.matrices, strict=True):
            turned[:, columns] = values[:, columns] @ matrix
        return turned
