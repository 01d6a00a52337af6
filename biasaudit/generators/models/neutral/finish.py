"""neutralgen's output stage: one level and range for every voice, and motion that no voice decides."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from biasaudit.core.clock import FPS
from biasaudit.generators.models.neutral.improvisation import Improviser
from biasaudit.generators.models.neutral.units import near_speech
from biasaudit.generators.models.recipe import Recipe
from biasaudit.generators.protocol import Speech
from biasaudit.motion.layout import CHANNELS, OPENFACE_MODALITIES

LIPS = np.isin(CHANNELS, ("AU25_r", "AU26_r"))
MOST_GAIN = 2.0
STRONGEST_AU = 5.0


def while_talking(speaking: np.ndarray) -> np.ndarray:
    """Speech and its short pauses. A long silence must not move a recording's level and range."""
    return near_speech(speaking, FPS)


@dataclass(frozen=True, eq=False)
class Usual:
    """Each channel's mean and standard deviation in the network's output, averaged over recordings."""

    level: np.ndarray
    spread: np.ndarray

    @classmethod
    def fit(cls, outputs: Sequence[np.ndarray], speaking: Sequence[np.ndarray]) -> "Usual":
        """From the output for some recordings, and their speaking frames."""
        pairs = zip(outputs, speaking, strict=True)
        talk = [values[while_talking(flags)] for values, flags in pairs if flags.any()] or outputs
        level, spread = np.mean([(values.mean(axis=0), values.std(axis=0)) for values in talk], axis=0)
        return cls(level, spread)

    def impose(self, values: np.ndarray, speaking: np.ndarray) -> np.ndarray:
        """One recording's output, shifted and scaled to the usual level and range."""
        if not speaking.any():
            return values
        talk = values[while_talking(speaking)]
        gain = np.minimum(self.spread / (talk.std(axis=0) + 1e-9), MOST_GAIN)
        return np.asarray(self.level + gain * (values - talk.mean(axis=0)))


def finish(
    recipe: Recipe, usual: Usual, improviser: Improviser, values: np.ndarray, speech: Speech
) -> np.ndarray:
    """What becomes of the network's output, in OpenFace's units."""
    if recipe.even_output:
        values = usual.impose(values, speech.speaking)
    strength = recipe.improvisation * np.where(LIPS, recipe.lip_share, 1)
    values = (values + strength * improviser.draw(len(values), speech.rng)).astype(np.float32)
    units = values[:, OPENFACE_MODALITIES["au"]]
    units.clip(0, STRONGEST_AU, out=units)
    return values
