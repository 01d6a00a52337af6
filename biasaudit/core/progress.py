"""Progress messages. They go to standard error through the `biasaudit` logger."""

import logging
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from biasaudit.core.garbage import collecting_rarely

T = TypeVar("T")
log = logging.getLogger("biasaudit")
LONG_SECONDS = 4
"""Of silence, after which a line is due. In long work that grows to a twentieth of the time taken."""
MOST_SECONDS_BETWEEN_LINES = 30
SECONDS_FOR_A_PACE = 1
"""Steps that were made side by side arrive together, so the first few say nothing of the pace."""


@dataclass(eq=False)
class _Work:
    label: str
    total: int
    started: float
    done: int = 0
    ends: float = 0
    """When it should be over, at its pace so far."""


_running: list[_Work] = []
_speaking = threading.Lock()
_last_line = 0.0


def steps(items: Iterable[T], label: str, total: int) -> Iterator[T]:
    """Yield the items, and log the count and the time left whenever the log has been silent for long."""
    _running.append(work := _Work(label, total, time.monotonic()))
    try:
        for item in items:
            yield item
            work.done += 1
            if (taken := time.monotonic() - work.started) >= SECONDS_FOR_A_PACE:
                work.ends = work.started + taken / work.done * total
            _report()
    finally:
        _running.remove(work)


@contextmanager
def watched() -> Iterator[None]:
    """For a long call: report on its `steps` while one of them lasts, and between them too."""
    over = threading.Event()

    def watch() -> None:
        while not over.wait(0.2):
            _report(anyway=True)

    _running.append(work := _Work("Still working", 0, time.monotonic()))
    threading.Thread(target=watch, daemon=True).start()
    try:
        with collecting_rarely():
            yield
    finally:
        with _speaking:
            over.set()
            _running.remove(work)


def _report(*, anyway: bool = False) -> None:
    """If a line is due, log the work that ends last. With no estimate, `anyway` logs the time taken."""
    with _speaking:
        now, running = time.monotonic(), list(_running)
        if not running:
            return
        work = max(running, key=lambda each: each.ends)
        pause = min(max((now - work.started) / 20, LONG_SECONDS), MOST_SECONDS_BETWEEN_LINES)
        if now - max(_last_line, running[0].started) < pause:
            return
        if work.ends > now + 0.5:
            log.info(
                "%s: %d of %d, about %s left", work.label, work.done, work.total, duration(work.ends - now)
            )
        elif anyway:
            log.info("%s, %s after the start", running[-1].label, duration(now - running[0].started))


def _note_line(record: logging.LogRecord) -> bool:
    global _last_line
    _last_line = time.monotonic()
    return True


log.addFilter(_note_line)


def duration(seconds: float) -> str:
    """A span of time, rounded for people."""
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
