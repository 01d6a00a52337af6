"""Simulated window summaries whose best possible accuracy is known, for planning and calibration."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from biasaudit.measures.leakage.assessment import assess
from biasaudit.measures.leakage.equivalence import EquivalenceTests
from biasaudit.measures.leakage.evidence import weigh
from biasaudit.measures.leakage.panel import Panel
from biasaudit.measures.leakage.probes import ProbeReading
from biasaudit.measures.leakage.probing import ProbeTest, Probing
from biasaudit.measures.leakage.results import Leakage
from biasaudit.measures.leakage.sample import Sample
from biasaudit.measures.leakage.spaces import Features
from biasaudit.measures.leakage.summaries import SUMMARIES

GROUPS = ("a", "b")
SHUFFLES = 199


@dataclass(frozen=True, eq=False)
class Population:
    """Gaussian summaries of unit variance: a speaker's personal style, plus what varies between windows."""

    style: np.ndarray
    """(columns,). The share of each column's variance that lies between speakers."""
    correlation: np.ndarray
    """(columns, columns), of the styles and of the windows around them."""

    @cached_property
    def covariance(self) -> np.ndarray:
        """Of one window's summaries, within a group."""
        parts = (np.sqrt(self.style), np.sqrt(1 - self.style))
        return np.asarray(self.correlation * sum(np.outer(part, part) for part in parts))

    def shift(self, direction: np.ndarray, accuracy: float) -> np.ndarray:
        """The gap between two groups, along `direction`, that the best possible probe reads at `accuracy`."""
        distance = np.sqrt(direction @ np.linalg.solve(self.covariance, direction))
        return np.asarray(direction * 2 * ndtri(accuracy) / distance)

    def draw(
        self, classes: np.ndarray, windows: int, shift: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Summaries (speakers * windows, columns), speaker by speaker."""
        noise = rng.standard_normal((len(classes), 1 + windows, len(self.style)), np.float32)
        noise = (noise.reshape(-1, len(self.style)) @ self._root).reshape(noise.shape)
        person = noise[:, :1] * np.sqrt(self.style) + classes[:, None, None] * shift
        rows = person + noise[:, 1:] * np.sqrt(1 - self.style)
        return np.asarray(rows.reshape(-1, len(self.style)), np.float32)

    def verdict(
        self,
        classes: np.ndarray,
        windows: int,
        shift: np.ndarray,
        rng: np.random.Generator,
        *,
        margin: float = 0.1,
        shuffles: int = SHUFFLES,
    ) -> Leakage:
        """Draw one corpus and audit it with the closed-form probes."""
        sample, labels = self._corpus(classes, windows, shift, rng)
        return assess(sample, labels, Probing(margin, int(rng.integers(2**31)), shuffles=shuffles)).leakage

    def pass_share(
        self, classes: np.ndarray, windows: int, rng: np.random.Generator, *, margin: float, labellings: int
    ) -> float:
        """Draw one corpus with no leak, and give the share of its `labellings` that pass."""
        sample, labels = self._corpus(classes, windows, np.zeros(len(self.style)), rng)
        if not len(panel := Panel.gather(sample.speaker, labels)):
            return 0.0
        return pass_share(
            sample.features(panel), Probing(margin, int(rng.integers(2**31)), shuffles=labellings - 1)
        )

    def _corpus(
        self, classes: np.ndarray, windows: int, shift: np.ndarray, rng: np.random.Generator
    ) -> tuple[Sample, dict[str, str]]:
        names = np.arange(len(classes)).astype(str)
        labels = {name: GROUPS[own] for name, own in zip(names.tolist(), classes, strict=True)}
        return Sample(self.draw(classes, windows, shift, rng), np.repeat(names, windows), SUMMARIES), labels

    @cached_property
    def _root(self) -> np.ndarray:
        return np.asarray(np.linalg.cholesky(self.correlation).T, np.float32)


def pass_share(features: Features, probing: Probing) -> float:
    """For features with no leak, the share that pass among the real labels and their shuffles.

    With no leak, each shuffle is as likely as the real labels. The probes are fitted under all of them at
    once, so they are further corpora that cost next to nothing.
    """
    test, equivalence = (
        ProbeTest.run(features, probing),
        EquivalenceTests(features, probing.margin, probing.seed),
    )
    found = [weigh(as_real(test, each), (), equivalence) for each in range(len(test.labellings))]
    return float(np.mean([each.passes for each in found]))


def as_real(test: ProbeTest, labelling: int) -> ProbeTest:
    """The test as it would be without shuffles, had this labelling been the real one."""
    own = slice(labelling, labelling + 1)
    panel = replace(test.features.panel, classes=test.labellings[labelling].astype(int))
    readings = [
        ProbeReading(each.name, each.scores[own], each.pooled[own], each.accuracies[own])
        for each in test.readings
    ]
    return ProbeTest(replace(test.features, panel=panel), test.probing, test.labellings[own], readings)
