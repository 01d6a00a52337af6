"""Which file in a folder is the track of which recording."""

import re
from collections import defaultdict
from collections.abc import Collection, Set
from pathlib import Path

from biasaudit.core.errors import InputError, listing
from biasaudit.core.files import files_under
from biasaudit.corpus.videos.decoding import SUFFIXES as VIDEO
from biasaudit.motion.reading import REFUSALS, motion_files, read_motion

WORD = re.compile(r"[^\W_]+|.")
"""A run of letters and digits, or any other single character."""


def tracks_by_name(
    folder: Path, names: Collection[str], suffix: str = "", *, alone: bool = False
) -> dict[str, list[Path]]:
    """For each name that has one, its track, and then the files that differ from that only in their suffix.

    A track is `<name>.csv`, in any format. In a folder that has no such file, models are taken to use their
    own names, and it is the one motion file with the name in its path, such as `<name>_output.npz` or
    `<name>/pred.npy`. `suffix` chooses among several. With `alone`, the folder was made for the single name,
    so its track may be called anything.
    """
    files, doubles = output_files(folder, suffix)
    stems = {stem: [path] for stem, path in files.items()}
    for path in doubles:
        stems[path.relative_to(folder).with_suffix("").as_posix()].append(path)
    for paths in stems.values():
        paths.sort(key=lambda path: path.suffix != f".{suffix}")
    if exact := {name: stems[name] for name in names if name in stems}:
        return exact
    candidates, known = defaultdict(list), set(names)
    for stem, paths in stems.items():
        if name := next(iter(names)) if alone else _longest_name(stem, known):
            candidates[name].append(paths)
    return {name: _only_track(folder, found, suffix) for name, found in candidates.items()}


def output_files(folder: Path, suffix: str = "") -> tuple[dict[str, Path], list[Path]]:
    """The folder's `motion_files`, or its videos if `suffix` asks for those or there is no motion to read.

    A video beside a track is only a rendering of it.
    """
    files, doubles = motion_files(folder)
    if f".{suffix}" not in VIDEO and not all(map(_is_side_file, files.values())):
        return files, doubles
    videos = {
        name: path
        for path in files_under(folder)
        if is_video(path) and "/." not in f"/{(name := path.relative_to(folder).with_suffix('').as_posix())}"
    }
    return (videos, []) if videos else (files, doubles)


def is_video(path: Path) -> bool:
    return path.suffix.casefold() in VIDEO


def names_any(folder: Path, names: Set[str]) -> bool:
    """Whether any motion file in or under the folder is named for one of these."""
    return any(_longest_name(stem, names) for stem in output_files(folder)[0])


def _longest_name(stem: str, names: Set[str]) -> str | None:
    """Of those that stand in it as whole words. So `s1_2_output` is for `s1_2`, and not for `s1`."""
    words = WORD.findall(stem)
    parts = (
        "".join(words[start:stop]) for start in range(len(words)) for stop in range(len(words), start, -1)
    )
    return max((part for part in parts if part in names), key=len, default=None)


def _only_track(folder: Path, found: list[list[Path]], suffix: str) -> list[Path]:
    found = [paths for paths in found if paths[0].suffix == f".{suffix}"] or found
    if len(found) > 1:
        found = [paths for paths in found if not _is_side_file(paths[0])] or found
    if len(found) > 1:
        several = listing([paths[0].relative_to(folder).as_posix() for paths in found], 4)
        raise InputError(
            f"{folder} has several files that could be one recording's track: {several}. Keep one, or in a "
            "command give its suffix, as in {out_dir:npz}. If each subfolder is an identity, add "
            "--identities."
        )
    return found[0]


def _is_side_file(path: Path) -> bool:
    """Whether it is a log, settings, or a kind of file that is never read, such as a pickle."""
    if path.suffix.casefold() not in (".txt", ".json"):
        return path.suffix.casefold() in REFUSALS
    try:
        read_motion(path, fps=25, generated=True)
    except InputError:
        return True
    return False
