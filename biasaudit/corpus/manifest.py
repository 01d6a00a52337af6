"""The manifest: one row for each recording. Reading it checks every file that it names."""

import difflib
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pandas as pd

from biasaudit.core import cache, label_table, tables
from biasaudit.core.errors import InputError, listing, raise_problems
from biasaudit.core.files import file_digest, files_under
from biasaudit.core.frames import FRAME, read_table
from biasaudit.core.groups import MISSING
from biasaudit.core.parallel import each
from biasaudit.core.progress import log
from biasaudit.core.results import Note
from biasaudit.corpus import checks, common_voice, standard_voices
from biasaudit.corpus.capping import capped, shortlisted
from biasaudit.corpus.corpus import Corpus, StandardPanel, in_order
from biasaudit.corpus.recording import AudioFacts, Recording, TrackFile
from biasaudit.motion.layout_files import LayoutLike, declare
from biasaudit.motion.meshes.vertices import read_neutral_face
from biasaudit.motion.timing import check_rate
from biasaudit.speech.intervals import read_speaking

AUDIO = {
    *(".wav", ".w64", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".aif", ".aiff", ".aifc", ".au", ".caf"),
    *(".m4a", ".m4b"),
    *(".aac", ".wma", ".amr", ".weba", ".wv", ".sph"),
}
"""The last row may not be readable. It is listed so that such a recording gets an error."""
SIMULATED = re.compile(r"sim\d+-\d{4,}-\d{3,}")
"""The simulator's names, which mark its audio as simulated without the manifest."""
FILES = ("behavior", "audio", "speaking", "neutral_face")
RESERVED = ("recording", "speaker", *FILES, "split", "fps", "face_id", "simulated")
OTHER_NAMES = {"behaviour": "behavior", "recording_id": "recording", "speaker_id": "speaker"}
MANIFESTS = ("manifest.csv", "validated.tsv")
"""What a folder is searched for. The second is Common Voice's."""
MOST_RECORDINGS = 5_000_000
EDITED_PANEL = "This corpus began as the standard voices but was changed, so it does not compare with them."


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
    labels: Path | str | pd.DataFrame | None = None,
    layout: LayoutLike | None = None,
    fps: float | None = None,
    face: int | None = None,
    attributes: Sequence[str] = ("gender",),
    need_labels: bool = True,
    max_minutes: float | None = None,
) -> Corpus:
    """Read a corpus, or raise one error that lists all of its problems.

    Args:
        path: A manifest, its folder, or a bare folder of audio. In a DataFrame, paths start from the
            working directory.
        labels: A table with a row for each speaker, whose columns are added as labels.
        layout: For tracks that do not name their channels.
        fps: For tracks with no rate, or with timestamps that cannot be right.
        face: For tracks with several faces.
        attributes: Columns that must have at most one label for each speaker.
        need_labels: Whether a manifest must have gender. A bare folder never must.
        max_minutes: Take only this much audio, evenly from the speakers.
    """
    declare(layout)
    check_rate(fps)
    table = read_table(path) if isinstance(path, pd.DataFrame) else None
    path = table.path if table else Path(path)
    if not table:
        path = next((path / name for name in MANIFESTS if (path / name).is_file()), path)
    if not (table or path.is_dir()):
        table = read_table(path, {*RESERVED, *OTHER_NAMES, *common_voice.MARKS, "gender"})
    keys = tuple(map(tables.key, [attributes] if isinstance(attributes, str) else attributes))
    rows, problems, notes = _read_rows(table, keys) if table else (_folder_rows(path), [], [])
    if labels is not None:
        rows, unmatched = _labelled(rows, labels, keys)
        notes += unmatched
    listed = [row.recording for row in rows]
    named = [recording for recording in listed if recording.speaker]
    problems += checks.id_problems(listed)
    if labels is None and not (table and need_labels):
        keys = checks.without_absent_gender(listed, keys)
    problems += checks.label_problems(named or listed, keys)
    problems += checks.split_problems(named)
    simulated = any(row.cells.get("simulated", "no").casefold() not in ("no", "false", "0") for row in rows)
    name = path.resolve().parent.name if path.stem.casefold() == "manifest" else path.resolve().stem
    corpus = Corpus(tuple(listed), name, simulated, keys)
    if max_minutes is not None:
        raise_problems(str(path), problems)
        corpus, by_id = shortlisted(corpus, max_minutes), {row.recording.id: row for row in rows}
        rows = [replace(by_id[one.id], recording=one) for one in corpus.recordings]
    examined = each(partial(_examine, layout=layout, fps=fps, face=face), rows, "Checking recordings")
    recordings = [recording for recording, faults in examined if not faults]
    problems += [fault for _, faults in examined for fault in faults]
    raise_problems(
        str(path), problems + checks.copy_problems(recordings) + checks.layout_problems(recordings)
    )
    panel = None
    if path.name == "manifest.csv" and (path.parent / standard_voices.MARKER).is_file():
        if labels is None and (version := standard_voices.version_in(path.parent)):
            panel = None if corpus.beyond_cap else StandardPanel(version, in_order(recordings))
        else:
            notes.append(Note(code="edited-panel", text=EDITED_PANEL, count=len(recordings)))
    for note in notes:
        log.warning("%s", note.text)
    corpus = replace(corpus, recordings=in_order(recordings), reading_notes=tuple(notes), panel=panel)
    return corpus if max_minutes is None else capped(corpus, max_minutes)


def _labelled(
    rows: Sequence[Row], labels: Path | str | pd.DataFrame, attributes: Sequence[str]
) -> tuple[list[Row], list[Note]]:
    """The rows with their speakers' labels from a table, and a note on each side's unmatched speakers."""
    joined = label_table.join(labels, {row.recording.speaker for row in rows}, attributes)
    if twice := sorted(joined.columns.keys() & rows[0].recording.columns.keys()):
        raise InputError(f"Both the manifest and the table of labels have {listing(twice)}. Keep it in one.")

    def with_labels(one: Recording) -> Recording:
        added = {name: column[one.speaker] for name, column in joined.columns.items()}
        return replace(one, columns={**one.columns, **added})

    counts = {
        "speakers-without-row": ("Speakers who have no row in the table of labels", len(joined.without_row)),
        "rows-without-speaker": ("Rows of the table of labels that name no speaker here", joined.unused_rows),
    }
    notes = [Note(code=code, text=f"{text}: {n:,}.", count=n) for code, (text, n) in counts.items() if n]
    return [replace(row, recording=with_labels(row.recording)) for row in rows], notes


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


def _read_rows(table: tables.Table, attributes: Sequence[str]) -> tuple[list[Row], list[str], list[Note]]:
    path, folder, notes = table.path, table.path.absolute().parent, list[Note]()
    cells = table.cells.rename(
        columns={old: new for old, new in OTHER_NAMES.items() if new not in table.cells}
    )
    if "speaker" not in cells and set(common_voice.MARKS) <= set(cells.columns):
        cells, notes = common_voice.as_manifest(cells, attributes)
    names = list(cells.columns)
    absent = [name for name in ("recording", "speaker") if name not in names]
    if absent:
        raise InputError(
            f"{path} has no column {listing(absent)}; it has {listing(list(table.names.values()), 12)}. "
            "A manifest's usual columns are recording, speaker, gender, behavior and audio. A table of "
            "speakers can label a folder of audio: --corpus FOLDER --labels TABLE."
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
        rows.append(Row(place, folder, recording, filled))
    return rows, problems, notes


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
