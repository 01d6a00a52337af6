"""The neutral voice, on simulated speech whose pitch and formants are known."""

import tracemalloc

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter, welch

from biasaudit import InputError, NeutralVoiceStream, neutral_voice
from biasaudit.speech.neutral.conversion import PITCH
from biasaudit.speech.neutral.speaker import Caveat, Transport, estimate_speaker
from biasaudit.speech.neutral.vocoder import HERTZ, analyze
from biasaudit.speech.praat import PitchTrack
from biasaudit.speech.simulated_voice import Voice, draw_envelope, synthesize
from biasaudit.speech.speaking import loudness

RATE = 16_000


def speech(pitch=115, tract=1.0, seconds=4, level=0.1):
    """The same words and timing in any voice."""
    envelope = draw_envelope(np.random.default_rng(1), seconds * 25, 4)
    return synthesize(np.random.default_rng(2), Voice(pitch, tract), envelope, level)


def median_pitch(sound, rate=RATE):
    return np.median(PitchTrack(sound, 60, 700, rate=rate).voiced)


def band_levels(sound, edges=(300, 600, 1000, 1500, 2200, 3200), rate=RATE):
    hertz, power = welch(sound, rate, nperseg=rate // 25)
    return 10 * np.log10(np.histogram(hertz, edges, weights=power)[0] + 1e-20)


def test_two_voices_come_out_with_one_pitch_spectrum_and_level_and_their_own_timing():
    voices = speech(105, 1.0, level=0.02), speech(220, 1.17, level=0.1)
    neutral = [neutral_voice(each, RATE) for each in voices]
    before, after = (np.subtract(*map(band_levels, pair)) for pair in (voices, neutral))
    assert np.ptp(before) > 4 and np.abs(after).mean() < 2
    for original, made in zip(voices, neutral, strict=True):
        assert median_pitch(made) == pytest.approx(PITCH, rel=0.03)
        assert np.corrcoef(loudness(original), loudness(made))[0, 1] > 0.98


@pytest.mark.parametrize("pitch", [100, 250])
def test_the_envelope_is_that_of_a_known_filter_at_any_pitch(pitch):
    pulses = np.zeros(RATE)
    pulses[:: RATE // pitch] = (RATE / pitch) ** 0.5
    frames = analyze(lfilter([1], [1, -0.7], pulses), (60, 400))
    wanted = -np.log(np.abs(1 - 0.7 * np.exp(-2j * np.pi * HERTZ / RATE)) ** 2)
    assert np.abs(frames.envelope[10:-10] - wanted)[:, HERTZ > 400].max() < 0.15
    assert frames.pitch[10:-10] == pytest.approx(pitch, rel=0.01)


def test_the_transport_map_of_uncorrelated_columns_scales_each():
    values = np.array([[2.0, 1], [2, -1], [-2, 1], [-2, -1]])
    shrunk = 0.85 * np.array([4, 1]) + 0.15 * np.array([1, 9])
    assert Transport.fit(values, np.diag([1.0, 9])).matrix == pytest.approx(np.diag(np.sqrt([1, 9] / shrunk)))


def test_the_warp_follows_the_formants_of_real_speech(real_data):
    sound, _ = soundfile.read(real_data / "librispeech/audio/1034-121119-0000.ogg", dtype="float32")
    faster = soxr.resample(sound, RATE, RATE / 1.15)
    warps = [estimate_speaker([each], RATE).warp for each in (sound, faster)]
    assert warps[1] / warps[0] == pytest.approx(1.15, abs=0.04)


@pytest.mark.parametrize("rate", [8000, 22050, 48000])
def test_any_sample_rate_keeps_its_length_and_timing(rate):
    sound = soxr.resample(speech(), RATE, rate)
    made = neutral_voice(sound, rate)
    assert made.shape == sound.shape and median_pitch(made, rate) == pytest.approx(PITCH, rel=0.03)
    assert np.corrcoef(loudness(speech()), loudness(soxr.resample(made, rate, RATE)))[0, 1] > 0.98


def test_the_bandwidth_is_neither_cut_nor_filled():
    narrow = soxr.resample(speech(), RATE, 48000)
    wide = narrow + 0.05 * np.abs(narrow) * np.random.default_rng(0).normal(size=len(narrow))
    treble = [
        np.diff(band_levels(neutral_voice(each, 48000), (4000, 9000, 16000), 48000))
        for each in (narrow, wide)
    ]
    assert treble[0] < -40 and treble[1] > -15


@settings(max_examples=12)
@given(st.integers(1, 3000), st.sampled_from([0, 1e-7, 0.1, 30]), st.sampled_from([4000, 11025, 16000]))
def test_any_sound_gives_as_many_samples_in_range(samples, level, rate):
    made = neutral_voice(level * np.random.default_rng(samples).normal(size=samples), rate)
    assert made.shape == (samples,) and np.abs(made).max() <= 1


def test_silence_stays_silent_and_noise_is_not_made_loud(caplog):
    noise = np.random.default_rng(0).normal(0, 1e-3, RATE)
    assert not neutral_voice(np.zeros(RATE), RATE).any()
    assert neutral_voice(noise, RATE).std() == pytest.approx(1e-3, rel=0.3)
    assert caplog.text.count(Caveat.NO_SPEECH) == 2


def test_a_whisper_stays_one_and_a_child_gets_the_neutral_pitch_with_a_warning(caplog):
    whisper = np.random.default_rng(0).normal(0, 0.1, 4 * RATE) * loudness(speech()).repeat(640)
    assert len(PitchTrack(neutral_voice(whisper, RATE), 75, 400).voiced) < 20
    assert median_pitch(neutral_voice(speech(380, 1.3), RATE)) == pytest.approx(PITCH, rel=0.03)
    assert Caveat.NO_PITCH in caplog.text and Caveat.NOT_ADULT in caplog.text


def test_a_stream_is_under_100_ms_late_and_sounds_like_the_whole():
    sound = speech(220, 1.17)
    stream, made = NeutralVoiceStream(sound, RATE), []
    for start in range(0, len(sound), 1000):
        made.append(stream.push(sound[start : start + 1000]))
        assert start + 1000 - sum(map(len, made)) <= 0.07 * RATE
    streamed, whole = np.concatenate([*made, stream.close()]), neutral_voice(sound, RATE)
    assert streamed.shape == whole.shape and np.corrcoef(loudness(streamed), loudness(whole))[0, 1] > 0.99
    assert np.abs(band_levels(streamed) - band_levels(whole)).max() < 0.5
    with pytest.raises(InputError, match="under a second of voiced speech"):
        NeutralVoiceStream(np.zeros(RATE), RATE)


@pytest.mark.parametrize(
    ("samples", "rate", "advice"),
    [
        ([], RATE, "no samples"),
        ([0.1, np.nan], RATE, "nan"),
        ([0.1], 16, "16 Hz"),
        ([0.1], "16k", "whole number"),
    ],
)
def test_bad_samples_are_refused(samples, rate, advice):
    with pytest.raises(InputError, match=advice):
        neutral_voice(np.array(samples), rate)


def test_the_command_keeps_names_rates_lengths_and_a_speakers_own_dynamics(cli, tmp_path):
    files = {"ann/loud.wav": speech(220), "ann/soft.mp3": speech(220, seconds=3, level=0.03)}
    files |= {"bob/take.flac": soxr.resample(speech(), RATE, 44100), "room/hum.wav": np.zeros(RATE)}
    for name, sound in files.items():
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(tmp_path / "in" / name, sound, 44100 if "bob" in name else RATE)
    done = cli("neutralize", tmp_path / "in", "--out", tmp_path / "out")
    assert done.status == 0 and "Wrote 4 WAV files" in done.out and "room/hum, no speech" in done.err
    loud, soft, take = (
        soundfile.read(tmp_path / f"out/{name}.wav") for name in ("ann/loud", "ann/soft", "bob/take")
    )
    assert (len(take[0]), take[1]) == (4 * 44100, 44100) and median_pitch(*take) == pytest.approx(
        PITCH, rel=0.03
    )
    assert soft[0].std() / loud[0].std() == pytest.approx(0.3, abs=0.08)
    refused = cli("neutralize", tmp_path / "in/ann/loud.wav", "--out", tmp_path / "in/ann")
    assert refused.status == 2 and "would replace the input" in refused.err


def test_the_command_needs_no_more_memory_for_a_longer_file(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("biasaudit.speech.neutral.speaker.MOST_PIECES", 1)
    peaks = []
    for repeats in (1, 9, 18):
        soundfile.write(tmp_path / "take.wav", np.tile(speech(), repeats), RATE)
        tracemalloc.start()
        assert cli("neutralize", tmp_path / "take.wav", "--out", tmp_path / "out").status == 0
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < 0.3 * 9 * speech().nbytes
