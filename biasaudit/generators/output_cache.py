"""Generated motion in the cache, a file a recording, so that a failure loses nothing.

Under a declared fingerprint it is used again by any later run. Without one, only a generator's latest run is
kept, and only for `resume`. Runs of one generator at the same time each hold a folder of their own.
"""

import json
import uuid
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from biasaudit.core import cache
from biasaudit.core.arrays import opened
from biasaudit.core.errors import InputError
from biasaudit.core.files import replacing
from biasaudit.core.progress import log, steps
from biasaudit.corpus.corpus import Recording
from biasaudit.generators.failures import GeneratorError
from biasaudit.generators.forecast import with_forecast
from biasaudit.generators.motion import Motion, same_motion
from biasaudit.motion.layout import Layout

MOST_RESUMABLE = 16
"""Generators without a fingerprint whose latest run is kept."""
MOST_AT_ONCE = 256
MOST_MADE_AGAIN = 10


class Maker(Protocol):
    """What makes the motion that the cache lacks."""

    seed: int
    sample_rate: int
    used_features: bool

    @property
    def encoder(self) -> Any: ...
    def recordings(self, recordings: Iterable[Recording]) -> Iterator[Motion]: ...
    def as_finished(self, recordings: Sequence[Recording]) -> Iterator[tuple[int, Motion]]: ...


class OutputCache:
    """One generator's files."""

    def __init__(self, folder: Path, name: str, fingerprint: str | None, maker: Maker) -> None:
        self.folder, self.name, self.fingerprint, self.maker = folder, name, fingerprint, maker
        self._run = uuid.uuid4().hex

    def clear(self) -> None:
        cache.empty(self.folder)

    def motions(self, recordings: Sequence[Recording]) -> Iterator[tuple[Recording, Motion]]:
        """Each recording's motion: what was kept, then what is new."""
        wanted = []
        for each in sorted(recordings, key=self._turn):
            if found := self._read(each):
                yield each, found[0]
            else:
                wanted.append(each)
        done = len(recordings) - len(wanted)
        if not (done or self.fingerprint):
            self.clear()
            _forget_oldest()
        log.info("%s: %d recordings to animate%s", self.name, len(wanted), f", {done} kept" if done else "")
        made, ready, turn = with_forecast(self.maker.as_finished(wanted), wanted, self.name), {}, 0
        try:
            first = list(islice(made, 1))  # Its time says little: a model loads, or a program makes them all.
            for place, motion in steps(chain(first, made), self.name, len(wanted)):
                if motion.vertices is None:  # A mesh is too large to keep.
                    self._write(wanted[place], motion)
                    done += 1
                ready[place] = motion
                while turn in ready:  # In order, so that nothing depends on the number of jobs.
                    yield wanted[turn], ready.pop(turn)
                    turn += 1
        except GeneratorError as error:
            how = "run the command again" if self.fingerprint else "add --resume"
            kept = f"\nThe output for {done} of {len(recordings)} recordings is kept: {how} to go on."
            raise GeneratorError(f"{error}{kept if done else ''}") from error.__cause__

    def is_stale(self, recordings: Sequence[Recording], attributes: Sequence[str]) -> bool:
        """Whether the generator no longer makes what was kept, on a sample of each group, identity and run.

        One that never repeats itself is always stale, since its randomness could hide new weights.
        """
        strata = defaultdict(list)
        for each in sorted(recordings, key=self._turn):
            if found := self._read(each):
                strata[found[1], each.identity, *map(each.columns.get, attributes)].append(each)
        samples = (its[: np.clip(len(its) // 10, 1, MOST_MADE_AGAIN)] for its in strata.values())
        sample = sorted((each for its in samples for each in its), key=self._turn)
        for each, now in zip(sample, self.maker.recordings(sample), strict=True):
            if (before := self._read(each)) and not same_motion(before[0], now, strict=True):
                log.warning(
                    "%s has changed since its output was kept, or is random, so it starts over.", self.name
                )
                return True
        return False

    def _turn(self, recording: Recording) -> tuple[str, Path]:
        """An order by hashes, with each identity's recordings together so that one run can take them all.

        Tables are often sorted by group. In their order, a generator with state would seem to leak.
        """
        return recording.identity.digest if recording.identity else "", self._path(recording)

    def _path(self, recording: Recording) -> Path:
        given = recording.speaking(), recording.text, recording.identity and recording.identity.digest
        key = cache.digest(recording.audio_digest, *given, self.maker.seed, self.maker.sample_rate)
        return self.folder / f"{key[:32]}.npz"

    def _read(self, recording: Recording) -> tuple[Motion, str] | None:
        """The motion and the run that made it, unless it is absent, damaged or from another speech model."""
        try:
            with opened(self._path(recording)) as arrays:
                layout, remarks, encoder, run = json.loads(arrays["about"].item())
                motion = Motion(arrays["values"], arrays["valid"], Layout(**layout), *remarks)
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            return None
        if encoder and encoder != cache.digest(self.maker.encoder.key):
            return None
        self.maker.used_features |= bool(encoder)
        return motion, run

    def _write(self, recording: Recording, motion: Motion) -> None:
        encoder = cache.digest(self.maker.encoder.key) if self.maker.used_features else None
        remarks = [motion.notes, motion.left_out, motion.unread, motion.rate, motion.faceless]
        about = json.dumps([motion.layout.model_dump(), remarks, encoder, self._run])
        with replacing(self._path(recording), durable=False) as draft:
            np.savez(draft, values=motion.values, valid=motion.valid, about=about)


@contextmanager
def keeping(name: str, key: str, fingerprint: str | None, maker: Maker) -> Iterator[OutputCache]:
    """Hold the generator's latest folder that no other run holds, or else a new one."""
    for folder in _folders("generated" if fingerprint else "resumable", key):
        with cache.held(folder) as free:
            if free:
                yield OutputCache(folder, name, fingerprint, maker)
                return
    raise InputError(f"{MOST_AT_ONCE} runs of {name} are using the cache. Wait for one to end.")


def forget(key: str) -> None:
    """Delete what a generator's earlier runs left to be resumed."""
    for folder in filter(Path.exists, _folders("resumable", key)):
        cache.discard(folder)


def _forget_oldest() -> None:
    for folder in sorted(cache.entries("resumable"), key=_modified, reverse=True)[MOST_RESUMABLE - 1 :]:
        cache.discard(folder)


def _folders(kind: str, key: str) -> list[Path]:
    """The folders that a generator's runs may use, the latest first."""
    folders = (cache.root() / "entries" / kind / f"{key[:30]}{run:02x}" for run in range(MOST_AT_ONCE))
    return sorted(folders, key=_modified, reverse=True)


def _modified(folder: Path) -> float:
    with suppress(OSError):
        return folder.stat().st_mtime
    return 0
