"""Qualtrics, with values or labels, and with or without the rows of question text and ImportId."""

import re
from collections import Counter, defaultdict
from dataclasses import replace

import pandas as pd

from biasaudit.core.errors import InputError
from biasaudit.studies.platforms.survey import as_survey
from biasaudit.studies.tabular.sheet import Sheet

MARKS = (
    *("startdate", "enddate", "status", "ipaddress", "progress", "duration_(in_seconds)", "finished"),
    *("recordeddate", "responseid", "locationlatitude", "locationlongitude", "distributionchannel"),
    *("userlanguage", "externalreference", "locationaccuracy"),
)
METADATA = re.compile(
    r"recipient\w+|q_(?:recaptcha|relevantid|ballot|url|total|duplicate|terminate|datapolicy|straight)\w*|sc\d+|"
    r"(?:study|session)_id|.*_(?:first_click|last_click|page_submit|click_count|text|nps_group)|.*_do_.*|"
    r"(?!fl_).*_do|"
    r".*_(?:browser|version|operating_system|resolution)"
)
"""Beside the marks: fraud scores, timers, free text, display order and the browser."""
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
    questions = [column for column in sheet.names if column not in metadata]
    if import_ids.any():  # The other columns are embedded data.
        questions = [
            column for column in questions if "QID" in sheet.cells[column][import_ids].iloc[0].upper()
        ]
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
            titles.setdefault(column, tag if rows[tag] > 1 and question else sheet.names[column])
    return wording, titles
