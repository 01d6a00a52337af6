"""A video's sound, and its pictures upright and on the sound's clock."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from biasaudit.core.clock import MOST_HOURS, SAMPLE_RATE
from biasaudit.speech.decoding import open_media

SUFFIXES = (".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".mts", ".wmv", ".flv", ".3gp")
Picture = tuple[float, np.ndarray]
"""Seconds from the start, and uint8 RGB (height, width, 3)."""
SHORTEST_STEP = 1 / 70
"""Seconds between pictures below which they are skipped, as in slow motion."""
LONGEST_DROPOUT = 0.1
"""Seconds of missing sound above which silence takes their place, to keep sound and picture together."""


class Unusable(Exception):
    """A video that gives no recording. The text says why."""


def read_sound(path: Path) -> tuple[np.ndarray, float | None]:
    """int16 mono samples at 16 kHz, and the time in the file at which they start, if it has sound."""
    import av

    blocks, start, count = [np.zeros(0, np.int16)], None, 0
    resampler = av.AudioResampler("s16", "mono", SAMPLE_RATE)
    with _opened(path) as file:
        for frame in file.decode(audio=0) if file.streams.audio else ():
            start = frame.time or 0.0 if start is None else start
            _check_time(due := (frame.time or 0.0) - start)
            late = round(due * SAMPLE_RATE) - count
            new = [np.zeros(late, np.int16)] if late > LONGEST_DROPOUT * SAMPLE_RATE else []
            new += [block.to_ndarray()[0] for block in resampler.resample(frame)]
            blocks += new
            count += sum(map(len, new))
        blocks += [block.to_ndarray()[0] for block in resampler.resample(None)] if count else []
    return np.concatenate(blocks), start


def read_pictures(path: Path, start: float | None, seconds: float | None) -> Iterator[Picture]:
    """The pictures from `start` for `seconds`, each at its own time, so that the rate may vary."""
    last = -np.inf
    with _opened(path) as file:
        if not file.streams.video:
            raise Unusable("it has no pictures")
        for number, frame in enumerate(file.decode(video=0)):
            time = number / float(file.streams.video[0].guessed_rate) if frame.time is None else frame.time
            start = time if start is None else start
            _check_time(time := time - start)
            if seconds is not None and time >= seconds:
                break
            if time >= max(last + SHORTEST_STEP, -SHORTEST_STEP):
                last = time
                picture = np.rot90(frame.to_ndarray(format="rgb24"), round(frame.rotation / 90))
                yield time, np.ascontiguousarray(picture)


def _check_time(seconds: float) -> None:
    if seconds > MOST_HOURS * 3600:
        raise Unusable(f"it is longer than the limit of {MOST_HOURS} hours")


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import av

    try:
        # A playlist under a video's name must not make FFmpeg fetch anything.
        with open_media(str(path.resolve()), options={"protocol_whitelist": "file"}) as file:
            yield file
    except (av.FFmpegError, ValueError) as error:  # PyAV raises the second if a stream changes its format.
        raise Unusable(f"it cannot be decoded ({getattr(error, 'strerror', error)})") from error
