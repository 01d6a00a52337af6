"""The speakers of one test: their groups, their rows, and the shuffles of their labels."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import scipy

from biasaudit.stats.permutations import shuffles

FEWEST_IN_GROUP = 2
FEWEST_BESIDE_LARGER_GROUPS = 4
"""Every group weighs the same, so the noise of a tiny one would drown a leak between the large ones."""


@dataclass(frozen=True, eq=False)
class Panel:
    """Speakers are numbered in the order of `ids`, and rows are sorted by speaker."""

    ids: np.ndarray
    groups: tuple[str, ...]
    classes: np.ndarray
    """int (speakers,). Each speaker's place in `groups`."""
    strata: np.ndarray
    """int (speakers,). Labels are shuffled within a stratum."""
    rows: np.ndarray
    """int (rows,). Positions in the caller's arrays."""
    owner: np.ndarray
    """int (rows,). Each row's speaker."""
    small_groups: dict[str, int]
    """Speakers with rows in each group that is not tested; 0 for a group that has none."""
    unlabelled: int

    @classmethod
    def gather(
        cls, speaker: np.ndarray, labels: Mapping[str, str], strata: Mapping[str, str] | None = None
    ) -> "Panel":
        """The labelled speakers of the groups that can be tested. It is empty unless there are two."""
        everyone, owner = np.unique(np.asarray(speaker).astype(str), return_inverse=True)
        sizes = Counter(labels[name] for name in everyone.tolist() if name in labels)
        groups: list[str] = []
        for fewest in (FEWEST_IN_GROUP, FEWEST_BESIDE_LARGER_GROUPS):
            if len(enough := sorted(group for group, size in sizes.items() if size >= fewest)) >= 2:
                groups = enough
        kept = np.array([labels.get(name) in groups for name in everyone.tolist()], bool)
        ids = everyone[kept].tolist()
        rows = np.flatnonzero(kept[owner])
        rows = rows[np.argsort(owner[rows], kind="stable")]
        return cls(
            ids=everyone[kept],
            groups=tuple(groups),
            classes=np.array([groups.index(labels[name]) for name in ids], int),
            strata=np.unique([(strata or {}).get(name, "") for name in ids], return_inverse=True)[1],
            rows=rows,
            owner=(np.cumsum(kept) - 1)[owner[rows]],
            small_groups={group: sizes[group] for group in sorted(set(labels.values()) - set(groups))},
            unlabelled=len(everyone) - sizes.total(),
        )

    def __len__(self) -> int:
        return len(self.ids)

    def without_strata(self) -> "Panel":
        return replace(self, strata=np.zeros_like(self.strata))

    def against_the_rest(self, group: int) -> "Panel":
        """The same speakers without strata, in two groups: all the others, and this one."""
        classes = (self.classes == group).astype(int)
        return replace(self.without_strata(), groups=("", self.groups[group]), classes=classes)

    @property
    def sizes(self) -> np.ndarray:
        """Speakers in each group."""
        return np.bincount(self.classes, minlength=len(self.groups))

    @property
    def row_weights(self) -> np.ndarray:
        """Weights under which each speaker's rows sum to 1."""
        return np.asarray(1 / np.bincount(self.owner)[self.owner])

    @property
    def smallest_p(self) -> float:
        """The smallest p-value that shuffling can give: one over the number of distinct ways to group.

        Two labellings that only exchange the names of equally large groups count as one.
        """
        table = np.zeros((self.strata.max() + 1, len(self.groups)))
        np.add.at(table, (self.strata, self.classes), 1)
        arrangements = (
            scipy.special.gammaln(table.sum(axis=1) + 1).sum() - scipy.special.gammaln(table + 1).sum()
        )
        swaps = scipy.special.gammaln(np.unique(table, axis=1, return_counts=True)[1] + 1).sum()
        return float(np.exp(swaps - arrangements))

    def shuffles(self, count: int, rng: np.random.Generator, among: np.ndarray | None = None) -> np.ndarray:
        """int (1 + count, speakers): the true labels, then labels shuffled within strata.

        With `among`, only those speakers take part and are returned.
        """
        chosen = slice(None) if among is None else among
        return shuffles(self.classes[chosen], count, rng, self.strata[chosen])


def pooling(owner: np.ndarray) -> "scipy.sparse.csr_array":
    """(speakers, rows). A product with it sums the rows of each speaker in `owner`, which is sorted."""
    edges = np.flatnonzero(np.concatenate([[True], owner[1:] != owner[:-1], [True]]))
    return scipy.sparse.csr_array((np.ones(len(owner), np.float32), np.arange(len(owner)), edges))


def speaker_means(values: np.ndarray, owner: np.ndarray) -> np.ndarray:
    """The mean along the first axis for each speaker in `owner`, which is sorted."""
    sums = pooling(owner)
    return np.asarray(sums @ values / np.diff(sums.indptr).astype(values.dtype)[:, None])


def balanced_mean(scores: np.ndarray, labellings: np.ndarray) -> np.ndarray:
    """The mean over groups of the mean over each group's speakers. Both are (labellings, speakers)."""
    sizes = np.bincount(labellings[0])
    shares = 1 / (np.maximum(sizes, 1) * np.count_nonzero(sizes))
    return np.asarray(np.einsum("ls,ls->l", scores, shares.take(labellings)))
