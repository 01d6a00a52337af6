"""Run every command once, at the smallest size, in a temporary folder. `.ci/installs` calls this.

Between them, the commands reach each library that biasaudit depends on. Nothing is downloaded.
"""

import os
import shlex
import sys
import tarfile
import tempfile
import traceback
from collections.abc import Iterator
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

import av
import numpy as np
import pandas as pd
import soundfile
import typer

from biasaudit import cli
from biasaudit.core.files import file_digest
from biasaudit.corpus import standard_voices

CHECKOUT = Path(__file__).resolve().parents[1]
EXAMPLES, RELEASED = (shlex.quote(str(CHECKOUT / name)) for name in ("examples", "tests/released"))
CORPUS = "--corpus corpus/manifest.csv"
SMILE = f"--generator {EXAMPLES}/small_generators.py:smile_for_high_voices"
FACES = f"{RELEASED}/simulated-descriptors.npz"
COMMANDS = (
    "simulate --out corpus --speakers 12 --clips 1 --seconds 5",
    f"check {EXAMPLES}/small_generators.py:follow_loudness",
    f"generate voice.mp3 {SMILE} --out track.csv",
    f"train facegen {CORPUS} --recipe {RELEASED}/recipe.toml --epochs 1 --speech-model encoder --out model",
    "generate voice.mp3 --generator model --out model.csv",
    f"report {CORPUS} {SMILE} --neutralize --out report",
    "render report/audit.json --out rendered",
    "compare report/audit.json report/audit.json",
    f"swap --corpus {RELEASED}/corpus/manifest.csv --out swapped",
    "neutralize voice.mp3 --out neutral",
    "power --speakers 8 --clips 1",
    f"study {EXAMPLES}/study/ratings --design {EXAMPLES}/study/design.toml --out study",
    "study ratings.xlsx --out sheet",
    "embeddings audit faces.parquet --out faces",
    f"embeddings debias {FACES} --method agd --set episodes=2 --tpe --no-view --out debiased",
    f"embeddings apply {FACES} --transform debiased --out applied.npz",
    "voices --archives downloads --out voices",
    "import ravdess downloads --out ravdess.csv",
    "import librispeech downloads --out librispeech.csv",
    "import videos videos --tracker openface",
    "cache show",
)
TRACKER = f"""#!{sys.executable}
import sys
rows = [f"{{frame}}, 0.9, 1, 1" for frame in range(1, 26)]
open(sys.argv[-1] + "/video.csv", "w").write("\\n".join(["frame, confidence, success, AU12_r", *rows]))
"""
"""It stands in for OpenFace, which pip cannot install."""


def write_inputs() -> None:
    """The files that no command writes."""
    samples, rate = soundfile.read(CHECKOUT / "tests/released/corpus/audio/sim0-0001-001.wav")
    for folder in ("downloads", "videos", "bin"):
        Path(folder).mkdir()
    for name in ("voice.mp3", "downloads/03-01-01-01-01-01-01.wav", "downloads/84-1-0000.flac"):
        soundfile.write(name, samples, rate)
    Path("downloads/SPEAKERS.TXT").write_text("84 | F | dev-clean")
    Path("bin/FeatureExtraction").write_text(TRACKER)
    Path("bin/FeatureExtraction").chmod(0o755)
    with np.load(CHECKOUT / "tests/released/simulated-descriptors.npz") as faces:
        pd.DataFrame({name: list(values) for name, values in faces.items()}).to_parquet("faces.parquet")
    ratings = pd.MultiIndex.from_product([range(8), ["A", "B"]], names=["participant", "condition"])
    scores = np.random.default_rng(0).integers(100, size=len(ratings))
    ratings.to_frame().assign(score=scores).to_excel("ratings.xlsx", index=False)
    write_archive(Path("downloads/dev-clean.tar.gz"))
    write_video(Path("videos/take.mkv"))
    write_speech_model("encoder")


def write_archive(path: Path) -> None:
    """An archive of one recording, which takes the place of LibriSpeech's four."""
    Path("downloads/84-1.trans.txt").write_text("84-1-0000 WORDS")
    with tarfile.open(path, "w:gz") as archive:
        archive.add("downloads")
    standard_voices.ARCHIVES = {path.name: file_digest(path)}


def write_video(path: Path) -> None:
    """A second of black pictures, with a title in Latin-1."""
    with av.open(str(path), "w") as file:
        file.metadata["title"] = "Cafe"
        stream = file.add_stream("mpeg4", rate=25)
        for _ in range(25):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8))))
        file.mux(stream.encode())
    path.write_bytes(path.read_bytes().replace(b"Cafe", "Café".encode("latin-1")))


def write_speech_model(folder: str) -> None:
    """A tiny HuBERT with random weights."""
    from transformers import HubertConfig, HubertModel

    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    HubertModel(HubertConfig.from_dict({**sizes, "conv_dim": [8] * 7})).save_pretrained(folder)


def names(group: Any) -> Iterator[str]:
    """Every command of the command line, such as "import videos"."""
    for name, command in group.commands.items():
        yield from (f"{name} {each}" for each in names(command)) if hasattr(command, "commands") else [name]


def succeeds(command: str) -> bool:
    """Run a command, and show its output only if it fails."""
    with tempfile.TemporaryFile("w+") as output:
        with redirect_stdout(output), redirect_stderr(output):
            try:
                cli.main(shlex.split(command))
            except SystemExit as stop:
                worked = stop.code == 0
            except Exception:
                worked = False
                traceback.print_exc()
        output.seek(0)
        print(f"ok      {command}" if worked else f"FAILED  {command}\n{output.read()}", flush=True)
    return worked


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        os.environ["BIASAUDIT_CACHE"] = f"{scratch}/cache"
        os.environ["PATH"] = f"{scratch}/bin{os.pathsep}{os.environ['PATH']}"
        write_inputs()
        chosen = [each for each in COMMANDS if each.startswith(tuple(sys.argv[1:]) or "")]
        results = [succeeds(each) for each in chosen]
    for name in names(typer.main.get_command(cli.app)):
        if not any(each.startswith(f"{name} ") for each in COMMANDS):
            print(f"FAILED  {name}: add it to COMMANDS in {__file__}")
            results.append(False)
    sys.exit(not all(results))
