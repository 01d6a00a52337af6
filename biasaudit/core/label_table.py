"""A table that labels people: the speakers of a corpus, or the identities of face descriptors."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from biasaudit.core.errors import InputError, listing, raise_problems
from biasaudit.core.frames import read_table
from biasaudit.core.groups import fold
from biasaudit.core.tables import Table, key, read_text

ID_COLUMNS = ("speaker", "speaker_id", "identity", "identity_id", "person", "person_id", "subject", "id")
VCTK_COLUMNS = ["id", "age", "gender", "accents"]


@dataclass(frozen=True)
class Joined:
    """What a table says of the people who were asked for."""

    columns: dict[str, dict[str, str]]
    """For each column's key, each person's label. It is blank for a person who has no row."""
    without_row: tuple[str, ...]
    unused_rows: int


def join(source: Path | str | pd.DataFrame, people: Collection[str], attributes: Collection[str]) -> Joined:
    """Find each person's row by the first of `ID_COLUMNS` that the table has, or else by its first column."""
    table = _read(source if isinstance(source, pd.DataFrame) else Path(source), attributes)
    ids = next((name for name in ID_COLUMNS if name in table.cells), table.cells.columns[0])
    columns = [name for name in table.cells if name != ids]
    # Letter case is ignored, unless it tells two people apart.
    plain = fold if len(set(map(fold, people))) == len(set(people)) else str
    rows: dict[str, dict[str, str]] = {}
    problems = []
    for line, row in table.cells.to_dict("index").items():
        if not row[ids]:
            problems.append(f"{table.path}, line {line}: {table.names[ids]} is blank. Fill it in.")
        elif rows.setdefault(plain(row[ids]), row) != row:
            problems.append(f"{table.path}, line {line}: {row[ids]} has another row above. Keep one.")
    raise_problems(str(table.path), problems)
    found = {person: rows[plain(person)] for person in people if plain(person) in rows}
    if not found:
        raise InputError(
            f"{table.path} has no row for anyone. Its column {table.names[ids]} holds "
            f"{listing(list(table.cells[ids]), 3) or 'nothing'}, and the ids to label are "
            f"{listing(sorted(people), 3)}. Spell them alike, in a column `speaker` or `identity`."
        )
    return Joined(
        columns={name: {who: found[who][name] if who in found else "" for who in people} for name in columns},
        without_row=tuple(sorted(set(people) - found.keys())),
        unused_rows=len(rows) - len(found),
    )


def _read(source: Path | pd.DataFrame, attributes: Collection[str]) -> Table:
    if isinstance(source, Path) and source.suffix.casefold() == ".txt":
        lines = {number: line.split() for number, line in enumerate(read_text(source).splitlines(), start=1)}
        if list(map(key, lines.get(1, [])[:4])) == VCTK_COLUMNS:
            return _vctk(source, {number: words for number, words in lines.items() if words and number > 1})
    return read_table(source, {*ID_COLUMNS, *attributes})


def _vctk(path: Path, rows: dict[int, list[str]]) -> Table:
    """VCTK's speaker-info.txt. Spaces part its columns, so those from the region on cannot be told apart."""
    cells = pd.DataFrame([[*words, "", "", ""][:4] for words in rows.values()], list(rows), VCTK_COLUMNS)
    cells["id"] = cells["id"].replace(r"^(\d+)$", r"p\1", regex=True)  # Release 0.80 drops the folders' p.
    return Table(path, cells, {name: name.upper() for name in VCTK_COLUMNS})
