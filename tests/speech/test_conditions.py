import numpy as np
import pytest
import soxr
from scipy import signal

from biasaudit.speech.conditions import audio_conditions
from biasaudit.speech.simulated_voice import Voice, draw_envelope, synthesize

SPEAKING = np.arange(200) % 50 >= 10


def bursts(background=0.001):
    """White noise at -20 dB, with pauses 40 dB below."""
    gain = np.where(SPEAKING, 0.1, background).repeat(640)
    return (np.random.default_rng(0).standard_normal(len(gain)) * gain).astype(np.float32)


def test_white_noise_has_its_known_levels_and_color():
    found = audio_conditions(bursts(), SPEAKING)
    bass, treble = 10 * np.log10([175 / 3750, 4000 / 3750])
    expected = {"bandwidth": 8000, "level": -20, "noise": -40, "noise_bass": bass, "noise_treble": treble}
    del found["dynamics"], found["decay"]
    assert found == pytest.approx(expected | {"speech_bass": bass, "speech_treble": treble}, abs=1)


@pytest.mark.parametrize("rate", [6000, 8000, 11025])
def test_audio_that_was_once_stored_at_a_low_rate_shows_it(rate):
    narrow = soxr.resample(soxr.resample(bursts(), 16000, rate), rate, 16000)
    stored = np.round(narrow * 32767) / 32767
    assert audio_conditions(stored[:128000], SPEAKING)["bandwidth"] == pytest.approx(rate / 2, abs=300)


def test_a_gentle_filter_shows_in_the_color_of_the_background():
    plain = audio_conditions(bursts(), SPEAKING)
    for name, kind, edge in (("noise_treble", "lowpass", 3000), ("noise_bass", "highpass", 400)):
        filtered = signal.lfilter(*signal.butter(2, edge, kind, fs=16000), bursts())
        assert audio_conditions(filtered, SPEAKING)[name] < plain[name] - 6


def test_compression_lowers_the_dynamics_and_an_echo_the_decay():
    def measured(frames):
        gain = np.tile(frames, 20).repeat(640)
        return audio_conditions(np.random.default_rng(0).normal(0, gain), np.ones(20 * len(frames), bool))

    # Of the louder half of the frames, a fifth has nine times the power of the rest, or the same.
    peaked, compressed = (measured([top, *[0.1] * 4, *[0.001] * 5]) for top in (0.3, 0.1))
    assert peaked["dynamics"] == pytest.approx(10 * np.log10(9 / 2.6), abs=0.2)
    assert compressed["dynamics"] == pytest.approx(0, abs=0.6)
    assert compressed["decay"] == pytest.approx(40, abs=1)
    assert measured(0.1 * 0.5 ** np.arange(10))["decay"] == pytest.approx(6, abs=1.5)


def test_a_high_and_a_low_voice_have_the_same_conditions():
    envelope = draw_envelope(np.random.default_rng(0), 500, 4)
    high, low = (
        audio_conditions(synthesize(np.random.default_rng(0), voice, envelope, 0.2), envelope > 0)
        for voice in (Voice(230, 1.2), Voice(100, 1.0))
    )
    assert high.pop("bandwidth") == pytest.approx(low.pop("bandwidth"), abs=250)
    assert high["decay"] == pytest.approx(low["decay"], abs=3)
    for name in ("level", "dynamics", "noise", "noise_bass", "noise_treble"):
        assert high[name] == pytest.approx(low[name], abs=0.5)


def test_what_cannot_be_measured_is_absent():
    assert audio_conditions(np.zeros(6400, np.float32), np.zeros(10, bool)) == {}
    assert audio_conditions(np.ones(100, np.float32), np.ones(1, bool)) == {}
    assert "noise" not in audio_conditions(bursts(0.1), np.ones(200, bool))
    assert audio_conditions(bursts(0), SPEAKING)["noise"] == pytest.approx(-90)


@pytest.mark.parametrize(("heard", "expected"), [(16000, 8000), (22050, 8000), (48000, 8000), (8000, 4000)])
def test_the_bandwidth_is_that_of_what_a_generator_hears(heard, expected):
    found = audio_conditions(soxr.resample(bursts(), 16000, heard), SPEAKING, heard)
    assert found["bandwidth"] == pytest.approx(expected, abs=400)
