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
from typing import Annotated, Any

import numpy as np
import platformdirs
from pydantic import Field, model_validator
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
from biasaudit.generators.neutral.fitted import Fitted
from biasaudit.generators.neutral.treatments import Treatment
from biasaudit.generators.source import RunOptions, Source
from biasaudit.motion.layout import Layout
from biasaudit.motion.layout_files import LayoutLike, declare, layout_text

VERSION = 3
DESCRIPTION, ARRAYS, MODEL = "neutralized.json", "treatment.safetensors", "original"
COPIED = f"./{MODEL}"
MODEL_FILES = (trained.MODEL, trained.WEIGHTS)
OWN_FILES = (DESCRIPTION, ARRAYS, f"{MODEL}/*", "layout.toml", "layout.json")
REMEDY = "Copy the whole folder again, or neutralize the generator again."


class SavedOptions(Frozen):
    """What `--layout`, `--fps` and `--sample-rate` said of the generator."""

    layout: str | None = Field(default=None, pattern=r"^(layout\.(toml|json)|[\w-]+)$")
    """The name of a known layout, or that of a layout file in the saved folder."""
    fps: float | None = Field(default=None, gt=0)
    sample_rate: int | None = None


class Stored(Frozen):
    """The content of neutralized.json."""

    version: int = VERSION
    name: str
    """That of the untreated generator."""
    original: str | None = None
    """The untreated generator as `--generator` names it. None for an object that has no such name."""
    folder: str = "."
    """Where `original` is to be read from, seen from the saved folder."""
    fingerprint: str | None
    treatment: Treatment
    fitted_speakers: int
    reading: SavedOptions | None = None
    """None in versions 1 and 2."""
    layout: Layout | None = None
    """That of the motion which the treatment was fitted to, if it was."""
    arrays: str | None = None
    """SHA-256 of the arrays' file."""
    trained_on: tuple[str, ...]
    audio_signatures: tuple[Annotated[str, Field(pattern=SIGNATURE)], ...]
    speech_model: str | None
    speech_layer: int | None

    @model_validator(mode="before")
    @classmethod
    def _from_choice(cls, fields: Any) -> Any:
        """Versions 1 and 2 hold the treatment in a `choice`, beside the trials of others."""
        if not (isinstance(fields, dict) and isinstance(choice := fields.get("choice"), dict)):
            return fields
        chosen = {"treatment": choice.get("treatment"), "fitted_speakers": choice.get("speakers")}
        return {key: value for key, value in fields.items() if key != "choice"} | chosen


def check_destination(folder: Path) -> None:
    """Refuse before the work, unless a treated generator may be saved here."""
    check_folder(folder, OWN_FILES)


def write(
    folder: Path,
    described: Stored,
    inner: Generator,
    spec: str | None,
    fitted: Fitted | None,
    options: RunOptions | None,
) -> None:
    """A bundled model is copied in. Any other original stays where it is, and is named."""
    spec, place = (spec, Path.cwd()) if spec else inner.named_as or (None, folder)
    files: dict[Path, Content] = {}
    if spec and isinstance(inner, Model):
        model = place / Path(spec).expanduser()
        files = {folder / MODEL / name: partial(shutil.copyfile, model / name) for name in MODEL_FILES}
        spec, place = COPIED, folder
    fields: dict[str, object] = {
        "original": spec,
        "folder": Path(os.path.relpath(place.resolve(), folder.resolve())).as_posix(),
    }
    if fitted:
        files[folder / ARRAYS] = arrays = safetensors.save(fitted.arrays())
        fields |= {"layout": fitted.layout, "arrays": hashlib.sha256(arrays).hexdigest()}
    if options:
        name, content = _layout_file(options.layout)
        fields["reading"] = SavedOptions(layout=name, fps=options.fps, sample_rate=options.sample_rate)
        if name and content:
            files[folder / name] = content
    stored = described.model_copy(update=fields)
    files[folder / DESCRIPTION] = stored.model_dump_json(indent=1)
    write_folder(folder, files, outdated=OWN_FILES)
    if spec not in (None, COPIED):
        with suppress(OSError, InputError):  # Without a receipt, the folder takes `trusted:`.
            write_files({_receipt(stored): os.fsencode(place.resolve())})


def _layout_file(layout: LayoutLike | None) -> tuple[str | None, str | bytes | None]:
    """The name that `Reading` gives a layout, and the content of its file if it takes one."""
    if isinstance(layout, Layout):
        return "layout.json", layout_text(layout)
    if layout is None or not declare(layout).columns:
        return None if layout is None else str(layout), None
    is_json = Path(layout).suffix.casefold() == ".json"
    return "layout.json" if is_json else "layout.toml", Path(layout).read_bytes()


def run_options(stored: Stored, folder: Path) -> RunOptions:
    """How the generator was run when it was treated."""
    reading = stored.reading or SavedOptions()
    is_file = reading.layout and "." in reading.layout
    return RunOptions(
        speech_model=stored.speech_model,
        speech_layer=stored.speech_layer,
        layout=folder.resolve() / str(reading.layout) if is_file else reading.layout,
        fps=reading.fps,
        sample_rate=reading.sample_rate,
    )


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
        return stored, Fitted.of(stored.treatment, stored.layout, named)
    except (KeyError, SafetensorError) as error:
        raise InputError(f"{arrays} is damaged. {REMEDY}") from error


def original(stored: Stored, folder: Path, load: Callable[[str], Source], *, trusted: bool) -> Source:
    """The untreated generator, loaded as it was when it was treated."""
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
