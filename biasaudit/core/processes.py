"""Worker processes that never outlive the command that started them."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import Any

SECONDS_BETWEEN_LOOKS = 0.25
SECONDS_TO_START = 5


def end_with(owner: int) -> None:
    """Make a local worker end when the process `owner` does. After a kill, joblib would leave it running."""
    import psutil

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(owner)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(SECONDS_BETWEEN_LOOKS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def stop(worker: Any, job: "Future[Any]") -> None:
    """Kill a loky executor. Its own thread dies of a KeyError if it has not yet handed the job on."""
    deadline = time.monotonic() + SECONDS_TO_START
    while not (job.running() or job.done()) and time.monotonic() < deadline:
        time.sleep(0.01)
    worker.shutdown(kill_workers=True)


@contextmanager
def meanwhile(fill_cache: Callable[[], object]) -> Iterator[None]:
    """Do later work early, on a core that the block leaves idle.

    It is stopped when the block ends. What it has not done by then, or has failed at, is done in its turn.
    """
    import joblib
    from joblib.externals.loky import ProcessPoolExecutor

    if joblib.cpu_count() == 1:
        yield
        return
    alone = {"LOKY_MAX_CPU_COUNT": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    worker = ProcessPoolExecutor(1, initializer=end_with, initargs=(os.getpid(),), env=alone)
    job = worker.submit(fill_cache)
    try:
        yield
    finally:
        stop(worker, job)
