"""Simulated corpora with any number of channels, among them constant, duplicated and 0/1 ones.

Wide motion is slow to make and to summarize. So each process makes one stock of windows, and every corpus
deals windows from it to its speakers anew.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.signal import lfilter
from scipy.special import ndtri

from biasaudit.core.clock import WINDOW
from biasaudit.measures.leakage.assessment import assess
from biasaudit.measures.leakage.coupling import correlations
from biasaudit.measures.leakage.results import Leakage
from biasaudit.measures.leakage.stretches import stretches
from biasaudit.measures.leakage.summaries import SUMMARIES, summarize
from biasaudit.motion.layout import Channel, Layout
from biasaudit.motion.windows import Windows
from tests.made_up_windows import windows_from

STOCK, AT_ONCE = 5200, 200
WINDOWS_A_MINUTE = 17
MOVING_TOGETHER = 8
"""Channels that share half of their motion. They lie apart in the layout."""


@dataclass(frozen=True, eq=False)
class Stock:
    """The summaries of windows without any personal style."""

    features: np.ndarray
    course: np.ndarray
    coupling: np.ndarray
    smooth: int
    """The first channels, which vary freely. The duplicates come next, and copy the first of them."""
    copies: int


def wide_windows(rng: np.random.Generator, count: int, channels: int) -> Windows:
    """A tenth of the channels each are duplicates, 0/1 and constant. A quarter of the rest follow speech."""
    odd = channels // 10
    smooth = channels - 3 * odd
    speaking = np.repeat(rng.random((count, WINDOW // 10)) < 0.7, 10, axis=1)
    loudness = (speaking * rng.random(speaking.shape)).astype(np.float32)
    moving = rng.standard_normal((count, WINDOW, smooth + odd), np.float32)
    shared = rng.standard_normal((count, WINDOW, -(-smooth // MOVING_TOGETHER)), np.float32)
    moving[..., :smooth] += shared[..., np.arange(smooth) % shared.shape[2]]
    moving[..., :smooth:4] += 3 * loudness[..., None]
    moving = lfilter(np.float32([1]), np.float32([1, -0.9]), moving, axis=1)
    switches = moving[..., smooth:] > np.linspace(0, 6, odd)
    parts = [moving[..., :smooth], moving[..., :odd], switches, np.ones_like(switches)]
    layout = Layout(name="wide", channels=[Channel(name=f"channel{number}") for number in range(channels)])
    values = np.concatenate(parts, axis=2, dtype=np.float32)
    return windows_from(values, np.zeros(count), layout, speaking=speaking, loudness=loudness)


@lru_cache(maxsize=1)
def stock(channels: int) -> Stock:
    rng, parts = np.random.default_rng(channels), []
    for _ in range(STOCK // AT_ONCE):
        windows = stretches(wide_windows(rng, AT_ONCE, channels))
        summaries = summarize(windows)
        parts.append((summaries.features(), summaries.course(windows), correlations(windows)))
    features, course, coupling = (np.concatenate(each) for each in zip(*parts, strict=True))
    return Stock(features, course, coupling, channels - 3 * (channels // 10), channels // 10)


def wide(
    rng: np.random.Generator,
    channels: int,
    speakers: int,
    *,
    windows: int = WINDOWS_A_MINUTE,
    style: float = 0.0,
    leak: bool = False,
) -> Leakage:
    """The verdict on one corpus. Personal levels lie `style` deviations of a window apart.

    A `leak` lies in one level or in all at random. An ideal reader of levels gets 0.60 of the windows.
    """
    pool = stock(channels)
    levels = pool.features[:, : pool.smooth].astype(float)
    offsets = style * levels.std(axis=0) * rng.standard_normal((speakers, pool.smooth))
    if leak:
        direction = rng.standard_normal(pool.smooth)
        if rng.random() < 0.5:
            direction *= np.arange(pool.smooth) == rng.integers(pool.smooth)
        distance = np.sqrt(direction @ np.linalg.solve(np.cov(levels.T), direction))
        offsets[::2] += direction * 2 * ndtri(0.6) / distance
    dealt = rng.choice(STOCK, speakers * windows, replace=False)
    features, names = pool.features[dealt], np.arange(speakers).astype(str)
    offsets = np.hstack([offsets, offsets[:, : pool.copies]])
    features[:, : offsets.shape[1]] += offsets.repeat(windows, axis=0)
    return assess(
        features,
        names.repeat(windows),
        {name: "ab"[number % 2] for number, name in enumerate(names.tolist())},
        seed=int(rng.integers(2**31)),
        blocks=SUMMARIES,
        shuffles=199,
        course=pool.course[dealt],
        coupling=pool.coupling[dealt],
    ).leakage
