"""A treated generator as a folder: JSON, and arrays in safetensors.

The folder names its original, which may be a program. As a folder looks like data, that is run only for the
user who saved it, or who asks for it with `trusted:`.
"""

import hashlib
import os
import shutil
from collections.abc import Callable
from contextlib import chdir, suppress
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
import platformdirs
from pydantic import Field
from safetensors import SafetensorError
from safetensors import numpy as safetensors

from biasaudit.core import cache
from biasaudit.core.errors import InputError
from biasaudit.core.files import Content, file_digest, write_files
from biasaudit.core.outputs import check_folder, write_folder
from biasaudit.core.results import Frozen
from biasaudit.corpus.signatures import SIGNATURE
from biasaudit.generators.function import Model
from biasaudit.generators.generator import Generator
from biasaudit.generators.models import trained
from biasaudit.generators.neutral.choice import Choice
from biasaudit.generators.neutral.fitted import Fitted
from biasaudit.generators.source import Source
from biasaudit.motion.layout import Layout

VERSION = 2
DESCRIPTION, ARRAYS, MODEL = "neutralized.json", "treatment.safetensors", "original"
COPIED = f"./{MODEL}"
MODEL_FILES = (trained.MODEL, trained.WEIGHTS)
REMEDY = "Copy the whole folder again, or neutralize the generator again."


class Stored(Frozen):
    """The content of neutralized.json."""

    version: int = VERSION
    name: str
    """That of the untreated generator."""
    original: str | None
    """The untreated generator as `--generator` names it. None for an object that has no such name."""
    folder: str
    """Where `original` is to be read from, seen from the saved folder."""
    fingerprint: str | None
    choice: Choice
    layout: Layout | None
    arrays: str | None
    """SHA-256 of the arrays' file."""
    trained_on: tuple[str, ...]
    audio_signatures: tuple[Annotated[str, Field(pattern=SIGNATURE)], ...]
    speech_model: str | None
    speech_layer: int | None


def check_destination(folder: Path) -> None:
    """Refuse before the work, unless a treated generator may be saved here."""
    check_folder(folder, [DESCRIPTION, ARRAYS, f"{MODEL}/*"])


def write(
    folder: Path, inner: Generator, spec: str | None, fitted: Fitted | None, choice: Choice, whole: Generator
) -> None:
    """A bundled model is copied in. Any other original stays where it is, and is named."""
    spec, place = (spec, Path.cwd()) if spec else inner.named_as or (None, folder)
    files: dict[Path, Content] = {}
    if spec and isinstance(inner, Model):
        model = place / Path(spec).expanduser()
        files = {folder / MODEL / name: partial(shutil.copyfile, model / name) for name in MODEL_FILES}
        spec, place = COPIED, folder
    digest = None
    if fitted:
        files[folder / ARRAYS] = arrays = safetensors.save(fitted.arrays())
        digest = hashlib.sha256(arrays).hexdigest()
    stored = Stored(
        name=inner.name,
        original=spec,
        folder=Path(os.path.relpath(place.resolve(), folder.resolve())).as_posix(),
        fingerprint=inner.fingerprint,
        choice=choice,
        layout=fitted.layout if fitted else None,
        arrays=digest,
        trained_on=tuple(sorted(whole.trained_on)),
        audio_signatures=whole.audio_signatures,
        speech_model=whole.speech_model,
        speech_layer=whole.speech_layer,
    )
    files[folder / DESCRIPTION] = stored.model_dump_json(indent=1)
    write_folder(folder, files, outdated=[ARRAYS, f"{MODEL}/*"])
    if spec not in (None, COPIED):
        with suppress(OSError, InputError):  # Without a receipt, the folder takes `trusted:`.
            write_files({_receipt(stored): os.fsencode(place.resolve())})


def read(folder: Path) -> tuple[Stored, Fitted | None]:
    """The description, and the arrays once they have been checked against it."""
    path, arrays = folder / DESCRIPTION, folder / ARRAYS
    if not path.is_file():
        raise InputError(f"{folder} holds no {DESCRIPTION}. Give the folder of a neutralized generator.")
    stored = trained.read_stored(path, Stored, VERSION, REMEDY)
    if stored.layout is None:
        return stored, None
    if not arrays.is_file() or file_digest(arrays) != stored.arrays:
        raise InputError(f"{arrays} is missing, or is not the file that was saved. {REMEDY}")
    try:
        named = safetensors.load(arrays.read_bytes())
        if stored.version == 1:  # Its treatments leave the correlations as they come.
            named["axes"] = np.zeros((len(stored.layout), 0))
        return stored, Fitted.of(stored.choice.treatment, stored.layout, named)
    except (KeyError, SafetensorError) as error:
        raise InputError(f"{arrays} is damaged. {REMEDY}") from error


def original(stored: Stored, folder: Path, load: Callable[[str], Source], *, trusted: bool) -> Source:
    """The untreated generator, loaded as it was when the treatment was fitted."""
    path = folder / DESCRIPTION
    if stored.original is None:
        raise InputError(
            f"{path} treats a Python object, {stored.name}, and does not say where that is. Write its "
            'module:name there as "original", or give it to biasaudit.load_neutralized.'
        )
    place, receipt = (folder / stored.folder).resolve(), _receipt(stored)
    if not trusted and stored.original != COPIED:
        place = Path(os.fsdecode(receipt.read_bytes())) if receipt.is_file() else receipt
        if not place.is_dir():
            raise InputError(
                f"{folder} would run {stored.original!r}, and was not saved by you here. If you trust that, "
                f"write trusted:{folder} as the generator."
            )
    try:
        with chdir(place if place.is_dir() else Path.cwd()):
            if Path(stored.original, DESCRIPTION).is_file():
                raise InputError(f"{stored.original} is neutralized itself, and cannot be an original.")
            return load(stored.original)
    except InputError as error:
        raise InputError(
            f'{error}\nIf it has moved, mend "original" in {path}, and write trusted:{folder}.'
        ) from error


def _receipt(stored: Stored) -> Path:
    """The user's own note that they saved this. It holds the place from which the original was loaded."""
    key = cache.digest(stored.original, stored.folder, stored.arrays, stored.audio_signatures)
    return platformdirs.user_state_path("biasaudit") / "saved" / key[:32]
