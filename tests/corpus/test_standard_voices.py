"""`biasaudit voices`, against a server on loopback with small archives in LibriSpeech's layout."""

import hashlib
import http.server
import io
import json
import tarfile
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

import biasaudit
from biasaudit.corpus import standard_voices

NAMES = list(standard_voices.ARCHIVES)
SPEAKERS = "".join(f"{number} | {'FM'[number % 2]} | dev | 8.0 | A |Name|\n" for number in range(1, 5))


def archive(speaker):
    """One speaker's five recordings of a second, the last first, and members that try to escape."""
    rng, folder = np.random.default_rng(speaker), f"LibriSpeech/dev/{speaker}/7"
    ids = [f"{speaker}-7-{number:04}" for number in range(5)]
    members = {"../escaped.txt": b"x", "/absolute.txt": b"x"}
    for name in reversed(ids):
        soundfile.write(sound := io.BytesIO(), rng.normal(0, 0.1, 16_000), 16_000, format="FLAC")
        members[f"{folder}/{name}.flac"] = sound.getvalue()
    members[f"{folder}/{speaker}-7.trans.txt"] = "".join(f"{name} WORDS OF {name}\n" for name in ids).encode()
    members["LibriSpeech/SPEAKERS.TXT"] = f";ID | SEX\n{SPEAKERS}".encode()
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as file:
        for name, content in members.items():
            (member := tarfile.TarInfo(name)).size = len(content)
            file.addfile(member, io.BytesIO(content))
    return packed.getvalue()


@pytest.fixture(autouse=True)
def host(monkeypatch, tmp_path):
    """A server with `files`. It notes what was `asked`, and hangs up halfway through the files in `cut`."""

    class Host(http.server.BaseHTTPRequestHandler):
        files, asked, cut = {name: archive(number) for number, name in enumerate(NAMES, 1)}, [], set()

        def do_GET(self):
            self.asked.append(name := self.path[1:])
            self.send_response(200)
            self.send_header("Content-Length", str(len(self.files[name])))
            self.end_headers()
            self.wfile.write(self.files[name][: 1000 if name in self.cut else None])

        def log_message(self, *_):
            pass

    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in Host.files.items()}
    with http.server.HTTPServer(("127.0.0.1", 0), Host) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(standard_voices, "URL", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setattr(standard_voices, "ARCHIVES", hashes)
        monkeypatch.setattr(standard_voices, "LATEST_START", 2.5)
        monkeypatch.chdir(tmp_path)
        yield Host
        server.shutdown()


def files(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.*")}


def test_the_panel_is_fetched_once_and_nothing_else_is_kept(cli, host, tmp_path):
    fetched = cli("voices", "--out", "deep/panel")
    assert fetched.status == 0 and "about 1.3 GB" in fetched.err.splitlines()[0]
    assert "12 recordings of 4 speakers (2 female, 2 male)" in fetched.out
    rows = pd.read_csv("deep/panel/manifest.csv")
    assert list(rows.recording) == [f"{who}-7-000{number}" for who in range(1, 5) for number in range(3)]
    assert (rows.text == "WORDS OF " + rows.recording).all() and rows.gender[0] == "male"
    others = {"manifest.csv", "CREDIT.txt", "standard-voices.json", ".biasaudit-files"}
    assert files(tmp_path).keys() == {f"deep/panel/{name}" for name in {*rows.audio, *others}}
    assert "already holds" in cli("voices", "--out", "deep/panel").out and host.asked == NAMES


def test_an_interrupted_download_goes_on_and_a_wrong_file_is_refused(cli, host, tmp_path):
    host.cut.add(NAMES[1])
    stopped = cli("voices")
    assert stopped.status == 2 and f"{NAMES[1]} (" in stopped.err and "--archives" in stopped.err
    host.cut.clear()
    right, host.files[NAMES[2]] = host.files[NAMES[2]], host.files[NAMES[3]]
    assert "hash is wrong" in cli("voices").err and not (tmp_path / "biasaudit-voices/manifest.csv").exists()
    host.files[NAMES[2]] = right
    assert cli("voices").status == 0
    assert list(map(host.asked.count, NAMES)) == [1, 2, 2, 1]


def test_archives_at_hand_give_the_same_panel_with_no_request(cli, host, tmp_path):
    (folder := tmp_path / "archives").mkdir()
    (folder / NAMES[0]).write_bytes(host.files[NAMES[0]][:-1])
    refused = cli("voices", "--archives", folder)
    assert refused.status == 2 and refused.err.count("is missing") == 3 and "wrong hash" in refused.err
    for name, content in host.files.items():
        (folder / name).write_bytes(content)
    assert cli("voices", "--archives", folder, "--out", "first").status == 0
    assert host.asked == [] and files(folder) == host.files
    assert cli("voices", "--out", "second").status == 0
    assert files(tmp_path / "first") == files(tmp_path / "second")


def test_a_users_manifest_is_refused_before_the_download(cli, host, tmp_path):
    (tmp_path / "manifest.csv").write_text("mine")
    assert "did not write it" in cli("voices", "--out", tmp_path).err and host.asked == []


@given(
    st.lists(st.floats(0.1, 3), min_size=1, max_size=8).flatmap(lambda x: st.permutations([*enumerate(x)]))
)
def test_the_choice_does_not_depend_on_the_order_in_the_archive(clips):
    kept = {}
    for number, seconds in clips:
        kept = standard_voices._first_minute(kept | {str(number): (seconds, b"")})
    starts = np.cumsum([0, *(seconds for _, seconds in sorted(clips))])[:-1]
    assert list(kept) == [str(number) for number in np.flatnonzero(starts < standard_voices.LATEST_START)]


@pytest.mark.short_training
def test_a_report_names_the_whole_panel(cli, tmp_path):
    cli("voices")
    audited = cli("report", "--corpus", "biasaudit-voices", "--generator", "static", "--only", "leakage")
    out = tmp_path / "biasaudit-report"
    assert json.loads((out / "audit.json").read_bytes())["corpus"]["standard_voices"] == 1
    for text in (audited.out, *((out / name).read_text("utf-8") for name in ("report.html", "methods.txt"))):
        assert "standard voices, version 1" in text
    assert "panayotov2015" in (out / "references.bib").read_text("utf-8")


@pytest.mark.short_training
def test_a_report_says_only_what_was_left_out_of_the_panel(cli, tmp_path):
    def knowing(speech):
        return np.zeros((speech.frames, 28))

    knowing.trained_on = ["1"]
    cli("voices", "--out", tmp_path)
    whole = biasaudit.audit(tmp_path, "static", only="leakage", max_minutes=500)
    assert (whole.corpus.standard_voices, whole.provenance.settings["max_minutes"]) == (1, None)
    assert biasaudit.audit(tmp_path, knowing, only="leakage").corpus.standard_voices is None


@pytest.mark.parametrize("edit", ["label", "row", "audio", "table"])
def test_an_edited_panel_is_not_the_standard_one(cli, tmp_path, edit):
    cli("voices", "--out", tmp_path)
    whole, lines = biasaudit.read_manifest(tmp_path), (tmp_path / "manifest.csv").read_text().splitlines(True)
    assert whole.standard_voices == 1
    assert whole.of(["1", "2"]).standard_voices is None
    assert replace(whole, recordings=whole.recordings[1:]).standard_voices is None
    if edit == "audio":
        soundfile.write("audio/1-7-0000.flac", np.zeros(16_000), 16_000)
    edited = {"label": [line.replace(",male", ",female") for line in lines], "row": lines[:-1]}
    (tmp_path / "manifest.csv").write_text("".join(edited.get(edit, lines)))
    labels = pd.DataFrame({"speaker": [1, 2, 3, 4], "age": 30}) if edit == "table" else None
    corpus = biasaudit.read_manifest(tmp_path, labels=labels)
    assert corpus.standard_voices is None and corpus.notes()[0].code == "edited-panel"


@pytest.mark.short_training
def test_a_users_generator_is_told_that_simulated_voices_cannot_judge_it(cli, tmp_path, monkeypatch):
    released = Path(__file__).parents[1] / "released"
    small = biasaudit.read_manifest(released / "corpus")
    monkeypatch.setattr("biasaudit.auditing.api.default_corpus", lambda: small)
    audited = cli("report", "--generator", f"{released}/0.3.0/generator.py:quiet", "--only", "swap")
    page = (tmp_path / "biasaudit-report/report.html").read_text("utf-8")
    for text in (audited.err.splitlines()[0], page):
        assert "cannot judge" in text and "biasaudit voices" in text
    assert "Next: Audit on real voices" in audited.out
