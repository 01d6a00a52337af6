"""Tables as people save them: any common separator, a title above the header, empty rows, decimal commas."""

import csv
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from biasaudit.core.errors import InputError, listing
from biasaudit.core.files import check_exists

if TYPE_CHECKING:  # A plug-in's process comes by here, and pandas would double its start.
    import pandas as pd

SEPARATORS = (",", ";", "\t", "|")
LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")
QUOTATION = re.compile(r'"[^"]*"( *[^"\s]| +")')
"""A cell that goes on after its closing quote, as a sentence does."""
ROWS_SEARCHED_FOR_HEADER = 30
NAMES_THAT_MARK_A_SHEET = 3
"""A sheet with this many known names may hold more of the rows, even if another has more such names."""
MOST_BYTES = 2 << 30
WORKBOOK_STARTS = (b"\xd0\xcf\x11\xe0", b"PK\x03\x04")
"""The first bytes of xls, and of zipped workbooks such as ods."""

Row = tuple[int, list[str]]
"""A row's first line number, from 1, and its cells without surrounding spaces."""
Mend = Callable[[list[str], list[str]], list[str]]


class SeveralSheets(InputError):
    """A workbook has more than one sheet that could be the table."""

    def __init__(self, seen: str) -> None:
        super().__init__(f"{seen} Keep just one.")
        self.seen = seen


@dataclass(frozen=True)
class Table:
    """Text cells under a header. `cells` has the columns' keys as names and line numbers as its index."""

    path: Path
    cells: "pd.DataFrame"
    names: dict[str, str]
    """Each column's name as written, by key."""

    def numbers(self, column: str, missing: Collection[str] = ("",)) -> np.ndarray:
        """A column as floats. Cells in `missing` are NaN; any other cell that is no number is an error."""
        text = self.cells[column]
        absent = text.isin(missing).to_numpy()
        values = to_numbers(text)
        values[absent] = np.nan
        if (bad := np.flatnonzero(~absent & ~np.isfinite(values))).size:
            raise InputError(
                f"{self.path}, line {text.index[bad[0]]}: {self.names[column]} is {text.iloc[bad[0]]!r}, "
                "which is not a number. Write one such as 1.5 or 1,5, with no unit or thousands separator."
            )
        return values


@lru_cache(maxsize=1 << 14)
def key(name: str) -> str:
    """A column's name without the differences that mean nothing: letter case, spaces and hyphens."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def to_text(value: object) -> str:
    """An array's value as a cell: empty if missing, and a whole number without decimals."""
    import pandas as pd

    if isinstance(value, bytes):
        value = value.decode(errors="backslashreplace")
    if pd.isna(value) is True:
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def to_numbers(text: "pd.Series") -> np.ndarray:
    """Floats from text with a decimal point or comma; NaN where a cell is no number."""
    import pandas as pd

    plain = text.str.replace(",", ".", regex=False).str.replace("\N{MINUS SIGN}", "-", regex=False)
    return np.array(pd.to_numeric(plain, errors="coerce"), dtype=float)


def read_text(path: Path, most_bytes: int = -1) -> str:
    """A text file's content, or the start of it: as UTF-16 if it is marked so, else UTF-8 or Windows-1252."""
    from bs4 import UnicodeDammit

    with _open(path) as file:
        if not (content := file.read(most_bytes)):
            return ""
    reading = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"])
    if reading.unicode_markup is None or reading.contains_replacement_characters:
        raise InputError(f"{path} is not a text file in a known encoding. Save it as UTF-8.")
    return reading.unicode_markup


def split_rows(path: Path, text: str, separator: str) -> Iterator[Row]:
    """The rows of a text that are not empty. A quote that would swallow rows is an error."""
    lines = LINE.findall(text.replace("\ufeff", ""))  # Each of several joined files may have this mark.
    start = width = 0
    while start < len(lines):
        try:
            raw, taken = _split_row(lines, start, separator, width)
        except csv.Error as error:
            raise InputError(
                f"{path}, line {start + 1}: a quote opens and never closes. Close or delete it."
            ) from error
        if any(cells := [cell.strip() for cell in raw]):
            yield start + 1, cells
            width = max(width, len(cells))
        start += taken


def _split_row(lines: list[str], start: int, separator: str, width: int) -> tuple[list[str], int]:
    """The cells of the row at `start` and the number of its lines, under rows of `width` cells.

    Many programs write tabs with no quoting, so there a quote is text if it would cost a whole row its
    cells, or if it encloses only the start of a cell.
    """
    literal = lines[start].split(separator)
    if '"' not in lines[start]:
        return literal, 1
    following = (lines[index] for index in range(start, len(lines)))
    reader = csv.reader(chain(following, "\n"), delimiter=separator, skipinitialspace=True)
    try:
        cells = next(reader)
        taken = lines[start : start + reader.line_num]
        if reader.line_num > 1:
            _check_quoting(taken, separator, width)
    except csv.Error:
        if separator != "\t" or len(literal) < max(width, 2):
            raise
        return literal, 1
    as_text = len(cells) < len(literal) or any(map(QUOTATION.match, literal))
    if separator == "\t" and len(literal) == width and as_text:
        return literal, 1
    return cells, len(taken)


def _check_quoting(lines: list[str], separator: str, width: int) -> None:
    """Refuse a row of several lines whose quotes are not a cell's, or whose lines are rows by themselves."""
    tidy = [re.sub('" +(?=[,;|\t\r\n]|$)', '"', line) for line in lines]
    cells = next(csv.reader(tidy, delimiter=separator, skipinitialspace=True, strict=True))
    for place, cell in enumerate(cells):  # Rows may lack their last cells. In prose, a space follows a comma.
        counts = [line.count(separator) - line.count(f"{separator} ") for line in cell.splitlines()[1:-1]]
        if counts and min(counts) >= max(place - 1, 2):
            raise csv.Error
    if width > 2 and all(line.count(separator) >= width - 1 for line in (lines[0], lines[-1])):
        raise csv.Error


def find_header(path: Path, text: str, known: Collection[str]) -> tuple[str, Row]:
    """The separator and the header of a text: the early row with most of the `known` column keys."""
    start = text[: 1 << 20]
    found = []
    for separator in SEPARATORS:
        rows: list[Row] = []
        with suppress(InputError):  # The rows before it may hold the header.
            rows.extend(islice(split_rows(path, start, separator), ROWS_SEARCHED_FOR_HEADER))
        if rows:
            found.append((*_likeliest_header(rows, known), separator))
    if not found:
        raise InputError(f"{path} holds no table. It needs a header row and at least one row below it.")
    _, header, separator = max(found, key=lambda candidate: candidate[0])
    return separator, header


def stream_rows(
    path: Path, known: Collection[str] = (), mend: Mend | None = None, sheet: str | None = None
) -> tuple[Row, Iterator[Row]]:
    """The header, and one row at a time with a cell for each column. `known` holds keys that mark the header.

    `mend(keys, cells)` may repair each row before its length is checked. `sheet` names that of a workbook.
    """
    rows: Iterable[Row]
    if path.suffix.casefold() == ".xlsx":
        rows = _sheet_rows(path, known, sheet)
        _, (line, names) = _likeliest_header(rows[:ROWS_SEARCHED_FOR_HEADER], known)
    else:
        with _open(path) as file:
            if file.read(4) in WORKBOOK_STARTS:
                raise InputError(f"{path} is an unreadable workbook or archive. Save it as xlsx or CSV.")
        text = read_text(path)
        separator, (line, names) = find_header(path, text, known)
        rows = split_rows(path, text, separator)
    header = line, names[: max(index for index, name in enumerate(names) if name) + 1]
    return header, rows_under(path, header, rows, known, mend)


def rows_under(
    path: Path, header: Row, rows: Iterable[Row], known: Collection[str] = (), mend: Mend | None = None
) -> Iterator[Row]:
    """Of all a file's rows, those below the header that do not repeat it, each as wide as it is."""
    keys = [key(name) for name in header[1]]
    marks, width = set(keys) & set(known), len(keys)
    other = previous = 0
    for line, cells in rows:
        # Rows next to the header may repeat its names, as where a survey adds the questions' text.
        if line == header[0] and 0 < other < previous:
            raise _two_headers(path, other, line)
        if line < header[0]:
            other = other or line * _is_a_header(cells, marks)
        elif line > header[0] and not _repeats(cells, keys):
            if previous > header[0] and _is_a_header(cells, marks):
                raise _two_headers(path, header[0], line)
            cells = mend(keys, cells) if mend else cells
            if any(cells[width:]):
                raise InputError(
                    f"{path}, line {line}: {len(cells)} cells under a header of {width}. Put quotes around "
                    "values that hold the separator, such as decimal commas, or name the extra column."
                )
            yield line, cells[:width] + [""] * (width - len(cells))
        previous = line


def check_unique(names: Iterable[str], where: str) -> None:
    """Refuse columns that have the same key."""
    if twice := sorted(name for name, count in Counter(map(key, names)).items() if name and count > 1):
        raise InputError(f"{where}: more than one column is {listing(twice)}. Rename one.")


def _is_a_header(cells: list[str], marks: set[str]) -> bool:
    """Whether a row starts with one of a header's known keys, and has another."""
    return key(cells[0].lstrip("\ufeff")) in marks and any(key(cell) in marks for cell in cells[1:])


def _two_headers(path: Path, first: int, second: int) -> InputError:
    return InputError(
        f"{path} has different headers on lines {first} and {second}, as when tables are joined. "
        "Give all rows the same columns, under one header."
    )


def _repeats(cells: list[str], keys: list[str]) -> bool:
    """Whether a row is the header again, as in files that were joined."""
    return all(key(cell.lstrip("\ufeff")) == name for cell, name in zip_longest(cells, keys, fillvalue=""))


def _likeliest_header(rows: Sequence[Row], known: Collection[str]) -> tuple[tuple[int, int], Row]:
    """The first row that spans the table, unless another has more known names. Rows above it are titles.

    A row further down is taken only if it has two known names and no number, as one of answers seldom does.
    """
    filled = [sum(map(bool, cells)) for _, cells in rows]
    reach = [max(place for place, cell in enumerate(cells) if cell) for _, cells in rows]
    usual, span = int(np.median(filled)), int(np.median(reach))
    first = next((i for i, count in enumerate(filled) if reach[i] >= span and count > min(2, usual / 2)), 0)
    scores = []
    for index, ((_, cells), count) in enumerate(zip(rows, filled, strict=True)):
        names = len({key(cell) for cell in cells} & set(known)) if count > 1 else 0
        answers = index > first and (names < 2 or any(cell.isdigit() for cell in cells))
        scores.append((0 if answers else names, min(count, usual)))
    best = max(range(len(rows)), key=lambda i: (scores[i][0], i == first or filled[i] >= usual - 1 > 0))
    return scores[best], rows[best]


def _sheet_rows(path: Path, known: Collection[str], chosen: str | None) -> list[Row]:
    import pandas as pd

    with _open(path) as file:
        try:
            sheets = pd.read_excel(file, sheet_name=None, header=None, dtype=str, na_filter=False)
        except (ValueError, KeyError, zipfile.BadZipFile) as error:
            raise InputError(f"{path} is not a readable workbook ({error}). Save it as CSV.") from error
    if chosen is not None:
        if key(chosen) not in map(key, sheets):
            raise InputError(f"{path} has no sheet {chosen!r}. There are: {listing(list(sheets), 20)}.")
        sheets = {name: sheet for name, sheet in sheets.items() if key(name) == key(chosen)}
    tables = {}
    for name, sheet in sheets.items():
        text = sheet.fillna("#ERROR").to_numpy().tolist()  # pandas gives NaN for a cell such as #DIV/0!
        numbered = enumerate(([cell.strip() for cell in row] for row in text), start=1)
        if rows := [(line, cells) for line, cells in numbered if any(cells)]:
            score = _likeliest_header(rows[:ROWS_SEARCHED_FOR_HEADER], known)[0]
            tables[name] = ((min(score[0], NAMES_THAT_MARK_A_SHEET), score[1] > 1), rows)
    if not tables:
        raise InputError(f"{path} holds no table. It needs a header row and at least one row below it.")
    best = max(score for score, _ in tables.values())
    names = [name for name, (score, _) in tables.items() if score == best]
    if len(names) > 1:
        raise SeveralSheets(f"{path} has several sheets that could be meant: {listing(names)}.")
    return tables[names[0]][1]


def _open(path: Path) -> BinaryIO:
    check_exists(path)
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path} is larger than the limit of {MOST_BYTES >> 30} GB. Split it.")
    return path.open("rb")
