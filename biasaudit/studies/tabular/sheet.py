"""A table of answers as text, with what is known of its columns and the inquiry that reads it."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NoReturn

import pandas as pd

from biasaudit.core.errors import InputError, counted
from biasaudit.core.frames import FRAME, text_cells
from biasaudit.core.tables import Mend, SeveralSheets, Table, key, stream_rows
from biasaudit.studies.design import Columns, Design, suggest
from biasaudit.studies.remarks import place
from biasaudit.studies.starter import Inquiry
from biasaudit.studies.tabular.answers import holds_scores

Fields = dict[str, dict[str, str]]
"""By the key of a column of ratings, the value that it gives to each role."""


@dataclass(frozen=True)
class Sheet(Table):
    """Columns may share a name. The second has the key `name#2`, and one with no name `column_<position>`."""

    inquiry: Inquiry
    describe: Callable[["Sheet"], Iterable[str]] = lambda _: ()
    """Says what each column holds, for a starter design."""
    platform: str = ""
    kind: str = "rating"
    """Else "difference" (a grade minus the reference's) or "detection" (1 if right, 0 if wrong)."""
    scale: tuple[float, float] | None = None
    roles: dict[str, str] = field(default_factory=dict)
    """The column of each role. The platform gives the first, and reading the table adds the others."""
    metadata: Collection[str] = ()
    """Columns that hold no rating and name no stimulus."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """What a column stands for, where its name does not say."""
    wording: Mapping[str, str] | None = None
    """In a survey, the text of each column that is a question. A grid's is `question [row]`."""
    titles: Mapping[str, str] = field(default_factory=dict)
    """In a survey, the name that its author gave to a question or to a round of a loop."""
    answers: Collection[str] | None = None
    """The columns that participants filled in, where the platform tells them from the others."""
    varying: Collection[str] = ()
    """Columns whose first value differs between the study's files."""
    _values: dict[str, list[str]] = field(default_factory=dict, init=False)

    def __contains__(self, column: str) -> bool:
        return column in self.names

    @property
    def design(self) -> Design:
        return self.inquiry.design

    @property
    def chosen(self) -> Columns:
        return self.inquiry.design.columns

    def has(self, *roles: str) -> bool:
        """Whether a column has any of these roles."""
        return any(role in self.roles for role in roles)

    def columns_of(self, *roles: str) -> list[str]:
        return [self.roles[role] for role in roles if role in self.roles]

    def free(self, besides: Collection[str] = ()) -> list[str]:
        """The columns that hold something and have no role yet."""
        taken = {*self.roles.values(), *self.metadata, *besides, *self.listed(self.chosen.ignore)}
        return [column for column in self.names if column not in taken and self.values(column)]

    def listed(self, names: Iterable[str]) -> set[str]:
        """The columns that a list in the design names, by their name or as `column_<position>`."""
        keys, places = set(map(key, names)), enumerate(self.names.items(), start=1)
        return {column for place, (column, name) in places if keys & {key(name), f"column_{place}"}}

    def column(self, name: str) -> str:
        """The key of a column that the design names."""
        if not (found := self.listed([name])):
            raise InputError(f"{self.path} has no column {name!r}. {suggest(name, self.names.values())}")
        return min(found)

    def holds_scores(self, column: str) -> bool:
        return holds_scores(self.cells[column], self.design)

    def varies(self, column: str) -> bool:
        return column in self.varying or len(self.values(column)) > 1

    def recurs(self, column: str) -> bool:
        """Whether a column has several values, with two rows or more for each on average."""
        return 1 < len(self.values(column)) <= len(self.cells) / 2

    def label(self, column: str) -> str:
        return self.labels.get(column, self.names[column])

    def text(self, column: str) -> str:
        """A column's question, or else its name."""
        return (self.wording or {}).get(column) or self.label(column)

    def title(self, column: str) -> str:
        """The most telling name of a column."""
        return self.titles.get(column) or self.text(column)

    def is_fixed(self, column: str, *roles: str, rows: int = 1) -> bool:
        """Whether a column never changes among rows that agree in `roles`, which number over `rows`."""
        if not self.has(*roles):
            return False
        groups = self.cells.groupby(self.columns_of(*roles))[column]
        return bool(groups.size().median() > rows and groups.nunique().max() == 1)

    def written(self, columns: Iterable[str]) -> list[str]:
        return [self.names[column] for column in columns]

    def values(self, column: str) -> list[str]:
        """The different cells of a column that are not empty."""
        if column not in self._values:
            self._values[column] = [value for value in self.cells[column].unique().tolist() if value]
        return self._values[column]

    def error(self, problem: str, line: int | None = None) -> InputError:
        return InputError(f"{self.path if line is None else place(self.path, line)}: {problem}")

    def ask(self, seen: str, advice: str, *keys: str) -> NoReturn:
        """Stop with a starter design that describes this table, as `Inquiry.ask` does."""
        self.inquiry.columns = partial(self.describe, self)
        self.inquiry.ask(f"{self.path}: {seen}", advice, keys)

    def rows(self, keep: pd.Series) -> "Sheet":
        return replace(self, cells=self.cells[keep])

    def without(self, rows: pd.Series, noun: str, why: str) -> "Sheet":
        """The other rows, with a note on those that are left out."""
        if rows.all():
            raise self.error(f"every {noun} is left out ({why}). Check the export.")
        if rows.any():
            self.inquiry.tally(int(rows.sum()), lambda total: f"Left out {counted(total, noun)}: {why}.")
        return self.rows(~rows)

    def adding(self, **columns: pd.Series | str) -> "Sheet":
        """The sheet with a new column for each of these roles."""
        added = {f"({role})": values for role, values in columns.items()}
        return replace(
            self,
            cells=self.cells.assign(**added),
            names=self.names | {name: name for name in added},
            roles={**self.roles, **dict(zip(columns, added, strict=True))},
            metadata={*self.metadata, *added},
        )


def read_sheet(source: Path | pd.DataFrame, known: Collection[str], mend: Mend, inquiry: Inquiry) -> Sheet:
    """The table of a file or a DataFrame. `known` and `mend` are those of `stream_rows`."""
    if isinstance(source, pd.DataFrame):
        return _sheet(FRAME, text_cells(source), inquiry)
    try:
        (line, names), rows = stream_rows(source, known, mend, inquiry.design.sheet)
    except SeveralSheets as error:
        inquiry.ask(error.seen, "Name the one that holds the ratings as `sheet`.", ["sheet"])
    body = dict(rows)
    cells = pd.DataFrame(list(body.values()), list(body), names, dtype=str)
    if not set(map(key, names)) & set(known) and _is_answer(names, cells):
        raise InputError(f"{source}, line {line}: this is no header. Give each column a name.")
    return _sheet(source, cells, inquiry)


def _is_answer(names: Sequence[str], cells: pd.DataFrame) -> bool:
    """Whether a header is a row like those below it: numbers, or mostly words that recur in their columns."""
    recurring = sum(bool(name) and (cells.iloc[:, place] == name).any() for place, name in enumerate(names))
    return recurring > len(names) / 2 or all(re.fullmatch(r"[-\d.,]*", name) for name in names[1:])


def _sheet(path: Path, cells: pd.DataFrame, inquiry: Inquiry) -> Sheet:
    seen: Counter[str] = Counter()
    written = {}
    for position, name in enumerate(cells.columns, start=1):
        if re.fullmatch(r"(Unnamed: \d+)?", name):
            name = f"column_{position}"
        seen[key(name)] += 1
        written[f"{key(name)}#{seen[key(name)]}" if seen[key(name)] > 1 else key(name)] = name
    return Sheet(path, cells.set_axis(list(written), axis=1), written, inquiry)
