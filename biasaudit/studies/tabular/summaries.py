"""Rows of statistics, such as Mean and SD, that people add to a table of ratings."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from biasaudit.core.errors import counted, listing
from biasaudit.core.progress import log
from biasaudit.core.tables import to_numbers
from biasaudit.studies.design import fold
from biasaudit.studies.remarks import place
from biasaudit.studies.tabular.sheet import Sheet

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
