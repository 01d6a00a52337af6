"""What generators return, and the files that it is written to."""

import numpy as np
import pandas as pd
import pytest

from biasaudit.core.errors import InputError
from biasaudit.core.outputs import write_folder
from biasaudit.motion.layout import OPENFACE
from biasaudit.motion.outputs import NotFinite, from_output
from biasaudit.motion.reading import read_motion
from biasaudit.motion.track import Track
from biasaudit.motion.vocabulary import ARKIT, RHUBARB
from biasaudit.motion.writing import companions, motion_content
from tests.motion.made_up import bvh, channel, ramps

SECOND = 16_000


def test_every_named_column_is_a_channel_in_one_order():
    columns = {
        "wag_10": np.ones(25),
        "t": np.ones(25),
        "wag_2": np.ones(25),
        "MouthPucker": np.ones(25),
        "au1": np.ones(25),
    }
    for output in (columns, pd.DataFrame(columns).iloc[:, ::-1], pd.DataFrame(columns).to_dict("records")):
        assert from_output(output, SECOND).layout.names == ("AU01_r", "mouthPucker", "t", "wag_2", "wag_10")


def test_an_array_has_the_channels_declared_or_else_those_of_openface():
    assert from_output(np.zeros((1, 25, 28)), SECOND).layout == OPENFACE
    assert from_output(np.zeros((25, 52)), SECOND, layout=ARKIT).layout == ARKIT
    motion = from_output(ramps(30, 2, 30), SECOND, channels=["wag", "jawOpen"], fps=30)
    assert channel(motion, "jawOpen") == pytest.approx(ramps(25, 2, 25)[:, 1])
    with pytest.raises(InputError, match="rows of 52 values, where the layout has 28"):
        from_output(np.zeros((25, 52)), SECOND)


def test_numbered_channels_are_landmarks_only_in_pairs():
    output = {"jawOpen": np.ones(25), "z": np.ones((25, 3)), "p": np.ones((25, 3))}
    assert len(from_output(output, SECOND).layout) == 7
    marks = {name: np.ones(25) for name in ("jawOpen", "x_0", "y_0", "z_0")}
    assert from_output(marks, SECOND).channels == ("jawOpen",)


def test_what_is_left_out_is_named():
    output = {"exp": np.ones((25, 50)), "shape": np.ones((25, 100)), "confidence": np.zeros(25), "gain": 2}
    motion = from_output(output, SECOND)
    assert ({*motion.reading.left_out}, motion.reading.failed) == ({"shape", "confidence"}, 0)
    assert channel(motion, "gain").tolist() == [2] * 25
    assert from_output({"a": np.ones(25), "b": np.ones(25)}, SECOND, channels=["a"]).channels == ("a", "b")


@pytest.mark.parametrize("clock", [{"fps": 60}, {"time": np.arange(60) / 60}, {"t": np.arange(60) / 60}])
def test_an_output_may_give_its_own_rate(clock):
    motion = from_output({"wag": ramps(60, 1, 60), **clock}, SECOND)
    assert motion.values == pytest.approx(ramps(25, 1, 25))


def test_labels_and_cues_become_categories():
    cues = [{"start": 0, "end": 0.6, "value": "A"}, {"start": 0.6, "end": 1, "value": "D"}]
    for output in (cues, {"viseme": ["A"] * 15 + ["D"] * 10}):
        motion = from_output(output, SECOND)
        assert (motion.layout, channel(motion, "rhubarb_D").tolist()) == (RHUBARB, [0] * 15 + [1] * 10)


def test_a_short_output_is_held_and_a_much_shorter_one_refused():
    motion = from_output({"wag": np.arange(23)}, SECOND)
    assert (motion.reading.off_by, motion.valid.all(), motion.values[-3:, 0].tolist()) == (-2, True, [22] * 3)
    with pytest.raises(InputError, match="about 20 fps, declare `fps`"):
        from_output({"wag": np.arange(20)}, SECOND)
    with pytest.raises(NotFinite, match="NaN in wag at frame 3"):
        from_output({"wag": np.where(np.arange(25) == 3, np.nan, 0)}, SECOND)


@pytest.mark.parametrize(
    ("name", "content", "suffix"),
    [
        ("a.npy", ramps(50, 52, 25), ".csv"),
        (
            "a.npz",
            {"poses": ramps(50, 165, 1), "expressions": ramps(50, 100, 1), "trans": np.ones((50, 3))},
            ".npz",
        ),
        (
            "a.npz",
            {"expcode": ramps(50, 50, 1), "posecode": ramps(50, 6, 1), "eyelid": ramps(50, 2, 1)},
            ".npz",
        ),
        ("a.bvh", bvh(ramps(50, 3, 1) * 900, ramps(50, 3, 1) * -700), ".bvh"),
        ("a.tsv", "0.00\tX\n0.50\tD\n1.00\tX\n", ".csv"),
        ("a.csv", {"=wag": np.arange(50) / 7, "AU01": 0.5, "FaceScore": 1}, ".csv"),
    ],
    ids=["arkit", "smplx", "flame", "bvh", "rhubarb", "other"],
)
def test_a_written_track_reads_back_the_same(save, tmp_path, name, content, suffix):
    motion = read_motion(save(name, content), layout="arkit", fps=25)
    valid = np.arange(len(motion.valid)) >= 3
    content = motion_content(Track(motion.values, valid, motion.layout))
    files = {tmp_path / "out" / f"take.1{suffix}": content} | companions(tmp_path / "out", motion.layout)
    write_folder(tmp_path / "out", files)
    again = read_motion(tmp_path / "out" / f"take.1{suffix}")
    assert again.layout.model_dump() == motion.layout.model_dump()
    assert again.valid.tolist() == valid.tolist()
    assert again.values[valid] == pytest.approx(motion.values[valid], abs=1e-5)
    assert b",=" not in (tmp_path / "out" / f"take.1{suffix}").read_bytes()[:30]
