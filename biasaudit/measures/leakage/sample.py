"""What a verdict is asked about: rows of numbers, each of which belongs to one speaker."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from biasaudit.core.clock import FPS
from biasaudit.core.errors import InputError
from biasaudit.measures.leakage.coupling import correlations
from biasaudit.measures.leakage.learners import Learner
from biasaudit.measures.leakage.panel import Panel
from biasaudit.measures.leakage.spaces import Features
from biasaudit.measures.leakage.spectra import band_spectra
from biasaudit.measures.leakage.stretches import Stretches
from biasaudit.measures.leakage.summaries import SUMMARIES, summarize

LARGEST_VALUE = 1e18
"""Its square still fits in float32."""


@dataclass(frozen=True, eq=False)
class Sample:
    """A row is a window of motion, or a face descriptor. Rows may come in any order."""

    values: np.ndarray
    """(rows, columns). The columns come in `blocks` equal runs of one kind, such as every channel's level."""
    speaker: np.ndarray
    """str (rows,)."""
    blocks: int = 1
    further: Mapping[str, np.ndarray] = field(default_factory=dict)
    """(rows, any columns), by the name of the probe that reads them: course, coupling or spectrum."""
    learners: Mapping[str, Learner] = field(default_factory=dict)
    """Trained probes, by name. They are given row numbers, and fetch what they need themselves."""
    traits: Mapping[str, np.ndarray] = field(default_factory=dict)
    """(rows,), by name: the set-up under which each row was recorded."""
    unaudited: tuple[str, ...] = ()
    """Fields of the source that are in none of the columns. They bar a pass."""
    faces_explain: bool = False
    """Whether a tracker's reading of different faces could account for any difference. That bars a leak."""
    window_seconds: float | None = None
    speaker_seconds: float | None = None
    """The length of a row, and the median length of all the rows of a speaker."""

    @classmethod
    def of_motion(cls, windows: Stretches) -> "Sample":
        """All that the closed-form probes see of the motion."""
        summaries = summarize(windows)
        further = {
            "course": summaries.course(windows),
            "coupling": correlations(windows),
            "spectrum": band_spectra(windows),
        }
        return cls(
            summaries.features(),
            windows.speaker,
            SUMMARIES,
            further,
            window_seconds=windows.valid.shape[1] / FPS if len(windows) else None,
            speaker_seconds=windows.median_frames() / FPS if len(windows) else None,
        )

    def features(self, panel: Panel) -> Features:
        """The rows of the panel's speakers, in its order."""
        # Rows that are in order already need no copy, which for 80 hours saves 0.4 GB.
        rows = slice(None) if np.array_equal(panel.rows, np.arange(len(self.values))) else panel.rows

        def taken(columns: np.ndarray) -> np.ndarray:
            columns = np.ascontiguousarray(columns[rows], np.float32)
            if not (np.abs(columns) < LARGEST_VALUE).all():
                raise InputError(
                    "The values to probe are not all finite, or are too large. Check their units."
                )
            return columns

        further = {name: taken(columns) for name, columns in self.further.items() if columns.size}
        return Features(taken(self.values), panel, self.blocks, further)
