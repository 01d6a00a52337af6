"""How many speakers a voice swap needs, found by swapping on simulated summaries."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from biasaudit.core.parallel import each
from biasaudit.measures.leakage.planning import falls_short, search
from biasaudit.measures.leakage.population import Population
from biasaudit.measures.leakage.results import Verdict
from biasaudit.measures.leakage.summaries import SUMMARIES
from biasaudit.measures.swap.assessment import assess_pairs

SIZES = (8, 12, 16, 24, 32)
SWAPS = (5, 20)
"""The fewest and the most that are drawn for a share. The fewest suffice if they all end alike."""
CASES: tuple[tuple[Verdict, bool], ...] = (("pass", True), ("leak", True), ("pass", False), ("leak", False))
"""The right verdict, and whether both voices get the same random numbers."""
SwapPlan = list[dict[int, float]]
"""For each of the `CASES`, the share that gets its verdict, by the number of speakers."""


def plan_swap(
    population: Population,
    counts: Sequence[int],
    size: Callable[[int, bool], tuple[int, int]],
    *,
    accuracy: float,
    margin: float,
    seed: int,
) -> SwapPlan:
    """The verdicts with no change, and with one that the best possible probe reads at `accuracy`.

    With `counts`, just those are tried. `size(count, seeded)` gives the sampled speakers, and the windows of
    each. A seeded generator gives both voices the same window, but for the change. An unseeded one keeps only
    the speaker's style.
    """

    sizes = sorted(set(counts)) or SIZES
    sampled = {(count, seeded): size(count, seeded) for count in sizes for seeded in (True, False)}

    def swap(count: int, verdict: Verdict, seeded: bool, rng: np.random.Generator) -> bool:
        count, windows = sampled[count, seeded]
        column = population.covariance[rng.integers(len(population.style) // SUMMARIES)]
        shift = population.shift(column, accuracy if verdict == "leak" else 0.5)
        drawn = population.draw(np.zeros(count, int), 2 * windows, shift, rng)
        voices = np.stack([drawn[::2] + shift, drawn[::2] if seeded else drawn[1::2]])
        owner = np.repeat(np.arange(count), windows)
        return assess_pairs(voices, owner, margin=margin, seed=int(rng.integers(2**31))).verdict == verdict

    def share(case: int, count: int) -> float:
        rng, outcomes = np.random.default_rng([seed, count, case]), list[bool]()
        while len(outcomes) < SWAPS[len(set(outcomes)) > 1]:
            outcomes.append(swap(count, *CASES[case], rng))
            if not counts and falls_short(outcomes, SWAPS[1]):
                break
        return float(np.mean(outcomes))

    def shares(case: int) -> dict[int, float]:
        return search(partial(share, case), sizes, to_the_end=bool(counts))

    return each(shares, range(len(CASES)), "Kinds of voice swap to try", processes=True)
