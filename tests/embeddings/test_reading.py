import numpy as np
import pandas as pd
import pytest

from biasaudit.core.errors import InputError
from biasaudit.embeddings import Descriptors, audit_embeddings, read_descriptors, reading


@pytest.fixture
def clean(arrays):
    return arrays(people=6, images=2, width=11)


@pytest.fixture
def frame(clean):
    table = pd.DataFrame(clean["embeddings"]).add_prefix("e")
    return table.assign(identity=clean["identity"], gender=clean["gender"], age=np.arange(12))


def as_lists(frame):
    return frame[["identity", "gender"]].assign(embedding=list(frame.filter(regex=r"e\d").to_numpy()))


WRITERS = {
    "plain.csv": lambda frame, path: frame.to_csv(path, index=False),
    "indexed.csv": lambda frame, path: frame.to_csv(path),
    "european.csv": lambda frame, path: frame.to_csv(path, sep=";", decimal=",", encoding="utf-16"),
    "titled.csv": lambda frame, path: path.write_text("Faces\n\n" + frame.to_csv().replace("\n", "\n\n")),
    "shouted.csv": lambda frame, path: frame.rename(columns=str.upper).to_csv(path),
    "sorted.csv": lambda frame, path: frame.sort_index(axis=1).to_csv(path),
    "joined.csv": lambda frame, path: path.write_text(frame[:5].to_csv() + frame[5:].to_csv()),
    "lists.csv": lambda frame, path: as_lists(frame).map(lambda c: np.asarray(c).tolist()).to_csv(path),
    "columns.parquet": lambda frame, path: frame.to_parquet(path),
    "lists.parquet": lambda frame, path: as_lists(frame).astype({"gender": "category"}).to_parquet(path),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_form_gives_the_same_descriptors(name, clean, frame, tmp_path):
    WRITERS[name](frame, tmp_path / name)
    np.savez(tmp_path / "clean.npz", **clean)
    data = read_descriptors(tmp_path / name)
    assert np.array_equal(data.values, clean["embeddings"])
    assert data.digest == read_descriptors(tmp_path / "clean.npz").digest


def test_other_numeric_columns_are_named_and_stay_out(frame, tmp_path):
    frame.to_csv(tmp_path / "faces.csv", index=False)
    assert read_descriptors(tmp_path / "faces.csv").notes == ("Not part of the descriptor: age.",)


def test_two_families_of_columns_need_a_choice(frame, tmp_path):
    frame.assign(box_1=1, box_2=2).to_csv(tmp_path / "faces.csv")
    with pytest.raises(InputError, match=r"--descriptor from: \['e', 'box'\]"):
        read_descriptors(tmp_path / "faces.csv")
    assert read_descriptors(tmp_path / "faces.csv", descriptor="e").values.shape == (12, 11)


def test_a_bad_cell_is_located(frame, tmp_path):
    frame.loc[9, "e3"] = np.nan
    frame.to_csv(tmp_path / "faces.csv")
    with pytest.raises(InputError, match="line 11: value 4 of the descriptor is ''"):
        read_descriptors(tmp_path / "faces.csv")


def test_lists_of_unequal_length_are_located(frame, tmp_path):
    table = as_lists(frame)
    table.at[4, "embedding"] = np.ones(3, np.float32)
    table.to_parquet(tmp_path / "faces.parquet")
    with pytest.raises(InputError, match=r"row 4 .* 3 values where most have 11"):
        read_descriptors(tmp_path / "faces.parquet")


def with_row(array, value):
    array = array.copy()
    array[3] = value
    return array


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        (
            "embeddings",
            lambda a: with_row(a, np.nan),
            "row 3 (counted from 0): the descriptor is empty or holds NaN",
        ),
        ("embeddings", lambda a: with_row(a, 0), "all zeros"),
        ("embeddings", lambda a: with_row(a, 1e30), "beyond"),
        ("embeddings", lambda a: a.astype(str), "must be numbers"),
        ("embeddings", lambda a: np.ones((12, 5000)), "limits"),
        ("identity", lambda a: np.zeros(12), "every row has the same identity"),
        ("identity", lambda a: with_row(a, ""), "the identity is empty"),
        ("identity", lambda a: a[:-1], "12 descriptors, but identity has shape (11,)"),
        ("identity", lambda a: a.astype(object), "identity is an array of Python objects"),
        ("gender", lambda a: np.ones(12), "only one group, '1'"),
        ("gender", lambda a: a[1:], "same length"),
        ("gender", lambda a: with_row(a, "other"), "has two values of gender"),
    ],
)
def test_bad_arrays_give_one_clear_error(name, change, message, clean, tmp_path, cli):
    np.savez(tmp_path / "faces.npz", **clean | {name: change(clean[name])})
    outcome = cli("embeddings", "audit", tmp_path / "faces.npz", "--out", tmp_path / "out")
    assert outcome.status == 2 and message in outcome.err and "faces.npz" in outcome.err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", ["a.npz", "a.parquet", "a.csv", "a.pkl"])
@pytest.mark.parametrize("content", [b"", b"PK\x03\x04 cut short"])
def test_broken_files_are_refused(name, content, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        read_descriptors(tmp_path / name)


def test_an_id_column_is_not_taken_for_the_identity(frame, tmp_path):
    frame.rename(columns={"identity": "id"}).to_csv(tmp_path / "faces.csv", index=False)
    with pytest.raises(InputError, match="--identity from: id, gender, age"):
        read_descriptors(tmp_path / "faces.csv")
    assert read_descriptors(tmp_path / "faces.csv", identity="ID").identities == 6


def test_codes_stay_codes_unless_named():
    arguments = np.ones((4, 2)), ["01", "1", "2", "3"], ["0", "1.0", 1, np.nan]
    data = Descriptors.from_arrays(*arguments)
    assert (data.groups, data.group.tolist(), data.identities) == (("0", "1"), [0, 1, 1, -1], 4)
    named = Descriptors.from_arrays(*arguments, names={"0": "male", "1": "female"})
    assert (named.groups, named.group.tolist()) == (("female", "male"), [1, 0, 0, -1])
    with pytest.raises(InputError, match="--groups names 2"):
        Descriptors.from_arrays(*arguments, names={"2": "male"})


def test_spellings_merge_and_a_blank_takes_its_identitys_label():
    data = Descriptors.from_arrays(np.ones((4, 2)), list("aabb"), ["F", "woman", "", "male"])
    assert data.group.tolist() == [0, 0, 1, 1]
    assert data.notes[0] == "Read as female: F, woman." and data.notes[1].endswith("other rows: 1.")


def test_a_split_keeps_identities_whole_and_groups_in_proportion(faces):
    data = faces(people=90, groups=3)
    half = data.split(0.4, 1)
    assert not set(data.identity[half]) & set(data.identity[~half])
    assert np.bincount(data.group[half]).tolist() == [36, 36, 36]


def test_spaces_never_tell_identities_apart_and_letter_case_is_noted():
    names = ["Ann Lee", " Ann\N{NO-BREAK SPACE}Lee", "aB3", "Ab3"]
    data = Descriptors.from_arrays(np.ones((4, 2)), names, [0, 0, 1, 1])
    assert data.identities == 3 and "differ only in letter case" in data.notes[0]


@pytest.mark.parametrize("options", [{"delimiter": ",", "fmt": "%.6f"}, {"delimiter": ",", "fmt": "%d"}, {}])
def test_a_file_with_no_header_is_refused(options, clean, tmp_path):
    np.savetxt(tmp_path / "bare.csv", 50 * np.abs(clean["embeddings"]), **options)
    with pytest.raises(InputError, match="line 1: the file has no header row"):
        reading.read_file(tmp_path / "bare.csv")


@pytest.mark.parametrize("comments", ["", "# "])
def test_a_run_of_numbers_is_a_header(comments, clean, tmp_path):
    header = ",".join(map(str, range(1, 12)))
    np.savetxt(tmp_path / "run.csv", clean["embeddings"], delimiter=",", header=header, comments=comments)
    assert np.array_equal(reading.read_file(tmp_path / "run.csv").values, clean["embeddings"])


FRAMES = {
    "columns": lambda frame: frame,
    "lists": as_lists,
    "indexed by identity": lambda frame: frame.set_index("identity"),
    "filtered": lambda frame: frame.set_axis(frame.index * 7),
    "numbers as names": lambda frame: frame.rename(columns={f"e{n}": n for n in range(11)}),
    "nullable": lambda frame: frame.convert_dtypes().astype({"gender": "category"}),
}


@pytest.mark.parametrize("form", FRAMES)
def test_a_dataframe_reads_like_its_file(form, clean, frame, tmp_path):
    np.savez(tmp_path / "clean.npz", **clean)
    assert read_descriptors(FRAMES[form](frame)).digest == read_descriptors(tmp_path / "clean.npz").digest


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frame: frame[:0], "has no descriptors"),
        (lambda frame: frame.assign(e3="high"), "must be numbers.*'high'"),
        (lambda frame: frame.assign(e3=frame["e3"].where(frame.index != 4)).convert_dtypes(), "row 4 .*NaN"),
        (lambda frame: frame.drop(columns="gender"), "nothing is called 'gender'"),
    ],
)
def test_a_dataframes_faults_are_named(change, message, frame):
    with pytest.raises(InputError, match=f"the DataFrame.*{message}"):
        read_descriptors(change(frame))


def test_an_audit_takes_a_dataframe_and_the_names_of_its_columns(frame, monkeypatch):
    monkeypatch.setattr("biasaudit.embeddings.mlp.STEPS", (5, 5))
    renamed = frame.rename(columns={"identity": "who"})
    assert audit_embeddings(renamed, identity="who", view=False) == audit_embeddings(
        read_descriptors(frame), view=False
    )


def test_a_table_labels_descriptors_by_identity_and_both_sides_are_counted(tmp_path):
    np.savez(tmp_path / "faces.npz", np.random.default_rng(0).normal(size=(8, 4)), np.repeat([1, 2, 3, 4], 2))
    (tmp_path / "labels.csv").write_text("Gender;Identity\nF;1\nM;2\nM;4\nF;7\nF;8\n")
    options = {"descriptor": "arr_0", "identity": "arr_1"}
    with pytest.raises(InputError, match="with --labels"):
        read_descriptors(tmp_path / "faces.npz", **options)
    data = read_descriptors(tmp_path / "faces.npz", labels=tmp_path / "labels.csv", **options)
    assert (data.groups, data.group.tolist()) == (("female", "male"), [0, 0, 1, 1, -1, -1, 1, 1])
    assert "Identities that have no row in the table of labels: 1." in data.notes
    assert "Rows of the table of labels that name no identity here: 2." in data.notes
