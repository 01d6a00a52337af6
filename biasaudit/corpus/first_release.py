"""A recording as release 0.1.0 read it, so that a training run which that release began can go on.

It left all decoding to libsndfile, whose samples of an MP3 differ slightly from PyAV's, and which stops early
in joined files and in MP3s of variable rate. A run knows its recordings by those samples.
"""

from dataclasses import replace

import numpy as np

from biasaudit.corpus.recording import AudioFacts, Recording, TrackFile
from biasaudit.speech.audio import to_waveform


def as_first_read(recording: Recording) -> Recording:
    """The recording with libsndfile's samples, and with its track and intervals fitted to their length."""
    import soundfile

    path, behavior, speaking = recording.audio_file, recording._behavior, recording._speaking
    if path is None:
        return recording
    try:
        samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
        waveform = to_waveform(samples, rate, str(path))
    except (soundfile.SoundFileError, ValueError):  # Then that release refused it too.
        return recording
    audio = AudioFacts.of(waveform)
    if recording._audio_facts and audio.digest == recording._audio_facts.digest:
        return recording
    old = recording.with_audio(waveform, audio)
    if isinstance(behavior, TrackFile):
        old = old.with_track(replace(behavior, options={**behavior.options, "seconds": old.seconds}))
    return old if speaking is None else old.with_speaking(np.pad(speaking, (0, old.frames))[: old.frames])
