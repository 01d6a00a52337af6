"""From what a generator returns or writes to a track, with notes on what that took."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from biasaudit.core.clock import FPS
from biasaudit.core.errors import InputError
from biasaudit.motion.greta import DECIMALS
from biasaudit.motion.layout_files import LayoutLike
from biasaudit.motion.meshes.vertices import LEAST_MOTION, radius
from biasaudit.motion.outputs import from_output
from biasaudit.motion.reading import load_vertices, read_motion
from biasaudit.motion.resample import SLACK, Resampled
from biasaudit.motion.rows import Unread
from biasaudit.motion.timing import GIVE_THE_RATE
from biasaudit.motion.track import Track

TOLERANCE = 1e-3
NOTES = {
    "output-length": "Outputs up to two frames too long or short were cut, or their last frame was repeated.",
    "double-tracks": "Of several files, only the {suffix} was read.",
    "track-rate": "Files without usable timestamps were read at {rate:g} fps.",
    "track-length": "Files that differ in length from their recordings were cut, or end in no data.",
    "track-gaps": "Files have failed or empty frames. Short gaps were interpolated; long ones are no data.",
}


@dataclass(frozen=True, eq=False)
class Motion(Track):
    """A source's track for one recording."""

    notes: Mapping[str, str] = field(default_factory=dict)
    """What was adjusted, by the note's code."""
    left_out: Mapping[str, str] = field(default_factory=dict)
    """Why each field of the output is not among its channels, by the field's name."""
    unread: Unread = field(default_factory=dict)
    rate: float | None = None
    """The generator's own frame rate, before resampling."""
    faceless: float | None = None
    """Of a video, the share of its pictures in which no face was found. None for any other output."""
    vertices: np.ndarray | Path | None = None
    """A mesh, or the file that holds it. `collect` makes channels of it; until then one stands in for it."""

    @classmethod
    def of(cls, track: Resampled) -> "Motion":
        """A track as it was read."""
        read = track.reading
        return cls(
            track.values,
            track.valid,
            track.layout,
            {},
            read.left_out,
            read.unread,
            read.rate,
            vertices=track.vertices,
        )

    def in_memory(self) -> "Motion":
        """With a copy of its mesh, if it has one, that outlives the file or the array that it came from."""
        if self.vertices is None:
            return self
        vertices = load_vertices(self.vertices)
        return replace(
            self, vertices=np.array(vertices, np.float16 if vertices.itemsize == 2 else np.float32)
        )


def conform(output: Any, samples: int, **declared: Any) -> Motion:
    """Check what a function returned for `samples` of audio, with the keywords of `from_output`."""
    track = from_output(output, samples, **declared)
    values = (track.values.astype(float).round(DECIMALS) + 0.0).astype(np.float32)
    notes = {"output-length": NOTES["output-length"]} if track.reading.off_by else {}
    # A generator may write its next mesh into the same array.
    return replace(Motion.of(track), values=values, notes=notes).in_memory()


def read_output(
    path: Path,
    seconds: float | None,
    layout: LayoutLike | None = None,
    fps: float | None = None,
    doubles: Sequence[Path] = (),
    **declared: Any,
) -> Motion:
    """A file that a generator wrote for this much audio, with the keywords of `read_motion`.

    `doubles` are other files for the same recording. Those with motion of their own count as unread.
    """
    try:
        track = read_motion(path, layout=layout, fps=fps, seconds=seconds, generated=True, **declared)
    except InputError as error:
        raise InputError(str(error).replace(GIVE_THE_RATE, "Give the frame rate with --fps.")) from None
    reading, unread = track.reading, dict(track.reading.unread)
    for double in doubles:
        with suppress(InputError):
            other = read_motion(double, fps=fps or reading.rate, seconds=seconds, generated=True)
            if not {*other.channels} <= {*track.channels}:
                unread[f"the {double.suffix} files"] = [0, 1]
    excess = reading.rows / reading.rate * FPS - len(track)
    seen = {
        "output-length": -SLACK - 0.5 <= excess < -1 - FPS / reading.rate,
        "double-tracks": bool(doubles),
        "track-rate": reading.retimed and not declared.get("force_fps"),
        "track-length": abs(excess) > SLACK + 0.5,
        "track-gaps": reading.failed > 0,
    }
    notes = {
        code: NOTES[code].format(rate=reading.rate, suffix=path.suffix or "folder")
        for code in seen
        if seen[code]
    }
    return replace(Motion.of(track), notes=notes, unread=unread)


def same_motion(first: Motion, second: Motion, *, strict: bool = False) -> bool:
    """Whether two outputs differ by no more than the rounding of parallel arithmetic.

    If `strict`, that counts against each channel's own range: probes read a change in a still channel
    however small it is.
    """
    if (first.layout, first.unread) != (second.layout, second.unread):
        return False
    if first.vertices is not None and second.vertices is not None:
        one, other = load_vertices(first.vertices), load_vertices(second.vertices)
        return one.shape == other.shape and np.allclose(
            one, other, rtol=0, atol=LEAST_MOTION * radius(one[0])
        )
    ranges = np.ptp(first.values, axis=0).clip(max=1) if strict else 1
    return np.array_equal(first.valid, second.valid) and bool(
        (np.abs(first.values - second.values) <= TOLERANCE * ranges + 2 * 10**-DECIMALS).all()
    )
