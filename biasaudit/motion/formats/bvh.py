"""BVH files. Offsets and mean positions follow from the speaker's build and place, and are not behavior.

The header is parsed here because pybvh 0.9 refuses joints with position channels, which many exporters write.
"""

import math
import re
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow.csv

from biasaudit.core import tables
from biasaudit.core.errors import InputError
from biasaudit.motion import rotations
from biasaudit.motion.layout import Channel, Joint, Layout
from biasaudit.motion.layout_files import Declared
from biasaudit.motion.left_out import BODY
from biasaudit.motion.rows import Group, RawRows
from biasaudit.motion.skeletons import TIP, joint_part, standard_build

_MOTION = re.compile(r"MOTION\s+Frames\s*:\s*(\d+)\s+Frame\s+Time\s*:\s*(\S+)", re.IGNORECASE)
_WHOLE_BODY = re.compile("hips|pelvis|root", re.IGNORECASE)
_LEG = re.compile("leg|thigh|femur|knee|shin|calf|tibia|ankle|foot", re.IGNORECASE)
LEAST_SLIDE = 5e-4
"""Of the longest limb. Positions that change by less only repeat the offsets."""
_AGAIN = "Export it again as BVH."


def read_bvh(path: Path, declared: Declared) -> RawRows:
    """Each joint's Euler angles and movement, and a skeleton of standard build."""
    text = tables.read_text(path)
    if not (motion := _MOTION.search(text)):
        raise InputError(f"{path} lacks the lines MOTION, Frames: and Frame Time:. {_AGAIN}")
    joints, columns = _hierarchy(path, text[: motion.start()])
    lines = list(filter(None, map(str.strip, text[motion.end() :].replace(",", ".").splitlines())))
    if len(lines) != int(motion[1]) or not lines:
        raise InputError(f"{path} declares {motion[1]} frames and holds {len(lines)}. {_AGAIN}")
    try:
        rate = 1 / float(motion[2].replace(",", "."))
        values = _frames(lines)
    except (ValueError, ZeroDivisionError) as error:
        raise InputError(
            f"{path} has unreadable frames ({str(error).partition(';')[0]}). {_AGAIN}"
        ) from error
    if values.shape[1] != len(columns):
        raise InputError(
            f"{path} declares {len(columns)} channels, and its rows hold {values.shape[1]}. {_AGAIN}"
        )
    fields: dict[str, np.ndarray] = {}
    groups = []
    for joint in joints:
        own = {
            place: kind[0]
            for place, (name, kind) in enumerate(columns)
            if name == joint.name and "rot" in kind
        }
        if own:
            # The names are ones that no rule for leaving fields out can match.
            fields |= {f"bvh column {place}": values[:, place] for place in own}
            channels = rotations.joint_channels(joint.name, joint_part(joint.name))
            form = "euler-" + "".join(own.values())
            groups.append(Group(tuple(f"bvh column {place}" for place in own), channels, form, math.pi / 180))
    for place, channel, track in _movements(joints, columns, values):
        fields[f"bvh column {place}"] = track
        groups.append(Group((f"bvh column {place}",), (channel,), centered=True))
    left_out = {"OFFSET": BODY} | {f"the mean {kind[1:]}s": BODY for _, kind in columns if "rot" not in kind}
    scales = values[:, [place for place, (_, kind) in enumerate(columns) if "scale" in kind]]
    unread = {"the joints' scales": [0, 1]} if np.ptp(scales, axis=0).any() else {}
    if math.isfinite(rate) and abs(rate - round(rate)) < 5e-4 * rate:  # Frame Time is rounded.
        rate = round(rate)
    return RawRows(str(path), fields, tuple(groups), "bvh", standard_build(joints), left_out, rate, unread)


def bvh_text(values: np.ndarray, layout: Layout, fps: float) -> str:
    """Frames as a BVH file with the layout's skeleton, in centimetres. The root moves around the origin."""
    rotating, lengths = rotations.joint_columns(layout), _unit_lengths(layout.skeleton)
    table = []

    def block(place: int) -> list[str]:
        joint = layout.skeleton[place]
        children = [child for child, each in enumerate(layout.skeleton) if each.parent == place]
        channels = []
        for axis, offset in zip("xyz", joint.offset, strict=True):
            if (name := f"{joint.name}_{axis}position") in layout:
                channels.append(f"{axis.upper()}position")
                table.append(100 * (offset + lengths[joint.name] * values[:, layout.index(name)]))
        if joint.name in rotating:
            channels += ["Zrotation", "Xrotation", "Yrotation"]
            table.extend(_euler(values[:, rotating[joint.name]]).T)
        inside = ["OFFSET " + " ".join(f"{100 * length:.1f}" for length in joint.offset)]
        if joint.name.endswith(TIP) and not children and not channels:
            title = "End Site"
        else:
            title = f"{'ROOT' if joint.parent is None else 'JOINT'} {joint.name}"
            inside.append(" ".join(["CHANNELS", str(len(channels)), *channels]))
        inside += [line for child in children for line in block(child)]
        return [title, "{", *(f"  {line}" for line in inside), "}"]

    roots = [place for place, joint in enumerate(layout.skeleton) if joint.parent is None]
    header = ["HIERARCHY", *(line for root in roots for line in block(root))]
    header += ["MOTION", f"Frames: {len(values)}", f"Frame Time: {1 / fps:.8g}"]
    frames = (" ".join(f"{value:.5f}" for value in row) for row in np.transpose(table))
    return "\n".join([*header, *frames, ""])


def _moves_the_body(joint: Joint) -> bool:
    """Whether it is the root, or the hips of a rig whose root stays on the floor."""
    return joint.parent is None or bool(_WHOLE_BODY.search(joint.name))


def _unit_lengths(joints: Sequence[Joint]) -> dict[str, float]:
    """The length that each joint's movement is divided by, so that the skeleton's size drops out.

    The body's movement is in leg lengths, by which retargeting scales it. Any other, and that of a skeleton
    without legs, is in lengths of the longest limb.
    """
    reach: dict[str, float] = {}
    for joint in joints:
        if joint.parent is not None and not _moves_the_body(joint):
            reach[joint.name] = reach.get(joints[joint.parent].name, 0) + math.hypot(*joint.offset)
    limb = max(reach.values(), default=0) or 1
    leg = max((length for name, length in reach.items() if _LEG.search(name)), default=0) or limb
    return {joint.name: leg if _moves_the_body(joint) else limb for joint in joints}


def _movements(
    joints: list[Joint], columns: list[tuple[str, str]], values: np.ndarray
) -> list[tuple[int, Channel, np.ndarray]]:
    """The column, channel and values of the body's position, and of every joint's if any of them slides."""
    lengths, body = _unit_lengths(joints), {joint.name for joint in joints if _moves_the_body(joint)}
    tracks = {at: values[:, at] / lengths[name] for at, (name, kind) in enumerate(columns) if "pos" in kind}
    limbs = [track for place, track in tracks.items() if columns[place][0] not in body]
    slides = any(np.fmax.reduce(track) - np.fmin.reduce(track) > LEAST_SLIDE for track in limbs)

    def channel(joint: str, kind: str) -> Channel:
        name, words = f"{joint}_{kind}", f"{rotations.joint_words(joint)} shift along {kind[0]}"
        most, unit = (0.5, 0.05) if joint in body else (0.05, 0.01)
        part = joint_part(joint)
        return Channel(name=name, part=part, kind="position", usual=(-most, most), unit=unit, words=words)

    return [
        (place, channel(*columns[place]), track)
        for place, track in tracks.items()
        if slides or columns[place][0] in body
    ]


def _frames(lines: list[str]) -> np.ndarray:
    """PyArrow is the faster, but takes only numbers with one space or tab between them."""
    text = pyarrow.py_buffer("\n".join(lines).replace("\t", " ").encode())
    names = [str(place) for place in range(len(lines[0].split()))]
    try:
        table = pyarrow.csv.read_csv(
            text,
            pyarrow.csv.ReadOptions(use_threads=False, column_names=names),
            pyarrow.csv.ParseOptions(delimiter=" "),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pyarrow.float64()), null_values=[]),
        )
    except pyarrow.ArrowInvalid:
        return np.loadtxt(lines, ndmin=2)
    return np.array([column.to_numpy() for column in table.columns]).T


def _euler(channels: np.ndarray) -> np.ndarray:
    """Degrees about z, x and y. Frames without data are NaN."""
    with warnings.catch_warnings(
        action="ignore", category=UserWarning
    ):  # In gimbal lock any solution serves.
        angles = rotations.from_channels(np.nan_to_num(channels)).as_euler("ZXY", degrees=True)
    return np.where(np.isnan(channels[:, :1]), np.nan, angles)


def _hierarchy(path: Path, text: str) -> tuple[list[Joint], list[tuple[str, str]]]:
    """The joints with the file's offsets, and the joint and the kind, such as `xrotation`, of each column."""
    joints: list[Joint] = []
    columns: list[tuple[str, str]] = []
    opened: list[int] = []
    for number, line in enumerate(text.splitlines(), start=1):
        for statement in re.split(r"([{}])", line):
            word, *rest = statement.split() or [""]
            try:
                match word.upper():
                    case "ROOT" | "JOINT" | "END":
                        name = (
                            joints[opened[-1]].name + TIP
                            if word.upper() == "END"
                            else " ".join([rest[0], *rest[1:]])
                        )
                        while any(joint.name == name for joint in joints):
                            name += "'"
                        joints.append(
                            Joint(name=name, parent=opened[-1] if opened else None, offset=(0, 0, 0))
                        )
                    case "{":
                        opened.append(range(len(joints))[-1])
                    case "}":
                        opened.pop()
                    case "OFFSET":
                        joint = joints[opened[-1]]
                        x, y, z = (float(length.replace(",", ".")) for length in rest)
                        joints[opened[-1]] = Joint(name=joint.name, parent=joint.parent, offset=(x, y, z))
                    case "CHANNELS":
                        kinds = [kind.casefold() for kind in rest[1:]]
                        known = {
                            kind for kind in kinds if re.fullmatch("[xyz](rotation|position|scale)", kind)
                        }
                        if not int(rest[0]) == len(kinds) == len(known):
                            raise ValueError
                        columns += [(joints[opened[-1]].name, kind) for kind in kinds]
            except (ValueError, IndexError):
                raise InputError(
                    f"{path}, line {number}: {line.strip()[:80]!r} is not valid here. {_AGAIN}"
                ) from None
    if opened:
        raise InputError(f"{path}: the block of {joints[opened[-1]].name} is never closed. {_AGAIN}")
    return joints, columns
