"""A part of a corpus, for a generator that is too slow to animate all of it."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import zip_longest

from biasaudit.core import cache
from biasaudit.core.clock import FPS
from biasaudit.core.errors import InputError
from biasaudit.core.groups import is_missing
from biasaudit.core.progress import log
from biasaudit.corpus.corpus import Corpus, Recording, in_order
from biasaudit.corpus.labels import read_labels

FEWEST_SHORTLISTED = 2000


def shortlisted(corpus: Corpus, minutes: float) -> Corpus:
    """The recordings among which `capped` chooses, enough for clips of one second.

    It needs no lengths, so the other files of a huge corpus are never opened.
    """
    if not minutes > 0:
        raise InputError(f"--max-minutes is {minutes:g}. Give a number of minutes above 0.")
    return _part(corpus, max(60 * minutes, FEWEST_SHORTLISTED), lambda _: 1, "looks at")


def capped(corpus: Corpus, minutes: float) -> Corpus:
    """At most `minutes` of whole recordings. The next one always goes to the speaker who has the least.

    The choice depends on the corpus alone. Where the minutes do not reach every speaker, the groups take
    turns. Recordings are never cut, since a generator may leak only late in a long one.
    """
    return _part(shortlisted(corpus, minutes), minutes * 60 * FPS, lambda each: each.frames, "keeps")


def _part(corpus: Corpus, room: float, size: Callable[[Recording], int], verb: str) -> Corpus:
    if sum(map(size, corpus.recordings)) <= room:
        return corpus
    waiting = defaultdict(list)
    for recording in sorted(corpus.recordings, key=lambda each: cache.digest(each.id)):
        waiting[recording.speaker].append(recording)
    queue = [(0, turn, speaker) for turn, speaker in enumerate(_in_turns(corpus))]
    kept: list[Recording] = []
    while queue:
        taken, turn, speaker = heapq.heappop(queue)
        if waiting[speaker] and size(recording := waiting[speaker].pop()) <= room:
            kept.append(recording)
            room -= size(recording)
            heapq.heappush(queue, (taken + size(recording), turn, speaker))
    if not kept:
        raise InputError(f"No recording of {corpus.name} fits into --max-minutes. Allow more.")
    left_out = corpus.beyond_cap | {each.id for each in {*corpus.recordings} - {*kept}}
    part = replace(corpus, recordings=in_order(_with_labels(kept, corpus)), beyond_cap=left_out)
    counts = len(kept), len(corpus.recordings), len(part.speakers), len(corpus.speakers)
    log.warning("--max-minutes %s %d of %d recordings, from %d of %d speakers.", verb, *counts)
    return part


def _in_turns(corpus: Corpus) -> list[str]:
    """The speakers, one of each group at a time, and then those who have no label."""
    columns = [read_labels(corpus.recordings, name)[0].group for name in corpus.attributes]
    by_group = defaultdict(list)
    for speaker in sorted(corpus.speakers, key=cache.digest):
        by_group[tuple(column.get(speaker) for column in columns)].append(speaker)
    unlabelled = by_group.pop((None,) * len(columns), [])
    return [who for turn in zip_longest(*by_group.values()) for who in turn if who is not None] + unlabelled


def _with_labels(kept: Sequence[Recording], corpus: Corpus) -> list[Recording]:
    """One row is enough to give a speaker's label or split, and it may be one that was left out."""
    whole = corpus.of({each.speaker for each in kept})
    known = whole.speaker_columns()
    splits = {each.speaker: each.split for each in whole.recordings if each.split}

    def filled(one: Recording) -> Recording:
        blank = (name for name in known if is_missing(one.columns.get(name, "")))
        labels = {name: known[name][one.speaker] for name in blank if one.speaker in known[name]}
        return replace(one, columns={**one.columns, **labels}, split=splits.get(one.speaker))

    return list(map(filled, kept))
