"""Speech features against the uncut model run window by window, on simulated speech.

python -m studies.speed_speech [--model M] [--repeats N]
"""

import argparse
import time
from collections.abc import Callable, Iterator

import numpy as np
import torch
import transformers

from biasaudit.core.clock import FPS, SAMPLES_PER_FRAME, WINDOW, frame_count, window_starts
from biasaudit.speech.features import SpeechEncoder
from biasaudit.speech.network import SpeechNetwork
from biasaudit.speech.simulated_voice import Voice, draw_envelope, synthesize
from studies.measured import measured
from studies.record import record, table


def windows(waveform: np.ndarray) -> Iterator[np.ndarray]:
    for start in window_starts(frame_count(len(waveform))):
        yield waveform[start * SAMPLES_PER_FRAME : (start + WINDOW) * SAMPLES_PER_FRAME]


def ways(model: str) -> dict[str, Callable[[np.ndarray], list[np.ndarray]]]:
    """Each way to get features, as a function from a waveform to a list of arrays."""
    shipped = SpeechEncoder(model, device="cpu")

    class Plain(SpeechEncoder):
        _network = SpeechNetwork(model, measured(shipped.layer), "cpu", fast=False)

    plain = Plain(model, device="cpu")
    uncut = transformers.AutoModel.from_pretrained(model, use_safetensors=True).eval()

    @torch.inference_mode()
    def baseline(waveform: np.ndarray) -> list[np.ndarray]:
        inputs = (torch.from_numpy((part - part.mean()) / (part.std() + 1e-7)) for part in windows(waveform))
        return [uncut(part[None], output_hidden_states=True).hidden_states[plain.layer] for part in inputs]

    def halved(waveform: np.ndarray) -> list[np.ndarray]:
        with torch.autocast("cpu", torch.bfloat16):
            return list(plain.chunks(waveform))

    found = {
        "Uncut model, window by window": baseline,
        "Cut after the layer": lambda waveform: [next(plain.chunks(part)) for part in windows(waveform)],
        "Cut, in chunks of 12 s": lambda waveform: list(plain.chunks(waveform)),
        "Cut, chunks, float32 kernels (used)": lambda waveform: list(shipped.chunks(waveform)),
    }
    if torch.cpu.get_capabilities().get("avx512_bf16"):  # emulated, it is some 50 times slower
        found["Cut, chunks, bfloat16 (not used)"] = halved
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="facebook/wav2vec2-base-960h")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--cpu-time", action="store_true", help="count CPU time, for a busy machine")
    options = parser.parse_args()
    clock = time.process_time if options.cpu_time else time.perf_counter
    transformers.logging.set_verbosity_error()
    rng = np.random.default_rng(0)
    speech = synthesize(rng, Voice.draw(rng, True), draw_envelope(rng, 36 * FPS, 4), 0.3)
    loads = {"One recording of 36 s": [speech], "Three clips of 3.6 s": np.split(speech, 10)[:3]}
    functions = ways(options.model)
    clip = speech[: WINDOW * SAMPLES_PER_FRAME]
    outputs = [np.asarray(function(clip)[0]) for function in functions.values()]
    best = np.full((len(functions), len(loads)), np.inf)
    for _ in range(options.repeats):
        for row, function in enumerate(functions.values()):
            for column, waveforms in enumerate(loads.values()):
                started = clock()
                for waveform in waveforms:
                    function(waveform)
                best[row, column] = min(best[row, column], clock() - started)
    rows = []
    for row, name in enumerate(functions):
        cells = [
            f"{seconds:.2f} s, {first / seconds:.1f}x"
            for seconds, first in zip(best[row], best[0], strict=True)
        ]
        error = f"{(outputs[row] - outputs[1]).std() / outputs[1].std():.0e}" if row > 2 else ""
        rows.append([name, *cells, error])
    record("speed_speech", table([options.model, *loads, "RMS error against the cut model"], rows))


if __name__ == "__main__":
    main()
