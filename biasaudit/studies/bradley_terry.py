"""The Bradley-Terry model: the log-odds that one condition beats another are their log-strengths' gap."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special
from scipy.sparse import csgraph

MOST_STEPS = 100
LONGEST_STEP = 2
TOLERANCE = 1e-4
"""Newton's method squares its error, so a last step this short leaves about eight right decimals."""
RESAMPLES = (500, 10_000)
RESAMPLED_NUMBERS = 20_000_000
"""Studies with many conditions or participants get fewer resamples, to stay near this much work."""
NUMBERS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class PairedConditions:
    """The pairs of conditions that were compared. Wins are (..., pairs, 2): the first's and the second's."""

    first: np.ndarray
    second: np.ndarray
    conditions: int

    def components(self, wins: np.ndarray) -> np.ndarray:
        """(tallies, conditions): a label that conditions share if each beat the other, perhaps by a chain.

        Finite strengths exist only among such conditions.
        """
        tally, pair, side = np.nonzero(wins)
        ends = np.stack([self.first, self.second])
        nodes, start = len(wins) * self.conditions, tally * self.conditions
        edges = start + ends[side, pair], start + ends[1 - side, pair]
        graph = sparse.csr_array((np.ones(len(pair)), edges), shape=(nodes, nodes))
        return csgraph.connected_components(graph, connection="strong")[1].reshape(len(wins), -1)

    def slopes(self, wins: np.ndarray, strengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The log-likelihood's gradient (tallies, conditions), and the information matrix of each tally."""
        chance = special.expit(strengths[..., self.first] - strengths[..., self.second])
        total = wins[..., 0] + wins[..., 1]
        residuals, information = np.zeros((2, len(wins), self.conditions, self.conditions))
        residuals[:, self.first, self.second] = wins[..., 0] - total * chance
        weights = -total * chance * (1 - chance)
        information[:, self.first, self.second] = information[:, self.second, self.first] = weights
        diagonal = np.arange(self.conditions)
        information[:, diagonal, diagonal] = -information.sum(axis=2)
        return residuals.sum(axis=2) - residuals.sum(axis=1), information

    def fit(self, wins: np.ndarray, start: np.ndarray | float = 0) -> np.ndarray:
        """(tallies, conditions): log-strengths that sum to 0. Each tally must have one component."""
        strengths, moving = np.zeros((len(wins), self.conditions)) + start, np.arange(len(wins))
        for _ in range(MOST_STEPS):
            step = newton_step(*self.slopes(wins[moving], strengths[moving]))
            length = np.ptp(step, axis=1, keepdims=True)
            strengths[moving] += step / np.maximum(length / LONGEST_STEP, 1)
            if not (moving := moving[length[:, 0] > TOLERANCE]).size:
                break
        return strengths

    def resample(
        self, wins: sparse.csr_array, estimate: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, float]:
        """Log-strengths in resamples of participants, and the share of those that had no finite ones.

        `wins` is (participants, pairs x 2). Such a resample gets a tie on each pair that spans components.
        """
        people = wins.shape[0]
        cost = self.conditions**2 + people
        resamples, batch = (
            int(np.clip(RESAMPLED_NUMBERS // cost, *RESAMPLES)),
            max(NUMBERS_AT_ONCE // cost, 1),
        )
        fits, infinite = [], 0
        for done in range(0, resamples, batch):
            drawn = rng.multinomial(people, np.full(people, 1 / people), min(batch, resamples - done))
            tallies = (drawn @ wins).reshape(len(drawn), -1, 2)
            labels = self.components(tallies)
            split = labels[:, self.first] != labels[:, self.second]
            tallies[split] += 0.5
            infinite += split.any(axis=1).sum()
            fits.append(self.fit(tallies, estimate))
        return np.concatenate(fits), infinite / resamples


def newton_step(gradient: np.ndarray, information: np.ndarray) -> np.ndarray:
    """The change of log-strengths that sums to 0. Adding 1 to the information is what fixes that sum."""
    return np.linalg.solve(information + 1, gradient[..., None])[..., 0]
