"""`biasaudit power`. Any one of the options of a rating study asks for the plan of such a study."""

import math
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from biasaudit.cli.options import Seed, option
from biasaudit.core.errors import InputError

app = typer.Typer()

_study = partial(typer.Option, rich_help_panel="Rating study")
Ratings = Annotated[bool, _study("--ratings", help="Plan a rating study, for --effect or --margin.")]
Effect = Annotated[float | None, _study(metavar="POINTS", help="Difference between two conditions to find.")]
Pilot = Annotated[
    Path | None, _study(metavar="FILE", help="A pilot's study.json. Default: typical variances.")
]
Scale = Annotated[
    tuple[float, float] | None, _study(metavar="LOW HIGH", help="Ends of the scale. Default: 0 100.")
]
Between = Annotated[bool, _study("--between", help="Each participant rates one condition.")]
Comparisons = Annotated[int, _study(min=1, metavar="N", help="Comparisons that will share one correction.")]


@app.command()
def power(
    clips: Annotated[int, option("N", "Clips of each speaker.")] = 16,
    seconds: Annotated[float, option("S", "Length of a clip.")] = 4.0,
    speakers: Annotated[list[int] | None, option("N", "Try just this many speakers. Repeatable.")] = None,
    accuracy: Annotated[float, option("X", "Size of the leak to find, per window.")] = 0.7,
    style: Annotated[float, option("X", "Strength of personal styles: 1 as in RAVDESS, 0 for none.")] = 1.0,
    share: Annotated[float, option("X", "The smaller group's share of the speakers.")] = 0.5,
    margin: Annotated[
        float | None,
        option(
            "X",
            "How far above chance a source may read and still pass. Default: 0.1. For a rating study, "
            "the largest difference that does not matter, in points.",
        ),
    ] = None,
    seed: Seed = 0,
    ratings: Ratings = False,
    effect: Effect = None,
    pilot: Pilot = None,
    scale: Scale = None,
    between: Between = False,
    comparisons: Comparisons = 1,
) -> None:
    """Plan how many speakers and clips a corpus needs, or how many participants and scenes a rating study."""
    if ratings or effect is not None or pilot or scale or between or comparisons > 1:
        from biasaudit.report.public import StudyReport, load_result
        from biasaudit.studies.planning import plan_study

        result = None if pilot is None else load_result(pilot)
        if result is not None and not isinstance(result, StudyReport):
            raise InputError(f"{pilot} is not the result of a rating study. Give the study.json of a pilot.")
        sizes: dict[str, Any] = {"effect": effect, "margin": margin}
        print(plan_study(pilot=result, scale=scale, between=between, comparisons=comparisons, **sizes))
        return

    from concurrent.futures import ThreadPoolExecutor

    from biasaudit.core.clock import FPS, window_starts
    from biasaudit.corpus.swapped import UNSEEDED_SECONDS, allowance
    from biasaudit.measures.leakage.planning import check_plan, plan, typical_population
    from biasaudit.measures.swap.planning import plan_swap
    from biasaudit.report.plans import labelled_plan, swap_plan

    def size(count: int, seeded: bool) -> tuple[int, int]:
        """The speakers, and the windows of each, that a report would sample for the swap."""
        total = None if seeded else UNSEEDED_SECONDS
        sampled, each = allowance(count, count * clips * seconds, seconds, total)
        taken = min(clips, math.ceil(each / seconds))
        return sampled, taken * len(window_starts(round(seconds * FPS)))

    margin, given = 0.1 if margin is None else margin, speakers or ()
    options: dict[str, Any] = {"accuracy": accuracy, "margin": margin, "seed": seed}
    check_plan(clips, seconds, given, accuracy, style, share, margin)
    with ThreadPoolExecutor(1) as beside:  # It fills the gaps that the other plan leaves on the cores.
        found = beside.submit(plan_swap, typical_population(style), given, size, **options)
        labelled = plan(clips=clips, seconds=seconds, speakers=given, style=style, share=share, **options)
        print(labelled_plan(labelled))
    print(f"\n{swap_plan(found.result(), accuracy)}")
