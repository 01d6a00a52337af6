"""Files of speech intervals: a table with `start` and `end` in seconds, or Audacity's labels."""

from pathlib import Path

import numpy as np
import pandas as pd

from biasaudit.core import tables
from biasaudit.core.clock import FPS, MOST_HOURS
from biasaudit.core.errors import InputError

STARTS = ("start", "begin", "onset", "tmin", "start_time", "begin_time", "start_s")
ENDS = ("end", "stop", "offset", "tmax", "end_time", "stop_time", "end_s")
SECONDS_PAST_THE_END = 0.5


def read_speaking(path: Path, frames: int | None) -> np.ndarray:
    """bool (frames,). True where the middle of a frame lies in one of the file's intervals.

    Without `frames`, the result ends with the last interval.
    """
    (_, header), below = tables.stream_rows(path, STARTS + ENDS)
    keys = [tables.key(name) for name in header]
    columns = [keys.index(name) for names in (STARTS, ENDS) for name in names if name in keys]
    if [keys[column] in STARTS for column in columns] == [True, False]:
        rows = list(below)
    else:
        lines = enumerate(tables.read_text(path).splitlines(), start=1)
        rows = [(line, list(map(str.strip, text.split("\t")))) for line, text in lines if text.strip()]
        columns = [0, 1]
        if not np.isfinite(_seconds(rows[:1], columns)).all():
            raise InputError(
                f"{path} needs one column `start` and one column `end`, in seconds. "
                "A file of labels exported from Audacity is read too."
            )
    intervals = _seconds(rows, columns)
    if frames is None:
        frames = int(np.ceil(min(intervals[intervals > 0].max(initial=0), MOST_HOURS * 3600) * FPS))
    speaking = np.zeros(frames, bool)
    for (line, cells), (start, end) in zip(rows, intervals, strict=True):
        if not 0 <= start <= end:
            raise InputError(
                f"{path}, line {line}: {', '.join(cells)!r} is not an interval. "
                "Give a start and a later end, in seconds."
            )
        if end > frames / FPS + SECONDS_PAST_THE_END:
            raise InputError(
                f"{path}, line {line}: speech ends at {end:g}, but the recording lasts {frames / FPS:g} s. "
                "Give times in seconds from the start of this recording."
            )
        speaking[int(np.ceil(start * FPS - 0.5)) : int(np.ceil(end * FPS - 0.5))] = True
    return speaking


def _seconds(rows: list[tables.Row], columns: list[int]) -> np.ndarray:
    text = [cells[column] if column < len(cells) else "" for _, cells in rows for column in columns]
    return tables.to_numbers(pd.Series(text, dtype=str)).reshape(-1, 2)
