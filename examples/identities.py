"""A generator that takes an identity. It cannot hear gender, and its female identities smile more.

    biasaudit report --identities examples/identities.csv --generator examples/identities.py:face

A program gets the identity as an argument instead, and any other column of the table in the same way:

    --generator 'command:python demo.py --wav {audio} --subject {identity} --out {out:npy}'
"""

import numpy as np

STYLES = {
    "F1": (0.45, 0.20),
    "F2": (0.38, 0.05),
    "F3": (0.52, 0.12),
    "F4": (0.41, 0.30),
    "M1": (0.12, 0.25),
    "M2": (0.22, 0.08),
    "M3": (0.08, 0.15),
    "M4": (0.18, 0.22),
}
"""Stands in for what a model has learned about each subject: a smile and a raise of the brows."""


def face(speech):
    smile, brows = STYLES[speech.identity["identity"]]
    rms = np.array([part.std() for part in np.array_split(speech.waveform, speech.frames)])
    wander = np.cumsum(speech.rng.normal(0, 0.005, (2, speech.frames)), axis=1)
    return {
        "jawOpen": 0.6 * rms / max(rms.max(), 1e-4),
        "mouthSmileLeft": np.clip(smile + wander[0], 0, 1),
        "browInnerUp": np.clip(brows + wander[1], 0, 1),
    }
