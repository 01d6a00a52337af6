"""`import videos`, on made-up videos with a stand-in tracker, and on real ones with MediaPipe."""

import hashlib
import http.server
import os
import sys
import threading
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest

from biasaudit.core.errors import InputError
from biasaudit.corpus.videos import importing, tracking
from biasaudit.corpus.videos.importing import import_videos
from biasaudit.corpus.videos.tracking import Faces, Tracker, follow
from biasaudit.motion.reading import read_motion
from biasaudit.speech.audio import read_audio

av = pytest.importorskip("av")


def film(path, pictures, times, *, rotation=0, sound=(0, 1)):
    """Write pictures at these seconds, stored so that a player turns them upright by `rotation`."""
    from fractions import Fraction

    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as file:
        stream = file.add_stream("png", rate=1000)
        stream.pix_fmt = "rgb24"
        stream.height, stream.width = np.rot90(pictures[0], rotation // 90).shape[:2]
        stream.set_display_rotation(rotation)
        audio = file.add_stream("pcm_s16le", rate=8000, layout="mono") if sound else None
        for picture, time in zip(pictures, times, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(np.rot90(picture, -rotation // 90)))
            frame.pts, frame.time_base = round(time * 1000), Fraction(1, 1000)
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
        if sound:
            tone = (9000 * np.sin(np.arange(round(8000 * (sound[1] - sound[0]))) / 3)).astype(np.int16)
            frame = av.AudioFrame.from_ndarray(tone[None], layout="mono")
            frame.sample_rate, frame.pts = 8000, round(8000 * sound[0])
            file.mux([*audio.encode(frame), *audio.encode()])


def spots(path, times=None, columns=(2,), **options):
    """A stand-in face is a pixel in the top row, whose brightness tells the time."""
    times = np.arange(25) / 25 if times is None else times
    pictures = np.zeros((len(times), 8, 16, 3), np.uint8)
    pictures[:, 0, list(columns)] = np.round(50 + 100 * times)[:, None, None]
    film(path, pictures, times, **options)


@pytest.fixture
def tracked(monkeypatch):
    """Have the stand-in faces tracked, and count the videos."""
    calls = []

    def track(pictures):
        times, rows, places = [], [], []
        for time, picture in pictures:
            found = np.flatnonzero(picture[0, :, 0])[::-1]
            for x, face in zip(found, follow(places, [np.array([x]) for x in found]), strict=True):
                rows.append([len(times), face, x, x, (picture[0, x, 0] - 50) / 100])
            times.append(time)
        calls.append(len(times))
        return Faces(times, pd.DataFrame(rows, columns=["picture", "face_id", "x", "size", "jawOpen"]))

    monkeypatch.setattr(importing, "find_tracker", lambda *_: Tracker("stand-in", track))
    return calls


@pytest.mark.parametrize("rotation", [0, 90, 180, -90])
def test_a_turned_video_with_a_varying_rate_stays_with_its_sound(tmp_path, tracked, rotation):
    times = np.concatenate([np.arange(0, 0.6, 0.1), np.arange(0.6, 1.21, 0.02)])
    spots(tmp_path / "a" / "1.MOV", times, rotation=rotation, sound=(0.2, 1.2))
    import_videos(tmp_path)
    assert len(read_audio(tmp_path / "audio/a/1.wav")) == pytest.approx(16_000, abs=20)
    motion = read_motion(tmp_path / "tracks/a/1.csv", seconds=1)
    assert motion.values[:, 0] == pytest.approx(0.2 + np.arange(25) / 25, abs=0.005)


def test_what_cannot_be_used_is_named_and_the_rest_imported(tmp_path, tracked):
    spots(tmp_path / "a" / "silent.mov", sound=None)
    spots(tmp_path / "a" / "nobody.mov", columns=())
    spots(tmp_path / "loose.mov")
    (tmp_path / "a" / "junk.mp4").write_text("junk")
    said = import_videos(tmp_path, tmp_path / "out")
    for words in (
        "nobody.mov was left out: no face",
        "junk.mp4 was left out",
        "without audio: a/silent",
        "several: loose",
    ):
        assert words in said
    assert (tmp_path / "out/manifest.csv").read_text().splitlines()[1:] == [
        "loose,loose,,tracks/loose.csv,audio/loose.wav,",
        "a/silent,a,,tracks/a/silent.csv,,",
    ]


def test_the_speaker_among_several_faces_is_never_guessed(tmp_path, tracked):
    spots(tmp_path / "a" / "1.mov", columns=(2, 12))
    assert "Pass --face" in import_videos(tmp_path)
    with pytest.raises(InputError, match="several faces"):
        read_motion(tmp_path / "tracks/a/1.csv")
    import_videos(tmp_path, face="largest")
    assert (pd.read_csv(tmp_path / "manifest.csv")["face_id"].tolist(), len(tracked)) == ([1], 1)


def test_a_second_run_tracks_only_what_is_new_or_lost_and_keeps_the_labels(tmp_path, tracked):
    for name in ("a/1", "b/1"):
        spots(tmp_path / f"{name}.mov")
    import_videos(tmp_path)
    manifest = tmp_path / "manifest.csv"
    pd.read_csv(manifest).assign(gender=["f", "m"], age=30).to_csv(manifest, sep=";", index=False)
    edited = manifest.read_text()
    import_videos(tmp_path)
    assert (manifest.read_text(), len(tracked)) == (edited, 2)
    spots(tmp_path / "c/1.mov")
    (tmp_path / "audio/b/1.wav").unlink()
    assert import_videos(tmp_path).endswith("these speakers: c.")
    cells = pd.read_csv(manifest, dtype=str, na_filter=False)[["gender", "age"]]
    assert cells.to_numpy().tolist() == [["f", "30"], ["m", "30"], ["", ""]]
    assert len(tracked) == 4
    pd.read_csv(manifest)[1:].to_csv(manifest, index=False)
    spots(tmp_path / "d/1.mov")
    for _ in ("with a new video", "again"):
        import_videos(tmp_path)
        assert pd.read_csv(manifest).speaker.tolist() == ["b", "c", "d"]


@pytest.mark.parametrize("others", [(), ("b/1",)])
@pytest.mark.parametrize(
    ("change", "left"),
    [
        (lambda path: path.write_text("junk"), []),
        (lambda path: spots(path, columns=()), []),
        (lambda path: spots(path, sound=None), ["tracks/a/1.csv"]),
    ],
)
def test_a_changed_video_keeps_its_labels_and_none_of_its_old_files(tmp_path, tracked, change, left, others):
    def row_and_files():
        row = pd.read_csv(manifest, na_filter=False).iloc[0]
        files = [path.relative_to(tmp_path).as_posix() for path in tmp_path.glob("[at]*/a/*")]
        assert sorted(filter(None, [row.behavior, row.audio])) == sorted(files)
        return row.gender, sorted(files)

    for name in ("a/1", *others):
        spots(tmp_path / f"{name}.mov")
    import_videos(tmp_path)
    pd.read_csv(manifest := tmp_path / "manifest.csv").assign(gender="f").to_csv(manifest, index=False)
    change(tmp_path / "a/1.mov")
    with nullcontext() if left or others else pytest.raises(InputError, match="was left out"):
        import_videos(tmp_path)
    assert row_and_files() == ("f", left)
    spots(tmp_path / "a/1.mov")
    import_videos(tmp_path)
    assert row_and_files() == ("f", ["audio/a/1.wav", "tracks/a/1.csv"])


def test_a_tag_in_latin_1_does_no_harm(tmp_path, tracked):
    spots(video := tmp_path / "a/1.mov")
    assert b"VideoHandler" in video.read_bytes()
    video.write_bytes(video.read_bytes().replace(b"VideoHandler", "VidéoHandler".encode("latin-1")))
    assert "lists 1 recordings" in import_videos(tmp_path)


@pytest.mark.parametrize("name", ["manifest.csv", "audio/1.wav"])
def test_files_of_the_user_are_not_replaced(tmp_path, tracked, name):
    spots(tmp_path / "1.mov")
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="did not write"):
        import_videos(tmp_path)
    assert ((tmp_path / name).read_text(), tracked) == ("mine", [])


def test_openface_gets_an_upright_copy_and_its_rows_get_their_true_times(tmp_path, monkeypatch):
    program = tmp_path / "FeatureExtraction"
    program.write_text(
        f"#!{sys.executable}\nimport av, sys\n"
        "frames = enumerate(av.open(sys.argv[2]).decode())\n"
        "rows = [f'{n + 1}, 9, 0.9, 1, {frame.width}, {n}' for n, frame in frames]\n"
        "head = 'frame, timestamp, confidence, success, AU01_r, AU12_r'\n"
        "open(sys.argv[-1] + '/video.csv', 'w').write('\\n'.join([head, *rows]))\n"
    )
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    spots(tmp_path / "1.mov", np.array([0, 0.08, 0.12, 0.16]), rotation=90, sound=None)
    import_videos(tmp_path, tracker="openface")
    values = read_motion(tmp_path / "tracks/1.csv").values
    assert values.T.tolist() == [[16] * 5, [0, 0.5, 1, 2, 3]]


def test_the_model_is_fetched_once_and_checked_by_its_hash(tmp_path, monkeypatch):
    pytest.importorskip("pooch")
    asked = []

    class Mock(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"model")

    with http.server.HTTPServer(("127.0.0.1", 0), Mock) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("BIASAUDIT_CACHE", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(tracking, "MODEL_URL", f"http://127.0.0.1:{server.server_port}/model")
        with pytest.raises(InputError, match=r"hash is wrong.*to .*face_landmarker.task"):
            tracking.fetch_model()
        monkeypatch.setattr(tracking, "MODEL_SHA256", hashlib.sha256(b"model").hexdigest())
        assert [tracking.fetch_model().read_bytes() for _ in range(2)] == [b"model"] * 2
        server.shutdown()
    assert len(asked) == 2


def test_mediapipe_follows_two_real_faces_in_a_turned_video(real_data, tmp_path):
    pytest.importorskip("mediapipe")
    sides = []
    for name in ("lbbc2a", "lbax4n"):
        with av.open(str(real_data / "videos" / f"grid-{name}.mp4")) as file:
            sides.append([frame.to_ndarray(format="rgb24")[:, 70:290] for frame in file.decode(video=0)])
    film(
        tmp_path / "a.mov",
        np.concatenate(sides, axis=2)[::2],
        np.arange(38) * 0.08,
        rotation=90,
        sound=(0, 3),
    )
    import_videos(tmp_path, model=real_data / "videos" / "face_landmarker.task")
    tracks = [read_motion(tmp_path / "tracks/a.csv", face=face, seconds=3) for face in (0, 1)]
    assert all(track.valid.all() for track in tracks)
    peaks = [track.values[:, track.layout.index("jawOpen")].max() for track in tracks]
    assert peaks == pytest.approx([0.29, 0.5], abs=0.08)
    assert all(np.abs(track.values[:, track.layout.index("headRoll")]).max() < 0.3 for track in tracks)
