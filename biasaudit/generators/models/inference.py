"""Generation with a trained network: window by window, averaging the overlaps."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from safetensors.torch import load_file

from biasaudit.core.cache import digest
from biasaudit.core.clock import WINDOW, window_starts
from biasaudit.core.devices import pick_device, true_float32
from biasaudit.core.errors import InputError
from biasaudit.generators.models.networks.unet import UNet
from biasaudit.generators.models.neutral.finish import Usual, finish
from biasaudit.generators.models.neutral.improvisation import Improviser
from biasaudit.generators.models.neutral.units import SpeechInput, Units
from biasaudit.generators.models.recipe import Recipe
from biasaudit.generators.models.scaling import MinMax, Standardized
from biasaudit.generators.models.trained import WEIGHTS, ModelFile, read_model
from biasaudit.generators.protocol import Speech
from biasaudit.motion.layout import CHANNELS

WINDOWS_AT_ONCE = 32
Fitted = TypeVar("Fitted")
NetworkInput = tuple[np.ndarray, np.ndarray, np.random.Generator]
"""A recording's features and speaking frames, and the source of its noise."""


def under(prefix: str, tensors: Mapping[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    """The tensors whose names start with `prefix` and a dot, without that start."""
    start = f"{prefix}."
    return {name.removeprefix(start): value for name, value in tensors.items() if name.startswith(start)}


def to_tensors(prefix: str, fitted: Any) -> dict[str, torch.Tensor]:
    """A dataclass of arrays, as a weights file holds it."""
    return {f"{prefix}.{field.name}": torch.tensor(getattr(fitted, field.name)) for field in fields(fitted)}


def from_tensors(prefix: str, kind: type[Fitted], tensors: Mapping[str, torch.Tensor]) -> Fitted:
    """The reverse of `to_tensors`."""
    return kind(**{name: value.numpy() for name, value in under(prefix, tensors).items()})


def scaler_of(model: ModelFile) -> MinMax:
    """A model's behavior scaler."""
    return MinMax(np.array(model.low, np.float32), np.array(model.high, np.float32))


def speech_input(recipe: Recipe, tensors: Mapping[str, torch.Tensor]) -> SpeechInput:
    """A model's way of presenting the speech."""
    kind: type[SpeechInput] = Units if recipe.units else Standardized
    return from_tensors("speech", kind, tensors)


@dataclass(frozen=True, eq=False)
class Animator:
    """A network in evaluation mode, between its scalers. It holds only a few windows at a time."""

    network: UNet
    speech: SpeechInput
    scaler: MinMax
    device: torch.device

    def __call__(self, recordings: Sequence[NetworkInput]) -> list[np.ndarray]:
        """Behavior (frames, 28) for each recording, in OpenFace's units."""
        totals = [np.zeros((len(speaking), len(CHANNELS)), np.float32) for _, speaking, _ in recordings]
        counts = [np.zeros((len(total), 1), np.float32) for total in totals]
        windows = self._windows(recordings)
        while chunk := list(islice(windows, WINDOWS_AT_ONCE)):
            owners, parts, inputs, draws = zip(*chunk, strict=True)
            with torch.inference_mode(), true_float32():
                speech = torch.from_numpy(np.stack(inputs)).to(self.device).flatten(1, 2).mT
                made, _ = self.network(speech, torch.from_numpy(np.stack(draws)).to(self.device))
            for owner, part, window in zip(owners, parts, made.mT.cpu().numpy(), strict=True):
                totals[owner][part] += window[: part.stop - part.start]
                counts[owner][part] += 1
        return [self.scaler.restore(total / count) for total, count in zip(totals, counts, strict=True)]

    def _windows(
        self, recordings: Sequence[NetworkInput]
    ) -> Iterator[tuple[int, slice, np.ndarray, np.ndarray]]:
        for owner, (features, speaking, rng) in enumerate(recordings):
            read = self.speech.reader(features, speaking)
            for start in window_starts(len(speaking)):
                part = slice(start, min(start + WINDOW, len(speaking)))
                padded = np.pad(read(part), ((0, start + WINDOW - part.stop), (0, 0), (0, 0)))
                yield owner, part, padded, rng.standard_normal((self.network.noise_width, 2), np.float32)


class TrainedGenerator:
    """A bundled generator, by the public protocol."""

    batch_size = 16

    def __init__(self, model: ModelFile, weights: Path, device: torch.device) -> None:
        settings, recipe, tensors = model.settings, model.settings.recipe, load_file(weights)
        self.name = settings.name
        self.channels = model.channels
        self.trained_on = frozenset(model.trained_on)
        self.audio_signatures = model.audio_signatures
        self.speech_model = settings.speech_model
        self.speech_layer = settings.speech_layer
        self.training = model.training
        self.fingerprint = digest(model.model_dump(mode="json"))
        speech = speech_input(recipe, tensors)
        with torch.device("meta"):
            network = UNet(speech.width, recipe)
        network.load_state_dict(under("generator", tensors), assign=True)
        self._animator = Animator(network.to(device).eval(), speech, scaler_of(model), device)
        self._finish = None
        if recipe.has_finish:
            usual = from_tensors("usual", Usual, tensors)
            self._finish = partial(finish, recipe, usual, from_tensors("improviser", Improviser, tensors))

    def __call__(self, speech: Speech) -> np.ndarray:
        return self.batch([speech])[0]

    def batch(self, speeches: Sequence[Speech]) -> list[np.ndarray]:
        """Behavior (frames, channels) for each recording, in OpenFace's units."""
        expected = self._animator.speech.features
        if found := {speech.features.shape[1] for speech in speeches} - {expected}:
            raise InputError(
                f"{self.name} was trained on {expected} speech features and got {min(found)}. "
                f"Compute them with {self.training.speech_model}."
            )
        made = self._animator([(speech.features, speech.speaking, speech.rng) for speech in speeches])
        if self._finish:
            made = list(map(self._finish, made, speeches))
        columns = [CHANNELS.index(name) for name in self.channels]
        return [values[:, columns] for values in made]


def load_model(folder: Path | str, device: str = "auto") -> TrainedGenerator:
    """The generator in a folder that `train` wrote, on any device, whichever one trained it."""
    return TrainedGenerator(read_model(Path(folder)), Path(folder, WEIGHTS), pick_device(device))
