"""The one interface to recorded behavior and to every kind of generator, and what it gives an audit."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import ClassVar, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, InstanceOf

from biasaudit.core import cache
from biasaudit.core.clock import FPS, SAMPLE_RATE
from biasaudit.core.errors import InputError, counted, listing
from biasaudit.core.groups import fold
from biasaudit.core.progress import log
from biasaudit.core.results import Note
from biasaudit.core.spill import Spill
from biasaudit.corpus.conditions import measured_audio
from biasaudit.corpus.corpus import Corpus, Recording, in_order
from biasaudit.corpus.identities import Identity
from biasaudit.corpus.signatures import recording_signatures, signature, speakers_heard
from biasaudit.corpus.swapped import PREFIX, Swapped
from biasaudit.corpus.windows import cut
from biasaudit.generators.meshes import MeshFit, reduced
from biasaudit.generators.models.record import TrainingRecord
from biasaudit.generators.motion import Motion
from biasaudit.motion.greta import COLUMNS
from biasaudit.motion.layout import OPENFACE, Layout
from biasaudit.motion.layout_files import LayoutLike, declare
from biasaudit.motion.left_out import left_out_text
from biasaudit.motion.meshes.vertices import VERTICES
from biasaudit.motion.rows import Unread, varying
from biasaudit.motion.timing import check_rate
from biasaudit.motion.track import Track
from biasaudit.motion.units import Extremes
from biasaudit.motion.windows import FaceOwners, Windows
from biasaudit.speech.audio import check_sample_rate, read_audio
from biasaudit.speech.features import SpeechEncoder
from biasaudit.speech.speaking import detect_speaking

ODD_UNITS = "Values do not fit the layout's units and were audited as they are. `biasaudit check` says more."
MOST_JOBS = 1024
SAME_RATE = 1.1
"""Frame rates within this factor are one rate, with jitter or dropped frames."""


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """How generators are run. See `biasaudit.audit`."""

    seed: int = 0
    speech_model: str | None = None
    speech_layer: int | None = None
    device: str = "auto"
    resume: bool = False
    timeout: float | None = None
    jobs: int = 1
    sample_rate: int | None = None
    layout: LayoutLike | None = None
    fps: float | None = None
    """These two serve output that does not name its channels, or give its rate."""

    def __post_init__(self) -> None:
        declare(self.layout)
        check_rate(self.fps)
        check_sample_rate(self.sample_rate)
        if not 1 <= self.jobs <= MOST_JOBS:
            raise InputError(f"--jobs is {self.jobs}. Give a whole number from 1 to {MOST_JOBS}.")
        if self.timeout is not None and not 0 < self.timeout < np.inf:
            raise InputError(f"The timeout is {self.timeout}. Give a number of seconds above 0.")


class Source(BaseModel):
    """Something that gives a track for a recording. A new kind implements `output`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: ClassVar[Literal["recordings", "static", "plugin", "model", "folder"]] = "plugin"
    """The label that results store."""
    generated: ClassVar[bool] = True
    bundled: ClassVar[bool] = False
    """Whether it comes with biasaudit, so that what it declares is known to be true and complete."""
    listens: ClassVar[bool] = True
    """Whether speech can change its motion, so that there is something to treat."""

    name: str
    layout: Layout = OPENFACE
    """What it declares. Its output's layout is that of the tracks."""
    gated: bool = True
    sample_rate: int | None = None
    """The rate of the audio that it is made for, if it declares one."""
    trained_on: frozenset[str] = frozenset()
    trained_on_audio: tuple[Path, ...] = ()
    audio_signatures: tuple[str, ...] = ()
    """Its training audio as files, and as a bundled model remembers it."""
    training: TrainingRecord | None = None
    mesh_fit: InstanceOf[MeshFit] | None = Field(default=None, exclude=True)
    """The source of an `Output` of meshes has this, and passes it on to any wrapper around it."""

    @abstractmethod
    def output(self, corpus: Corpus, recordings: Sequence[Recording], options: RunOptions) -> "Output":
        """The tracks of those `recordings` that it has one for. Most kinds return `collect(self, ...)`."""

    def may_have(self, ids: Set[str]) -> bool:
        """Whether it has a track for any of these, which may be recordings in a changed voice."""
        return False

    def check_takes(self, identity: Identity | None) -> None:
        """Refuse, before any long work, an identity that it cannot be given, or the lack of one."""

    def hears_at(self, options: RunOptions) -> int:
        """The sample rate of its audio. What it declares comes before what the options ask for."""
        return self.sample_rate or options.sample_rate or SAMPLE_RATE

    def forget(self) -> None:
        """Delete what an earlier run left to be resumed."""

    def seen_speakers(self, corpus: Corpus) -> frozenset[str]:
        """Those whose id it declares, and those with audio that it, or such a speaker, has too."""
        declared = set(map(fold, self.trained_on))
        named = frozenset(speaker for speaker in corpus.speakers if fold(speaker) in declared)
        known = [*self.audio_signatures, *recording_signatures(corpus.of(named).recordings)]
        for waveform in map(read_audio, self.trained_on_audio):
            known += signature(waveform, detect_speaking(waveform))
        return named | speakers_heard(known, [one for one in corpus.recordings if one.speaker not in named])


@dataclass(frozen=True, eq=False)
class Output:
    """What a source delivered, only resampled to 25 fps."""

    source: Source
    layout: Layout
    recordings: tuple[Recording, ...] = ()
    """Those that have a track."""
    track: Callable[[Recording], Track] = Recording.track
    digest: str = ""
    notes: tuple[Note, ...] = ()
    encoder: SpeechEncoder | None = None
    """The speech model whose features a generator used, if it used any."""
    unaudited: tuple[str, ...] = ()
    """What no probe sees: channels that some recorded tracks lack, or a generator's fields that vary."""
    left_out: Mapping[str, str] = field(default_factory=dict)
    """Why each field that is not behavior was left out, by its name."""
    trained_on: frozenset[str] = frozenset()
    """The speakers of the corpus that were left out because the source knows them."""
    swapped: Swapped | None = None
    """The utterances that it was also given in two voices. `track` serves those too."""
    rates: Mapping[str, float] = field(default_factory=dict)
    """By each recording's key, the frame rate at which its track was made."""
    sample_rate: int = SAMPLE_RATE
    """The rate at which the source heard the audio."""
    faceless: Mapping[str, float] = field(default_factory=dict)
    """By the key of each recording that came as a video, its share of pictures without a face."""
    faces: FaceOwners = "shared"

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def speakers(self) -> set[str]:
        return {recording.speaker for recording in self.recordings}

    @property
    def rate(self) -> float | None:
        """The usual frame rate of the tracks, as they were made."""
        return float(np.median([*self.rates.values()])) if self.rates else None

    def windows(self) -> Windows:
        """The windows of every track, with the conditions under which each was made."""
        heard = measured_audio(self.recordings, self.sample_rate) if self.source.generated else {}
        conditions = {
            each.id: {"frame_rate": self.rates.get(each.key, FPS), **heard.get(each.id, {})}
            for each in self.recordings
        }
        return replace(cut(self.recordings, self.track, self.layout), conditions=conditions, faces=self.faces)

    def joined(self, more: "Output") -> "Output":
        """With the tracks of a further run of the same source, on other recordings."""
        later = {each.key for each in more.recordings}
        return replace(
            self,
            layout=max(self.layout, more.layout, key=len),
            recordings=(*self.recordings, *more.recordings),
            track=lambda each: (more if each.key in later else self).track(each),
            unaudited=tuple(sorted({*self.unaudited, *more.unaudited})),
            rates={**self.rates, **more.rates},
            faceless={**self.faceless, **more.faceless},
        )

    def noting(self, code: str, text: str, ids: Iterable[str]) -> "Output":
        """With a note about these recordings, which is also logged, if there are any.

        Changed voices are only counted, since they are no recordings of the corpus.
        """
        if not (concerned := set(ids)):
            return self
        names = tuple(sorted(name for name in concerned if not name.startswith(PREFIX)))
        if changed := len(concerned) - len(names):
            text += f" That {'also ' if names else ''}concerns {counted(changed, 'changed voice')}."
        log.warning("%s: %s%s", self.name, text, f" ({len(names)}: {listing(names)})" if names else "")
        note = Note(code=code, text=text, count=len(names), recordings=names)
        return replace(self, notes=(*self.notes, note))


class Recorded(Source):
    """The corpus's own tracks."""

    kind = "recordings"
    generated = False
    gated: bool = False

    def output(self, corpus: Corpus, recordings: Sequence[Recording], options: RunOptions) -> Output:
        tracked = tuple(each for each in recordings if each.has_behavior)
        if VERTICES in corpus.layout.channels:
            return collect(self, ((each, Motion.of(each.track())) for each in tracked))
        facts = [each.facts for each in tracked if each.facts and each.facts.valid]
        present = {name for layout in {each.layout for each in facts} for name in layout.names}
        unaudited = tuple(sorted(present - {*corpus.layout.names}))
        left_out = {name: why for each in facts for name, why in each.reading.left_out.items()}
        rates = {each.key: each.facts.reading.rate for each in tracked if each.facts}
        return Output(self, corpus.layout, tracked, unaudited=unaudited, left_out=left_out, rates=rates)


def collect(source: Source, motions: Iterable[tuple[Recording, Motion]]) -> Output:
    """The output of at least one recording, held in a file if it is large.

    All tracks must have the same channels: leaving one out could hide a leak.
    """
    motions = iter(motions)
    first = list(islice(motions, 1))
    motions = chain(first, motions)
    if any(motion.vertices is not None for _, motion in first):
        motions, fit = reduced(motions, source.mesh_fit, generated=source.generated)
        source = source.model_copy(update={"mesh_fit": fit})
    places: dict[Recording, tuple[slice, np.ndarray]] = {}
    hashes: dict[str, str] = {}
    rates: dict[str, float] = {}
    faceless: dict[str, float] = {}
    notes, left_out, incomplete = defaultdict(list), dict[str, str](), []
    layout, used, unread = source.layout, np.zeros(0, bool), list[Unread]()
    with Spill(np.float32) as spill:
        for recording, motion in motions:
            if not places:
                layout, used = motion.layout, np.zeros(len(motion.layout), bool)
            if odd := set(motion.channels) ^ set(layout.names):
                raise InputError(
                    f"The tracks of {source.name} differ in their channels: only one of the recordings "
                    f"{next(iter(hashes))} and {recording.id} has {listing(sorted(odd))}. Give all the same."
                )
            values = motion.to(layout).values + np.float32(0)  # Without -0, which would change the hash.
            places[recording] = spill.append(values.ravel()), motion.valid
            used |= (filled := values.any(axis=0))
            # Without the columns of 0, so that a generator and its files for Greta have the same hash.
            hashes[recording.key] = cache.digest(
                np.array(layout.names)[filled], values[:, filled], motion.valid
            )
            left_out |= motion.left_out
            rates |= {recording.key: motion.rate} if motion.rate else {}
            if motion.faceless is not None:
                faceless[recording.key] = motion.faceless
            unread.append(motion.unread)
            if motion.left_out:
                incomplete.append(recording.id)
            odd_units = (
                {"output-units": ODD_UNITS} if motion.faceless is None and Extremes(motion).problems() else {}
            )
            for note in {**motion.notes, **odd_units}.items():
                notes[note].append(recording.id)
        stored = spill.array()
    kept = layout.select(_without_padding(layout, used, source.layout))
    by_id = {recording.key: place for recording, place in places.items()}

    def track(recording: Recording) -> Track:
        rows, valid = by_id[recording.key]
        return Track(stored[rows].reshape(len(valid), -1).copy(), valid.copy(), layout).to(kept)

    output = Output(
        source,
        kept,
        in_order(places),
        track,
        cache.digest(kept.names, hashes),
        left_out=left_out,
        unaudited=varying(unread),
        rates=rates,
        faceless=faceless,
    )
    if (seen := sorted({*map(round, rates.values())})) and seen[-1] > SAME_RATE * seen[0]:
        notes["mixed-frame-rates", f"The files differ in frame rate: about {listing(seen)} fps."] = [
            each.id for each in places if each.key in rates
        ]
    for (code, text), ids in notes.items():
        output = output.noting(code, text, ids)
    return output.noting("fields-left-out", left_out_text(left_out), incomplete)


def _without_padding(layout: Layout, used: np.ndarray, declared: Layout) -> list[str]:
    """A file for Greta has all its columns. Those that are undeclared and always 0 are no channels."""
    padding = {*COLUMNS} - {*declared.names}
    names = [name for name, is_used in zip(layout.names, used, strict=True) if is_used or name not in padding]
    return names or list(layout.names)
