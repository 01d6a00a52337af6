"""The keys of a stored result that hold words, filled in from its records.

audit.json is also read by people and by other programs, so it says in words what each record means. The
report never trusts those words: it fills them in anew, and so an old result renders with today's.
"""

from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from biasaudit.auditing.motion_words import worded
from biasaudit.auditing.results import RESTATED, AttributeAudit, AuditResult, Origin, SourceAudit
from biasaudit.core.results import Finding, Frozen, warning
from biasaudit.embeddings.results import EmbeddingsResult
from biasaudit.measures.leakage.results import ChannelTest, Judgement, Leakage
from biasaudit.measures.swap.results import Swap
from biasaudit.report import remedy
from biasaudit.report.phrases import phrase
from biasaudit.report.sources import caveats, identity_words, label_words, speaker_nouns, swap_words
from biasaudit.report.verdicts import DESCRIPTORS, LabelWords, Words
from biasaudit.report.wording import p_phrase

MEASURES_OF_MOTION = ("classifier", "group_distance", "recording_distance", "quality", "projection")
Result = TypeVar("Result", bound=Frozen)


def with_words(result: Result) -> Result:
    """A copy of any result, with today's words."""
    if isinstance(result, AuditResult):
        return result.model_copy(update=_audit(result))
    if isinstance(result, EmbeddingsResult):
        stages = (
            stage.model_copy(update={"leakage": _record(LabelWords(stage.leakage, nouns=DESCRIPTORS))})
            for stage in result.stages
        )
        return result.model_copy(update={"stages": tuple(stages)})
    return result


def _audit(result: AuditResult) -> dict[str, Any]:
    findings = [remedy.worded(result, each) for each in result.findings if each.code not in RESTATED]
    findings += [each.about(source.name) for source in result.sources for each in _restated(result, source)]
    return {
        "sources": tuple(_source(result, source) for source in result.sources),
        "origins": tuple(_origin(result, origin) for origin in result.origins),
        "findings": tuple(findings),
    }


def _record(words: Words, **more: Any) -> Judgement:
    return words.found.model_copy(update={"reason": words.explanation, **more})


def _phrased(tests: Sequence[ChannelTest]) -> tuple[ChannelTest, ...]:
    return tuple(each.model_copy(update={"words": phrase(each)}) for each in tests)


def _source(result: AuditResult, source: SourceAudit) -> SourceAudit:
    def attribute(audit: AttributeAudit) -> dict[str, Any]:
        return {"leakage": _record(label_words(result, source, audit)), "effects": _phrased(audit.effects)}

    leading = label_words(result, source)
    words = attribute(source) | {name: worded(getattr(source, name)) for name in MEASURES_OF_MOTION}
    words["sentence"] = " ".join(filter(None, [leading.sentence, leading.step, caveats(result, source)]))
    words["other_attributes"] = tuple(
        each.model_copy(update=attribute(each)) for each in source.other_attributes
    )
    if source.swap:
        words["swap"] = _swap(result, source, source.swap)
    if source.identities:
        words["identities"], *others = (
            _record(identity_words(source, each), effects=_phrased(each.effects))
            for each in source.identity_verdicts
        )
        words["other_identities"] = tuple(others)
    return source.model_copy(update=words)


def _swap(result: AuditResult, source: SourceAudit, swap: Swap) -> Judgement:
    voices = {name: _swap(result, source, each) for name, each in swap.voices.items()}
    return _record(swap_words(result, source, swap), changes=_phrased(swap.changes), voices=voices)


def _origin(result: AuditResult, origin: Origin) -> Origin:
    if not isinstance(origin.leakage, Leakage):
        return origin
    return origin.model_copy(
        update={"leakage": _record(LabelWords(origin.leakage, nouns=speaker_nouns(result)))}
    )


def _restated(result: AuditResult, source: SourceAudit) -> Iterator[Finding]:
    """The findings that programs can look for in place of reading a record."""
    for audit in source.attributes:
        found, words = audit.leakage, label_words(result, source, audit)
        if found.reason_code == "set-up":
            matters = (
                "Fair motion would show that difference too, so these labels neither blame nor clear it."
            )
            yield warning("corpus-set-up", " ".join([words.reason, *words.remarks()]), matters, words.step)
        elif found.more_speakers or found.reason_code == "unmixed-strata":
            yield warning(
                "too-few-speakers",
                f"The verdict on {audit.attribute} is not settled by {words.nouns.count(found.speakers)}.",
                "An inconclusive verdict is no evidence that the source is fair.",
                words.step or "Add speakers. `biasaudit power` plans a corpus.",
            )
        elif found.verdict == "pass" and found.detectable:
            p_value = min(found.p_value, found.uncontrolled_p_value or 1)
            yield warning(
                "small-leak",
                f"A probe reads {audit.attribute} above chance, though by less than the margin "
                f"({p_phrase(p_value)}).",
                "Someone who watches for longer than one window can read it better.",
                "Lower --margin if a leak of this size matters to you.",
            )
