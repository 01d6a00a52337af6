import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from biasaudit.motion.angles import angle_layout, in_angles, track_in_angles
from biasaudit.motion.layout import OPENFACE, Channel, Layout
from biasaudit.motion.rotations import joint_channels
from biasaudit.motion.track import Track
from tests.made_up_windows import windows_from

LAYOUT = Layout(name="test", channels=(Channel(name="blink"), *joint_channels("jaw", "mouth", upright=True)))


def frames_of(vectors):
    six = Rotation.from_rotvec(vectors).as_matrix()[:, :, 1:].transpose(0, 2, 1).reshape(-1, 6)
    return np.column_stack([np.arange(len(six)), six]).astype(np.float32)


def angles_of(vectors):
    return track_in_angles(Track(frames_of(vectors), np.ones(len(vectors), bool), LAYOUT)).values


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 10**6))
def test_the_angles_are_the_rotation(seed):
    vectors = Rotation.random(50, rng=seed).as_rotvec()
    apart = Rotation.from_rotvec(angles_of(vectors)[:, :3]).inv() * Rotation.from_rotvec(vectors)
    assert apart.magnitude().max() < 1e-3


def test_a_small_rotation_keeps_the_numbers_of_its_file():
    vectors = np.random.default_rng(0).normal(0, 0.4, (200, 3))
    np.testing.assert_allclose(angles_of(vectors), np.column_stack([vectors, np.arange(200)]), atol=1e-5)
    assert angle_layout(LAYOUT).names == ("jaw_x", "jaw_y", "jaw_z", "blink")
    assert angle_layout(LAYOUT).mouth == ("jaw_x",)


def test_nothing_jumps_at_180_degrees_within_or_between_recordings():
    degrees = np.linspace(160, 200, 400)
    values = frames_of(np.radians(degrees)[:, None] * [0, 1, 0]).reshape(4, 100, -1)
    windows = windows_from(values, np.arange(4), LAYOUT)
    assert np.degrees(in_angles(windows).read()[:, :, 1]).ravel() == pytest.approx(degrees, abs=1e-3)
    last = in_angles(windows.select([3]), like=windows).read()[0, :, 1]
    assert np.degrees(last) == pytest.approx(degrees[300:], abs=1e-3)


def test_a_still_joint_stays_exactly_still_and_other_layouts_are_untouched():
    assert not np.ptp(angles_of(np.tile([0.3, -2.0, 0.1], (20, 1)))[:, :3], axis=0).any()
    windows = windows_from(np.zeros((1, 100, 28)), np.arange(1), OPENFACE)
    assert in_angles(windows) is windows
