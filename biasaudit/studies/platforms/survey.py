"""What survey tools share: a row is a response, and a column is a question or metadata."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace

import pandas as pd

from biasaudit.core.errors import counted
from biasaudit.core.groups import MISSING
from biasaudit.studies.tabular.roles import KEYS, called, may_be_rated
from biasaudit.studies.tabular.sheet import Sheet
from biasaudit.studies.words import are_systems, spaced

PEOPLE = [
    *(key for key in KEYS["participant"] if not key.startswith(("id", "response"))),
    "email_address",
    "username",
]
WHO = re.compile(
    r"\b(?:(?:nick|user)?name|e ?mail(?: address)?|id|pid|initials|pseudonym|code)$|^(?:participant|subject)$"
)


def as_survey(
    sheet: Sheet,
    platform: str,
    metadata: Collection[str],
    responses: pd.Series,
    *,
    unfinished: pd.Series | None = None,
    wording: Mapping[str, str] | None = None,
) -> Sheet:
    """Each of the `responses` is a participant, unless a column such as PROLIFIC_PID tells who gave it."""
    worded = replace(sheet, wording=wording)
    ids = [c for c in called(sheet, sheet.names, PEOPLE) if not may_be_rated(worded, c, "participant")]
    given = sheet.cells[ids[0]] if ids else responses
    known = ~given.str.casefold().isin(MISSING) & ~given.str.contains("{", regex=False)
    if not ids or given[known].nunique() <= known.sum() / 2:  # So few values need not be people.
        ids, given = [], responses
        _doubt_responses(worded)
    people = given.where(known, responses)
    if wording is None:
        wording = {column: sheet.label(column) for column in sheet.names if column not in metadata}
    sheet = replace(sheet, platform=platform, metadata={*metadata, *ids}, wording=wording, answers=wording)
    sheet = sheet.adding(participant=people)
    if unfinished is None or not unfinished.any():
        return sheet
    restarted = unfinished & people.isin(people[~unfinished])
    sheet = sheet.adding(fault=unfinished.map({True: "did not finish the survey", False: ""}))
    if left := int((unfinished & ~restarted).sum()):
        sheet.inquiry.tally(left, lambda n: f"Excluded {counted(n, 'unfinished response')}.")
    return sheet.without(restarted, "unfinished response", "the participant finished another")


def _doubt_responses(sheet: Sheet) -> None:
    """Ask if people seem to have filled in the form several times, such as once for each clip."""
    for column in () if sheet.chosen.participant else sheet.free():
        label = sheet.label(column)
        asks_who = WHO.search(spaced(label)) and not are_systems([label])
        asks_who = asks_who and not may_be_rated(sheet, column, "participant")
        if asks_who and (sheet.cells[column] != "").all() and sheet.recurs(column):
            seen = f"several responses have the same {sheet.names[column]!r}."
            sheet.ask(seen, "Name that column as `participant` or, if it is no id, `ignore` it.")
