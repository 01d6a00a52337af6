"""The letters that are said in a sample of a corpus. Motion is scored against them by lip reading."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple, TypeVar

import numpy as np

from biasaudit.core import cache
from biasaudit.core.clock import FPS, SAMPLES_PER_FRAME
from biasaudit.core.errors import InputError
from biasaudit.core.progress import log, steps
from biasaudit.core.results import NotApplicable
from biasaudit.corpus.recording import Recording
from biasaudit.speech.letters import LetterFinder, Letters

MINUTES = 2.0
"""Of audio in the sample, by default. The recognizer takes up to a fifth as long, on two cores."""
LONGEST, SHORTEST = 4 * FPS, FPS // 2
"""Frames in an excerpt."""
PAUSE = 5
"""Frames that an excerpt keeps before and after its speech."""
_COMMON_WORDS = """
THE OF AND TO IT IS THAT WAS HE SHE THEY WE YOU HIS HER YOUR MY THEIR OUR HIM THEM
FOR WITH AT BY FROM ON AS BUT OR IF NOT BE BEEN ARE WERE HAVE HAS HAD WILL WOULD CAN COULD
THIS THERE WHICH WHAT WHEN WHERE WHO HOW ALL ONE
"""
LEAST_COMMON = 0.2
"""Those words are about two fifths of what is heard in English, and at most an eighth in other languages."""
CONFIDENT = 0.96
"""English that lacks them, such as a list of words, is known by the recognizer's mean confidence. That alone
would not do: it is as confident in Spanish as in English with an accent."""
FEWEST_WORDS = 50
T = TypeVar("T")


class Excerpt(NamedTuple):
    """The frames from `start` up to `stop` of a recording."""

    recording: Recording
    start: int
    stop: int


def sample_letters(
    recordings: Sequence[Recording],
    labels: Mapping[str, str],
    seconds: float = 60 * MINUTES,
    device: str = "auto",
) -> Letters | NotApplicable:
    """The letters in about `seconds` of these recordings, or the reason why there are none.

    The sample depends on no seed, and each excerpt is cached, so the recognizer hears a corpus once.
    """
    excerpts = sample_excerpts(recordings, labels, seconds)
    finder = LetterFinder(device)
    try:
        found = [_letters_in(each, finder) for each in steps(excerpts, "Letters found", len(excerpts))]
    except InputError as error:
        log.warning("Lip reading is left out. %s", error)
        return NotApplicable(
            not_applicable=f"The speech model {finder.model} could not be fetched or loaded."
        )
    counts = [len(each["letter"]) for each in found]
    if not sum(counts):
        return NotApplicable(not_applicable="Lip reading takes audio with words in it, and none were found.")
    joined = {name: np.concatenate([each[name] for each in found]) for name in found[0]}
    # A group that speaks another language would seem to get worse lips, so each is checked too.
    group = np.repeat([labels.get(each.recording.speaker, "") for each in excerpts], counts)
    large = [
        group == name for name in set(group) if (joined["letter"][group == name] == "|").sum() >= FEWEST_WORDS
    ]
    if not all(
        _is_english(joined["letter"][some], joined["confidence"][some]) for some in [slice(None), *large]
    ):
        return NotApplicable(
            not_applicable="Lip reading needs English speech, from every group, and did not recognize it."
        )
    return Letters(
        speaker=np.repeat([each.recording.speaker for each in excerpts], counts),
        recording=np.repeat([each.recording.id for each in excerpts], counts),
        frame=joined["frame"] + np.repeat([each.start for each in excerpts], counts),
        letter=joined["letter"],
    )


def _is_english(letter: np.ndarray, confidence: np.ndarray) -> bool:
    common = np.isin("".join(letter).replace("|", " ").split(), _COMMON_WORDS.split())
    return bool(
        len(common) and (common.mean() >= LEAST_COMMON or confidence[letter != "|"].mean() >= CONFIDENT)
    )


def sample_excerpts(
    recordings: Sequence[Recording], labels: Mapping[str, str], seconds: float
) -> list[Excerpt]:
    """Excerpts that add up to `seconds`. The groups take turns, and so do the speakers within a group."""
    with_audio = [each for each in recordings if each.has_audio]
    shuffled = sorted(with_audio, key=lambda each: each.audio_digest or "")
    excerpts = _in_turns(
        [part for each in shuffled for part in _excerpts(each)], lambda each: each.recording.id
    )
    excerpts = _in_turns(excerpts, lambda each: each.recording.speaker)
    excerpts = _in_turns(excerpts, lambda each: labels.get(each.recording.speaker, ""))
    ends = np.cumsum([each.stop - each.start for each in excerpts])
    return excerpts[: np.searchsorted(ends, seconds * FPS, side="right")]


def _in_turns(items: Iterable[T], owner: Callable[[T], str]) -> list[T]:
    """Round robin: the first item of every owner, then the second, and so on."""
    owned = defaultdict(list)
    for item in items:
        owned[owner(item)].append(item)
    return [item for turn in zip_longest(*owned.values()) for item in turn if item is not None]


def _excerpts(recording: Recording) -> list[Excerpt]:
    """The recording in pieces, each of which starts and ends near speech."""
    spoken, excerpts, stop = np.flatnonzero(recording.speaking()), [], 0
    while len(spoken):
        start = max(int(spoken[0]) - PAUSE, stop)
        inside, spoken = np.split(spoken, [np.searchsorted(spoken, start + LONGEST)])
        stop = min(int(inside[-1]) + 1 + PAUSE, start + LONGEST, recording.frames)
        if len(inside) >= SHORTEST:
            excerpts.append(Excerpt(recording, start, stop))
    return excerpts


def _letters_in(excerpt: Excerpt, finder: LetterFinder) -> dict[str, np.ndarray]:
    recording, start, stop = excerpt
    return cache.arrays(
        "letters",
        [finder.model, recording.audio_digest, start, stop],
        lambda: finder(recording.waveform()[start * SAMPLES_PER_FRAME : stop * SAMPLES_PER_FRAME]),
    )
