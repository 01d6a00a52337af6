"""The changed voices as a folder of WAV files, for a generator that is run elsewhere."""

import json
import re
import shutil
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from biasaudit.core.errors import InputError
from biasaudit.core.outputs import Content, check_folder, write_folder
from biasaudit.corpus.manifest import read_manifest
from biasaudit.corpus.swapped import PREFIX, UNSEEDED_SECONDS, VOICES_VERSION, Swapped, sample, swap_voices

MARKER = "swap.json"
SCHEMA = 1
FILES = (MARKER, f"{PREFIX}*.wav")
NAME = re.compile(PREFIX + r"(?:v(?P<version>\d+)-(?P<rate>\d+)-)?[0-9a-f]{20}")
"""Of a recording in a changed voice. Release 0.3.0 gave neither a version nor a rate."""


def write_swap(path: Path, out: Path) -> Swapped:
    """Convert the sample of a corpus. Neither the names nor the order of the files tell the voices apart."""
    refuse_swap_folder(path)
    if (
        path.is_dir()
        and out.resolve().is_relative_to(path.resolve())
        and not (path / "manifest.csv").exists()
    ):
        raise InputError(f"{out} would become part of the corpus {path}. Choose a place outside it.")
    check_folder(out, FILES)
    if not (takes := sample(read_manifest(path, attributes=()), total=UNSEEDED_SECONDS)):
        raise InputError(f"{path} has no audio. Fill in its audio column, or give a folder of WAV files.")
    swapped = swap_voices(takes)
    if not swapped.twins:
        reasons = "; ".join(f"{reason}: {count}" for reason, count in swapped.left_out.items())
        raise InputError(
            f"No utterance of {path} could be converted ({reasons}). Use clear speech by adults."
        )
    copies: dict[Path, Content] = {
        out / f"{name}.wav": partial(shutil.copyfile, file)
        for name, file in sorted(each for pair in swapped.twins for each in pair.files.items())
    }
    about = {"schema": SCHEMA, "utterances": len(swapped.twins), "left_out": swapped.left_out}
    write_folder(out, copies | {out / MARKER: json.dumps(about, indent=1)}, outdated=FILES)
    return swapped


def refuse_other_voices(folder: Path, names: Iterable[str]) -> None:
    """Output for the voices of another release would be missed in silence, since they have other names."""
    versions = {int(found["version"] or 1) for name in names if (found := NAME.fullmatch(name))}
    if versions and VOICES_VERSION not in versions:
        raise InputError(
            f"{folder} has output for changed voices that another release of biasaudit wrote, and this one "
            f"tests other voices. Delete its {PREFIX}* files, run `biasaudit swap` again, and run your "
            "generator on the new WAV files."
        )


def refuse_swap_folder(path: Path) -> None:
    """Changed voices are no corpus to audit: each would count as a speaker of its own."""
    if (path / MARKER).is_file():
        raise InputError(
            f"{path} holds the changed voices that `swap` wrote. Give --corpus the corpus that they were "
            "made from, and --generator the folder of your generator's output for them."
        )
