"""Programs as generators. The program here writes each frame's loudness, times a weight."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

import biasaudit
from biasaudit.auditing.sources import load_generators
from biasaudit.core.errors import InputError
from biasaudit.generators.generator import Caller, Utterance
from biasaudit.generators.loader import load, split_name
from biasaudit.generators.source import RunOptions
from biasaudit.generators.voice import voice
from tests.generators.voices import IDS, read_voices, run, write_voices

PROGRAM = """
import array, os, random, subprocess, sys, time, wave

def animate(audio, out):
    with wave.open(audio) as file:
        assert (file.getnchannels(), file.getsampwidth(), file.getframerate()) == (1, 2, 16000)
        samples = array.array("h", file.readframes(file.getnframes()))
    print(os.path.basename(audio), file=open("heard", "a"))
    weight = float(open("weight").read()) if os.path.exists("weight") else 1
    peaks = [weight * max(samples[at : at + 640]) / 32768 for at in range(0, len(samples), 640)]
    EXTRA
    with open(out, "w") as file:
        print("time,jawOpen", *(f"{at / 25},{peak}" for at, peak in enumerate(peaks)), sep="\\n", file=file)

audio, out = sys.argv[1:3]
if os.path.isdir(audio):
    for name in sorted(os.listdir(audio)):
        animate(f"{audio}/{name}", f"{out}/{name[:-4]}.csv")
else:
    animate(audio, out)
"""
ONE, ALL = "{audio} {out}", "{audio_dir} {out_dir}"
PYTHON = f"{shlex.quote(sys.executable)} -S"
FAMILY = (
    "sleep = [sys.executable, '-S', '-c', 'import signal, time; signal.signal(15, signal.SIG_IGN); "
    "time.sleep(60)']; "
    "pids = [subprocess.Popen(sleep, start_new_session=own).pid for own in (False, True)]; "
    "orphan = subprocess.check_output(['sh', '-c', 'sleep 60 >/dev/null & echo $!'], "
    "start_new_session=sys.platform == 'linux'); "
    "print(os.getpid(), int(orphan), *pids, file=open('draft', 'w'), flush=True); "
    "os.rename('draft', 'pids'); print('loading', file=sys.stderr, flush=True); time.sleep(60)"
)
posix = pytest.mark.skipif(os.name != "posix", reason="It signals")


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def program(extra="", arguments=ONE):
    Path("my model.py").write_text(PROGRAM.replace("EXTRA", extra))
    return f"command:{PYTHON} 'my model.py' {arguments}"


def peaks(waveform):
    return np.array([waveform[at : at + 640].max() for at in range(0, len(waveform), 640)])


def one(spec, **options):
    return Caller(load(spec), RunOptions(**options)).one(voice("the clip", 2, 110))


def survivors():
    def alive(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    pids = list(map(int, Path("pids").read_text().split()))
    assert len(pids) == 4
    for _ in range(100):
        if not (pids := list(filter(alive, pids))):
            break
        time.sleep(0.05)
    return pids


@pytest.mark.parametrize("arguments", [ONE, ALL])
def test_each_recording_gets_its_own_motion_and_the_program_learns_no_id(tmp_path, arguments):
    corpus = read_voices(tmp_path)
    output = run(load(program(arguments=arguments)), corpus, corpus.recordings)
    assert output.name == "my model" and output.layout.names == ("jawOpen",)
    for each in corpus.recordings:
        assert output.track(each).values[:, 0] == pytest.approx(peaks(each.waveform()), abs=1e-5)
    heard = Path("heard").read_text().split()
    assert len(set(heard)) == 6 and not any(name in "".join(heard) for name in IDS)


def test_equal_and_overloud_audio_arrive_whole():
    loud = voice("", 1, 110)
    loud = Utterance("", loud.waveform * 20, loud.speaking)
    motions = list(Caller(load(program(arguments=ALL)), RunOptions()).each([loud, loud]))
    assert len(set(Path("heard").read_text().split())) == 2
    expected = peaks(loud.waveform) / np.abs(loud.waveform).max()
    assert motions[1].values[:, 0] == pytest.approx(expected, abs=1e-4)


def test_an_array_is_read_by_the_layout_and_rate_that_are_given(tmp_path):
    np.save("face.npy", np.tile(np.arange(52) / 100, (60, 1)))
    copy = "'import shutil, sys; shutil.copy(*sys.argv[1:3])' face.npy {out:npy} {audio}"
    spec = f"command:{PYTHON} -c {copy}"
    with pytest.raises(InputError, match="--layout"):
        one(spec)
    motion = one(spec, layout="arkit", fps=30)
    assert motion.values[:, motion.channels.index("jawOpen")] == pytest.approx([0.17] * 50)


def test_arguments_reach_the_program_as_written_with_no_shell():
    extra = "print(*sys.argv[3:], sep='\\n', file=open('given', 'w'))"
    one(program(extra, ONE + """ $HOME * '{"a": 1}' --to={out} ; touch x"""))
    *given, to, _, _, _ = Path("given").read_text().splitlines()
    assert given == ["$HOME", "*", '{"a": 1}'] and to.startswith("--to=") and to.endswith(".csv")
    assert not Path("x").exists()


@pytest.mark.parametrize(
    ("extra", "arguments", "expected"),
    [
        (
            "sys.exit('\\x1b[31m' + 'noise\\n' * 9999 + 'no weights')",
            ONE,
            r"(?s)status 1.*error:.*no weights",
        ),
        ("print('bad flag'); sys.exit(3)", ALL, r"status 3.\nThe end of its standard output:\n  bad flag"),
        pytest.param("os.kill(os.getpid(), 9)", ONE, "signal 9", marks=posix),
        ("print('skipped', file=sys.stderr); return", ONE, r"no output.*{out}.\n.*\n  skipped"),
        ("out = os.path.dirname(out) + '/face.csv'", ALL, r"no output.*{out_dir}.*It wrote face.csv"),
        ("return", ONE + " > log", "There is no shell, so > was passed"),
        ("peaks = peaks[:10]", ONE, "its output"),
        ("peaks = []", ONE, "its output"),
        ("peaks[20] = 'nan'", ONE, "its output has NaN"),
    ],
)
def test_a_failure_is_one_short_error_that_names_the_recording(extra, arguments, expected):
    with pytest.raises(InputError, match=expected) as failure:
        one(program(extra, arguments))
    said = str(failure.value)
    assert said.startswith("The generator my model failed on the clip: ") and len(said) < 700


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("", "must hold"),
        ("python {audio}", "must hold"),
        ("python {audio_dir} {out}", "must hold"),
        ("python {audio_dir} {text} {out_dir}", "{text_dir} in the second"),
        ("python {audio:mp3} {out}", "only {out} and {out_dir} take a suffix"),
        ("python '{audio} {out}", "No closing quotation"),
        ("no-such-program {audio} {out}", "no-such-program was not found"),
        ("./weight {audio} {out}", "weight is not executable"),
    ],
)
def test_a_wrong_command_line_is_refused_before_any_work(line, expected):
    Path("weight").touch()
    with pytest.raises(InputError, match=expected):
        load(f"command:{line}")


@posix
def test_a_hang_is_stopped_with_all_that_it_started():
    with pytest.raises(InputError, match=r"(?s)timed out, after 2 s.*--timeout.*loading"):
        one(program(FAMILY), timeout=2)
    assert survivors() == []


def test_other_files_than_outputs_do_not_put_off_the_timeout():
    busy = "[(open(f'{os.path.dirname(out)}/{step}.csv', 'w'), time.sleep(0.1)) for step in range(300)]"
    with pytest.raises(InputError, match="timed out"):
        one(program(busy, ALL), timeout=0.5)


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_an_interruption_leaves_no_process_and_no_audio(tmp_path, name):
    (temporary := tmp_path / "temporary").mkdir()
    start = "import signal; signal.signal(2, signal.default_int_handler); import biasaudit.cli as c; c.main()"
    with subprocess.Popen(
        [sys.executable, "-c", start, "check", program(FAMILY)],
        env=os.environ | {"TMPDIR": str(temporary), "PYTHONPATH": os.pathsep.join(sys.path)},
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as checking:
        while not Path("pids").exists() and checking.poll() is None:
            time.sleep(0.05)
        assert list(temporary.rglob("*.wav"))
        os.killpg(checking.pid, number := getattr(signal, name))
        assert b"Traceback" not in checking.communicate()[1]
    assert checking.returncode in (128 + number, -number)
    assert survivors() == [] and not list(temporary.rglob("*.wav"))


@pytest.mark.parametrize("resume", [False, True])
@pytest.mark.parametrize("extra", ["", "peaks = [peak + random.random() / 100 for peak in peaks]"])
@pytest.mark.usefixtures("own_cache")
def test_new_weights_are_never_answered_from_the_cache(tmp_path, extra, resume):
    corpus, spec = read_voices(tmp_path), program(extra, ALL)
    run(load(spec), corpus, corpus.recordings)
    Path("weight").write_text("0")
    output = run(load(spec), corpus, corpus.recordings, resume=resume)
    assert max(output.track(each).values.max() for each in corpus.recordings) <= 0.01


@pytest.mark.usefixtures("own_cache")
def test_resume_keeps_output_until_a_file_on_the_command_line_changes(tmp_path):
    corpus, spec = read_voices(tmp_path), program(arguments=ALL + " --weights=unread")

    def made():
        Path("heard").write_text("")
        run(load(spec), corpus, corpus.recordings, resume=True)
        return len(Path("heard").read_text().split())

    Path("unread").write_text("1")
    assert (made(), made()) == (6, 2)
    Path("unread").write_text("22")
    assert made() == 6


def test_a_random_program_passes_the_check_with_a_warning():
    report = biasaudit.check(program("peaks = [random.random() for peak in peaks]"))
    assert report and [each.name for each in report.checks if each.status != "ok"] == ["repeatable"]


@pytest.mark.short_training
def test_a_report_has_the_names_and_nothing_of_the_command_line(cli, tmp_path):
    sources = ["--generator", f"epoch 3={program(arguments=ALL)} --token=s3cret", "--generator", "b=static"]
    outcome = cli("report", "--corpus", write_voices(tmp_path), *sources, "--only", "leakage", "--out", "o")
    assert outcome.status == 0, outcome.err
    stored = Path("o/audit.json").read_text()
    assert [each["name"] for each in json.loads(stored)["sources"]] == ["epoch 3", "b"]
    assert "s3cret" not in stored and "my model" not in stored


@given(
    st.text("ab é.-", min_size=1).map(str.strip).filter(bool), st.sampled_from(["a.py:f", "command:x y=z"])
)
def test_a_name_is_split_from_any_generator(name, spec):
    assert split_name(spec) == (None, spec) and split_name(f"{name}={spec}") == (name, spec)


def test_a_path_with_an_equals_sign_is_a_path():
    Path("lr=0.1").mkdir()
    Path("lr=0.1/m.py").touch()
    for spec in ("lr=0.1", "lr=0.1/m.py:f"):
        assert split_name(spec) == (None, spec) and split_name(f"a={spec}") == ("a", spec)


def test_a_name_cannot_be_given_twice():
    with pytest.raises(InputError, match="'a' is taken"):
        load_generators(["a=static", "a=facegen"], "cpu")
