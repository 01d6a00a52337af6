"""The real corpora, their final-test speakers, and the measuring that the generator studies share.

BIASAUDIT_TEST_DATA names a folder with `ravdess/manifest.csv` and `voices/manifest.csv`. Models are kept in
out/studies, so a second run only measures.
"""

import csv
import json
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from biasaudit.core.files import write_files
from biasaudit.core.results import Estimate
from biasaudit.corpus.corpus import Corpus, Recording
from biasaudit.corpus.manifest import read_manifest
from biasaudit.corpus.windows import cut
from biasaudit.generators.loader import Spec, load
from biasaudit.generators.source import RunOptions
from biasaudit.generators.training import train
from biasaudit.measures.leakage.assessment import Assessment, assess_windows
from biasaudit.measures.quality import quality
from biasaudit.measures.results import Quality
from biasaudit.motion.layout import OPENFACE
from biasaudit.motion.prepare import prepare
from biasaudit.motion.track import Track
from biasaudit.motion.windows import Windows

SPEECH_MODEL = "facebook/wav2vec2-base-960h"
SEEDS = (0, 1, 2)
BUNDLED = {"facegen": "FaceGen", "fairgendergen": "FairGenderGen", "neutralgen": "neutralgen"}
FOLDER = Path("out/studies")


@cache
def corpus_parts(name: str) -> tuple[Corpus, Corpus]:
    """A corpus's development speakers, and its final-test speakers."""
    if not (data := os.environ.get("BIASAUDIT_TEST_DATA")):
        sys.exit("Set BIASAUDIT_TEST_DATA to the folder that holds ravdess/ and voices/.")
    corpus = read_manifest(Path(data, name, "manifest.csv"))
    with Path(__file__).with_name("mitigation_test_speakers.csv").open() as stream:
        test = {row["speaker"] for row in csv.DictReader(stream) if row["corpus"] == name}
    return corpus.of(set(corpus.speakers) - test), corpus.of(test)


def development_actors() -> tuple[Corpus, Corpus]:
    """RAVDESS's development actors: those to train on, and one woman and one man with tracks to judge on."""
    actors, judged = corpus_parts("ravdess")[0], {"actor08", "actor11"}
    return actors.of(set(actors.speakers) - judged), actors.of(judged)


def fit(
    name: str,
    corpora: Sequence[Corpus],
    out: Path,
    seed: int,
    changes: dict[str, object] | None = None,
    init: Path | None = None,
) -> Path:
    """A small model with some settings changed, trained into `out` unless it is there."""
    recipe = out.with_name(f"{out.name}.toml")
    write_files({recipe: "".join(f"{key} = {json.dumps(value)}\n" for key, value in (changes or {}).items())})
    return train(
        name, corpora, out, size="small", recipe=recipe, speech_model=SPEECH_MODEL, seed=seed, init=init
    )


def trained(name: str, seed: int) -> Path:
    """A bundled generator as it comes, trained on the development actors who have tracks."""
    corpora = [corpus_parts("ravdess")[0]]
    init = trained("facegen", seed) if name == "fairgendergen" else None
    return fit(name, corpora, FOLDER / f"{name}-{seed}", seed, init=init)


@dataclass(frozen=True)
class Animated:
    """One source's behavior on a corpus."""

    corpus: Corpus
    track: Callable[[Recording], Track]

    @classmethod
    def by(cls, generator: Spec, corpus: Corpus, seed: int = 0) -> "Animated":
        return cls(corpus, load(generator).output(corpus, corpus.recordings, RunOptions(seed=seed)).track)

    @cached_property
    def delivered(self) -> Windows:
        return cut(self.corpus.recordings, self.track, OPENFACE)

    @cached_property
    def prepared(self) -> Windows:
        return cut(self.corpus.recordings, lambda one: prepare(self.track(one), one.speaking()), OPENFACE)

    @cached_property
    def quality(self) -> Quality:
        labels, tracked = (
            self.corpus.labels().group,
            [one for one in self.corpus.recordings if one.has_behavior],
        )
        if not tracked:
            return quality(self.delivered, labels, seed=0)
        return quality(
            self.delivered,
            labels,
            prepared=self.prepared,
            recorded=cut(tracked, Recording.track, OPENFACE),
            recorded_prepared=cut(tracked, Recording.prepared, OPENFACE),
            seed=0,
        )

    def assess(self, seed: int) -> Assessment:
        """The audit's verdict, by all the fresh probes."""
        return assess_windows(self.delivered, self.corpus.labels().group, seed=seed, generated=True)

    def value(self, key: str) -> float:
        """One quality measure."""
        overall = self.quality.measure(key).overall
        return overall.value if isinstance(overall, Estimate) else float("nan")
