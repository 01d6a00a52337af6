"""A source that animates any speech. A new kind, or a wrapper around another, implements `animate`."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from biasaudit.core import cache
from biasaudit.core.clock import FPS, SAMPLE_RATE, frame_count
from biasaudit.core.code import code_digest
from biasaudit.core.errors import InputError
from biasaudit.core.parallel import ahead
from biasaudit.core.progress import log
from biasaudit.corpus.corpus import Corpus, Recording
from biasaudit.corpus.identities import Identity
from biasaudit.generators import output_cache
from biasaudit.generators.jobs import side_by_side
from biasaudit.generators.motion import Motion
from biasaudit.generators.protocol import Speech
from biasaudit.generators.source import Output, RunOptions, Source, collect
from biasaudit.speech import features
from biasaudit.speech.audio import read_audio, resample, sound_hash
from biasaudit.speech.intervals import read_speaking
from biasaudit.speech.speaking import detect_speaking


@dataclass(frozen=True, eq=False)
class Utterance:
    """Speech to animate, and what messages call it."""

    label: str
    waveform: np.ndarray
    speaking: np.ndarray
    original: int | None = None
    """The `sound_hash` of the waveform that this one was made from, if any. Both get the same `rng`."""
    text: str | None = None
    identity: Identity | None = None
    sample_rate: int = SAMPLE_RATE

    @classmethod
    def of(cls, recording: Recording, rate: int = SAMPLE_RATE) -> "Utterance":
        label = f"recording {recording.id}"
        if recording.original is not None:
            label += f" ({recording.speaker} in a changed voice)"
        if recording.identity:
            label += f" as {recording.identity.name}"
        waveform, speaking = recording.waveform(rate), recording.speaking()
        return cls(label, waveform, speaking, recording.original, recording.text, recording.identity, rate)

    @classmethod
    def of_file(cls, path: Path, rate: int, intervals: Path | None = None) -> "Utterance":
        """It speaks in the `intervals` of that file, or else wherever speech is detected."""
        sound = read_audio(path)
        speaking = read_speaking(intervals, frame_count(len(sound))) if intervals else detect_speaking(sound)
        return cls(str(path), read_audio(path, rate), speaking, sample_rate=rate)

    @property
    def seconds(self) -> float:
        return len(self.waveform) / self.sample_rate

    def at(self, rate: int) -> "Utterance":
        """At this sample rate. Rounding never makes it longer than its frames."""
        waveform = resample(self.waveform, self.sample_rate, rate)
        return replace(self, waveform=waveform[: len(self.speaking) * rate // FPS], sample_rate=rate)

    def revoiced(self, waveform: np.ndarray) -> "Utterance":
        """With another waveform, and the same speaking mask and `rng`."""
        return replace(self, waveform=waveform, original=self.original or sound_hash(self.waveform))


class Generator(Source):
    """Its output is cached, so that a failure loses nothing."""

    fingerprint: str | None = None
    speech_model: str | None = None
    speech_layer: int | None = None
    encodes_apart: bool = False
    """Whether it has the features of several utterances made side by side. See `SpeechEncoder`."""
    named_as: tuple[str, Path] | None = None
    """The text that it was loaded by, and the folder in which that was read."""
    seeded: bool = True
    """Whether it is given an `rng`. A program is not, so it may differ from itself on the same speech."""

    @abstractmethod
    def animate(self, utterances: Iterable[Utterance], caller: "Caller") -> Iterator[Motion]:
        """The motion for each utterance, in order. A wrapper passes `caller` on to what it wraps."""

    @classmethod
    def around(cls, inner: "Generator", **fields: Any) -> Self:
        """A wrapper with the field `inner`, and with all that it declares but its fingerprint."""
        declared = {name: getattr(inner, name) for name in Generator.model_fields if name != "fingerprint"}
        return cls.model_validate(declared | {"inner": inner} | fields)

    def identity(self) -> object:
        """Tells it from other generators of its name in the cache. It may hold a path, unlike a result."""
        return type(self).__name__

    def run_size(self, count: int, jobs: int) -> int:
        """How many of `count` utterances one run should take, when `jobs` runs go side by side."""
        inner = getattr(self, "inner", None)
        return inner.run_size(count, jobs) if inner else 1

    def settled(self, options: RunOptions) -> RunOptions:
        """The options of a run, with any that the generator itself has fixed."""
        return options

    def output(self, corpus: Corpus, recordings: Sequence[Recording], options: RunOptions) -> Output:
        voiced = [each for each in recordings if each.has_audio]
        if not voiced:
            raise InputError(
                f"The generator {self.name} needs audio, and none of the {len(recordings)} recordings to "
                "animate has any. Fill in the manifest's audio column, or audit a folder of tracks."
            )
        caller = Caller(self, options, corpus.default_speech_model)
        with output_cache.keeping(self.name, self._key(), self.fingerprint, caller) as kept:
            if not (self.fingerprint or options.resume) or (
                not self.bundled and kept.is_stale(voiced, corpus.attributes)
            ):
                kept.clear()
            output = collect(self, kept.motions(voiced))
        mute = (each.id for each in recordings if not each.has_audio)
        output = output.noting("no-audio", "Recordings without audio were not animated.", mute)
        return replace(output, encoder=caller.encoder if caller.used_features else None)

    def may_have(self, ids: Set[str]) -> bool:
        return True

    def forget(self) -> None:
        output_cache.forget(self._key())

    def _key(self) -> str:
        code = code_digest("biasaudit.generators.loader")  # It imports every kind of generator.
        return cache.digest(code, self.identity(), self.name, self.fingerprint)


class Caller:
    """One run of a generator. A speech model that the generator declares comes before the one asked for."""

    def __init__(self, generator: Generator, options: RunOptions, default_model: str | None = None) -> None:
        self.generator, self.options, self.seed = generator, generator.settled(options), options.seed
        self.sample_rate = generator.hears_at(options)
        if options.sample_rate not in (None, self.sample_rate):
            log.info("%s was made for audio at %d Hz, so it gets that.", generator.name, self.sample_rate)
        self.used_features = False
        self.feature_error: InputError | None = None
        """Why speech features could not be computed, which is not the generator's fault."""
        declared, asked = generator.speech_model, options.speech_model
        self._model = declared or asked or default_model or features.DEFAULT_MODEL
        if asked and asked != self._model:
            log.info("%s was made for %s, so it uses that, not %s.", generator.name, declared, asked)
        declares = declared is not None or generator.speech_layer is not None
        self._layer = generator.speech_layer if declares else options.speech_layer

    @cached_property
    def encoder(self) -> features.SpeechEncoder:
        """The model behind `speech.features`."""
        apart = self.generator.encodes_apart
        return features.SpeechEncoder(self._model, self._layer, self.options.device, apart=apart)

    def each(self, utterances: Iterable[Utterance]) -> Iterator[Motion]:
        """The motion for each utterance, without the cache."""
        return self.generator.animate((each.at(self.sample_rate) for each in utterances), self)

    def one(self, utterance: Utterance) -> Motion:
        (motion,) = self.each([utterance])
        return motion

    def recordings(self, recordings: Iterable[Recording]) -> Iterator[Motion]:
        return self.each(ahead(partial(Utterance.of, rate=self.sample_rate), recordings))

    def as_finished(self, recordings: Sequence[Recording]) -> Iterator[tuple[int, Motion]]:
        """Each recording's place and motion. With several jobs, they come in any order."""
        jobs = self.options.jobs
        if jobs == 1 or self.generator.bundled:
            yield from enumerate(self.recordings(recordings))
            return
        run = partial(_animate, self.generator, self.options, self._model)
        utterances = (Utterance.of(each, self.sample_rate) for each in recordings)
        size = self.generator.run_size(len(recordings), jobs)
        for place, (motion, used_features) in side_by_side(run, utterances, size, jobs):
            self.used_features |= used_features
            yield place, motion

    def speech(self, utterance: Utterance) -> Speech:
        """What a function gets: copies of the arrays, and an `rng` set by the seed and the original sound."""

        def encode(_: np.ndarray) -> np.ndarray:
            # The generator may have changed its own copy of the waveform by now.
            self.used_features = True
            try:
                return np.array(self.encoder(utterance.at(SAMPLE_RATE).waveform))
            except InputError as error:
                self.feature_error = error
                raise

        waveform = np.array(utterance.waveform, np.float32)
        rng = np.random.default_rng([self.seed, utterance.original or sound_hash(waveform)])
        identity = dict(utterance.identity.given) if utterance.identity else {}
        speaking = np.array(utterance.speaking, bool)
        return Speech(waveform, speaking, rng, encode, utterance.text, identity, utterance.sample_rate)


def _animate(
    generator: Generator, options: RunOptions, speech_model: str, utterances: list[Utterance]
) -> Iterator[tuple[Motion, bool]]:
    """One run in a worker. Each motion comes with whether speech features were used."""
    caller = Caller(generator, options, speech_model)
    return ((motion, caller.used_features) for motion in caller.each(utterances))
