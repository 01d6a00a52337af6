"""Where a leak shows: five plain aspects of each channel, compared between groups by speaker."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from biasaudit.measures.leakage.panel import Panel, speaker_means
from biasaudit.measures.leakage.results import ALPHA, Aspect, Effect
from biasaudit.measures.leakage.stretches import stretches
from biasaudit.measures.leakage.summaries import summarize
from biasaudit.motion.angles import in_angles
from biasaudit.motion.layout import Channel
from biasaudit.motion.windows import Windows
from biasaudit.stats.effects import explained_share, hedges_g
from biasaudit.stats.permutations import tail_share

SHUFFLES = 1999
ASPECTS: tuple[Aspect, ...] = ("level", "range", "speed", "rise", "sync")


def locate(
    windows: Windows, labels: Mapping[str, str], *, seed: int = 0, strata: Mapping[str, str] | None = None
) -> tuple[Effect, ...]:
    """Every aspect that varies between speakers, the clearest difference first.

    The p-values hold for the whole family: each is compared with the largest under shuffled labels.
    """
    windows = stretches(in_angles(windows))
    panel = Panel.gather(windows.speaker, labels, strata)
    if not len(panel):
        return ()
    rows = np.hstack(summarize(windows).aspects(windows))[panel.rows].astype(float)
    values = speaker_means(rows, panel.owner)
    varying = np.flatnonzero(values.std(axis=0) > 1e-6 * np.abs(rows).max(axis=0))
    if not varying.size:
        return ()
    shares = explained_share(values[:, varying], panel.shuffles(SHUFFLES, np.random.default_rng(seed)))
    p_values = tail_share(shares.max(axis=1), shares[0])
    names = [(aspect, channel) for aspect in ASPECTS for channel in windows.layout.channels]
    return tuple(
        _effect(names[varying[rank]], values[:, varying[rank]], panel, float(p_values[rank]))
        for rank in np.argsort(-shares[0], kind="stable")
    )


def describing(aspect: Aspect, channel: Channel) -> dict[str, Any]:
    """The fields of an `Effect` that say what it is about."""
    return {
        "channel": channel.name,
        "modality": channel.modality,
        "part": channel.part,
        "radians": channel.kind == "angle" and aspect != "sync",
        "aspect": aspect,
        "kind": channel.kind,
        "shows": channel.words,
    }


def _effect(name: tuple[Aspect, Channel], values: np.ndarray, panel: Panel, p_value: float) -> Effect:
    means = np.bincount(panel.classes, values) / panel.sizes
    low, high = np.argsort(means, kind="stable")[[0, -1]]
    size, interval = hedges_g(values[panel.classes == high], values[panel.classes == low])
    by_group = dict(zip(panel.groups, means.tolist(), strict=True))
    return Effect(
        **describing(*name),
        higher=panel.groups[high],
        lower=panel.groups[low],
        means=by_group,
        size=size,
        interval=interval,
        p_value=p_value,
        significant=p_value <= ALPHA,
    )
