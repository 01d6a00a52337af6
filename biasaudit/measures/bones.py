"""How far the bones of a body that is given as joint positions stray from their lengths.

Such a layout does not say which joints a bone connects. So the bones are found in the untreated motion:
they are the minimum spanning tree of the joints, where an edge weighs as much as its length varies.
"""

import numpy as np
import scipy

from biasaudit.motion.windows import Windows

RIGID = 0.1
"""Two joints whose distance has a larger coefficient of variation share no bone."""
MOST_JOINTS, MOST_POSES = 300, 500


def bone_errors(before: Windows, after: Windows) -> tuple[float, float] | None:
    """The bones' root mean square error in length, as a share of their untreated length, before and after.

    None if the layout has no joint positions, or none that keep their distance. Rotations stretch nothing.
    """
    layout = before.layout
    columns = layout.indices(
        each.name
        for each in layout.channels
        if each.kind == "position" and each.part in ("body", "hands", "other")
    )
    if len(columns) % 3 or not 2 <= len(columns) // 3 <= MOST_JOINTS:
        return None
    old, new = (_distances(each, columns) for each in (before, after))
    length = old.mean(axis=0)
    variation = old.std(axis=0) / np.where(length > 1e-9, length, np.nan)
    # A spanning tree takes a weight of 0 for no edge, so 1 is added to all.
    weights = scipy.spatial.distance.squareform(np.where(variation < RIGID, 1 + variation, 0))
    tree = scipy.sparse.csgraph.minimum_spanning_tree(weights).toarray()
    bones = scipy.spatial.distance.squareform(tree + tree.T) > 0
    if not bones.any():
        return None
    first, second = (np.sqrt(np.square(each[:, bones] / length[bones] - 1).mean()) for each in (old, new))
    return float(first), float(second)


def _distances(windows: Windows, columns: list[int]) -> np.ndarray:
    """Between each two joints, in poses spread evenly over the windows: (poses, pairs)."""
    window, frame = np.nonzero(windows.valid)
    chosen = np.unique(np.linspace(0, len(window) - 1, MOST_POSES).astype(int))
    poses = windows.store[windows.rows[window[chosen]], frame[chosen]][:, columns]
    return np.array([scipy.spatial.distance.pdist(pose.reshape(-1, 3)) for pose in poses])
