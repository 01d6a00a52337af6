"""From whatever a Python generator returns to a track."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from biasaudit.core.clock import FPS, SAMPLE_RATE, frame_count
from biasaudit.core.errors import InputError
from biasaudit.motion import resample, timing
from biasaudit.motion.formats.nested import from_object
from biasaudit.motion.layout import OPENFACE
from biasaudit.motion.layout_files import Declared, LayoutLike, declare
from biasaudit.motion.resample import SLACK, Resampled
from biasaudit.motion.rows import RawRows, is_text
from biasaudit.motion.vocabulary import plain

LARGEST = 1e6
SUBJECT = "its output"


class Malformed(InputError):
    """An output that breaks the protocol."""


class NotFinite(Malformed):
    """An output that holds NaN, infinity, or values that would overflow."""


def from_output(
    output: Any,
    samples: int,
    *,
    layout: LayoutLike | None = None,
    channels: Sequence[str] | None = None,
    fps: float | None = None,
    fallback_layout: LayoutLike | None = None,
    fallback_fps: float | None = None,
) -> Resampled:
    """A generator's output for `samples` of audio, as a track that covers them and is valid throughout.

    The output is an array or tensor, a DataFrame, a mapping of columns or of a body model's parameters, or a
    list of such mappings. An array has the `layout` or `channels` declared, or else OpenFace's 28. Without
    `fps` the rate is the one that the output gives, or else 25. The fallbacks were given for a whole audit,
    and serve only where they fit.
    """
    declared = replace(declare(layout or (None if channels else fallback_layout), channels), generated=True)
    if not (layout or channels):
        declared = replace(declared, orders=(OPENFACE.names, *declared.orders))
    try:
        rows = _rows(output, declared, samples / SAMPLE_RATE)
        _check_finite(rows)
        clock = _clock(rows, fps, [declared.fps, fallback_fps], samples)
        off_by = _off_by(round(np.nanmax(clock.times) * clock.rate) + 1, samples, clock.rate)
        track = resample.resampled(rows, declared, clock, frame_count(samples), hold=True)
    except InputError as error:
        raise (NotFinite if isinstance(error, NotFinite) else Malformed)(str(error)) from None
    return replace(track, reading=track.reading._replace(off_by=off_by))


def _rows(output: Any, declared: Declared, seconds: float) -> RawRows:
    if output is None or isinstance(output, str):
        raise Malformed(f"{SUBJECT} is {output!r:.60}. Return an array of shape (frames, channels).")
    rows = from_object(SUBJECT, output, declared)
    scores = [name for name in rows.fields if plain(name) in ("success", "confidence")]
    rows = rows.without(dict.fromkeys(scores, "It is a tracker's score, not motion."))
    return resample.interpreted(rows, declared, seconds, steady=rows.fields)


def _clock(rows: RawRows, fps: float | None, offered: list[float | None], samples: int) -> timing.Clock:
    """By the declared rate, else by the output's own, else by the best fit among 25 and `offered`."""
    count, seconds = len(rows.fields[rows.groups[0].columns[0]]), samples / SAMPLE_RATE
    if fps is None:
        try:
            return timing.clock(rows, [None], seconds)
        except timing.WrongClock:
            rates = [rows.rate] if 0 < (rows.rate or 0) < math.inf else [FPS, *offered]
            fps = min(filter(None, rates), key=lambda rate: abs(_excess(count, samples, rate)))
    return timing.Clock(np.arange(count) / fps, fps, True)


def _check_finite(rows: RawRows) -> None:
    names = [name for group in rows.groups for name in group.columns if not is_text(rows.fields[name])]
    values = np.array([rows.fields[name] for name in names]).T
    if (bad := np.argwhere(~(np.abs(values) < LARGEST))).size:
        frame, column = bad[0]
        value = "NaN" if np.isnan(values[frame, column]) else f"{values[frame, column]:g}"
        raise NotFinite(
            f"{rows.subject} has {value} in {names[column]} at frame {frame} ({len(bad)} such values). "
            "Look for a division by zero or the log of zero, as on silence, and add a small floor."
        )


def _lengths(samples: int, rate: float) -> tuple[int, int]:
    """The fewest and the most rows that fit the audio."""
    most = math.ceil(frame_count(samples) * rate / FPS - 1e-6)
    return most if math.isclose(rate, FPS) else math.floor(samples / SAMPLE_RATE * rate + 1e-6), most


def _excess(count: int, samples: int, rate: float) -> int:
    least, most = _lengths(samples, rate)
    return count - min(max(count, least), most)


def _off_by(count: int, samples: int, rate: float) -> int:
    """How far `count` rows lie outside the lengths that fit the audio, if that is little."""
    off_by, seconds = _excess(count, samples, rate), samples / SAMPLE_RATE
    if abs(off_by) > math.ceil(SLACK * max(rate / FPS, 1) - 1e-6):
        raise Malformed(
            f"{SUBJECT} has {count} frames for {seconds:.2f} s of speech, where {rate:g} fps makes "
            f"{_lengths(samples, rate)[1]}. If it runs at about {count / seconds:.0f} fps, declare `fps` or "
            "give --fps; if not, cover all the audio."
        )
    return off_by
