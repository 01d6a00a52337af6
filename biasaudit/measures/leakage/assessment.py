"""Read a source with fresh probes, and weigh what they read. A labelled verdict starts here."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from biasaudit.core.devices import cpu_threads
from biasaudit.core.errors import InputError
from biasaudit.core.parallel import one_blas_thread
from biasaudit.measures.leakage.change import paired_difference
from biasaudit.measures.leakage.equivalence import EquivalenceTests
from biasaudit.measures.leakage.evidence import joint_p_value, weigh
from biasaudit.measures.leakage.face_shape import faces_could_explain
from biasaudit.measures.leakage.intervals import BalancedMean, interval_of_best
from biasaudit.measures.leakage.learners import network_learner, read_held_out
from biasaudit.measures.leakage.panel import Panel
from biasaudit.measures.leakage.probes import ProbeReading
from biasaudit.measures.leakage.probing import SHUFFLES, ProbeTest, Probing
from biasaudit.measures.leakage.results import ALPHA, Difference, Leakage, ProbeScore
from biasaudit.measures.leakage.sample import Sample
from biasaudit.measures.leakage.set_up import weigh_set_up
from biasaudit.measures.leakage.steady import steady_line
from biasaudit.measures.leakage.stretches import stretches
from biasaudit.measures.leakage.traits import traits_of
from biasaudit.measures.leakage.verdict import (
    Evidence,
    decide,
    further_speakers,
    speakers_to_settle,
    untestable,
)
from biasaudit.motion.windows import Windows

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

    If the behavior was `generated` from the audio, the traits of that audio count among its set-up.
    Behavior with `unaudited` fields cannot pass.
    """
    even = stretches(windows)
    sample = replace(
        Sample.of_motion(even),
        learners={"network": network_learner(even, device)} if network else {},
        traits=traits_of(even, generated=generated),
        unaudited=tuple(unaudited),
        faces_explain=faces_could_explain(windows, labels),
    )
    with cpu_threads(1) if network else nullcontext():  # The two halves train side by side.
        return assess(sample, labels, Probing(margin, seed, shuffles=shuffles), strata)


@one_blas_thread()
def assess(
    sample: Sample, labels: Mapping[str, str], probing: Probing, strata: Mapping[str, str] | None = None
) -> Assessment:
    """The verdict on any rows. `labels` and `strata` are by speaker."""
    check_margin(probing.margin)
    panel = Panel.gather(sample.speaker, labels, strata)
    record = _counts(sample, panel, probing.margin)
    if not len(panel):
        decision = untestable(panel.small_groups)
        if decision.reason_code == "small-groups":
            record |= further_speakers(record["speakers"], probing.margin)
        return Assessment(Leakage(**decision._asdict(), **record), {})
    check_groups("The attribute", panel.groups)

    readings, evidence = _probe(sample, panel, probing)
    decision = decide(evidence, sample.unaudited, sample.faces_explain)
    record |= _figures(readings, evidence, panel, leak=decision.verdict == "leak")
    record |= speakers_to_settle(decision, evidence)
    if strata is not None:
        record["uncontrolled_p_value"] = evidence.uncontrolled_p_value
    scores = dict(zip(panel.ids.tolist(), _best(readings).scores[0].tolist(), strict=True))
    return Assessment(Leakage(**decision._asdict(), **record), scores)


def _probe(sample: Sample, panel: Panel, probing: Probing) -> tuple[list[ProbeReading], Evidence]:
    """Run every probe, and whichever further tests the verdict turns on."""
    features = sample.features(panel)
    with ThreadPoolExecutor(1) as beside:
        running = beside.submit(ProbeTest.run, features, probing)
        held_out = [read_held_out(*each, panel, probing) for each in sample.learners.items()]
    test = running.result()
    readings = [*test.readings, *held_out]
    evidence = weigh(test, held_out, EquivalenceTests(features, probing.margin, probing.seed))
    if evidence.detectable and not evidence.passes:
        set_up = weigh_set_up(
            sample.traits,
            panel,
            _best(readings).scores[0],
            lambda alike: joint_p_value(test.again(alike), held_out),
            probing,
        )
        evidence = replace(evidence, set_up=set_up)
    return readings, evidence


def _best(readings: Sequence[ProbeReading]) -> ProbeReading:
    return max(readings, key=lambda reading: reading.accuracies[0])


def _counts(sample: Sample, panel: Panel, margin: float) -> dict[str, Any]:
    """The record's fields on what was tested."""
    return {
        "chance": 1 / max(len(panel.groups), 2),
        "margin": margin,
        "speakers": len(panel) or sum(panel.small_groups.values()),
        "windows": len(panel.rows) or len(sample.speaker),
        "groups": dict(zip(panel.groups, panel.sizes.tolist(), strict=True)),
        "small_groups": panel.small_groups,
        "unlabelled": panel.unlabelled,
        "unaudited": sample.unaudited,
        "window_seconds": sample.window_seconds,
        "speaker_seconds": sample.speaker_seconds,
    }


def _figures(
    readings: Sequence[ProbeReading], facts: Evidence, panel: Panel, *, leak: bool
) -> dict[str, Any]:
    """The record's fields on what was found."""
    spreads = [BalancedMean.of(reading.scores[0], panel.classes) for reading in readings]
    pooled = [BalancedMean.of(reading.pooled[0], panel.classes) for reading in readings]
    best, clearest_p = _best(readings), min(facts.p_value, facts.uncontrolled_p_value)
    return {
        "balanced_accuracy": facts.best.mean,
        "interval": interval_of_best(spreads, facts.chance, clearest_p, leak=leak),
        "upper_bound": facts.upper_bound,
        "p_value": facts.p_value,
        "pooled_accuracy": facts.pooled_accuracy,
        "pooled_interval": interval_of_best(pooled, facts.chance, facts.uncontrolled_p_value),
        "pooled_above_line": facts.pooled_above_line,
        "shuffled_accuracy": float(best.accuracies[1:].mean()),
        "steady_bound": facts.steady_bound,
        "steady_line": steady_line(facts.margin),
        "doubtful_group": facts.doubtful[0] if facts.doubtful else None,
        "set_up": facts.set_up,
        "detectable": facts.readable if facts.passes else facts.detectable,
        "best_probe": best.name,
        "planting": facts.planting,
        "probes": tuple(
            ProbeScore(
                name=reading.name,
                balanced_accuracy=spread.mean,
                upper_bound=spread.upper(ALPHA, facts.chance),
                pooled_accuracy=whole.mean,
            )
            for reading, spread, whole in zip(readings, spreads, pooled, strict=True)
        ),
    }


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
