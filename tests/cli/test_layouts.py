"""Generators and corpora in other layouts than OpenFace's, from their files to a verdict."""

import json

import numpy as np
import pandas as pd
import pytest

import biasaudit
from biasaudit.generators.export import write_corpus
from biasaudit.generators.loader import load
from biasaudit.generators.source import RunOptions
from biasaudit.motion.vocabulary import ARKIT
from tests.generators.voices import read_voices, run

PEOPLE = {f"p{number:02d}": ("female", "male")[number % 2] for number in range(16)}


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def voices(tmp_path_factory):
    return read_voices(tmp_path_factory.mktemp("voices"))


def manifest(**columns):
    rows = {"recording": list(PEOPLE), "speaker": list(PEOPLE), "gender": PEOPLE.values()}
    pd.DataFrame(rows | columns).to_csv("manifest.csv", index=False)


@pytest.mark.short_training
def test_the_body_is_left_out_and_named_and_a_pout_is_found(cli, tmp_path):
    (tmp_path / "takes").mkdir()
    (tmp_path / "takes/notes.txt").write_text("Made on Monday.")
    for number, speaker in enumerate(PEOPLE):
        rng, woman = np.random.default_rng(number), 1 - number % 2
        np.savez(speaker, exp=rng.normal(size=(240, 4)), shape=np.full((240, 100), woman))
        np.save(
            f"takes/{speaker}", rng.random((240, 52)) / 2 + np.eye(52)[ARKIT.index("mouthPucker")] * woman / 2
        )
    manifest(behavior=[f"{speaker}.npz" for speaker in PEOPLE])
    command = ["report", "--corpus", "manifest.csv", "--generator", "takes", "--only", "leakage"]
    assert "--fps" in cli(*command, "--layout", "arkit").err
    assert "--layout" in cli(*command, "--fps", "30").err
    assert cli(*command, "--layout", "arkit", "--fps", "30").status == 0
    recorded, made = json.loads((tmp_path / "biasaudit-report/audit.json").read_text())["sources"]
    assert (len(recorded["channels"]), [*recorded["left_out"]]) == (4, ["shape"])
    assert (recorded["verdict"] == "leak", made["verdict"], made["notes"][1:]) == (False, "leak", [])
    assert made["effects"][0]["channel"] == "mouthPucker"
    assert "Left out shape" in (tmp_path / "biasaudit-report/report.html").read_text()
    assert cli("check", "takes", "--layout", "arkit", "--fps", "30").status == 0


def waves(speech, width):
    return np.sin(np.arange(speech.frames)[:, None] / 9 + speech.rng.random(width) * 6) / 3


@pytest.mark.parametrize(
    ("face", "layout", "suffix"),
    [
        (lambda speech: waves(speech, 52), "arkit-alphabetical", ".csv"),
        (lambda speech: {"poses": waves(speech, 165), "betas": np.ones(300)}, None, ".npz"),
        (lambda speech: {"AU12": waves(speech, 1), "pose_Tz": 3, "AU28_c": speech.speaking}, None, ".csv"),
        (lambda speech: {"viseme": np.where(speech.speaking, "aa", "sil")}, None, ".csv"),
        (lambda speech: waves(speech, 4), "rig.toml", ".csv"),
    ],
    ids=["arkit", "smplx", "more than openface", "visemes", "own"],
)
@pytest.mark.usefixtures("own_cache")
def test_a_generator_its_cache_and_its_written_folder_agree(voices, tmp_path, face, layout, suffix):
    neck = '{name = "neck", kind = "rotation", form = "axis-angle"}'
    (tmp_path / "rig.toml").write_text(f'channels = ["x_0", {neck}]')
    face.layout = layout
    made, kept = (run(load(face), voices, voices.recordings, resume=resume) for resume in (False, True))
    write_corpus(face, voices, tmp_path / "out", RunOptions())
    assert (tmp_path / f"out/r0{suffix}").is_file()
    assert kept.left_out == made.left_out
    for output in (kept, run(load("out"), voices, voices.recordings)):
        assert output.layout == made.layout
        for each in voices.recordings:
            rounding = 1e-4 if suffix == ".npz" else 3e-6  # SMPL-X is written at 30 fps.
            assert output.track(each).values == pytest.approx(made.track(each).values, abs=rounding)


def test_options_for_the_whole_audit_serve_only_the_generators_that_they_fit(voices):
    def at_30(speech):
        return np.ones((round(speech.frames * 1.2), 52))

    outputs = [
        run(load(face), voices, voices.recordings, layout="arkit", fps=30)
        for face in ("static", lambda speech: waves(speech, 28), at_30)
    ]
    assert [(each.layout.name, each.notes[1:]) for each in outputs] == [("openface", ())] * 2 + [
        ("arkit", ())
    ]


def test_a_plugin_in_its_own_process_declares_its_layout(cli, voices, tmp_path):
    text = "def body(speech):\n    return [[0.1] * 165] * speech.frames\nbody.layout = 'smplx'"
    (tmp_path / "mine.py").write_text(text)
    audio = str(voices.recordings[0].audio_file)
    assert "as .npz" in cli("generate", audio, "--generator", "mine.py:body", "--out", "a.csv").err
    assert cli("generate", audio, "--generator", "mine.py:body", "--out", "a.npz").status == 0
    assert np.load("a.npz")["poses"] == pytest.approx(np.full((60, 165), 0.1), abs=1e-5)


def test_a_changed_layout_file_is_not_served_from_the_cache(tmp_path):
    np.save("a.npy", np.eye(30, 2))
    (tmp_path / "manifest.csv").write_text("recording,speaker,gender,behavior,fps\na,a,f,a.npy,30")
    for names in (["jaw", "wag"], ["nod", "wag"]):
        (tmp_path / "layout.toml").write_text(f"channels = {json.dumps(names)}")
        assert biasaudit.read_manifest("manifest.csv").layout.names == tuple(names)


def test_tracks_with_no_channel_in_common_are_refused():
    tracks = [{"jawOpen": np.arange(50)}, pd.DataFrame({"AU12_r": np.arange(50)})]
    with pytest.raises(biasaudit.InputError, match="no channel in common: recording 0 has jawOpen"):
        biasaudit.Corpus.from_arrays(speakers="ab", labels={"gender": "fm"}, tracks=tracks)
