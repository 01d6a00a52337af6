"""A corpus: recordings, their speakers and the speakers' labels."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from biasaudit.core import cache
from biasaudit.core.clock import FPS, SAMPLE_RATE
from biasaudit.core.errors import InputError, raise_problems
from biasaudit.core.results import Note
from biasaudit.core.tables import key
from biasaudit.corpus.arrays import recordings_from_arrays
from biasaudit.corpus.checks import label_problems
from biasaudit.corpus.describe import describe
from biasaudit.corpus.identities import Identity
from biasaudit.corpus.labels import Labels, intersect, read_labels
from biasaudit.corpus.recording import Recording
from biasaudit.motion.layout import OPENFACE, Layout
from biasaudit.motion.layout_files import LayoutLike, declare
from biasaudit.speech.features import DEFAULT_MODEL, LOGMEL

__all__ = ["Corpus", "Labels", "Recording"]


@dataclass(frozen=True)
class StandardPanel:
    """The standard voices that a corpus was read from."""

    version: int
    recordings: tuple[Recording, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Checked recordings, sorted by speaker and id. Get one from `read_manifest` or `from_arrays`."""

    recordings: tuple[Recording, ...]
    name: str
    simulated: bool = False
    attributes: tuple[str, ...] = ("gender",)
    """The label columns that the notes cover."""
    beyond_cap: frozenset[str] = field(default=frozenset(), kw_only=True)
    """The ids of the recordings that a cap on the audio left out."""
    reading_notes: tuple[Note, ...] = ()
    """What reading found that the recordings do not show."""
    panel: StandardPanel | None = None

    def __repr__(self) -> str:
        kind = "simulated " if self.simulated else ""
        return (
            f"<{kind}Corpus {self.name!r}: {len(self.recordings)} recordings, {len(self.speakers)} speakers>"
        )

    @cached_property
    def speakers(self) -> tuple[str, ...]:
        return tuple(sorted({recording.speaker for recording in self.recordings}))

    @cached_property
    def digest(self) -> str:
        """Stands for the content, ids, labels and splits, wherever the files lie."""
        return cache.digest(
            [(one.id, one.speaker, dict(one.columns), one.split, one.digest) for one in self.recordings]
        )

    @cached_property
    def layout(self) -> Layout:
        """The channels that all recorded tracks have; OpenFace's where there is no track."""
        layouts = dict.fromkeys(one.facts.layout for one in self.recordings if one.facts and one.facts.valid)
        return Layout.shared(*layouts) if layouts else OPENFACE

    @property
    def standard_voices(self) -> int | None:
        """The version of the standard voices, if the corpus holds all of them, uncut."""

        def content(recordings: Sequence[Recording]) -> list[object]:
            return [(one.id, one.speaker, one.columns, one.audio_digest) for one in recordings]

        if self.panel and content(self.panel.recordings) == content(self.recordings):
            return self.panel.version
        return None

    @property
    def files_as_speakers(self) -> bool:
        """Whether nothing says who speaks, as in a flat folder, so that each file counts as a person."""
        return len(self.recordings) > 1 and all(
            one.id == one.speaker and not one.columns for one in self.recordings
        )

    @property
    def default_speech_model(self) -> str:
        return LOGMEL if self.simulated else DEFAULT_MODEL

    def labels(self, attribute: str | Sequence[str] = "gender") -> Labels:
        """Each speaker's group in one column, or in the intersection of several."""
        names = list(dict.fromkeys(map(key, [attribute] if isinstance(attribute, str) else attribute)))
        if not names:
            raise InputError("No attribute was given. Name a label column, such as gender.")
        raise_problems("The corpus", label_problems(self.recordings, names))
        return intersect([read_labels(self.recordings, name)[0] for name in names])

    def speaker_columns(self) -> dict[str, dict[str, str]]:
        """The columns that hold one value for each speaker, with spellings merged and blanks left out."""
        names = dict.fromkeys(name for recording in self.recordings for name in recording.columns)
        found = (read_labels(self.recordings, name) for name in names if name != "text")
        return {labels.attribute: labels.group for labels, problems in found if labels.group and not problems}

    def of(self, speakers: Collection[str]) -> "Corpus":
        """The part of the corpus that these speakers recorded."""
        chosen = set(speakers)
        return replace(self, recordings=tuple(one for one in self.recordings if one.speaker in chosen))

    def with_identity(self, identity: Identity) -> "Corpus":
        """The same corpus, all of it to be animated as this identity."""
        return replace(self, recordings=tuple(one.with_identity(identity) for one in self.recordings))

    def notes(self) -> tuple[Note, ...]:
        """What was dropped, interpolated or assumed, and why."""
        return (*self.reading_notes, *describe(self.recordings, self.attributes))

    @classmethod
    def from_arrays(
        cls,
        *,
        speakers: Sequence[object],
        labels: Mapping[str, Any],
        tracks: Sequence[Any] | None = None,
        waveforms: Sequence[Any] | None = None,
        speaking: Sequence[Any] | None = None,
        ids: Sequence[object] | None = None,
        splits: Sequence[str | None] | None = None,
        fps: float = FPS,
        sample_rate: int = SAMPLE_RATE,
        channels: Sequence[str] | None = None,
        layout: LayoutLike | None = None,
        name: str = "arrays",
        simulated: bool = False,
    ) -> "Corpus":
        """A corpus in memory. Each sequence has one item for each recording, None where it lacks that part.

        Args:
            speakers: The speaker of each recording.
            labels: For each column, such as "gender", a label for each recording or a mapping by speaker.
            tracks: Arrays (rows, channels) at `fps`, DataFrames, or mappings of columns or of a body
                model's parameters. A row with a NaN is a failed frame.
            channels, layout: The columns of an array, by name or by layout. By default OpenFace's 28.
            waveforms: Arrays (samples,) or (samples, channels) at `sample_rate`.
            speaking: One bool for each frame at 25 fps. Absent, speech is detected in the waveform.
        """
        parts = {"tracks": tracks, "waveforms": waveforms, "speaking": speaking, "ids": ids, "splits": splits}
        declared = declare(layout or (None if channels is not None else OPENFACE.name), channels)
        recordings = recordings_from_arrays(speakers, labels, parts, fps, sample_rate, declared)
        return cls(in_order(recordings), name, simulated, tuple(map(key, labels)))


def in_order(recordings: Collection[Recording]) -> tuple[Recording, ...]:
    """Recordings by speaker and id, so that no result depends on the order of a manifest's rows."""
    return tuple(sorted(recordings, key=lambda recording: (recording.speaker, recording.id)))
