"""What poses the player's face and stick figure. It serves for drawing only: no measure sees it."""

import re

import numpy as np

from biasaudit.motion.layout import OPENFACE, Layout
from biasaudit.motion.skeletons import joint_positions
from biasaudit.motion.vocabulary import PYFEAT

FULL = 4.0
"""The intensity of an action unit at a weight of 1."""
TURN = np.radians(25)
"""The figure is seen from this far to one side, so that reaching forward shows."""
_SHAPES = {
    "browInnerUp": "1",
    "browOuterUp*": "2",
    "browDown*": "4",
    "eyeWide*": "5",
    "cheekSquint*": "6",
    "eyeSquint*": "7",
    "noseSneer*": "9",
    "mouthUpperUp*": "10",
    "mouthShrugUpper": "10:.4",
    "mouthSmile*": "12",
    "mouthDimple*": "14",
    "mouthFrown*": "15",
    "mouthShrugLower": "17",
    "jawForward": "17:.5",
    "mouthPucker": "18:1.3",
    "mouthStretch*": "20",
    "mouthFunnel": "18:.7 25",
    "mouthPress*": "23",
    "mouthRollLower": "23:.6",
    "mouthRollUpper": "23:.6",
    "mouthLowerDown*": "25",
    "jawOpen": "25:1.5 26:1.5",
    "mouthClose": "25:-1.5 26:-1",
    "tongueOut": "19 25:.5",
    "cheekPuff": "34",
    "eyeBlink*": "45:.65",
    "mouthLeft": "30",
    "mouthRight": "30:-1",
    "jawLeft": "30",
    "jawRight": "30:-1",
    "jaw_x": "25:4 26:4",
    "AU24": "23",
    "AU28": "23",
    "AU43": "45:.65",
    "viseme_sil viseme_id_0 rhubarb_X polly_sil": "25:0",
    "viseme_PP viseme_id_21 rhubarb_A polly_p polly_B": "23",
    "viseme_FF viseme_id_18 rhubarb_G polly_f": "10:.3 23:.6",
    "viseme_TH viseme_id_17 viseme_id_14 rhubarb_H polly_T polly_l": "19:.6 25 26:.2",
    "viseme_DD viseme_nn viseme_id_19 polly_t": "25:.7 26:.15",
    "viseme_kk viseme_id_20 viseme_id_12 polly_k": "25 26:.3",
    "viseme_CH viseme_id_16 polly_S polly_J": "10:.3 18:.4 25:.6",
    "viseme_SS viseme_id_15 rhubarb_B polly_s": "20:.3 25:.5",
    "viseme_RR viseme_id_13 viseme_id_5 rhubarb_E polly_r": "18:.5 25:.7 26:.2",
    "viseme_aa viseme_id_2 viseme_id_9 viseme_id_11 rhubarb_D polly_a": "25 26:1.3",
    "viseme_E viseme_id_1 viseme_id_4 rhubarb_C polly_@ polly_e polly_E": "20:.2 25 26:.5",
    "viseme_I viseme_id_6 polly_i": "20:.6 25 26:.15",
    "viseme_O viseme_id_3 viseme_id_8 viseme_id_10 polly_o polly_O": "18:.7 25 26:.8",
    "viseme_U viseme_id_7 rhubarb_F polly_u": "18:1.3 25:.6",
}
"""The action units that each channel moves, as NUMBER or NUMBER:GAIN. `*` is Left or Right."""


def _controls() -> dict[str, dict[str, float]]:
    """How far each channel, at 1, moves the controls of face.js. `_side` is the left's excess."""
    controls = {name: {name: 1.0} for name in OPENFACE.names}
    controls |= {name: {f"{name}_r": FULL} for name in PYFEAT.names if f"{name}_r" in OPENFACE}
    for names, units in _SHAPES.items():
        pairs = (each.partition(":") for each in units.split())
        gains = {f"AU{int(number):02}": FULL * float(gain or 1) for number, _, gain in pairs}
        for name in names.split():
            for side, sign in {"Left": 1, "Right": -1}.items() if "*" in name else [("", 0)]:
                both = {f"{unit}_r": gain / (1 + abs(sign)) for unit, gain in gains.items()}
                sided = {f"{unit}_side": sign * gain / 2 for unit, gain in gains.items() if sign}
                controls[name.replace("*", side)] = both | sided
    for side, sign in {"Left": 1, "Right": -1}.items():
        looks = {"Out": ("x", sign), "In": ("x", -sign), "Down": ("y", 1), "Up": ("y", -1)}
        controls |= {f"eyeLook{way}{side}": {f"look_{on}": 0.25 * to} for way, (on, to) in looks.items()}
        eye = side.lower()
        controls |= {f"{eye}{axis}": {"look_x": 0.5} for axis in ("EyeYaw", "_eye_y")}
        controls |= {f"{eye}{axis}": {"look_y": 0.5} for axis in ("EyePitch", "_eye_x")}
    for axis, name, sign in (("x", "headPitch", 1), ("y", "headYaw", -1), ("z", "headRoll", -1)):
        controls |= {each: {f"pose_R{axis}": sign} for each in (name, f"head_{axis}", f"neck_{axis}")}
    return controls | {"gaze_yaw": {"gaze_angle_x": 1}, "gaze_pitch": {"gaze_angle_y": 1}}


CONTROLS = _controls()


def face_channels(layout: Layout) -> list[str]:
    """The channels of an `angle_layout` that the face shows. A name alone does not make a channel known."""
    return [each.name for each in layout.channels if each.name in CONTROLS and each.words]


def face_controls(values: np.ndarray, layout: Layout) -> dict[str, np.ndarray]:
    """The series that pose the face, from frames in an `angle_layout`."""
    series: dict[str, np.ndarray] = {}
    for name in face_channels(layout):
        for control, gain in CONTROLS[name].items():
            series[control] = series.get(control, 0) + gain * values[:, layout.index(name)]
    return series


def figure_points(values: np.ndarray, layout: Layout) -> np.ndarray:
    """The skeleton's points on the page, (frames, points, 2), in metres with y up.

    Files differ in which axis is up and which way people face, so the view is set by the mean pose.
    """
    points = joint_positions(values, layout)
    names = [joint.name.rpartition(":")[2] for joint in layout.skeleton]

    def toward(pattern: str) -> np.ndarray:
        chosen = [bool(re.search(pattern, name)) for name in names]
        return np.asarray(points[:, chosen].sum(axis=(0, 1)) / max(sum(chosen) * len(points), 1))

    up = _nearest_axis(toward("(?i)head|neck") + np.array([0, 1e-3, 0]))
    left = toward(r"(?i:left|^l_|[._]l$)|^L[A-Z]") - toward(r"(?i:right|^r_|[._]r$)|^R[A-Z]")
    left = _nearest_axis((left + np.array([2e-3, 0, 1e-3])) * (up == 0))
    return np.asarray(points @ np.array([np.cos(TURN) * left + np.sin(TURN) * np.cross(left, up), up]).T)


def _nearest_axis(vector: np.ndarray) -> np.ndarray:
    return np.asarray(np.sign(vector) * np.eye(3)[np.abs(vector).argmax()])
