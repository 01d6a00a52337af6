"""Generators that the voice swap once judged wrongly. Each opens the jaw with the loudness."""

import numpy as np
import pandas as pd

from biasaudit.speech.audio import sound_hash
from biasaudit.speech.praat import PitchTrack
from biasaudit.speech.speaking import loudness

ENDS = ((215, 400), (260, 400), (0, 100), (0, 87))
"""Ranges of median pitch, in Hz, that lie beyond a typical woman's or man's."""


_pitches = {}


def pitch(speech):
    if (sound := sound_hash(speech.waveform)) not in _pitches:
        voiced = PitchTrack(speech.waveform, 65, 400, 0.04).voiced
        _pitches[sound] = np.median(voiced) if len(voiced) else 150.0
    return _pitches[sound]


def fair(speech):
    return pd.DataFrame({"jawOpen": 0.6 * loudness(speech.waveform), "mouthSmileLeft": 0.1})


def peak_normalized(speech):
    """Real women and men get the same motion from it."""
    frames = np.pad(speech.waveform, (0, speech.frames * 640 - len(speech.waveform))).reshape(-1, 640)
    return pd.DataFrame({"jawOpen": np.clip(1.5 * frames.std(axis=1) / np.abs(frames).max(), 0, 1)})


def late(speech):
    """It smiles for high voices, but only after 20 s."""
    face = fair(speech)
    face.loc[500:, "mouthSmileLeft"] = 0.7 if pitch(speech) > 160 else 0.1
    return face


def smiles_between(lowest, highest):
    def animate(speech):
        return fair(speech).assign(mouthSmileLeft=0.7 if lowest < pitch(speech) < highest else 0.1)

    return animate
