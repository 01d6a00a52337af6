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


COUNTER = """
def face(speech):
    with open(__file__ + ".calls", "a") as calls:
        print(os.getpid(), speech.frames, file=calls)
    assert speech.frames != 100
    return "no motion" if speech.frames == 125 else [[speech.frames / 100] * 28] * speech.frames
"""


def counted(folder):
    """A caller, clips of any seconds, and what tells the process and the seconds of each call so far."""
    caller = Caller(load(plugin(folder, COUNTER)), RunOptions())

    def calls():
        lines = (folder / "mine.py.calls").read_text().splitlines()
        return [(int(pid), int(frames) // 25) for pid, frames in map(str.split, lines)]

    return lambda *seconds: caller.each(silence(f"{each} s", each) for each in seconds), calls


def test_runs_that_take_turns_on_one_process_each_get_their_own_motion(tmp_path):
    run, calls = counted(tmp_path)
    pairs = zip(run(1, 2, 3), run(6, 7, 8), strict=True)
    assert [[4 * each.values[0, 0] for each in pair] for pair in pairs] == [[1, 6], [2, 7], [3, 8]]
    assert len({pid for pid, _ in calls()}) == 1


def test_a_failure_comes_after_the_motion_before_it_and_no_call_follows(tmp_path):
    run, calls = counted(tmp_path)
    motions = run(1, 2, 4, 3)
    assert [len(next(motions)), len(next(motions))] == [25, 50]
    with pytest.raises(InputError, match="failed on 4 s: AssertionError"):
        next(motions)
    assert len([*run(6)]) == 1 and [seconds for _, seconds in calls()] == [1, 2, 4, 6]


@pytest.mark.parametrize(("quick", "made"), [(np.inf, [5, 3, 1, 2]), (-1, [5, 1, 2])])
def test_only_a_quick_plugin_is_a_call_ahead_and_it_stays_loaded_when_that_is_not_wanted(
    tmp_path, monkeypatch, quick, made
):
    monkeypatch.setattr("biasaudit.generators.process.SECONDS_OF_A_QUICK_CALL", quick)
    run, calls = counted(tmp_path)
    with pytest.raises(InputError, match="failed on 5 s"):
        list(run(5, 3))
    assert [len(each) for each in run(1, 2)] == [25, 50]
    assert calls() == [(calls()[0][0], seconds) for seconds in made]
