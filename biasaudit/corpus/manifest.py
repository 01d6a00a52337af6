"""The manifest: one row for each recording. Reading it checks every file that it names."""

import difflib
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pandas as pd

from biasaudit.core import cache, tables
from biasaudit.core.errors import InputError, listing, raise_problems
from biasaudit.core.files import file_digest, files_under
from biasaudit.core.frames import FRAME, read_table
from biasaudit.core.groups import MISSING
from biasaudit.core.parallel import each
from biasaudit.corpus import checks
from biasaudit.corpus.corpus import Corpus, in_order
from biasaudit.corpus.recording import AudioFacts, Recording, TrackFile
from biasaudit.motion.layout_files import LayoutLike, declare
from biasaudit.motion.meshes.vertices import read_neutral_face
from biasaudit.motion.timing import check_rate
from biasaudit.speech.intervals import read_speaking

AUDIO = {
    *(".wav", ".w64", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".aif", ".aiff", ".aifc", ".au", ".caf"),
    *(".m4a", ".m4b", ".aac", ".wma", ".amr", ".weba", ".wv", ".sph"),
}
"""The last row may not be readable. It is listed so that such a recording gets an error."""
SIMULATED = re.compile(r"sim\d+-\d{4,}-\d{3,}")
"""The simulator's names, which mark its audio as simulated without the manifest."""
FILES = ("behavior", "audio", "speaking", "neutral_face")
RESERVED = ("recording", "speaker", *FILES, "split", "fps", "face_id", "simulated")
OTHER_NAMES = {"behaviour": "behavior", "recording_id": "recording", "speaker_id": "speaker"}
MOST_RECORDINGS = 1_000_000


@dataclass(frozen=True)
class Row:
    """One line of a manifest."""

    place: str
    folder: Path
    recording: Recording
    """With its id, speaker, labels and split, and no files yet."""
    cells: Mapping[str, str]
    """The reserved columns that are filled."""


def read_manifest(
    path: Path | str | pd.DataFrame,
    *,
    layout: LayoutLike | None = None,
    fps: float | None = None,
    face: int | None = None,
    attributes: Sequence[str] = ("gender",),
    need_labels: bool = True,
) -> Corpus:
    """Read a corpus, or raise one error that lists all of its problems.

    `layout` serves the tracks that do not name their channels, `fps` those with no rate or timestamps that
    cannot be right, and `face` those with several faces. Each of the `attributes` must be a column with at
    most one label for each speaker. Gender may be absent from a bare folder of audio, and from a manifest
    without `need_labels`. In a DataFrame, paths start from the working directory.
    """
    declare(layout)
    check_rate(fps)
    table = read_table(path) if isinstance(path, pd.DataFrame) else None
    path = table.path if table else Path(path)
    if not table and (path / "manifest.csv").is_file():
        path /= "manifest.csv"
    if not (table or path.is_dir()):
        table = read_table(path, {*RESERVED, *OTHER_NAMES, "gender"})
    rows, problems = _read_rows(table) if table else (_folder_rows(path), [])
    listed = [row.recording for row in rows]
    named = [recording for recording in listed if recording.speaker]
    problems += checks.id_problems(listed)
    keys = tuple(map(tables.key, [attributes] if isinstance(attributes, str) else attributes))
    if not (table and need_labels):
        keys = checks.without_absent_gender(listed, keys)
    problems += checks.label_problems(named or listed, keys)
    problems += checks.split_problems(named)
    examined = each(partial(_examine, layout=layout, fps=fps, face=face), rows, "Checking recordings")
    recordings = [recording for recording, faults in examined if not faults]
    problems += [fault for _, faults in examined for fault in faults]
    raise_problems(
        str(path), problems + checks.copy_problems(recordings) + checks.layout_problems(recordings)
    )
    simulated = any(row.cells.get("simulated", "no").casefold() not in ("no", "false", "0") for row in rows)
    name = path.resolve().parent.name if path.stem.casefold() == "manifest" else path.resolve().stem
    return Corpus(in_order(recordings), name, simulated, keys)


def _folder_rows(folder: Path) -> list[Row]:
    """The rows of a bare folder of audio: each file is a speaker, or each subfolder where there are any."""
    found = (path.relative_to(folder) for path in files_under(folder) if path.suffix.casefold() in AUDIO)
    paths = [path for path in found if not any(part.startswith((".", "__MACOSX")) for part in path.parts)]
    if not paths:
        raise InputError(f"{folder} holds neither a manifest.csv nor audio. Give a manifest, or WAV files.")
    loose = [path.name for path in paths if len(path.parts) == 1]
    if 0 < len(loose) < len(paths):
        raise InputError(
            f"{folder} has audio in subfolders, each of which is a speaker, and beside them: "
            f"{listing(loose)}. Move each of those files into its speaker's subfolder."
        )
    rows = []
    for path in paths:
        name, speaker = path.with_suffix("").as_posix(), path.stem if loose else path.parts[0]
        cells = {"audio": path.as_posix(), "simulated": "yes" if SIMULATED.fullmatch(path.stem) else "no"}
        rows.append(Row(name, folder.absolute(), Recording(id=name, speaker=speaker, columns={}), cells))
    return rows


def _read_rows(table: tables.Table) -> tuple[list[Row], list[str]]:
    path = table.path
    cells = table.cells.rename(
        columns={old: new for old, new in OTHER_NAMES.items() if new not in table.cells}
    )
    names = list(cells.columns)
    absent = [name for name in ("recording", "speaker") if name not in names]
    if absent:
        raise InputError(
            f"{path} has no column {listing(absent)}; it has {listing(list(table.names.values()), 12)}. "
            "Its usual columns are recording, speaker, gender, behavior and audio."
        )
    if not 0 < len(cells) <= MOST_RECORDINGS:
        raise InputError(f"{path} lists {len(cells):,} recordings. List from 1 to {MOST_RECORDINGS:,}.")
    labels = [name for name in names if name not in RESERVED]
    unused = [name for name in (*FILES, "split") if name not in names]
    problems = [
        f"{path} has a column {name!r}, which looks like {close[0]!r} misspelt. Rename it."
        for name in labels
        if (close := difflib.get_close_matches(name, unused, n=1, cutoff=0.8))
    ]
    rows = []
    for line, values in zip(cells.index, cells.to_numpy().tolist(), strict=True):
        row = dict(zip(names, values, strict=True))
        filled = {name: row[name] for name in RESERVED if row.get(name, "").casefold() not in MISSING}
        columns = {name: row[name] for name in labels}
        split = filled.get("split", "").casefold() or None
        recording = Recording(id=row["recording"], speaker=row["speaker"], columns=columns, split=split)
        place = f"{path.name}, {'row' if path == FRAME else 'line'} {line}"
        rows.append(Row(place, path.absolute().parent, recording, filled))
    return rows, problems


def _examine(
    row: Row, layout: LayoutLike | None, fps: float | None, face: int | None
) -> tuple[Recording, list[str]]:
    """Read a row's files, which fills the cache, and list what is wrong with them."""
    problems = [f"{row.place}: {fault}" for fault in _cell_faults(row)]

    @contextmanager
    def noting() -> Iterator[None]:
        try:
            yield
        except InputError as error:
            problems.append(f"{row.place}: {error}")

    files = {}
    for column in FILES:
        if column in row.cells:
            with noting():
                files[column] = _locate(row, column)
    recording = row.recording
    if "neutral_face" in files:
        with noting():
            read_neutral_face(files["neutral_face"][0])
            recording = replace(recording, neutral_face=files["neutral_face"][0])
    if "audio" in files:
        with noting():
            recording = recording.with_audio(files["audio"][0], AudioFacts.of_file(*files["audio"]))
    if "behavior" in files:
        with noting():
            options = {"force_fps": _number(row, "fps"), "face": _number(row, "face_id")}
            options |= {"fps": fps, "fallback_face": face, "seconds": recording.seconds}
            recording = recording.with_track(TrackFile(*files["behavior"], options, layout))
    if "speaking" in files:
        with noting():
            recording = recording.with_speaking(read_speaking(files["speaking"][0], recording.frames or None))
    return recording, problems


def _cell_faults(row: Row) -> Iterator[str]:
    if not row.recording.id:
        yield "the recording has no id. Give it one."
    if not row.recording.speaker:
        yield "the speaker is blank. Give the speaker's id on every row."
    if row.recording.split not in (None, *checks.SPLITS):
        yield f"the split is {row.cells['split']!r}. Write one of {listing(checks.SPLITS)}, or nothing."


def _locate(row: Row, column: str) -> tuple[Path, str]:
    """The file that a cell names, and the hash of its content."""
    written = row.cells[column]
    path = row.folder / written.replace("\\", "/")
    try:
        if column == "behavior" and path.is_dir():  # Some tools write a folder for each take.
            inside = sorted(each for each in path.rglob("*") if each.suffix in (".npy", ".csv"))
            return path, cache.digest([(each.relative_to(path).parts, file_digest(each)) for each in inside])
        return path, file_digest(path)
    except (OSError, ValueError) as error:
        reason = "is missing" if isinstance(error, FileNotFoundError) else f"cannot be read ({error})"
        raise InputError(
            f"the {column} file {written!r} {reason}. Paths start from the manifest's folder."
        ) from error


def _number(row: Row, column: str) -> float | None:
    if column not in row.cells:
        return None
    try:
        return float(row.cells[column].replace(",", "."))
    except ValueError:
        raise InputError(f"{column} is {row.cells[column]!r}. Write a number, or leave it empty.") from None
