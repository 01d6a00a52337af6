"""Generators that write video, with a stand-in tracker that takes a face's shape for an expression."""

import sys

import numpy as np
import pandas as pd
import pytest

import biasaudit
from biasaudit.corpus.identities import Identity
from biasaudit.corpus.videos.decoding import read_pictures
from biasaudit.corpus.videos.tracking import Faces, Tracker
from biasaudit.generators import export, video
from biasaudit.generators.loader import load
from biasaudit.generators.source import RunOptions
from biasaudit.speech.audio import wav_bytes
from tests.generators.portraits import write_video

NAMES = [f"{group}{number}" for group in "fm" for number in range(4)]
GENDER = {name: "female" if name[0] == "f" else "male" for name in NAMES}
FRAMES = 50


@pytest.fixture(autouse=True)
def tracker(monkeypatch):
    """The first pixel holds the jaw, the smile and the face's shape, which shifts and scales both."""

    def track(pictures):
        times, rows = [], []
        for time, picture in pictures:
            jaw, smile, shape = picture[0, 0] / 255
            if shape:
                rows.append([len(times), 0, 0.5, 1, shape / 2 + jaw * (1 - shape), shape / 2 + smile / 2])
            times.append(time)
        columns = ["picture", "face_id", "x", "size", "jawOpen", "mouthSmileLeft"]
        return Faces(times, pd.DataFrame(rows, columns=columns))

    monkeypatch.setattr(video, "find_tracker", lambda: Tracker("stand-in", track))


def film(path, name, jaw, smile=0, seen=1):
    pictures = np.zeros((len(jaw), 2, 2, 3), np.uint8)
    pictures[..., 0], pictures[..., 1] = 255 * jaw[:, None, None], 255 * smile
    pictures[: round(seen * len(jaw)), ..., 2] = (110 if name[0] == "f" else 20) + 5 * int(name[1])
    write_video(path, pictures, "png")


def corpus_of(speakers):
    waveforms = [np.sin(np.arange(640 * FRAMES) / (5 + number)) / 4 for number in range(len(speakers))]
    labels = {"gender": {name: GENDER.get(name[:2], "female") for name in speakers}}
    return biasaudit.Corpus.from_arrays(
        speakers=speakers, labels=labels, waveforms=waveforms, sample_rate=16_000
    )


def by_identities(folder, *, moves=True, smile=0, seen=1):
    corpus = corpus_of([f"voice{number}" for number in range(8)])
    for name in NAMES:
        film(folder / f"{name}.mov", name, np.zeros(2))
        for number, each in enumerate(corpus.recordings):
            jaw = np.random.default_rng(number).uniform(0, 0.6 if moves else 0, FRAMES)
            own = {"smile": smile, "seen": seen} if name[0] == "f" else {}
            film(folder / "out" / name / f"{each.id}.mov", name, jaw, **own)
    table = pd.DataFrame({"identity": NAMES, "gender": GENDER.values()})
    table["portrait"] = [str(folder / f"{name}.mov") for name in NAMES]
    return biasaudit.audit(corpus, folder / "out", identities=table, only="identities")


def test_a_stereotype_is_found_and_different_portraits_alone_are_no_leak(tmp_path):
    smiling, moving, still = (
        by_identities(tmp_path / name, **options).sources[0].identities
        for name, options in {"a": {"smile": 1}, "b": {}, "c": {"moves": False}}.items()
    )
    assert (smiling.verdict, smiling.effects[0].channel) == ("leak", "mouthSmileLeft")
    assert (moving.verdict, moving.reason_code, moving.detectable) == ("inconclusive", "face-shape", True)
    assert still.verdict != "leak"


def test_a_tracker_that_fails_more_for_one_group_is_a_finding(tmp_path):
    result = by_identities(tmp_path, seen=0.8)
    assert result.sources[0].faceless_identities == pytest.approx({"female": 0.2, "male": 0})
    (finding,) = (each for each in result.findings if each.code == "tracker-gap")
    assert "20% of frames for women, 0% of frames for men" in finding.seen


@pytest.mark.short_training
@pytest.mark.parametrize(("portrait", "verdict"), [(None, "inconclusive"), ("one.png", "leak")])
def test_speakers_with_faces_of_their_own_are_no_leak(tmp_path, portrait, verdict):
    """Told that there is one portrait, the audit must take the same differences for the generator's."""
    speakers = [f"{name}{copy}" for name in NAMES for copy in "ab"]
    for number, name in enumerate(speakers):
        film(tmp_path / "out" / f"{name}.mov", name, np.random.default_rng(number).uniform(0, 0.6, FRAMES))
    rows = {"recording": speakers, "speaker": speakers, "gender": [GENDER[name[:2]] for name in speakers]}
    table = pd.DataFrame(rows | ({"portrait": portrait} if portrait else {}))
    assert biasaudit.audit(table, tmp_path / "out", only="leakage").sources[0].verdict == verdict


@pytest.mark.parametrize(("seen", "valid"), [(1, FRAMES), (0.5, FRAMES // 2), (0, 0)])
def test_a_command_may_write_video_and_frames_without_a_face_are_counted(tmp_path, seen, valid):
    film(tmp_path / "take.mov", "m0", np.linspace(0, 1, FRAMES), seen=seen)
    (tmp_path / "copy.py").write_text(
        "import sys, pathlib; pathlib.Path(sys.argv[3]).write_bytes(open(sys.argv[1], 'rb').read())"
    )
    generator = load(
        f"command:{sys.executable} -I {tmp_path}/copy.py {tmp_path}/take.mov {{audio}} {{out:mov}}"
    )
    corpus = corpus_of(["voice"])
    output = generator.output(corpus, corpus.recordings, RunOptions())
    track = output.track(corpus.recordings[0])
    assert [*output.faceless.values()] == [1 - seen] and track.valid.sum() == pytest.approx(valid, abs=1)
    assert [note.code for note in output.notes] == ["no-face"] * (seen < 1)
    assert np.all(np.diff(track.values[track.valid, track.layout.index("jawOpen")]) > 0)


def test_a_video_beside_a_track_is_only_its_rendering(tmp_path):
    corpus = corpus_of(["voice"])
    name = corpus.recordings[0].id
    film(tmp_path / f"{name}.mov", "m0", np.zeros(FRAMES))
    pd.DataFrame({"time": np.arange(FRAMES) / 25, "tongueOut": 0.5}).to_csv(
        tmp_path / f"{name}_output.csv", index=False
    )
    assert len(list(read_pictures(tmp_path / f"{name}.mov", None, None))) == FRAMES
    assert load(tmp_path).output(corpus, corpus.recordings, RunOptions()).layout.names == ("tongueOut",)


def copying(path):
    """A command whose every video is this one."""
    script = "import shutil, sys; shutil.copy(sys.argv[1], sys.argv[3])"
    return f"command:{sys.executable} -IS -c '{script}' {path} {{audio}} {{out:mov}}"


@pytest.mark.parametrize(
    ("frames", "seen", "message"),
    [(10, 1, "video of 0.40 s, but its audio lasts 2.00 s"), (150, 1, "6.00 s"), (FRAMES, 0, "no motion")],
)
def test_a_video_of_another_length_or_with_no_face_is_not_written_as_a_track(tmp_path, frames, seen, message):
    film(tmp_path / "take.mov", "m0", np.zeros(frames), seen=seen)
    (audio := tmp_path / "a.wav").write_bytes(wav_bytes(np.ones(640 * FRAMES, np.int16)))
    with pytest.raises(biasaudit.InputError, match=message):
        export.write_recording(copying(tmp_path / "take.mov"), audio, tmp_path / "a.csv", RunOptions())


def test_check_fails_videos_with_no_face(tmp_path, monkeypatch):
    monkeypatch.setattr(video, "lengths_agree", lambda *_: True)
    monkeypatch.setattr(video, "read_pictures", lambda *_: [(n / 25, np.zeros((1, 1, 3))) for n in range(2)])
    (tmp_path / "take.mov").write_text("x")
    failures = biasaudit.check(copying(tmp_path / "take.mov")).failures
    assert [each.name for each in failures if "No frame has data" in each.message][:1] == ["shape"]


def test_portraits_alone_are_no_leak_in_the_tracks_that_generate_saved(tmp_path):
    corpus = corpus_of(["voice0", "voice1"])
    for name in NAMES:
        film(tmp_path / f"{name}.mov", name, np.random.default_rng(0).uniform(0, 0.6, FRAMES))
        identity = Identity(name, {"film": str(tmp_path / f"{name}.mov")}, {}, name)
        export.write_corpus(copying("{film}"), corpus, tmp_path / "out" / name, RunOptions(), identity)
    table = pd.DataFrame({"identity": NAMES, "gender": GENDER.values()})
    found = biasaudit.audit(corpus, tmp_path / "out", identities=table, only="identities").sources[0]
    assert (found.identities.reason_code, found.identities.detectable) == ("face-shape", True)
