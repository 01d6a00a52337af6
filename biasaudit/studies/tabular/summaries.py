"""Rows that hold no ratings: those marked as practice, as a check or as excluded, and added statistics."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from biasaudit.core.errors import counted, listing
from biasaudit.core.progress import log
from biasaudit.core.tables import key, to_numbers
from biasaudit.studies.design import fold
from biasaudit.studies.remarks import place
from biasaudit.studies.tabular.sheet import Sheet
from biasaudit.studies.tabular.words import PRACTICE, spaced

MARK = re.compile(rf"(?:is )?(?:{PRACTICE}|attention|catch|excluded?|rejected)(?: check| trials?)?")
YES, NO = {"true", "yes", "1"}, {"false", "no", "0"}
MOST_VALUES = 12
SUMMARY = re.compile(
    r"(?:grand|overall|sub)?(?:mean|average|avg|median|total|sum)s?|count|variance|minimum|maximum|moyenne|"
    r"std|(?:std?|standard)(?:dev[sp]?|deviation|err|error)|écarttype|95ci|ci95"
)
"""Names, without spaces and punctuation, that no participant has."""
STATISTICS: dict[str, Callable[[pd.Series], list[float]]] = {
    "n": lambda scores: [scores.count()],
    "m": lambda scores: [scores.mean()],
    "mdn": lambda scores: [scores.median()],
    "min": lambda scores: [scores.min()],
    "max": lambda scores: [scores.max()],
    "sd": lambda scores: [scores.std(), scores.std(ddof=0)],
    "var": lambda scores: [scores.var(), scores.var(ddof=0)],
    **dict.fromkeys(("se", "sem"), lambda scores: [scores.sem(), scores.sem(ddof=0)]),
}
"""Names that may also be a participant's, with the values that they have as a statistic."""


def without_skipped(sheet: Sheet) -> Sheet:
    """The rows that the design does not leave out. Others that look as if it should are asked about."""
    skipped = dict(sheet.design.skip_rows)
    for column in sheet.free():
        name, values = sheet.names[column], sheet.values(column)
        if column in map(key, skipped) or len(values) > MOST_VALUES:
            continue
        flag = MARK.fullmatch(spaced(sheet.label(column))) and set(map(fold, values)) <= YES | NO
        marks = [value for value in values if (fold(value) in YES if flag else MARK.fullmatch(spaced(value)))]
        if 0 < sheet.cells[column].isin(marks).mean() < 1:
            why = f"the column {name!r} seems to mark rows to leave out. [] keeps them."
            sheet.ask(name, why, marks, section="skip_rows")
            skipped[name] = tuple(marks)
    for name, unwanted in skipped.items():
        rows = sheet.cells[sheet.column(name)].map(fold).isin(list(map(fold, unwanted)))
        sheet = sheet.without(rows, "row", f"the design skips them by the column {name!r}")
    return sheet


def without_summaries(sheet: Sheet) -> Sheet:
    """The table without summary rows.

    A name such as Max is one if it holds that statistic, or follows a summary at the foot of the table.
    """
    ids = sheet.cells[sheet.roles["participant"]]
    names = _bare(ids)
    summary = names.isin([name for name in names.unique() if SUMMARY.fullmatch(name)])
    named = summary | names.isin(STATISTICS)
    foot = named[::-1].cummin()[::-1]
    summary |= (summary & foot).cummax()
    for name in names[named & ~summary].unique():
        own = (names == name) & ~summary
        if any(_holds(sheet, name, own, others) for others in (~named, ~summary & ~own)):
            summary |= own
        else:
            log.info(
                "%s: %r is taken as a participant. If it is a statistic, delete its rows.",
                *(place(sheet.path, own.idxmax()), ids[own].iloc[0]),
            )
    if (foot & ~summary).any() and not named.all():
        sheet.inquiry.warn(
            "possible-summary",
            "The last participant of a table has the name of a statistic, but not its values, and stayed in.",
            "A summary row would distort the means and the tests.",
            "If it is one, delete it.",
        )
    if summary.any():
        sheet.inquiry.note(
            f"Left out {counted(summary.sum(), 'summary row')}: {listing(list(ids[summary].unique()), 20)}."
        )
    return sheet.rows(~summary)


def without_foot(sheet: Sheet) -> Sheet:
    """The table without the summary rows at its foot, where no column of participants can name them."""
    labels = sheet.cells.iloc[:, 0]
    names = _bare(labels)
    foot = (names.str.fullmatch(SUMMARY.pattern) | names.isin(STATISTICS))[::-1].cummin()[::-1]
    foot &= ~names.duplicated(keep=False)
    if not foot.any():
        return sheet
    return sheet.without(foot, "summary row", listing(list(labels[foot]), 20))


def _bare(names: pd.Series) -> pd.Series:
    return names.map({name: re.sub(r"[\W_]", "", fold(name)) for name in names.unique()})


def _holds(sheet: Sheet, statistic: str, own: pd.Series, rest: pd.Series) -> bool:
    """Whether every number in the `own` rows is, as rounded, the statistic of the rest for its stimulus."""
    rows, others = sheet.cells[own], sheet.cells[rest]
    stimulus = sheet.columns_of("criterion", "scene", "condition")
    columns = sheet.columns_of("score") or rows.columns.difference(list(sheet.roles.values()))
    compared = False
    for _, row in rows.iterrows():
        given = [column for column in stimulus if row[column]]
        peers = others[(others[given] == row[given]).all(axis=1)]
        for column, value in zip(columns, to_numbers(row[columns]), strict=True):
            if np.isfinite(value):
                decimals = len(row[column].replace(",", ".").partition(".")[2])
                expected = STATISTICS[statistic](pd.Series(to_numbers(peers[column])))
                if not np.isclose(expected, value, atol=0.5 * 0.1 ** max(decimals, 1)).any():
                    return False
                compared = True
    return compared
