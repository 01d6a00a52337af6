"""The standard voices: one fixed panel of speakers, so that audits compare across papers.

It holds the first minute of each speaker in LibriSpeech's four dev and test sets. The archives' hashes fix
the material, and `_first_minute` the choice. A change to either makes another panel, and raises `VERSION`.
"""

import hashlib
import io
import json
import re
import shutil
import tarfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from urllib.parse import urlsplit

from biasaudit.core.errors import InputError, raise_problems
from biasaudit.core.files import file_digest, needing_space
from biasaudit.core.outputs import check_folder, write_folder
from biasaudit.core.progress import log, steps
from biasaudit.core.stored_json import parse_versioned
from biasaudit.corpus.imports import librispeech_speakers, librispeech_texts, manifest_summary, manifest_text

VERSION = 1
"""Of the panel. `SCHEMA` is that of the marker's format."""
MARKER, SCHEMA = "standard-voices.json", 1
URL = "https://www.openslr.org/resources/12/"
ARCHIVES = {
    "dev-clean.tar.gz": "76f87d090650617fca0cac8f88b9416e0ebf80350acb97b343a85fa903728ab3",
    "dev-other.tar.gz": "12661c48e8c3fe1de2c1caa4c3e135193bfb1811584f11f569dd12645aa84365",
    "test-clean.tar.gz": "39fde525e59672dc6d1551919b1478f724438a95aa55f874b576be21967e6c23",
    "test-other.tar.gz": "d09c181bba5cf717b3dee7d4d592af11a3ee3a09e08ae025c5506f6ebe961c29",
}
LATEST_START = 55
"""In seconds. With the recording that is running then, a speaker has about a minute."""
DOWNLOADS = ".biasaudit-downloads"
CLIP = re.compile(r"(\d+)-\d+-\d+\.flac")
CREDIT = f"""The standard voices of biasaudit, version {VERSION}

These recordings, transcripts and gender labels are a selection from LibriSpeech, and are otherwise unchanged.
LibriVox's volunteers read the books. LibriSpeech is licensed under CC BY 4.0:
https://creativecommons.org/licenses/by/4.0/

Vassil Panayotov, Guoguo Chen, Daniel Povey and Sanjeev Khudanpur (2015). Librispeech: an ASR corpus based on
public domain audio books. ICASSP 2015. https://www.openslr.org/12
"""

Clips = dict[str, tuple[float, bytes]]
"""The seconds and the FLAC file of each recording, by its id."""


def write_voices(out: Path, archives: Path | None = None) -> str:
    """Write the panel, from the `archives` in a folder or else from a download. Returns a summary."""
    manifest = out / "manifest.csv"
    if version_in(out) == VERSION:
        return f"{manifest} already holds the standard voices, version {VERSION}."
    check_folder(out, [manifest, MARKER, "CREDIT.txt", "audio/*.flac"])
    paths = _checked(archives) if archives else _downloaded(out / DOWNLOADS)
    rows: list[dict[str, str]] = []
    files = {"CREDIT.txt": CREDIT.encode()}
    for path in steps(paths, "Reading the archives", len(paths)):
        for row, sound in _passages(path):
            rows.append(row)
            files[row["audio"]] = sound
    files[manifest.name] = manifest_text(rows).encode()
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    files[MARKER] = json.dumps({"schema": SCHEMA, "version": VERSION, "files": hashes}, indent=1).encode()
    write_folder(out, {out / name: content for name, content in files.items()})
    shutil.rmtree(out / DOWNLOADS, ignore_errors=True)
    return manifest_summary(manifest, rows)


def version_in(folder: Path) -> int | None:
    """The version of the standard voices that a folder holds, if their manifest and audio are as written."""
    if not (marker := folder / MARKER).is_file():
        return None
    remedy = "Delete it, and run `biasaudit voices` again."
    content = parse_versioned(marker.read_bytes(), marker, "schema", SCHEMA, remedy)
    try:
        files = {folder / name: digest for name, digest in content["files"].items()}
        whole = all(path.is_file() and file_digest(path) == digest for path, digest in files.items())
        return int(content["version"]) if whole and folder / "manifest.csv" in files else None
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{marker} is damaged. {remedy}") from error


def _checked(folder: Path) -> list[Path]:
    problems = []
    for name, digest in steps(ARCHIVES.items(), "Checking the archives", len(ARCHIVES)):
        if not (folder / name).is_file():
            problems.append(f"{folder / name} is missing. Download {URL}{name}, and leave it packed.")
        elif file_digest(folder / name) != digest:
            problems.append(f"{folder / name} has the wrong hash, as when cut short. Download {URL}{name}.")
    raise_problems(str(folder), problems)
    return [folder / name for name in ARCHIVES]


def _downloaded(folder: Path) -> list[Path]:
    """pooch checks each hash, and keeps the archives that an interrupted run has finished."""
    import pooch

    log.info("Fetching four archives of LibriSpeech from %s: about 1.3 GB in all.", urlsplit(URL).netloc)
    for name, digest in ARCHIVES.items():
        download = pooch.HTTPDownloader(progressbar=_Megabytes(name), chunk_size=_Megabytes.CHUNK)
        try:
            with needing_space(folder):
                pooch.retrieve(URL + name, digest, name, folder, downloader=download)
        except InputError:
            raise
        except (OSError, ValueError) as error:
            fault = type(error).__name__ if isinstance(error, OSError) else "its hash is wrong"
            raise InputError(
                f"Cannot fetch {URL}{name} ({fault}). Run the command again, which keeps the finished "
                "archives. Or download the four by other means, and name their folder with --archives."
            ) from error
    return [folder / name for name in ARCHIVES]


class _Megabytes:
    """A progress bar as pooch drives one, which reports through `steps`."""

    CHUNK = 1_000_000

    def __init__(self, name: str) -> None:
        self.name, self.total = name, 0
        self._steps: Iterator[int] | None = None

    def update(self, _: int) -> None:
        self._steps = self._steps or steps(count(), f"{self.name}, MB", self.total // self.CHUNK)
        next(self._steps)

    def close(self) -> None:
        self._steps = None

    reset = close


def _passages(archive: Path) -> Iterator[tuple[dict[str, str], bytes]]:
    """The manifest's row and the file of each chosen recording. No path in the archive reaches the disk."""
    import soundfile

    chosen: dict[str, Clips] = defaultdict(dict)
    people: dict[str, dict[str, str]] = {}
    texts: dict[str, str] = {}
    with tarfile.open(archive, "r:gz") as members:
        for member in members:
            name = member.name.rpartition("/")[2]
            content = file.read() if member.isfile() and (file := members.extractfile(member)) else b""
            if clip := CLIP.fullmatch(name):
                new = {name.removesuffix(".flac"): (soundfile.info(io.BytesIO(content)).duration, content)}
                chosen[clip[1]] = _first_minute(chosen[clip[1]] | new)
            elif name.endswith(".trans.txt"):
                texts |= librispeech_texts(content.decode())
            elif name == "SPEAKERS.TXT":
                people = librispeech_speakers(content.decode(errors="replace"), f"{archive}: {name}")
    for speaker, clips in sorted(chosen.items()):
        for name, (_, sound) in clips.items():
            row = {"recording": name, "speaker": speaker, **people[speaker]}
            yield row | {"audio": f"audio/{name}.flac", "text": texts[name]}, sound


def _first_minute(clips: Clips) -> Clips:
    """The recordings, in the order of their ids, that make up a speaker's first minute.

    More recordings can only push later ones out, so the choice can be made while an archive is read.
    """
    kept, start = {}, 0.0
    for name, (seconds, sound) in sorted(clips.items()):
        if start < LATEST_START:
            kept[name] = seconds, sound
        start += seconds
    return kept
