"""Tables with several columns of ratings: which columns those are."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from biasaudit.core.errors import counted, listing
from biasaudit.core.progress import log
from biasaudit.core.tables import key, to_numbers
from biasaudit.studies.design import fold
from biasaudit.studies.tabular.headers import by_words, pattern_is_for_rows
from biasaudit.studies.tabular.roles import KEYS
from biasaudit.studies.tabular.sheet import UNNAMED, Sheet
from biasaudit.studies.tabular.summaries import SUMMARY
from biasaudit.studies.tabular.words import ABOUT_PEOPLE, like_background, like_systems, spaced

BACKGROUND = re.compile(
    rf"{ABOUT_PEOPLE}|\w+ age|age \w+|time|group|level|progress|finished|status|index|row|ip|sd|"
    + SUMMARY.pattern
)
"""A column of this name holds no ratings."""
SHORT_SCALE, LONG_SCALE = 10, 100


def answered_columns(sheet: Sheet) -> list[str]:
    """The columns that the design lists as ratings, else those that hold scores and are no background."""
    free = sheet.free()
    if listed := set(map(key, sheet.chosen.ratings)):
        return [column for column in free if key(sheet.names[column]) in listed]
    answered = [
        column
        for column in free
        if column not in KEYS["participant"]
        and (sheet.answers is None or column in sheet.answers)
        and sheet.holds_scores(column)
    ]
    rated = [c for c in answered if _is_named(sheet, c) or not _is_background(sheet, c)]
    return rated or answered[:1] * (len(answered) == 1)


def rating_columns(sheet: Sheet) -> list[str]:
    """The answered columns that nothing speaks against."""
    rated = answered_columns(sheet)
    patterned = sheet.chosen.pattern not in (None, "{criterion}")
    doubts: dict[str, str] = {}
    if not (
        sheet.chosen.ratings
        or (patterned and not pattern_is_for_rows(sheet))
        or by_words({column: sheet.title(column) for column in rated})
    ):
        doubts = {c: why for c, why in _odd_columns(sheet, rated).items() if not _is_named(sheet, c)}
    likely = [column for column in rated if column not in doubts] or rated
    reasons = list(dict.fromkeys(doubts.values()))[:3]
    if not rated:
        likely, reasons = _sharing_words(sheet), ["no column holds numbers or known answers (--score)"]
    if reasons:
        why = f"{'; '.join(reasons)}. List the columns of ratings."
        others = sheet.written(sheet.free(likely))
        sheet.ask("ratings", why, list(dict.fromkeys(sheet.written(likely))) or None, others)
    return likely or sheet.inquiry.stop()


def report_unused(sheet: Sheet, rated: Collection[str]) -> None:
    if unused := sheet.free(rated):
        log.info(
            "%s: these columns are not taken as ratings: %s.", sheet.path, listing(sheet.written(unused), 30)
        )
        sheet.inquiry.note(f"Not taken as ratings: {counted(len(unused), 'other column')}.")


def _is_named(sheet: Sheet, column: str) -> bool:
    return fold(sheet.label(column)) in map(fold, [*sheet.design.conditions, *sheet.design.criteria])


def _is_background(sheet: Sheet, column: str) -> bool:
    """Whether a column is about the participant or the stimulus: by its name, or as it never changes."""
    name = spaced(sheet.label(column))
    if column == "column_1" or BACKGROUND.fullmatch(name) or (name == "no" and sheet.cells[column].is_unique):
        return True
    if not sheet.has("participant") or like_systems([name]):
        return False
    units = [role for role in ("participant", "stimulus", "scene") if sheet.has(role)]
    return any(len(sheet.values(sheet.roles[u])) > 1 and sheet.is_fixed(column, u, rows=2) for u in units)


def _odd_columns(sheet: Sheet, columns: list[str]) -> dict[str, str]:
    """What speaks against a column's being ratings: its name, or a scale unlike the others'."""
    codes = to_numbers(pd.Series(sheet.design.missing, dtype=str))
    numbers = {column: to_numbers(sheet.cells[column]) for column in columns}
    given = {column: own[np.isfinite(own) & ~np.isin(own, codes)] for column, own in numbers.items()}
    tops = pd.Series({column: own.max() for column, own in given.items() if own.size}, dtype=float)
    doubts = {}
    for column in columns:
        name, own, others = sheet.title(column), given[column], tops.drop(column, errors="ignore")
        if UNNAMED.fullmatch(column):
            doubts[column] = f"{column} has no name"
        elif like_systems([name]):
            continue
        elif len(columns) > 1 and like_background([name]):
            doubts[column] = f"the column {name!r} sounds like no rating"
        elif own.size and others.size and _off_scale(own, others, sheet.design.scale):
            doubts[column] = (
                f"the column {name!r} runs from {own.min():.10g} to {own.max():.10g}, unlike the rest"
            )
    return doubts


def _off_scale(own: np.ndarray, tops: pd.Series, scale: tuple[float, float] | None) -> bool:
    """Whether scores lie above the scale that other columns reach the `tops` of, or are small codes on it."""
    own = own[own % 100 != 99]  # Codes for no answer are met later.
    tops = tops[(tops % 100 != 99) | (tops.min() > SHORT_SCALE)]
    if not own.size or tops.empty:
        return False
    usual = tops.quantile(0.5, interpolation="higher")
    if scale:
        ceiling = scale[1]
    elif usual > LONG_SCALE:
        ceiling = 10 * usual
    else:
        ceiling = SHORT_SCALE if len(tops) > 1 and usual <= SHORT_SCALE else LONG_SCALE
    small = set(own) <= set(range(1, 8)) or set(own) == {0, 1}
    return bool(np.median(own) > ceiling or (small and SHORT_SCALE < usual <= LONG_SCALE))


def _sharing_words(sheet: Sheet) -> list[str]:
    """Columns of text whose few answers recur in another column, as the words of a rating scale do."""
    words = {column: set(sheet.values(column)) for column in sheet.free() if len(sheet.values(column)) <= 11}
    return [c for c in words if any(len(words[c] & words[other]) > 1 for other in words if other != c)]
