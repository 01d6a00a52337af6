"""Stick figures of one standard build. Bone lengths show gender, so a speaker's own are never kept."""

import re
from collections.abc import Sequence

import numpy as np

from biasaudit.motion import rotations
from biasaudit.motion.layout import Joint, Layout, Part

TIP = "_tip"
"""Ends the name of a point that only finishes a bone, such as the top of the head."""
_FINGER = "thumb|index|middle|ring|pinky|little|finger"
_LENGTHS = {
    f"head.*{TIP}": 0.18,
    f"{TIP}|end$": 0.04,
    f"({_FINGER}).*[2-9]": 0.03,
    _FINGER: 0.07,
    "hand|wrist": 0.25,
    "fore.?arm|low.*arm|elbow": 0.27,
    "arm": 0.14,
    "up.*leg|thigh|hip": 0.1,
    "leg|knee|shin|calf|foot|ankle": 0.4,
    "toe|ball": 0.13,
    "jaw|eye": 0.05,
}
"""Metres from a joint's parent, by the first pattern that its name holds."""
_SPINE, _SPINE_LENGTH, _OTHER_LENGTH = "spine|chest|back|abdomen", 0.36, 0.11
_PARTS: dict[Part, str] = {
    "mouth": "jaw|tongue|lip",
    "gaze": "eye",
    "hands": f"hand|wrist|{_FINGER}",
    "head": "head|neck",
}


def joint_part(joint: str) -> Part:
    """The part that a joint belongs to, by its name."""
    return next((part for part, words in _PARTS.items() if re.search(words, joint.casefold())), "body")


def standard_build(joints: Sequence[Joint]) -> tuple[Joint, ...]:
    """A skeleton with each bone as long as its name suggests, in the nearest of 26 directions."""
    vertebrae = sum(bool(re.search(_SPINE, joint.name.casefold())) for joint in joints)
    lengths = _LENGTHS | {_SPINE: _SPINE_LENGTH / max(vertebrae, 1)}

    def rebuilt(joint: Joint) -> Joint:
        offset = np.zeros(3) if joint.parent is None else np.array(joint.offset)
        direction = np.sign(offset) * (np.abs(offset) > np.linalg.norm(offset) / 2)
        matches = (length for words, length in lengths.items() if re.search(words, joint.name.casefold()))
        offset = direction / max(np.linalg.norm(direction), 1) * next(matches, _OTHER_LENGTH)
        return Joint(name=joint.name, parent=joint.parent, offset=tuple((offset.round(3) + 0.0).tolist()))

    return tuple(map(rebuilt, joints))


def joint_positions(values: np.ndarray, layout: Layout) -> np.ndarray:
    """Where each point of `layout.skeleton` is, (frames, points, 3), in metres from the root."""
    columns = rotations.joint_columns(layout)
    positions = np.zeros((len(values), len(layout.skeleton), 3), np.float32)
    turned: list[np.ndarray] = []
    for place, joint in enumerate(layout.skeleton):
        own = np.eye(3)
        if joint.name in columns:
            own = rotations.from_channels(values[:, columns[joint.name]]).as_matrix()
        if joint.parent is not None:
            positions[:, place] = positions[:, joint.parent] + turned[joint.parent] @ joint.offset
            own = turned[joint.parent] @ own
        turned.append(own)
    return positions


def _smplx() -> tuple[Joint, ...]:
    """SMPL-X's 55 joints in its order, and the top of the head. `*` stands for the left and the right."""
    bones = {
        "pelvis": ("", 0, 0, 0),
        "*hip": ("pelvis", 0.08, -0.09, 0),
        "spine1": ("pelvis", 0, 0.12, 0),
        "*knee": ("*hip", 0.02, -0.38, 0),
        "spine2": ("spine1", 0, 0.13, 0),
        "*ankle": ("*knee", 0, -0.4, 0),
        "spine3": ("spine2", 0, 0.06, 0),
        "*foot": ("*ankle", 0, -0.06, 0.12),
        "neck": ("spine3", 0, 0.18, 0),
        "*collar": ("spine3", 0.06, 0.1, 0),
        "head": ("neck", 0, 0.13, 0),
        "*shoulder": ("*collar", 0.11, 0.04, 0),
        "*elbow": ("*shoulder", 0.26, 0, 0),
        "*wrist": ("*elbow", 0.25, 0, 0),
        "jaw": ("head", 0, -0.01, 0.03),
        "*eye": ("head", 0.03, 0.05, 0.07),
    }
    points: dict[str, tuple[str, tuple[float, float, float]]] = {}
    sides = {"left_": 1, "right_": -1}
    for name, (parent, x, y, z) in bones.items():
        for side, sign in sides.items() if "*" in name else [("", 1)]:
            points[name.replace("*", side)] = (parent.replace("*", side), (x * sign, y, z))
    for side, sign in sides.items():
        for finger, z in {"index": 0.02, "middle": 0, "pinky": -0.04, "ring": -0.02, "thumb": 0.03}.items():
            points[f"{side}{finger}1"] = (f"{side}wrist", (sign * (0.04 if finger == "thumb" else 0.1), 0, z))
            for number in (2, 3):
                points[f"{side}{finger}{number}"] = (f"{side}{finger}{number - 1}", (sign * 0.03, 0, z / 4))
    points[f"head{TIP}"] = ("head", (0, 0.16, 0))
    places = {name: place for place, name in enumerate(points)}
    return tuple(Joint(name=name, parent=places.get(up), offset=to) for name, (up, to) in points.items())


SMPLX_SKELETON = _smplx()
SMPLX_JOINTS = tuple(joint.name for joint in SMPLX_SKELETON[:55])
