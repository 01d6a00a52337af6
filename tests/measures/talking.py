"""Simulated speakers who say random letters, and a mouth that shapes them."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from biasaudit.motion.vocabulary import ARKIT
from biasaudit.speech.letters import Letters
from tests.made_up_windows import windows_from

MOUTH = ARKIT.select(["jawOpen", "mouthClose", "mouthPucker", "mouthStretchLeft", "mouthRollLower"])
SHAPES = {
    "M": [0.0, 0.6, 0.0, 0.0, 0.0],
    "F": [0.2, 0.0, 0.0, 0.0, 0.6],
    "O": [0.4, 0.0, 0.6, 0.0, 0.0],
    "A": [0.7, 0.0, 0.0, 0.0, 0.0],
    "E": [0.4, 0.0, 0.0, 0.6, 0.0],
    "S": [0.2, 0.0, 0.0, 0.3, 0.0],
    "T": [0.3, 0.0, 0.0, 0.0, 0.0],
}
SPEAKERS = np.array([f"s{index // 3:03}" for index in range(48)])
SAID = np.random.default_rng(0).choice(list(SHAPES), (len(SPEAKERS), 20))
"""Each window is a recording, in which a letter lasts five frames."""
LETTERS = Letters(
    speaker=SPEAKERS.repeat(20),
    recording=np.arange(len(SPEAKERS)).astype(str).repeat(20),
    frame=np.tile(np.arange(2, 100, 5), len(SPEAKERS)),
    letter=SAID.ravel(),
)
LOUDNESS = gaussian_filter1d(np.where(np.isin(SAID, list("OAE")), 0.9, 0.3).repeat(5, axis=1), 1, axis=1)


def shapes(closing=True, noise=0.03, seed=0):
    """The frames of `MOUTH`. Without `closing`, m looks like t."""
    table = SHAPES if closing else SHAPES | {"M": SHAPES["T"]}
    held = np.array([[table[letter] for letter in row] for row in SAID]).repeat(5, axis=1)
    return gaussian_filter1d(held + np.random.default_rng(seed).normal(0, noise, held.shape), 0.7, axis=1)


def mouth_windows(values, layout=MOUTH):
    return windows_from(values, SPEAKERS, layout, loudness=LOUDNESS.astype(np.float32))
