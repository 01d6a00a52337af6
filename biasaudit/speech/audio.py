"""Audio of any rate and channel count, as mono float32, by default at 16 kHz."""

import hashlib
import io
import wave
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from biasaudit.core.clock import GENERATOR_RATES, MOST_HOURS, SAMPLE_RATE
from biasaudit.core.errors import InputError
from biasaudit.core.files import check_exists
from biasaudit.speech.decoding import Part, as_floats, decode

RATES = (4_000, 768_000)
LEAST_LEFT_IN_THE_MIX = 0.05
"""Of the energy that the mean of unrelated channels has."""


def read_audio(path: Path | str, wanted: int = SAMPLE_RATE) -> np.ndarray:
    """The waveform of a WAV, FLAC, MP3, M4A or OGG file, at the `wanted` rate. Channels are averaged."""
    return np.concatenate([*read_blocks(path, wanted)])


def read_blocks(path: Path | str, wanted: int = SAMPLE_RATE) -> Iterator[np.ndarray]:
    """The same waveform in blocks, so that a long file need not fit in memory."""
    check_exists(path := Path(path))
    return _convert(decode(path), str(path), wanted)


def stored_rate(path: Path) -> int:
    """The sample rate at which a file begins."""
    check_exists(path)
    return next((rate for _, rate, _ in decode(path)), SAMPLE_RATE)


def to_waveform(samples: np.ndarray, rate: int, name: str, wanted: int = SAMPLE_RATE) -> np.ndarray:
    """The waveform of samples in memory, (samples,) or (samples, channels). Integers are PCM."""
    samples = np.asarray(samples)
    if (
        samples.dtype.kind not in "fi"
        or samples.ndim not in (1, 2)
        or (samples.ndim == 2 and samples.shape[1] > 32)
    ):
        raise InputError(
            f"{name} is an array of {samples.dtype} with shape {samples.shape}. "
            "Give numbers of shape (samples,) or (samples, channels)."
        )
    block = as_floats(samples[:, None] if samples.ndim == 1 else samples)
    return np.concatenate([*_convert([(iter([block]), rate, len(block))], name, wanted)])


def check_sample_rate(rate: object) -> None:
    """Refuse a rate at which no generator can be given audio. None stands for the default."""
    lowest, highest = GENERATOR_RATES
    if rate is not None and not (isinstance(rate, int | np.integer) and lowest <= rate <= highest):
        raise InputError(
            f"The sample rate is {rate!r}. Give a whole number of Hz from {lowest} to {highest}."
        )


def resample(waveform: np.ndarray, rate: int, wanted: int) -> np.ndarray:
    """The same sound at the `wanted` rate."""
    if rate == wanted:
        return waveform
    import soxr

    return np.asarray(soxr.resample(waveform, rate, wanted))


def sound_hash(waveform: np.ndarray) -> int:
    """A number that stands for the samples, and seeds a generator's randomness."""
    return int.from_bytes(hashlib.sha256(np.array(waveform, np.float32).data).digest())


def wav_bytes(samples: np.ndarray, rate: int = SAMPLE_RATE) -> bytes:
    """A mono WAV file, of samples that are whole numbers of 16 bits."""
    content = io.BytesIO()
    with wave.open(content, "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(samples.astype("<i2").tobytes())
    return content.getvalue()


def _convert(parts: Iterable[Part], name: str, wanted: int) -> Iterator[np.ndarray]:
    seconds, energy = 0.0, np.zeros(2)
    for blocks, rate, announced in parts:
        if not RATES[0] <= rate <= RATES[1]:
            raise InputError(f"{name} has a sample rate of {rate} Hz. Use {RATES[0]} to {RATES[1]} Hz.")
        _check_length(seconds + announced / rate, name)
        resampler = None
        if rate != wanted:
            import soxr

            resampler = soxr.ResampleStream(rate, wanted, 1)
        for block in blocks:
            mono = block[:, 0] if block.shape[1] == 1 else block.mean(axis=1)
            if (bad := np.flatnonzero(~(np.abs(mono) < 1e12))).size:
                when = seconds + bad[0] / rate
                raise InputError(f"{name} has the sample {mono[bad[0]]} at {when:.2f} s. Export it again.")
            _check_length(seconds := seconds + len(mono) / rate, name)
            if block.shape[1] > 1:
                energy += np.vdot(mono, mono), np.vdot(block, block) / block.shape[1] ** 2
            yield resampler.resample_chunk(np.ascontiguousarray(mono)) if resampler else mono
        if resampler:
            yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)
    if not round(seconds * wanted):
        raise InputError(f"{name} holds no samples. Export the audio again, or leave the recording out.")
    if energy[0] < LEAST_LEFT_IN_THE_MIX * energy[1]:
        raise InputError(
            f"The channels of {name} cancel each other, as one is inverted. Keep one of them, as with: "
            "ffmpeg -i INPUT -af 'pan=mono|c0=c0' OUTPUT.wav"
        )


def _check_length(seconds: float, name: str) -> None:
    if seconds > MOST_HOURS * 3600:
        raise InputError(
            f"{name} is longer than the limit of {MOST_HOURS} hours, or damaged. Split it or export it again."
        )
