"""The price of a treatment in each part of the face or body, since a mean over all hides lost blinks."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy

from biasaudit.measures import frames
from biasaudit.measures.liveliness import VISIBLE, magnification
from biasaudit.measures.losses import BeforeAndAfter
from biasaudit.measures.results import LEAST_KEPT, Flaw, PartPrice
from biasaudit.motion.layout import Layout, Part
from biasaudit.motion.windows import Windows
from biasaudit.stats.sums import mean_by, ratio, sum_by

LEAST_EXPRESSIVENESS = 0.5
MOST_JITTER = 1.5
MOST_OUTSIDE = 0.01
"""The share of frames that may leave the generator's range."""
OVERSHOOT = 0.1
"""A value has left a range when it is beyond it by this share of the range."""
BRIEF = 13
"""An event rises and falls again, or the reverse, within this many frames: half a second."""
NEARBY = 10
"""Frames by which an edit may move an event, as it must where the leak lies in the timing."""
LEAST_EVENT = 0.5
"""In common units: a tenth of a weight's range, or 3 degrees."""
FEWEST_EVENTS = 10


@dataclass(frozen=True, eq=False)
class PriceContext:
    """What the parts of one treated generator share."""

    windows: Windows
    """The untreated ones. Their `speaker` is the unit of the tests."""
    person: np.ndarray
    """int (n,). Each window's true speaker, where its recording stands in as the unit."""
    group: np.ndarray
    """Each unit's group."""
    regenerated: bool
    """Whether the generator itself made the treated motion, from other audio."""
    lips_read: bool
    """Whether lip reading can say if the mouth got worse."""

    def by_unit(self, before: np.ndarray, after: np.ndarray) -> BeforeAndAfter:
        """Each unit's mean of a figure of the windows (n, ...), in which a window counts by its frames."""
        unit, weights = self.windows.owner, self.windows.valid.sum(axis=1)
        totals = (sum_by(unit, (each.T * weights).T, len(self.group)) for each in (before, after))
        old, new = (ratio(each.T, np.bincount(unit, weights)).T for each in totals)
        return BeforeAndAfter(old, new, self.group)


def part_prices(comparison: PriceContext, after: Windows) -> Iterator[PartPrice]:
    """A price for each part that moves, before or after."""
    before, valid = comparison.windows, comparison.windows.valid
    old, new = before.read() / before.layout.units, after.read() / before.layout.units
    gain = magnification(before, old)
    for part in dict.fromkeys(channel.part for channel in before.layout.channels):
        columns = before.layout.indices(before.layout.of_part(part))
        pair = old[:, :, columns] * gain[columns], new[:, :, columns] * gain[columns]
        if max(np.ptp(np.vstack([frames.extremes(each, valid) for each in pair]), axis=0)) > VISIBLE:
            layout = before.layout.select(before.layout.of_part(part))
            yield _part_price(comparison, part, layout, *pair)


def _part_price(
    comparison: PriceContext, part: Part, layout: Layout, old: np.ndarray, new: np.ndarray
) -> PartPrice:
    """`old` and `new` hold the frames of the part's channels, in common units."""
    valid = comparison.windows.valid
    # Channels that never move would thin out the means below, which are held against what is visible.
    moving = max(int((frames.varying(old, valid) | frames.varying(new, valid)).sum()), 1)
    motion = comparison.by_unit(*(frames.spread(each, valid).sum(axis=1) / moving for each in (old, new)))
    jitter = comparison.by_unit(*(acceleration(each, valid).sum(axis=1) / moving for each in (old, new)))
    outside = comparison.by_unit(np.zeros(len(old)), _outside_range(comparison, layout, old, new))
    expressiveness = _expressiveness(comparison, old, new)
    # In another voice, one shape of the mouth may rightly take the place of another.
    reshaped = part == "mouth" and comparison.regenerated
    events_kept, events_lost = _events(comparison, old, new, pooled=reshaped)
    seen: dict[Flaw, object] = {
        "stillness": motion.fell_below(LEAST_KEPT, VISIBLE / 2),
        "noise": jitter.rose_above(MOST_JITTER, VISIBLE / 2),
        "brief_events": events_lost and not (reshaped and comparison.lips_read),
        "out_of_range": outside.rose_above(1, MOST_OUTSIDE),
        "expressiveness": expressiveness.fell_below(LEAST_EXPRESSIVENESS, VISIBLE),
    }
    return PartPrice(
        part=part,
        motion_kept=motion.kept,
        expressiveness_kept=expressiveness.kept,
        events_kept=events_kept,
        outside_range=outside.after.mean(),
        jitter=jitter.kept,
        flaws=tuple(flaw for flaw, found in seen.items() if found),
    )


def acceleration(values: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """Each window's mean absolute second difference, (n, channels)."""
    bend, known = frames.change(*frames.change(values, valid))
    return frames.mean(np.abs(bend), known)


def _outside_range(comparison: PriceContext, layout: Layout, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Each window's share of frames in which a channel leaves the range of the untreated motion.

    Weights add up on a face, so their sum must stay in its range too. What the generator itself made from
    other audio is its own, so then anything within the layout's usual range will do.
    """
    valid = comparison.windows.valid
    weights = layout.indices(layout.of_kind("weight"))
    if weights and not comparison.regenerated:
        old, new = (np.dstack([each, each[:, :, weights].sum(axis=2)]) for each in (old, new))
    low, high = frames.extremes(old, valid)
    if comparison.regenerated:
        usual = np.array([channel.usual for channel in layout.channels]).T / layout.units
        low, high = np.minimum(low, usual[0]), np.maximum(high, usual[1])
    slack = np.maximum(OVERSHOOT * (high - low), LEAST_EVENT / 2)
    outside = ((new < low - slack) | (new > high + slack)).any(axis=2, keepdims=True)
    return frames.mean(outside, valid)[:, 0]


def _events(
    comparison: PriceContext, old: np.ndarray, new: np.ndarray, *, pooled: bool
) -> tuple[float | None, bool]:
    """The share of brief events that is kept, and whether too many are lost.

    Unless they are `pooled`, each channel is judged alone, and the share is the worst one's if any fails.
    """
    valid = comparison.windows.valid
    height = np.maximum(np.ptp(frames.extremes(old, valid), axis=0) / 2, LEAST_EVENT)
    # In a channel that always moves, many peaks lie just over any height. All of its motion being a little
    # smaller loses none of them, so the height shrinks along with it, as far as the amount of motion may.
    sizes = [np.abs(frames.centered(each, valid)).sum(axis=(0, 1)) + 1e-9 for each in (old, new)]
    scale = (sizes[1] / sizes[0]).clip(LEAST_KEPT, 1)
    had, has = _onsets(old, valid, height), _onsets(new, valid, scale * height)
    if not comparison.regenerated:  # A twitch elsewhere does not make up for a blink that was edited out.
        has = had & scipy.ndimage.maximum_filter1d(has, 2 * NEARBY + 1, axis=1)
    before, after = had.sum(axis=1), has.sum(axis=1)
    if pooled:
        before, after = (each.sum(axis=1, keepdims=True) for each in (before, after))
    if not (judged := before.sum(axis=0) >= FEWEST_EVENTS).any():
        return None, False
    rates = comparison.by_unit(*(each[:, judged] / valid.sum(axis=1)[:, None] for each in (before, after)))
    if not (lost := rates.fell_below(LEAST_KEPT)).any():
        return rates.kept, False
    return float((rates.after.sum(axis=0) / rates.before.sum(axis=0))[lost].min()), True


def _onsets(values: np.ndarray, valid: np.ndarray, height: np.ndarray) -> np.ndarray:
    """Where a brief peak or dip of this height begins, as a mask like `values`, by the top-hat transform."""
    resting = np.where(valid[:, :, None], values, frames.mean(values, valid)[:, None])
    onsets = np.zeros(values.shape, bool)
    for top_hat in (scipy.ndimage.white_tophat, scipy.ndimage.black_tophat):
        during = (top_hat(resting, size=(1, BRIEF, 1)) > height) & valid[:, :, None]
        onsets[:, 1:] |= during[:, 1:] & ~during[:, :-1]
    return onsets


def _expressiveness(comparison: PriceContext, old: np.ndarray, new: np.ndarray) -> BeforeAndAfter:
    """How much one speaker's windows differ from each other, in each channel's level and amount of motion.

    A level or an amount in which the groups differ by more than that is the leak itself, and is left out.
    """
    windows, person = comparison.windows, comparison.person
    figures = [
        np.hstack([frames.mean(each, windows.valid), frames.spread(each, windows.valid)])
        for each in (old, new)
    ]
    before, after = (np.abs(each - mean_by(person, each)[person]) for each in figures)
    group = np.unique(comparison.group, return_inverse=True)[1][windows.owner]
    own = np.ptp(mean_by(group, figures[0]), axis=0) < 2 * before.mean(axis=0)
    return comparison.by_unit(*(each[:, own].sum(axis=1) / max(own.sum(), 1) for each in (before, after)))
