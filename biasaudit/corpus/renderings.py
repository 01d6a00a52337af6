"""Audio in changed voices, as the cache holds it. Each worker imports this, so it must import little."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from biasaudit.core import cache
from biasaudit.core.clock import FPS
from biasaudit.core.parallel import each
from biasaudit.corpus.waveforms import Audio
from biasaudit.speech.audio import sound_hash, wav_bytes
from biasaudit.speech.voice_change import FULL_SCALE, Unconverted, Voice, change_voice

SECONDS_WORTH_PROCESSES = 300


class Rendered(NamedTuple):
    """One sound in each of its voices."""

    files: dict[str, Path]
    """By the id of each voice."""
    original: int
    """The `sound_hash` of the audio that they were made from."""
    kept: list[tuple[int, int]]
    """The first frame and the stop of each passage that keeps its own voice."""


@dataclass(frozen=True, eq=False)
class Order:
    """A sound to be rendered at `rate` Hz. The ids of its voices stand for all of that."""

    audio: Audio
    voices: dict[str, Voice]
    rate: int

    def is_cached(self) -> bool:
        return cache.holds("voices", [*self.voices], self._write)

    def render(self) -> Rendered | Unconverted:
        folder = cache.entry("voices", [*self.voices], self._write)
        if (folder / "reason").exists():
            return Unconverted[(folder / "reason").read_text()]
        files = {name: folder / f"{number}.wav" for number, name in enumerate(self.voices)}
        return Rendered(files, *json.loads((folder / "about").read_text()))

    def _write(self, folder: Path) -> None:
        found = change_voice(sound := self.audio.waveform(self.rate), [*self.voices.values()], self.rate)
        if isinstance(found, Unconverted):
            (folder / "reason").write_text(found.name)
            return
        (folder / "about").write_text(json.dumps([sound_hash(sound), found.kept]))
        for number, rendering in enumerate(found.waveforms):
            (folder / f"{number}.wav").write_bytes(wav_bytes(rendering * FULL_SCALE, self.rate))


def render_all(orders: Sequence[Order]) -> list[Rendered | Unconverted]:
    """Praat holds the interpreter's lock, so much new work goes to processes."""
    new = sum(order.audio.frames for order in orders if not order.is_cached())
    return each(Order.render, orders, "Changing voices", processes=new > SECONDS_WORTH_PROCESSES * FPS)
