"""The commands in docs/recipes.md, against stand-ins with each project's arguments and output."""

import json
import os
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.main import get_command

import biasaudit
from biasaudit.cli import app
from biasaudit.corpus.identities import read_identities
from biasaudit.corpus.videos.tracking import Faces, Tracker
from biasaudit.generators import video
from biasaudit.generators.loader import load
from biasaudit.generators.source import RunOptions
from tests.generators.portraits import write_video

PAGE = (Path(__file__).parents[1] / "docs/recipes.md").read_text()
START = """
import argparse, pathlib, shutil, wave
import numpy as np
parser = argparse.ArgumentParser(allow_abbrev=False)
for name in {names!r}.split():
    parser.add_argument("--" + name, type=pathlib.Path, required=True)
a = parser.parse_args()
def motion(wav, fps, width):
    frames = round(wave.open(str(wav)).getnframes() / 16000 * fps)
    return (0.1 + 0.05 * np.sin(np.arange(frames)[:, None] / 3 + np.arange(width))).astype("f4")
"""
STAND_INS = {
    "FaceFormer": (
        "demo.py",
        "wav_path result_path condition subject",
        "face = np.random.default_rng(0).normal(size=3 * 2337).astype('f4')\n"
        "np.save(a.result_path / a.wav_path.stem, face + motion(a.wav_path, 25, face.size))",
    ),
    "EmoTalk": (
        "demo.py",
        "wav_path result_path blender_path",
        "np.save(a.result_path / a.wav_path.stem, motion(a.wav_path, 30, 52))\n"
        "shutil.copy('take.mp4', a.result_path / f'{a.wav_path.stem}.mp4')",
    ),
    "EMAGE": (
        "test_emage_audio.py",
        "audio_folder save_path",
        "for wav in a.audio_folder.glob('*.wav'):\n"
        "    widths = dict(poses=165, expressions=100, trans=3)\n"
        "    tracks = {name: motion(wav, 30, width) for name, width in widths.items()}\n"
        "    body = dict(betas=np.zeros(300), model='smplx2020', gender='neutral', mocap_frame_rate=30)\n"
        "    np.savez(a.save_path / f'{wav.stem}_output.npz', **tracks, **body)",
    ),
    "SadTalker": (
        "inference.py",
        "driven_audio source_image result_dir",
        "assert a.source_image.is_file()\nshutil.copy('take.mp4', a.result_dir / '2024_01_01_12.00.00.mp4')",
    ),
}
CHANNEL = {"FaceFormer": "pattern_1", "EmoTalk": "jawOpen", "EMAGE": "jaw_r21", "SadTalker": "jawOpen"}


def options_of(model):
    section = PAGE[PAGE.index(f"## {model}") :]
    _, name, *arguments = shlex.split(re.search("^biasaudit .*", section, re.M)[0])
    return get_command(app).commands[name].make_context(name, arguments).params


def tracked(pictures):
    seen = [(time, picture.mean() / 255) for time, picture in pictures]
    rows = [[number, 0, 0.5, 1, value] for number, (_, value) in enumerate(seen)]
    columns = ["picture", "face_id", "x", "size", "jawOpen"]
    return Faces([time for time, _ in seen], pd.DataFrame(rows, columns=columns))


@pytest.fixture
def corpus(talk, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    labels = {"gender": {"joanna": "female"}}
    return biasaudit.Corpus.from_arrays(
        speakers=["joanna"], labels=labels, waveforms=[talk(2)], sample_rate=16_000
    )


@pytest.mark.parametrize("model", STAND_INS)
def test_a_recipe_gives_moving_tracks(model, corpus, monkeypatch):
    script, names, body = STAND_INS[model]
    Path(script).write_text(START.format(names=names) + body)
    write_video(
        Path("take.mp4"), [np.full((16, 16, 3), 4 * number, np.uint8) for number in range(50)], "mpeg4"
    )
    Path("styles.csv").write_text("identity,gender\nF2,female\nM3,male\n")
    Path("portraits.csv").write_text("identity,gender,portrait\nann,female,take.mp4\nbo,male,take.mp4\n")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(video, "find_tracker", lambda: Tracker("brightness", tracked))

    options = options_of(model)
    if options["identities"]:
        corpus = corpus.with_identity(read_identities(options["identities"], ["gender"])[0])
    run = RunOptions(layout=options["layout"], fps=options["fps"])
    track = load(*options["generator"]).output(corpus, corpus.recordings, run).track(corpus.recordings[0])
    assert len(track) == 50 and track.valid.all()
    assert track.values[:, track.layout.index(CHANNEL[model])].std() > 0.01


def test_speech_marks_are_read_from_their_folder(corpus):
    (marks := Path(*options_of("Amazon Polly")["generator"])).mkdir()
    cues = [
        {"time": 6 + 200 * number, "type": "viseme", "value": shape}
        for number, shape in enumerate("pEriSsta")
    ]
    (marks / f"{corpus.recordings[0].id}.json").write_text("\n".join(map(json.dumps, cues)))
    track = load(marks).output(corpus, corpus.recordings, RunOptions()).track(corpus.recordings[0])
    assert [track.channels[row.argmax()] for row in track.values[[2, 22, 27]]] == [
        "polly_p",
        "polly_S",
        "polly_s",
    ]
