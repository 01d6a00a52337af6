"""Evening: quantile mapping of every recording's channels to one reference distribution.

Each frame keeps its rank within the recording, and gets the value that this rank has in the reference. Speech
and pauses are mapped apart. Smooth channels are only standardized, and one-hot channels are matched in how
often each is on. A whole recording is also given the reference's speed, by scaling its fine detail, and the
reference's correlations between channels, by `coupling`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import correlate1d, gaussian_filter1d, maximum_filter1d

from biasaudit.generators.neutral.coupling import recoupled, usual_axes
from biasaudit.generators.neutral.scope import PAST, Scope
from biasaudit.motion.layout import Layout

WHOLE = Scope(live=False)
LEVELS = (np.arange(200) + 0.5) / 200
DETAIL = 2.0
"""The width in frames of the Gaussian filter that splits motion into a slow course and fine detail."""
SMOOTH = 0.12
"""A column is smooth if its mean acceleration is under this share of its standard deviation."""
RESTING = 0.1
"""A column that is at its minimum for this share of the time is never smooth: a shift would lift its rest."""
MOST_GAIN = 20
PAUSE_WEIGHT = 0.02
BALANCING_ROUNDS = 8
PACE_ROUNDS, COUPLED_ROUNDS = 2, 6
MOST_SHARPENING = 8.0
NEAR_SPEECH = 25
"""Frames around speech in which the correlations of one-hot columns are changed."""
ROUGHENING, TRIED = 1.5, 8
"""A column keeps its own correlations if changing them multiplies its acceleration by the first number, in a
trial on about the second number of recordings."""


@dataclass(frozen=True, eq=False)
class Evening:
    """The reference statistics of each column. An axis of length 2 is speech, then pauses, unless said."""

    quantiles: np.ndarray
    """(2, levels, columns)."""
    shares: np.ndarray
    """(2, columns). The mean, which for a one-hot column is how often it is on."""
    pace: np.ndarray
    """(columns,). The mean change over one frame of speech."""
    spread: np.ndarray
    """(columns,). The standard deviation within a recording's speech."""
    limits: np.ndarray
    """(2, columns). The lowest and the highest value that was seen."""
    smooth: np.ndarray
    """bool (columns,). These are only shifted and scaled, as to reshape them would show as jitter."""
    choices: np.ndarray
    """int (columns,). Columns of one number are 0 or 1, and at most one of them is 1. All others have -1."""
    axes: np.ndarray
    """(columns, axes). Of the correlation between the columns. With no axis, that is left as it comes."""

    @classmethod
    def fit(cls, motions: Sequence[np.ndarray], weights: Sequence[np.ndarray], layout: Layout) -> "Evening":
        """From each recording's motion (frames, columns), and its weights by `talking`."""
        everything = np.concatenate(motions)
        limits = np.array([everything.min(axis=0), everything.max(axis=0)])
        quantiles, shares = [], []
        for state in (0, 1):
            counted = [each[state] > 0.5 for each in weights]
            if not any(map(np.any, counted)):
                counted = [~each for each in counted]
            parts = [motion[own] for motion, own in zip(motions, counted, strict=True) if own.any()]
            # Uncentered, what differs between voices would turn into motion.
            middles = np.array([np.median(part, axis=0) for part in parts])
            centered = np.concatenate([part - middle for part, middle in zip(parts, middles, strict=True)])
            usual = np.quantile(centered, LEVELS, axis=0) + middles.mean(axis=0)
            quantiles.append(usual.clip(*limits))
            shares.append(np.concatenate(parts).mean(axis=0, dtype=float))
        pace = np.mean([_pace(*each) for each in zip(motions, weights, strict=True)], axis=0)
        pairs = zip(motions, weights, strict=True)
        variances = [_moments(motion, own, WHOLE)[1][0] for motion, own in pairs]
        spread, choices = np.sqrt(np.mean(variances, axis=0)), _choices(everything, layout)
        flowing = ((everything == limits[0]).mean(axis=0) < RESTING) & (choices < 0)
        smooth = flowing & (_bends(motions) < SMOOTH * spread)
        axes = usual_axes(motions, weights, spread, np.ones_like(smooth))
        found = cls(np.array(quantiles), np.array(shares), pace, spread, limits, smooth, choices, axes)
        # Many slow columns correlate by chance in one recording, and only jitter could undo that.
        some = slice(None, None, max(len(motions) // TRIED, 1))
        tried = list(zip(motions[some], weights[some], strict=True)) if flowing.any() else []
        evened = [
            np.where(own.sum(axis=0)[:, None] > 0, found(each, own, WHOLE), each) for each, own in tried
        ]
        if tried and (spared := flowing & (_bends(evened) > ROUGHENING * _bends(motions[some]))).any():
            return replace(found, axes=usual_axes(motions, weights, spread, ~spared))
        return found

    def __call__(self, order: np.ndarray, weights: np.ndarray, scope: Scope) -> np.ndarray:
        """Motion with the reference statistics and the ranks of `order`. Live, it only maps quantiles."""
        values = self._distributed(order, weights, scope)
        if scope.live or not weights[0, 1:].any():
            return values
        # The faintest change can tip a choice, so a mouth would twitch through a long pause.
        share = np.where(self.choices < 0, 1, maximum_filter1d(weights[0], NEAR_SPEECH)[:, None])
        gain = np.ones(order.shape[1])
        for _ in range(COUPLED_ROUNDS if self.axes.size else PACE_ROUNDS):
            order = order + share * (recoupled(order, values, weights, self.axes, self.spread) - order)
            course = gaussian_filter1d(order, DETAIL, axis=0)
            gain *= np.square((self.pace + 1e-9) / (_pace(values, weights) + 1e-9))
            gain = gain.clip(1 / MOST_SHARPENING, MOST_SHARPENING)
            values = self._distributed(course + gain * (order - course), weights, scope)
        return values

    def _distributed(self, order: np.ndarray, weights: np.ndarray, scope: Scope) -> np.ndarray:
        ranks = scope.ranks(order, weights)
        place = ranks.clip(LEVELS[0], LEVELS[-1]) * len(LEVELS) - 0.5
        row = place.astype(int).clip(max=len(LEVELS) - 2)
        low, high = (np.take_along_axis(self.quantiles, each, axis=1) for each in (row, row + 1))
        values = (weights[:, :, None] * (low + (place - row) * (high - low))).sum(axis=0)
        values[:, self.smooth] = self._scaled(order[:, self.smooth], weights, scope)
        for group in (self.choices == number for number in range(self.choices.max() + 1)):
            values[:, group] = _chosen(ranks[:, :, group], self.shares[:, None, group], weights, scope)
        return np.asarray(values)

    def _scaled(self, order: np.ndarray, weights: np.ndarray, scope: Scope) -> np.ndarray:
        (mean, variance), spread = _moments(order, weights, scope), self.spread[self.smooth]
        # A stream's first frames show little of its range, and count as if they had the usual one.
        doubt = PAST / (PAST + scope.total(weights.sum(axis=0))[:, None] ** 2) if scope.live else 0
        gain = spread / np.sqrt(variance + spread**2 * (doubt + MOST_GAIN**-2))
        low, high = self.limits[:, self.smooth]
        return np.asarray((self.shares[0, self.smooth] + gain * (order - mean)).clip(low, high))


def talking(speaking: np.ndarray) -> np.ndarray:
    """(2, frames). How far each frame counts as speech, and as a pause. It looks two frames ahead."""
    near = maximum_filter1d(speaking.astype(float), 5, origin=1, mode="constant")
    share = correlate1d(near, [0.25, 0.5, 0.25], mode="nearest")
    return np.stack([share, 1 - share])


def _moments(values: np.ndarray, weights: np.ndarray, scope: Scope) -> tuple[np.ndarray, np.ndarray]:
    """For each frame, the mean and the variance of the speech in its scope, or without any of the pauses."""
    counted = weights[0] + PAUSE_WEIGHT * weights[1]
    mean = scope.mean(values, counted)
    return mean, (scope.mean(values**2, counted) - mean**2).clip(0)


def _pace(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The step out of a gap does not count."""
    counted = weights[0, 1:] * weights[:, :-1].any(axis=0)
    return np.asarray(counted @ np.abs(np.diff(values, axis=0)) / max(counted.sum(), 1e-9))


def _bends(motions: Sequence[np.ndarray]) -> np.ndarray:
    """Each column's mean acceleration."""
    total = sum(np.abs(np.diff(motion, 2, axis=0)).sum(axis=0) for motion in motions)
    return np.asarray(total / sum(map(len, motions)))


def _chosen(ranks: np.ndarray, shares: np.ndarray, weights: np.ndarray, scope: Scope) -> np.ndarray:
    """Quantile mapping for one group of one-hot columns: which of them is on in each frame.

    A column that is to be on in a tenth of the frames claims those in its top tenth of ranks, and the
    strongest claim wins. "None of them" is one more column. Since columns can crowd each other out, a whole
    recording's claims are then rescaled until each wins its share, as in iterative proportional fitting.
    """
    ranks = np.concatenate([ranks, 1 - ranks.max(axis=2, keepdims=True)], axis=2)
    shares = np.concatenate([shares, 1 - shares.sum(axis=2, keepdims=True)], axis=2)
    claims = (weights[:, :, None] * np.log(shares.clip(1e-12) / (1 - ranks))).sum(axis=0)
    due = weights.sum(axis=1) @ shares[:, 0].clip(0)
    for _ in range(0 if scope.live else BALANCING_ROUNDS):
        made = np.bincount(claims.argmax(axis=1), weights.sum(axis=0), len(due))
        claims += np.log((due + 1) / (made + 1)) / 2
    return np.asarray(claims.argmax(axis=1)[:, None] == np.arange(ranks.shape[2] - 1))


def _choices(values: np.ndarray, layout: Layout) -> np.ndarray:
    """Number the runs of columns that are 0 or 1 and never 1 together. A constant one is in none.

    A switch shares no run with a category, even if it is never on with the category's first value.
    """
    categories = [each.kind == "category" for each in layout.channels]
    numbers, taken, last = np.full(values.shape[1], -1), np.ones(len(values), bool), 0
    switches = ((values == 0) | (values == 1)).all(axis=0) & (np.ptp(values, axis=0) > 0)
    for column in np.flatnonzero(switches).tolist():
        on = values[:, column] == 1
        anew, last = (taken & on).any() or categories[column] != categories[last], column
        numbers[column], taken = numbers.max() + anew, on if anew else taken | on
    return numbers
