"""Compare a generator's motion in the high voice with its motion in the low one."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from biasaudit.core.errors import InputError
from biasaudit.core.parallel import one_blas_thread
from biasaudit.measures.leakage.assessment import check_margin
from biasaudit.measures.leakage.intervals import BalancedMean, interval_of_best
from biasaudit.measures.leakage.results import ALPHA, Decision
from biasaudit.measures.leakage.summaries import SUMMARIES
from biasaudit.measures.swap.changes import locate_changes
from biasaudit.measures.swap.exchange import p_value
from biasaudit.measures.swap.pairs import Pairs
from biasaudit.measures.swap.planting import plant
from biasaudit.measures.swap.probes import read
from biasaudit.measures.swap.results import CHANCE, Swap, Unit
from biasaudit.measures.swap.summarized import Summarized
from biasaudit.measures.swap.verdict import SwapEvidence, decide, units_to_settle
from biasaudit.motion.angles import angle_layout, in_angles
from biasaudit.motion.windows import Windows

NO_MOTION = "no motion to compare in both voices"


def assess_swap(
    high: Windows,
    low: Windows,
    *,
    margin: float = 0.1,
    seed: int = 0,
    left_out: Mapping[str, int] = {},
    unaudited: Sequence[str] = (),
) -> Swap:
    """The verdict on the same utterances in both voices. `left_out` counts those that never got this far."""
    utterances = len({*high.recording, *low.recording})
    both = Summarized.of(high, low)
    speakers, compared = len(both.windows.speakers), len(set(both.windows.recording))
    left_out = Counter(left_out) + Counter({NO_MOTION: utterances - compared})
    unit: Unit = "utterance" if speakers == 1 else "speaker"
    about: dict[str, Any] = {"speakers": speakers, "utterances": compared, "left_out": dict(left_out)}
    if len(set(both.owner(unit))) > 1:
        layout, plain = angle_layout(high.layout), both
        if layout != high.layout:
            plain = Summarized.of(in_angles(high, like=low), in_angles(low))
        about["changes"] = locate_changes(plain.aspects, plain.owner(unit), layout, seed)
    return assess_pairs(
        both.features,
        both.owner(unit),
        cues=both.cues,
        trades=both.trades,
        margin=margin,
        seed=seed,
        unit=unit,
        compared=compared / max(compared + left_out.total(), 1),
        unaudited=unaudited,
        about=about,
    )


@one_blas_thread()
def assess_pairs(
    features: np.ndarray,
    owner: np.ndarray,
    *,
    cues: np.ndarray | None = None,
    trades: np.ndarray | None = None,
    margin: float = 0.1,
    seed: int = 0,
    unit: Unit = "speaker",
    compared: float = 1.0,
    unaudited: Sequence[str] = (),
    about: Mapping[str, Any] = {},
) -> Swap:
    """The verdict on summaries (2, windows, columns), high then low.

    `owner` names each window's unit, and `about` holds fields of the record that only the caller knows.
    """
    check_margin(margin)
    units = len(set(owner))
    counts: dict[str, Any] = {"speakers": units, "utterances": units, "windows": len(owner)}
    counts |= {"margin": margin, "unit": unit, "left_out": {}, "unaudited": tuple(unaudited), **about}
    if units < 2:
        return Swap(
            **Decision("inconclusive", "one-utterance" if units else "few-compared")._asdict(), **counts
        )
    if not np.isfinite(features).all():
        raise InputError("The values to probe are not all finite, or are too large. Check their units.")

    rng = np.random.default_rng([seed, 3])
    pairs = Pairs.of(features, features[..., :0] if cues is None else cues, owner, SUMMARIES)
    scores = read(pairs, rng)
    spreads = {name: BalancedMean.of(each, np.zeros(units, int)) for name, each in scores.items()}
    best = max(spreads, key=lambda name: spreads[name].mean)
    trades = features[0, :, :0] if trades is None else trades[np.argsort(owner, kind="stable")]
    p = p_value(pairs, trades, rng)
    # Even if all units score alike, the motion may change for a share of people that the sample missed. The
    # mid-p binomial bound on that share is the least that the upper bounds allow for.
    upper_bound = max(spread.upper(ALPHA, CHANCE, mid_p=True) for spread in spreads.values())
    evidence = SwapEvidence(spreads[best], upper_bound, p, margin, units, compared)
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
