"""NumPy's files: a bare .npy, the fields of a .npz, and EMOCA's folder for each frame."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from biasaudit.core.arrays import opened
from biasaudit.core.errors import InputError
from biasaudit.core.tables import MOST_BYTES
from biasaudit.motion.body_models import FILLED, MODEL_KEYS
from biasaudit.motion.formats.nested import as_array, from_object
from biasaudit.motion.layout_files import Declared
from biasaudit.motion.left_out import not_behavior
from biasaudit.motion.rows import BARE, RawRows, is_motion, is_text, summarized

PICKLE_REMEDY = (
    "A pickle runs code when it is loaded, so it is never opened. If you trust it, load it in the "
    "environment that wrote it and save its arrays of numbers, as with: "
    'np.savez("take.npz", expression=data["expression"], jaw_pose=data["jaw_pose"], fps=30)'
)
FRAME_FOLDER = re.compile(r"(\d+)_(\d{3})")
"""EMOCA's name for the folder of one frame and face."""
_PICKLED = re.compile("pickle|Python objects")
_EMOCA_FIELDS = ("exp", "pose", "globalpose", "jawpose")


def read_numpy(path: Path, declared: Declared) -> RawRows:
    """A .npy or .npz file. Fields that are left out are not even loaded, and neither are pickled ones."""
    pickled = {}
    with _loading(path), opened(path, mapped=True) as content:
        if isinstance(content, np.ndarray):
            _check_size(path, content.nbytes)
            fields = {name: content[name] for name in content.dtype.names or ()} or {BARE: content}
        else:
            _check_size(path, sum(member.file_size for member in content.zip.infolist()))
            skipped = not_behavior(content.files, declared)
            fields = dict.fromkeys(content.files)
            for name in (name for name in content.files if name not in skipped):
                try:
                    fields[name] = content[name]
                except ValueError as error:
                    if not _PICKLED.search(str(error)) or is_motion(name, declared.keys | MODEL_KEYS):
                        raise
                    pickled[name] = [content.zip.getinfo(f"{name}.npy").CRC]
                    del fields[name]
            if pickled and not any(np.ndim(values) for values in fields.values()):
                raise ValueError("pickle")
    filled = tuple(map(str, np.ravel(fields.pop(FILLED)))) if is_text(np.asarray(fields.get(FILLED))) else ()
    rows = from_object(str(path), fields, declared)
    left_out = {**rows.left_out, **dict.fromkeys(pickled, "It is pickled, so it was not opened.")}
    return replace(rows, left_out=left_out, unread={**rows.unread, **pickled}, filled=filled)


def read_frame_folders(folder: Path, declared: Declared) -> RawRows:
    """EMOCA's and its successor's output for one video."""
    fields: dict[str, list[object]] = defaultdict(list)
    others: set[str] = set()
    frames = sorted(path for path in folder.iterdir() if path.is_dir() and FRAME_FOLDER.fullmatch(path.name))
    wanted = [name for name in _EMOCA_FIELDS if (frames[0] / f"{name}.npy").exists()]
    for frame in frames:
        number, face = frame.name.split("_")
        fields["frame"].append(int(number))
        fields["face_id"].append(int(face))
        others |= {path.stem for path in frame.glob("*.npy")}
        for name in wanted:
            with _loading(path := frame / f"{name}.npy"), opened(path, mapped=True) as content:
                fields[name].append(np.array(content).ravel())
    reasons = dict.fromkeys(others - {*wanted}, "It is not one of FLAME's motion parameters.")
    reasons |= summarized(not_behavior(sorted(others), declared))
    arrays = {name: as_array(str(folder), name, values) for name, values in fields.items()}
    return RawRows(str(folder), arrays, left_out=dict(sorted(reasons.items())))


def _check_size(path: Path, size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(f"{path} holds more than the limit of {MOST_BYTES >> 30} GB. Split it.")


@contextmanager
def _loading(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # NumPy, zipfile, zlib and tokenize each fail in their own ways.
        if _PICKLED.search(str(error)):
            raise InputError(f"{path} holds pickled objects, or is no NumPy file. {PICKLE_REMEDY}") from None
        raise InputError(f"{path} is not a readable NumPy file ({error}). Write it again.") from error
