"""Hold an audit against an earlier one: no generator may leak more than it did."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from biasaudit.auditing.results import RESTATED, AuditResult, Changes, Direction, SourceAudit, VerdictChange
from biasaudit.core.errors import InputError, listing
from biasaudit.core.results import Estimate, Finding, NotApplicable
from biasaudit.measures.leakage.change import Scores, Shift, shift
from biasaudit.measures.leakage.results import ALPHA, Leakage
from biasaudit.measures.results import Quality
from biasaudit.measures.swap.results import Swap

SWAP = "voice swap"
AGAIN = "Make a new baseline: run the same command without --baseline, and keep its audit.json."
OTHER_CORPUS = NotApplicable(not_applicable="The audits are of different corpora, so no speaker has a pair.")
UNPAIRED = NotApplicable(
    not_applicable="The audits have no scores of the same speakers and groups. Release 0.1.0 stored none."
)


class _Reading(NamedTuple):
    found: Leakage | Swap
    scores: Scores
    gated: bool


def check_baseline(baseline: AuditResult, corpus: str) -> None:
    """Refuse a baseline that no audit of the corpus with this digest can be held against."""
    if not isinstance(baseline, AuditResult):
        raise InputError(f"The baseline is a {type(baseline).__name__}. Read an audit with load_result.")
    if baseline.provenance.inputs.get("corpus") != corpus:
        raise InputError(
            f"The baseline is from another corpus, “{baseline.corpus.name}” with {baseline.corpus.speakers} "
            f"speakers. Its recordings, ids and columns must all be the same as here. {AGAIN}"
        )
    if not any(reading.scores for reading in _readings(baseline).values()):
        raise InputError(f"The baseline holds no scores: it is from 0.1.0, or had too few speakers. {AGAIN}")


def check_names(baseline: AuditResult, names: Sequence[str]) -> None:
    """Refuse a baseline that has none of these generators."""
    known = [source.name for source in baseline.sources if source.generated]
    if not set(known) & set(names):
        raise InputError(
            f"The baseline has {listing(known) or 'no generator'}, and this audit has "
            f"{listing(names) or 'none'}. Generators are paired by name: give one with --generator NAME=G."
        )


def compare(before: AuditResult, after: AuditResult) -> Changes:
    """What changed. The tests of all generators and verdicts share one false alarm rate of 5%."""
    old, new = _readings(before), _readings(after)
    same_corpus = before.provenance.inputs.get("corpus") == after.provenance.inputs.get("corpus")
    shared = [key for key in new if key in old]
    tests = max(sum(new[key].gated and bool(new[key].scores and old[key].scores) for key in shared), 1)
    verdicts = [_change(*key, old[key], new[key], tests, same_corpus) for key in shared]
    new_findings = _findings_only_in(after, before)
    lost = [name for name, question in old.keys() - new.keys() if question == SWAP]
    notes = [
        *_not_compared(old, new, "earlier"),
        *_not_compared(new, old, "later"),
        *(note for source in after.sources for note in _quality(before, source)),
        *_differences("The setting", before.provenance.settings, after.provenance.settings),
        *_differences("The version of", before.provenance.versions, after.provenance.versions),
    ]
    return Changes(
        verdicts=tuple(verdicts),
        new_findings=new_findings,
        gone_findings=_findings_only_in(before, after),
        notes=tuple(notes),
        failures=tuple(
            _failures(verdicts, new_findings, {each.name for each in after.sources if each.gated}, lost)
        ),
    )


def _readings(audit: AuditResult) -> dict[tuple[str, str], _Reading]:
    """By source and question."""
    readings = {}
    for source in audit.sources:
        for each in source.attributes if audit.labelled else ():
            readings[source.name, each.attribute] = _Reading(each.leakage, each.scores, source.gated)
        if swap := source.swap:
            readings[source.name, SWAP] = _Reading(
                swap, {swap.unit: swap.scores} if swap.scores else {}, source.gated
            )
    return readings


def _change(
    source: str, question: str, old: _Reading, new: _Reading, tests: int, same_corpus: bool
) -> VerdictChange:
    units = sum(map(len, old.scores.values()))
    found: Shift | NotApplicable = OTHER_CORPUS
    if same_corpus:
        found = (
            shift(old.scores, new.scores, windows=old.found.windows / max(units, 1), tests=tests) or UNPAIRED
        )
    leaks: Direction | None = None
    # Accuracies that do not beat chance rise and fall by luck alone.
    if (
        isinstance(found, Shift)
        and found.p_value <= ALPHA
        and (new if found.value > 0 else old).found.detectable
    ):
        leaks = "more" if found.value > 0 else "less"
    return VerdictChange(
        source=source,
        question=question,
        verdicts=(old.found.verdict, new.found.verdict),
        accuracies=(old.found.balanced_accuracy, new.found.balanced_accuracy),
        shift=found,
        leaks=leaks,
        gated=new.gated,
    )


def _failures(
    verdicts: Sequence[VerdictChange], findings: Sequence[Finding], gated: set[str], lost: Sequence[str]
) -> Iterator[str]:
    judged = [each for each in verdicts if each.gated]
    if not any(isinstance(each.shift, Shift) for each in judged):
        yield "No verdict on a generator could be compared with the baseline's."
    for each in judged:
        if each.leaks == "more":
            yield f"{each.source} leaks more than it did ({each.question})."
        elif each.accuracies[0] is not None and isinstance(each.shift, NotApplicable):
            yield f"{each.source} was measured in the baseline ({each.question}), and cannot be compared now."
    yield from (
        f"{name} had a voice swap in the baseline, and has none now." for name in lost if name in gated
    )
    for finding in findings:
        if finding.severity == "blocking" and finding.source in {*gated, None}:
            yield f"{finding.source or 'The corpus'} is newly blocked by {finding.code}. {finding.seen}"


def _findings_only_in(audit: AuditResult, other: AuditResult) -> tuple[Finding, ...]:
    known = {(each.source, each.code, each.severity) for each in other.findings}
    own = (each for each in audit.findings if each.code not in RESTATED)
    return tuple(each for each in own if (each.source, each.code, each.severity) not in known)


def _not_compared(
    own: Collection[tuple[str, str]], others: Collection[tuple[str, str]], which: str
) -> Iterator[str]:
    if alone := [f"{source} ({question})" for source, question in own if (source, question) not in others]:
        yield f"Only in the {which} audit, and so not compared: {', '.join(alone)}."


def _quality(before: AuditResult, source: SourceAudit) -> Iterator[str]:
    """The measures whose intervals no longer overlap."""
    earlier = next((each.quality for each in before.sources if each.name == source.name), None)
    if isinstance(earlier, Quality) and isinstance(source.quality, Quality):
        known = {row.key: row.overall for row in earlier.measures}
        for row in source.quality.measures:
            old, new = known.get(row.key), row.overall
            if isinstance(old, Estimate) and isinstance(new, Estimate) and old.interval and new.interval:
                lows, highs = zip(old.interval, new.interval, strict=True)
                if max(lows) > min(highs) and round(old.value, 2) != round(new.value, 2):
                    yield f"{row.title} of {source.name} went from {old.value:.2f} to {new.value:.2f}."


def _differences(what: str, before: Mapping[str, object], after: Mapping[str, object]) -> Iterator[str]:
    for name in after:
        if name in before and name != "resume" and before[name] != after[name]:
            yield f"{what} {name} went from {before[name]} to {after[name]}."
