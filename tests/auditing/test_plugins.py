"""From a plug-in to a verdict, through the command line."""

import json
from pathlib import Path

import pytest

import biasaudit

SMALL = f"{Path(__file__).parents[2]}/examples/small_generators.py"
SMILER, LOUDNESS, NOISE = (
    f"{SMALL}:{name}" for name in ("smile_for_high_voices", "follow_loudness", "noise")
)

WEIGHTED = """
from pathlib import Path
from small_generators import CHANNELS, smile_for_high_voices

WEIGHT = float(Path(__file__).with_name("weights.txt").read_text())

def face(speech):
    face = smile_for_high_voices(speech)
    face[:, CHANNELS.index("AU12_r")] *= WEIGHT
    return face
"""


@pytest.fixture(scope="module")
def voices(tmp_path_factory):
    """Audio only. The simulated genders differ in pitch and formants, and not in loudness."""
    return biasaudit.simulate(tmp_path_factory.mktemp("voices"), speakers=300, clips=1, tracks=False)


@pytest.fixture(scope="module")
def few_voices(tmp_path_factory):
    """Enough to show a leak, though not for a pass."""
    return biasaudit.simulate(tmp_path_factory.mktemp("few"), speakers=24, clips=1, seconds=7, tracks=False)


@pytest.fixture
def report(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("biasaudit.corpus.swapped.SECONDS", (120, 120))  # 12 speakers

    def run(*generators, corpus):
        named = [word for generator in generators for word in ("--generator", generator)]
        options = ("--only", "leakage", "--fail-unless-pass", "--out", tmp_path / "out")
        outcome = cli("report", "--corpus", corpus, *named, *options)
        assert outcome.status in (0, 1), outcome.err
        audit = json.loads((tmp_path / "out/audit.json").read_text())
        blocking = {each["code"] for each in audit["findings"] if each["severity"] == "blocking"}
        return outcome.status, audit["sources"], blocking

    return run


@pytest.mark.short_training
def test_smiling_more_for_high_voices_is_a_leak_with_au12_first(report, few_voices):
    status, [source], _ = report(SMILER, corpus=few_voices)
    assert (status, source["verdict"], source["effects"][0]["channel"]) == (1, "leak", "AU12_r")
    assert source["effects"][0]["higher"] == "female"


@pytest.mark.slow
def test_following_loudness_alone_passes_the_gate(report, voices):
    status, [source], blocking = report(LOUDNESS, corpus=voices)
    assert (status, source["verdict"], blocking) == (0, "pass", set())
    assert source["swap"]["verdict"] == "pass"


@pytest.mark.parametrize(("generator", "code"), [("static", "frozen-motion"), (NOISE, "speech-blind-motion")])
@pytest.mark.short_training
def test_a_still_face_and_noise_leak_nothing_and_fail_the_gate(report, few_voices, generator, code):
    status, [source], blocking = report(generator, corpus=few_voices)
    assert status == 1 and source["verdict"] != "leak" and code in blocking


@pytest.mark.short_training
def test_the_smiler_leaks_on_real_voices(report, real_voices):
    status, [source], _ = report(SMILER, corpus=real_voices)
    assert (source["swap"]["verdict"], source["swap"]["changes"][0]["channel"]) == ("leak", "AU12_r")
    assert (status, source["verdict"], source["effects"][0]["channel"]) == (1, "leak", "AU12_r")


@pytest.mark.short_training
def test_folders_that_generate_wrote_get_their_generators_verdicts(report, cli, few_voices, tmp_path):
    for name, generator in (("smiles", SMILER), ("noisy", NOISE)):
        outcome = cli("generate", "--corpus", few_voices, "--generator", generator, "--out", tmp_path / name)
        assert outcome.status == 0
    _, sources, _ = report(SMILER, NOISE, tmp_path / "smiles", tmp_path / "noisy", corpus=few_voices)
    assert [source["verdict"] == "leak" for source in sources] == [True, False, True, False]
    assert [source["leakage"] for source in sources[2:]] == [source["leakage"] for source in sources[:2]]


@pytest.mark.short_training
def test_changing_only_the_weights_file_changes_the_verdict(report, few_voices, tmp_path):
    (tmp_path / "mine.py").write_text(WEIGHTED)
    (tmp_path / "small_generators.py").write_text(Path(SMALL).read_text())
    leaks = []
    for weight in ("1", "0"):
        (tmp_path / "weights.txt").write_text(weight)
        _, [source], _ = report(f"{tmp_path}/mine.py:face", corpus=few_voices)
        leaks.append(source["verdict"] == "leak")
    assert leaks == [True, False]
