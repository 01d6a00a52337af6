"""The method and results paragraphs. Each sentence says what one test showed, and no more."""

import math
from collections.abc import Iterator, Sequence

from biasaudit.core.errors import counted
from biasaudit.studies import apa
from biasaudit.studies.apa import MOST_SPELLED_OUT
from biasaudit.studies.choice_paragraphs import detection_sentences, vote_methods, vote_paragraph
from biasaudit.studies.headlines import condition_tests, confounds, headlines, interacts, reversed_pairs
from biasaudit.studies.names import DEFAULT_CRITERION
from biasaudit.studies.results.choices import Detection
from biasaudit.studies.results.ratings import Analysis, GroupTest, Margin, MixedModel, Normality, PairTest
from biasaudit.studies.results.study import StudyResult
from biasaudit.studies.results.tests import ALPHA, EFFECT_NAMES, Contrast, CrossedTest, GeneralClaim
from biasaudit.studies.words import NO_CONDITION


def with_paragraphs(result: StudyResult) -> StudyResult:
    """The result with its method, and with a paragraph on each criterion."""
    told = []
    for each in result.by_criterion:
        if isinstance(each, Analysis):
            detection = [test for test in result.detection if test.criterion == each.criterion]
            text = results_paragraph(each, result.margin, detection, simulated=result.simulated)
        else:
            text = vote_paragraph(each, simulated=result.simulated)
        told.append(each.model_copy(update={"paragraph": text}))
    field = "analyses" if result.analyses else "preferences"
    return result.model_copy(update={"method": _method(result), field: tuple(told)})


def _method(result: StudyResult) -> str:
    people, answers = result.participants, "votes" if result.preferences else "ratings"
    sentences = [f"These {answers} are simulated."] if result.simulated else []
    facts = [", ".join(f"{number} {gender}" for gender, number in people.genders.items())]
    if people.age_mean is not None and people.age_sd is not None:
        some = f", given by {people.ages_given}" if people.ages_given < people.analyzed else ""
        facts.append(f"age M = {apa.number(people.age_mean, 1)}, SD = {apa.number(people.age_sd, 1)}{some}")
    about = f" ({'; '.join(filter(None, facts))})" if any(facts) else ""
    excluded = people.total - people.analyzed
    of_all = f", after excluding {excluded} of {people.total} in screening" if excluded else ""
    sentences.append(
        f"We analyzed the {answers} of {counted(people.analyzed, 'participant')}{about}{of_all}."
    )
    if flagged := sum(not entry.excluded for entry in result.screened):
        sentences.append(f"Screening flagged {flagged} of them as doubtful, and they were kept.")
    for case in result.sensitivity:
        if case.conclusions:
            outcome = f"{len(case.changes)} of {case.conclusions}" if case.changes else "none of the"
            sentences.append(f"Repeating the analysis {case.case} changed {outcome} conclusions.")
    sentences += vote_methods(result.preferences) if result.preferences else _methods(result.analyses)
    return " ".join(sentences)


def summary_text(result: StudyResult) -> str:
    """What the command prints."""
    parts = [
        "\n".join([f"{each.criterion}:", *each.statements, each.paragraph]) for each in result.by_criterion
    ]
    found = [f"{criterion}: {' '.join(sentences)}" for criterion, sentences in headlines(result).items()]
    return "\n\n".join([result.method, *parts, "\n".join(["In short:", *found])])


def _methods(analyses: Sequence[Analysis]) -> Iterator[str]:
    tests = {row.test for analysis in analyses for row in analysis.anova}
    paired = any(analysis.pairs for analysis in analyses)
    unpaired = any(analysis.group_pairs for analysis in analyses)
    modeled = any(analysis.leading_model for analysis in analyses)
    if tests or paired or unpaired:
        yield (
            f"{'ANOVAs and tests' if tests else 'Tests'} of pairs of conditions were run on each "
            "participant's mean per cell, with α = .05, and describe the clips that were rated."
        )
    elif not modeled:
        return
    if modeled:
        yield "The mixed model has jackknife errors over participants, and Holm-corrected contrasts."
    if any(isinstance(each.mixed, MixedModel) and each.mixed.gender_contrasts for each in analyses):
        yield "Within a speaker gender, conditions were compared by a mixed model of that gender's scenes."
    if "repeated measures" in tests:
        yield "Degrees of freedom are Greenhouse-Geisser corrected."
    if tests & {"Welch", "Box"}:
        box = ", or Box's approximation for effects with several contrasts" if "Box" in tests else ""
        yield f"Groups of participants were not assumed to have equal variances: we used Welch's test{box}."
    if paired:
        yield "The p values of paired comparisons are Holm corrected within each family."
    if unpaired:
        sets = [{(test.family, test.within) for test in analysis.group_pairs} for analysis in analyses]
        repeated = any(len(own) > len(dict(own)) for own in sets)
        bonferroni = ", Bonferroni corrected where they were repeated for each gender or condition"
        yield f"Groups were compared by Games-Howell tests{bonferroni if repeated else ''}."
    yield "Confidence intervals are not corrected."
    if len(analyses) > 1:
        yield "The tests are not corrected for the number of criteria."


def results_paragraph(
    analysis: Analysis, margin: Margin, detection: Sequence[Detection] = (), *, simulated: bool
) -> str:
    """The results for the rated clips, then the margin, then what holds beyond the clips, a line each."""
    means = [*detection_sentences(detection), *_means(analysis, simulated, shares=bool(detection))]
    if analysis.untested:
        return " ".join([*means, f"No test was run, because {analysis.untested}."])
    parts = (
        [*means, *_omnibus(analysis), *_comparisons(analysis), *_rank_tests(analysis)],
        list(_margins(analysis, margin)) if margin.stated else [],
        list(_beyond_the_clips(analysis)),
    )
    text = "\n".join(" ".join(sentences) for sentences in parts if sentences)
    return text.replace("was rated higher than", "was detected more often than") if detection else text


def _means(analysis: Analysis, simulated: bool, *, shares: bool) -> Iterator[str]:
    cells = [cell for cell in analysis.cells if cell.group is None]
    subject = ("simulated " if simulated else "") + ("shares of right answers" if shares else "ratings")
    if analysis.criterion != DEFAULT_CRITERION:
        subject += f" for {apa.name(analysis.criterion)}"
    if by_gender := len(cells) == 1 < len(analysis.groups):
        cells = [cell for cell in analysis.cells if cell.group]
    if not cells:
        return
    many = len(cells) > MOST_SPELLED_OUT
    if many:
        cells = [pick(cells, key=lambda cell: cell.mean) for pick in (min, max)]
    spreads = ["" if cell.sd is None else f" (SD = {apa.number(cell.sd)})" for cell in cells]
    parts = [
        f"{apa.number(cell.mean)}{sd} for {f'{cell.group} speakers' if by_gender else cell.condition}"
        for cell, sd in zip(cells, spreads, strict=True)
    ]
    yield f"The mean {subject} " + (
        f"ranged from {' to '.join(parts)}." if many else f"were {apa.series(parts)}."
    )
    if analysis.confounded:
        differing = confounds(analysis)
        yield f"Conditions were rated on different {differing}, which the design cannot separate from them."
    elif not analysis.same_scenes:
        yield "These means are over different scenes, so the conclusions rest on a model with scene effects."


def anova_name(analysis: Analysis) -> str:
    if all(row.test == "repeated measures" for row in analysis.anova):
        return "a repeated-measures ANOVA"
    within = any(len(analysis.conditions) > 1 and "condition" in row.effect for row in analysis.anova)
    mixed = bool(analysis.pairs) or (within and not analysis.between_participants)
    return "a mixed ANOVA" if mixed else "a between-participants ANOVA"


def _omnibus(analysis: Analysis) -> Iterator[str]:
    if analysis.between_participants:
        yield "Each participant rated one condition, so conditions were compared between participants."
    if analysis.anova and not (analysis.same_scenes or analysis.confounded):
        yield "The ANOVA has no such effects."
    for row in analysis.anova:
        opening = "The"
        if row is analysis.anova[0]:
            opening = f"In {anova_name(analysis)} (N = {row.participants}), the"
        outcome = apa.was(row.p_corrected) + ("" if row.effect == "condition" else " for these clips")
        yield f"{opening} {EFFECT_NAMES[row.effect]} {outcome}, {apa.anova_test(row)}."
    if analysis.anova and isinstance(test := analysis.residuals, Normality):
        outcome = "rejected" if test.p < ALPHA else "did not reject"
        numbers = f"W = {apa.share(test.W, 3)}, {apa.p_value(test.p)}"
        yield f"A Shapiro-Wilk test {outcome} normality of the residuals, {numbers}."
    if isinstance(mixed := analysis.mixed, MixedModel):
        scope = f"all {mixed.ratings:,}" if mixed.ratings == analysis.ratings else f"{mixed.ratings:,} of the"
        yield (
            f"As the design was incomplete, a linear mixed model was fit to {scope} ratings; "
            f"its effect of condition {apa.was(mixed.p)}, {apa.f_test(mixed, mixed.p)}."
        )
        if analysis.leading_model and min(cell.participants for cell in analysis.cells) < mixed.participants:
            yield "Conditions had different raters, whom the model takes to have been assigned at random."
    elif not analysis.anova and not isinstance(analysis.new_scenes, CrossedTest):
        yield "The ratings allowed no overall test of the conditions."


def _family(tests: Sequence[Contrast], opening: str, pairs: int = 0) -> Iterator[str]:
    """Significant differences that share a winner stand in one clause."""
    clauses: dict[str, list[str]] = {}
    for test in (test for test in tests if test.p_corrected < ALPHA):
        higher, lower = test.ranked
        start, end = {
            "conditions": (f"{higher} was rated higher than", lower),
            "conditions_within_gender": (
                f"on the {test.within} speakers' clips, {higher} was rated higher than",
                lower,
            ),
            "genders_within_condition": (
                f"the {higher} speakers' clips were rated higher than the {lower} speakers'",
                f"for {test.within}" if test.within != NO_CONDITION else "overall",
            ),
            "participant_groups_within_condition": (
                f"the {higher} group gave higher ratings than the {lower} group",
                f"for {test.within}",
            ),
            "interaction": (
                f"the gender gap ({test.within}) was more positive for {higher} than",
                f"for {lower}",
            ),
        }[test.family]
        brief = test.family != "conditions" and isinstance(test, PairTest | GroupTest)
        clauses.setdefault(start, []).append(f"{end} ({apa.t_test(test, brief=brief)})")
    findings = "; ".join(f"{start} {apa.series(ends)}" for start, ends in clauses.items())
    return apa.family(opening, [test.p_corrected for test in tests], findings, pairs)


def _comparisons(analysis: Analysis) -> Iterator[str]:
    """Comparisons follow only an effect that was significant, or stand alone where it has no test."""
    opening = "In Games-Howell comparisons" if analysis.between_participants else "In paired comparisons"
    opening = "In the model's contrasts" if analysis.leading_model else opening
    pairs, genders = math.comb(len(analysis.conditions), 2), len(analysis.groups)
    yield from _family(condition_tests(analysis), opening, pairs)
    significant = {row.effect for row in analysis.anova if row.p_corrected < ALPHA}
    if interacts(analysis) or reversed_pairs(analysis):
        within = analysis.comparisons("conditions_within_gender")
        yield from _family(within, "Within each speaker gender", genders * pairs)
    if significant & {"condition:speaker_gender", "speaker_gender"}:
        yield from _family(analysis.comparisons("genders_within_condition"), "Within each condition")
    if significant & {"condition:participant_group", "participant_group"}:
        groups = analysis.comparisons("participant_groups_within_condition")
        yield from _family(groups, "Between the groups of participants")


def _rank_tests(analysis: Analysis) -> Iterator[str]:
    parts = [
        f"a Friedman test of the conditions {apa.was(test.p)}, χ²({test.df}, N = {test.participants}) = "
        f"{apa.number(test.chi_squared)}, {apa.p_value(test.p)}"
        for test in analysis.friedman
        if test.group is None and not analysis.leading_model
    ]
    if test := analysis.kruskal_wallis:
        numbers = f"H({test.df}) = {apa.number(test.H)}, {apa.p_value(test.p)}"
        parts.append(f"a Kruskal-Wallis test of the conditions {apa.was(test.p)}, {numbers}")
    paired = () if analysis.leading_model else analysis.pairs
    for rank, main, both in (
        ("Wilcoxon", "paired t", [(t.p_holm, t.wilcoxon_p_holm) for t in paired]),
        (
            "Mann-Whitney",
            "Games-Howell",
            [(t.p_corrected, t.mann_whitney_p_holm) for t in analysis.group_pairs],
        ),
    ):
        agree = sum((first < ALPHA) == (second < ALPHA) for first, second in both)
        if len(both) > 1:
            parts.append(f"{rank} tests agreed with {agree} of {len(both)} {main} tests")
        elif both:
            parts.append(f"a {rank} test {'agreed' if agree else 'disagreed'} with the {main} test")
    if parts:
        yield f"As a check, {', and '.join(parts) if len(parts) < 3 else apa.series(parts)}."


def _margins(analysis: Analysis, margin: Margin) -> Iterator[str]:
    opening = f"With a margin of {margin.points:g} {'point' if margin.points == 1 else 'points'}"
    tests = analysis.margin_tests
    if margin.planned:
        for test in tests:
            where = f" on the {test.group} speakers' clips" if test.group else " on these clips"
            claim, p = f"was noninferior to {test.reference}", test.p_no_worse_holm
            if test.outcome == "not shown":
                claim = f"was not shown to be noninferior to {test.reference}"
            elif test.outcome == "worse" and test.p_worse_holm is not None:
                claim, p = f"was worse than {test.reference} by more than the margin", test.p_worse_holm
            yield (
                f"{opening if test is tests[0] else 'By the same margin'}, {test.condition} {claim}{where} "
                f"(difference = {apa.number(test.difference)}, {apa.bounds(test.interval_90, 90)}, "
                f"t({apa.df(test.welch_df or test.participants - 1)}) = {apa.number(test.t_no_worse)}, "
                f"one-sided {apa.p_value(p)})."
            )
    elif tests:
        shown = [
            f"{test.condition} and {test.reference} ({apa.p_value(test.p_equivalent_holm)})"
            for test in tests
            if test.outcome == "equivalent"
        ]
        which = (
            apa.series(shown)
            if 0 < len(shown) <= MOST_SPELLED_OUT
            else f"{len(shown) or 'none'} of the pairs tested"
        )
        yield f"{opening}, two one-sided tests showed equivalence on these clips for {which}."
        if worse := [test for test in tests if test.outcome == "worse"]:
            losses = [f"{t.condition} than {t.reference} ({apa.p_value(t.p_worse_holm or 0)})" for t in worse]
            which = apa.series(losses) if len(worse) <= MOST_SPELLED_OUT else counted(len(worse), "pair")
            yield f"One-sided tests showed one condition to be worse by more than the margin: {which}."


def _beyond_the_clips(analysis: Analysis) -> Iterator[str]:
    claim = analysis.gender_claim
    unit = claim.unit if isinstance(claim, GeneralClaim) else "scene"
    model = f"a model with crossed random effects of participants and {unit}s"
    if isinstance(test := analysis.new_scenes, CrossedTest) and test.method == "min F′":
        samples = f"With both participants and {unit}s taken as random samples (Clark's min F′)"
        yield f"{samples}, the effect of condition {apa.was(test.p)}, {apa.f_test(test, test.p)}."
    elif isinstance(test, CrossedTest):
        yield f"In {model}, the effect of condition {apa.was(test.p)}, {apa.f_test(test, test.p)}."
        model = "that model"
    if not isinstance(claim, GeneralClaim):
        return
    if claim.verdict == "inconclusive":
        if analysis.anova:
            yield "The ANOVA speaks of these clips only."
        yield f"Whether ratings depend on speaker gender in general is inconclusive: {claim.reason}."
        return
    parts = [
        f"the {EFFECT_NAMES[test.effect]} {apa.was(test.p_holm)}, {apa.f_test(test, test.p_holm)}"
        for test in claim.tests
        if test.p_holm is not None
    ]
    correction = "with Holm's correction over the study's tests of speaker gender"
    yield f"In {model}, {correction}, {', and '.join(parts)}."
    for test in claim.tests:
        if test.p_holm is not None and test.p_holm < ALPHA:
            family = "genders_within_condition" if test.effect == "speaker_gender" else "interaction"
            yield from _family([c for c in claim.contrasts if c.family == family], "In its contrasts")
    if claim.verdict == "not found":
        yield "The study thus supports no claim about speaker gender beyond these clips, nor rules one out."
    elif unit == "scene":
        yield "This extends to other speakers only if each scene had a speaker of its own."
