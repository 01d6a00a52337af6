import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biasaudit.core import tables
from biasaudit.core.errors import InputError
from biasaudit.core.frames import read_table

KNOWN = ("speaker", "score")
CLEAN = "speaker,score\nZoé,1.5\n01,-2\n"


def read(folder, content):
    path = folder / "table.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(path, KNOWN)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        (CLEAN + "\n").encode("cp1252"),
        "Speaker;SCORE\nZoé;1,5\n01;−2\n",
        "My study, spring\n\nspeaker,score,,\nZoé,1.5,,\n,,,\n01,-2",
        "speaker,score\nZoé,1.5\nspeaker,score\n01,-2\n",
        '"speaker","score"\nZoé,1.5\n\ufeff"speaker","score",\n01,-2\n',
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(tmp_path, content):
    table = read(tmp_path, content)
    assert table.cells["speaker"].tolist() == ["Zoé", "01"]
    assert table.numbers("score").tolist() == [1.5, -2]


def test_a_workbook_is_read_from_the_sheet_that_has_the_table(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"about": ["read me"]}).to_excel(book, sheet_name="notes", index=False)
        pd.DataFrame({"speaker": ["01"], "score": [1.5]}).to_excel(book, sheet_name="data", index=False)
    assert read_table(tmp_path / "book.xlsx", KNOWN).cells.to_numpy().tolist() == [["01", "1.5"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no table"),
        ("speaker,score,Score\na,1,2\n", "line 1: more than one column is score"),
        ("speaker,score\na,1\n\nb,1,5\n", "line 4: 3 cells under a header of 2"),
        ('speaker,score\na,1\n"b,2\nc,3\n', "line 3: a quote opens and never closes"),
        ("speaker,score\na,1\nb,3 points\n", "line 3: score is '3 points'"),
        ("speaker,score\na,inf\n", "line 2: score is 'inf'"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content).numbers("score")


def test_an_error_cell_in_a_workbook_is_named(tmp_path):
    pd.DataFrame({"speaker": ["a", "b"], "score": [None, "#DIV/0!"]}).to_excel(
        tmp_path / "a.xlsx", index=False
    )
    with pytest.raises(InputError, match="line 3: score is '#ERROR'"):
        read_table(tmp_path / "a.xlsx", KNOWN).numbers("score")


def test_an_empty_cell_is_nan(tmp_path):
    assert np.isnan(read(tmp_path, "speaker,score\na,\nb,1\n").numbers("score")).tolist() == [True, False]


def test_missing_and_oversized_files_are_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="is missing"):
        read_table(tmp_path / "none.csv")
    monkeypatch.setattr(tables, "MOST_BYTES", 5)
    with pytest.raises(InputError, match="larger than the limit"):
        read(tmp_path, CLEAN)


@given(
    st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff"), min_size=1),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_unicode_text_is_never_misread(tmp_path_factory, text, encoding):
    path = tmp_path_factory.mktemp("text") / "a.txt"
    path.write_bytes(text.encode(encoding))
    assert tables.read_text(path) == text


CELLS = st.text('ab1é,;|\t" \n', max_size=6).map(lambda text: f"x{text}x")


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=5), st.sampled_from(tables.SEPARATORS))
def test_what_a_csv_writer_wrote_is_read_back(tmp_path_factory, rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([KNOWN, *rows])
    table = read(tmp_path_factory.mktemp("table"), text.getvalue())
    assert list(table.cells.itertuples(index=False, name=None)) == rows


SENTENCES = st.lists(st.sampled_from(['"Go on', 'now."', "Yes", '"', 'a "b', '5" x']), min_size=1, max_size=8)


@given(SENTENCES, st.integers(0, 2))
def test_stray_quotes_between_tabs_cost_no_row_and_move_no_cell(tmp_path_factory, sentences, place):
    rows = [["speaker", "score"], *([f"s{number}", str(number)] for number in range(len(sentences)))]
    for row, sentence in zip(rows, ["sentence", *sentences], strict=True):
        row.insert(place, sentence)
    table = read(tmp_path_factory.mktemp("table"), "\n".join(map("\t".join, rows)))
    assert table.cells["sentence"].tolist() == sentences
    assert table.numbers("score").tolist() == list(range(len(sentences)))


@pytest.mark.parametrize("sentence", ['"Stop," she said.', '"Yes" "no"'])
def test_between_tabs_a_sentence_keeps_the_quotation_that_it_opens_with(tmp_path, sentence):
    content = f'speaker\tsentence\na\t{sentence}\nb\t"He said ""no"" twice." \n'
    assert read(tmp_path, content).cells["sentence"].tolist() == [sentence, 'He said "no" twice.']


@pytest.mark.parametrize("later", ['"Good night', 'good night"'])
@pytest.mark.parametrize("separator", ",;")
def test_a_quote_that_a_later_row_closes_is_refused(tmp_path, separator, later):
    content = f'speaker,sentence,score\na,Yes,1\nb,"Bring it,2\nc,No,3\nd,{later},4\n'
    with pytest.raises(InputError, match="line 3: a quote opens"):
        read(tmp_path, content.replace(",", separator))


@pytest.mark.parametrize("separator", ",;\t")
def test_a_stray_quote_swallows_no_rows_that_lack_their_last_cells(tmp_path, separator):
    content = 'speaker,score,age,note,more\na,1,20,"Bring it\nb,2,30\nc,3,40,5 inch"\n'
    with pytest.raises(InputError, match="line 2: a quote opens"):
        read(tmp_path, content.replace(",", separator))
    assert len(read(tmp_path, 'speaker,score,note\na,1,"So:\nslow, calm, kind\nand fine"\n').cells) == 1


@pytest.mark.parametrize("headers", ["speaker,score score,speaker", "speaker,score speaker,score,age"])
def test_joined_tables_with_different_headers_are_refused(tmp_path, headers):
    path = tmp_path / "joined.csv"
    path.write_text("".join(f"{header}\n1,2\n3,4\n" for header in headers.split()))
    with pytest.raises(InputError, match="different headers on lines 1 and 4"):
        read_table(path, (*KNOWN, "age"))


def test_a_second_sheet_of_rows_is_not_dropped_for_one_with_more_columns(tmp_path):
    rows = pd.DataFrame({"speaker": ["a"], "score": 1, "age": 20})
    with pd.ExcelWriter(path := tmp_path / "two.xlsx") as book:
        rows.to_excel(book, sheet_name="first", index=False)
        rows.assign(split="test").to_excel(book, sheet_name="later", index=False)
    with pytest.raises(InputError, match="several sheets"):
        read_table(path, (*KNOWN, "age", "split"))


@pytest.mark.parametrize("title", ["", "Our study\n", "Our study,May 2024\n\n"])
def test_a_header_with_blank_cells_is_not_passed_over_for_a_row_of_answers(tmp_path, title):
    path = tmp_path / "table.csv"
    path.write_text(title + ",heard,,,,A,B\n" + "test,May,no,speaker,phone,47,62\n" * 3)
    table = read_table(path, known={"speaker"})
    assert (len(table.cells), table.names["heard"]) == (3, "heard")
