"""Channels for the motion of a mesh, which are chosen from a sample of its frames and never from labels.

The usual reduction, to the principal components that hold most of the variance, would drop a small leak. Here
every component above the noise is kept, however small, and what the components leave is measured in each
patch of the face. So every vertex reaches a channel.

Lengths are in radii of the face, and in a finished track in percent of it. A flat row holds x, y and z of
each vertex in turn.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import ConfigDict, Field

from biasaudit.motion.layout import Channel, Layout, Part, angle

MOST_COMPONENTS = 256
OWN_CHANNELS, POOLED_CHANNELS = 64, 40
"""The largest components each have a channel. The others are standardized, and summed in a few more."""
PATCHES = 16
MOUTH_RADIUS = 0.45
CLEARLY_FOLLOWS = 3.5
"""A component follows the loudness if their correlation is this many standard errors from 0."""
PERCENT = 100
UNIT = 0.5
"""In percent, a root mean square displacement of the vertices that counts as one `unit` of any channel."""
HEAD = (
    *(angle(f"face_turn_{axis}", "head", f"head turn about {axis}") for axis in "xyz"),
    *(
        Channel(
            name=f"face_shift_{axis}",
            part="head",
            kind="position",
            unit=10,
            words=f"head shift along {axis}",
        )
        for axis in "xyz"
    ),
)


class MeshLayout(Layout):
    """A layout whose first channels were made from a mesh, with what it takes to draw them."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    face: np.ndarray = Field(exclude=True)
    """(V, 3). The mean of the neutral faces."""
    places: dict[str, np.ndarray] = Field(exclude=True)
    """By channel, how much each vertex (V,) counts in it, from 0 to 1."""
    moves: dict[str, np.ndarray] = Field(exclude=True)
    """By channel, the displacement (V, 3) that a value of 100 stands for. Their sum draws a frame."""

    def with_channels(self, channels: tuple[Channel, ...]) -> "MeshLayout":
        return MeshLayout(
            name=self.name, channels=channels, face=self.face, places=self.places, moves=self.moves
        )


@dataclass(frozen=True, eq=False)
class MeshChannels:
    """A fitted reduction from displacements to channels."""

    layout: MeshLayout
    components: np.ndarray
    """(components, 3V), orthonormal."""
    mixing: np.ndarray
    """(components, channels). The first channels are these sums of the components' scores."""
    patch_means: np.ndarray
    """(3V, channels). Then come the mean x, y and z in each patch of what the components leave, if any."""
    patches: np.ndarray
    """(3V, patches). The last are the root mean square of that remainder in each patch."""
    rounding: float
    """Smaller displacements are the file's rounding, which depends on the face's shape, and count as 0."""

    @classmethod
    def fit(
        cls, face: np.ndarray, frames: np.ndarray, slow: np.ndarray, loudness: np.ndarray, rounding: float
    ) -> Self:
        """From flat displacements of the `face`: single `frames` with their `loudness`, and `slow` ones.

        Each slow row is the sum of n frames in a row over the root of n. That leaves noise as large as it
        is in one frame, and enlarges a held expression, which could otherwise be lost in the noise.
        """
        components = principal_components(np.vstack([frames, slow]), rounding)
        scores = frames @ components.T
        opening, mouth = _mouth(face, components, scores, loudness)
        channels = _Channels(mouth, components, scores)
        if len(components):
            channels.add_sum("mouth_opening", components @ opening, opening=True)
        for number, weights in enumerate(_pooling(scores), start=1):
            channels.add_sum(f"pattern_{number}", weights, drawn=number <= OWN_CHANNELS)
        patches, means = _patches(face), []
        if np.sqrt(np.mean(np.square(frames - scores @ components))) > rounding:
            for number, patch in enumerate(patches, start=1):
                for axis, direction in zip("xyz", np.eye(3), strict=True):
                    means.append(np.outer(patch / patch.sum(), direction).ravel())
                    channels.add(f"patch_{number}_{axis}", patch, f"fine shift along {axis}", "other")
        for number, patch in enumerate(patches, start=1):
            channels.add(f"patch_{number}_rest", patch, "fine motion", "other")
        layout = MeshLayout(
            name="mesh", channels=tuple(channels.all), face=face, places=channels.places, moves=channels.moves
        )
        arrays = (
            components,
            np.reshape(channels.mixing, (len(channels.mixing), len(components))).T,
            np.reshape(means, (len(means), face.size)).T,
            (patches / patches.sum(axis=1, keepdims=True)).repeat(3, axis=1).T,
        )
        components, mixing, patch_means, shares = (each.astype(np.float32) for each in arrays)
        return cls(layout, components, mixing, patch_means, shares, rounding)

    def __call__(self, displacements: np.ndarray) -> np.ndarray:
        """The channels of flat float32 displacements."""
        scores = displacements @ self.components.T
        rest = displacements - scores @ self.components
        means = rest @ self.patch_means
        size = np.sqrt(np.square(rest, out=rest) @ self.patches)
        return np.hstack([scores @ self.mixing, means, np.maximum(size - 2 * self.rounding, 0)])


class _Channels:
    """The channels as they are made, each with its place on the face."""

    def __init__(self, mouth: np.ndarray, components: np.ndarray, scores: np.ndarray) -> None:
        self.mouth, self.components, self.scores = mouth, components, scores
        self.all: list[Channel] = []
        self.mixing: list[np.ndarray] = []
        self.places: dict[str, np.ndarray] = {}
        self.moves: dict[str, np.ndarray] = {}

    def add_sum(self, name: str, weights: np.ndarray, *, opening: bool = False, drawn: bool = False) -> None:
        """A weighted sum of the components, scaled to the displacement of the vertex that it moves most."""
        weights = weights / np.linalg.norm(weights)
        move = (weights @ self.components).reshape(-1, 3)
        lengths = np.linalg.norm(move, axis=1)
        peak = lengths.max()
        self.mixing.append(weights * peak)
        if drawn:
            self.moves[name] = (move / peak).astype(np.float32)
        in_mouth = opening or np.square(lengths[self.mouth]).sum() > 0.5
        words = "mouth opening" if opening else "mouth shift" if in_mouth else "shift"
        unit = UNIT * peak * np.sqrt(len(move))
        self.add(name, lengths / peak, words, "mouth" if in_mouth else "face", unit)

    def add(self, name: str, place: np.ndarray, words: str, part: Part, unit: float = UNIT) -> None:
        opens_mouth = name == "mouth_opening"
        # Channels are compared between sources only if they are equal. These differ in their range.
        most = PERCENT * float(np.abs(self.scores).max(initial=0.01)) * unit / UNIT / np.sqrt(len(place))
        words += "" if opens_mouth else f" around vertex {place.argmax()}"
        self.places[name] = place.astype(np.float32)
        self.all.append(
            Channel(
                name=name,
                part=part,
                kind="position",
                usual=(-most, most),
                unit=unit,
                words=words,
                opens_mouth=opens_mouth,
            )
        )


def principal_components(rows: np.ndarray, rounding: float) -> np.ndarray:
    """The principal components about 0 that exceed Gavish and Donoho's (2014) threshold for noise."""
    rows = rows.astype(float)
    wide = rows.shape[1] > len(rows)
    squares, vectors = np.linalg.eigh(rows @ rows.T if wide else rows.T @ rows)
    sizes, vectors = np.sqrt(squares[::-1].clip(0)), vectors[:, ::-1]
    least = rounding * np.sqrt(len(rows))
    if len(sizes) > 2 * MOST_COMPONENTS:  # With fewer, the median may be no noise.
        aspect = min(rows.shape) / max(rows.shape)
        least = max(least, np.median(sizes) * np.polyval([0.56, -0.95, 1.82, 1.43], aspect))
    count = min(np.sum(sizes > least), MOST_COMPONENTS)
    components = (vectors[:, :count] / sizes[:count]).T @ rows if wide else vectors[:, :count].T
    peaks = np.take_along_axis(components, np.abs(components).argmax(axis=1)[:, None], axis=1)
    visible = np.abs(peaks[:, 0]) * sizes[:count] > rounding * np.sqrt(len(rows))
    return np.asarray((components * np.sign(peaks))[visible])


def _pooling(scores: np.ndarray) -> np.ndarray:
    """The weights (channels, components). Within a pool, no component is larger than another."""
    count = scores.shape[1]
    places = np.arange(count)
    channel = np.where(
        places < OWN_CHANNELS, places, OWN_CHANNELS + (places - OWN_CHANNELS) % POOLED_CHANNELS
    )
    weights = np.zeros((min(count, OWN_CHANNELS + POOLED_CHANNELS), count))
    weights[channel, places] = 1 / np.sqrt(np.mean(np.square(scores), axis=0) + 1e-20)
    return weights


def _mouth(
    face: np.ndarray, components: np.ndarray, scores: np.ndarray, loudness: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The flat displacement that opens the mouth, and which vertices (V,) are the mouth's.

    The mouth is where the face moves most with the loudness. Where nothing clearly does, or without audio,
    it is where the face moves most, and it opens downward.
    """
    from scipy.spatial import KDTree

    if not len(components):
        return np.zeros(face.size), np.zeros(len(face), bool)
    heard = np.isfinite(loudness)
    weights = np.zeros(len(components))
    if heard.any():
        loud, moved = loudness[heard] - loudness[heard].mean(), scores[heard] - scores[heard].mean(axis=0)
        weights = loud @ moved
        weights[np.abs(weights) <= CLEARLY_FOLLOWS * loud.std() * np.linalg.norm(moved, axis=0)] = 0
    if not weights.any():
        largest = scores.std(axis=0).argmax()
        weights[largest] = -1 if components[largest, 1::3].sum() > 0 else 1
    move = (weights @ components).reshape(-1, 3)
    lengths, tree = np.linalg.norm(move, axis=1), KDTree(face)
    candidates = np.argsort(-lengths)[: max(len(face) // 10, 1) : max(len(face) // 1000, 1)]
    around = max(
        tree.query_ball_point(face[candidates], MOUTH_RADIUS), key=lambda near: lengths[near] @ lengths[near]
    )
    mouth = np.isin(np.arange(len(face)), around)
    return (move * mouth[:, None]).ravel(), mouth


def _patches(face: np.ndarray) -> np.ndarray:
    """(patches, V), 1 for the vertices of each. The face is halved along its longest side, repeatedly."""
    parts = [np.arange(len(face))]
    while len(parts) < PATCHES and len(parts[-1]) > 1:
        ordered = (
            part[np.argsort(face[part, face[part].var(axis=0).argmax()], kind="stable")] for part in parts
        )
        parts = [half for part in ordered for half in np.array_split(part, 2)]
    return np.array([np.isin(np.arange(len(face)), part) for part in parts], float)
