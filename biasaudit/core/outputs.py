"""The one rule for users' folders: biasaudit replaces or deletes only what it wrote, and else refuses.

A command calls `check_folder` or `check_file` before its work, and `write_folder` or `write_file` after it.
Writing checks again, so a file that the first check did not name is still safe.

A folder's ledger holds the hash of each file written there. A file that is not in it, or that has changed
since, is the user's.
"""

import json
import tempfile
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path

from filelock import FileLock

from biasaudit.core.errors import InputError, raise_problems
from biasaudit.core.files import Content as Content
from biasaudit.core.files import check_writable, draft_for, drafted, file_digest, write_files
from biasaudit.core.stored_json import parse_versioned

LEDGER = ".biasaudit-files"
VERSION = 1


def check_folder(folder: Path, files: Iterable[str | Path]) -> None:
    """Refuse unless `files` may be written. Each is a path in the folder, or a pattern such as "a/*.pdf"."""
    check_writable(folder)
    _Ledger(folder).check(_matching(folder, files))


def check_file(path: Path, *, inputs: Iterable[Path] = ()) -> None:
    """Refuse unless the file may be written. The command's `inputs` may not, whoever wrote them."""
    for source in inputs:
        if path.exists() and source.exists() and path.samefile(source):
            raise InputError(f"Writing {path} would replace the input, {source}. Choose another place.")
    check_folder(path.parent, [path])


def write_folder(
    folder: Path,
    contents: Mapping[Path, Content] | Iterable[tuple[Path, Content]],
    *,
    outdated: Iterable[str | Path] = (),
) -> None:
    """Write files in and under a folder. None replaces an earlier one until all are on the disk.

    Of biasaudit's other files there, those that match `outdated` are deleted, since they would pass for part
    of the new output.
    """
    with _lock(folder):
        ledger = _Ledger(folder)
        with drafted(contents.items() if isinstance(contents, Mapping) else contents) as drafts:
            new = {path: file_digest(draft) for path, draft in drafts.items()}
            for path, digest in new.items():
                ledger.expect(path, digest)
            ledger.check(drafts)
            ledger.save(coming=drafts)  # Before any file is replaced, so that a kill disowns none.
        ledger.hashes |= {path: [digest] for path, digest in new.items()}
        _delete_drafts({*ledger.hashes, ledger.path})
        for path in filter(ledger.owns, _matching(folder, outdated) - drafts.keys()):
            path.unlink()
        ledger.save()


def write_file(path: Path, content: Content) -> None:
    """Write one file, and enter it in the ledger beside it."""
    write_folder(path.parent, {path: content})


class _Ledger:
    """The hashes that each file may have. While a file is being replaced, it has two."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.path = folder, folder / LEDGER
        self.hashes = self._read() if self.path.exists() else {}

    def owns(self, path: Path) -> bool:
        if path not in self.hashes or path.is_symlink() or not path.is_file():
            return False
        return file_digest(path) in self.hashes[path]

    def expect(self, path: Path, digest: str) -> None:
        """Allow the hash that a file is about to get. A file that has it already loses nothing."""
        self.hashes.setdefault(path, []).append(digest)

    def check(self, paths: Iterable[Path]) -> None:
        problems = [f"{path} {why}." for path in sorted(paths) if (why := self._obstacle(path))]
        if problems:
            problems[-1] += (
                " Nothing was replaced. Move or delete what is in the way, or choose another place."
            )
        raise_problems(str(self.folder), problems)

    def save(self, coming: Iterable[Path] = ()) -> None:
        """Store the entries of the files that exist or are `coming`."""
        paths = sorted({*filter(Path.exists, self.hashes), *coming} & self.hashes.keys())
        if files := {path.relative_to(self.folder).as_posix(): self.hashes[path] for path in paths}:
            write_files({self.path: json.dumps({"version": VERSION, "files": files}, indent=1)})

    def _obstacle(self, path: Path) -> str | None:
        if path.is_symlink():
            return "is a link, and biasaudit did not write it"
        if not path.exists() or self.owns(path) or (path.is_file() and not path.stat().st_size):
            return None
        return "exists, and biasaudit did not write it as it is now"

    def _read(self) -> dict[Path, list[str]]:
        remedy = "Delete it, or choose another place."
        content = parse_versioned(self.path.read_bytes(), self.path, "version", VERSION, remedy)
        try:
            return {self.folder / name: [*each] for name, each in content["files"].items()}
        except (LookupError, TypeError, AttributeError) as error:
            raise InputError(f"{self.path} is damaged. {remedy}") from error


def _delete_drafts(paths: set[Path]) -> None:
    """Delete what a run that was killed left half-written of these files."""
    for path in [each for folder in {path.parent for path in paths} for each in folder.glob(".*")]:
        if (name := draft_for(path)) and path.parent / name in paths:
            path.unlink(missing_ok=True)


def _matching(folder: Path, files: Iterable[str | Path]) -> set[Path]:
    found = (folder.glob(each) if isinstance(each, str) else [each] for each in files)
    return {path for paths in found for path in paths if not draft_for(path)}


def _lock(folder: Path) -> FileLock:
    """Runs write to a folder in turn. The lock lies elsewhere, and 256 of them serve all of a user's."""
    user, number = zlib.crc32(bytes(Path.home())), zlib.crc32(bytes(folder.resolve())) % 256
    return FileLock(Path(tempfile.gettempdir(), f"biasaudit-locks-{user:x}", f"{number}.lock"))
