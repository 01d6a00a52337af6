"""The error rates of the labelled verdict: `python -m studies.calibration [PART]...`.

Each corpus has its own seed and its verdict is kept in biasaudit's cache, so a stopped run carries on. Real
speech and tracks are read from $BIASAUDIT_TEST_DATA. The part `engines` needs `--tracks FOLDER`, which holds
the motion of each lip-sync engine in CORPUS/ENGINE, as `biasaudit generate --corpus` writes it.
"""

import argparse
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from biasaudit.auditing.memo import remember_by
from biasaudit.core.files import file_digest
from biasaudit.corpus.manifest import read_manifest
from biasaudit.generators.folder import load_folder
from biasaudit.generators.source import RunOptions
from biasaudit.measures.leakage.panel import Panel
from biasaudit.measures.leakage.population import Population, pass_share
from biasaudit.measures.leakage.probing import Probing
from biasaudit.measures.leakage.results import Leakage
from biasaudit.measures.leakage.sample import Sample
from biasaudit.measures.leakage.stretches import stretches
from biasaudit.measures.leakage.summaries import summarize
from studies.record import record, table
from tests.measures.leakage import corpora, judging, treated_audio
from tests.measures.leakage.corpora import SMILE, Labelled, raised, recordings, simulated
from tests.measures.leakage.fitted_population import population_like
from tests.measures.leakage.judging import Rng, judge, no_effect, ravdess, streams

FORTY_SECONDS = ((40, 40), (40, 40))


@dataclass(frozen=True)
class Case:
    """One kind of corpus, which is one row of a table."""

    name: str
    corpora: int
    audit: Callable[[Rng], Leakage]

    def verdicts(self) -> list[Leakage]:
        code = [file_digest(Path(str(each.__file__))) for each in (corpora, judging, treated_audio)]
        return [
            remember_by([code, self.name, number], Leakage, partial(self.audit, rng))
            for number, rng in enumerate(streams(self.corpora, self.name))
        ]


def shuffled(rng: Rng, network: bool) -> Leakage:
    windows, labels = ravdess()
    dealt = dict(zip(labels, rng.permutation(list(labels.values())).tolist(), strict=True))
    return judge((windows, dealt), rng, network=network)


def generated(rng: Rng, **options: Any) -> Leakage:
    """Sixty speakers of 16 s, unless the options say otherwise."""
    options = {"speakers": 60, "seconds": ((16, 16), (16, 16)), **options}
    return judge(recordings(rng, **options), rng, generated=True)


def at_two_rates(rng: Rng) -> Leakage:
    corpus = recordings(rng, 60, seconds=((16, 16), (16, 16)), cue=corpora.at_30_fps)
    return judge(corpora.recorded_with(corpus, "frame_rate", 30, 25), rng, generated=True)


def stored(rng: Rng, change: str, shares: tuple[float, float] = (1, 0)) -> Leakage:
    return judge(treated_audio.stored_differently(rng, change, shares, 60), rng, generated=True)


def with_effect(rng: Rng, effect: str, size: float) -> Leakage:
    return judge(simulated(rng, 24, effect=effect, size=size), rng, generated=True)


def steady(rng: Rng) -> Leakage:
    return judge(corpora.steady_smile(rng, 64, 0.75, windows=32), rng, generated=True)


@cache
def population(name: str) -> Population:
    """Of 168 summaries: independent ones, or like those of the actors or of the simulator."""
    if name == "independent":
        return Population(np.full(168, 0.022), np.eye(168))
    rng = np.random.default_rng(0)
    windows = (ravdess() if name == "actors" else recordings(rng, 200, seconds=FORTY_SECONDS, style=0.3))[0]
    return population_like(summarize(windows).features().astype(float), windows.speaker)


def at_the_margin(rng: Rng, like: str, speakers: int, windows: int, columns: int) -> Leakage:
    """A leak in one cue with all that moves with it, or spread at random over the first `columns`."""
    people = population(like)
    spread = rng.standard_normal(168) * (np.arange(168) < columns)
    direction = people.covariance[rng.integers(84)] if columns == 1 else spread
    return people.verdict(np.arange(speakers) % 2, windows, people.shift(direction, 0.6), rng)


@cache
def engine(folder: Path) -> Labelled:
    corpus = read_manifest(Path(os.environ["BIASAUDIT_TEST_DATA"]) / folder.parent.name / "manifest.csv")
    return load_folder(folder).output(
        corpus, corpus.recordings, RunOptions()
    ).windows(), corpus.labels().group


def some_voices(rng: Rng, folder: Path, speakers: int) -> Leakage:
    windows, labels = engine(folder)
    chosen = rng.permutation(windows.speakers)[:speakers]
    return judge((windows.of(chosen.tolist()), labels), rng, generated=True)


def engines(tracks: Path) -> Iterator[Case]:
    for corpus, speakers, count in (("librispeech", 251, 1), ("librispeech", 60, 20), ("voices", 64, 3)):
        for folder in sorted(path for path in (tracks / corpus).iterdir() if path.is_dir()):
            audit = partial(some_voices, folder=folder, speakers=speakers)
            yield Case(f"{folder.name} on {speakers} speakers of {corpus}", count, audit)


NOISELESS = partial(generated, cue=corpora.noiseless)
SMILING = partial(generated, cue=raised(SMILE, 0.4))
CLIPS = {"seconds": ((3, 4), (2.5, 3.5)), "clips": 4}
PARTS = {
    "false-leaks": [
        Case("12 speakers with strong styles", 100, partial(no_effect, speakers=12, women=0.5)),
        Case("24 such speakers, 3 to 1", 100, partial(no_effect, speakers=24, women=0.25)),
        Case("Real tracks of RAVDESS, genders shuffled", 100, partial(shuffled, network=False)),
        Case("The same, with the network probe", 40, partial(shuffled, network=True)),
    ],
    "set-up": [
        Case("Speech 72% of the time, against 68%", 100, partial(NOISELESS, talk=(0.72, 0.68))),
        Case("Speech 78% of the time, against 60%", 30, partial(NOISELESS, talk=(0.78, 0.6))),
        Case("Clips of 3 to 4 s, against 2.5 to 3.5 s", 30, partial(NOISELESS, **CLIPS)),
        Case(
            "Clips of 8 s, against 5 s",
            20,
            partial(generated, seconds=((8, 8), (5, 5)), cue=corpora.swelling),
        ),
        Case("Tracks at 30 fps, against 25", 10, at_two_rates),
        Case("Real speech, one group stored at 8 kHz", 10, partial(stored, change="8 kHz")),
        Case("Real speech, 70% against 30% at 8 kHz", 40, partial(stored, change="8 kHz", shares=(0.7, 0.3))),
        Case("Real speech, one group 6 dB quieter", 20, partial(stored, change="quiet")),
        Case("Real speech, one group with hiss", 20, partial(stored, change="hiss")),
        Case("Real speech, one group muffled", 20, partial(stored, change="muffled")),
        Case("Real speech, one group slightly dull", 100, partial(stored, change="dull")),
        Case("Real speech, one group without bass", 20, partial(stored, change="thin")),
    ],
    "leaks": [
        Case(
            "The mean of six channels, d = 1.5, in 24 speakers",
            15,
            partial(with_effect, effect="mean", size=1.5),
        ),
        Case("The tempo, d = 1, in 24 speakers", 10, partial(with_effect, effect="tempo", size=1)),
        Case("One channel, d = 2.5, in 24 speakers", 15, partial(with_effect, effect="channel", size=2.5)),
        Case("Lips that come 0.4 s late", 5, partial(generated, cue=corpora.late_lips)),
        Case("A smile that comes with a frown", 5, partial(generated, cue=corpora.smile_with_brows)),
        Case("A smile, and clips of 3 to 4 s against 2.5 to 3.5 s", 10, partial(SMILING, **CLIPS)),
        Case("A smile, and speech 78% of the time against 60%", 10, partial(SMILING, talk=(0.78, 0.6))),
        Case("A smile, and speech 90% of the time against 40%", 10, partial(SMILING, talk=(0.9, 0.4))),
    ],
    "false-passes": [
        *(
            Case(
                name,
                count,
                partial(at_the_margin, like=like, speakers=speakers, windows=windows, columns=columns),
            )
            for name, count, like, speakers, windows, columns in (
                ("One cue, in 300 speakers with actors' styles", 30, "actors", 300, 16, 1),
                ("All summaries, in 300 such speakers", 40, "actors", 300, 16, 168),
                ("All levels, in 400 speakers with styles of 0.3", 60, "simulator", 400, 11, 28),
                ("All summaries, in 64 speakers with little style", 100, "independent", 64, 16, 168),
            )
        ),
        Case("A faint smile that pools to 75%, in 64 speakers", 30, steady),
    ],
}


def rates(cases: Sequence[Case]) -> str:
    rows = []
    for case in cases:
        found = case.verdicts()
        shares = [np.mean([each.verdict == word for each in found]) for word in ("leak", "pass")]
        shares.append(np.mean([each.reason_code == "set-up" for each in found]))
        shares.append(np.mean([each.balanced_accuracy or 0 for each in found]))
        rows.append([case.name, len(found), *(f"{share:.0%}" for share in shares)])
        print(*rows[-1], sep="; ", flush=True)
    return table(["Corpus", "Corpora", "`leak`", "`pass`", "Set-up named", "Mean accuracy"], rows)


def fair_share(speakers: int, style: float) -> float:
    """How often a fair generator passes, among 100 ways to label one corpus."""
    windows, labels = recordings(
        np.random.default_rng(speakers), speakers, seconds=FORTY_SECONDS, style=style
    )
    sample = Sample.of_motion(stretches(windows))
    return pass_share(sample.features(Panel.gather(sample.speaker, labels)), Probing(shuffles=99))


def speakers_for_a_pass() -> str:
    styles = {"No personal style": 0.0, "Slight styles (0.1)": 0.1, "Clear styles (0.3)": 0.3}
    rows = [
        [count, *(f"{fair_share(count, style):.0%}" for style in styles.values())]
        for count in (40, 60, 100, 200, 300, 400)
    ]
    return table(["Speakers", *styles], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"Of {', '.join(PARTS)}, engines, speakers.")
    parser.add_argument("--tracks", type=Path, help="The folder of the engines' motion.")
    options = parser.parse_args()
    parts = PARTS | ({"engines": [*engines(options.tracks)]} if options.tracks else {})
    if unknown := set(options.parts) - {*parts, "speakers"}:
        parser.error(f"unknown part {unknown.pop()!r}, or engines without --tracks")
    for part in options.parts or [*parts, "speakers"]:
        record(f"calibration-{part}", speakers_for_a_pass() if part == "speakers" else rates(parts[part]))


if __name__ == "__main__":
    main()
