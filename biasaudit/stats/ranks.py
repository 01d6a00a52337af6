"""Ranks in many columns at once, under weights that may change without sorting again."""

import numpy as np

VALUES_AT_ONCE = 1 << 14


class Ranks:
    """Of the rows of `values` (rows, columns), in each column. Equal values share the middle rank."""

    def __init__(self, values: np.ndarray) -> None:
        self._places = []
        for run in np.array_split(values.T, min(1 + values.size // VALUES_AT_ONCE, values.shape[1])):
            starts = len(values) * np.arange(len(run))[:, None]
            order = run.argsort(axis=1) + starts
            rising = run.take(order)
            places = np.empty(run.shape, np.int32)
            places.put(order, starts + np.cumsum(np.diff(rising, prepend=rising[:, :1]) != 0, axis=1))
            self._places.append(places)

    def scores(self, weights: np.ndarray, scale: np.ndarray) -> np.ndarray:
        """For each value, the entry of `scale` that lies as far along. The rows' `weights` sum to 1."""
        scores, weights = [], np.tile(weights, len(self._places[0]))
        for run in self._places:
            places = run.astype(int)
            mass = np.bincount(places.ravel(), weights[: run.size], run.size).reshape(run.shape)
            mass *= len(scale) - 1
            scores.append(scale.take((mass.cumsum(axis=1) - mass / 2 + 0.5).astype(int)).take(places))
        return np.ascontiguousarray(np.vstack(scores).T)
