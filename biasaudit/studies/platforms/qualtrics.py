"""Qualtrics, with values or labels, and with or without the rows of question text and ImportId."""

import re
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from biasaudit.core.errors import InputError, listing
from biasaudit.core.tables import to_numbers
from biasaudit.studies.platforms.survey import as_survey
from biasaudit.studies.starter import Inquiry
from biasaudit.studies.tabular.answers import absent
from biasaudit.studies.tabular.sheet import Sheet

MARKS = (
    *("startdate", "enddate", "status", "ipaddress", "progress", "duration_(in_seconds)", "finished"),
    *("recordeddate", "responseid", "locationlatitude", "locationlongitude", "distributionchannel"),
    *("userlanguage", "externalreference", "locationaccuracy"),
)
TIMER = re.compile(r".*_(?:first_click|last_click|page_submit|click_count|nps_group)")
METADATA = re.compile(
    r"recipient\w+|q_(?:recaptcha|relevantid|ballot|url|total|duplicate|terminate|datapolicy|straight)\w*|"
    rf"(?:study|session)_id|{TIMER.pattern}"
)
"""The tags, beside the marks, that Qualtrics itself gives: fraud scores and timers."""
NO_RATING = re.compile(r'(?i)_(?:TEXT|DO|BROWSER|VERSION|OS|RESOLUTION)"')
"""How the ImportId of free text, of a display order and of a fact about the browser ends."""
UNASKED = re.compile(r"SC\d+|(?!FL_).*_DO|.*_DO_.*")
"""The tags of a quiz score and of a display order, for an export without the row of ImportId."""
LARGEST_CODE = 40
FEWEST_MISSED = 5
"""A gap between codes is no accident if its neighbors would have put this many answers in it."""
CODE = re.compile(r"(?:\d+_)?Q(?:ID)?[\d._#]+", re.IGNORECASE)
"""A tag that Qualtrics gave."""
NO_RESPONSES = re.compile(r"1|2|8|9|12|17|40|256|.*(?:preview|test|spam|synthetic).*")
"""The codes and labels of Status that mark previews, tests, spam and generated responses."""


def recognizes(sheet: Sheet) -> bool:
    fields = _fields(sheet)
    return len(fields) >= 3 and ("responseid" in fields or "recordeddate" in fields)


def read(sheet: Sheet) -> Sheet:
    fields = _fields(sheet)
    metadata = {*fields.values(), *filter(METADATA.fullmatch, sheet.names)}
    marks = sheet.cells[list(fields.values())]
    import_ids = marks.iloc[:, 0].str.contains("ImportId", case=False)
    worded = marks.apply(lambda cells: (cells != "") & ~cells.str.contains(r"\d|^R_"))
    texts = ~import_ids & (worded.mean(axis=1) > 0.75)
    if import_ids.any():  # A column whose id has no QID is embedded data.
        said_of = sheet.cells[import_ids].iloc[0]
        metadata -= {c for c in metadata if "QID" in said_of[c].upper() and not TIMER.fullmatch(c)}
        questions = [c for c in sheet.names if c not in metadata and "QID" in said_of[c].upper()]
        unrated = {column for column in questions if NO_RATING.search(said_of[column])}
    else:
        questions = [column for column in sheet.names if column not in metadata]
        unrated = {column for column in questions if UNASKED.fullmatch(sheet.names[column])}
    questions = [column for column in questions if column not in unrated]
    row = sheet.cells[texts].iloc[0] if texts.any() else sheet.names
    wording, titles = _questions(sheet, {column: row[column] for column in questions})
    sheet = replace(sheet.rows(~import_ids & ~texts), titles=titles)
    if sheet.cells.empty:
        raise InputError(f"There are no ratings below the header of {sheet.path}.")

    def said(column: str) -> pd.Series:
        return (
            sheet.cells.get(fields.get(column, ""), pd.Series("", sheet.cells.index, str))
            .str.casefold()
            .str.removesuffix(".0")
        )

    trials = said("status").str.fullmatch(NO_RESPONSES.pattern) | said("distributionchannel").isin(
        ["preview", "test"]
    )
    sheet = sheet.without(trials, "response", "marked as preview, test or spam")
    ids = sheet.cells[fields["responseid"]] if "responseid" in fields else sheet.cells.agg(" ".join, axis=1)
    unfinished = said("finished").isin(["0", "false", "falsch", "faux", "falso"])
    return as_survey(sheet, "Qualtrics", metadata, ids, unfinished=unfinished, wording=wording)


def warn_of_skipped_codes(ratings: pd.DataFrame, inquiry: Inquiry) -> None:
    """Qualtrics numbers choices as they are added, so a scale that was edited may run 1, 2, 4, 5, 6."""
    coded = ratings[ratings["layout"] == "Qualtrics"]
    if coded.empty or inquiry.design.answers:
        return
    coded = coded.assign(score=to_numbers(coded["score"].mask(absent(coded["score"], inquiry.design), "")))
    for _, scores in (
        *coded.groupby("criterion")["score"],
        *coded.groupby(["criterion", "condition"])["score"],
    ):
        codes, times = np.unique(scores.dropna(), return_counts=True)
        if len(codes) < 3 or codes[-1] > LARGEST_CODE or (codes % 1).any() or np.diff(codes).min() > 1:
            continue
        if (np.sqrt(times[:-1] * times[1:]) * (np.diff(codes) - 1)).max() >= FEWEST_MISSED:
            inquiry.warn(
                "skipped-codes",
                f"The scores of a question skip a number: {listing([f'{code:g}' for code in codes], 12)}.",
                "Qualtrics keeps the codes of choices that were deleted or moved, so they may be no scale.",
                "Export labels instead of values, or give each code its score under [answers] in the design.",
            )
            return


def _fields(sheet: Sheet) -> dict[str, str]:
    """The column of each mark, be the header the row of tags or, as people leave it, the row of texts."""
    bare = {column.replace("_", "").replace("responsetype", "status"): column for column in sheet.names}
    return {mark: bare[mark.replace("_", "")] for mark in MARKS if mark.replace("_", "") in bare}


def _questions(sheet: Sheet, texts: dict[str, str]) -> tuple[dict[str, str], dict[str, str]]:
    """Each question's wording, and its title if it has one: a tag of the author's, or the item of a loop.

    A tag such as 3_Q5_2 is round 3 of a loop, and row 2 of a matrix. The text has a piece for each.
    """
    pieces = {
        c: re.split(r" - |(?<=\?)-", re.sub(r"(?<=\?)\s*\n(?:(?! - ).)*", "", text, flags=re.DOTALL))
        for c, text in texts.items()
    }
    loops = defaultdict(list)
    titles: dict[str, str] = {}
    for column in texts:
        if looped := re.fullmatch(r"\d+_(.+)", column):
            loops[looped[1]].append(column)
    for columns in loops.values():
        places = zip(*(pieces[column] for column in columns), strict=False)
        item = next((place for place, own in enumerate(places) if len(set(own)) > 1), None)
        if item is not None and len(pieces[columns[0]]) > 1:
            titles |= {column: pieces[column].pop(item) for column in columns}
    tags = {column: re.sub(r"_\d+$", "", sheet.names[column]) for column in texts}
    rows, wording = Counter(tags.values()), {}
    for column, tag in tags.items():
        *question, last = (" ".join(piece.split()) for piece in pieces[column])
        wording[column] = " - ".join([*question, last])
        if rows[tag] > 1 and question:
            wording[column] = f"{' - '.join(question)} [{re.sub(r'[][]', '', last)}]"
        elif rows[tag] > 1 and CODE.fullmatch(last):
            wording[column] = f"{tag} [{column.rpartition('_')[2]}]"
        if not CODE.fullmatch(tag) and texts[column] != sheet.names[column]:
            titles.setdefault(column, sheet.names[column] if rows[tag] > 1 and not question else tag)
    return wording, titles
