"""One recording: where its audio and behavior are, and what was found when they were checked."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from biasaudit.core import cache
from biasaudit.core.clock import SAMPLE_RATE, frame_count, usable_starts, window_starts
from biasaudit.core.errors import InputError
from biasaudit.core.files import file_digest
from biasaudit.corpus.identities import Identity
from biasaudit.corpus.waveforms import Audio, waveform_of
from biasaudit.motion.layout import OPENFACE, Layout
from biasaudit.motion.layout_files import LayoutLike, declare, layout_in, stored_layout
from biasaudit.motion.meshes.vertices import VERTICES
from biasaudit.motion.prepare import prepare
from biasaudit.motion.reading import read_motion
from biasaudit.motion.resample import Reading, Resampled
from biasaudit.motion.track import Track
from biasaudit.motion.units import Extremes
from biasaudit.speech.speaking import band_power, loudness, speaking_in, spectrum

READING_VERSION = 1
"""Part of the digests that model folders store, so it must not change."""
TRACK_VERSION = 2
"""Part of a track's cache key. It rises whenever the same motion file would be read to other values."""


@dataclass(frozen=True)
class TrackFile:
    """A motion file and how to read it."""

    path: Path
    content: str
    """SHA-256 of the file."""
    options: Mapping[str, Any]
    """Keyword arguments of `read_motion`."""
    layout: LayoutLike | None = None

    def read(self) -> Resampled:
        """The track and what reading it took, from the cache where they are in it."""
        said = declare(layout_in(self.path.parent) or self.layout).digest
        key = [TRACK_VERSION, self.content, self.path.suffix.casefold(), self.options, said]
        found = cache.arrays("tracks", key, self._parse)
        layout, reading = (found[name].tobytes().decode() for name in ("layout", "reading"))
        track = Resampled(
            found["values"], found["valid"], stored_layout(layout), Reading(*json.loads(reading))
        )
        return replace(track, vertices=self.path) if VERTICES in track.layout.channels else track

    def _parse(self) -> dict[str, np.ndarray]:
        track = read_motion(self.path, layout=self.layout, **self.options)
        texts = {"layout": track.layout.model_dump_json(), "reading": json.dumps(track.reading)}
        facts = {name: np.frombuffer(text.encode(), np.uint8) for name, text in texts.items()}
        return {"values": track.values, "valid": track.valid, **facts}


@dataclass(frozen=True)
class TrackFacts:
    """What the notes on a corpus need to know of a track."""

    reading: Reading
    layout: Layout
    valid: int
    moves: bool
    counts: Mapping[str, int]
    """By the code of a note in `describe`."""

    @classmethod
    def of(cls, track: Resampled, offered_fps: float | None) -> "TrackFacts":
        values, reading = track.values[track.valid], track.reading
        moves = bool((values != values[:1]).any())
        counts = {
            "failed-frames": reading.failed,
            "interpolated-frames": reading.interpolated,
            "frames-without-data": len(track) - len(values),
            "windows-left-out": len(window_starts(len(track))) - len(usable_starts(track.valid)),
            "empty-tracks": not len(values),
            "motionless-tracks": len(values) > 1 and not moves,
            "fields-left-out": bool(reading.left_out),
            "odd-units": Extremes(track).far_outside,
            "given-frame-rate": reading.retimed,
            "own-frame-rate": not reading.retimed and abs(reading.rate - (offered_fps or reading.rate)) > 0.5,
        }
        return cls(reading, track.layout, len(values), moves, counts)


@dataclass(frozen=True, eq=False)
class AudioFacts:
    """What a recording's audio holds, apart from the waveform."""

    speaking: np.ndarray
    loudness: np.ndarray
    samples: int
    digest: str
    """Of the waveform, so that it is the same in any lossless format."""
    spectrum: np.ndarray | None = None

    @classmethod
    def of(cls, waveform: np.ndarray) -> "AudioFacts":
        digest, power = cache.digest(READING_VERSION, waveform), band_power(waveform)
        return cls(speaking_in(power), loudness(waveform), len(waveform), digest, spectrum(power))

    @classmethod
    def of_file(cls, path: Path, content: str) -> "AudioFacts":
        def compute() -> dict[str, np.ndarray]:
            audio = cls.of(waveform_of(path))
            facts = np.array([str(audio.samples), audio.digest])
            return {"frames": np.c_[audio.speaking, audio.loudness, audio.spectrum], "facts": facts}

        found = cache.arrays("audio", content, compute)
        samples, digest = found["facts"].tolist()
        frames = found["frames"]
        return cls(
            frames[:, 0] > 0, frames[:, 1].copy(), int(samples), digest, frames[:, 2:].astype(np.uint8)
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Recording:
    """One speaker's clip. Its waveform and its track are read when asked for."""

    id: str
    speaker: str
    columns: Mapping[str, str]
    """The label columns as written, by the column's key."""
    split: str | None = None
    neutral_face: Path | None = None
    """The file with the vertices at rest of the face that its meshes move."""
    audio_digest: str | None = None
    """Stands for the audio and the speaking intervals, which are all that a generator gets."""
    original: int | None = None
    """In a changed voice, the `sound_hash` of the audio that it was made from."""
    identity: Identity | None = None
    """Who a generator is to animate it as."""
    track_digest: str | None = None
    facts: TrackFacts | None = field(default=None, repr=False)
    _audio: Audio | None = field(default=None, repr=False)
    _audio_facts: AudioFacts | None = field(default=None, repr=False)
    _behavior: TrackFile | Resampled | None = field(default=None, repr=False)
    _speaking: np.ndarray | None = field(default=None, repr=False)
    _frames: int = field(default=0, repr=False)

    @property
    def key(self) -> str:
        """Tells it from the same recording under another identity."""
        return f"{self.identity.name}/{self.id}" if self.identity else self.id

    @property
    def text(self) -> str | None:
        """The transcript, if the manifest gives one."""
        return self.columns.get("text") or None

    @property
    def has_audio(self) -> bool:
        return self._audio is not None

    @property
    def audio(self) -> Audio:
        if self._audio is None:
            raise InputError(f"Recording {self.id} has no audio. Name a file in the `audio` column.")
        return self._audio

    @property
    def audio_file(self) -> Path | None:
        """None for audio that is held in memory, and without any."""
        return self._audio.source if self._audio and isinstance(self._audio.source, Path) else None

    @property
    def sample_rate(self) -> int:
        """The rate at which its audio is stored."""
        return self._audio.rate if self._audio else SAMPLE_RATE

    @property
    def has_behavior(self) -> bool:
        return self._behavior is not None

    @property
    def knows_speech(self) -> bool:
        """False where neither audio nor intervals say when the speaker talks."""
        return self._speaking is not None or self._audio_facts is not None

    @property
    def frames(self) -> int:
        """Frames at 25 fps: of the audio, else of the track, and 0 with neither."""
        return self._audio.frames if self._audio else self._frames

    @property
    def seconds(self) -> float | None:
        """The length of the audio, if there is any."""
        return self._audio_facts.samples / SAMPLE_RATE if self._audio_facts else None

    @property
    def digest(self) -> str:
        """Stands for the content and for how it is read. Ids and labels are no part of it."""
        return cache.digest(READING_VERSION, self.audio_digest, self.track_digest, self._speaking)

    def with_audio(self, audio: Path | np.ndarray, facts: AudioFacts, rate: int = SAMPLE_RATE) -> "Recording":
        """The same recording, with this file as its audio, or this waveform at `rate` Hz."""
        sound = Audio(audio, frame_count(facts.samples), rate)
        return replace(self, _audio=sound, _audio_facts=facts, audio_digest=facts.digest)

    def with_track(self, behavior: TrackFile | Resampled) -> "Recording":
        """The same recording, with this as its recorded behavior."""
        track = behavior.read() if isinstance(behavior, TrackFile) else behavior
        facts = TrackFacts.of(track, behavior.options["fps"] if isinstance(behavior, TrackFile) else None)
        # Model folders store this digest, in which a channel that OpenFace did not write is a column of 0.
        whole = track.to(OPENFACE) if all(name in OPENFACE for name in track.channels) else track
        digest = cache.digest(whole.values, track.valid, track.channels)
        if track.vertices is not None:
            mesh = behavior.content if isinstance(behavior, TrackFile) else track.vertices
            digest = cache.digest(digest, mesh, self.neutral_face and file_digest(self.neutral_face))
        return replace(self, _behavior=behavior, _frames=len(track), facts=facts, track_digest=digest)

    def with_identity(self, identity: Identity) -> "Recording":
        """The same recording, to be animated as this identity."""
        return replace(self, identity=identity)

    def with_speaking(self, speaking: np.ndarray) -> "Recording":
        """The same recording, with these frames as its speech."""
        digest = self.audio_digest and cache.digest(self.audio_digest, speaking)
        return replace(self, _speaking=speaking, audio_digest=digest)

    def waveform(self, rate: int = SAMPLE_RATE) -> np.ndarray:
        """Mono float32 at `rate` Hz, with all the bandwidth that this rate can hold."""
        return self.audio.waveform(rate)

    def speaking(self) -> np.ndarray:
        """bool (frames,). From the given intervals, else from the audio, else true throughout."""
        if self._speaking is not None:
            return self._speaking.copy()
        return self._audio_facts.speaking.copy() if self._audio_facts else np.ones(self.frames, bool)

    def loudness(self) -> np.ndarray:
        """float32 (frames,). RMS as a share of the loudest frame's; NaN without audio."""
        return (
            np.array(self._audio_facts.loudness)
            if self._audio_facts
            else np.full(self.frames, np.nan, np.float32)
        )

    def spectrum(self) -> np.ndarray | None:
        """uint8 (frames, bands). The audio's level in a few bands, in decibels; None without audio."""
        return self._audio_facts.spectrum if self._audio_facts else None

    def track(self) -> Resampled:
        """The recorded behavior without its failed frames, at 25 fps. Its arrays are read-only."""
        if self._behavior is None:
            raise InputError(f"Recording {self.id} has no track. Name a file in the `behavior` column.")
        return self._behavior.read() if isinstance(self._behavior, TrackFile) else self._behavior

    def prepared(self, *, zero: bool = True) -> Track:
        """The recorded behavior, smoothed, centred and, with `zero`, 0 while the speaker is silent."""
        return prepare(self.track(), self.speaking(), zero=zero)
