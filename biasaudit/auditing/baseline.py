"""Hold an audit against an earlier one: no generator may leak more than it did."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from biasaudit.auditing.identity_changes import identity_failures
from biasaudit.auditing.results import RESTATED, AuditResult, Changes, Direction, SourceAudit, VerdictChange
from biasaudit.core.errors import InputError, listing
from biasaudit.core.results import Estimate, Finding, NotApplicable
from biasaudit.core.version import __version__
from biasaudit.measures.leakage.change import Scores, Shift, plainly_began, shift
from biasaudit.measures.leakage.results import ALPHA, Leakage
from biasaudit.measures.results import Quality
from biasaudit.measures.swap.results import Swap

SWAP = "voice swap"
AGAIN = "Make a new baseline: run the same command without --baseline, and keep its audit.json."
RENAME = "If it was renamed, give it its old name with --generator NAME=G."
OTHER_CORPUS = NotApplicable(not_applicable="The audits are of different corpora, so no speaker has a pair.")
OTHER_RELEASE = NotApplicable(
    not_applicable="The audits were made by different releases, whose probes and voices differ."
)
UNPAIRED = NotApplicable(not_applicable="The audits have no scores of the same speakers and groups.")


class ScoredVerdict(NamedTuple):
    """A verdict, with the scores by which it is paired."""

    found: Leakage | Swap
    scores: Scores
    gated: bool
    identity: str = ""
    """For a swap of one identity. Which of those are run differs from one audit to the next."""


Readings = Mapping[tuple[str, str], ScoredVerdict]
"""By source and question."""


def check_baseline(baseline: AuditResult, corpus: str) -> None:
    """Refuse a baseline that no audit of the corpus with this digest can be held against."""
    if not isinstance(baseline, AuditResult):
        raise InputError(f"The baseline is a {type(baseline).__name__}. Read an audit with load_result.")
    if baseline.provenance.inputs.get("corpus") != corpus:
        raise InputError(
            f"The baseline is from another corpus, “{baseline.corpus.name}” with {baseline.corpus.speakers} "
            f"speakers. Its recordings, ids and columns must all be the same as here. {AGAIN}"
        )
    if _release(made_by := baseline.provenance.versions["biasaudit"]) != _release(__version__):
        raise InputError(
            f"The baseline was made by biasaudit {made_by}, whose probes and voices differ from those of "
            f"{__version__}, so an unchanged generator could fail. {AGAIN}"
        )
    scored = any(reading.scores for reading in _readings(baseline).values())
    if not (scored or any(source.identities for source in baseline.sources)):
        raise InputError(f"The baseline holds no scores, as it had too few speakers. {AGAIN}")


def _release(version: str) -> list[str]:
    """The major and the minor number. Only these bring changes to the measures."""
    return version.split(".")[:2]


def _obstacle(before: AuditResult, after: AuditResult) -> NotApplicable | None:
    """Why the two audits' scores cannot be paired, if they cannot."""
    old, new = before.provenance, after.provenance
    if old.inputs.get("corpus") != new.inputs.get("corpus"):
        return OTHER_CORPUS
    return (
        None if _release(old.versions["biasaudit"]) == _release(new.versions["biasaudit"]) else OTHER_RELEASE
    )


def compare(before: AuditResult, after: AuditResult) -> Changes:
    """What changed. The paired tests of all generators and verdicts share one false alarm rate of 5%."""
    old, new = _readings(before), _readings(after)
    shared = [key for key in new if key in old]
    tests = max(sum(new[key].gated and bool(new[key].scores and old[key].scores) for key in shared), 1)
    verdicts = [verdict_change(*key, old[key], new[key], tests, _obstacle(before, after)) for key in shared]
    new_findings = _findings_only_in(after, before)
    notes = [
        *_not_compared(old, new, "earlier"),
        *_not_compared(new, old, "later"),
        *(note for source in after.sources for note in _motion(before, source)),
        *_differences("The setting", before.provenance.settings, after.provenance.settings),
        *_differences("The version of", before.provenance.versions, after.provenance.versions),
    ]
    return Changes(
        verdicts=tuple(verdicts),
        new_findings=new_findings,
        gone_findings=_findings_only_in(before, after),
        notes=tuple(notes),
        failures=(
            *_worse(verdicts, new_findings, after),
            *_without_counterpart(old, new, before, after),
            *identity_failures(before, after),
        ),
    )


def _readings(audit: AuditResult) -> Readings:
    readings = {}
    for source in audit.sources:
        for each in source.attributes if audit.labelled else ():
            readings[source.name, each.attribute] = ScoredVerdict(each.leakage, each.scores, source.gated)
        for name, swap in _swaps(source).items():
            scores: Scores = {swap.unit: swap.scores} if swap.scores else {}
            question = f"{SWAP}, as {name}" if name else SWAP
            readings[source.name, question] = ScoredVerdict(swap, scores, source.gated, name)
    return readings


def _swaps(source: SourceAudit) -> dict[str, Swap]:
    """By identity, with "" for the one in turns. The comparison corrects for their number itself."""
    swaps = source.other_swaps | ({source.swap_identity or "": source.swap} if source.swap else {})
    return {name: swaps[name].by_itself() for name in sorted(swaps)}


def _began_to_react(before: AuditResult, source: SourceAudit) -> bool:
    """Whether one identity's swap shows a change, where the baseline had shown none."""
    found = source.swap
    if not (found and source.swap_identity):
        return False
    unprovable = found.reason_code == "too-few-units" and found.by_itself().detectable
    earlier = [each.swap for each in before.sources if each.name == source.name and each.swap]
    known = any(each.verdict != "pass" and each.by_itself().detectable for each in earlier)
    return (found.verdict == "leak" or unprovable) and not known


def verdict_change(
    source: str,
    question: str,
    old: ScoredVerdict,
    new: ScoredVerdict,
    tests: int,
    obstacle: NotApplicable | None = None,
) -> VerdictChange:
    found = obstacle or shift(old.scores, new.scores, tests=tests) or UNPAIRED
    leaks: Direction | None = None
    if isinstance(found, Shift):
        # Accuracies that do not beat chance rise and fall by luck alone.
        if found.p_value <= ALPHA and (new if found.value > 0 else old).found.detectable:
            leaks = "more" if found.value > 0 else "less"
        elif plainly_began(old.found, new.found, new.found.windows):
            leaks = "more"
    return VerdictChange(
        source=source,
        question=question,
        verdicts=(old.found.verdict, new.found.verdict),
        accuracies=(old.found.balanced_accuracy, new.found.balanced_accuracy),
        shift=found,
        leaks=leaks,
        gated=new.gated,
    )


def _worse(
    verdicts: Sequence[VerdictChange], findings: Sequence[Finding], after: AuditResult
) -> Iterator[str]:
    gated = {each.name for each in after.sources if each.gated}
    if not gated:
        yield "No generator was audited."
    for each in (each for each in verdicts if each.gated):
        untested = isinstance(each.shift, NotApplicable)
        if each.leaks == "more":
            yield f"{each.source} leaks more than it did ({each.question})."
        elif untested and each.accuracies[0] is not None:
            yield f"{each.source} was measured in the baseline ({each.question}), and cannot be compared now."
        elif untested and each.verdicts[1] == "leak":
            yield f"{each.source} leaks, and the baseline could not test that ({each.question})."
    for finding in findings:
        if finding.severity == "blocking" and finding.source in {*gated, None}:
            yield f"{finding.source or 'The corpus'} is newly blocked by {finding.code}. {finding.seen}"


def _without_counterpart(
    old: Readings, new: Readings, before: AuditResult, after: AuditResult
) -> Iterator[str]:
    """What the baseline cannot excuse: a generator or a leak that it lacks, and a verdict that is gone."""
    for source in (each for each in after.sources if each.gated):
        had, has = (
            {question for (name, question), one in each.items() if name == source.name and not one.identity}
            for each in (old, new)
        )
        had_identities = any(each.identities for each in before.sources if each.name == source.name)
        if not (had_identities or any(old[source.name, question].scores for question in had)):
            if after.failures_of(source):
                yield f"{source.name} has no counterpart in the baseline, and does not pass. {RENAME}"
            continue
        for question in sorted(had - has):
            yield f"{source.name} was tested in the baseline ({question}), and is not now."
        for question in sorted(has - had):
            if new[source.name, question].found.verdict == "leak":
                yield f"{source.name} leaks, and the baseline did not test that ({question})."
        if _began_to_react(before, source):
            yield f"{source.name} reacts to the voice as {source.swap_identity}, unlike in the baseline."


def _findings_only_in(audit: AuditResult, other: AuditResult) -> tuple[Finding, ...]:
    known = {(each.source, each.code, each.severity) for each in other.findings}
    own = (each for each in audit.findings if each.code not in RESTATED)
    return tuple(each for each in own if (each.source, each.code, each.severity) not in known)


def _not_compared(
    own: Collection[tuple[str, str]], others: Collection[tuple[str, str]], which: str
) -> Iterator[str]:
    if alone := [f"{source} ({question})" for source, question in own if (source, question) not in others]:
        yield f"Only in the {which} audit, and so not compared: {', '.join(alone)}."


def _motion(before: AuditResult, source: SourceAudit) -> Iterator[str]:
    """Channels that came or went, and the measures of quality whose intervals no longer overlap."""
    if not (earlier := next((each for each in before.sources if each.name == source.name), None)):
        return
    if came := [name for name in source.channels if name not in earlier.channels]:
        yield f"{source.name} has new channels: {listing(came)}."
    if went := [name for name in earlier.channels if name not in source.channels]:
        yield f"{source.name} no longer has the channels {listing(went)}."
    if came or went:  # A mean over other channels changes even if the motion does not.
        yield f"So the quality of {source.name} was not compared."
    elif isinstance(earlier.quality, Quality) and isinstance(source.quality, Quality):
        known = {row.key: row.overall for row in earlier.quality.measures}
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
