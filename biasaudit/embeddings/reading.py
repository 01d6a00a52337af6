"""Descriptor files: npz, Parquet and CSV, and DataFrames."""

import re
import zipfile
import zlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from biasaudit.core import label_table
from biasaudit.core.errors import InputError, listing
from biasaudit.core.files import check_exists
from biasaudit.core.frames import FRAME, flatten
from biasaudit.core.tables import check_unique, key, stream_rows, to_numbers, to_text
from biasaudit.embeddings.descriptors import (
    MOST_VALUES,
    Descriptors,
    RowLocation,
    check_size,
    check_values,
    read_marks,
    text_column,
)

DESCRIPTOR_NAMES = ("embeddings", "embedding", "descriptors", "descriptor", "features", "encodings", "x")
IDENTITY_NAMES = ("identity", "identities", "identity_id", "person", "person_id", "subject", "subject_id")
"""`id` is not among them: it often numbers images, and a split by image would recognise people."""
FITTED = "biasaudit_fitted"
NUMBERED = re.compile(r"(.*?)[_.\[]?(\d+)\]?")
MOST_UNPACKED_BYTES = 10 * MOST_VALUES

Labels: TypeAlias = Path | str | pd.DataFrame | None


@dataclass(frozen=True, eq=False)
class DescriptorFile:
    """A file's arrays, by name. A table's descriptor columns are one array, called `embeddings`."""

    arrays: dict[str, np.ndarray]
    descriptor: str
    origin: RowLocation

    @property
    def values(self) -> np.ndarray:
        return check_values(self.arrays[self.descriptor], self.origin)

    @property
    def fitted(self) -> np.ndarray:
        """bool (rows,). The rows that the file marks as fitted."""
        return read_marks(self.arrays.get(FITTED), len(self.arrays[self.descriptor]), self.origin)

    def labelled(
        self, identity: str | None, attribute: str, names: Mapping[str, str] | None, labels: Labels = None
    ) -> Descriptors:
        """With the groups from the file's own array, or from a table of `labels` by identity."""
        others = [name for name in self.arrays if name not in (self.descriptor, FITTED)]
        who = _choose(others, [identity] if identity else IDENTITY_NAMES, "identity", self.origin)
        others.remove(who)
        notes: list[str] = []
        if labels is None:
            if key(who) == key(attribute):
                raise InputError(f"{self.origin.name}: {who} cannot be both the identity and the attribute.")
            others.remove(what := _choose(others, [attribute], "attribute", self.origin))
            groups = self.arrays[what]
        else:
            people = text_column(self.arrays[who], "identity", len(self.arrays[self.descriptor]), self.origin)
            groups, notes = _from_labels(labels, people.tolist(), key(attribute))
        data = Descriptors.from_arrays(
            self.arrays[self.descriptor],
            self.arrays[who],
            groups,
            attribute=key(attribute),
            names=names,
            fitted=self.arrays.get(FITTED),
            origin=self.origin,
        )
        if others:
            notes.append(f"Not part of the descriptor: {listing(others)}.")
        return replace(data, notes=(*data.notes, *notes))

    def write(self, path: Path, values: np.ndarray, fitted: np.ndarray | None = None) -> None:
        """Write the same arrays as npz, with new descriptors and, if given, the mask of fitted rows."""
        arrays = self.arrays | {self.descriptor: values} | ({} if fitted is None else {FITTED: fitted})
        # np.savez would take an array called "file" for its own argument.
        with zipfile.ZipFile(path, "w") as archive:
            for name, array in arrays.items():
                with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, array, allow_pickle=False)


def read_descriptors(
    path: str | Path | pd.DataFrame,
    *,
    descriptor: str | None = None,
    identity: str | None = None,
    attribute: str = "gender",
    names: Mapping[str, str] | None = None,
    labels: Labels = None,
) -> Descriptors:
    """Read and check labelled descriptors.

    `descriptor`, `identity` and `attribute` name arrays or columns, and `names` renames labels. With a table
    of `labels` by identity, the attribute is a column of that.
    """
    columns = {key(identity or "identity"), key(attribute)}
    if isinstance(path, pd.DataFrame):
        file = _frame(flatten(path), descriptor, columns, RowLocation(str(FRAME)))
    else:
        file = read_file(Path(path), descriptor, columns)
    return file.labelled(identity, attribute, names, labels)


def as_descriptors(data: Descriptors | pd.DataFrame | str | Path, reading: Mapping[str, Any]) -> Descriptors:
    """`reading` holds options of `read_descriptors`, for data that has not been read yet."""
    if not isinstance(data, Descriptors):
        return read_descriptors(data, **reading)
    if reading:
        raise TypeError(f"Descriptors that were read already take no option {listing(list(reading))}.")
    return data


def read_file(path: Path, descriptor: str | None = None, labels: Collection[str] = ()) -> DescriptorFile:
    """Read a file that need not have labels. `labels` names columns that are no part of the descriptor."""
    check_exists(path)
    readers = {".npz": _npz, ".parquet": _parquet, ".pq": _parquet, ".csv": _csv, ".tsv": _csv, ".txt": _csv}
    if path.suffix.casefold() not in readers:
        raise InputError(f"{path} is not an npz, Parquet or CSV file. Save the descriptors as one of those.")
    return readers[path.suffix.casefold()](path, descriptor, {key(name) for name in labels})


def _choose(names: Sequence[str], wanted: Sequence[str], role: str, origin: RowLocation) -> str:
    keys = {key(name) for name in wanted}
    found = [name for name in names if key(name) in keys]
    if len(found) == 1:
        return found[0]
    problem = f"{listing(found)} could each be" if found else f"nothing is called {wanted[0]!r}, to serve as"
    table = " Or take it from a table by identity, with --labels." if role == "attribute" else ""
    raise InputError(
        f"{origin.name}: {problem} the {role}. Choose with --{role} from: {listing(names, 20) or 'nothing'}."
        + table
    )


def _from_labels(
    labels: Path | str | pd.DataFrame, people: Sequence[str], attribute: str
) -> tuple[np.ndarray, list[str]]:
    """Each row's group from a table by identity, and a note on each side's unmatched identities."""
    joined = label_table.join(labels, set(people), [attribute])
    if attribute not in joined.columns:
        columns = listing(list(joined.columns), 20) or "nothing"
        raise InputError(
            f"The table of labels has no {attribute!r}. Choose with --attribute from: {columns}."
        )
    counts = {
        "Identities that have no row in the table of labels": len(joined.without_row),
        "Rows of the table of labels that name no identity here": joined.unused_rows,
    }
    notes = [f"{text}: {count:,}." for text, count in counts.items() if count]
    return np.array([joined.columns[attribute][who] for who in people]), notes


def _npz(path: Path, descriptor: str | None, labels: Collection[str]) -> DescriptorFile:
    arrays = {}
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
                raise InputError(f"{path} unpacks to over {MOST_UNPACKED_BYTES >> 20:,} MB. Use a sample.")
            for member in archive.namelist():
                name = member.removesuffix(".npy")
                with archive.open(member) as stream:
                    arrays[name] = np.lib.format.read_array(stream, allow_pickle=False)
    except InputError:
        raise
    except (ValueError, EOFError, MemoryError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        if "Object arrays" in str(error):
            raise InputError(
                f"{path}: {name} is an array of Python objects. Loading those can run code. "
                "Save text with array.astype(str), and descriptors with np.stack(array)."
            ) from error
        raise InputError(f"{path} is not a readable npz file ({error}). Write it with np.savez.") from error
    origin = RowLocation(str(path))
    matrices = [name for name, array in arrays.items() if array.ndim == 2 and array.shape[1] > 1]
    wanted = [descriptor] if descriptor else matrices if len(matrices) == 1 else DESCRIPTOR_NAMES
    return DescriptorFile(arrays, _choose(list(arrays), wanted, "descriptor", origin), origin)


def _parquet(path: Path, descriptor: str | None, labels: Collection[str]) -> DescriptorFile:
    import pyarrow as pa
    import pyarrow.parquet as pq

    origin = RowLocation(str(path))
    try:
        with pq.ParquetFile(path) as file:
            check_size(file.metadata.num_rows, 1, origin.name)
            table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} is not a readable Parquet file ({error}). Write it again.") from error
    return _frame(table.to_pandas(ignore_metadata=True), descriptor, labels, origin)


def _frame(
    frame: pd.DataFrame, descriptor: str | None, labels: Collection[str], origin: RowLocation
) -> DescriptorFile:
    if frame.empty:
        raise InputError(f"{origin.name} has no descriptors. Add one row for each image.")
    names = list(frame.columns)
    lists = [name for name, cells in frame.items() if cells.dtype == object and any(map(is_list_like, cells))]
    chosen = _descriptor_columns(names, list(map(str, lists)), descriptor, labels, origin)
    block = frame.iloc[:, chosen]
    if len(chosen) == 1:
        _common_length([len(cell) if is_list_like(cell) else 0 for cell in block.iloc[:, 0]], origin)
    try:
        values = np.array(block.iloc[:, 0].tolist()) if len(chosen) == 1 else block.to_numpy()
        if values.dtype == object:
            values = np.where(pd.isna(values), np.nan, values).astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{origin.name}: descriptors must be numbers ({error}). Mend that value.") from error
    others = {}
    for place in sorted(set(range(len(names))) - set(chosen)):
        array = frame.iloc[:, place].to_numpy()
        name = names[place] or f"column_{place + 1}"
        others[name] = np.array(list(map(to_text, array))) if array.dtype == object else array
    return _from_table(values, others, origin)


def _csv(path: Path, descriptor: str | None, labels: Collection[str]) -> DescriptorFile:
    (header_line, header), rows = stream_rows(path, {*labels, *IDENTITY_NAMES, *DESCRIPTOR_NAMES})
    _check_header(header, f"{path}, line {header_line}")
    names = [name.removeprefix("# ") for name in header]
    if (first := next(rows, None)) is None:
        raise InputError(f"{path} has a header but no descriptors. Add one row for each image.")
    lists = [name for name, cell in zip(names, first[1], strict=True) if cell.startswith("[")]
    chosen = _descriptor_columns(names, lists, descriptor, labels, RowLocation(str(path)))
    others: dict[int, list[str]] = {place: [] for place in range(len(names)) if place not in chosen}
    lines, descriptors = [], []
    for line, cells in chain([first], rows):
        numbers = [cells[place] for place in chosen]
        if len(chosen) == 1:
            numbers = numbers[0].strip("[]").replace(",", " ").split()
        descriptors.append(_numbers(numbers, f"{path}, line {line}"))
        lines.append(line)
        check_size(len(lines), len(numbers), str(path))
        for place, column in others.items():
            column.append(cells[place])
    origin = RowLocation(str(path), np.array(lines))
    _common_length([len(row) for row in descriptors], origin)
    columns = {names[place] or f"column_{place + 1}": np.array(cells) for place, cells in others.items()}
    return _from_table(np.stack(descriptors), columns, origin)


def _check_header(header: list[str], where: str) -> None:
    """Refuse a descriptor in the header's place. Numbers name columns only as a run, such as 0, 1, 2."""
    words = [word.strip("[],") for cell in header for word in cell.split()]
    values = to_numbers(pd.Series(words, dtype=str))
    numbers = values[np.isfinite(values)]
    if len(numbers) >= len(words) / 2 and (np.diff(np.sort(numbers)) != 1).any():
        raise InputError(
            f"{where}: the file has no header row, as it starts with the values {listing(words, 3)}. Add a "
            "first line of column names such as e0,e1,e2, with commas between the cells, or save it as npz."
        )


def _numbers(cells: list[str], where: str) -> np.ndarray:
    try:
        numbers = np.array([cell.replace(",", ".") for cell in cells], float)
    except ValueError:
        numbers = to_numbers(pd.Series(cells, dtype=str))
    if (bad := np.flatnonzero(~(np.abs(numbers) <= np.finfo(np.float32).max))).size:
        raise InputError(
            f"{where}: value {bad[0] + 1} of the descriptor is {cells[bad[0]]!r}, which is not a finite "
            "number. Compute the descriptor again, or remove the row."
        )
    return numbers.astype(np.float32)


def _descriptor_columns(
    names: Sequence[str],
    lists: Sequence[str],
    wanted: str | None,
    labels: Collection[str],
    origin: RowLocation,
) -> list[int]:
    """The places of one column of lists, or of columns that are numbered under one stem, in their order.

    Other numeric columns never join: an age or a row number would be probed as if the face held it.
    """
    check_unique(names, origin.name)
    stems: dict[str, dict[int, int]] = {}
    for place, name in enumerate(names):
        if key(name) not in labels and (match := NUMBERED.fullmatch(key(name))):
            stems.setdefault(match[1], {})[place] = int(match[2])
    found = {stem: sorted(own, key=own.__getitem__) for stem, own in stems.items() if len(own) > 1}
    found |= {key(name): [names.index(name)] for name in lists}
    if not found:
        raise InputError(
            f"{origin.name}: no descriptor among the columns {listing(names)}. Under a header row, give "
            "numbered columns such as e0, e1, e2, or one column of lists such as [0.1, 0.2, 0.3]."
        )
    if wanted is None and len(found) == 1:
        return next(iter(found.values()))
    stem = "" if wanted is None else key(wanted).rstrip("_.[")
    if wanted is None or stem not in found:
        raise InputError(f"{origin.name}: choose the descriptor with --descriptor from: {list(found)}.")
    return found[stem]


def _common_length(lengths: list[int], origin: RowLocation) -> None:
    usual = int(np.bincount(lengths, minlength=1).argmax())
    if (odd := np.flatnonzero(np.array(lengths) != usual)).size:
        raise InputError(
            f"{origin.at(odd)}: the descriptor has {lengths[odd[0]]} values where most have {usual}. "
            "Compute it again, or remove it."
        )


def _from_table(values: np.ndarray, others: dict[str, np.ndarray], origin: RowLocation) -> DescriptorFile:
    name = "embeddings"
    while name in others:
        name += "_"
    return DescriptorFile({name: values} | others, name, origin)
