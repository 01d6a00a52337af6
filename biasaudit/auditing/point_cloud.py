"""A mesh for the player: some of its vertices, how the channels move them, and where the groups differ."""

from collections.abc import Sequence

import numpy as np

from biasaudit.auditing.playback import PointCloud
from biasaudit.motion.meshes.channels import HEAD, PERCENT, MeshLayout
from biasaudit.motion.track import Track

MOST_POINTS, MOST_MOVES = 1200, 12
MARKED_CHANNELS, MARKED_FROM, LEAST_MARKED = 3, 0.5, 60
"""The clearest channels are marked wherever a vertex counts half as much as their first. At least this many
of those vertices are drawn, so that a small place is not lost among the points that are left out."""


def point_cloud(track: Track, layout: MeshLayout, telling: Sequence[str]) -> PointCloud:
    """The face from the front, with x to the right and y up. `telling` are the channels that differ."""
    placed = [name for name in dict.fromkeys(telling) if name in layout.places][:MARKED_CHANNELS]
    marked = np.zeros(len(layout.face), bool)
    for name in placed:
        marked |= layout.places[name] >= MARKED_FROM
    shown = np.union1d(
        _spread(np.arange(len(marked)), MOST_POINTS), _spread(np.flatnonzero(marked), LEAST_MARKED)
    )
    moves, series = _moves(layout), poses(track, layout)
    amounts = {name: series[name].std() * np.linalg.norm(moves[name]) for name in moves}
    largest = sorted(moves, key=lambda name: -amounts[name])[:MOST_MOVES]
    return PointCloud(
        points=_thousandths(layout.face[shown]),
        moves={name: _thousandths(moves[name][shown]) for name in (*largest, *placed) if name in moves},
        marked=tuple(np.flatnonzero(marked[shown]).tolist()),
    )


def poses(track: Track, layout: MeshLayout) -> dict[str, np.ndarray]:
    """The series that pose the points: how much of each move to add, in radians or in radii."""
    values = track.values / np.where([each.kind == "angle" for each in layout.channels], 1, PERCENT)
    return {name: values[:, layout.index(name)] for name in moving_channels(layout)}


def moving_channels(layout: MeshLayout) -> list[str]:
    """The channels that the points show."""
    return [*layout.moves, *(channel.name for channel in HEAD if channel.name in layout)]


def _moves(layout: MeshLayout) -> dict[str, np.ndarray]:
    """With the head's turns as straight lines, which is near enough for a sketch."""
    turns = [np.cross(axis, layout.face) for axis in np.eye(3)]
    shifts = [np.broadcast_to(axis, layout.face.shape) for axis in np.eye(3)]
    head = {channel.name: move for channel, move in zip(HEAD, (*turns, *shifts), strict=True)}
    return {name: (layout.moves | head)[name] for name in moving_channels(layout)}


def _spread(vertices: np.ndarray, most: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(vertices)[:most]


def _thousandths(points: np.ndarray) -> tuple[int, ...]:
    return tuple(np.round(1000 * points[:, :2]).astype(int).ravel().tolist())
