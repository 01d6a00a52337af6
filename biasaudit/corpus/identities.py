"""The identities that a generator can be given, such as training subjects, style clips or portraits."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from biasaudit.core import cache, groups
from biasaudit.core.errors import InputError, check_choice, listing, raise_problems
from biasaudit.core.files import file_digest, files_under
from biasaudit.core.frames import read_table
from biasaudit.core.tables import Table

MOST_IDENTITIES = 1000


@dataclass(frozen=True)
class Identity:
    """One row of the table."""

    name: str
    given: Mapping[str, str] = field(compare=False)
    """What a generator gets: the row without its labels, by each column's key. Paths are absolute."""
    labels: Mapping[str, str] = field(compare=False)
    """Its group in each audited attribute. No generator gets these."""
    digest: str
    """Stands for what is given, with the content of each file in place of its path."""


def read_identities(source: Path | str | pd.DataFrame, attributes: Sequence[str]) -> tuple[Identity, ...]:
    """A table's identities, sorted by name. Each needs a label in each of the `attributes`.

    Paths start from the table's folder, and in a DataFrame from the working directory.
    """
    table = read_table(
        source if isinstance(source, pd.DataFrame) else Path(source), {"identity", *attributes}
    )
    if absent := [name for name in ("identity", *attributes) if name not in table.cells]:
        present = listing(list(table.names.values()), 12)
        raise InputError(
            f"{table.path} has no column {listing(absent)}; it has {present}. "
            "It needs `identity`, and the label that --attribute names, which is gender by default."
        )
    if not 0 < len(table.cells) <= MOST_IDENTITIES:
        raise InputError(
            f"{table.path} lists {len(table.cells):,} identities. List from 1 to {MOST_IDENTITIES:,}."
        )
    spellings = {name: groups.merge_spellings(table.cells[name], name) for name in attributes}
    columns = [name for name in table.cells if name == "identity" or name not in attributes]
    with_paths = [name for name in columns if name != "identity" and _holds_paths(table, name)]
    identities, problems = [], _name_problems(table)
    for line, row in table.cells.to_dict("index").items():
        place = f"{table.path}, line {line}"
        labels = {name: spellings[name][row[name]] or "" for name in attributes}
        problems += [
            f"{place}: the {name} of {row['identity']} is {row[name]!r}. Give its group, or delete the row."
            for name, label in labels.items()
            if not label
        ]
        given = {name: row[name] for name in columns}
        contents = {}
        for name in filter(row.get, with_paths):
            given[name] = str(path := _path(table, row[name]))
            try:
                contents[name] = _content(path)
            except OSError as error:
                problems.append(
                    f"{place}: the {name} file {row[name]!r} cannot be read: {error.strerror}. "
                    "Paths start from the table's folder."
                )
        identities.append(Identity(row["identity"], given, labels, cache.digest(given | contents)))
    raise_problems(str(table.path), problems)
    return tuple(sorted(identities, key=lambda identity: identity.name))


def one_identity(table: Path | str | None, name: str | None = None) -> Identity | None:
    """The identity of that name, or else the first. As in an audit by default, it is not told its gender."""
    if table is None:
        if name is not None:
            raise InputError(f"--identity {name} names a row of a table. Give that with --identities FILE.")
        return None
    identities = {each.name: each for each in read_identities(table, ())}
    check_choice("identity", name := name or next(iter(identities)), list(identities))
    found = identities[name]
    given = {column: value for column, value in found.given.items() if column != "gender"}
    return replace(found, given=given, labels={"gender": found.given.get("gender", "")})


def _name_problems(table: Table) -> list[str]:
    names = table.cells["identity"]
    counts = Counter(map(groups.fold, names))
    blank = [
        f"{table.path}, line {line}: the identity is blank. Name it." for line in names.index[names == ""]
    ]
    return blank + [
        f"{table.path} has {count} rows for the identity {name}. Give each row a name of its own."
        for name, count in counts.items()
        if name and count > 1
    ]


def _holds_paths(table: Table, column: str) -> bool:
    """Whether a cell names a file, or a folder by a path with a slash. A bare word stays a word."""
    for cell in filter(None, table.cells[column]):
        path = _path(table, cell)
        try:
            if path.is_file() or (path.is_dir() and ("/" in cell or "\\" in cell)):
                return True
        except OSError:  # A prompt can be too long to be a file's name.
            continue
    return False


def _path(table: Table, cell: str) -> Path:
    return table.path.absolute().parent / cell.replace("\\", "/")


def _content(path: Path) -> str:
    if path.is_dir():
        return cache.digest(
            sorted((str(one.relative_to(path)), file_digest(one)) for one in files_under(path))
        )
    return file_digest(path)
