"""Finding the vertices in a file or an output, and reading a neutral face.

Vertices are too large to copy, so they do not become columns. One column, `VERTICES`, stands in for them and
holds each row's number. It is timed, checked and resampled like any other, and then says which row of the
mesh is shown at each frame.
"""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from biasaudit.core import tables
from biasaudit.core.arrays import opened
from biasaudit.core.errors import InputError
from biasaudit.motion.layout import Channel
from biasaudit.motion.vocabulary import plain

MOST_VERTICES = 30_000
LEAST_MOTION = 1e-4
"""In radii of the face, so about 0.01 mm. Anything smaller is taken for rounding."""
VERTICES = Channel(name="vertices", part="face", kind="position", usual=(0, 1e6))
VERTEX_KEYS = frozenset({"vertices", "vertice", "verts", "vertex", "mesh", "meshes"})
_ANY_ARRAY = re.compile(r"array|arr0|data|values|motion|frames|output|pred(iction)?|v|.*vert(ice)?s")


def split_vertices(subject: str, fields: Mapping[str, Any]) -> tuple[dict[str, Any], np.ndarray | None]:
    """The fields with the stand-in column in place of the vertices, and those as (rows, vertices, 3).

    Output with no such field is left as it is, since `--layout mesh` may be meant for another source.
    """
    named = [name for name in fields if plain(name) in VERTEX_KEYS]
    for name in named or [name for name in fields if _ANY_ARRAY.fullmatch(plain(name))]:
        vertices = _as_frames(fields[name])
        if vertices is None and named:
            raise InputError(
                f"{subject} has no mesh in `{name}`. Give (frames, 3V) or (frames, V, 3) numbers, with the "
                "same V vertices in every frame."
            )
        if vertices is None:
            continue
        if vertices.shape[1] > MOST_VERTICES:
            raise InputError(
                f"{subject} has {vertices.shape[1]:,} vertices, past the limit of {MOST_VERTICES:,}. "
                "Keep those of the face."
            )
        rows = np.arange(len(vertices), dtype=float)
        if not isinstance(vertices, np.memmap):  # A mapped file is read once, when it is reduced.
            rows[~np.isfinite(vertices).all(axis=(1, 2))] = np.nan
        return {key: each for key, each in fields.items() if key != name} | {VERTICES.name: rows}, vertices
    return dict(fields), None


def read_neutral_face(path: Path) -> np.ndarray:
    """The vertices (V, 3) of a .npy, .obj or .ply file, in the file's own order."""
    suffix = path.suffix.casefold()
    if suffix not in (".npy", ".obj", ".ply"):
        raise InputError(
            f"The neutral face {path} is no .npy, .obj or .ply file. Save its vertices with np.save. If they "
            "are in a pickle that you trust, such as templates.pkl, load that where it was written."
        )
    try:
        face = np.asarray(_face_in(path, suffix), float)
    except InputError:
        raise
    except Exception as error:  # NumPy and trimesh each fail in their own ways.
        raise InputError(f"The neutral face {path} cannot be read ({error}). Write it again.") from error
    face = face.squeeze()
    if face.size % 3 or face.shape[1:] not in ((), (3,)) or not np.isfinite(face).all():
        raise InputError(f"The neutral face {path} has the shape {face.shape}. Give (V, 3) finite numbers.")
    if not face.size or not radius(face := face.reshape(-1, 3)):
        raise InputError(f"The neutral face {path} has no extent. Give the face's vertices at rest.")
    return face


def radius(face: np.ndarray) -> float:
    """A face's size: the root mean square distance of its vertices from their centre."""
    return float(np.sqrt(face.var(axis=0, dtype=float).sum()))


def _face_in(path: Path, suffix: str) -> Any:
    if suffix == ".npy":
        with opened(path) as vertices:
            return vertices
    if suffix == ".obj":  # Mesh libraries reorder an OBJ file's vertices by material and texture.
        lines = map(str.split, tables.read_text(path).splitlines())
        return [words[1:4] for words in lines if words[:1] == ["v"]]
    from trimesh.exchange.ply import load_ply

    with path.open("rb") as file:
        return load_ply(file, fix_texture=False, skip_materials=True)["vertices"]


def _as_frames(value: Any) -> np.ndarray | None:
    """The value as (rows, vertices, 3), without a copy where it is an array, or None if it is no mesh."""
    try:
        values = np.asanyarray(value.detach().cpu().float() if hasattr(value, "detach") else value)
    except ValueError:
        return None
    if values.ndim > (3 if values.shape[-1:] == (3,) else 2) and len(values) == 1:  # A batch of one.
        values = values[0]
    is_flat = values.ndim == 2 and values.shape[1] % 3 == 0
    if values.dtype.kind not in "fi" or not values.size or not (is_flat or values.shape[2:] == (3,)):
        return None
    return values.reshape(len(values), -1, 3)
