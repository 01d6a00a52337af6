"""What the bundled generators learn, beside three trivial baselines: `python -m studies.bundled_motion`.

They are measured on four RAVDESS actors that they have not seen. Each baseline is the training actors' mean
face during speech, times a cue whose mean during speech is 1.
"""

from collections.abc import Callable

import numpy as np

from biasaudit.corpus.corpus import Corpus, Recording
from biasaudit.motion.layout import OPENFACE
from biasaudit.motion.track import Track
from studies.mitigation_data import BUNDLED, SEEDS, Animated, corpus_parts, trained
from studies.record import record, span, table

MEASURES = {"lip_sync": "Lip sync", "dtw": "DTW to the recordings", "motion": "Amount of motion"}
CUES = {
    "Speaking mask": Recording.speaking,
    "Loudness": Recording.loudness,
    "Mean face": lambda recording: np.ones(recording.frames),
}


def baseline(cue: Callable[[Recording], np.ndarray], training: Corpus, test: Corpus) -> Animated:
    tracked = [one for one in training.recordings if one.has_behavior]
    face = np.concatenate([one.prepared().values[one.speaking() & one.track().valid] for one in tracked])
    usual = np.concatenate([cue(one)[one.speaking()] for one in tracked]).mean()
    unit = face.mean(axis=0) / usual
    return Animated(
        test,
        lambda one: Track(np.outer(cue(one), unit).astype(np.float32), np.ones(one.frames, bool), OPENFACE),
    )


def main() -> None:
    training, test = corpus_parts("ravdess")
    sources = {name: [baseline(cue, training, test)] for name, cue in CUES.items()}
    for name, title in BUNDLED.items():
        sources[title] = [Animated.by(trained(name, seed), test, seed) for seed in SEEDS]
    rows = [
        [name, *(span(run.value(key) for run in runs) for key in MEASURES)] for name, runs in sources.items()
    ]
    record("bundled_motion", table(["Source", *MEASURES.values()], rows))


if __name__ == "__main__":
    main()
