"""The head's own turns and shifts, which are taken out of a mesh before its expression is measured.

When a head turns, how far each vertex moves depends on where it is, and so on the face's shape. Left in, that
would let a probe read the shape.
"""

from collections.abc import Sequence

import numpy as np

SKULL_SHARE = 0.3
"""Of the vertices. At least this many are taken to move with the head alone."""
MOST_BENDING = 0.1
"""Those vertices are the skull if a rigid motion leaves less than this share of their squared movement."""
ROUNDS = 4


def find_skull(samples: Sequence[tuple[np.ndarray, np.ndarray]], rounding: float) -> np.ndarray | None:
    """The vertices that move as one rigid body, by trimmed least squares, or None if the head is still.

    Each sample is a face (V, 3) and some of its frames (n, V, 3), in lengths of its radius.
    """
    skull = np.arange(len(samples[0][0]))
    for _ in range(ROUNDS):
        bending = _squared([upright(frames, face, skull)[0] - face for face, frames in samples])
        skull = np.sort(np.argsort(bending)[: max(round(SKULL_SHARE * len(bending)), 4)])
    movement = _squared([frames - face for face, frames in samples])[skull].mean()
    return skull if movement > rounding**2 and bending[skull].mean() < MOST_BENDING * movement else None


def upright(frames: np.ndarray, face: np.ndarray, skull: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The frames with their skull laid on the face's (Kabsch's algorithm), and the head's pose (n, 6).

    The pose is an axis-angle vector and the position of the skull's centre.
    """
    from scipy.spatial.transform import Rotation

    centre, points = face[skull].mean(axis=0), frames[:, skull].astype(float)
    position = points.mean(axis=1, keepdims=True)
    left, _, right = np.linalg.svd((points - position).swapaxes(1, 2) @ (face[skull] - centre))
    left[:, :, 2] *= np.sign(np.linalg.det(left @ right))[:, None]
    turns = left @ right
    laid = frames @ turns.astype(frames.dtype)
    laid += (centre - position @ turns).astype(frames.dtype)
    return laid, np.hstack([Rotation.from_matrix(turns).as_rotvec(), position[:, 0]])


def _squared(differences: Sequence[np.ndarray]) -> np.ndarray:
    """Each vertex's mean squared distance."""
    return np.asarray(np.mean([np.square(each).mean(axis=0).sum(axis=1) for each in differences], axis=0))
