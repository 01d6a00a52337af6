"""Work on several cores: whole jobs side by side, through joblib, and each job on one thread."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import islice
from typing import Any, TypeVar

from biasaudit.core.progress import steps

Item = TypeVar("Item")
Result = TypeVar("Result")
MOST_WORKERS = 4
AHEAD = 2


def workers() -> int:
    """How many jobs of our own go side by side."""
    import joblib

    return min(int(joblib.cpu_count()), MOST_WORKERS)


def each(
    work: Callable[[Item], Result], items: Sequence[Item], label: str, *, processes: bool = False
) -> list[Result]:
    """`work(item)` for all items, in order, on a few threads or wherever `joblib.parallel_config` says.

    `processes` is for work that holds the interpreter's lock, and is long enough to repay their start.
    """
    import joblib

    backend, jobs = joblib.parallel.get_active_backend()
    parallel = joblib.Parallel(
        n_jobs=jobs or workers(),
        prefer="processes" if processes else "threads",
        return_as="generator" if backend.supports_return_generator else "list",
    )
    return list(steps(parallel(map(joblib.delayed(work), items)), label, len(items)))


def ahead(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map(work, items)`, with the next few items under way on threads while the caller uses a result."""
    waiting = iter(items)
    with ThreadPoolExecutor(AHEAD) as pool:
        started = deque(pool.submit(work, item) for item in islice(waiting, AHEAD))
        while started:
            started.extend(pool.submit(work, item) for item in islice(waiting, 1))
            yield started.popleft().result()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For many small products of matrices. Threads that share those wait for each other at every one, which
    took ten times as long while another program was busy."""
    with _libraries().limit(limits=1, user_api="blas"):
        yield


@cache
def _libraries() -> Any:
    import scipy.linalg  # noqa: F401  Its library is limited only once it is loaded.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
