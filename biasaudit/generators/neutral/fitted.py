"""A treatment of the motion itself, fitted to one generator.

It mixes the generator's motion with the student's, then quantile-maps each channel to the reference
distribution. Only the ranks of the mixture matter, so the code calls it an `order`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import TypeVar

import numpy as np
from scipy.ndimage import correlate1d

from biasaudit.core.errors import InputError, listing
from biasaudit.generators.neutral.evening import Evening, talking
from biasaudit.generators.neutral.scope import Scope
from biasaudit.generators.neutral.student import Bands, cues, fit_student
from biasaudit.generators.neutral.treatments import Treatment
from biasaudit.motion.greta import DECIMALS
from biasaudit.motion.layout import Layout
from biasaudit.motion.rotations import between, from_channels, joint_columns
from biasaudit.motion.track import Track

AnyTrack = TypeVar("AnyTrack", bound=Track)
NEIGHBORS = (0.1, 0.8, 0.1)
"""A slight smoothing that breaks ties. Where a channel that rests at 0 must be active in more frames than it
was, those beside its own movements rank first."""


@dataclass(frozen=True, eq=False)
class Fitted:
    """The part of a treatment that follows the generator."""

    treatment: Treatment
    layout: Layout
    student: np.ndarray
    evening: Evening

    @classmethod
    def fit(cls, treatment: Treatment, heard: Sequence[Bands], tracks: Sequence[Track]) -> "Fitted":
        """From some utterances and the generator's tracks for them."""
        pairs = [(each, track) for each, track in zip(heard, tracks, strict=True) if track.valid.any()]
        given = (cues(each, Scope(treatment.live), spectrum=treatment.spectrum) for each, _ in pairs)
        motions = [_bridged(track.to(tracks[0].layout)) for _, track in pairs]
        weights, layout = [talking(each.speaking) * track.valid for each, track in pairs], tracks[0].layout
        evening = Evening.fit(motions, weights, layout)
        return cls(treatment, layout, fit_student(zip(given, motions, strict=True)), evening)

    @classmethod
    def of(cls, treatment: Treatment, layout: Layout, arrays: Mapping[str, np.ndarray]) -> "Fitted":
        """The reverse of `arrays`."""
        evening = Evening(**{field.name: arrays[field.name] for field in fields(Evening)})
        return cls(treatment, layout, arrays["student"], evening)

    def arrays(self) -> dict[str, np.ndarray]:
        """All that was fitted, by name."""
        named = {"student": self.student, **asdict(self.evening)}
        return {name: np.ascontiguousarray(each) for name, each in named.items()}

    def __call__(self, heard: Bands, track: AnyTrack) -> AnyTrack:
        """The treated track. Rotations stay rotations, and choices stay 0 or 1."""
        # A treatment that was saved without the movement of a BVH file's root holds the root in place.
        root = track.layout.of_kind("position") if self.layout.name == "bvh" else ()
        if odd := {*track.channels} - {*self.layout.names, *root} | {*self.layout.names} - {*track.channels}:
            raise InputError(
                f"The treatment was fitted on other channels than the generator now gives: only one of the "
                f"two has {listing(sorted(odd))}. Neutralize the generator again."
            )
        scope = Scope(self.treatment.live)
        imitation = cues(heard, scope, spectrum=self.treatment.spectrum) @ self.student
        own = correlate1d(_bridged(track.to(self.layout)), NEIGHBORS, axis=0, mode="nearest")
        share = self.treatment.student or 0
        # Unrounded, the ranks would turn rounding errors into motion.
        order = ((1 - share) * own + share * imitation).round(9)
        values = self.evening(order, talking(heard.speaking) * track.valid, scope)
        if joints := list(joint_columns(self.layout).values()):
            turns = from_channels(values[:, joints].reshape(-1, 6))
            values[:, joints] = between(turns, turns, np.zeros(1)).reshape(len(values), -1, 6)
        values = (values.round(DECIMALS) * track.valid[:, None] + 0.0).astype(np.float32)
        return replace(track, values=values, layout=self.layout)


def _bridged(track: Track) -> np.ndarray:
    """The values, with the last valid frame held through a gap."""
    latest = np.maximum.accumulate(np.where(track.valid, np.arange(len(track)), track.valid.argmax()))
    return np.asarray(track.values[latest], float)
