"""From a folder of videos to tracks, audio and a manifest."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event
from time import monotonic
from typing import Literal

import numpy as np
from pydantic import ValidationError

from biasaudit.core.clock import SAMPLE_RATE
from biasaudit.core.errors import InputError, listing, raise_problems
from biasaudit.core.files import file_digest, write_files
from biasaudit.core.frames import read_table
from biasaudit.core.outputs import check_file, check_folder, write_folder
from biasaudit.core.parallel import workers
from biasaudit.core.progress import LONG_SECONDS, duration, log, steps
from biasaudit.core.results import Frozen
from biasaudit.corpus.imports import _files, manifest_text
from biasaudit.corpus.videos.decoding import SUFFIXES, Picture, Unusable, read_pictures, read_sound
from biasaudit.corpus.videos.tracking import Tracker, find_tracker, track_text
from biasaudit.motion.timing import RATES
from biasaudit.speech.audio import wav_bytes

COLUMNS = ("recording", "speaker", "gender", "behavior", "audio", "face_id")
RECORDS = ".videos"
"""The folder, beside the manifest, that says which videos are done."""
PASSING = 0.2
"""A face that is in view for less than this share of the time of another is not taken for the speaker's."""
CHOICES = ("left", "right", "largest")


class Face(Frozen):
    """A face in a video. The ids rise from left to right."""

    pictures: int
    size: float


class Record(Frozen):
    """What became of one video."""

    version: Literal[1] = 1
    source: tuple[str, str]
    """The video's SHA-256 and the tracker's name."""
    files: dict[str, str]
    """The paths of its `behavior` and `audio`, from the manifest's folder."""
    pictures: int
    faces: tuple[Face, ...]


def import_videos(
    folder: Path | str,
    out: Path | str | None = None,
    *,
    tracker: str | None = None,
    model: Path | str | None = None,
    face: str | None = None,
) -> str:
    """Track the face and extract the audio of every video, and write a manifest with blank genders.

    Each subfolder is a speaker, and so is each video outside one. A second run tracks only the videos that
    are new or changed, and keeps what was filled in. Returns what the user has to know or fill in.

    Args:
        out: The manifest, or its folder. `tracks/` and `audio/` are written beside it.
        tracker: `mediapipe` or `openface`. By default MediaPipe, unless only OpenFace is installed.
        model: MediaPipe's face_landmarker.task. By default it is downloaded once.
        face: The speaker's among several: `left`, `right` or `largest`.
    """
    folder, manifest = Path(folder), Path(out or folder)
    if manifest.is_dir() or manifest.suffix.casefold() != ".csv":
        manifest /= "manifest.csv"
    if face not in (None, *CHOICES):
        raise InputError(f"--face is {face!r}. Choose one of {', '.join(CHOICES)}.")
    videos, base = _videos(folder), manifest.parent
    mark = base / RECORDS / manifest.name
    if not mark.exists():
        check_file(manifest)
    _listed(manifest)  # A manifest that cannot be read is refused before the long work.
    chosen = find_tracker(tracker, Path(model) if model else None)
    records, fresh, failures = _records(videos, base, chosen)
    listed = _listed(manifest)
    # A row that the user deleted stays out: its speaker may have withdrawn.
    offered = {*mark.read_text(encoding="utf-8").splitlines()} if listed and mark.exists() else set()
    deleted = offered - {row["recording"] for row in listed}
    records = {name: record for name, record in records.items() if name not in deleted}
    found = {name: _row(name, record, face) for name, record in records.items()}
    rows = [_updated(row, found, fresh) if row["recording"] in videos else row for row in listed]
    blank, known = dict.fromkeys(listed[0] if listed else (), ""), {row["recording"] for row in listed}
    rows += [blank | row for name, row in found.items() if name not in known]
    if rows != listed:
        # The manifest is there to be edited, so it is extended even where the ledger no longer knows it.
        write_files({manifest: manifest_text(rows), mark: "\n".join(sorted(offered | records.keys()))})
    if not records:
        raise_problems(str(folder), failures)
    speakers = [row["speaker"] for row in rows if row["behavior"] or row["audio"]]
    summary = f"{manifest} lists {len(speakers)} recordings of {len(set(speakers))} speakers."
    return "\n".join([summary, *failures, *_remarks(rows, records)])


def _videos(folder: Path) -> dict[str, Path]:
    """The videos by recording id, which is the path without its suffix."""
    paths = [path.relative_to(folder) for path in _files(folder) if path.suffix.casefold() in SUFFIXES]
    paths = [path for path in paths if not any(part.startswith(".") for part in path.parts)]
    if not paths:
        raise InputError(
            f"{folder} holds no videos ({', '.join(SUFFIXES)}). Put them in {folder}/<speaker>/."
        )
    names = [path.with_suffix("").as_posix() for path in paths]
    if odd := [ascii(name) for name in names if name != name.encode(errors="replace").decode()]:
        raise InputError(f"{folder} has videos whose names are not UTF-8: {listing(odd)}. Rename them.")
    if twice := [name for name, count in Counter(map(str.casefold, names)).items() if count > 1]:
        raise InputError(f"{folder} has more than one video named {listing(twice)}. Keep or rename one.")
    return {name: folder / path for name, path in zip(names, paths, strict=True)}


def _places(name: str) -> dict[str, str]:
    return {"behavior": f"tracks/{name}.csv", "audio": f"audio/{name}.wav"}


def _record_path(base: Path, name: str) -> Path:
    return base / RECORDS / f"{name}.json"


def _outputs(base: Path, name: str) -> list[Path]:
    """All that a video may give. What an earlier version of it gave, and this one does not, is deleted."""
    return [_record_path(base, name), *(base / place for place in _places(name).values())]


def _records(
    videos: dict[str, Path], base: Path, tracker: Tracker
) -> tuple[dict[str, Record], set[str], list[str]]:
    """The record of each video with a face, the videos that this run tracked, and why others have none."""
    found = {name: _finished(path, base, name, tracker) for name, path in videos.items()}
    waiting = [name for name, record in found.items() if record is None]
    check_folder(base, [path for name in waiting for path in _outputs(base, name)])
    faults, stopped = {}, Event()
    with ThreadPoolExecutor(workers()) as pool:
        jobs = {}
        for number, name in enumerate(waiting, start=1):
            label = f"Video {number} of {len(waiting)}, {name}"
            jobs[name] = pool.submit(_tracked, videos[name], base, name, tracker, label, stopped)
        try:
            for name in steps(waiting, "Videos", len(waiting)):
                try:
                    found[name], files = jobs.pop(name).result()
                except Unusable as fault:
                    faults[name], files = str(fault), {}
                write_folder(base, files, outdated=_outputs(base, name))
        finally:
            stopped.set()
            pool.shutdown(cancel_futures=True)
    records = {name: record for name, record in found.items() if record and record.faces}
    others = {name: faults.get(name, "no face was found in it") for name in videos if name not in records}
    return records, set(waiting), [f"{videos[name]} was left out: {fault}." for name, fault in others.items()]


def _finished(video: Path, base: Path, name: str, tracker: Tracker) -> Record | None:
    try:
        record = Record.model_validate_json(_record_path(base, name).read_bytes())
        is_same = record.source == (file_digest(video), tracker.name)
    except (OSError, ValidationError):
        return None
    return record if is_same and all((base / place).is_file() for place in record.files.values()) else None


def _tracked(
    video: Path, base: Path, name: str, tracker: Tracker, label: str, stopped: Event
) -> tuple[Record, dict[Path, str | bytes]]:
    """The video's record, and the files to write."""
    log.info("%s", label)
    samples, start = read_sound(video)
    seconds = len(samples) / SAMPLE_RATE or None
    faces = tracker.track(_announced(read_pictures(video, start, seconds), label, stopped))
    by_face = faces.rows.groupby("face_id").agg(x=("x", "median"), size=("size", "median"), n=("x", "size"))
    by_face = by_face.sort_values("x")
    contents: dict[str, str | bytes] = {}
    if len(by_face):
        if np.median(np.diff(faces.times, prepend=-1)) > 1 / RATES[0]:
            raise Unusable(f"it has fewer than {RATES[0]:g} pictures a second")
        contents["behavior"] = track_text(faces, list(by_face.index), seconds)
        contents |= {"audio": wav_bytes(samples)} if seconds else {}
    record = Record(
        source=(file_digest(video), tracker.name),
        files={column: _places(name)[column] for column in contents},
        pictures=len(faces.times),
        faces=tuple(Face(pictures=n, size=size) for size, n in by_face[["size", "n"]].to_numpy()),
    )
    files = {base / record.files[column]: content for column, content in contents.items()}
    return record, {_record_path(base, name): record.model_dump_json(), **files}  # The first lands last.


def _announced(pictures: Iterator[Picture], label: str, stopped: Event) -> Iterator[Picture]:
    spoke = monotonic()
    for picture in pictures:
        if stopped.is_set():
            raise Unusable("the import was stopped")
        if monotonic() - spoke >= LONG_SECONDS:
            spoke = monotonic()
            log.info("%s: %s tracked", label, duration(picture[0]))
        yield picture


def _row(name: str, record: Record, choice: str | None) -> dict[str, str]:
    """A manifest's row. `face_id` stays blank where several faces could be the speaker's."""
    longest = max(face.pictures for face in record.faces)
    ids = [number for number, face in enumerate(record.faces) if face.pictures >= PASSING * longest]
    picks = {"left": ids[0], "right": ids[-1], "largest": max(ids, key=lambda each: record.faces[each].size)}
    face_id = picks.get(choice or "", ids[0] if len(ids) == 1 else "") if len(record.faces) > 1 else ""
    known = {"recording": name, "speaker": name.partition("/")[0], "face_id": str(face_id)}
    return dict.fromkeys(COLUMNS, "") | known | record.files


def _listed(manifest: Path) -> list[dict[str, str]]:
    """The rows of the manifest of an earlier run, as its user left them."""
    if not manifest.exists():
        return []
    cells = read_table(manifest, COLUMNS).cells
    if "recording" not in cells:
        raise InputError(f"{manifest} has lost its `recording` column. Restore it, or delete the file.")
    return [dict.fromkeys(COLUMNS, "") | row for row in cells.to_dict("records")]


def _updated(row: dict[str, str], found: dict[str, dict[str, str]], fresh: set[str]) -> dict[str, str]:
    """A listed row, with the files that its video gives now. Its labels stay, as do the user's own files."""
    name, row = row["recording"], dict(row)
    now = found.get(name, dict.fromkeys(COLUMNS, ""))
    for column, place in _places(name).items():
        if row[column] == place or (name in fresh and not row[column]):
            row[column] = now[column]
    if name in fresh or not row["face_id"]:  # A new track may number the faces differently.
        row["face_id"] = now["face_id"]
    return row


def _remarks(rows: list[dict[str, str]], records: dict[str, Record]) -> list[str]:
    chosen = {row["recording"]: row["face_id"] for row in rows}
    crowded = [name for name, record in records.items() if len(record.faces) > 1]
    labeled = {row["speaker"] for row in rows if row["gender"]}
    remarks = {
        "Videos with no sound, listed without audio": [
            name for name, its in records.items() if "audio" not in its.files
        ],
        "Videos with no face in most pictures": [
            name
            for name, its in records.items()
            if max(face.pictures for face in its.faces) < its.pictures / 2
        ],
        "Videos with several faces, of which the manifest's `face_id` is used": [
            name for name in crowded if chosen[name]
        ],
        "Several faces are in view. Pass --face, or fill in the speaker's `face_id` (0 is leftmost) for": [
            name for name in crowded if not chosen[name]
        ],
        "Videos outside a speaker's folder. Each counts as a person of its own, so correct `speaker` if "
        "somebody is in several": [row["recording"] for row in rows if row["speaker"] == row["recording"]],
        "Fill in `gender` on at least one row of these speakers": sorted(
            {row["speaker"] for row in rows} - labeled
        ),
    }
    return [f"{text}: {listing(names)}." for text, names in remarks.items() if names]
