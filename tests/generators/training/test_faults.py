import io
import os
import shutil
import signal
import subprocess
import sys
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from filelock import FileLock
from safetensors import SafetensorError
from safetensors.torch import load_file

from biasaudit.core.errors import InputError
from biasaudit.corpus.manifest import read_manifest
from biasaudit.generators.models.inference import load_model
from biasaudit.generators.models.trained import CHECKPOINT, MODEL, WEIGHTS, read_model
from biasaudit.generators.training import loop, train
from biasaudit.generators.training.step import Trainer

# Each run is a fork that kills itself at one moment. The next one goes on in the same folder.
KILLED_RUNS = """
import os, signal, sys
import torch._dynamo  # The optimizer imports it, which each fork would do again.
from biasaudit.cli import main
from biasaudit.generators.training import loop, run, step

loop.SECONDS_BETWEEN_SAVES = loop.WORK_PER_SAVE = 0

def die_after(owner, name, calls):
    original, left = getattr(owner, name), iter(range(calls - 1, -1, -1))
    def fatal(*arguments):
        result = original(*arguments)
        if not next(left):
            if name == "save_file":
                os.truncate(arguments[1], 1000)
            os.kill(os.getpid(), signal.SIGKILL)
        return result
    setattr(owner, name, fatal)

for moment in [
    (step.Trainer, "descend", 1),  # before any checkpoint
    (loop, "save_file", 2),  # in the middle of a save
    (step.Trainer, "descend", 5),  # between two turns of the critic
    (run, "save_tensors", 1),  # after FaceGen's weights, before its description
    (loop, "save_file", 3),  # in the middle of a save of FairGenderGen
    (run, "write_files", 1),  # before the checkpoint is cleared away
]:
    if not os.fork():
        die_after(*moment)
        main(sys.argv[1:])
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)  # or the next fork would print it again
"""

TWO_PROCESSES = """
import os, sys
from safetensors.torch import save_file
from biasaudit.cli import main
from biasaudit.generators.training import loop, run

loop.SECONDS_BETWEEN_SAVES = loop.WORK_PER_SAVE = 0
rank, notes, fit, save = os.environ["RANK"], sys.argv.pop(1), run.fit, loop.save_file

def fit_and_tell(trainer, batches, checkpoint, name):
    curves = fit(trainer, batches, checkpoint, name)
    seen = {"first batch": batches[0].behavior.contiguous()}
    save_file(dict(trainer.networks.named_parameters()) | seen, f"{notes}/{name}-{rank}.safetensors")
    return curves

def save_and_tell(tensors, path):
    with open(f"{notes}/saves", "a") as stream:
        print(rank, path.name.split(".")[2], file=stream)
    save(tensors, path)

run.fit, loop.save_file = fit_and_tell, save_and_tell
main()
"""


@pytest.fixture
def saving_every_step(monkeypatch):
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(loop, "WORK_PER_SAVE", 0)


def command(manifest, out, epochs=4):
    return [
        "train",
        "fairgendergen",
        f"--corpus={manifest}",
        f"--epochs={epochs}",
        "--device=cpu",
        f"--out={out}",
    ]


def contents(folder):
    return {
        path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*") if path.name != ".lock"
    }


@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
@pytest.mark.slow
def test_a_run_killed_again_and_again_ends_as_an_unbroken_one(cli, manifest, fair, tmp_path):
    threads = {"OMP_NUM_THREADS": str(torch.get_num_threads())}
    script = [sys.executable, "-c", KILLED_RUNS, *command(manifest, tmp_path)]
    killed = subprocess.run(script, capture_output=True, text=True, env=os.environ | threads)
    assert killed.stdout.split() == [str(-signal.SIGKILL)] * 6, killed.stderr
    assert "facegen: resuming" in killed.stderr and "fairgendergen: resuming" in killed.stderr
    assert cli(*command(manifest, tmp_path)).status == 0
    assert contents(tmp_path) == contents(fair)


@pytest.mark.usefixtures("saving_every_step")
def test_a_nan_stops_the_run_and_keeps_the_last_good_checkpoint(corpus, fair, tmp_path, monkeypatch):
    descend = Trainer.descend
    calls = iter(range(1000))
    turns = read_model(fair).settings.recipe.critic_steps + 1
    with monkeypatch.context() as patch:
        patch.setattr(
            Trainer,
            "descend",
            lambda self, side, loss: descend(
                self, side, loss * (1 if next(calls) < 3 * turns - 1 else torch.nan)
            ),
        )
        with pytest.raises(InputError, match=r"NaN.*step 3.*checkpoint, of step 2, is kept"):
            train("facegen", [corpus], tmp_path, epochs=4, device="cpu")
    assert all(values.isfinite().all() for values in load_file(tmp_path / CHECKPOINT).values())
    with pytest.raises(InputError, match="has not finished"):
        load_model(tmp_path)
    with pytest.raises(InputError, match="epochs 4, not 5"):
        train("facegen", [corpus], tmp_path, epochs=5, device="cpu")
    assert read_model(train("facegen", [corpus], tmp_path, epochs=4, device="cpu")) == read_model(
        fair / "facegen"
    )


@pytest.mark.usefixtures("saving_every_step")
def test_a_full_disk_keeps_the_last_checkpoint(corpus, tmp_path, monkeypatch):
    save = loop.save_file

    def fill_up(tensors, path):
        if (tmp_path / CHECKPOINT).exists():
            path.write_bytes(b"half")
            raise SafetensorError("No space left on device")
        save(tensors, path)

    monkeypatch.setattr(loop, "save_file", fill_up)
    with pytest.raises(InputError, match="No space left"):
        train("facegen", [corpus], tmp_path, epochs=4, device="cpu")
    assert load_file(tmp_path / CHECKPOINT)["step"] == 1


def test_a_model_with_other_settings_is_never_overwritten(corpus, fair, tmp_path):
    out = shutil.copytree(fair / "facegen", tmp_path / "model")
    before = contents(out)
    for name, change, message in [
        ("facegen", {"seed": 1}, "seed 0, not 1"),
        ("facegen", {"speakers": corpus.speakers[1:]}, "other recordings"),
        ("fairgendergen", {}, "name facegen, not fairgendergen"),
    ]:
        with pytest.raises(InputError, match=message):
            train(name, [corpus], out, epochs=4, device="cpu", **change)
    assert contents(out) == before
    (out / MODEL).unlink()
    with pytest.raises(InputError, match=f"{WEIGHTS} exists, and biasaudit did not write it"):
        train("facegen", [corpus], out, epochs=4, device="cpu")


def test_two_runs_cannot_share_a_folder(corpus, tmp_path):
    with FileLock(tmp_path / ".lock"), pytest.raises(InputError, match="Another run"):
        train("facegen", [corpus], tmp_path, epochs=1, device="cpu")


@pytest.mark.skipif(sys.platform != "linux", reason="it names the loopback interface")
@pytest.mark.slow
def test_two_processes_keep_equal_weights_and_one_of_them_saves(manifest, tmp_path):
    (script := tmp_path / "script.py").write_text(TWO_PROCESSES)
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--local-addr=127.0.0.1"]
    torchrun += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"]
    subprocess.run(
        [*torchrun, script, tmp_path, *command(manifest, tmp_path / "model", epochs=2)],
        check=True,
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"},
        timeout=600,
    )
    for name in ("facegen", "fairgendergen"):
        first, second = (load_file(tmp_path / f"{name}-{rank}.safetensors") for rank in (0, 1))
        assert [key for key in first if not torch.equal(first[key], second[key])] == ["first batch"]
    assert set((tmp_path / "saves").read_text().splitlines()) == {"0 checkpoint", "0 weights"}
    assert load_model(tmp_path / "model").training.epochs == 2


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
@pytest.mark.usefixtures("saving_every_step")
@pytest.mark.parametrize("resumed_on", ["cuda", "cpu"])
def test_a_run_on_cuda_resumes(corpus, tmp_path, monkeypatch, resumed_on):
    options, step = {"size": "small", "epochs": 20}, Trainer.step

    def until_half(trainer, batch, progress):
        if progress >= 0.5:
            raise KeyboardInterrupt
        return step(trainer, batch, progress)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Trainer, "step", until_half)
        train("facegen", [corpus], tmp_path / "broken", device="cuda", **options)
    assert (tmp_path / "broken" / CHECKPOINT).exists()
    resumed, unbroken = (
        read_model(train("facegen", [corpus], tmp_path / name, device=device, **options)).training.curves
        for name, device in (("broken", resumed_on), ("unbroken", "cuda"))
    )
    assert resumed["reconstruction"] == pytest.approx(unbroken["reconstruction"], rel=0.05)
    assert resumed["reconstruction"][-1] < resumed["reconstruction"][9]


@pytest.mark.usefixtures("saving_every_step")
@pytest.mark.parametrize("joined", [False, True])
def test_a_run_that_release_0_1_began_on_other_samples_resumes(manifest, tmp_path, monkeypatch, joined):
    """That release decoded MP3s with libsndfile, and read only the first of two joined files."""
    import soundfile

    folder = shutil.copytree(manifest.parent, tmp_path / "corpus")
    for path in folder.glob("audio/*.wav"):
        (samples, rate), parts = soundfile.read(path), [io.BytesIO(), io.BytesIO()]
        for part, piece in zip(parts, np.split(samples, [len(samples) - joined * rate // 5]), strict=True):
            if len(piece):
                soundfile.write(part, piece, rate, format="OGG" if joined else "MP3")
        path.write_bytes(b"".join(part.getvalue() for part in parts))

    def run(name):
        corpus = read_manifest(folder / "manifest.csv")
        return read_model(train("facegen", [corpus], tmp_path / name, epochs=2, device="cpu"))

    def old_decoder(path):
        samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
        return [(iter([samples]), rate, len(samples))]

    with monkeypatch.context() as patch:
        patch.setenv("BIASAUDIT_CACHE", str(tmp_path / "cache"))
        patch.setattr("biasaudit.speech.audio.decode", old_decoder)
        unbroken = run("unbroken")
        patch.setattr("biasaudit.generators.training.run.save_tensors", Mock(side_effect=KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            run("broken")
    assert (tmp_path / "broken" / CHECKPOINT).exists()
    assert run("broken") == run("unbroken") == unbroken
    assert run("new").settings.data != unbroken.settings.data
