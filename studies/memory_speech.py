"""Peak memory, above the loaded speech model, to animate one hour of 48 kHz stereo audio. Linux only.

python -m studies.memory_speech [--model M]

Without --model it builds a random model that gives as many features as HuBERT-large and is quick to run.
The generator is neutralgen at size `paper`, trained for one epoch on simulated recordings.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile
import transformers

from biasaudit import simulate
from biasaudit.generators.export import write_recording
from biasaudit.generators.source import RunOptions
from biasaudit.speech.features import SpeechEncoder


def megabytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e6


def stand_in(folder: Path) -> str:
    config = transformers.HubertConfig(
        hidden_size=1024,
        num_hidden_layers=1,
        num_attention_heads=16,
        conv_dim=(16,) * 7,
        num_conv_pos_embeddings=2,
        do_stable_layer_norm=True,
        feat_extract_norm="layer",
    )
    transformers.HubertModel(config).save_pretrained(folder)
    return str(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--minutes", type=int, default=60)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as place:
        folder = Path(place)
        os.environ["BIASAUDIT_CACHE"] = str(folder / "cache")
        minute = np.random.default_rng(0).integers(-9000, 9000, (48_000 * 60, 2), dtype=np.int16)
        with soundfile.SoundFile(folder / "long.wav", "w", 48_000, 2) as file:
            for _ in range(options.minutes):
                file.write(minute)
        model: str = options.model or stand_in(folder / "model")
        manifest = simulate(folder / "corpus", speakers=2, clips=1, seconds=8)
        settings: list[str | Path]
        settings = ["--size", "paper", "--epochs", "1", "--speech-model", model, "--out", folder / "trained"]
        command: list[str | Path]
        command = [sys.executable, "-m", "biasaudit", "train", "neutralgen", "--corpus", manifest, *settings]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        encoder = SpeechEncoder(model, device="cpu")
        encoder(np.zeros(640))
        before = megabytes("VmRSS")
        frames = write_recording(
            folder / "trained", folder / "long.wav", folder / "long.csv", RunOptions(device="cpu")
        )
        print(
            f"{frames:,} frames, with a peak of {megabytes('VmHWM') - before:.0f} MB above the speech model"
        )


if __name__ == "__main__":
    main()
