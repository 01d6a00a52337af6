"""Speech features at 50 fps: one layer of a wav2vec2-family model, or log-mel bands."""

import json
import math
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cached_property, lru_cache, partial
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from biasaudit.core import cache
from biasaudit.core.clock import SAMPLE_RATE, SAMPLES_PER_FRAME, frame_count
from biasaudit.core.devices import cpu_threads, device_type, one_thread_each
from biasaudit.core.errors import InputError
from biasaudit.core.files import file_digest

if TYPE_CHECKING:
    from biasaudit.speech.network import SpeechNetwork

BANDS = 64
SPAN = 512
STEP = SAMPLES_PER_FRAME // 2
BLOCK = 4096
DEFAULT_MODEL = "facebook/wav2vec2-base-960h"
LOGMEL = "logmel"
FEATURES_VERSION = 1
CHUNK = 300
"""The most frames at 25 fps that are taken from one pass through the model: 12 s."""
CONTEXT = 10
"""Frames that the model also hears on each side of a chunk."""
LONGEST_APART = 60 * SAMPLE_RATE
"""Samples. A longer recording may be the only one, so all threads share it."""
_LOADING = threading.Lock()
CHOICES = (
    "Choose with --speech-model: a wav2vec2-family model on the Hugging Face Hub, such as "
    f"{DEFAULT_MODEL}; a folder that holds one; or logmel, which needs no download."
)


class SpeechEncoder:
    """Turns waveforms into features. Nothing is fetched or loaded until it is needed.

    `layer` counts as transformers' `hidden_states` does, and is the middle one if absent.

    `apart` is for a user of `fill_cache`. On a CPU, each short recording is then encoded on one thread, and
    several go side by side, which is faster. Threads change the last bits, so the cache keeps both kinds.
    """

    def __init__(
        self,
        model: str = DEFAULT_MODEL,
        layer: int | None = None,
        device: str = "auto",
        *,
        apart: bool = False,
    ) -> None:
        self.model = LOGMEL if str(model).casefold() == LOGMEL else str(model)
        self.device, self.apart = device, apart
        self._layer = layer
        if self.model == LOGMEL and layer is not None:
            raise InputError("logmel has no layers. Leave out --speech-layer, or choose a speech model.")

    @cached_property
    def layer(self) -> int | None:
        """The layer that is read; None for logmel."""
        if self.model == LOGMEL:
            return None
        layers: int = self._config["num_hidden_layers"]
        if self._layer is not None and not 0 <= self._layer <= layers:
            raise InputError(f"{self.model} has no layer {self._layer}. Choose one from 0 to {layers}.")
        return layers // 2 if self._layer is None else self._layer

    @property
    def width(self) -> int:
        """The number of features in a frame."""
        return BANDS if self.model == LOGMEL else int(self._config["hidden_size"])

    @cached_property
    def key(self) -> dict[str, Any]:
        """JSON that changes whenever the features could. It holds no path."""
        if self.model == LOGMEL:
            return {"model": LOGMEL, "version": FEATURES_VERSION}
        if Path(self.model).is_dir():
            files = sorted(
                path for path in self._folder.iterdir() if path.suffix in (".json", ".safetensors")
            )
            name, revision = "folder", cache.digest([(path.name, file_digest(path)) for path in files])
        else:
            name, revision = self.model, self._folder.name
        return {"model": name, "revision": revision, "layer": self.layer, "version": FEATURES_VERSION}

    def __call__(self, waveform: np.ndarray) -> np.ndarray:
        """float32 (2 * frames, width) for mono audio at 16 kHz. It may be read-only and memory-mapped."""
        waveform = np.asarray(waveform, dtype=np.float32)
        if self.model == LOGMEL:
            return logmel(waveform)
        folder = cache.entry("features", self._key_of(waveform), partial(self._write, waveform))
        return cache.load_array(folder / "features.npy")

    def fill_cache(self, readers: Sequence[Callable[[], np.ndarray]]) -> None:
        """Encode ahead, of the waveforms that the readers give, those that can go side by side."""

        def encode(read: Callable[[], np.ndarray]) -> None:
            waveform = read()
            if self._goes_apart(waveform) and not cache.holds(
                "features", self._key_of(waveform), self._write
            ):
                self(waveform)

        if self._works_apart:
            one_thread_each(encode, readers, "Speech features")

    @cached_property
    def _works_apart(self) -> bool:
        if not self.apart or self.model == LOGMEL:
            return False
        from biasaudit.speech.kernels import KNOWN_TYPES

        return self._config.get("model_type") in KNOWN_TYPES and device_type(self.device) == "cpu"

    def _goes_apart(self, waveform: np.ndarray) -> bool:
        return self._works_apart and len(waveform) <= LONGEST_APART

    def _key_of(self, waveform: np.ndarray) -> object:
        return [self.key, self._goes_apart(waveform), waveform]

    def _write(self, waveform: np.ndarray, folder: Path) -> None:
        header = {
            "descr": "<f4",
            "fortran_order": False,
            "shape": (2 * frame_count(len(waveform)), self.width),
        }
        threads = cpu_threads(1) if self._goes_apart(waveform) else nullcontext()
        with threads, (folder / "features.npy").open("wb") as file:
            np.lib.format.write_array_header_1_0(file, header)
            for chunk in self.chunks(waveform):
                file.write(chunk.astype("<f4", copy=False).tobytes())

    def chunks(self, waveform: np.ndarray) -> Iterator[np.ndarray]:
        """The model's features, uncached, in equal pieces of at most 12 s that are encoded one by one."""
        frames = frame_count(len(waveform))
        for start, stop in pairwise(np.linspace(0, frames, math.ceil(frames / CHUNK) + 1).astype(int)):
            first, last = max(start - CONTEXT, 0), min(stop + CONTEXT, frames)
            features = self._network(waveform[first * SAMPLES_PER_FRAME :], 2 * int(last - first))
            yield features[2 * (start - first) : 2 * (stop - first)]

    @property
    def _network(self) -> "SpeechNetwork":
        with _LOADING:
            return _loaded(self.model, self.layer or 0, self.device, self.key["revision"])

    @cached_property
    def _folder(self) -> Path:
        """Where the model's configuration is. A model from the Hub lies in a folder named for its commit."""
        if Path(self.model).is_dir():
            return Path(self.model)
        import huggingface_hub

        with loading(self.model, CHOICES):
            found = huggingface_hub.try_to_load_from_cache(self.model, "config.json")
            if not isinstance(found, str):
                found = huggingface_hub.hf_hub_download(self.model, "config.json")
        return Path(found).parent

    @cached_property
    def _config(self) -> dict[str, Any]:
        with loading(self.model, CHOICES):
            config = dict(json.loads((self._folder / "config.json").read_bytes()))
        if not {"conv_stride", "conv_kernel", "num_hidden_layers", "hidden_size"} <= config.keys():
            raise InputError(f"{self.model} is not a model of the wav2vec2 family. {CHOICES}")
        if math.prod(config["conv_stride"]) != SAMPLES_PER_FRAME // 2 or config.get("squeeze_factor", 1) != 1:
            raise InputError(f"{self.model} does not give 50 frames a second. {CHOICES}")
        return config


@lru_cache(maxsize=1)
def _loaded(model: str, layer: int, device: str, revision: str) -> "SpeechNetwork":
    """Training, each generator and the probe on the voice all use one copy."""
    from biasaudit.speech.network import SpeechNetwork

    with loading(model, CHOICES):
        return SpeechNetwork(model, layer, device)


@contextmanager
def loading(model: str, advice: str = "") -> Iterator[None]:
    """Turn whatever goes wrong in fetching or loading a speech model into one line."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        reason = (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
        message = f"Cannot fetch or load the speech model {model} ({reason}). {advice}"
        raise InputError(message.strip()) from error


def logmel(waveform: np.ndarray) -> np.ndarray:
    """float32 (2 * frames, 64), between about -2 and 2, whatever the level of the recording."""
    count = 2 * frame_count(len(waveform))
    padded = np.zeros(count * STEP + SPAN, np.float32)
    lead = (SPAN - STEP) // 2
    padded[lead : lead + len(waveform)] = waveform
    spans = np.lib.stride_tricks.sliding_window_view(padded, SPAN)[::STEP][:count]
    taper, filters = np.hanning(SPAN).astype(np.float32), _filters()
    power = np.zeros((count, BANDS))
    for first in range(0, count, BLOCK):
        spectrum = np.fft.rfft(spans[first : first + BLOCK] * taper)
        power[first : first + BLOCK] = np.square(np.abs(spectrum), dtype=float) @ filters
    if power.any():
        power /= power.mean()
    return np.asarray((np.log10(power + 1e-6) + 2) / 2, dtype=np.float32)


def _filters() -> np.ndarray:
    """(frequencies, bands). Triangles spaced evenly on the mel scale, from 50 Hz up."""
    mels = np.log1p(np.fft.rfftfreq(SPAN, 1 / SAMPLE_RATE) / 700)
    corners, spacing = np.linspace(np.log1p(50 / 700), mels[-1], BANDS + 2, retstep=True)
    return np.asarray(np.maximum(1 - np.abs(mels[:, None] - corners[1:-1]) / spacing, 0))
