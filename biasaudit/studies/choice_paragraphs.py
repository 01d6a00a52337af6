"""The paragraphs of studies in which participants choose: pairwise votes, and telling a reference apart."""

import math
from collections.abc import Iterator, Sequence

from biasaudit.core.errors import counted
from biasaudit.studies import apa
from biasaudit.studies.apa import MOST_SPELLED_OUT
from biasaudit.studies.names import DEFAULT_CRITERION
from biasaudit.studies.results.choices import Detection, Preferences, Strength
from biasaudit.studies.results.tests import ALPHA, CrossedTest, GeneralClaim


def vote_methods(preferences: Sequence[Preferences]) -> Iterator[str]:
    strong = " and a strong vote as two votes" if any(found.strong for found in preferences) else ""
    yield f"We fitted a Bradley-Terry model, counting a tie as half a win for each side{strong}."
    yield "Elo ratings are 1000 + 400 × log-strength / ln 10."
    if resamples := [found.resamples for found in preferences if found.resamples]:
        yield (
            f"Standard errors and t intervals come from {'at least ' if len(set(resamples)) > 1 else ''}"
            f"{min(resamples):,} resamples of participants, and describe the clips that were voted on. The p "
            "values of comparisons are Holm corrected, with α = .05, and the intervals are not."
        )


def vote_paragraph(found: Preferences, *, simulated: bool) -> str:
    """The results for the clips that were voted on, then what holds beyond them, a line each."""
    votes = counted(found.votes, "simulated vote" if simulated else "vote")
    ties = f"{found.ties:,} {'was a tie' if found.ties == 1 else 'were ties'}"
    if found.criterion != DEFAULT_CRITERION:
        votes += f" on {apa.name(found.criterion)}"
    opening = f"{counted(found.participants, 'participant')} gave {votes}, of which {ties}."
    parts = ([opening, *_ratings(found), *_comparisons(found)], list(_beyond_the_clips(found)))
    return "\n".join(" ".join(sentences) for sentences in parts if sentences)


def detection_sentences(tests: Sequence[Detection]) -> Iterator[str]:
    opening = "In two-sided binomial tests of the pooled trials, Holm corrected,"
    if len(tests) > MOST_SPELLED_OUT:
        found = sum(test.p_holm < ALPHA for test in tests)
        yield f"{opening} the answers differed from guessing for {found} of {len(tests)} conditions."
    elif tests:
        parts = [
            f"{t.condition} in {t.correct} of {t.trials} trials ({apa.p_value(t.p_holm)})" for t in tests
        ]
        yield f"{opening} the reference was told from {apa.series(parts)}."


def _ratings(found: Preferences) -> Iterator[str]:
    tiers: dict[int, list[Strength]] = {}
    for strength in found.strengths:
        tiers.setdefault(strength.tier, []).append(strength)
    if len(tiers) > 1:
        yield f"The votes could not put all conditions on one scale, only within each of {len(tiers)} tiers."
    for number, members in list(tiers.items())[:MOST_SPELLED_OUT]:
        many = len(members) > MOST_SPELLED_OUT
        parts = [
            f"{s.elo.value:.0f} for {s.condition}"
            + (" (95% CI [{:.0f}, {:.0f}])".format(*s.elo.interval) if s.elo.interval else "")
            for s in ((members[-1], members[0]) if many else members)
            if s.elo
        ]
        if parts:
            subject = f"In tier {number}, the Elo ratings" if len(tiers) > 1 else "The Elo ratings"
            yield f"{subject} " + (
                f"ranged from {' to '.join(parts)}." if many else f"were {apa.series(parts)}."
            )
        else:
            (alone,) = members
            record = {1.0: "all", 0.0: "none"}.get(alone.wins, f"{alone.wins:.0%}")
            yield f"{alone.condition} won {record} of its {counted(alone.votes, 'vote')}, and has no rating."


def _comparisons(found: Preferences) -> Iterator[str]:
    shown = [
        f"{pair.first} was preferred to {pair.second} (by {pair.for_first} of "
        f"{pair.for_first + pair.for_second} participants, sign test {apa.p_value(pair.p_holm)})"
        for pair in found.across_tiers
        if pair.p_holm < ALPHA
    ]
    significant = [test for test in found.contrasts if test.p_holm < ALPHA]
    shown += [f"{' was preferred to '.join(t.ranked)} (log-strength {apa.t_test(t)})" for t in significant]
    ps = [pair.p_holm for pair in found.across_tiers] + [test.p_holm for test in found.contrasts]
    return apa.family("In comparisons of pairs", ps, "; ".join(shown), math.comb(len(found.strengths), 2))


def _beyond_the_clips(found: Preferences) -> Iterator[str]:
    claim = found.gender_claim
    unit = claim.unit if isinstance(claim, GeneralClaim) else "scene"
    samples = f"With both participants and {unit}s taken as samples"
    if isinstance(test := found.new_scenes, CrossedTest):
        yield f"{samples}, the effect of condition {apa.was(test.p)}, {apa.f_test(test, test.p)}."
        samples = "On the same footing"
    if not isinstance(claim, GeneralClaim):
        return
    if not claim.tests:
        yield f"Whether preferences depend on speaker gender is inconclusive: {claim.reason}."
        return
    (test,) = claim.tests
    p = test.p if test.p_holm is None else test.p_holm
    yield (
        f"{samples}, and with Holm's correction over criteria, the difference in preferences between speaker "
        f"genders {apa.was(p)}, {apa.f_test(test, p)}."
    )
    if claim.verdict == "not found":
        yield "That does not rule one out."
    elif unit == "scene":
        yield "This extends to other speakers only if each scene had a speaker of its own."
