"""Runs of one generator side by side, through joblib: on local processes, or on a cluster."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from itertools import count, islice
from typing import TypeVar

from biasaudit.core.errors import InputError
from biasaudit.core.processes import end_with

Item = TypeVar("Item")
Result = TypeVar("Result")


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
        initializer=end_with,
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


def _attempt(
    run: Callable[[list[Item]], Iterable[Result]], first: int, items: list[Item]
) -> tuple[list[tuple[int, Result]], InputError | None]:
    results: list[tuple[int, Result]] = []
    try:
        results.extend(enumerate(run(items), first))
    except InputError as failure:
        return results, failure
    return results, None
