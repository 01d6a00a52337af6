"""The results paragraph. It claims what the verdicts claim, with all that limits them."""

from collections.abc import Iterator

from biasaudit.auditing.findings import ODD_TRACKS
from biasaudit.auditing.results import AuditResult, SourceAudit
from biasaudit.core.results import Estimate, NotApplicable
from biasaudit.measures.leakage.results import ALPHA, Leakage
from biasaudit.measures.results import ClassifierScore, GroupDistance, Quality
from biasaudit.report import remedy
from biasaudit.report.changes import change_line
from biasaudit.report.leakage_tables import in_points
from biasaudit.report.paper.methods import SIMULATED
from biasaudit.report.paper.references import Paragraph
from biasaudit.report.sources import caveats, label, swaps, verdicts_on
from biasaudit.report.tables import Column
from biasaudit.report.verdicts import SwapWords
from biasaudit.report.wording import joined, number, p_phrase, percent, sentence

CAVEATS = (ODD_TRACKS, "columns-not-audited", "channels-left-out")
"""Warnings without which a verdict would mislead."""


def results(result: AuditResult) -> Paragraph:
    sentences = [SIMULATED] if result.simulated else []
    for source in result.sources:
        for words in verdicts_on(result, source):
            sentences.append(words.sentence)
            if isinstance(words, SwapWords) and words.driver:
                sentences.append(words.driver)
        sentences += filter(None, [caveats(result, source)])
        sentences += [
            f"A fault was found that this verdict must be read with. {sentence(finding.seen)}"
            for finding in result.findings
            if finding.source == source.name
            and (finding.severity == "blocking" or finding.code in CAVEATS)
            and not remedy.in_claim(result, finding)
        ]
    if any(swap.verdict == "pass" for _, swap in swaps(result)):
        sentences.append(f"A pass of the voice swap does not show that {result.attribute} cannot be read.")
    for part in (remedy.results, _comparisons, _baseline, _other_causes, _measures):
        sentences += part(result)
    return sentences


def _name(source: SourceAudit) -> str:
    return label(source) if source.generated else "the recordings"


def _bracket(estimate: Estimate, digits: int) -> str:
    return Column("", digits).parts(estimate)[1]


def _comparisons(result: AuditResult) -> Iterator[str]:
    told = {(each.source, each.original) for each in result.remedies}
    for each in result.comparisons:
        if not isinstance(gap := each.difference, NotApplicable) and (each.first, each.second) not in told:
            first, second = (label(result.source(name)) for name in (each.first, each.second))
            points = in_points(gap)
            spread = f", 95% CI {_bracket(points, 1)}" if points.interval else " for every speaker"
            figures = f"({number(points.value, 1)} points{spread}, corrected {p_phrase(gap.p_value)})"
            if gap.p_value > ALPHA:
                yield f"No difference in accuracy was shown between {first} and {second} {figures}."
            else:
                way = "lower" if gap.value < 0 else "higher"
                yield f"Accuracy was {way} for {first} than for {second} {figures}."


def _baseline(result: AuditResult) -> Iterator[str]:
    if result.baseline:
        yield from (f"Against the earlier audit: {change_line(each)}" for each in result.baseline.verdicts)


def _other_causes(result: AuditResult) -> Iterator[str]:
    read = [
        f"{percent(each.leakage.balanced_accuracy, 1)} from the {each.name}"
        for each in result.origins
        if isinstance(each.leakage, Leakage) and each.leakage.balanced_accuracy is not None
    ]
    if read:
        yield f"On the speech itself, accuracy for {result.attribute} was {joined(read)}."
    if columns := [each.column for each in result.covariates if each.differs]:
        yield f"The groups also differed in {joined(columns)}, which the probes may have been reading."


def _measures(result: AuditResult) -> Iterator[str]:
    fits, frozen, distances, channels = [], [], [], set()
    for source in result.sources:
        of = f"for {_name(source)}"
        if isinstance(source.quality, Quality) and isinstance(fit := source.quality.headline, Estimate):
            fits.append(" ".join(filter(None, [number(fit.value), _bracket(fit, 2), of])))
        if isinstance(source.classifier, ClassifierScore):
            frozen.append(f"{percent(source.classifier.accuracy.mean, 1)} {of}")
        if isinstance(source.group_distance, GroupDistance):
            distances.append(f"{number(source.group_distance.between)} {of}")
            channels.add(frozenset(row.channel for row in source.group_distance.channels))
    measures = {
        "The fit to speech": fits,
        "The frozen classifier's mean accuracy": frozen,
        "The DTW distance between the groups": distances,
    }
    yield from (f"{name} was {joined(values)}." for name, values in measures.items() if values)
    if len(channels) > 1:
        yield "These distances are on different channels, and cannot be compared between layouts."
