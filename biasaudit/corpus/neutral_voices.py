"""A corpus's recordings in the neutral voice."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from biasaudit.core import cache
from biasaudit.core.clock import FPS, SAMPLE_RATE
from biasaudit.core.parallel import each
from biasaudit.corpus.corpus import Corpus
from biasaudit.corpus.recording import AudioFacts, Recording
from biasaudit.speech.audio import sound_hash, wav_bytes
from biasaudit.speech.neutral.conversion import FULL_SCALE, VERSION, convert
from biasaudit.speech.neutral.speaker import Caveat, estimate_speaker

SHORT = 10 * FPS
"""Frames. A recording that is shorter says too little of a voice."""
SECONDS_WORTH_PROCESSES = 600


def sharing(recordings: Iterable[Recording]) -> list[list[Recording]]:
    """The recordings that share one estimate of the voice: each speaker's short ones, and any other alone.

    A recording in a changed voice is no longer its speaker's.
    """
    found = defaultdict(list)
    for one in recordings:
        shares = one.frames < SHORT and one.original is None
        found[shares, one.speaker if shares else one.id].append(one)
    return list(found.values())


def in_neutral_voice(
    recordings: Sequence[Recording], corpus: Corpus, rate: int
) -> list[tuple[Recording, Caveat | None]]:
    """Each recording with neutral audio, which is kept in the cache. All else stays the original's.

    The whole corpus serves the estimates, so that a recording sounds the same whichever others are asked for.
    """
    asked = {one.id for one in recordings}
    known = {one.id: one for one in (*corpus.recordings, *recordings) if one.has_audio}
    groups = [group for group in sharing(known.values()) if any(one.id in asked for one in group)]
    new = [group for group in groups if not cache.holds("voices", _key(group, rate), _render)]
    many = sum(one.frames for group in new for one in group) > SECONDS_WORTH_PROCESSES * FPS
    folders = each(partial(_converted, rate=rate), groups, "Neutral voice", processes=many)
    folder_of = {one.id: folder for group, folder in zip(groups, folders, strict=True) for one in group}
    return [_revoiced(one, folder_of[one.id]) for one in recordings]


def _converted(group: Sequence[Recording], rate: int) -> Path:
    return cache.entry("voices", _key(group, rate), partial(_render, group, rate))


def _key(group: Sequence[Recording], rate: int) -> object:
    return ["neutral", VERSION, rate, sorted(set(map(_stem, group)))]


def _render(group: Sequence[Recording], rate: int, folder: Path) -> None:
    distinct = sorted({_stem(one): one for one in group}.items())
    speaker = estimate_speaker((one.waveform(rate) for _, one in distinct), rate)
    for stem, one in distinct:
        sound = one.waveform(rate)
        about = [one.original or sound_hash(sound), speaker.caveat and speaker.caveat.name]
        (folder / f"{stem}.json").write_text(json.dumps(about))
        (folder / f"{stem}.wav").write_bytes(wav_bytes(convert(sound, rate, speaker) * FULL_SCALE, rate))


def _revoiced(recording: Recording, folder: Path) -> tuple[Recording, Caveat | None]:
    file = folder / f"{_stem(recording)}.wav"
    original, caveat = json.loads(file.with_suffix(".json").read_text())
    samples, digest = round((recording.seconds or 0) * SAMPLE_RATE), cache.digest(folder.name, file.name)
    facts = AudioFacts(recording.speaking(), recording.loudness(), samples, digest)
    return replace(recording.with_audio(file, facts), original=original), caveat and Caveat[caveat]


def _stem(recording: Recording) -> str:
    return cache.digest(recording.audio_digest)[:32]
