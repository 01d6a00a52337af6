import logging
import time
from pkgutil import resolve_name
from threading import Event
from types import SimpleNamespace

import pytest

from biasaudit.core import progress


@pytest.fixture
def clock(monkeypatch, caplog):
    now = [0]
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: now[0]))
    monkeypatch.setattr(progress, "_last_line", 0)
    monkeypatch.setattr(progress, "_running", [])
    caplog.set_level(logging.INFO, "biasaudit")
    return now


@pytest.mark.parametrize(
    ("total", "lines"),
    [
        (4, []),
        (6, ["Work: 4 of 6, about 2 s left"]),
        (10, ["Work: 4 of 10, about 6 s left", "Work: 8 of 10, about 2 s left"]),
    ],
)
def test_long_work_says_the_time_left(total, lines, clock, caplog):
    for _ in progress.steps(range(total), "Work", total):
        clock[0] += 1
    assert caplog.messages == lines


def test_of_nested_work_the_line_is_on_what_ends_last(clock, caplog):
    for _ in progress.steps(range(2), "Whole", 2):
        for _ in progress.steps(range(5), "Part", 5):
            clock[0] += 1
    assert caplog.messages == ["Part: 4 of 5, about 1 s left", "Whole: 1 of 2, about 2 s left"]


def test_a_watched_block_is_not_silent_during_one_long_step(clock, caplog):
    def wait(seconds):
        clock[0], lines, deadline = clock[0] + seconds, len(caplog.messages), time.monotonic() + 60
        while len(caplog.messages) == lines and time.monotonic() < deadline:
            time.sleep(0.01)

    with progress.watched():
        for seconds in progress.steps([10, 4], "Work", 2):
            wait(seconds)
    assert caplog.messages == ["Work, 10 s after the start", "Work: 1 of 2, about 6 s left"]


@pytest.mark.parametrize(
    "name",
    [
        "audit",
        "analyze_study",
        "neutralize",
        "plan",
        "train",
        "embeddings.audit_embeddings",
        "embeddings.debias_embeddings",
    ],
)
def test_long_calls_from_python_are_watched_too(name, clock, monkeypatch):
    watchers = []
    thread = SimpleNamespace(start=lambda: watchers.append(len(progress._running)))
    monkeypatch.setattr(progress, "threading", SimpleNamespace(Event=Event, Thread=lambda **_: thread))
    with pytest.raises(TypeError):
        resolve_name(f"biasaudit.{name}")(no_such_option=0)
    assert watchers == [1] and not progress._running
