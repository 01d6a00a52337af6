"""What `biasaudit power` prints about a planned corpus."""

from biasaudit.measures.leakage.planning import POWER, enough
from biasaudit.measures.leakage.results import Plan
from biasaudit.measures.swap.planning import SwapPlan


def labelled_plan(found: Plan) -> str:
    """The speakers that a verdict by labels takes."""

    def share(value: float | None) -> str:
        """One that is not enough is never rounded up to look so."""
        return "" if value is None else f"{value if value >= POWER else min(value, POWER - 0.01):.0%}"

    def needs(count: int | None) -> str:
        return f"about {count} speakers" if count else f"more than {found.rows[-1].speakers} speakers"

    leak = f"a leak of {found.accuracy:.0%} a window"
    return "\n".join(
        [
            f"Simulated corpora with {found.clips} clips ({found.windows} windows) for each speaker:",
            f"speakers  pass, given no leak  leak, given {leak}",
            *(
                f"{row.speakers:>8}  {share(row.passes):>19}  {share(row.finds):>4}".rstrip()
                for row in found.rows
            ),
            f"To pass four times in five when there is no leak: {needs(found.speakers_to_pass)}.",
            f"To find {leak} four times in five: {needs(found.speakers_to_find)}.",
            "Each share is simulated, so it is rough, and a blank was not tried. A generator that gives "
            "speakers little personal style needs far fewer: see --style.",
        ]
    )


def swap_plan(plan: SwapPlan, accuracy: float) -> str:
    """The speakers that a voice swap takes."""

    def needs(case: int) -> str:
        count = enough(plan[case])
        return f"about {count}" if count else f"more than {max(plan[case])}"

    def row(count: int) -> str:
        cells = (f"{shares[count]:.0%}" if count in shares else "" for shares in plan)
        return "{:>8}  {:>21}  {:>15}  {:>14}  {:>14}".format(count, *cells).rstrip()

    return "\n".join(
        [
            "The voice swap needs no labels. A generator is unseeded if its randomness is new in every run.",
            "speakers  pass, given no change  leak, given one  pass, unseeded  leak, unseeded",
            *map(row, sorted({count for shares in plan for count in shares})),
            f"For the swap to pass four times in five: {needs(0)} speakers, or {needs(2)} if unseeded.",
            f"To find a change of {accuracy:.0%} a window as often: {needs(1)}, or {needs(3)} if unseeded.",
        ]
    )
