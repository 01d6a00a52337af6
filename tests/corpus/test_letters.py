"""The sample of letters, with a stand-in for the recognizer and, on real voices, with the real one."""

from collections import Counter

import numpy as np
import pytest

from biasaudit.core.errors import InputError
from biasaudit.corpus.corpus import Corpus
from biasaudit.corpus.letters import sample_excerpts, sample_letters
from biasaudit.speech.audio import read_audio
from biasaudit.speech.letters import LetterFinder, Letters

ENGLISH = "THE|TRAIN|WAS|LATE|AND|WE|MISSED|LUNCH|" * 2
SPANISH = "EL|TREN|LLEGO|TARDE|A|LA|ESTACION|HOY|" * 2
GROUPS = ["female"] * 4 + ["male"] * 12


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    """Each speaks for 10 s after a silence of 2 s. The women are louder."""
    monkeypatch.setenv("BIASAUDIT_CACHE", str(tmp_path))
    rng = np.random.default_rng(0)
    return Corpus.from_arrays(
        speakers=[f"s{index}" for index in range(len(GROUPS))],
        labels={"gender": GROUPS},
        waveforms=[rng.normal(0, 0.2 if group == "female" else 0.05, 12 * 16000) for group in GROUPS],
        speaking=[np.arange(300) >= 50] * len(GROUPS),
    )


def hear(monkeypatch, women, men=None, confidence=0.85):
    calls = []

    def find(self, waveform):
        calls.append(len(waveform))
        text = list(women if men is None or waveform.std() > 0.1 else men)
        return {
            "letter": np.array(text, "U1"),
            "frame": np.arange(len(text)),
            "confidence": np.full(len(text), confidence),
        }

    monkeypatch.setattr(LetterFinder, "__call__", find)
    return calls


def letters_of(corpus, seconds=32):
    return sample_letters(corpus.recordings, corpus.labels().group, seconds)


def test_the_sample_is_bounded_balanced_and_starts_at_the_speech(corpus):
    labels = corpus.labels().group
    excerpts = sample_excerpts(corpus.recordings, labels, 33)
    assert Counter(labels[each.recording.speaker] for each in excerpts) == {"female": 4, "male": 4}
    assert len({each.recording for each in excerpts}) == 8
    assert {(each.start, each.stop) for each in excerpts} == {(45, 145)}
    assert sample_excerpts(corpus.recordings[::-1], labels, 64)[:8] == excerpts


def test_the_recognizer_hears_each_excerpt_once(corpus, monkeypatch):
    calls = hear(monkeypatch, ENGLISH)
    first, second = letters_of(corpus), letters_of(corpus)
    assert calls == [64000] * 8 and first.frame.min() == 45
    assert "".join(second.letter) == ENGLISH * 8


@pytest.mark.parametrize("spoken", [(SPANISH, SPANISH), (SPANISH, ENGLISH), (ENGLISH, SPANISH)])
def test_another_language_in_any_group_is_said(corpus, monkeypatch, spoken):
    hear(monkeypatch, *spoken)
    assert "English" in letters_of(corpus).not_applicable


def test_clearly_spoken_lists_of_words_count_as_english(corpus, monkeypatch):
    hear(monkeypatch, "BIN|BLUE|SEVEN|SOON|", confidence=0.99)
    assert isinstance(letters_of(corpus), Letters)


def test_audio_without_words_is_said(corpus, monkeypatch):
    hear(monkeypatch, "")
    assert "words" in letters_of(corpus).not_applicable


def test_a_model_that_cannot_be_loaded_is_said_and_not_remembered(corpus, monkeypatch):
    def fail(self, waveform):
        raise InputError("No connection.")

    monkeypatch.setattr(LetterFinder, "__call__", fail)
    assert "could not be fetched or loaded" in letters_of(corpus).not_applicable
    hear(monkeypatch, ENGLISH)
    assert isinstance(letters_of(corpus), Letters)


def test_the_real_recognizer_finds_the_letters_when_they_are_said(real_data):
    waveform = read_audio(real_data / "voices" / "audio" / "000240010.ogg")
    finder = LetterFinder("cpu")
    try:
        found, later = finder(waveform), finder(np.r_[waveform[:3200], waveform])
    except InputError as error:
        pytest.skip(str(error))
    assert "".join(found["letter"]) == "IT|WAS|GOOD|FOR|ME|"
    assert np.median(later["frame"] - found["frame"]) == 5
