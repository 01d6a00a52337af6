import re
import subprocess
import sys

import numpy as np
import pytest

from biasaudit.corpus.manifest import read_manifest
from biasaudit.generators.loader import load
from tests.generators.voices import run, write_voices

PLUGIN = """
import numpy as np

def odd(speech):
    rows = round(len(speech.waveform) / 16000 * 30)
    return speech.rng.normal(size=(rows, 3)) * [1e-5, 1, 40] * speech.speaking.mean()
odd.fps, odd.channels, odd.trained_on = 30, ["AU12", "pose_Rx", "AU45"], ["s0"]

def numbered(speech):
    return np.tile(np.arange(1, 29) / 1e5, (speech.frames, 1))

def broken(speech):
    return numbered(speech) / (speech.frames != 60) ** -1
"""


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    write_voices(tmp_path / "corpus")
    (tmp_path / "mine.py").write_text(PLUGIN)
    monkeypatch.chdir(tmp_path)


def test_the_file_is_what_gretas_reader_takes(cli, tmp_path):
    assert cli("generate", "corpus/5.wav", "--generator", "mine.py:numbered").status == 0
    header, *rows = [line.split(",") for line in (tmp_path / "5.greta.csv").read_text().splitlines()]
    assert len(header) == 32 and len(rows) == 75
    assert [header[at] for at in (0, 7, 9, 12, 15, 31)] == [
        *("timestamp", "gaze_angle_x", "pose_Tx", "pose_Rx", "AU01_r", "AU45_r")
    ]
    assert all(re.fullmatch(r"\d+\.\d+", cell) for row in rows for cell in row)
    rate = 1 / (float(rows[1][0]) - float(rows[0][0]))
    assert [int(float(row[0]) * rate) for row in rows[2:]] == list(range(2, 75))
    assert [round(float(cell) * 1e5) for cell in rows[0][1:]] == [*range(1, 9), 0, 0, 0, *range(9, 29)]


@pytest.mark.parametrize("given", [["corpus/5.wav"], ["--corpus", "corpus/manifest.csv"]])
def test_what_greta_will_not_play_is_named(cli, given):
    whole, few = (cli("generate", *given, "--generator", f"mine.py:{name}") for name in ("numbered", "odd"))
    assert all(name in whole.err for name in ("first 0.08 s", "gaze_0_x", "AU09_r"))
    assert "first 0.08 s" in few.err and "ignores" not in few.err


def test_written_files_hold_exactly_what_an_audit_gets(cli, tmp_path):
    options = ("--generator", "mine.py:odd", "--seed", 3)
    assert cli("generate", "--corpus", "corpus/manifest.csv", *options, "--out", "tracks").status == 0
    assert cli("generate", "corpus/4.wav", *options, "--out", "one.csv").status == 0
    assert (tmp_path / "one.csv").read_bytes() == (tmp_path / "tracks/r4.csv").read_bytes()
    corpus = read_manifest(tmp_path / "corpus/manifest.csv")
    direct, read = (run(load(spec), corpus, corpus.recordings, seed=3) for spec in ("mine.py:odd", "tracks"))
    for each in corpus.recordings:
        np.testing.assert_array_equal(read.track(each).values, direct.track(each).values)
    assert read.digest == direct.digest and load("tracks").trained_on == {"s0"}


def test_given_speaking_intervals_replace_the_detected_ones(cli, tmp_path):
    (tmp_path / "talk.py").write_text("def jaw(speech):\n    return {'AU45': speech.speaking}")
    (tmp_path / "when.csv").write_text("start,end\n1,2\n")
    assert cli("generate", "corpus/5.wav", "--generator", "talk.py:jaw", "--speaking", "when.csv").status == 0
    blink = np.loadtxt("5.greta.csv", delimiter=",", skiprows=1)[:, -1]
    assert blink.tolist() == [0] * 25 + [1] * 25 + [0] * 25


def test_a_failure_leaves_the_earlier_folder_as_it_was(cli, tmp_path):
    command = ("generate", "--corpus", "corpus/manifest.csv", "--out", "tracks", "--generator")
    assert cli(*command, "static").status == 0
    before = {path: path.read_bytes() for path in (tmp_path / "tracks").iterdir()}
    outcome = cli(*command, "mine.py:broken")
    assert outcome.status == 2 and "recording r2" in outcome.err and "mine.py, line 13" in outcome.err
    assert {path: path.read_bytes() for path in (tmp_path / "tracks").iterdir()} == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--generator static", "either AUDIO or --corpus"),
        ("corpus/0.wav --generator facegen", "biasaudit train facegen"),
        ("corpus/0.wav --generator corpus", "cannot animate audio"),
        ("corpus/0.wav --generator static --device gpu", "Unknown device 'gpu'"),
        ("corpus/9.wav --generator static", "9.wav"),
        ("corpus/0.wav --generator static --out corpus/0.wav", "a .csv, .npz, .bvh or .npy file"),
        ("--corpus corpus/manifest.csv --generator static --out corpus", "already holds other tracks"),
    ],
)
def test_bad_usage_exits_with_2(cli, arguments, message):
    outcome = cli("generate", *arguments.split())
    assert outcome.status == 2 and message in outcome.err


def test_only_an_earlier_track_is_replaced(cli, tmp_path):
    command = ("generate", "corpus/5.wav", "--generator", "static")
    assert cli(*command).status == cli(*command).status == 0
    (tmp_path / "when.csv").write_text("start,end\n1,2\n")
    outcome = cli(*command, "--speaking", "when.csv", "--out", "when.csv")
    assert outcome.status == 2 and "did not write it" in outcome.err
    assert (tmp_path / "when.csv").read_text() == "start,end\n1,2\n"


@pytest.mark.parametrize("device", ["gpu", "cuda"])
def test_a_device_is_checked_even_if_nothing_runs_on_it(cli, monkeypatch, device):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    outcome = cli("check", "static", "--device", device)
    assert outcome.status == 2 and device in outcome.err


def test_auto_and_cpu_do_not_import_torch():
    code = (
        "import sys; from biasaudit.generators.loader import load; "
        "load('static'); load('static', device='cpu'); sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_recording_id_cannot_lead_out_of_the_folder(cli, tmp_path):
    manifest = write_voices(tmp_path / "other", ["../a", "b", "c", "d"])
    outcome = cli("generate", "--corpus", manifest, "--generator", "static")
    assert outcome.status == 2 and "../a" in outcome.err and not (tmp_path / "a.csv").exists()


def test_a_folder_that_train_wrote_is_checked_and_animates(cli, tmp_path):
    from biasaudit.corpus.simulate import simulate

    manifest = simulate(tmp_path / "simulated", speakers=4, clips=1, seconds=7.6)
    assert cli("train", "facegen", "--corpus", manifest, "--epochs", 1, "--out", "facegen").status == 0
    assert "write ./facegen" in cli("check", "facegen").err
    outcome = cli("check", "./facegen")
    assert outcome.status == 0, outcome.out
    assert cli("generate", "corpus/5.wav", "--generator", "./facegen").status == 0
    track = np.loadtxt("5.greta.csv", delimiter=",", skiprows=1)
    assert track.shape == (75, 32) and track[:, 15:].std(axis=0).all()
    source = load("./facegen")
    assert (source.kind, source.name, len(source.trained_on)) == ("model", "facegen", 4)
