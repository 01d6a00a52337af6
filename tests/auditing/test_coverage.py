"""A generator does not get through the gate on part of its output."""

import numpy as np
import pandas as pd
import pytest

import biasaudit
from biasaudit.auditing.findings import odd_tracks
from biasaudit.auditing.pseudonyms import Pseudonyms
from biasaudit.core.results import Note
from biasaudit.generators.loader import load
from biasaudit.report.paper.methods import methods
from biasaudit.report.paper.references import as_text
from biasaudit.report.paper.results import results
from tests.generators.voices import read_voices, run

pytestmark = pytest.mark.short_training

PEOPLE = {f"p{number:02d}": ("female", "male")[number % 2] for number in range(24)}


def track(number):
    values = np.random.default_rng(number).uniform(0, 3, (280, 2))
    return pd.DataFrame(values, columns=["AU12_r", "AU25_r"]).assign(Frame=range(280), pose_Tz=5, note="a")


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    folder = tmp_path_factory.mktemp("coverage")
    changes = {
        "whole": lambda number: track(number).assign(note=f"take {number}"),
        "steady": lambda number: track(number).assign(AU28_c=number % 2),
        "words": lambda number: track(number).assign(mood=("happy", "calm")[number % 2]),
        "fewer": lambda number: None if number in (4, 6) else track(number),
        "failed": lambda number: track(number).assign(success=np.arange(280) < (90 if number == 4 else 280)),
        "untrained": lambda number: None if number < 2 else track(number),
    }
    for name, change in changes.items():
        (folder / name).mkdir()
        for number, speaker in enumerate(PEOPLE):
            if (table := change(number)) is not None:
                table.to_csv(folder / name / f"{speaker}.csv")
    rows = {"recording": list(PEOPLE), "speaker": list(PEOPLE), "gender": PEOPLE.values()}
    pd.DataFrame(rows).assign(split=["generator"] * 2 + ["test"] * 22).to_csv(folder / "m.csv", index=False)
    return biasaudit.audit(folder / "m.csv", [folder / name for name in changes], only="leakage", margin=0.3)


def failures(result, code):
    return [line for line in result.gate_failures() if f": {code}." in line]


def test_a_column_beside_those_of_openface_is_audited(result):
    assert [result.source(name).verdict == "leak" for name in ("whole", "steady")] == [False, True]
    assert "AU28_c" in result.source("steady").channels
    assert "note" in result.source("whole").left_out


def test_text_that_differs_between_recordings_bars_a_pass_unless_it_is_an_id(result):
    words = result.source("words")
    assert words.verdict == "inconclusive" and "unaudited: mood" in words.sentence
    [line] = failures(result, "columns-not-audited")
    assert line.startswith("words:") and line.endswith("audited: mood.")


def test_a_plugins_text_counts_if_it_changes(tmp_path):
    def face(speech):
        return {"AU25": speech.speaking, "gesture": np.where(speech.speaking, "wave", "rest"), "rig": "v2"}

    face.fingerprint, corpus = "v1", read_voices(tmp_path)
    for _ in ("generated", "kept"):
        assert run(load(face), corpus, corpus.recordings).unaudited == ("gesture",)


def test_values_for_a_whole_recording_and_second_files_count_if_they_vary(tmp_path):
    corpus, folder = read_voices(tmp_path), tmp_path / "tracks"
    folder.mkdir()
    for each in corpus.recordings:
        moves = np.linspace(0, 1, each.frames)
        np.savez(folder / f"{each.id}.npz", jawOpen=moves, fps=25, style=each.frames > 60, gain=2)
        (folder / f"{each.id}.txt").write_text("The words that were spoken.")
    assert run(load(folder), corpus, corpus.recordings).unaudited == ("style",)
    for each in corpus.recordings:
        pd.DataFrame({"AU12_r": np.linspace(0, 1, each.frames)}).to_csv(folder / f"{each.id}.csv")
    assert run(load(folder), corpus, corpus.recordings).unaudited == ("the .npz files",)


def test_two_lists_of_frames_with_the_same_keys_are_both_audited(tmp_path):
    def hands(speech):
        times = np.arange(speech.frames) / 25
        return {side: [{"time": at, "lift": at * len(side)} for at in times] for side in ("left", "right")}

    corpus = read_voices(tmp_path)
    assert run(load(hands), corpus, corpus.recordings).layout.names == ("lift", "right_lift")


def test_absent_files_and_failed_frames_block_the_gate(result):
    fewer, failed = failures(result, "output-missing")
    assert fewer.startswith("fewer:") and "female (2 of 12 speakers)" in fewer
    assert failed.startswith("failed:") and "female (1 of 12 speakers)" in failed


def test_a_plugins_other_columns_are_audited(tmp_path):
    def face(speech):
        still = {"AU25": speech.speaking, "time (s)": np.arange(speech.frames), "cheekPuff": 0}
        return still | {"AU12": speech.speaking, "tongueOut": speech.speaking, "AU28_c": speech.frames > 60}

    face.channels, face.fingerprint = ["AU25"], "v1"
    corpus = read_voices(tmp_path)
    for _ in ("generated", "kept"):
        audited = run(load(face), corpus, corpus.recordings).layout.names
        assert audited == ("AU12_r", "AU25_r", "cheekPuff", "tongueOut", "AU28_c")


def test_a_note_lists_every_recording(tmp_path):
    note = Note(code="a", text="A note.", count=150, recordings=tuple(map(str, range(150))))
    [shown] = Pseudonyms(read_voices(tmp_path), enabled=True).notes([note])
    assert len(set(shown.recordings)) == 150


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    """Recordings with a column beside the tracker's, and a folder whose groups differ in rate and units."""
    folder = tmp_path_factory.mktemp("odd")
    (folder / "uneven").mkdir()
    for number, speaker in enumerate(PEOPLE):
        table, woman = track(number)[["AU12_r", "AU25_r"]], number % 2 == 0
        times = np.arange(280) / 25
        table.assign(timestamp=times, success=1, wave=woman, gender=1).to_csv(folder / f"{speaker}.csv")
        table = pd.concat([table * 20] * 2) if woman else table
        table.assign(time=np.arange(len(table)) / (50 if woman else 25)).to_csv(
            folder / f"uneven/{speaker}.csv"
        )
    rows = {"recording": list(PEOPLE), "speaker": list(PEOPLE), "gender": PEOPLE.values()}
    pd.DataFrame(rows).assign(behavior=[f"{each}.csv" for each in PEOPLE]).to_csv(
        folder / "m.csv", index=False
    )
    return biasaudit.audit(folder / "m.csv", folder / "uneven", only="leakage", margin=0.3)


def test_recordings_do_not_pass_beside_a_column_that_was_not_audited(odd):
    assert odd.sources[0].verdict == "inconclusive" and "unaudited: wave." in odd.sources[0].sentence
    assert "not audited: wave." in as_text(results(odd))
    assert "left out: wave, gender." in as_text(methods(odd))


def test_files_at_a_rate_of_their_own_are_the_set_up_and_their_odd_units_are_noted(odd):
    uneven = odd.source("uneven")
    assert (uneven.verdict, uneven.leakage.reason_code) == ("inconclusive", "set-up")
    assert "frame rate" in as_text(results(odd))
    (finding,) = odd_tracks(uneven.model_copy(update={"verdict": "leak"}), uneven.notes)
    assert "about 25, 50 fps" in finding.seen and "units" in finding.seen
