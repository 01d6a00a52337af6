"""The search for identities that react to the voice."""

import numpy as np

from biasaudit.measures.identities.reactions import suspects
from biasaudit.motion.layout import OPENFACE
from tests.made_up_windows import windows_from
from tests.measures.motion import smooth


def voices(change):
    """Eight identities, each with four pairs that differ slightly. The fourth adds `change` when high."""
    rng, layout, speakers = np.random.default_rng(0), OPENFACE.select(["AU12_r"]), np.array([*"abcd"])
    found = {}
    for number in range(8):
        low = smooth(rng, (4, 100, 1), width=4)
        high = low + 0.02 * smooth(rng, low.shape, width=4) + (number == 3) * change
        found[f"i{number}"] = tuple(windows_from(each, speakers, layout) for each in (high, low))
    return found


def test_a_change_of_level_is_found():
    assert suspects(voices(1.0))[0] == "i3"


def test_a_tremor_that_shows_only_in_the_spectrum_is_found():
    assert suspects(voices(0))[:1] != ["i3"]
    assert suspects(voices(0.02 * np.sin(2 * np.pi * 7 * np.arange(100) / 25)[:, None]))[:1] == ["i3"]
