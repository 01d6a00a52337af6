import subprocess
import sys

import numpy as np
import pytest

from biasaudit.core import cache
from biasaudit.core.errors import InputError

RUN = """
import os, sys, time
from pathlib import Path
from biasaudit.core import cache

shared = Path(sys.argv[1])
(shared / f"ready-{os.getpid()}").touch()
deadline = time.monotonic() + 60
while len(list(shared.glob("ready-*"))) < 2 and time.monotonic() < deadline:
    time.sleep(0.01)

def build(folder):
    with (shared / "builds").open("a") as builds:
        builds.write("x")
    (folder / "first").write_text(str(os.getpid()))
    time.sleep(0.3)
    (folder / "second").write_text(str(os.getpid()))

folder = cache.entry("shared", "key", build)
print((folder / "first").read_text(), (folder / "second").read_text())
"""


pytestmark = pytest.mark.usefixtures("own_cache")


class Counting:
    calls = 0

    def __call__(self):
        self.calls += 1
        return {"values": np.arange(100.0)}


def test_an_entry_is_built_once_for_each_key():
    compute = Counting()
    for key in ({"a": 1, "b": 2}, {"b": 2, "a": 1}, {"a": 1, "b": 3}):
        values = cache.arrays("kind", key, compute)["values"]
    assert compute.calls == 2
    assert not values.flags.writeable


def test_keys_tell_arrays_apart_by_values_shape_and_type():
    zeros = np.zeros(4, np.float32)
    assert (
        len({cache.digest(array) for array in (zeros, zeros + 1, zeros.reshape(2, 2), zeros.view("i4"))}) == 4
    )
    assert cache.digest(np.arange(8)[::2]) == cache.digest(np.array([0, 2, 4, 6]))


@pytest.mark.parametrize("name", ["values.npy", cache.SEAL])
@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(path.read_bytes()[:20]),
        lambda path: path.write_bytes(path.read_bytes()[:-3] + b"bad"),
    ],
)
def test_a_damaged_entry_is_rebuilt(name, damage):
    compute = Counting()
    cache.arrays("kind", "key", compute)
    damage(next(cache.root().rglob(name)))
    assert cache.arrays("kind", "key", compute)["values"].tolist() == list(range(100))
    assert compute.calls == 2


@pytest.mark.parametrize("resumable", [False, True])
def test_an_interrupted_build_does_not_count(resumable):
    def interrupted(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cache.entry("kind", "key", interrupted, resumable=resumable)
    folder = cache.entry("kind", "key", lambda folder: (folder / "whole").touch(), resumable=resumable)
    assert (folder / "whole").exists()
    assert (folder / "half").exists() == resumable


@pytest.mark.parametrize("resumable", [False, True])
def test_a_seal_that_was_cut_short_costs_no_work_that_can_be_resumed(resumable):
    folder = cache.entry("kind", "key", lambda folder: (folder / "weights").touch(), resumable=resumable)
    (folder / cache.SEAL).write_text('{"wei')
    cache.entry("kind", "key", lambda folder: (folder / "again").touch(), resumable=resumable)
    assert (folder / "again").exists() and (folder / "weights").exists() == resumable


def test_two_runs_that_share_a_cache_build_an_entry_once_and_read_it_whole(tmp_path):
    runs = [subprocess.Popen([sys.executable, "-c", RUN, tmp_path], stdout=subprocess.PIPE) for _ in range(2)]
    seen = [word for run in runs for word in run.communicate()[0].split()]
    assert len(seen) == 4
    assert len(set(seen)) == 1
    assert (tmp_path / "builds").read_text() == "x"


def test_clearing_touches_only_the_entries(cli):
    for kind in ("first", "second"):
        cache.arrays(kind, "key", Counting())
    (cache.root() / "mine.txt").touch()
    assert cli("cache", "clear", "--kind", "third").status == 2
    assert "second" in cli("cache", "clear", "--kind", "first").out
    assert list(cache.usage()) == ["second"]
    assert "empty" in cli("cache", "clear").out
    assert (cache.root() / "mine.txt").exists()


def test_an_unusable_cache_is_named(tmp_path):
    (tmp_path / "cache").touch()
    with pytest.raises(InputError, match="Set BIASAUDIT_CACHE"):
        cache.arrays("kind", "key", Counting())
