"""Each kind of write names its place when there is no space. A limit on file size stands for a full disk."""

import re
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from biasaudit.core import cache, spill
from biasaudit.core.errors import InputError
from biasaudit.core.outputs import write_file

resource = pytest.importorskip("resource")
AUDIO = Path(__file__).parents[1] / "released/corpus/audio/sim0-0001-001.wav"
ROOM = 50_000


@pytest.fixture(autouse=True)
def own_places(tmp_path, monkeypatch):
    monkeypatch.setenv("BIASAUDIT_CACHE", str(tmp_path))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(spill, "MOST_BYTES_IN_MEMORY", 100)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)


@contextmanager
def little_space():
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (ROOM, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def spill_rows(_):
    with spill.Spill(np.uint8) as rows:
        for _ in range(ROOM // 100 + 1):
            rows.append(np.zeros(100))


@pytest.mark.parametrize(
    "write",
    [
        lambda folder: write_file(folder / "out.csv", bytes(2 * ROOM)),
        lambda _: cache.arrays("kind", "key", lambda: {"values": np.zeros(ROOM)}),
        lambda _: cache.entry("kind", "key", lambda folder: (folder / "a").write_bytes(bytes(2 * ROOM))),
        spill_rows,
    ],
)
def test_a_write_names_its_place(write, tmp_path):
    message = f"Cannot write .*{re.escape(str(tmp_path))}.*Free some space"
    with pytest.raises(InputError, match=message), little_space():
        write(tmp_path)


def test_the_audio_for_a_command_names_its_place(cli, tmp_path):
    command = f"command:{sys.executable} -c pass {{audio}} {{out}}"
    with little_space():
        outcome = cli("generate", AUDIO, "--generator", command, "--out", tmp_path / "out" / "track.csv")
    assert outcome.status == 2 and f"Cannot write {tmp_path}" in outcome.err


def test_any_other_write_names_the_places_that_may_be_full(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "usage", lambda: (tmp_path / "a").write_bytes(bytes(2 * ROOM)))
    with little_space():
        outcome = cli("cache")
    assert outcome.status == 2 and "Cannot write to standard output" in outcome.err
