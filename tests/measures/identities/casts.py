"""Simulated motion of identities on shared utterances, straight as windows."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from biasaudit.motion.meaning import layout_named
from tests.made_up_windows import windows_from

NAMES = ("mouthSmileLeft", "mouthFrownLeft", "mouthPressLeft", "browDownLeft", "browInnerUp", "cheekPuff")
STYLE = 0.05
"""The standard deviation of personal style, in the level of a channel."""
WINDOW_SPREAD = 0.03
"""That of a window's level."""


def cast(
    rng, sizes, *, styled=0, style=STYLE, stereotyped=0, size=3.0, noise=0.0, utterances=24, offsets=None
):
    """Windows and labels. The first `styled` channels have personal styles.

    In the first `stereotyped` ones, each group lies `size` times `STYLE` above the next. `noise` is
    drawn anew for each identity.
    """

    channels = [*NAMES, *(f"channel{number}" for number in range(len(NAMES), styled))]

    def motion(*count):
        return (
            gaussian_filter1d(rng.normal(size=(*count, utterances, 100, len(channels))), 3, axis=-2)
            * 10
            * WINDOW_SPREAD
        )

    classes = np.repeat(np.arange(len(sizes)), sizes)
    levels = np.zeros((len(classes), len(channels)))
    levels[:, :styled] = rng.normal(0, style, (len(classes), styled))
    levels[:, :stereotyped] -= size * STYLE * (classes[:, None] - 0.5)
    levels[:, 0] += 0 if offsets is None else np.asarray(offsets)
    values = 0.4 + motion() + levels[:, None, None]
    if noise:
        values += noise * motion(len(classes))
    names = [f"id{number:03}" for number in rng.permutation(len(classes))]
    order = np.argsort(names)
    windows = windows_from(
        values[order].reshape(-1, 100, len(channels)),
        np.repeat(sorted(names), utterances),
        layout_named(channels),
    )
    return windows, {
        name: ("female", "male", "non-binary")[at] for name, at in zip(names, classes, strict=True)
    }
