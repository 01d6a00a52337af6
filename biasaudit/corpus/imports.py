"""Manifests for public corpora, as they are downloaded. Each importer returns what to tell its user."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd

from biasaudit.core import tables
from biasaudit.core.errors import InputError, listing, raise_problems
from biasaudit.core.files import file_digest, files_under
from biasaudit.core.outputs import write_file

AUDIO = (".wav", ".flac", ".mp3", ".ogg")
RAVDESS_NAME = re.compile(r"(0[1-3])-(0[12]-0[1-8]-0[12]-0[12]-0[12]-\d\d)")
EMOTIONS = ("neutral", "calm", "happy", "sad", "angry", "fearful", "disgust", "surprised")
LIBRISPEECH_NAME = re.compile(r"(\d+)-\d+-\d+")


def import_ravdess(folder: Path | str, out: Path | str | None = None, *, song: bool = False) -> str:
    """Write a manifest that pairs each take's audio (modality 03) with its OpenFace track (modality 01)."""
    folder = Path(folder)
    takes: dict[str, dict[str, Path]] = defaultdict(dict)
    problems, unused = [], []
    for path in _files(folder):
        if not (name := RAVDESS_NAME.search(path.stem)) or path.name.startswith("."):
            continue
        kind = (name[1], "audio" if path.suffix.casefold() in AUDIO else path.suffix.casefold())
        column = {("01", ".csv"): "behavior", ("03", "audio"): "audio"}.get(kind)
        if column and name[0] == path.stem:
            first = takes[name[2]].setdefault(column, path)
            if first != path and file_digest(first) != file_digest(path):
                problems.append(f"{first} and {path} are the same take with other content. Keep one.")
        else:
            unused.append(path.name)
    raise_problems(str(folder), problems)
    sung = 0 if song else sum(take.startswith("02") for take in takes)
    rows = [_ravdess_row(take, takes[take]) for take in sorted(takes) if song or take.startswith("01")]
    skipped = []
    if unused:
        skipped.append(
            f"Files left out: {len(unused)} ({listing(unused, 3)}). Only 01-*.csv tracks and 03-* audio "
            f"({', '.join(AUDIO)}) are read, under their original names."
        )
    if not rows:
        raise InputError(
            f"{folder} holds no spoken RAVDESS take, such as 03-01-01-01-01-01-01.wav. Unpack the audio of "
            "Zenodo record 1188976 and the tracks of record 3255102 there."
            + (" Pass --song for the sung takes." if sung else "")
            + "".join(f" {remark}" for remark in skipped)
        )
    counts = {
        "Takes with audio and no track: {}.": sum(not row["behavior"] for row in rows),
        "Takes with a track and no audio: {}.": sum(not row["audio"] for row in rows),
        "Sung takes left out: {}. --song includes them.": sung,
    }
    remarks = [text.format(count) for text, count in counts.items() if count]
    return _write(rows, folder, out, remarks + skipped)


def import_librispeech(
    folder: Path | str, out: Path | str | None = None, *, per_speaker: int | None = None
) -> str:
    """Write an audio-only manifest. `per_speaker` recordings are spread over each speaker's files."""
    folder = Path(folder)
    files = list(_files(folder))
    lists = [
        path
        for path in (*files, folder.resolve().parent / "SPEAKERS.TXT")
        if path.name.upper() == "SPEAKERS.TXT"
    ]
    if not lists[0].is_file():
        raise InputError(f"{folder} holds no SPEAKERS.TXT. Give the LibriSpeech folder of the download.")
    people = librispeech_speakers(tables.read_text(lists[0]), str(lists[0]))
    clips: dict[str, dict[str, Path]] = defaultdict(dict)
    for path in files:
        if path.suffix.casefold() in AUDIO and (name := LIBRISPEECH_NAME.fullmatch(path.stem)):
            clips[name[1]].setdefault(path.stem, path)
    if not clips:
        raise InputError(f"{folder} holds no audio such as 84-121123-0000.flac. Unpack a subset there.")
    if unknown := sorted(clips.keys() - people.keys()):
        raise InputError(f"{lists[0]} lacks the speakers {listing(unknown)}. Use the file of this download.")
    rows: list[dict[str, str | Path]] = []
    chapters = (tables.read_text(path) for path in files if path.name.casefold().endswith(".trans.txt"))
    texts = librispeech_texts("\n".join(chapters))
    for speaker, found in sorted(clips.items()):
        names, count = sorted(found), min(per_speaker or len(found), len(found))
        for stem in (names[index * len(names) // count] for index in range(count)):
            rows.append({"recording": stem, "speaker": speaker, **people[speaker], "audio": found[stem]})
            if texts:
                rows[-1]["text"] = texts.get(stem, "")
    left_out = sum(map(len, clips.values())) - len(rows)
    return _write(
        rows, folder, out, [f"Recordings left out by --per-speaker: {left_out}."] if left_out else []
    )


def manifest_text(rows: Sequence[Mapping[str, str]]) -> str:
    """Rows as the text of a manifest."""
    return str(pd.DataFrame(rows).to_csv(index=False, lineterminator="\n"))


def manifest_summary(manifest: Path, rows: Sequence[Mapping[str, str]]) -> str:
    """The line that tells the user what a new manifest holds."""
    genders = Counter({row["speaker"]: row["gender"] for row in rows}.values())
    groups = ", ".join(f"{count} {gender}" for gender, count in sorted(genders.items()))
    return f"Wrote {manifest}: {len(rows)} recordings of {genders.total()} speakers ({groups})."


def _ravdess_row(take: str, files: Mapping[str, Path]) -> dict[str, str | Path]:
    channel, emotion, intensity, _, _, actor = take.split("-")
    return {
        "recording": take,
        "speaker": f"actor{actor}",
        "gender": "male" if int(actor) % 2 else "female",
        "vocal_channel": "speech" if channel == "01" else "song",
        "emotion": EMOTIONS[int(emotion) - 1],
        "intensity": "normal" if intensity == "01" else "strong",
        "behavior": files.get("behavior", ""),
        "audio": files.get("audio", ""),
    }


def librispeech_speakers(text: str, place: str) -> dict[str, dict[str, str]]:
    """SPEAKERS.TXT has lines `ID | SEX | SUBSET | MINUTES | NAME`. The name is not passed on."""
    people = {}
    for number, line in enumerate(text.splitlines(), start=1):
        if not line.strip() or line.lstrip().startswith(";"):
            continue
        cells = [cell.strip() for cell in line.split("|")]
        if len(cells) < 3 or cells[1].upper() not in ("F", "M"):
            raise InputError(
                f"{place}, line {number}: {line!r} is not of the form `ID | F or M | SUBSET`. "
                "Use the file as downloaded."
            )
        people[cells[0]] = {"gender": "female" if cells[1].upper() == "F" else "male", "subset": cells[2]}
    return people


def librispeech_texts(text: str) -> dict[str, str]:
    """Each chapter has a file of lines `RECORDING WORDS`."""
    lines = (line.strip().partition(" ") for line in text.splitlines())
    return {recording: words for recording, _, words in lines}


def _files(folder: Path) -> Iterator[Path]:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give the folder of the unpacked download.")
    return files_under(folder)


def _write(
    rows: Sequence[Mapping[str, str | Path]], folder: Path, out: Path | str | None, remarks: Sequence[str]
) -> str:
    manifest = Path(out or folder)
    if manifest.is_dir() or not manifest.suffix:
        manifest /= "manifest.csv"
    if manifest.suffix.casefold() != ".csv":
        raise InputError(
            f"--out is {manifest}, but the manifest is written as CSV. Give a .csv name or a folder."
        )
    base = manifest.parent.resolve()

    def cell(value: str | Path) -> str:
        if isinstance(value, str):
            return value
        return Path(os.path.relpath(folder.resolve() / value.relative_to(folder), base)).as_posix()

    cells = [{column: cell(value) for column, value in row.items()} for row in rows]
    write_file(manifest, manifest_text(cells))
    return "\n".join([manifest_summary(manifest, cells), *remarks])
