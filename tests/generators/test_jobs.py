"""`--jobs`, `--max-minutes` and the forecast: what makes a slow generator bearable."""

import os
import subprocess
import sys
import time
from collections import Counter

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

import biasaudit
from biasaudit.corpus.capping import capped
from biasaudit.generators import forecast
from biasaudit.generators.loader import load
from biasaudit.generators.source import RunOptions

PROGRAM = """
import os, pathlib, sys, time, wave
audio, out, log = map(pathlib.Path, sys.argv[1:])
frames = wave.open(str(audio)).getnframes() // 640
if (log / "fail").exists() and frames in (30, 31):
    (log / f"{os.getpid()}.pid{frames}").touch()
    while frames == 31 or not list(log.glob("*.pid31")):
        time.sleep(0.05)
    sys.exit(3)
(log / f"{os.getpid()}.done").touch()
out.write_text("time,jawOpen\\n" + "".join(f"{n / 25},{n / frames}\\n" for n in range(frames)))
"""


def corpus_of(frames, speakers=None, labels=None):
    speakers = speakers or [f"s{number}" for number in range(len(frames))]
    waveforms = [np.sin(np.arange(640 * count) / (5 + number)) / 4 for number, count in enumerate(frames)]
    labels = {"gender": labels or dict.fromkeys(speakers, "female")}
    return biasaudit.Corpus.from_arrays(
        speakers=speakers, labels=labels, waveforms=waveforms, sample_rate=16_000
    )


def test_a_function_gives_the_same_motion_with_two_workers(tmp_path):
    (tmp_path / "model.py").write_text(
        "import pandas as pd\n"
        "def animate(speech): return pd.DataFrame({'jawOpen': speech.rng.random(speech.frames)})"
    )
    corpus, generator = corpus_of(range(25, 31)), load(f"{tmp_path}/model.py:animate")
    alone, together = (generator.output(corpus, corpus.recordings, RunOptions(jobs=jobs)) for jobs in (1, 2))
    assert alone.digest == together.digest and len(together.recordings) == 6


@pytest.mark.usefixtures("own_cache")
def test_a_failure_stops_the_other_run_and_resume_loses_nothing(tmp_path):
    (tmp_path / "model.py").write_text(PROGRAM)
    (tmp_path / "fail").touch()
    corpus = corpus_of(range(25, 33))
    generator = load(f"command:{sys.executable} {tmp_path}/model.py {{audio}} {{out}} {tmp_path}")
    with pytest.raises(biasaudit.InputError, match="exited with status 3"):
        generator.output(corpus, corpus.recordings, RunOptions(jobs=2))
    (hanging,) = (int(path.stem) for path in tmp_path.glob("*.pid31"))
    for _ in range(200):
        if not psutil.pid_exists(hanging) or psutil.Process(hanging).status() == "zombie":
            break
        time.sleep(0.05)
    else:
        pytest.fail("The other run goes on")

    (tmp_path / "fail").unlink()
    before = len(list(tmp_path.glob("*.done")))
    resumed = generator.output(corpus, corpus.recordings, RunOptions(jobs=2, resume=True))
    assert 8 <= len(list(tmp_path.glob("*.done"))) <= 8 + bool(before) + 1  # One is made again, as a check.
    assert resumed.digest == generator.output(corpus, corpus.recordings, RunOptions()).digest


@pytest.fixture(scope="module")
def uneven():
    """Eight speakers, of whom the first has ten times the recordings."""
    speakers = ["s0"] * 27 + [f"s{number}" for number in range(8) for _ in range(3)]
    labels = {f"s{number}": "female" if number < 4 else "male" for number in range(8)}
    return corpus_of([25] * len(speakers), speakers, labels)


@given(st.integers(2, 24))
def test_a_cap_takes_evenly_from_the_speakers_and_the_groups(uneven, seconds):
    part = capped(uneven, (seconds + 0.5) / 60)
    counts = Counter(each.speaker for each in part.recordings)
    assert (
        counts.total() == seconds
        and max(counts.values()) - min(counts[name] for name in uneven.speakers) <= 1
    )
    groups = Counter(part.labels().group.values())
    assert abs(groups["female"] - groups["male"]) <= 1


def test_a_cap_that_holds_everything_changes_nothing_and_one_that_holds_nothing_is_refused(uneven):
    assert capped(uneven, 1) is uneven
    with pytest.raises(biasaudit.InputError, match="No recording"):
        capped(uneven, 0.01)


def test_tracks_beyond_a_cap_are_no_strangers(uneven, tmp_path):
    for each in uneven.recordings:
        (tmp_path / f"{each.id}.csv").write_text(
            "time,jawOpen\n" + "".join(f"{n / 25},0.1\n" for n in range(25))
        )
    part = capped(uneven, 8.5 / 60)
    output = load(tmp_path).output(part, part.recordings, RunOptions())
    assert (len(output.recordings), output.notes) == (8, ())


def test_the_forecast_goes_by_the_audio_that_is_left(monkeypatch, caplog):
    """Three runs of 1 s of audio took 30 s, after a first that loaded the model. 60 s of audio are left."""
    monkeypatch.setattr(forecast, "monotonic", iter([500, 510, 520, 530, 830, 1130]).__next__)
    recordings = corpus_of([25] * 4 + [750] * 2).recordings
    with caplog.at_level("INFO", "biasaudit"):
        assert len(list(forecast.with_forecast(enumerate("abcdef"), recordings, "slow"))) == 6
    assert "slow needs about 10 min more, for 60 s of audio" in caplog.text


@pytest.mark.parametrize("together", [1, 2, 3, 4, 16])
def test_the_forecast_holds_for_runs_that_end_together(monkeypatch, caplog, together):
    times = [60 * (number // together) + number / 100 for number in range(20 * together)]
    monkeypatch.setattr(forecast, "monotonic", iter(times).__next__)
    with caplog.at_level("INFO", "biasaudit"):
        list(forecast.with_forecast(enumerate(times), corpus_of([25] * len(times)).recordings, "slow"))
    (said,) = caplog.messages
    assert 16 <= int(said.partition("about ")[2].partition(" min")[0]) <= 19


@pytest.mark.skipif(os.name == "nt", reason="The program is a shell script")
@pytest.mark.parametrize("ending", ["kill", "failure"])
def test_however_side_by_side_runs_end_no_program_and_no_audio_is_left(tmp_path, ending):
    (temporary := tmp_path / "temporary").mkdir()
    (tmp_path / "model.sh").write_text(
        "touch $$.pid; mkdir first && exec sleep 60; while [ ! -e failure ]; do sleep 0.05; done; exit 3"
    )
    script = (
        "from tests.generators.test_jobs import *; corpus = corpus_of([25, 26]); "
        "load('command:sh model.sh {audio} {out}').output(corpus, corpus.recordings, RunOptions(jobs=2))"
    )
    environment = os.environ | {"TMPDIR": str(temporary), "PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, env=environment) as audit:
        while len(list(tmp_path.glob("*.pid"))) < 2 and audit.poll() is None:
            time.sleep(0.05)
        assert len(list(temporary.rglob("*.wav"))) == 2
        audit.kill() if ending == "kill" else (tmp_path / "failure").touch()
    for _ in range(200):
        if not (left := list(temporary.glob("biasaudit-*/stdout"))):
            break
        time.sleep(0.05)
    assert not left and not any(psutil.pid_exists(int(path.stem)) for path in tmp_path.glob("*.pid"))
