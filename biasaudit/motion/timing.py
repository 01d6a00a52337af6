"""When each row happened, and which rows count."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from biasaudit.core.clock import FPS, MOST_HOURS
from biasaudit.core.errors import InputError, listing
from biasaudit.motion.rows import RawRows, is_text

RATES = (5.0, 300.0)
"""The frame rates that motion may have."""
LENGTH_TOLERANCE = (0.4, 0.03)
"""A track and its audio may differ in length by this many seconds, or by this share."""
LOWEST_CONFIDENCE = 0.6
GIVE_THE_RATE = "Give the frame rate with --fps, or in the manifest's `fps` column."
TIME_KEYS = {
    **{word + unit: 1.0 for unit in ("", "s", "sec", "secs", "seconds") for word in ("timestamp", "time")},
    **{"timecode": 1.0, "seconds": 1.0, "second": 1.0, "timestampms": 0.001, "timems": 0.001},
}
"""The plain names of columns of times, and the seconds in their unit."""
FRAME_KEYS = tuple(f"frame{word}" for word in ("", "index", "number", "id", "idx", "no", "num"))
CLOCK_KEYS = frozenset({*TIME_KEYS, *FRAME_KEYS, "faceid", "success", "confidence"})
_RUN = 12
"""Rows over which the rounding of timestamps averages out."""
_TIMECODE = re.compile(r"(\d+):(\d+):(\d+)[:;](\d+)(?:[.,](\d+))?")


class WrongClock(InputError):
    """A fault that the right frame rate may mend."""


class Clock(NamedTuple):
    times: np.ndarray
    """Seconds from the start of the audio to each row."""
    rate: float
    retimed: bool
    """Whether the rate was given, and not the file's."""


def check_rate(fps: float | None) -> None:
    """Refuse a frame rate that no motion has."""
    if fps is not None and not RATES[0] <= fps <= RATES[1]:
        raise InputError(f"A frame rate of {fps:g} is not usable. Give {RATES[0]:g} to {RATES[1]:g} fps.")


def lengths_agree(track_seconds: float, audio_seconds: float) -> bool:
    """Whether a track can belong to this much audio."""
    return abs(track_seconds - audio_seconds) <= max(LENGTH_TOLERANCE[0], LENGTH_TOLERANCE[1] * audio_seconds)


def one_face(rows: RawRows, face: int | None, fallback: int | None) -> RawRows:
    """The rows of one `face_id`. The fallback serves only rows that hold several."""
    column = _numbers(rows, "faceid")
    ids = np.zeros(1) if column is None else column
    faces, counts = np.unique(ids[np.isfinite(ids)], return_counts=True)
    if len(faces) <= 1 and (face is None or face in faces):
        return rows
    face = fallback if face is None else face
    found = listing([f"{number:g} ({count} frames)" for number, count in zip(faces, counts, strict=True)])
    if face is None or face not in faces:
        fault = "several faces" if face is None else f"no face {face:g}"
        raise InputError(
            f"{rows.subject} has {fault}: its face_id values are {'absent' if column is None else found}. "
            "Name the speaker's face in the manifest's `face_id` column, or keep only its rows."
        )
    return replace(rows, fields={name: values[ids == face] for name, values in rows.fields.items()})


def tracked(rows: RawRows) -> np.ndarray:
    """bool (rows,): whether the tracker, if there was one, trusts each row."""
    good = np.ones(_count(rows), bool)
    if (success := _numbers(rows, "success")) is not None:
        good &= success > 0
    if (confidence := _numbers(rows, "confidence")) is not None:
        good &= confidence >= LOWEST_CONFIDENCE
    return good


def clock(rows: RawRows, rates: Sequence[float | None], seconds: float | None) -> Clock:
    """The times by the first of `rates` that fits `seconds` of audio. None stands for the rows' own clock."""
    faults = []
    for fps in rates:
        try:
            if found := _clock(rows, fps, seconds):
                return found
        except WrongClock as fault:
            faults.append((fps is None, fault))
    if faults:
        raise min(faults, key=lambda pair: pair[0])[1]
    fit = (
        f" Its {_count(rows)} frames would fit the audio at {_count(rows) / seconds:.4g} fps."
        if seconds
        else ""
    )
    raise WrongClock(f"{rows.subject} has no timestamps and no frame rate.{fit} {GIVE_THE_RATE}")


def check_length(subject: str, length: float, seconds: float | None, count: int, how: str) -> None:
    """Refuse a track that is too long, or that cannot belong to audio of this many `seconds`."""
    if seconds is not None and not lengths_agree(length, seconds):
        raise WrongClock(
            f"{subject} ends at {length:.2f} s {how}, but its audio lasts {seconds:.2f} s; its {count} "
            f"frames would fit at {count / seconds:.4g} fps. Check that the two belong together and are cut "
            f"alike. {GIVE_THE_RATE}"
        )
    if not length <= MOST_HOURS * 3600:
        raise WrongClock(
            f"{subject} ends at {length:.0f} s {how}, past the limit of {MOST_HOURS} hours. Split it if it "
            f"is that long. Otherwise its timestamps do not count from the start. {GIVE_THE_RATE}"
        )


def with_time_named(rows: RawRows) -> RawRows:
    """The rows with `t` as their `time`, if they have no other and it rises. Otherwise it is a channel."""
    column = _numbers(rows, "t")
    if column is None or rows.find(*TIME_KEYS) or not (np.diff(column) > 0).all():
        return rows
    return replace(rows, fields={**rows.without({str(rows.find("t")): None}).fields, "time": column})


def own_times(rows: RawRows) -> np.ndarray | None:
    """The seconds that a column gives for each row, if one does."""
    if not (name := rows.find(*TIME_KEYS)):
        return None
    if is_text(column := rows.fields[name]):
        return _timecode_seconds(rows.subject, column) if any(map(_TIMECODE.fullmatch, column[:30])) else None
    unit = next(unit for key, unit in TIME_KEYS.items() if rows.find(key))
    return column * unit if np.isfinite(column).any() else None


def _clock(rows: RawRows, fps: float | None, seconds: float | None) -> Clock | None:
    times = own_times(rows) if fps is None else None
    given = None if times is not None else fps or rows.rate
    if times is None:
        if not given:
            return None
        numbers = _numbers(rows, *FRAME_KEYS)
        if numbers is None or len(np.unique(numbers[np.isfinite(numbers)])) < 2:
            numbers = np.arange(_count(rows), dtype=float)
        times = (numbers - numbers[np.isfinite(numbers)].min()) / given
    else:
        times = _evened(times)
    known = np.sort(times[np.isfinite(times)])
    steps = np.diff(known)
    if (steps == 0).any():
        what = "frame number" if given else f"timestamp {known[np.argmin(steps)]:g}"
        raise WrongClock(
            f"{rows.subject} has the same {what} on several rows. If they are several faces or videos, keep "
            "the rows of one." + ("" if given else f" If not, the timestamps are wrong. {GIVE_THE_RATE}")
        )
    rate = given or FPS
    if len(steps):
        rate = _rate(steps)
        rate = given if given and abs(rate - given) < 1e-6 else rate
    if not RATES[0] * 0.99 <= rate <= RATES[1] or (given or 1) < 0:
        what = "frames that make" if given else "timestamps that imply"
        raise WrongClock(
            f"{rows.subject} has {what} {rate:.4g} fps{'' if given else ', read as seconds'}, outside "
            f"{RATES[0]:g} to {RATES[1]:g}. {GIVE_THE_RATE}"
        )
    if known[-1] < 0:
        raise WrongClock(f"{rows.subject} has only negative timestamps. {GIVE_THE_RATE}")
    how = f"at {given:g} fps" if given else "by its timestamps"
    check_length(rows.subject, known[-1] + 1 / rate, seconds, len(times), how)
    return Clock(times, rate, fps is not None)


def _evened(times: np.ndarray) -> np.ndarray:
    """Even steps in place of times that are only even steps, rounded too coarsely for their rate.

    Such times repeat and skip, but never stray from the even steps for long, as they do after a lost row.
    """
    steps = np.diff(times)
    if len(steps) < 2 * _RUN or not (steps >= 0).all() or np.mean(steps == 0) > 0.25:
        return times
    if steps.all() and abs(_rate(steps) * steps.mean() - 1) < 0.01:
        return times
    rows = np.arange(len(times))
    step, start = np.polyfit(rows, times, 1)
    off = (times - start) / step - rows
    lasting = np.convolve(off, np.ones(_RUN) / _RUN, mode="valid")
    return times[0] + step * rows if np.abs(off).max() < 1 and np.abs(lasting).max() < 0.2 else times


def _rate(steps: np.ndarray) -> float:
    """Rows a second, from the steps between rows that are no gap."""
    return float(1 / steps[steps < 1.6 * np.median(steps)].mean())


def _timecode_seconds(subject: str, column: np.ndarray) -> np.ndarray | None:
    """Seconds from the first of the timecodes `HH:MM:SS:FF.fff`, or None if they do not give a rate.

    In Live Link Face, `fff` is a fraction of a frame. Tools that copy its header write milliseconds there,
    or the frame's number. Milliseconds rise along with `FF`, and a frame's number rises by 1 a row.
    """
    matches = [_TIMECODE.fullmatch(cell) for cell in column]
    if None in matches:
        row = matches.index(None)
        raise InputError(
            f"{subject}, row {row + 1} under the header: the timecode is {str(column[row])!r}. "
            "Write it as HH:MM:SS:FF.fff, or delete the row."
        )
    parts = [match.groups("0") for match in matches if match]
    hours, minutes, whole, frames, digits = np.array(parts, dtype=float).T
    whole = np.unwrap(hours * 3600 + minutes * 60 + whole, period=24 * 3600)
    fraction = np.array([float(f"0.{part[4]}") for part in parts])
    if len(digits) > 1 and np.mean(np.diff(digits) == 1) > 0.8 and np.median(np.diff(frames)) == 1:
        numbers, times = np.unwrap(digits, period=1000), _by_frames(whole, frames)
        return None if times is None else (numbers - numbers[0]) * np.polyfit(numbers, times, 1)[0]
    in_milliseconds = whole - whole[0] + fraction - fraction[0]
    steps = np.diff(in_milliseconds)
    if len(steps) and np.mean(steps > 0) > 0.95 and np.corrcoef(fraction, frames + fraction)[0, 1] > 0.95:
        return np.asarray(in_milliseconds)
    return _by_frames(whole, frames + fraction)


def _by_frames(seconds: np.ndarray, frames: np.ndarray) -> np.ndarray | None:
    """The times of frames that are counted within each second, or None if the count never starts over."""
    rolls, steps = np.diff(seconds) == 1, np.diff(frames)
    if not rolls.any() or rolls.all():
        return None
    # Where the count starts over, its step falls short of the usual one by the frames in a second.
    base = max(round(np.median(np.median(steps[~rolls]) - steps[rolls])), int(frames.max()) + 1)
    return np.asarray(seconds - seconds[0] + (frames - frames[0]) / base)


def _numbers(rows: RawRows, *keys: str) -> np.ndarray | None:
    name = rows.find(*keys)
    return None if name is None or is_text(rows.fields[name]) else rows.fields[name]


def _count(rows: RawRows) -> int:
    return len(next(iter(rows.fields.values())))
