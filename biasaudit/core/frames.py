"""Whole tables, from a file or a DataFrame. Messages count the rows of a DataFrame from 0."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from biasaudit.core.errors import InputError
from biasaudit.core.tables import Table, check_unique, key, stream_rows, to_text

FRAME = Path("the DataFrame")
"""What a message calls it."""


def flatten(frame: pd.DataFrame) -> pd.DataFrame:
    """With text for names, and with its index among the columns, unless that only numbers the rows."""
    if frame.columns.nlevels > 1:
        raise InputError(f"{FRAME} has columns of several levels. Give each one name.")
    levels = [
        level
        for level, name in enumerate(frame.index.names)
        if name not in frame.columns
        and (name is not None or not pd.api.types.is_integer_dtype(frame.index.get_level_values(level)))
    ]
    names = [*(frame.index.names[level] for level in levels), *frame.columns]
    flat = frame.reset_index(levels, allow_duplicates=True).reset_index(drop=True)
    return flat.set_axis([to_text(name) for name in names], axis=1)


def text_cells(frame: pd.DataFrame) -> pd.DataFrame:
    """The flattened frame as a file would hold it, without its empty rows."""
    text = flatten(frame).astype(object).map(to_text).astype(str)
    return text[(text != "").any(axis=1)]


def read_table(source: Path | pd.DataFrame, known: Collection[str] = ()) -> Table:
    """All that `stream_rows` reads, as text, or the same cells of a DataFrame."""
    if isinstance(source, pd.DataFrame):
        path, cells = FRAME, text_cells(source)
        check_unique(cells.columns, str(FRAME))
    else:
        (line, header), rows = stream_rows(source, known)
        check_unique(header, f"{source}, line {line}")
        path, body = source, dict(rows)
        cells = pd.DataFrame(list(body.values()), list(body), header, dtype=str)
    names = [name or f"column_{place}" for place, name in enumerate(cells.columns, start=1)]
    return Table(path, cells.set_axis(list(map(key, names)), axis=1), {key(name): name for name in names})
