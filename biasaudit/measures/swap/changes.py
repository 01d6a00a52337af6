"""Which channels move with the voice, by how much and which way."""

import numpy as np
from scipy.special import stdtrit

from biasaudit.measures.leakage.effects import ASPECTS, SHUFFLES
from biasaudit.measures.leakage.panel import speaker_means
from biasaudit.measures.leakage.results import ALPHA
from biasaudit.measures.swap.results import SwapChange
from biasaudit.measures.swap.sign_flips import sign_flips
from biasaudit.motion.layout import Layout
from biasaudit.stats.permutations import tail_share


def locate_changes(
    aspects: np.ndarray, unit: np.ndarray, layout: Layout, seed: int
) -> tuple[SwapChange, ...]:
    """Every aspect that differs between the high voice and the low one, the largest change first.

    `aspects` is (2, windows, aspects * channels). The p-values come from sign flips, and are corrected for
    the whole family by the maximum statistic (Westfall and Young's max-T).
    """
    order = np.argsort(unit, kind="stable")
    rows = aspects[:, order].astype(float)
    high, low = (speaker_means(each, unit[order]) for each in rows)
    moved = np.flatnonzero(np.abs(high - low).max(axis=0) > 1e-6 * np.abs(rows).max(axis=(0, 1)))
    if not moved.size:
        return ()
    gaps = (high - low)[:, moved]
    # Voices with no spread at all are infinitely far apart. The size stops at 100.
    sizes = gaps / np.maximum(np.sqrt(rows.var(axis=1).mean(axis=0))[moved], np.abs(gaps).max(axis=0) / 100)
    size = sizes.mean(axis=0)
    reach = stdtrit(len(gaps) - 1, 1 - ALPHA / 2) * sizes.std(axis=0, ddof=1) / np.sqrt(len(gaps))
    signs = sign_flips(len(gaps), SHUFFLES, np.random.default_rng(seed))
    statistic = np.abs(signs @ gaps) / np.linalg.norm(gaps, axis=0)
    p_values = tail_share(statistic.max(axis=1), statistic[0])
    names = [(aspect, channel) for aspect in ASPECTS for channel in layout.channels]

    def change(rank: int) -> SwapChange:
        aspect, channel = names[moved[rank]]
        above, below = high[:, moved[rank]].mean(), low[:, moved[rank]].mean()
        return SwapChange(
            channel=channel.name,
            aspect=aspect,
            kind=channel.kind,
            shows=channel.words,
            high=above,
            low=below,
            radians=channel.kind == "angle" and aspect != "sync",
            size=size[rank],
            interval=(size[rank] - reach[rank], size[rank] + reach[rank]),
            p_value=p_values[rank],
            significant=bool(p_values[rank] <= ALPHA),
        )

    return tuple(map(change, np.argsort(-np.abs(size), kind="stable")))
