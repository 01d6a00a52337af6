"""Error rates of the tests of groups and of votes, and whether planned studies succeed, by simulation.

    python -m studies.designs_calibration groups|votes|plans [STUDIES]

Groups have the spreads of `Spreads`, plans the typical ones, and votes those of `simulate_votes`. Where a
test speaks of the rated clips only, the clips are made alike, so that there is no effect on them to find.
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from biasaudit.studies import bradley_terry
from biasaudit.studies.anova import main_anova
from biasaudit.studies.crossed import effect_on_new_scenes, gender_claims
from biasaudit.studies.design import NoWorse
from biasaudit.studies.margins import margin_tests
from biasaudit.studies.pairs import compare_groups, compare_pairs
from biasaudit.studies.planning import TYPICAL, Goal, Spreads, chance, participants_needed, typical
from biasaudit.studies.preferences import analyze_votes
from biasaudit.studies.results.tests import ALPHA, CrossedTest, GeneralClaim
from biasaudit.studies.vote_claims import vote_claims
from biasaudit.studies.votes import Votes
from studies.record import record
from tests.studies.simulated import one_condition_each, simulate_panel, simulate_votes

Trial = Callable[[np.random.Generator], list[bool]]
RESAMPLES = 500
"""Fewer than the command's, to save time."""
PLANNED_SCENES = 20


def groups(rng: np.random.Generator, sizes: tuple[int, ...], spreads: tuple[float, ...]) -> list[bool]:
    """Conditions between participants and two genders within. Each condition has its own spread."""
    panel = simulate_panel(
        rng, participants=sum(sizes), scenes=(2, 2), means=(0,) * 3, spreads=Spreads(scene=0, video=0)
    )
    panel = one_condition_each(replace(panel, scores=(panel.scores * spreads).round()), sizes)
    pairs = [test for test in compare_groups(panel, []) if test.family == "conditions"]
    shifted = replace(panel, scores=panel.scores - [10, 0, 0])
    margin = margin_tests(shifted, NoWorse(margin=10, pairs=(("c1", "c3"),)), 10, [])[0]
    return [
        *(row.p_corrected < ALPHA for row in main_anova(panel, [])[0]),
        any(test.p_corrected < ALPHA for test in pairs),
        margin.p_no_worse < ALPHA,
    ]


def votes(rng: np.random.Generator, participants: int) -> list[bool]:
    """Of four equal conditions: any pair found to differ, an interval missing 0, and a claim about gender."""
    rows = simulate_votes(rng, participants=participants, strengths=(0,) * 4, video=0)
    (found,) = analyze_votes(rows.assign(scene="", speaker_gender=""), set(rows["participant"]))
    first = next(s.log_strength for s in found.strengths if s.condition == "C1")
    missed = bool(first and first.interval and not first.interval[0] < 0 < first.interval[1])
    on_scenes = Votes(simulate_votes(rng, participants=participants, strengths=(1, 0, 0, -1)))
    claim = vote_claims(on_scenes, on_scenes)[1]
    claimed = isinstance(claim, GeneralClaim) and any(test.p < ALPHA for test in claim.tests)
    return [any(test.p_holm < ALPHA for test in found.contrasts), missed, claimed]


def planned(rng: np.random.Generator, goal: Goal, size: float, people: int) -> list[bool]:
    panel = simulate_panel(
        rng,
        participants=people,
        scenes=(PLANNED_SCENES // 2,) * 2,
        means=(50, 50 + size if goal in ("these clips", "new scenes") else 50),
        interaction=size if goal == "gender gap" else 0,
        spreads=TYPICAL,
    )
    if goal == "new scenes":
        return [isinstance(test := effect_on_new_scenes(panel), CrossedTest) and test.p < ALPHA]
    if goal == "gender gap":
        (claim,) = gender_claims([panel], explain=False)
        return [isinstance(claim, GeneralClaim) and (claim.tests[1].p_holm or 0) < ALPHA]
    if goal == "these clips":
        pair = compare_pairs(replace(panel, genders=("",) * PLANNED_SCENES), [])[0]
        return [pair.difference < 0 and pair.p < ALPHA]
    margin = margin_tests(panel, NoWorse(margin=size, pairs=(("c2", "c1"),)), size, [])[0]
    return [(margin.p_no_worse if goal == "no worse" else margin.p_equivalent) < ALPHA]


def group_rows() -> Iterator[tuple[str, Trial]]:
    for name, sizes, spreads in (
        ("5 in each group, equal sd", (5, 5, 5), (1, 1, 1)),
        ("6, 12 and 24; the smallest varies most", (6, 12, 24), (2, 1, 0.5)),
        ("6, 12 and 24; the largest varies most", (6, 12, 24), (0.5, 1, 2)),
    ):
        yield name, partial(groups, sizes=sizes, spreads=spreads)


def vote_rows() -> Iterator[tuple[str, Trial]]:
    for participants in (8, 30):
        yield f"{participants} participants", partial(votes, participants=participants)


def plan_rows() -> Iterator[tuple[str, Trial]]:
    basis = typical()
    sizes: dict[Goal, float] = {
        "these clips": 8,
        "new scenes": 12,
        "gender gap": 27,
        "no worse": 8,
        "equivalent": 10,
    }
    for goal, size in sizes.items():
        if people := participants_needed(goal, size, basis, PLANNED_SCENES):
            parts = basis.variances["condition:speaker_gender" if goal == "gender gap" else "condition"]
            promised = chance(goal, size, parts, people, PLANNED_SCENES)
            yield (
                f"{goal}, {size} points | {people} | {promised:.1%}",
                partial(planned, goal=goal, size=size, people=people),
            )


PARTS = {
    "groups": (group_rows, ["Condition", "Gender", "Interaction", "Any pair", "No worse"]),
    "votes": (vote_rows, ["Any pair differs", "An interval misses", "Claim about gender"]),
    "plans": (plan_rows, ["Participants", "Promised", "Reached"]),
}


def main(part: str, studies: int = 500) -> None:
    bradley_terry.RESAMPLES = (RESAMPLES, RESAMPLES)
    rows, columns = PARTS[part]
    lines = [
        f"| {studies:,} simulated studies each | {' | '.join(columns)} |",
        "|---" * (len(columns) + 1) + "|",
    ]
    for seed, (name, trial) in enumerate(rows()):
        rng = np.random.default_rng(seed)
        shares = np.mean([trial(rng) for _ in range(studies)], axis=0)
        lines.append(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} |")
    record(f"ratings-{part}", "\n".join(lines))


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:3]))
