import numpy as np
import pytest
import soundfile

from biasaudit.corpus.imports import import_ravdess
from biasaudit.corpus.manifest import read_manifest

SPEAKERS = """; Some comments
;ID  |SEX| SUBSET           |MINUTES| NAME
14   | F | train-clean-360  | 25.03 | A Reader
60   | M | train-clean-100  | 20.18 | |Bars|In The Name
84   | F | dev-clean        |  8.02 | Not Downloaded
"""


def write_audio(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, np.zeros(16_000), 16_000)


@pytest.fixture
def ravdess(tmp_path, rows):
    for name in ("03-01-05-02-01-01-01", "03-01-01-01-01-01-02", "03-02-01-01-01-01-02"):
        write_audio(tmp_path / f"Actor_{name[-2:]}" / f"{name}.wav")
    write_audio(tmp_path / "unpacked twice" / "03-01-05-02-01-01-01.wav")
    rows(1).to_csv(tmp_path / "01-01-05-02-01-01-01.csv", index=False)
    (tmp_path / "._01-01-05-02-01-01-01.csv").touch()
    (tmp_path / "01-01-05-02-01-01-01.mp4").touch()
    return tmp_path


@pytest.fixture
def librispeech(tmp_path):
    for speaker in (14, 60):
        for number in range(4):
            write_audio(tmp_path / f"LibriSpeech/train/{speaker}/208/{speaker}-208-000{number}.flac")
    (tmp_path / "LibriSpeech/SPEAKERS.TXT").write_text(SPEAKERS)
    return tmp_path


def test_ravdess_takes_are_paired_and_labelled(cli, ravdess):
    outcome = cli("import", "ravdess", ravdess)
    assert "2 recordings of 2 speakers (1 female, 1 male)" in outcome.out
    assert "Sung takes left out: 1" in outcome.out
    first, second = read_manifest(ravdess / "manifest.csv").recordings
    assert (first.id, first.speaker, first.has_behavior) == ("01-05-02-01-01-01", "actor01", True)
    assert (first.columns["gender"], first.columns["emotion"]) == ("male", "angry")
    assert (second.columns["gender"], second.has_behavior, second.has_audio) == ("female", False, True)


def test_takes_that_cannot_be_used_are_counted(cli, ravdess):
    for name in ("03-01-03-01-01-02-01 (1).wav", "03-01-04-01-01-02-01.m4a", "02-01-03-01-01-01-01.csv"):
        (ravdess / name).touch()
    outcome = cli("import", "ravdess", ravdess)
    assert "2 recordings" in outcome.out and "Files left out: 4 (01-01-05-02-01-01-01.mp4" in outcome.out


def test_a_manifest_is_named_as_csv(cli, ravdess):
    outcome = cli("import", "ravdess", ravdess, "--out", ravdess / "m.xlsx")
    assert outcome.status == 2 and ".csv name" in outcome.err and not (ravdess / "m.xlsx").exists()


def test_an_edited_manifest_is_never_overwritten_and_can_lie_elsewhere(cli, ravdess, tmp_path_factory):
    assert cli("import", "ravdess", ravdess).status == cli("import", "ravdess", ravdess).status == 0
    with (ravdess / "manifest.csv").open("a") as manifest:
        manifest.write("\n")
    assert "did not write it" in cli("import", "ravdess", ravdess, "--song").err
    elsewhere = tmp_path_factory.mktemp("elsewhere") / "songs.csv"
    assert cli("import", "ravdess", ravdess, "--song", "--out", elsewhere).status == 0
    assert len(read_manifest(elsewhere).recordings) == 3


@pytest.mark.parametrize("inner", ["", "LibriSpeech", "LibriSpeech/train"])
def test_librispeech_is_labelled_from_its_list_of_speakers(cli, librispeech, inner):
    assert (
        "left out by --per-speaker: 4"
        in cli("import", "librispeech", librispeech / inner, "--per-speaker", 2).out
    )
    corpus = read_manifest(librispeech / inner)
    assert corpus.labels().group == {"14": "female", "60": "male"}
    assert [one.id for one in corpus.of({"14"}).recordings] == ["14-208-0000", "14-208-0002"]
    assert "Reader" not in (librispeech / inner / "manifest.csv").read_text()


def test_librispeech_gives_its_transcripts(cli, librispeech):
    (librispeech / "LibriSpeech/train/14/14-208.trans.txt").write_text(
        "14-208-0000 IT'S ONE\n14-208-0001 NULL\n"
    )
    cli("import", "librispeech", librispeech)
    assert [one.text for one in read_manifest(librispeech).recordings[:3]] == ["IT'S ONE", "NULL", None]


def test_a_folder_that_is_not_the_download_is_refused(cli, librispeech):
    assert "Zenodo record 1188976" in cli("import", "ravdess", librispeech).err
    assert "not a folder" in cli("import", "ravdess", librispeech / "none").err
    assert "no SPEAKERS.TXT" in cli("import", "librispeech", librispeech / "LibriSpeech/train/14").err
    write_audio(librispeech / "LibriSpeech/train/99-1-0000.flac")
    outcome = cli("import", "librispeech", librispeech)
    assert outcome.status == 2
    assert "lacks the speakers 99" in outcome.err


def test_real_ravdess_gives_the_published_genders(real_data, tmp_path):
    said = import_ravdess(real_data / "ravdess", tmp_path / "manifest.csv")
    assert said.splitlines()[0].endswith("383 recordings of 24 speakers (12 female, 12 male).")

    def starts(path):
        return sorted(line.split(",")[:3] for line in path.read_text().splitlines())

    assert starts(tmp_path / "manifest.csv") == starts(real_data / "ravdess/manifest.csv")
