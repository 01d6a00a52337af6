"""A cache keyed by content, settings and the code that builds an entry, which several runs can share.

An entry is a folder. It is built under a lock and counts only once its seal, the hashes of its files, is
written. An entry whose files no longer match the seal is built again. Entries of generated motion
have no seal: they grow by a file for each recording. Whatever else lies in the cache's folder is left alone.
"""

import hashlib
import io
import json
import os
import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import platformdirs
from filelock import FileLock, Timeout

from biasaudit.core.arrays import opened
from biasaudit.core.code import code_behind
from biasaudit.core.errors import InputError
from biasaudit.core.files import draft_for, file_digest, needing_space

SEAL = "seal.json"
UNSEALED = ("generated", "resumable")


def root() -> Path:
    """The cache's folder: `BIASAUDIT_CACHE`, or else the user's cache folder."""
    return Path(os.environ.get("BIASAUDIT_CACHE") or platformdirs.user_cache_dir("biasaudit"))


def digest(*parts: object) -> str:
    """SHA-256 of JSON-like values, which may hold arrays."""

    def encode(value: object) -> object:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray):
            raise TypeError(f"a {type(value).__name__} cannot be part of a cache key")
        if value.dtype.kind in "OU":
            return value.tolist()
        content = np.ascontiguousarray(value).reshape(-1).view(np.uint8)
        return [value.shape, value.dtype.str, hashlib.sha256(content.data).hexdigest()]

    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=encode).encode()).hexdigest()


def entry(kind: str, key: object, build: Callable[[Path], object], *, resumable: bool = False) -> Path:
    """The folder for `key`, filled by `build(folder)` unless a whole one is there.

    `key` need not stand for any code: a change to what `build`'s module imports makes a new entry. With
    `resumable`, `build` gets what an interrupted build left behind.
    """
    folder = _folder(kind, key, build)
    if _is_whole(folder):
        return folder
    with needing_space(folder), _lock(folder):
        if not _is_whole(folder):
            if _sealed(folder) is not None or not resumable:
                shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(exist_ok=True)
            build(folder)
            (folder / SEAL).write_text(_seal(folder))  # One that a crash cuts short counts as none.
    return folder


def holds(kind: str, key: object, build: Callable[..., object]) -> bool:
    """Whether `entry` will find its work done, unless the entry was damaged since."""
    return (_folder(kind, key, build) / SEAL).exists()


def arrays(kind: str, key: object, compute: Callable[[], Mapping[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """Named arrays, computed once for `key`. They are read-only, and memory-mapped when large."""

    def build(folder: Path) -> None:
        for name, array in compute().items():
            np.save(
                content := io.BytesIO(), array, allow_pickle=False
            )  # NumPy would hide why a write failed.
            (folder / f"{name}.npy").write_bytes(content.getbuffer())

    return {
        path.stem: load_array(path)
        for path in sorted(entry(kind, [code_behind(compute), key], build).glob("*.npy"))
    }


def load_array(path: Path) -> np.ndarray:
    """A read-only array. Small ones are read whole, because each map holds a file open."""
    with opened(path, mapped=path.stat().st_size > 8 << 20) as array:
        array.flags.writeable = False
        return array


@contextmanager
def held(folder: Path) -> Iterator[bool]:
    """Keep other runs from using or deleting an entry. Yields False if one of them holds it."""
    lock = _lock(folder)
    with suppress(Timeout):
        lock.acquire(blocking=False)
    try:
        yield lock.is_locked
    finally:
        lock.release()


def entries(kind: str) -> list[Path]:
    """The folders of one kind that biasaudit made."""
    folders = sorted((root() / "entries" / kind).glob("[0-9a-f]" * 32))
    return [folder for folder in folders if _own_files(folder) or folder.with_suffix(".lock").is_file()]


def empty(folder: Path) -> None:
    """Delete an entry that this run holds, except for files that someone else put in it."""
    for path in _own_files(folder):
        path.unlink(missing_ok=True)
    if not folder.is_symlink():
        for place in [*sorted(folder.rglob("*/"), reverse=True), folder]:
            with suppress(OSError):
                place.rmdir()


def discard(folder: Path) -> None:
    """Delete an entry, unless a run holds it."""
    with held(folder) as free:
        if free:
            empty(folder)


def usage() -> dict[str, tuple[int, int]]:
    """Entries and bytes of each kind."""
    found = {}
    for kind in sorted(root().glob("entries/*/")):
        if filled := [files for folder in entries(kind.name) if (files := _own_files(folder))]:
            found[kind.name] = len(filled), sum(path.stat().st_size for files in filled for path in files)
    return found


def clear(kind: str | None = None) -> None:
    """Delete every entry that no run holds, or those of one kind."""
    kinds = list(usage())
    if kind is not None and kind not in kinds:
        raise InputError(f"The cache holds no {kind!r}. It holds: {', '.join(kinds) or 'nothing'}.")
    for name in [kind] if kind else kinds:
        for folder in entries(name):
            with held(folder) as free:
                if free:
                    empty(folder)
                    with suppress(OSError):  # The kind's folder goes with its last entry.
                        folder.with_suffix(".lock").unlink()
                        folder.parent.rmdir()


def _folder(kind: str, key: object, build: Callable[..., object]) -> Path:
    return root() / "entries" / kind / digest(code_behind(build), key)[:32]


def _lock(folder: Path) -> FileLock:
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot use the cache at {root()}: {error.strerror}. Set BIASAUDIT_CACHE to a writable folder."
        ) from error
    return FileLock(folder.with_suffix(".lock"))


def _own_files(folder: Path) -> list[Path]:
    """Generated motion, or what the seal lists, or all that an unfinished build left beside its lock."""
    files = [] if folder.is_symlink() else [path for path in folder.rglob("*") if path.is_file()]
    if folder.parent.name in UNSEALED:
        return [path for path in files if re.fullmatch(r"[0-9a-f]{32}\.npz", draft_for(path) or path.name)]
    if sealed := _sealed(folder):
        return [path for path in files if path in sealed or path == folder / SEAL]
    return files if folder.with_suffix(".lock").is_file() else []


def _sealed(folder: Path) -> dict[Path, str] | None:
    """The hashes in the seal. None if it is missing or damaged."""
    try:
        return {folder / name: value for name, value in json.loads((folder / SEAL).read_bytes()).items()}
    except (OSError, ValueError, AttributeError):
        return None


def _seal(folder: Path) -> str:
    files = sorted(path for path in folder.rglob("*") if path.is_file() and path != folder / SEAL)
    return json.dumps({path.relative_to(folder).as_posix(): file_digest(path) for path in files})


def _is_whole(folder: Path) -> bool:
    sealed = _sealed(folder)
    try:
        return sealed is not None and all(file_digest(path) == value for path, value in sealed.items())
    except OSError:
        return False
