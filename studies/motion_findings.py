"""Run the motion findings on generators whose nature is known, driven by real and simulated voices.

Run: BIASAUDIT_TEST_DATA=DIR python -m studies.motion_findings. DIR holds ravdess/ and voices/, each with a
manifest.csv. A cell gives the finding, or else the state of the fit to speech, and then that fit.
"""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d
from sklearn.linear_model import Ridge

from biasaudit.auditing.motion_findings import motion_findings
from biasaudit.core.clock import SAMPLE_RATE, SAMPLES_PER_FRAME
from biasaudit.corpus.corpus import Corpus, Recording
from biasaudit.corpus.manifest import read_manifest
from biasaudit.corpus.simulate import default_corpus
from biasaudit.corpus.windows import cut
from biasaudit.measures.quality import quality
from biasaudit.motion.layout import CHANNELS, OPENFACE
from biasaudit.motion.outputs import from_output
from biasaudit.motion.track import Track
from biasaudit.motion.vocabulary import ARKIT
from biasaudit.motion.windows import Windows

UNITS = np.array([1 if name.startswith("AU") else 0.1 for name in CHANNELS])
LIPS = np.eye(len(CHANNELS))[CHANNELS.index("AU25_r")]
HARD = ("White noise", "Smooth noise", "Slow noise", "Pitch contour, 0.3 s late", "Smoothed pitch contour")
DRAWS = 40
rng = np.random.default_rng(0)


@cache
def analysis(recording: Recording) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's pitch in octaves above 150 Hz (NaN where unvoiced), and its spectrum's shape."""
    samples = np.resize(recording.waveform(), (recording.frames, SAMPLES_PER_FRAME))
    power = np.abs(np.fft.rfft(samples - samples.mean(axis=1, keepdims=True), 2 * SAMPLES_PER_FRAME)) ** 2
    echo = np.fft.irfft(power)
    period = 40 + echo[:, 40:230].argmax(axis=1)
    voiced = (echo[:, 40:230].max(axis=1) > 0.4 * echo[:, 0]) & recording.speaking()
    bands = np.log(np.add.reduceat(power, np.geomspace(4, 400, 8).astype(int), axis=1) + 1e-9)
    return np.where(voiced, np.log2(SAMPLE_RATE / period / 150), np.nan), bands - bands.mean(
        axis=1, keepdims=True
    )


def noise(recording: Recording, width: float) -> np.ndarray:
    return gaussian_filter1d(rng.normal(size=(recording.frames, len(CHANNELS))), width, axis=0) * UNITS


def late(values: np.ndarray, lag: int) -> np.ndarray:
    return values[np.maximum(np.arange(len(values)) - lag, 0)]


def pitch_contour(recording: Recording) -> np.ndarray:
    pitch = analysis(recording)[0]
    voiced = np.flatnonzero(np.isfinite(pitch))
    return np.interp(np.arange(len(pitch)), voiced, pitch[voiced]) if len(voiced) else np.zeros(len(pitch))


MIX = rng.normal(0, 0.1, (8, len(CHANNELS))) * UNITS
GENERATORS: dict[str, Callable[[Recording], np.ndarray]] = {
    "Static": lambda r: np.zeros((r.frames, len(CHANNELS))),
    "White noise": lambda r: noise(r, 0.1),
    "Smooth noise": lambda r: noise(r, 3),
    "Slow noise": lambda r: noise(r, 12),
    "Noise that fades out": lambda r: noise(r, 1) * np.minimum(np.arange(r.frames)[::-1, None] / 25, 1),
    "Fixed loop": lambda r: np.outer(np.sin(np.arange(r.frames) / 6), UNITS),
    "Loop from a random phase": lambda r: np.outer(
        np.sin(np.arange(r.frames) / 6 + rng.uniform(0, 7)), UNITS
    ),
    "One arc stretched over the clip": lambda r: np.outer(np.sin(np.linspace(0, np.pi, r.frames)), LIPS),
    "Five cycles stretched over the clip": lambda r: np.outer(
        np.sin(np.linspace(0, 10 * np.pi, r.frames)), LIPS
    ),
    "Mouth follows loudness": lambda r: np.outer(2 * r.loudness(), LIPS),
    "The same under heavy noise": lambda r: np.outer(r.loudness(), LIPS) + 2 * noise(r, 3),
    "Mouth follows the speaking mask": lambda r: np.outer(r.speaking(), LIPS),
    "Pitch contour, 0.3 s late": lambda r: np.outer(late(pitch_contour(r), 7), LIPS),
    "Smoothed pitch contour": lambda r: np.outer(gaussian_filter1d(pitch_contour(r), 4), LIPS),
    "Spectral shape, 0.4 s late": lambda r: late(gaussian_filter1d(analysis(r)[1], 1, axis=0) @ MIX, 10),
}


def idle(loudness: np.ndarray, width: int, gain: np.ndarray | float = 1.0) -> np.ndarray:
    """Smooth noise of about unit size, which `gain` drives harder or softer from frame to frame."""
    return 4 * gaussian_filter1d(rng.normal(size=(len(loudness), width)) * gain, 4, axis=0)


def with_cue(loudness: np.ndarray, width: int, column: int) -> np.ndarray:
    return idle(loudness, width) + np.outer(2 * loudness, np.eye(width)[column])


LAYOUTS: dict[str, Callable[[np.ndarray], dict[str, np.ndarray]]] = {
    "ARKit, the jaw follows": lambda loud: dict(
        zip(ARKIT.names, 0.3 + 0.1 * with_cue(loud, 52, ARKIT.index("jawOpen")).T, strict=True)
    ),
    "Visemes, one a frame": lambda loud: {
        "viseme": np.array(["sil", "PP", "E", "aa"])[np.digitize(with_cue(loud, 1, 0)[:, 0], [0, 1, 2])]
    },
    "FLAME, one coefficient follows": lambda loud: {"exp": with_cue(loud, 50, 7)},
    "SMPL-X, livelier when loud": lambda loud: {"poses": 0.1 * idle(loud, 66, 1 + 0.5 * loud[:, None])},
    "Unnamed, in metres": lambda loud: {"point": 1.6 + 0.002 * with_cue(loud, 265, 7)},
}
"""Outputs for a loudness. Every channel is under noise that is larger than what follows the speech."""


def in_layout(recordings: list[Recording], output: Callable[[Recording], dict[str, np.ndarray]]) -> Windows:
    tracks = {}
    for recording in recordings:
        made = from_output(output(recording), recording.frames * SAMPLES_PER_FRAME)
        tracks[recording] = Track(made.values, made.valid, made.layout)
    return cut(recordings, tracks.__getitem__, made.layout)


def layouts(corpus: Corpus) -> None:
    """Each layout driven by its own audio, by another recording's, and held still."""
    recordings = list(corpus.recordings[::3])
    other = dict(zip(recordings, np.roll(recordings, 7), strict=True))
    print("\n| Layout | Own audio | Another's audio | Still |\n|---|---|---|---|")
    for name, make in LAYOUTS.items():
        pose = make(np.zeros(1))
        outputs = (
            lambda r, make=make: make(r.loudness()),
            lambda r, make=make: make(np.resize(other[r].loudness(), r.frames)),
            lambda r, pose=pose: {key: each.repeat(r.frames, axis=0) for key, each in pose.items()},
        )
        print(f"| {name} | {' | '.join(cell(in_layout(recordings, each)) for each in outputs)} |", flush=True)


def ridge(recordings: list[Recording]) -> Callable[[Recording], np.ndarray]:
    """A modest trained model: from the spectrum's shape, without loudness, to the recorded channels."""
    tracks = [recording.track() for recording in recordings]
    inputs = np.vstack([analysis(r)[1][track.valid] for r, track in zip(recordings, tracks, strict=True)])
    model = Ridge().fit(inputs, np.vstack([track.values[track.valid] for track in tracks]))
    return lambda recording: gaussian_filter1d(model.predict(analysis(recording)[1]), 2, axis=0)


def generate(corpus: Corpus, generator: Callable[[Recording], np.ndarray]) -> Windows:
    return cut(
        corpus.recordings,
        lambda r: Track(generator(r).astype(np.float32), np.ones(r.frames, bool), OPENFACE),
        OPENFACE,
    )


def cell(windows: Windows) -> str:
    found = quality(windows, {}, seed=0)
    codes = [f"`{finding.code}`" for finding in motion_findings(found)]
    return f"{', '.join(codes) or found.speech.state}, {found.headline.value:z.2f}"


def main() -> None:
    data = Path(os.environ["BIASAUDIT_TEST_DATA"])
    corpora = [read_manifest(data / name / "manifest.csv") for name in ("ravdess", "voices")] + [
        default_corpus()
    ]
    tracked = [[r for r in corpus.recordings if r.has_behavior] for corpus in corpora]
    generators = GENERATORS | {"Ridge regression fitted on RAVDESS": ridge(tracked[0])}
    print("| Generator | RAVDESS | speechocean762 | Simulated |\n|---|---|---|---|")
    for name, generator in generators.items():
        print(
            f"| {name} | {' | '.join(cell(generate(corpus, generator)) for corpus in corpora)} |", flush=True
        )
    cells = [
        cell(cut(recordings, lambda r: r.track(), OPENFACE)) if recordings else "" for recordings in tracked
    ]
    print(f"| The recordings | {' | '.join(cells)} |")

    layouts(corpora[1])

    print(f"\n{DRAWS} draws of 12 RAVDESS speakers with 4 windows each.\n")
    print("| Generator | follows | undecided | blind |\n|---|---|---|---|")
    sources = {name: generate(corpora[0], GENERATORS[name]) for name in HARD}
    for name, windows in (
        sources | {"The recordings": cut(tracked[0], lambda r: r.track(), OPENFACE)}
    ).items():
        draws = (windows.of(rng.permutation(windows.speakers)[:12]).at_most(4, seed) for seed in range(DRAWS))
        states = [quality(draw, {}, seed=0).speech.state for draw in draws]
        print(f"| {name} | {' | '.join(str(states.count(s)) for s in ('follows', 'undecided', 'blind'))} |")


if __name__ == "__main__":
    main()
