"""What release 0.3.0 stored opens whole, and gives the outputs that it gave then.

`0.3.0/write.py` made the files. Never write them again: they stand for what users have on their disks.
"""

import json
import shutil
from pathlib import Path

import pytest

import biasaudit
from tests.released.checks import AUDIO, assert_same_track, lost

HERE = Path(__file__).parent / "0.3.0"
AUDITS = ("audit-baseline", "audit-remedy", "audit-unlabelled", "audit-one-voice")
STUDIES = ("within", "between", "mixed", "votes", "detection", "difference")
RESULTS = (*AUDITS, *(f"study-{kind}" for kind in STUDIES))
TREATMENTS = (
    "evening",
    "evening-guided-by-loudness",
    "guided-evening",
    "guided-evening-live",
    "loudness-student",
    "middle-voice-and-guided-evening",
    "student",
)


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_opens_with_every_value(name):
    path = HERE / "results" / f"{name}.json"
    opened = json.loads(biasaudit.load_result(path).model_dump_json())
    assert lost(json.loads(path.read_bytes()), opened) == []


@pytest.mark.parametrize("name", [name for name in RESULTS if name != "audit-baseline"])
def test_a_result_renders(name, tmp_path, cli):
    rendered = cli("render", HERE / "results" / f"{name}.json", "--out", tmp_path)
    assert rendered.status == 0, rendered.err
    assert "<table" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_two_audits_can_be_compared(cli):
    compared = cli("compare", HERE / "results/audit-baseline.json", HERE / "results/audit-remedy.json")
    assert compared.status == 0, compared.err
    assert "mine" in compared.out


def test_a_model_gives_the_same_motion(tmp_path, cli):
    assert cli("generate", AUDIO, "--generator", HERE / "model", "--out", tmp_path / "new.csv").status == 0
    assert_same_track(tmp_path / "new.csv", HERE / "outputs/model.csv", 0.01)


@pytest.mark.parametrize("name", TREATMENTS)
def test_a_saved_treatment_gives_the_same_motion(name, tmp_path, cli):
    generator = f"trusted:{HERE / 'treated' / name}"
    made = cli("generate", AUDIO, "--generator", generator, "--out", tmp_path / "new.csv")
    assert made.status == 0, made.err
    assert_same_track(tmp_path / "new.csv", HERE / "outputs" / f"{name}.csv", 0.01)


def test_the_ledger_of_a_folder_still_says_what_may_be_replaced(tmp_path, cli):
    track = shutil.copytree(HERE / "outputs", tmp_path / "outputs") / "evening.csv"
    assert cli("generate", AUDIO, "--generator", "static", "--out", track).status == 0
    assert track.read_bytes() != (HERE / "outputs/evening.csv").read_bytes()


def test_motion_for_the_swapped_audio_is_refused_with_the_step_to_take(tmp_path, cli):
    options = ["--corpus", HERE.parent / "corpus/manifest.csv", "--only", "swap", "--out", tmp_path]
    audited = cli("report", "--generator", HERE / "swapped-motion", *options)
    assert audited.status == 2
    assert "another release" in audited.err and "run `biasaudit swap` again" in " ".join(audited.err.split())
