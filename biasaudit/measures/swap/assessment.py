"""Compare a generator's motion in the high voice with its motion in the low one.

The *unit* of every split, test and interval is the speaker. Up to five speakers are too few for that, so each
is judged by their own utterances, and the verdict speaks of those voices alone.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from biasaudit.core.errors import InputError
from biasaudit.core.parallel import one_blas_thread
from biasaudit.measures.leakage.assessment import check_margin
from biasaudit.measures.leakage.intervals import BalancedMean, interval_of_best
from biasaudit.measures.leakage.results import ALPHA, Decision
from biasaudit.measures.leakage.stretches import stretches
from biasaudit.measures.leakage.summaries import SUMMARIES
from biasaudit.measures.swap.changes import locate_changes
from biasaudit.measures.swap.pairs import PairedScores
from biasaudit.measures.swap.planting import plant
from biasaudit.measures.swap.probes import cross_validate
from biasaudit.measures.swap.results import CHANCE, FEWEST_UNITS, Swap, Unit
from biasaudit.measures.swap.sign_flips import p_value
from biasaudit.measures.swap.summarized import Summarized
from biasaudit.measures.swap.verdict import SwapEvidence, decide, join_voices, units_to_settle
from biasaudit.motion.angles import angle_layout, in_angles
from biasaudit.motion.windows import Windows

NO_MOTION = "no motion to compare in both voices"
NOT_CONVERTED = "not converted, or not animated"


def assess_swap(
    high: Windows,
    low: Windows,
    *,
    margin: float = 0.1,
    seed: int = 0,
    left_out: Mapping[str, int] = {},
    sampled: Mapping[str, int] = {},
    unaudited: Sequence[str] = (),
    correction: float = 1,
) -> Swap:
    """The verdict on the same utterances in both voices.

    `left_out` counts, by the reason, the utterances that never got this far. `sampled` counts each speaker's
    utterances with those included, so that a voice of which nothing is left is still asked for a pass.
    `correction` multiplies every p-value, where a leak in any of several such verdicts would stand.
    """

    def assess(high: Windows, low: Windows, unit: Unit, left_out: Mapping[str, int], tests: int = 1) -> Swap:
        options: dict[str, Any] = {"margin": margin, "seed": seed, "unaudited": unaudited}
        found = _assess_windows(high, low, unit, left_out, tests * correction, **options)
        return found.model_copy(update={"correction": correction})

    present = Counter[str](speaker for speaker, _ in {*zip(low.speaker.tolist(), low.recording, strict=True)})
    counts: Counter[str] = Counter(present | Counter(sampled))
    if len(counts) == 1:
        return assess(high, low, "utterance", left_out)
    if len(counts) >= FEWEST_UNITS or counts.total() == len(counts):
        return assess(high, low, "speaker", left_out)
    tests = len(counts) + 1
    voices = {
        who: assess(high.of([who]), low.of([who]), "utterance", {NOT_CONVERTED: count - present[who]}, tests)
        for who, count in sorted(counts.items())
    }
    return join_voices(assess(high, low, "utterance", left_out, tests), voices)


def _assess_windows(
    high: Windows,
    low: Windows,
    unit: Unit,
    left_out: Mapping[str, int],
    tests: float,
    *,
    margin: float,
    seed: int,
    unaudited: Sequence[str],
) -> Swap:
    """Windows with speech come first, since silence would water down a change in them.

    But a generator can remember the voice, and show it while nobody speaks. So where silence is common, a
    pass must hold with those windows too. That is a second chance of a leak, and its p-value is doubled.
    """
    assess = partial(_assess_once, high, low, unit, left_out, margin=margin, seed=seed, unaudited=unaudited)
    spoken = assess(tests, silence=False)
    if spoken.verdict != "pass" or stretches(low).silent.mean() < margin:
        return spoken
    whole = assess(2 * tests, silence=True)
    return spoken if whole.verdict == "pass" else whole


def _assess_once(
    high: Windows,
    low: Windows,
    unit: Unit,
    left_out: Mapping[str, int],
    tests: float,
    *,
    silence: bool,
    margin: float,
    seed: int,
    unaudited: Sequence[str],
) -> Swap:
    both = Summarized.of(high, low, silence=silence)
    compared = len(set(both.windows.recording))
    left_out = Counter(left_out) + Counter({NO_MOTION: len({*high.recording, *low.recording}) - compared})
    about: dict[str, Any] = {
        "speakers": len(both.windows.speakers),
        "utterances": compared,
        "left_out": dict(left_out),
    }
    if len(set(both.owner(unit))) > 1:
        layout, plain = angle_layout(high.layout), both
        if layout != high.layout:
            plain = Summarized.of(in_angles(high, like=low), in_angles(low), silence=silence)
        about["changes"] = locate_changes(plain.aspects, plain.owner(unit), layout, seed)
    return assess_pairs(
        both.features,
        both.owner(unit),
        cues=both.cues,
        substitutions=both.substitutions,
        margin=margin,
        seed=seed,
        unit=unit,
        compared=compared / max(compared + left_out.total(), 1),
        tests=tests,
        unaudited=unaudited,
        about=about,
    )


@one_blas_thread()
def assess_pairs(
    features: np.ndarray,
    owner: np.ndarray,
    *,
    cues: np.ndarray | None = None,
    substitutions: np.ndarray | None = None,
    margin: float = 0.1,
    seed: int = 0,
    unit: Unit = "speaker",
    compared: float = 1.0,
    tests: float = 1,
    unaudited: Sequence[str] = (),
    about: Mapping[str, Any] = {},
) -> Swap:
    """The verdict on summaries (2, windows, columns), high then low. `owner` names each window's unit.

    `compared` is the share of the utterances that these windows come from. The p-value gets Bonferroni's
    correction for so many `tests`. `about` holds fields of the record that only the caller knows.
    """
    check_margin(margin)
    units = len(set(owner))
    counts: dict[str, Any] = {"speakers": units, "utterances": units, "windows": len(owner)}
    counts |= {"margin": margin, "unit": unit, "left_out": {}, "unaudited": tuple(unaudited), **about}
    if units < 2:
        untested = Decision("inconclusive", "one-utterance" if compared > 0.5 and units else "few-compared")
        return Swap(**untested._asdict(), **counts)
    if not np.isfinite(features).all():
        raise InputError("The values to probe are not all finite, or are too large. Check their units.")

    rng, nothing = np.random.default_rng([seed, 3]), features[..., :0]
    pairs = PairedScores.of(features, nothing if cues is None else cues, owner, SUMMARIES)
    scores = cross_validate(pairs, rng)
    spreads = {name: BalancedMean.of(each, np.zeros(units, int)) for name, each in scores.items()}
    best = max(spreads, key=lambda name: spreads[name].mean)
    substitutions = nothing[0] if substitutions is None else substitutions[np.argsort(owner, kind="stable")]
    p = p_value(pairs, substitutions, rng, tests)
    # Even if all units score alike, the motion may change for a share of people that the sample missed. The
    # mid-p binomial bound on that share is the least that the upper bounds allow for.
    upper_bound = max(spread.upper(ALPHA, CHANCE, mid_p=True) for spread in spreads.values())
    evidence = SwapEvidence(spreads[best], upper_bound, p, margin, units, compared, tests=tests)
    if evidence.needs_planting:
        evidence = replace(evidence, planting=plant(pairs, margin, rng))
    decision = decide(evidence, unaudited)
    counts |= units_to_settle(decision, evidence)
    return Swap(
        **decision._asdict(),
        balanced_accuracy=spreads[best].mean,
        interval=interval_of_best(spreads.values(), CHANCE, p, leak=decision.verdict == "leak", mid_p=True),
        upper_bound=upper_bound,
        p_value=p,
        detectable=evidence.detectable,
        best_probe=best,
        planting=evidence.planting,
        scores=dict(zip(np.unique(owner).astype(str).tolist(), scores[best].tolist(), strict=True)),
        **counts,
    )
