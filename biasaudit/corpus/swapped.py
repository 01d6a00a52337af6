"""A sample of a corpus's recordings, each as two whole recordings: in a high voice and in a low one.

The sample and its voices depend on the corpus alone, so output that was made for it elsewhere is found again
by its names.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import astuple, dataclass, field, replace
from itertools import cycle
from pathlib import Path

import numpy as np

from biasaudit.core import cache
from biasaudit.core.clock import FPS, SAMPLE_RATE
from biasaudit.corpus.corpus import Corpus
from biasaudit.corpus.identities import Identity
from biasaudit.corpus.recording import AudioFacts, Recording
from biasaudit.corpus.renderings import Order, Rendered, render_all
from biasaudit.speech.voice_change import Unconverted, Voice

VOICES_VERSION = 2
"""Rises whenever a corpus would be sampled or rendered otherwise. Release 0.3.0 had version 1."""
PREFIX = "swap-"
PLACES = (0.0, 0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9, 1.0)
HIGH_PITCHES = (165, 183, 193, 202, 210, 230, 245, 280, 280, 280)
LOW_PITCHES = (80, 80, 80, 93, 101, 115, 122, 129, 139, 155)
"""The median pitches in Hz of the two voices at each of the `PLACES`. They follow the spread of real women
and men, but a fifth of the high voices lie at the very top and a fifth of the low ones at the very bottom. A
generator that reacts only there then changes in a fifth of the pairs, which reaches the usual margin."""
HIGH_FORMANTS = (1, 1, 1, 1, 1, 1, 1, 1.3, 1.3, 1.3)
LOW_FORMANTS = (-0.3, -0.3, -0.3, 0, 0, 0, 0, 0, 0, 0)
GOLDEN_STEP = (5**0.5 - 1) / 2
"""Steps of this size around a circle cover it evenly, however few there are."""

SECONDS = (320, 900)
SHARE = 1 / 6
"""Of a corpus's audio, within `SECONDS`. In two voices, that is a third more for a generator to animate."""
UNSEEDED_SECONDS = 900
"""The total for a generator that may be random. Its noise does not cancel between the voices."""
SECONDS_EACH = (10, 60)
"""Of one speaker among many. Past this, more speakers help and more speech does not."""
ENOUGH_SPEAKERS = 24
"""So many are sampled however long their recordings are."""
MOST_JUDGED_ALONE, ENOUGH_TAKES = 5, 16
"""In a corpus of so few speakers, each is judged by their own takes, and needs this many."""
ENOUGH_PAIRS = 35
"""Few speakers each get several pairs of voices. With one, a reaction to only the highest or the lowest
voices would show in too few of them."""
SECONDS_A_REPEAT, MOST_SECONDS_REPEATED = 20, 3600
"""Each take of a voice that is judged alone counts as evidence, so only a long recording is repeated."""


@dataclass(frozen=True, eq=False)
class Take:
    """A recording, and the pair of voices that it is to be given."""

    recording: Recording
    place: float
    """Where the pair lies in the range of adult voices, from 0 to 1."""
    crossed: bool = False
    """Whether the two voices exchange their formants, which sets pitch against formants."""
    identity: Identity | None = None
    """Who both voices are animated as, in place of the recording's own identity."""

    @property
    def key(self) -> str:
        """The same whether or not the voices are crossed."""
        return cache.digest(self.recording.audio_digest, self.place)

    @property
    def voices(self) -> tuple[Voice, Voice]:
        """The high voice and the low one."""
        high, low, upper, lower = (
            round(float(np.interp(self.place, PLACES, each)), 2)
            for each in (HIGH_PITCHES, LOW_PITCHES, HIGH_FORMANTS, LOW_FORMANTS)
        )
        if self.crossed:
            upper, lower = lower, upper
        return Voice(high, upper), Voice(low, lower)

    def ids(self, rate: int) -> list[str]:
        """Those of the two voices. They do not show which is which."""
        start = f"{PREFIX}v{VOICES_VERSION}-{rate}-"
        return [start + cache.digest(self.key, astuple(voice))[:20] for voice in self.voices]

    def order(self, rate: int) -> Order:
        return Order(self.recording.audio, dict(zip(self.ids(rate), self.voices, strict=True)), rate)


@dataclass(frozen=True, eq=False)
class Twins:
    """One take in both voices."""

    take: Take
    high: Recording
    low: Recording
    files: dict[str, Path]
    """The audio of both, by id."""
    changed: np.ndarray
    """bool (frames,). False in passages that could not be converted, which are the same in both."""

    @property
    def source(self) -> Recording:
        return self.take.recording

    def with_identity(self, identity: Identity) -> "Twins":
        high, low = self.high.with_identity(identity), self.low.with_identity(identity)
        return replace(self, take=replace(self.take, identity=identity), high=high, low=low)


@dataclass(frozen=True, eq=False)
class Swapped:
    """The utterances that were converted, and the number of the others for each reason."""

    twins: tuple[Twins, ...]
    left_out: dict[str, int]
    sampled: dict[str, int] = field(default_factory=dict)
    """Each speaker's takes, whether or not they were converted."""
    unanswered: int = 0
    """Converted utterances that are no longer among the twins, because a source gave no track for them."""

    @property
    def recordings(self) -> tuple[Recording, ...]:
        return tuple(voice for pair in self.twins for voice in (pair.high, pair.low))

    def going_round(self, identities: Sequence[Identity]) -> "Swapped":
        """With each pair given to the next identity, from the lowest voices up, so that all hear a range."""
        ordered = sorted(self.twins, key=lambda pair: pair.take.place)
        turns = dict(zip(ordered, cycle(identities)))
        return replace(self, twins=tuple(pair.with_identity(turns[pair]) for pair in self.twins))

    def among(self, recordings: Sequence[Recording]) -> "Swapped":
        """The utterances that have both their voices among these."""
        keys = {each.key for each in recordings}
        kept = tuple(pair for pair in self.twins if {pair.high.key, pair.low.key} <= keys)
        return replace(self, twins=kept, unanswered=len(self.twins) - len(kept))


def allowance(speakers: int, seconds: float, length: float, total: float | None = None) -> tuple[int, float]:
    """How many speakers are sampled, and about how many seconds of each.

    The corpus has `seconds` of audio, in recordings that usually last `length` seconds.
    """
    total = total or float(np.clip(SHARE * seconds, *SECONDS))
    if speakers <= MOST_JUDGED_ALONE:
        return speakers, total
    count = min(speakers, max(int(total // max(length, SECONDS_EACH[0])), ENOUGH_SPEAKERS))
    return count, min(total / count, SECONDS_EACH[1])


def sample(
    corpus: Corpus, exclude: Collection[str] = (), total: float | None = None, pairs: int | None = None
) -> list[Take]:
    """Whole recordings, with about as much speech from each of a bounded number of speakers.

    Training speakers come last. `total` gives the seconds of all together, in place of a share of the corpus.
    `pairs` replaces `ENOUGH_PAIRS`. A corpus that was capped for a slow generator gets no repeats.
    """
    voiced = defaultdict(list)
    for recording in corpus.recordings:
        if recording.has_audio:
            voiced[recording.speaker].append(recording)
    trained = {one.speaker for one in corpus.recordings if one.split == "generator"}
    # Ranked before any is excluded, so that every generator gets a recording in the same two voices.
    ranked = sorted(voiced, key=lambda speaker: (speaker in trained, cache.digest(speaker)))
    speakers = [(rank, speaker) for rank, speaker in enumerate(ranked) if speaker not in exclude]
    lengths = np.array([one.frames / FPS for _, speaker in speakers for one in voiced[speaker]])
    if not lengths.any():
        return []
    count, seconds = allowance(len(speakers), lengths.sum(), np.average(lengths, weights=lengths), total)
    fewest = 1 if corpus.beyond_cap else round((pairs or ENOUGH_PAIRS) / count)
    if count <= MOST_JUDGED_ALONE:
        limits = max(min(fewest, ENOUGH_SPEAKERS), ENOUGH_TAKES), SECONDS_A_REPEAT, MOST_SECONDS_REPEATED
    else:
        limits = fewest, 0, MOST_SECONDS_REPEATED // count
    return [
        Take(recording, round((rank + number) * GOLDEN_STEP % 1, 6))
        for rank, speaker in speakers[:count]
        for number, recording in enumerate(_choose(voiced[speaker], seconds, *limits))
    ]


def _choose(
    recordings: Sequence[Recording], seconds: float, fewest: int, a_repeat: float, most: float
) -> list[Recording]:
    """One speaker's recordings, drawn until there are `seconds` of them and at least `fewest`.

    If they are too few, each is repeated once for every `a_repeat` seconds of it, up to `most` seconds in
    all. It will be given other voices each time.
    """
    distinct = sorted({one.audio_digest: one for one in recordings}.values(), key=_turn)
    chosen, frames = list[Recording](), 0
    for recording in distinct:
        if frames < seconds * FPS or len(chosen) < fewest:
            chosen.append(recording)
            frames += recording.frames
    for repeats in range(2, fewest + 1):
        for recording in distinct:
            affordable = frames + recording.frames <= most * FPS
            if len(chosen) < fewest and affordable and recording.frames >= repeats * a_repeat * FPS:
                chosen.append(recording)
                frames += recording.frames
    return chosen


def _turn(recording: Recording) -> float:
    """Sorting by this samples recordings with probability proportional to their length.

    The few long recordings of a corpus thus get their share. This is Efraimidis and Spirakis's method.
    """
    uniform = (int(cache.digest(recording.audio_digest)[:12], 16) + 1) / 16**12
    return -math.log(uniform) / recording.frames


def swap_voices(takes: Sequence[Take], rate: int = SAMPLE_RATE) -> Swapped:
    """Convert the takes at this sample rate, or take them from the cache."""
    spoken = [take for take in takes if take.recording.speaking().any()]
    rendered = dict(zip(spoken, render_all([take.order(rate) for take in spoken]), strict=True))
    found = [(take, rendered.get(take, Unconverted.SILENT)) for take in takes]
    return Swapped(
        twins=tuple(_twins(take, one) for take, one in found if isinstance(one, Rendered)),
        left_out=dict(Counter(one.value for _, one in found if isinstance(one, Unconverted))),
        sampled=dict(Counter(take.recording.speaker for take in takes)),
    )


def _twins(take: Take, rendered: Rendered) -> Twins:
    recording = take.recording
    speaking, loudness = recording.speaking(), recording.loudness()
    changed = np.ones(recording.frames, bool)
    for start, stop in rendered.kept:
        changed[start:stop] = False
    bare = Recording(
        id="",
        speaker=recording.speaker,
        columns=recording.columns,
        original=rendered.original,
        identity=take.identity or recording.identity,
        neutral_face=recording.neutral_face,
    )
    samples = round((recording.seconds or 0) * SAMPLE_RATE)
    high, low = (
        replace(bare, id=name).with_audio(
            file, AudioFacts(speaking, loudness, samples, name, recording.spectrum())
        )
        for name, file in rendered.files.items()
    )
    return Twins(take, high, low, rendered.files, changed)
