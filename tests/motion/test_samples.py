"""Files that the tools really wrote, against the readings that come with them."""

import numpy as np
import pytest

from biasaudit.motion.reading import read_motion
from tests.motion.made_up import channel, joint


@pytest.mark.parametrize(
    ("name", "fps", "channels", "rows", "rate"),
    [
        ("livelink-60fps-timecode-30fps-rows.csv", None, 61, 150, 30),
        ("azure-named-frames.json", None, 55, 120, 60),
        ("azure-chunks-made-up.json", None, 55, 120, 60),
        ("beat-layout-head-pose.json", None, 55, 90, 30),
        ("bvh-wraps-at-180.bvh", None, 23 * 6 + 3, 240, 120),
        ("pyfeat-old-degrees.csv", 30, 23, 40, 30),
        ("pyfeat-2-radians-skipped-frames.csv", 30, 78, 14, 15),
        ("rhubarb.tsv", None, 9, 47, 100),
        ("rhubarb.json", None, 9, 47, 100),
        ("mediapipe-neutral-first.csv", None, 52, 75, 25),
        ("oculus-visemes.csv", None, 15, 180, 60),
        ("audio2face-made-up.csv", None, 55, 60, 30),
        ("audio2face-made-up.json", None, 52, 120, 60),
        ("emotalk-made-up.npy", 30, 52, 60, 30),
        ("emage-made-up.npz", None, 55 * 6 + 103, 60, 30),
        ("diffposetalk-made-up.npz", 25, 62, 50, 25),
        ("emoca-made-up", 25, 62, 2, 25),
        ("openface3-made-up.csv", 25, 10, 12, 25),
    ],
)
def test_a_sample_has_its_right_reading(real_data, name, fps, channels, rows, rate):
    motion = read_motion(real_data / "motion" / name, fps=fps, layout="arkit-alphabetical")
    assert (len(motion.layout), motion.reading.rows, motion.reading.rate) == (
        channels,
        rows,
        pytest.approx(rate, abs=0.01),
    )
    assert motion.valid.all()
    assert np.abs(motion.values[:, motion.layout.indices(motion.layout.of_kind("angle"))]).max(initial=0) < 1
    if name.startswith(("audio2face", "emotalk")):
        assert channel(motion, "jawOpen").max() == pytest.approx(0.89, abs=0.03)


def test_the_walk_that_wraps_turns_smoothly(real_data):
    root = joint(read_motion(real_data / "motion" / "bvh-wraps-at-180.bvh"), "Hips")
    assert 1 < np.degrees((root[:-1].inv() * root[1:]).magnitude().max()) < 2.4 * 120 / 25
