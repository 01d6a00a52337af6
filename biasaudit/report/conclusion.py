"""One conclusion from all verdicts, and the one step to take next."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from biasaudit.auditing.findings import ODD_TRACKS
from biasaudit.auditing.results import AuditResult, SourceAudit
from biasaudit.measures.leakage.results import GRAVITY
from biasaudit.report import remedy
from biasaudit.report.sources import (
    blockers,
    generators,
    identity_scope,
    motion_of,
    needs_real_voices,
    verdicts_on,
)
from biasaudit.report.verdicts import IdentityWords, LabelWords, SwapWords, Words


class Step(NamedTuple):
    """What to do, and the section of the page that tells more."""

    text: str
    section: str


def judged(result: AuditResult) -> list[SourceAudit]:
    """A conclusion speaks of the generators, and of the recordings only where there is none."""
    return generators(result) or list(result.sources)


def conclusion(result: AuditResult) -> list[str]:
    """Paragraphs. Sources with the same verdicts share one, and the gravest come first."""
    treated = {each.source: remedy.claim(each) for each in result.remedies if each.original}
    alike: dict[tuple[str, ...], list[SourceAudit]] = {}
    for source in judged(result):
        if source.name not in treated:
            alike.setdefault(tuple(_sentences(result, source, "it")), []).append(source)
    groups = sorted(alike.values(), key=lambda sources: _gravity(_gravest_first(result, sources[0])[0]))
    paragraphs = [" ".join(_sentences(result, sources[0], motion_of(*sources))) for sources in groups]
    scopes = [words.scope for source in judged(result) for words in verdicts_on(result, source)]
    no_success = {each.source for each in result.remedies if each.original and each.outcome != "passes"}
    for source in judged(result):
        if source.name not in no_success:  # Its scope would speak of a pass that the claim does not grant.
            scopes += identity_scope(result, source)
    scope = " ".join(filter(None, dict.fromkeys(scopes)))
    return [*paragraphs, *treated.values(), *filter(None, [scope])]


def _gravity(words: Words) -> int:
    return GRAVITY.index(words.found.verdict)


def _gravest_first(result: AuditResult, source: SourceAudit) -> list[Words]:
    """The leading verdict of each kind. One that could not be tested is left out, if another was."""
    kinds = list({type(each): each for each in reversed(verdicts_on(result, source))}.values())[::-1]
    return sorted([each for each in kinds if each.tested] or kinds, key=_gravity)


def _sentences(result: AuditResult, source: SourceAudit, motion: str) -> Iterator[str]:
    verdicts = _gravest_first(result, source)
    for place, words in enumerate(verdicts):
        yield f"{replace(words, motion='that motion' if place else motion).claim}."
    outcome = {type(each): each.found.verdict for each in verdicts}
    if IdentityWords in outcome and "leak" in outcome.values():
        yield _cause(outcome)
        return
    if "pass" not in outcome.values():
        return
    if outcome.get(LabelWords) == "leak" and outcome.get(SwapWords) == "pass":
        yield "Look for the cause in what the swap cannot see."
    elif "leak" in outcome.values():
        yield "One leak is enough to keep it from passing."
    elif blockers(result, source):
        yield "But a fault keeps that from counting as a pass."
    elif outcome.get(LabelWords) != "pass":
        yield f"That does not show that the speaker's {source.attribute} cannot be read from it."


def _cause(outcome: Mapping[type[Words], str]) -> str:
    """Which input leaks. The verdict by labels is for one identity, so its leak comes from the voice."""
    if outcome[IdentityWords] != "leak":
        cleared = ", and not these identities" if outcome[IdentityWords] == "pass" else ""
        return f"The cause of the leak is the voice{cleared}."
    if "leak" in (outcome.get(SwapWords), outcome.get(LabelWords)):
        return "The leak has both causes: the voice and the identity."
    cleared = ", and not pitch or formants" if outcome.get(SwapWords) == "pass" else ""
    return f"The cause of the leak is the identity{cleared}."


def next_step(result: AuditResult) -> Step:
    """The first of these that applies."""
    verdicts = [words for source in judged(result) for words in verdicts_on(result, source)]
    if result.baseline and result.baseline.failures:
        return Step("Find out what has changed since the baseline.", "baseline")
    if any(each.outcome == "harms" for each in result.remedies):
        return Step(remedy.next_step(result), "remedy")
    if needs_real_voices(result):
        return Step("Audit on real voices, which “biasaudit voices” fetches.", "guide")
    if blocking := [each.code for each in result.findings if each.severity == "blocking"]:
        return Step(f"Mend what blocks the audit: {', '.join(dict.fromkeys(blocking))}.", "findings")
    if any(finding.code == ODD_TRACKS for finding in result.findings):
        return Step("Check the tracks' frame rates and units, which can make a leak.", "findings")
    if not generators(result):
        return Step("Audit a generator with --generator.", "guide")
    if any(words.found.verdict == "leak" and isinstance(words, IdentityWords) for words in verdicts):
        return Step("See where the identities differ, and even that out or choose others.", "identities")
    if result.remedies:
        return Step(remedy.next_step(result), "remedy")
    if any(words.found.verdict == "leak" for words in verdicts):
        return Step("Try the remedy: audit again with --neutralize.", "remedies")
    return _without_a_leak(result, verdicts)


def _without_a_leak(result: AuditResult, verdicts: Sequence[Words]) -> Step:
    if unsettled := [words for words in verdicts if words.step]:
        hardest = max(unsettled, key=lambda words: words.found.more_to_pass or words.found.more_to_leak or 0)
        return Step(f"Settle the verdict on {hardest.question}. {hardest.step}", hardest.section)
    if not result.labelled:
        return Step("To test the rest of a voice, audit labelled speakers.", "guide")
    return Step("Watch the motion, and copy the paragraphs and figures into your paper.", "writing")
