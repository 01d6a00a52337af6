"""CPU time of `read_motion` on a minute of made-up motion, as a ratio to a library on the same file.

The library parses and stops. `read_motion` also checks the file, converts rotations and resamples.
For SMPL-X, where parsing takes no time, SciPy also resamples the joints.
"""

import json
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.csv
from scipy.spatial.transform import Rotation, Slerp

from biasaudit.motion.formats.bvh import bvh_text
from biasaudit.motion.outputs import from_output
from biasaudit.motion.reading import read_motion
from biasaudit.motion.vocabulary import ARKIT
from studies.record import record

Reader = Callable[[Path], object]


def seconds(read: Reader, path: Path) -> float:
    return min(timeit.repeat(lambda: read(path), timer=time.process_time, number=1, repeat=5))


def parse_csv(path: Path) -> object:
    return pyarrow.csv.read_csv(path, pyarrow.csv.ReadOptions(use_threads=False))


def parse_json(path: Path) -> object:
    return np.array(json.loads(path.read_text())["weightMat"])


def parse_bvh(path: Path) -> object:
    return np.loadtxt(path.read_text().partition("Frame Time")[2].splitlines()[1:])


def resample_joints(path: Path) -> object:
    joints = np.load(path)["poses"].reshape(1800, 55, 3).transpose(1, 0, 2)
    turns = (Slerp(np.arange(1800) / 30, Rotation.from_rotvec(joint)) for joint in joints)
    return [turn(np.arange(1500) / 25).as_matrix() for turn in turns]


def main(folder: Path) -> None:
    rng = np.random.default_rng(0)
    weights = pd.DataFrame(rng.random((3600, 52)).round(6), columns=ARKIT.names)
    poses = rng.normal(0, 0.3, (7200, 165)).astype(np.float32)
    codes = [f"10:00:{n // 60:02}:{n % 60:02}.500" for n in range(3600)]
    weights.assign(time=np.arange(3600) / 60).to_csv(folder / "arkit.csv", index=False)
    weights.assign(Timecode=codes).to_csv(folder / "live-link.csv", index=False)
    content = {"exportFps": 60, "facsNames": ARKIT.names, "weightMat": weights.to_numpy().tolist()}
    (folder / "audio2face.json").write_text(json.dumps(content))
    np.savez(folder / "smplx.npz", poses=poses[:1800], expressions=poses[:1800, :100], mocap_frame_rate=30)
    body = from_output({"poses": poses}, 7200 * 640)
    (folder / "body.bvh").write_text(bvh_text(body.values, body.layout, 120))
    cases: dict[str, tuple[str, Reader, str]] = {
        "arkit.csv": ("ARKit CSV", parse_csv, "PyArrow, only parsing"),
        "live-link.csv": ("Live Link Face CSV", parse_csv, "PyArrow, only parsing"),
        "audio2face.json": ("Audio2Face JSON", parse_json, "`json` and NumPy, only parsing"),
        "body.bvh": ("BVH, 55 joints at 120 fps", parse_bvh, "NumPy, only parsing the frames"),
        "smplx.npz": ("SMPL-X `.npz`", resample_joints, "NumPy and SciPy's `Slerp`"),
    }
    lines = ["| File | CPU time | Ratio | To |", "|---|---|---|---|"]
    for name, (title, parse, library) in cases.items():
        ours, theirs = seconds(read_motion, folder / name), seconds(parse, folder / name)
        lines.append(f"| {title} | {1000 * ours:.0f} ms | {ours / theirs:.1f} | {library} |")
    record("speed_formats", "\n".join(lines))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as place:
        main(Path(place))
