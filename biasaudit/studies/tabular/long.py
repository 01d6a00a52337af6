"""The long table that every file becomes."""

from functools import partial

import numpy as np
import pandas as pd

from biasaudit.core.errors import counted, listing
from biasaudit.core.progress import log
from biasaudit.studies.design import fold
from biasaudit.studies.tabular import votes
from biasaudit.studies.tabular.doubts import doubt_other_columns, refuse_lists
from biasaudit.studies.tabular.inventory import describe_columns
from biasaudit.studies.tabular.participants import doubt_row_ids, participants
from biasaudit.studies.tabular.roles import CHOSEN, KEYS, called, find_named, with_given_roles
from biasaudit.studies.tabular.sheet import Fields, Sheet
from biasaudit.studies.tabular.stimuli import find_stimuli, name_stimuli
from biasaudit.studies.tabular.summaries import without_foot, without_summaries
from biasaudit.studies.tabular.surveys import survey_fields
from biasaudit.studies.tabular.wide import has_raters, header_fields
from biasaudit.studies.words import NO_CONDITION, is_quality

TEXT = (
    *("participant", "condition", "scene", "criterion", "speaker_gender", "stimulus"),
    *("score", "time", "test", "age", "gender", "participant_group", "fault"),
)
"""The long table's columns of text, "" where the file has none. `fault` is why a participant is excluded."""


def long_table(sheet: Sheet) -> pd.DataFrame:
    """A row per rating: the `TEXT` columns as written, `kind`, `wide`, `file`, `line` and `layout`."""
    sheet, fields = _understand(sheet)
    frame = pd.DataFrame(
        {role: sheet.cells[sheet.roles[role]] if role in sheet.roles else "" for role in TEXT},
        sheet.cells.index,
        dtype=str,
    ).assign(kind=sheet.kind)
    if not any("participant" in own for own in fields.values()):
        frame["participant"] = participants(sheet, fields)
    elif sheet.chosen.rows_per_participant:
        raise sheet.error("each column is a participant. Leave out --rows-per-participant.")
    doubt_other_columns(sheet, fields)
    if sheet.has("left"):
        frame = votes.sides(sheet, frame)
    frame = name_stimuli(sheet, frame, fields)
    if fields:
        frame = _melt(sheet, frame, fields)
    if (frame["condition"] == "").all():
        frame["condition"] = NO_CONDITION
    _report(sheet, fields)
    shape = "a table of votes" if sheet.has("left") else "a wide table" if fields else "a long table"
    frame = frame.drop(columns="stimulus").rename_axis("line").reset_index()
    return frame.assign(file=str(sheet.path), layout=sheet.platform or shape, wide=bool(fields))


def _understand(sheet: Sheet) -> tuple[Sheet, Fields]:
    """The rows of answers with their columns' roles and, in a wide table, what each rating stands for."""
    sheet = with_given_roles(sheet)
    votes.find_sides(sheet)
    raters = not sheet.has("left") and has_raters(sheet)
    find_named(sheet, raters)
    find_stimuli(sheet)
    doubt_row_ids(sheet)
    refuse_lists(sheet)
    for name, unwanted in sheet.design.skip_rows.items():
        rows = sheet.cells[sheet.column(name)].map(fold).isin(list(map(fold, unwanted)))
        sheet = sheet.without(rows, "row", f"the design skips them by the column {name!r}")
    if not sheet.platform:
        sheet = without_summaries(sheet) if sheet.has("participant") else without_foot(sheet)
    fields: Fields = {}
    if not sheet.has("score", "left"):
        surveyed = sheet.wording is not None and not sheet.chosen.each_column
        fields = (survey_fields(sheet) if surveyed else {}) or header_fields(sheet, raters)
    named = sheet.has("condition", "stimulus", "left") or any("condition" in own for own in fields.values())
    if not named and (constant := called(sheet, sheet.free(fields), KEYS["condition"])):
        sheet.roles["condition"] = constant[0]
    elif not named and not any("criterion" in own for own in fields.values()):
        sheet.ask(
            "no column's name says that it holds the conditions.", "Name the `condition` (--condition)."
        )
    return sheet, fields


def _melt(sheet: Sheet, frame: pd.DataFrame, fields: Fields) -> pd.DataFrame:
    given = pd.DataFrame(list(fields.values())).loc[np.arange(len(fields)).repeat(len(frame))]
    long = frame.iloc[np.tile(np.arange(len(frame)), len(fields))]
    return long.assign(
        score=sheet.cells[list(fields)].to_numpy().ravel(order="F"),
        **{role: np.where(given[role].isna(), long[role], given[role]) for role in given},
    )


def _report(sheet: Sheet, fields: Fields) -> None:
    """Say which columns were used, and keep their description for any later question."""
    sheet.inquiry.columns = partial(describe_columns, sheet)
    used = [f"{role} from {sheet.names[sheet.roles[role]]!r}" for role in CHOSEN if role in sheet.roles]
    if used and not sheet.platform:
        sheet.inquiry.note(f"Columns: {', '.join(used)}.")
    if (fields or not sheet.platform) and (unused := sheet.free(fields)):
        log.info("%s: these columns are not used: %s.", sheet.path, listing(sheet.written(unused), 30))
        sheet.inquiry.note(f"Not used: {counted(len(unused), 'other column')}.")
        if qualities := [
            c
            for c in unused
            if sheet.wording is None and is_quality(sheet.label(c)) and sheet.holds_scores(c)
        ]:
            sheet.inquiry.warn(
                "columns-left-out",
                f"These columns may be ratings too, and were not used: {listing(sheet.written(qualities))}.",
                "If one is a rating, its result is missing.",
                'List all columns of ratings as `ratings` with each_column = "criterion", or `ignore` these.',
            )
