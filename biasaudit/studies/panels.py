"""The ratings of each criterion as an array, and what its gaps say about the design."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd
from scipy import special
from scipy.sparse import csgraph

from biasaudit.core.errors import InputError, counted, listing
from biasaudit.studies.design import Design
from biasaudit.studies.inference import listed_pairs, mean_of_present
from biasaudit.studies.names import DEFAULT_CRITERION, ordered
from biasaudit.studies.remarks import Remarks

MOST_SETS = 4
"""Trials with more sets of conditions than this are analyzed as one."""
UNEVEN_SHARE = 0.5
UNEVEN_P = 0.01
MOST_ENTRIES = 20_000_000
MOST_CRITERIA = 200
MOST_LINKED_SCENES = 1000


@dataclass(frozen=True)
class Panel:
    """The scores of one criterion. A page is what one participant rated on one scene."""

    criterion: str
    scores: np.ndarray
    """(participants, scenes, conditions), NaN where there is none."""
    participants: tuple[str, ...]
    scenes: tuple[str, ...]
    conditions: tuple[str, ...]
    genders: tuple[str, ...]
    """Each scene's speaker gender; "" throughout if it is unknown."""
    speakers: tuple[str, ...]
    """Each scene's speaker; "" throughout if it is unknown."""
    scenes_named: bool = True
    """False where the files name no scene, and all ratings of a speaker gender stand as one."""
    participant_groups: tuple[str, ...] = ()
    """Each participant's group, if the design names a column of them."""
    rows: tuple[int, ...] = ()
    """The labels of the rows of the long table that the scores come from."""

    @cached_property
    def rated(self) -> np.ndarray:
        return ~np.isnan(self.scores)

    @cached_property
    def between(self) -> bool:
        """Whether each condition has participants of its own."""
        return len(self.conditions) > 1 and bool((self.rated.any(axis=1).sum(axis=1) < 2).all())

    @cached_property
    def uneven(self) -> bool:
        """Whether conditions were rated on different scenes.

        So they were if a condition is absent from a scene, or rated there far less often than on another.
        """
        raters, visitors = self.rated.sum(axis=0), self.rated.any(axis=2).sum(axis=0)[:, None]
        if not raters.all():
            return True
        share, usual = raters / visitors, raters.sum(axis=0) / visitors.sum()
        chi_squared = (visitors * (share - usual) ** 2).sum(axis=0) / np.maximum(usual * (1 - usual), 1e-9)
        beyond_chance = special.chdtrc(len(raters) - 1, chi_squared) < UNEVEN_P
        return bool((beyond_chance & (np.ptp(share, axis=0) > UNEVEN_SHARE)).any())

    @cached_property
    def linked(self) -> bool:
        """Whether a model can tell scenes from conditions: most scenes are shared, and connect them all."""
        raters = self.rated.sum(axis=0)
        shared = (raters > 0).sum(axis=1) > 1
        if not 1 < len(self.scenes) <= MOST_LINKED_SCENES or raters[shared].sum() < raters.sum() / 2:
            return False
        return bool(csgraph.connected_components(raters.T @ raters, directed=False)[0] == 1)

    @cached_property
    def paged(self) -> bool:
        """Whether uneven scenes can be set aside, as most participants rated every pair on a common page."""
        sizes = self.rated.sum(axis=2)
        if not (self.uneven and self.linked) or sizes[sizes > 1].sum() < sizes.sum() / 2:
            return False
        together = sum(own.T @ own.astype(float) > 0 for own in self.rated)
        return bool(np.min(together) >= len(self.participants) / 2)

    @cached_property
    def groups(self) -> tuple[str, ...]:
        return ordered(set(self.genders) - {""})

    @cached_property
    def group_means(self) -> np.ndarray:
        """(participants, groups, conditions): each participant's mean per cell."""
        masks = [np.array(self.genders) == group for group in self.groups]
        means = [mean_of_present(self.scores[:, mask], axis=1) for mask in masks]
        return np.stack(means, axis=1) if means else self.scores[:, :0]

    @cached_property
    def by_gender(self) -> bool:
        """Whether speaker gender is a factor within participants: most rated a condition in every gender."""
        seen = ~np.isnan(self.group_means)
        crossed = len(self.groups) > 1 and not self.paged and seen.any(axis=0).all()
        return bool(crossed and seen.all(axis=1).sum() >= seen.any(axis=1).sum() / 2)

    @cached_property
    def gender_between(self) -> bool:
        """Whether each speaker gender has participants of its own."""
        seen = ~np.isnan(self.group_means).all(axis=2)
        return len(self.groups) > 1 and not self.paged and bool((seen.sum(axis=1) < 2).all())

    @cached_property
    def compared_groups(self) -> tuple[str, ...]:
        """The speaker genders, where they are a factor."""
        return self.groups if self.by_gender or self.gender_between else ()

    @cached_property
    def absent(self) -> np.ndarray:
        """The ratings that are missing: of stimuli that others rated, in the participant's own cells."""
        absent = ~self.rated & self.rated.any(axis=0)
        if self.between:
            absent &= self.rated.any(axis=1, keepdims=True)
        if self.gender_between:
            seen = ~np.isnan(self.group_means).all(axis=2)
            absent &= seen[:, [self.groups.index(gender) for gender in self.genders], None]
        return absent

    @cached_property
    def complete(self) -> bool:
        """Whether every stimulus was rated, by all whose turn it was."""
        return bool(self.rated.any(axis=0).all() and not self.absent.any())

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        """The pairs of conditions to compare."""
        return listed_pairs(mean_of_present(self.means, axis=0))

    @cached_property
    def means(self) -> np.ndarray:
        """(participants, conditions). Genders weigh the same where they are a factor, as in the ANOVA."""
        return self.group_means.mean(axis=1) if self.by_gender else mean_of_present(self.scores, axis=1)

    @cached_property
    def means_by_participant_group(self) -> dict[str | None, np.ndarray]:
        """`means` for each group of participants, with NaN for everyone else."""
        labels = np.array(self.participant_groups)[:, None]
        return {
            name: np.where(labels == name, self.means, np.nan) for name in ordered(self.participant_groups)
        }

    def means_of(self, group: str | None) -> np.ndarray:
        return self.means if group is None else self.group_means[:, self.groups.index(group)]

    def sides(self, group: str | None) -> np.ndarray:
        """For each condition, what it is compared on: the participants' means or, if paged, their pages."""
        return np.moveaxis(self.scores if self.paged else self.means_of(group), -1, 0)

    def of(self, participants: Collection[str]) -> "Panel":
        """These participants' scores, without the participants, scenes and conditions that have none."""
        rated = self.rated & np.isin(self.participants, list(participants))[:, None, None]
        people, scenes, conditions = rated.any(axis=(1, 2)), rated.any(axis=(0, 2)), rated.any(axis=(0, 1))
        return replace(
            self,
            scores=self.scores[np.ix_(people, scenes, conditions)],
            participants=tuple(compress(self.participants, people)),
            scenes=tuple(compress(self.scenes, scenes)),
            conditions=tuple(compress(self.conditions, conditions)),
            genders=tuple(compress(self.genders, scenes)),
            speakers=tuple(compress(self.speakers, scenes)),
            participant_groups=tuple(compress(self.participant_groups, people)),
        )


def make_panels(ratings: pd.DataFrame, design: Design, remarks: Remarks) -> list[Panel]:
    """A panel for each criterion, or several where some of its trials rate a subset of the conditions."""
    rated = ratings[ratings["asked"].isna()]
    unnamed = (rated["scene"] == "") | _too_many_scenes(rated, remarks)
    rated = rated.assign(
        scene=rated["scene"].mask(unnamed, ("all " + rated["speaker_gender"]).str.strip()), named=~unnamed
    )
    criteria = ordered(rated["criterion"], design.criteria)
    if len(criteria) > MOST_CRITERIA:
        raise InputError(
            f"There are {len(criteria)} criteria ({listing(criteria, 4)}), and the limit is {MOST_CRITERIA}. "
            "List fewer columns as `ratings`, or some under `ignore`, or check the column of criteria."
        )
    _warn_of_rare_names(rated, remarks)
    panels = []
    for criterion in criteria:
        rows = rated[rated["criterion"] == criterion]
        scored = rows[rows["score"].notna()]
        sets = _sets(scored, criterion, remarks)
        if not sets:
            panels.append(_panel(rows, criterion, design))
            continue
        if blank := ordered(set(rows["scene"]) - set(scored["scene"])):
            remarks.note(f"Left out scenes with no score for {criterion}: {listing(blank)}.")
        for label, scenes in zip(_labels(sets), sets, strict=True):
            name = label if criteria == (DEFAULT_CRITERION,) else f"{criterion} ({label})"
            panels.append(_panel(scored[scored["scene"].isin(scenes)], name, design))
    for panel in panels:
        genders = ", ".join(f"{panel.genders.count(group)} {group}" for group in panel.groups)
        scenes_seen = f"{counted(len(panel.scenes), 'scene')}{f' ({genders})' if genders else ''}"
        remarks.note(
            f"Criterion {panel.criterion}: {counted(len(panel.conditions), 'condition')} "
            f"({listing(panel.conditions, 12)})"
            + ("." if unnamed.all() else f" on {scenes_seen}: {listing(panel.scenes, 12)}.")
        )
    if not any(panel.groups for panel in panels):
        remarks.note("The speaker's gender is not given ([scenes] in a design file), so it is no factor.")
    return panels


def _too_many_scenes(rated: pd.DataFrame, remarks: Remarks) -> bool:
    """Whether to average over scenes: they exceed the limit, and seldom link a participant's conditions."""
    sizes = rated.groupby("criterion")[["participant", "scene", "condition"]].nunique()
    if sizes.prod(axis=1).max() <= MOST_ENTRIES:
        return False
    if rated.groupby(["criterion", "participant", "scene"])["condition"].nunique().median() > 1:
        return False
    remarks.warn(
        "scenes-averaged",
        f"With {sizes['scene'].max():,} scenes, participants × scenes × conditions is over the limit of "
        f"{MOST_ENTRIES:,}. Each participant's ratings of a condition were averaged over scenes.",
        "A difference between conditions may be one between their scenes, so no claim goes beyond them.",
        "That does little harm if scenes were assigned at random. If not, analyze fewer conditions.",
    )
    return True


def _sets(rows: pd.DataFrame, criterion: str, remarks: Remarks) -> list[list[str]]:
    """The scenes of each set of conditions, the largest set first, if the sets are separate tests.

    They are if each is rated as a whole on one page, and the largest holds every condition, so that no pair
    goes uncompared.
    """
    sets: dict[tuple[str, ...], list[str]] = {}
    for scene, conditions in rows.groupby("scene")["condition"]:
        sets.setdefault(ordered(conditions.unique()), []).append(scene)
    sizes = sorted(map(len, sets))
    if not 1 < len(sets) <= MOST_SETS or sizes[0] < 2 or sizes[-1] < rows["condition"].nunique():
        return []
    on_page = rows.groupby(["participant", "scene"])["condition"].transform("nunique")
    if (on_page == rows.groupby("scene")["condition"].transform("nunique")).mean() < 0.5:
        return []
    subject = "The trials" if criterion == DEFAULT_CRITERION else f"The trials of {criterion}"
    remarks.note(f"{subject} rate {len(sets)} different sets of conditions. Each set is analyzed alone.")
    return [sets[conditions] for conditions in sorted(sets, key=lambda names: (-len(names), names))]


def _labels(sets: Sequence[Sequence[str]]) -> list[str]:
    """For each set, the word that its scenes' names share and no other's have, else a number."""
    words = [[set(re.findall(r"[^\W_]+", scene)) for scene in scenes] for scenes in sets]
    labels = []
    for index, own in enumerate(words):
        others = [name for other, names in enumerate(words) if other != index for name in names]
        labels.append(max(set.intersection(*own).difference(*others), key=lambda w: (len(w), w), default=""))
    return labels if all(labels) else [f"set {number}" for number in range(1, len(sets) + 1)]


def _warn_of_rare_names(rated: pd.DataFrame, remarks: Remarks) -> None:
    for role in ("criterion", "condition", "scene"):
        raters = rated.groupby(role)["participant"].nunique()
        if raters.median() >= 3 and (rare := ordered(raters.index[raters == 1])):
            remarks.warn(
                "rare-name",
                f"Only one participant rated the {role} {listing(rare)}.",
                f"A misspelt name counts as another {role}, and can split the analysis.",
                "Correct the name in the file, if it is a slip.",
            )


def _panel(rows: pd.DataFrame, name: str, design: Design) -> Panel:
    axes = {
        "participant": ordered(rows["participant"].unique()),
        "scene": ordered(rows["scene"].unique()),
        "condition": ordered(rows["condition"].unique(), design.conditions),
    }
    shape = tuple(map(len, axes.values()))
    if np.prod(shape) > MOST_ENTRIES:
        raise InputError(
            f"{name} has {shape[0]:,} participants, {shape[1]:,} scenes and {shape[2]} conditions. The "
            f"limit of their product is {MOST_ENTRIES:,}. Check that --scene names the column of scenes."
        )
    means = rows.groupby(list(axes))["score"].mean().reset_index()
    scores = np.full(shape, np.nan)
    scores[tuple(pd.Index(names).get_indexer(means[role]) for role, names in axes.items())] = means["score"]
    facts = rows.groupby("scene")[["speaker_gender", "speaker"]].first().loc[list(axes["scene"])]
    groups = rows.reindex(columns=["participant_group"]).groupby(rows["participant"]).first().squeeze(axis=1)
    return Panel(
        criterion=name,
        scores=scores,
        participants=axes["participant"],
        scenes=axes["scene"],
        conditions=axes["condition"],
        genders=tuple(facts["speaker_gender"]),
        speakers=tuple(facts["speaker"]),
        scenes_named=bool(rows["named"].any()),
        rows=tuple(rows.index),
        participant_groups=tuple(groups.loc[list(axes["participant"])]) if groups.nunique() > 1 else (),
    )
