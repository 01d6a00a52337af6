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
from scipy import stats

from biasaudit.studies import bradley_terry
from biasaudit.studies.anova import main_anova
from biasaudit.studies.crossed import effect_on_new_scenes, gender_claims
from biasaudit.studies.design import NoWorse
from biasaudit.studies.margins import margin_tests
from biasaudit.studies.pairs import compare_groups
from biasaudit.studies.planning import TYPICAL, Goal, chance, participants_needed, typical
from biasaudit.studies.preferences import analyze_votes
from biasaudit.studies.results.tests import ALPHA, CrossedTest, GeneralClaim
from biasaudit.studies.vote_claims import vote_claims
from biasaudit.studies.votes import Votes
from tests.studies.simulated import Spreads, one_condition_each, simulate_panel, simulate_votes

Trial = Callable[[np.random.Generator], list[bool]]
RESAMPLES = 500
"""Fewer than the command's, to save time."""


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


def cohorts(rng: np.random.Generator, sizes: tuple[int, ...], spreads: tuple[float, ...]) -> list[bool]:
    """Groups of participants between, and four conditions within, of which one varies more."""
    sd = Spreads(scene=0, video=0)
    panel = simulate_panel(rng, participants=sum(sizes), scenes=(4,), means=(0,) * 4, spreads=sd)
    scores = panel.scores * np.repeat(spreads, sizes)[:, None, None] * [2, 1, 1, 1]
    labels = tuple(np.repeat(list("abc"), sizes).tolist())
    panel = replace(panel, scores=scores.round(), participant_groups=labels)
    return [row.p_corrected < ALPHA for row in main_anova(panel, [])[0]]


def strengths(rng: np.random.Generator, participants: int) -> list[bool]:
    """Any pair of four equal conditions found to differ, and the first one's interval missing 0."""
    rows = simulate_votes(rng, participants=participants, strengths=(0,) * 4, video=0)
    (found,) = analyze_votes(rows.assign(scene="", speaker_gender=""), set(rows["participant"]))
    first = next(s.log_strength for s in found.strengths if s.condition == "C1")
    missed = bool(first and first.interval and not first.interval[0] < 0 < first.interval[1])
    return [any(test.p_holm < ALPHA for test in found.contrasts), missed]


def gender(rng: np.random.Generator, *, own_pairs: bool = False, **options: object) -> list[bool]:
    rows = simulate_votes(rng, **{"strengths": (1, 0, 0, -1)} | options)  # type: ignore[arg-type]
    if own_pairs:  # Women's scenes seldom show the strongest condition.
        strongest = (rows["left"] == "C1") | (rows["right"] == "C1")
        rows = rows[~(strongest & (rows["speaker_gender"] == "female") & (rng.random(len(rows)) < 0.7))]
    claim = vote_claims(Votes(rows), Votes(rows))[1]
    return [isinstance(claim, GeneralClaim) and any(test.p < ALPHA for test in claim.tests)]


def planned(
    rng: np.random.Generator, goal: Goal, size: float, people: int, scenes: int, between: bool
) -> list[bool]:
    panel = simulate_panel(
        rng,
        participants=people,
        scenes=(scenes // 2,) * 2,
        means=(50, 50 + size * (goal in ("these clips", "new scenes"))),
        interaction=size * (goal == "gender gap"),
        spreads=TYPICAL,
    )
    if between:
        panel = one_condition_each(panel, (people // 2, people - people // 2))
    if goal == "new scenes":
        return [isinstance(test := effect_on_new_scenes(panel), CrossedTest) and test.p < ALPHA]
    if goal == "gender gap":
        (claim,) = gender_claims([panel], explain=False)
        return [isinstance(claim, GeneralClaim) and (claim.tests[1].p_holm or 0) < ALPHA]
    if goal == "these clips":
        found = panel.compare(1, 0)
        return [found is not None and stats.t.sf(found.estimate / found.error, found.df) < ALPHA / 2]
    margin = margin_tests(panel, NoWorse(margin=size, pairs=(("c2", "c1"),)), size, [])[0]
    return [(margin.p_no_worse if goal == "no worse" else margin.p_equivalent) < ALPHA]


def group_rows() -> Iterator[tuple[str, Trial]]:
    layouts = (
        ((10,) * 3, (1,) * 3),
        ((5,) * 3, (1,) * 3),
        ((6, 12, 24), (2, 1, 0.5)),
        ((6, 12, 24), (0.5, 1, 2)),
    )
    for name, trial in (
        ("condition, gender, both, any pair, no worse", groups),
        ("condition, group, both", cohorts),
    ):
        for sizes, spreads in layouts:
            yield f"{name}; sizes {sizes}, spreads {spreads}", partial(trial, sizes=sizes, spreads=spreads)


def vote_rows() -> Iterator[tuple[str, Trial]]:
    for participants in (8, 16, 40):
        yield (
            f"any pair, interval; {participants} participants",
            partial(strengths, participants=participants),
        )
    for options in (
        {},
        {"scenes": (5, 5)},
        {"scenes": (5, 15)},
        {"participants": 10},
        {"participants": 200, "video": 1},
        {"gender_taste": 1},
        {"own_pairs": True},
        {"interaction": 1},
        {"interaction": 1, "participants": 100, "scenes": (25, 25)},
    ):
        yield f"gender; {options}", partial(gender, **options)


def plan_rows() -> Iterator[tuple[str, Trial]]:
    sizes: dict[Goal, float] = {
        "these clips": 8,
        "new scenes": 12,
        "gender gap": 27,
        "no worse": 8,
        "equivalent": 10,
    }
    for between in (False, True):
        for scenes in (20, 40):
            for goal, size in sizes.items():
                basis = typical(between=between)
                if people := participants_needed(goal, size, basis, scenes):
                    parts = basis.variances[
                        "condition:speaker_gender" if goal == "gender gap" else "condition"
                    ]
                    promised = chance(goal, size, parts, people, scenes)
                    yield (
                        f"{goal}, {scenes} scenes, {people} participants, {between=}, {promised:.1%}",
                        partial(planned, goal=goal, size=size, people=people, scenes=scenes, between=between),
                    )


def main(part: str, studies: int = 1000) -> None:
    bradley_terry.RESAMPLES = (RESAMPLES, RESAMPLES)
    rows = {"groups": group_rows, "votes": vote_rows, "plans": plan_rows}[part]()
    for seed, (name, trial) in enumerate(rows):
        rng = np.random.default_rng(seed)
        shares = np.mean([trial(rng) for _ in range(studies)], axis=0)
        print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:3]))
