"""The sign-flip permutation test of whether the motion changes with the voice.

Under the null hypothesis the two voices are exchangeable within a unit, however random the generator is. Each
unit's difference, high minus low, is then as likely as its negative. Flipping the signs of whole units gives
the exact null distribution of any statistic whose scaling does not depend on which voice is called high.
"""

import math
from itertools import product

import numpy as np

from biasaudit.measures.leakage.panel import speaker_means
from biasaudit.measures.swap.pairs import PairedScores
from biasaudit.stats.permutations import tail_share

FLIPS = 2047
SMALLEST_P = 0.001
"""So few flips do not resolve a smaller one."""
TESTS_SERVED = 12
"""A correction for more tests takes more flips, or no p-value could be significant."""
WEIGHTS = (0.4, 0.5, 0.1)
"""The shares of alpha that the three statistics of `p_value` get, in their order."""


def sign_flips(units: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """float32 (1 + count, units) of 1 and -1: the observed signs, which are all 1, and then random ones."""
    return np.vstack([np.ones(units), rng.choice([-1, 1], (count, units))]).astype(np.float32)


def p_value(
    pairs: PairedScores, substitutions: np.ndarray, rng: np.random.Generator, tests: float = 1
) -> float:
    """Three statistics, combined by the weighted minimum of their p-values (Westfall and Young's min-p).

    1. The mean similarity between the units' differences in the summaries, for a change in many columns.
    2. The same for `substitutions`, (windows, columns), for one channel taking the place of another.
    3. The largest mean difference in any one column, for a change in a single cue.

    It has Bonferroni's correction for so many `tests`.
    """
    rounds = math.ceil(tests / TESTS_SERVED)
    signs = sign_flips(pairs.units, rounds * FLIPS, rng)
    if 2 ** (pairs.units - 1) <= len(signs):  # Flipping all units changes no statistic, so the first stays.
        signs = np.array([(1, *rest) for rest in product((1, -1), repeat=pairs.units - 1)], np.float32)
    bounded = np.tanh(substitutions / np.maximum(np.sqrt(np.square(substitutions).mean(axis=0)), 1e-9))
    kernels = _similarity(pairs), _cosines(speaker_means(bounded, pairs.owner))
    columns = np.hstack([pairs.whole.each_alone(pairs.whole.means), pairs.differences(pairs.cues)])
    statistics = [((signs @ each) * signs).sum(axis=1) / pairs.units**2 for each in kernels]
    statistics.append(np.abs(signs @ columns).max(axis=1) / pairs.units)
    weighted = [tail_share(each, each) / weight for each, weight in zip(statistics, WEIGHTS, strict=True)]
    combined = -np.min(weighted, axis=0)
    return min(tests * max(float(tail_share(combined, combined[0])), SMALLEST_P / rounds), 1.0)


def _similarity(pairs: PairedScores) -> np.ndarray:
    """(units, units). The cosine between two units' differences, weighted up where their motion is alike.

    A generator may react wildly to a few voices. The tanh bounds what one window can add, and the cosine
    what one unit can.
    """
    changes = speaker_means(np.tanh(2 * (pairs.summaries[0] - pairs.summaries[1])), pairs.owner)
    styles = speaker_means(pairs.summaries.mean(axis=0), pairs.owner)
    return np.asarray(_cosines(changes) * np.exp(2 * _cosines(styles)))


def _cosines(rows: np.ndarray) -> np.ndarray:
    directions = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9).astype(float)
    return np.asarray(directions @ directions.T)
