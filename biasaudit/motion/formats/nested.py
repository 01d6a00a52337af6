"""JSON files and Python objects: Audio2Face, Azure, BEAT, Rhubarb, MediaPipe, and any lists and mappings."""

import dataclasses
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import from_json

from biasaudit.core import tables
from biasaudit.core.errors import InputError
from biasaudit.motion.body_models import MODEL_KEYS
from biasaudit.motion.columns import NOT_A_NUMBER, number
from biasaudit.motion.formats.delimited import with_pyfeat
from biasaudit.motion.layout import Channel
from biasaudit.motion.layout_files import Declared
from biasaudit.motion.left_out import BODY, not_behavior
from biasaudit.motion.meshes.vertices import VERTICES, split_vertices
from biasaudit.motion.rotations import joint_channels
from biasaudit.motion.rows import BARE, RATE_KEYS, Group, RawRows, is_motion, summarized
from biasaudit.motion.vocabulary import AZURE_ORDER, plain

AZURE_FPS = 60
_POLLY_KEYS = {"time", "type", "value"}
_MATRIX_KEYS = ("facialtransformationmatrixes", "facialtransformationmatrix")
_HEAD_SHIFTS = tuple(
    Channel(name=f"head_shift_{axis}", part="head", kind="position", usual=(-10, 10), unit=1, words=words)
    for axis, words in zip("xyz", ("head shift sideways", "head shift up", "head shift forward"), strict=True)
)
"""In centimetres on MediaPipe's standard face, so the size of the speaker's own face is no part of them."""


class NoTable(InputError):
    """A field that is ragged, or holds neither numbers nor text."""


def read_json(path: Path, declared: Declared) -> RawRows:
    """One JSON value, or one on each line."""
    text = tables.read_text(path)
    try:
        try:
            content = from_json(text)
        except ValueError as error:
            if "trailing characters" not in str(error):
                raise
            content = from_json("[" + ",\n".join(line for line in text.splitlines() if line.strip()) + "]")
    except ValueError as error:
        raise InputError(f"{path} is not JSON ({error}). Write it again.") from error
    return from_object(str(path), content, declared)


def from_object(subject: str, content: Any, declared: Declared) -> RawRows:
    """An array, a table or mapping of fields, or a list with a mapping for each frame or cue."""
    content = _by_column(subject, content)
    if _is_records(content):
        content = _of_speech_service(subject, content)
    if not isinstance(content, Mapping):
        content = {BARE: content}
    found, vertices = _fields(subject, content), None
    if declared.mesh:
        found, vertices = split_vertices(subject, found)
    reasons = not_behavior(found, declared)
    fields, unread = {}, {}
    for name in (name for name in found if name not in reasons):
        try:
            fields[name] = as_array(subject, name, found[name])
        except NoTable:
            if len(found) == 1 or is_motion(name, declared.keys | MODEL_KEYS):
                raise
            unread[name] = [zlib.crc32(repr(found[name]).encode())]
    left_out = summarized(reasons) | dict.fromkeys(unread, "It is no table of numbers.")
    rows = RawRows(subject, fields, left_out=left_out, unread=unread)
    if vertices is not None:
        return replace(
            rows, groups=(Group((VERTICES.name,), (VERTICES,)),), layout_name="mesh", vertices=vertices
        )
    if rows.find("names") and "rotation" in rows.fields:
        fields = {"head_rotation" if name == "rotation" else name: each for name, each in rows.fields.items()}
        rows = replace(rows, fields=fields)
    return _with_head_matrix(with_pyfeat(rows, list(found)), generated=declared.generated)


def portable(subject: str, content: Any, name: str = BARE) -> Any:
    """The same motion in nothing but JSON's values and arrays, so that it can leave a process."""
    content = _by_column(subject, content)
    if isinstance(content, Mapping) or _mapping(content):
        return {label: portable(subject, value, label) for label, value in _mapping(content).items()}
    if isinstance(content, list | tuple):
        return [portable(subject, value, name) for value in content]
    is_plain = content is None or isinstance(content, str | int | float)
    if type(content) is np.ndarray and content.dtype.kind == "f":  # A mesh keeps its size and its precision.
        return content
    return content if is_plain else as_array(subject, name, content)


def as_array(subject: str, name: str, value: Any) -> np.ndarray:
    """Floats, also from numbers in quotes, or else text. In a list, a frame that is None or empty is NaN."""
    if type(value) is np.ndarray and value.dtype == float:
        return value
    try:
        if isinstance(value, list | tuple):
            value = [_without_graph(row) for row in value]
            if (empty := [_is_empty(row) for row in value]) and any(empty) and not all(empty):
                first = value[empty.index(False)]
                blank = "" if isinstance(first, str) else np.full(np.shape(first), np.nan)
                value = [blank if none else row for none, row in zip(empty, value, strict=True)]
            value = np.array(value)
        values = np.ma.asarray(_without_graph(value))
        if values.dtype.kind in "US" or (
            values.dtype == object and any(isinstance(each, str) for each in values.flat)
        ):
            return _numbers_or_text(np.asarray(values).astype(str))
        if values.dtype.kind not in "biufO":
            raise TypeError(f"its values are {values.dtype}")
        return np.asarray(np.ma.filled(values.astype(float), np.nan))
    except (TypeError, ValueError, RuntimeError, OverflowError) as error:
        reason = "its rows differ in length" if "inhomogeneous" in str(error) else error
        where = "" if name == BARE else f" in `{name}`"
        raise (InputError if "is not a number" in str(error) else NoTable)(
            f"{subject} is no table of numbers{where} ({reason}). "
            "Give every frame one number for each channel."
        ) from error


def _numbers_or_text(text: np.ndarray) -> np.ndarray:
    """Numbers if most cells are, so that one bad cell does not make a channel pass for text."""
    cells, inverse = np.unique(text, return_inverse=True)
    found = [
        np.nan if cell.casefold() in NOT_A_NUMBER | {"none"} else number(cell) for cell in cells.tolist()
    ]
    values, is_word = np.array(found, float)[inverse], np.array([each is None for each in found])[inverse]
    if is_word.sum() > np.isfinite(values).sum():
        return text
    if is_word.any():
        raise ValueError(f"{str(text[is_word][0])!r:.60} is not a number")
    return values


def _by_column(subject: str, content: Any) -> Any:
    """A table with named columns as a mapping, and anything else as it is."""
    if not any(isinstance(label, str) for label in getattr(content, "columns", ())):
        return content
    if {getattr(dtype, "kind", "") for dtype in getattr(content, "dtypes", ())} == {
        "f"
    } and content.columns.is_unique:
        return dict(zip(content.columns, content.to_numpy(float, na_value=np.nan).T, strict=True))
    columns = {label: content[label] for label in content.columns}
    if twice := [str(label) for label, column in columns.items() if np.ndim(column) > 1]:
        raise InputError(f"{subject} has more than one column for {twice[0]}. Keep one of each.")
    return columns


def _fields(subject: str, content: Mapping[Any, Any]) -> dict[str, Any]:
    """The values of a mapping, with a list of frames as one list for each of the frames' keys."""
    fields: dict[str, Any] = {}
    listed: set[str] = set()
    for name, value in _flat(subject, content).items():
        if _is_records(value):
            frames = [_flat(subject, _mapping(frame)) for frame in value]
            keys = dict.fromkeys(key for frame in frames for key in frame)
            for key in keys:
                column: list[Any] = [frame.get(key) for frame in frames]
                taken = key in listed and not np.array_equal(fields[key], column)
                fields[f"{name}_{key}" if taken else key] = column
            listed |= keys.keys()
        else:
            fields.setdefault(name, value)
    return fields


def _flat(subject: str, content: Mapping[Any, Any]) -> dict[str, Any]:
    """A mapping without mappings in it. Inner names stand alone if they are blendshapes."""
    flat: dict[str, Any] = {}
    for label, value in content.items():
        name = str(label)
        key = plain(name) if not isinstance(value, float | int) else ""
        if key in ("faceblendshapes", *_MATRIX_KEYS):
            value = _of_one_face(subject, key, value)
        if not isinstance(value, Mapping):
            flat[name] = value
        elif key == "metadata":
            flat |= {inner: each for inner, each in value.items() if plain(str(inner)) in RATE_KEYS}
        else:
            prefix = (
                "" if "blendshape" in key or key in ("weights", "values", "data", "channels") else f"{name}_"
            )
            flat |= {prefix + inner: each for inner, each in _flat(subject, value).items()}
    return flat


def _of_one_face(subject: str, key: str, faces: Any) -> Any:
    """MediaPipe's blendshapes or matrix for one frame, which it gives in a list of faces."""
    if not isinstance(faces, list):
        return faces
    # The web API wraps each face in an object, and lists a matrix column by column.
    if key in _MATRIX_KEYS:
        return [_by_rows(face.get("data", ())) if isinstance(face, Mapping) else face for face in faces]
    faces = [face.get("categories", face) if isinstance(face, Mapping) else face for face in faces]
    if faces and isinstance(faces[0], list):
        if len(faces) > 1:
            raise InputError(f"{subject} has several faces in a frame. Keep the speaker's, with num_faces=1.")
        faces = faces[0]
    shapes = [{plain(name): each for name, each in _mapping(shape).items()} for shape in faces]
    return {shape.get("categoryname"): shape.get("score") for shape in shapes}


def _by_rows(columns: Sequence[Any]) -> list[Sequence[Any]]:
    return [columns[row::4] for row in range(4)]


def _with_head_matrix(rows: RawRows, *, generated: bool) -> RawRows:
    """MediaPipe's 4 x 4 matrix as the head's rotation and, for a generator, its movement."""
    name = rows.find(*_MATRIX_KEYS)
    if name is None or not (matrices := rows.fields[name]).size:
        return rows
    if matrices.shape[1:] not in ((4, 4), (1, 4, 4)):
        raise InputError(
            f"{rows.subject} has `{name}` of shape {matrices.shape}. Give one 4 x 4 matrix a frame."
        )
    group = Group(
        tuple(f"{name}_{place}" for place in range(9)), joint_channels("head", "head", upright=True), "matrix"
    )
    matrices = matrices.reshape(-1, 4, 4)
    fields, groups, left_out = {name: matrices[:, :3, :3]}, [group], "the matrix's translation"
    if generated:
        fields |= {each.name: matrices[:, axis, 3] for axis, each in enumerate(_HEAD_SHIFTS)}
        groups += [Group((each.name,), (each,), centered=True) for each in _HEAD_SHIFTS]
        left_out = f"the mean of {left_out}"
    return replace(
        rows,
        fields={**rows.fields, **fields},
        groups=tuple(groups),
        left_out={**rows.left_out, left_out: BODY},
    )


def _of_speech_service(subject: str, content: Sequence[Any]) -> Any:
    """The motion in a list of Polly's speech marks, or of Azure's events or chunks, or else the list."""
    records = [{plain(name): each for name, each in _mapping(record).items()} for record in content]
    if visemes := [
        each for each in records if str(each.get("type")) == "viseme" and each.keys() == _POLLY_KEYS
    ]:
        return [{"time_ms": each.get("time"), "type": "viseme", "value": each["value"]} for each in visemes]
    animations = [each.get("animation", each.get("privanimation")) for each in records]
    if chunks := [text for text in animations if isinstance(text, str) and "BlendShapes" in text]:
        try:
            return _of_speech_service(subject, [from_json(text) for text in chunks])
        except ValueError as error:
            raise InputError(f"{subject} has an `animation` that is not JSON ({error}).") from error
    if {"frameindex", "blendshapes"} <= records[0].keys() and not isinstance(
        records[0]["blendshapes"], Mapping
    ):
        return _azure_frames(subject, records)
    return content


def _azure_frames(subject: str, chunks: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Azure's chunks of unnamed rows as fields."""
    numbers, frames = [], []
    for place, chunk in enumerate(chunks, start=1):
        values = as_array(subject, "BlendShapes", chunk.get("blendshapes"))
        if values.size and (
            values.shape[1:] != (len(AZURE_ORDER),) or type(chunk.get("frameindex")) is not int
        ):
            raise InputError(
                f"{subject}, chunk {place}: it needs a FrameIndex, and BlendShapes with rows of "
                f"{len(AZURE_ORDER)} values. Save Azure's chunks as they come."
            )
        numbers += [chunk["frameindex"] + row for row in range(len(values))]
        frames += list(values)
    return {"time": np.array(numbers) / AZURE_FPS, "names": AZURE_ORDER, "weights": np.array(frames)}


def _is_records(value: Any) -> bool:
    return isinstance(value, list | tuple) and bool(value) and bool(_mapping(value[0]))


def _mapping(record: Any) -> Mapping[str, Any]:
    if isinstance(record, Mapping):
        return {str(name): value for name, value in record.items()}
    return vars(record) if dataclasses.is_dataclass(record) else {}


def _is_empty(row: Any) -> bool:
    return row is None or (isinstance(row, list) and not row)


def _without_graph(value: Any) -> Any:
    """A torch tensor of any device and precision as an array, without importing torch."""
    return value.detach().cpu().double().numpy() if hasattr(value, "detach") else value
