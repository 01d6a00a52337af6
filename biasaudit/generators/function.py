"""Generators that are Python functions or objects, by the public protocol."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from biasaudit.core.clock import SAMPLE_RATE, SAMPLES_PER_FRAME
from biasaudit.core.errors import listing
from biasaudit.core.files import file_digest
from biasaudit.corpus.corpus import Corpus, Recording
from biasaudit.generators.failures import GeneratorError, guarded
from biasaudit.generators.generator import Caller, Generator, Utterance
from biasaudit.generators.motion import Motion, conform
from biasaudit.generators.plugin import call, prepare
from biasaudit.generators.protocol import Speech
from biasaudit.generators.source import Output, RunOptions, collect
from biasaudit.motion.layout import OPENFACE, Layout
from biasaudit.motion.outputs import Malformed


class Call(NamedTuple):
    """The utterances that a plug-in gets at once, and the speech that it gets for each."""

    utterances: list[Utterance]
    speeches: list[Speech]
    batch: bool


Result = tuple[Call, Callable[[], list[Any]]]
"""A call, and what gives its outputs or raises its failure."""


class Function(Generator):
    """A plug-in."""

    function: Any = Field(None, exclude=True)
    channels: tuple[str, ...] | None = None
    """In the order of its columns."""
    layout_given: str | Layout | None = None
    """What it declares as its `layout`."""
    fps: float | None = None
    batch_size: int | None = None
    """Absent when it takes one recording at a time."""
    loaded_as: str = ""
    written_at: tuple[Path, int] | None = None
    """The file and line of its code."""

    def identity(self) -> object:
        file = self.written_at[0] if self.written_at else Path()
        code = file_digest(file) if self.fingerprint and file.is_file() else None
        return [str(file), code, self.loaded_as, self.fps, self.channels]

    def animate(self, utterances: Iterable[Utterance], caller: Caller) -> Iterator[Motion]:
        waiting = iter(utterances)
        groups = iter(lambda: list(islice(waiting, self.batch_size or 1)), [])
        for made, outputs in self.results(self._call(group, caller) for group in groups):
            try:
                motions = self._motions(made.utterances, outputs, caller)
            except GeneratorError:
                # One at a time, to name the recording at fault and keep those before it.
                for each in made.utterances if len(made.utterances) > 1 else ():
                    yield from self.animate([each], caller)
                raise
            yield from motions

    def results(self, calls: Iterable[Call]) -> Iterator[Result]:
        return ((each, partial(call, self.function, each.speeches, batch=each.batch)) for each in calls)

    def run_size(self, count: int, jobs: int) -> int:
        return self.batch_size or 1

    def _call(self, group: list[Utterance], caller: Caller) -> Call:
        return Call(group, list(map(caller.speech, group)), bool(self.batch_size))

    def _motions(
        self, group: list[Utterance], result: Callable[[], list[Any]], caller: Caller
    ) -> list[Motion]:
        label = listing([each.label for each in group])
        file, line = self.written_at or (None, 0)
        place = f"\n  defined at {file}, line {line}" if file else ""
        try:
            with guarded(f"The generator {self.name} failed on {label}", file):
                outputs = result()
        except GeneratorError as error:
            if caller.feature_error and error.__cause__ is caller.feature_error:
                raise caller.feature_error from None
            raise
        if len(outputs) != len(group):
            raise GeneratorError(
                f"The generator {self.name} returned {len(outputs)} outputs for a batch of "
                f"{len(group)} ({label}). Return one for each speech, in order.{place}"
            )
        try:
            return [self._motion(*pair, caller.options) for pair in zip(outputs, group, strict=True)]
        except Malformed as problem:
            raise GeneratorError(
                f"The generator {self.name} failed on {label}: {problem}{place}"
            ) from problem

    def _motion(self, output: Any, utterance: Utterance, options: RunOptions) -> Motion:
        if isinstance(output, Malformed):  # As a plug-in's process found it.
            raise output
        given = {} if self.bundled else {"fallback_layout": options.layout, "fallback_fps": options.fps}
        samples = round(utterance.seconds * SAMPLE_RATE)
        return conform(
            output, samples, layout=self.layout_given, channels=self.channels, fps=self.fps, **given
        )


class Model(Function):
    """A bundled generator that `train` wrote."""

    kind = "model"
    bundled = True

    sample_rate: int | None = SAMPLE_RATE
    encodes_apart: bool = True

    def _call(self, group: list[Utterance], caller: Caller) -> Call:
        caller.encoder.fill_cache([each.at(SAMPLE_RATE).waveform.copy for each in group])
        return super()._call(group, caller)


def static(speech: Speech) -> np.ndarray:
    """A relaxed face that looks straight at the camera, in every frame."""
    return np.tile(-1.0 * np.isin(OPENFACE.names, ("gaze_0_z", "gaze_1_z")), (speech.frames, 1))


class Static(Function):
    """The baseline that never moves. It needs only a recording's length."""

    kind = "static"
    listens = False
    bundled = True

    def output(self, corpus: Corpus, recordings: Sequence[Recording], options: RunOptions) -> Output:
        if not (timed := [each for each in recordings if each.frames]):
            return super().output(corpus, recordings, options)
        silences = (
            Utterance(each.id, np.zeros(each.frames * SAMPLES_PER_FRAME, np.float32), each.speaking())
            for each in timed
        )
        output = collect(self, zip(timed, Caller(self, options).each(silences), strict=True))
        mute = (each.id for each in recordings if not each.frames)
        return output.noting("no-audio", "Recordings without audio were not animated.", mute)


def load_function(found: Callable[..., Any], name: str, device: str) -> Function:
    """A function, object or class as a generator that runs in this process."""
    function, fields = prepare(found, name, device)
    return Function(function=function, **fields)
