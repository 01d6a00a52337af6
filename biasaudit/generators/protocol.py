"""What a generator gets. docs/plugins.md says what it returns, and what it may declare."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from biasaudit.core.clock import SAMPLE_RATE


@dataclass(frozen=True, eq=False)
class Speech:
    """One recording's speech. It carries no label, speaker id or file name."""

    waveform: np.ndarray
    """Mono float32, at `sample_rate`."""
    speaking: np.ndarray
    """One bool for each frame at 25 fps."""
    rng: np.random.Generator
    """Seeded. Draw all randomness from it."""
    _encode: Callable[[np.ndarray], np.ndarray] = field(repr=False)
    text: str | None = None
    """The transcript, from the manifest's column `text`."""
    identity: Mapping[str, str] = field(default_factory=dict)
    """The row of `--identities` to animate, without its labels. It is empty if none were given."""
    sample_rate: int = SAMPLE_RATE

    @property
    def frames(self) -> int:
        """The number of frames at 25 fps."""
        return len(self.speaking)

    @cached_property
    def features(self) -> np.ndarray:
        """Speech features at 50 fps, float32 (2 * frames, width), computed on first use."""
        return self._encode(self.waveform)
