"""How the audio of each recording was made, measured once and kept in the cache."""

import json
from collections.abc import Sequence
from pathlib import Path

from biasaudit.core import cache
from biasaudit.core.files import file_digest
from biasaudit.core.parallel import each
from biasaudit.corpus.recording import Recording
from biasaudit.speech import conditions


def measured_audio(recordings: Sequence[Recording], rate: int) -> dict[str, dict[str, float]]:
    """The `audio_conditions` of each recording that has audio, as heard at `rate` Hz, by its id."""
    heard = [recording for recording in recordings if recording.has_audio]

    def measure(recording: Recording) -> dict[str, float]:
        return conditions.audio_conditions(recording.waveform(rate), recording.speaking(), rate)

    def build(folder: Path) -> None:
        found = each(measure, heard, "Checking how the audio was recorded")
        (folder / "conditions.json").write_text(json.dumps(found), encoding="utf-8")

    if not heard:
        return {}
    key = [
        file_digest(Path(conditions.__file__)),
        rate,
        [(one.audio_digest, one.sample_rate) for one in heard],
    ]
    found = json.loads((cache.entry("audio", key, build) / "conditions.json").read_bytes())
    return {recording.id: own for recording, own in zip(heard, found, strict=True)}
