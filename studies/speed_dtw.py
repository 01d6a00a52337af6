"""Time the DTW of as many window pairs as the paper compares, against dtaidistance and tslearn.

Run: python -m studies.speed_dtw. The windows are random walks; DTW's cost does not depend on the values.
The baselines are timed on a share of the pairs, and their time is scaled up.
"""

import time
from collections.abc import Callable
from functools import partial

import joblib
import numpy as np
from dtaidistance import dtw as dtaidistance
from threadpoolctl import threadpool_limits
from tslearn.metrics import cdist_dtw

from biasaudit.measures.dtw import cross_distances
from studies.record import record, table

WINDOWS, FRAMES, CHANNELS = 429, 100, 28
"""All pairs of these are about as many as the paper's 267 women by 344 men."""


def timed(work: Callable[[], np.ndarray]) -> tuple[float, np.ndarray]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def main() -> None:
    rng = np.random.default_rng(0)
    series = rng.normal(size=(WINDOWS, FRAMES, CHANNELS)).cumsum(axis=1).astype(np.float32)

    def ours(threads: int, n: int) -> np.ndarray:
        return cross_distances(series[:n], np.full(n, FRAMES), threads=threads)

    def with_dtaidistance(threads: int, n: int) -> np.ndarray:
        with threadpool_limits(threads):
            return dtaidistance.distance_matrix_fast(series[:n, :, 0].astype(float), parallel=threads > 1)

    def with_tslearn(threads: int, n: int) -> np.ndarray:
        return cdist_dtw(series[:n, :, :1].astype(float), n_jobs=threads)

    rows = []
    for threads in sorted({1, joblib.cpu_count()}):
        for method in (ours, with_dtaidistance, with_tslearn):
            method(threads, 2)
        (mine, found), (first, a), (second, b) = (
            timed(partial(method, threads, WINDOWS)) for method in (ours, with_dtaidistance, with_tslearn)
        )
        first, second = first * CHANNELS, second * CHANNELS
        pairs = np.triu_indices(WINDOWS, 1)
        error = max(np.abs(found[0][pairs] / reference[pairs] - 1).max() for reference in (a, b))
        times = (f"{each:.1f} s" for each in (first, second, mine))
        rows.append([threads, *times, f"{min(first, second) / mine:.0f}", f"{error:.0e}"])
    head = "Threads", "dtaidistance", "tslearn", "biasaudit", "Times as fast", "Largest relative difference"
    record("speed_dtw", table(head, rows))


if __name__ == "__main__":
    main()
