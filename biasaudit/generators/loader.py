"""Every way to name a generator."""

import os
import re
from collections.abc import Callable
from functools import partial
from importlib import metadata
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from biasaudit.core.devices import pick_device
from biasaudit.core.errors import InputError
from biasaudit.core.progress import log
from biasaudit.generators.declarations import read_declarations
from biasaudit.generators.failures import GeneratorError
from biasaudit.generators.folder import load_folder
from biasaudit.generators.function import Model, Static, load_function, static
from biasaudit.generators.generator import Generator
from biasaudit.generators.models.record import TRAINABLE
from biasaudit.generators.process import InOwnProcess, PluginProcess, ProcessEnded
from biasaudit.generators.source import Source

ENTRY_POINTS = "biasaudit.generators"
PREFIXED = {
    "command": "biasaudit.generators.command:load_command",
}
"""The function that loads each kind of source that is named as `PREFIX:...`, from that whole text."""
TRUSTED = "trusted:"
Spec = str | Path | Callable[..., Any] | Source


def needs_training(spec: object) -> bool:
    """Whether `spec` is the bare name of a bundled generator, which comes without weights."""
    return isinstance(spec, str) and spec in TRAINABLE


def split_name(spec: Spec) -> tuple[str | None, Spec]:
    """The two sides of `NAME=G`. A path that exists, such as lr=0.1/model.py:face, has no name."""
    found = re.fullmatch(r"([^=:]*[^=:\s])\s*=\s*(.+)", spec, re.DOTALL) if isinstance(spec, str) else None
    if not found or any(
        map(os.path.exists, map(os.path.expanduser, (found[0], found[0].rpartition(":")[0])))
    ):
        return None, spec
    return found[1].strip(), found[2]


def load(spec: Spec, *, device: str = "auto") -> Source:
    """Load a function, object or class, or any form of `G` in docs/plugins.md."""
    name, spec = split_name(spec)
    source = _load(spec, device)
    if isinstance(source, Generator) and isinstance(spec, str | Path):
        source = source.model_copy(update={"named_as": (str(spec), Path.cwd())})
    return source.model_copy(update={"name": name}) if name else source


def _load(spec: Spec, device: str) -> Source:
    if device not in ("auto", "cpu"):  # These two always exist, and asking would import torch.
        pick_device(device)
    if isinstance(spec, Source):
        return spec
    if spec is static or (isinstance(spec, str) and spec == "static"):
        return Static(name="static", function=static)
    if not isinstance(spec, str | Path):
        return load_function(spec, _name_of(spec), device)
    if needs_training(spec):
        raise InputError(_untrained(str(spec)))
    text, path = str(spec), Path(spec).expanduser()
    if isinstance(spec, str) and ":" in spec and (loads := PREFIXED.get(spec.partition(":")[0])):
        return resolve_name(loads)(spec)
    if isinstance(spec, str) and spec.startswith(TRUSTED):
        return _treated(Path(spec.removeprefix(TRUSTED)).expanduser(), device, trusted=True)
    installed = metadata.entry_points(group=ENTRY_POINTS)
    if isinstance(spec, str) and spec in installed.names:
        if path.is_dir():
            log.info("Using the installed plug-in %s. For the folder of that name, write ./%s.", spec, spec)
        return _installed(list(installed.select(name=spec)), device)
    if text and path.is_dir():
        return _folder(path, device)
    if ":" in text.removeprefix(path.drive) or text.endswith(".py"):
        return _in_own_process(text, text.rpartition(":")[2], device)
    if path.is_file():
        raise InputError(
            f"{path} is a single file. Give the folder of tracks, or the folder that train wrote."
        )
    raise InputError(
        f"There is no generator or folder {text!r}. Give one of "
        f"{', '.join([*TRAINABLE, 'static', *sorted(installed.names)])}; package.module:name; "
        "path/to/file.py:name; command:PROGRAM ARGS; a folder that train wrote; "
        "or a folder with a motion file for each recording."
    )


def _untrained(name: str) -> str:
    if Path(name).is_dir():
        return f"{name} names a bundled generator, which has no weights. For the folder, write ./{name}."
    return (
        f"{name} comes without weights. Train it with `biasaudit train {name} --corpus MANIFEST --out DIR`, "
        "then give DIR as the generator."
    )


def _installed(points: list[metadata.EntryPoint], device: str) -> Source:
    point = points[0]
    if len(targets := sorted({other.value for other in points})) > 1:
        raise InputError(f"Several plug-ins are called {point.name}. Give one of: {', '.join(targets)}.")
    return _in_own_process(f"{point.module}:{point.attr or ''}", point.name, device)


def _treated(path: Path, device: str, *, trusted: bool) -> Source:
    from biasaudit.generators.neutral.wrapper import load_treated

    return load_treated(path, partial(load, device=device), trusted=trusted)


def _folder(path: Path, device: str) -> Source:
    from biasaudit.generators.models.trained import is_model_folder

    if (path / "neutralized.json").is_file():
        return _treated(path, device, trusted=False)
    another_tools = any(path.glob("*.csv")) and not any(path.glob("*.safetensors"))
    if another_tools or not is_model_folder(path):
        return load_folder(path)
    from biasaudit.generators.models.inference import load_model

    model = load_model(path, device=device)
    declared = read_declarations(model, path.resolve().name)
    return Model(function=model, training=model.training, audio_signatures=model.audio_signatures, **declared)


def _in_own_process(spec: str, name: str, device: str) -> Source:
    try:
        process = PluginProcess(spec, name, device)
    except ProcessEnded as error:
        raise GeneratorError(f"Cannot load the generator {spec}: {error}") from error
    return InOwnProcess(function=process, **process.declared)


def _name_of(generator: object) -> str:
    while isinstance(generator, partial):
        generator = generator.func
    return str(getattr(generator, "__name__", type(generator).__name__)).strip("<>")
