"""Lip reading in an audit, with a stand-in for the recognizer: vowels are loud and m is quiet."""

import numpy as np
import pandas as pd
import pytest

import biasaudit
from biasaudit.corpus.corpus import Corpus
from biasaudit.speech.letters import Letters

LEVELS = {"M": 0.02, "T": 0.08, "E": 0.16, "A": 0.3}
SAID = np.random.default_rng(0).choice(list(LEVELS), (12, 40))
IDS = np.array([f"r{index:02}" for index in range(12)])


def corpus(simulated=False):
    """A letter lasts five frames. The women's tone is the higher one."""
    time = np.arange(200 * 640) / 16000
    return Corpus.from_arrays(
        speakers=IDS,
        ids=IDS,
        labels={"gender": ["female", "male"] * 6},
        waveforms=[
            np.repeat([LEVELS[letter] for letter in row], 3200)
            * np.sin(2 * np.pi * (200, 100)[index % 2] * time)
            for index, row in enumerate(SAID)
        ],
        speaking=[np.ones(200, bool)] * 12,
        simulated=simulated,
    )


def sloppy_for_men(speech):
    jaw = speech.waveform.reshape(-1, 640).std(axis=1) * 3
    low = (np.diff(np.signbit(speech.waveform[:16000])) != 0).sum() < 300
    return pd.DataFrame({"jawOpen": jaw + low * speech.rng.uniform(0, 0.6, 40).repeat(5)})


@pytest.fixture
def asked(monkeypatch):
    calls = []

    def sample(recordings, labels, seconds, device):
        calls.append(seconds)
        return Letters(IDS.repeat(40), IDS.repeat(40), np.tile(np.arange(2, 200, 5), 12), SAID.ravel())

    monkeypatch.setattr("biasaudit.auditing.measurements.sample_letters", sample)
    return calls


@pytest.mark.short_training
def test_worse_lips_for_one_group_are_a_finding(asked):
    result = biasaudit.audit(corpus(), [sloppy_for_men], only=["quality"], lip_minutes=5)
    groups = result.sources[0].quality.measure("lip_reading").groups
    assert groups["female"].value > groups["male"].value + 0.05 and asked == [300]
    (finding,) = (each for each in result.findings if each.code == "lips-worse-for-group")
    assert "less well for men" in finding.seen and finding.severity == "warning"


@pytest.mark.short_training
@pytest.mark.parametrize(
    ("simulated", "options", "reason"),
    [
        (True, {"only": ["quality"]}, "Simulated"),
        (False, {"only": ["leakage"]}, "left out"),
        (False, {"only": ["quality"], "speech_model": "logmel"}, "logmel"),
    ],
)
def test_some_audits_run_no_recognizer_and_say_why(asked, simulated, options, reason):
    result = biasaudit.audit(corpus(simulated), [sloppy_for_men], **options)
    assert reason in result.sources[0].quality.measure("lip_reading").overall.not_applicable and not asked
