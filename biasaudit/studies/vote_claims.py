"""Claims about preferences beyond the scenes that were voted on.

The votes are turned into what the crossed model of ratings takes. A scene's "means" are its jackknife
pseudo-values of the log-strengths of its gender, and a participant's "share" in them is the pull of their
votes on that scene. Both are one Newton step from the strengths of all votes, so they are finite even if a
condition never lost on one gender's scenes.
"""

import numpy as np
import pandas as pd
from scipy import special

from biasaudit.core.results import NotApplicable
from biasaudit.studies.bradley_terry import newton_step
from biasaudit.studies.crossed import Stimuli, Unit, crossed_test, effect_of_condition, open_claim
from biasaudit.studies.inference import contrasts
from biasaudit.studies.panels import MOST_ENTRIES
from biasaudit.studies.results.tests import FEWEST_SCENES, CrossedTest, GeneralClaim
from biasaudit.studies.votes import Votes

FEWEST_VOTERS = 5
"""Participants that a condition needs for an interval or a test."""
MOST_SOLVED = 2e10
"""The limit of scenes x conditions³, as each scene is left out in turn."""


def vote_claims(
    votes: Votes, tier: Votes | None
) -> tuple[CrossedTest | NotApplicable, GeneralClaim | NotApplicable]:
    """The effect of condition on new scenes, and the uncorrected claim that it differs by speaker gender.

    Both are about the conditions of `tier`, which have finite strengths.
    """
    rows = votes.rows
    unit: Unit = "speaker" if rows["speaker"].any() else "scene"
    named = bool(rows[unit].all())
    members = rows[unit] if named else rows["speaker_gender"]
    claim = open_claim(dict(zip(members, rows["speaker_gender"], strict=True)), unit, named=named)
    if tier is None:
        stimuli: Stimuli | str = "no conditions beat each other, so none has a finite strength"
    else:
        stimuli = _stimuli(tier, unit) if named else "the votes do not tell the scenes apart"
    if isinstance(claim, GeneralClaim) and not claim.reason:
        claim = claim.model_copy(update=_gender_test(stimuli, len(claim.units)))
    if isinstance(stimuli, str):
        return NotApplicable(not_applicable=stimuli), claim
    return effect_of_condition(stimuli, unit), claim


def _gender_test(stimuli: Stimuli | str, genders: int) -> dict[str, object]:
    if isinstance(stimuli, str):
        return {"reason": stimuli}
    if stimuli.group.max() + 1 < genders:
        return {"reason": "one gender has no votes between conditions with finite strengths"}
    by_condition = contrasts(stimuli.means.shape[1])
    test = crossed_test("condition:speaker_gender", stimuli, contrasts(genders), by_condition)
    return {"reason": "the votes do not vary", "tests": (test,) if test else ()}


def _stimuli(votes: Votes, unit: Unit) -> Stimuli | str:
    """The votes as stimuli of the crossed model, or what stands in the way."""
    pairs, size = votes.pairs, len(votes.conditions)
    scene = pd.factorize(votes.rows[unit], sort=True)[0]
    gender = pd.factorize(votes.rows["speaker_gender"], sort=True)[0]
    group = gender[np.unique(scene, return_index=True)[1]]
    shape = (votes.voter.max() + 1, len(group), size)
    if np.prod(shape) > MOST_ENTRIES or len(group) * size**3 > MOST_SOLVED:
        return f"there are too many {unit}s for so many conditions and participants"
    each = " of each gender" if gender.any() else ""
    scenes = np.array([votes.seen_by(scene)[group == index].sum(axis=0) for index in np.unique(group)])
    if scenes.min() < FEWEST_SCENES:
        return f"each condition needs votes on {FEWEST_SCENES} {unit}s{each}"
    seen = votes.seen_by(votes.voter * len(scenes) + gender)
    voters = min(seen[index :: len(scenes)].sum(axis=0).min() for index in range(len(scenes)))
    if voters < FEWEST_VOTERS:
        return f"each condition needs the votes of {FEWEST_VOTERS} participants on {unit}s{each}"

    pooled, by_scene = pairs.fit(votes.wins), votes.tally(scene)
    first, second = pairs.first[votes.pair], pairs.second[votes.pair]
    chance = special.expit(pooled[0, first] - pooled[0, second])
    means, shares = np.zeros(shape[1:]), np.zeros(shape)
    for index in range(len(scenes)):
        own = np.flatnonzero(group == index)
        wins = by_scene[own].sum(axis=0).reshape(1, -1, 2)
        steps = []
        for left_out in own:
            rest = wins - by_scene[[left_out]].toarray().reshape(wins.shape)
            if np.ptp(pairs.components(rest + rest[..., ::-1])):
                return f"two {unit}s{each} must link all the conditions"
            steps.append(newton_step(*pairs.slopes(rest, pooled))[0])
        gradient, information = pairs.slopes(wins, pooled)
        step = newton_step(gradient, information)[0]
        means[own] = pooled + step + (len(own) - 1) * (np.mean(steps, axis=0) - steps)
        expected = chance + chance * (1 - chance) * (step[first] - step[second])
        residuals = votes.weight * (votes.outcome - expected) * (gender == index)
        pulls = np.zeros(shape)
        np.add.at(pulls, (votes.voter, scene, first), residuals)
        np.add.at(pulls, (votes.voter, scene, second), -residuals)
        shares += pulls @ np.linalg.inv(information[0] + 1) * len(own) * (voters / (voters - 1)) ** 0.5
    return Stimuli(means, shares, group, int(voters))
