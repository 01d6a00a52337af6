"""The votes on one criterion as arrays, and their tallies by participant, scene or gender."""

from dataclasses import dataclass
from functools import cached_property
from graphlib import TopologicalSorter

import numpy as np
import pandas as pd
from scipy import sparse

from biasaudit.studies.bradley_terry import PairedConditions
from biasaudit.studies.names import ordered


@dataclass(frozen=True)
class Votes:
    """Answered votes, with the columns of `Prepared.rows`."""

    rows: pd.DataFrame

    @cached_property
    def conditions(self) -> tuple[str, ...]:
        return ordered({*self.rows["left"].unique(), *self.rows["right"].unique()})

    @cached_property
    def sides(self) -> np.ndarray:
        """(votes, 2): the left and the right condition."""
        index = pd.Index(self.conditions)
        return np.column_stack([index.get_indexer(self.rows[side]) for side in ("left", "right")])

    @cached_property
    def _coded(self) -> tuple[np.ndarray, np.ndarray]:
        return np.unique(np.sort(self.sides) @ [len(self.conditions), 1], return_inverse=True)

    @cached_property
    def pairs(self) -> PairedConditions:
        first, second = np.divmod(self._coded[0], len(self.conditions))
        return PairedConditions(first, second, len(self.conditions))

    @property
    def pair(self) -> np.ndarray:
        """(votes,): the index of each vote's pair."""
        return self._coded[1]

    @cached_property
    def outcome(self) -> np.ndarray:
        """(votes,): the share of the win that went to the pair's first condition."""
        left = self.rows["outcome"].to_numpy(float)
        return np.where(self.sides[:, 0] < self.sides[:, 1], left, 1 - left)

    @cached_property
    def weight(self) -> np.ndarray:
        return self.rows["weight"].to_numpy(float)

    @cached_property
    def voter(self) -> np.ndarray:
        return pd.factorize(self.rows["participant"], sort=True)[0]

    @cached_property
    def wins(self) -> np.ndarray:
        """(1, pairs, 2): the tally of all votes."""
        return self.tally(0 * self.pair).toarray().reshape(1, -1, 2)

    def tally(self, labels: np.ndarray) -> sparse.csr_array:
        """(labels, pairs x 2): weighted wins, with a tie as half a win for each."""
        wins = np.column_stack([self.outcome, 1 - self.outcome]) * self.weight[:, None]
        places = labels.repeat(2), (2 * self.pair[:, None] + [0, 1]).ravel()
        return sparse.csr_array((wins.ravel(), places), shape=(labels.max() + 1, 2 * len(self.pairs.first)))

    def seen_by(self, labels: np.ndarray) -> np.ndarray:
        """(labels, conditions): whether any vote with the label was on the condition."""
        seen = np.zeros((labels.max() + 1, len(self.conditions)), bool)
        seen[labels[:, None], self.sides] = True
        return seen

    def shares(self) -> dict[str, float]:
        """Each condition's share of the wins in its votes. A strong vote counts once here."""
        left = self.rows["outcome"].to_numpy(float)
        wins = np.bincount(self.sides.ravel(), np.column_stack([left, 1 - left]).ravel())
        shares = wins / np.bincount(self.sides.ravel())
        return dict(zip(self.conditions, shares.tolist(), strict=True))

    def tiers(self) -> list[list[str]]:
        """The sets of conditions that have strengths on one scale. None ever beat one of an earlier set."""
        labels = self.pairs.components(self.wins)[0]
        ends = labels[np.column_stack([self.pairs.first, self.pairs.second])]
        order = TopologicalSorter[int](dict.fromkeys(dict.fromkeys(labels.tolist()), ()))
        across = ends[:, 0] != ends[:, 1]
        for (first, second), won in zip(ends[across].tolist(), self.wins[0, across, 0], strict=True):
            order.add(*((second, first) if won else (first, second)))
        return [
            [self.conditions[i] for i in np.flatnonzero(labels == label)] for label in order.static_order()
        ]

    def among(self, conditions: list[str]) -> "Votes":
        return Votes(self.rows[self.rows["left"].isin(conditions) & self.rows["right"].isin(conditions)])
