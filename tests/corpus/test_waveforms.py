"""The samples of lossy files are kept in the cache, within a limit."""

import numpy as np
import pytest
import soundfile

from biasaudit.core import cache
from biasaudit.corpus import waveforms
from biasaudit.corpus.waveforms import waveform_of
from biasaudit.speech.audio import read_audio


@pytest.fixture(autouse=True)
def fresh(monkeypatch, own_cache):
    monkeypatch.setattr(waveforms, "_kept", {})


def tone(path, seconds):
    soundfile.write(path, np.sin(np.arange(seconds * 16_000) / 9) / 2, 16_000)
    return path


def test_a_lossy_file_is_decoded_once_for_each_content_and_rate(tmp_path, monkeypatch):
    decoded = []
    monkeypatch.setattr(waveforms, "read_audio", lambda *given: decoded.append(given) or read_audio(*given))
    for seconds, rate in ((1, 16_000), (2, 16_000), (2, 24_000)):
        waveform_of(path := tone(tmp_path / "a.ogg", seconds), rate)[:] = 0
        np.testing.assert_array_equal(waveform_of(path, rate), read_audio(path, rate))
    assert len(decoded) == 3


def test_a_large_corpus_does_not_fill_the_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(waveforms, "MOST_BYTES_KEPT", 100_000)
    files = [tone(tmp_path / "a.wav", 1), *(tone(tmp_path / f"{each}.ogg", each) for each in (1, 2, 3, 4))]
    assert [len(waveform_of(path)) // 16_000 for path in files] == [1, 1, 2, 3, 4]
    assert cache.usage()["waveforms"][0] == 2
