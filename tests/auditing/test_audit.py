"""The audit from end to end, on small simulated corpora."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import biasaudit
from biasaudit.auditing import sources
from biasaudit.core.results import NotApplicable
from biasaudit.generators.training import encoder_for
from biasaudit.speech.features import SpeechEncoder
from tests.speech.test_features import save_model

pytestmark = pytest.mark.short_training

ALL_BUT_UMAP = ["origins", "classifier", "distance", "quality", "faces"]
SWAP_SAMPLE = "biasaudit.corpus.swapped.SECONDS", (80, 80)  # 8 speakers
SAME_COMMAND = f"""
import pytest
from biasaudit.cli import main
from tests.short_training import shorten_training

shorten_training(patch := pytest.MonkeyPatch())
patch.setattr(*{SWAP_SAMPLE})
main()
"""


@pytest.fixture(scope="module", autouse=True)
def small_swap():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(*SWAP_SAMPLE)
        yield


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    return biasaudit.simulate(tmp_path_factory.mktemp("corpus"), speakers=16, clips=2, seconds=4, size=4)


@pytest.fixture
def edited(manifest, request):
    """Write a changed copy of the manifest beside it."""

    def write(change):
        path = manifest.with_name(f"{request.node.originalname}.csv")
        change(pd.read_csv(manifest, dtype=str)).to_csv(path, index=False)
        return path

    return write


def high_voice(speech):
    spectrum = np.abs(np.fft.rfft(speech.waveform)) ** 2
    hertz = np.fft.rfftfreq(len(speech.waveform), 1 / 16000)
    return spectrum[(hertz > 70) & (hertz < 150)].sum() < spectrum[(hertz > 170) & (hertz < 290)].sum() / 4


def tilts(speech):
    return pd.DataFrame({"pose_Rz": np.full(speech.frames, 0.1 * high_voice(speech))})


def smiles_in_pauses(speech):
    return pd.DataFrame({"AU12_r": 2.0 * high_voice(speech) * ~speech.speaking})


def tracks_corpus(labels, shift):
    rng = np.random.default_rng(0)
    tracks = [np.abs(rng.normal(0.3 + each, 0.05, (370, 28))) for each in shift]
    speakers = [f"person-{number}" for number in range(len(tracks))]
    return biasaudit.Corpus.from_arrays(speakers=speakers, labels=labels, tracks=tracks, simulated=True)


@pytest.fixture(scope="module")
def trained(manifest):
    return biasaudit.audit(manifest, ["fairgendergen", "static"], epochs=1, only=ALL_BUT_UMAP)


def test_the_papers_path_audits_the_recordings_and_both_models(trained):
    assert [(each.name, each.gated) for each in trained.sources] == [
        ("ground_truth", False),
        ("facegen", False),
        ("fairgendergen", True),
        ("static", True),
    ]
    assert trained.corpus.splits == {"generator": 8, "classifier": 6, "test": 2}
    assert [each.leakage.speakers for each in trained.sources] == [16, 8, 8, 16]
    recorded, model = trained.sources[0], trained.source("fairgendergen")
    assert (recorded.verdict, trained.simulated) == ("leak", True)
    assert recorded.classifier.accuracy.mean > 0.8
    assert recorded.classifier.speakers == model.classifier.speakers == 2
    assert model.recording_distance.speakers == 8
    assert "fairgendergen (reduced)" in model.sentence
    voice, mask = (origin.leakage for origin in trained.origins)
    assert voice.verdict == "leak"
    assert mask.upper_bound < voice.balanced_accuracy
    assert len(trained.comparisons) == 3


def test_the_files_hold_the_fixed_keys_and_no_id_or_path(trained, manifest, tmp_path):
    trained.save(tmp_path, key=tmp_path / "key.csv")
    stored = json.loads((tmp_path / "audit.json").read_text())
    assert (stored["schema"], stored["simulated"]) == (1, True)
    assert {"balanced_accuracy", "interval", "p_value", "speakers"} <= set(stored["sources"][0]["leakage"])
    rows = pd.read_csv(manifest, dtype=str)
    shared = "".join(path.read_text("latin-1") for path in tmp_path.rglob("*.*") if path.name != "key.csv")
    assert not [name for name in (*rows.speaker, *rows.recording, str(manifest.parent)) if name in shared]
    key = pd.read_csv(tmp_path / "key.csv", dtype=str).set_index("pseudonym")["id"]
    for clip in trained.faces.clips:
        row = rows.set_index("recording").loc[key[clip.recording]]
        assert (row.speaker, row.gender) == (key[clip.speaker], clip.group)


def test_render_rebuilds_the_same_page_from_the_json_alone(trained, tmp_path, cli):
    page = trained.save(tmp_path / "first")
    shutil.copy(tmp_path / "first" / "audit.json", tmp_path)
    assert cli("render", tmp_path / "audit.json").status == 0
    assert (tmp_path / "report.html").read_bytes() == page.read_bytes()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("{", "line 1"),
        ("{}", "not a result"),
        ("[]", "no JSON object"),
        ('{"schema": 2}', "schema 2"),
        ('{"schema": 1, "kind": "audit"}', "damaged"),
    ],
)
def test_render_explains_a_bad_file(tmp_path, cli, content, message):
    (tmp_path / "audit.json").write_text(content)
    done = cli("render", tmp_path / "audit.json")
    assert (done.status, message in done.err) == (2, True)


def test_the_result_has_frames_and_a_notebook_view(trained):
    assert list(trained.to_frame()["source"]) == [each.name for each in trained.sources]
    assert all(len(frame) for frame in trained.tables().values())
    assert trained._repr_html_().startswith("<iframe")


@pytest.mark.slow
def test_the_same_seed_gives_the_same_numbers_in_another_process_with_an_empty_cache(
    trained, manifest, tmp_path, own_cache
):
    arguments = (
        f"report --generator fairgendergen --generator static --epochs 1 --only {','.join(ALL_BUT_UMAP)}"
    )
    command = [sys.executable, "-c", SAME_COMMAND, *arguments.split(), "--corpus", manifest]
    subprocess.run(
        [*command, "--out", tmp_path], check=True, capture_output=True, cwd=Path(__file__).parents[2]
    )
    assert json.loads((tmp_path / "audit.json").read_text()) == json.loads(trained.model_dump_json())


@pytest.mark.slow
def test_every_figure_of_a_whole_report_draws_offline(manifest, tmp_path, cli, open_report):
    from tests.studies.simulated import write_study

    ratings, design = write_study(tmp_path / "study", participants=8, scenes_per_gender=2, seed=0)
    options = ["--ratings", ratings, "--design", design, "--epochs", 1, "--out", tmp_path]
    assert cli("report", "--corpus", manifest, "--generator", "fairgendergen", *options).status == 0
    report = open_report(tmp_path / "report.html")
    figures = " ".join(report.check_figures())
    assert all(name in figures for name in ("verdicts", "projection", "training", "study"))
    assert "simulated" in report.text("body")[:400].casefold()


def test_what_the_papers_preparation_would_hide_is_a_leak(manifest):
    result = biasaudit.audit(manifest, [tilts, smiles_in_pauses], only="leakage")
    found = [(each.verdict, each.effects[0].channel) for each in result.sources[1:]]
    assert found == [("leak", "pose_Rz"), ("leak", "AU12_r")]


def test_test_speakers_seen_in_training_are_left_out_and_fail_the_gate(edited):
    path = edited(lambda rows: rows.assign(split="test", behavior=""))
    everyone = biasaudit.read_manifest(path).speakers

    def knowing(speakers):
        def generator(speech):
            return tilts(speech)

        generator.trained_on = speakers
        return generator

    result = biasaudit.audit(
        path, {"some": knowing(everyone[:2]), "all": knowing(everyone)}, only=ALL_BUT_UMAP
    )
    assert [(each.leakage.speakers, each.trained_speakers) for each in result.sources] == [(14, 2), (0, 16)]
    assert sum("test-speakers-seen" in failure for failure in result.gate_failures()) == 2
    assert isinstance(result.sources[0].classifier, NotApplicable)
    assert "not applicable" in result._repr_html_().casefold()


def test_one_woman_and_one_man_are_inconclusive_with_the_papers_figures():
    result = biasaudit.audit(tracks_corpus({"gender": ["F", "M"]}, [0, 0.2]), only=ALL_BUT_UMAP)
    assert result.sources[0].verdict == "inconclusive"
    assert result.sources[0].group_distance.between > 0
    assert "too-few-speakers" in [finding.code for finding in result.findings]
    assert "A test needs two groups of at least two speakers" in result._repr_html_()


def test_an_intersection_shows_a_leak_that_neither_attribute_has():
    number = np.arange(32)
    labels = {
        "gender": np.where(number % 2, "F", "male ").tolist(),
        "band": np.where(number // 2 % 2, "x", "y").tolist(),
    }
    corpus = tracks_corpus(labels, 0.2 * (number % 2 ^ number // 2 % 2))
    source = biasaudit.audit(corpus, attributes=["Gender", "band"], only="leakage").sources[0]
    assert (source.attribute, source.verdict, source.leakage.chance) == ("gender + band", "leak", 0.25)
    assert [each.attribute for each in source.other_attributes] == ["gender", "band"]
    assert all(each.leakage.interval[0] < 0.5 for each in source.other_attributes)


def test_one_attributes_leak_never_hides_behind_an_inconclusive_intersection():
    labels = {"gender": ["F", "M"] * 8, "band": [str(number // 2) for number in range(16)]}
    corpus = tracks_corpus(labels, [0, 0.2] * 8)
    source = biasaudit.audit(corpus, attributes=["band", "gender"], only="leakage").sources[0]
    assert (source.attribute, source.verdict) == ("gender", "leak")
    assert (source.other_attributes[0].attribute, source.other_attributes[0].leakage.verdict) == (
        "band + gender",
        "inconclusive",
    )


def test_spellings_missing_labels_small_groups_and_other_columns_are_reported():
    genders = ["F", "female", "Female ", "f", "w", "m", "male", "M", "Male", "man", "non-binary", ""]
    corpus = tracks_corpus({"gender": genders, "age": [20] * 5 + [50] * 7}, [0] * 5 + [0.2] * 7)
    result = biasaudit.audit(corpus, only="leakage")
    assert {"F", "female"} <= set(result.corpus.labels[0].merged["female"])
    assert {"small-group", "missing-labels", "groups-differ"} <= {finding.code for finding in result.findings}
    assert result.sources[0].verdict == "leak"
    controlled = biasaudit.audit(corpus, only="leakage", control="Age").sources[0]
    assert (controlled.verdict, "strata" in controlled.leakage.reason) == ("inconclusive", True)


@pytest.mark.slow
def test_the_older_men_of_the_real_voices_are_reported(real_voices, monkeypatch):
    monkeypatch.setattr("biasaudit.corpus.swapped.SECONDS", (20, 20))
    result = biasaudit.audit(real_voices, "static", only="leakage")
    assert [(each.column, each.differs) for each in result.covariates] == [("age", True)]


def test_a_users_classifier_is_named_by_module(manifest):
    result = biasaudit.audit(manifest, only="classifier", classifier="sklearn.ensemble:ExtraTreesClassifier")
    assert "ExtraTrees" in result.sources[0].classifier.classifier


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--fail-unless-pass"], "at least one --generator"),
        (["--margin", 10], "Ten points is 0.10"),
        (["--only", "umap"], "projection"),
        (["--attribute", "height"], "height"),
        (["--control", "height"], "Such columns here: age"),
        (["--control", "gender"], "both an attribute and the control"),
        (["--size", "huge"], "small, paper"),
        (["--device", "tpu"], "auto, cpu"),
        (["--design", "design.toml"], "--ratings"),
        (["--generator", "nobody"], "nobody"),
    ],
)
def test_bad_options_get_one_error_and_no_output(manifest, tmp_path, cli, options, message):
    done = cli("report", "--corpus", manifest, "--out", tmp_path / "out", *options)
    assert (done.status, message in done.err, (tmp_path / "out").exists()) == (2, True, False)


def test_the_gate_needs_an_explicit_corpus(cli):
    assert cli("report", "--generator", "static", "--fail-unless-pass").status == 2


def test_a_corpus_with_nothing_to_test_is_refused(edited, cli, tmp_path):
    def error(change):
        done = cli("report", "--corpus", edited(change), "--out", tmp_path)
        assert done.status == 2
        return done.err

    assert "nothing to audit" in error(lambda rows: rows.assign(behavior=""))
    assert "only the group 'female'" in error(lambda rows: rows.assign(gender="F"))


def test_a_shorter_audit_removes_the_earlier_tables_but_not_the_users_files(trained, manifest, tmp_path):
    trained.save(tmp_path)
    (tmp_path / "tables" / "mine.csv").touch()
    shorter = biasaudit.audit(manifest, only="leakage")
    shorter.save(tmp_path)
    assert len(shorter.tables()) < len(trained.tables())
    assert {path.stem for path in (tmp_path / "tables").iterdir()} == {"mine", *shorter.tables()}


def test_a_full_disk_leaves_the_earlier_report_whole(trained, tmp_path, monkeypatch):
    trained.save(tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    write = type(tmp_path).write_bytes

    def fill_up(path, content):
        if path.name.endswith("audit.json"):
            raise OSError(28, "No space left on device")
        return write(path, content)

    monkeypatch.setattr(type(tmp_path), "write_bytes", fill_up)
    with pytest.raises(biasaudit.InputError, match="No space left"):
        trained.model_copy(update={"margin": 0.2}).save(tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


def test_a_manifest_and_ratings_may_be_dataframes(manifest, monkeypatch):
    monkeypatch.chdir(manifest.parent)
    ratings = pd.DataFrame({"rater": range(4), "A": [1, 2, 3, 2], "B": [4, 5, 4, 3]})
    result = biasaudit.audit(pd.read_csv(manifest), only="quality", ratings=ratings)
    assert result.corpus.speakers == pd.read_csv(manifest)["speaker"].nunique()
    assert result.study.analyses[0].conditions == ("A", "B")


@pytest.mark.slow
def test_what_is_prepared_during_training_is_all_the_speech_that_the_audit_encodes(
    manifest, tmp_path, monkeypatch
):
    save_model(tmp_path)
    corpus, options = biasaudit.read_manifest(manifest), {"speech_model": str(tmp_path), "device": "cpu"}
    trained_on = {corpus.speakers[0]}
    model = biasaudit.train(
        "facegen", [corpus], tmp_path / "model", speakers=trained_on, epochs=1, size="small", **options
    )
    sources._prepare_speech(
        corpus, trained_on, False, encoder_for([corpus], str(tmp_path), None, "cpu", as_paper=False)
    )
    monkeypatch.setattr(SpeechEncoder, "chunks", None)
    monkeypatch.setattr("biasaudit.auditing.swap.crossed_takes", lambda _: [])
    assert biasaudit.audit(corpus, model, only="leakage", device="cpu").source("facegen").swap.verdict
