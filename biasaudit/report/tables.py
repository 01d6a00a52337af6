"""One table, written three ways: for the page, as CSV and as LaTeX."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from biasaudit.core.results import Estimate, MeanAndSd, NotApplicable
from biasaudit.report import wording

if TYPE_CHECKING:
    import pandas as pd

NOT_APPLICABLE = "not applicable"
MOST_ROWS_IN_FLOAT = 36
LONGEST_LINE = 60
ROUNDING_ERROR = 5e-9
FORMULA_START = ("=", "+", "-", "@")
PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?")
LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # These would be arguments of a row's `\\`.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "\n": " ", "\r": " "}
    | {"“": "``", "”": "''", "–": "--", "—": "---"}
    | {"−": "$-$", "±": r"$\pm$", "×": r"$\times$", "≤": r"$\leq$", "≥": r"$\geq$", "²": "$^2$"}
    | {"η": r"$\eta$", "ε": r"$\varepsilon$", "χ": r"$\chi$", "α": r"$\alpha$", "λ": r"$\lambda$"}
    | {"ρ": r"$\rho$", "Δ": r"$\Delta$", "→": r"$\rightarrow$"}
)

Cell = str | bool | int | float | Estimate | MeanAndSd | NotApplicable | None
"""None is a cell that has no meaning, such as a source compared with itself."""


@dataclass(frozen=True)
class Column:
    """A heading and how the cells under it print. "percent" takes shares between 0 and 1."""

    title: str
    digits: int = 2
    kind: Literal["number", "percent", "p", "verdict"] = "number"

    @property
    def heading(self) -> str:
        return f"{self.title} (%)" if self.kind == "percent" else self.title

    def scaled(self, value: float) -> float:
        return 100 * value if self.kind == "percent" else value

    def exact(self, value: float) -> float:
        """The value for an export, in which the error of rounding around zero is zero."""
        return self.scaled(value) if self.kind == "p" or abs(value) > ROUNDING_ERROR else 0.0

    def text(self, cell: Cell) -> str:
        return " ".join(filter(None, self.parts(cell)))

    def parts(self, cell: Cell) -> tuple[str, str]:
        """A cell's value, and its interval or spread where it has one."""
        match cell:
            case None:
                return "–", ""
            case NotApplicable():
                return NOT_APPLICABLE, ""
            case str():
                return cell, ""
            case bool():
                return "yes" if cell else "no", ""
            case Estimate(value=value, interval=(low, high)):
                return self._number(value), f"[{self._number(low)}, {self._number(high)}]"
            case Estimate(value=value):
                return self._number(value), ""
            case MeanAndSd(mean=mean, sd=sd):
                return self._number(mean), f"± {self._number(sd)}"
        whole = isinstance(cell, Integral) and self.kind == "number"
        return wording.number(cell, 0) if whole else self._number(cell), ""

    def _number(self, value: float) -> str:
        return wording.p_value(value) if self.kind == "p" else wording.number(self.scaled(value), self.digits)


P, CORRECTED_P = Column("p", kind="p"), Column("Corrected p", kind="p")


def share(title: str, digits: int = 1) -> Column:
    """A column of shares from 0 to 1, which print as percentages."""
    return Column(title, digits, "percent")


class Table:
    """Rows under headings. `name` is the stem of the exported files, so it never holds users' text.

    A row may end early, at a cell that is `NotApplicable`.
    """

    def __init__(
        self,
        name: str,
        title: str,
        columns: Sequence[str | Column],
        rows: Iterable[Sequence[Cell]],
        note: str = "",
    ) -> None:
        self.name, self.title, self.note = name, title, note
        self.columns = tuple(Column(column) if isinstance(column, str) else column for column in columns)
        self.rows = tuple(_padded(row, len(columns)) for row in rows)
        if not re.fullmatch(r"[\w-]+", name):
            raise ValueError(f"A table's name must be a file stem, not {name!r}.")
        if any(len(row) != len(self.columns) for row in self.rows):
            raise ValueError(f"Each row of table {name} needs {len(self.columns)} cells.")

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds numbers."""
        return [self._holds(index, Real, Estimate, MeanAndSd) for index in range(len(self.columns))]

    @property
    def repeated(self) -> dict[str, str]:
        """By heading, the value of each column that has only one. A narrow screen says those once."""
        texts = {
            column.heading: {column.text(row[index]) for row in self.rows}
            for index, column in enumerate(self.columns)
        }
        alike = {heading: values.pop() for heading, values in texts.items() if len(values) == 1}
        return alike if len(alike) < len(texts) else {}

    @property
    def classes(self) -> list[str]:
        """Each column's classes on the page. The first that is not repeated names the rows."""
        repeated = self.repeated
        names = next(column for column in self.columns if column.heading not in repeated)
        marks = (
            {"number": numeric, "repeated": column.heading in repeated, "names": column is names}
            for column, numeric in zip(self.columns, self.numeric, strict=True)
        )
        return [" ".join(name for name, holds in each.items() if holds) for each in marks]

    @property
    def reasons(self) -> list[str]:
        """Why cells are not applicable, each reason once."""
        cells = (cell for row in self.rows for cell in row if isinstance(cell, NotApplicable))
        return list(dict.fromkeys(wording.sentence(cell.not_applicable) for cell in cells))

    def marked(self, heading: str, mark: str) -> "Table":
        """The table with a last column that says the same in every row."""
        rows = [(*row, mark) for row in self.rows]
        return Table(self.name, self.title, [*self.columns, heading], rows, self.note)

    def csv(self) -> str:
        """Unrounded numbers, one to a field: an interval or a spread gets columns of its own."""
        fields = [field for index in range(len(self.columns)) for field in self._fields(index)]
        text = io.StringIO()
        writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
        writer.writerows([_inert(value) for value in line] for line in zip(*fields, strict=True))
        return text.getvalue()

    def to_frame(self) -> "pd.DataFrame":
        """The CSV's columns. An empty cell is NaN, and so is one that is not applicable among numbers."""
        import pandas as pd

        series = []
        for index, numeric in enumerate(self.numeric):
            empty = ("", NOT_APPLICABLE) if numeric else ("",)
            for heading, *values in self._fields(index):
                series.append(pd.Series([None if v in empty else v for v in values], name=heading))
        return pd.concat(series, axis=1)

    def latex(self) -> str:
        """Rounded as on the page: a float that shrinks to the line's width, or a longtable for many rows."""
        body = [[c.text(cell) for c, cell in zip(self.columns, row, strict=True)] for row in self.rows]
        note = " ".join([self.note, *(f"Not applicable: {reason}" for reason in self.reasons)]).strip()
        text = f"{wording.sentence(self.title)} {note}".strip()
        caption = rf"\caption{{{text.translate(LATEX)}}}\label{{tab:{self.name}}}"
        prose = [any(len(row[index]) > LONGEST_LINE for row in body) for index in range(len(self.columns))]
        alignment = "".join(
            "r" if numeric else r"p{0.45\linewidth}" if wraps else "l"
            for numeric, wraps in zip(self.numeric, prose, strict=True)
        )
        head = [r"\toprule", _latex_row(column.heading for column in self.columns), r"\midrule"]
        rows = [*map(_latex_row, body), r"\bottomrule"]
        if len(body) > MOST_ROWS_IN_FLOAT:
            lines = [
                r"% Needs \usepackage{booktabs,longtable}",
                r"{\scriptsize\setlength{\tabcolsep}{3pt}",
                rf"\begin{{longtable}}{{{alignment}}}",
                *(caption + r" \\", *head, r"\endfirsthead", *head, r"\endhead", *rows),
                r"\end{longtable}}",
            ]
        else:
            lines = [
                r"% Needs \usepackage{booktabs,graphicx}",
                *(r"\begin{table}", r"\centering\small", caption),
                r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
                *(rf"\begin{{tabular}}{{{alignment}}}", *head, *rows, r"\end{tabular}}"),
                r"\end{table}",
            ]
        return "\n".join(lines) + "\n"

    def _holds(self, index: int, *kinds: type) -> bool:
        return any(isinstance(row[index], kinds) and not isinstance(row[index], bool) for row in self.rows)

    def _fields(self, index: int) -> list[list[str | float]]:
        """The CSV columns of one column, each with its heading first."""
        column = self.columns[index]
        suffixes = [""]
        suffixes += [" low", " high"] if self._holds(index, Estimate) else []
        suffixes += [" sd"] if self._holds(index, MeanAndSd) else []
        values = [_values(column, row[index]) for row in self.rows]
        return [[column.heading + end, *(cell.get(end, "") for cell in values)] for end in suffixes]


def stacked(heading: str, parts: Iterable[tuple[str, Iterable[Table]]], prefix: str = "") -> list[Table]:
    """The tables of several parts, such as sources, joined by name. A first column names each row's part."""
    first: dict[str, Table] = {}
    rows: dict[str, list[Sequence[Cell]]] = {}
    for part, tables in parts:
        for table in tables:
            first.setdefault(table.name, table)
            rows.setdefault(table.name, []).extend((part, *row) for row in table.rows)
    return [
        Table(prefix + name, t.title, [heading, *t.columns], rows[name], t.note) for name, t in first.items()
    ]


def export_files(tables: Iterable[Table], folder: Path) -> dict[Path, str]:
    """The CSV and LaTeX file of each table, ready for `write_folder`."""
    files: dict[Path, str] = {}
    for table in tables:
        if folder / f"{table.name}.csv" in files:
            raise ValueError(f"Two tables are named {table.name}.")
        files[folder / f"{table.name}.csv"] = table.csv()
        files[folder / f"{table.name}.tex"] = table.latex()
    return files


def _padded(row: Sequence[Cell], width: int) -> tuple[Cell, ...]:
    return (*row, *[None] * (width - len(row))) if isinstance(row[-1], NotApplicable) else tuple(row)


def _values(column: Column, cell: Cell) -> dict[str, str | float]:
    match cell:
        case None:
            return {}
        case str() | bool() | NotApplicable():
            return {"": column.text(cell)}
        case Estimate(value=value, interval=interval):
            numbers = dict(zip(("", " low", " high"), (value, *(interval or ())), strict=False))
        case MeanAndSd(mean=mean, sd=sd):
            numbers = {"": mean, " sd": sd}
        case _ if isinstance(cell, Integral):
            return {"": int(column.scaled(cell))}
        case _:
            numbers = {"": cell}
    return {suffix: float(f"{column.exact(value):.12g}") for suffix, value in numbers.items()}


def _inert(value: str | float) -> str | float:
    """Keep a spreadsheet from running text as a formula."""
    if isinstance(value, str) and value.lstrip().startswith(FORMULA_START):
        return value if PLAIN_NUMBER.fullmatch(value) else f"'{value}"
    return value


def _latex_row(cells: Iterable[str]) -> str:
    return " & ".join(cell.translate(LATEX) for cell in cells) + r" \\"
