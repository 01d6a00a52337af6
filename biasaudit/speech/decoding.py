"""The samples of an audio file: all of them, or an error.

Decoders stop without a word at the end of the first of several joined files, at the end of a file that was
cut short, at the length that they guess for an MP3 of variable rate, and at a size that a header understates.
"""

import io
import mmap
import re
from collections.abc import Iterator
from itertools import count, groupby, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from biasaudit.core.errors import InputError

BLOCK = 1 << 18
STARTS = {
    "wav": rb"RIFF....WAVE",
    "flac": rb"fLaC[\x00\x80]\x00\x00\x22",
    "ogg": rb"OggS\x00\x02\x00{8}.{12}\x01.(?:\x01vorbis|OpusHead)",
    "rf64": rb"RF64....WAVE",
    "au": rb"\.snd\x00\x00......\x00\x00\x00[\x01-\x1b]",
    "m4a": rb"\x00\x00\x00[\x10-\x40]ftyp(?:M4[AB] |isom|mp4[12])",
    "caf": rb"caff\x00\x01\x00\x00desc",
}
"""How a file begins, and so each part of a joined one."""
TAG = re.compile(rb"ID3[\x02-\x04]\x00.[\x00-\x7f]{4}", re.DOTALL)
MP3_START = rb"ID3|\x00*\xff[\xe2-\xe7\xf2-\xf7\xfa-\xff]"
MP3_IN_WAV = b"\x55\x00"
MOST_STRAY_BYTES = 1024
"""After the end of the sound, such as an old-style tag."""
UNKNOWN_SIZE = 0x7F000000
"""A program that writes to a pipe puts at least this in a header, for a size that it cannot know."""
MOST_PADDING = 2112
"""The samples that an AAC encoder may put before the sound, and count in its length."""
MP3_KILOBITS = {
    1152: (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0),
    576: (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0),
}
"""By the samples in a frame, and the index in its header."""

Bytes = bytes | mmap.mmap
Part = tuple[Iterator[np.ndarray], int, int]
"""Blocks of float32 (samples, channels), their rate, and the number of samples that the file announces."""


def decode(path: Path) -> Iterator[Part]:
    """The parts of a file, in order. Use up each before taking the next."""
    if not path.stat().st_size:
        raise _unreadable(path, "it is empty")
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        found = (each.start() for form in STARTS.values() for each in re.finditer(form, content, re.DOTALL))
        for start, end in pairwise(sorted({0, *found, len(content)})):
            yield from _parts(path, content if end - start == len(content) else content[start:end])


def _parts(path: Path, content: Bytes) -> Iterator[Part]:
    """One file, and any tagged MP3s after it. Their tags mark no start in `decode`, as a WAV may hold one."""
    if content[4:8] == b"ftyp":
        yield from _m4a(path, content[:])
        return
    end = 0
    if content[:4] in (b"RIFF", b"RF64"):
        end, chunks = _wav_chunks(content)
        if chunks.keys() >= {b"fmt ", b"data"} and content[chunks[b"fmt "]][:2] == MP3_IN_WAV:
            yield from _mp3(path, content[chunks[b"data"]])
        else:
            yield from _sound(path, content, len(content))
    elif content[:4] == b"OggS":
        end = _ogg_end(path, content)
        yield from _sound(path, content, end)
    elif not re.match(MP3_START, content):
        end = tag.start() if content[:4] == b"fLaC" and (tag := TAG.search(content)) else len(content)
        yield from _sound(path, content, end)
    rest = content[end:]
    if not end or TAG.match(rest):
        tags = (each.start() for each in TAG.finditer(rest))
        for start, stop in pairwise(sorted({0, *tags, len(rest)})):
            yield from _mp3(path, rest[start:stop])
    elif len(rest.strip(b"\0")) > MOST_STRAY_BYTES and not rest.startswith(b"APETAGEX"):
        raise InputError(
            f"{path} goes on for {len(rest):,} bytes after the end that its header gives, as when a recorder "
            "stops abruptly. Export it again, or mend a WAV with: ffmpeg -ignore_length 1 -i INPUT OUTPUT.wav"
        )


def _wav_chunks(content: Bytes) -> tuple[int, dict[bytes, slice]]:
    """Where the chunks end, and each by its name. One of unknown size takes the rest."""
    start, chunks = 12, {}
    while not TAG.match(content, start) and re.fullmatch(rb"[\w ]{4}", name := content[start : start + 4]):
        size = int.from_bytes(content[start + 4 : start + 8], "little")
        end = len(content) if name == b"data" and size >= UNKNOWN_SIZE else start + 8 + size
        if end > len(content) and b"data" in chunks:  # Samples that happen to spell a name.
            break
        chunks[name] = slice(start + 8, end)
        start = end + (end % 2 and content[end : end + 1] == b"\0")
    return start, chunks


def _tag_size(content: bytes) -> int:
    """The length of a leading ID3 tag."""
    tagged = TAG.match(content)
    return 10 + sum(byte << 7 * place for place, byte in enumerate(content[9:5:-1])) if tagged else 0


def _sound(path: Path, content: Bytes, end: int) -> Iterator[Part]:
    import soundfile

    def blocks(file: Any) -> Iterator[np.ndarray]:
        left = file.frames
        try:
            while len(block := file.read(BLOCK, dtype="float32", always_2d=True)):
                left -= len(block)
                yield block
        except soundfile.SoundFileError as error:
            raise _cut_short(path) from error
        if left > 0:
            raise _cut_short(path)

    try:
        file = soundfile.SoundFile(path if end == path.stat().st_size else io.BytesIO(content[:end]))
    except (soundfile.SoundFileError, TypeError) as error:
        raise _unreadable(path, getattr(error, "error_string", str(error))) from error
    with file:
        sizes = re.findall(
            r"(?:data|SSND|Data Size|riff|Riff size) *: (\d+) \(should be (\d+)", file.extra_info
        )
        if any(int(held) + 1 < int(announced) < UNKNOWN_SIZE for announced, held in sizes):
            raise _cut_short(path)
        yield blocks(file), file.samplerate, file.frames


def _ogg_end(path: Path, content: Bytes) -> int:
    """The end of the page that is marked as the last. None before it may be missing."""
    start = 0
    for number in count():
        header = content[start : start + 282]
        if header[:4] != b"OggS" or len(header) < 27 or int.from_bytes(header[18:22], "little") != number:
            break
        start += 27 + header[26] + sum(header[27 : 27 + header[26]])
        if header[5] & 4 and start <= len(content):
            return start
    raise _cut_short(path)


def as_floats(samples: np.ndarray) -> np.ndarray:
    """Integers are PCM."""
    scale = -float(np.iinfo(samples.dtype).min) if samples.dtype.kind == "i" else 1
    return (samples / scale).astype(np.float32, copy=False)


def open_media(file: str | io.BytesIO, **options: Any) -> Any:
    """`av.open`, for a file whose tags may be in any encoding. PyAV before 19 must be told to allow that."""
    import av

    if int(av.__version__.partition(".")[0]) < 19:
        options["metadata_errors"] = "ignore"
    return av.open(file, "r", **options)


def _mp3(path: Path, content: bytes) -> Iterator[Part]:
    if len(content) == _tag_size(content):
        return
    import av

    try:
        with open_media(io.BytesIO(content), format="mp3") as file:
            for rate, frames in groupby(_mp3_frames(path, file, content), lambda frame: frame.sample_rate):
                yield (as_floats(frame.to_ndarray().T) for frame in frames), rate, 0
    except av.FFmpegError as error:
        raise _unreadable(path, str(error.strerror)) from error


def _mp3_frames(path: Path, file: Any, content: bytes) -> Iterator[Any]:
    import av

    packets, whole = 0, True
    for packet in file.demux(audio=0):
        head = bytes(packet)[:3]
        try:
            frames = packet.decode()
        except av.FFmpegError as error:
            if head.startswith(b"\xff"):
                raise _cut_short(path) from error
            continue  # A tag.
        packets += bool(head)
        if frames and len(head) == 3 and head[0] == 0xFF and head[1] & 6 == 2:  # Layer III.
            samples = 1152 if head[1] & 8 else 576
            whole = (
                packet.size >= samples * 125 * MP3_KILOBITS[samples][head[2] >> 4] // frames[0].sample_rate
            )
        yield from frames
    announced = re.findall(rb"(?:Xing|Info)\x00\x00\x00[\x01\x03\x07\x0f](....)", content, re.DOTALL)
    if not whole or packets < sum(int.from_bytes(each) - 2 for each in announced):
        raise _cut_short(path)


def _m4a(path: Path, content: bytes) -> Iterator[Part]:
    """The first audio stream of an MP4 file. Its header says how long that must be."""
    import av

    def blocks(file: Any) -> Iterator[np.ndarray]:
        stream = file.streams.audio[0]
        missing = (stream.duration or 0) * stream.time_base
        try:
            for frame in file.decode(stream):
                missing -= frame.samples / frame.sample_rate
                yield as_floats(frame.to_ndarray().T)
        except av.FFmpegError as error:
            raise _cut_short(path) from error
        if missing > MOST_PADDING / stream.rate:
            raise _cut_short(path)

    try:
        file = open_media(io.BytesIO(content), format="mp4")
    except av.FFmpegError as error:
        raise _unreadable(path, str(error.strerror)) from error
    with file:
        if not (file.streams.audio and file.streams.audio[0].format.is_planar):
            raise _unreadable(path, "it holds no AAC or ALAC audio")
        yield blocks(file), file.streams.audio[0].rate, 0


def _cut_short(path: Path) -> InputError:
    return InputError(
        f"{path} is cut short or damaged: part of its audio is missing. Copy or export it again. "
        "To use what is left, convert it with: ffmpeg -i INPUT OUTPUT.wav"
    )


def _unreadable(path: Path, reason: str) -> InputError:
    return InputError(
        f"{path} is not readable audio ({reason.rstrip('.')}). Convert it to WAV, FLAC, MP3, M4A or OGG, "
        "as with: ffmpeg -i INPUT OUTPUT.wav"
    )
