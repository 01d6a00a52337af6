"""One study, from its files to the result, and whether that depends on who is analyzed."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from biasaudit.core.errors import InputError, counted, listing
from biasaudit.core.progress import log
from biasaudit.core.results import provenance
from biasaudit.studies.analysis import analyze
from biasaudit.studies.design import Design
from biasaudit.studies.detection import detection_tests
from biasaudit.studies.margins import choose_margin, planned_pairs
from biasaudit.studies.names import ordered
from biasaudit.studies.panels import make_panels
from biasaudit.studies.paragraphs import with_paragraphs
from biasaudit.studies.preferences import SEED, analyze_votes
from biasaudit.studies.prepare import prepare
from biasaudit.studies.remarks import Remarks
from biasaudit.studies.results.choices import Preferences
from biasaudit.studies.results.ratings import Analysis, AnovaRow
from biasaudit.studies.results.study import Case, ChangedConclusion, Sensitivity, StudyResult
from biasaudit.studies.results.tests import ALPHA, EFFECT_NAMES, Contrast, CrossedTest, GeneralClaim
from biasaudit.studies.starter import Inquiry

UNTESTED = "not tested"
LIBRARIES = ("numpy", "pandas", "scipy", "statsmodels", "pingouin")
FEW_PARTICIPANTS = 8
Analyzed = Sequence[Analysis | Preferences]


def run_study(sources: Sequence[Path] | pd.DataFrame, design: Design) -> StudyResult:
    """What was understood is logged before the tests run."""
    inquiry = Inquiry(design=design)
    prepared = prepare(sources, inquiry)
    rows, voted, kept = prepared.rows, prepared.voted, prepared.kept
    if voted and (design.no_worse.margin or design.no_worse.pairs):
        raise InputError("A margin is in points of a rating scale, and these are votes. Remove the margin.")
    panels = [] if voted else make_panels(rows, design, inquiry)
    margin, plan = choose_margin(design, prepared.scale), planned_pairs(design, panels)
    for note in inquiry.notes:
        log.info("%s", note)

    def analyzed(chosen: set[str]) -> Analyzed:
        if voted:
            return analyze_votes(rows, chosen, design.criteria)
        return analyze(panels, chosen, plan, margin.points)

    reported, screened = analyzed(kept), {entry.participant for entry in prepared.screened}
    cases: dict[Case, set[str]] = {
        "with the excluded participants": kept | screened,
        "without the flagged participants": kept - screened,
    }
    sensitivity = [
        _sensitivity(case, len(chosen), reported, analyzed(chosen))
        for case, chosen in cases.items()
        if chosen != kept
    ]
    criteria = ordered(rows["criterion"].unique()) if voted else [panel.criterion for panel in panels]
    _warn(criteria, reported, sensitivity, inquiry)
    result = StudyResult(
        title=design.title,
        simulated=prepared.simulated,
        scale=prepared.scale,
        margin=margin,
        understood=tuple(inquiry.notes),
        findings=tuple(inquiry.findings),
        participants=prepared.people,
        screened=prepared.screened,
        sensitivity=tuple(sensitivity),
        method="",
        anova=_anova(reported),
        analyses=tuple(each for each in reported if isinstance(each, Analysis)),
        preferences=tuple(each for each in reported if isinstance(each, Preferences)),
        detection=tuple(detection_tests(rows[rows["participant"].isin(kept)], panels)),
        provenance=provenance(
            LIBRARIES,
            seed=SEED if voted and reported else None,
            settings=design.model_dump(
                mode="json",
                exclude_defaults=True,
                exclude={
                    "screening": {"exclude"},
                    "skip_rows": True,
                    "columns": {"ratings", "ignore"},
                    "scenes": {"__all__": {"speaker"}},
                },
            ),
            inputs={f"ratings {number}": digest for number, digest in enumerate(prepared.digests, start=1)},
        ),
    )
    return with_paragraphs(result)


def _anova(found: Analyzed) -> tuple[AnovaRow, ...]:
    return tuple(row for each in found if isinstance(each, Analysis) for row in each.anova)


def _sensitivity(case: Case, participants: int, reported: Analyzed, otherwise: Analyzed) -> Sensitivity:
    """A test that only the other analysis has, such as a mixed model for a missing rating, is no change."""
    first, second = (
        {(each.criterion, question): answer for each in found for question, answer in _answers(each)}
        for found in (reported, otherwise)
    )
    changes = tuple(
        ChangedConclusion(
            criterion=key[0], question=key[1], reported=answer, otherwise=second.get(key, UNTESTED)
        )
        for key, answer in first.items()
        if answer != second.get(key, UNTESTED)
    )
    return Sensitivity(
        case=case, participants=participants, conclusions=len(first), changes=changes, anova=_anova(otherwise)
    )


def _warn(criteria: Sequence[str], analyses: Analyzed, cases: list[Sensitivity], remarks: Remarks) -> None:
    if lost := [name for name in criteria if name not in {analysis.criterion for analysis in analyses}]:
        remarks.warn(
            "criterion-without-scores",
            f"No analyzed participant gave a score for {listing(lost)}.",
            "It has no results.",
            "Check its scores in the files.",
        )
    tested = [a for a in analyses if isinstance(a, Preferences) or not a.untested]
    if few := [a.criterion for a in tested if a.participants < FEW_PARTICIPANTS]:
        remarks.warn(
            "few-participants",
            f"Fewer than {FEW_PARTICIPANTS} participants rated {listing(few)}.",
            "The tests miss most effects, and their assumptions cannot be checked.",
            "Take the results as a pilot, and recruit more participants.",
        )
    if own := [a.criterion for a in tested if isinstance(a, Analysis) and a.confounded]:
        remarks.warn(
            "not-rated-together",
            f"For {listing(own)}, the conditions were rated on different scenes.",
            "This design cannot separate a condition from its scenes: one may have had easier ones.",
            "If scenes were assigned at random, cite the test beyond these clips. If they are in fact "
            "shared, name the `scene` so that it is the same in every condition.",
        )
    for case in cases:
        if changes := [
            f"{c.question} in {c.criterion}, from {c.reported} to {c.otherwise}" for c in case.changes
        ]:
            shown = "; ".join(changes[:3]) + ("; and more" if len(changes) > 3 else "")
            remarks.warn(
                "screening-matters",
                f"Repeating the analysis {case.case} changes {counted(len(changes), 'conclusion')}: {shown}.",
                "What changes rests on the screening rules.",
                "Report both analyses, and say whether the rules were fixed before the ratings were seen.",
            )


def _significance(p: float) -> str:
    return "significant" if p < ALPHA else "not significant"


def _pair(test: Contrast) -> tuple[str, str]:
    question = f"{test.first} against {test.second}" + (f" ({test.within})" if test.within else "")
    return question, f"{test.ranked[0]} higher" if test.p_corrected < ALPHA else "not significant"


def _rating_answers(analysis: Analysis) -> Iterator[tuple[str, str]]:
    for row in analysis.anova:
        yield EFFECT_NAMES[row.effect], _significance(row.p_corrected)
    yield from map(_pair, (*analysis.pairs, *analysis.group_pairs))
    if model := analysis.leading_model:  # It comes second, and so replaces the answers to the same questions.
        yield EFFECT_NAMES["condition"], _significance(model.p)
        yield from map(_pair, model.contrasts)
    yield from map(_pair, analysis.comparisons("conditions_within_gender"))
    for test in analysis.margin_tests:
        pair = " and ".join(sorted((test.condition, test.reference)))
        yield f"{pair} within the margin" + (f" ({test.group})" if test.group else ""), test.outcome


def _answers(analysis: Analysis | Preferences) -> Iterator[tuple[str, str]]:
    yield from _rating_answers(analysis) if isinstance(analysis, Analysis) else map(_pair, analysis.contrasts)
    if isinstance(analysis.new_scenes, CrossedTest):
        yield "effect of condition beyond these clips", _significance(analysis.new_scenes.p)
    if isinstance(claim := analysis.gender_claim, GeneralClaim):
        yield "speaker gender beyond these clips", claim.verdict
        for crossed in claim.tests:
            yield f"{EFFECT_NAMES[crossed.effect]} beyond these clips", _significance(crossed.p_holm or 0)
