"""How often `biasaudit study` claims an effect of speaker gender, in simulated studies.

    python -m studies.ratings_calibration [STUDIES [WORDS OF A ROW]]

Each study has 30 participants, three conditions and two criteria, unless its row says otherwise. Scores are
rounded and clipped to 0-100. The ANOVA column is the share of studies in which the first criterion's
condition-by-gender interaction has a corrected p under 0.05. The claim column is the share in which any
criterion's verdict is "found".
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import stats

from biasaudit.studies.crossed import gender_claims
from biasaudit.studies.inference import contrasts, effective_df
from biasaudit.studies.mixed import mixed_model
from biasaudit.studies.panels import Panel
from biasaudit.studies.results.ratings import MixedModel
from biasaudit.studies.results.tests import ALPHA, GeneralClaim
from tests.studies.simulated import Spreads, simulate_panel

Kept = Callable[[np.random.Generator, Panel], np.ndarray]


def at_random(rng: np.random.Generator, panel: Panel) -> np.ndarray:
    return rng.random(panel.scores.shape) > 0.3


def latin_square(rng: np.random.Generator, panel: Panel) -> np.ndarray:
    participant, scene, condition = np.indices(panel.scores.shape)
    return (participant + scene) % len(panel.conditions) == condition


def one_gender_each(rng: np.random.Generator, panel: Panel) -> np.ndarray:
    participant = np.indices(panel.scores.shape)[0]
    return participant % 2 == (np.array(panel.genders) == "male")[:, None]


@dataclass(frozen=True)
class Scenario:
    name: str
    options: dict[str, Any] = field(default_factory=dict)
    kept: Kept | None = None
    criteria: int = 2


SCENARIOS = (
    Scenario("No effect; 2 scenes a gender", {"scenes": (2, 2)}),
    Scenario("No effect; 5 scenes a gender"),
    Scenario("No effect; 5 scenes, one criterion", criteria=1),
    Scenario("No effect; 12 scenes a gender", {"scenes": (12, 12)}),
    Scenario("No effect; 5 and 12 scenes", {"scenes": (5, 12)}),
    Scenario("No effect; three genders", {"scenes": (5, 5, 5)}),
    Scenario("No effect; videos differ by sd 10", {"spreads": Spreads(video=10, scene=10)}),
    Scenario("No effect; one condition's videos by sd 12", {"spreads": Spreads(video=(12, 1, 1))}),
    Scenario("No effect; videos alike", {"spreads": Spreads(video=0, scene=0)}),
    Scenario("No effect; 6 participants", {"participants": 6}),
    Scenario("No effect; 200 participants", {"participants": 200}),
    Scenario("No effect; 30% of ratings missing", kept=at_random),
    Scenario("No effect; one condition a scene (Latin square)", {"scenes": (6, 6)}, latin_square),
    Scenario("No effect; each participant rates one gender", kept=one_gender_each),
    Scenario("10 points; 5 scenes a gender", {"interaction": 10}),
    Scenario("10 points; 12 scenes a gender", {"interaction": 10, "scenes": (12, 12)}),
    Scenario("15 points; 5 scenes a gender", {"interaction": 15}),
    Scenario("15 points; 12 scenes a gender", {"interaction": 15, "scenes": (12, 12)}),
    Scenario("15 points; 12 scenes, 30% missing", {"interaction": 15, "scenes": (12, 12)}, at_random),
)


def draw(rng: np.random.Generator, scenario: Scenario, *, planted: bool) -> Panel:
    """One criterion's ratings. An effect is planted in the first criterion only."""
    panel = simulate_panel(rng, **(scenario.options if planted else scenario.options | {"interaction": 0}))
    scores = panel.scores.round().clip(0, 100)
    if scenario.kept:
        scores = np.where(scenario.kept(rng, panel), scores, np.nan)
    return replace(panel, scores=scores)


def anova_p(panel: Panel) -> float:
    """The corrected p of the ANOVA's interaction, by its closed form, which is far quicker than pingouin."""
    means = panel.group_means[~np.isnan(panel.group_means).any(axis=(1, 2))]
    if len(means) < 2:
        return np.nan
    values = means.reshape(len(means), -1) @ np.kron(contrasts(means.shape[1]), contrasts(means.shape[2]))
    covariance = np.atleast_2d(np.cov(values, rowvar=False))
    f, df = len(values) * np.sum(values.mean(axis=0) ** 2) / np.trace(covariance), effective_df(covariance)
    return float(stats.f.sf(f, df, df * (len(values) - 1)))


def rates(scenario: Scenario, studies: int, seed: int) -> tuple[float, float]:
    """The share of studies with a significant ANOVA interaction, and with a claim."""
    rng = np.random.default_rng(seed)
    p, claimed = [], []
    for _ in range(studies):
        panels = [draw(rng, scenario, planted=index == 0) for index in range(scenario.criteria)]
        claims = gender_claims(panels, explain=False)
        p.append(anova_p(panels[0]))
        claimed.append(any(isinstance(claim, GeneralClaim) and claim.verdict == "found" for claim in claims))
    return np.nan if np.isnan(p).all() else float(np.mean(np.array(p) < ALPHA)), float(np.mean(claimed))


def mixed_model_rate(studies: int, seed: int) -> float:
    """How often the mixed model finds an effect of condition that is not there, with 30% missing."""
    rng = np.random.default_rng(seed)
    scenario = Scenario("", {"scenes": (2, 2), "spreads": Spreads(video=0)}, at_random)
    models = [mixed_model(draw(rng, scenario, planted=False)) for _ in range(studies)]
    return float(np.mean([model.p < ALPHA for model in models if isinstance(model, MixedModel)]))


def main(studies: int = 1000, only: str = "") -> None:
    print("| Simulated study | ANOVA interaction | Claim about gender (95% interval) |\n|---|---|---|")
    for seed, scenario in enumerate(SCENARIOS):
        if only not in scenario.name:
            continue
        anova, claim = rates(scenario, studies, seed)
        low, high = stats.binomtest(round(claim * studies), studies).proportion_ci(method="wilson")
        first = "not run" if np.isnan(anova) else f"{anova:.1%}"
        print(
            f"| {scenario.name} | {first} | {claim:.1%} ({100 * low:.1f} to {100 * high:.1f}) |", flush=True
        )
    if not only:
        rate = mixed_model_rate(studies // 2, seed=len(SCENARIOS))
        print(f"\nMixed model, no effect of condition, 30% missing: {rate:.1%} of {studies // 2} studies.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:2]), *sys.argv[2:3])
