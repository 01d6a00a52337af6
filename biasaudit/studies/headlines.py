"""What a study found, in a few plain sentences. They repeat the conclusions of its tests and add none."""

from collections.abc import Iterator, Sequence

from biasaudit.core.errors import listing
from biasaudit.studies import apa
from biasaudit.studies.results.choices import Detection, Preferences
from biasaudit.studies.results.ratings import Analysis, Margin, MixedModel
from biasaudit.studies.results.study import StudyResult
from biasaudit.studies.results.tests import ALPHA, EFFECT_NAMES, Contrast, CrossedTest, GeneralClaim

NOT_ALIKE = "That does not show that they are alike."


def headlines(result: StudyResult) -> dict[str, list[str]]:
    """The sentences of each criterion, with the main finding first."""
    found = {each.criterion: [*_votes(each), *_beyond(each)] for each in result.preferences}
    for each in result.analyses:
        detection = [test for test in result.detection if test.criterion == each.criterion]
        main = _detection(detection) if detection else _ratings(each)
        found[each.criterion] = [*main, *_margin(each, result.margin), *_beyond(each)]
    return found


def condition_p(analysis: Analysis) -> float | None:
    """The p of the overall effect of condition, where it has a test."""
    mixed = analysis.mixed.p if isinstance(analysis.mixed, MixedModel) else None
    return next((row.p_corrected for row in analysis.anova if row.effect == "condition"), mixed)


def condition_tests(analysis: Analysis) -> Sequence[Contrast]:
    """The comparisons of conditions to quote: none under an overall effect that was not significant."""
    if (condition_p(analysis) or 0) >= ALPHA:
        return ()
    of_model = analysis.mixed.contrasts if isinstance(analysis.mixed, MixedModel) else ()
    return analysis.comparisons("conditions") or of_model


def _winners(pairs: Sequence[tuple[str, str]], verb: str, conditions: int) -> str:
    """Significant differences, starting with the condition that won most of them."""
    beaten: dict[str, list[str]] = {}
    for winner, loser in pairs:
        beaten.setdefault(winner, []).append(loser)
    ranked = sorted(beaten.items(), key=lambda item: -len(item[1]))
    if len(pairs) <= apa.MOST_SPELLED_OUT:
        return "; ".join(f"{winner} was {verb} {apa.series(losers)}" for winner, losers in ranked) + "."
    winner, losers = ranked[0]
    return f"{winner} was {verb} {len(losers)} of the {conditions - 1} other conditions."


def _ratings(analysis: Analysis) -> Iterator[str]:
    p, tests = condition_p(analysis), condition_tests(analysis)
    if analysis.untested:
        yield f"Nothing was tested: {analysis.untested}."
    elif found := [test.ranked for test in tests if test.p_corrected < ALPHA]:
        yield _winners(found, "rated higher than", len(analysis.conditions))
    elif p is not None and p < ALPHA:
        yield "The conditions differed, but no single pair was shown to."
    elif p is not None or tests:
        yield from ("No difference between the conditions was found.", NOT_ALIKE)
    elif len(analysis.conditions) > 1 or not analysis.anova:
        yield "The ratings allowed no overall test."
    elif all(row.p_corrected >= ALPHA for row in analysis.anova):
        yield "No difference was found for these clips."
    elif gaps := [test.ranked for test in analysis.pairs if test.p_corrected < ALPHA]:
        found_gaps = apa.series([f"{higher} than for {lower} speakers" for higher, lower in gaps])
        yield f"For these clips, ratings were higher for {found_gaps}."
        if len(analysis.anova) == 1:
            return
    others = [row.effect for row in analysis.anova if row.effect != "condition" and row.p_corrected < ALPHA]
    if isinstance(claim := analysis.gender_claim, GeneralClaim) and claim.verdict == "found":
        others = [effect for effect in others if "participant_group" in effect]
    if others:
        names = apa.series([f"the {EFFECT_NAMES[effect]}" for effect in others])
        yield f"For these clips, {names} {'were' if len(others) > 1 else 'was'} significant."


def _votes(found: Preferences) -> Iterator[str]:
    pairs = [(pair.first, pair.second) for pair in found.across_tiers if pair.p_holm < ALPHA]
    pairs += [test.ranked for test in found.contrasts if test.p_holm < ALPHA]
    if pairs:
        yield _winners(pairs, "preferred to", len(found.strengths))
    elif found.contrasts or found.across_tiers:
        yield from ("No condition was shown to be preferred to another.", NOT_ALIKE)
    else:
        yield "The votes allowed no test of the conditions."
    if unbeaten := [strength.condition for strength in found.strengths if strength.wins == 1]:
        yield f"{listing(unbeaten)} never lost."
    if found.strengths[-1].tier > 1:
        yield "The conditions have no single scale: see the tiers."


def _detection(tests: Sequence[Detection]) -> Iterator[str]:
    told = [test.condition for test in tests if test.p_holm < ALPHA and 2 * test.correct > test.trials]
    if told:
        yield f"The reference was told from {listing(told)} more often than by guessing."
    if rest := [test.condition for test in tests if test.condition not in told]:
        yield f"The reference was not shown to be told from {listing(rest)}."


def _margin(analysis: Analysis, margin: Margin) -> Iterator[str]:
    tests = analysis.margin_tests if margin.stated else ()
    opening = f"Within the margin of {margin.points:g}"
    if margin.planned:
        for pair in dict.fromkeys((test.condition, test.reference) for test in tests):
            failed = [
                t.group for t in tests if (t.condition, t.reference) == pair and t.outcome == "not shown"
            ]
            if None in failed:
                yield f"{opening}, {pair[0]} was not shown to be no worse than {pair[1]}."
            else:
                but = f" overall, but that was not shown for {apa.series(list(map(str, failed)))} speakers"
                yield f"{opening}, {pair[0]} was no worse than {pair[1]}{but * bool(failed)}."
    elif alike := [f"{t.condition} and {t.reference}" for t in tests if t.outcome == "equivalent"]:
        yield f"{opening}, these were equivalent: {listing(alike)}."


def _beyond(found: Analysis | Preferences) -> Iterator[str]:
    if isinstance(found, Analysis):
        differ = condition_tests(found)
    else:  # With several tiers, the test beyond the clips is of one of them only.
        differ = found.contrasts if found.strengths[-1].tier == 1 else ()
    if any(test.p_corrected < ALPHA for test in differ):
        if isinstance(test := found.new_scenes, CrossedTest):
            holds = "holds" if test.p < ALPHA else "was not shown to hold"
            yield f"An effect of condition {holds} beyond these clips."
        else:
            yield "Whether that holds beyond these clips could not be tested."
    if isinstance(claim := found.gender_claim, GeneralClaim):
        yield {
            "found": "A difference by speaker gender was found beyond these clips.",
            "not found": "No difference by speaker gender was found beyond these clips, nor ruled out.",
            "inconclusive": "Whether speaker gender matters beyond these clips is inconclusive.",
        }[claim.verdict]
