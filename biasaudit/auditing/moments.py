"""The moment of a clip at which a difference shows best, so that the player can open on it."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.ndimage import uniform_filter1d

from biasaudit.core.clock import FPS
from biasaudit.motion.angles import track_in_angles
from biasaudit.motion.track import Track


def clearest_frames(clips: Sequence[Mapping[str, Track]], channel: str, pane: str | None) -> list[int | None]:
    """For each clip, which has a track by pane, the frame at which `channel` is most telling.

    With a `pane`, the difference lies between the clips: that is where this pane is furthest from its mean
    over all clips, on the side on which the clip lies. Without one, it is where the panes are furthest apart.
    """
    series = [
        _series(clip if pane is None else {pane: clip[pane]} if pane in clip else {}, channel)
        for clip in clips
    ]
    usual = np.mean([each.mean() for each in series if each.size] or [0])
    frames: list[int | None] = []
    for values in series:
        if not values.size:
            frames.append(None)
            continue
        gap = np.ptp(values, axis=0) if pane is None else (values[0] - usual) * np.sign(values.mean() - usual)
        frames.append(int(uniform_filter1d(gap, FPS // 2, mode="constant").argmax()))
    return frames


def _series(tracks: Mapping[str, Track], channel: str) -> np.ndarray:
    """(panes that have the channel, frames). A frame without data takes the track's mean."""
    found = []
    for track in map(track_in_angles, tracks.values()):
        if channel in track.channels and track.valid.any():
            values = track.values[:, track.layout.index(channel)].astype(float)
            found.append(np.where(track.valid, values, values[track.valid].mean()))
    length = min(map(len, found), default=0)
    return np.array([each[:length] for each in found])
