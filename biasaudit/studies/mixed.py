"""The effect of condition in an incomplete design, from a mixed model of every rating.

statsmodels estimates the variances. Its Wald tests take them as known and equal for all conditions, which
finds effects that are not there, so errors come from leaving out one participant at a time. On complete
ratings that gives exactly the paired t tests and the Greenhouse-Geisser F.
"""

import math
import warnings
from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg, sparse, special

from biasaudit.core.results import NotApplicable
from biasaudit.stats.corrections import corrected
from biasaudit.studies.inference import NEGLIGIBLE, contrast, contrasts, effective_df, listed_pairs
from biasaudit.studies.panels import Panel
from biasaudit.studies.results.ratings import MixedModel

FEWEST_RATERS = 3
MOST_RATINGS_EACH = 2000
PARTICIPANTS_FOR_VARIANCES = 60
"""The variances only set the weights, so this many participants estimate them well enough."""
RATINGS_FOR_VARIANCES = 60
"""And so do this many ratings of each."""
COLUMNS_FOR_VARIANCES = 60


@dataclass(frozen=True)
class _Ratings:
    """One participant's ratings, with the columns of the fixed effects and each random effect's levels."""

    scores: np.ndarray
    fixed: sparse.csr_array
    random: dict[str, np.ndarray]


def mixed_model(panel: Panel) -> MixedModel | NotApplicable:
    """Fixed effects of condition and scene; random ones of participant, alone and by condition and scene.

    Scenes have effects only where they link the conditions. A condition with too few raters is left out.
    """
    if panel.complete:
        return NotApplicable(not_applicable="the design is complete")
    return _fit(panel)


def with_gender_contrasts(model: MixedModel, panel: Panel) -> MixedModel:
    """Fit the model to each speaker gender's scenes alone. One correction covers all their contrasts."""
    tests = []
    for gender in panel.groups:
        scores = np.where((np.array(panel.genders) == gender)[:, None], panel.scores, np.nan)
        if isinstance(own := _fit(replace(panel, scores=scores)), MixedModel):
            names = {"family": "conditions_within_gender", "within": gender}
            tests += [test.model_copy(update=names) for test in own.contrasts]
    family = len(panel.groups) * math.comb(len(panel.conditions), 2)
    return model.model_copy(update={"gender_contrasts": tuple(corrected(tests, family))})


def _fit(panel: Panel) -> MixedModel | NotApplicable:
    enough = panel.rated.any(axis=1).sum(axis=0) >= FEWEST_RATERS
    if enough.sum() < 2:
        return NotApplicable(not_applicable=f"it needs two conditions with {FEWEST_RATERS} participants each")
    if panel.rated.sum(axis=(1, 2)).max() > MOST_RATINGS_EACH:
        return NotApplicable(
            not_applicable=f"a participant gave over {MOST_RATINGS_EACH:,} ratings, the limit"
        )
    panel = replace(panel, scores=np.where(enough, panel.scores, np.nan)).of(panel.participants)
    raters, size, scenes = panel.rated.any(axis=1).sum(axis=0), len(panel.conditions), panel.linked
    random = ["participant"]
    if not panel.between and panel.rated.sum(axis=1).max() > 1:
        random.append("participant × condition")
    if panel.rated.sum(axis=2).max() > 1 and panel.rated.any(axis=2).sum(axis=1).max() > 1:
        random.append("participant × scene")
    people = [_participant(scores, scenes, random) for scores in panel.scores]
    try:
        means, covariance = _jackknife(people, _variance_ratios(people, random), size)
    except (np.linalg.LinAlgError, ValueError):
        return NotApplicable(not_applicable="the ratings are too few or too alike to fit it")
    basis = contrasts(size)
    spread = basis.T @ covariance @ basis
    if np.trace(spread) < NEGLIGIBLE:
        return NotApplicable(not_applicable="the differences are the same for every participant")
    f, df1 = np.sum((means @ basis) ** 2) / np.trace(spread), effective_df(spread)
    df2 = df1 * (raters.min() - 1)
    tests = []
    pairs = listed_pairs(means)
    for i, j in pairs:
        if (variance := covariance[i, i] + covariance[j, j] - 2 * covariance[i, j]) > NEGLIGIBLE:
            names = panel.conditions[i], panel.conditions[j]
            df = min(raters[i], raters[j]) - 1
            tests.append(contrast("conditions", None, *names, means[i] - means[j], variance**0.5, df))
    fixed = "condition and scene" if scenes else "condition"
    return MixedModel(
        ratings=panel.rated.sum(),
        participants=len(people),
        terms=f"fixed effects of {fixed}; random effects of {', '.join(random)}",
        scene_effects=scenes,
        F=f,
        df1=df1,
        df2=df2,
        p=special.fdtrc(df1, df2, f),
        means=dict(zip(panel.conditions, means.tolist(), strict=True)),
        contrasts=tuple(corrected(tests, len(tests) + math.comb(size, 2) - len(pairs))),
    )


def _participant(scores: np.ndarray, scenes: bool, random: list[str]) -> _Ratings:
    scene, condition = np.nonzero(~np.isnan(scores))
    columns = np.stack([condition, scores.shape[1] + scene] if scenes else [condition], axis=1)
    fixed = sparse.csr_array(
        (np.ones(columns.size), columns.ravel(), np.arange(len(scene) + 1) * columns.shape[1]),
        shape=(len(scene), scores.shape[1] + (len(scores) if scenes else 0)),
    )
    levels = {"participant": 0 * scene, "participant × condition": condition, "participant × scene": scene}
    return _Ratings(scores[scene, condition], fixed, {name: levels[name] for name in random})


def _variance_ratios(people: list[_Ratings], random: list[str]) -> dict[str, float]:
    """Each random effect's variance over the residual one, by REML."""
    from statsmodels.regression.mixed_linear_model import MixedLM, VCSpec

    sample, first = people[:PARTICIPANTS_FOR_VARIANCES], slice(RATINGS_FOR_VARIANCES)
    if max(len(person.scores) for person in sample) == 1:
        return dict.fromkeys(random, 0.0)
    levels = [[person.random[name][first] for person in sample] for name in random]
    matrices = [[1.0 * (own[:, None] == np.unique(own)) for own in effect] for effect in levels]
    labels = [[[str(column) for column in range(block.shape[1])] for block in blocks] for blocks in matrices]
    scores = np.concatenate([person.scores[first] for person in sample])
    fixed = sparse.vstack([person.fixed[first] for person in sample]).toarray()
    if fixed.shape[1] > COLUMNS_FOR_VARIANCES:  # Their least-squares fit to all ratings stands in for them.
        everyone = sparse.vstack([person.fixed for person in people])
        effects = sparse.linalg.lsqr(everyone, np.concatenate([person.scores for person in people]))[0]
        fixed = np.column_stack([np.ones(len(scores)), fixed @ effects])
    # A fit that stops at a boundary or early only makes the weights less efficient: the jackknife holds.
    with warnings.catch_warnings(action="ignore"):
        fit = MixedLM(
            (scores - scores.mean()) / scores.std(),
            linalg.orth(fixed),
            np.repeat(np.arange(len(sample)), [len(person.scores[first]) for person in sample]),
            exog_vc=VCSpec(random, labels, matrices),
        ).fit(method="lbfgs", maxiter=50)
    ratios = np.asarray_chkfinite(fit.vcomp / fit.scale)
    return dict(zip(random, np.clip(ratios, 0, 1e6).tolist(), strict=True))


def _jackknife(
    people: list[_Ratings], ratios: dict[str, float], conditions: int
) -> tuple[np.ndarray, np.ndarray]:
    """The model's mean of each condition, and their covariance over left-out participants."""

    def covariance(person: _Ratings) -> np.ndarray:
        shared = sum(ratios[name] * (levels[:, None] == levels) for name, levels in person.random.items())
        return np.eye(len(person.scores)) + shared

    size = people[0].fixed.shape[1]
    information, total = np.zeros((size, size)), np.zeros(size)
    for person in people:
        used = np.unique(person.fixed.indices)
        fixed = person.fixed[:, used]
        weights = linalg.solve(covariance(person), fixed.toarray(), assume_a="pos")
        information[np.ix_(used, used)] += fixed.T @ weights
        total[used] += person.scores @ weights
    information[conditions:, conditions:] += 1  # The effects of scenes sum to zero.
    # The ridge keeps a scene that one participant alone rated where it is, when they are left out.
    inverse = np.linalg.inv(information + 1e-12 * np.trace(information) * np.eye(size))
    estimates = inverse @ total
    shifts = []
    for person in people:  # By Woodbury's identity, with no new fit.
        pull = person.fixed @ inverse
        residuals = person.scores - person.fixed @ estimates
        shifts.append(
            np.linalg.solve(covariance(person) - person.fixed @ pull.T, residuals) @ pull[:, :conditions]
        )
    return estimates[:conditions], np.cov(shifts, rowvar=False, ddof=0) * (len(people) - 1)
