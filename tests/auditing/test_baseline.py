import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from typer.main import get_command

import biasaudit
from biasaudit.cli import app
from biasaudit.core.results import Finding
from biasaudit.measures.leakage.change import shift
from biasaudit.report.changes import change_lines
from tests.report import made_up

pytestmark = pytest.mark.short_training

ROOT = Path(__file__).parents[2]
PEOPLE = {f"person{number:02d}": ("female", "male")[number % 2] for number in range(16)}


def scores(level, seed=0, speakers=12, groups=("female", "male")):
    rng = np.random.default_rng(seed)
    return {g: {f"{g}{n}": level + rng.normal(0, 0.05) for n in range(speakers)} for g in groups}


def audit(*findings, **levels):
    sources = [made_up.source(name, "leak", scores=each) for name, each in levels.items()]
    return made_up.bare(*sources, findings=findings)


def blocking(source, code="frozen-motion"):
    return Finding(code=code, severity="blocking", source=source, seen="Still.", matters="M.", remedy="R.")


def test_the_test_is_a_paired_t_test_with_twice_the_variance():
    before, after = scores(0.6, 0, groups=["all"]), scores(0.65, 1, groups=["all"])
    t = stats.ttest_rel(list(after["all"].values()), list(before["all"].values())).statistic
    assert shift(before, after, tests=3).p_value == pytest.approx(3 * stats.t.sf(t / 2**0.5, 11))


@given(st.integers(0, 99), st.integers(2, 20))
def test_speakers_are_paired_by_name_and_a_shift_turns_with_the_order(seed, speakers):
    before, after = scores(0.6, seed, speakers), scores(0.7, seed + 1, speakers + 1)
    backwards = {group: dict(reversed(each.items())) for group, each in reversed(after.items())}
    there, back = shift(before, after), shift(backwards, before)
    assert (there.value, there.p_value, there.speakers) == pytest.approx(
        (-back.value, back.p_value, 2 * speakers)
    )


@given(st.integers(0, 99), st.integers(8, 20), st.floats(0.001, 0.1))
def test_a_rise_is_shown_exactly_when_it_reaches_the_stated_size(seed, speakers, rise):
    found = shift(scores(0.6, seed, speakers), scores(0.6 + rise, seed + 1, speakers), tests=2)
    assert (found.p_value <= 0.05) == (abs(found.value) >= found.visible)


def test_equal_runs_state_no_size():
    assert change_lines(biasaudit.compare(*[audit(g=scores(0.6))] * 2))[0].endswith("the same as before.")
    assert shift(scores(0.5, speakers=2), scores(0.9, speakers=2)).visible is None


@pytest.mark.parametrize(("accuracy", "fails"), [(0.76, True), (0.60, False)])
def test_a_new_leak_fails_if_it_is_plain_although_the_speakers_scores_scatter(accuracy, fails):
    def scattered(level, sign):
        steps = enumerate([sign * 0.24, -sign * 0.24] * 3)
        own = {f"s{number}": level + step for number, step in steps}
        return {"female": own, "male": own}

    before = made_up.source("g", "inconclusive", scores=scattered(0.57, 1))
    leak = made_up.leakage("leak", ("female", "male")).model_copy(update={"balanced_accuracy": accuracy})
    after = made_up.source("g", "leak", leakage=leak, scores=scattered(accuracy, -1))
    changes = biasaudit.compare(made_up.bare(before), made_up.bare(after))
    assert changes.verdicts[0].shift.p_value > 0.05
    assert bool(changes.failures) == fails == ("Has become a plain leak" in change_lines(changes)[0])


@pytest.mark.parametrize(("verdict", "fails"), [("leak", True), ("inconclusive", True), ("pass", False)])
@pytest.mark.parametrize("others", [(), (made_up.source("kept", "leak", scores=scores(0.8)),)])
def test_a_generator_without_a_counterpart_must_pass(verdict, fails, others):
    before = made_up.bare(made_up.source("old", "pass", scores=scores(0.5)), *others)
    after = made_up.bare(made_up.source("renamed", verdict, scores=scores(0.9)), *others)
    assert ["no counterpart" in each for each in biasaudit.compare(before, after).failures] == [True] * fails


def test_a_new_channel_is_named_and_not_taken_for_less_motion():
    before = audit(g=scores(0.6))
    quality = before.sources[0].quality
    halved = quality.measures[0].model_copy(update={"overall": made_up.estimate(0.1)})
    changed = {"quality": quality.model_copy(update={"measures": (halved,)}), "scores": scores(0.6)}
    same, wider = (
        " ".join(
            biasaudit.compare(
                before, made_up.bare(made_up.source("g", "leak", **changed, channels=names))
            ).notes
        )
        for names in (("AU12_r",), ("AU12_r", "AU01_r"))
    )
    assert "went from 0.40 to 0.10" in same
    assert "g has new channels: AU01_r." in wider and "went from" not in wider


def test_only_the_generator_that_leaks_more_fails():
    before = audit(worse=scores(0.6), same=scores(0.6), better=scores(0.8), gone=scores(0.6))
    changes = biasaudit.compare(
        before, audit(worse=scores(0.8, 1), same=scores(0.6, 1), better=scores(0.6, 1))
    )
    assert [each.leaks for each in changes.verdicts] == ["more", None, "less"]
    assert changes.failures == ("worse leaks more than it did (gender).",)
    lines = change_lines(changes)
    assert "points to show" in lines[1]
    assert "Only in the earlier audit, and so not compared: gone (gender)." in lines


def test_a_new_blocking_finding_fails_and_an_old_one_does_not():
    before = audit(blocking("g"), g=scores(0.6))
    assert biasaudit.compare(before, before).failures == ()
    (failure,) = biasaudit.compare(before, audit(blocking("g", "output-missing"), g=scores(0.6))).failures
    assert "output-missing" in failure


@pytest.mark.parametrize("after", [made_up.bare(made_up.unmeasured("g")), audit(other=scores(0.6))])
def test_an_audit_that_cannot_be_compared_fails(after):
    assert biasaudit.compare(audit(g=scores(0.6)), after).failures


def write_output(folder, leak, seed):
    folder.mkdir(parents=True)
    for number, (name, group) in enumerate(PEOPLE.items()):
        values = np.random.default_rng([seed, number]).uniform(0, 3, (400, 2)) + leak * (group == "female")
        pd.DataFrame(values, columns=["AU12_r", "AU25_r"]).to_csv(folder / f"{name}.csv", index=False)
    return folder


def write_manifest(path, people):
    pd.DataFrame({"recording": list(people), "speaker": list(people), "gender": people.values()}).to_csv(
        path, index=False
    )
    return path


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    """A folder with a manifest, and the audit of a fair generator as baseline.json."""
    folder = tmp_path_factory.mktemp("baseline")
    corpus, output = write_manifest(folder / "voices.csv", PEOPLE), write_output(folder / "model", 0, 0)
    (folder / "baseline.json").write_text(biasaudit.audit(corpus, output, only="leakage").model_dump_json())
    return folder


def test_the_command_fails_on_a_planted_leak_whatever_the_ids_shown(first, tmp_path, cli):
    assert "person" not in (first / "baseline.json").read_text()
    options = ["--corpus", first / "voices.csv", "--only", "leakage", "--baseline", first / "baseline.json"]
    leaky = write_output(tmp_path / "model", 1, 1)
    failed = cli("report", *options, "--generator", leaky, "--real-ids", "--out", tmp_path / "out")
    assert (failed.status, "model leaks more" in failed.err) == (1, True)
    assert "Against the baseline.</strong> model leaks" in (tmp_path / "out/report.html").read_text("utf-8")
    shown = cli("compare", tmp_path / "out/audit.json", first / "baseline.json")
    assert (shown.status, "Leaks less" in shown.out) == (0, True)

    same = cli("report", *options, "--generator", first / "model", "--out", tmp_path / "out")
    assert (same.status, "No change shown" in same.out) == (0, True)


def test_a_baseline_that_cannot_serve_is_refused_before_the_work(first, tmp_path, cli):
    old = json.loads((first / "baseline.json").read_text())
    earlier = old | {"provenance": old["provenance"] | {"versions": {"biasaudit": "0.2.0"}}}
    (tmp_path / "earlier.json").write_text(json.dumps(earlier))
    del old["sources"][0]["scores"]
    (tmp_path / "audit.json").write_text(json.dumps(old))
    usual = {"--corpus": first / "voices.csv", "--generator": first / "model", "--out": tmp_path / "out"}
    for changed, message in [
        ({"--corpus": write_manifest(tmp_path / "m.csv", PEOPLE | {"person00": "male"})}, "another corpus"),
        ({"--baseline": tmp_path / "earlier.json"}, "Make a new baseline"),
        ({"--baseline": tmp_path / "audit.json"}, "holds no scores"),
        ({"--baseline": tmp_path / "audit.json", "--out": tmp_path}, "would replace the input"),
        ({"--baseline": ROOT / "tests/released/study/study.json"}, "Give an audit.json"),
    ]:
        options = usual | {"--baseline": first / "baseline.json"} | changed
        refused = cli("report", *(part for pair in options.items() for part in pair))
        assert (refused.status, message in refused.err, "Measuring" in refused.err) == (2, True, False)


def test_audits_of_other_corpora_are_shown_without_a_test(first, cli):
    shown = cli("compare", *[ROOT / "tests/released/audit/audit.json"] * 2)
    assert "static, gender: from pass (50.0%) to pass (50.0%). Not tested." in shown.out
    other = biasaudit.compare(audit(model=scores(0.5)), biasaudit.load_result(first / "baseline.json"))
    assert "different corpora" in other.verdicts[0].shift.not_applicable


def test_the_workflow_to_copy_gives_valid_options():
    steps = yaml.safe_load((ROOT / "templates/ci/biasaudit.yml").read_text())["jobs"]["audit"]["steps"]
    (line,) = [step["run"] for step in steps if step.get("run", "").startswith("biasaudit")]
    _, name, *options = shlex.split(line)
    assert get_command(app).commands[name].make_context(name, options).params["baseline"]
