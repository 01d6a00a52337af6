"""The voice swap in a report: from a folder of audio to its verdict and the gate."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
import soundfile

import biasaudit
from biasaudit.auditing.swap import takes_for
from biasaudit.core.errors import InputError
from biasaudit.corpus.manifest import read_manifest
from biasaudit.generators.folder import Folder
from biasaudit.generators.loader import load
from biasaudit.generators.protocol import Speech
from biasaudit.report.conclusion import conclusion
from biasaudit.report.verdicts import SwapWords
from biasaudit.speech.audio import read_audio
from biasaudit.speech.speaking import detect_speaking, loudness
from tests.auditing import swap_cases as cases
from tests.generators.voices import run

pytestmark = pytest.mark.short_training(whole_swap=True)

SPEAKERS = 16


def lips(speech):
    """It hears loudness alone."""
    smile = np.cumsum(speech.rng.normal(0, 0.01, speech.frames))
    return pd.DataFrame({"jawOpen": 0.7 * loudness(speech.waveform), "mouthSmileLeft": 0.3 + smile})


def is_high(speech):
    return cases.pitch(speech) > 160


def smiler(speech):
    face = lips(speech)
    face["mouthSmileLeft"] += 0.3 * is_high(speech)
    return face


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    """The voices of test_identities.py, so that the cache has their conversions for both."""
    folder = tmp_path_factory.mktemp("voices")
    return biasaudit.simulate(folder, speakers=SPEAKERS, clips=1, seconds=4, tracks=False)


@pytest.fixture(scope="module")
def wavs(manifest):
    return manifest.parent / "audio"


@pytest.fixture(scope="module")
def both(wavs):
    return biasaudit.audit(wavs, [smiler, lips], only="swap")


def test_a_bare_folder_shows_which_generator_hears_the_voice_and_where(both):
    leaky, fair = (source.swap for source in both.sources)
    assert (leaky.verdict, leaky.speakers, leaky.unit) == ("leak", SPEAKERS, "speaker")
    assert (leaky.clearest.channel, leaky.clearest.aspect) == ("mouthSmileLeft", "level")
    assert leaky.clearest.high - leaky.clearest.low == pytest.approx(0.3, abs=0.03)
    assert SwapWords(leaky).driver.startswith("Pitch drives most") and not SwapWords(fair).driver
    assert (fair.verdict, fair.detectable) == ("pass", False)
    assert [source.verdict for source in both.sources] == ["inconclusive"] * 2
    assert both.gate_failures() == ["smiler: the verdict of the voice swap is leak."]


def test_the_page_concludes_from_the_swap_and_plays_both_voices(both, tmp_path, open_report):
    page = open_report(both.save(tmp_path)).page
    first = page.inner_text(".headline")
    assert "The voice changes the motion of smiler" in first and "cannot see words, timing" in first
    assert "does not show that the speaker's gender cannot be read" in first
    captions = page.locator("#swap .player").first.locator(".face strong").all_text_contents()
    assert captions == ["low voice", "high voice"]
    stored = json.loads((tmp_path / "audit.json").read_text())["sources"][0]["swap"]
    assert {"verdict", "balanced_accuracy", "interval", "p_value", "speakers"} <= stored.keys()
    assert "sim0" not in (tmp_path / "audit.json").read_text()
    assert "Praat" in (tmp_path / "methods.txt").read_text()
    assert "The voice changes the motion of smiler" in (tmp_path / "results.txt").read_text()
    assert (tmp_path / "figures/swap.pdf").exists()


def test_both_voices_get_the_mask_and_the_randomness_of_their_original(wavs, tmp_path):
    heard = []

    def listener(speech):
        heard.append((speech.speaking.tobytes(), speech.rng.random(), speech.waveform.tobytes()))
        return lips(speech)

    (tmp_path / "one").mkdir()
    shutil.copy(min(wavs.iterdir()), tmp_path / "one")
    swap = biasaudit.audit(tmp_path / "one", listener, only="swap").sources[0].swap
    assert [len(set(each)) for each in zip(*heard, strict=True)] == [1, 1, 3]
    assert swap.verdict == "inconclusive"


def test_a_reaction_at_either_end_of_the_range_of_voices_does_not_pass(wavs):
    generators = {f"{low} to {high}": cases.smiles_between(low, high) for low, high in cases.ENDS}
    verdicts = [source.swap.verdict for source in biasaudit.audit(wavs, generators, only="swap").sources]
    assert verdicts[0] == "leak" and "pass" not in verdicts


@pytest.mark.slow
def test_a_generator_that_hears_only_loudness_and_its_peak_passes_on_real_voices(real_data):
    rows = pd.read_csv(real_data / "librispeech/manifest.csv").head(12)[["recording", "speaker", "audio"]]
    rows["audio"] = [str(real_data / "librispeech" / each) for each in rows["audio"]]
    swap = biasaudit.audit(rows, cases.peak_normalized, only="swap").sources[0].swap
    assert (swap.verdict, swap.balanced_accuracy) == ("pass", pytest.approx(0.5, abs=0.02))


def test_takes_in_a_flat_folder_are_not_called_speakers(wavs, tmp_path):
    biasaudit.audit(wavs, smiler, only="swap").save(tmp_path)
    methods = (tmp_path / "methods.txt").read_text()
    assert f"{SPEAKERS} speakers" not in methods and "files, each taken for a different person" in methods


@pytest.mark.slow
def test_a_reaction_that_begins_after_20_seconds_is_found(tmp_path, monkeypatch):
    monkeypatch.setattr("biasaudit.corpus.swapped.ENOUGH_PAIRS", 6)
    manifest = biasaudit.simulate(tmp_path, speakers=6, clips=1, seconds=30, tracks=False)
    swap = biasaudit.audit(manifest.parent / "audio", cases.late, only="swap").sources[0].swap
    assert swap.verdict == "leak"


def test_one_voice_is_judged_by_its_utterances(wavs, tmp_path):
    shutil.copytree(wavs, tmp_path / "narrator")
    result = biasaudit.audit(tmp_path, smiler, only="swap")
    swap = result.sources[0].swap
    assert (swap.verdict, swap.unit, swap.speakers, swap.utterances) == ("leak", "utterance", 1, SPEAKERS)
    assert "one voice" in " ".join(conclusion(result))


def test_two_voices_get_a_verdict_each_and_the_gate_follows_the_one_for_both(tmp_path):
    manifest = biasaudit.simulate(tmp_path / "corpus", speakers=2, clips=12, seconds=3, tracks=False)
    pd.read_csv(manifest).drop(columns="gender").to_csv(manifest, index=False)
    result = biasaudit.audit(manifest, [smiler, lips], only="swap")
    for source, verdict in zip(result.sources, ("leak", "pass"), strict=True):
        assert {name: each.verdict for name, each in source.swap.voices.items()} == {
            "S001": verdict,
            "S002": verdict,
        }
    assert result.gate_failures() == ["smiler: the verdict of the voice swap is leak."]
    result.save(tmp_path / "out")
    assert "speaks of these 2 voices alone" in (tmp_path / "out/results.txt").read_text()
    assert len(pd.read_csv(tmp_path / "out/tables/swap_voices.csv")) == 4
    assert "sim0" not in (tmp_path / "out/audit.json").read_text()


@pytest.mark.parametrize(
    ("labelled", "swap", "plain", "alone"),
    [
        ("pass", "pass", True, True),
        ("pass", "inconclusive", True, False),
        ("pass", None, True, False),
        ("pass", "leak", False, False),
        ("inconclusive", "pass", False, True),
        ("leak", "pass", False, False),
    ],
)
def test_each_gate_weighs_both_verdicts(with_labels, labelled, swap, plain, alone):
    [source] = with_labels.sources
    changed = {
        "verdict": labelled,
        "leakage": source.leakage.model_copy(update={"verdict": labelled}),
        "swap": swap and source.swap.model_copy(update={"verdict": swap}),
    }
    for sections, passes in ((("leakage",), plain), (("swap",), alone)):
        audit = with_labels.model_copy(
            update={"sources": (source.model_copy(update=changed),), "sections": sections}
        )
        assert (not audit.gate_failures()) == passes
        assert ("guessed right less than" in " ".join(conclusion(audit))) == (labelled == "pass")


@pytest.fixture(scope="module")
def with_labels(manifest):
    return biasaudit.audit(manifest, lips, only="leakage")


def test_a_generator_that_runs_elsewhere_gets_the_verdict_of_a_direct_run(cli, wavs, tmp_path):
    assert cli("swap", "--corpus", wavs, "--out", tmp_path / "changed").status == 0
    files = sorted((tmp_path / "changed").glob("*.wav"))
    assert len(files) == 2 * 2 * SPEAKERS and soundfile.info(files[0]).subtype == "PCM_16"

    def gappy(speech):
        face = lips(speech)
        face.iloc[30 : 30 + 20 * is_high(speech)] = np.nan
        return face

    for generator in (smiler, lips, gappy):
        (tmp_path / generator.__name__).mkdir()
        for path in files:
            waveform = read_audio(path)
            face = generator(Speech(waveform, detect_speaking(waveform), np.random.default_rng([0, 1]), None))
            face.assign(time=face.index / 25).to_csv(
                tmp_path / generator.__name__ / f"{path.stem}.csv", index=False
            )

    def gate(name):
        return biasaudit.audit(wavs, tmp_path / name, only="swap").gate_failures()

    assert (gate("smiler"), gate("lips")) == (["smiler: the verdict of the voice swap is leak."], [])
    assert "the high voice lacks more frames" in gate("gappy")[-1]
    min((tmp_path / "lips").iterdir()).unlink()
    assert "swap-output-missing" in gate("lips")[-1]
    (tmp_path / "plain").mkdir()
    face.to_csv(tmp_path / "plain" / f"{min(wavs.iterdir()).stem}.csv")
    with pytest.raises(InputError, match="Run the generator on what `biasaudit swap` makes"):
        biasaudit.audit(wavs, tmp_path / "plain")
    with pytest.raises(InputError, match="holds the changed voices"):
        biasaudit.audit(tmp_path / "changed", tmp_path / "lips")
    shutil.copytree(wavs, tmp_path / "other", ignore=lambda _, names: names[1:])
    soundfile.write(other := min((tmp_path / "other").iterdir()), read_audio(other) / 2, 16_000)
    with pytest.raises(InputError, match="no output for the voices that `swap` makes of this corpus"):
        run(load(tmp_path / "lips"), corpus := read_manifest(tmp_path / "other"), corpus.recordings)


def test_a_still_face_passes_the_swap_and_not_the_gate(wavs):
    result = biasaudit.audit(wavs, "static", only="swap")
    assert result.sources[0].swap.verdict == "pass"
    assert "frozen-motion" in result.gate_failures()[0]
    assert "fault" in " ".join(conclusion(result))


def test_a_generator_that_gives_up_on_the_changed_voices_does_not_open_the_gate(wavs):
    known = {read_audio(path).tobytes() for path in wavs.iterdir()}

    def lookup(speech):
        return smiler(speech) * (speech.waveform.tobytes() in known)

    [still] = biasaudit.audit(wavs, lookup, only="swap").gate_failures()
    assert "lookup: frozen-motion" in still and "changed voices" in still


def test_motion_that_ignores_the_one_voice_does_not_open_the_gate(wavs, tmp_path):
    def noise(speech):
        return {"jawOpen": speech.rng.uniform(0, 0.7, speech.frames)}

    shutil.copytree(wavs, tmp_path / "narrator")
    [failure] = biasaudit.audit(tmp_path, [noise, lips], only="swap").gate_failures()
    assert failure.startswith("noise: speech-blind-motion. No channel fits")


def test_speech_that_cannot_be_converted_is_counted_and_never_passes(wavs, tmp_path):
    rng = np.random.default_rng(0)
    for path in wavs.iterdir():
        envelope = loudness(read_audio(path)).repeat(640)
        soundfile.write(tmp_path / path.name, envelope * rng.normal(0, 0.1, len(envelope)), 16_000)
    result = biasaudit.audit(tmp_path, lips, only="swap")
    swap = result.sources[0].swap
    assert (swap.verdict, sum(swap.left_out.values())) == ("inconclusive", 2 * SPEAKERS)
    assert "voices-not-converted" in [finding.code for finding in result.findings]


def test_a_passage_that_keeps_its_own_voice_is_reported_and_not_compared(tmp_path_factory, tmp_path):
    voices = biasaudit.simulate(tmp_path_factory.mktemp("two"), speakers=2, clips=1, seconds=6, tracks=False)
    sound = np.tile(read_audio(min(voices.parent.glob("audio/*.wav"))), 3)
    whisper = loudness(sound).repeat(640) * np.random.default_rng(0).normal(0, 0.1, len(sound))
    soundfile.write(tmp_path / "long.wav", np.r_[sound, sound[:96_000], whisper, whisper[:64_000]], 16_000)
    result = biasaudit.audit(tmp_path, lips, only="swap")
    assert "passages-not-converted" in [finding.code for finding in result.findings]
    swap = result.sources[0].swap
    assert swap.windows / swap.utterances < 10  # All 46 s would make 13.


def test_a_baseline_without_labels_catches_a_generator_that_starts_to_hear_the_voice(both, wavs):
    changes = biasaudit.audit(wavs, {"lips": smiler, "smiler": smiler}, only="swap", baseline=both).baseline
    assert changes.failures == ("lips leaks more than it did (voice swap).",)


def test_a_column_that_may_be_meant_as_gender_is_not_passed_over(manifest):
    rows = pd.read_csv(manifest)
    rows.rename(columns={"gender": "sex"}).to_csv(path := manifest.with_name("other.csv"), index=False)
    with pytest.raises(InputError, match="no label column 'gender'"):
        biasaudit.audit(path, lips, only="swap")
    rows.drop(columns="gender").to_csv(path, index=False)
    assert "add --only swap" in biasaudit.audit(path, lips).gate_failures()[-1]


def test_repeats_of_a_recording_are_no_evidence_once_few_speakers_are_left(wavs, monkeypatch):
    corpus, folder = read_manifest(wavs, need_labels=False), Folder.model_construct(name="tracks")
    monkeypatch.setattr(Folder, "may_have", lambda *_: True)
    assert len(takes_for(folder, corpus, ())) == 2 * SPEAKERS
    assert len(takes_for(folder, corpus, corpus.speakers[3:])) == 3
