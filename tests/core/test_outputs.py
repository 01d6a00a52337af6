"""The rule for what may be replaced."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from biasaudit.core.errors import InputError
from biasaudit.core.outputs import LEDGER, check_folder, write_file, write_folder

KILLED = """
import os, sys
from pathlib import Path
from biasaudit.core.outputs import write_folder

folder, left, replace = Path(sys.argv[1]), int(sys.argv[2]), Path.replace

def replace_or_die(draft, path):
    global left
    if (left := left - 1) < 0:
        os._exit(9)
    replace(draft, path)

Path.replace = replace_or_die
write_folder(folder, {folder / name: "second" for name in "abc"})
"""


def texts(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.name != LEDGER}


@given(st.lists(st.tuples(st.booleans(), st.sets(st.sampled_from("abc"), min_size=1)), max_size=6))
def test_whatever_a_user_wrote_last_stays(tmp_path_factory, turns):
    folder, expected = tmp_path_factory.mktemp("turns"), {}
    for number, (by_user, names) in enumerate(turns):
        text = f"{'user' if by_user else 'biasaudit'} {number}"
        users = {name: old for name, old in expected.items() if old.startswith("user")}
        if by_user:
            for name in names:
                (folder / name).write_text(text)
            expected |= dict.fromkeys(names, text)
        elif names & users.keys():
            with pytest.raises(InputError, match="did not write it"):
                write_folder(folder, {folder / name: text for name in names}, outdated=["*"])
        else:
            write_folder(folder, {folder / name: text for name in names}, outdated=["*"])
            expected = users | dict.fromkeys(names, text)
        assert texts(folder) == expected


def test_a_pattern_finds_what_is_in_the_way_and_a_moved_folder_stays_own(tmp_path):
    write_folder(tmp_path / "a", {tmp_path / "a/figures/own.pdf": lambda draft: draft.write_bytes(b"%PDF")})
    folder = (tmp_path / "a").rename(tmp_path / "b")
    (folder / "figures/notes.txt").write_text("mine")
    check_folder(folder, ["figures/*.pdf"])
    (folder / "figures/mine.pdf").write_text("mine")
    with pytest.raises(InputError, match=r"mine\.pdf exists"):
        check_folder(folder, ["figures/*.pdf"])


def test_links_and_folders_are_never_replaced(tmp_path):
    write_file(tmp_path / "own", "text")
    (tmp_path / "link").symlink_to("own")
    (tmp_path / "dangling").symlink_to("nothing")
    (tmp_path / "folder").mkdir()
    for name in ("link", "dangling", "folder"):
        with pytest.raises(InputError, match=r"did not write it|it is a folder"):
            write_file(tmp_path / name, "new")


def test_a_file_that_is_not_in_the_ledger_can_be_written_only_with_the_content_that_it_has(tmp_path):
    (path := tmp_path / "manifest.csv").write_text("first")
    with pytest.raises(InputError, match="did not write it"):
        write_file(path, "second")
    for text in ("first", "second"):
        write_file(path, text)
    assert path.read_text() == "second"


@pytest.mark.parametrize(("text", "message"), [("[", "damaged"), ('{"version": 2}', "Upgrade")])
def test_a_ledger_that_cannot_be_read_is_named(tmp_path, text, message):
    (tmp_path / LEDGER).write_text(text)
    with pytest.raises(InputError, match=message):
        check_folder(tmp_path, [])


@pytest.mark.parametrize("renames", [0, 1, 2, 4])
def test_a_kill_at_any_moment_leaves_a_folder_that_can_be_written_again(tmp_path, renames):
    write_folder(tmp_path, {tmp_path / name: "first" for name in "ab"})
    assert subprocess.run([sys.executable, "-c", KILLED, tmp_path, str(renames)]).returncode == 9
    write_folder(tmp_path, {tmp_path / name: "third" for name in "abc"})
    assert texts(tmp_path) == dict.fromkeys("abc", "third")


def test_runs_that_write_one_folder_at_once_leave_the_files_of_one(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda text: write_folder(tmp_path, {tmp_path / name: text for name in "abc"}), "wxyz"))
    assert len(set(texts(tmp_path).values())) == 1
    check_folder(tmp_path, ["[abc]"])
