"""Recordings cut into the 4 s windows that the measures take."""

from collections.abc import Callable, Sequence

import numpy as np

from biasaudit.core.clock import WINDOW, usable_starts
from biasaudit.core.spill import Spill
from biasaudit.corpus.recording import Recording
from biasaudit.motion.layout import Layout
from biasaudit.motion.track import Track
from biasaudit.motion.windows import Windows


def cut(recordings: Sequence[Recording], track_of: Callable[[Recording], Track], layout: Layout) -> Windows:
    """The windows of these recordings, with the behavior that `track_of` gives for each.

    A track is cut or padded to its recording's length, unless the recording has neither audio nor a track.
    One track is in memory at a time.
    """
    empty = np.zeros((0, WINDOW), bool)
    parts = [(empty, empty, empty.astype(np.float32), np.zeros(0, int))]
    spectra = []
    with Spill(np.float32, (WINDOW, len(layout))) as spill:
        for recording in recordings:
            track = track_of(recording).to(layout)
            length = recording.frames or len(track)
            has_data = _fitted(track.valid, length)
            starts = usable_starts(has_data)
            frames = starts[:, None] + np.arange(WINDOW)
            inside = frames < length
            frames = np.minimum(frames, length - 1)
            valid = has_data[frames] & inside
            speaking = _fitted(recording.speaking(), length)[frames] if recording.knows_speech else inside
            loudness = (
                recording.loudness()[frames] * inside
                if recording.has_audio
                else np.full(frames.shape, np.nan, np.float32)
            )
            parts.append((valid, speaking & inside, loudness, starts))
            if (spectrum := recording.spectrum()) is not None:
                spectra.append(spectrum[frames])
            values = track.values.take(frames, axis=0, mode="clip")
            values[~valid] = 0
            spill.append(values)
        store = spill.array()
    valid, speaking, loudness, starts = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    counts = np.array([len(part[0]) for part in parts[1:]], dtype=int)
    return Windows(
        store=store,
        rows=np.arange(len(starts)),
        layout=layout,
        valid=valid,
        speaking=speaking,
        loudness=loudness,
        speaker=np.array([recording.speaker for recording in recordings], dtype=str).repeat(counts),
        recording=np.array([recording.id for recording in recordings], dtype=str).repeat(counts),
        start=starts,
        spectrum=np.concatenate(spectra) if 0 < len(spectra) == len(recordings) else None,
    )


def _fitted(mask: np.ndarray, length: int) -> np.ndarray:
    fitted = np.zeros(length, bool)
    fitted[: len(mask)] = mask[:length]
    return fitted
