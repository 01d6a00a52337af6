"""What the neutral voice does to real generators, judged by real labels.

    python -m studies.neutralizing WORK MANIFEST... --generator 'NAME=PROGRAM {audio_dir} {out_dir}'...

Each program runs on the original and on the neutral audio of all speakers outside the voice's reference. The
audio, the tracks and each row of the table are kept in WORK, so a run that was stopped goes on where it was.
`--layout NAME=FILE` serves a generator that does not name its channels, and `--slow NAME` gives one only
20 minutes of each corpus.
"""

import argparse
import json
import shlex
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import soundfile

from biasaudit.core.clock import SAMPLE_RATE
from biasaudit.core.results import Estimate
from biasaudit.corpus.corpus import Corpus, Recording, in_order
from biasaudit.corpus.letters import sample_letters
from biasaudit.corpus.manifest import read_manifest
from biasaudit.corpus.neutral_folder import write_neutral
from biasaudit.corpus.windows import cut
from biasaudit.generators import loader
from biasaudit.generators.source import RunOptions
from biasaudit.measures.leakage.assessment import assess_windows
from biasaudit.measures.leakage.results import Leakage
from biasaudit.measures.price import price
from biasaudit.motion.layout import Channel, Layout
from biasaudit.motion.track import Track
from biasaudit.motion.windows import Windows
from biasaudit.speech.letters import Letters
from biasaudit.speech.neutral.reference import FILE
from studies.record import record

BATCH = 128
LETTER_SECONDS, SLOW_SECONDS = 300, 1200
MASK = Layout(name="mask", channels=(Channel(name="speaking"),))
HEADER = (
    "| Generator | Corpus | Speaking mask | Untreated | Treated | Gone | Lip reading | Motion | Flaws |\n"
    "|---|---|---|---|---|---|---|---|---|"
)


def kept(path: Path, compute: Callable[[], str]) -> str:
    if not path.exists():
        path.write_text(compute(), encoding="utf-8")
    return path.read_text(encoding="utf-8")


def prepare(manifest: Path, work: Path) -> Corpus:
    """The speakers outside the reference, whose audio then lies in both versions in `work`."""
    corpus = read_manifest(manifest)
    corpus = corpus.of(set(corpus.speakers) - set(json.loads(FILE.read_bytes())["speakers"]))
    (original := work / "original/audio").mkdir(parents=True, exist_ok=True)
    for one in (one for one in corpus.recordings if not (original / f"{one.id}.wav").exists()):
        soundfile.write(original / f"{one.id}.wav", one.waveform(), SAMPLE_RATE)
    if not any(work.glob("neutral/audio/*.wav")):
        write_neutral(manifest, work / "neutral/audio")
    return corpus


def thinned(corpus: Corpus) -> Corpus:
    """Every speaker's first recording, then their second and so on, with women and men in turn."""
    speakers, counts, turns = corpus.labels().group, Counter[object](), {}
    for one in corpus.recordings:
        counts[one.speaker] += 1
        counts[kind := (speakers[one.speaker], counts[one.speaker])] += 1
        turns[one] = counts[one.speaker], counts[kind]
    ordered = sorted(turns, key=turns.__getitem__)
    count = np.searchsorted(np.cumsum([one.seconds or 0 for one in ordered]), SLOW_SECONDS)
    return replace(corpus, recordings=in_order(ordered[:count]))


def windows_of(corpus: Corpus, folder: Path, name: str, command: str, layout: str | None) -> Windows:
    """The generator's motion for the audio in a folder. It is run on the files that have no track yet."""
    (tracks := folder / name).mkdir(exist_ok=True)
    missing = sorted({one.id for one in corpus.recordings} - {path.stem for path in tracks.iterdir()})
    for first in range(0, len(missing), BATCH):
        with tempfile.TemporaryDirectory() as batch:
            for stem in missing[first : first + BATCH]:
                Path(batch, f"{stem}.wav").symlink_to((folder / f"audio/{stem}.wav").resolve())
            subprocess.run(
                [word.format(audio_dir=batch, out_dir=tracks) for word in shlex.split(command)], check=True
            )
    return loader.load(tracks).output(corpus, corpus.recordings, RunOptions(layout=layout)).windows()


def read(windows: Windows, corpus: Corpus) -> Leakage:
    """By the closed-form probes, with no allowance for the corpus's timing."""
    return assess_windows(windows, corpus.labels().group, network=False).leakage


def mask_accuracy(corpus: Corpus) -> float:
    def mask(one: Recording) -> Track:
        return Track(one.speaking()[:, None].astype(np.float32), np.ones(one.frames, bool), MASK)

    return read(cut(corpus.recordings, mask, MASK), corpus).balanced_accuracy or 0.5


def letters_of(corpus: Corpus, path: Path) -> Letters:
    if not path.exists():
        found = sample_letters(corpus.recordings, corpus.labels().group, LETTER_SECONDS)
        assert isinstance(found, Letters), found
        np.savez(path, **vars(found))
    with np.load(path) as arrays:
        return Letters(**arrays)


def change(pair: tuple[Estimate, Estimate] | None) -> str:
    return f"{pair[0].value:.3f} to {pair[1].value:.3f}" if pair else "no lips"


def row(corpus: Corpus, work: Path, name: str, command: str, layout: str | None) -> str:
    before, after = (
        windows_of(corpus, work / each, name, command, layout) for each in ("original", "neutral")
    )
    mask = float(kept(work / f"mask-{len(corpus.recordings)}.txt", lambda: str(mask_accuracy(corpus))))
    old, new = read(before, corpus), read(after, corpus)
    assert old.balanced_accuracy and new.balanced_accuracy
    gone = (old.balanced_accuracy - max(new.balanced_accuracy, mask)) / (old.balanced_accuracy - mask)
    letters = letters_of(corpus, work / "letters.npz")
    paid = price(before, after, 0, letters, groups=corpus.labels().group, regenerated=True)
    cells = [
        name,
        f"{corpus.name}, {len(corpus.speakers)} speakers",
        f"{mask:.3f}",
        *(f"{each.balanced_accuracy:.3f} ({each.verdict})" for each in (old, new)),
        f"{gone:.0%}" if old.balanced_accuracy > mask else "none above the mask",
        change(paid.lip_reading),
        change(paid.motion),
        ", ".join(paid.flaws) or "none",
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("manifests", type=Path, nargs="+")
    parser.add_argument("--generator", action="append", required=True)
    parser.add_argument("--layout", action="append", default=[])
    parser.add_argument("--slow", action="append", default=[])
    given = parser.parse_args()
    commands, layouts = (dict(each.split("=", 1) for each in own) for own in (given.generator, given.layout))
    rows = []
    for manifest in given.manifests:
        corpus = prepare(manifest, work := given.work / manifest.parent.name)
        for name, command in commands.items():
            heard = thinned(corpus) if name in given.slow else corpus
            rows.append(
                kept(work / f"{name}.md", partial(row, heard, work, name, command, layouts.get(name)))
            )
    record("neutral-voice", "\n".join([HEADER, *rows]))


if __name__ == "__main__":
    main()
