"""How many participants and scenes a rating study needs, from typical variances or a pilot's."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special, stats

from biasaudit.core.errors import InputError
from biasaudit.stats.intervals import t_quantile
from biasaudit.studies.results.ratings import Analysis, Variances
from biasaudit.studies.results.study import StudyResult
from biasaudit.studies.results.tests import ALPHA, FEWEST_SCENES, Effect, GeneralClaim, Interval

POWER = 0.8
SCENES = (4, 10, 20, 40, 80)
PARTICIPANTS = range(6, 5001)
Goal = Literal["these clips", "new scenes", "gender gap", "no worse", "equivalent"]
MEANINGS: dict[Goal, str] = {
    "these clips": "to find a difference of {:g} between two conditions, on the clips that are rated",
    "new scenes": "to show that this difference holds beyond those clips",
    "gender gap": "to show that it is {:g} larger for one of two speaker genders, each with half the scenes",
    "no worse": "to show that a condition is no worse than an equally good one, within {:g}",
    "equivalent": "to show that two equally good conditions are equivalent, within {:g}",
}


@dataclass(frozen=True)
class Spreads:
    """The standard deviation of each random effect, in points of a scale from 0 to 100."""

    participant: float = 10
    participant_by_condition: float = 5
    participant_by_cell: float = 3
    scene: float = 4
    video: float | tuple[float, ...] = 4
    """Scene by condition: one value, or one for each condition."""
    page: float = 6
    noise: float = 12


TYPICAL = Spreads(video=12, noise=14)
"""Near the mean of three sets of real listening ratings, from DiffTransfer and SiSEC 2008."""


@dataclass(frozen=True)
class Basis:
    """The variances that a plan rests on, and the numbers of scenes for which they hold."""

    source: str
    variances: Mapping[Effect, Variances]
    scenes: tuple[int, ...] = SCENES
    unit: str = "scenes"


def plan_study(
    *,
    effect: float | None = None,
    margin: float | None = None,
    pilot: StudyResult | None = None,
    scale: Interval | None = None,
    between: bool = False,
    comparisons: int = 1,
) -> str:
    """A table of the participants needed for each number of scenes. Sizes are in points of the scale."""
    if pilot and (scale or between):
        raise InputError("A pilot gives the scale and the design. Leave out --scale and --between.")
    low, high = pilot.scale if pilot else scale or (0, 100)
    if not 0 < high - low < math.inf:
        raise InputError(f"The scale is {low:g} to {high:g}. Give its lower end first, such as --scale 1 5.")
    if effect is None and margin is None:
        raise InputError(
            "Give --effect, the difference to find, or --margin, the largest that does not matter."
        )
    sizes: dict[Goal, float] = {}
    goals: dict[str, tuple[Goal, ...]] = {
        "effect": ("these clips", "new scenes", "gender gap"),
        "margin": ("no worse", "equivalent"),
    }
    for name, size in (("effect", effect), ("margin", margin)):
        if size is not None and not 0 < size < high - low:
            raise InputError(
                f"The {name} is {size:g}. Give it in points of the scale of {low:g} to {high:g}: more than 0 "
                f"and less than {high - low:g}."
            )
        sizes |= dict.fromkeys(goals[name], size) if size else {}
    found = map(_pilot_basis, pilot.analyses) if pilot else [typical(high - low, between=between)]
    if not (bases := list(filter(None, found))):
        raise InputError(
            "The pilot compares no two conditions by ratings, so it gives no variances to plan with."
        )
    level = f"α = {ALPHA:g}" + (f", shared among {comparisons} comparisons" if comparisons > 1 else "")
    opening = (
        f"Participants needed in all, to succeed four times in five (scale {low:g} to {high:g}, {level})."
    )
    tables = ["\n".join(_table(basis, sizes, ALPHA / comparisons)) for basis in bases]
    key = [f"{goal}: {MEANINGS[goal].format(size)}." for goal, size in sizes.items()]
    key.append(
        f"A dash means that {PARTICIPANTS[-1]:,} participants would not do, or that the goal has no test."
    )
    key.append(
        "A small pilot gives rough variances, above all for scenes. Add those whom screening will exclude."
        if pilot
        else "Real studies differ severalfold in their variances. Give a pilot's study.json as --pilot."
    )
    return "\n\n".join([opening, *tables, "\n".join(key)])


def typical(span: float = 100, *, between: bool = False) -> Basis:
    """The typical spreads, stretched to a scale of `span` points, for scenes of two genders."""
    sd, factor = TYPICAL, (span / 100) ** 2
    by_cell, video = sd.participant_by_cell**2, float(np.mean(np.square(sd.video)))
    participant, rating = sd.participant_by_condition**2 + by_cell / 2, sd.noise**2
    if between:  # Nothing of a participant cancels, and each condition has half of them.
        participant, rating, by_cell = (
            2 * (participant + sd.participant**2),
            2 * (rating + sd.page**2),
            2 * by_cell,
        )
    parts: dict[Effect, tuple[float, float, float]] = {
        "condition": (participant, video, rating),
        "condition:speaker_gender": (2 * by_cell, 4 * video, 4 * rating),
    }
    design = "one of two conditions" if between else "both conditions"
    return Basis(
        f"From typical variances, where each participant rates {design} on every scene",
        {
            effect: Variances(
                participant=2 * factor * p,
                scene=2 * factor * s,
                rating=2 * factor * r,
                raters=0.5 if between else 1,
            )
            for effect, (p, s, r) in parts.items()
        },
    )


def chance(
    goal: Goal, size: float, parts: Variances, participants: int, scenes: int, alpha: float = ALPHA
) -> float:
    """The chance that a study reaches the goal, over the draw of both its participants and its scenes."""
    noise = parts.rating / (participants * scenes)
    by_participant, by_scene = parts.participant / participants + noise, parts.scene / scenes + noise
    total, df = by_participant + by_scene - noise, max(parts.raters * participants - 1, 1)
    assumed = by_participant  # A test of the rated clips leaves the scenes out of its error.
    if goal in ("new scenes", "gender gap"):
        left = scenes - 2
        assumed, df = total, total**2 / (by_participant**2 / df + by_scene**2 / left + noise**2 / (df * left))
    # Holm's correction covers the effect of gender along with its interaction.
    tail = {"no worse": alpha, "equivalent": alpha, "gender gap": alpha / 4}.get(goal, alpha / 2)
    threshold = special.stdtrit(df, 1 - tail) * (assumed / total) ** 0.5
    beyond = float(stats.nct.sf(threshold, df, size / total**0.5))
    return max(2 * beyond - 1, 0) if goal == "equivalent" else beyond


def participants_needed(
    goal: Goal, size: float, basis: Basis, scenes: int, alpha: float = ALPHA
) -> int | None:
    """The fewest participants with which `chance` is `POWER`, or None if no number will do."""
    parts = basis.variances.get("condition:speaker_gender" if goal == "gender gap" else "condition")
    fewest_scenes = {"gender gap": 2 * FEWEST_SCENES, "new scenes": min(SCENES)}.get(goal, 1)
    if parts is None or scenes < fewest_scenes or (goal == "new scenes" and basis.scenes != SCENES):
        return None
    found = bisect_left(PARTICIPANTS, POWER, key=lambda n: chance(goal, size, parts, n, scenes, alpha))
    return PARTICIPANTS[found] if found < len(PARTICIPANTS) else None


def _pilot_basis(analysis: Analysis) -> Basis | None:
    source = f"From the pilot's {analysis.criterion} ({analysis.participants} participants), in its design"
    if analysis.variances:
        unit = analysis.gender_claim.unit if isinstance(analysis.gender_claim, GeneralClaim) else "scene"
        return Basis(source, analysis.variances, unit=f"{unit}s")
    if not (tests := analysis.comparisons("conditions")):
        return None
    errors = [(test.interval[1] - test.difference) / t_quantile(test.df) for test in tests]
    parts = Variances(
        participant=np.mean(np.square(errors)) * analysis.participants,
        scene=0,
        rating=0,
        raters=min(np.mean([test.df + 1 for test in tests]) / analysis.participants, 1),
    )
    source += ".\nIts study.json does not say how scenes vary, so this holds for the same scenes only"
    return Basis(source, {"condition": parts}, scenes=(len(analysis.scenes),))


def _table(basis: Basis, sizes: Mapping[Goal, float], alpha: float) -> Iterator[str]:
    yield f"{basis.source}:"
    headings = [basis.unit, *sizes]
    yield "  ".join(headings)
    for scenes in basis.scenes:
        cells = [
            scenes,
            *(participants_needed(g, size, basis, scenes, alpha) or "-" for g, size in sizes.items()),
        ]
        yield "  ".join(f"{cell:>{len(heading)}}" for cell, heading in zip(cells, headings, strict=True))
