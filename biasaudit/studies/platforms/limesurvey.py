"""LimeSurvey, with question codes, headings in any language or both, and answer codes or full answers."""

import re
from dataclasses import replace

from biasaudit.studies.platforms.survey import as_survey
from biasaudit.studies.tabular.sheet import Sheet

HEADINGS = {
    "response_id": "id",
    "date_submitted": "submitdate",
    "last_page": "lastpage",
    "start_language": "startlanguage",
    "seed": "seed",
    "access_code": "token",
    "date_started": "startdate",
    "date_last_action": "datestamp",
    "ip_address": "ipaddr",
    "referrer_url": "refurl",
    "total_time": "interviewtime",
}
MARKS = ("submitdate", "lastpage", "startlanguage", "date_submitted", "last_page", "start_language")
OTHER = re.compile(
    r"(?:group|question)_time:.*|grouptime\d+|.*\[(?:other|comment)\]|firstname|lastname|email"
)
ANSWER_CODE = r"^(?:AO|A|L)0*(\d+)$"
FIRST_COLUMNS = {
    "id": r"\d+(?:[.,]0)?",
    "submitdate": r"(?:.*\d.*)?",
    "lastpage": r"-?\d*(?:[.,]0)?",
    "startlanguage": r"(?i)[a-z]{2,3}(?:-[\w-]+)?",
    "seed": r"\d[\d.,E+ ]{4,}",
}
"""What the first columns hold. LimeSurvey translates their headings, and keeps their order."""


def recognizes(sheet: Sheet) -> bool:
    return len({"submitdate", "lastpage", "startlanguage"} & set(_fields(sheet))) >= 2


def read(sheet: Sheet) -> Sheet:
    fields = _fields(sheet)
    columns = list(sheet.names)
    timings = columns[columns.index(fields["interviewtime"]) :] if "interviewtime" in fields else []
    metadata = {*fields.values(), *timings, *filter(OTHER.fullmatch, columns)}
    labels = {c: re.sub(r"^\w+(?:\[\w+\])?\. (?=.)", "", name) for c, name in sheet.names.items()}
    coded = [
        column
        for column in columns
        if column not in metadata and any(re.match(ANSWER_CODE, value) for value in sheet.values(column))
    ]
    if coded and not sheet.design.answers:
        numbers = {
            column: sheet.cells[column].str.replace(ANSWER_CODE, r"\1", regex=True) for column in coded
        }
        sheet = replace(sheet, cells=sheet.cells.assign(**numbers))
        sheet.inquiry.warn(
            "answer-codes",
            "Answer codes such as A1 and AO01 were scored by their number.",
            "That is wrong if the codes do not follow the scale, or one means no answer.",
            "Check them in the survey, and give other scores under [answers] in a design file.",
        )
    ids = sheet.cells[fields["id"]] if "id" in fields else sheet.cells.agg(" ".join, axis=1)
    unfinished = sheet.cells[fields["submitdate"]] == "" if "submitdate" in fields else None
    return as_survey(replace(sheet, labels=labels), "LimeSurvey", metadata, ids, unfinished=unfinished)


def _fields(sheet: Sheet) -> dict[str, str]:
    """The column of each of LimeSurvey's own fields, by its heading or else by its place and content."""
    first = dict(zip(FIRST_COLUMNS, sheet.names, strict=False))
    fits = (sheet.cells[c].str.fullmatch(FIRST_COLUMNS[field]).mean() > 0.75 for field, c in first.items())
    placed = len(sheet.names) > len(FIRST_COLUMNS) and all(fits) and sheet.values(first["submitdate"])
    named = {_code(column): column for column in sheet.names if _code(column) in HEADINGS.values()}
    return first | named if placed and sheet.cells[first["id"]].is_unique and len(named) < 3 else named


def _code(column: str) -> str:
    """The field that a heading such as "Date submitted" or "submitdate. Date submitted" names."""
    return HEADINGS.get(column, column.partition("._")[0])
