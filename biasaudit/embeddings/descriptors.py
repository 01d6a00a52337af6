"""Descriptors with an identity and a group for each row, checked once."""

import hashlib
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from biasaudit.core.errors import InputError, listing
from biasaudit.core.groups import merge_spellings, merged
from biasaudit.core.tables import to_numbers, to_text

MOST_ROWS = 500_000
MOST_WIDTH = 4096
MOST_VALUES = 1 << 28
MOST_GROUPS = 16
LARGEST_VALUE = 1e12
UNLABELLED = -1


@dataclass(frozen=True)
class RowLocation:
    """Where rows came from, for messages. `lines` holds their line numbers in a text file."""

    name: str = "the descriptors"
    lines: np.ndarray | None = None

    def at(self, rows: ArrayLike) -> str:
        numbers = np.atleast_1d(rows)
        plural = "s" if len(numbers) > 1 else ""
        if self.lines is not None:
            return f"{self.name}, line{plural} {listing(self.lines[numbers].tolist())}"
        return f"{self.name}, row{plural} {listing(numbers.tolist())} (counted from 0)"


@dataclass(frozen=True, eq=False)
class Descriptors:
    """Build one with `from_arrays` or `read_descriptors`. Identities are kept as numbers only."""

    values: np.ndarray
    """float32 (rows, width)."""
    identity: np.ndarray
    """int (rows,)."""
    group: np.ndarray
    """int (rows,). The place in `groups`, or UNLABELLED."""
    groups: tuple[str, ...]
    fitted: np.ndarray
    """bool (rows,). Rows on which a transform that made these values was fitted."""
    attribute: str = "gender"
    notes: tuple[str, ...] = ()
    """What reading merged, filled in or did not use."""

    @classmethod
    def from_arrays(
        cls,
        values: ArrayLike,
        identity: ArrayLike,
        labels: ArrayLike,
        *,
        attribute: str = "gender",
        names: Mapping[str, str] | None = None,
        fitted: ArrayLike | None = None,
        origin: RowLocation | None = None,
    ) -> "Descriptors":
        """Check the arrays. `names` renames labels, such as {"0": "female", "1": "male"}."""
        origin = origin or RowLocation()
        table = check_values(values, origin)
        people = text_column(identity, "identity", len(table), origin)
        if (blank := np.flatnonzero(people == "")).size:
            raise InputError(f"{origin.at(blank)}: the identity is empty. Fill it in, or remove the row.")
        ids, owner = np.unique(people, return_inverse=True)
        if len(ids) < 2:
            raise InputError(
                f"{origin.name}: every row has the same identity. An audit compares people, so add others."
            )
        text = text_column(labels, attribute, len(table), origin)
        groups, group, notes = _groups(text, attribute, names or {}, origin)
        label = np.full(len(ids), UNLABELLED)
        np.maximum.at(label, owner, group)
        if (clash := np.flatnonzero((group != UNLABELLED) & (group != label[owner]))).size:
            who = owner[clash[0]]
            rows = np.sort([clash[0], np.flatnonzero((owner == who) & (group == label[who]))[0]])
            raise InputError(
                f"{origin.at(rows)}: identity {str(ids[who])!r} has two values of {attribute}, "
                f"{' and '.join(repr(str(text[row])) for row in rows)}. Give each identity one "
                f"(identities affected: {len(np.unique(owner[clash]))})."
            )
        if filled := int((group != label[owner]).sum()):
            notes.append(f"Rows without {attribute} that took it from their identity's other rows: {filled}.")
        if alike := len(ids) - len({name.casefold() for name in ids.tolist()}):
            notes.append(f"Identities that differ only in letter case, and count as other people: {alike}.")
        used = np.zeros(len(ids), bool)
        used[owner[read_marks(fitted, len(table), origin)]] = True
        return cls(table, owner, label[owner], groups, used[owner], attribute, tuple(notes))

    def __len__(self) -> int:
        return len(self.values)

    @property
    def identities(self) -> int:
        return len(np.unique(self.identity))

    @property
    def labels(self) -> dict[str, str]:
        """Each labelled identity's group, as the leakage measures take them."""
        pairs = zip(self.identity.tolist(), self.group.tolist(), strict=True)
        return {str(who): self.groups[group] for who, group in pairs if group != UNLABELLED}

    @property
    def digest(self) -> str:
        """SHA-256 of the content, whatever the file's format was."""
        digest = hashlib.sha256()
        for array in (self.values, self.identity.astype(np.int64), self.group.astype(np.int64)):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()

    def select(self, rows: np.ndarray) -> "Descriptors":
        """The rows where a mask is true."""
        if rows.all():
            return self
        parts = {name: getattr(self, name)[rows] for name in ("values", "identity", "group", "fitted")}
        return replace(self, **parts)

    def split(self, share: float, seed: int) -> np.ndarray:
        """A mask of all rows of `share` of each group's identities, and of at least one in each."""
        rng = np.random.default_rng(seed)
        chosen = []
        for group in range(len(self.groups)):
            members = rng.permutation(np.unique(self.identity[self.group == group]))
            chosen.append(members[: max(1, round(share * len(members)))])
        return np.isin(self.identity, np.concatenate(chosen))


def check_size(rows: int, width: int, name: str) -> None:
    if rows > MOST_ROWS or width > MOST_WIDTH or rows * width > MOST_VALUES:
        raise InputError(
            f"{name}: {rows:,} descriptors of {width:,} values pass the limits of {MOST_ROWS:,} rows, "
            f"{MOST_WIDTH:,} values a row and {MOST_VALUES:,} in all. Use a sample of the identities."
        )


def check_values(values: ArrayLike, origin: RowLocation) -> np.ndarray:
    """The descriptors as a finite float32 matrix."""
    try:
        table = np.asarray(values)
    except ValueError as error:
        raise InputError(f"{origin.name}: descriptors differ in length. Give all the same.") from error
    if table.ndim != 2 or table.dtype.kind not in "fiub" or table.shape[1] < 2 or not len(table):
        raise InputError(
            f"{origin.name}: descriptors must be numbers, one row an image and at least two values a row, "
            f"but have shape {table.shape} and type {table.dtype}."
        )
    check_size(len(table), table.shape[1], origin.name)
    reach = np.maximum(table.max(axis=1).astype(float), -table.min(axis=1).astype(float))
    for bad, problem in (
        (~np.isfinite(reach), "is empty or holds NaN or infinity"),
        (reach > LARGEST_VALUE, f"holds a value beyond {LARGEST_VALUE:g}"),
        (reach < 1 / LARGEST_VALUE, "is all zeros, as when no face was found"),
    ):
        if bad.any():
            raise InputError(
                f"{origin.at(np.flatnonzero(bad))}: the descriptor {problem}. Compute it again, or remove it."
            )
    return np.ascontiguousarray(table, np.float32)


def read_marks(fitted: ArrayLike | None, rows: int, origin: RowLocation) -> np.ndarray:
    """bool (rows,). The rows that are marked as fitted, whether by booleans, numbers or text."""
    if fitted is None:
        return np.zeros(rows, bool)
    return np.isin(text_column(fitted, "fitted", rows, origin), ("True", "1"))


def text_column(values: ArrayLike, name: str, rows: int, origin: RowLocation) -> np.ndarray:
    """One text a row. Missing values are empty, and whole numbers have no decimals."""
    array = values if isinstance(values, np.ndarray) else np.asarray(values, object)
    if array.shape not in ((rows,), (rows, 1)):
        raise InputError(
            f"{origin.name}: there are {rows:,} descriptors, but {name} has shape {array.shape}. "
            "The arrays must have the same length, with one value for each descriptor."
        )
    cells = (unicodedata.normalize("NFC", to_text(value)) for value in array.ravel().tolist())
    return np.array([" ".join(cell.split()) for cell in cells])


def _groups(
    text: np.ndarray, attribute: str, names: Mapping[str, str], origin: RowLocation
) -> tuple[tuple[str, ...], np.ndarray, list[str]]:
    """The groups' names, each row's place among them, and notes on spellings."""
    spellings, spelling = np.unique(text, return_inverse=True)
    codes = to_numbers(pd.Series(spellings, dtype=str)).tolist()
    plain = [
        to_text(code) if code.is_integer() else str(word) for word, code in zip(spellings, codes, strict=True)
    ]
    renames = {code.casefold(): name for code, name in names.items()}
    if unknown := sorted(renames.keys() - {word.casefold() for word in plain}):
        raise InputError(
            f"{origin.name}: --groups names {listing(unknown)}, but {attribute} holds {listing(plain)}."
        )
    named = [renames.get(word.casefold(), word) for word in plain]
    meaning = merge_spellings((named[index] for index in spelling), attribute)
    groups = tuple(sorted({group for group in meaning.values() if group is not None}))
    if len(groups) < 2:
        found = f"only one group, {groups[0]!r}" if groups else "no label"
        raise InputError(f"{origin.name}: {attribute} has {found}. An audit needs two or more groups.")
    if len(groups) > MOST_GROUPS:
        raise InputError(
            f"{origin.name}: {attribute} has {len(groups):,} values; the limit is {MOST_GROUPS} groups. "
            "Merge some, or choose another column with --attribute."
        )
    places = {group: place for place, group in enumerate(groups)}
    group = np.array([places.get(meaning[word] or "", UNLABELLED) for word in named])[spelling]
    notes = [f"Read as {name}: {listing(words)}." for name, words in merged(meaning).items()]
    return groups, group, notes
