"""Each identity's mean level, range, speed, rise and sync, in the columns where identities differ at all."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import fdtri

from biasaudit.core.clock import FPS
from biasaudit.measures.leakage.effects import ASPECTS
from biasaudit.measures.leakage.results import ALPHA, SMALLEST_SIZE, Aspect
from biasaudit.measures.leakage.stretches import Stretches, stretches
from biasaudit.measures.leakage.summaries import summarize
from biasaudit.motion.angles import in_angles
from biasaudit.motion.layout import Channel
from biasaudit.motion.windows import Windows
from biasaudit.stats.sums import mean_by

ROUNDING = 1e-4
"""Of a channel's magnitude. Smaller differences come from the arithmetic."""


@dataclass(frozen=True, eq=False)
class Profiles:
    """A column is one aspect of one channel."""

    by_utterance: np.ndarray
    """(identities, utterances, columns)."""
    columns: list[tuple[Aspect, Channel]]
    spread: np.ndarray
    """(columns,). The standard deviation among one identity's windows."""

    @cached_property
    def means(self) -> np.ndarray:
        """(identities, columns)."""
        return np.asarray(self.by_utterance.mean(axis=1))

    @classmethod
    def of(cls, windows: Windows) -> "Profiles":
        """Columns are chosen without the labels, so a permutation test on them stays exact."""
        even = shared_stretches(in_angles(windows))
        summaries, utterance = summarize(even), utterance_numbers(even)
        rows = (
            np.hstack(summaries.aspects(even)).astype(float).reshape(len(even.speakers), len(utterance), -1)
        )
        by_utterance = np.stack([mean_by(utterance, each) for each in rows])
        spread = np.sqrt(rows.var(axis=1).mean(axis=0))
        size = np.abs(summaries.level).max(axis=0) + summaries.range.max(axis=0)
        rounding = ROUNDING * np.concatenate([size, size, FPS * size, size, np.full_like(size, 10)])
        gaps = np.ptp(by_utterance.mean(axis=1), axis=0)
        kept = _beyond_noise(by_utterance) & (gaps > np.maximum(rounding, SMALLEST_SIZE * spread))
        columns = [(aspect, channel) for aspect in ASPECTS for channel in even.layout.channels]
        return cls(by_utterance[..., kept], [columns[at] for at in np.flatnonzero(kept)], spread[kept])


def shared_stretches(windows: Windows) -> Stretches:
    """Each identity's, at the same places. Jitter of their own would set identities apart that move alike."""
    even = stretches(windows)
    return replace(even, place=np.resize(even.place[: len(utterance_numbers(even))], len(even)))


def utterance_numbers(even: Stretches) -> np.ndarray:
    """int (one identity's windows,). Every identity has the same windows, in a block of its own."""
    return even.recording_numbers[: len(even) // len(even.speakers)]


def _beyond_noise(values: np.ndarray) -> np.ndarray:
    """The F test for identities in a two-way analysis of variance, with Bonferroni's correction."""
    identities, utterances, columns = values.shape
    centered = values - values.mean(axis=0)
    effects = centered.mean(axis=1, keepdims=True)
    freedom = identities - 1, (identities - 1) * (utterances - 1)
    between = utterances * np.square(effects).sum(axis=(0, 1)) / freedom[0]
    residual = np.square(centered - effects).sum(axis=(0, 1)) / freedom[1]
    return np.asarray(between > fdtri(*freedom, 1 - ALPHA / columns) * residual)
