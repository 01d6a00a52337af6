"""The head's own turns and shifts, which are taken out of a mesh before its expression is measured.

When a head turns, how far each vertex moves depends on where it is, and so on the face's shape. Left in, that
would let a probe read the shape. Lengths here are in radii of the face.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from biasaudit.motion.meshes.channels import principal_components

SKULL_SHARE, ROUNDS = 0.3, 4
"""This share of the vertices, those that bend least, is taken for the skull."""
LEAST_RIGID_SHARE, LEAST_MOVEMENT = 0.2, 0.003
"""A head that moves explains at least this share of the skull's squared movement, and moves this far."""
ALL_BUT = 0.005
"""The share that may be left unexplained where something holds exactly."""
MOST_IGNORED = 96


@dataclass(frozen=True, eq=False)
class Head:
    """How to tell the head's movement from the expression."""

    skull: np.ndarray
    """The vertices that move as one rigid body."""
    ignored: np.ndarray
    """(n, 3V), orthonormal: how the faces move under a small turn or shift, where they differ in shape.

    Where no part of a face is quite rigid, some expression is taken for a turn, and undoing that turn leaves
    a trace of the shape. The trace lies in these directions, so they are removed from every face alike.
    """

    def apart(self, frames: np.ndarray, face: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The frames' flat differences from the face with the head at rest, and the head's pose (n, 6)."""
        laid, pose = upright(frames, face, self.skull)
        moved = (laid - face.astype(np.float32)).reshape(len(frames), -1)
        return moved - moved @ self.ignored.T @ self.ignored, pose


def find_head(faces: Sequence[np.ndarray], frames: Sequence[np.ndarray], rounding: float) -> Head | None:
    """From faces (V, 3) and some frames of each, by trimmed least squares. None if the head is still."""
    pairs, skull = list(zip(frames, faces, strict=True)), np.arange(len(faces[0]))
    for _ in range(ROUNDS):
        bending = _squared([upright(some, face, skull)[0] - face for some, face in pairs])
        skull = np.sort(np.argsort(bending)[: max(round(SKULL_SHARE * len(bending)), 4)])
    movement = _squared([some - face for some, face in pairs])[skull].mean()
    rigid = movement - bending[skull].mean()
    if rigid < max(LEAST_RIGID_SHARE * movement, LEAST_MOVEMENT**2):
        return None
    if rigid < (1 - ALL_BUT) * movement and not _moves_as_a_whole(faces, frames, rounding):
        return None
    return Head(skull, _turning_directions(faces, rounding).astype(np.float32))


def _moves_as_a_whole(faces: Sequence[np.ndarray], frames: Sequence[np.ndarray], rounding: float) -> bool:
    """Whether some rigid motion is among the face's own patterns. Broad expressions only resemble one."""
    rows = np.vstack([(some - face).reshape(len(some), -1) for some, face in zip(frames, faces, strict=True)])
    rigid = np.linalg.qr(_rigid_motions([np.mean(faces, axis=0)]).T)[0]
    return bool(np.linalg.norm(principal_components(rows, rounding) @ rigid, 2) ** 2 > 1 - ALL_BUT)


def _rigid_motions(faces: Sequence[np.ndarray]) -> np.ndarray:
    """The flat displacements of a small turn of each face about each axis, and of a shift along each."""
    turns = [np.cross(axis, face).ravel() for face in faces for axis in np.eye(3)]
    return np.array([*turns, *(np.tile(axis, len(faces[0])) for axis in np.eye(3))])


def _turning_directions(faces: Sequence[np.ndarray], rounding: float) -> np.ndarray:
    centred = np.array([face - face.mean(axis=0) for face in faces])
    if np.abs(centred - centred[0]).max() <= rounding:
        return np.zeros((0, centred[0].size))
    _, sizes, directions = np.linalg.svd(_rigid_motions(list(centred)), full_matrices=False)
    return np.asarray(directions[sizes > rounding * sizes[0]][:MOST_IGNORED])


def upright(frames: np.ndarray, face: np.ndarray, skull: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The frames with their skull laid on the face's (Kabsch's algorithm), and the head's pose.

    The pose is the axis-angle vector and the translation that take the face to the frame.
    """
    from scipy.spatial.transform import Rotation

    centre, points = face[skull].mean(axis=0), frames[:, skull].astype(float)
    position = points.mean(axis=1, keepdims=True)
    left, _, right = np.linalg.svd((points - position).swapaxes(1, 2) @ (face[skull] - centre))
    left[:, :, 2] *= np.sign(np.linalg.det(left @ right))[:, None]
    turns = left @ right
    laid = frames @ turns.astype(frames.dtype)
    laid += (centre - position @ turns).astype(frames.dtype)
    return laid, np.hstack([Rotation.from_matrix(turns).as_rotvec(), position[:, 0] - turns @ centre])


def _squared(differences: Sequence[np.ndarray]) -> np.ndarray:
    """Each vertex's mean squared distance."""
    return np.asarray(np.mean([np.square(each).mean(axis=0).sum(axis=1) for each in differences], axis=0))
