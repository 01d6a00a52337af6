"""Claims beyond the rated clips, from a model with crossed participant and scene effects.

    score = condition x gender + participant x condition x gender + scene x condition + participant x scene

with all lower terms, and scenes nested in gender. An effect's estimate varies with the participants drawn
(P) and with the scenes drawn (S), and both of those include the ratings' own noise (E), so its variance is
P + S - E. For complete ratings these are the classic mean squares, and the test is the quasi-F with
Satterthwaite's degrees of freedom. Each gender has its own scene variance, as in Welch's test, and the
degrees of freedom shrink by the Greenhouse-Geisser epsilon. With missing ratings, the same three parts come
from each participant's share in the mean of each stimulus.

Where conditions have scenes of their own, the effect of condition gets Clark's min F' instead, a lower bound
of the quasi-F that needs only a test by participants and a test by scenes.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Literal

import numpy as np
import pandas as pd
from scipy import special

from biasaudit.core.results import NotApplicable
from biasaudit.stats.corrections import corrected, holm
from biasaudit.studies.inference import (
    NEGLIGIBLE,
    average,
    contrast,
    contrasts,
    difference,
    effective_df,
    mean_of_present,
    varies,
)
from biasaudit.studies.names import ordered
from biasaudit.studies.panels import Panel
from biasaudit.studies.results.ratings import AnovaRow, MixedModel, Variances
from biasaudit.studies.results.tests import ALPHA, FEWEST_SCENES, Contrast, CrossedTest, Effect, GeneralClaim

OFFSET_ROUNDS = 20
MOST_CONTRASTS = 300
Unit = Literal["scene", "speaker"]


@dataclass(frozen=True)
class Stimuli:
    """The mean score of each unit (a scene, or a speaker's scenes) in each condition."""

    means: np.ndarray
    """(units, conditions)"""
    shares: np.ndarray
    """(participants, units, conditions). Summed over participants, their products estimate the covariance."""
    group: np.ndarray
    """(units,): the index of each unit's speaker gender."""
    raters: int
    """The fewest participants behind any condition of any gender."""


@dataclass(frozen=True)
class Variation:
    """Contrasts of the condition-by-gender means, their summed variance, and its degrees of freedom."""

    estimates: np.ndarray
    variance: float
    df1: float
    df2: float
    parts: tuple[float, float, float]
    """P, S and E."""


def effect_on_new_scenes(panel: Panel) -> CrossedTest | NotApplicable:
    """The effect of condition, with participants and scenes both taken as samples."""
    if len(panel.conditions) < 2:
        return NotApplicable(not_applicable="there is one condition")
    if obstacle := _obstacle(panel):
        return NotApplicable(not_applicable=obstacle)
    return effect_of_condition(summarize(panel), _unit(panel))


def min_f_prime(panel: Panel, by_participant: AnovaRow | MixedModel | None) -> CrossedTest | NotApplicable:
    """Combine the test of conditions by participants with Brown and Forsythe's test of the scenes' means."""
    from statsmodels.stats.oneway import anova_oneway

    means = pd.DataFrame(mean_of_present(panel.scores, axis=0))
    means = means.groupby(list(panel.speakers)).mean() if _unit(panel) == "speaker" else means
    groups = [means[condition].dropna() for condition in means]
    if by_participant is None or min(map(len, groups)) < 2:
        return NotApplicable(not_applicable=f"it needs an overall test, and two {_unit(panel)}s a condition")
    if not any(varies(group.to_numpy()) for group in groups):
        return NotApplicable(not_applicable="the scenes do not vary")
    by_scene = anova_oneway(groups, use_var="bf")
    epsilon = by_participant.epsilon if isinstance(by_participant, AnovaRow) else 1
    f1, f2 = max(by_participant.F, NEGLIGIBLE), max(by_scene.statistic, NEGLIGIBLE)
    f, df1 = f1 * f2 / (f1 + f2), min(by_participant.df1 * epsilon, by_scene.df_num)
    df2 = (f1 + f2) ** 2 / (f1**2 / by_scene.df_denom + f2**2 / (by_participant.df2 * epsilon))
    return CrossedTest(
        effect="condition", F=f, df1=df1, df2=df2, p=special.fdtrc(df1, df2, f), method="min F′"
    )


def effect_of_condition(stimuli: Stimuli, unit: Unit) -> CrossedTest | NotApplicable:
    if (sizes := np.bincount(stimuli.group)).min() < 2:
        each = " of each speaker gender" if len(sizes) > 1 else ""
        return NotApplicable(not_applicable=f"it needs two {unit}s{each}")
    test = crossed_test("condition", stimuli, average(len(sizes)), contrasts(stimuli.means.shape[1]))
    return test or NotApplicable(not_applicable="the differences do not vary")


def planning_variances(panel: Panel) -> dict[Effect, Variances]:
    """The variances of a difference of two conditions, and of its gap between two genders."""
    size = len(panel.conditions)
    if size < 2 or _obstacle(panel) or np.bincount((stimuli := summarize(panel)).group).min() < 2:
        return {}
    groups: dict[Effect, np.ndarray] = {"condition": average(stimuli.group.max() + 1)}
    if len(panel.groups) == 2:
        groups["condition:speaker_gender"] = difference(2, 0, 1)
    people, units, variances = len(panel.participants), len(stimuli.means), {}
    for effect, by_group in groups.items():
        if found := variation(stimuli, by_group, contrasts(size)):
            participants, scenes, noise = np.array(found.parts) * 2 / (size - 1)  # The mean over pairs.
            variances[effect] = Variances(
                participant=(participants - noise) * people,
                scene=max(scenes - noise, 0) * units,
                rating=noise * people * units,
                raters=stimuli.raters / people,
            )
    return variances


def gender_claims(panels: Sequence[Panel], *, explain: bool = True) -> list[GeneralClaim | NotApplicable]:
    """A verdict for each panel, with one Holm correction over every test of speaker gender in the study.

    With `explain`, each verdict comes with the contrasts that show where an effect lies.
    """
    return with_verdicts([_uncorrected_claim(panel, explain) for panel in panels])


def open_claim(genders: Mapping[str, str], unit: Unit, *, named: bool) -> GeneralClaim | NotApplicable:
    """An inconclusive claim for units of these genders. It has no reason if there are enough to test."""
    counts = Counter(genders.values())
    units = {group: counts[group] for group in ordered(set(counts) - {""})}
    if len(units) < 2:
        reason = "all scenes have one speaker gender" if units else "the speaker's gender is not given"
        return NotApplicable(not_applicable=reason)
    reason = ""
    if not named:
        reason = "the ratings do not tell the scenes apart"
    elif min(units.values()) < FEWEST_SCENES:
        had = " and ".join(f"{number} {group}" for group, number in units.items())
        reason = f"it takes {FEWEST_SCENES} {unit}s of each gender, and the study has {had}"
    return GeneralClaim(verdict="inconclusive", reason=reason, unit=unit, units=units)


def with_verdicts(uncorrected: Sequence[GeneralClaim | NotApplicable]) -> list[GeneralClaim | NotApplicable]:
    """The claims after one Holm correction over all their tests."""
    claims = list(uncorrected)
    tested = [claim for claim in claims if isinstance(claim, GeneralClaim) and claim.tests]
    adjusted = iter(holm([test.p for claim in tested for test in claim.tests]))
    for index, claim in enumerate(claims):
        if isinstance(claim, GeneralClaim) and claim.tests:
            tests = tuple(test.model_copy(update={"p_holm": next(adjusted)}) for test in claim.tests)
            found = any(test.p_holm is not None and test.p_holm < ALPHA for test in tests)
            verdict = {
                "verdict": "found" if found else "not found",
                "reason": f"it is larger than the differences between {claim.unit}s can explain"
                if found
                else f"differences between {claim.unit}s could explain the ratings; one is not ruled out",
            }
            claims[index] = claim.model_copy(update={"tests": tests, **verdict})
    return claims


def summarize(panel: Panel) -> Stimuli:
    """Stimulus means and each participant's share in them. Every stimulus needs a rating."""
    names = panel.groups or ("",)
    group = np.array([names.index(gender) for gender in panel.genders])
    scores = panel.scores if panel.rated.all() else _without_offsets(panel, group)
    raters = panel.rated.sum(axis=0)
    means = mean_of_present(scores, axis=0)
    shares = np.nan_to_num(scores - means) / np.sqrt(np.maximum(raters * (raters - 1), 1))
    fewest = min(panel.rated[:, group == index].any(axis=1).sum(axis=0).min() for index in range(len(names)))
    if _unit(panel) == "speaker":
        _, first, speaker = np.unique(panel.speakers, return_index=True, return_inverse=True)
        weights = np.eye(len(first))[speaker].T / np.bincount(speaker)[:, None]
        means, shares, group = weights @ means, weights @ shares, group[first]
    return Stimuli(means, shares, group, int(fewest))


def variation(stimuli: Stimuli, by_group: np.ndarray, by_condition: np.ndarray) -> Variation | None:
    """The contrasts given by the columns of `by_group` and `by_condition`; None if nothing varies."""
    means, shares = stimuli.means @ by_condition, stimuli.shares @ by_condition
    estimates, by_participant, scene_parts, noise_parts, scene_df = [], [], [], [], []
    for index, weights in enumerate(by_group):
        own = stimuli.group == index
        size = own.sum()
        centre, share = means[own].mean(axis=0), shares[:, own].mean(axis=1)
        estimates.append(np.kron(weights, centre))
        by_participant.append(np.kron(weights[None], share))
        deviations = means[own] - centre
        scene_parts.append(
            np.kron(np.outer(weights, weights), deviations.T @ deviations) / (size * (size - 1))
        )
        noise_parts.append(
            weights @ weights * np.sum((shares[:, own] - share[:, None]) ** 2) / (size * (size - 1))
        )
        scene_df.append((size - 1) * (effective_df(deviations.T @ deviations) if deviations.any() else 1))
    influence = np.sum(by_participant, axis=0)
    participant_part = influence.T @ influence
    # No variance component is negative: each of S and P is at least E.
    noise = float(np.sum(noise_parts))
    scenes = np.maximum([np.trace(part) for part in scene_parts], noise_parts)
    participants = max(float(np.trace(participant_part)), noise)
    variance = participants + scenes.sum() - noise
    if variance < NEGLIGIBLE:
        return None
    df1 = effective_df(participant_part + np.sum(scene_parts, axis=0))
    participant_df = (stimuli.raters - 1) * df1
    uncertainty = (
        np.sum(scenes**2 / scene_df)
        + participants**2 / participant_df
        + noise**2 / ((stimuli.raters - 1) * np.sum(scene_df))
    )
    parts = participants, float(scenes.sum()), noise
    return Variation(np.sum(estimates, axis=0), variance, df1, variance**2 / uncertainty, parts)


def _unit(panel: Panel) -> Unit:
    return "speaker" if any(panel.speakers) else "scene"


def _obstacle(panel: Panel) -> str | None:
    if not panel.rated.any(axis=0).all():
        return "not every scene was rated in every condition"
    means = panel.group_means if panel.groups else panel.means
    if (~np.isnan(means)).sum(axis=0).min() < 2:
        return "it needs two participants in every cell"
    return None


def _without_offsets(panel: Panel, group: np.ndarray) -> np.ndarray:
    """The scores less each participant's leniency, so that who rated a stimulus does not move its mean.

    Leniency stays in where most participants rated only some cells, as it cannot be told from their effects.
    """
    cells = panel.group_means if panel.groups else panel.means[:, None]
    if (~np.isnan(cells).any(axis=(1, 2))).mean() < 0.5:
        return panel.scores
    who, scene, condition = np.nonzero(panel.rated)
    values, cell = panel.scores[panel.rated], group[scene] * len(panel.conditions) + condition
    offsets = np.zeros(len(panel.scores))

    def means(labels: np.ndarray, of: np.ndarray) -> np.ndarray:
        return np.bincount(labels, of, labels.max() + 1) / np.maximum(np.bincount(labels), 1)

    for _ in range(OFFSET_ROUNDS):
        rest = values - offsets[who]
        for labels in (scene, cell):
            rest = rest - means(labels, rest)[labels]
        offsets[: who.max() + 1] += means(who, rest)
    return panel.scores - offsets[:, None, None]


def crossed_test(
    effect: Effect, stimuli: Stimuli, by_group: np.ndarray, by_condition: np.ndarray
) -> CrossedTest | None:
    if not by_condition.size or (found := variation(stimuli, by_group, by_condition)) is None:
        return None
    f = found.estimates @ found.estimates / found.variance
    return CrossedTest(
        effect=effect, F=f, df1=found.df1, df2=found.df2, p=special.fdtrc(found.df1, found.df2, f)
    )


def _uncorrected_claim(panel: Panel, explain: bool) -> GeneralClaim | NotApplicable:
    unit = _unit(panel)
    members = panel.speakers if unit == "speaker" and panel.scenes_named else panel.scenes
    claim = open_claim(dict(zip(members, panel.genders, strict=True)), unit, named=panel.scenes_named)
    if isinstance(claim, NotApplicable) or claim.reason:
        return claim
    if obstacle := _obstacle(panel):
        return claim.model_copy(update={"reason": obstacle})
    stimuli, groups, conditions = summarize(panel), len(panel.groups), len(panel.conditions)
    tests = (
        crossed_test("speaker_gender", stimuli, contrasts(groups), average(conditions)),
        crossed_test("condition:speaker_gender", stimuli, contrasts(groups), contrasts(conditions)),
    )
    return claim.model_copy(
        update={
            "reason": "the scores do not vary",
            "tests": tuple(test for test in tests if test),
            "contrasts": _contrasts(panel, stimuli) if explain else (),
        }
    )


def _contrasts(panel: Panel, stimuli: Stimuli) -> tuple[Contrast, ...]:
    """The gap between genders in each condition, and how it changes from one condition to another."""
    size = len(panel.conditions)
    pairs = list(combinations(range(size), 2))
    genders = list(combinations(enumerate(panel.groups), 2))
    gaps, changes = [], []
    for (g, first), (h, second) in genders:
        by_group = difference(len(panel.groups), g, h)
        for index, condition in enumerate(panel.conditions):
            alone = replace(stimuli, means=stimuli.means[:, [index]], shares=stimuli.shares[:, :, [index]])
            if found := variation(alone, by_group, np.eye(1)):
                numbers = found.estimates[0], found.variance**0.5, found.df2
                gaps.append(contrast("genders_within_condition", condition, first, second, *numbers))
        for i, j in pairs if len(pairs) * len(genders) <= MOST_CONTRASTS else ():
            if found := variation(stimuli, by_group, difference(size, i, j)):
                numbers = found.estimates[0], found.variance**0.5, found.df2
                names = panel.conditions[i], panel.conditions[j]
                changes.append(contrast("interaction", f"{first} − {second}", *names, *numbers))
    return (*corrected(gaps), *corrected(changes))
