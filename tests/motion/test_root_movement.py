"""The body's movement is audited. Its size and its place are not."""

import numpy as np
import pytest

import biasaudit
from biasaudit.motion.reading import read_motion
from tests.motion.made_up import channel

SWAY = np.sin(2 * np.pi * np.arange(200) / 50)


def standing(sway, *, size=1.0, arm=60.0, place=0.0, on_the_floor=False):
    """A BVH file whose hips sway by this many centimetres at size 1. Its legs are 90 cm long."""
    moving = "CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation"
    limbs = "".join(
        f"JOINT {name} {{OFFSET 0 0 0\nCHANNELS 1 Xrotation\nEnd Site {{OFFSET 0 {length * size} 0}}}}\n"
        for name, length in (("LeftLeg", -90), ("LeftArm", arm))
    )
    hips = f"Hips {{\nOFFSET 0 {90 * size} 0\n{moving}\n{limbs}}}\n"
    rows = np.zeros((len(sway), 8))
    rows[:, :3] = size * sway[:, None] * [1, 0, 0] + [place, 90 * size, -place]
    if on_the_floor:
        hips, rows = f"Floor {{\nOFFSET 0 0 0\n{moving}\nJOINT {hips}}}\n", np.pad(rows, ((0, 0), (6, 0)))
    frames = "\n".join(" ".join(f"{value:.6f}" for value in row) for row in rows)
    return f"HIERARCHY\nROOT {hips}MOTION\nFrames: {len(rows)}\nFrame Time: 0.04\n{frames}\n"


@pytest.mark.parametrize("on_the_floor", [False, True])
@pytest.mark.parametrize("body", [{}, {"size": 0.01}, {"size": 1.2, "place": 300}, {"arm": 120}])
def test_the_hips_of_a_bvh_file_move_in_leg_lengths(save, body, on_the_floor):
    motion = read_motion(save("a.bvh", standing(15 * SWAY, on_the_floor=on_the_floor, **body)))
    assert channel(motion, "Hips_xposition") == pytest.approx(15 * SWAY / 90, abs=1e-5)
    assert not channel(motion, "Hips_yposition").any()


@pytest.mark.parametrize("name", ["Hips.Xposition", "rig:Hips_Xposition", "root_pos_x", "trans_x"])
def test_a_tables_root_keeps_its_movement_and_loses_its_place(save, name):
    motion = read_motion(save("a.csv", {name: 90 + SWAY, "hand_pos_x": 90 + SWAY}), fps=25)
    assert channel(motion, name) == pytest.approx(SWAY, abs=1e-6)
    assert channel(motion, "hand_pos_x") == pytest.approx(90 + SWAY)
    assert [*motion.reading.left_out] == [f"the mean of {name}"]


@pytest.mark.parametrize("name", ["trans", "root_trans", "global_translation", "root_pos"])
def test_a_body_models_root_keeps_its_movement_and_loses_its_place(save, name):
    fields = {"poses": np.zeros((200, 165)), name: SWAY[:, None] + [0, 0.9, 4]}
    assert channel(read_motion(save("a.npz", fields), fps=25), "trans_z") == pytest.approx(SWAY, abs=1e-6)


@pytest.mark.short_training
@pytest.mark.parametrize("sways", [(15, 0.5), (5, 5)])
def test_sway_is_a_leak_and_size_and_place_are_not(save, sways):
    rows = ["recording,speaker,gender,behavior"]
    for number in range(20):
        man, rng = number % 2, np.random.default_rng(number)
        sway = sways[man] * (np.roll(SWAY, rng.integers(50)) + rng.normal(0, 0.2, len(SWAY)))
        save(f"{number}.bvh", standing(sway, size=0.9 + 0.2 * man, place=200 * man))
        rows.append(f"{number},{number},{('female', 'male')[man]},{number}.bvh")
    result = biasaudit.audit(save("manifest.csv", "\n".join(rows)), [], only=["leakage"])
    assert (result.sources[0].verdict == "leak") == (sways[0] != sways[1])
