import gc
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

from biasaudit.core.garbage import RARELY
from biasaudit.core.results import NotApplicable
from biasaudit.motion.layout import CHANNELS
from biasaudit.report.paper.files import STYLE
from tests.short_training import shorten_training

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
pytest.register_assert_rewrite("tests.browser")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keep the tests out of the user's cache. Parallel workers share one."""
    base = tmp_path_factory.getbasetemp()
    with pytest.MonkeyPatch.context() as patch:
        shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
        patch.setenv("BIASAUDIT_CACHE", str(shared / "cache"))
        patch.setenv("XDG_STATE_HOME", str(shared / "state"))
        yield


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    """For a test that needs the cache empty, or needs it to keep a run that another worker could push out."""
    monkeypatch.setenv("BIASAUDIT_CACHE", str(tmp_path / "cache"))


def pytest_collection_modifyitems(items):
    """This folder's own files are slow. Run last, they would leave a parallel worker with nothing to do."""
    items.sort(key=lambda item: item.path.parent != Path(__file__).parent)


def pytest_collection_finish():
    gc.freeze()  # Or each full collection walks through all that was imported.
    gc.set_threshold(RARELY)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Apply `short_training` to a test, and to the fixtures that are built for it."""
    with pytest.MonkeyPatch.context() as patch:
        if marker := item.get_closest_marker("short_training"):
            shorten_training(patch, **marker.kwargs)
        return (yield)


@pytest.fixture(autouse=True)
def plain_fonts(monkeypatch):
    """Embedding TrueType fonts in the figures' PDFs takes half the time of saving a report."""
    monkeypatch.setitem(STYLE, "pdf.fonttype", 3)


@pytest.fixture(scope="session", autouse=True)
def no_recognizer():
    """Audits in the tests run no speech recognizer. One that wants letters patches in its own."""
    absent = NotApplicable(not_applicable="The tests run no speech recognizer.")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("biasaudit.auditing.measurements.sample_letters", lambda *_, **__: absent)
        yield


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("BIASAUDIT_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("BIASAUDIT_TEST_DATA does not name the folder of real test data")
    return Path(folder).resolve()


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capfd):
    """Run a command in this process."""
    from biasaudit.cli import main

    def run(*arguments):
        capfd.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code, *capfd.readouterr())

    return run


@pytest.fixture(scope="session")
def chromium():
    from playwright.sync_api import sync_playwright

    from tests.browser import find_chromium

    path = find_chromium()
    with sync_playwright() as playwright:
        # Software WebGL, so that 3-D figures draw on a machine without a GPU.
        browser = playwright.chromium.launch(executable_path=path, args=["--enable-unsafe-swiftshader"])
        yield browser
        browser.close()


@pytest.fixture
def open_report(chromium, tmp_path):
    """Open a path or a page's HTML offline. A console error or a request fails the test."""
    from tests.browser import Report

    reports = []

    def open_(page, **options):
        if isinstance(page, str):
            path = tmp_path / f"opened-{len(reports)}.html"
            path.write_text(page, encoding="utf-8")
            page = path
        reports.append(Report(chromium, page, **options))
        return reports[-1]

    yield open_
    for report in reports:
        report.page.close()
    assert [problem for report in reports for problem in report.problems] == []


@pytest.fixture
def rows():
    """OpenFace rows in which channel `c` is `c / 100 + seconds / 10`, a known value at every time."""

    def make(seconds=4.0, fps=25.0, first=0.0):
        times = first + np.arange(round((seconds - first) * fps)) / fps
        head = {"frame": np.arange(len(times)) + 1, "face_id": 0, "timestamp": times.round(3)}
        values = {name: index / 100 + times / 10 for index, name in enumerate(CHANNELS)}
        return pd.DataFrame({**head, "confidence": 0.98, "success": 1, **values})

    return make


@pytest.fixture
def ramp():
    """What `rows` holds at 25 fps."""
    return lambda frames: np.arange(28) / 100 + np.arange(frames)[:, None] / 250


@pytest.fixture
def talk():
    """A waveform with syllables during the given spans of seconds, and digital silence elsewhere."""

    def make(seconds=4.0, spans=((1, 3),), pitch=150, rate=16_000):
        time = np.arange(round(seconds * rate)) / rate
        voice = sum(np.sin(2 * np.pi * pitch * number * time) / number for number in range(1, 12))
        inside = sum((start <= time) & (time < end) for start, end in spans)
        return (0.2 * voice * (0.15 + np.sin(4 * np.pi * time) ** 2) * inside).astype(np.float32)

    return make
