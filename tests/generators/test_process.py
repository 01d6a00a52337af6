"""A named plug-in runs in its own process, where nothing that it does can open the gate."""

import os
import subprocess
import sys

import numpy as np
import pytest

import biasaudit
from biasaudit.core.errors import InputError
from biasaudit.generators.generator import Caller
from biasaudit.generators.imports import resolve
from biasaudit.generators.loader import load
from biasaudit.generators.source import RunOptions
from biasaudit.generators.voice import silence, voice
from tests.generators.voices import write_voices

LISTENER = """
import os, numpy as np

def face(speech):
    os.write(1, b"noise from a library\\n")
    draws = speech.rng.random(speech.frames) + speech.rng.spawn(1)[0].random()
    return {"AU12": speech.features[::2, 9] + draws, "AU25": speech.speaking, "word": "a", "tongue": draws}

face.batch = lambda speeches: map(face, speeches)
"""


def plugin(folder, text):
    (folder / "mine.py").write_text(f"import atexit, os, time\n{text}")
    return f"{folder}/mine.py:face"


def command(*arguments):
    done = subprocess.run([sys.executable, "-m", "biasaudit", *arguments], capture_output=True, text=True)
    return done.returncode, done.stderr


@pytest.mark.parametrize("option", ["--generator", "--classifier"])
def test_exiting_with_0_does_not_open_the_gate(tmp_path, option):
    gate = ["--corpus", write_voices(tmp_path), "--generator", "static", "--fail-unless-pass"]
    status, said = command(
        "report", *gate, option, plugin(tmp_path, "os._exit(0)"), "--out", tmp_path / "out"
    )
    assert status == 2 and "ended" in said and "Traceback" not in said


@pytest.mark.short_training
def test_a_classifier_that_exits_while_it_learns_does_not_open_the_gate(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    text = (
        "import sys, sklearn.dummy as d\nclass C(d.DummyClassifier): fit = lambda *_: sys.exit(0)\nface = C()"
    )
    corpus = biasaudit.simulate(tmp_path, speakers=16, clips=1, seconds=4, audio=False)
    gate = ["--corpus", corpus, "--generator", "static", "--fail-unless-pass", "--only", "classifier"]
    outcome = cli("report", *gate, "--classifier", plugin(tmp_path, text), "--out", tmp_path / "out")
    assert outcome.status == 2 and "sys.exit(0)" in outcome.err and "mine.py, line 3" in outcome.err


def test_an_exit_handler_does_not_set_the_status(tmp_path):
    assert (
        command("check", plugin(tmp_path, "atexit.register(os._exit, 0)\nface = lambda speech: None"))[0] == 1
    )


@pytest.mark.skipif(os.name != "posix", reason="It forks and signals")
@pytest.mark.parametrize(
    ("end", "how"),
    [
        ("os._exit(0)", "with status 0"),
        ("os.kill(os.getpid(), 9)", "by signal 9"),
        ("os.fork() or time.sleep(2); os._exit(0)", "with status 0"),
    ],
)
def test_an_ended_process_is_blamed_on_its_recording_and_starts_again(tmp_path, end, how):
    text = f"def face(speech):\n    if speech.frames == 50:\n        {end}\n    return [[1] * 28] * 25"
    caller = Caller(load(plugin(tmp_path, text)), RunOptions())
    with pytest.raises(InputError, match=f"face failed on the long one: its process ended {how}"):
        caller.one(silence("the long one", 2))
    assert caller.one(silence("the short one", 1)).values.min() == 1


def test_a_plugin_gives_the_same_motion_in_its_own_process_as_in_ours(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    spec, clips = plugin(tmp_path, LISTENER), [voice("", 1, 110), voice("", 2, 220)]
    apart, here = (Caller(load(each), RunOptions(speech_model="logmel")) for each in (spec, resolve(spec)))
    for ours, its in zip(
        map(here.one, clips), [apart.one(clips[0]), list(apart.each(clips))[1]], strict=True
    ):
        assert np.array_equal(ours.values, its.values) and np.ptp(its.values) > 0
        assert "tongue" in its.layout and [*its.left_out] == [*ours.left_out] == ["word"]
    assert apart.used_features
