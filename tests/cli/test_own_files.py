"""No command replaces, deletes or exposes what is the user's."""

import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import biasaudit
from biasaudit.core import cache
from biasaudit.embeddings import load_transform, save_transform
from biasaudit.generators.loader import load
from tests.generators.voices import read_voices, run

pytestmark = pytest.mark.short_training

RELEASED = Path(__file__).parents[1] / "released"
REPORT = "report --corpus corpus/manifest.csv --only leakage --out out"
TRACKS = "generate --corpus corpus/manifest.csv --generator static --out out"
NEVER = "def animate(speech):\n    raise RuntimeError('the work has started')"
KILLED = """
import os, sys
from biasaudit.cli import main
from biasaudit.generators import export

write, calls = export.motion_content, iter(range(9))
export.motion_content = lambda *track: os._exit(9) if next(calls) == 2 else write(*track)
main(sys.argv[1:])
"""


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    shutil.copytree(RELEASED / "corpus", tmp_path / "corpus")
    shutil.copy(RELEASED / "simulated-descriptors.npz", tmp_path / "faces.npz")
    (tmp_path / "never.py").write_text(NEVER)
    monkeypatch.chdir(tmp_path)


def put(name, text="mine"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


# Each command would fail with another message, or succeed, if its work began.
@pytest.mark.parametrize(
    ("command", "names"),
    [
        (
            f"{REPORT} --generator never.py:animate",
            "report.html audit.json tables/verdicts.csv tables/probes.tex",
        ),
        (f"{REPORT} --generator never.py:animate --key out/ids.csv", "ids.csv"),
        (
            "study missing.csv --out out",
            "report.html study.json results.txt results.tex tables/study_pairs.csv",
        ),
        (
            "embeddings audit missing.npz --out out",
            "report.html embeddings.json tables/embeddings_probes.csv",
        ),
        ("embeddings debias missing.npz --method leace --out out", "embeddings.npz transform.safetensors"),
        ("embeddings apply faces.npz --transform missing --out out/new.npz", "new.npz"),
        ("generate --corpus corpus/manifest.csv --generator never.py:animate --out out", "source.json"),
        ("swap --corpus missing.csv --out out", "swap.json"),
        (
            "report --corpus corpus/manifest.csv --generator never.py:animate --save-neutralized out",
            "neutralized.json treatment.safetensors original/model.json",
        ),
        (
            "generate --corpus corpus/manifest.csv --generator never.py:animate --neutralize --out out",
            "source.json",
        ),
        ("generate missing.wav --neutralize --generator static --out out/track.csv", "track.csv"),
        ("generate missing.wav --generator static --out out/track.csv", "track.csv"),
        ("simulate --speakers 2 --clips 1 --seconds 1 --out out", "manifest.csv audio/sim0-0001-001.wav"),
        ("train facegen --corpus corpus/manifest.csv --epochs 1 --out out", ".lock checkpoint.safetensors"),
        ("render {released}/study/study.json --out out", "report.html tables/study_pairs.tex"),
        ("render {released}/study/study.json --out out/index.html", "index.html"),
    ],
)
def test_a_users_file_is_refused_before_the_work(cli, command, names):
    for name in names.split():
        shutil.rmtree("out", ignore_errors=True)
        put(f"out/{name}")
        outcome = cli(*(word.format(released=RELEASED) for word in command.split()))
        assert outcome.status == 2 and f"{name} exists, and biasaudit did not write it" in outcome.err
        assert contents("out") == {Path("out", name): b"mine"}


def test_python_calls_keep_the_same_rule():
    put("out/report.html")
    for save in (
        lambda: biasaudit.load_result(RELEASED / "audit/audit.json").save("out"),
        lambda: biasaudit.load_result(RELEASED / "debiased/embeddings.json").save("out"),
        lambda: save_transform(load_transform(RELEASED / "debiased"), "out/report.html"),
    ):
        with pytest.raises(biasaudit.InputError, match="did not write it"):
            save()
    assert contents("out") == {Path("out/report.html"): b"mine"}


def test_a_report_replaces_its_own_files_and_leaves_the_users(cli):
    biasaudit.load_result(RELEASED / "audit/audit.json").save("out")
    for name in ("key.csv", "notes.txt", "tables/mine.csv"):
        put(f"out/{name}")
    assert cli(*REPORT.split()).status == cli(*REPORT.split()).status == 0
    assert [path.name for path, text in sorted(contents("out").items()) if text == b"mine"] == [
        *("key.csv", "notes.txt", "mine.csv")
    ]
    assert not list(Path("out/tables").glob("study_*")) and not list(Path("out/tables").glob("table1*"))
    with Path("out/tables/verdicts.tex").open("a") as table:
        table.write("% edited for the paper\n")
    assert "as it is now" in cli(*REPORT.split()).err


def test_every_file_of_a_report_is_checked_before_the_work():
    from biasaudit.report.stored import FILES
    from tests.report.made_up import full

    full().save("audit")
    for kind, name in (("audit", "audit"), ("study", "study"), ("embeddings", "debiased")):
        biasaudit.render(RELEASED / name / f"{kind}.json", kind)
        written = [path for path in contents(kind) if not path.name.startswith(".")]
        assert [path for path in written if not any(map(path.match, FILES[kind]))] == []


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("generate corpus/audio/sim0-0001-001.wav --generator static --out track.csv", "track.csv"),
        (TRACKS, "out/sim0-0002-001.csv"),
        (f"embeddings apply faces.npz --transform {RELEASED}/debiased --out new.npz", "new.npz"),
        (f"render {RELEASED}/debiased/embeddings.json --out page.html", "page.html"),
        ("simulate --speakers 2 --clips 1 --seconds 1 --out new", "new/manifest.csv"),
    ],
)
def test_an_output_is_replaced_until_the_user_edits_it(cli, command, name):
    assert cli(*command.split()).status == cli(*command.split()).status == 0
    edited = Path(name).read_bytes()[:-2] + b"9\n"
    Path(name).write_bytes(edited)
    refused = cli(*command.split())
    assert refused.status == 2 and f"{name} exists" in refused.err and "Move or delete" in refused.err
    assert Path(name).read_bytes() == edited


def test_another_tools_tracks_beside_a_source_json_are_kept(cli):
    shutil.copytree(RELEASED / "tracks", "out")
    for path in Path("out").glob("*.csv"):
        pd.read_csv(path).to_csv(path, index=False)
    before = contents("out")
    outcome = cli(*TRACKS.split())
    assert outcome.status == 2 and "sim0-0004-001.csv exists" in outcome.err and contents("out") == before


def test_training_deletes_no_file_beside_a_finished_model(cli):
    shutil.copytree(RELEASED / "models/facegen", "out")
    put("out/settings.json")
    train = "train facegen --corpus corpus/manifest.csv --epochs 100 --out out --recipe"
    assert cli(*train.split(), RELEASED / "recipe.toml").status == 2
    assert Path("out/settings.json").read_text() == "mine"


def test_clearing_the_cache_deletes_only_its_entries(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("BIASAUDIT_CACHE", "cache")
    corpus = read_voices(tmp_path / "voices")
    run(load(lambda speech: np.zeros((speech.frames, 28))), corpus, corpus.recordings)
    entries = [next(Path("cache/entries", kind).glob("*/")) for kind in ("audio", "resumable")]
    mine = [entry / "notes.txt" for entry in entries]
    mine += [
        Path("cache/entries", name) for name in ("diary/2024.txt", "audio/a.wav", f"blog/{'a' * 32}/post")
    ]
    for path in mine:
        put(path)
    for _ in range(2):
        assert "empty" in cli("cache", "clear").out
        assert set(contents("cache")) == set(mine)


def test_the_key_is_written_only_where_it_is_asked_for(cli):
    assert cli(*REPORT.split()).status == 0
    assert not [path for path, text in contents("out").items() if b"sim0-" in text]
    assert cli(*REPORT.split(), "--key", "private/key.csv").status == 0
    assert not [path for path, text in contents("out").items() if b"sim0-" in text]
    key = pd.read_csv("private/key.csv").query("kind == 'speaker'")
    assert sorted(key.id) == [f"sim0-000{number}" for number in range(1, 5)]
    assert "undoes the pseudonyms" in cli(*REPORT.split(), "--key", "out/key.csv").err


@pytest.mark.parametrize("options", ["--key out/audit.json", "--key out", "--key key.csv --real-ids"])
def test_a_key_that_cannot_be_written_is_refused(cli, options):
    outcome = cli(*REPORT.split(), *options.split())
    assert outcome.status == 2 and "key" in outcome.err and not Path("out").exists()


def test_a_column_shows_its_values_only_if_it_is_named():
    private = {
        "operator": ["Zoe Example", "Yan Example"],
        "contact": ["zoe@example.org", "yan@example.org"],
        "place": ["homes/zoe/raw", "homes/yan/raw"],
        "phone": ["7000000", "9000000"],
    }
    corpus = biasaudit.Corpus.from_arrays(
        speakers=[f"p{number}" for number in range(12)],
        labels={name: values * 6 for name, values in (private | {"gender": ["f", "m"]}).items()},
        tracks=list(np.random.default_rng(0).uniform(0, 1, (12, 100, 28))),
    )

    def shown(**options):
        result = biasaudit.audit(corpus, only="leakage", **options)
        assert [each.column for each in result.covariates if each.differs] == list(private)
        result.save("out")
        text = (b"".join(contents("out").values()).decode("latin-1") + str(result)).casefold()
        return [value for value in ("zoe example", "zoe@example", "homes/zoe", "7e+06") if value in text]

    assert shown() == []
    assert shown(control="operator") == ["zoe example"]


def test_a_killed_run_leaves_nothing_in_the_way(cli):
    assert subprocess.run([sys.executable, "-c", KILLED, *TRACKS.split()]).returncode == 9
    assert len(contents("out")) == 2
    assert "neither motion files" in cli("check", "./out").err
    assert cli(*TRACKS.split()).status == 0
    assert len([path for path in contents("out") if path.suffix == ".csv"]) == 4


def test_two_runs_of_one_plugin_keep_their_own_output(tmp_path, monkeypatch):
    monkeypatch.setenv("BIASAUDIT_CACHE", str(tmp_path / "cache"))
    corpus, started, go_on = read_voices(tmp_path / "voices"), threading.Event(), threading.Event()
    calls = []

    def animate(speech):
        calls.append(speech.frames)
        if len(calls) == 4:
            started.set()
            assert go_on.wait(60)
        return speech.rng.uniform(0, 1, (speech.frames, 28))

    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(run, load(animate), corpus, corpus.recordings, seed=1)
        assert started.wait(60)
        try:
            run(load(animate), corpus, corpus.recordings, seed=2)
            assert len(list(cache.root().glob("entries/resumable/*/*.npz"))) == 3 + 6
            cache.clear()
            assert len(list(cache.root().glob("entries/resumable/*/*.npz"))) == 3
        finally:
            go_on.set()
        assert len(first.result().recordings) == 6
