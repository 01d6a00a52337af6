"""The speed and the memory of `biasaudit neutralize`, on one speaker's audio repeated to any length.

python -m studies.speed_neutral_voice SPEECH_FILE
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import soundfile

from biasaudit.speech.audio import read_audio
from studies.record import record

CASES = ((16_000, 5), (16_000, 60), (48_000, 5))
"""Sample rates and minutes."""


def measure(speech: Path, rate: int, minutes: int) -> str:
    """The whole command, with its start. Linux gives the peak of resident memory in KiB."""
    with tempfile.TemporaryDirectory() as folder:
        sound, long = read_audio(speech, rate), Path(folder, "long.wav")
        with soundfile.SoundFile(long, "w", rate, 1) as file:
            while file.frames < 60 * minutes * rate:
                file.write(sound[: 60 * minutes * rate - file.frames])
        command = [sys.executable, "-m", "biasaudit", "neutralize", str(long), "--out", f"{folder}/out"]
        process = subprocess.Popen(command, env=os.environ | {"OMP_NUM_THREADS": "1"})
        _, status, used = os.wait4(process.pid, 0)
    assert status == 0
    speed = 60 * minutes / (used.ru_utime + used.ru_stime)
    return f"| {minutes} minutes at {rate // 1000} kHz | {speed:.0f} | {used.ru_maxrss / 1024:.0f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("speech", type=Path)
    speech = parser.parse_args().speech
    header = ["| Audio | Seconds converted in a second of CPU | Peak memory, MiB |", "|---|---|---|"]
    record("neutral-voice-speed", "\n".join([*header, *(measure(speech, *case) for case in CASES)]))


if __name__ == "__main__":
    main()
