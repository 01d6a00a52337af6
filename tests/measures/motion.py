"""Simulated windows for the tests of the motion measures."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from biasaudit.core.clock import WINDOW, window_starts
from biasaudit.motion.layout import CHANNELS, OPENFACE
from biasaudit.motion.windows import Windows
from tests.made_up_windows import windows_from

LIPS, SMILE = CHANNELS.index("AU25_r"), CHANNELS.index("AU12_r")
UNITS = np.array([1 if name.startswith("AU") else 0.1 for name in CHANNELS])


def smooth(rng, shape, width=2.0):
    """Noise of unit variance that is smooth along the last axis but one."""
    noise = gaussian_filter1d(rng.normal(size=shape), width, axis=-2, mode="wrap")
    return noise * np.sqrt(2 * np.sqrt(np.pi) * width)


def labels_of(windows, groups=("female", "male")):
    return {name: groups[int(name[1:]) % len(groups)] for name in windows.speakers}


def styled(seed, speakers=8, each=10, channels=CHANNELS, style=0.0, effect=0.0, frames=WINDOW):
    """Smooth noise with a level for each speaker. Odd speakers get `effect` on the last channel."""
    rng = np.random.default_rng(seed)
    speaker = np.repeat(np.arange(speakers), each)
    values = smooth(rng, (len(speaker), frames, len(channels)))
    values += style * rng.normal(size=(speakers, 1, len(channels)))[speaker]
    values[speaker % 2 == 1, :, -1] += effect
    return windows_from(values, np.array([f"s{index:03}" for index in speaker]), OPENFACE.select(channels))


def classes_of(windows):
    return np.array([int(name[1:]) % 2 for name in windows.speaker])


def cut_to(windows, lengths):
    return replace(windows, valid=np.arange(WINDOW) < np.asarray(lengths)[:, None])


def repadded(windows):
    """The same windows with other values wherever they are not valid."""
    rng, valid = np.random.default_rng(99), windows.valid
    store = windows.store.copy()
    store[windows.rows] = np.where(
        valid[:, :, None], windows.read(), rng.normal(50, 50, windows.read().shape)
    )
    return replace(
        windows,
        store=store,
        speaking=np.where(valid, windows.speaking, ~windows.speaking),
        loudness=np.where(valid, windows.loudness, 0.7).astype(np.float32),
    )


def animate(generator, speakers=12, clips=6, frames=(85, 115), seed=0, layout=OPENFACE):
    """Windows of `generator(loudness, speaking, speaker, rng)`. A clip is silence, speech, silence."""
    rng, own = np.random.default_rng(seed), np.random.default_rng(seed + 1)
    rows = []
    for speaker, clip in np.ndindex(speakers, clips):
        length = rng.integers(*frames)
        speaking = (np.arange(length) >= 25 + rng.integers(-2, 3)) & (np.arange(length) < length - 25)
        loudness = np.clip(0.5 + 0.25 * smooth(rng, (length, 1), 1.5)[:, 0], 0, 1) * speaking
        track = (generator(loudness, speaking, speaker, own), np.ones(length, bool), speaking, loudness)
        for start in window_starts(length):
            parts = [
                np.pad(part[start : start + WINDOW], [(0, WINDOW)] + [(0, 0)] * (part.ndim - 1))[:WINDOW]
                for part in track
            ]
            rows.append((*parts, f"s{speaker:03}", f"r{speaker}-{clip}", start))
    values, valid, speaking, loudness, speaker, recording, start = map(np.array, zip(*rows, strict=True))
    values, loudness = values.astype(np.float32), loudness.astype(np.float32)
    return Windows(values, np.arange(len(rows)), layout, valid, speaking, loudness, speaker, recording, start)


def lips(values):
    track = np.zeros((len(values), len(CHANNELS)))
    track[:, LIPS] = values
    return track


def mouth(loudness, speaking, speaker, rng):
    return lips(2 * loudness)


def lifelike(loudness, speaking, speaker, rng):
    return 0.5 * smooth(rng, (len(loudness), len(CHANNELS))) * UNITS + lips(1.5 * loudness)


def static(loudness, speaking, speaker, rng):
    return lips(0 * loudness)
