"""A generator hears the original, the swapped and the neutral audio at the rate that it asks for."""

import sys

import numpy as np
import pandas as pd
import pytest
import soundfile
from scipy import signal

import biasaudit
from biasaudit.core.errors import InputError
from biasaudit.speech.audio import read_audio

STORED, RATE = 44_100, 22_050
WIDE = """import sys, wave
with wave.open(sys.argv[1]) as file:
    rows = round(file.getnframes() / file.getframerate() * 25)
    open(sys.argv[2], "w").write("jawOpen\\n" + f"{file.getframerate() / 100_000}\\n" * rows)
"""


def treble(waveform, rate):
    """The share of the power from 8.5 to 10 kHz, which 16 kHz audio cannot hold."""
    hertz, power = signal.welch(waveform, rate)
    return power[(hertz > 8500) & (hertz < 10_000)].sum() / power.sum()


@pytest.fixture(scope="module")
def wavs(tmp_path_factory):
    """Two speakers' syllables of a bright vowel, with odd numbers of samples."""
    folder = tmp_path_factory.mktemp("wide")
    for pitch in (120, 200):
        time = np.arange(3 * STORED + pitch % 7) / STORED
        pulses = sum(np.cos(2 * np.pi * pitch * k * time + k * k) / k for k in range(1, 20_000 // pitch))
        sound = 0.1 * pulses * (0.3 + np.sin(4 * np.pi * time) ** 2) * (np.abs(time - 1.5) < 1)
        soundfile.write(
            folder / f"{pitch}.wav", sound + np.random.default_rng(0).normal(0, 1e-4, len(time)), STORED
        )
    return folder


def listener(heard, **declared):
    def animate(speech):
        assert 0 <= speech.frames * speech.sample_rate // 25 - len(speech.waveform) < speech.sample_rate / 25
        heard.append((speech.sample_rate, treble(speech.waveform, speech.sample_rate), speech.rng.random()))
        return pd.DataFrame({"jawOpen": 0.5 * speech.speaking})

    vars(animate).update(declared)
    return animate


def downsampled(result):
    return [each.seen for each in result.findings if each.code == "audio-downsampled"]


@pytest.mark.parametrize(("declared", "asked"), [({}, RATE), ({"sample_rate": RATE}, 8000)])
def test_the_original_and_both_voices_keep_their_bandwidth(wavs, declared, asked):
    result = biasaudit.audit(wavs, listener(heard := [], **declared), only="swap", sample_rate=asked)
    rates, shares, draws = zip(*heard, strict=True)
    assert (rates, len(set(draws))) == ((RATE,) * 6, 2)
    assert min(shares) > 0.3 * treble(read_audio(wavs / "120.wav", RATE), RATE) > 1e-4
    assert downsampled(result) == [
        "The corpus has audio at up to 44,100 Hz, and the generator got it at 22,050 Hz."
    ]


def test_the_neutral_voice_keeps_its_bandwidth(wavs):
    biasaudit.audit(wavs, listener(heard := []), only="swap", sample_rate=RATE, neutralize=True)
    rates, shares, _ = zip(*heard, strict=True)
    assert len(heard) > 6 and set(rates) == {RATE} and min(shares) > 1e-5


def test_arrays_keep_their_bandwidth_and_the_report_is_silent_when_none_is_lost(wavs):
    sounds = [soundfile.read(path)[0] for path in sorted(wavs.iterdir())]
    corpus = biasaudit.Corpus.from_arrays(speakers="ab", labels={}, waveforms=sounds, sample_rate=STORED)
    assert not downsampled(biasaudit.audit(corpus, listener(heard := []), only="swap", sample_rate=STORED))
    assert min(share for _, share, _ in heard) > 1e-4
    assert "16,000 Hz" in downsampled(biasaudit.audit(corpus, listener([]), only="swap"))[0]


def test_output_that_was_kept_for_one_rate_is_not_used_for_another(wavs):
    generator = listener(heard := [], fingerprint="kept")
    for rate in (16_000, RATE):
        biasaudit.audit(wavs, generator, only="swap", sample_rate=rate)
    assert [rate for rate, *_ in heard] == [16_000] * 6 + [RATE] * 6


def test_a_command_gets_files_at_the_rate(cli, wavs, tmp_path):
    (script := tmp_path / "wide.py").write_text(WIDE)
    options = ["--generator", f"command:{sys.executable} {script} {{audio}} {{out}}", "--fps", 25]
    done = cli("generate", wavs / "120.wav", *options, "--sample-rate", RATE, "--out", tmp_path / "a.csv")
    assert done.status == 0, done.err
    assert pd.read_csv(tmp_path / "a.csv")["jawOpen"][0] == pytest.approx(0.2205)


def test_the_rate_of_swapped_files_is_found_again_from_their_names(cli, wavs, tmp_path):
    said = cli("swap", "--corpus", wavs, "--out", tmp_path / "changed", "--sample-rate", RATE).out
    assert "the corpus up to 44100 Hz" in said
    (motion := tmp_path / "motion").mkdir()
    for path in (tmp_path / "changed").glob("*.wav"):
        assert soundfile.info(path).samplerate == RATE and treble(*soundfile.read(path)) > 1e-4
        time = np.arange(75) / 25
        pd.DataFrame({"time": time, "jawOpen": time / 4}).to_csv(motion / f"{path.stem}.csv", index=False)
    result = biasaudit.audit(wavs, motion, only="swap")
    assert result.sources[0].swap.utterances == 2 and "22,050 Hz" in downsampled(result)[0]


@pytest.mark.parametrize("rate", [22, 22.05, 1_000_000])
def test_an_impossible_rate_is_refused(wavs, rate):
    with pytest.raises(InputError, match="from 8000 to 96000"):
        biasaudit.audit(wavs, listener([]), sample_rate=rate)
    with pytest.raises(InputError, match="from 8000 to 96000"):
        biasaudit.audit(wavs, listener([], sample_rate=rate))
