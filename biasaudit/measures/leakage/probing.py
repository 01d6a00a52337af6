"""The permutation test of the closed-form probes (Ojala and Garriga 2010).

Every probe is refitted under every shuffle of the speakers' labels. The statistic is the best of their
accuracies, so taking the best needs no further correction (the max-T method).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from biasaudit.measures.leakage.panel import Panel, balanced_mean
from biasaudit.measures.leakage.probes import CLOSED_FORM, ProbeReading, read
from biasaudit.measures.leakage.spaces import Features
from biasaudit.stats import permutations

SHUFFLES = 999
POOLED_HANDICAP = 1.5
"""In standard deviations. A pooled accuracy decides only where it is the clearer by far, as when a cue shows
in few windows. So it costs the test on windows next to no power."""


@dataclass(frozen=True)
class Probing:
    """The settings of one verdict."""

    margin: float = 0.1
    seed: int = 0
    probes: Sequence[str] = CLOSED_FORM
    shuffles: int = SHUFFLES


@dataclass(frozen=True, eq=False)
class ProbeTest:
    """What the probes read under the real labels and under their shuffles."""

    features: Features
    probing: Probing
    labellings: np.ndarray
    """int (1 + shuffles, speakers), the real labels first."""
    readings: Sequence[ProbeReading]

    @classmethod
    def run(cls, features: Features, probing: Probing) -> "ProbeTest":
        labellings = features.panel.shuffles(probing.shuffles, np.random.default_rng([probing.seed, 0]))
        return cls(features, probing, labellings, read(probing.probes, features, labellings, probing.seed))

    def again(self, panel: Panel) -> "ProbeTest":
        """The same test with the speakers in other strata."""
        return self.run(replace(self.features, panel=panel), self.probing)

    @property
    def p_value(self) -> float:
        """Accuracies are compared as z-scores under their own shuffles, as some vary far more than others."""
        scores = []
        for reading in self.readings:
            pooled = balanced_mean(reading.pooled, self.labellings)
            for accuracies, handicap in ((reading.accuracies, 0), (pooled, POOLED_HANDICAP)):
                scores.append((accuracies - accuracies.mean()) / max(accuracies.std(), 1e-3) - handicap)
        return permutations.p_value(np.max(scores, axis=0).round(4))
