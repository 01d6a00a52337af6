"""The voice swap in an audit: which voices a source gets, its verdict, and what limits that."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import bdtr

from biasaudit.auditing import faces
from biasaudit.auditing.coverage import has_data, unread
from biasaudit.auditing.memo import remember
from biasaudit.auditing.motion_findings import motion_findings
from biasaudit.auditing.playback import Faces
from biasaudit.auditing.pseudonyms import Pseudonyms
from biasaudit.auditing.settings import AuditSettings
from biasaudit.core.clock import FPS, SAMPLE_RATE
from biasaudit.core.results import Finding, blocking, warning
from biasaudit.corpus.corpus import Corpus, Recording
from biasaudit.corpus.swapped import (
    MOST_JUDGED_ALONE,
    UNSEEDED_SECONDS,
    VOICES_VERSION,
    Swapped,
    Take,
    sample,
    swap_voices,
)
from biasaudit.corpus.windows import cut
from biasaudit.generators.generator import Generator
from biasaudit.generators.source import Output, Source
from biasaudit.measures.quality import quality
from biasaudit.measures.swap.assessment import NO_MOTION, assess_swap
from biasaudit.measures.swap.drivers import pitch_share
from biasaudit.measures.swap.results import Swap, Unit
from biasaudit.motion.layout import Layout
from biasaudit.motion.track import Track
from biasaudit.motion.windows import Windows

MOST_PLAYED = 2
MOST_CROSSED = 16
NOTABLE_SHARE = 0.1
"""Of the utterances. To leave out more is a finding."""
LOPSIDED = 0.01
"""The p-value under which gaps are taken to follow the voice."""


def takes_for(source: Source, corpus: Corpus, trained_on: Collection[str]) -> list[Take]:
    """The utterances that a source is asked for in both voices. None, if it cannot answer."""
    if isinstance(source, Generator):
        return sample(corpus, trained_on, None if source.seeded else UNSEEDED_SECONDS)
    # Finished tracks were made for the sample that `swap` wrote, which knew of no training speakers.
    written = [
        each for each in sample(corpus, total=UNSEEDED_SECONDS) if each.recording.speaker not in trained_on
    ]
    if len({each.recording.speaker for each in written}) <= MOST_JUDGED_ALONE < len(corpus.speakers):
        # Each take now counts as evidence, which the repeats of a recording are not.
        written = list({each.recording: each for each in reversed(written)}.values())[::-1]
    ids = {name for take in written for name in take.ids(source.sample_rate or SAMPLE_RATE)}
    return written if source.may_have(ids) else []


def to_vet(output: Output) -> Output:
    """The output whose quality is checked: that for the low voice, if there is none for the corpus's own."""
    if output.recordings or not output.swapped:
        return output
    return replace(output, recordings=tuple(pair.low for pair in output.swapped.twins))


def judge_swap(output: Output, settings: AuditSettings, names: Pseudonyms, correction: float) -> Swap | None:
    """The verdict, if the source was given changed voices."""
    if not (swapped := output.swapped):
        return None
    found = remember(
        assess_swap,
        *twin_windows(swapped, output.track, output.layout),
        margin=settings.margin,
        seed=settings.seed,
        left_out=swapped.left_out | {NO_MOTION: swapped.unanswered},
        sampled=swapped.sampled,
        unaudited=unread(output),
        correction=correction,
    )
    return found.model_copy(update={"voices_version": VOICES_VERSION} | _named(found, names))


def with_driver(found: Swap, output: Output, corpus: Corpus, settings: AuditSettings) -> Swap:
    """A leak gets the share of its change that pitch drives, for which the generator runs again."""
    source, swapped = output.source, output.swapped
    if not (swapped and found.verdict == "leak" and isinstance(source, Generator)):
        return found
    crossed = partial(_crossed, source, crossed_takes(swapped, found.unit), corpus, settings)
    share = pitch_share(*twin_windows(swapped, output.track, output.layout), crossed, found.unit)
    return found.model_copy(update={"pitch_share": share})


def _named(found: Swap, names: Pseudonyms) -> dict[str, object]:
    """The fields that name speakers, under the names that the report shows."""
    if found.unit == "speaker":
        return {"scores": names.scores(found.scores)}
    shown = dict(zip(found.voices, names.speakers(found.voices), strict=True))
    voices = {shown[who]: found.voices[who] for who in sorted(shown, key=shown.__getitem__)}
    return {"voices": voices, "leaking_voice": shown.get(found.leaking_voice or "")}


def twin_windows(
    swapped: Swapped, track: Callable[[Recording], Track], layout: Layout
) -> tuple[Windows, Windows]:
    """Those of the high voice and of the low one, with the take's hash as their recording."""
    pairs = {voice.id: pair for pair in swapped.twins for voice in (pair.high, pair.low)}

    def where_changed(voice: Recording) -> Track:
        whole, changed = track(voice), pairs[voice.id].changed
        valid = whole.valid.copy()
        valid[: len(changed)] &= changed[: len(valid)]
        return Track(whole.values, valid, whole.layout)

    def windows(voices: list[Recording]) -> Windows:
        found = cut(voices, where_changed, layout)
        return replace(
            found, recording=np.array([pairs[name].take.key[:20] for name in found.recording], str)
        )

    return windows([pair.high for pair in swapped.twins]), windows([pair.low for pair in swapped.twins])


def _crossed(
    source: Source, takes: list[Take], corpus: Corpus, settings: AuditSettings
) -> tuple[Windows, Windows] | None:
    """The source runs under another name, so that what its first run keeps for `resume` stays."""
    if not (swapped := swap_voices(takes, source.hears_at(settings))).twins:
        return None
    again = source.model_copy(update={"name": f"{source.name}, pitch against formants"})
    made = again.output(corpus, swapped.recordings, replace(settings, resume=False))
    return twin_windows(swapped, made.track, made.layout)


def crossed_takes(swapped: Swapped, unit: Unit = "speaker") -> list[Take]:
    """A take of each of a few units, with pitch set against formants."""
    pairs = {pair.source.speaker if unit == "speaker" else pair: pair for pair in swapped.twins}
    takes = sorted((pair.take for pair in pairs.values()), key=lambda take: take.key)
    return [replace(take, crossed=True) for take in takes[:MOST_CROSSED]]


def swap_player(output: Output, swap: Swap | None, names: Pseudonyms) -> Faces | None:
    """The first utterances of different speakers, each in both voices."""
    if not (swap and output.swapped and output.swapped.twins):
        return None
    pairs = {pair.source.speaker: pair for pair in reversed(output.swapped.twins)}
    shown = [
        (
            replace(pair.low, id=pair.source.id),
            {"low voice": output.track(pair.low), "high voice": output.track(pair.high)},
        )
        for pair in sorted(pairs.values(), key=lambda pair: pair.high.id)[:MOST_PLAYED]
    ]
    return faces.player(shown, names, telling=[each.channel for each in swap.changes if each.holds])


def hollow_pass(output: Output, swap: Swap | None, seed: int) -> Iterator[Finding]:
    """A pass that rests on still, repeated or deaf motion, however sound that for the original audio is."""
    if not (swap and swap.verdict == "pass" and output.swapped):
        return
    _, low = twin_windows(output.swapped, output.track, output.layout)
    units = low if swap.unit == "speaker" else replace(low, speaker=low.recording)
    for found in motion_findings(remember(quality, units, {}, seed=seed)):
        if found.severity == "blocking":
            yield found.model_copy(
                update={"seen": f"{found.seen} That is the output for the changed voices."}
            )


def swap_findings(output: Output, swap: Swap | None) -> Iterator[Finding]:
    """Output that is missing for a changed voice, and utterances that could not be converted."""
    if not (swap and (swapped := output.swapped)):
        return
    gaps = sum(not (has_data(output, pair.high) and has_data(output, pair.low)) for pair in swapped.twins)
    converted = len(swapped.twins) + swapped.unanswered
    if absent := gaps + swapped.unanswered:
        yield blocking(
            "swap-output-missing",
            f"{absent} of {converted} pairs of voices lack output, or much of it.",
            "The change may lie in just what is missing.",
            "Supply whole tracks for all the files that `swap` writes.",
        )
    elif lopsided := _lopsided_gaps(output, swapped):
        yield blocking(
            "swap-output-missing",
            lopsided,
            "Only frames that both voices have are compared, and the gaps themselves give the voice away.",
            "Find out why the generator gives no motion there, and supply whole tracks.",
        )
    if (failed := sum(swapped.left_out.values())) > NOTABLE_SHARE * (failed + converted):
        reasons = "; ".join(f"{reason}: {count}" for reason, count in swapped.left_out.items())
        yield warning(
            "voices-not-converted",
            f"{failed} of {failed + converted} pairs of voices were left out of the swap ({reasons}).",
            "Its verdict says nothing about such speech.",
            "Use clear speech by adults, a second or more at a time.",
        )
    unchanged = {pair.source: int((pair.source.speaking() & ~pair.changed).sum()) for pair in swapped.twins}
    if kept := sum(unchanged.values()):
        yield warning(
            "passages-not-converted",
            f"{kept / FPS:.0f} s of speech within long recordings could not be given another voice.",
            "The motion there was not compared, so the swap's verdict says nothing about it.",
            "Cut whisper, song and noise out of the recordings.",
        )


def _lopsided_gaps(output: Output, swapped: Swapped) -> str:
    """Says so if one voice lacks frames more often than the other, by a sign test over the recordings."""
    leads = Counter[Recording]()
    for each in swapped.twins:
        leads[each.source] += int(output.track(each.high).valid.sum() - output.track(each.low).valid.sum())
    fewer = {"high": sum(each < 0 for each in leads.values()), "low": len(+leads)}
    if not (unequal := sum(fewer.values())) or 2 * bdtr(min(fewer.values()), unequal, 0.5) >= LOPSIDED:
        return ""
    voice = max(fewer, key=fewer.__getitem__)
    return (
        f"In {fewer[voice]} of {len(leads)} utterances, the {voice} voice lacks more frames than the other."
    )
