"""New kinds of source, written as docs/architecture.md says."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import biasaudit
from biasaudit.generators import loader
from biasaudit.generators.generator import Caller
from biasaudit.generators.loader import load
from biasaudit.generators.source import RunOptions
from biasaudit.generators.voice import voice
from tests.generators.voices import read_voices, run


def smiler(speech):
    return {"AU12": speech.rng.random(speech.frames)}


smiler.trained_on = ["s0"]


@pytest.mark.short_training
def test_the_manuals_wrapper_is_checked_and_audited_like_any_generator(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/architecture.md").read_text()
    exec(manual.split("```python")[1].split("```")[0], names := {})
    half, corpus = names["Halved"].around(load(smiler), name="half"), read_voices(tmp_path)
    whole, halved = (run(each, corpus, corpus.recordings) for each in (half.inner, half))
    first = corpus.recordings[0]
    assert np.array_equal(whole.track(first).values, 2 * halved.track(first).values)
    assert biasaudit.check(half)
    assert biasaudit.audit(corpus, half, only="leakage").source("half").trained_speakers == 1


def test_a_new_prefix_takes_one_entry_in_the_loader(monkeypatch):
    monkeypatch.setitem(loader.PREFIXED, "smile", f"{__name__}:load_smiler")
    assert load("wide=smile:0.5").name == "wide" and load("smile:0.5").name == "0.5"


def load_smiler(text):
    return load(smiler).model_copy(update={"name": text.partition(":")[2]})


def test_changed_audio_gets_the_randomness_of_its_original():
    caller, original = Caller(load(smiler), RunOptions()), voice("", 1, 110)
    changed = replace(original, waveform=original.waveform / 2)
    both = caller.each([changed, original.revoiced(changed.waveform)])
    assert [np.array_equal(each.values, caller.one(original).values) for each in both] == [False, True]
