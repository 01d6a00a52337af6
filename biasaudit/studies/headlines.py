"""What a study found, in a few plain sentences. They repeat the conclusions of its tests and add none."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations

from biasaudit.core.errors import counted, listing
from biasaudit.studies import apa
from biasaudit.studies.results.choices import Detection, Preferences
from biasaudit.studies.results.ratings import Analysis, Margin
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


def condition_tests(analysis: Analysis) -> Sequence[Contrast]:
    """The comparisons of conditions to quote: none under an overall effect that was not significant."""
    overall = analysis.condition_test
    return () if overall and overall.p_corrected >= ALPHA else analysis.condition_pairs


def _winners(pairs: Sequence[tuple[str, str]], verb: str, conditions: int) -> str:
    """Significant differences, starting with the condition that won most of them."""
    beaten: dict[str, list[str]] = {}
    for winner, loser in pairs:
        beaten.setdefault(winner, []).append(loser)
    ranked = sorted(beaten.items(), key=lambda item: -len(item[1]))
    if len(pairs) <= apa.MOST_SPELLED_OUT:
        return "; ".join(f"{winner} was {verb} {apa.series(losers)}" for winner, losers in ranked)
    winner, losers = ranked[0]
    return f"{winner} was {verb} {len(losers)} of the {conditions - 1} other conditions"


def _ratings(analysis: Analysis) -> Iterator[str]:
    if analysis.untested:
        yield f"Nothing was tested: {analysis.untested}."
        return
    others = [row.effect for row in analysis.anova if row.effect != "condition" and row.p_corrected < ALPHA]
    reverses, by_gender = _by_gender(analysis)
    averaged = reverses or interacts(analysis) or any("condition" in effect for effect in others)
    overall = list(_overall(analysis, averaged=averaged))
    leads = reverses or not condition_tests(analysis)
    sentences = [*by_gender, *overall] if leads else [*overall, *by_gender]
    gaps = [test for test in analysis.comparisons("genders_within_condition") if test.p_corrected < ALPHA]
    if gaps and not by_gender and {"speaker_gender", "condition:speaker_gender"} & set(others):
        sentences.append(f"For these clips, ratings were higher for {_gaps(gaps, len(analysis.conditions))}.")
    if by_gender or gaps:
        others = [effect for effect in others if "participant_group" in effect]
    if others:
        names = apa.series([f"the {EFFECT_NAMES[effect]}" for effect in others])
        sentences.append(f"For these clips, {names} {'were' if len(others) > 1 else 'was'} significant.")
    yield from sentences or ["No difference was found for these clips."]
    if analysis.confounded:
        yield f"The conditions had different {confounds(analysis)}, which may account for differences."


def confounds(analysis: Analysis) -> str:
    """What differs between conditions that had scenes of their own."""
    genders: dict[str, set[str]] = {}
    for cell in analysis.cells:
        if cell.group:
            genders.setdefault(cell.condition, set()).add(cell.group)
    apart = any(first.isdisjoint(second) for first, second in combinations(genders.values(), 2))
    return "scenes and speaker genders" if apart else "scenes"


def interacts(analysis: Analysis) -> bool:
    """Whether the effect of condition was shown to depend on the speaker's gender.

    The ANOVA has no say where only the mixed model allows for uneven scenes.
    """
    effect = "condition:speaker_gender"
    rows = analysis.anova if analysis.same_scenes or analysis.confounded else ()
    crossed = analysis.gender_claim.tests if isinstance(analysis.gender_claim, GeneralClaim) else ()
    ps = [row.p_corrected for row in rows if row.effect == effect]
    ps += [test.p_holm for test in crossed if test.effect == effect and test.p_holm is not None]
    return min(ps, default=1) < ALPHA


def reversed_pairs(analysis: Analysis) -> set[tuple[str, str]]:
    """Each winner and loser for one speaker gender that are the loser and winner for another."""
    tests = analysis.comparisons("conditions_within_gender")
    pairs = {test.ranked for test in tests if test.p_corrected < ALPHA}
    return {pair for pair in pairs if pair[::-1] in pairs}


def _overall(analysis: Analysis, *, averaged: bool) -> Iterator[str]:
    """The effect of condition. With `averaged`, it interacts with another factor."""
    overall, tests, size = analysis.condition_test, condition_tests(analysis), len(analysis.conditions)
    if found := [test.ranked for test in tests if test.p_corrected < ALPHA]:
        yield _winners(found, "rated higher than", size) + (", on average." if averaged else ".")
    elif overall and overall.p_corrected < ALPHA:
        yield "The conditions differed, but no tested pair was shown to."
    elif overall and averaged:
        yield "On average, no condition was shown to be rated higher than another."
    elif overall or (tests and len(tests) == math.comb(size, 2)):
        yield from ("No difference between the conditions was found.", NOT_ALIKE)
    elif size > 1 or not analysis.anova:
        yield "The ratings allowed no overall test."


def _by_gender(analysis: Analysis) -> tuple[bool, list[str]]:
    """Whether a difference reverses with the speaker's gender, and a sentence on those that depend on it."""
    found: dict[str, list[tuple[str, str]]] = {gender: [] for gender in analysis.groups}
    for test in analysis.comparisons("conditions_within_gender"):
        if test.p_corrected < ALPHA:
            found[str(test.within)].append(test.ranked)
    reversed_ = reversed_pairs(analysis)
    pairs = {pair for own in found.values() for pair in own} if interacts(analysis) else set()
    partial = {pair for pair in pairs if not all(pair in own for own in found.values())}
    clauses = [
        f"for {gender} speakers, {_winners(shown, 'rated higher than', len(analysis.conditions))}"
        for gender, own in found.items()
        if (shown := [pair for pair in own if pair in (reversed_ or partial)])
    ]
    how = "reversed with" if reversed_ else "depended on"
    sentence = f"For these clips, the effect {how} the speaker's gender: {'; '.join(clauses)}."
    return bool(reversed_), [sentence] if clauses else []


def _gaps(tests: Sequence[Contrast], conditions: int) -> str:
    """Which speakers were rated higher than which and, among several conditions, in which of them."""
    where: dict[tuple[str, str], list[str]] = {}
    for test in tests:
        where.setdefault(test.ranked, []).append(str(test.within))
    return "; for ".join(
        f"{higher} than for {lower} speakers" + (f" in {listing(names)}" if conditions > 1 else "")
        for (higher, lower), names in where.items()
    )


def _votes(found: Preferences) -> Iterator[str]:
    claim, size = found.gender_claim, len(found.strengths)
    if by_gender := isinstance(claim, GeneralClaim) and claim.verdict == "found":
        shares = {s.condition: s.wins_by_gender for s in found.strengths}
        name = max(shares, key=lambda name: max(shares[name].values()) - min(shares[name].values()))
        won = apa.series([f"{share:.0%} for {gender} speakers" for gender, share in shares[name].items()])
        yield f"Preferences depended on the speaker's gender: of its votes, {name} won {won}."
    pairs = [(pair.first, pair.second) for pair in found.across_tiers if pair.p_holm < ALPHA]
    pairs += [test.ranked for test in found.contrasts if test.p_holm < ALPHA]
    if pairs:
        yield _winners(pairs, "preferred to", size) + (", on average." if by_gender else ".")
    elif not (tested := len(found.contrasts) + len(found.across_tiers)):
        yield "The votes allowed no test of the conditions."
    else:
        some = f" in the {counted(tested, 'pair')} tested" if tested < math.comb(size, 2) else ""
        yield from (f"No condition was shown to be preferred to another{some or ' overall'}.", NOT_ALIKE)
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
    if not margin.planned:
        if alike := [f"{t.condition} and {t.reference}" for t in tests if t.outcome == "equivalent"]:
            yield f"{opening}, these were equivalent: {listing(alike)}."
        if losers := [f"{t.condition} than {t.reference}" for t in tests if t.outcome == "worse"]:
            yield f"These were worse by more than the margin of {margin.points:g}: {listing(losers)}."
        return
    for new, old in dict.fromkeys((test.condition, test.reference) for test in tests):
        outcomes = {t.group: t.outcome for t in tests if (t.condition, t.reference) == (new, old)}
        worse, open_ = ([g for g in outcomes if outcomes[g] == kind] for kind in ("worse", "not shown"))
        if worse:
            where = "" if None in worse else f" for {apa.series(list(map(str, worse)))} speakers"
            yield f"{new} was worse than {old}{where}, by more than the margin of {margin.points:g}."
        elif None in open_ or None not in outcomes:
            yield f"{opening}, {new} was not shown to be no worse than {old}."
        else:
            but = f" overall, but that was not shown for {apa.series(list(map(str, open_)))} speakers"
            yield f"{opening}, {new} was no worse than {old}{but if open_ else ''}."


def _beyond(found: Analysis | Preferences) -> Iterator[str]:
    if isinstance(found, Analysis):
        differ = condition_tests(found)
    else:  # With several tiers, the test beyond the clips is of one of them only.
        differ = found.contrasts if found.strengths[-1].tier == 1 else ()
    if any(test.p_corrected < ALPHA for test in differ):
        if isinstance(test := found.new_scenes, CrossedTest):
            holds = "holds" if test.p < ALPHA else "was not shown to hold"
            own = isinstance(found, Analysis) and found.confounded and test.p < ALPHA
            proviso = ", if scenes were assigned at random" if own else ""
            yield f"An effect of condition {holds} beyond these clips{proviso}."
        else:
            yield "Whether that holds beyond these clips could not be tested."
    if isinstance(claim := found.gender_claim, GeneralClaim):
        yield {
            "found": "A difference by speaker gender was found beyond these clips.",
            "not found": "No difference by speaker gender was found beyond these clips, nor ruled out.",
            "inconclusive": "Whether speaker gender matters beyond these clips is inconclusive.",
        }[claim.verdict]
