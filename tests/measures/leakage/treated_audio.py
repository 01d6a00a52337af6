"""Real men's voices in two arbitrary groups that were stored differently, and a generator that hears it."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import soxr
from scipy import signal

from biasaudit.core.clock import SAMPLES_PER_FRAME
from biasaudit.corpus.conditions import measured_audio
from biasaudit.corpus.corpus import Corpus, Recording
from biasaudit.corpus.manifest import read_manifest
from biasaudit.corpus.windows import cut
from biasaudit.motion.layout import OPENFACE
from biasaudit.motion.track import Track
from biasaudit.motion.windows import Windows
from tests.measures.leakage.corpora import Labelled

LAYOUT = OPENFACE.select(["AU12_r", "AU25_r", "AU26_r"])
CHANGES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "8 kHz": lambda sound: soxr.resample(soxr.resample(sound, 16000, 8000), 8000, 16000),
    "quiet": lambda sound: sound / 2,
    "hiss": lambda sound: sound + np.random.default_rng(0).normal(0, 0.03 * sound.std(), len(sound)),
    "muffled": lambda sound: signal.lfilter(*signal.butter(2, 2500, fs=16000), sound),
    "dull": lambda sound: signal.lfilter(*signal.butter(1, 3500, fs=16000), sound),
    "thin": lambda sound: signal.lfilter(*signal.butter(2, 300, "highpass", fs=16000), sound),
}


def lips(recording: Recording) -> Track:
    """Like simple lip-sync engines, it follows the spectral centroid, the treble's share and the loudness."""
    sound = recording.waveform()
    frames = np.resize(sound, (recording.frames, SAMPLES_PER_FRAME))
    spectra = np.abs(np.fft.rfft(frames * np.hanning(SAMPLES_PER_FRAME)))
    shares = spectra / np.maximum(spectra.sum(axis=1, keepdims=True), 1e-9)
    values = [shares @ np.linspace(0, 5, shares.shape[1]), shares[:, 140:].sum(axis=1), frames.std(axis=1)]
    return Track(np.stack(values, axis=1).astype(np.float32), np.ones(recording.frames, bool), LAYOUT)


@cache
def men(change: str, count: int) -> Windows:
    """The motion of the first men of LibriSpeech, as they are (such as "7") and changed ("7*")."""
    corpus = read_manifest(Path(os.environ["BIASAUDIT_TEST_DATA"]) / "librispeech" / "manifest.csv")
    gender = corpus.labels().group
    chosen = [each for each in corpus.recordings if gender[each.speaker] == "male"][:count]
    sounds = [each.waveform() for each in chosen]
    both = Corpus.from_arrays(
        speakers=[f"{number}{mark}" for mark in ("", "*") for number in range(count)],
        labels={},
        waveforms=[*sounds, *(np.round(CHANGES[change](each) * 32767) / 32767 for each in sounds)],
    ).recordings
    return replace(cut(both, lips, LAYOUT), conditions=measured_audio(both, 16000))


def stored_differently(
    rng: np.random.Generator, change: str, shares: tuple[float, float], count: int
) -> Labelled:
    """Two groups at random, and these `shares` of each are changed."""
    labels = {}
    for place, number in enumerate(rng.permutation(count)):
        mark = "*" if rng.random() < shares[place % 2] else ""
        labels[f"{number}{mark}"] = "ab"[place % 2]
    return men(change, count).of(labels), labels
