"""Read a source with fresh probes, and weigh what they read."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from biasaudit.core.clock import FPS
from biasaudit.core.devices import cpu_threads
from biasaudit.core.errors import InputError
from biasaudit.core.parallel import one_blas_thread
from biasaudit.measures.leakage.change import paired_difference
from biasaudit.measures.leakage.coupling import correlations
from biasaudit.measures.leakage.evidence import LEARNERS_SHARE, weigh
from biasaudit.measures.leakage.intervals import BalancedMean, interval_of_best
from biasaudit.measures.leakage.learners import Learner, read_held_out
from biasaudit.measures.leakage.panel import Panel
from biasaudit.measures.leakage.probes import CLOSED_FORM
from biasaudit.measures.leakage.probing import ProbeTest
from biasaudit.measures.leakage.results import ALPHA, Difference, Leakage, ProbeScore, Timing
from biasaudit.measures.leakage.spaces import Rows
from biasaudit.measures.leakage.steady import steady_line
from biasaudit.measures.leakage.stretches import stretches
from biasaudit.measures.leakage.summaries import SUMMARIES, summarize
from biasaudit.measures.leakage.timing import weigh_timing
from biasaudit.measures.leakage.verdict import decide, further_speakers, speakers_to_settle, untestable
from biasaudit.motion.windows import Windows

SHUFFLES = 999
MOST_GROUPS = 64


@dataclass(frozen=True)
class Assessment:
    """A verdict, and the best probe's accuracy on each speaker for paired comparisons."""

    leakage: Leakage
    scores: dict[str, float]


def assess_windows(
    windows: Windows,
    labels: Mapping[str, str],
    *,
    margin: float = 0.1,
    seed: int = 0,
    strata: Mapping[str, str] | None = None,
    device: str = "cpu",
    network: bool = True,
    generated: bool = False,
    unaudited: Sequence[str] = (),
    shuffles: int = SHUFFLES,
) -> Assessment:
    """The verdict on behavior, from the closed-form probes and, with `network`, the paper's classifier.

    Behavior that was `generated` from the speech is a leak only for what it reveals beyond its timing.
    Behavior with `unaudited` fields cannot pass.
    """
    even = stretches(windows)

    def convolutional(
        train: np.ndarray, classes: np.ndarray, weights: np.ndarray, test: np.ndarray, seed: int
    ) -> np.ndarray:
        from biasaudit.measures.convnet import fit_predict

        groups = int(classes.max()) + 1
        learned, tested = even.select(train), even.select(test)
        return fit_predict(learned, classes, weights, tested, groups=groups, seed=seed, device=device)

    summaries = summarize(even)
    lengths = None
    if len(even):
        lengths = even.valid.shape[1] / FPS, even.median_frames() / FPS
    with cpu_threads(1) if network else nullcontext():  # The two halves train side by side.
        return assess(
            summaries.features(),
            even.speaker,
            labels,
            margin=margin,
            seed=seed,
            strata=strata,
            learners={"network": convolutional} if network else None,
            blocks=SUMMARIES,
            shuffles=shuffles,
            course=summaries.course(even),
            coupling=correlations(even),
            timing=partial(weigh_timing, even, shuffles=shuffles, seed=seed) if generated else None,
            unaudited=unaudited,
            seconds=lengths,
        )


@one_blas_thread()
def assess(
    features: np.ndarray,
    speaker: np.ndarray,
    labels: Mapping[str, str],
    *,
    margin: float = 0.1,
    seed: int = 0,
    strata: Mapping[str, str] | None = None,
    learners: Mapping[str, Learner] | None = None,
    probes: Sequence[str] = CLOSED_FORM,
    blocks: int = 1,
    shuffles: int = SHUFFLES,
    course: np.ndarray | None = None,
    coupling: np.ndarray | None = None,
    timing: Callable[[Rows, np.ndarray], Timing | None] | None = None,
    unaudited: Sequence[str] = (),
    seconds: tuple[float, float] | None = None,
) -> Assessment:
    """The verdict on any rows: `features` is (rows, columns), and `speaker` says whose each row is.

    `labels` and `strata` are by speaker. The columns come in `blocks` equal runs of one kind, of which the
    linear probe sees the first half. `course` and `coupling` hold further columns for the probes of those
    names. `timing` is asked, before a leak is declared, whether the corpus accounts for it.
    `seconds` is the length of a row, and the median length of all a speaker's rows.
    """
    check_margin(margin)
    panel = Panel.gather(speaker, labels, strata)
    if len(panel.groups) > MOST_GROUPS:
        check_groups("The attribute", panel.groups)
    chance = 1 / max(len(panel.groups), 2)
    counts: dict[str, Any] = {
        "chance": chance,
        "margin": margin,
        "speakers": len(panel) or sum(panel.small_groups.values()),
        "windows": len(panel.rows) or len(speaker),
        "groups": dict(zip(panel.groups, panel.sizes.tolist(), strict=True)),
        "small_groups": panel.small_groups,
        "unlabelled": panel.unlabelled,
        "unaudited": tuple(unaudited),
    }
    if seconds:
        counts["window_seconds"], counts["speaker_seconds"] = seconds
    if not len(panel):
        decision = untestable(panel.small_groups)
        if decision.reason_code == "small-groups":
            counts |= further_speakers(counts["speakers"], margin)
        return Assessment(Leakage(**decision._asdict(), **counts), {})

    # Rows that are in order already need no copy, which for 80 hours saves 0.4 GB.
    taken = slice(None) if np.array_equal(panel.rows, np.arange(len(features))) else panel.rows
    values, *further = (
        np.ascontiguousarray((features[:, :0] if each is None else each)[taken], np.float32)
        for each in (features, course, coupling)
    )
    if not all((np.abs(each) < 1e18).all() for each in (values, *further)):  # Squares must fit float32.
        raise InputError("The values to probe are not all finite, or are too large. Check their units.")
    rows = Rows(values, panel, blocks, *further)
    level = ALPHA * (1 - LEARNERS_SHARE) if learners else ALPHA
    with ThreadPoolExecutor(1) as beside:
        test = beside.submit(ProbeTest, rows, probes, margin, shuffles, seed, level)
        held_out = [read_held_out(*each, panel, shuffles, seed) for each in (learners or {}).items()]
    readings, facts = [*test.result().readings, *held_out], weigh(test.result(), held_out)
    spreads = [BalancedMean.of(reading.scores[0], panel.classes) for reading in readings]
    pooled = [BalancedMean.of(reading.pooled[0], panel.classes) for reading in readings]
    best = int(np.argmax([spread.mean for spread in spreads]))
    scores = readings[best].scores[0].astype(float)
    if timing and facts.detectable and not facts.passes:
        facts = replace(facts, timing=timing(rows, scores))
    decision = decide(facts, unaudited)
    counts |= speakers_to_settle(decision, facts)
    clearest_p = min(facts.p_value, facts.uncontrolled_p_value)
    leakage = Leakage(
        **decision._asdict(),
        balanced_accuracy=spreads[best].mean,
        interval=interval_of_best(spreads, chance, clearest_p, leak=decision.verdict == "leak"),
        upper_bound=facts.upper_bound,
        p_value=facts.p_value,
        uncontrolled_p_value=None if strata is None else facts.uncontrolled_p_value,
        pooled_accuracy=facts.pooled_accuracy,
        pooled_interval=interval_of_best(pooled, chance, facts.uncontrolled_p_value),
        pooled_above_line=facts.pooled_above_line,
        shuffled_accuracy=float(readings[best].accuracies[1:].mean()),
        steady_bound=facts.steady_bound,
        steady_line=steady_line(margin),
        doubtful_group=facts.doubtful[0] if facts.doubtful else None,
        timing=facts.timing,
        detectable=facts.readable if facts.passes else facts.detectable,
        best_probe=readings[best].name,
        probes=tuple(
            ProbeScore(
                name=reading.name,
                balanced_accuracy=spread.mean,
                upper_bound=spread.upper(ALPHA, chance),
                pooled_accuracy=whole.mean,
            )
            for reading, spread, whole in zip(readings, spreads, pooled, strict=True)
        ),
        planting=facts.planting,
        **counts,
    )
    return Assessment(leakage, dict(zip(panel.ids.tolist(), scores.tolist(), strict=True)))


def compare(
    first: Mapping[str, float], second: Mapping[str, float], labels: Mapping[str, str]
) -> Difference | None:
    """`first` minus `second` over the speakers that both scored, or None if they share too few.

    It is None too if they were tested on different groups, as their accuracies then have different tasks.
    """
    panel = Panel.gather(np.array(sorted(first.keys() & second.keys())), labels)
    groups = [{labels[name] for name in scores if name in labels} for scores in (first, second)]
    if not len(panel) or groups[0] != groups[1]:
        return None
    return paired_difference(
        np.array([first[name] - second[name] for name in panel.ids.tolist()]), panel.classes
    )


def check_margin(margin: float) -> None:
    """Refuse a margin that leaves nothing to test."""
    if not 0 < margin < 0.5:
        raise InputError(f"The margin is {margin}, but must lie between 0 and 0.5. Ten points is 0.10.")


def check_groups(attribute: str, groups: Sequence[str]) -> None:
    """Refuse an attribute with nothing to compare, or with more groups than can be tested."""
    if len(groups) < 2:
        found = f"only the group {groups[0]!r}" if groups else "no label"
        raise InputError(
            f"{attribute} has {found}, and a test needs two groups. Add speakers or mend the labels."
        )
    if len(groups) > MOST_GROUPS:
        raise InputError(
            f"{attribute} has {len(groups)} groups, and the limit is {MOST_GROUPS}. Merge them into bands."
        )
