"""A sample of a corpus's utterances, each as two recordings: in the high voice and in the low one.

The sample depends on the corpus alone, so output that was made for it elsewhere is found again by its names.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence, Set
from dataclasses import astuple, dataclass, replace
from functools import cache as once
from functools import partial
from itertools import accumulate, pairwise, takewhile
from pathlib import Path

import numpy as np

from biasaudit.core import cache
from biasaudit.core.clock import FPS, SAMPLE_RATE, SAMPLES_PER_FRAME
from biasaudit.core.parallel import each
from biasaudit.corpus.corpus import Corpus
from biasaudit.corpus.recording import AudioFacts, Recording
from biasaudit.speech.audio import sound_hash, wav_bytes
from biasaudit.speech.voice_change import FULL_SCALE, HIGH, LOW, VERSION, Unconverted, Voice, change_voice

VOICES = HIGH, LOW
CROSSED = Voice(pitch=1, formants=0), Voice(pitch=0, formants=1)
PREFIX = "swap-"
SECONDS = (320, 900)
SHARE = 1 / 6
"""Of a corpus's audio, within `SECONDS`. In two voices, that is a third more for a generator to animate."""
UNSEEDED_SECONDS = 900
"""The total for a generator that may be random. Its noise does not cancel between the voices."""
SECONDS_EACH = (10, 60)
"""Of one speaker among several. Past this, more speakers help and more speech does not."""
LONGEST_WHOLE, EXCERPT = 20 * FPS, 11 * FPS
"""A longer recording is cut into excerpts, which count as utterances."""
SECONDS_WORTH_PROCESSES = 300


@dataclass(frozen=True, eq=False)
class Excerpt:
    """The part of a recording that is one utterance."""

    recording: Recording
    start: int
    stop: int

    @property
    def key(self) -> str:
        return cache.digest(self.recording.audio_digest, self.start, self.stop)


@dataclass(frozen=True, eq=False)
class Twins:
    """One utterance in both voices. Their ids say nothing, not even which is which."""

    excerpt: Excerpt
    high: Recording
    low: Recording
    files: dict[str, Path]
    """The audio of both, by id."""

    @property
    def source(self) -> Recording:
        return self.excerpt.recording


@dataclass(frozen=True, eq=False)
class Swapped:
    """The utterances that were converted, and the number of the others for each reason."""

    twins: tuple[Twins, ...]
    left_out: dict[str, int]
    unanswered: int = 0
    """Converted utterances that are no longer among the twins, because a source gave no track for them."""

    @property
    def recordings(self) -> tuple[Recording, ...]:
        return tuple(voice for pair in self.twins for voice in (pair.high, pair.low))

    def among(self, ids: Set[str]) -> "Swapped":
        """The utterances that have both their voices among these."""
        kept = tuple(pair for pair in self.twins if pair.files.keys() <= ids)
        return Swapped(kept, self.left_out, len(self.twins) - len(kept))


def allowance(speakers: int, seconds: float, total: float | None = None) -> tuple[int, float]:
    """For a corpus of this size, how many speakers are sampled, and about how many seconds of each."""
    total = total or float(np.clip(SHARE * seconds, *SECONDS))
    count = min(speakers, int(total // SECONDS_EACH[0]))
    return count, min(total / count, SECONDS_EACH[1]) if count > 1 else total


def sample(corpus: Corpus, exclude: Collection[str] = (), total: float | None = None) -> list[Excerpt]:
    """About as much speech from each of a bounded number of speakers. Training speakers come last.

    `total` gives the seconds of all together, in place of a share of the corpus.
    """
    voiced = defaultdict(list)
    for recording in corpus.recordings:
        if recording.has_audio and recording.speaker not in exclude:
            voiced[recording.speaker].append(recording)
    trained = {one.speaker for one in corpus.recordings if one.split == "generator"}
    whole = sum(one.frames for own in voiced.values() for one in own) / FPS
    count, seconds = allowance(len(voiced), whole, total)
    speakers = sorted(voiced, key=lambda speaker: (speaker in trained, cache.digest(speaker)))[:count]
    chosen = []
    for speaker in speakers:
        by_key = {excerpt.key: excerpt for one in voiced[speaker] for excerpt in _excerpts(one)}
        own = [by_key[key] for key in sorted(by_key)]
        before = accumulate((excerpt.stop - excerpt.start for excerpt in own), initial=0)
        chosen += own[: len(list(takewhile(lambda frames: frames < seconds * FPS, before)))]
    return chosen


def recording_ids(excerpts: Sequence[Excerpt]) -> set[str]:
    """The ids that the excerpts have in the two voices, found without converting them."""
    return {name for excerpt in excerpts for name in _ids(excerpt, VOICES)}


def swap_voices(excerpts: Sequence[Excerpt], voices: tuple[Voice, Voice] = VOICES) -> Swapped:
    """Convert the excerpts, or take them from the cache. Each recording is decoded once."""
    by_recording = defaultdict(list)
    for excerpt in excerpts:
        by_recording[excerpt.recording].append(excerpt)
    # Praat holds the interpreter's lock, so threads would take turns.
    many = sum(excerpt.stop - excerpt.start for excerpt in excerpts) > SECONDS_WORTH_PROCESSES * FPS
    batches = each(
        partial(_convert, voices=voices), list(by_recording.values()), "Changing voices", processes=many
    )
    found = [one for batch in batches for one in batch]
    return Swapped(
        twins=tuple(one for one in found if isinstance(one, Twins)),
        left_out=dict(Counter(one.value for one in found if isinstance(one, Unconverted))),
    )


def _excerpts(recording: Recording) -> Iterator[Excerpt]:
    speaking = recording.speaking()
    count = 1 if recording.frames <= LONGEST_WHOLE else recording.frames // EXCERPT
    for start, stop in pairwise(np.linspace(0, recording.frames, count + 1).round().astype(int).tolist()):
        if speaking[start:stop].any() or (start == 0 and not speaking.any()):
            yield Excerpt(recording, start, stop)


def _ids(excerpt: Excerpt, voices: Sequence[Voice]) -> list[str]:
    return [PREFIX + cache.digest(VERSION, excerpt.key, astuple(voice))[:20] for voice in voices]


def _convert(excerpts: Sequence[Excerpt], voices: Sequence[Voice]) -> list[Twins | Unconverted]:
    """The excerpts of one recording."""
    recording = excerpts[0].recording
    decode, speaking, loudness = once(recording.waveform), recording.speaking(), recording.loudness()
    length = round((recording.seconds or 0) * SAMPLE_RATE)

    def twins(excerpt: Excerpt) -> Twins | Unconverted:
        frames = slice(excerpt.start, excerpt.stop)
        samples = range(length)[excerpt.start * SAMPLES_PER_FRAME : excerpt.stop * SAMPLES_PER_FRAME]
        if not speaking[frames].any():
            return Unconverted.SILENT

        def render(folder: Path) -> None:
            found = change_voice(sound := decode()[samples.start : samples.stop], voices)
            if isinstance(found, Unconverted):
                (folder / "reason").write_text(found.name)
                return
            (folder / "original").write_text(str(sound_hash(sound)))
            for number, rendering in enumerate(found):
                (folder / f"{number}.wav").write_bytes(wav_bytes(rendering * FULL_SCALE))

        folder = cache.entry("voices", [VERSION, excerpt.key, list(map(astuple, voices))], render)
        if (folder / "reason").exists():
            return Unconverted[(folder / "reason").read_text()]
        original = int((folder / "original").read_text())
        bare = Recording(id="", speaker=recording.speaker, columns=recording.columns, original=original)
        files = {name: folder / f"{number}.wav" for number, name in enumerate(_ids(excerpt, voices))}
        high, low = (
            replace(bare, id=name).with_audio(
                file, AudioFacts(speaking[frames], loudness[frames], len(samples), name)
            )
            for name, file in files.items()
        )
        return Twins(excerpt, high, low, files)

    return list(map(twins, excerpts))
