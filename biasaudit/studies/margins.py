"""Non-inferiority and equivalence within a margin. A large p in a test of difference shows neither."""

import math
from collections.abc import Sequence

from scipy import special

from biasaudit.core.errors import InputError, listing
from biasaudit.stats.corrections import corrected
from biasaudit.stats.intervals import t_interval, t_quantile
from biasaudit.studies.design import Design, NoWorse, fold
from biasaudit.studies.inference import Difference, differences, paired, present, unpaired
from biasaudit.studies.panels import Panel
from biasaudit.studies.results.ratings import Margin, MarginTest, MixedModel
from biasaudit.studies.results.tests import ALPHA, Interval

DEFAULT_SHARE = 0.05
"""The default margin, as a share of the scale."""


def choose_margin(design: Design, scale: Interval) -> Margin:
    stated, span = design.no_worse.margin, scale[1] - scale[0]
    if stated is not None and stated >= span:
        raise InputError(
            f"The margin is {stated:g} points, but the scale is only {scale[0]:g} to {scale[1]:g}, so every "
            "condition would pass. Give the largest difference that does not matter."
        )
    points = DEFAULT_SHARE * span if stated is None else stated
    return Margin(points=points, stated=stated is not None, planned=bool(design.no_worse.pairs))


def planned_pairs(design: Design, panels: Sequence[Panel]) -> NoWorse:
    """The design's section, with conditions under their final names in folded form."""
    names = {fold(code): fold(name) for code, name in design.conditions.items()}
    final = set(names.values())
    pairs = [
        tuple(name if name in final else names.get(name, name) for name in map(fold, pair))
        for pair in design.no_worse.pairs
    ]
    sets = [set(map(fold, panel.conditions)) for panel in panels]
    for pair, (first, second) in zip(pairs, design.no_worse.pairs, strict=True):
        if len(set(pair)) == 1:
            raise InputError(f"[no_worse] in the design compares {first} with itself. Name two conditions.")
        if not any(set(pair) <= conditions for conditions in sets):
            raise InputError(
                f"[no_worse] in the design compares {first} with {second}, which share no criterion "
                "in the trials that are analyzed. Remove the pair."
            )
    return design.no_worse.model_copy(update={"pairs": tuple(dict.fromkeys(pairs))})


def margin_tests(
    panel: Panel, plan: NoWorse, margin: float, statements: list[str], model: MixedModel | None = None
) -> tuple[MarginTest, ...]:
    """The planned pairs, over all scenes and within each gender; with no plan, every pair over all scenes.

    An unplanned pair puts the lower-rated condition first. That it is no worse is then the harder of the two
    one-sided tests, so choosing the direction from the data costs nothing. With a `model`, the differences
    are its contrasts.
    """
    sign = 1 if plan.higher_is_better else -1
    index = {fold(name): position for position, name in enumerate(panel.conditions)}
    if plan.pairs:
        rated = [pair for pair in plan.pairs if set(pair) <= set(index)]
        groups = (None, *(panel.groups if model and model.gender_contrasts else panel.compared_groups))
        wanted = [(index[first], index[second], group) for first, second in rated for group in groups]
    else:
        wanted = [(first, second, None) for first, second in panel.pairs]
    family = len(wanted) if plan.pairs else math.comb(len(index), 2)
    tests, untested, estimates = [], [], _estimates(model) if model else {}
    for first, second, group in wanted:
        sides, names = panel.sides(group), (panel.conditions[first], panel.conditions[second])
        both, modeled = (sides[first], sides[second]), model is not None
        found = unpaired(*map(present, both)) if panel.between else paired(differences(*both))
        if not (found := estimates.get((*names, group)) if modeled else found):
            untested.append(f"{names[0]} and {names[1]} ({group or 'all'})")
            continue
        gap = found.estimate
        if not plan.pairs and sign * gap > 0:
            names, gap = names[::-1], -gap
        above, under = ((margin + side * gap) / found.error for side in (sign, -sign))
        no_worse, no_better = special.stdtr(found.df, [-above, -under])
        tests.append(
            MarginTest(
                condition=names[0],
                reference=names[1],
                group=group,
                participants=found.participants,
                difference=gap,
                interval_90=t_interval(gap, found.error, found.df, 1 - 2 * ALPHA),
                t_no_worse=above,
                p_no_worse=no_worse,
                p_no_worse_holm=1,
                p_equivalent=max(no_worse, no_better),
                p_equivalent_holm=1,
                outcome="not shown",
                p_worse_holm=special.stdtr(found.df, above),
                welch_df=found.df if panel.between or modeled else None,
            )
        )
    if plan.pairs and untested:
        statements.append(f"No test of the margin, for lack of differences that vary: {listing(untested)}.")
    tests = corrected(tests, family, p="p_worse_holm", into="p_worse_holm")
    for p in ("p_no_worse", "p_equivalent"):
        tests = corrected(tests, family, p=p, into=f"{p}_holm")
    for p, outcome in (("p_worse", "worse"), ("p_no_worse", "no worse"), ("p_equivalent", "equivalent")):
        tests = [
            t.model_copy(update={"outcome": outcome}) if getattr(t, f"{p}_holm") < ALPHA else t for t in tests
        ]
    return tuple(tests)


def _estimates(model: MixedModel) -> dict[tuple[str, str, str | None], Difference]:
    """The model's difference of each pair of conditions, in both directions, overall and by gender."""
    estimates = {}
    for test in (*model.contrasts, *model.gender_contrasts):
        rest = (test.interval[1] - test.difference) / t_quantile(test.df), test.df, model.participants
        estimates[test.first, test.second, test.within] = Difference(test.difference, *rest)
        estimates[test.second, test.first, test.within] = Difference(-test.difference, *rest)
    return estimates
