"""Atomic writes and content hashes. What goes into a user's folder is written through `outputs`."""

import errno
import hashlib
import os
import re
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from biasaudit.core.errors import InputError

Content = str | bytes | Callable[[Path], object]
"""A file's text, its bytes, or a function that writes it to the path that it is given."""


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yield a temporary path, with the same suffix, that replaces `path` once the block has succeeded.

    A file that is not `durable` may be damaged by a loss of power, so its reader must be able to tell.
    """
    draft = path.with_name(f".{uuid.uuid4().hex[:12]}.{path.name}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            if durable:
                _flush(draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. Free some space or choose another place."
        ) from error


@contextmanager
def needing_space(place: Path | str) -> Iterator[None]:
    """Name `place` if the block runs out of space. The system's own error for that names no file."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise InputError(
            f"Cannot write {error.filename or place}: {error.strerror}. Free some space. BIASAUDIT_CACHE "
            "moves the cache to another disk, and TMPDIR the temporary files."
        ) from error


def draft_for(path: Path) -> str | None:
    """If `replacing` made this path, the name of the file that it was to become."""
    return match[1] if (match := re.fullmatch(r"\.[0-9a-f]{12}\.(.+)", path.name)) else None


def write_files(contents: Mapping[Path, Content]) -> None:
    """Write files that belong together. None replaces an earlier one until all are on the disk."""
    with drafted(contents.items()):
        pass


@contextmanager
def drafted(contents: Iterable[tuple[Path, Content]]) -> Iterator[dict[Path, Path]]:
    """Yield a finished draft for each path. The drafts take their places once the block has succeeded."""
    drafts = {}
    with ExitStack() as stack:
        for path, content in contents:
            if path.is_dir():
                raise InputError(f"Cannot write {path}: it is a folder. Choose another place.")
            drafts[path] = draft = stack.enter_context(replacing(path))
            if callable(content):
                content(draft)
            else:
                draft.write_bytes(content.encode() if isinstance(content, str) else content)
            _flush(draft)
        yield drafts


def check_exists(path: Path) -> None:
    """Refuse an input that is no file."""
    if not path.is_file():
        problem = "a folder, not a file" if path.is_dir() else "missing"
        raise InputError(f"{path} is {problem}. Check the path.")


def check_writable(folder: Path) -> None:
    """Refuse an output folder that cannot be written, before any long work."""
    existing = next(place for place in (folder, *folder.absolute().parents) if place.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise InputError(f"Cannot write to {folder}: {existing} is not a writable folder. Choose another.")


def files_under(folder: Path) -> Iterator[Path]:
    """Every file below a folder, through links too, in a fixed order."""
    seen = set()
    for place, folders, names in os.walk(folder, followlinks=True):
        if (real := Path(place).resolve()) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders.sort()
        yield from (Path(place, name) for name in sorted(names))


def file_digest(path: Path) -> str:
    """SHA-256 of a file's bytes."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _flush(path: Path) -> None:
    """Wait until the file is on the disk."""
    with path.open("r+b") as stream:
        os.fsync(stream.fileno())
