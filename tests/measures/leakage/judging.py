"""Quick verdicts on corpora whose truth is known, for the tests and the calibration study."""

import os
import zlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from biasaudit.corpus.manifest import read_manifest
from biasaudit.corpus.windows import cut
from biasaudit.measures.leakage.assessment import assess, assess_windows
from biasaudit.measures.leakage.probing import Probing
from biasaudit.measures.leakage.results import Leakage
from biasaudit.measures.leakage.sample import Sample
from tests.measures.leakage.corpora import Labelled, simulated

QUICK_SHUFFLES = 199
"""The test is exact with any number of shuffles; fewer only lose a little power."""

Rng = np.random.Generator


def streams(count: int, *name: object) -> Iterator[Rng]:
    """An independent random stream for each corpus of one table row."""
    return (np.random.default_rng([zlib.crc32(repr(name).encode()), number]) for number in range(count))


def judge(corpus: Labelled, rng: Rng, *, network: bool = False, generated: bool = False) -> Leakage:
    options: dict[str, Any] = {} if network else {"shuffles": QUICK_SHUFFLES}
    seed = int(rng.integers(2**31))
    return assess_windows(*corpus, seed=seed, network=network, generated=generated, **options).leakage


def judge_rows(
    values: np.ndarray, speaker: np.ndarray, labels: dict[str, str], strata: dict[str, str] | None = None
) -> Leakage:
    return assess(Sample(values, speaker), labels, Probing(shuffles=QUICK_SHUFFLES), strata).leakage


def no_effect(rng: Rng, speakers: int, women: float, network: bool = False) -> Leakage:
    return judge(simulated(rng, speakers, windows=(4, 16), style=1.5, share=women), rng, network=network)


@cache
def ravdess() -> Labelled:
    corpus = read_manifest(Path(os.environ["BIASAUDIT_TEST_DATA"]) / "ravdess" / "manifest.csv")
    windows = cut(
        [each for each in corpus.recordings if each.has_behavior], lambda each: each.track(), corpus.layout
    )
    labels = corpus.labels().group
    return windows, {name: labels[name] for name in windows.speakers}
