import numpy as np
import pytest

from biasaudit.core.errors import InputError
from biasaudit.corpus.manifest import read_manifest
from biasaudit.generators.loader import load
from biasaudit.motion.layout import CHANNELS, OPENFACE
from tests.generators.voices import read_voices, run

SMILE = CHANNELS.index("AU12_r")


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return read_voices(tmp_path_factory.mktemp("voices"))


def write_clock(path, seconds, fps=25, column="AU12_r"):
    """A track whose value is the time."""
    path.parent.mkdir(parents=True, exist_ok=True)
    rows = [f"{frame / fps:.4f},{frame / fps:.4f}" for frame in range(round(seconds * fps))]
    path.write_text("\n".join([f"timestamp,{column}", *rows]))


def read(folder, corpus):
    return run(load(folder), corpus, corpus.recordings)


def test_missing_and_extra_recordings_are_named(corpus, tmp_path, caplog):
    write_clock(tmp_path / "r0.csv", 2, fps=60)
    write_clock(tmp_path / "r1.CSV", 2.2)
    write_clock(tmp_path / "r9.csv", 2)
    output = read(tmp_path, corpus)
    assert [each.id for each in output.recordings] == ["r0", "r1"] and output.layout.names == ("AU12_r",)
    np.testing.assert_allclose(
        output.track(corpus.recordings[0]).to(OPENFACE).values[:, SMILE], np.arange(50) / 25, atol=1e-3
    )
    assert {note.code: note.recordings for note in output.notes} == {
        "missing-tracks": ("r2", "r3", "r4", "r5"),
        "extra-tracks": ("r9",),
        "mixed-frame-rates": ("r0", "r1"),
    }
    assert "r2, r3, r4, r5" in caplog.text and "r9" in caplog.text


def test_a_short_file_ends_in_no_data(corpus, tmp_path):
    write_clock(tmp_path / "r5.csv", 2.84)
    output = read(tmp_path, corpus)
    assert output.track(corpus.recordings[5]).valid.tolist() == [True] * 71 + [False] * 4
    assert "track-length" in {note.code for note in output.notes}


def test_the_corpus_needs_neither_audio_nor_behavior(tmp_path):
    (tmp_path / "manifest.csv").write_text("recording,speaker,gender\n01,a,female\nb/1,b,male\n")
    write_clock(tmp_path / "tracks/01.csv", 3)
    write_clock(tmp_path / "tracks/b/1.csv", 1)
    output = read(tmp_path / "tracks", read_manifest(tmp_path / "manifest.csv"))
    assert [len(output.track(each)) for each in output.recordings] == [75, 25]


def test_no_matching_file_is_an_error_that_shows_both_namings(corpus, tmp_path):
    write_clock(tmp_path / "take0.csv", 2)
    with pytest.raises(InputError, match=r"needs r0.csv, .* has take0.csv"):
        read(tmp_path, corpus)


def test_all_unreadable_files_are_listed_at_once(corpus, tmp_path):
    (tmp_path / "r0.csv").write_text("")
    write_clock(tmp_path / "r1.csv", 2.2, column="betas")
    with pytest.raises(InputError, match=r"(?s)2 problems.*r0.csv.*r1.csv"):
        read(tmp_path, corpus)


def test_a_folder_may_declare_its_name_rate_and_training_speakers(corpus, tmp_path):
    (tmp_path / "r0.csv").write_text("frame,AU12_r\n" + "".join(f"{n},{n / 50}\n" for n in range(100)))
    (tmp_path / "source.json").write_text('{"name": "net", "fps": 50, "trained_on": ["s3 "]}')
    source = load(tmp_path)
    assert (source.name, source.trained_on) == ("net", {"s3"})
    track = read(tmp_path, corpus).track(corpus.recordings[0])
    np.testing.assert_allclose(track.to(OPENFACE).values[:, SMILE], np.arange(50) / 25, atol=1e-5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "line 1: not JSON"),
        ('{"schema": 2}', "Upgrade"),
        ('{"trained": []}', "no keys but"),
        ("[]", "no JSON object"),
    ],
)
def test_wrong_declarations_are_refused(tmp_path, text, message):
    write_clock(tmp_path / "r0.csv", 2)
    (tmp_path / "source.json").write_text(text)
    with pytest.raises(InputError, match=message):
        load(tmp_path)
