"""A track as a file in its own layout, which `read_motion` reads back as the same track."""

import csv
import io
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from biasaudit.core.clock import FPS
from biasaudit.motion import rotations
from biasaudit.motion.angles import track_in_angles
from biasaudit.motion.body_models import FILLED, JOINT_FIELDS, TRANSLATION
from biasaudit.motion.formats.bvh import bvh_text
from biasaudit.motion.greta import greta_csv
from biasaudit.motion.layout import OPENFACE, Layout
from biasaudit.motion.layout_files import Declared, layout_text
from biasaudit.motion.left_out import may_count, not_behavior
from biasaudit.motion.meaning import layout_named
from biasaudit.motion.meshes.vertices import VERTICES
from biasaudit.motion.skeletons import SMPLX_JOINTS
from biasaudit.motion.track import Track

SUFFIXES = (".csv", ".npz", ".bvh", ".npy")
LOWEST_SMPLX_RATE = 30
"""EMAGE's renderer assumes this rate, and the SMPL-X add-on for Blender refuses a lower one."""


def motion_suffix(layout: Layout) -> str:
    """The suffix of the files that hold this layout."""
    if VERTICES in layout.channels:
        return ".npy"
    positions = {f"{joint.name}_{axis}position" for joint in layout.skeleton for axis in "xyz"}
    others = {layout.names[place] for place in rotations.other_columns(layout)}
    if layout.name == "bvh" and layout.skeleton and others <= positions:
        return ".bvh"
    return ".npz" if layout.name in ("smplx", "flame") else ".csv"


def is_for_greta(layout: Layout) -> bool:
    """Whether the layout is OpenFace's, or that with more channels of plain names."""
    plain_names = all(name.isidentifier() for name in layout.names)
    return layout.name == OPENFACE.name and plain_names and _names_suffice(layout)


def motion_content(track: Track, rate: float | None = None) -> str | bytes:
    """What the file with `motion_suffix` holds. It ends with the last frame that has data.

    A table has a column of times, and is at 25 fps. The other formats are at the generator's own `rate`,
    which their tools may assume.
    """
    end = len(track) - int(np.argmax(track.valid[::-1]))
    layout, rate = track.layout, round(rate or FPS, 3)
    track = Track(track.values[:end], track.valid[:end], layout)
    match motion_suffix(layout):
        case ".bvh":
            return bvh_text(_at_rate(track, rate), layout, rate)
        case ".npz" if layout.name == "smplx":
            return _smplx(track, max(rate, LOWEST_SMPLX_RATE))
        case ".npz":
            return _flame(track, rate)
    return greta_csv(track) if is_for_greta(layout) else _table(track.values, track.valid, layout)


def mesh_content(vertices: np.ndarray) -> bytes:
    """A mesh (rows, V, 3) as FaceFormer and its successors save it: a .npy file of (rows, 3V)."""
    file = io.BytesIO()
    np.save(file, vertices.reshape(len(vertices), -1))
    return file.getvalue()


def companions(folder: Path, layout: Layout) -> dict[Path, str]:
    """The `layout.json` for a folder of CSVs whose names do not say all about their channels."""
    needed = motion_suffix(layout) == ".csv" and not _names_suffice(layout)
    return {folder / "layout.json": layout_text(layout)} if needed else {}


@lru_cache(maxsize=8)
def _names_suffice(layout: Layout) -> bool:
    doubtful = not_behavior(layout.names, Declared(generated=True)) or any(map(may_count, layout.names))
    return layout_named(layout.names) == layout and not doubtful


def _table(values: np.ndarray, valid: np.ndarray, layout: Layout) -> str:
    """`time` and the channels. Frames without data are empty."""
    text = io.StringIO()
    # A spreadsheet would run a name that starts like a formula.
    names = [f"'{name}" if name.startswith(("=", "+", "-", "@")) else name for name in layout.names]
    csv.writer(text, lineterminator="\n").writerow(["time", *names])
    for frame, row in enumerate(values.astype(np.float32).astype(str)):
        text.write(",".join([f"{frame / FPS:.2f}", *(row if valid[frame] else [""] * len(row))]) + "\n")
    return text.getvalue()


def _at_rate(track: Track, rate: float) -> np.ndarray:
    """The values at another frame rate, with NaN where there is no data."""
    from scipy.spatial.transform import Rotation

    if rate == FPS or not track.valid.any():
        return np.where(track.valid[:, None], track.values, np.nan)
    joints, others = rotations.joint_columns(track.layout), rotations.other_columns(track.layout)
    rows = _uninterpolated(track_in_angles(track), rate)
    values = np.zeros((len(rows), len(track.layout)))
    values[:, others] = rows[:, 3 * len(joints) :]
    for place, columns in enumerate(joints.values()):
        values[:, columns] = rotations.to_channels(Rotation.from_rotvec(rows[:, 3 * place : 3 * place + 3]))
    beside_data = np.interp(np.arange(len(rows)) * FPS / rate, np.arange(len(track)), track.valid) > 0
    return np.where(beside_data[:, None], values, np.nan)


def _uninterpolated(track: Track, rate: float) -> np.ndarray:
    """Rows at `rate` whose linear interpolation to 25 fps gives the track back.

    Interpolating there and back would smooth the motion, and the files would hide what the generator shows.
    So the interpolated rows get the least-squares correction that undoes the smoothing.
    """
    from scipy import sparse
    from scipy.sparse.linalg import splu

    frames = np.flatnonzero(track.valid)
    values, count = track.values[frames].astype(float), max(round(len(track) * rate / FPS), 1)
    rows = np.stack([np.interp(np.arange(count) * FPS / rate, frames, each) for each in values.T], axis=1)
    position = np.minimum(frames * rate / FPS, count - 1)
    before, share = position.astype(int), position % 1
    places = np.tile(np.arange(len(frames)), 2), np.r_[before, np.minimum(before + 1, count - 1)]
    reading = sparse.csr_array((np.r_[1 - share, share], places), shape=(len(frames), count))
    normal = reading @ reading.T + 1e-8 * sparse.eye_array(len(frames))
    return np.asarray(rows + reading.T @ splu(normal.tocsc()).solve(values - reading @ rows))


def _smplx(track: Track, rate: float) -> bytes:
    """The fields of BEAT2, on a neutral body. What the generator does not move is at rest."""
    fields, joints = _parameters(_at_rate(track, rate), track.layout, "expressions")
    frames = len(next(iter(joints.values() or fields.values())))
    smplh = SMPLX_JOINTS[:22] + SMPLX_JOINTS[25:]
    order = smplh if joints.keys() == {*smplh} else SMPLX_JOINTS
    at_rest = {"expressions": np.zeros((frames, 100)), "trans": np.zeros((frames, 3))}
    filled = [name for name in (*order, *at_rest) if name not in joints | fields]
    fields["poses"] = np.hstack([joints.get(joint, np.zeros((frames, 3))) for joint in order])
    body = {"betas": np.zeros(300), "gender": "neutral", "model": "smplh" if order == smplh else "smplx2020"}
    return _npz(at_rest | fields | body | {"mocap_frame_rate": rate, FILLED: np.array(filled, str)})


def _flame(track: Track, rate: float) -> bytes:
    """The fields of DiffPoseTalk, on the mean face. What the generator does not move is at rest."""
    fields, joints = _parameters(_at_rate(track, rate), track.layout, "exp")
    frames = len(next(iter(joints.values() or fields.values())))
    at_rest = {"exp": np.zeros((frames, 50)), "shape": np.zeros((frames, 100))}
    filled = [name for name in ("head", "jaw", "exp") if name not in joints | fields]
    fields["pose"] = np.hstack([joints.pop(joint, np.zeros((frames, 3))) for joint in ("head", "jaw")])
    for names, held in JOINT_FIELDS:
        if joints.keys() >= {*held}:
            fields[names.split()[0]] = np.hstack([joints.pop(joint) for joint in held])
    return _npz(at_rest | fields | {"fps": rate, FILLED: np.array(filled, str)})


def _parameters(
    values: np.ndarray, layout: Layout, expressions: str
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """A body model's fields by name, with the expression under `expressions`, and its joints' axis-angles."""
    joints = {}
    for joint, columns in rotations.joint_columns(layout).items():
        vectors = rotations.from_channels(np.nan_to_num(values[:, columns])).as_rotvec()
        joints[joint] = np.where(np.isnan(values[:, :1]), np.nan, vectors)
    fields = {layout.names[place]: values[:, place] for place in rotations.other_columns(layout)}
    tables = {
        expressions: [name for name in fields if name.startswith("expression_")],
        "trans": [channel.name for channel in TRANSLATION if channel.name in fields],
    }
    for field, names in tables.items():
        if names:
            fields[field] = np.stack([fields.pop(name) for name in names], axis=1)
    return fields, joints


def _npz(fields: dict[str, Any]) -> bytes:
    arrays = {name: np.asarray(value) for name, value in fields.items()}
    arrays |= {name: each.astype(np.float32) for name, each in arrays.items() if each.ndim > 1}
    file = io.BytesIO()
    np.savez(file, **arrays)  # type: ignore[arg-type]
    return file.getvalue()
