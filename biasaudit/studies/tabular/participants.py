"""Who gave each row. A wrong answer here changes N, so none is offered without evidence."""

import numpy as np
import pandas as pd

from biasaudit.core.errors import counted
from biasaudit.studies.tabular.roles import STIMULI, has_vague_ids
from biasaudit.studies.tabular.sheet import Sheet
from biasaudit.studies.tabular.words import like_people, like_systems, spaced

FACTS = {"age", "gender", "sex", "group", "level", "time", "rating", "score", "file", "test"}
"""With one of these words, a column such as `listener_age` is about a participant, and no id."""
ADD_IDS = "Name the column that tells participants apart with --participant, or add one."


def find_ids(sheet: Sheet) -> None:
    """Give the role of participant to a column that is likely to hold ids, if there is one."""
    free = sheet.free()
    likely = [
        column
        for column in free
        if (like_people([sheet.label(column)]) and not FACTS & set(spaced(column).split()))
        or like_people(sheet.values(column)[:50]) == 1
    ]
    if len(likely) > 2 and any(sheet.holds_scores(column) for column in likely[1:]):
        return  # These are the participants' own columns.
    if not likely and "column_1" in free and sheet.cells["column_1"].is_unique != sheet.has(*STIMULI):
        likely = ["column_1"] if like_systems(sheet.values("column_1")) < 0.5 else []
    if likely:
        why = "no column's name says that it holds the participants (--participant)."
        sheet.propose("participant", max(likely, key=lambda column: len(sheet.values(column))), why, free)


def participants(sheet: Sheet, rated: list[str]) -> pd.Series:
    """An id for each row."""
    size, cells = sheet.chosen.rows_per_participant, sheet.cells
    stimuli = cells[sheet.columns_of(*STIMULI)]
    if ids := sheet.roles.get("participant"):
        doubtful = has_vague_ids(sheet) and not sheet.platform
        if not (doubtful and cells[ids].is_unique and stimuli.columns.size and len(cells) > 1):
            return cells[ids]
        if _one_row_each(sheet, stimuli):
            why = (
                "every row has its own id. If each row is another person, the design is "
                "between participants. If the ids only count rows, add a column of participants."
            )
            sheet.ask("participant", why, sheet.names[ids])
            return cells[ids]
        sheet.roles["row"] = sheet.roles.pop("participant")
        find_ids(sheet)
        if sheet.has("participant"):
            return cells[sheet.roles["participant"]]
    if size == 1 and "id" in sheet and cells["id"].is_unique:
        return cells["id"]
    if size is None:
        size = _likely_size(sheet, stimuli)
        why = f"{sheet.path} has no participant id, so its ratings cannot be paired. {ADD_IDS}"
        sheet.inquiry.ask("participant", why, None, sheet.written(sheet.free(rated)))
        if size is None:
            sheet.inquiry.stop()
        why = (
            f"Each run of {counted(size, 'row')} could be one participant, {len(cells) // size} in all. Keep "
            "this only if that many took part."
        )
        sheet.inquiry.ask("rows_per_participant", why, size)
    elif objection := _objection(sheet, stimuli, size):
        raise sheet.error(f"with {counted(size, 'row')} per participant, {objection}. {ADD_IDS}")
    sheet.inquiry.note(f"There is no participant id: each run of {counted(size, 'row')} is one participant.")
    runs = pd.Series(np.arange(len(cells)) // size, index=cells.index)
    return f"{sheet.path.resolve()} " + runs.astype(str)


def _one_row_each(sheet: Sheet, stimuli: pd.DataFrame) -> bool:
    """Whether nothing suggests that a person gave several rows."""
    if stimuli.columns.size > 1 or sheet.has("stimulus", "left"):
        return False
    if sheet.has("age") and _answer_runs(sheet).nunique() <= len(stimuli) / 2:
        return False
    in_turn = not _objection(sheet, stimuli, len(stimuli.drop_duplicates()))
    return "group" in stimuli.columns[0] or not in_turn


def _likely_size(sheet: Sheet, stimuli: pd.DataFrame) -> int | None:
    """The number of rows per participant that the participants' answers, or named scenes, point to."""
    sizes = []
    if sheet.has("age") and len(runs := _answer_runs(sheet).value_counts()) > 2:
        sizes.append(int(np.gcd.reduce(runs.to_numpy())))
    if not stimuli.columns.size:
        sizes.append(1)
    elif sheet.has("scene", "stimulus"):
        sizes.append(len(stimuli.drop_duplicates()))
    return next((n for n in sizes if n < len(stimuli) and not _objection(sheet, stimuli, n)), None)


def _answer_runs(sheet: Sheet) -> pd.Series:
    """A number that goes up wherever the participant's age or gender changes."""
    answers = sheet.cells[sheet.columns_of("age", "gender")]
    return (answers != answers.shift()).any(axis=1).cumsum()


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
        runs = _answer_runs(sheet).nunique()
        if not sheet.has("scene") and 1 < runs <= blocks.nunique() / 2:
            return "most neighbors would have the same age, so one person could be counted as several"
    return None
