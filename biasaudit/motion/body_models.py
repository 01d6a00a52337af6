"""The parameters of FLAME and SMPL-X, under the names that their writers give them."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from functools import cache

import numpy as np

from biasaudit.core.errors import InputError
from biasaudit.motion.layout import Channel
from biasaudit.motion.rotations import joint_channels
from biasaudit.motion.rows import Group, RawRows, is_text
from biasaudit.motion.skeletons import SMPLX_JOINTS, SMPLX_SKELETON, joint_part
from biasaudit.motion.vocabulary import plain

JOINT_FIELDS: tuple[tuple[str, tuple[str, ...]], ...] = (
    ("poses pose full_pose", SMPLX_JOINTS),
    ("poses pose", SMPLX_JOINTS[:22] + SMPLX_JOINTS[25:]),
    ("poses pose", SMPLX_JOINTS[:22]),
    ("pose posecode pose_params full_pose", ("head", "neck", "jaw", "left_eye", "right_eye")),
    ("pose posecode pose_params", ("head", "jaw")),
    ("body_pose body_pose_axis pose_body", SMPLX_JOINTS[1:22]),
    ("global_orient root_orient", ("pelvis",)),
    ("global_pose global_orient", ("head",)),
    ("neck_pose", ("neck",)),
    ("jaw_pose pose_jaw", ("jaw",)),
    ("eye_pose eyes_pose pose_eye", ("left_eye", "right_eye")),
    ("leye_pose", ("left_eye",)),
    ("reye_pose", ("right_eye",)),
    ("pose_hand", SMPLX_JOINTS[25:]),
    ("left_hand_pose", SMPLX_JOINTS[25:40]),
    ("right_hand_pose", SMPLX_JOINTS[40:]),
)
"""The names of each field of axis-angle vectors, and the joints that it holds."""
_EXPRESSION_KEYS = frozenset({"exp", "expr", "expcode", "expression", "expressions", "expressionparams"})
_ROOT = "(root|global|pelvis|hips?|smplx?)"
_TRANSLATION = re.compile(f"{_ROOT}?trans(l|lation)?|{_ROOT}(pos|position|loc|location)")
FILLED = "at_rest"
"""The field in which `generate` lists the joints and fields that it added because other tools need them."""
PLACE = "It follows from the speaker's height and place."
_BODY_KEYS = frozenset({"poses", "bodypose", "bodyposeaxis", "posebody"})
_JOINTS = [({*map(plain, names.split())}, joints) for names, joints in JOINT_FIELDS]
MODEL_KEYS = _EXPRESSION_KEYS.union(*(keys for keys, _ in _JOINTS))
TRANSLATION = tuple(
    Channel(name=f"trans_{axis}", part="body", kind="position", usual=(-0.5, 0.5), unit=0.05, words=words)
    for axis, words in zip("xyz", ("shift sideways", "shift up", "shift forward"), strict=True)
)


def is_body_model(names: Collection[str]) -> bool:
    """Whether these fields or columns are those of FLAME or SMPL-X."""
    return any(plain(name).rstrip("0123456789") in MODEL_KEYS for name in names)


def is_root_position(name: str) -> bool:
    """Whether a column holds one axis of the whole body's position, as `Hips.Xposition` and `trans_y` do."""
    key = plain(name.rpartition(":")[2])
    without_axis = re.sub("[xyz](?=pos|loc|trans)|[xyz012]$", "", key, count=1)
    return without_axis != key and bool(_TRANSLATION.fullmatch(without_axis))


def with_body_model(rows: RawRows) -> RawRows:
    """The rows, with groups for the parameters among their columns, apart from those that have one."""
    numbered, taken = defaultdict(list), rows.taken
    for name in rows.fields:
        if name not in taken and (match := re.fullmatch(r"(\D+)(\d+)", name)):
            numbered[plain(match[1])].append((int(match[2]), name))
    fields = {key: [name for _, name in sorted(found)] for key, found in numbered.items()}
    has_body = any(
        key in _BODY_KEYS or (key in MODEL_KEYS and "pose" in key and len(fields[key]) > 60) for key in fields
    )
    joints: dict[str, Group] = {}
    others: list[Group] = []
    repeats: list[str] = []
    for key, columns in sorted(fields.items()):
        held = [each for keys, each in _JOINTS if key in keys and 3 * len(each) == len(columns)]
        if held:
            # The root is the pelvis of a body, and otherwise the head.
            for place, joint in enumerate(held[0 if has_body else -1]):
                channels = joint_channels(joint, joint_part(joint), upright=True)
                group = Group(tuple(columns[3 * place :][:3]), channels, "axis-angle")
                first = joints.setdefault(joint, group)
                # AMASS has each joint twice: in `poses`, and in a field such as `pose_body`.
                if first is not group and np.allclose(_table(rows, first), _table(rows, group), atol=1e-6):
                    repeats += group.columns
        elif key in _EXPRESSION_KEYS:
            others += [Group((name,), (_expression(place),)) for place, name in enumerate(columns)]
        elif key in _BODY_KEYS:
            raise InputError(
                f"{rows.subject} has {len(columns)} pose values a frame, which fits neither SMPL-X nor "
                "FLAME. Describe its rotations in a layout file such as templates/layout.toml."
            )
    if not joints and not others:
        return rows
    rows = rows.without(dict.fromkeys(repeats))
    left_out = dict(rows.left_out)
    if key := next((key for key in fields if _TRANSLATION.fullmatch(key) and len(fields[key]) == 3), ""):
        others.append(Group(tuple(fields[key]), TRANSLATION, centered=True))
        left_out[f"the mean of {key}"] = PLACE
    for name in rows.filled:
        padding = joints[name].columns if name in joints else tuple(fields.get(name, ()))
        if not any(np.nan_to_num(rows.fields[column]).any() for column in padding):
            rows = rows.without(dict.fromkeys(padding))
            joints.pop(name, None)
            others = [group for group in others if group.columns[0] not in padding]
    groups = (*rows.groups, *(joints[name] for name in SMPLX_JOINTS if name in joints), *others)
    name, skeleton = ("smplx", SMPLX_SKELETON) if has_body else ("flame", ())
    return replace(rows, groups=groups, layout_name=name, skeleton=skeleton, left_out=left_out)


def _table(rows: RawRows, group: Group) -> np.ndarray:
    columns = (rows.fields[name] for name in group.columns)
    return np.nan_to_num([np.zeros(len(each)) if is_text(each) else each for each in columns])


@cache
def _expression(place: int) -> Channel:
    words = f"expression coefficient {place}"
    return Channel(name=f"expression_{place}", part="face", usual=(-2.5, 2.5), unit=1, words=words)
