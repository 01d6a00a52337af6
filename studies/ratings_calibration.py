"""How often `biasaudit study` finds an effect in simulated studies whose scenes differ.

    python -m studies.ratings_calibration gender|scenes [STUDIES]

`gender` has 30 participants, three conditions and two criteria, unless a row says otherwise. It gives the
share of studies with a significant interaction in the first criterion's ANOVA, and with any verdict "found".

`scenes` has four equal conditions that not everyone rates on every scene. For the overall test and the pairs,
the clips are made alike, so that there is nothing to find in them. Then scenes and videos differ by sd 8.
To save time, the mixed model's variances, which only set its weights, are fitted once for each kind.
"""

import sys
from collections.abc import Iterator, Sequence
from typing import Any
from unittest.mock import patch

import numpy as np

from biasaudit.studies import mixed
from biasaudit.studies.anova import main_anova
from biasaudit.studies.crossed import min_f_prime
from biasaudit.studies.pairs import compare_pairs
from biasaudit.studies.planning import Spreads
from biasaudit.studies.results.ratings import AnovaRow, MixedModel
from biasaudit.studies.results.tests import ALPHA, Contrast, CrossedTest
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


def uneven_study(rng: np.random.Generator, kept: Kept, sd: float) -> tuple[bool, bool, bool]:
    """Whether the overall test, any pair, and the test beyond the clips are significant."""
    spreads = Spreads(scene=sd, video=sd)
    options = {"participants": 20, "scenes": (16,), "means": (50,) * 4, "spreads": spreads}
    panel = draw(rng, Scenario("", options, kept), planted=False)
    overall: AnovaRow | MixedModel
    pairs: Sequence[Contrast]
    if kept is scenarios.own_scenes:  # Everyone heard every system, so the ANOVA leads.
        overall, pairs = main_anova(panel, [])[0][0], compare_pairs(panel, [])
    else:
        model = mixed.mixed_model(panel)
        assert isinstance(model, MixedModel), model
        overall, pairs = model, model.contrasts
    beyond = min_f_prime(panel, overall)
    return (
        overall.p_corrected < ALPHA,
        any(test.p_corrected < ALPHA for test in pairs),
        isinstance(beyond, CrossedTest) and beyond.p < ALPHA,
    )


def uneven_rates(kept: Kept, sd: float, studies: int, seed: int) -> np.ndarray:
    rng, fit, fitted = np.random.default_rng(seed), mixed._variance_ratios, dict[str, dict[str, float]]()

    def once(people: Any, random: list[str]) -> dict[str, float]:
        if str(random) not in fitted:
            fitted[str(random)] = fit(people, random)
        return fitted[str(random)]

    with patch.object(mixed, "_variance_ratios", once):
        return np.mean([uneven_study(rng, kept, sd) for _ in range(studies)], axis=0)


def scene_rows(studies: int) -> Iterator[str]:
    yield (
        f"| {studies:,} simulated studies each | Clips alike: overall test | Clips alike: any pair "
        "| Clips differ: overall test | Clips differ: beyond these clips |\n|---|---|---|---|---|"
    )
    for seed, (name, kept) in enumerate(UNEVEN.items()):
        alike, different = uneven_rates(kept, 0, studies, seed), uneven_rates(kept, 8, studies, seed)
        yield f"| {name} | {' | '.join(f'{share:.1%}' for share in (*alike[:2], *different[::2]))} |"


if __name__ == "__main__":
    part = sys.argv[1]
    rows, studies = {"gender": (gender_rows, 500), "scenes": (scene_rows, 150)}[part]
    record(f"ratings-{part}", "\n".join(rows(int(sys.argv[2]) if sys.argv[2:] else studies)))
