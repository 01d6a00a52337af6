"""`--neutralize`, from a generator and voices to a verdict, a saved folder and a page."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import biasaudit
from biasaudit.auditing.neutralizing import set_aside
from biasaudit.auditing.remedy import state
from biasaudit.auditing.remedy_results import Gain
from biasaudit.core.errors import InputError
from biasaudit.core.results import Estimate
from biasaudit.generators.loader import load
from biasaudit.speech.speaking import loudness

PLUGIN = """
import numpy as np
from biasaudit.speech.speaking import loudness

def smiler(speech):
    power = np.abs(np.fft.rfft(speech.waveform)) ** 2
    high = power[: len(power) // 50].sum() < 0.02 * power.sum()
    smile = 0.3 + 0.3 * high + np.cumsum(speech.rng.normal(0, 0.01, speech.frames))
    return {"jawOpen": 0.7 * loudness(speech.waveform), "mouthSmileLeft": smile}
"""
exec(PLUGIN, plugin := {})
smiler = plugin["smiler"]
smiler.trained_on = ["elsewhere"]


def is_high(speech):
    power = np.abs(np.fft.rfft(speech.waveform)) ** 2
    return power[: len(power) // 50].sum() < 0.02 * power.sum()


def nodder(speech):
    """For high voices it nods with the loudness, and for low ones against it. No evening undoes that."""
    lips = loudness(speech.waveform)
    return {"jawOpen": 0.1 * lips, "browInnerUp": lips if is_high(speech) else 1 - lips}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("voices")
    return biasaudit.read_manifest(biasaudit.simulate(folder, speakers=24, clips=1, seconds=7, tracks=False))


@pytest.fixture(scope="module")
def audited(corpus, tmp_path_factory):
    kept = tmp_path_factory.mktemp("kept")
    return biasaudit.audit(corpus, smiler, only="leakage", save_neutralized=kept), kept


def test_a_leak_goes_on_speakers_that_the_treatment_never_saw(audited):
    result, _ = audited
    before, after = result.sources
    assert (before.verdict, before.swap.verdict, before.leakage.speakers) == ("leak", "leak", 24)
    assert (after.name, after.leakage.speakers, after.trained_speakers) == ("smiler (neutralized)", 16, 8)
    assert "leak" not in (after.verdict, after.swap.verdict)
    (remedy,) = result.remedies
    assert (remedy.state, remedy.choice.outcome, remedy.price.flaws) == ("works", "works", ())
    labelled, swap = remedy.gains
    assert (labelled.units, labelled.accuracies[1]) == (16, after.leakage.balanced_accuracy)
    assert labelled.accuracies[0] > labelled.accuracies[1] + 0.1 and swap.fell
    assert labelled.change.value == pytest.approx(labelled.accuracies[1] - labelled.accuracies[0])
    assert remedy.price.likeness.value > 0.9


def test_the_page_and_the_paper_give_the_price_beside_the_gain(audited, tmp_path, open_report):
    page = open_report(audited[0].save(tmp_path)).page
    first = page.inner_text(".headline")
    assert (
        "and no leak is found after it" in first
        and "95% interval of the change" in first
        and "of the fit to speech" in first
    )
    assert page.locator("#remedy .face strong").all_text_contents() == ["untreated", "treated"]
    assert {"remedy_gain", "remedy_price", "remedy_trials"} <= audited[0].tables().keys()
    assert "8 speakers set aside" in (tmp_path / "methods.txt").read_text()
    assert "With the treatment of smiler, accuracy went from" in (tmp_path / "results.txt").read_text()
    assert "sim0" not in (tmp_path / "audit.json").read_text()
    assert biasaudit.load_result(tmp_path / "audit.json").remedies == audited[0].remedies


def test_a_saved_treatment_gives_what_was_audited_and_knows_whom_it_saw(audited, corpus):
    result, kept = audited
    with pytest.raises(InputError, match="treats a Python object"):
        load(kept)
    treated = biasaudit.load_neutralized(kept, smiler)
    assert "elsewhere" in treated.trained_on and len(treated.seen_speakers(corpus)) == 8
    again = biasaudit.audit(corpus, [smiler, treated], only="leakage")
    assert again.sources[1].leakage == result.sources[1].leakage
    assert again.remedies[0].gains[0] == result.remedies[0].gains[0]
    renamed = biasaudit.Corpus.from_arrays(
        speakers=range(24), labels={}, waveforms=[each.waveform() for each in corpus.recordings]
    )
    assert len(treated.seen_speakers(renamed)) == 8


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (
            lambda folder: (folder / "treatment.safetensors").write_bytes(b"other"),
            "not the file that was saved",
        ),
        (lambda folder: (folder / "neutralized.json").write_text('{"version": 1}'), "is damaged"),
        (lambda folder: (folder / "neutralized.json").write_text('{"version": 3}'), "Upgrade biasaudit"),
    ],
)
def test_a_damaged_folder_is_refused(audited, tmp_path, damage, message):
    damage(folder := shutil.copytree(audited[1], tmp_path / "copy"))
    with pytest.raises(InputError, match=message):
        biasaudit.load_neutralized(folder, smiler)


def test_generate_treats_unlabelled_voices_and_its_folder_works_from_elsewhere(
    corpus, tmp_path, cli, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "face.py").write_text(PLUGIN)
    wavs = biasaudit.simulate("sim", speakers=6, clips=1, seconds=3, tracks=False).parent.resolve() / "audio"
    clip = min(wavs.glob("*.wav"))
    done = cli(
        "generate",
        clip,
        "--generator",
        "face.py:smiler",
        "--corpus",
        wavs,
        "--save-neutralized",
        "kept",
        "--out",
        "a.csv",
    )
    assert done.status == 0 and "smiler (neutralized): " in done.out
    monkeypatch.chdir(wavs)
    assert (
        cli("generate", "--generator", tmp_path / "kept", "--corpus", wavs, "--out", tmp_path / "all").status
        == 0
    )
    assert (tmp_path / "all" / f"{clip.stem}.csv").read_text() == (tmp_path / "a.csv").read_text()
    assert len(json.loads((tmp_path / "all/source.json").read_text())["trained_on"]) == 2
    smiles = [pd.read_csv(path)["mouthSmileLeft"].mean() for path in (tmp_path / "all").glob("*.csv")]
    assert np.ptp(smiles) < 0.03
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "another user"))
    with pytest.raises(InputError, match=r"would run 'face.py:smiler'.* write trusted:"):
        load(tmp_path / "kept")
    called = load(f"trusted:{tmp_path / 'kept'}")(clip)
    assert called["jawOpen"].to_numpy() == pytest.approx(pd.read_csv(tmp_path / "a.csv")["jawOpen"], abs=1e-5)


def test_a_middle_voice_is_judged_on_real_voices_and_never_on_the_swap(corpus):
    def tempo(speech):
        """Its brows swing faster for high voices, at a phase that no student can guess."""
        hertz = np.fft.rfftfreq(len(speech.waveform), 1 / 16_000)
        power = np.abs(np.fft.rfft(speech.waveform)) ** 2
        pace = 1 + 0.6 * (power[hertz < 135].sum() < 0.02 * power.sum()) * (
            power[hertz < 180].sum() < 0.02 * power.sum()
        )
        swing = np.sin(0.3 * pace * np.arange(speech.frames) + speech.rng.uniform(0, 7))
        return {"jawOpen": 0.2 * loudness(speech.waveform), "browInnerUp": 0.5 + 0.2 * swing}

    treated = biasaudit.neutralize(tempo, corpus, speakers=corpus.speakers[:14])
    assert treated.choice.treatment.middle_voice and treated.choice.kept.swap is None
    assert treated.choice.untreated.pitch.shows and not treated.choice.kept.pitch.shows
    others = [replace(each, columns={}) for each in corpus.of(corpus.speakers[14:]).recordings]
    result = biasaudit.audit(replace(corpus, recordings=tuple(others)), [tempo, treated], only="swap")
    assert [(gain.question, gain.counts) for gain in result.remedies[0].gains] == [
        ("own pitch", True),
        ("voice swap", False),
    ]
    assert "cannot judge this treatment" in result.remedies[0].evidence
    assert "swap-by-construction" in result.gate_failures()[-1]


def test_it_says_so_when_no_treatment_works(corpus):
    treated = biasaudit.neutralize(nodder, corpus, speakers=corpus.speakers[:12], live=True)
    assert treated.choice.outcome == "fails" and "No treatment works" in str(treated)
    assert treated.stream().channels == ("jawOpen", "browInnerUp")
    result = biasaudit.audit(corpus.of(corpus.speakers[18:]), [nodder, treated], only="leakage")
    assert result.remedies[0].state in ("fails", "spoils")
    assert {"no-remedy", "treatment-spoils-motion"} & {finding.code for finding in result.findings}


def test_speakers_who_could_not_be_audited_are_set_aside_first(corpus):
    source = load(smiler).model_copy(update={"trained_on": frozenset(corpus.speakers[:13])})
    assert set_aside(source, corpus, 0).speakers == corpus.speakers[:13]
    source = source.model_copy(update={"trained_on": frozenset(corpus.speakers[:2])})
    aside = set_aside(source, corpus, 0).speakers
    assert len(aside) == 8 and aside[:2] == corpus.speakers[:2]


def test_what_cannot_be_treated_is_refused_at_once(corpus, audited, tmp_path):
    (tmp_path / "a.csv").write_text("time,jawOpen\n0,0\n")
    for generators, message in [
        ((), "Name one with --generator"),
        (tmp_path, "holds finished tracks"),
        (biasaudit.load_neutralized(audited[1], smiler), "treated already"),
    ]:
        with pytest.raises(InputError, match=message):
            biasaudit.audit(corpus, generators, neutralize=True)
    with pytest.raises(InputError, match="none is left to audit"):
        biasaudit.audit(corpus.of(corpus.speakers[:1]), smiler, neutralize=True)


def test_a_fall_in_the_swap_alone_does_not_hide_a_labelled_leak(audited):
    def gain(before, after, verdict, **more):
        change = Estimate(value=after - before, interval=(after - before - 0.1, after - before + 0.1))
        figures = {"accuracies": (before, after), "verdicts": ("leak", verdict), "change": change}
        return Gain(question="", chance=0.5, units=20, **figures, **more)

    choice, swap = audited[0].remedies[0].choice, gain(0.9, 0.5, "pass")
    assert state([gain(0.7, 0.55, "inconclusive"), swap], None, choice) == "works"
    assert state([gain(0.7, 0.65, "inconclusive"), swap], None, choice) == "reduces"
    assert state([gain(0.7, 0.65, "leak")], None, choice) == "fails"
    assert state([gain(0.9, 0.5, "pass", counts=False)], None, choice) == "unproven"
