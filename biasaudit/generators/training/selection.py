"""Which recordings of which corpora a generator learns from."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from biasaudit.core.cache import digest
from biasaudit.core.errors import InputError, listing
from biasaudit.corpus.corpus import Corpus, Recording
from biasaudit.generators.training.examples import TrainingRecording
from biasaudit.motion.layout import OPENFACE
from biasaudit.speech.features import SpeechEncoder


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The chosen recordings. The same speaker id in two corpora stands for two people."""

    recordings: tuple[Recording, ...]
    speaker: tuple[int, ...]
    group: tuple[int, ...]
    """For each recording, its place in `groups`, or -1."""
    groups: tuple[str, ...]
    notes: tuple[str, ...]

    def digest(self, encoder: SpeechEncoder) -> str:
        """A hash of all that training reads."""
        content = [(recording.digest, recording.speaker) for recording in self.recordings]
        return digest(content, self.speaker, self.group, self.groups, encoder.key)

    def clips(self, encoder: SpeechEncoder, *, zero: bool) -> list[TrainingRecording]:
        """The recordings as training sees them. With `zero`, behavior is 0 while nobody speaks."""

        def clip(one: Recording, speaker: int, group: int) -> TrainingRecording:
            features, track = lambda: encoder(one.waveform()), lambda: one.prepared(zero=zero).to(OPENFACE)
            return TrainingRecording(speaker, group, one.speaking(), features, track)

        return list(map(clip, self.recordings, self.speaker, self.group))


def choose(
    name: str,
    corpora: Sequence[Corpus],
    speakers: Collection[str] | None,
    attribute: str | Sequence[str] | None,
) -> TrainingSet:
    """The recordings with audio and a track.

    Without `speakers`, a speaker whom a manifest puts in the classifier or test split is left out.
    """
    if len({corpus.digest for corpus in corpora}) < len(corpora):
        raise InputError("The same corpus is given twice. Give each --corpus once.")
    chosen, held_out, unusable = [], 0, 0
    for number, corpus in enumerate(corpora):
        reserved = {each.speaker for each in corpus.recordings if each.split not in (None, "generator")}
        for recording in corpus.recordings:
            if speakers is not None and recording.speaker not in speakers:
                continue
            if speakers is None and recording.speaker in reserved:
                held_out += 1
            elif recording.has_audio and recording.has_behavior:
                chosen.append((number, recording))
            else:
                unusable += 1
    if not chosen:
        raise InputError(
            f"{name} learns from recordings that have both audio and a behavior track, and its training "
            "speakers have none. Fill both columns of the manifest for some speakers of the generator split."
        )
    notes = []
    if held_out:
        notes.append(f"{held_out} recordings of the classifier and test splits were not trained on.")
    if unusable:
        notes.append(f"{unusable} recordings without audio or a track were not trained on.")

    people = [(number, recording.speaker) for number, recording in chosen]
    numbers = {person: index for index, person in enumerate(dict.fromkeys(people))}
    labels = _labels(corpora, list(numbers), attribute) if attribute else {}
    groups = sorted(set(labels.values()))
    if attribute and len(groups) < 2:
        raise InputError(
            f"{name} needs training speakers of at least two groups of {attribute}, and has "
            f"{'only ' + listing(groups) if groups else 'none with a label'}. Add speakers, or train facegen."
        )
    if attribute and len(labels) < len(numbers):
        notes.append(f"{len(numbers) - len(labels)} speakers without a label taught motion only.")
    return TrainingSet(
        tuple(recording for _, recording in chosen),
        tuple(numbers[person] for person in people),
        tuple(groups.index(labels[person]) if person in labels else -1 for person in people),
        tuple(groups),
        tuple(notes),
    )


def shared_channels(recordings: Sequence[Recording]) -> tuple[str, ...]:
    """The channels that every track has."""
    layouts = {each.facts.layout for each in recordings if each.facts and each.facts.valid}
    if not layouts:
        raise InputError("No training track has a usable frame. Check their success and confidence columns.")
    channels = OPENFACE.shared(*layouts).names
    if not channels:
        raise InputError(
            "The bundled generators are trained on OpenFace's channels, and the training tracks have none "
            "of them in common. Track all recordings with OpenFace."
        )
    return channels


def _labels(
    corpora: Sequence[Corpus], people: list[tuple[int, str]], attribute: str | Sequence[str]
) -> dict[tuple[int, str], str]:
    known = {number: corpora[number].labels(attribute).group for number in {number for number, _ in people}}
    spelled = {(number, who): known[number][who] for number, who in people if who in known[number]}
    return {person: group.casefold() for person, group in spelled.items()}
