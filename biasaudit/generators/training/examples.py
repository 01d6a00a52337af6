"""The training set: every frame stored once, and windows cut from it by index."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from biasaudit.core.clock import WINDOW, window_starts
from biasaudit.core.spill import Spill
from biasaudit.generators.models.neutral.units import SpeechInput
from biasaudit.generators.models.scaling import MinMax, blocks
from biasaudit.motion.layout import CHANNELS
from biasaudit.motion.track import Track

SPEAKING, LISTENING = 0.8, 0.2
"""A window with a larger share of speech is speaking, and one with a smaller share is listening."""


@dataclass(frozen=True, eq=False)
class TrainingRecording:
    """One recording as training sees it. Features and tracks are fetched when needed, not held."""

    speaker: int
    """A number that is unique across corpora."""
    group: int
    """-1 without a label."""
    speaking: np.ndarray
    features: Callable[[], np.ndarray]
    track: Callable[[], Track]
    """The prepared behavior."""


@dataclass(frozen=True, eq=False)
class Examples:
    """Frames of all recordings, end to end. The last frame is padding: no speech, at rest, not valid."""

    speech: np.ndarray
    """float16 (frames, 2, width), memory-mapped when large."""
    behavior: np.ndarray
    """float32 (frames, 28), scaled."""
    valid: np.ndarray
    """bool (frames,)."""
    present: np.ndarray
    """bool (28,). The channels that every track has."""
    spans: np.ndarray
    """int (windows, 3). Each window's first frame, and the start and end of its recording."""
    group: np.ndarray
    """int (windows,). -1 without a label."""
    share: np.ndarray
    """float (windows,). The share of each window's frames that are speech."""

    def __len__(self) -> int:
        return len(self.spans)

    def frames(self, windows: np.ndarray, shifts: np.ndarray | int = 0) -> np.ndarray:
        """The frame numbers (..., 100) of some windows. Frames outside the recording point at the padding."""
        first, start, end = np.moveaxis(self.spans[windows], -1, 0)
        index = (first + shifts)[..., None] + np.arange(WINDOW)
        return np.where((index >= start[..., None]) & (index < end[..., None]), index, len(self.valid) - 1)

    @property
    def pools(self) -> tuple[np.ndarray, np.ndarray] | None:
        """The speaking windows and the listening ones, if there are both to pair with each other."""
        speaking, listening = np.flatnonzero(self.share > SPEAKING), np.flatnonzero(self.share < LISTENING)
        return (speaking, listening) if len(speaking) and len(listening) else None


def build_examples(
    clips: Sequence[TrainingRecording], speech: SpeechInput, scaler: MinMax, channels: Sequence[str]
) -> Examples:
    """Store the clips. Windows without a valid frame are left out."""
    rest = scaler.scale(np.zeros(len(CHANNELS))).clip(-1, 1)
    masks, spans, groups, shares = [], [], [], []
    with Spill(np.float16, (2, speech.width)) as features, Spill(np.float32, rest.shape) as targets:
        for clip in clips:
            track, read = clip.track(), speech.reader(clip.features(), clip.speaking)
            for block in blocks(len(track)):
                features.append(read(block))
            rows = targets.append(np.where(track.valid[:, None], scaler.scale(track.values), rest))
            masks.append(track.valid)
            for first in window_starts(len(track)):
                if track.valid[first : first + WINDOW].any():
                    spans.append((rows.start + first, rows.start, rows.stop))
                    groups.append(clip.group)
                    shares.append(clip.speaking[first : first + WINDOW].mean())
        features.append(np.zeros((1, 2, speech.width)))
        targets.append(rest[None])
        inputs, behavior, valid = features.array(), targets.array(), np.concatenate([*masks, [False]])
    present = np.isin(CHANNELS, channels)
    return Examples(inputs, behavior, valid, present, np.array(spans), np.array(groups), np.array(shares))
