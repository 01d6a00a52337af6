"""From any format's rows to frames at 25 fps."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from biasaudit.core.clock import FPS
from biasaudit.core.errors import InputError, listing
from biasaudit.motion import cues, meaning, rotations, timing
from biasaudit.motion.body_models import MODEL_KEYS
from biasaudit.motion.layout_files import Declared
from biasaudit.motion.left_out import left_out_text, not_behavior, without_counters
from biasaudit.motion.rows import MESH_REMEDY, Group, RawRows, Unread, as_columns, is_text
from biasaudit.motion.track import Track
from biasaudit.motion.vocabulary import known_channels

LONGEST_GAP = 0.5
"""Seconds without a good row that are still interpolated."""
LARGEST_VALUE = 1e9
ROUNDING = 1e-6
"""A rotation's channels under this size are 0. Their sign would tell 180 degrees from -180."""
SLACK = 2
"""Frames by which a generator's output may be too long or too short."""
ON_THE_GRID = 0.002
"""Timestamps that are all this close to multiples of 0.04 s are taken to be those multiples."""


class Reading(NamedTuple):
    """What it took to make a track from a file's rows."""

    rate: float
    rows: int
    failed: int
    """Rows that were dropped."""
    interpolated: int
    """Frames at 25 fps that bridge a short gap."""
    retimed: bool
    """Whether the rate was given, and not the file's."""
    left_out: Mapping[str, str]
    """A sentence on why each field is not among the channels, by the field's name."""
    off_by: int = 0
    """Rows of a generator's output that were cut (above 0) or that repeat the last one (below 0)."""
    unread: Unread = {}  # noqa: RUF012


@dataclass(frozen=True, eq=False)
class Resampled(Track):
    """A track, which is 0 where it is not valid, and how it was read."""

    reading: Reading
    vertices: np.ndarray | Path | None = None
    """A mesh, or the file that holds it. The channel `VERTICES` then says which row each frame shows."""


class _Grid:
    """For each frame, the rows `before` and `after` it, and its `share` of the way from one to the other."""

    def __init__(self, known: np.ndarray, frames: int, step: float) -> None:
        """`known` holds the rising positions of the good rows in frames. They are usually `step` apart."""
        self.known, grid = known, np.arange(frames)
        fenced = np.concatenate([[-np.inf], known, [np.inf]])
        following = np.searchsorted(fenced, grid + 1e-9, side="right")
        since, until = np.maximum(grid - fenced[following - 1], 0), fenced[following] - grid
        gap = since + until - step
        short = gap <= LONGEST_GAP * FPS
        self.valid = short | (since < step * 0.99) | (until < step * 0.5)
        self.bridged = (
            self.valid & np.isfinite(gap) & (gap > step / 2) & (np.minimum(since, until) > step / 2)
        )
        self.before = np.where(short | (since < until), following - 2, following - 1)
        self.after = self.before + short
        self.share = np.divide(since, since + until, out=np.zeros(frames), where=short & (since > 1e-9))
        self.held = np.where(short, grid, known[self.before])
        """Each frame's own position, or in a long gap that of the nearest row."""


def interpreted(
    rows: RawRows, declared: Declared, seconds: float | None, steady: Collection[str] = ()
) -> RawRows:
    """The rows as columns, each in a group or part of the clock, without what is not behavior.

    A known channel, or a field among `steady`, may have one value for all rows.
    """
    rows = without_counters(rows.without(not_behavior(rows.fields, declared)), declared)
    if rows.fields or not rows.left_out:
        steady = {*steady, *known_channels(rows.fields)}
        rows = as_columns(rows, declared.orders, declared.keys | MODEL_KEYS, steady)
        rows = meaning.with_formats(rows if "t" in declared.keys else timing.with_time_named(rows), declared)
        rows = meaning.with_names(cues.held(rows, seconds))
    if not rows.groups:
        left_out = f" {left_out_text(rows.left_out)}" if rows.left_out else ""
        is_mesh = any(word in name.casefold() for name in rows.left_out for word in ("vert", "mesh"))
        remedy = MESH_REMEDY if is_mesh else "Give a column of numbers for each channel."
        raise InputError(f"{rows.subject} holds no motion.{left_out} {remedy}")
    return rows


def resampled(
    rows: RawRows, declared: Declared, clock: timing.Clock, frames: int | None, *, hold: bool = False
) -> Resampled:
    """Interpreted rows at 25 fps: this many `frames`, or else as many as the rows cover.

    Rows with a missing value are dropped. Frames in long gaps and outside the rows are not valid, unless they
    are to `hold` the nearest row. There is no low-pass filter, which could hide fast motion.
    """
    numbers = [(group, _numbers(rows, group)) for group in rows.groups]
    if filled := [(group, table) for group, table in numbers if not np.isnan(table).all()]:
        empty = [name for group, table in numbers if np.isnan(table).all() for name in group.columns]
        rows = rows.without(dict.fromkeys(empty, "It has no values."))
        numbers, rows = filled, replace(rows, groups=tuple(group for group, _ in filled))
    layout = meaning.layout_of(rows, declared)
    good = np.isfinite(clock.times) & timing.tracked(rows)
    for _, table in numbers:
        good &= (np.abs(table) < LARGEST_VALUE).all(axis=1)
    position, rate = np.where(np.isfinite(clock.times), clock.times, np.nan) * FPS, clock.rate
    if not (np.abs(position - np.round(position)) > ON_THE_GRID * FPS).any() and round(rate) == FPS:
        position, rate = np.round(position), FPS
    if frames is None:
        frames = max(round(np.nanmax(position) + FPS / rate), 1)
    kept = np.flatnonzero(good)
    kept = kept[np.argsort(position[kept])]
    values, valid, bridged = np.zeros((frames, len(layout)), np.float32), np.zeros(frames, bool), 0
    if len(kept):
        grid = _Grid(position[kept], frames, FPS / rate)
        valid, bridged = grid.valid | hold, int(grid.bridged.sum())
        if declared.generated:
            valid |= _just_outside(position, good, frames, FPS / rate)
        for group, table in numbers:
            found = _interpolated(rows.subject, group, table[kept], grid)
            if group.centered and valid.any():
                # From a frame, stillness is exactly 0. A probe would read the mean from its rounding error.
                found = found - found[valid][0]
                found -= found[valid].mean(axis=0)
            values[:, layout.indices(channel.name for channel in group.channels)] = found
        values[~valid] = 0
    reading = Reading(float(rate), len(good), len(good) - len(kept), bridged, clock.retimed, rows.left_out)
    return Resampled(values, valid, layout, reading._replace(unread=rows.unread), rows.vertices)


def _just_outside(position: np.ndarray, good: np.ndarray, frames: int, step: float) -> np.ndarray:
    """The frames that a generator's file misses at either end, if they are few. They hold the nearest row."""
    first, last, grid = np.nanargmin(position), np.nanargmax(position), np.arange(frames)
    outside = np.zeros(frames, bool)
    if good[first] and position[first] <= SLACK:
        outside |= grid < position[first]
    if good[last] and frames - 1 - position[last] <= SLACK + step:
        outside |= grid > position[last]
    return outside


def _numbers(rows: RawRows, group: Group) -> np.ndarray:
    """float (rows, columns). A column of categories becomes one column of 0 and 1 for each."""
    columns = [rows.fields[name] for name in group.columns]
    if group.values:
        return _one_hot(rows.subject, group.columns[0], columns[0], group.values)
    if any(map(is_text, columns)):
        raise InputError(
            f"{rows.subject} has text in {listing(group.columns)}, where numbers belong. For categories, "
            "list their `values` in a layout file."
        )
    return np.stack(columns, axis=1, dtype=float) * (group.radians or 1)


def _one_hot(subject: str, name: str, column: np.ndarray, values: Sequence[str]) -> np.ndarray:
    """Numbers stand for places in `values`, from 0, unless the values are numbers themselves."""
    labels, inverse = np.unique(column, return_inverse=True)
    if not is_text(column) and not all(value.lstrip("-").isdigit() for value in values):
        values = [str(place) for place in range(len(values))]
    places = {value: place for place, value in enumerate(values)}
    if len(folded := {value.casefold(): place for value, place in places.items()}) < len(places):
        folded = {}  # Letter case tells some of them apart.
    table = np.zeros((len(labels), len(values)))
    for row, label in enumerate(labels.tolist()):
        text = label if isinstance(label, str) else f"{label:g}"
        if (place := places.get(text, folded.get(text.casefold()))) is not None:
            table[row, place] = 1
        elif text in ("", "nan"):
            table[row] = np.nan
        else:
            raise InputError(
                f"{subject}, row {np.argmax(inverse == row) + 1}: {name} is {text!r}, which is none of "
                f"{listing(values, 22)}. Mend it, or list it under `values` in a layout file."
            )
    return table[inverse]


def _interpolated(subject: str, group: Group, table: np.ndarray, grid: _Grid) -> np.ndarray:
    """(frames, channels). Rotations take the shortest way, and categories and switches hold their value."""
    first = group.channels[0]
    if group.form:
        try:
            start, end = (rotations.from_form(table[rows], group.form) for rows in (grid.before, grid.after))
        except ValueError as error:
            raise InputError(
                f"{subject} has values in {listing(group.columns)} that are no rotation ({error}). Leave the "
                "cells of such frames empty, or give the right `form` in the layout file."
            ) from error
        channels = rotations.between(start, end, grid.share)
        return np.where(np.abs(channels) < ROUNDING, 0, channels)
    if first.kind == "angle":
        table = rotations.unwrapped(table[:, 0], radians=group.radians is not None)[:, None]
    elif first.kind == "category" or (first.usual == (0, 1) and ((table == 0) | (table == 1)).all()):
        # Times are rounded in files, so a row that is all but reached is in force.
        return table[np.where(grid.share > 0.98, grid.after, grid.before)]
    return np.stack([np.interp(grid.held, grid.known, column) for column in table.T], axis=1)
