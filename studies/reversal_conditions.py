"""The conditions of Delbosc et al. (2024), rebuilt in the simulator: `python -m studies.reversal_conditions`.

They come from the paper's text, and were fixed before any generator was trained on them.

| The paper says | Here |
|---|---|
| The generators learn from 2 women and 2 men, 2,940 windows | 4 speakers, 9 recordings of 295 s each |
| The classifier learns from 2 other women and 2 other men, 3,590 windows | 4 speakers, 11 recordings each |
| One woman and one man test it, in 8 videos, 41 min, 676 windows | 2 speakers, 4 recordings each |
| It reads its own speakers no better than new ones (85.9% and 90.2%) | No personal styles |
| It reads 90.2% on the test speakers' recordings | The size of the effect that comes nearest |

This script finds that size, from the recordings of one seed and no generator. A fresh probe needs more than
two speakers, so 24 further ones are drawn for it.
"""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from biasaudit.corpus.corpus import Corpus, Recording
from biasaudit.corpus.manifest import read_manifest
from biasaudit.corpus.simulate import simulate
from biasaudit.corpus.windows import cut
from biasaudit.measures.classifier import FrozenClassifier, train_classifier
from biasaudit.motion.layout import OPENFACE
from studies.measured import measured

SIZES = (0.2, 0.25, 0.275, 0.3, 0.4)


@dataclass(frozen=True)
class Conditions:
    """The simulator's settings, and for each set of speakers their number, recordings and seconds."""

    style: float
    size: float
    sets: dict[str, tuple[int, int, float]]

    def corpus(self, part: str, seed: int, folder: Path, *, audio: bool = True) -> Corpus:
        speakers, clips, seconds = self.sets[part]
        own_seed = 10 * seed + list(self.sets).index(part)
        options: dict[str, Any] = {"style": self.style, "size": self.size, "seed": own_seed, "audio": audio}
        return read_manifest(
            simulate(folder / str(own_seed), speakers=speakers, clips=clips, seconds=seconds, **options)
        )

    def classifier(self, seed: int, folder: Path, runs: int) -> FrozenClassifier:
        corpus = self.corpus("classifier", seed, folder, audio=False)
        windows = cut(corpus.recordings, Recording.prepared, OPENFACE)
        return measured(train_classifier(windows, corpus.labels().group, seed=seed, runs=runs))


PAPER = Conditions(
    style=0,
    size=0.275,
    sets={"generator": (4, 9, 295), "classifier": (4, 11, 295), "test": (2, 4, 295), "probe": (24, 1, 58)},
)
DEFAULT = Conditions(
    style=1,
    size=2,
    sets={
        "generator": (12, 4, 14.8),
        "classifier": (12, 4, 14.8),
        "test": (8, 4, 14.8),
        "probe": (24, 1, 58),
    },
)
"""The simulator's defaults, which the first report uses: many speakers, short clips and a large effect."""


def main() -> None:
    print("| Size | Frozen classifier on the test speakers' recordings |\n|---|---|")
    for size in SIZES:
        conditions = replace(PAPER, size=size)
        with tempfile.TemporaryDirectory() as folder:
            test = conditions.corpus("test", 0, Path(folder), audio=False)
            classifier = conditions.classifier(0, Path(folder), runs=3)
            score = classifier.score(cut(test.recordings, Recording.prepared, OPENFACE), test.labels().group)
        print(f"| {size} | {measured(score).accuracy.mean:.3f} |", flush=True)


if __name__ == "__main__":
    main()
