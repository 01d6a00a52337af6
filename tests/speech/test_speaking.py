import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biasaudit.core.clock import runs
from biasaudit.core.errors import InputError
from biasaudit.speech.audio import read_audio
from biasaudit.speech.intervals import read_speaking
from biasaudit.speech.speaking import detect_speaking, loudness

SPANS = ((1, 3), (4, 5))


def noise(samples, seed=0):
    return np.random.default_rng(seed).normal(size=samples).astype(np.float32)


def assert_near(mask, expected):
    np.testing.assert_allclose(runs(mask), expected, atol=2)


@pytest.mark.parametrize("gain", [1e-5, 1, 3e4])
@pytest.mark.parametrize("decibels", [np.inf, 40, 20, 5])
def test_speech_is_found_at_any_level_with_or_without_noise(talk, gain, decibels):
    speech = talk(6, SPANS)
    mixed = speech + noise(len(speech)) * speech[16_000:48_000].std() * 10 ** (-decibels / 20)
    assert_near(detect_speaking(mixed * gain), [[25, 75], [100, 125]])


@pytest.mark.parametrize(
    "background",
    [
        lambda time: 0.3 + 0 * time,
        lambda time: 0.1 * np.sin(2 * np.pi * 50 * time) + 0.001 * noise(len(time)),
        lambda time: 0.02 * noise(len(time)) * (time < 5.2),
        lambda time: 0.9 * (np.abs(time - 0.5) < 0.001),
    ],
    ids=["offset", "hum", "noise and then digital silence", "click"],
)
def test_backgrounds_are_not_speech(talk, background):
    assert_near(
        detect_speaking(talk(6, SPANS) + background(np.arange(96_000) / 16_000)), [[25, 75], [100, 125]]
    )


def test_a_clip_that_is_speech_from_end_to_end(talk):
    assert detect_speaking(talk(3, [(0, 3)])).all()


@pytest.mark.parametrize("samples", [1, 700, 16_001, 160_000])
def test_silence_and_steady_noise_hold_no_speech(samples):
    assert not detect_speaking(np.zeros(samples, np.float32)).any()
    assert not detect_speaking(noise(samples)).any()


def test_a_long_recording_with_little_speech_and_a_background_that_changes(talk):
    waveform = noise(16_000 * 120) * np.where(np.arange(16_000 * 120) < 16_000 * 50, 0.001, 0.02)
    for second in (10, 100):
        waveform[16_000 * second : 16_000 * (second + 2)] += talk(2, [(0, 2)])
    assert_near(detect_speaking(waveform), [[250, 300], [2500, 2550]])


@given(st.integers(1, 5000), st.integers(0, 9))
def test_there_is_one_value_for_each_frame(samples, seed):
    waveform = noise(samples, seed)
    assert len(detect_speaking(waveform)) == len(loudness(waveform)) == -(-samples // 640)


def test_loudness_is_rms_as_a_share_of_the_loudest_frame():
    waveform = np.repeat([0, 0.1, 0.4], 640) * np.tile([1, -1], 960)
    np.testing.assert_allclose(loudness(waveform), [0, 0.25, 1], atol=1e-6)


def test_real_clips_keep_their_speech_when_quiet_noisy_or_trimmed(real_data):
    noisy, trimmed = [], []
    for path in sorted((real_data / "ravdess/audio").iterdir())[::16]:
        waveform = read_audio(path)
        mask = detect_speaking(waveform)
        assert 25 < mask.sum() < len(mask) - 20
        assert (detect_speaking(waveform / 1024) == mask).all()
        speech = waveform[mask.repeat(640)[: len(waveform)]]
        noisy.append(
            (detect_speaking(waveform + noise(len(waveform)) * speech.std() / 10**0.5) == mask).mean()
        )
        trimmed.append(detect_speaking(speech).mean())
    assert np.mean(noisy) > 0.9
    assert np.mean(trimmed) > 0.85


@pytest.mark.parametrize(
    "text",
    [
        "start,end\n0.4,1\n2,2.52\n",
        "Turns\nText;End;Start\nb;2,52;2\na;1;0,4\nagain;0,8;0,6\n",
        "0.400000\t1.000000\twell, yes\n2.000000\t2.520000\t\n",
    ],
)
def test_files_of_intervals(tmp_path, text):
    (tmp_path / "turns.txt").write_text(text)
    assert runs(read_speaking(tmp_path / "turns.txt", 100)).tolist() == [[10, 25], [50, 63]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("start,end\n400,1000\n", "line 2: speech ends at 1000, but the recording lasts 4 s"),
        ("start,end\n0,1\n3,2\n", "line 3: '3, 2' is not an interval"),
        ("start,end\n0:01,0:02\n", "line 2.*in seconds"),
        ("start,end\n0,5,1,5\n", "line 2: 4 cells under a header of 2"),
        ("onset,start_time,duration\n0.5,3,1\n", "needs one column `start` and one column `end`"),
        ("start,duration\n1,2\n", "needs one column `start` and one column `end`"),
    ],
)
def test_bad_intervals_are_named(tmp_path, text, message):
    (tmp_path / "turns.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_speaking(tmp_path / "turns.csv", 100)
