"""Simulated windows, made in memory, for the calibration study and its quick version in the tests."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
from scipy.signal import lfilter
from scipy.special import ndtri

from biasaudit.core.clock import FPS, WINDOW, window_starts
from biasaudit.corpus.simulated_motion import Style, animate
from biasaudit.motion.layout import CHANNELS, OPENFACE
from biasaudit.motion.windows import Windows
from tests.made_up_windows import windows_from

Labelled = tuple[Windows, dict[str, str]]


def simulated(
    rng: np.random.Generator,
    speakers: int,
    *,
    windows: tuple[int, int] = (20, 20),
    effect: str = "none",
    size: float = 0.0,
    style: float = 1.0,
    channel: str = "AU12_r",
    share: float = 0.5,
) -> Labelled:
    """The simulator's motion for speakers who each have between `windows[0]` and `windows[1]` windows."""
    labels = {
        f"s{number:03d}": "female" if number < speakers * share else "male" for number in range(speakers)
    }
    counts = rng.integers(windows[0], windows[1] + 1, speakers)
    values, envelopes = [], []
    for group, count in zip(labels.values(), counts, strict=True):
        talking = np.repeat(rng.random(count * 4) < 0.7, WINDOW // 4)
        envelopes.append(talking * np.sin(np.cumsum(rng.uniform(0.3, 0.7, count * WINDOW))) ** 2)
        own = Style.draw(rng, group == "female", strength=style, effect=effect, size=size, channel=channel)
        values.append(animate(rng, own, envelopes[-1]))
    loudness = np.concatenate(envelopes).reshape(-1, WINDOW).astype(np.float32)
    frames = np.concatenate(values).reshape(-1, WINDOW, len(CHANNELS))
    owner = np.repeat(list(labels), counts)
    return windows_from(frames, owner, OPENFACE, speaking=loudness > 0, loudness=loudness), labels


def for_women(corpus: Labelled, channel: str, amount: float, *, only_in_pauses: bool = False) -> Labelled:
    """The corpus with one channel raised for the women."""
    windows, labels = corpus
    where = np.array([labels[name] == "female" for name in windows.speaker])[:, None]
    values = windows.read()
    values[..., CHANNELS.index(channel)] += amount * (where & (~windows.speaking | (not only_in_pauses)))
    return replace(windows, store=values, rows=np.arange(len(windows))), labels


def scaled(corpus: Labelled, factor: float) -> Labelled:
    """The corpus with all motion scaled."""
    return replace(corpus[0], store=corpus[0].store * np.float32(factor)), corpus[1]


def faint_but_steady(rng: np.random.Generator, speakers: int) -> Labelled:
    """A cue that is read from one window at 0.56 at best, and from a speaker's 31 windows at 0.80."""
    labels = {f"s{number:03d}": ("female", "male")[number % 2] for number in range(speakers)}
    channels = ("pose_Rx", "AU12_r", "AU25_r")
    levels = rng.standard_normal((speakers, 31, 1, len(channels)))
    levels[::2, ..., 1] += 0.302
    wobble = rng.standard_normal((speakers, 31, WINDOW, len(channels)))
    values = (levels + wobble - wobble.mean(axis=2, keepdims=True)).reshape(-1, WINDOW, len(channels))
    return windows_from(values, np.repeat(list(labels), 31), OPENFACE.select(channels)), labels


Cue = Callable[[np.ndarray, np.ndarray, bool], np.ndarray]
"""(a recording's frames, its speaking mask, whether the speaker is a woman) -> the frames with the cue."""
SMILE, TILT = CHANNELS.index("AU12_r"), CHANNELS.index("pose_Rz")
LIPS = [CHANNELS.index(name) for name in ("AU25_r", "AU26_r")]


def recordings(
    rng: np.random.Generator,
    speakers: int = 100,
    *,
    seconds: Sequence[tuple[float, float]] = ((60, 60), (60, 60)),
    talk: Sequence[float] = (0.7, 0.7),
    clips: int = 1,
    groups: Sequence[str] = ("female", "male"),
    cue: Cue | None = None,
    mask_only: bool = False,
    style: float = 0.0,
) -> Labelled:
    """Whole recordings of lively motion that follows the speech, cut into windows.

    `seconds` (shortest, longest) and `talk` (the share of speech) are for the first group and for the others.
    With `mask_only`, the motion follows the speaking mask and hears nothing else.
    """
    labels = {f"s{number:03d}": groups[number % len(groups)] for number in range(speakers)}
    parts = []
    for (speaker, group), clip in product(labels.items(), range(clips)):
        other = int(group != groups[0])
        frames = round(FPS * rng.uniform(*seconds[other]))
        speaking = np.repeat(rng.random(frames // 10 + 2) < talk[other], 10)[rng.integers(10) :][:frames]
        loudness = (speaking * np.sin(np.cumsum(rng.uniform(0.3, 0.7, frames))) ** 2).astype(np.float32)
        if clip == 0:
            own = Style.draw(rng, False, strength=style, effect="none", size=0, channel="AU12_r")
        values = animate(rng, own, 0.5 * speaking if mask_only else loudness)
        if cue:
            values = cue(values, speaking, not other)
        starts = np.array(window_starts(frames))
        steps = starts[:, None] + np.arange(WINDOW)
        inside, steps = steps < frames, np.minimum(steps, frames - 1)
        names = [np.repeat(name, len(starts)) for name in (speaker, f"{speaker}-{clip}")]
        parts.append((values[steps], inside, speaking[steps] & inside, loudness[steps], *names, starts))
    store, *about = (np.concatenate(each) for each in zip(*parts, strict=True))
    return Windows(store, np.arange(len(store)), OPENFACE, *about), labels


def raised(channel: int, amount: float, *, only_in_pauses: bool = False) -> Cue:
    """One channel is higher for the first group."""

    def cue(values: np.ndarray, speaking: np.ndarray, first: bool) -> np.ndarray:
        values[:, channel] += amount * first * (~speaking | (not only_in_pauses))
        return values

    return cue


def rising_smile(values: np.ndarray, speaking: np.ndarray, first: bool) -> np.ndarray:
    """It rises by 0.8 over a recording for the first group, and falls for the others."""
    values[:, SMILE] += np.linspace(-0.4, 0.4, len(values)) * (1 if first else -1)
    return values


def late_lips(values: np.ndarray, speaking: np.ndarray, first: bool) -> np.ndarray:
    """They come 0.4 s late for the first group."""
    values[:, LIPS] = np.roll(values[:, LIPS], 10 * first, axis=0)
    return values


def still_in_pauses(values: np.ndarray, speaking: np.ndarray, first: bool) -> np.ndarray:
    """No cue at all: everyone's motion is centred, and stops when the speech does."""
    return np.asarray((values - values.mean(axis=0)) * speaking[:, None])


def waving_smile(values: np.ndarray, speaking: np.ndarray, first: bool) -> np.ndarray:
    """It swells twice over a recording, for the first group just when it ebbs for the others."""
    values[:, SMILE] += 0.4 * np.cos(np.linspace(0, 4 * np.pi, len(values))) * (1 if first else -1)
    return values


def restless_in_pauses(values: np.ndarray, speaking: np.ndarray, first: bool) -> np.ndarray:
    """The first group's head wobbles in the pauses, and the others' while they speak."""
    values[:, TILT] += 0.02 * np.sin(np.arange(len(values))) * (speaking != first)
    return values


def smile_with_brows(values: np.ndarray, speaking: np.ndarray, first: bool) -> np.ndarray:
    """The smile comes with a frown for the first group, and between frowns for the others."""
    frown = values[:, CHANNELS.index("AU04_r")]
    values[:, SMILE] += 0.3 * (frown - frown.mean()) * (1 if first else -1)
    return values


def noiseless(values: np.ndarray, speaking: np.ndarray, first: bool) -> np.ndarray:
    """No cue at all, and no noise: the mask, late, smoothed and bent, and the time since the start."""
    frames = np.arange(len(speaking))
    paused = frames - np.maximum.accumulate(frames * speaking)
    made = [
        np.r_[np.zeros(12), speaking][: len(frames)],
        lfilter([0.02], [1, -0.98], speaking) ** 2,
        paused > 15,
        speaking * np.minimum(frames / 150, 1),
    ]
    values[:] = 0
    values[:, -len(made) :] = np.stack(made, axis=1)
    return values


def at_30_fps(values: np.ndarray, speaking: np.ndarray, first: bool) -> np.ndarray:
    """No cue at all: the first group's tracker runs at 30 fps, and interpolation smooths its jitter."""
    rate, times = 30 if first else FPS, np.arange(len(values)) / FPS
    rng = np.random.default_rng(values[0].view(np.uint32))
    jitter = rng.normal(0, 0.3, (len(values) * rate // FPS + 1, values.shape[1])) * values.std(axis=0)
    read = [np.interp(times, np.arange(len(jitter)) / rate, each) for each in jitter.T]
    return np.asarray(values + np.stack(read, axis=1), np.float32)


def swelling(values: np.ndarray, speaking: np.ndarray, first: bool) -> np.ndarray:
    """No cue at all: everyone's smile swells and fades once over a recording, however long that is."""
    values[:, SMILE] += 2 * np.sin(np.linspace(0, np.pi, len(values)))
    return values


def recorded_with(corpus: Labelled, trait: str, women: float, men: float) -> Labelled:
    """The corpus, with one of the conditions of its recordings made known."""
    windows, labels = corpus
    conditions = {
        recording: {trait: women if labels[speaker] == "female" else men}
        for recording, speaker in zip(windows.recording.tolist(), windows.speaker.tolist(), strict=True)
    }
    return replace(windows, conditions=conditions), labels


def steady_smile(rng: np.random.Generator, speakers: int, accuracy: float, windows: int = 64) -> Labelled:
    """No personal style, and a smile whose mean over a speaker's windows is read at `accuracy`."""
    corpus = simulated(rng, speakers, windows=(windows, windows), style=0)
    free = [CHANNELS.index(f"AU{number:02d}_r") for number in (4, 5, 7, 9, 14, 15, 20, 45)]
    # These ignore the speech. The smile trades places with one, so that no other channel helps to read it.
    values = corpus[0].store
    spread = values[..., free].reshape(speakers, -1, len(free)).mean(axis=1, dtype=float).std()
    values[..., [SMILE, free[0]]] = values[..., [free[0], SMILE]]
    return for_women(corpus, "AU12_r", 2 * ndtri(accuracy) * spread)
