"""Group centroids under many labellings at once, and the rules and evidence that follow from them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

QUIET = 1e-4
"""A column counts as constant when the speakers' means have less variance than this."""


@dataclass(frozen=True, eq=False)
class Centroids:
    """Each group's mean of its speakers' mean vectors, under each labelling."""

    centres: np.ndarray
    """(groups, labellings, columns)."""
    sizes: np.ndarray
    """(groups, labellings, 1)."""
    within: np.ndarray
    """(labellings, columns). The speakers' summed squares around their own group's centre."""
    speakers: int

    @classmethod
    def of(
        cls, means: np.ndarray, labellings: np.ndarray, groups: int, shift: np.ndarray | None = None
    ) -> "Centroids":
        """With `shift` (labellings, columns), each group lies one shift further than the one before."""
        steps = np.arange(groups, dtype=np.float32)[:, None, None]
        members = (labellings == steps[1:].astype(labellings.dtype)).astype(np.float32)
        # The first group has what the others leave, which halves the work for two.
        sizes, centres = (
            np.concatenate([total - part.sum(axis=0, keepdims=True), part])
            for total, part in (
                (len(means), members.sum(axis=2, keepdims=True)),
                (means.sum(axis=0), members @ means),
            )
        )
        centres /= np.maximum(sizes, 1)
        between = np.einsum("gl,glc,glc->lc", sizes[..., 0], centres, centres)
        within = np.maximum((means**2).sum(axis=0) - between, 0)
        return cls(centres if shift is None else centres + steps * shift, sizes, within, len(means))

    def take(self, columns: np.ndarray) -> "Centroids":
        """In these columns alone."""
        return replace(self, centres=self.centres.take(columns, axis=2), within=self.within[:, columns])

    def rule(self, widths: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """Weights (groups, labellings, columns) and biases (groups, labellings) of the nearest centroid.

        With `widths`, the columns are weighted by Bayesian model averaging. Each model says that the groups
        differ in just one run of columns, of one of these widths.
        """
        emphasis = np.ones(self.within.shape, self.within.dtype)
        if widths:
            hypotheses = {width: self._evidence(width) for width in widths}
            most = np.max([support.max(axis=1, keepdims=True) for _, support in hypotheses.values()], axis=0)
            emphasis[:] = 0
            for width, (shrinkage, support) in hypotheses.items():
                runs = emphasis.reshape(len(emphasis), -1, width)
                runs += (np.exp(np.maximum(support - most, -20)) * shrinkage)[..., None]
        weights, sizes = self.centres * emphasis, self.sizes[..., 0]
        # A small group's centre is farther out from noise alone. Without this, large groups would win.
        noise = np.vecdot(self.within, emphasis) / max(self.speakers - len(sizes), 1) / np.maximum(sizes, 1)
        bias = (noise - np.vecdot(self.centres, weights)) / 2
        return weights, np.where(sizes > 0, bias, np.float32(-1e30))

    @cached_property
    def chi_square(self) -> np.ndarray:
        """(labellings, columns). The likelihood-ratio chi-square for a difference between the groups."""
        sizes = self.sizes[..., 0]
        gaps = self.centres - np.einsum("gl,glc->lc", sizes / self.speakers, self.centres)
        between = np.einsum("gl,glc->lc", sizes, np.square(gaps, out=gaps))
        # `log` is several times quicker than `log1p`, and as good where the result is not next to 0.
        return np.asarray(self.speakers * np.log(1 + between / self._noise))

    @cached_property
    def _noise(self) -> np.ndarray:
        return self.within + QUIET * self.speakers

    def _evidence(self, width: int) -> tuple[np.ndarray, np.ndarray]:
        """For each run of `width` columns, the hypothesis that the groups differ in that run alone.

        It gives two arrays of (labellings, runs): the James-Stein factor that shrinks the run's difference,
        and the log likelihood ratio against no difference, less the cost of choosing among the runs.
        """
        freedom, chi_square = np.float32(len(self.sizes) - 1), self.chi_square
        if width > 1:
            varying, chi_square = (
                np.einsum("lrc->lr", each.reshape(len(each), -1, width))
                for each in (self.within / self._noise, chi_square)
            )
            freedom = freedom * np.maximum(varying, 1)
        ratio = np.maximum(chi_square / freedom, 1.01)
        return 1 - 1 / ratio, freedom / 2 * (ratio - 1 - np.log(ratio)) - math.log(ratio.shape[1])
