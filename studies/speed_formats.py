"""CPU time of `read_motion` on a minute of made-up motion, as a ratio to a library on the same file.

The library parses and stops. `read_motion` also checks the file, converts rotations and resamples.
For SMPL-X, where parsing takes no time, SciPy also resamples the joints.
BVH is compared only if pybvh is installed.
"""

import json
import tempfile
import time
import timeit
from importlib import util
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.csv
from scipy.spatial.transform import Rotation, Slerp

from biasaudit.motion.formats.bvh import bvh_text
from biasaudit.motion.outputs import from_output
from biasaudit.motion.reading import read_motion
from biasaudit.motion.vocabulary import ARKIT


def seconds(function, *arguments):
    return min(timeit.repeat(lambda: function(*arguments), timer=time.process_time, number=1, repeat=5))


def parse_csv(path):
    return pyarrow.csv.read_csv(path, pyarrow.csv.ReadOptions(use_threads=False))


def resample_joints(path):
    joints = np.load(path)["poses"].reshape(1800, 55, 3).transpose(1, 0, 2)
    turns = (Slerp(np.arange(1800) / 30, Rotation.from_rotvec(joint)) for joint in joints)
    return [turn(np.arange(1500) / 25).as_matrix() for turn in turns]


def main(folder):
    rng = np.random.default_rng(0)
    weights = pd.DataFrame(rng.random((3600, 52)).round(6), columns=ARKIT.names)
    poses = rng.normal(0, 0.3, (7200, 165)).astype(np.float32)
    codes = [f"10:00:{n // 60:02}:{n % 60:02}.500" for n in range(3600)]
    weights.assign(time=np.arange(3600) / 60).to_csv(folder / "arkit.csv", index=False)
    weights.assign(Timecode=codes).to_csv(folder / "live-link.csv", index=False)
    content = {"exportFps": 60, "facsNames": ARKIT.names, "weightMat": weights.to_numpy().tolist()}
    (folder / "audio2face.json").write_text(json.dumps(content))
    np.savez(folder / "smplx.npz", poses=poses[:1800], expressions=poses[:1800, :100], mocap_frame_rate=30)
    parsers = {
        "arkit.csv": parse_csv,
        "live-link.csv": parse_csv,
        "audio2face.json": lambda path: np.array(json.loads(path.read_text())["weightMat"]),
        "smplx.npz": resample_joints,
    }
    if util.find_spec("pybvh"):
        import pybvh

        body = from_output({"poses": poses}, 7200 * 640)
        text = bvh_text(body.values, body.layout, 120)
        (folder / "body.bvh").write_text(text)
        parsers["body.bvh"] = pybvh.read_bvh_file
    for name, parse in parsers.items():
        ours, theirs = seconds(read_motion, folder / name), seconds(parse, folder / name)
        print(f"{name:16} {1000 * ours:5.0f} ms, {ours / theirs:5.1f} times the library")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as place:
        main(Path(place))
