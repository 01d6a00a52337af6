"""Chosen columns of a large table, read fast."""

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow
import pyarrow.csv

from biasaudit.core import tables
from biasaudit.core.errors import InputError

NOT_A_NUMBER = {"", "na", "n/a", "#n/a", "nan", "-nan", "nan(ind)", "-nan(ind)", "-1.#ind", "1.#qnan", "null"}
SWITCHES = {"true": 1.0, "false": 0.0}


@dataclass(frozen=True)
class Header:
    """Where a file's table starts, and the names of its columns."""

    path: Path
    separator: str
    line: int
    names: list[str]

    def rows(self, text: str) -> Iterator[tables.Row]:
        """The text's rows under the header."""
        rows = tables.split_rows(self.path, text, self.separator)
        return tables.rows_under(self.path, (self.line, self.names), rows)


def read_columns(header: Header, numbers: Sequence[int], text: Sequence[int]) -> dict[int, np.ndarray]:
    """The columns at these places, as float64 or text, without empty rows. A cell with no number is NaN."""
    try:
        values, words = _clean(header, numbers, text)
    except (pyarrow.ArrowInvalid, UnicodeError):
        values, words = _cell_by_cell(header, numbers, text)
    columns = dict(zip([*numbers, *text], [*values, *words], strict=True))
    filled = ~np.isnan(values).all(axis=0) if numbers else np.ones(1, bool)
    return columns if filled.all() else {place: column[filled] for place, column in columns.items()}


def number(cell: str) -> float | None:
    """A cell's number, with a decimal point or comma, if it holds one."""
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return SWITCHES.get(cell.casefold())


def _clean(
    header: Header, numbers: Sequence[int], text: Sequence[int]
) -> tuple[np.ndarray, list[np.ndarray]]:
    """A file as programs write it, in a stream. Any other file raises `ArrowInvalid`."""
    types = dict.fromkeys(map(str, numbers), pyarrow.float64()) | dict.fromkeys(
        map(str, text), pyarrow.string()
    )
    names = [str(place) for place in range(len(header.names))]
    table = pyarrow.csv.read_csv(
        str(header.path),
        pyarrow.csv.ReadOptions(use_threads=False, skip_rows=header.line, column_names=names),
        pyarrow.csv.ParseOptions(delimiter=header.separator, quote_char=False),
        pyarrow.csv.ConvertOptions(include_columns=list(types), column_types=types),
    )
    words = [np.strings.strip(np.array(table[str(place)].to_pylist(), str)) for place in text]
    if not numbers or any((np.strings.find(column, '"') >= 0).any() for column in words):
        raise pyarrow.ArrowInvalid("Quotes, and repeats of a header over text, need the slow way.")
    return np.array([table[str(place)].to_numpy() for place in numbers]), words


def _cell_by_cell(
    header: Header, numbers: Sequence[int], text: Sequence[int]
) -> tuple[np.ndarray, list[np.ndarray]]:
    """A file with decimal commas, quotes, repeated headers, short rows or bad cells."""
    values, words = array("d"), []
    for line, cells in header.rows(tables.read_text(header.path)):
        for place in numbers:
            if (value := number(cells[place])) is None and cells[place].casefold() not in NOT_A_NUMBER:
                raise InputError(
                    f"{header.path}, line {line}: {header.names[place]} is {cells[place]!r}, which is not a "
                    "number. Write one such as 1.5, or leave the cell empty to drop the frame."
                )
            values.append(np.nan if value is None else value)
        words.append([cells[place] for place in text])
    texts = np.array(words, str).reshape(len(words), len(text))
    return np.reshape(values, (len(words), len(numbers))).T, list(texts.T)
