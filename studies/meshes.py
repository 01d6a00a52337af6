"""Time and memory of an audit of meshes, against reading them once and against an audit of 52 channels.

The corpus is simulated: 100 speakers of 60 s at 30 fps, each with a face of their own of 5,023 vertices that
moves in 64 patterns. In one group, 20 vertices are held 0.2 mm higher. The files take 11 GB in the system's
temporary folder, and are deleted at the end. Each audit runs by itself, with an empty cache.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from studies.record import record
from tests.motion.made_up_meshes import BROW, face, moving, nearest, patterns, waves

SPEAKERS, FRAMES, VERTICES = 100, 1800, 5023
READ_ONCE = "import sys, pathlib, numpy\nfor path in pathlib.Path(sys.argv[1]).iterdir(): numpy.load(path)"


def write_corpora(folder: Path, speakers: int = SPEAKERS, length: int = FRAMES) -> None:
    moves, names = patterns(VERTICES, 63), [f"{number}.npy" for number in range(speakers)]
    for kind in ("mesh", "arkit", "faces"):
        (folder / kind).mkdir()
    for number, name in enumerate(names):
        rng, own = np.random.default_rng(number), face(VERTICES, shape=number)
        frames = moving(own, moves, rng, length)
        frames[:, nearest(BROW, 20), 1] += number % 2 * 2e-4
        weights = 0.5 + 0.1 * waves(rng, length, 52)
        weights[:, 0] += number % 2 * 0.2
        for kind, values in {"mesh": frames, "arkit": weights, "faces": own}.items():
            np.save(folder / kind / name, values)
    rows = pd.DataFrame(
        {"recording": names, "speaker": names, "gender": ["female", "male"] * (speakers // 2)}
    )
    rows.assign(behavior="arkit/" + rows.speaker).to_csv(folder / "arkit.csv", index=False)
    rows.assign(behavior="mesh/" + rows.speaker, neutral_face="faces/" + rows.speaker).to_csv(
        folder / "mesh.csv", index=False
    )


def measure(arguments: list[str], cache: Path) -> tuple[float, float]:
    """The CPU seconds and the peak memory in GB of a Python process."""
    process = subprocess.Popen([sys.executable, *arguments], env=os.environ | {"BIASAUDIT_CACHE": str(cache)})
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{arguments} failed.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


def main(folder: Path) -> None:
    write_corpora(folder)
    seconds, memory = measure(["-c", READ_ONCE, str(folder / "mesh")], folder)
    lines = ["| Step | CPU time | Peak memory | Cache | Channels | Verdict |", "|---|---|---|---|---|---|"]
    lines.append(f"| Reading the meshes once | {seconds:.0f} s | {memory:.1f} GB | | | |")
    times = [seconds]
    for layout, step in {"arkit": "An audit of 52 blendshapes", "mesh": "An audit of the meshes"}.items():
        out, cache = folder / f"{layout}-report", folder / f"{layout}-cache"
        command = ["-m", "biasaudit", "report", "--corpus", str(folder / f"{layout}.csv"), "--out", str(out)]
        seconds, memory = measure([*command, "--layout", layout, "--fps", "30", "--only", "leakage"], cache)
        (source,) = json.loads((out / "audit.json").read_text())["sources"]
        kept = sum(path.stat().st_size for path in cache.rglob("*")) / 1e6
        cells = [step, f"{seconds:.0f} s", f"{memory:.1f} GB", f"{kept:.0f} MB", len(source["channels"])]
        lines.append(f"| {' | '.join(map(str, cells))} | `{source['verdict']}` |")
        times.append(seconds)
    lines.append(f"| The last, over the sum of the first two | {times[2] / sum(times[:2]):.1f} | | | | |")
    record("meshes", "\n".join(lines))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as place:
        main(Path(place))
