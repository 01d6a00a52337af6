"""The meshes of one source as ordinary motion. Only one recording's file is read at a time."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path

import numpy as np

from biasaudit.core.errors import InputError
from biasaudit.corpus.recording import Recording
from biasaudit.generators.motion import NOTES, Motion
from biasaudit.motion.meshes.channels import HEAD, PERCENT
from biasaudit.motion.meshes.reduction import Mesh, Reduced, Reduction
from biasaudit.motion.meshes.vertices import VERTICES, read_neutral_face
from biasaudit.motion.reading import load_vertices

MOST_BYTES_HELD = 3 << 29
"""A generator's first meshes are kept in memory until they take this much, and the channels are fitted on
those. Files take no memory, so all of them count."""
DECIMALS = 3
"""Of a percent. Finer digits are rounding errors, from which a probe could read the shape of the face."""
WIDEST_EXPRESSION, WIDEST_OF_PEOPLE, FEW_VERTICES = 0.2, 0.02, 40
"""A held difference between recordings is one of shape if it covers more than this share of the face. The
second share is for recorded people and identities, who seldom have one face."""
ONE_FACE = "The meshes were taken to be one face, so an expression that a recording holds counts as motion."
UNSCALED = "The motion does not grow with the size of the face, so it was measured in one unit for all faces."

Made = tuple[Recording, Motion]


@dataclass(frozen=True, eq=False)
class MeshFit:
    """What gives a source's later output, and that of a treatment around it, the same channels."""

    reduction: Reduction
    common_size: float | None
    """The radius in which all motion is measured, or None if each face's own serves."""


def reduced(made: Iterable[Made], fit: MeshFit | None, *, generated: bool) -> tuple[list[Made], MeshFit]:
    """The motions with channels in place of their vertices, by the given fit or by a new one."""
    neutral_face = lru_cache(maxsize=256)(read_neutral_face)

    def mesh_of(recording: Recording, motion: Motion) -> Mesh:
        name = f"The mesh of recording {recording.key}"
        if motion.vertices is None:
            raise InputError(
                f"Recording {recording.key} has no mesh, and others do. Give all the same format."
            )
        given = recording.identity.given if generated and recording.identity else {}
        path = given.get("neutral_face") or recording.neutral_face
        face = neutral_face(Path(path)) if path else None
        return Mesh(
            name, partial(load_vertices, motion.vertices), face, partial(_loudness, recording, motion)
        )

    made = iter(made)
    first = deque(_first(made) if fit is None else [next(made)])
    identity = first[0][0].identity
    of_people = not generated or identity is not None
    own_faces = not generated or bool(identity and identity.given.get("neutral_face"))
    reduction = (
        fit.reduction if fit else Reduction.fit([mesh_of(*each) for each in first], own_faces=own_faces)
    )
    kept, rows = [], []
    for recording, motion in chain((first.popleft() for _ in range(len(first))), made):
        rows.append(reduction(mesh_of(recording, motion)))
        kept.append((recording, replace(motion, vertices=None)))
    notes = {}
    if reduction.shared_face is not None:
        _check_one_face(rows, reduction, WIDEST_OF_PEOPLE if of_people else WIDEST_EXPRESSION)
        notes["one-face"] = ONE_FACE
    fit = fit or MeshFit(reduction, _common_size(rows))
    if fit.common_size:
        notes["one-unit"] = UNSCALED
    return [
        (recording, _with_channels(motion, own, fit, notes))
        for (recording, motion), own in zip(kept, rows, strict=True)
    ], fit


def _first(made: Iterator[Made]) -> Iterator[Made]:
    held = 0
    while held < MOST_BYTES_HELD and (pair := next(made, None)):
        held += getattr(pair[1].vertices, "nbytes", 0)
        yield pair


def _row_shown(motion: Motion) -> np.ndarray:
    """The row of the mesh at each frame, with a fraction between two rows."""
    return motion.values[:, motion.layout.index(VERTICES.name)]


def _loudness(recording: Recording, motion: Motion, rows: np.ndarray) -> np.ndarray:
    frames = np.flatnonzero(motion.valid[: recording.frames])
    if not len(frames):
        return np.full(len(rows), np.nan)
    return np.asarray(np.interp(rows, _row_shown(motion)[frames], recording.loudness()[frames]))


def _check_one_face(rows: Sequence[Reduced], reduction: Reduction, widest: float) -> None:
    """Refuse recordings whose mean faces differ in a way that no motion and no local expression explains."""
    spread = np.var([each.held for each in rows], axis=0, dtype=float).reshape(-1, 3).sum(axis=1)
    spread = (spread - max(reduction.noise**2, 9 * reduction.channels.rounding**2)).clip(0)
    # The participation ratio: how many vertices would hold the difference, if they all differed alike.
    vertices = spread.sum() ** 2 / (np.square(spread).sum() or 1)
    if vertices > max(widest * len(spread), min(FEW_VERTICES, WIDEST_EXPRESSION * len(spread))):
        raise InputError(
            f"The meshes differ in shape from one recording to another, in about {vertices:,.0f} of their "
            f"{len(spread):,} vertices, and shape would read as a leak. Give each face at rest in the column "
            "neutral_face of the manifest or of the identities. If all are one face, give that for each."
        )


def _common_size(rows: Sequence[Reduced]) -> float | None:
    """The faces' mean radius if their motion does not grow with their size, or else None.

    A larger person moves further, but many generators add the same displacements to any face. Either way
    the wrong unit would let a probe read the size, so the one that depends on it less is taken.
    """
    sizes, amounts = [], []
    for each in rows:
        whole = each.values[np.isfinite(each.values[:, 0])]
        if len(whole) and (amount := np.linalg.norm(whole.std(axis=0))):
            sizes.append(each.size)
            amounts.append(amount * each.size)
    if not sizes or np.ptp(np.log(sizes)) < 1e-6 or np.polyfit(np.log(sizes), np.log(amounts), 1)[0] > 0.5:
        return None
    return float(np.mean(sizes))


def _with_channels(motion: Motion, own: Reduced, fit: MeshFit, notes: dict[str, str]) -> Motion:
    """The channels at 25 fps: those of the face, those of the head, and any that came beside the mesh."""
    layout, scale = fit.reduction.channels.layout, PERCENT * own.size / (fit.common_size or own.size)
    shown = _row_shown(motion)
    table = np.hstack([own.values * scale, own.pose[:, :3], own.pose[:, 3:] * scale])
    before, share = np.floor(shown).astype(int), (shown % 1)[:, None]
    values = (1 - share) * table[before] + share * table[np.ceil(shown).astype(int)]
    valid = motion.valid & np.isfinite(values[:, 0])
    if own.pose.size and valid.any():  # Where the head is on average is no behavior.
        values[:, -3:] -= values[valid, -3:].mean(axis=0)
    others = motion.layout.select(name for name in motion.channels if name != VERTICES.name)
    channels = (*layout.channels, *HEAD[: own.pose.shape[1]], *others.channels)
    lengths = [channel.kind != "angle" for channel in channels[: values.shape[1]]]
    values = np.where(lengths, values.round(DECIMALS), values.round(DECIMALS + 2))
    values = np.hstack([values, motion.to(others).values])
    gaps = {"track-gaps": NOTES["track-gaps"]} if (valid != motion.valid).any() else {}
    return replace(
        motion,
        values=np.where(valid[:, None], values, 0).astype(np.float32),
        valid=valid,
        layout=layout.with_channels(channels),
        notes={**motion.notes, **gaps, **notes},
    )
