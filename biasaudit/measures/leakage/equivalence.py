"""The two tests for a pass that do not rest on how much the probes managed to learn.

A low accuracy can also mean that there were too few speakers to learn from. So these ask what an ideal reader
could get out of the summaries. Like any equivalence test, each must reject a leak of a stated size.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from biasaudit.measures.leakage.planting import NOTHING_VARIES, PLANTINGS, Signals, planted_signals
from biasaudit.measures.leakage.results import ALPHA, Planting
from biasaudit.measures.leakage.separation import Separation
from biasaudit.measures.leakage.spaces import Features, Fold, Scaled
from biasaudit.measures.leakage.steady import steady_bound


@dataclass(frozen=True, eq=False)
class EquivalenceTests:
    """For one source and one set of group sizes. Nothing is computed until a test is asked for."""

    features: Features
    margin: float
    seed: int

    def steady_bound(self, classes: np.ndarray) -> float:
        """How well any one column could tell two groups apart, over all of a speaker's windows."""
        return steady_bound(self._single_columns, classes)

    def planting(self, classes: np.ndarray) -> Planting:
        """A Monte Carlo test against a leak the size of the margin.

        Such leaks are planted on shuffled labels. In each scope, 95% of them must set their groups further
        apart than the real groups are.
        """
        if self._planted is None:
            return NOTHING_VARIES
        signals, planted = self._planted
        [real] = self._separation(classes[None], np.zeros_like(signals.shifts[:1]))
        stronger = min(
            float(np.mean(planted[signals.scopes == scope, scope] > real[scope]))
            for scope in np.unique(signals.scopes)
        )
        return Planting(trials=PLANTINGS, stronger=stronger, sensitive=stronger >= 1 - ALPHA)

    @cached_property
    def _output(self) -> Scaled:
        return Fold.whole(self.features).ranked()

    @cached_property
    def _single_columns(self) -> np.ndarray:
        """(speakers, columns). The means of all that a probe may heed alone."""
        columns = [self._output.each_alone(self._output.means)]
        if "course" in self.features.further:
            columns.append(self.features.further_scores["course"][0])
        return np.hstack(columns)

    @cached_property
    def _separation(self) -> Separation:
        return Separation(self._output, len(self.features.panel.groups), self.features.blocks)

    @cached_property
    def _planted(self) -> tuple[Signals, np.ndarray] | None:
        """The signals, and how far each sets shuffled groups apart. None if no column varies."""
        # Shuffles within strata would keep part of a real leak, and so flatter a signal.
        panel, rng = self.features.panel.without_strata(), np.random.default_rng([self.seed, 5])
        groups, blocks = len(panel.groups), self.features.blocks
        signals = planted_signals(self._output, groups, blocks, self.margin, PLANTINGS, rng)
        if signals is None:
            return None
        return signals, self._separation(panel.shuffles(PLANTINGS, rng)[1:], signals.shifts)
