"""The changed voices as a folder of WAV files, for a generator that is run elsewhere."""

import json
import re
import shutil
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from biasaudit.core.clock import SAMPLE_RATE
from biasaudit.core.errors import InputError, listing
from biasaudit.core.outputs import Content, check_folder, write_folder
from biasaudit.corpus.manifest import read_manifest
from biasaudit.corpus.swapped import PREFIX, UNSEEDED_SECONDS, VOICES_VERSION, Swapped, sample, swap_voices
from biasaudit.speech.audio import check_sample_rate

MARKER = "swap.json"
SCHEMA = 1
FILES = (MARKER, f"{PREFIX}*.wav")
NAME = re.compile(PREFIX + r"(?:v(?P<version>\d+)-(?P<rate>\d+)-)?[0-9a-f]{20}")
"""Of a recording in a changed voice. Release 0.3.0 gave neither a version nor a rate."""


def write_swap(path: Path, out: Path, rate: int = SAMPLE_RATE) -> Swapped:
    """Convert the sample of a corpus. Neither the names nor the order of the files tell the voices apart."""
    check_sample_rate(rate)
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
    swapped = swap_voices(takes, rate)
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


def swapped_rate(folder: Path, names: Iterable[str]) -> int | None:
    """The sample rate of the changed voices that the motion files with these names were made for, if any.

    Output for the voices of another release is refused. It would be missed in silence, as its names differ.
    """
    swapped = [found for name in names if (found := NAME.fullmatch(name))]
    rates = {int(found["rate"]) for found in swapped if found["version"] == str(VOICES_VERSION)}
    if swapped and not rates:
        raise InputError(
            f"{folder} has output for changed voices that another release of biasaudit wrote, and this one "
            f"tests other voices. Delete its {PREFIX}* files, run `biasaudit swap` again, and run your "
            "generator on the new WAV files."
        )
    if len(rates) > 1:
        raise InputError(
            f"{folder} has output for changed voices at several sample rates: {listing(sorted(rates))} Hz. "
            "The rate is in each file's name. Keep those of one rate."
        )
    return max(rates, default=None)


def refuse_swap_folder(path: Path) -> None:
    """Changed voices are no corpus to audit: each would count as a speaker of its own."""
    if (path / MARKER).is_file():
        raise InputError(
            f"{path} holds the changed voices that `swap` wrote. Give --corpus the corpus that they were "
            "made from, and --generator the folder of your generator's output for them."
        )
