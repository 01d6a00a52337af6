import json
import re
import runpy
import shutil
import sys
import tomllib
from pathlib import Path

import pandas as pd
import pytest

import biasaudit
from biasaudit.generators.generator import Caller
from biasaudit.generators.imports import resolve
from biasaudit.generators.loader import load
from biasaudit.generators.source import RunOptions
from biasaudit.generators.voice import voice

ROOT = Path(__file__).parents[1]
EXAMPLES, TEMPLATES = ROOT / "examples", ROOT / "templates"
pytestmark = pytest.mark.short_training


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    return biasaudit.simulate(tmp_path_factory.mktemp("corpus"), speakers=16, clips=1, seconds=7.6)


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(EXAMPLES)


@pytest.fixture
def script(monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize(
    "name",
    ["small_generators.py:" + name for name in ("follow_loudness", "smile_for_high_voices", "noise")]
    + ["arkit.py:demo"],
)
def test_example_generators_pass_the_check(name):
    assert biasaudit.check(f"{EXAMPLES}/{name}")


def test_the_program_opens_the_jaw_with_the_voice_in_either_form(cli, manifest):
    program = f"command:'{sys.executable}' -S '{EXAMPLES}/lips.py'"
    audio = min(manifest.parent.glob("audio/*.wav"))
    for out, arguments in (("one.csv", "{audio} {out}"), ("all.csv", "{audio_dir} {out_dir}")):
        assert cli("generate", audio, "--generator", f"{program} {arguments}", "--out", out).status == 0
    jaw = pd.read_csv("one.csv")["jawOpen"]
    assert jaw.equals(pd.read_csv("all.csv")["jawOpen"]) and jaw.min() < 0.05 < 0.8 < jaw.max()


def test_the_manuals_first_generator_passes_the_check():
    Path("mine.py").write_text((ROOT / "docs/plugins.md").read_text().split("```python")[1].split("```")[0])
    assert biasaudit.check("mine.py:generate")


@pytest.mark.parametrize("hertz", [110, 220])
def test_the_smiler_hears_the_pitch(hertz):
    from biasaudit.generators.protocol import Speech

    clip = voice("", 4, hertz)
    pitch = resolve(f"{EXAMPLES}/small_generators.py:pitch")
    assert pitch(Speech(clip.waveform, clip.speaking, None, None)) == pytest.approx(hertz, rel=0.05)


@pytest.mark.slow
def test_the_torch_generator_passes_and_its_fingerprint_follows_its_weights(script):
    spec = f"{EXAMPLES}/torch_generator.py:TorchGenerator"
    script("torch_generator.py")
    before = load(spec).fingerprint
    report = biasaudit.check(spec)
    assert report and "batch" in [each.name for each in report.checks]
    script("torch_generator.py")
    assert load(spec).fingerprint != before


def test_the_pouter_is_heard_on_its_own_blendshapes():
    caller = Caller(load(resolve(f"{EXAMPLES}/arkit.py:pout_for_high_voices")), RunOptions())
    low, high = (caller.one(voice("", 1, hertz)) for hertz in (100, 250))
    assert high.channels == ("jawOpen", "mouthPucker", "mouthSmileLeft")
    assert high.values[0, 1] - low.values[0, 1] == pytest.approx(0.6, abs=0.05)


@pytest.mark.slow
def test_the_python_audit_finds_the_smile_and_saves_a_report(script, manifest):
    printed = script("audit_from_python.py", manifest)
    assert re.search(r"smiler +leak", printed) and "Clearest difference: women smile more (AU12)" in printed
    assert Path("biasaudit-example/report.html").is_file()


def test_the_corpus_from_arrays_shows_its_planted_difference(script):
    printed = script("corpus_from_arrays.py")
    assert re.search(r"ground_truth +leak", printed) and "AU01" in printed


@pytest.mark.parametrize("name", ["logistic", "linear_network"])
def test_example_classifiers_are_trained_and_scored(cli, manifest, name):
    spec = f"{EXAMPLES}/classifiers.py:{name}"
    outcome = cli(
        "report", "--corpus", manifest, "--only", "classifier", "--classifier", spec, "--out", "out"
    )
    assert outcome.status == 0, outcome.err
    assert "accuracy" in json.loads(Path("out/audit.json").read_text())["sources"][0]["classifier"]


def test_the_template_package_names_a_generator_that_passes_its_own_test(monkeypatch):
    project = tomllib.loads((TEMPLATES / "plugin/pyproject.toml").read_text())["project"]
    monkeypatch.chdir(TEMPLATES / "plugin")
    assert biasaudit.check(project["entry-points"]["biasaudit.generators"]["my-generator"])
    monkeypatch.syspath_prepend(TEMPLATES / "plugin")
    runpy.run_path("tests/test_protocol.py")["test_follows_the_protocol"]()


def test_the_template_manifest_is_read_once_its_files_exist(manifest):
    import soundfile

    shutil.copy(TEMPLATES / "manifest.csv", "manifest.csv")
    simulated = pd.read_csv(manifest)
    for number, row in pd.read_csv("manifest.csv", keep_default_na=False).iterrows():
        for column in filter(row.get, ("audio", "behavior")):
            Path(row[column]).parent.mkdir(exist_ok=True)
            original = manifest.parent / simulated[column][number]
            if column == "audio":
                soundfile.write(row[column], *soundfile.read(original))
            else:
                shutil.copy(original, row[column])
    assert list(biasaudit.read_manifest("manifest.csv").speakers) == ["s01", "s02", "s03", "s04"]
