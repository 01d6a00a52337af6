"""Simulated window summaries whose best possible accuracy is known, for planning and calibration."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from biasaudit.measures.leakage.assessment import assess
from biasaudit.measures.leakage.evidence import weigh
from biasaudit.measures.leakage.panel import Panel
from biasaudit.measures.leakage.probes import CLOSED_FORM
from biasaudit.measures.leakage.probing import ProbeTest
from biasaudit.measures.leakage.results import Leakage
from biasaudit.measures.leakage.spaces import Rows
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
        return assess(
            self.draw(classes, windows, shift, rng),
            *_speakers(classes, windows),
            margin=margin,
            seed=int(rng.integers(2**31)),
            blocks=SUMMARIES,
            shuffles=shuffles,
        ).leakage

    def pass_share(
        self, classes: np.ndarray, windows: int, rng: np.random.Generator, *, margin: float, labellings: int
    ) -> float:
        """The share of corpora with no leak that pass, among several labellings of one drawn corpus.

        With no leak, each shuffle of the labels is as likely as the real ones. So the shuffles that the test
        probes anyway are further corpora, which cost next to nothing.
        """
        panel = Panel.gather(*_speakers(classes, windows))
        if not len(panel):
            return 0.0
        rows = Rows(self.draw(classes, windows, np.zeros(len(self.style)), rng)[panel.rows], panel, SUMMARIES)
        test = ProbeTest(rows, CLOSED_FORM, margin, SHUFFLES, int(rng.integers(2**31)), judged=labellings)
        return float(np.mean([weigh(test, labelling=each).passes for each in range(labellings)]))

    @cached_property
    def _root(self) -> np.ndarray:
        return np.asarray(np.linalg.cholesky(self.correlation).T, np.float32)


def _speakers(classes: np.ndarray, windows: int) -> tuple[np.ndarray, dict[str, str]]:
    """Each row's speaker, and each speaker's label."""
    names = np.arange(len(classes)).astype(str)
    labels = {name: GROUPS[own] for name, own in zip(names.tolist(), classes, strict=True)}
    return np.repeat(names, windows), labels
