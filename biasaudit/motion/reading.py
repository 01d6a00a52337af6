"""Motion files of every format, behind one function."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from biasaudit.core.clock import FPS
from biasaudit.core.errors import InputError, listing
from biasaudit.motion import meaning, resample, timing
from biasaudit.motion.formats.arrays import FRAME_FOLDER, PICKLE_REMEDY, read_frame_folders, read_numpy
from biasaudit.motion.formats.bvh import read_bvh
from biasaudit.motion.formats.delimited import read_table
from biasaudit.motion.formats.nested import from_object, read_json
from biasaudit.motion.layout import OPENFACE
from biasaudit.motion.layout_files import BESIDE, Declared, LayoutLike, declare, layout_in
from biasaudit.motion.resample import Resampled
from biasaudit.motion.rows import MESH_REMEDY, RawRows

READERS: dict[str, Callable[[Path, Declared], RawRows]] = {
    ".csv": read_table,
    ".tsv": read_table,
    ".bvh": read_bvh,
    ".npz": read_numpy,
    ".npy": read_numpy,
    ".json": read_json,
    ".jsonl": read_json,
    ".txt": read_table,
}
"""By suffix. A file with any other, and no refusal, is read as a table."""
REFUSALS = {
    **dict.fromkeys((".pkl", ".pickle", ".pt", ".pth", ".joblib"), f"is a pickle. {PICKLE_REMEDY}"),
    **dict.fromkeys(
        (".obj", ".ply", ".abc", ".pc2", ".mdd"), f"is a mesh in a format that is not read. {MESH_REMEDY}"
    ),
    **dict.fromkeys(
        (".fbx", ".glb", ".gltf", ".usd", ".usda", ".usdc", ".usdz"),
        "is a scene with meshes. Export its skeleton's motion as BVH, or its blendshape weights as CSV.",
    ),
    **dict.fromkeys(
        (".vrma", ".vmd", ".dae", ".blend", ".anim"),
        "is an animation for a particular rig. Import it into Blender (a .vrma with the VRM add-on), and "
        "export the skeleton's motion with File > Export > Motion Capture (.bvh).",
    ),
    **dict.fromkeys(
        (".mat", ".h5", ".hdf5", ".parquet", ".c3d"),
        "is in a format that biasaudit does not read. Load it in Python, and save its arrays with np.savez.",
    ),
    **dict.fromkeys((".xlsx", ".xls", ".ods"), "is a workbook. Save the track as CSV."),
}
AUDIO2FACE_FILE = "animation_frames.csv"
_NOT_MOTION = frozenset({*BESIDE, "source.json"})
_DATED = re.compile(r"\d{8}_\d{6}.*")


def read_motion(
    path: Path | str,
    *,
    layout: LayoutLike | None = None,
    fps: float | None = None,
    seconds: float | None = None,
    channels: Sequence[str] | None = None,
    force_fps: float | None = None,
    generated: bool = False,
    face: int | None = None,
    fallback_face: int | None = None,
) -> Resampled:
    """A motion file, or the folder that EMOCA or Audio2Face wrote for one take, at 25 fps.

    Args:
        layout: For a file that does not name its channels: a known layout's name, a layout file or a
            `Layout`. A `layout.toml` or `layout.json` beside the file comes first.
        fps: For a file that does not say its rate, or whose times cannot be right.
        seconds: The length of the audio, which the track must agree with and is given.
        channels: In place of a layout, the columns that the file must have.
        force_fps: A rate that replaces the file's own.
        generated: Whether a generator wrote it. Any column may then drive an agent, so fewer are left out,
            and a CSV of OpenFace's channels is at 25 fps if nothing else fits.
        face: The `face_id` to read. `fallback_face` serves only a file with several.
    """
    path = Path(path)
    for rate in (fps, force_fps):
        timing.check_rate(rate)
    declared = replace(declare(layout_in(path.parent) or layout, channels), generated=generated)
    rows = timing.one_face(
        resample.interpreted(_rows(path, declared), declared, seconds), face, fallback_face
    )
    rates = [force_fps] if force_fps else [None, *filter(None, (declared.fps, fps))]
    untimed = not (force_fps or rows.rate or rows.find(*timing.TIME_KEYS))
    is_table = path.suffix.casefold() == ".csv"
    if generated and untimed and is_table and meaning.layout_of(rows, declared).name == OPENFACE.name:
        rates.append(FPS)
    track = resample.resampled(rows, declared, timing.clock(rows, rates, seconds), _frames(seconds))
    return track if track.vertices is None else replace(track, vertices=path)


def load_vertices(mesh: np.ndarray | Path) -> np.ndarray:
    """A track's `vertices` as (rows, V, 3). A .npy file is mapped, so only the rows in use are read."""
    vertices = _rows(mesh, declare("mesh")).vertices if isinstance(mesh, Path) else mesh
    if vertices is None:
        raise InputError(f"{mesh} no longer holds a mesh. Leave the files as they are during an audit.")
    return vertices


def read_object(
    subject: str, content: object, declared: Declared, fps: float, seconds: float | None
) -> Resampled:
    """Recorded rows in memory, read like a file whose rate was given."""
    rows = from_object(subject, content, declared)
    rows = timing.one_face(resample.interpreted(rows, declared, seconds), None, None)
    try:
        clock = timing.clock(rows, [fps], seconds)
    except timing.WrongClock as error:
        raise InputError(str(error).replace(timing.GIVE_THE_RATE, "Check `fps` and `sample_rate`.")) from None
    return resample.resampled(rows, declared, clock._replace(retimed=False), _frames(seconds))


def motion_files(folder: Path) -> tuple[dict[str, Path], list[Path]]:
    """What `read_motion` takes in and under a folder, by the recording that each is named for.

    Also the files that give way to another of their name: any to a CSV, and a .txt or a refused one to any.
    """
    found: dict[str, list[Path]] = defaultdict(list)
    for place, folders, names in os.walk(folder):
        here = Path(place)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        if here != folder and (AUDIO2FACE_FILE in names or _has_frames(here, folders)):
            take = here.parent if _DATED.fullmatch(here.name) and here.parent != folder else here
            found[take.relative_to(folder).as_posix()].append(here)
            folders.clear()
            continue
        for path in (here / name for name in sorted(names) if name not in _NOT_MOTION and name[0] != "."):
            if path.suffix.casefold() in READERS.keys() | REFUSALS.keys():
                found[path.relative_to(folder).with_suffix("").as_posix()].append(path)
    for recording, paths in found.items():
        paths.sort(key=_rank)
        if len(paths) > 1 and _rank(paths[0]) == _rank(paths[1]):
            names = [path.name for path in paths]
            raise InputError(
                f"{folder} has two files for the recording {recording}: {listing(names)}. Keep one."
            )
    return {name: paths[0] for name, paths in found.items()}, [
        path for each in found.values() for path in each[1:]
    ]


def _frames(seconds: float | None) -> int | None:
    return None if seconds is None else int(np.ceil(seconds * FPS - 1e-6))


def _rank(path: Path) -> int:
    suffix = path.suffix.casefold()
    return 3 if suffix in REFUSALS else {".csv": 0, ".txt": 2}.get(suffix, 1)


def _has_frames(folder: Path, names: Sequence[str]) -> bool:
    return any(FRAME_FOLDER.fullmatch(name) and (folder / name / "exp.npy").exists() for name in names)


def _rows(path: Path, declared: Declared) -> RawRows:
    if not path.exists():
        raise InputError(f"{path} is missing. Check the path.")
    if refusal := REFUSALS.get(path.suffix.casefold()):
        raise InputError(f"{path} {refusal}")
    try:
        if not path.is_dir():
            return READERS.get(path.suffix.casefold(), read_table)(path, declared)
        if _has_frames(path, [each.name for each in path.iterdir()]):
            return read_frame_folders(path, declared)
        if len(takes := [*path.glob(AUDIO2FACE_FILE), *path.glob(f"*/{AUDIO2FACE_FILE}")]) == 1:
            return read_table(takes[0], declared)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from error
    raise InputError(
        f"{path} is a folder, not a file, and holds neither EMOCA's frames nor one {AUDIO2FACE_FILE}. "
        "Give the motion file of one recording."
    )
