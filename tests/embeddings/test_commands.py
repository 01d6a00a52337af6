import json
import subprocess
import sys
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from biasaudit import load_result
from biasaudit.embeddings import (
    LEACE,
    Descriptors,
    EmbeddingsResult,
    audit_embeddings,
    debias_embeddings,
    probes,
    read_descriptors,
)
from biasaudit.embeddings.verification import verify
from biasaudit.report.embeddings import render_embeddings


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    """A short MLP and a stand-in for UMAP. Both have tests of their own."""
    monkeypatch.setattr("biasaudit.embeddings.mlp.STEPS", (30, 30))
    monkeypatch.setattr("biasaudit.measures.umap_layout.umap_ready", nullcontext)
    monkeypatch.setattr(
        "biasaudit.measures.umap_layout.embed", lambda rows, dimensions, seed: rows[:, :2] * 3
    )


@pytest.fixture
def source(arrays, tmp_path):
    content = arrays(people=160) | {"image": np.arange(480)}
    np.savez(tmp_path / "faces.npz", **content)
    return tmp_path / "faces.npz", content


def test_debias_then_apply_then_audit(source, tmp_path, cli):
    (path, content), out = source, tmp_path / "out"
    outcome = cli("embeddings", "debias", path, "--method", "leace", "--out", out)
    assert outcome.status == 0 and outcome.out.startswith("input: leak")
    written = dict(np.load(out / "embeddings.npz"))
    fitted = written.pop("biasaudit_fitted")
    assert list(written) == list(content)
    assert all(np.array_equal(written[name], content[name]) for name in ("identity", "gender", "image"))
    assert fitted.sum() == 240 and not set(content["identity"][fitted]) & set(content["identity"][~fitted])
    alone = LEACE().fit(content["embeddings"][fitted], content["gender"][fitted])
    assert written["embeddings"] == pytest.approx(alone.transform(content["embeddings"]), abs=1e-5)

    result = EmbeddingsResult.model_validate_json((out / "embeddings.json").read_text())
    before, after = (stage.leakage.balanced_accuracy for stage in result.stages)
    assert after < 0.75 < 0.95 < before
    assert result.debiasing.leakage_change.value == pytest.approx(after - before)
    assert render_embeddings(result) == (out / "report.html").read_text()
    opening = render_embeddings(result).partition("data-headline>")[2].partition("</p>")[0]
    assert f"from {before:.0%} to {after:.0%}" in opening and "pairs of images that match" in opening
    for file in (out / "embeddings.json", out / "report.html", *(out / "tables").iterdir()):
        text = file.read_text()
        assert "person-1" not in text and str(tmp_path) not in text
        assert not any(f"{value:.7f}"[:-1] in text for value in content["embeddings"][~fitted][0])

    pd.DataFrame(content["embeddings"][:7]).to_csv(tmp_path / "new.csv", index=False)
    new = tmp_path / "new.npz"
    assert cli("embeddings", "apply", tmp_path / "new.csv", "--transform", out, "--out", new).status == 0
    assert np.load(new)["embeddings"] == pytest.approx(written["embeddings"][:7])
    np.savez(tmp_path / "narrow.npz", np.ones((3, 5)))
    refused = cli("embeddings", "apply", tmp_path / "narrow.npz", "--transform", out, "--out", new)
    assert refused.status == 2 and "fitted on 12" in refused.err

    again = cli("embeddings", "audit", out / "embeddings.npz", "--out", tmp_path / "again")
    assert "fitted on them: 80" in again.out
    stage = json.loads((tmp_path / "again" / "embeddings.json").read_text())["stages"][0]
    assert stage["leakage"] == result.stages[1].leakage.model_dump(mode="json")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--method", "pca"], "Choose from: agd, corrpca, leace, transport"),
        (["--method", "agd", "--set", "lambda=3"], "no setting 'lambda'"),
        (["--method", "agd", "--set", "strength=-1"], "'strength' parameter"),
        (["--method", "transport", "--set", "n_components=99"], "99 components of 12"),
        (["--method", "leace", "--fit-share", "1"], "between 0 and 1"),
        (["--method", "leace", "--fit-share", "0.999"], "left to test on"),
        (["--method", "leace", "--similarity", "dot"], "cosine, euclidean"),
        (["--method", "leace", "--groups", "female"], "0=female,1=male"),
        (["--method", "leace", "--tpe", "--identity", "image"], "TPE needs identities with two"),
        (["--method", "leace", "--attribute", "identity"], "both the identity and the attribute"),
    ],
)
def test_bad_options_are_refused(options, message, source, tmp_path, cli):
    outcome = cli("embeddings", "debias", source[0], *options, "--out", tmp_path / "out")
    assert outcome.status == 2 and message in outcome.err and not (tmp_path / "out").exists()


def test_apply_marks_the_identities_that_were_fitted(source, tmp_path, cli):
    (path, content), out, new = source, tmp_path / "out", tmp_path / "new.npz"
    assert cli("embeddings", "debias", path, "--method", "leace", "--out", out).status == 0
    fitted = np.load(out / "embeddings.npz")["biasaudit_fitted"]
    assert "leaves out: 240" in cli("embeddings", "apply", path, "--transform", out, "--out", new).out
    assert np.array_equal(np.load(new)["biasaudit_fitted"], fitted)
    stored = (out / "transform.safetensors").read_bytes()
    assert b"person" not in stored and not any(row.tobytes() in stored for row in content["embeddings"])

    # One known image of each identity is enough, in any order and format, and an earlier mark is kept.
    known = np.isin(np.arange(480), np.unique(content["identity"], return_index=True)[1])
    earlier = content["identity"] == content["identity"][~fitted][0]
    table = pd.DataFrame(np.where(known[:, None], content["embeddings"], content["embeddings"] + 1))
    table = table.assign(identity=content["identity"], gender=content["gender"], biasaudit_fitted=earlier)
    table[::-1].to_csv(tmp_path / "mixed.csv", index=False)
    assert cli("embeddings", "apply", tmp_path / "mixed.csv", "--transform", out, "--out", new).status == 0
    assert np.array_equal(read_descriptors(new).fitted[::-1], fitted | earlier)


def test_the_input_is_never_replaced(source, tmp_path, cli):
    path = source[0].rename(tmp_path / "embeddings.npz")
    outcome = cli("embeddings", "debias", path, "--method", "leace", "--out", tmp_path)
    assert outcome.status == 2 and "replace the input" in outcome.err


def test_what_is_left_out_is_said(arrays):
    values, identity, gender = arrays().values()
    gender[identity == "person-0"], gender[identity == "person-1"] = "", "non-binary"
    values[1] = values[0]
    done = debias_embeddings(data := Descriptors.from_arrays(values, identity, gender), "corrpca", view=False)
    assert len(done.values) == len(values) and not done.fitted[identity == "person-0"].any()
    codes = [finding.code for finding in audit_embeddings(data, view=False).findings]
    assert codes == ["unlabelled-identities", "repeated-descriptors", "small-groups"]


@pytest.mark.parametrize("constant", [False, True])
def test_the_smallest_input_is_inconclusive(constant, faces):
    data = faces(people=4, images=1)
    result = audit_embeddings(replace(data, values=np.ones_like(data.values)) if constant else data)
    assert result.stages[0].verdict == "inconclusive" and "too few pairs" in render_embeddings(result)


def test_the_page_draws_and_keeps_labels_as_text(arrays, open_report):
    label = "<img src=x onerror=alert(1)></script>"
    data = Descriptors.from_arrays(*arrays(people=180, groups=3).values(), names={"male": label})
    report = open_report(render_embeddings(debias_embeddings(data, "transport").result))
    assert len(report.check_figures()) == 7
    assert label in report.text() and "too few pairs" in report.text()


def test_rendering_loads_nothing_heavy():
    code = "import sys, biasaudit.report.embeddings; sys.exit(bool({'torch', 'sklearn'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_real_descriptors_leak_before_and_after_linear_erasure(real_data, monkeypatch):
    monkeypatch.undo()
    data = read_descriptors(real_data / "faces" / "lfw-dlib128.npz")
    half = data.split(0.5, 0)
    fitting, raw = data.select(half), data.select(~half)
    erased = replace(raw, values=LEACE().fit(fitting.values, fitting.group).transform(raw.values))
    before, after = (probes.assess_descriptors(part).leakage for part in (raw, erased))
    read = {probe.name: probe.balanced_accuracy for probe in after.probes}
    assert before.verdict == after.verdict == "leak" and before.balanced_accuracy > 0.95
    assert read["logistic"] < 0.6 and read["MLP"] > 0.85
    before, after = verify(raw).at(1e-3), verify(erased).at(1e-3)
    assert before.tpr.value == pytest.approx(0.93, abs=0.02) and after.tpr.value > 0.89
    assert before.contrasts[0].fpr_ratio.value > 2.5 and 0.6 < after.contrasts[0].fpr_ratio.value < 1.5


def test_a_result_saved_from_python_opens_again(source, tmp_path):
    result = audit_embeddings(read_descriptors(source[0]), view=False)
    assert "leak" in result.save(tmp_path / "saved").read_text()
    assert load_result(tmp_path / "saved" / "embeddings.json") == result
