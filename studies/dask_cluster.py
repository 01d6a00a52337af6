"""Read a simulated corpus on a local Dask cluster, and check that it equals the one read in this process.

python -m studies.dask_cluster
"""

import os
import tempfile
from pathlib import Path
from typing import Any

import joblib
from distributed import Client, LocalCluster

from biasaudit.core import cache
from biasaudit.corpus.manifest import read_manifest
from biasaudit.corpus.simulate import simulate


def tasks_done(dask_worker: Any) -> int:
    return dask_worker.state.executed_count


def main() -> None:
    with tempfile.TemporaryDirectory() as place:
        folder = Path(place)
        manifest = simulate(folder / "corpus", speakers=12, clips=4, seconds=8)
        os.environ["BIASAUDIT_CACHE"] = str(folder / "cluster-cache")
        with (
            LocalCluster(
                n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
            ) as cluster,
            Client(cluster) as client,
            joblib.parallel_config(backend="dask"),
        ):
            spread = read_manifest(manifest)
            tasks = sorted(client.run(tasks_done).values())
        cached = cache.usage()["tracks"][0]
        os.environ["BIASAUDIT_CACHE"] = str(folder / "local-cache")
        same = read_manifest(manifest).digest == spread.digest
    print("| Recordings | Tasks run by each worker | Tracks that the workers cached | Same corpus |")
    print("|---|---|---|---|")
    print(f"| {len(spread.recordings)} | {tasks} | {cached} | {'yes' if same else 'no'} |")
    raise SystemExit(not (same and sum(tasks)))


if __name__ == "__main__":
    main()
