"""The waveforms of a corpus's recordings.

An audit reads a recording several times, and to decode a lossy file costs more than to measure it. So the
cache keeps their samples, up to a limit for each run.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from biasaudit.core import cache
from biasaudit.core.clock import FPS, SAMPLE_RATE
from biasaudit.core.files import check_exists, file_digest
from biasaudit.speech.audio import read_audio, stored_rate, to_waveform

QUICK_TO_DECODE = (".wav", ".flac")
MOST_BYTES_KEPT = 512 << 20
"""That is two hours at 16 kHz."""
_kept: dict[tuple[str, int], int] = {}
"""The bytes of each waveform that this process has asked the cache for."""


@dataclass(frozen=True, eq=False)
class Audio:
    """A recording's sound. A worker that gets this alone need not import the readers of tracks and tables."""

    source: Path | np.ndarray
    frames: int
    array_rate: int = SAMPLE_RATE

    @cached_property
    def rate(self) -> int:
        """The rate at which it is stored."""
        return stored_rate(self.source) if isinstance(self.source, Path) else self.array_rate

    def waveform(self, rate: int = SAMPLE_RATE) -> np.ndarray:
        """Mono float32 at `rate` Hz, with all the bandwidth that this rate can hold."""
        if isinstance(self.source, Path):
            sound = waveform_of(self.source, rate)
        else:
            sound = to_waveform(self.source, self.array_rate, "The audio", rate)
        return sound[: self.frames * rate // FPS]


def waveform_of(path: Path, rate: int = SAMPLE_RATE) -> np.ndarray:
    """`read_audio`, by way of the cache where that is faster."""
    if path.suffix.casefold() in QUICK_TO_DECODE:
        return read_audio(path, rate)
    check_exists(path)
    if (key := (file_digest(path), rate)) not in _kept and sum(list(_kept.values())) >= MOST_BYTES_KEPT:
        return read_audio(path, rate)
    samples = cache.arrays("waveforms", key, lambda: {"samples": read_audio(path, rate)})["samples"]
    _kept[key] = samples.nbytes
    return np.array(samples)
