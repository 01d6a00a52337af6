"""`train` and `train_cached`: from options to runs."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from biasaudit.core import cache
from biasaudit.core.devices import pick_device
from biasaudit.core.errors import InputError
from biasaudit.core.files import check_writable
from biasaudit.core.parallel import each
from biasaudit.core.progress import log, watched
from biasaudit.corpus.corpus import Corpus
from biasaudit.corpus.first_release import as_first_read
from biasaudit.generators.models.recipe import (
    MOST_EPOCHS,
    PAPER_SPEECH_MODEL,
    SHAPE,
    make_recipe,
    read_changes,
)
from biasaudit.generators.models.trained import ModelFile, ModelSettings, read_model, stored_settings
from biasaudit.generators.training.folder import check_free, flat
from biasaudit.generators.training.processes import Processes, joined
from biasaudit.generators.training.run import Run
from biasaudit.generators.training.selection import choose
from biasaudit.speech.features import SpeechEncoder


@watched()
def train(
    name: str,
    corpora: Sequence[Corpus],
    out: Path | str,
    *,
    speakers: Collection[str] | None = None,
    attribute: str | Sequence[str] = "gender",
    size: str | None = None,
    epochs: int | None = None,
    recipe: Path | str | None = None,
    speech_model: str | None = None,
    speech_layer: int | None = None,
    seed: int = 0,
    device: str = "auto",
    init: Path | str | None = None,
) -> Path:
    """Train a bundled generator into the folder `out`, and return it. The same call resumes.

    `size` defaults to `paper` on CUDA and `small` elsewhere. Asking for `paper` also asks for the paper's
    speech model. `fairgendergen` starts from the FaceGen in `init`, or else trains one into `out/facegen`
    first. Under `torchrun`, the processes share each batch.
    """
    out, place = Path(out), pick_device(device)
    start = _starting_model(name, Path(init)) if init else None
    begun = stored_settings(out) or stored_settings(out / "facegen")
    as_paper = size == "paper" or (begun is not None and begun.speech_model == PAPER_SPEECH_MODEL)
    size = size or (start.settings.size if start else "paper" if place.type == "cuda" else "small")
    make_recipe(name, size)
    changes = read_changes(Path(recipe), name, size) if recipe else {}
    in_recipe = changes.pop("speech_model", None)
    if start and speech_model is None:
        speech_model = start.settings.speech_model
        speech_layer = start.settings.speech_layer if speech_layer is None else speech_layer
    if start and size == start.settings.size:
        changes = start.settings.recipe.model_dump(include=set(SHAPE)) | changes
    check_writable(out)
    with joined(place) as processes:
        model = speech_model or in_recipe
        plan = _Plan(corpora, speakers, attribute, size, epochs, model, speech_layer, seed, device, as_paper)
        run = _as_begun(plan.run(name, changes), out)
        if name == "fairgendergen" and init is None:
            check_free(out, run.settings, ignore=("init",))
            init = out / "facegen"
            shared = {key: value for key, value in changes.items() if key not in _FAIRGENDERGEN_ONLY}
            _as_begun(plan.run("facegen", shared), init).into(init, processes)
        (_started_from(run, Path(init)) if init else run).into(out, processes)
    return out


def train_cached(name: str, corpus: Corpus, **options: Any) -> list[Path]:
    """The cache's folder of a model, trained unless it is there. `fairgendergen` comes after its FaceGen."""
    plan = _Plan([corpus], **options, as_paper=options.get("size") == "paper")
    processes = Processes(pick_device(plan.device))

    def cached(run: Run) -> Path:
        key = [run.settings.model_dump(mode="json"), processes.device.type]
        return cache.entry("models", key, lambda folder: run.into(folder, processes), resumable=True)

    run = plan.run(name, {})
    if name != "fairgendergen":
        return [cached(run)]
    facegen = cached(plan.run("facegen", {}))
    return [facegen, cached(_started_from(run, facegen))]


def encoder_for(
    corpora: Sequence[Corpus], model: str | None, layer: int | None, device: str, *, as_paper: bool
) -> SpeechEncoder:
    """The speech model that a generator is trained on: `model`, or else the usual one for these corpora."""
    first = next((corpus for corpus in corpora if not corpus.simulated), corpora[0])
    usual = PAPER_SPEECH_MODEL if as_paper and not first.simulated else first.default_speech_model
    return SpeechEncoder(model or usual, layer, device, apart=True)


_FAIRGENDERGEN_ONLY = ("epochs", "most_steps", "gender_weight")


@dataclass(eq=False)
class _Plan:
    """The options that the runs of one call share."""

    corpora: Sequence[Corpus]
    speakers: Collection[str] | None
    attribute: str | Sequence[str] = "gender"
    size: str = "small"
    epochs: int | None = None
    speech_model: str | None = None
    speech_layer: int | None = None
    seed: int = 0
    device: str = "auto"
    as_paper: bool = False

    def __post_init__(self) -> None:
        if not self.corpora:
            raise InputError(
                "Training needs a corpus. Pass --corpus MANIFEST; `biasaudit simulate` writes one."
            )
        self.encoder = encoder_for(
            self.corpora, self.speech_model, self.speech_layer, self.device, as_paper=self.as_paper
        )

    def run(self, name: str, changes: dict[str, Any]) -> Run:
        if self.epochs is not None:
            if not 1 <= self.epochs <= MOST_EPOCHS:
                raise InputError(f"Cannot train for {self.epochs} epochs. Choose from 1 to {MOST_EPOCHS}.")
            changes = changes | {"epochs": self.epochs, "most_steps": 0}
        recipe = make_recipe(name, self.size, changes)
        attribute = self.attribute if recipe.needs_labels else None
        training_set = choose(name, self.corpora, self.speakers, attribute)
        model = self.encoder.model
        settings = ModelSettings(
            name=name,
            size=self.size,
            recipe=recipe,
            seed=self.seed,
            attribute=attribute if attribute is None or isinstance(attribute, str) else ", ".join(attribute),
            speech_model=str(Path(model).resolve()) if model != "logmel" and Path(model).is_dir() else model,
            speech_layer=self.encoder.layer,
            data=training_set.digest(self.encoder),
            init=None,
        )
        return Run(settings, training_set, self.encoder, None)


def _as_begun(run: Run, folder: Path) -> Run:
    """The run on the audio as release 0.1.0 decoded it, if that is what the folder's run began on."""
    begun = stored_settings(folder)
    if begun is None or begun.data == run.settings.data:
        return run
    recordings = each(as_first_read, run.training_set.recordings, "Comparing the audio")
    old = replace(run.training_set, recordings=tuple(recordings))
    if old.digest(run.encoder) != begun.data:
        return run
    log.warning(
        "The run in %s keeps the audio as release 0.1.0 decoded it, which cut joined files and MP3s of "
        "variable rate short. A new run reads them whole.",
        folder,
    )
    return replace(run, training_set=old, settings=run.settings.model_copy(update={"data": begun.data}))


def _starting_model(name: str, init: Path) -> ModelFile:
    if name != "fairgendergen":
        raise InputError(f"--init gives fairgendergen the FaceGen to start from. {name} takes none.")
    model = read_model(init)
    if model.settings.name != "facegen":
        raise InputError(f"{init} holds {model.settings.name}. --init needs a folder that holds facegen.")
    return model


def _started_from(run: Run, init: Path) -> Run:
    start = read_model(init)
    old, new = flat(start.settings), flat(run.settings)
    shared = [key for key in old if key in ("size", "speech_model", "speech_layer", *SHAPE)]
    if key := next((key for key in shared if old[key] != new[key]), None):
        raise InputError(
            f"The FaceGen in {init} has {key} {old[key]}, and this run has {new[key]}. "
            "Leave that setting out, or give another --init."
        )
    return replace(run, init=init, settings=run.settings.model_copy(update={"init": start.weights}))
