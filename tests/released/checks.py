"""Comparisons of what a release stored with what today's code makes of it."""

from pathlib import Path

import numpy as np
import pandas as pd

AUDIO = Path(__file__).parent / "corpus/audio/sim0-0001-001.wav"


def lost(old, new, place=""):
    """The places of the values in `old` that `new` lacks or has changed. It may have more keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        keys = old.keys() - {"schema"}
        return [each for key in keys for each in lost(old[key], new.get(key, ...), f"{place}.{key}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [each for pair in zip(old, new, strict=True) for each in lost(*pair, f"{place}[]")]
    return [] if old == new else [place]


def assert_same_track(found, expected, tolerance):
    """The tolerance is a share of how far the track moves, so that a still face cannot meet it."""
    found, expected = pd.read_csv(found), pd.read_csv(expected)
    assert list(found) == list(expected)
    movement = expected.iloc[:, 1:].std().max()
    assert movement > 0.05
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance * movement)
