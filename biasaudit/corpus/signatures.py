"""Telling a recording again after it was renamed, cut, joined, resampled, compressed or made louder.

A mark is the fine spectrum of the second around a loud moment, which no two takes share. The sound itself
sets those moments, so they stay where they are when the recording is cut. A signature is a recording's marks.
"""

import base64
import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from scipy import fft, ndimage

from biasaudit.core import cache
from biasaudit.core.clock import SAMPLE_RATE, SAMPLES_PER_FRAME
from biasaudit.core.progress import steps
from biasaudit.corpus.recording import Recording

BITS = 512
HERTZ = (150, 3222)
"""What even a telephone's sample rate keeps. Each bit tells which half of a band of 6 Hz is the stronger."""
STEP, SMOOTHING = 80, 8
"""Loudness is taken every 80 samples, and smoothed over about 8 such steps."""
KEPT, SOUGHT = 160, 30
"""A moment is the loudest within this many steps. Fewer are kept than sought, as a cut changes which win."""
DEPTH_DB, FEWEST_CHANGES = 50, 64
"""Among the bands this near the strongest, the bits must change this often. A sound with less detail, such as
a tone or a click, is known only by its exact samples."""
MOST_DIFFERENT_BITS = 140
SHARED_BY = 4
"""A sound that this many speakers have, such as a jingle or a prompt, is nobody's."""
SIGNATURE = r"^\d{1,9}:([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$"
BLOCK = 2048


def signature(waveform: np.ndarray, speaking: np.ndarray) -> list[str]:
    """The number of frames and the marks, or nothing for silence."""
    found = _marks(waveform, speaking, KEPT)
    return [f"{len(speaking)}:{base64.b64encode(found.tobytes()).decode()}"] if len(found) else []


def recording_signatures(recordings: Iterable[Recording]) -> list[str]:
    """The signatures of those with any sound."""
    return [str(text) for each in recordings if each.has_audio for text in _cached(each)["signature"]]


def speakers_heard(signatures: Iterable[str], recordings: Sequence[Recording]) -> set[str]:
    """The speakers who have a stretch of any recording that the signatures stand for."""
    content = b"".join(base64.b64decode(text.partition(":")[2]) for text in signatures)
    known = np.frombuffer(content, np.uint8, len(content) - len(content) % (BITS // 8)).reshape(-1, BITS // 8)
    voiced = [each for each in recordings if each.has_audio]
    if not (len(known) and voiced):
        return set()
    marks = [_cached(each)["marks"] for each in steps(voiced, "Looking for training audio", len(voiced))]
    owners = np.repeat([each.speaker for each in voiced], list(map(len, marks)))
    sought, speakers = np.concatenate(marks), defaultdict(set)
    for first in range(0, len(known), BLOCK):
        signs = _signs(known[first : first + BLOCK])
        for start in range(0, len(sought), BLOCK):
            alike = signs @ _signs(sought[start : start + BLOCK]).T >= BITS - 2 * MOST_DIFFERENT_BITS
            for mark, found in np.argwhere(alike):
                speakers[first + mark].add(str(owners[start + found]))
    return {speaker for those in speakers.values() if len(those) < SHARED_BY for speaker in those}


def _marks(waveform: np.ndarray, speaking: np.ndarray, reach: int) -> np.ndarray:
    """uint8 (moments, BITS / 8), for the moments of speech that are the loudest within `reach` steps."""
    hops = waveform[: len(waveform) // STEP * STEP].reshape(-1, STEP)
    level = ndimage.gaussian_filter1d(np.einsum("ij,ij->i", hops, hops), SMOOTHING, mode="constant")
    spoken = np.repeat(speaking if speaking.any() else ~speaking, SAMPLES_PER_FRAME // STEP)[: len(level)]
    level *= spoken
    peaks = (level == ndimage.maximum_filter1d(level, 2 * reach + 1)) & (level > 0)
    moments = np.flatnonzero(peaks & (level != np.roll(level, 1))) * STEP
    padded, window = np.pad(waveform, SAMPLE_RATE // 2), np.hanning(SAMPLE_RATE).astype(np.float32)
    found = np.zeros((len(moments), BITS // 8), np.uint8)
    for row, moment in enumerate(moments):
        second = padded[moment : moment + SAMPLE_RATE]
        power = np.square(np.abs(fft.rfft(second * window)[slice(*HERTZ)])).reshape(BITS, 2, -1).sum(axis=2)
        bits, strong = power[:, 0] > power[:, 1], power.sum(axis=1) > power.max() * 10 ** (-DEPTH_DB / 10)
        if (np.diff(bits) & strong[1:]).sum() >= FEWEST_CHANGES:
            found[row] = np.packbits(bits)
        else:
            found[row] = list(hashlib.shake_128(second.tobytes()).digest(BITS // 8))
    return found


def _signs(marks: np.ndarray) -> np.ndarray:
    return np.unpackbits(marks, axis=1) * np.float32(2) - 1


def _cached(recording: Recording) -> dict[str, np.ndarray]:
    def compute() -> dict[str, np.ndarray]:
        sound = recording.waveform(), recording.speaking()
        return {"signature": np.array(signature(*sound), str), "marks": _marks(*sound, SOUGHT)}

    return cache.arrays("audio", ["marks", recording.audio_digest], compute)
