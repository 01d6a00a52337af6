"""A generator with a treatment around it."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import ConfigDict

from biasaudit.core import cache
from biasaudit.core.clock import SAMPLE_RATE
from biasaudit.core.errors import InputError
from biasaudit.corpus.corpus import Corpus, Recording, in_order
from biasaudit.corpus.identities import Identity
from biasaudit.corpus.neutral_voices import in_neutral_voice
from biasaudit.generators.generator import Caller, Generator, Utterance
from biasaudit.generators.motion import Motion
from biasaudit.generators.neutral import stored
from biasaudit.generators.neutral.fitted import Fitted
from biasaudit.generators.neutral.stream import Stream
from biasaudit.generators.neutral.student import Bands
from biasaudit.generators.neutral.treatments import VOICE, Treatment
from biasaudit.generators.protocol import Speech
from biasaudit.generators.source import Output, RunOptions, Source
from biasaudit.motion.layout_files import declare
from biasaudit.motion.reading import load_vertices
from biasaudit.speech.neutral.conversion import VERSION, convert
from biasaudit.speech.neutral.speaker import Caveat, estimate_speaker
from biasaudit.speech.voice_change import Unconverted, middle_voice

Notes = dict[str, str]
OWN_VOICE = {"voice-kept": "Speech that could not be given the middle voice was animated in its own."}

TREATED = "{} (neutralized)"
"""The name of a treated generator, from its original's."""


class Neutralized(Generator):
    """What `biasaudit.neutralize` returns. Audit it, call it on speech, or `save` it."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    inner: Generator
    treatment: Treatment
    fitted: Fitted | None = None
    """None if the generator's motion is left as it is."""
    fitted_speakers: int = 0
    options: RunOptions
    """How the generator was run when it was treated."""
    knows_reading: bool = True
    """Whether `options` holds the layout and the frame rate. Release 0.3.0 did not save them."""

    def identity(self) -> object:
        reading = [declare(self.options.layout).digest, self.options.fps]
        arrays = self.fitted and self.fitted.arrays()
        return [self.inner.identity(), self.treatment.model_dump(), VERSION, reading, arrays]

    def settled(self, options: RunOptions) -> RunOptions:
        if not self.knows_reading:
            return options
        return replace(options, layout=self.options.layout, fps=self.options.fps)

    def treats(self, source: Source) -> bool:
        """Whether `source` is its original."""
        if not isinstance(source, Generator) or source.fingerprint != self.inner.fingerprint:
            return False
        return source.identity() == self.inner.identity() and bool(
            source.fingerprint or source.name == self.inner.name
        )

    def output(self, corpus: Corpus, recordings: Sequence[Recording], options: RunOptions) -> Output:
        """With a corpus at hand, a speaker's short recordings can share one estimate of the voice."""
        voiced = {one.key: one for one in recordings if one.has_audio}
        if self.treatment.name != VOICE or not voiced:
            return super().output(corpus, recordings, options)
        neutral = in_neutral_voice(list(voiced.values()), corpus, self.hears_at(options))
        asked = [*(one for one, _ in neutral), *(one for one in recordings if not one.has_audio)]
        made = self._renamed_inner().output(corpus, asked, self.settled(options))
        source = self.model_copy(update={"mesh_fit": made.source.mesh_fit})
        made = replace(made, source=source, recordings=in_order([voiced[one.key] for one in made.recordings]))
        for caveat in Caveat:
            made = made.noting(*_note(caveat), {one.id for one, own in neutral if own is caveat})
        return made

    def forget(self) -> None:
        super().forget()
        self._renamed_inner().forget()

    def _renamed_inner(self) -> Generator:
        """Under another name, its runs on neutral audio are cached apart from those on the original."""
        return self.inner.model_copy(
            update={"name": self.name, "mesh_fit": self.mesh_fit, "sample_rate": self.sample_rate}
        )

    def animate(self, utterances: Iterable[Utterance], caller: Caller) -> Iterator[Motion]:
        if self.fitted and self.treatment.student == 1:  # It has no need of its teacher.
            layout = self.fitted.layout
            for each in utterances:
                blank = np.zeros((len(each.speaking), len(layout)), np.float32)
                motion = Motion(blank, np.ones(len(blank), bool), layout)
                yield self.fitted(Bands.of(each.at(SAMPLE_RATE).waveform, each.speaking), motion)
            return
        waiting: deque[tuple[Bands, Notes]] = deque()

        def prepared(utterance: Utterance) -> Utterance:
            given, notes = self._as_heard(utterance)
            waiting.append((Bands.of(utterance.at(SAMPLE_RATE).waveform, utterance.speaking), notes))
            return given

        for motion in self.inner.animate(map(prepared, utterances), caller):
            heard, notes = waiting.popleft()
            noted = replace(motion, notes={**motion.notes, **notes})
            yield self.fitted(heard, noted) if self.fitted else noted

    def _as_heard(self, utterance: Utterance) -> tuple[Utterance, Notes]:
        """What the generator gets, and what the user must know about it."""
        if self.treatment.name == VOICE:
            speaker = estimate_speaker([utterance.waveform], utterance.sample_rate)
            neutral = utterance.revoiced(convert(utterance.waveform, utterance.sample_rate, speaker))
            return neutral, dict([_note(speaker.caveat)]) if speaker.caveat else {}
        if not self.treatment.middle_voice:
            return utterance, {}
        narrow = utterance.at(SAMPLE_RATE)
        if isinstance(found := middle_voice(narrow.waveform), Unconverted):
            return utterance, {} if found is Unconverted.SILENT else OWN_VOICE
        return narrow.revoiced(found).at(utterance.sample_rate), {}

    def __call__(self, speech: Speech | str | Path) -> pd.DataFrame | np.ndarray:
        """The treated motion at 25 fps, a column for each channel, for a `Speech` or an audio file.

        Frames for which the original gives no data are NaN. A mesh comes as its array of vertices.
        """
        caller = Caller(self, self.options)
        if isinstance(speech, Speech):
            mask = np.asarray(speech.speaking)
            row = dict(speech.identity)
            identity = Identity(row.get("identity", ""), row, {}, cache.digest(row)) if row else None
            utterance = Utterance("the speech", speech.waveform, mask, sample_rate=speech.sample_rate)
            motion = caller.one(replace(utterance, text=speech.text, identity=identity))
        else:
            motion = caller.one(Utterance.of_file(Path(speech), caller.sample_rate))
        if motion.vertices is not None:
            return load_vertices(motion.vertices)
        return pd.DataFrame(np.where(motion.valid[:, None], motion.values, np.nan), columns=motion.channels)

    def stream(self) -> Stream:
        """The treatment alone, for one live stream of speech and of the generator's motion."""
        if not (self.fitted and self.treatment.live):
            raise InputError(
                "This treatment needs whole recordings. Put a biasaudit.NeutralVoiceStream before the "
                "generator, or neutralize with live=True."
            )
        return Stream(self.fitted)

    def save(self, folder: str | Path, *, original: str | None = None) -> Path:
        """Write a folder that serves wherever a generator is asked for.

        `original` names the untreated generator as `--generator` would, if it was given as a Python object.
        """
        described = stored.Stored(
            name=self.inner.name,
            fingerprint=self.inner.fingerprint,
            treatment=self.treatment,
            fitted_speakers=self.fitted_speakers,
            trained_on=tuple(sorted(self.trained_on)),
            audio_signatures=self.audio_signatures,
            speech_model=self.speech_model,
            speech_layer=self.speech_layer,
        )
        options = self.options if self.knows_reading else None
        stored.write(Path(folder), described, self.inner, original, self.fitted, options)
        return Path(folder)

    def __str__(self) -> str:
        return f"{self.name}, with the treatment “{self.treatment.name}”"

    __repr__ = __str__


def _note(caveat: Caveat) -> tuple[str, str]:
    """Its code and its text."""
    return f"neutral-voice-{caveat.name.lower().replace('_', '-')}", f"For the neutral voice, {caveat}."


def treated(
    inner: Generator,
    treatment: Treatment,
    options: RunOptions,
    speakers: Iterable[str] = (),
    signatures: Iterable[str] = (),
    **fields: object,
) -> Neutralized:
    """The treated generator, which also knows the `speakers` and the audio that it was fitted on."""
    declares = inner.speech_model is not None or inner.speech_layer is not None
    return Neutralized.around(
        inner,
        name=TREATED.format(inner.name),
        treatment=treatment,
        options=options,
        fingerprint=inner.fingerprint,
        trained_on=inner.trained_on | set(speakers),
        audio_signatures=tuple(dict.fromkeys([*inner.audio_signatures, *signatures])),
        sample_rate=inner.sample_rate or options.sample_rate,
        training=None,
        named_as=None,
        speech_model=inner.speech_model if declares else options.speech_model,
        speech_layer=inner.speech_layer if declares else options.speech_layer,
        **fields,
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
        raise InputError(f"{inner.name} has changed since it was treated in {folder}. Neutralize it again.")
    return treated(
        inner.model_copy(update={"name": found.name}),
        found.treatment,
        stored.run_options(found, folder),
        found.trained_on,
        found.audio_signatures,
        fitted=fitted,
        fitted_speakers=found.fitted_speakers,
        knows_reading=found.reading is not None,
    )
