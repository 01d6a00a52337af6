"""A generator with a treatment around it."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import ConfigDict

from biasaudit.core.errors import InputError
from biasaudit.generators.generator import Caller, Generator, Utterance
from biasaudit.generators.motion import Motion
from biasaudit.generators.neutral import stored
from biasaudit.generators.neutral.choice import Choice
from biasaudit.generators.neutral.fitted import Fitted
from biasaudit.generators.neutral.stream import Stream
from biasaudit.generators.neutral.student import Bands
from biasaudit.generators.protocol import Speech
from biasaudit.generators.source import RunOptions, Source
from biasaudit.speech.audio import read_audio
from biasaudit.speech.speaking import detect_speaking
from biasaudit.speech.voice_change import Unconverted, middle_voice

OWN_VOICE = {"voice-kept": "Speech that could not be given the middle voice was animated in its own."}


class MiddleVoiced(Generator):
    """Its generator hears every speaker at one pitch and one scale of formants."""

    inner: Generator

    def identity(self) -> object:
        return ["middle voice", self.inner.identity()]

    def animate(self, utterances: Iterable[Utterance], caller: Caller) -> Iterator[Motion]:
        converted: deque[bool] = deque()

        def revoiced(utterance: Utterance) -> Utterance:
            found = middle_voice(utterance.waveform)
            converted.append(not isinstance(found, Unconverted) or found is Unconverted.SILENT)
            return utterance if isinstance(found, Unconverted) else utterance.revoiced(found)

        for motion in self.inner.animate(map(revoiced, utterances), caller):
            yield motion if converted.popleft() else replace(motion, notes={**motion.notes, **OWN_VOICE})


class Neutralized(Generator):
    """What `biasaudit.neutralize` returns. Audit it, call it on speech, or `save` it."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    inner: Generator
    fitted: Fitted | None
    """None if the output is left as it is."""
    choice: Choice
    options: RunOptions
    """How the generator was run when the treatment was fitted."""

    def identity(self) -> object:
        return [
            self.inner.identity(),
            self.choice.treatment.model_dump(),
            self.fitted and self.fitted.arrays(),
        ]

    def treats(self, source: Source) -> bool:
        """Whether `source` is its original."""
        if not isinstance(source, Generator) or source.fingerprint != self.inner.fingerprint:
            return False
        return source.identity() == self.inner.identity() and bool(
            source.fingerprint or source.name == self.inner.name
        )

    def animate(self, utterances: Iterable[Utterance], caller: Caller) -> Iterator[Motion]:
        if self.fitted and self.choice.treatment.student == 1:  # It has no need of its teacher.
            layout = self.fitted.layout
            for each in utterances:
                blank = np.zeros((len(each.speaking), len(layout)), np.float32)
                motion = Motion(blank, np.ones(len(blank), bool), layout)
                yield self.fitted(Bands.of(each.waveform, each.speaking), motion)
            return
        waiting: deque[Bands] = deque()

        def overheard(utterance: Utterance) -> Utterance:
            waiting.append(Bands.of(utterance.waveform, utterance.speaking))
            return utterance

        inner = MiddleVoiced.around(self.inner) if self.choice.treatment.middle_voice else self.inner
        for motion in inner.animate(map(overheard, utterances), caller):
            heard = waiting.popleft()
            yield self.fitted(heard, motion) if self.fitted else motion

    def __call__(self, speech: Speech | str | Path) -> pd.DataFrame:
        """The treated motion at 25 fps, a column for each channel, for a `Speech` or an audio file.

        Frames for which the original gives no data are NaN.
        """
        waveform = speech.waveform if isinstance(speech, Speech) else read_audio(Path(speech))
        speaking = speech.speaking if isinstance(speech, Speech) else detect_speaking(waveform)
        motion = Caller(self, self.options).one(Utterance("the speech", waveform, np.asarray(speaking)))
        return pd.DataFrame(np.where(motion.valid[:, None], motion.values, np.nan), columns=motion.channels)

    def stream(self) -> Stream:
        """The treatment alone, for one live stream of speech and of the generator's motion."""
        if not (self.fitted and self.choice.treatment.live):
            raise InputError("This treatment needs whole recordings. Neutralize with live=True to stream.")
        return Stream(self.fitted)

    def save(self, folder: str | Path, *, original: str | None = None) -> Path:
        """Write a folder that serves wherever a generator is asked for.

        `original` names the untreated generator as `--generator` would, if it was given as a Python object.
        """
        stored.write(Path(folder), self.inner, original, self.fitted, self.choice, self)
        return Path(folder)

    def __str__(self) -> str:
        return f"{self.name}: {self.choice.sentence}"

    __repr__ = __str__


def treated(
    inner: Generator,
    fitted: Fitted | None,
    choice: Choice,
    options: RunOptions,
    speakers: Iterable[str],
    signatures: Iterable[str],
) -> Neutralized:
    """The treated generator, which also knows the speakers and the recordings that it was fitted on."""
    declares = inner.speech_model is not None or inner.speech_layer is not None
    return Neutralized.around(
        inner,
        name=f"{inner.name} (neutralized)",
        fitted=fitted,
        choice=choice,
        options=options,
        fingerprint=inner.fingerprint,
        trained_on=inner.trained_on | set(speakers),
        audio_signatures=tuple(dict.fromkeys([*inner.audio_signatures, *signatures])),
        training=None,
        named_as=None,
        speech_model=inner.speech_model if declares else options.speech_model,
        speech_layer=inner.speech_layer if declares else options.speech_layer,
    )


def load_treated(
    folder: Path, load: Callable[[str], Source], given: Source | None = None, *, trusted: bool = False
) -> Neutralized:
    """The treated generator in a folder, around the `given` original or else the one that it names."""
    found, fitted = stored.read(folder)
    inner = given or stored.original(found, folder, load, trusted=trusted)
    if not isinstance(inner, Generator):
        raise InputError(f"{inner.name} cannot animate audio, so it is not the original of {folder}.")
    if inner.fingerprint != found.fingerprint:
        raise InputError(f"{inner.name} has changed since {folder} was fitted to it. Neutralize it again.")
    options = RunOptions(speech_model=found.speech_model, speech_layer=found.speech_layer)
    inner = inner.model_copy(update={"name": found.name})
    return treated(inner, fitted, found.choice, options, found.trained_on, found.audio_signatures)
