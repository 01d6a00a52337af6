"""All the tests of a study, on one choice of participants."""

from collections.abc import Collection, Sequence

import numpy as np

from biasaudit.core.errors import counted, listing
from biasaudit.core.results import NotApplicable
from biasaudit.studies.anova import main_anova
from biasaudit.studies.cells import describe_cells
from biasaudit.studies.crossed import effect_on_new_scenes, gender_claims, min_f_prime, planning_variances
from biasaudit.studies.design import NoWorse
from biasaudit.studies.inference import listing_statement, varies
from biasaudit.studies.margins import margin_tests
from biasaudit.studies.mixed import mixed_model, with_gender_contrasts
from biasaudit.studies.pairs import compare_groups, compare_pairs, friedman_tests, kruskal_wallis
from biasaudit.studies.panels import Panel
from biasaudit.studies.results.ratings import Analysis, MixedModel
from biasaudit.studies.results.tests import GeneralClaim


def analyze(
    panels: Sequence[Panel], participants: Collection[str], plan: NoWorse, margin: float
) -> tuple[Analysis, ...]:
    """An analysis of each panel in which these participants gave any score."""
    chosen = [(whole, part) for whole in panels if (part := whole.of(participants)).scores.size]
    claims = gender_claims([part for _, part in chosen])
    return tuple(
        _analyze(part, _gaps(whole, part, participants), claim, plan, margin)
        for (whole, part), claim in zip(chosen, claims, strict=True)
    )


def _gaps(whole: Panel, part: Panel, participants: Collection[str]) -> list[str]:
    """Statements of the ratings that are missing."""
    statements = []
    for kind, names, kept in (
        ("participants", sorted(participants), part.participants),
        ("conditions", whole.conditions, part.conditions),
        ("scenes", whole.scenes, part.scenes),
    ):
        if lost := sorted(set(names) - set(kept)):
            statements.append(f"These {kind} have no score here: {listing(lost)}.")
    absent = part.absent
    if part.between:
        counts = part.rated.any(axis=1).sum(axis=0)
        sizes = [f"{size} for {name}" for size, name in zip(counts, part.conditions, strict=True)]
        statements.append(
            f"The design is between participants: each rated one condition ({listing(sizes, 12)})."
        )
    if part.gender_between:
        statements.append("Speaker gender is a factor between participants: each rated one gender.")
    if absent.sum() >= part.rated.sum():
        statements.append(
            f"The design is incomplete: a participant rated {part.rated.sum() / len(part.participants):.3g} "
            f"of the {part.rated.any(axis=0).sum():,} stimuli on average. Nothing is filled in."
        )
    elif absent.any():
        examples = [
            f"{part.participants[p]} for {part.conditions[c]}"
            + (f" on {part.scenes[s]}" if len(part.scenes) > 1 else "")
            for p, s, c in np.argwhere(absent)[:3]
        ]
        statements.append(
            f"Missing: {absent.sum():,} of {counted(absent.sum() + part.rated.sum(), 'rating')} "
            f"({'such as ' if absent.sum() > len(examples) else ''}{'; '.join(examples)}). Nothing is filled "
            "in: each mean is over the ratings that were given."
        )
    if len(part.groups) > 1 and not part.compared_groups and not part.paged:
        statements.append("Speaker gender is not in the ANOVA: conditions were seldom rated in every gender.")
    return statements


def _obstacle(panel: Panel) -> str | None:
    scores = panel.scores[panel.rated]
    if len(panel.participants) < 2:
        return "there is only one participant, and a test needs at least two"
    if not varies(scores):
        return f"the scores are constant (every one is {scores[0]:g})"
    if len(panel.conditions) < 2 and not panel.compared_groups and not panel.participant_groups:
        return f"there is only one condition ({panel.conditions[0]})"
    return None


def _analyze(
    panel: Panel, statements: list[str], claim: GeneralClaim | NotApplicable, plan: NoWorse, margin: float
) -> Analysis:
    described = {
        "criterion": panel.criterion,
        "conditions": panel.conditions,
        "groups": panel.groups,
        "scenes": panel.scenes,
        "participants": len(panel.participants),
        "ratings": int(panel.rated.sum()),
        "same_scenes": not panel.uneven,
        "between_participants": panel.between,
        "cells": describe_cells(panel, {group: panel.means_of(group) for group in (None, *panel.groups)}),
        "participant_group_cells": describe_cells(panel, panel.means_by_participant_group),
        "gender_claim": claim,
    }
    if obstacle := _obstacle(panel):
        absent = dict.fromkeys(("residuals", "mixed", "new_scenes"), NotApplicable(not_applicable=obstacle))
        statements.append(f"Nothing was tested: {obstacle}.")
        return Analysis.model_validate(
            {**described, **absent, "statements": statements, "untested": obstacle}
        )
    statements += listing_statement(len(panel.conditions))
    anova, by_scene, residuals = main_anova(panel, statements)
    tested = {
        "anova": anova,
        "scene_anova": by_scene,
        "residuals": residuals,
        "pairs": compare_pairs(panel, statements),
        "group_pairs": compare_groups(panel, statements),
        "friedman": friedman_tests(panel),
        "kruskal_wallis": kruskal_wallis(panel),
        "mixed": mixed_model(panel),
        "new_scenes": effect_on_new_scenes(panel),
        "variances": planning_variances(panel),
    }
    if isinstance(mixed := tested["mixed"], NotApplicable) and not panel.complete:
        statements.append(f"There is no mixed model: {mixed.not_applicable}.")
    elif isinstance(mixed, MixedModel) and (few := [c for c in panel.conditions if c not in mixed.means]):
        statements.append(f"The mixed model leaves out {listing(few)}, which too few participants rated.")
    analysis = Analysis.model_validate({**described, **tested, "statements": statements})
    means_suffice = len(panel.groups) < 2 or (panel.compared_groups and not analysis.leading_model)
    if isinstance(mixed, MixedModel) and not means_suffice:
        analysis = analysis.model_copy(update={"mixed": with_gender_contrasts(mixed, panel)})
    margins = margin_tests(panel, plan, margin, statements, analysis.leading_model)
    crossed = panel.rated.any(axis=0).all()
    new_scenes = analysis.new_scenes if crossed else min_f_prime(panel, analysis.condition_test)
    return analysis.model_copy(
        update={"margin_tests": margins, "new_scenes": new_scenes, "statements": tuple(statements)}
    )
