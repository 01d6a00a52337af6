"""How many speakers a corpus needs, found by auditing simulated ones."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np

from biasaudit.core.clock import FPS, window_starts
from biasaudit.core.errors import raise_problems
from biasaudit.core.parallel import each, one_blas_thread
from biasaudit.core.progress import steps, watched
from biasaudit.measures.leakage.assessment import check_margin
from biasaudit.measures.leakage.population import Population
from biasaudit.measures.leakage.results import Plan, PlanRow, Verdict
from biasaudit.measures.leakage.summaries import SUMMARIES

POWER = 0.8
CHANNELS = 28
"""As many as RAVDESS has, which the typical population is modelled on."""
SIZES = (12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 320, 400, 512, 768, 1024)
MOST_SPEAKERS = 2000
MOST_WINDOWS = 48
"""Simulated for a speaker. Past this, what limits the test is the speakers' styles, not their windows."""
CORPORA: dict[Verdict, tuple[int, ...]] = {"pass": (1, 2), "leak": (8, 16, 24, 30)}
"""How many have been drawn for a verdict at one size, after each round."""
LABELLINGS = 100
"""Judged in each corpus with no leak. Corpora differ little more than their labellings do."""
HOPELESS = 0.4
"""A share under this is not refined."""
STYLE = (0.47, 0.33, 0.37, 0.21, 0.20, 0.14)
"""For each kind of summary, the share of variance between the actors of RAVDESS, averaged over channels."""
SUMMARY_CORRELATION = (
    (1.0, 0.37, 0.41, 0.12, 0.18, -0.30),
    (0.37, 1.0, 0.74, -0.13, 0.05, -0.11),
    (0.41, 0.74, 1.0, 0.28, 0.43, -0.10),
    (0.12, -0.13, 0.28, 1.0, 0.79, 0.07),
    (0.18, 0.05, 0.43, 0.79, 1.0, 0.05),
    (-0.30, -0.11, -0.10, 0.07, 0.05, 1.0),
)
"""Between the summaries of one channel, in RAVDESS."""
NEIGHBOUR_CORRELATION = 0.6


def typical_population(style: float = 1.0) -> Population:
    """Summaries like those of RAVDESS, with the speakers' styles `style` times as far apart."""
    shares = np.repeat(STYLE, CHANNELS)
    place = np.arange(CHANNELS)
    correlation = np.kron(SUMMARY_CORRELATION, NEIGHBOUR_CORRELATION ** np.abs(place[:, None] - place))
    return Population(shares * style**2 / (shares * style**2 + 1 - shares), correlation)


@watched()
def plan(
    *,
    clips: int = 16,
    seconds: float = 4.0,
    speakers: Sequence[int] = (),
    accuracy: float = 0.7,
    style: float = 1.0,
    share: float = 0.5,
    margin: float = 0.1,
    seed: int = 0,
) -> Plan:
    """The speakers at which four corpora in five pass with no leak, and show a leak of `accuracy`.

    Each speaker has `clips` clips of `seconds`. Of two groups, the smaller has `share` of the speakers.
    With `speakers`, just those counts are tried.
    """
    check_plan(clips, seconds, speakers, accuracy, style, share, margin)
    windows = clips * len(window_starts(round(seconds * FPS)))
    simulation = _Simulation(
        typical_population(style), min(windows, MOST_WINDOWS), accuracy, share, margin, seed, bool(speakers)
    )

    def shares(verdict: Verdict) -> dict[int, float]:
        tried, first = dict[int, float](), 0

        def chance(count: int) -> float:
            if count not in tried:
                tried[count] = simulation.chance_of(verdict, count)
            return tried[count]

        if verdict == "pass" and not speakers:  # Where no corpus passes, no smaller one will.
            first = bisect_left(SIZES, True, hi=2 * len(SIZES) // 3, key=lambda count: chance(count) > 0)
        found = search(chance, sorted(set(speakers)) or SIZES[first:], to_the_end=bool(speakers))
        return {count: tried[count] for count in SIZES[:first] if count in tried} | found

    with ThreadPoolExecutor(2) as both:  # A search alone often has work for just one process.
        passes, finds = both.map(shares, CORPORA)
    return Plan(
        clips=clips,
        windows=windows,
        accuracy=accuracy,
        rows=tuple(
            PlanRow(speakers=count, passes=passes.get(count), finds=finds.get(count))
            for count in sorted(passes | finds)
        ),
        speakers_to_pass=enough(passes),
        speakers_to_find=enough(finds),
    )


def check_plan(
    clips: int,
    seconds: float,
    speakers: Sequence[int],
    accuracy: float,
    style: float,
    share: float,
    margin: float,
) -> None:
    check_margin(margin)
    rules = [
        (clips >= 1, f"--clips is {clips}, and must be at least 1."),
        (0 < seconds <= 36_000, f"--seconds is {seconds}, and must be above 0 and at most 36000."),
        (0.5 < accuracy < 1, f"--accuracy is {accuracy}, and must lie between 0.5 and 1."),
        (0 <= style <= 10, f"--style is {style}, and must be from 0 to 10."),
        (0 < share < 1, f"--share is {share}, and must lie between 0 and 1."),
        (
            all(4 <= count <= MOST_SPEAKERS for count in speakers),
            f"--speakers must be from 4 to {MOST_SPEAKERS}.",
        ),
    ]
    raise_problems("The plan", [problem for holds, problem in rules if not holds])


def search(share: Callable[[int], float], sizes: Sequence[int], *, to_the_end: bool) -> dict[int, float]:
    """The `share` at each of the sizes, up to the first that is enough."""
    shares: dict[int, float] = {}
    for count in steps(sizes, "Sizes to try, at most", len(sizes)):
        shares[count] = share(count)
        if enough(shares) and not to_the_end:
            break
    return shares


def falls_short(outcomes: Sequence[float], most: int) -> bool:
    """Whether this size cannot be enough, however the rest of `most` draws end. A search then moves on."""
    return (sum(outcomes) + most - len(outcomes)) / most < POWER


def enough(shares: Mapping[int, float]) -> int | None:
    """The first size at which the verdict comes often enough."""
    return next((count for count, share in shares.items() if share >= POWER), None)


@dataclass(frozen=True)
class _Simulation:
    """Each corpus has a seed of its own, so a share depends neither on the other sizes nor on the cores."""

    population: Population
    windows: int
    accuracy: float
    share: float
    margin: float
    seed: int
    to_the_end: bool

    def chance_of(self, verdict: Verdict, speakers: int) -> float:
        work, rounds, outcomes = partial(self._outcome, verdict, speakers), CORPORA[verdict], list[float]()
        for drawn in rounds:
            outcomes += each(
                work, range(len(outcomes), drawn), f"Corpora of {speakers} speakers", processes=True
            )
            if np.mean(outcomes[: rounds[0]]) < HOPELESS or (
                not self.to_the_end and falls_short(outcomes, rounds[-1])
            ):
                break
        return round(float(np.mean(outcomes)), 9)

    @one_blas_thread()
    def _outcome(self, verdict: Verdict, speakers: int, number: int) -> float:
        people, rng = self.population, np.random.default_rng([self.seed, verdict == "leak", speakers, number])
        classes = (np.arange(speakers) < round(speakers * self.share)).astype(int)
        if verdict == "pass":
            return people.pass_share(classes, self.windows, rng, margin=self.margin, labellings=LABELLINGS)
        shift = people.shift(people.covariance[rng.integers(len(people.style) // SUMMARIES)], self.accuracy)
        return people.verdict(classes, self.windows, shift, rng, margin=self.margin).verdict == verdict
