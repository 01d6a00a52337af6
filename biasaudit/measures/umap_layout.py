"""UMAP of plain rows, in a worker process whose compiled code is kept for the whole machine."""

import os
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache, partial
from pathlib import Path

import numpy as np
import platformdirs
from joblib.externals.loky import ProcessPoolExecutor

from biasaudit.core.errors import InputError
from biasaudit.core.processes import stop
from biasaudit.measures import umap_worker

MOST_ROWS = 10_000
FEWEST_FOR_UMAP = 10
IDLE_SECONDS = 600
"""The worker ends after this long without work. It has to outlast the training of a small model."""
LONGEST_SECONDS = 600


def compiled_folder() -> Path:
    """Where UMAP's compiled code is kept. It holds no data, so it does not follow `BIASAUDIT_CACHE`."""
    return platformdirs.user_cache_path("biasaudit") / "compiled"


@cache
def _worker() -> ProcessPoolExecutor:
    """Unlike multiprocessing, loky never imports the user's script or notebook."""
    settings = {"NUMBA_CACHE_DIR": str(compiled_folder()), "NUMBA_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    start = partial(umap_worker.start, os.getpid())
    return ProcessPoolExecutor(1, timeout=IDLE_SECONDS, initializer=start, env=settings)


@contextmanager
def _started(rows: np.ndarray, dimensions: int, seed: int) -> Iterator["Future[np.ndarray]"]:
    """A layout that runs beside the block. If the block fails, the worker ends."""
    worker = _worker()
    job = worker.submit(umap_worker.lay_out, rows, dimensions, seed)
    try:
        yield job
    except BaseException:
        _worker.cache_clear()
        stop(worker, job)
        raise


def umap_ready(wanted: bool = True) -> AbstractContextManager[object]:
    """Compile or load UMAP in the background while the block runs."""
    return _started(np.random.default_rng(0).random((40, 5), np.float32), 3, 0) if wanted else nullcontext()


def embed(rows: np.ndarray, dimensions: int, seed: int) -> np.ndarray:
    """UMAP of `rows` (n, d), as (n, dimensions). Equal rows share a point, and their order does not matter.

    With fewer than `FEWEST_FOR_UMAP` distinct rows, the points are their principal components.
    """
    if len(rows) > MOST_ROWS:
        raise InputError(f"Cannot project {len(rows):,} rows. Take a sample of at most {MOST_ROWS:,}.")
    if not np.isfinite(rows).all():
        raise InputError("Cannot project rows that hold NaN or infinite values.")
    if not len(rows):
        return np.zeros((0, dimensions))
    distinct, position = np.unique(np.asarray(rows, np.float32) + 0.0, axis=0, return_inverse=True)
    centered = distinct - distinct.mean(axis=0)
    centered = np.pad(centered, ((0, 0), (0, max(dimensions - centered.shape[1], 0))))
    if len(distinct) < max(FEWEST_FOR_UMAP, dimensions + 2):
        left, spread, _ = np.linalg.svd(centered, full_matrices=False)
        points = np.pad(left * spread, ((0, 0), (0, dimensions)))[:, :dimensions]
    else:
        try:
            with _started(centered / np.abs(centered).max(), dimensions, seed % 2**32) as job:
                points = job.result(LONGEST_SECONDS)
        except (TimeoutError, BrokenExecutor) as error:
            raise InputError(
                f"UMAP's process ended, or gave no answer in {LONGEST_SECONDS} s. Free some memory, or leave "
                "the projection out: with --only in `report`, and with --no-view in `embeddings`."
            ) from error
    return np.asarray(points[position.ravel()], float)
