"""The one rule for users' folders: biasaudit replaces or deletes only what it wrote, and else refuses.

A command calls `check_folder` or `check_file` before its work, and `write_folder` or `write_file` after it.
Writing checks again, so a file that the first check did not name is still safe.

A folder's ledger holds the hash of each file written there, so one that was changed since is the user's. A
file that is not in the ledger is known by its content: see `signatures`.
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
from biasaudit.core.signatures import is_signed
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
    _write(folder, contents.items() if isinstance(contents, Mapping) else contents, outdated, alone=False)


def write_file(path: Path, content: Content) -> None:
    """Write one file. If its content tells who wrote it, it is not entered in a ledger."""
    _write(path.parent, [(path, content)], (), alone=True)


def is_own(path: Path) -> bool:
    """Whether biasaudit wrote this file."""
    return _Ledger(path.parent).owns(path)


class _Ledger:
    """The hashes that each file may have. While a file is being replaced, it has two."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.path = folder, folder / LEDGER
        self.hashes = self._read() if self.path.exists() else {}

    def owns(self, path: Path) -> bool:
        if path.is_symlink() or not path.is_file():
            return False
        return file_digest(path) in self.hashes[path] if path in self.hashes else is_signed(path)

    def check(self, paths: Iterable[Path]) -> None:
        problems = [f"{path} {why}." for path in sorted(paths) if (why := self._obstacle(path))]
        if problems:
            problems[-1] += " Nothing was replaced. Move what is in the way, or choose another place."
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
        changed = path in self.hashes and path.is_file()
        return "exists, and biasaudit did not write it" + " as it is now" * changed

    def _read(self) -> dict[Path, list[str]]:
        remedy = "Delete it, or choose another place."
        content = parse_versioned(self.path.read_bytes(), self.path, "version", VERSION, remedy)
        try:
            return {self.folder / name: [*each] for name, each in content["files"].items()}
        except (LookupError, TypeError, AttributeError) as error:
            raise InputError(f"{self.path} is damaged. {remedy}") from error


def _write(
    folder: Path, contents: Iterable[tuple[Path, Content]], outdated: Iterable[str | Path], *, alone: bool
) -> None:
    """The ledger takes the new hashes before any file is replaced, so that a kill disowns no file."""
    with _lock(folder):
        ledger, entered = _Ledger(folder), {}
        with drafted(contents) as drafts:
            ledger.check(drafts)
            for path, draft in drafts.items():
                if not alone or path in ledger.hashes or not is_signed(draft):
                    entered[path] = [file_digest(draft)]
                    ledger.hashes[path] = entered[path] + ([file_digest(path)] if path.exists() else [])
            ledger.save(entered)
        ledger.hashes |= entered
        _delete_drafts({*drafts, *ledger.hashes, ledger.path})
        for path in [path for path in _matching(folder, outdated) - drafts.keys() if ledger.owns(path)]:
            path.unlink()
        ledger.save()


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
