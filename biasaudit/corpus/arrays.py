"""Recordings from arrays in memory, read and checked like those in files."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from biasaudit.core.clock import FPS
from biasaudit.core.errors import InputError, listing, raise_problems
from biasaudit.core.tables import key, to_text
from biasaudit.corpus.checks import SPLITS, copy_problems, id_problems, layout_problems, split_problems
from biasaudit.corpus.recording import AudioFacts, Recording
from biasaudit.motion.layout_files import Declared
from biasaudit.motion.reading import read_object
from biasaudit.motion.timing import check_rate
from biasaudit.speech.audio import to_waveform


def recordings_from_arrays(
    speakers: Sequence[object],
    labels: Mapping[str, Any],
    parts: Mapping[str, Sequence[Any] | None],
    fps: float,
    sample_rate: int,
    declared: Declared,
) -> list[Recording]:
    """The recordings that `Corpus.from_arrays` describes."""
    check_rate(fps)
    people = [to_text(speaker) for speaker in speakers]
    if not people or not all(people):
        raise InputError("`speakers` is empty or has a blank. Give the speaker of each recording.")
    if not hasattr(labels, "items"):
        raise InputError('`labels` does not name its columns. Give a mapping, such as {"gender": [...]}.')
    lists = {name: [None] * len(people) if part is None else list(part) for name, part in parts.items()}
    columns = {key(name): _per_recording(column, people) for name, column in labels.items()}
    raise_problems(
        "The corpus",
        [
            f"`{name}` has {len(items)} items for {len(people)} recordings. Give one for each."
            for name, items in (*lists.items(), *columns.items())
            if len(items) != len(people)
        ],
    )
    named, recordings, problems = [], [], []
    for index, speaker in enumerate(people):
        part = {name: items[index] for name, items in lists.items()}
        recording = Recording(
            id=to_text(part["ids"]) or str(index).zfill(len(str(len(people) - 1))),
            speaker=speaker,
            columns={name: column[index] for name, column in columns.items()},
            split=to_text(part["splits"]).casefold() or None,
        )
        named.append(recording)
        if recording.split not in (None, *SPLITS):
            problems.append(
                f"Recording {recording.id} has the split {recording.split!r}. Use {listing(SPLITS)}."
            )
        try:
            recordings.append(_with_parts(recording, part, fps, sample_rate, declared))
        except InputError as error:
            problems.append(str(error))
    problems += id_problems(named) + split_problems(named)
    raise_problems("The corpus", problems + copy_problems(recordings) + layout_problems(recordings))
    return recordings


def _per_recording(column: Any, people: list[str]) -> list[str]:
    if not isinstance(column, Mapping):
        return [to_text(label) for label in column]
    by_speaker = {to_text(speaker): to_text(label) for speaker, label in column.items()}
    return [by_speaker.get(speaker, "") for speaker in people]


def _with_parts(
    recording: Recording, part: Mapping[str, Any], fps: float, rate: int, declared: Declared
) -> Recording:
    if part["waveforms"] is not None:
        read = partial(to_waveform, part["waveforms"], rate, f"The waveform of recording {recording.id}")
        recording = recording.with_audio(read(rate), AudioFacts.of(read()), rate)
    if part["tracks"] is not None:
        subject = f"The track of recording {recording.id}"
        track = read_object(subject, part["tracks"], declared, fps, recording.seconds)
        track.values.flags.writeable = track.valid.flags.writeable = False
        recording = recording.with_track(track)
    if part["speaking"] is None:
        return recording
    mask = np.asarray(part["speaking"])
    if mask.shape != (recording.frames or mask.size,) or not np.isin(mask, (0, 1)).all():
        raise InputError(
            f"`speaking` of recording {recording.id} has the shape {mask.shape} and the type {mask.dtype}. "
            f"Give {recording.frames} bools, one for each frame at {FPS} fps."
        )
    return recording.with_speaking(mask.astype(bool))
