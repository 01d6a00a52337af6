"""Who gave each row. A wrong answer here changes N, so it is never inferred from the order of the rows."""

import numpy as np
import pandas as pd

from biasaudit.core.errors import counted
from biasaudit.studies.tabular.roles import STIMULI, VAGUE
from biasaudit.studies.tabular.sheet import Fields, Sheet

ADD_IDS = "Name the column that tells participants apart as `participant` (--participant), or add one."


def doubt_row_ids(sheet: Sheet) -> None:
    """Take the role of participant from a column such as `id`, if it may only count the rows."""
    ids = sheet.roles.get("participant")
    vague = ids in VAGUE and not sheet.chosen.participant and not sheet.platform
    if vague and sheet.has(*STIMULI) and sheet.cells[ids].is_unique and len(sheet.cells) > 1:
        del sheet.roles["participant"]


def participants(sheet: Sheet, fields: Fields) -> pd.Series:
    """An id for each row."""
    size, cells = sheet.chosen.rows_per_participant, sheet.cells
    stimuli = cells[sheet.columns_of(*STIMULI)]
    if sheet.has("participant"):
        return cells[sheet.roles["participant"]]
    if size == 1 and "id" in sheet and cells["id"].is_unique:
        return cells["id"]
    if (
        size is None
        and sheet.chosen.pattern
        and stimuli.empty
        and any("scene" in own for own in fields.values())
    ):
        size = 1  # The columns cover every condition and scene, so a row is a whole session.
    if size is None:
        advice = f"{ADD_IDS} If each participant has a run of rows, give `rows_per_participant` instead."
        sheet.ask("there is no participant id, so the ratings cannot be paired.", advice)
    if objection := _objection(sheet, stimuli, size):
        raise sheet.error(f"with {counted(size, 'row')} per participant, {objection}. {ADD_IDS}")
    sheet.inquiry.note(f"There is no participant id: each run of {counted(size, 'row')} is one participant.")
    runs = pd.Series(np.arange(len(cells)) // size, index=cells.index)
    return f"{sheet.path.resolve()} " + runs.astype(str)


def _objection(sheet: Sheet, stimuli: pd.DataFrame, size: int) -> str | None:
    """Why runs of this many rows cannot each be one participant."""
    if len(stimuli) % size:
        return f"some would be left over, as {len(stimuli):,} is no multiple of {size}"
    if not stimuli.columns.size:
        return "a participant would rate each column several times" if size > 1 else None
    blocks = pd.Series(np.arange(len(stimuli)) // size, index=stimuli.index)
    again = stimuli.assign(**{"(block)": blocks}).duplicated()
    if sheet.has("scene") and again.any():
        return "one participant would rate the same stimulus twice"
    if (~again).groupby(blocks).sum().min() < len(stimuli.drop_duplicates()):
        return "not everyone would have rated every stimulus, and one person could be counted as several"
    if sheet.has("age"):
        if sheet.cells[sheet.roles["age"]].groupby(blocks).nunique().max() > 1:
            return "the age would change within a participant"
        answers = sheet.cells[sheet.columns_of("age", "gender")]
        if (
            not sheet.has("scene")
            and 1 < (answers != answers.shift()).any(axis=1).sum() <= blocks.nunique() / 2
        ):
            return "most neighbors would have the same age, so one person could be counted as several"
    return None
