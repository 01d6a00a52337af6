"""What earlier releases stored opens whole, and gives the outputs that it gave then.

`write.py` made the files beside this one with 0.1.0, and `generate --neutralize` of 0.2.0 made `treated`.
Never write them again: they stand for what users have on their disks. These tests use only the documented
commands and names, so that they hold however the package is laid out.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import biasaudit
from biasaudit.embeddings import load_transform, read_descriptors
from tests.released.checks import AUDIO, assert_same_track, lost

HERE = Path(__file__).parent
MODELS = ("facegen", "fairgendergen", "neutralgen")
RESULTS = ("audit/audit.json", "study/study.json", "debiased/embeddings.json")


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_opens_with_every_value(name):
    opened = json.loads(biasaudit.load_result(HERE / name).model_dump_json())
    assert lost(json.loads((HERE / name).read_bytes()), opened) == []


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_renders(name, tmp_path, cli):
    result = Path(shutil.copy(HERE / name, tmp_path))
    assert cli("render", result).status == 0
    page = (result.parent / "report.html").read_text(encoding="utf-8")
    assert page.count("<table") > 3
    assert result.read_bytes() == (HERE / name).read_bytes()


def test_an_audit_keeps_its_verdicts():
    stored = json.loads((HERE / RESULTS[0]).read_bytes())["sources"]
    verdicts = biasaudit.load_result(HERE / RESULTS[0]).to_frame()
    assert list(verdicts.source) == ["ground_truth", "fairgendergen", "static"]
    assert list(verdicts.verdict) == [source["verdict"] for source in stored]


@pytest.mark.parametrize("name", MODELS)
def test_a_model_gives_the_same_motion(name, tmp_path, cli):
    out = tmp_path / "track.csv"
    assert cli("generate", AUDIO, "--generator", HERE / "models" / name, "--out", out).status == 0
    assert_same_track(out, HERE / "outputs" / f"{name}.csv", 0.01)


def test_a_treated_generator_gives_the_same_motion(tmp_path, cli):
    out = tmp_path / "track.csv"
    assert cli("generate", AUDIO, "--generator", HERE / "treated", "--out", out).status == 0
    assert_same_track(out, HERE / "outputs/treated.csv", 0.01)


@pytest.mark.parametrize("name", MODELS)
def test_an_unfinished_run_resumes_to_the_same_model(name, tmp_path, cli):
    folder, out = shutil.copytree(HERE / "unfinished" / name, tmp_path / name), tmp_path / "track.csv"
    options = ["--corpus", HERE / "corpus/manifest.csv", "--recipe", HERE / "recipe.toml", "--epochs", 100]
    options += ["--init", HERE / "models/facegen"] * (name == "fairgendergen")
    trained = cli("train", name, *options, "--device", "cpu", "--out", folder)
    assert trained.status == 0, trained.err
    assert "resuming at step 94 of 100" in trained.err
    assert cli("generate", AUDIO, "--generator", folder, "--out", out).status == 0
    assert_same_track(out, HERE / "outputs" / f"{name}.csv", 0.1)


def test_a_folder_of_tracks_is_made_again(tmp_path, cli):
    out = tmp_path / "tracks"
    options = ["--corpus", HERE / "corpus/manifest.csv", "--generator", HERE / "models/facegen"]
    assert cli("generate", *options, "--out", out).status == 0
    for track in (HERE / "tracks").glob("*.csv"):
        assert_same_track(out / track.name, track, 0.01)


@pytest.mark.parametrize("name", ["agd", "corrpca", "leace", "tpe", "transport"])
def test_a_debiaser_gives_the_same_descriptors(name):
    values = read_descriptors(HERE / "simulated-descriptors.npz").values[:30]
    found = load_transform(HERE / "debiasers" / f"{name}.safetensors").transform(values)
    np.testing.assert_allclose(found, np.load(HERE / "outputs" / f"{name}.npy"), atol=1e-4)


def test_a_debiased_folder_gives_the_same_descriptors_and_knows_its_fitted_rows(tmp_path, cli):
    source, out = HERE / "simulated-descriptors.npz", tmp_path / "new.npz"
    assert cli("embeddings", "apply", source, "--transform", HERE / "debiased", "--out", out).status == 0
    with np.load(out) as found, np.load(HERE / "debiased/embeddings.npz") as expected:
        np.testing.assert_allclose(found["embeddings"], expected["embeddings"], atol=1e-4)
        assert np.array_equal(found["biasaudit_fitted"], expected["biasaudit_fitted"])
