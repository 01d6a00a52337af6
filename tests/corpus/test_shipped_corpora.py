"""Public corpora as they are shipped: Common Voice, and folders of speakers beside a table of labels."""

import json

import numpy as np
import pandas as pd
import pytest
import soundfile

from biasaudit import InputError, read_manifest
from biasaudit.corpus.capping import capped

TABLES = {
    "plain.csv": "Speaker_ID,Gender,Set\np1,f,dev\nP2,m,dev\np3,f,dev\np9,m,dev\np8,m,dev\n",
    "later.csv": "Our speakers\n\nsession;Speaker;gender\n1;p1;F\n2;p2;M\n3;p3;F\n3;p3;F\n4;p8;M\n5;p9;M\n",
    "vox1_meta.csv": "VoxCeleb1 ID\tVGGFace1 ID\tGender\np1\tA\tf\np2\tB\tm\np3\tC\tf\np8\tD\tm\np9\tE\tm\n",
    "vox2_meta.csv": "VoxCeleb2 ID ,Gender \np1 ,f \np2 ,m \np3 ,f \np8 ,m \np9 ,m \n",
    "speaker-info.txt": "ID  AGE  GENDER  ACCENTS  REGION COMMENTS \np1  23  F  English  Southern  England\n"
    "2  22  M  Scottish  Fife (mic2, lost)\np3 38 F Irish\np8  20  M  Welsh\np9  20  M\n",
}


def write_clip(path, seed):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, np.random.default_rng(seed).normal(0, 0.1, 16_000), 16_000)


@pytest.fixture
def voices(tmp_path):
    for number in range(1, 5):
        write_clip(tmp_path / f"wav/p{number}/video/00001.wav", number)
    return tmp_path / "wav"


@pytest.mark.parametrize("name", TABLES)
def test_a_table_labels_a_folder_and_both_sides_are_counted(voices, tmp_path, name):
    (tmp_path / name).write_text(TABLES[name])
    corpus = read_manifest(voices, labels=tmp_path / name)
    assert corpus.labels().group == {"p1": "female", "p2": "male", "p3": "female"}
    assert corpus.labels().missing == ("p4",)
    counts = {note.code: note.count for note in corpus.notes()}
    assert (counts["speakers-without-row"], counts["rows-without-speaker"]) == (1, 2)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("id,gender\n1,f\n2,m\n", "holds 1, 2, and the ids to label are p1, p2, p3"),
        ("id,gender\np1,f\nP1,m\n", "line 3: P1 has another row"),
        ("id,gender\np1,f\n,m\n", "line 3: id is blank"),
        ("id,age\np1,20\n", "no label column 'gender'.*it has: age"),
    ],
)
def test_a_table_that_cannot_label_is_refused(voices, tmp_path, table, message):
    (tmp_path / "labels.csv").write_text(table)
    with pytest.raises(InputError, match=message):
        read_manifest(voices, labels=tmp_path / "labels.csv")


def test_the_command_takes_the_table_as_labels_and_says_so_if_it_is_given_as_the_corpus(
    voices, tmp_path, cli
):
    (table := tmp_path / "speakers.csv").write_text(TABLES["plain.csv"])
    report = ["report", "--generator", "static", "--only", "leakage", "--out", tmp_path / "out"]
    assert "--corpus FOLDER --labels TABLE" in cli(*report, "--corpus", table).err
    assert "Name that with --corpus" in cli(*report, "--labels", table).err
    audited = cli(*report, "--corpus", voices, "--labels", table)
    assert audited.status == 0 and "no row in the table of labels: 1." in audited.err
    [labels] = json.loads((tmp_path / "out/audit.json").read_bytes())["corpus"]["labels"]
    assert labels["groups"] == {"female": 2, "male": 1}


@pytest.mark.parametrize("name", ["validated.tsv", ""])
def test_common_voice_is_a_manifest(tmp_path, name):
    genders = ["female_feminine", "", "male_masculine", "do_not_wish_to_say"]
    sentences = ['"Go on, he said.', "Two.", 'It is "three".', "Four."]
    lines = ["client_id\tpath\tsentence\tup_votes\tage\tgender\tlocale\tsegment"]
    for number, (who, gender, sentence) in enumerate(zip("aabc", genders, sentences, strict=True)):
        write_clip(tmp_path / f"clips/cv_{number}.mp3", number)
        lines.append(f"{who}\tcv_{number}.mp3\t{sentence}\t2\t\t{gender}\ten\t")
    (tmp_path / "validated.tsv").write_text("\n".join(lines))
    corpus = read_manifest(tmp_path / name)
    assert [(one.id, one.text) for one in corpus.recordings] == [(f"cv_{n}", sentences[n]) for n in range(4)]
    assert corpus.labels().group == {"a": "female", "b": "male"} and corpus.labels().missing == ("c",)
    with pytest.raises(InputError, match="Both the manifest and the table of labels have gender"):
        read_manifest(tmp_path, labels=pd.DataFrame({"client_id": ["a"], "gender": ["f"]}))


def common_voice(folder, rows):
    lines = [f"{who}\tcv_{number}.mp3\tOne.\t{gender}" for number, (who, gender) in enumerate(rows)]
    (folder / "validated.tsv").write_text("\n".join(["client_id\tpath\tsentence\tgender", *lines]))
    for number in range(len(rows)):
        write_clip(folder / f"clips/cv_{number}.mp3", number)
    return folder


def test_a_speaker_of_common_voice_who_changed_their_label_is_counted_as_unlabelled(tmp_path):
    rows = [("a", "female"), ("a", "male"), ("b", "male"), ("b", "male_masculine"), ("c", "female")]
    corpus = read_manifest(common_voice(tmp_path, rows))
    assert corpus.labels().group == {"b": "male", "c": "female"}
    assert [note.count for note in corpus.notes() if note.code == "labels-changed"] == [1]


def test_a_cap_opens_few_files_and_keeps_labels_that_stand_on_other_rows(tmp_path, monkeypatch):
    monkeypatch.setattr("biasaudit.corpus.capping.FEWEST_SHORTLISTED", 4)
    genders = {"a": "female", "b": "male", "c": "female", "d": "male", "e": "", "f": ""}
    rows = [(who, "" if turn else gender) for turn in range(4) for who, gender in genders.items()]
    whole = read_manifest(common_voice(tmp_path, rows))
    expected = capped(whole, minutes := 4 / 60)
    for one in whole.recordings:
        if one.speaker in "ef":
            one.audio_file.unlink()
    part = read_manifest(tmp_path, max_minutes=minutes)
    assert part.digest == expected.digest and len(part.recordings) + len(part.beyond_cap) == len(rows)
    assert part.labels().group == {who: genders[who] for who in part.speakers} and len(part.speakers) > 1
