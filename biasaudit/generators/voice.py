"""Simulated speech for `check`, which thus needs no recording and no download."""

import numpy as np

from biasaudit.core.clock import SAMPLE_RATE, frame_count
from biasaudit.generators.generator import Utterance
from biasaudit.speech.simulated_voice import Voice, draw_envelope, synthesize


def voice(label: str, seconds: float, pitch: float, level: float = 0.3) -> Utterance:
    """Phrases of vowels at about `pitch` Hz. At a `level` of 0, all samples are 0."""
    rng, samples = np.random.default_rng(round(pitch)), round(seconds * SAMPLE_RATE)
    envelope = level * draw_envelope(rng, frame_count(samples), 4)
    waveform = synthesize(rng, Voice(pitch, 1), envelope / (level or 1), level)[:samples]
    return Utterance(label, waveform, envelope > 0, text="This is a test.")


def silence(label: str, seconds: float) -> Utterance:
    return voice(label, seconds, 100, level=0)
