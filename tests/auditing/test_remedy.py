"""`--neutralize`, from a generator and voices to a verdict, a saved folder and a page."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import soundfile

import biasaudit
from biasaudit.auditing.neutralizing import set_aside
from biasaudit.core.errors import InputError
from biasaudit.generators.loader import load
from biasaudit.generators.source import RunOptions
from biasaudit.speech.audio import read_audio
from biasaudit.speech.speaking import loudness

pytestmark = pytest.mark.short_training
PLUGIN = """
import numpy as np
from biasaudit.speech.speaking import loudness

def smiler(speech):
    power = np.abs(np.fft.rfft(speech.waveform)) ** 2
    high = power[: len(power) // 50].sum() < 0.02 * power.sum()
    smile = 0.3 + 0.3 * high + np.cumsum(speech.rng.normal(0, 0.003, speech.frames))
    return {"jawOpen": 0.7 * loudness(speech.waveform), "mouthSmileLeft": smile}

def bare(speech):
    return np.column_stack(list(smiler(speech).values())).repeat(2, axis=0)
"""
exec(PLUGIN, plugin := {})
smiler = plugin["smiler"]
smiler.trained_on = ["elsewhere"]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("voices")
    return biasaudit.read_manifest(biasaudit.simulate(folder, speakers=24, clips=1, seconds=7, tracks=False))


@pytest.fixture(scope="module")
def audited(corpus, tmp_path_factory):
    kept = tmp_path_factory.mktemp("kept")
    return biasaudit.audit(corpus, smiler, only="leakage", save_neutralized=kept), kept


@pytest.fixture(scope="module")
def evened(corpus, tmp_path_factory):
    kept = tmp_path_factory.mktemp("evened")
    return biasaudit.audit(corpus, smiler, only="leakage", treatment="evening", save_neutralized=kept), kept


def test_the_neutral_voice_lowers_a_leak_on_all_speakers(audited):
    result, _ = audited
    before, after = result.sources
    assert (before.verdict, before.swap.verdict, before.leakage.speakers) == ("leak", "leak", 24)
    assert (after.name, after.verdict, after.leakage.speakers) == ("smiler (neutralized)", "inconclusive", 24)
    (remedy,) = result.remedies
    assert (remedy.treatment.name, remedy.outcome, remedy.price.flaws) == ("voice", "lessens", ())
    labelled, swap = remedy.gains
    assert labelled.accuracies == (before.leakage.balanced_accuracy, after.leakage.balanced_accuracy)
    assert labelled.change.value == pytest.approx(labelled.accuracies[1] - labelled.accuracies[0])
    assert labelled.fell and not swap.counts
    assert {each.traces[0].channel for each in remedy.faces.drawings.values()} == {"mouthSmileLeft"}
    assert "by construction" in next(
        one.seen for one in result.findings if one.code == "swap-by-construction"
    )


def test_the_page_and_the_paper_give_the_price_beside_the_gain(audited, tmp_path, open_report):
    page = open_report(audited[0].save(tmp_path)).page
    first = page.inner_text(".headline")
    assert all(words in first for words in ("a leak is not ruled out", "95% interval", "the fit to speech"))
    assert page.locator("#remedy .face strong").all_text_contents() == ["untreated", "treated"]
    assert {"remedy_gain", "remedy_price", "remedy_parts"} <= audited[0].tables().keys()
    assert "Nothing is fitted to the generator" in (tmp_path / "methods.txt").read_text()
    assert "With the neutral voice, gender is read less well" in (tmp_path / "results.txt").read_text()
    assert "sim0" not in (tmp_path / "audit.json").read_text()
    assert biasaudit.load_result(tmp_path / "audit.json").remedies == audited[0].remedies


def test_the_generator_gets_the_originals_mask_and_rng_and_the_audio_that_neutralize_writes(tmp_path, cli):
    manifest = biasaudit.simulate(tmp_path / "sim", speakers=2, clips=2, seconds=3, tracks=False)
    voices, calls = biasaudit.read_manifest(manifest), []

    def listener(speech):
        calls.append((speech.rng.random(), speech.speaking.tobytes(), speech.waveform.tobytes()))
        return smiler(speech)

    for source in (load(listener), biasaudit.neutralize(listener)):
        source.output(voices, voices.recordings, RunOptions())
    plain, treated = sorted(calls[:4]), sorted(calls[4:])
    assert [call[:2] for call in plain] == [call[:2] for call in treated]
    assert cli("neutralize", manifest, "--out", tmp_path / "out").status == 0
    assert {call[2] for call in treated} == {
        read_audio(file).tobytes() for file in tmp_path.glob("out/*.wav")
    }


def test_audio_that_is_no_speech_is_noted(corpus):
    waveforms = [corpus.recordings[0].waveform(), np.zeros(16_000)]
    voices = biasaudit.Corpus.from_arrays(speakers=["a", "b"], labels={}, waveforms=waveforms)
    output = biasaudit.neutralize(smiler).output(voices, voices.recordings, RunOptions())
    assert [(note.code, note.count) for note in output.notes] == [("neutral-voice-no-speech", 1)]


def test_a_saved_treatment_alone_is_held_against_its_original(audited, corpus):
    result, kept = audited
    with pytest.raises(InputError, match="treats a Python object"):
        load(kept)
    again = biasaudit.audit(corpus, biasaudit.load_neutralized(kept, smiler), only="leakage")
    assert [each.leakage for each in again.sources] == [result.sources[1].leakage]
    assert (again.remedies[0].gains, again.remedies[0].price) == (
        result.remedies[0].gains,
        result.remedies[0].price,
    )


def test_a_fitted_treatment_is_audited_on_others_and_knows_whom_it_saw(evened, corpus):
    result, kept = evened
    after, (remedy,) = result.sources[1], result.remedies
    assert (after.leakage.speakers, after.trained_speakers, remedy.fitted_speakers) == (16, 8, 8)
    assert [gain.counts for gain in remedy.gains] == [True, True] and remedy.gains[1].fell
    treated = biasaudit.load_neutralized(kept, smiler)
    renamed = biasaudit.Corpus.from_arrays(
        speakers=range(24), labels={}, waveforms=[each.waveform() for each in corpus.recordings]
    )
    assert "elsewhere" in treated.trained_on and len(treated.seen_speakers(renamed)) == 8


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("treatment.safetensors", "other", "not the file that was saved"),
        ("neutralized.json", '{"version": 1}', "is damaged"),
        ("neutralized.json", '{"version": 4}', "Upgrade biasaudit"),
    ],
)
def test_a_damaged_folder_is_refused(evened, tmp_path, name, content, message):
    folder = shutil.copytree(evened[1], tmp_path / "copy")
    (folder / name).write_text(content)
    with pytest.raises(InputError, match=message):
        biasaudit.load_neutralized(folder, smiler)


@pytest.mark.parametrize("treatment", ["voice", "evening"])
def test_a_saved_folder_remembers_the_layout_and_the_rate_and_works_from_elsewhere(
    treatment, corpus, tmp_path, cli, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "face.py").write_text(PLUGIN)
    (tmp_path / "mine.toml").write_text('channels = ["jawOpen", "mouthSmileLeft"]')
    (tmp_path / "other.toml").write_text('channels = ["mouthSmileLeft", "jawOpen"]')
    soundfile.write(clip := tmp_path / "take.wav", corpus.recordings[0].waveform(), 16_000)
    options = ["--layout", "mine.toml", "--fps", 50, "--treatment", treatment, "--save-neutralized", "kept"]
    done = cli("generate", clip, "--generator", "face.py:bare", *options, "--out", "a.csv")
    assert done.status == 0 and "bare (neutralized)" in done.out
    assert json.loads((tmp_path / "kept/neutralized.json").read_text())["reading"]["fps"] == 50
    (tmp_path / "mine.toml").unlink()
    monkeypatch.chdir(tmp_path / "kept")
    otherwise = ["--layout", "../other.toml", "--fps", 25, "--out", "../b.csv"]
    assert cli("generate", clip, "--generator", tmp_path / "kept", *otherwise).status == 0
    assert (tmp_path / "b.csv").read_text() == (tmp_path / "a.csv").read_text()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "another user"))
    with pytest.raises(InputError, match=r"would run 'face.py:bare'.* write trusted:"):
        load(tmp_path / "kept")
    called = load(f"trusted:{tmp_path / 'kept'}")(clip)
    assert called["jawOpen"].mean() == pytest.approx(pd.read_csv(tmp_path / "a.csv")["jawOpen"].mean(), 0.02)


def test_without_labels_the_speakers_own_pitch_decides_and_the_swap_does_not(corpus):
    unlabelled = replace(corpus, recordings=tuple(replace(one, columns={}) for one in corpus.recordings))
    result = biasaudit.audit(unlabelled, biasaudit.neutralize(smiler), only="swap")
    (remedy,) = result.remedies
    assert [(gain.question, gain.counts) for gain in remedy.gains] == [
        ("own pitch", True),
        ("voice swap", False),
    ]
    assert remedy.gains[0].verdicts == ("leak", "inconclusive")
    assert result.gate_failures() == ["smiler (neutralized): the verdict on own pitch is inconclusive."]
    assert "own pitch" in str(result).splitlines()[-4]


@pytest.mark.parametrize("sections", [("leakage",), ("swap",)])
def test_behind_the_neutral_voice_the_gate_goes_by_the_labels_alone(audited, sections):
    result = audited[0]
    treated = result.sources[1]

    def failures(labels, swap):
        verdicts = {"leakage": (treated.leakage, labels), "swap": (treated.swap, swap)}
        update = {key: old.model_copy(update={"verdict": new}) for key, (old, new) in verdicts.items()}
        sources = (treated.model_copy(update=update),)
        return result.model_copy(update={"sources": sources, "sections": sections}).gate_failures()

    assert failures("pass", "inconclusive") == failures("pass", "leak") == []
    assert failures("inconclusive", "pass")


def test_a_live_treatment_that_loses_the_blinks_is_flagged_and_fails_the_gate(corpus):
    def blinker(speech):
        blinks = np.convolve(speech.rng.random(speech.frames) < 0.03, [0.5, 1, 0.5], "same").clip(max=1)
        return {"jawOpen": 0.7 * loudness(speech.waveform), "eyeBlinkLeft": blinks}

    treated = biasaudit.neutralize(blinker, corpus, treatment="student", live=True)
    assert {*treated.stream().channels} == {"jawOpen", "eyeBlinkLeft"}
    result = biasaudit.audit(corpus, treated, only="leakage")
    assert (result.remedies[0].outcome, result.remedies[0].reason_code) == ("harms", "spoils-motion")
    assert any("treatment-spoils-motion" in each and "(eyes)" in each for each in result.gate_failures())
    assert "Next: Do not use the treated generator." in str(result)


def test_speakers_who_could_not_be_audited_are_set_aside_first(corpus):
    source = load(smiler).model_copy(update={"trained_on": frozenset(corpus.speakers[:13])})
    assert set_aside(source, corpus, 0).speakers == corpus.speakers[:13]
    source = source.model_copy(update={"trained_on": frozenset(corpus.speakers[:2])})
    aside = set_aside(source, corpus, 0).speakers
    assert len(aside) == 8 and aside[:2] == corpus.speakers[:2]


def test_what_cannot_be_treated_is_refused_at_once(corpus, tmp_path):
    (tmp_path / "a.csv").write_text("time,jawOpen\n0,0\n")
    for generators, message in [
        ((), "Name one with --generator"),
        (tmp_path, "holds finished tracks"),
        (biasaudit.neutralize(smiler), "treated already"),
    ]:
        with pytest.raises(InputError, match=message):
            biasaudit.audit(corpus, generators, neutralize=True)
    with pytest.raises(InputError, match=r"voice, evening.* student"):
        biasaudit.audit(corpus, smiler, treatment="magic")
    with pytest.raises(InputError, match="none is left to audit"):
        biasaudit.audit(corpus.of(corpus.speakers[:1]), smiler, treatment="evening")
    with pytest.raises(InputError, match="NeutralVoiceStream"):
        biasaudit.neutralize(smiler).stream()
