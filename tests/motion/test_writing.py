"""What `generate` writes is whole, and has what the format's own tools read."""

import io

import numpy as np
import pytest

from biasaudit.generators.motion import conform, read_output
from biasaudit.motion.reading import read_motion
from biasaudit.motion.writing import motion_content
from tests.motion.made_up import channel, ramps
from tests.motion.test_root_movement import SWAY, standing


def written(fields, fps):
    motion = conform(fields, 32_000, fps=fps)
    return motion, motion_content(motion, motion.rate)


@pytest.mark.parametrize("fps", [20, 30, 60, 100])
@pytest.mark.parametrize(("seconds", "short_by"), [(2.005, 0), (2.045, 0), (2.085, 0), (2, 0.05), (2, 0.3)])
def test_no_row_is_empty_when_a_generator_stops_before_the_audio_does(save, fps, seconds, short_by):
    time = np.arange(int((seconds - short_by) * fps)) / fps
    motion = read_output(save("a.csv", {"time": time, "jawOpen": time / 4}), seconds)
    assert motion.valid.all() == (short_by < 0.3)
    assert not any(line.endswith(",") for line in motion_content(motion).splitlines())
    assert motion.values[motion.valid][-1, 0] == pytest.approx(time[-1] / 4, abs=0.011)


@pytest.mark.parametrize(("fps", "rate"), [(30, 30), (60, 60), (25, 30), (15, 30)])
def test_smplx_has_the_fields_of_beat2_on_a_neutral_body(fps, rate):
    _, content = written({"body_pose": ramps(2 * fps, 63, fps), "betas": np.ones(300)}, fps)
    file = np.load(io.BytesIO(content))
    shapes = [file[name].shape for name in ("poses", "expressions", "trans", "betas")]
    assert shapes == [(2 * rate, 165), (2 * rate, 100), (2 * rate, 3), (300,)]
    assert (file["gender"], file["model"], file["mocap_frame_rate"]) == ("neutral", "smplx2020", rate)
    assert not file["betas"].any()
    assert file["poses"][:-4, 3:66] == pytest.approx(ramps(2 * rate - 4, 63, rate), abs=1e-4)


def test_flame_has_the_fields_of_diffposetalk_on_the_mean_face():
    _, content = written({"exp": ramps(50, 50, 25), "jaw_pose": ramps(50, 3, 25), "shape": np.ones(100)}, 25)
    file = np.load(io.BytesIO(content))
    assert [file[name].shape for name in ("exp", "pose", "shape")] == [(50, 50), (50, 6), (50, 100)]
    assert not file["shape"].any()
    assert file["pose"][:, 3:] == pytest.approx(ramps(50, 3, 25), abs=1e-5)


@pytest.mark.parametrize("fps", [20, 25, 30, 60])
def test_a_file_at_another_rate_reads_back_unsmoothed_and_without_its_padding(tmp_path, fps):
    rng = np.random.default_rng(0)
    fields = {"body_pose": rng.normal(0, 0.02, (2 * fps, 63)), "expressions": rng.normal(size=(2 * fps, 10))}
    motion, content = written(fields, fps)
    (tmp_path / "a.npz").write_bytes(content)
    again = read_motion(tmp_path / "a.npz")
    assert again.layout == motion.layout
    assert again.values == pytest.approx(motion.values, abs=1e-4)


def test_a_written_bvh_file_keeps_its_rate_and_the_movement_of_its_root(save):
    motion = read_motion(save("a.bvh", standing(15 * SWAY, size=1.2)), force_fps=30)
    again = read_motion(save("b.bvh", motion_content(motion, 30)))
    assert (again.reading.rate, again.reading.rows) == (30, 200)
    assert channel(again, "Hips_xposition") == pytest.approx(channel(motion, "Hips_xposition"), abs=1e-4)
