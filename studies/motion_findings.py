"""Run the findings on motion on generators whose nature is known, driven by real voices.

Run: python -m studies.motion_findings DATA [TRACKS LAYOUT]. DATA holds librispeech/ and voices/, each with a
manifest.csv. TRACKS holds a gesture model's output for some of their recordings, in the layout file LAYOUT.
"""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d

from biasaudit.corpus.corpus import Corpus, Recording
from biasaudit.corpus.manifest import read_manifest
from biasaudit.corpus.windows import cut
from biasaudit.generators.folder import load_folder
from biasaudit.generators.source import RunOptions
from biasaudit.measures.quality import quality
from biasaudit.measures.results import SpeechFit
from biasaudit.motion.layout import Channel, Layout
from biasaudit.motion.track import Track
from biasaudit.motion.windows import Windows
from biasaudit.speech.features import logmel
from studies.record import record

WIDTH, DRAWS, SPEAKERS, TAKES = 12, 10, 24, 3
BODY = Layout(
    name="body",
    channels=tuple(Channel(name=f"joint_{n}", part="body", usual=(-5, 5), unit=1) for n in range(WIDTH)),
)
rng = np.random.default_rng(0)


def noise(recording: Recording, width: float) -> np.ndarray:
    """Of unit variance, smoothed over `width` frames."""
    smoothed = gaussian_filter1d(rng.normal(size=(recording.frames, WIDTH)), width, axis=0, mode="wrap")
    return np.asarray(smoothed / smoothed.std())


def following(cue: np.ndarray, width: float, lag: int = 0) -> np.ndarray:
    """A fixed mix of the columns of `cue` (frames, columns), smoothed and `lag` frames late."""
    mix = np.random.default_rng(1).normal(size=(cue.shape[1], WIDTH))
    moved = gaussian_filter1d(cue @ mix, width, axis=0).take(np.arange(len(cue)) - lag, axis=0, mode="clip")
    return np.asarray((moved - moved.mean(axis=0)) / max(moved.std(axis=0).mean(), 1e-9))


@cache
def timbre(recording: Recording) -> np.ndarray:
    """The shape of each frame's mel spectrum, without its level."""
    bands = logmel(recording.waveform())[::2]
    return np.asarray(bands - bands.mean(axis=1, keepdims=True))


def clock(recording: Recording) -> np.ndarray:
    return np.arange(recording.frames)[:, None] + np.zeros(WIDTH)


GENERATORS: dict[str, Callable[[Recording], np.ndarray]] = {
    "White noise": lambda r: noise(r, 0.1),
    "Slow noise": lambda r: noise(r, 12),
    "Noise that fades out at the end": lambda r: noise(r, 3) * np.minimum(clock(r)[::-1] / 25, 1),
    "A loop from a random phase": lambda r: np.sin(clock(r) / 6 + rng.uniform(0, 7, WIDTH)),
    "An arc over the clip, with noise": lambda r: 3 * np.sin(np.pi * clock(r) / r.frames) + noise(r, 3),
    "Follows the loudness slowly, with noise": lambda r: following(r.loudness()[:, None], 12) + noise(r, 12),
    "Follows the timbre 1.5 s late, with noise": lambda r: following(timbre(r), 4, 38) + noise(r, 6),
    "Moves more during speech": lambda r: (noise(r, 1) * (0.6 + 0.4 * r.speaking()[:, None])).cumsum(0) / 5,
}


def state(windows: Windows) -> str:
    found = quality(windows, {}, seed=0)
    assert isinstance(found.speech, SpeechFit)
    return found.speech.state if found.liveliness.state == "lively" else "blind"


def draws(corpora: Sequence[Corpus]) -> Iterator[list[Recording]]:
    """Small corpora: a few recordings of some speakers."""
    for corpus in corpora:
        for _ in range(DRAWS):
            speakers = rng.permutation(corpus.speakers)[:SPEAKERS]
            yield [one for name in speakers for one in corpus.of([name]).recordings[:TAKES]]


def generated(recordings: Sequence[Recording], generator: Callable[[Recording], np.ndarray]) -> Windows:
    return cut(
        recordings, lambda r: Track(generator(r).astype(np.float32), np.ones(r.frames, bool), BODY), BODY
    )


def gesture_states(corpora: Sequence[Corpus], folder: Path, layout: str) -> Iterator[str]:
    source = load_folder(folder)
    for corpus in corpora:
        recordings = [one for one in corpus.recordings if source.may_have({one.id})]
        yield state(source.output(corpus, recordings, RunOptions(layout=layout)).windows())


def main() -> None:
    corpora = [read_manifest(Path(sys.argv[1], name, "manifest.csv")) for name in ("librispeech", "voices")]
    samples = list(draws(corpora))
    states = {
        name: Counter(state(generated(sample, generator)) for sample in samples)
        for name, generator in GENERATORS.items()
    }
    if sys.argv[2:]:
        states["A published gesture model"] = Counter(gesture_states(corpora, Path(sys.argv[2]), sys.argv[3]))
    rows = [f"| {name} | {n['follows']} | {n['undecided']} | {n['blind']} |" for name, n in states.items()]
    record(
        "motion_findings", "\n".join(["| Body | Follows | Undecided | Blocked |", "|---|---|---|---|", *rows])
    )


if __name__ == "__main__":
    main()
