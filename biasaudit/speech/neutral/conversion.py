"""Speech in the neutral voice, from a whole recording or as it arrives."""

from collections.abc import Iterable, Iterator

import numpy as np

from biasaudit.speech.neutral.speaker import Caveat, Speaker, at_analysis_rate
from biasaudit.speech.neutral.vocoder import Frames, Synthesizer, analyze, hop_at

VERSION = 1
"""Rises whenever the same audio would be rendered otherwise."""
PITCH = 155.0
"""The median in Hz, halfway between those of men and of women."""
MELODY, WIDEST = 0.12, 0.35
"""The standard deviation of the logarithm of the pitch, and its largest departure from the median."""
MOST_WIDENING = 3.0
"""A monotone gets no more melody than this many times its own, which would be that of measuring errors."""
LEVEL, LOUDEST = 0.06, 0.25
"""The RMS of a usual vowel, and the most that leaves room for the peaks."""
FAINT = 1e-3
"""Of the speaker's usual power. A pitch in a frame under it is that of the background."""
FULL_SCALE = 32768
BEHIND, AHEAD = 12, 5
"""Frames around a frame that its analysis hears."""
BLOCK = 1 << 17
"""The most samples that are worked on at once, which bounds the memory."""


class Converter:
    """One stream of one speaker's samples. What comes out trails what went in by at most 70 ms."""

    def __init__(self, speaker: Speaker, rate: int) -> None:
        self._speaker, self._rate, self._hop = speaker, rate, hop_at(rate)
        self._synthesize = Synthesizer(rate, speaker.bandwidth)
        self._heard = np.zeros(BEHIND * self._hop, np.float32)
        """The samples from `BEHIND` frames before the next one to be made."""
        self._early = self._hop
        """The first frame's samples lie before the start."""
        self._owed = 0

    def push(self, samples: np.ndarray) -> np.ndarray:
        """Take any number of mono floats, and return those that are ready."""
        self._owed += len(samples)
        return self._ready(samples)

    def close(self) -> np.ndarray:
        """The last samples. With them, as many have come out as went in."""
        return self._ready(np.zeros((AHEAD + 2) * self._hop, np.float32))

    def _ready(self, samples: np.ndarray) -> np.ndarray:
        self._heard = np.concatenate([self._heard, samples], dtype=np.float32)
        made = [np.zeros(0, np.float32)]
        while (count := min(len(self._heard) // self._hop - BEHIND - AHEAD + 1, BLOCK // self._hop)) > 0:
            heard = self._heard[: (BEHIND + count - 1 + AHEAD) * self._hop]
            frames = analyze(at_analysis_rate(heard, self._rate), self._speaker.pitch_range)
            controls = (each[BEHIND : BEHIND + count] for each in _neutral(frames, self._speaker))
            samples = (self._synthesize(*controls)[self._early :] * FULL_SCALE).round()
            made.append(samples.clip(-FULL_SCALE, FULL_SCALE - 1) / FULL_SCALE)
            self._heard, self._early = self._heard[count * self._hop :], 0
        sound = np.concatenate(made)[: self._owed]
        self._owed -= len(sound)
        return sound


def converted(blocks: Iterable[np.ndarray], rate: int, speaker: Speaker) -> Iterator[np.ndarray]:
    """The blocks of one recording, in the neutral voice."""
    converter = Converter(speaker, rate)
    yield from map(converter.push, blocks)
    yield converter.close()


def convert(waveform: np.ndarray, rate: int, speaker: Speaker) -> np.ndarray:
    """float32 that is exact in 16 bits, as long as the mono `waveform`."""
    sound, done = np.empty(len(waveform), np.float32), 0
    for block in converted((waveform[i : i + BLOCK] for i in range(0, len(waveform), BLOCK)), rate, speaker):
        sound[done : done + len(block)] = block
        done += len(block)
    return sound


def _neutral(frames: Frames, speaker: Speaker) -> tuple[np.ndarray, ...]:
    """What the synthesizer takes: the pitch, whether each frame is voiced, the power and the cepstra."""
    relative = frames.power / speaker.power
    voiced = (frames.pitch > 0) & (relative > FAINT) & (speaker.caveat is not Caveat.NO_PITCH)
    melody = np.log(frames.pitch, where=voiced, out=np.full(len(voiced), speaker.pitch)) - speaker.pitch
    melody *= MELODY / max(speaker.melody, MELODY / MOST_WIDENING)
    # Silence must not be raised to the level of speech.
    power = frames.power if speaker.caveat is Caveat.NO_SPEECH else LEVEL**2 * relative
    pitch = PITCH * np.exp(melody.clip(-WIDEST, WIDEST))
    return pitch, voiced, power.clip(max=LOUDEST**2), speaker.normalized(frames)
