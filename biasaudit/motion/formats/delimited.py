"""Tables of text: OpenFace 2 and 3, py-feat, Live Link Face, Audio2Face, Rhubarb's cues, and any other."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from pathlib import Path

import numpy as np

from biasaudit.core import tables
from biasaudit.core.errors import InputError, listing
from biasaudit.motion.columns import NOT_A_NUMBER, Header, number, read_columns
from biasaudit.motion.layout_files import Declared
from biasaudit.motion.left_out import is_pyfeat, not_behavior
from biasaudit.motion.rows import BARE, MESH_REMEDY, MOST_CHANNELS, Group, RawRows, summarized
from biasaudit.motion.timing import CLOCK_KEYS, TIME_KEYS
from biasaudit.motion.vocabulary import KNOWN, PYFEAT, known_channels, plain

OPENFACE_3_UNITS = ("AU01", "AU02", "AU04", "AU06", "AU09", "AU12", "AU25", "AU26")
_HEADER_KEYS = frozenset({*map(tables.key, KNOWN.names), *CLOCK_KEYS, "face_id", "frame_index", "start"})
_CUE = re.compile(r'\s*"?(\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?)"?[\s,;|]+"?([A-Za-z])"?[\s,;|]*')
_ROWS_SAMPLED = 30
_START_BYTES = 1 << 18
_SURE_HEADER = 3
"""A first line with this many known names is the header, so that the other lines need no search."""


def read_table(path: Path, declared: Declared) -> RawRows:
    """A table with a header, an array of numbers with none, or Rhubarb's TSV."""
    start = tables.read_text(path, _START_BYTES)
    lines = [line for line in start.splitlines()[:_ROWS_SAMPLED] if line.strip(" \t,;|")]
    if not lines:
        raise InputError(f"{path} is empty. Write it again.")
    known_keys = _HEADER_KEYS.union(map(tables.key, declared.columns))
    first_line = _sure_header(lines[0], known_keys) if start.startswith(lines[0]) else None
    separator, (line, names) = first_line or tables.find_header(path, start, known_keys)
    if not first_line and known_keys.isdisjoint(map(tables.key, names)):
        if 2 * sum(bool(_CUE.fullmatch(each)) for each in lines) > len(lines):
            return _rhubarb(path)
        # With no name to go by, the header is what stands above the numbers.
        if numbers_at := _first_numbers(lines):
            first, between = numbers_at
            above = [cell.strip(' "') for cell in lines[first - 1].split(between)] if first else []
            if sum(map(bool, above[1:])) + bool(above) < len(lines[first].rstrip(",;\t").split(between)):
                return _without_header(path, first, between)
            separator, (line, names) = tables.find_header(path, start, {*map(tables.key, above)} - {""})
        if any(re.fullmatch(r"-?\d+[.,]\d+", name) for name in names):
            raise InputError(
                f"{path}, line {line}: {listing(names)} is neither a header nor a row of numbers. Mend it."
            )
    rows = _with_header(Header(path, separator, line, names), start, declared)
    if units := rows.find("actionunits"):
        return _openface_3(rows, units)
    return with_pyfeat(rows, names)


@lru_cache(maxsize=8)
def _sure_header(line: str, known: frozenset[str]) -> tuple[str, tables.Row] | None:
    for separator in tables.SEPARATORS:
        names = [name.strip() for name in line.split(separator)]
        if len(known.intersection(map(tables.key, names))) >= _SURE_HEADER and '"' not in line:
            return separator, (1, names)
    return None


def _with_header(header: Header, start: str, declared: Declared) -> RawRows:
    path, names = header.path, header.names
    reasons = not_behavior(names, declared)
    wanted = [place for place, name in enumerate(names) if name not in reasons]
    if len(wanted) > MOST_CHANNELS:
        raise InputError(
            f"{path} has {len(wanted)} columns, past the limit of {MOST_CHANNELS}. {MESH_REMEDY}"
        )
    # Letter case and underscores can tell a rig's channels apart, but not two columns of the clock.
    counts = Counter(plain(names[at]) if plain(names[at]) in CLOCK_KEYS else names[at] for at in wanted)
    if twice := [name for name, count in counts.items() if count > 1]:
        raise InputError(f"{path}, line {header.line}: more than one column is {listing(twice)}. Rename one.")
    known = known_channels([names[place] for place in wanted])
    text = _text_columns(header.rows(start), [place for place in wanted if names[place] not in known])
    text += [place for place in wanted if plain(names[place]) == "actionunits" and place not in text]
    columns = read_columns(header, [place for place in wanted if place not in text], text)
    if not all(map(len, columns.values())):
        raise InputError(f"{path} has a header and no frames. Write it again.")
    return RawRows(
        str(path), {names[place]: columns[place] for place in wanted}, left_out=summarized(reasons)
    )


def _text_columns(rows: Iterable[tables.Row], places: list[int]) -> list[int]:
    """Those that have words and no number in the first rows."""
    filled = set()
    for _, cells in islice(rows, _ROWS_SAMPLED):
        filled |= {place for place in places if cells[place].casefold() not in NOT_A_NUMBER}
        places = [
            place
            for place in places
            if cells[place].casefold() in NOT_A_NUMBER or number(cells[place]) is None
        ]
        if not places:
            break
    return [place for place in places if place in filled]


def with_pyfeat(rows: RawRows, names: Sequence[str]) -> RawRows:
    """The rows of a table with these `names`, with groups for py-feat's columns if it is py-feat's.

    The head's angles are degrees up to version 0.6 and radians in version 2, which its other columns show.
    """
    if not is_pyfeat(names):
        return rows
    version_2 = not {"gazepitch", "meshx0", "valence", "jawopen", "happy"}.isdisjoint(map(plain, names))
    groups = [Group((name,), (each,)) for name, each in known_channels(rows.fields, pyfeat=True).items()]
    for axis in ("Pitch", "Roll", "Yaw"):
        if name := rows.find(axis.casefold()):
            groups.append(Group((name,), (KNOWN[f"head{axis}"],), radians=1 if version_2 else math.pi / 180))
    return replace(rows, groups=tuple(groups))


def _openface_3(rows: RawRows, name: str) -> RawRows:
    """Its AUs are a list in one cell, and its `timestamp` is the time of day while it ran."""
    units = np.full((len(rows.fields[name]), len(OPENFACE_3_UNITS)), np.nan)
    for row, cell in enumerate(rows.fields[name].tolist()):
        try:
            if cell.casefold() not in NOT_A_NUMBER:
                units[row] = np.reshape(json.loads(cell), len(OPENFACE_3_UNITS))
        except (ValueError, TypeError):
            raise InputError(
                f"{rows.subject}, row {row + 1} under the header: {name} is {cell[:80]!r}, not a list of "
                f"{len(OPENFACE_3_UNITS)} numbers. Give the file as OpenFace 3 wrote it."
            ) from None
    rows = rows.without({name: None, str(rows.find(*TIME_KEYS)): None})
    return replace(
        rows,
        fields={**rows.fields, **dict(zip(OPENFACE_3_UNITS, units.T, strict=True))},
        groups=tuple(Group((unit,), (PYFEAT[unit],)) for unit in OPENFACE_3_UNITS),
        layout_name="openface-3",
    )


def _rhubarb(path: Path) -> RawRows:
    """A start and a shape on each line. The last line only marks the end."""
    starts, shapes = [], []
    for place, line in enumerate(tables.read_text(path).splitlines(), start=1):
        if cue := _CUE.fullmatch(line):
            starts.append(float(cue[1].replace(",", ".")))
            shapes.append(cue[2])
        elif line.strip(" \t,;|"):
            raise InputError(
                f"{path}, line {place}: {line[:80]!r} is not a time and a shape, as in `0.27 C`."
            )
    fields = {"start": starts[:-1], "end": starts[1:], "value": shapes[:-1]}
    return RawRows(str(path), {name: np.array(values) for name, values in fields.items()})


def _first_numbers(lines: Sequence[str]) -> tuple[int, str | None] | None:
    """The first line that holds only numbers, and its separator. None stands for spaces."""
    for place, line in enumerate(lines):
        for separator in (";", "\t", "|", ",", None):
            cells = [cell for cell in line.split(separator) if cell.strip()]
            if (separator is None or separator in line) and None not in (
                number(cell.strip(' "')) for cell in cells
            ):
                return place, separator
    return None


def _without_header(path: Path, skipped: int, separator: str | None) -> RawRows:
    text = tables.read_text(path)
    text = text if separator == "," else text.replace(",", ".")
    lines = [line.rstrip(" \t,;|") for line in text.splitlines() if line.strip(" \t,;|")][skipped:]
    indexed = lines[0].startswith(",0,1")
    try:
        values = np.loadtxt(
            ["nan" + lines[0] if indexed else lines[0], *lines[1:]],
            delimiter=separator,
            ndmin=2,
            quotechar='"',
        )
    except ValueError as error:
        raise InputError(
            f"{path} is not a table of numbers ({str(error).partition(';')[0].rstrip('.')}). "
            "Give every row one number for each channel."
        ) from error
    values = values[:, int(indexed) :]
    numbered = indexed or (values.shape[1] > 2 and np.array_equal(values[0], np.arange(values.shape[1])))
    return RawRows(
        str(path), {BARE: values[int(numbered) :]}
    )  # pandas writes the columns' numbers as a header.
