"""A wav2vec2-family model: cut after the layer that is wanted, or whole as a recognizer of letters."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import huggingface_hub
import numpy as np
import torch
import transformers

from biasaudit.core.devices import pick_device, true_float32
from biasaudit.core.errors import InputError, listing
from biasaudit.core.progress import log
from biasaudit.speech.kernels import speed_up

STEP = 320
"""Samples from one feature frame to the next."""


class SpeechNetwork:
    """Computes `hidden_states[layer]` and nothing after it."""

    def __init__(self, name: str, layer: int, device: str, *, fast: bool = True) -> None:
        self.device = pick_device(device)
        model = _pretrained(transformers.AutoModel, name)
        try:
            with _quiet():
                self.normalize = bool(_load(transformers.AutoFeatureExtractor, name).do_normalize)
        except OSError:
            self.normalize = True
        config, encoder = model.config, model.encoder
        # Large models close with a layer norm, which is no part of any layer's output.
        if getattr(config, "do_stable_layer_norm", False) or "conformer" in config.model_type:
            encoder.layer_norm = torch.nn.Identity()
        encoder.layers = encoder.layers[:layer]
        model.adapter = None
        self.span = 1
        for kernel, stride in zip(config.conv_kernel[::-1], config.conv_stride[::-1], strict=True):
            self.span = (self.span - 1) * stride + kernel
        self.model = model.to(self.device)
        if fast and self.device.type == "cpu":
            speed_up(self.model)

    def __call__(self, waveform: np.ndarray, count: int) -> np.ndarray:
        """float32 (count, width): the features of the start of a waveform, padded with silence if need be."""
        samples = np.zeros((count - 1) * STEP + self.span, np.float32)
        heard = waveform[: len(samples)].astype(float)
        if self.normalize:
            heard = _standardized(heard)
        samples[: len(heard)] = heard
        with torch.inference_mode(), true_float32():
            features = self.model(torch.from_numpy(samples)[None].to(self.device)).last_hidden_state
        return np.asarray(features[0].float().cpu().numpy())


class Recognizer:
    """A model with its CTC head, which gives the probability of each of its `tokens`."""

    def __init__(self, name: str, device: str) -> None:
        self.device = pick_device(device)
        self.model = _pretrained(transformers.AutoModelForCTC, name).to(self.device)
        with _quiet():
            tokenizer = transformers.AutoTokenizer.from_pretrained(_cached(name, "vocab.json") or name)
        self.tokens = list(tokenizer.convert_ids_to_tokens(list(range(self.model.config.vocab_size))))
        if self.device.type == "cpu":
            speed_up(self.model.base_model)

    def __call__(self, waveform: np.ndarray) -> np.ndarray:
        """float32 (steps of 20 ms, tokens)."""
        samples = torch.from_numpy(_standardized(waveform.astype(np.float32)))
        with torch.inference_mode(), true_float32():
            logits = self.model(samples[None].to(self.device)).logits
        return np.asarray(logits[0].softmax(dim=1).cpu().numpy())


def _standardized(waveform: np.ndarray) -> np.ndarray:
    return np.asarray((waveform - waveform.mean()) / np.sqrt(waveform.var() + 1e-7), waveform.dtype)


def _pretrained(loader: Any, name: str) -> Any:
    """The model with all its weights, from safetensors alone, ready to be evaluated."""
    log.info("Loading the speech model %s", name)
    with _quiet():
        model, report = loader.from_pretrained(
            _weights_folder(name) or name,
            config=_load(transformers.AutoConfig, name),
            use_safetensors=True,
            output_loading_info=True,
            dtype=torch.float32,
        )
    if lacking := sorted(key for key in report["missing_keys"] if "masked_spec_embed" not in key):
        raise InputError(f"The speech model {name} lacks the weights {listing(lacking, 3)}. Save it again.")
    return model.eval().requires_grad_(False)


def _weights_folder(name: str) -> Path | None:
    """The folder on this machine with the model's safetensors, or None if they have yet to be downloaded.

    The Hub converts a model that has only pickled weights in a pull request. transformers downloads that, but
    finds it again only by asking the Hub, even with `local_files_only`.
    """
    if Path(name).is_dir():
        if not any(Path(name).glob("*.safetensors")):
            raise InputError(
                f"{name} holds no model.safetensors, and pytorch_model.bin is a pickle, which is never "
                "loaded. Give the model's name on the Hub, which fetches the Hub's conversion once, or copy "
                'that file from the model\'s pull request "Adding `safetensors` variant of this model".'
            )
        return Path(name)
    main = _cached(name, "config.json")
    requests = sorted(main.parents[1].glob("refs/refs/pr/*")) if main else []
    revisions = ["main", *(f"refs/pr/{path.name}" for path in requests)]
    return next(filter(None, (_cached(name, "model.safetensors", each) for each in revisions)), None)


def _cached(name: str, file: str, revision: str = "main") -> Path | None:
    """The folder in the Hub's cache that holds this file of a model."""
    if Path(name).is_dir():
        return None
    found = huggingface_hub.try_to_load_from_cache(name, file, revision=revision)
    return Path(found).parent if isinstance(found, str) else None


def _load(loader: Any, name: str) -> Any:
    """Prefer the copy on this machine, which is the one that cached features were computed with."""
    try:
        return loader.from_pretrained(_cached(name, "config.json") or name, local_files_only=True)
    except OSError:
        return loader.from_pretrained(name)


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide the report on the recognition head's weights, which are left out on purpose."""
    logging = transformers.utils.logging
    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()
