"""Rating files of any layout, as one table with a row per rating."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from biasaudit.core.errors import InputError, counted, listing
from biasaudit.core.groups import MISSING
from biasaudit.core.progress import log, steps
from biasaudit.core.tables import to_numbers
from biasaudit.studies.design import fold, suggest
from biasaudit.studies.platforms import MARKS, as_its_platform
from biasaudit.studies.platforms.qualtrics import warn_of_skipped_codes
from biasaudit.studies.platforms.webmushra import mend_resent
from biasaudit.studies.remarks import Remarks, place
from biasaudit.studies.starter import Inquiry
from biasaudit.studies.tabular.answers import to_scores
from biasaudit.studies.tabular.inventory import describe_columns
from biasaudit.studies.tabular.long import long_table
from biasaudit.studies.tabular.roles import known_keys
from biasaudit.studies.tabular.sheet import Sheet, read_sheet

SUFFIXES = (".csv", ".tsv", ".xlsx")
UNREAD = (".xls", ".ods", ".numbers")
MOST_RATINGS = 1_000_000
MOST_BYTES = 256 << 20


def find_files(paths: Sequence[Path]) -> list[Path]:
    """The given files, and the tables that lie directly in the given folders, each once."""
    if not paths:
        raise InputError("No ratings were given. Name a file or a folder of files.")
    files: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} is missing. Check the path.")
        found = _tables(path, "*") if path.is_dir() else [path]
        below = sorted({table.parent for table in _tables(path, "*/*")}) if path.is_dir() else []
        if workbooks := [book.name for book in sorted(path.glob("*")) if book.suffix.casefold() in UNREAD]:
            log.warning("Not read in %s: %s. Save ratings as xlsx or CSV.", path, listing(workbooks))
        if not found:
            hint = f"Name a folder in it: {listing(below)}." if below else "Name the folder of the results."
            raise InputError(f"{path} holds no rating files (.csv, .tsv or .xlsx). {hint}")
        if unread := [folder for folder in below if folder not in paths]:
            log.info("Folders inside %s are not read unless you name them: %s.", path, listing(unread))
        files |= {file.resolve(): file for file in found}
    if sum(file.stat().st_size for file in files) > MOST_BYTES:
        raise InputError(f"The rating files are larger than the limit of {MOST_BYTES >> 20} MB. Give fewer.")
    return list(files.values())


def read_ratings(
    sources: Sequence[Path] | pd.DataFrame, inquiry: Inquiry
) -> tuple[pd.DataFrame, tuple[float, float] | None]:
    """The long table of all sources, with `score` and `seconds` as numbers, and the platform's scale.

    No other answer of a participant is read.
    """
    frames, scales, total = [], set(), 0
    for sheet in _sheets(sources, inquiry):
        frames.append(long_table(sheet))
        scales.add(sheet.scale)
        if (total := total + len(frames[-1])) > MOST_RATINGS:
            raise InputError(f"There are more ratings than the limit of {MOST_RATINGS:,}. Give fewer.")
    ratings = pd.concat(frames, ignore_index=True)
    layouts = sorted(set(ratings["layout"].unique()))
    if ratings["kind"].nunique() > 1 or sum(layout.startswith("webMUSHRA") for layout in layouts) > 1:
        raise InputError(
            f"The files hold different kinds of answer ({listing(layouts)}). Give one at a time."
        )
    read = "a DataFrame" if isinstance(sources, pd.DataFrame) else counted(len(frames), "file")
    inquiry.notes.insert(0, f"Read {read} in the layout of {' and '.join(layouts)}.")
    if (tests := len(set(map(fold, ratings["test"].unique())))) > 1:
        inquiry.warn(
            "several-tests",
            f"The files come from {tests} tests (session_test_id), and were analyzed as one study.",
            "A pilot or another study may be among them.",
            "Name only the files of one study.",
        )
    warn_of_skipped_codes(ratings, inquiry)
    ratings["score"] = to_scores(ratings, inquiry)
    milliseconds = ratings.pop("time").str.replace(r"[,.'\s\xa0](?=\d{3}(?:\D|$))", "", regex=True)
    ratings["seconds"] = to_numbers(milliseconds) / 1000
    return _named(ratings, inquiry), None if None in scales else max(filter(None, scales))


def _tables(folder: Path, pattern: str) -> list[Path]:
    return [
        path
        for path in sorted(folder.glob(pattern))
        if path.suffix.casefold() in SUFFIXES and not path.name.startswith((".", "~$")) and path.is_file()
    ]


def _sheets(sources: Sequence[Path] | pd.DataFrame, inquiry: Inquiry) -> list[Sheet]:
    """The tables that have rows, as their platforms' readers see them."""
    chosen = inquiry.design.columns
    given: Sequence[Path | pd.DataFrame] = [sources] if isinstance(sources, pd.DataFrame) else sources
    known = known_keys(chosen) | MARKS
    found = [
        read_sheet(each, known, mend_resent, inquiry) for each in steps(given, "Reading ratings", len(given))
    ]
    if not (sheets := [sheet for sheet in found if not sheet.cells.empty]):
        raise InputError(f"There are no ratings below the header of {listing([s.path for s in found])}.")
    if empty := [sheet.path for sheet in found if sheet.cells.empty]:
        log.info("These have a header and no rows: %s.", listing(empty))
        inquiry.note(f"{counted(len(empty), 'file')} had a header and no rows.")
    sheets = [as_its_platform(replace(sheet, describe=describe_columns)) for sheet in _with_varying(sheets)]
    names = {name for sheet in sheets for name in sheet.names.values()}
    for name in (*chosen.ratings, *chosen.ignore):
        if not any(sheet.listed([name]) for sheet in sheets):
            raise InputError(f"{sheets[0].path} has no column {name!r}. {suggest(name, names)}")
    return sheets


def _with_varying(sheets: list[Sheet]) -> list[Sheet]:
    different = pd.DataFrame([sheet.cells.iloc[0] for sheet in sheets]).nunique() > 1
    return [replace(sheet, varying=set(different.index[different])) for sheet in sheets]


def _named(ratings: pd.DataFrame, remarks: Remarks) -> pd.DataFrame:
    """The rows that say who rated what. One that holds a score must, wherever its file's other rows do."""
    blank = ratings[["participant", "condition", "scene", "criterion"]] == ""
    blank &= ~blank.groupby(ratings["file"]).transform("all")
    blank.loc[ratings["condition"].str.contains("attn_check", case=False)] = False
    blank["participant"] = ratings["participant"].str.casefold().isin(MISSING)
    if (lost := blank.any(axis=1) & ratings["score"].notna()).any():
        role, row = (
            blank[lost].iloc[0].idxmax().replace("participant", "participant id"),
            ratings[lost].iloc[0],
        )
        raise InputError(
            f"{place(row['file'], row['line'])}: a score has no {role} "
            f"({counted(lost.sum(), 'such row')}). Fill it in on every row, or delete the row."
        )
    if (empty := blank.any(axis=1)).any():
        remarks.note("Left out rows that name no stimulus or participant and hold no score.")
    return ratings[~empty]
