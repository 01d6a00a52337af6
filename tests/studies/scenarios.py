"""Simulated designs with ratings left out, and how often a claim about gender is made in them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import stats

from biasaudit.studies.crossed import gender_claims
from biasaudit.studies.inference import contrasts, effective_df
from biasaudit.studies.panels import Panel
from biasaudit.studies.results.tests import ALPHA, GeneralClaim
from tests.studies.simulated import simulate_panel

Kept = Callable[[np.random.Generator, Panel], np.ndarray]


def at_random(rng: np.random.Generator, panel: Panel) -> np.ndarray:
    return rng.random(panel.scores.shape) > 0.3


def latin_square(rng: np.random.Generator, panel: Panel) -> np.ndarray:
    participant, scene, condition = np.indices(panel.scores.shape)
    return (participant + scene) % len(panel.conditions) == condition


def one_gender_each(rng: np.random.Generator, panel: Panel) -> np.ndarray:
    participant = np.indices(panel.scores.shape)[0]
    return participant % 2 == (np.array(panel.genders) == "male")[:, None]


def own_scenes(rng: np.random.Generator, panel: Panel) -> np.ndarray:
    """Each scene is in one condition."""
    _, scene, condition = np.indices(panel.scores.shape)
    return scene % len(panel.conditions) == condition


def rotated_scenes(rng: np.random.Generator, panel: Panel) -> np.ndarray:
    """Each scene is in two neighboring conditions, and a participant hears it in one of them."""
    _, scene, condition = np.indices(panel.scores.shape)
    return (scene + rng.integers(2, size=panel.scores.shape[:2])[..., None]) % len(
        panel.conditions
    ) == condition


def some_conditions(rng: np.random.Generator, panel: Panel) -> np.ndarray:
    """Each participant hears two of the conditions."""
    people, _, conditions = panel.scores.shape
    return np.broadcast_to(rng.random((people, 1, conditions)).argsort() < 2, panel.scores.shape)


def own_scenes_and_some_conditions(rng: np.random.Generator, panel: Panel) -> np.ndarray:
    return own_scenes(rng, panel) & some_conditions(rng, panel)


@dataclass(frozen=True)
class Scenario:
    name: str
    options: dict[str, Any] = field(default_factory=dict)
    kept: Kept | None = None
    criteria: int = 2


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
