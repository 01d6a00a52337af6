"""Lip reading of lip-sync engines, and of spoiled copies of their motion, on real voices.

Run: python -m studies.lip_reading MANIFEST FOLDER... Each folder holds one engine's visemes for the corpus.
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from biasaudit.core.results import Estimate
from biasaudit.corpus.corpus import Corpus, Recording
from biasaudit.corpus.letters import sample_letters
from biasaudit.corpus.manifest import read_manifest
from biasaudit.corpus.windows import cut
from biasaudit.generators.folder import load_folder
from biasaudit.generators.source import RunOptions
from biasaudit.measures.lip_reading import VISEME_FOR_P
from biasaudit.measures.quality import lip_quality
from biasaudit.motion.track import Track
from biasaudit.speech.letters import Letters
from studies.record import record


def late(track: Track, recording: Recording) -> np.ndarray:
    return track.values[np.maximum(np.arange(len(track)) - 8, 0)]


def by_loudness(track: Track, recording: Recording) -> np.ndarray:
    opens = [channel.opens_mouth for channel in track.layout.channels]
    return np.outer(np.resize(recording.loudness(), len(track)), opens).astype(np.float32)


def never_closing(track: Track, recording: Recording) -> np.ndarray:
    return np.asarray(track.values * [channel.words != VISEME_FOR_P for channel in track.layout.channels])


def mismatched(track: Track, recording: Recording) -> np.ndarray:
    return track.values[::-1]


VERSIONS: dict[str, Callable[[Track, Recording], np.ndarray]] = {
    "As it is": lambda track, recording: track.values,
    "Opens with the loudness": by_loudness,
    "0.32 s late": late,
    "Without closures": never_closing,
    "Played backward": mismatched,
}


def rows(corpus: Corpus, letters: Letters, folder: Path) -> Iterator[str]:
    heard = [each for each in corpus.recordings if each.id in letters.recording]
    output = load_folder(folder).output(corpus, heard, RunOptions())
    for name, change in VERSIONS.items():
        tracks = {one: replace(output.track(one), values=change(output.track(one), one)) for one in heard}
        measures = lip_quality(cut(heard, tracks.__getitem__, output.layout), letters, {}, 0)
        yield f"| {folder.name} | {name} | {' | '.join(cell(each.overall) for each in measures)} |"


def cell(estimate: object) -> str:
    assert isinstance(estimate, Estimate) and estimate.interval
    return f"{estimate.value:z.2f} ({estimate.interval[0]:z.2f} to {estimate.interval[1]:z.2f})"


def main() -> None:
    corpus = read_manifest(Path(sys.argv[1]))
    letters = sample_letters(corpus.recordings, corpus.labels().group)
    assert isinstance(letters, Letters), letters
    table = ["| Engine | Its motion | Lip reading | Closures |", "|---|---|---|---|"]
    table += [row for folder in sys.argv[2:] for row in rows(corpus, letters, Path(folder))]
    record("lip_reading", "\n".join(table))


if __name__ == "__main__":
    main()
