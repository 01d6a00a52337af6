"""What a generator is given beside the audio, and the names under which it may write."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import biasaudit
from biasaudit.core.errors import InputError
from biasaudit.corpus.identities import read_identities
from biasaudit.corpus.manifest import read_manifest
from biasaudit.generators.loader import load
from biasaudit.generators.naming import tracks_by_name
from biasaudit.generators.placeholders import fill, placeholders
from tests.generators.test_command import ALL, ONE, one, peaks, posix, program
from tests.generators.test_folder import write_clock
from tests.generators.voices import read_voices, run, write_voices

TABLE = "Identity;Gender;Portrait;style\nbo & co;M;faces/b.png;calm, {out}\nann;woman;faces\\a.png;faces\n"
TOLD = "print(__import__('json').dumps(sys.argv[3:]), file=open('told', 'a'))"


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def identities(text=TABLE):
    Path("cast/faces").mkdir(parents=True, exist_ok=True)
    for name in "ab":
        Path(f"cast/faces/{name}.png").write_text(name)
    Path("cast/ids.csv").write_text(text)
    return read_identities("cast/ids.csv", ["gender"])


def as_each(corpus):
    cast = identities()
    return [each.with_identity(identity) for each in corpus.recordings[:2] for identity in cast]


def test_paths_start_from_the_table_and_the_label_is_not_given(tmp_path):
    ann, bo = identities()
    assert ann.given == {"identity": "ann", "portrait": str(tmp_path / "cast/faces/a.png"), "style": "faces"}
    assert (ann.labels, bo.labels) == ({"gender": "female"}, {"gender": "male"})
    Path("cast/faces/a.png").write_text("another face")
    again = read_identities("cast/ids.csv", ["gender"])
    assert again[0].digest != ann.digest and again[1].digest == bo.digest


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("name,gender\na,f\n", "no column identity"),
        ("identity,sex\na,f\n", "no column gender"),
        ("identity,gender\n", "lists 0 identities"),
        ("identity,gender\na,f\nA,m\n", "2 rows for the identity a"),
        ("identity,gender\na,f\n,m\n", "line 3: the identity is blank"),
        ("identity,gender\na,f\nb,n/a\n", "line 3: the gender of b is 'n/a'"),
        ("identity,gender,face\na,f,faces/a.png\nb,m,faces/c.png\n", "line 3: the face file 'faces/c.png'"),
    ],
)
def test_a_wrong_table_is_refused(text, expected):
    with pytest.raises(InputError, match=expected):
        identities(text)


@pytest.mark.parametrize("arguments", [ONE, ALL])
def test_a_command_gets_each_value_as_one_argument(tmp_path, arguments):
    corpus = read_voices(tmp_path)
    spec = program(TOLD + "; peaks[0] = len(sys.argv[3])", arguments + " {identity} --as={Style} {portrait}")
    output = run(load(spec), corpus, asked := as_each(corpus))
    assert [output.track(each).values[0, 0] for each in asked] == [3, 7, 3, 7]
    assert {tuple(json.loads(line)) for line in Path("told").read_text().splitlines()} == {
        ("ann", "--as=faces", str(tmp_path / "cast/faces/a.png")),
        ("bo & co", "--as=calm, {out}", str(tmp_path / "cast/faces/b.png")),
    }


@pytest.mark.parametrize("own_process", [False, True])
def test_a_function_gets_the_row_the_text_and_the_same_rng(tmp_path, own_process):
    source = (
        "def face(speech):\n"
        "    assert sorted(speech.identity) == ['identity', 'portrait', 'style']\n"
        "    values = len(speech.identity['identity']), len(speech.text), speech.rng.random()\n"
        "    return {name: [value] * speech.frames for name, value in zip('abc', values)}\n"
    )
    Path("mine.py").write_text(source)
    exec(source, names := {})
    corpus = read_manifest(pd.read_csv(write_voices(tmp_path)).assign(text="déjà vu"))
    output = run(load("mine.py:face" if own_process else names["face"]), corpus, asked := as_each(corpus))
    ann, bo = (output.track(each).values[0].tolist() for each in asked[:2])
    assert (ann[:2], bo[:2]) == ([3, 7], [7, 7]) and ann[2] == bo[2]


def test_a_folder_has_a_subfolder_for_each_identity(tmp_path):
    corpus, (_, bo) = read_voices(tmp_path), identities()
    write_clock(Path("tracks/ann/r0.csv"), 2)
    with pytest.raises(InputError, match="no tracks for the identity bo & co"):
        load("tracks").check_takes(bo)
    write_clock(Path("tracks/bo & co/r1_output.csv"), 2.2)
    output = run(load("tracks"), corpus, as_each(corpus))
    assert [each.key for each in output.recordings] == ["ann/r0", "bo & co/r1"]


@pytest.mark.parametrize(
    ("more", "given", "expected"),
    [
        ("{speaker}", False, "unknown placeholder {speaker}"),
        ("{identity}", False, "unknown placeholder {identity}.*--identities"),
        ("--face={portait}", True, "unknown placeholder {portait}.*{portrait}"),
        ("{identity} {gender}", True, "label under test"),
        ("", True, "never told the identity"),
    ],
)
def test_a_placeholder_without_a_value_is_an_error(more, given, expected):
    source = load(program(arguments=f"{ONE} {more}"))
    with pytest.raises(InputError, match=expected):
        source.check_takes(identities()[0] if given else None)


def test_an_unknown_placeholder_stops_any_use_before_the_program_runs(cli):
    outcome = cli("check", spec := program(arguments=ONE + " {speaker}"))
    assert outcome.status == 2 and "{speaker}" in outcome.err
    with pytest.raises(InputError, match="unknown placeholder"):
        one(spec)
    assert not Path("heard").exists()


@given(st.text())
def test_a_value_arrives_as_it_is_and_other_braces_are_left_alone(value):
    words = ["-{x}-", "{{x}}", '{"a": {"b": 1}}', "${HOME}", "a{2}", "{}"]
    assert placeholders(words) == {"x": ""}
    assert fill(words, {"x": value}) == [f"-{value}-", "{x}", *words[2:]]


@pytest.mark.parametrize("arguments", [ONE + " {text}", ALL + " {text_dir}"])
@pytest.mark.usefixtures("own_cache")
def test_a_command_gets_each_transcript_as_a_file(tmp_path, arguments):
    rows = pd.read_csv(write_voices(tmp_path))
    find = (
        "text = sys.argv[3] + (f'/{os.path.basename(audio)[:-4]}.txt' if os.path.isdir(sys.argv[3]) else '')"
    )
    spec = program(find + "; peaks[0] = len(open(text, encoding='utf-8').read())", arguments)
    for length in (1, 2):  # The second time, the cache must not answer.
        corpus = read_manifest(rows.assign(text=["é" * (length + number) for number in range(6)]))
        output = run(load(spec), corpus, corpus.recordings, resume=True)
        assert [output.track(each).values[0, 0] - length for each in corpus.recordings] == [*range(6)]
    assert "text" not in corpus.speaker_columns() and biasaudit.check(spec).checks[0].status == "ok"
    with pytest.raises(InputError, match=r"recording r\d has none.*column `text`"):
        run(load(spec), corpus := read_manifest(rows), corpus.recordings)


def test_generate_takes_a_transcript_and_an_identity(cli, tmp_path):
    manifest, _ = write_voices(tmp_path), identities()
    spec = program(TOLD + "; peaks[0] = len(open(sys.argv[4]).read()) / 10", ONE + " {identity} {text}")
    given = ["--generator", spec, "--identities", "cast/ids.csv"]
    assert (
        cli("generate", "0.wav", *given, "--identity", "bo & co", "--text", "Hello", "--out", "o.csv").status
        == 0
    )
    assert pd.read_csv("o.csv")["jawOpen"][0] == 0.5 and "bo & co" in Path("told").read_text()
    assert "Choose from: ann" in cli("generate", "--corpus", manifest, *given, "--identity", "cy").err
    assert "label under test" in cli("check", program(arguments=ONE + " {gender}"), *given[2:]).err


@pytest.mark.parametrize(
    ("extra", "arguments"),
    [
        ("out = out[:-4] + '_output.csv'", ALL),
        (
            "os.mkdir(at := out[:-4]); out = at + '/pred.csv'; print({}, file=open(at + '/args.json', 'w'))",
            ALL,
        ),
        ("out += '/2024_01_01.csv'", "{audio} {out_dir}"),
        ("open(out + '/mesh.npy', 'w'); out += '/face.csv'", "{audio} {out_dir:csv}"),
    ],
)
def test_a_program_may_write_under_its_own_names(tmp_path, extra, arguments):
    corpus = read_voices(tmp_path)
    output = run(load(program(extra, arguments)), corpus, asked := corpus.recordings[:2])
    for each in asked:
        assert output.track(each).values[:, 0] == pytest.approx(peaks(each.waveform()), abs=1e-5)


def test_a_file_belongs_to_the_longest_name_in_it_and_two_are_never_chosen_between():
    for name in ("s1_output", "s1_2_output", "result-s10", "s100"):
        write_clock(Path(f"out/{name}.csv"), 1)
    found = tracks_by_name(Path("out"), ["s1", "s1_2", "s10", "s3"])
    assert {name: paths[0].stem for name, paths in found.items()} == {
        "s1": "s1_output",
        "s1_2": "s1_2_output",
        "s10": "result-s10",
    }
    write_clock(Path("out/s10/pitch.csv"), 1)
    with pytest.raises(InputError, match=r"several files.*result-s10.csv, s10/pitch.csv"):
        tracks_by_name(Path("out"), ["s10"])


@posix
def test_a_program_is_started_by_the_path_that_was_found_as_on_windows(tmp_path, monkeypatch):
    real = program(arguments="").removeprefix("command:")
    (batch := tmp_path / "launcher.CMD").write_text(f'#!/bin/sh\nexec {real} "$@"\n')
    batch.chmod(0o755)
    monkeypatch.setattr(shutil, "which", {"launcher": str(batch)}.get)
    assert len(one(f"command:launcher {ONE}")) == 50
    with pytest.raises(InputError, match="run by a shell, which would change 'bo & co'"):
        load(f"command:launcher {ONE} {{identity}}").check_takes(identities()[1])
