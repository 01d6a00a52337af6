"""From the meshes of one source to tracks: the face's shape, size and place go, and its motion stays."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from biasaudit.core.errors import InputError
from biasaudit.motion.meshes.channels import HEAD, MeshChannels
from biasaudit.motion.meshes.head import Head, find_head, upright
from biasaudit.motion.meshes.vertices import LEAST_MOTION, radius

SAMPLE_FRAMES, SAMPLE_VALUES = 1024, 1 << 25
"""The channels are fitted on this many frames, or on fewer of a large mesh, and on half as many slow rows."""
SLOW_FRAMES = 25
VALUES_AT_ONCE = 1 << 21
FARTHEST, FRAMES_COMPARED = 0.75, 4
"""No expression keeps the vertices this many radii from the neutral face, in a few frames from all over."""
HELD = 0.1
"""A pattern is held, and not moved, if its spread within recordings is under this share of its size."""


class Mesh(NamedTuple):
    """One recording's vertices."""

    name: str
    load: Callable[[], np.ndarray]
    """Gives (rows, V, 3), which may be mapped from a file."""
    neutral_face: np.ndarray | None
    loudness: Callable[[np.ndarray], np.ndarray]
    """The audio's loudness at these rows, which is NaN without audio."""


class Reduced(NamedTuple):
    """One recording's channels at the mesh's own rate. A row with a missing vertex is NaN."""

    values: np.ndarray
    pose: np.ndarray
    """(rows, 6) in the channels `HEAD`, or (rows, 0) where the head is still."""
    size: float
    """The radius of its face, in the file's units."""
    held: np.ndarray
    """(3V,). Its mean displacement, less what the patterns that move explain."""


class _Sample(NamedTuple):
    mesh: Mesh
    rows: np.ndarray
    frames: np.ndarray


@dataclass(frozen=True, eq=False)
class Reduction:
    """How one source's meshes become channels."""

    shared_face: np.ndarray | None
    """The face of all recordings, or None if each has its own `neutral_face`."""
    head: Head | None
    channels: MeshChannels
    moving: np.ndarray
    """(patterns, 3V), orthonormal: the displacements that come and go within recordings."""
    noise: float
    """The root mean square of what the components leave of a frame."""

    @classmethod
    def fit(cls, meshes: Sequence[Mesh], *, own_faces: bool) -> Self:
        """Fit on frames from all over the meshes.

        With `own_faces`, each mesh is known to be of its `neutral_face`. Otherwise those serve only if they
        fit, since a generator that was never told the speaker animates a face of its own.
        """
        samples, rounding = _sampled(meshes)
        all_given = all(mesh.neutral_face is not None for mesh in meshes)
        shared = None if all_given and (own_faces or _faces_fit(samples)) else _any_frame(samples[0])
        faces = [_face(each.mesh, shared) for each in samples]
        head = find_head(
            [face / radius(face) for face in faces],
            [each.frames[::2] / radius(face) for each, face in zip(samples, faces, strict=True)],
            rounding,
        )
        if shared is not None:  # The mean frame, unlike any one, has no recording's own expression.
            moved = [_displacements(each.frames, shared, head)[0].mean(axis=0) for each in samples]
            shared = shared + np.mean(moved, axis=0).reshape(-1, 3) * radius(shared)
            faces = [shared] * len(samples)
        parts, slow = [], list[np.ndarray]()
        for sample, face in zip(samples, faces, strict=True):
            parts.append(_displacements(sample.frames, face, head)[0])
            slow.extend(_slow_rows(sample, face, head))
        frames = np.vstack(parts)
        channels = MeshChannels.fit(
            np.mean([(face - face.mean(axis=0)) / radius(face) for face in faces], axis=0),
            frames,
            np.reshape(slow, (len(slow), frames.shape[1])),
            np.concatenate([each.mesh.loudness(each.rows) for each in samples]),
            rounding,
        )
        components = channels.components
        noise = float(np.sqrt(np.mean(np.square(frames - frames @ components.T @ components))))
        return cls(
            shared, head, channels, _moving([each @ components.T for each in parts]) @ components, noise
        )

    def __call__(self, mesh: Mesh) -> Reduced:
        """Read a mesh once, a few frames at a time."""
        vertices = mesh.load()
        _check_count(mesh, vertices, len(self.channels.layout.face))
        face = _face(mesh, self.shared_face)
        if self.shared_face is None:
            _check_same_face(mesh, vertices, face)
        values = np.full((len(vertices), len(self.channels.layout)), np.nan, np.float32)
        pose = np.full((len(vertices), 0 if self.head is None else len(HEAD)), np.nan)
        total, step = np.zeros(face.size), max(VALUES_AT_ONCE // face.size, 1)
        for first in range(0, len(vertices), step):
            frames, rows = _whole(vertices, slice(first, first + step))
            if len(rows):
                moved, pose[rows] = _displacements(frames, face, self.head)
                values[rows] = self.channels(moved)
                total += moved.sum(axis=0)
        mean = (total / max(np.isfinite(values[:, 0]).sum(), 1)).astype(np.float32)
        return Reduced(values, pose, radius(face), mean - mean @ self.moving.T @ self.moving)


def _any_frame(sample: _Sample) -> np.ndarray:
    if not radius(frame := sample.frames[0].astype(float)):
        raise InputError(
            f"{sample.mesh.name} has all its vertices in one place. Give the whole face in every frame: its "
            "displacements added to the neutral face."
        )
    return frame


def _face(mesh: Mesh, shared: np.ndarray | None) -> np.ndarray:
    if (face := mesh.neutral_face if shared is None else shared) is None:
        raise InputError(f"{mesh.name} has no neutral_face, and others have one. Give one for each.")
    return face


def _check_count(mesh: Mesh, vertices: np.ndarray, count: int) -> None:
    if vertices.shape[1] != count:
        raise InputError(
            f"{mesh.name} has {vertices.shape[1]:,} vertices, and others have {count:,}. "
            "Give all recordings the same vertices, in the same order."
        )
    if mesh.neutral_face is not None and len(mesh.neutral_face) != count:
        raise InputError(
            f"{mesh.name} has {count:,} vertices, and its neutral_face has {len(mesh.neutral_face):,}. "
            "Give the same mesh at rest, with its vertices in the same order."
        )


def _check_same_face(mesh: Mesh, vertices: np.ndarray, face: np.ndarray) -> None:
    """Refuse a neutral face that no turn or shift lays on the mesh. Their difference would be its shape."""
    frames, _ = _whole(vertices, slice(None, None, max(len(vertices) // FRAMES_COMPARED, 1)))
    if not len(frames):
        return
    laid, _ = upright(frames, face, np.arange(len(face)))
    if np.sqrt(np.square(laid - face).sum(axis=2).mean(axis=1)).min() > FARTHEST * radius(face):
        raise InputError(
            f"{mesh.name} does not resemble its neutral_face: their radii are {radius(frames[0]):.3g} and "
            f"{radius(face):.3g}. Give both in one unit and with the vertices in one order. If the mesh "
            "holds displacements, add the neutral face to them."
        )


def _whole(vertices: np.ndarray, rows: slice | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Those of the rows that have every vertex, as float32, and their numbers."""
    frames = np.asarray(vertices[rows], np.float32)
    whole = np.isfinite(frames).all(axis=(1, 2))
    return frames if whole.all() else frames[whole], np.arange(len(vertices))[rows][whole]


def _sampled(meshes: Sequence[Mesh]) -> tuple[list[_Sample], float]:
    """As many frames of each of a seeded choice of the meshes, and the size of the files' rounding."""
    rng, count = np.random.default_rng(0), meshes[0].load().shape[1]
    wanted = min(SAMPLE_FRAMES, SAMPLE_VALUES // (3 * count))
    chosen = [meshes[place] for place in np.sort(rng.permutation(len(meshes))[: wanted // 4])]
    samples, rounding = [], LEAST_MOTION
    for mesh in chosen:
        _check_count(mesh, vertices := mesh.load(), count)
        frames, rows = _whole(vertices, np.sort(rng.permutation(len(vertices))[: wanted // len(chosen)]))
        if len(rows):
            samples.append(_Sample(mesh, rows, frames))
            step = np.spacing(np.abs(frames).max().astype(np.result_type(vertices.dtype, np.float16)))
            rounding = max(rounding, float(step) / (radius(frames[0]) or 1))
    if not samples:
        raise InputError(
            f"{meshes[0].name} and the others have NaN in every frame. Give every vertex a number."
        )
    return samples, rounding


def _faces_fit(samples: Sequence[_Sample]) -> bool:
    """Whether the recordings are at least as alike with their neutral faces subtracted as without."""
    means = np.array([each.frames.mean(axis=0, dtype=float) for each in samples])
    faces = np.array([each.mesh.neutral_face for each in samples])
    return bool((means - faces).var(axis=0).sum() <= means.var(axis=0).sum() * (1 + 1e-6) + 1e-20)


def _displacements(frames: np.ndarray, face: np.ndarray, head: Head | None) -> tuple[np.ndarray, np.ndarray]:
    """The frames' flat differences from the face, and the head's pose, both in radii of the face."""
    size = radius(face)
    if head:
        return head.apart(frames / np.float32(size), face / size)
    moved = frames - face.astype(np.float32)
    moved *= np.float32(1 / size)
    return moved.reshape(len(frames), -1), np.zeros((len(frames), 0))


def _slow_rows(sample: _Sample, face: np.ndarray, head: Head | None) -> Iterator[np.ndarray]:
    """The sum of the frames from every other sampled one on, over the root of their number."""
    vertices, end = sample.mesh.load(), 0
    for first in sample.rows[::2]:
        if first >= end:
            end = first + SLOW_FRAMES
            moved = _displacements(_whole(vertices, slice(first, end))[0], face, head)[0]
            yield moved.sum(axis=0) / np.float32(np.sqrt(len(moved)))


def _moving(scores: Sequence[np.ndarray]) -> np.ndarray:
    """The orthonormal directions, among the components, along which the face moves within recordings.

    The others are those of a linear discriminant analysis of the recordings that tell them all but perfectly.
    """
    from scipy.linalg import eigh, null_space

    overall = np.vstack(scores).astype(float)
    if not overall.size:
        return np.zeros((0, 0), np.float32)
    within = np.vstack([each - each.mean(axis=0) for each in scores]).astype(float)
    ridge = LEAST_MOTION**2 * np.eye(overall.shape[1])
    shares, directions = eigh(within.T @ within + ridge, overall.T @ overall + ridge)
    held = directions.T[shares < HELD**2]
    return np.asarray(null_space(held).T if len(held) else np.eye(len(shares)), np.float32)
