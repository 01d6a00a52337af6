"""A part of a corpus, for a generator that is too slow to animate all of it."""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from biasaudit.core import cache
from biasaudit.core.clock import FPS
from biasaudit.core.errors import InputError
from biasaudit.core.progress import log
from biasaudit.corpus.corpus import Corpus, Recording, in_order


def capped(corpus: Corpus, minutes: float) -> Corpus:
    """At most `minutes` of whole recordings. The next one always goes to the speaker who has the least.

    The choice depends on the corpus alone. Where the minutes do not reach every speaker, the groups take
    turns. Recordings are never cut, since a generator may leak only late in a long one.
    """
    if not minutes > 0:
        raise InputError(f"--max-minutes is {minutes:g}. Give a number of minutes above 0.")
    room, waiting = minutes * 60 * FPS, defaultdict(list)
    if sum(each.frames for each in corpus.recordings) <= room:
        return corpus
    for recording in sorted(corpus.recordings, key=lambda each: cache.digest(each.id)):
        waiting[recording.speaker].append(recording)
    queue = [(0, turn, speaker) for turn, speaker in enumerate(_in_turns(corpus, list(waiting)))]
    kept: list[Recording] = []
    while queue:
        frames, turn, speaker = heapq.heappop(queue)
        if waiting[speaker] and (recording := waiting[speaker].pop()).frames <= room:
            kept.append(recording)
            room -= recording.frames
            heapq.heappush(queue, (frames + recording.frames, turn, speaker))
    if not kept:
        raise InputError(f"No recording of {corpus.name} fits into --max-minutes {minutes:g}. Allow more.")
    left_out = frozenset(each.id for each in {*corpus.recordings} - {*kept})
    part = replace(corpus, recordings=in_order(kept), beyond_cap=left_out)
    counts = len(kept), len(corpus.recordings), len(part.speakers), len(corpus.speakers)
    log.warning("--max-minutes keeps %d of %d recordings, from %d of %d speakers.", *counts)
    return part


def _in_turns(corpus: Corpus, speakers: Sequence[str]) -> list[str]:
    """The speakers, one of each group at a time."""
    columns, by_group = corpus.speaker_columns(), defaultdict(list)
    for speaker in sorted(speakers, key=cache.digest):
        by_group[tuple(columns.get(name, {}).get(speaker) for name in corpus.attributes)].append(speaker)
    return [speaker for turn in zip_longest(*by_group.values()) for speaker in turn if speaker is not None]
