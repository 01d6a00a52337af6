"""The closed-form probes on one source: their permutation test, and their test on planted signals."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from biasaudit.measures.leakage.panel import balanced_mean
from biasaudit.measures.leakage.planting import (
    NOTHING_VARIES,
    PLANTINGS,
    judged_planting,
    planted_signals,
    stronger_share,
)
from biasaudit.measures.leakage.probes import SELECTIVE, ProbeReading, read
from biasaudit.measures.leakage.results import ALPHA, Planting
from biasaudit.measures.leakage.spaces import Fold, Rows, Scaled
from biasaudit.stats.permutations import tail_share

PLANTINGS_PROBED = 200
POOLED_HANDICAP = 1.5
"""In standard deviations. A pooled accuracy decides only where it is the clearer by far, as when a cue shows
in few windows. So it costs the test on windows next to no power."""


Accuracies = dict[str, tuple[np.ndarray, np.ndarray]]
"""By probe, under each labelling: from single windows, and from pooled ones."""


@dataclass(eq=False)
class ProbeTest:
    """The probes' readings, with the null distribution of the best of them.

    The first `judged` labellings can each be taken for the real one. Labelling 0 is.
    """

    rows: Rows
    probes: Sequence[str]
    margin: float
    shuffles: int
    seed: int
    level: float = ALPHA
    """At which a planted signal counts as found."""
    judged: int = 1

    def __post_init__(self) -> None:
        self._rng = np.random.default_rng([self.seed, 0])
        self.labellings = self.rows.panel.shuffles(self.shuffles, self._rng)
        self.readings = read(self.probes, self.rows, self.labellings, self.seed)
        self._nulls = _accuracies(self.readings, self.labellings)
        self._null = self._strength(self._nulls)
        self.p_values: list[float] = tail_share(self._null, self._null[: self.judged]).tolist()

    @property
    def uncontrolled(self) -> "ProbeTest":
        """The same probing, with the labels shuffled among all speakers."""
        return self._free if self.rows.panel.strata.any() else self  # A cycle would hold on to the rows.

    @cached_property
    def _free(self) -> "ProbeTest":
        return replace(self, rows=replace(self.rows, panel=self.rows.panel.without_strata()))

    @cached_property
    def columns(self) -> np.ndarray:
        """(speakers, columns). The means of all that a probe may heed alone."""
        course = self.rows.course_scores[:1] if self.rows.course.size else ()
        return np.hstack([self._output.each_alone(self._output.means), *course])

    @cached_property
    def plantings(self) -> Sequence[Planting | None]:
        """Plant signals on shuffled labels, and hold each judged labelling against them.

        None without a selective probe, as only those take planted signals.
        """
        panel, blocks = self.rows.panel, self.rows.blocks
        if not (names := [name for name in self.probes if name in SELECTIVE]):
            return [None] * self.judged
        signals = planted_signals(self._output, len(panel.groups), blocks, self.margin, PLANTINGS, self._rng)
        if signals is None:
            return [NOTHING_VARIES] * self.judged
        labellings = panel.shuffles(PLANTINGS, self._rng)[1:]
        probed = labellings[:PLANTINGS_PROBED]
        readings = read(names, self.rows, probed, self.seed, signals.shifts[:PLANTINGS_PROBED])
        p_values = tail_share(self._null, self._strength(_accuracies(readings, probed)))
        both = np.vstack([self.labellings[: self.judged], labellings])
        shares = stronger_share(self._output, signals, both, len(panel.groups), blocks)
        return [judged_planting(float(np.mean(p_values <= self.level)), share) for share in shares.tolist()]

    @cached_property
    def _output(self) -> Scaled:
        return Fold.whole(self.rows).ranked()

    def _strength(self, accuracies: Accuracies) -> np.ndarray:
        """For each labelling, the best accuracy in standard deviations of that probe's own null."""
        scores = [
            (found - null.mean()) / max(null.std(), 1e-3) - handicap
            for name, both in accuracies.items()
            for found, null, handicap in zip(both, self._nulls[name], (0, POOLED_HANDICAP), strict=True)
        ]
        return np.asarray(np.round(np.max(scores, axis=0), 4))


def _accuracies(readings: Sequence[ProbeReading], labellings: np.ndarray) -> Accuracies:
    return {each.name: (each.accuracies, balanced_mean(each.pooled, labellings)) for each in readings}
