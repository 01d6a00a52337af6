"""Runs of one generator side by side, through joblib: on local processes, or on a cluster."""

import os
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import count, islice
from typing import TypeVar

from biasaudit.core.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")
SECONDS_BETWEEN_LOOKS = 0.25


def side_by_side(
    run: Callable[[list[Item]], Iterable[Result]], items: Iterable[Item], size: int, jobs: int
) -> Iterator[tuple[int, Result]]:
    """Each item's place and result, in the order in which they finish. A run takes `size` items.

    The first failure stops all other runs. It is raised after the results that came before it, also those of
    its own run, so that the caller can keep them.
    """
    import joblib

    waiting = iter(items)
    runs = zip(count(0, size), iter(lambda: list(islice(waiting, size)), []), strict=False)
    parallel = joblib.Parallel(
        jobs,
        return_as="generator_unordered",
        batch_size=1,
        max_nbytes=None,
        initializer=_end_with,
        initargs=(os.getpid(),),
    )
    finished = parallel(joblib.delayed(_attempt)(run, *each) for each in runs)
    try:
        for results, failure in finished:
            yield from results
            if failure:
                raise failure
    finally:
        with warnings.catch_warnings(action="ignore"):  # joblib would warn of the runs that it cancels.
            finished.close()


def _end_with(owner: int) -> None:
    """Make a local worker end when the process `owner` does. After a kill, joblib would leave it running."""
    import psutil

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(owner)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(SECONDS_BETWEEN_LOOKS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _attempt(
    run: Callable[[list[Item]], Iterable[Result]], first: int, items: list[Item]
) -> tuple[list[tuple[int, Result]], InputError | None]:
    results: list[tuple[int, Result]] = []
    try:
        results.extend(enumerate(run(items), first))
    except InputError as failure:
        return results, failure
    return results, None
