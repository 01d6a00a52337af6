"""Files in the shape of real ones that are easily misread, and others of each kind."""

import json
from pathlib import Path

import numpy as np
import pytest

import biasaudit
from biasaudit.core.errors import InputError
from biasaudit.motion.reading import read_motion
from biasaudit.motion.rows import varying
from tests.motion.formats.test_formats import Trap
from tests.motion.made_up import channel, joint, ramps

CASES = Path(__file__).parent / "cases"


def case(name, **options):
    return read_motion(next((CASES / name).iterdir()), generated=True, **options)


@pytest.mark.parametrize(
    ("name", "channels", "rows", "rate"),
    [
        ("timecode-milliseconds", 61, 150, 60),
        ("emotion-columns", 52 + 9 + 7, 120, 60),
        ("amass-markers", 315, 30, 120),
        ("smplx-one-object-field", 333, 30, 120),
        ("double-underscore", 4, 60, 30),
        ("mediapipe-web", 52 + 6 + 3, 10, 30),
        ("azure-events", 22, 305, 100),
        ("polly", 20, 290, 100),
    ],
)
def test_a_case_has_its_right_reading(name, channels, rows, rate):
    motion = case(name, fps=30)
    assert (len(motion.layout), motion.reading.rows, motion.reading.interpolated) == (channels, rows, 0)
    assert motion.reading.rate == pytest.approx(rate, abs=0.03)
    assert biasaudit.check(CASES / name, fps=30)


def test_the_values_of_the_cases():
    jaw = channel(case("timecode-milliseconds"), "jawOpen")
    assert jaw[[10, 20, 22]] == pytest.approx([0.390, 0.090, 0.002], abs=1e-3)
    assert channel(case("mediapipe-web"), "jawOpen")[0] == pytest.approx(0.921)
    assert "_neutral" not in case("emotion-columns").layout
    assert channel(case("polly"), "polly_k")[[25, 50]].all()
    own = case("polly", layout=CASES / "polly-layout.toml")
    assert (len(own.layout), channel(own, "value_k")[[25, 50]].all()) == (17, True)
    assert (channel(own, "value_S") != channel(own, "value_s")).any()


@pytest.mark.parametrize("fps", [24, 30, 60])
@pytest.mark.parametrize("count", [20, 200])
def test_milliseconds_in_a_timecode_keep_a_real_gap(save, fps, count):
    time = np.delete(np.arange(count) / fps, 9) + 7.3
    codes = [f"01:02:{int(at):02}:{int(at % 1 * fps):02}.{int(at % 1 * 1000):03}" for at in time]
    motion = read_motion(save("a.csv", {"Timecode": codes, "JawOpen": (time - 7.3) / 10}))
    assert motion.reading.rate == pytest.approx(fps, rel=5e-3)
    assert channel(motion, "jawOpen")[:-1] == pytest.approx(np.arange(len(motion) - 1) / 250, abs=2e-4)


@pytest.mark.parametrize("fps", [70, 75, 90, 120])
def test_times_that_were_rounded_too_coarsely_give_the_true_rate(save, fps):
    time = np.arange(3 * fps) / fps
    motion = read_motion(save("a.csv", {"time": time.round(2), "jawOpen": time / 3}))
    assert (motion.reading.rate, motion.reading.interpolated) == (pytest.approx(fps, rel=1e-3), 0)


def test_an_order_is_described_and_a_wrong_one_is_found_out():
    with pytest.raises(
        InputError, match=r"does not tell.*smplx \(the pelvis first.*talkshow \(the jaw first"
    ):
        case("smplx-jaw-first")
    assert (
        "--layout talkshow"
        in biasaudit.check(CASES / "smplx-jaw-first", layout="smplx", fps=30).failures[0].message
    )
    assert biasaudit.check(CASES / "smplx-jaw-first", layout="talkshow", fps=30)
    motion = case("smplx-jaw-first", layout="talkshow", fps=30)
    assert channel(motion, "jaw_r21")[0] == pytest.approx(0.104, abs=1e-3)
    assert joint(motion, "pelvis").magnitude() == pytest.approx(3.07, abs=0.01)


@pytest.mark.parametrize(
    ("name", "side"),
    [
        ("a.npz", np.array({"trap": Trap()})),
        ("a.npz", np.ones(16_000)),
        ("a.npz", np.ones((7, 3))),
        ("a.npz", np.ones((30, 3000), "f2")),
        ("a.npz", np.array(["a", "b"])),
        ("a.json", [[1, 2], [3]]),
        ("a.json", [{"word": "a", "start": 0}, {"word": "b", "start": 0.5}]),
    ],
)
@pytest.mark.parametrize("motion", [{"poses": ramps(30, 165, 30)}, {"jawOpen": np.arange(30) / 30}])
def test_a_side_field_is_named_and_blocks_nothing(save, name, side, motion):
    alone = read_motion(save(name, motion), fps=30)
    beside = read_motion(save(name, {"extra": side} | motion), fps=30)
    assert (beside.layout, beside.values.tolist()) == (alone.layout, alone.values.tolist())
    assert beside.reading.left_out


def test_an_unread_side_field_that_differs_between_files_is_known_to(save):
    takes = [{"poses": np.zeros((30, 165)), "extra": np.array({"smile": n})} for n in (0, 0, 1)]
    unread = [read_motion(save("a.npz", take), fps=30).reading.unread for take in takes]
    assert (varying(unread[:2]), varying(unread)) == ((), ("extra",))


@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.npz"])
def test_case_and_underscores_tell_channels_apart(save, name):
    names = ("S", "s", "turn_X", "turn__X")
    motion = read_motion(save(name, dict(zip(names, ramps(25, 4, 25).T, strict=True))), fps=25)
    assert [channel(motion, each)[0] for each in names] == pytest.approx([0, 0.01, 0.02, 0.03])


def test_pollys_other_marks_are_passed_over_and_its_closing_silence_lasts(save):
    marks = [{"time": 0, "type": "word", "start": 0, "end": 4, "value": "Sam"}]
    marks += [{"time": at, "type": "viseme", "value": x} for at, x in ((0, "s"), (80, "a"), (400, "sil"))]
    motion = read_motion(save("a.json", "\n".join(map(json.dumps, marks))), seconds=2)
    shapes = [motion.channels[place] for place in motion.values.argmax(axis=1)]
    assert shapes == ["polly_s"] * 2 + ["polly_a"] * 8 + ["polly_sil"] * 40


@pytest.mark.parametrize("seconds", [None, 1])
def test_cues_in_milliseconds_are_not_read_as_seconds(save, seconds):
    cues = {"start": [0, 200, 600], "end": [200, 600, 1000], "viseme": ["sil", "aa", "PP"]}
    assert channel(read_motion(save("a.csv", cues), seconds=seconds), "viseme_aa").sum() == 10


def test_azures_events_give_the_blendshapes_in_their_animation(save):
    chunks = [{"FrameIndex": at, "BlendShapes": ramps(60, 55, 60)[at : at + 30].tolist()} for at in (0, 30)]
    events = [{"audio_offset": 0, "viseme_id": 0, "animation": json.dumps(chunk)} for chunk in chunks]
    assert read_motion(save("a.json", events)).values == pytest.approx(ramps(25, 55, 25))


def test_mediapipes_web_api_lists_its_matrix_by_columns(save):
    def matrix(frame):
        return [1, 0, 0, 0, 0, np.cos(0.2), np.sin(0.2), 0, 0, -np.sin(0.2), np.cos(0.2), 0, frame, 4, -50, 1]

    frames = [
        {"facialTransformationMatrixes": [{"rows": 4, "columns": 4, "data": matrix(n)}]} for n in range(3)
    ]
    motion = read_motion(save("a.json", frames), fps=25, generated=True)
    assert joint(motion, "head")[0].as_rotvec() == pytest.approx([0.2, 0, 0])
    assert motion.values[:, -3:].tolist() == [[-1, 0, 0], [0, 0, 0], [1, 0, 0]]


def test_a_vrma_file_is_named_with_the_way_to_convert_it():
    assert "take.vrma is an animation" in str(report := biasaudit.check(CASES / "vrma"))
    assert ".bvh" in str(report)
