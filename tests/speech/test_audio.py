import io

import av
import numpy as np
import pytest
import soundfile

from biasaudit.core.errors import InputError
from biasaudit.speech import decoding
from biasaudit.speech.audio import read_audio


@pytest.mark.parametrize(
    ("name", "rate", "channels"),
    [
        ("a.wav", 16_000, 1),
        ("a.wav", 8000, 6),
        ("a.flac", 48_000, 2),
        ("a.ogg", 22_050, 1),
        ("a.mp3", 44_100, 2),
    ],
)
def test_any_rate_and_channel_count_gives_the_same_waveform(
    tmp_path, talk, monkeypatch, name, rate, channels
):
    monkeypatch.setattr(decoding, "BLOCK", 10_000)
    samples = talk(rate=rate)[:, None] * (np.linspace(0.5, 1.5, channels) if channels > 1 else 1)
    soundfile.write(tmp_path / name, samples, rate)
    waveform = read_audio(tmp_path / name)
    assert waveform.dtype == np.float32
    assert waveform.shape == (64_000,)
    assert (waveform - talk()).std() < 0.05 * talk().std()


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: None, "is missing"),
        (lambda path: path.touch(), "not readable audio"),
        (lambda path: path.write_text("not sound at all"), "not readable audio"),
        (lambda path: soundfile.write(path, np.zeros(0), 48_000), "holds no samples"),
        (lambda path: soundfile.write(path, np.r_[np.zeros(8000), np.nan], 16_000, "FLOAT"), "nan at 0.50 s"),
        (lambda path: soundfile.write(path, np.zeros(10), 100), "sample rate of 100 Hz"),
    ],
)
def test_bad_audio_is_named_with_its_cause(tmp_path, write, message):
    write(tmp_path / "a.wav")
    with pytest.raises(InputError, match=f"a.wav .*{message}"):
        read_audio(tmp_path / "a.wav")


def encoded(samples, kind, rate=16_000, **options):
    soundfile.write(content := io.BytesIO(), samples, rate, format=kind, **options)
    return content.getvalue()


def headerless_mp3(samples):
    """Of variable rate, without the first frame, which gives the length."""
    content = encoded(samples, "MP3", bitrate_mode="VARIABLE", compression_level=0.2)
    return content[content.index(content[:2], content.index(b"Xing") + 120) :]


def seconds_of(folder, content):
    (folder / "sound").write_bytes(content)
    return len(read_audio(folder / "sound")) / 16_000


def test_an_mp3_of_variable_rate_is_read_to_its_end(tmp_path):
    loud_then_plain = np.r_[
        np.random.default_rng(0).normal(0, 0.2, 16_000), np.sin(np.arange(144_000) / 9) / 9
    ]
    assert seconds_of(tmp_path, headerless_mp3(loud_then_plain)) == pytest.approx(10, abs=0.15)


@pytest.mark.parametrize(
    ("kind", "before", "after"),
    [
        ("WAV", b"", b""),
        ("FLAC", b"", b""),
        ("OGG", b"", b""),
        ("MP3", b"", b""),
        ("MP3", b"ID3\x03\0\0\0\0\0\x20" + bytes(32), b"TAG" + bytes(125)),
    ],
)
def test_a_file_joined_from_parts_is_read_whole(tmp_path, talk, kind, before, after):
    parts = [before + encoded(talk(rate=rate), kind, rate) + after for rate in (16_000, 16_000, 22_050)]
    assert seconds_of(tmp_path, b"".join(parts)) == pytest.approx(12, abs=0.3)


@pytest.mark.parametrize("kind", ["WAV", "RF64", "AIFF", "FLAC", "OGG", "MP3", "headerless MP3"])
@pytest.mark.parametrize("share", [0.6, 0.97])
def test_audio_that_is_cut_short_is_refused(tmp_path, talk, kind, share):
    content = headerless_mp3(talk()) if " " in kind else encoded(talk(), kind)
    assert seconds_of(tmp_path, content) == pytest.approx(4, abs=0.15)
    with pytest.raises(InputError, match=r"sound is (cut short|not readable)"):
        seconds_of(tmp_path, content[: int(len(content) * share)])


def test_a_wav_written_to_a_pipe_is_whole(tmp_path, talk):
    content = encoded(talk(), "WAV")
    assert seconds_of(tmp_path, b"RIFF" + b"\xff" * 4 + content[8:40] + b"\xff" * 4 + content[44:]) == 4


def test_an_ogg_with_a_hole_is_refused(tmp_path):
    content = encoded(np.random.default_rng(0).normal(0, 0.1, 160_000), "OGG")
    with pytest.raises(InputError, match="cut short or damaged"):
        seconds_of(tmp_path, content[:9000] + content[16_000:])


def test_an_ogg_that_lacks_a_whole_page_is_refused(tmp_path):
    pages = encoded(np.random.default_rng(0).normal(0, 0.1, 160_000), "OGG").split(b"OggS")
    with pytest.raises(InputError, match="cut short or damaged"):
        seconds_of(tmp_path, b"OggS".join(pages[:4] + pages[5:]))


@pytest.mark.parametrize("kinds", ["WAV FLAC", "MP3 WAV", "FLAC OGG", "OGG MP3", "RF64 RF64", "AU CAF"])
def test_parts_of_any_formats_are_read_whole(tmp_path, talk, kinds):
    tag = b"ID3\x03" + bytes(6)
    parts = [tag * (kind == "MP3") + encoded(talk(), kind) for kind in kinds.split()]
    assert seconds_of(tmp_path, b"".join(parts)) == pytest.approx(8, abs=0.3)


@pytest.mark.parametrize("announced", [0, 40_000, 64_000])
def test_a_wav_that_holds_more_than_its_header_says_is_refused(tmp_path, talk, announced):
    content = encoded(talk(), "WAV")
    with pytest.raises(InputError, match=f"goes on for {128_000 - announced:,} bytes"):
        seconds_of(tmp_path, content[:40] + announced.to_bytes(4, "little") + content[44:])


def test_metadata_after_the_samples_of_a_wav_is_no_sound(tmp_path, talk):
    def chunk(name, content):
        return name + len(content).to_bytes(4, "little") + content + bytes(len(content) % 2)

    body = encoded(talk(), "WAV")[8:] + chunk(b"id3 ", b"ID3\x03" + bytes(6) + b"a" * 9001)
    assert seconds_of(tmp_path, chunk(b"RIFF", body + chunk(b"_PMX", b"x" * 5000)) + bytes(4096)) == 4


def test_an_mp3_of_variable_rate_inside_a_wav_is_read_to_its_end(tmp_path, talk):
    header, sound = encoded(talk(), "WAV")[:40], headerless_mp3(talk(spans=((0, 1),)))
    content = header[:20] + b"\x55\x00" + header[22:] + len(sound).to_bytes(4, "little") + sound
    assert seconds_of(tmp_path, content) == pytest.approx(4, abs=0.15)


def test_channels_that_cancel_are_refused_and_one_silent_channel_is_not(tmp_path, talk):
    assert seconds_of(tmp_path, encoded(np.c_[talk(), 0 * talk()], "WAV")) == 4
    with pytest.raises(InputError, match="cancel each other"):
        seconds_of(tmp_path, encoded(np.c_[talk(), -0.9 * talk()], "WAV"))


def test_m4a_is_read_whole_or_refused(tmp_path):
    import av

    tone = (0.3 * np.sin(np.arange(48_000) / 5)).astype(np.float32)
    with av.open(str(path := tmp_path / "take.m4a"), "w", options={"movflags": "faststart"}) as file:
        stream = file.add_stream("aac", rate=16_000, layout="mono")
        frame = av.AudioFrame.from_ndarray(tone[None], format="fltp", layout="mono")
        frame.sample_rate, frame.pts = 16_000, 0
        file.mux([*stream.encode(frame), *stream.encode()])
    waveform, content = read_audio(path), path.read_bytes()
    assert 48_000 <= len(waveform) < 49_024 and np.corrcoef(waveform[:48_000], tone)[0, 1] > 0.99
    path.write_bytes(content * 2)
    assert len(read_audio(path)) == 2 * len(waveform)
    for share in (0.01, 0.5, 0.9):
        path.write_bytes(content[: int(share * len(content))])
        with pytest.raises(InputError, match=r"cut short|not readable"):
            read_audio(path)


def test_an_mp3_is_read_with_pyav_19(tmp_path, monkeypatch):
    soundfile.write(path := tmp_path / "a.mp3", np.sin(np.arange(16_000) / 9) / 2, 16_000)
    opens = av.open
    monkeypatch.setattr(av, "open", lambda file, mode="r", format=None: opens(file, mode, format))
    monkeypatch.setattr(av, "__version__", "19.0.0")
    assert len(read_audio(path)) >= 16_000
