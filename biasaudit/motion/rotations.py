"""A joint's rotation as six channels: the second and third columns of its matrix.

No three or four numbers can follow every rotation without a jump, and angles that are unwrapped differ by a
full turn between recordings of one pose. These six are continuous, and one pose always gives the same values
(Zhou et al. 2019, "On the continuity of rotation representations in neural networks").
"""

import math
import re
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from biasaudit.motion.layout import ANGLE_UNIT, Channel, Layout, Part

if TYPE_CHECKING:
    from scipy.spatial.transform import Rotation

ENTRIES = ("r01", "r11", "r21", "r02", "r12", "r22")
"""The row and the column of each channel. Near rest, r21, r02 and -r01 are the angles about x, y and z."""
AT_REST = (0.0, 1.0, 0.0, 0.0, 0.0, 1.0)
OWN_FORM = "six channels"
WIDTHS = {
    "axis-angle": 3,
    "quaternion-xyzw": 4,
    "quaternion-wxyz": 4,
    "6d-rows": 6,
    "6d-columns": 6,
    "matrix": 9,
    OWN_FORM: 6,
}
"""The forms in which files hold a rotation, apart from Euler angles such as `euler-zxy`."""
_FACE_WORDS = {
    "head": ("tilt", "upright", "nod", "turn", "raise", "facing forward"),
    "jaw": ("roll", "at rest", "drop", "sideways", "closing", "straight"),
}
_WORDS = (
    "rotation about -z",
    "y axis at rest",
    "rotation about x",
    "rotation about y",
    "rotation about -x",
    "z axis at rest",
)


def width(form: str) -> int | None:
    """The numbers that a rotation in this form takes, or None if there is no such form."""
    if re.fullmatch(r"euler-(?!.*(.)\1)[xyz]{1,3}", form):
        return len(form.removeprefix("euler-"))
    return WIDTHS.get(form)


def joint_words(joint: str) -> str:
    """Such as "left arm" for `rig:LeftArm`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", joint.rpartition(":")[2]).lower()


@lru_cache(maxsize=1024)
def joint_channels(joint: str, part: Part, *, upright: bool = False, words: str = "") -> tuple[Channel, ...]:
    """A joint's six channels. `upright` says that at rest y is up and z forward, as in SMPL-X and FLAME."""
    words = words or joint_words(joint)
    return tuple(
        Channel(
            name=f"{joint}_{entry}",
            part=part,
            kind="rotation",
            usual=(-1, 1),
            unit=ANGLE_UNIT,
            words=f"{words} {motion}",
            opens_mouth=upright and joint == "jaw" and motion == "drop",
        )
        for entry, motion in zip(ENTRIES, _FACE_WORDS.get(joint if upright else "", _WORDS), strict=True)
    )


def joint_columns(layout: Layout) -> dict[str, list[int]]:
    """The six columns of each joint that the layout has in full."""
    joints = (name.rpartition("_")[0] for name in layout.of_kind("rotation"))
    names = {joint: [f"{joint}_{entry}" for entry in ENTRIES] for joint in joints}
    return {joint: layout.indices(six) for joint, six in names.items() if all(name in layout for name in six)}


def other_columns(layout: Layout) -> list[int]:
    """The columns that belong to no such joint."""
    taken = {place for columns in joint_columns(layout).values() for place in columns}
    return [place for place in range(len(layout)) if place not in taken]


def from_form(values: np.ndarray, form: str) -> "Rotation":
    """Rotations from rows (n, width). Angles are radians, and Euler angles turn about the moving axes.

    Values that hold no rotation, such as a quaternion of zeros, raise `ValueError`.
    """
    from scipy.spatial.transform import Rotation

    values = np.array(values, dtype=float)
    if form.startswith("euler"):
        return Rotation.from_quat(_euler_quaternions(form.removeprefix("euler-"), values))
    if form.startswith("quaternion"):
        return Rotation.from_quat(values, scalar_first=form.endswith("wxyz"))
    if form == "axis-angle":
        return Rotation.from_rotvec(values)
    first = _unit(values[:, :3])
    third = _unit(np.cross(first, values[:, 3:6]))
    second = np.cross(third, first)
    axes = (third, first, second) if form == OWN_FORM else (first, second, third)
    return Rotation.from_matrix(np.stack(axes, axis=1 if form in ("matrix", "6d-rows") else 2))


def from_channels(values: np.ndarray) -> "Rotation":
    """Rotations from a joint's channels (frames, 6). Frames without data, which are 0, are at rest."""
    return from_form(np.where(values.any(axis=1, keepdims=True), values, AT_REST), OWN_FORM)


def to_channels(rotation: "Rotation") -> np.ndarray:
    """The channels (n, 6) of n rotations."""
    return np.asarray(rotation.as_matrix()[:, :, 1:].transpose(0, 2, 1).reshape(-1, 6))


def between(start: "Rotation", end: "Rotation", share: np.ndarray) -> np.ndarray:
    """The channels (n, 6) of the rotations this share of the shortest way from `start` to `end`."""
    if share.any():
        first, second = start.as_quat(), end.as_quat()
        cosine = np.einsum("ij,ij->i", first, second)
        angle = np.arccos(np.abs(cosine).clip(max=1 - 1e-12))
        weights = np.sin((1 - share) * angle), np.copysign(np.sin(share * angle), cosine)
        start = start.from_quat(first * weights[0][:, None] + second * weights[1][:, None])
    return to_channels(start)


def unwrapped(angles: np.ndarray, *, radians: bool) -> np.ndarray:
    """One angle over time, without its jumps of a full turn.

    Its mean is put between -135 and 225 degrees, so that recordings which face backward agree. Unless it is
    known to be in `radians`, its size says what a turn is, and where that is unclear it is left alone.
    """
    size = np.abs(angles).max()
    if radians or size < np.pi + 1e-3:
        turn = 2 * np.pi
    elif 135 < size <= 360:
        turn = 360
    else:
        return angles
    if np.ptp(angles) > 0.75 * turn:
        angles = np.unwrap(angles, discont=0.75 * turn, period=turn)
    return np.asarray(angles - turn * math.floor(angles.mean() / turn + 3 / 8))


def _euler_quaternions(axes: str, angles: np.ndarray) -> np.ndarray:
    """As SciPy's `from_euler` with moving axes gives them, which takes ten times as long."""
    q = np.zeros((4, len(angles)))
    q[3] = 1
    for axis, half in zip(axes, angles.T / 2, strict=True):
        i, j, k = (("xyz".index(axis) + step) % 3 for step in range(3))
        c, s = np.cos(half), np.sin(half)
        q[3], q[i], q[j], q[k] = (
            q[3] * c - q[i] * s,
            q[i] * c + q[3] * s,
            q[j] * c + q[k] * s,
            q[k] * c - q[j] * s,
        )
    return q.T


def _unit(vectors: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    if not lengths.all():
        raise ValueError("an axis has no length")
    return np.asarray(vectors / lengths)
