"""Each format's traps, on made-up files."""

import json
import pickle

import numpy as np
import pytest

from biasaudit.core.errors import InputError
from biasaudit.motion.layout import OPENFACE
from biasaudit.motion.reading import motion_files, read_motion
from biasaudit.motion.vocabulary import ARKIT, AZURE_ORDER, OCULUS, PYFEAT, RHUBARB
from tests.motion.made_up import bvh, channel, joint, ramps

SECOND = np.arange(25) / 25


@pytest.mark.parametrize(
    ("layout", "width", "jaw"),
    [
        ("arkit", 52, 17),
        ("arkit", 55, 17),
        ("arkit-alphabetical", 52, 24),
        ("arkit-alphabetical", 51, 24),
        ("mediapipe", 52, 25),
    ],
)
def test_a_bare_array_is_read_in_the_order_given(save, layout, width, jaw):
    motion = read_motion(save("a.npy", ramps(30, width, 30)), layout=layout, fps=30)
    assert channel(motion, "jawOpen") == pytest.approx((jaw + SECOND) / 100)
    assert len(motion.layout) == width


@pytest.mark.parametrize("name", ["a.npy", "a.npz", "a.json", "a.csv"])
def test_the_order_and_the_rate_of_a_bare_array_are_never_guessed(save, name):
    values = ramps(25, 52, 25)
    path = save(name, {"arr_0": values} if name == "a.npz" else values)
    with pytest.raises(InputError, match=r"--layout: arkit \(.*arkit-alphabetical \(.*mediapipe \("):
        read_motion(path, fps=25)
    with pytest.raises(InputError, match=r"at 25 fps.*--fps"):
        read_motion(path, layout="arkit", seconds=1, generated=True)
    assert channel(read_motion(path, layout="arkit", fps=25), "jawOpen")[0] == pytest.approx(0.17)


@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
def test_numbers_without_a_header_keep_their_first_row(save, separator):
    text = "\n".join(separator.join(f"{x:.4f}" for x in row) for row in ramps(5, 15, 25))
    motion = read_motion(
        save("a.txt", text.replace(".", ",") if separator == ";" else text), layout="oculus", fps=25
    )
    assert motion.values == pytest.approx(ramps(5, 15, 25))


@pytest.mark.parametrize(
    "spell",
    [
        str.upper,
        lambda name: f"blendShapes.{name[0].upper()}{name[1:]}",
        lambda name: (
            name
            if name[:-4] in ("jaw", "mouth") or name[:-5] in ("jaw", "mouth")
            else name.replace("Left", "_L").replace("Right", "_R")
        ),
    ],
)
def test_blendshapes_are_matched_by_name_in_any_order(save, spell):
    columns = dict(reversed(list(zip(map(spell, ARKIT.names), ramps(25, 52, 25).T, strict=True))))
    motion = read_motion(save("a.csv", {"timeCode": SECOND, **columns}), layout="mediapipe")
    assert motion.layout == ARKIT
    assert motion.values == pytest.approx(ramps(25, 52, 25))
    assert motion.layout["mouthPucker"].label == "mouthPucker, pout"


@pytest.mark.parametrize(
    ("base", "step", "numbered"), [(60, 2, False), (60, 1, False), (24, 1, False), (30, 1, True)]
)
def test_a_timecode_gives_the_rate_across_midnight_and_a_dropped_frame(save, base, step, numbered):
    ticks = np.delete(np.arange(0, 3 * base, step), 9)
    codes = []
    for tick in ticks.tolist():
        whole, frame = divmod(86_398 * base + 6 + tick, base)
        fraction = (990 + tick) % 1000 if numbered else 97
        codes.append(
            f"{whole // 3600 % 24:02}:{whole // 60 % 60:02}:{whole % 60:02}:{frame:02}.{fraction:03}"
        )
    motion = read_motion(
        save("a.csv", {"Timecode": codes, "BlendshapeCount": 61, "JawOpen": ticks / base / 3})
    )
    assert motion.reading.rate == pytest.approx(base / step)
    assert motion.layout.names == ("jawOpen",)
    assert channel(motion, "jawOpen")[:70] == pytest.approx(np.arange(70) / 75, abs=1e-6)


def test_the_json_of_audio2face_azure_and_beat_agree(save):
    values = ramps(60, 55, 60)
    chunks = [{"FrameIndex": start, "BlendShapes": values[start:stop]} for start, stop in ((17, 60), (0, 17))]
    contents = [
        {
            "exportFps": 60,
            "trackPath": "C:/Users/a/a.wav",
            "numPoses": 55,
            "facsNames": AZURE_ORDER,
            "weightMat": values,
        },
        chunks,
        "\n".join(json.dumps(chunk, default=np.ndarray.tolist) for chunk in chunks),
        [
            {"time": n / 60, "blendshapes": dict(zip(AZURE_ORDER, row, strict=True))}
            for n, row in enumerate(values)
        ],
        {
            "names": AZURE_ORDER,
            "frames": [{"weights": row, "time": n / 60, "rotation": []} for n, row in enumerate(values)],
        },
    ]
    for content in contents:
        motion = read_motion(save("a.json", content))
        assert (motion.layout.names, motion.reading.left_out) == (AZURE_ORDER, {})
        assert motion.values == pytest.approx(ramps(25, 55, 25))


def test_mediapipe_results_give_blendshapes_and_the_head_without_its_place(save):
    matrix = [
        [1, 0, 0, 3],
        [0, np.cos(0.2), -np.sin(0.2), 4],
        [0, np.sin(0.2), np.cos(0.2), -50],
        [0, 0, 0, 1],
    ]
    face = {
        "face_blendshapes": [[{"category_name": "jawOpen", "score": 0.3}]],
        "face_landmarks": [[{"x": 0.1, "y": 0.2, "z": 0}]],
        "facial_transformation_matrixes": [matrix],
    }
    frames = [{"timestamp_ms": 40 * n} | (face if n < 5 else {key: [] for key in face}) for n in range(25)]
    motion = read_motion(save("a.json", frames))
    assert motion.valid.tolist() == [True] * 5 + [False] * 20
    assert joint(motion, "head")[0].as_rotvec() == pytest.approx([0.2, 0, 0])
    assert (len(motion.layout), [*motion.reading.left_out]) == (
        7,
        ["face_landmarks", "the matrix's translation"],
    )


def test_the_body_leaves_no_trace_in_smplx(save):
    def read(size):
        fields = {
            "poses": ramps(300, 165, 30),
            "expressions": ramps(300, 100, 30),
            "trans": ramps(300, 3, 30) + size,
        }
        body = {"betas": np.full(300, size), "gender": np.array({"pickled": size}), "model": "smplx2020"}
        return read_motion(save("a.npz", fields | body | {"mocap_frame_rate": 30}))

    short, tall = read(0.8), read(1.1)
    assert short.values == pytest.approx(tall.values, abs=1e-6)
    assert [*short.reading.left_out] == ["betas", "gender", "the mean of trans"]
    assert joint(short, "jaw")[0].as_rotvec() == pytest.approx([0.66, 0.67, 0.68])
    assert np.ptp(channel(short, "trans_y")) == pytest.approx(249 / 2500)
    assert (short.layout.mouth, len(short.layout.of_part("hands"))) == (("jaw_r21",), 32 * 6)


def test_flame_is_the_same_from_a_npz_a_csv_an_array_and_frame_folders(save, tmp_path):
    fields = {"exp": ramps(3, 50, 25), "pose": ramps(3, 6, 25), "shape": ramps(3, 100, 25)}
    for frame in range(3):
        for name, values in (fields | {"tex": fields["exp"]}).items():
            save(f"take/{frame + 1:06}_000/{name}.npy", values[frame])
    table = {f"{name}_{n}": column for name, values in fields.items() for n, column in enumerate(values.T)}
    first = read_motion(save("a.npz", fields), fps=25)
    assert (first.layout.name, len(first.layout), [*first.reading.left_out]) == ("flame", 62, ["shape"])
    for path in (
        tmp_path / "take",
        save("a.csv", table),
        save("a.npy", np.hstack([fields["exp"], fields["pose"]])),
    ):
        other = read_motion(path, fps=25, layout="flame")
        assert other.layout == first.layout
        assert other.values == pytest.approx(first.values)


def test_the_fields_of_show_are_read_once_they_are_out_of_the_pickle(save):
    fields = {
        "expression": ramps(30, 100, 30),
        "jaw_pose": ramps(30, 3, 30),
        "body_pose_axis": ramps(30, 63, 30).reshape(30, 21, 3),
        "global_orient": ramps(30, 3, 30)[:, None],
        "left_hand_pose": ramps(30, 12, 30),
        "betas": np.ones((1, 300)),
    }
    motion = read_motion(save("a.npz", fields), fps=30)
    assert (motion.layout.name, len(motion.layout)) == ("smplx", 23 * 6 + 112)
    assert joint(motion, "head")[0].as_rotvec() == pytest.approx([0.42, 0.43, 0.44])


def test_the_body_leaves_no_trace_in_bvh(save):
    short, tall = (
        read_motion(save("a.bvh", bvh(ramps(120, 3, 1) * 50, scale=scale))) for scale in (0.9, 1.15)
    )
    assert short.layout.model_dump() == tall.layout.model_dump()
    assert (short.values == tall.values).all()
    assert (short.reading.rate, [*short.reading.left_out]) == (120, ["OFFSET", "the mean positions"])


@pytest.mark.parametrize(("extra", "pitch"), [({}, np.radians(0.5)), ({"gaze_pitch": 0.1}, 0.5)])
def test_the_columns_of_pyfeat_tell_degrees_from_radians(save, extra, pitch):
    units = dict.fromkeys(PYFEAT.names, 0.4) | {"AU07": [0, 1] * 5}
    body = {"FaceRectX": 9, "x_0": 1, "x_1": 1, "x_2": 1, "Identity": "Person_0", "X": 2, "happiness": 1}
    table = (
        body | units | extra | {"Pitch": 0.5, "Roll": 0, "Yaw": 0, "input": "a.mp4", "frame": range(0, 20, 2)}
    )
    motion = read_motion(save("a.csv", table), fps=30)
    assert motion.layout.names[:20] == PYFEAT.names
    assert channel(motion, "headPitch") == pytest.approx(pitch)
    assert {*channel(motion, "AU07")} == {0, 1}
    assert (motion.reading.rate, motion.reading.interpolated) == (pytest.approx(15), 0)
    assert [*motion.reading.left_out] == ["FaceRectX", "x_*", "Identity", "X", "happiness"]


def test_openface_3_is_timed_by_its_frames_and_not_by_the_wall_clock(save):
    units = [json.dumps([[n / 10] * 8]) for n in range(5)]
    table = {
        "timestamp": 1.7e9,
        "frame_index": range(5),
        "landmarks": "[[1, 2]]",
        "action_units": [*units[:2], "", *units[3:]],
    }
    motion = read_motion(save("a.csv", table), fps=25)
    assert channel(motion, "AU12") == pytest.approx([0, 0.1, 0.2, 0.3, 0.4])
    assert (motion.reading.failed, [*motion.reading.left_out]) == (1, ["landmarks"])


def test_a_file_of_openface_keeps_to_its_channels_and_drops_failed_frames(save):
    table = {"timestamp": SECOND, "success": [1, 0] + [1] * 23, "pose_Tz": 500, "AU12_c": 1, "age": 30}
    motion = read_motion(
        save("a.csv", table | dict.fromkeys(OPENFACE.names, np.where(np.arange(25) == 1, 9, 0.5)))
    )
    assert motion.layout == OPENFACE
    assert (motion.values == 0.5).all()
    assert [*motion.reading.left_out] == ["pose_Tz", "AU12_c", "age"]


@pytest.mark.parametrize(("first", "shape", "absent"), [(0.04, "aa", 0), (1.2, "aa", 30), (1.2, "sil", 0)])
def test_a_late_first_cue_does_not_fill_the_time_before_it(save, first, shape, absent):
    motion = read_motion(save("a.csv", {"start": [first, 1.6], "end": [1.6, 2], "viseme": [shape, "PP"]}))
    assert motion.valid.tolist() == [False] * absent + [True] * (50 - absent)
    assert motion.values[:, motion.layout.index(f"viseme_{shape}")].sum() == 40 - absent


def test_cues_become_one_shape_a_frame(save):
    cues = [(0, 0.05, "X"), (0.05, 0.12, "D"), (0.12, 0.2, "A")]
    records = [dict(zip(("start", "end", "value"), cue, strict=True)) for cue in cues]
    tsv = save("a.tsv", "0.00\tX\n0.05\tD\n0.12\tA\n0.20\tX\n")
    for path in (tsv, save("a.json", {"metadata": {"soundFile": "/home/a.wav"}, "mouthCues": records})):
        motion = read_motion(path)
        assert (motion.layout, motion.reading.left_out) == (RHUBARB, {})
        assert motion.values.tolist() == np.eye(9)[[8, 8, 3, 0, 0]].tolist()


def test_the_viseme_ids_of_azure_are_in_ticks_and_its_last_silence_lasts(save):
    events = [
        {"AudioOffset": ticks, "VisemeId": shape} for ticks, shape in ((0, 0), (500_000, 21), (1_200_000, 0))
    ]
    motion = read_motion(save("a.json", events), seconds=2)
    assert motion.values.argmax(axis=1).tolist() == [0, 0, 21] + [0] * 47
    assert motion.valid.all()


def test_one_viseme_a_frame_is_never_blended(save):
    shapes, time = np.arange(60) % 15, np.arange(60) / 60
    names = np.array(
        ["sil", "PP", "FF", "TH", "DD", "kk", "CH", "SS", "nn", "RR", "aa", "E", "ih", "oh", "ou"]
    )
    for table in ({"viseme": names[shapes]}, dict(zip(names, np.eye(15)[shapes].T, strict=True))):
        motion = read_motion(save("a.csv", {"time": time.round(6), **table}))
        assert motion.layout == OCULUS
        assert motion.values.tolist() == np.eye(15)[shapes[np.arange(25) * 60 // 25]].tolist()


class Trap:
    def __reduce__(self):
        return pytest.fail, ("A pickle was loaded.",)


@pytest.mark.parametrize("name", ["a.pkl", "a.pt", "renamed.npy", "object.npy", "object.npz"])
def test_a_pickle_is_refused_unopened_with_the_way_to_convert_it(save, tmp_path, name):
    if name.startswith("object"):
        save(name, {"poses": np.array([Trap()])} if name.endswith("z") else np.array([Trap()]))
    else:
        (tmp_path / name).write_bytes(pickle.dumps(Trap()))
    with pytest.raises(InputError, match=r"pickle.*np\.savez"):
        read_motion(tmp_path / name, fps=25, layout="arkit")


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("a.npy", np.zeros((2, 5023, 3), "f2"), "--layout mesh"),
        ("a.npz", {"vertices": np.zeros((2, 9, 3))}, "--layout mesh"),
        ("a.obj", "v 0 0 0", "--layout mesh"),
        ("a.npy", np.zeros((52, 30)), "Transpose"),
        ("a.npy", "", "not a readable NumPy file"),
        ("a.npz", "PK\x03\x04 cut", "not a readable NumPy file"),
        ("a.npz", {"poses": np.zeros((5, 72))}, "fits neither SMPL-X"),
        ("a.npz", {"exp": np.zeros((5, 50)), "pose": np.zeros((4, 6))}, "exp 5, pose 4"),
        ("a.json", '{"names": ', "not JSON.*line 1"),
        ("a.json", "[]", "no frames"),
        ("a.json", "null", "no frames"),
        ("a.json", {"names": ["a", "b"], "weights": [[1, 2], [1]]}, "differ in length"),
        ("a.json", {"names": ["a", "b"], "weightMat": [[1, 2, 3], [1, 2, 3]]}, "rows of 3 values"),
        ("a.json", [{"FrameIndex": 0, "BlendShapes": [[1, 2]]}], "chunk 1"),
        ("a.csv", "", "empty"),
        ("a.csv", "time,jawOpen\n", "no frames"),
        ("a.csv", "time,jawOpen\n0,0.1\n0.04,wide\n", "line 3: jawOpen is 'wide'"),
        ("a.csv", "time,eyeBlinkLeft,eyeBlink_L\n0,0,0\n", "more than one column for eyeBlinkLeft"),
        ("a.csv", "time,viseme\n0,3\n0.04,4\n", "number their visemes differently"),
        ("a.csv", "time,note\n0,hello\n", "holds no motion. Left out note"),
        ("a.tsv", "0.00\tX\n0.30\tQ\n0.40\tX\n", "neither Rhubarb's"),
        ("a.tsv", "0.30\tX\n0.10\tA\n0.40\tX\n", "Times must rise"),
        ("a.bvh", bvh(np.zeros((3, 3))).replace("Frames: 3", "Frames: 4"), "declares 4 frames and holds 3"),
        ("a.bvh", bvh(np.zeros((3, 3))).replace("CHANNELS 6", "CHANNELS 5"), "line 5"),
        ("a.bvh", bvh(np.zeros((3, 3))).replace("0.008333", "0"), "unreadable frames"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_its_remedy(save, name, content, advice):
    with pytest.raises(InputError, match=f"{name}.*{advice}"):
        read_motion(save(name, content), fps=25, layout="arkit")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "flap;wag\n0,5;1,5\n0,25;2,5\n"),
        ("a.csv", "My take\n\nwag,flap,\n1.5,0.5,\n,,\n2.5,0.25,\n"),
        ("a.csv", "My take\n0.5,1.5,\n0.25,2.5,\n"),
        ("a.csv", ",0,1\n0,0.5,1.5\n1,0.25,2.5\n"),
        ("a.json", '[{"flap": "0.5", "wag": "1.5"}, {"wag": "2.5", "flap": "0.25"}]'),
    ],
)
def test_channels_of_any_name_are_read_as_people_save_them(save, name, text):
    channels = None if "wag" in text else ["flap", "wag"]
    motion = read_motion(save(name, text), fps=25, channels=channels)
    assert (motion.layout.names, motion.values.tolist()) == (("flap", "wag"), [[0.5, 1.5], [0.25, 2.5]])


def test_a_given_rate_serves_only_a_file_that_needs_it(save):
    path = save("a.csv", {"time": np.arange(60) / 30, "jawOpen": 0.5})
    assert read_motion(path, fps=60).reading.rate == pytest.approx(30)
    assert (
        read_motion(path, fps=60, seconds=1).reading.rate
        == read_motion(path, force_fps=60).reading.rate
        == 60
    )
    with pytest.raises(InputError, match="would fit at 60 fps"):
        read_motion(path, seconds=1)


def test_a_folder_is_listed_by_recording(save, tmp_path):
    names = ["a.csv", "a.json", "b/c.bvh", "b/c.txt", "d/20250101_120000_1/animation_frames.csv"]
    names += [
        "d/20250101_120000_1/a2f_input_emotions.csv",
        "e/000001_000/exp.npy",
        "source.json",
        "._f.csv",
        "g.wav",
    ]
    for name in names:
        save(name, "time,jawOpen\n0,0.5\n")
    files, unread = motion_files(tmp_path)
    assert {name: path.name for name, path in files.items()} == {
        "a": "a.csv",
        "b/c": "c.bvh",
        "d": "20250101_120000_1",
        "e": "e",
    }
    assert [path.name for path in unread] == ["a.json", "c.txt"]
    assert read_motion(files["d"]).layout.names == ("jawOpen",)
    save("b/c.npz", "")
    with pytest.raises(InputError, match="two files for the recording b/c"):
        motion_files(tmp_path)


def test_one_bad_cell_does_not_turn_a_channel_into_text(save):
    content = {"fps": 25, "wag": [0.5] * 25, "nod": ["n/a"] + ["0.5"] * 24}
    motion = read_motion(save("a.json", content))
    assert (motion.channels, motion.reading.failed) == (("nod", "wag"), 1)
    with pytest.raises(InputError, match=r"`nod`.*'high' is not a number"):
        read_motion(save("a.json", content | {"nod": ["high"] + [0.5] * 24}))


def test_rounding_errors_say_nothing_of_the_place_or_of_how_a_pose_was_written(save):
    for height in (0.9137, 1.0731):
        take = {"poses": np.zeros((60, 165)), "trans": np.full((60, 3), height), "fps": 30}
        assert not channel(read_motion(save("a.npz", take)), "trans_y").any()
    left, right = (read_motion(save("a.bvh", bvh(np.tile([0, 0, y], (120, 1))))) for y in (180, -180))
    assert left.values.tobytes() == right.values.tobytes()


def test_a_joint_that_slides_is_audited_whatever_the_build(save):
    def read(scale):
        header, time, rows = bvh(np.zeros((25, 3)), fps=25, scale=scale).partition("0.040000\n")
        values = np.loadtxt(rows.splitlines())
        values[:, [1, 7]] += scale * SECOND[:, None]
        return read_motion(
            save("a.bvh", header + time + "\n".join(" ".join(map(str, row)) for row in values))
        )

    limb = np.hypot(18, 2) + 27
    assert channel(read(1), "Left Arm_yposition") == pytest.approx((SECOND - 0.48) / limb, abs=1e-6)
    assert read(1.1).values == pytest.approx(read(1).values, abs=1e-4)
    assert len(read(1).layout) == 12 + 3 + 3


def test_a_name_alone_does_not_make_a_channel_a_counter_or_a_body(save):
    wave = np.sin(9 * SECOND)
    columns = {"time": SECOND, "index": wave, "beta": wave, "row": np.arange(25), "id": np.arange(25) % 3}
    motion = read_motion(save("a.csv", columns), generated=True)
    assert motion.channels == ("beta", "index")
    assert ({*motion.reading.left_out}, [*motion.reading.unread]) == ({"row", "id"}, ["id"])


def test_a_takes_own_length_is_no_unread_output(save):
    take = {"poses": np.zeros((60, 165)), "fps": 30, "mocap_time_length": 2.0, "n_frames": 60}
    assert not read_motion(save("a.npz", take), generated=True).reading.unread


@pytest.mark.parametrize(("count", "audited"), [(2, 7), (10, 1)])
def test_a_rigs_few_numbered_controls_are_not_taken_for_landmarks(save, count, audited):
    columns = {f"{stem}{n}": SECOND for stem in ("x", "y", "shape") for n in range(1, count + 1)}
    assert (
        len(read_motion(save("a.csv", {"time": SECOND, "jawOpen": SECOND} | columns), generated=True).layout)
        == audited
    )
