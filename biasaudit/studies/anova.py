"""The ANOVA. pingouin runs that of repeated measures, on complete participants and effects that vary."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations
from typing import cast

import numpy as np
import pandas as pd

from biasaudit.core.errors import counted, listing
from biasaudit.core.results import NotApplicable
from biasaudit.studies.between import group_test
from biasaudit.studies.cells import normality
from biasaudit.studies.inference import FEWEST_COMPLETE, average, contrasts, mean_of_present, varies
from biasaudit.studies.panels import Panel
from biasaudit.studies.results.ratings import AnovaRow, Normality
from biasaudit.studies.results.tests import EFFECT_NAMES, Effect

FACTORS = ("condition", "speaker_gender", "scene", "participant_group")
FEWEST_IN_GROUP = 2
MOST_SCENE_CELLS = 400
AnovaTable = tuple[AnovaRow, ...]


@dataclass(frozen=True)
class GroupLayout:
    """Groups of participants, one for each combination of the levels of the factors between them."""

    criterion: str
    groups: list[np.ndarray]
    """Each is (participants, combinations of the levels of the factors within participants)."""
    between: dict[str, int]
    within: dict[str, int]
    """The number of levels of each factor."""


def main_anova(
    panel: Panel, statements: list[str]
) -> tuple[AnovaTable, AnovaTable, Normality | NotApplicable]:
    """The ANOVA of the participants' means per cell, that by scene, and Shapiro-Wilk on the residuals."""
    layout = _layout(panel, statements)
    if layout is None or not (layout.between or layout.groups[0].shape[1] > 1):
        return (), (), NotApplicable(not_applicable="it needs an ANOVA of three participants or more")
    rows = _effects(layout)
    alike = "the differences are the same for every participant"
    why = "nothing varies within the groups" if layout.between else alike
    statements += [f"The {EFFECT_NAMES[effect]} has no F: {why}." for effect in rows if not rows[effect]]
    by_scene = () if layout.between else _scene_anova(panel)
    return tuple(filter(None, rows.values())), by_scene, normality(_residuals(layout))


def _scene_anova(panel: Panel) -> AnovaTable:
    """Condition by scene, which shows whether the conditions rank alike on every scene."""
    _, scenes, conditions = panel.scores.shape
    complete = panel.rated.all(axis=(1, 2))
    if (
        panel.by_gender
        or min(scenes, conditions) < 2
        or complete.sum() < FEWEST_COMPLETE
        or scenes * conditions > MOST_SCENE_CELLS
    ):
        return ()
    scores = panel.scores[complete].reshape(complete.sum(), -1)
    within = {"scene": scenes, "condition": conditions}
    return tuple(filter(None, _effects(GroupLayout(panel.criterion, [scores], {}, within)).values()))


def _layout(panel: Panel, statements: list[str]) -> GroupLayout | None:
    """The complete participants, grouped by each factor between them that leaves enough in every group."""
    if panel.paged:
        statements.append(
            "The conditions were rated on different scenes, so the mixed model takes the place of the ANOVA. "
            "Paired tests use the scenes on which a participant rated both."
        )
        return None
    labels = _between_factors(panel)
    means = panel.group_means if panel.by_gender else panel.means[:, None]
    within = {"speaker_gender": means.shape[1], "condition": 1 if panel.between else means.shape[2]}
    values = (mean_of_present(means, axis=2) if panel.between else means).reshape(len(means), -1)
    kept = ~np.isnan(values).any(axis=1)
    if panel.between:
        kept &= np.bincount(labels["condition"], kept)[labels["condition"]] >= FEWEST_IN_GROUP
    between: dict[str, int] = {}
    cell = np.zeros(kept.sum(), int)
    for factor, own in labels.items():
        names, level = np.unique(own[kept], return_inverse=True)
        finer = cell * len(names) + level
        sizes = np.bincount(finer, minlength=math.prod(between.values()) * len(names))
        if len(names) > 1 and sizes.min() >= FEWEST_IN_GROUP:
            between[factor], cell = len(names), finer
        elif factor == "condition":
            statements.append("There is no ANOVA: it needs two conditions with two participants each.")
            return None
        else:
            statements.append(
                f"The ANOVA has no factor of {factor.replace('_', ' ')}: each group needs two participants "
                "with a rating in every cell."
            )
    if not between and kept.sum() < FEWEST_COMPLETE:
        statements.append("There is no ANOVA: it needs three participants with a rating in every cell.")
        return None
    if lacking := [name for name, whole in zip(panel.participants, kept, strict=True) if not whole]:
        reason = "with no rating in some cell" + (", or alone in a condition" if between else "")
        others = "" if between else " Each paired test takes all who rated both of its cells."
        statements.append(
            f"The ANOVA leaves out {counted(len(lacking), 'participant')} {reason} "
            f"({listing(lacking)}).{others}"
        )
    groups = [values[kept][cell == index] for index in range(cell.max() + 1)]
    return GroupLayout(panel.criterion, groups, between, within)


def _between_factors(panel: Panel) -> dict[str, np.ndarray]:
    """Each participant's level of each factor between participants."""
    labels = {}
    if panel.between:
        labels["condition"] = panel.rated.any(axis=1).argmax(axis=1)
    if panel.gender_between:
        labels["speaker_gender"] = np.isnan(panel.group_means).all(axis=2).argmin(axis=1)
    if panel.participant_groups:
        labels["participant_group"] = np.array(panel.participant_groups)
    return labels


def _effects(layout: GroupLayout) -> dict[Effect, AnovaRow | None]:
    """A row for each main effect and interaction, or None where it has no error."""
    factors = [factor for factor in FACTORS if (layout.within | layout.between).get(factor, 1) > 1]
    bases = {
        cast(Effect, ":".join(chosen)): (_basis(layout.between, chosen), _basis(layout.within, chosen))
        for size in range(1, len(factors) + 1)
        for chosen in combinations(factors, size)
    }
    if layout.between:
        return {name: group_test(layout.criterion, name, layout.groups, *bases[name]) for name in bases}
    (means,), rows = layout.groups, dict[Effect, AnovaRow | None].fromkeys(bases)
    scores = {effect: means @ by_cell for effect, (_, by_cell) in bases.items()}
    if not any(map(varies, scores.values())):
        return rows
    table = _pingouin(means.reshape(len(means), *layout.within.values()))
    for (effect, values), (_, row) in zip(scores.items(), table.iterrows(), strict=True):
        if not varies(values):
            continue
        f, df1, df2 = max(float(row["F"]), 0.0), int(row["ddof1"]), int(row["ddof2"])
        spherical = df1 == 1
        testable = not spherical and np.linalg.matrix_rank(values - values.mean(axis=0), rtol=1e-9) == df1
        rows[effect] = AnovaRow(
            criterion=layout.criterion,
            effect=effect,
            F=f,
            df1=df1,
            df2=df2,
            p=row["p_unc"],
            epsilon=row["eps"],
            p_corrected=row["p_unc" if spherical else "p_GG_corr"],
            participants=len(means),
            mauchly_W=row["W_spher"] if testable else None,
            mauchly_p=np.clip(row["p_spher"], 0, 1) if testable else None,
            partial_eta_squared=f * df1 / (f * df1 + df2),
            generalized_eta_squared=max(float(row["ng2"]), 0.0),
        )
    return rows


def _basis(levels: dict[str, int], chosen: Sequence[str]) -> np.ndarray:
    """Orthonormal contrasts of the chosen factors, averaged over the others."""
    parts = [contrasts(n) if name in chosen else average(n) * n**0.5 for name, n in levels.items() if n > 1]
    return reduce(np.kron, parts, np.eye(1))


def _residuals(layout: GroupLayout) -> np.ndarray:
    """Each mean less its cell's. With groups it is in units of the cell's sd, as those may differ."""
    means, cells = layout.groups[0], layout.groups[0].shape[1]
    if not layout.between:
        residuals = means - means.mean(axis=0) - means.mean(axis=1, keepdims=True) + means.mean()
        return residuals[:, 0] if cells == 2 else residuals.ravel()  # Two cells mirror each other.
    # One participant's means move together, and would count several times.
    rotated = [np.column_stack([group.mean(axis=1), group @ contrasts(cells)]) for group in layout.groups]
    parts = [part for group in rotated for part in group.T if varies(part)]
    return np.concatenate([(part - part.mean()) / part.std(ddof=1) for part in parts] or [np.empty(0)])


def _pingouin(means: np.ndarray) -> pd.DataFrame:
    import pingouin

    participant, other, condition = np.indices(means.shape).reshape(3, -1)
    frame = pd.DataFrame(
        {"participant": participant, "condition": condition, "other": other, "mean": means.ravel()}
    )
    within = [name for name in ("condition", "other") if frame[name].max() > 0]
    # An effect with no error divides by zero, and the caller discards its row.
    with warnings.catch_warnings(action="ignore"):
        return pingouin.rm_anova(
            frame, dv="mean", within=within, subject="participant", correction=True, effsize="ng2"
        )
