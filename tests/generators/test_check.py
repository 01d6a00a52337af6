import subprocess
import sys

import numpy as np
import pytest

from biasaudit.core.errors import InputError
from biasaudit.generators.check import check
from biasaudit.motion.layout import CHANNELS


def sound(speech, channel="AU25_r", gain=2):
    face = np.zeros((speech.frames, 28))
    face[:, CHANNELS.index(channel)] = gain * speech.speaking * speech.rng.uniform(0.9, 1, speech.frames)
    return face


def scaled_to_one(speech):
    face = sound(speech, gain=1)
    face[:, 11:] = face[:, [CHANNELS.index("AU25_r")]]
    return face


def nan_on_silence(speech):
    return sound(speech) * (1 if speech.waveform.any() else np.nan)


class Drifts:
    calls = 0

    def __call__(self, speech):
        self.calls += 1
        return sound(speech, gain=2 + self.calls / 10)


class Batches:
    def batch(self, speeches):
        return [sound(speech) for speech in speeches]


class SharesAcrossBatch:
    def batch(self, speeches):
        return [sound(speech, gain=1 + len(speeches)) for speech in speeches]


def unclipped(speech):
    return {"jawOpen": 1.4 * speech.speaking - 0.05, "height_cm": 170.0 + speech.speaking}


def backward(speech):
    return {
        "poses": np.outer(speech.speaking, np.pi * np.eye(165)[1]),
        "exp": np.full((speech.frames, 50), -6),
    }


@pytest.mark.parametrize("generator", ["static", sound, Batches, unclipped, backward])
def test_a_sound_generator_passes_every_check(generator):
    report = check(generator)
    assert report and {each.status for each in report.checks} == {"ok"}


@pytest.mark.parametrize(
    ("generator", "name", "advice"),
    [
        (lambda: None, "runs", "Its one argument"),
        (lambda speech: sound(speech).T, "shape", "Transpose"),
        (lambda speech: {"AU12" if speech.frames < 150 else "AU25": speech.speaking}, "shape", "come and go"),
        (lambda speech: sound(speech) * np.nan, "finite", "division by zero"),
        (lambda speech: sound(speech, "pose_Ry", 10), "units", "deg2rad"),
        (lambda speech: sound(speech, "gaze_0_x", 3), "units", "unit vectors"),
        (lambda speech: sound(speech, gain=100), "units", "divide by 20"),
        (lambda speech: sound(speech, gain=-1), "units", "Undo the model's scaling"),
        (lambda speech: {"jawOpen": 80 * speech.speaking}, "units", "divide by 100"),
        (lambda speech: {"headYaw": 20 * speech.speaking}, "units", "deg2rad"),
        (lambda speech: {"jaw_pose": np.outer(speech.speaking, [9, 0, 0])}, "units", "vectors in radians"),
        (scaled_to_one, "units", "Multiply them by 5"),
        (
            lambda speech: sound(speech) * np.random.default_rng().random((speech.frames, 1)),
            "repeatable",
            "rng",
        ),
        (Drifts, "repeatable", "keep no state"),
        (SharesAcrossBatch, "batch", "depends on the others"),
        (nan_on_silence, "silence", "Samples may all be 0"),
        (lambda speech: sound(speech) + 0 * speech.speaking[25], "short", "Pad short audio"),
        (lambda speech: sound(speech)[:500], "long", "in windows"),
    ],
)
def test_each_fault_fails_its_own_check_with_a_remedy(generator, name, advice):
    report = check(generator)
    assert not report
    assert name in [each.name for each in report.failures]
    assert advice in report.failures[0].message
    assert len(report.failures) == 1 or advice == "come and go"


def test_channels_that_change_on_the_same_speech_fail_without_a_traceback():
    extra = iter([["AU01"], ["AU01"]])
    report = check(lambda speech: dict.fromkeys(["AU12", "AU25", *next(extra, [])], 2.0 * speech.speaking))
    assert report.failures[0].name == "repeatable" and "come and go" in report.failures[0].message


def test_doubtful_output_passes_with_warnings():
    report = check(lambda speech: {"AU25": speech.speaking[1:] * 0.5, "smile": 1})
    warnings = {each.name: each.message for each in report.checks if each.status == "warning"}
    assert report.passed and warnings.keys() == {"shape", "units"}
    assert "2 channels" in warnings["shape"] and "last frame was repeated" in warnings["shape"]


def test_a_speech_model_that_is_not_there_is_not_the_generators_failure(tmp_path):
    with pytest.raises(InputError, match="logmel"):
        check(lambda speech: speech.features, speech_model=str(tmp_path))


def test_a_folder_is_checked_file_by_file(tmp_path):
    rows = "".join(f"{frame / 25},{frame}\n" for frame in range(4))
    (tmp_path / "a.csv").write_text(f"timestamp,AU12_r\n{rows}")
    assert check(tmp_path)
    (tmp_path / "b.csv").write_text(f"timestamp,pose_Rx\n{rows}")
    (tmp_path / "c.csv").write_text("")
    assert [each.name for each in check(tmp_path).failures] == ["files", "shape", "units"]


def test_the_command_exits_with_1_and_keeps_prints_out_of_its_output(tmp_path, cli):
    (tmp_path / "mine.py").write_text("print('hello')\ndef face(speech):\n    print('hello')\n    1 / 0\n")
    outcome = cli("check", f"{tmp_path}/mine.py:face")
    assert outcome.status == 1
    assert "mine.py, line 4" in outcome.out and outcome.out.endswith("face fails: runs.\n")
    assert "hello" not in outcome.out and outcome.err.count("hello") == 2


def test_checking_loads_no_model_library():
    code = "import sys, biasaudit; assert biasaudit.check('static'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"torch", "transformers"} & set(loaded.split())
