"""Meshes, from a generator or a corpus to channels. All faces are simulated."""

import json
import sys

import numpy as np
import pandas as pd
import pytest
import trimesh

import biasaudit
from biasaudit.core import cache
from biasaudit.core.errors import InputError
from biasaudit.corpus.recording import Recording
from biasaudit.generators import meshes
from biasaudit.generators.export import write_corpus
from biasaudit.generators.loader import load
from biasaudit.generators.motion import conform
from biasaudit.generators.source import Recorded, RunOptions, collect
from biasaudit.measures.leakage.effects import locate
from biasaudit.motion.meshes import reduction
from biasaudit.motion.meshes.vertices import read_neutral_face
from biasaudit.motion.reading import load_vertices, read_motion
from tests.generators.voices import read_voices, run
from tests.motion.made_up import channel
from tests.motion.made_up_meshes import BROW, MOUTH, face, moving, nearest, patterns, turned, waves

SMALL = 300
JAW = patterns(SMALL, 0)
LABELS = {str(number): "ab"[number % 2] for number in range(16)}


@pytest.fixture(scope="module")
def voices(tmp_path_factory):
    return read_voices(tmp_path_factory.mktemp("voices"))


def output_of(takes, faces=None, folder=None):
    """The meshes as the recorded behavior of one speaker each."""
    made = []
    for number, frames in enumerate(takes):
        if faces:
            np.save(folder / f"{number}.npy", faces[number])
        path = folder / f"{number}.npy" if faces else None
        recording = Recording(id=str(number), speaker=str(number), columns={}, neutral_face=path)
        made.append((recording, conform(frames, 640 * len(frames), layout="mesh")))
    return collect(Recorded(name="meshes"), made)


def tracks(output):
    return [output.track(each) for each in sorted(output.recordings, key=lambda each: int(each.id))]


@pytest.mark.parametrize(
    ("count", "rank", "noise", "leak"),
    [(5023, 12, 0, "held"), (1500, 12, 1e-4, "held"), (1500, 12, 0, "moving"), (1500, 110, 0, "moving")],
)
def test_a_leak_in_20_vertices_is_found_under_much_larger_motion(monkeypatch, count, rank, noise, leak):
    monkeypatch.setattr(reduction, "SAMPLE_FRAMES", 560 if noise or rank > 99 else 128)
    moves, rng, few = patterns(count, rank), np.random.default_rng(0), nearest(BROW, 20, among=count)
    takes = [moving(face(count), moves, rng) for _ in LABELS]
    for number, frames in enumerate(takes):
        frames += rng.normal(0, noise, frames.shape) if noise else 0
        frames[:, few, 1] += number % 2 * 2e-4 * (1 if leak == "held" else 3 * waves(rng, 100, 1))
    output = output_of(takes)
    clearest = locate(output.windows(), LABELS)[0]
    assert clearest.significant
    assert set(np.argsort(-output.layout.places[clearest.channel])[:10]) <= set(few)


def test_motion_that_no_sampled_frame_shows_still_reaches_a_channel(monkeypatch):
    monkeypatch.setattr(meshes, "MOST_BYTES_HELD", 1)
    takes = [moving(face(SMALL), patterns(SMALL, 5), np.random.default_rng(0)) for _ in range(2)]
    takes[1][50:53, :2] += 0.002
    first, second = tracks(output_of(takes))
    rest = first.layout.indices(name for name in first.channels if name.endswith("_rest"))
    assert not first.values[:, rest].any()
    assert np.flatnonzero(second.values[:, rest].any(axis=1)).tolist() == [50, 51, 52]


@pytest.mark.parametrize(("grows", "turns"), [(True, False), (False, False), (True, True)])
def test_the_shape_size_and_place_of_a_face_leave_no_trace(tmp_path, grows, turns):
    faces = [face(SMALL, size=size, shape=number) for number, size in enumerate((0.9, 1, 1.2))]
    sizes = [np.sqrt(each.var(axis=0).sum()) / 0.09 for each in faces]
    takes = [
        moving(each, JAW, np.random.default_rng(0), gain=size**grows)
        for each, size in zip(faces, sizes, strict=True)
    ]
    if turns:
        angles = 0.1 * waves(np.random.default_rng(1), 100, 3)
        takes = [
            turned(take - each.mean(axis=0), angles) + n
            for n, (take, each) in enumerate(zip(takes, faces, strict=True))
        ]
    first, *others = tracks(output_of(takes, faces, tmp_path))
    face_only = first.layout.indices(name for name in first.channels if "shift" not in name)
    assert np.ptp(channel(first, "mouth_opening")) > 10
    for other in others:
        assert other.values[:, face_only] == pytest.approx(first.values[:, face_only], abs=3e-3)
    if turns:
        assert channel(first, "face_turn_y") == pytest.approx(angles[:, 1], abs=1e-4)


@pytest.mark.parametrize("rank", [1, 6, 40])
def test_broad_expressions_are_not_taken_for_a_head_that_moves(tmp_path, rank):
    faces = [face(800, size=size, shape=number) for number, size in enumerate((0.9, 1.1))]
    takes = [moving(each, patterns(800, rank), np.random.default_rng(0)) for each in faces]
    first, second = tracks(output_of(takes, faces, tmp_path))
    assert "face_turn_x" not in first.layout
    assert second.values == pytest.approx(first.values, abs=3e-3)


@pytest.mark.parametrize("turn", [0.02, 0.1])
def test_a_turning_head_shows_no_shape_even_where_no_part_of_the_face_is_rigid(tmp_path, turn):
    faces, angles = (
        [face(1000, shape=number) for number in range(2)],
        turn * waves(np.random.default_rng(1), 100, 3),
    )
    sizes = [np.sqrt(each.var(axis=0).sum()) / 0.08 for each in faces]
    takes = [
        moving(each, patterns(1000, 8), np.random.default_rng(0), gain=size)
        for each, size in zip(faces, sizes, strict=True)
    ]
    first, second = tracks(output_of([turned(take, angles) for take in takes], faces, tmp_path))
    names = [name for name in first.channels if name.startswith("pattern")]
    assert len(names) >= 9
    for name in names:
        assert np.abs(channel(first, name) - channel(second, name)).max() < 0.1 * np.ptp(channel(first, name))


@pytest.mark.parametrize("differ", ["shape", "size", "nose"])
def test_faces_that_differ_are_refused_without_a_neutral_face(differ):
    faces = [
        face(1500, size=1 + 0.02 * n * (differ == "size"), shape=n * (differ == "shape")) for n in range(4)
    ]
    faces[0][nearest([0, 0, 0.085], 60, among=1500), 2] += 0.004 * (differ == "nose")
    rng = np.random.default_rng(0)
    with pytest.raises(InputError, match=r"differ in shape.*neutral_face"):
        output_of([moving(each, patterns(1500, 5), rng, 30) for each in faces])


def test_faces_that_differ_are_refused_even_if_every_vertex_moves_by_itself():
    rng = np.random.default_rng(0)
    faces = [face(80) + rng.normal(0, 0.005, (80, 3)) for _ in range(2)]
    assert output_of([faces[0] + rng.normal(0, 0.001, (100, 80, 3)) for _ in range(10)]).recordings
    with pytest.raises(InputError, match="differ in shape"):
        output_of([faces[number % 2] + rng.normal(0, 0.001, (100, 80, 3)) for number in range(10)])


def test_a_neutral_face_of_another_mesh_is_refused(tmp_path):
    with pytest.raises(InputError, match="300 vertices, and its neutral_face has 200"):
        output_of([moving(face(SMALL), JAW, np.random.default_rng(0))], [face(200)], tmp_path)


def talker(speech):
    """At 30 fps. Its brows move more than its jaw, which follows the loudness."""
    frames = len(speech.waveform) * 30 // 16_000
    loud = speech.waveform[: frames * 533].reshape(frames, -1).std(axis=1)
    moves = patterns(SMALL, 1)
    moves[1] = 0
    moves[1, nearest(BROW, 30, among=SMALL), 1] = 0.01
    return moving(face(SMALL), moves, speech.rng, frames, jaw=loud / max(loud.max(), 1e-6)).reshape(
        frames, -1
    )


talker.layout, talker.fps = "mesh", 30


def test_the_mouth_is_found_and_no_mesh_is_cached(voices, own_cache):
    output = run(load(talker), voices, voices.recordings)
    assert output.layout.mouth == ("mouth_opening",)
    assert np.linalg.norm(face(SMALL)[output.layout.places["mouth_opening"].argmax()] - MOUTH) < 0.015
    for each in voices.recordings:
        assert np.corrcoef(channel(output.track(each), "mouth_opening"), each.loudness())[0, 1] > 0.8
    assert not [*cache.root().glob("entries/resumable/*/*.npz")]
    assert biasaudit.check(talker)


def test_a_function_its_written_folder_and_a_command_agree(voices, tmp_path):
    made = run(load(talker), voices, voices.recordings)
    write_corpus(talker, voices, tmp_path / "out", RunOptions())
    assert json.loads((tmp_path / "out/source.json").read_text())["fps"] == 30
    assert np.load(tmp_path / "out/r0.npy").shape == (60, 3 * SMALL)
    folder = load(tmp_path / "out").model_copy(update={"mesh_fit": made.source.mesh_fit})
    again, first = run(folder, voices, voices.recordings), voices.recordings[0]
    assert again.track(first).values == pytest.approx(made.track(first).values, abs=3e-3)
    copy = f"command:{sys.executable} -c 'import shutil, sys; shutil.copy(*sys.argv[2:])' {{audio}}"
    command = load(f"{copy} {tmp_path / 'out' / first.id}.npy {{out:npy}}")
    command = command.model_copy(update={"mesh_fit": made.source.mesh_fit})
    written = run(command, voices, [first], layout="mesh", fps=30)
    assert written.track(first).values == pytest.approx(made.track(first).values, abs=3e-3)


def test_recorded_meshes_have_their_own_faces_and_a_generator_keeps_its_one(voices, tmp_path):
    rows = []
    for number, each in enumerate(voices.recordings):
        own = face(SMALL, shape=number)
        np.save(tmp_path / f"face{number}.npy", own)
        np.save(tmp_path / f"{number}.npy", moving(own, JAW, np.random.default_rng(number), each.frames))
        files = {"behavior": f"{number}.npy", "neutral_face": f"face{number}.npy", "audio": each.audio_file}
        rows.append({"recording": number, "speaker": number, "gender": "fm"[number % 2]} | files)
    pd.DataFrame(rows).to_csv(tmp_path / "manifest.csv", index=False)
    corpus = biasaudit.read_manifest(tmp_path, layout="mesh", fps=25)
    for source, count, notes in ((Recorded(name="people"), 1, []), (load(talker), 2, ["one-face"])):
        output = run(source, corpus, corpus.recordings)
        assert sum(name.startswith("pattern") for name in output.layout.names) == count
        assert [note.code for note in output.notes if note.code == "one-face"] == notes


@pytest.mark.parametrize("shape", [(30, 12), (30, 4, 3), (1, 30, 12), (1, 30, 4, 3)])
@pytest.mark.parametrize("suffix", [".npy", ".npz"])
def test_vertices_are_read_in_each_shape(tmp_path, shape, suffix):
    values, path = np.arange(360, dtype="f4").reshape(shape), tmp_path / f"a{suffix}"
    if suffix == ".npy":
        np.save(path, values)
    else:
        np.savez(path, vertices=values, faces=np.ones((2, 3), int))
    track = read_motion(path, layout="mesh", fps=30)
    assert load_vertices(track.vertices).tolist() == values.reshape(30, 4, 3).tolist()
    assert track.values[:, 0] == pytest.approx(np.arange(25) * 1.2)


def test_a_frame_with_a_missing_vertex_is_no_data(tmp_path):
    frames = moving(face(SMALL), JAW, np.random.default_rng(0))
    frames[10, 3] = np.nan
    np.save(tmp_path / "a.npy", frames)
    (tmp_path / "manifest.csv").write_text("recording,speaker,gender,behavior\na,a,f,a.npy")
    corpus = biasaudit.read_manifest(tmp_path, layout="mesh", fps=25)
    output = run(Recorded(name="people"), corpus, corpus.recordings)
    assert np.flatnonzero(~output.track(corpus.recordings[0]).valid).tolist() == [10]
    with pytest.raises(InputError, match="NaN in vertices at frame 10"):
        conform(frames, 64_000, layout="mesh")
    with pytest.raises(InputError, match="past the limit of 30,000"):
        conform(np.zeros((1, 30_001, 3)), 640, layout="mesh")


@pytest.mark.parametrize("name", ["a.obj", "a.ply", "a.npy"])
def test_a_neutral_face_keeps_the_order_of_its_vertices(tmp_path, name):
    points = np.vstack([face(20), face(20)[:1]])
    if name == "a.npy":
        np.save(tmp_path / name, points.ravel())
    else:
        trimesh.Trimesh(points, [[5, 2, 9], [20, 1, 3]], process=False).export(tmp_path / name)
    assert read_neutral_face(tmp_path / name) == pytest.approx(points, abs=1e-7)
    (tmp_path / name).write_text("v 1 2\nnothing")
    with pytest.raises(InputError, match=f"neutral face .*{name}"):
        read_neutral_face(tmp_path / name)


@pytest.mark.parametrize("slip", ["millimetres", "order", "displacements"])
def test_a_neutral_face_that_is_not_the_mesh_at_rest_is_refused(tmp_path, slip):
    faces = [face(SMALL, shape=number) for number in range(2)]
    takes = [moving(each, JAW, np.random.default_rng(0)) for each in faces]
    if slip == "displacements":
        takes = [take - each + 1e-4 * faces[0] for take, each in zip(takes, faces, strict=True)]
    elif slip == "order":
        faces = [np.random.default_rng(0).permutation(each) for each in faces]
    else:
        faces = [1000 * each for each in faces]
    with pytest.raises(InputError, match="does not resemble its neutral_face"):
        output_of(takes, faces, tmp_path)
