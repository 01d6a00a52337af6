import pickle
import shutil

import joblib
import numpy as np
import pandas as pd
import pytest
import soundfile

from biasaudit.core.errors import InputError
from biasaudit.corpus import recording
from biasaudit.corpus.manifest import read_manifest

HEADER = "recording,speaker,gender,behavior,audio"
CLEAN = f"{HEADER}\n01,01,female,a.csv,a.wav\n1,1,male,b.csv,b.wav\n"


@pytest.fixture
def read(tmp_path, rows, talk):
    """Read a manifest that lies beside the tracks and the audio `a` and `b`."""
    for number, name in enumerate("ab"):
        rows().assign(AU12_r=float(number)).to_csv(tmp_path / f"{name}.csv", index=False)
        soundfile.write(tmp_path / f"{name}.wav", talk(pitch=200 - 80 * number), 16_000)

    def run(text, **options):
        (tmp_path / "manifest.csv").write_text(text, encoding="utf-8")
        return read_manifest(tmp_path / "manifest.csv", **options)

    return run


def counts(corpus):
    return {note.code: note.count for note in corpus.notes()}


def test_a_clean_manifest(read, tmp_path):
    corpus = read(CLEAN)
    assert corpus.speakers == ("01", "1")
    assert (corpus.name, corpus.simulated, corpus.notes()) == (tmp_path.name, False, ())
    assert corpus.default_speech_model == "facebook/wav2vec2-base-960h"
    first = pickle.loads(pickle.dumps(corpus.recordings[0]))
    assert first.frames == len(first.track()) == len(first.waveform()) / 640 == 100
    assert first.prepared().values.any(axis=1).tolist() == first.speaking().tolist()
    assert first.speaking().sum() == pytest.approx(50, abs=2)


@pytest.mark.parametrize(
    "text",
    [
        "Our corpus\n\nRecording;Speaker ID;GENDER;Behaviour;Audio\n"
        "1;1;male;b.csv;b.wav\n;;;;\n01;01;female;a.csv;a.wav",
        f"{HEADER},split,speaking\n01, 01, female, .\\a.csv, ./a.wav,NA,\n1,1,male,b.csv,b.wav,,-\n",
    ],
)
def test_a_manifest_as_people_type_it_is_the_same_corpus(read, text):
    assert read(text).digest == read(CLEAN).digest


def test_a_dataframe_is_a_manifest_in_the_working_directory(read, tmp_path, monkeypatch):
    expected = read(CLEAN)
    frame = pd.read_csv(tmp_path / "manifest.csv", dtype=str)
    monkeypatch.chdir(tmp_path)
    for same in (frame, frame.set_index("recording").assign(audio=[tmp_path / "a.wav", "b.wav"], split=None)):
        assert repr(read_manifest(same).recordings) == repr(expected.recordings)
    with pytest.raises(InputError, match=r"the DataFrame, row 1: .*c\.csv"):
        read_manifest(frame.assign(behavior=["a.csv", "c.csv"]))


def test_all_problems_are_listed_at_once(read, tmp_path, rows):
    (tmp_path / "broken.wav").write_text("no sound")
    rows().assign(timestamp=np.arange(100) / 1000).to_csv(tmp_path / "fast.csv", index=False)
    with pytest.raises(InputError) as error:
        read(
            f"{HEADER},split,fps\n"
            "r1,ann,F,a.csv,a.wav,generator\n"
            "r2,ann,M,gone.csv,broken.wav,Test\n"
            "r2,Ann,F,fast.csv,,train\n"
            "r4,,F,b.csv,,,fast\n"
            "r5,bob,M,,a.wav\n"
        )
    expected = [
        "has 11 problems",
        "2 rows have the recording id r2",
        "'Ann', 'ann' differ only",
        "Speaker ann has more than one gender: 'female' in recording r1, 'male' in recording r2",
        "Speaker ann is in more than one split: generator, test",
        "line 3: the behavior file 'gone.csv' is missing",
        "broken.wav is not readable audio",
        "line 4: the split is 'train'",
        "fast.csv has timestamps that imply 1000 fps",
        "line 5: the speaker is blank",
        "line 5: fps is 'fast'",
        "same audio: recording r1 of ann, recording r5 of bob",
    ]
    assert [part for part in expected if part not in str(error.value)] == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("recording,gender,audio\n1,f,a.wav\n", "no column speaker"),
        (f"{HEADER}\n", "lists 0 recordings"),
        (CLEAN.replace("gender", "sex"), "no label column 'gender'.*--attribute; it has: sex"),
        (CLEAN.replace("behavior", "behavoir"), "looks like 'behavior' misspelt"),
        (CLEAN.replace("b.csv", "a.csv"), "Different speakers have the same track"),
        (CLEAN.replace("b.wav", "."), "line 3: the audio file '.' cannot be read"),
    ],
)
def test_faults_of_the_whole_manifest(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_a_copy_in_another_format_is_still_a_copy(read, tmp_path):
    soundfile.write(tmp_path / "copy.flac", *soundfile.read(tmp_path / "a.wav", dtype="int16"))
    with pytest.raises(InputError, match="Different speakers have the same audio"):
        read(CLEAN.replace("b.wav", "copy.flac"))
    assert counts(read(CLEAN + "again,01,female,,copy.flac\n")) == {"repeated-recordings": 1}


def test_a_dialogue_shares_its_files(read, tmp_path, rows):
    pd.concat([rows(), rows().assign(face_id=1, AU12_r=3.0)]).to_csv(tmp_path / "both.csv", index=False)
    (tmp_path / "first.csv").write_text("start,end\n1,2\n")
    (tmp_path / "second.csv").write_text("start,end\n2,3\n")
    text = f"{HEADER},face_id,speaking\n1,a,f,both.csv,a.wav,0,first.csv\n2,b,m,both.csv,a.wav,1,second.csv\n"
    second = read(text).recordings[1]
    assert np.flatnonzero(second.speaking()).tolist() == list(range(50, 75))
    assert (second.track().values[:, 19] == 3).all()


def test_a_rate_for_the_corpus_mends_wrong_timestamps_and_the_column_overrides_any(read, tmp_path, rows):
    rows(fps=30).assign(timestamp=0).to_csv(tmp_path / "c.csv", index=False)
    corpus = read(f"{HEADER},fps\n1,a,f,a.csv,,\n2,b,f,b.csv,,12.5\n3,c,m,c.csv,,\n", fps=30)
    assert [one.frames for one in corpus.recordings] == [100, 200, 100]
    assert counts(corpus) == {
        "given-frame-rate": 2,
        "own-frame-rate": 1,
        "windows-left-out": 1,
        "mixed-frame-rates": 3,
        "speech-unknown": 3,
    }


def test_notes_count_what_was_dropped_or_assumed_and_name_nobody(read, tmp_path, rows):
    table = rows().drop(columns="gaze_angle_x").assign(pose_Rx=20.0)
    table.loc[[5, 6, *range(30, 60)], "success"] = 0
    table.to_csv(tmp_path / "a.csv", index=False)
    soundfile.write(tmp_path / "b.wav", np.zeros(64_000), 16_000)
    corpus = read(f"{HEADER}\nsecret1,x,f,a.csv,a.wav\nsecret2,x,,b.csv,b.wav\nsecret3,y,m,,\n")
    assert {note.code: (note.count, *note.recordings) for note in corpus.notes()} == {
        "failed-frames": (32, "secret1"),
        "interpolated-frames": (2, "secret1"),
        "frames-without-data": (30, "secret1"),
        "missing-channels": (1, "secret1"),
        "odd-units": (1, "secret1"),
        "no-speech": (1, "secret2"),
        "completed-labels": (1, "secret2"),
        "no-files": (1, "secret3"),
        "speech-unknown": (1, "secret3"),
    }
    assert not any("secret" in note.text or ".csv" in note.text for note in corpus.notes())
    assert len(corpus.layout) == 27


def test_a_second_reading_parses_nothing_wherever_the_files_lie(
    read, tmp_path, tmp_path_factory, monkeypatch
):
    first = read(CLEAN)
    monkeypatch.setattr("biasaudit.corpus.recording.read_motion", None)
    monkeypatch.setattr(recording, "waveform_of", None)
    moved = shutil.copytree(tmp_path, tmp_path_factory.mktemp("moved") / "corpus")
    assert read_manifest(moved).digest == first.digest


def test_a_changed_file_or_option_never_gives_a_stale_result(read, tmp_path, rows, talk):
    def state(text):
        corpus = read(text)
        return corpus.digest, corpus.recordings[0].prepared().values.tobytes()

    states = [state(CLEAN)]
    rows().assign(AU12_r=2.0).to_csv(tmp_path / "a.csv", index=False)
    states.append(state(CLEAN))
    soundfile.write(tmp_path / "a.wav", talk(spans=[(2, 3)]), 16_000)
    states.append(state(CLEAN))
    states.append(state(f"{HEADER},fps\n01,01,female,a.csv,a.wav,24\n"))
    for end in (1, 2):
        (tmp_path / "turns.csv").write_text(f"start,end\n0,{end}\n")
        states.append(state(f"{HEADER},speaking\n01,01,female,a.csv,a.wav,turns.csv\n"))
    assert [len(set(column)) for column in zip(*states, strict=True)] == [6, 6]


def test_recordings_are_read_on_the_backend_that_joblib_is_given(read):
    class Recorded(joblib.parallel.ThreadingBackend):
        submitted = 0

        def submit(self, *arguments, **options):
            Recorded.submitted += 1
            return super().submit(*arguments, **options)

    with joblib.parallel_config(backend=Recorded(), n_jobs=2):
        assert len(read(CLEAN).recordings) == Recorded.submitted == 2
