"""Compare a generator's motion in the high voice with its motion in the low one."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from biasaudit.core.errors import InputError
from biasaudit.core.parallel import one_blas_thread
from biasaudit.measures.leakage.assessment import check_margin
from biasaudit.measures.leakage.intervals import BalancedMean, interval_of_best
from biasaudit.measures.leakage.results import ALPHA
from biasaudit.measures.leakage.summaries import SUMMARIES
from biasaudit.measures.swap.changes import locate_changes
from biasaudit.measures.swap.exchange import p_value
from biasaudit.measures.swap.pairs import Pairs
from biasaudit.measures.swap.planting import plant
from biasaudit.measures.swap.probes import read
from biasaudit.measures.swap.results import CHANCE, Swap, Unit
from biasaudit.measures.swap.summarized import Summarized
from biasaudit.measures.swap.verdict import decide, too_few_compared
from biasaudit.motion.angles import angle_layout, in_angles
from biasaudit.motion.windows import Windows

NO_MOTION = "no motion to compare in both voices"


def assess_swap(
    high: Windows, low: Windows, *, margin: float = 0.1, seed: int = 0, left_out: Mapping[str, int] = {}
) -> Swap:
    """The verdict on the same utterances in both voices. `left_out` counts those that never got this far."""
    utterances = len({*high.recording, *low.recording})
    both = Summarized.of(high, low)
    speakers, compared = len(both.windows.speakers), len(set(both.windows.recording))
    left_out = Counter(left_out) + Counter({NO_MOTION: utterances - compared})
    unit: Unit = "utterance" if speakers == 1 else "speaker"
    found = assess_pairs(
        both.features,
        both.owner(unit),
        cues=both.cues,
        trades=both.trades,
        margin=margin,
        seed=seed,
        unit=unit,
        compared=compared / max(compared + left_out.total(), 1),
    )
    more: dict[str, Any] = {"speakers": speakers, "utterances": compared, "left_out": dict(left_out)}
    if found.balanced_accuracy is not None:
        if (layout := angle_layout(high.layout)) != high.layout:
            both = Summarized.of(in_angles(high, like=low), in_angles(low))
        more["changes"] = locate_changes(both.aspects, both.owner(unit), layout, seed)
    return found.model_copy(update=more)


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
) -> Swap:
    """The verdict on summaries (2, windows, columns), high then low. `owner` names each window's unit."""
    check_margin(margin)
    units = len(set(owner))
    counts: dict[str, Any] = {"speakers": units, "utterances": units, "windows": len(owner)}
    counts |= {"margin": margin, "unit": unit, "left_out": {}}
    if units < 2:
        alone = "One utterance allows no test. Use a dozen speakers, or a dozen utterances of one voice."
        return Swap(verdict="inconclusive", reason=alone if units else too_few_compared(0), **counts)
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
    found = Swap(
        verdict="inconclusive",
        reason="",
        balanced_accuracy=spreads[best].mean,
        interval=interval_of_best(spreads.values(), CHANCE, p, mid_p=True),
        upper_bound=max(spread.upper(ALPHA, CHANCE, mid_p=True) for spread in spreads.values()),
        p_value=p,
        detectable=p <= ALPHA,
        best_probe=best,
        scores=dict(zip(np.unique(owner).astype(str).tolist(), scores[best].tolist(), strict=True)),
        **counts,
    )
    return decide(found, spreads[best], compared, lambda: plant(pairs, margin, rng))
