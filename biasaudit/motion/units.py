"""Whether values look like their layout's units."""

from collections.abc import Callable

import numpy as np

from biasaudit.core.errors import listing
from biasaudit.motion.layout import OPENFACE, Channel, Layout
from biasaudit.motion.track import Track

AU_RANGE = (-0.5, 5.5)
"""0 to 5, and the overshoot of a regressor whose output is not clipped."""
AUS_THAT_SHOW_A_SCALE = 5
RANGES_OUTSIDE = 3
"""Other channels may leave their usual range by this many times its width. Few models clip their output."""
_STIFF = ("jaw", "neck", "left_eye", "right_eye", "spine1", "spine2", "spine3")
STIFF_JOINTS = tuple(f"{joint}_{entry}" for joint in _STIFF for entry in ("r11", "r22"))
"""In FLAME and SMPL-X, these fall under 0 only if the joint turns by more than a right angle."""


class Extremes:
    """The lowest and highest value of each channel in some tracks, with 0 counted in."""

    def __init__(self, *tracks: Track) -> None:
        channels = {channel.name: channel for track in tracks for channel in track.layout.channels}
        self.layout = tracks[0].layout
        if len(channels) > len(self.layout):
            self.layout = Layout(name=self.layout.name, channels=tuple(channels.values()))
        values = np.concatenate([track.to(self.layout).values for track in tracks])
        self.low, self.high = values.min(axis=0, initial=0), values.max(axis=0, initial=0)
        self._size, self._aus = np.maximum(-self.low, self.high), self._each(_is_intensity)

    def problems(self) -> list[str]:
        """What cannot be in the layout's units, and how to mend it."""
        size, aus, found = self._size, self._aus, []
        if seen := self._where(size, size > self._each(_largest_angle)):
            found.append(f"Angles reach {seen}, which looks like degrees. Give radians: np.deg2rad(angles).")
        stiff = self._each(lambda each: each.name in STIFF_JOINTS)
        if self.layout.name in ("flame", "smplx") and (self.low[stiff] < 0).any():
            joint = self.layout.names[np.argmax(stiff & (self.low < 0))].rpartition("_")[0]
            found.append(
                f"The joint {joint} turns by more than 90°, which no body can. Either the joints are in "
                "another order (for an array that starts with the jaw, give --layout talkshow), or they are "
                "not axis-angle vectors in radians."
            )
        if seen := self._where(size, (size > 1.1) & self._each(_is_gaze_vector)):
            found.append(f"Gaze vectors reach {seen}. Give unit vectors; straight ahead is (0, 0, -1).")
        if seen := self._where(np.where(size == self.high, self.high, self.low), self._beyond_usual):
            found.append(
                f"Values reach {seen}, far outside the usual range. Blendshapes run from 0 to 1; for "
                "percent, divide by 100, or give the range as `usual` in a layout file."
            )
        if seen := self._where(self.high, aus & (self.high > AU_RANGE[1])):
            found.append(f"AUs reach {seen}. Rescale them to run from 0 to 5; for percent, divide by 20.")
        if seen := self._where(self.low, aus & (self.low < AU_RANGE[0])):
            found.append(f"AUs fall to {seen}. Undo the model's scaling, so that they run from 0 to 5.")
        elif self.aus_look_small and (self.high[aus] >= 0.9).sum() >= AUS_THAT_SHOW_A_SCALE:
            found.append(
                "Many AUs rise to 1 and none passes it, so they are scaled to 0-1. Multiply them by 5."
            )
        return found

    @property
    def far_outside(self) -> bool:
        """Whether values are too large even for a tracker's stray frames."""
        turning = self._each(lambda each: each.kind == "angle" or _is_gaze_vector(each))
        wrong = turning & (self._size > 2 * np.pi) | self._aus & (self._size > 10) | self._beyond_usual
        return bool(wrong.any())

    @property
    def aus_look_small(self) -> bool:
        """Whether AUs are in use but never pass 1."""
        return bool(0 < self.high[self._aus].max(initial=0) <= 1)

    @property
    def unchecked(self) -> list[str]:
        """The channels whose range nothing gives."""
        return [channel.name for channel in self.layout.channels if not channel.has_scale]

    @property
    def _beyond_usual(self) -> np.ndarray:
        """Which weights lie far outside their range. A position may, as when a body walks away."""
        low, high = self._each(lambda each: each.usual).T
        slack = RANGES_OUTSIDE * (high - low)
        judged = self._each(lambda each: each.kind == "weight" and each.has_scale and not _is_intensity(each))
        return judged & ((self.high > np.maximum(high + slack, 0)) | (self.low < np.minimum(low - slack, 0)))

    def _each(self, fact: Callable[[Channel], object]) -> np.ndarray:
        return np.array([fact(channel) for channel in self.layout.channels])

    def _where(self, values: np.ndarray, wrong: np.ndarray) -> str:
        return listing([f"{values[at]:.3g} in {self.layout.names[at]}" for at in np.flatnonzero(wrong)], 3)


def _is_intensity(channel: Channel) -> bool:
    return channel.kind == "weight" and channel.name in OPENFACE and channel.usual == (0, 5)


def _is_gaze_vector(channel: Channel) -> bool:
    return channel.kind == "position" and channel.name in OPENFACE


def _largest_angle(channel: Channel) -> float:
    """In radians. A head or an eye that faces its listener turns less than other things may."""
    if channel.kind != "angle":
        return np.inf
    return max(np.pi / 2 if channel.part in ("gaze", "head") else 2 * np.pi, *map(abs, channel.usual))
