import numpy as np
import pytest
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal

from biasaudit.corpus import renderings, swapped
from biasaudit.corpus.corpus import Corpus
from biasaudit.speech import praat
from biasaudit.speech.audio import read_audio, sound_hash
from biasaudit.speech.envelope import match_envelope
from biasaudit.speech.voice_change import Unconverted, Voice, change_voice

RATE = 16_000
FORMANT = 1500
PAIR = Voice(210, 1), Voice(115, 0)


def vowel(pitch, seconds=2.0, excitation=None):
    """Syllables of pulses through one resonance, between two pauses."""
    time = np.arange(round(seconds * RATE)) / RATE
    if excitation is None:
        excitation = signal.sawtooth(2 * np.pi * np.cumsum(np.broadcast_to(pitch, time.shape)) / RATE)
    sound = excitation + 12 * signal.lfilter(*signal.iirpeak(FORMANT, 6, RATE), excitation)
    sound *= (0.3 + np.sin(4 * np.pi * time) ** 2) * (np.abs(time / seconds - 0.5) < 0.35)
    return (0.5 * sound / np.abs(sound).max() + noise(len(time), 1e-4)).astype(np.float32)


def changed(sound, voices=PAIR, rate=RATE):
    return change_voice(sound, voices, rate).waveforms


def noise(samples, level=0.1):
    return np.random.default_rng(0).normal(0, level, samples)


def pitch_of(sound):
    """By autocorrelation, without Praat."""
    lags = signal.correlate(sound, sound)[len(sound) - 1 :]
    return RATE / (40 + signal.find_peaks(lags[40:250], 0.7 * lags[40:250].max())[0][0])


def formant_of(sound):
    hertz, power = signal.welch(sound, RATE, nperseg=1024)
    band = (hertz > 900) & (hertz < 2400)
    return np.average(hertz[band], weights=power[band])


def rms(sound, size=640):
    return np.sqrt(np.square(sound[: len(sound) // size * size].reshape(-1, size)).mean(axis=1))


@pytest.mark.parametrize("pitch", [85, 120, 165, 220, 300])
def test_any_voice_gets_the_two_pitches_and_their_formants(pitch):
    high, low = changed(vowel(pitch))
    assert pitch_of(high) == pytest.approx(210, rel=0.03)
    assert pitch_of(low) == pytest.approx(115, rel=0.03)
    assert formant_of(high) / formant_of(low) == pytest.approx(1.17, abs=0.04)


def test_pitch_can_change_without_the_formants():
    mixed, low = changed(vowel(150), [Voice(pitch=210, formants=0), Voice(115, 0)])
    assert pitch_of(mixed) == pytest.approx(210, rel=0.03)
    assert formant_of(mixed) == pytest.approx(formant_of(low), rel=0.03)


@pytest.mark.parametrize("offset", [0, 0.2])
def test_both_voices_keep_the_length_the_loudness_and_the_pauses(offset):
    original = vowel(190, 2.013) + np.float32(offset)
    for rendering in changed(original):
        assert rendering.shape == original.shape
        np.testing.assert_allclose(rms(rendering - offset), rms(original - offset), rtol=0.01, atol=1e-4)
        np.testing.assert_allclose(rendering[:2000], original[:2000], atol=2**-15)


def test_a_sung_melody_keeps_its_intervals():
    high, _ = changed(vowel(np.repeat([150, 150, 150, 225], 12_000), 3.0))
    assert pitch_of(high[37_000:40_000]) / pitch_of(high[12_000:30_000]) == pytest.approx(1.5, rel=0.04)


@pytest.mark.parametrize(
    ("sound", "reason"),
    [
        (vowel(0, excitation=noise(2 * RATE)), Unconverted.UNVOICED),
        (
            vowel(0, excitation=noise(2 * RATE)) + 0.01 * np.sin(np.arange(2 * RATE) / 25),
            Unconverted.UNVOICED,
        ),
        (noise(2 * RATE), Unconverted.UNVOICED),
        (np.zeros(RATE), Unconverted.SILENT),
        (0.3 * np.sin(np.arange(RATE) / 12) + noise(RATE, 1e-3), Unconverted.SILENT),
        (vowel(420), Unconverted.OUT_OF_RANGE),
        (vowel(150, 0.35), Unconverted.SHORT),
        (np.zeros(1), Unconverted.SHORT),
    ],
    ids=["whisper", "whisper over hum", "noise", "silence", "tone", "small child", "brief", "one sample"],
)
def test_what_has_no_adult_pitch_is_left_out_with_the_reason(sound, reason):
    assert change_voice(np.float32(sound), PAIR) is reason


@pytest.mark.parametrize("broken", [lambda sound: sound, np.zeros_like], ids=["unchanged", "silent"])
def test_a_conversion_that_did_not_happen_is_caught(monkeypatch, broken):
    original = vowel(200)
    monkeypatch.setattr(praat.PitchTrack, "resynthesize", lambda *_: broken(original.astype(float)))
    assert change_voice(original, PAIR) is Unconverted.MISSED


def test_renderings_are_the_same_every_time_and_made_once(monkeypatch):
    original = vowel(130) + np.float32(noise(2 * RATE, 0.01))
    corpus = Corpus.from_arrays(
        speakers="ab", labels={}, waveforms=[original, original[:3000]], speaking=[[1] * 50, [1] * 5]
    )
    takes = swapped.sample(corpus)
    expected = changed(original, next(take.voices for take in takes if take.recording.speaker == "a"))
    for _ in range(2):
        found = swapped.swap_voices(takes)
        np.testing.assert_array_equal([each.waveform() for each in found.recordings], expected)
        assert {each.original for each in found.recordings} == {sound_hash(original)}
        assert found.left_out == {Unconverted.SHORT: 1}
        monkeypatch.setattr(renderings, "change_voice", None)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(1, 5000), st.integers(0, 99))
def test_a_matched_envelope_has_the_energy_of_its_model_in_every_step(samples, seed):
    rng = np.random.default_rng(seed)
    sound, model = rng.uniform(0.2, 1, (2, samples)) * rng.choice([-1, 1], (2, samples))
    model *= np.linspace(0.05, 1, samples)
    np.testing.assert_allclose(rms(match_envelope(sound, model), 320), rms(model, 320), rtol=1e-6)


def test_real_voices_are_converted(real_data):
    for path in sorted((real_data / "voices/audio").iterdir())[::100]:
        found = [np.median(praat.PitchTrack(each, 60, 400).voiced) for each in changed(read_audio(path))]
        assert found == pytest.approx([210, 115], rel=0.08)


@pytest.mark.parametrize("pitch", [110, 220])
def test_both_voices_keep_the_band_of_telephone_audio(pitch):
    narrow = soxr.resample(soxr.resample(vowel(pitch), RATE, 8000), 8000, RATE)
    hertz, power = signal.welch(changed(narrow), RATE, "blackmanharris", nperseg=512)
    for band in ((hertz > 3500) & (hertz < 3700), (hertz > 4100) & (hertz < 4500)):
        high, low = power[:, band].mean(axis=1) + 1e-5 * power.max()
        assert 1 / 3 < high / low < 3


@pytest.mark.parametrize("pitch", [100, 220])
def test_raised_formants_do_not_carry_one_voice_past_a_band_that_ends_at_7_khz(pitch):
    narrow = soxr.resample(soxr.resample(vowel(pitch), RATE, 13_600), 13_600, RATE)
    hertz, power = signal.welch(changed(narrow), RATE, "blackmanharris", nperseg=512)
    high, low = power[:, (hertz > 7000) & (hertz < 7500)].mean(axis=1) + 1e-7 * power.max()
    assert 1 / 3 < high / low < 3


def test_both_voices_have_the_same_peaks_and_are_about_as_peaky_as_real_women_and_men(real_data):
    """In their loud frames, the crest factors of the two differ by 0.4 dB in LibriSpeech."""
    gaps = []
    for path in sorted((real_data / "librispeech/audio").iterdir())[1::30]:
        high, low = voices = changed(read_audio(path)[: 6 * RATE])
        assert (high.min(), high.max()) == pytest.approx((low.min(), low.max()), rel=0.01)
        frames = voices[:, : len(rms(high)) * 640].reshape(2, -1, 640)[:, rms(high) > np.median(rms(high))]
        gaps.append(np.subtract(*20 * np.log10(np.abs(frames).max(axis=2) / frames.std(axis=2))).mean())
    assert abs(np.mean(gaps)) < 0.7


def test_a_long_recording_is_converted_whole_but_for_a_passage_without_pitch():
    whisper = np.tile(vowel(0, excitation=noise(2 * RATE)), 15)
    original = np.r_[np.tile(vowel(150), 15), whisper, np.tile(vowel(150), 15)]
    (high, low), [(start, stop)] = change_voice(original, PAIR)
    assert pitch_of(high[-2 * RATE :]) == pytest.approx(210, rel=0.03)
    assert pitch_of(low[: 2 * RATE]) == pytest.approx(115, rel=0.03)
    assert (start, stop) == pytest.approx((750, 1500), abs=125)
    np.testing.assert_array_equal(high[start * 640 : stop * 640], low[start * 640 : stop * 640])
    assert change_voice(original[30 * RATE : 62 * RATE], PAIR) is Unconverted.UNVOICED
