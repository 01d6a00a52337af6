"""Mouth shapes that come as one label at a time: Rhubarb's, Azure's, Polly's and Oculus's."""

from dataclasses import replace

import numpy as np

from biasaudit.core.errors import InputError, listing
from biasaudit.motion import timing
from biasaudit.motion.layout import Layout
from biasaudit.motion.rows import Group, RawRows, is_text
from biasaudit.motion.vocabulary import AZURE_VISEMES, OCULUS, POLLY, RHUBARB, plain, viseme_named

RATE = 100
"""Rows a second that cues become. Rhubarb's times are hundredths of a second."""
TICK = 1e-7
"""The unit of Azure's offsets, in seconds."""
USUAL_VISEME = 0.1
"""Seconds."""
LONGEST_LEAD = 0.5
"""Seconds before the first cue that take its shape. A longer time is no data, unless the shape is silence."""
_ID_KEYS = ("visemeid", "privvisemeid")
_OFFSET_KEYS = ("audiooffset", "privaudiooffset", "offset")
_LABEL_KEYS = ("viseme", "visemes", "mouthshape", "shape", "mouth", "value")


def with_visemes(rows: RawRows) -> RawRows:
    """The rows, with a group for their column of visemes, if they have one that is in no group."""
    name = rows.find(*_ID_KEYS, *_LABEL_KEYS)
    if name is None or name in rows.taken:
        return rows
    column = rows.fields[name]
    if plain(name) in _ID_KEYS and rows.find(*_OFFSET_KEYS):
        return _with_group(rows, name, column, AZURE_VISEMES)
    if not is_text(column):
        if "viseme" in plain(name):
            raise InputError(
                f"{rows.subject} has numbers in `{name}`, and engines number their visemes differently. "
                'Write their names, or list them in a layout file, with kind = "category" and `values`.'
            )
        return rows
    labels = {*column.tolist()} - {""}
    if rows.find("type") and all(f"polly_{label}" in POLLY for label in labels):
        return _with_group(rows, name, column, POLLY)
    # E is in both sets. Alone it is taken for Rhubarb's, since Oculus's speech holds other visemes too.
    if all(f"rhubarb_{label.upper()}" in RHUBARB for label in labels):
        return _with_group(rows, name, column, RHUBARB)
    if all(map(viseme_named, labels)):
        shapes = [(viseme_named(label) or "").removeprefix("viseme_") for label in column.tolist()]
        return _with_group(rows, name, np.array(shapes), OCULUS)
    if all(f"polly_{label}" in POLLY for label in labels):
        return _with_group(rows, name, column, POLLY)
    raise InputError(
        f"{rows.subject} has the shapes {listing(sorted(labels), 16)} in `{name}`, which are neither "
        "Rhubarb's (A to H, X), Oculus's nor Polly's. List them in a layout file, as a category's `values`."
    )


def held(rows: RawRows, seconds: float | None) -> RawRows:
    """Cues, such as visemes with their starting times, as rows at an even rate. Other rows stay as they are.

    A cue lasts until its `end`, or until the next. A last one with no end lasts as long as most cues, unless
    it is the closing silence of a speech service, which lasts as long as the `seconds` of audio.
    """
    categories = [group for group in rows.groups if group.values]
    start, end, offset = rows.find("start"), rows.find("end"), rows.find(*_OFFSET_KEYS)
    names = [name for name in rows.fields if name not in (start, end, offset, rows.find(*timing.TIME_KEYS))]
    names = [name for name in names if is_text(rows.fields[name]) or np.isfinite(rows.fields[name]).any()]
    if not categories or not (start or offset or len(names) == len(categories)):
        return rows
    if any(is_text(rows.fields[name]) for name in (start, end, offset) if name):
        raise InputError(f"{rows.subject} has times that are not numbers. Write seconds, such as 0.27.")
    starts = rows.fields[start] if start else rows.fields[offset] * TICK if offset else timing.own_times(rows)
    if starts is None:
        return rows
    if (bad := np.flatnonzero(~(np.diff(starts, prepend=0) >= 0))).size:
        raise InputError(
            f"{rows.subject}: cue {bad[0] + 1} starts at {starts[bad[0]]:g} s. Times must rise from 0."
        )
    lengths = np.diff(starts)
    usual = np.median(lengths) if lengths.size else 1 / RATE
    ends = rows.fields[end] if end else np.append(starts[1:], starts[-1] + usual)
    unit = _unit(ends, seconds, visemes=categories[0].channels[0].part == "mouth")
    starts, ends = starts * unit, ends * unit
    silent = np.isin(rows.fields[categories[0].columns[0]].astype(str), ("sil", "X", "x", "0.0"))
    are_events = offset or (lengths.size and np.ptp(lengths) > usual / 2)
    if seconds and not end and are_events and silent[-1]:
        ends[-1] = max(seconds, starts[-1])
    timing.check_length(rows.subject, ends[-1], None, len(starts), "by its cues")
    if seconds is not None and not timing.lengths_agree(ends[-1], seconds):
        raise InputError(
            f"{rows.subject} ends at {ends[-1]:.2f} s, but its audio lasts {seconds:.2f} s. Check that "
            "the two belong together, and that times are in seconds (Azure's in ticks of 100 ns)."
        )
    times = np.arange(max(round(ends[-1] * RATE), 1)) / RATE + 1e-6
    cue = np.maximum(np.searchsorted(starts, times, side="right") - 1, 0)
    fields = {name: rows.fields[name][cue] for name in names if plain(name) not in timing.CLOCK_KEYS}
    covered = (times < ends[cue]) & timing.tracked(rows)[cue]
    if starts[0] > LONGEST_LEAD and not silent[0]:
        covered &= times >= starts[0]
    return replace(rows, fields=fields | {"success": covered * 1.0}, rate=RATE)


def _unit(ends: np.ndarray, seconds: float | None, *, visemes: bool) -> float:
    """The seconds in one unit of the cues' times: 1, unless they are plainly milliseconds.

    The audio's length shows that. Without audio, visemes do, since none lasts for seconds on end.
    """
    expected = seconds or (USUAL_VISEME * len(ends) if visemes else ends[-1])
    return 0.001 if ends[-1] > (30 if seconds else 200) * expected else 1


def _with_group(rows: RawRows, name: str, column: np.ndarray, layout: Layout) -> RawRows:
    group = Group((name,), layout.channels, values=tuple(each.rpartition("_")[2] for each in layout.names))
    return replace(rows, fields={**rows.fields, name: column}, groups=(*rows.groups, group))
