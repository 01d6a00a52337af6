"""How often `biasaudit study` finds an effect in simulated studies whose scenes differ.

    python -m studies.ratings_calibration gender|scenes [STUDIES]

`gender` has 30 participants, three conditions and two criteria, unless a row says otherwise. It gives the
share of studies with a significant interaction in the first criterion's ANOVA, and with any verdict "found".

`scenes` has four equal conditions that not everyone rates on every scene. For the overall test and the pairs,
the clips are made alike, so that there is nothing to find in them. Then scenes and videos differ by sd 8.
"""

import sys
from collections.abc import Iterator

import numpy as np

from biasaudit.studies.analysis import analyze
from biasaudit.studies.design import NoWorse
from biasaudit.studies.planning import Spreads
from biasaudit.studies.results.ratings import Analysis
from biasaudit.studies.results.tests import ALPHA, CrossedTest
from studies.record import record
from tests.studies import scenarios
from tests.studies.scenarios import Kept, Scenario, draw, rates

GENDER = (
    Scenario("No effect"),
    Scenario("No effect; one condition's videos differ by sd 12", {"spreads": Spreads(video=(12, 1, 1))}),
    Scenario("No effect; Latin square", {"scenes": (6, 6)}, scenarios.latin_square),
    Scenario("An effect of 10 points", {"interaction": 10}),
    Scenario("An effect of 10 points; 12 scenes a gender", {"interaction": 10, "scenes": (12, 12)}),
)
UNEVEN: dict[str, Kept] = {
    "Each system has its own sentences": scenarios.own_scenes,
    "Sentences rotate over the systems": scenarios.rotated_scenes,
    "Own sentences, and each rater hears two systems": scenarios.own_scenes_and_some_conditions,
}


def gender_rows(studies: int) -> Iterator[str]:
    yield f"| {studies:,} simulated studies each | ANOVA's interaction | Claim about gender |\n|---|---|---|"
    for seed, scenario in enumerate(GENDER):
        anova, claim = rates(scenario, studies, seed)
        yield f"| {scenario.name} | {anova:.1%} | {claim:.1%} |"


def uneven_study(rng: np.random.Generator, kept: Kept, sd: float) -> Analysis:
    options = {
        "participants": 20,
        "scenes": (16,),
        "means": (50,) * 4,
        "spreads": Spreads(scene=sd, video=sd),
    }
    panel = draw(rng, Scenario("", options, kept), planted=False)
    return analyze([panel], panel.participants, NoWorse(), 5)[0]


def overall(analysis: Analysis) -> bool:
    return analysis.condition_test is not None and analysis.condition_test.p_corrected < ALPHA


def scene_rows(studies: int) -> Iterator[str]:
    yield (
        f"| {studies:,} simulated studies each | Clips alike: overall test | Clips alike: any pair "
        "| Clips differ: overall test | Clips differ: beyond these clips |\n|---|---|---|---|---|"
    )
    for seed, (name, kept) in enumerate(UNEVEN.items()):
        rng, found = np.random.default_rng(seed), []
        for _ in range(studies):
            alike, different = uneven_study(rng, kept, 0), uneven_study(rng, kept, 8)
            pair = any(test.p_corrected < ALPHA for test in alike.condition_pairs)
            beyond = isinstance(different.new_scenes, CrossedTest) and different.new_scenes.p < ALPHA
            found.append((overall(alike), pair, overall(different), beyond))
        yield f"| {name} | {' | '.join(f'{share:.1%}' for share in np.mean(found, axis=0))} |"


if __name__ == "__main__":
    part = sys.argv[1]
    rows, studies = {"gender": (gender_rows, 500), "scenes": (scene_rows, 150)}[part]
    record(f"ratings-{part}", "\n".join(rows(int(sys.argv[2]) if sys.argv[2:] else studies)))
