"""Read and animate a simulated corpus on a local Dask cluster, and hold both against this process's own.

python -m studies.dask_cluster
"""

import os
import shlex
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import joblib
from distributed import Client, LocalCluster

from biasaudit.corpus.manifest import read_manifest
from biasaudit.corpus.simulate import simulate
from biasaudit.generators.loader import load
from biasaudit.generators.source import RunOptions
from studies.record import ROOT, record, table

LIPS = f"command:{shlex.join([sys.executable, str(ROOT / 'examples/lips.py')])} {{audio}} {{out}}"


def tasks_done(dask_worker: Any) -> int:
    return dask_worker.state.executed_count


def steps(manifest: Path, jobs: int) -> Iterator[str]:
    """The hash of the corpus once it is read, and then that of a program's motion for it."""
    corpus = read_manifest(manifest)
    yield corpus.digest
    yield load(LIPS).output(corpus, corpus.recordings, RunOptions(jobs=jobs)).digest


def main() -> None:
    with tempfile.TemporaryDirectory() as place:
        folder, rows = Path(place), []
        manifest = simulate(folder / "corpus", speakers=12, clips=4, seconds=8)
        os.environ["BIASAUDIT_CACHE"] = str(folder / "local-cache")
        alone = list(steps(manifest, jobs=1))
        os.environ["BIASAUDIT_CACHE"] = str(folder / "cluster-cache")
        with (
            LocalCluster(
                n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
            ) as cluster,
            Client(cluster) as client,
            joblib.parallel_config(backend="dask"),
        ):
            before: Counter[str] = Counter()
            for name, own, spread in zip(
                ("Reading", "Animating"), alone, steps(manifest, jobs=2), strict=True
            ):
                done = Counter(client.run(tasks_done))
                rows.append([name, len(done - before), "yes" if own == spread else "no"])
                before = done
    record("dask_cluster", table(["48 simulated recordings", "Workers that took part", "Same result"], rows))
    raise SystemExit(not all(workers and same == "yes" for _, workers, same in rows))


if __name__ == "__main__":
    main()
