"""The long table that every file becomes."""

import numpy as np
import pandas as pd

from biasaudit.studies.tabular import votes
from biasaudit.studies.tabular.headers import has_raters, header_fields, pattern_is_for_rows
from biasaudit.studies.tabular.likely import (
    find_condition,
    find_criterion,
    find_repeats,
    has_row_per_stimulus,
    is_grouped,
)
from biasaudit.studies.tabular.participants import find_ids, participants
from biasaudit.studies.tabular.roles import CHOSEN, find_named, with_given_roles
from biasaudit.studies.tabular.sheet import Fields, Sheet
from biasaudit.studies.tabular.stimuli import choose_pattern, find_splits, is_clear, take_apart
from biasaudit.studies.tabular.summaries import without_foot, without_skipped, without_summaries
from biasaudit.studies.tabular.surveys import survey_fields
from biasaudit.studies.tabular.wide import rating_columns, report_unused
from biasaudit.studies.tabular.words import NO_CONDITION, are_files, like_background, like_scenes

TEXT = (
    *("participant", "condition", "scene", "criterion", "speaker_gender", "stimulus"),
    *("score", "time", "test", "age", "gender", "participant_group", "fault"),
)
"""The long table's columns of text, "" where the file has none. `fault` is why a participant is excluded."""


def long_table(sheet: Sheet) -> pd.DataFrame:
    """A row per rating: the `TEXT` columns as written, `kind`, `wide`, `file`, `line` and `layout`."""
    chosen, sheet = sheet.chosen, with_given_roles(sheet)
    votes.find_sides(sheet)
    raters = not sheet.has("left") and has_raters(sheet)
    find_named(sheet, raters)
    sheet = without_skipped(sheet)
    if not (raters or sheet.has("participant") or chosen.rows_per_participant):
        find_ids(sheet)
        raters = not chosen.each_column and has_row_per_stimulus(sheet)
    if not sheet.has("participant"):
        sheet = without_foot(sheet)
    elif not sheet.platform:
        sheet = without_summaries(sheet)
    fields = _stimuli_and_ratings(sheet, raters)
    frame = pd.DataFrame(
        {role: sheet.cells[sheet.roles[role]] if role in sheet.roles else "" for role in TEXT},
        sheet.cells.index,
        dtype=str,
    ).assign(kind=sheet.kind)
    if not any("participant" in own for own in fields.values()):
        frame["participant"] = participants(sheet, list(fields))
    elif chosen.rows_per_participant:
        raise sheet.error("each column is a participant. Leave out --rows-per-participant.")
    if sheet.has("left"):
        frame = votes.sides(sheet, frame)
    frame = _name_stimuli(sheet, frame, fields)
    if fields:
        frame = _melt(sheet, frame, fields)
        report_unused(sheet, list(fields))
    if (frame["condition"] == "").all():
        frame["condition"] = NO_CONDITION
    used = [f"{role} from {sheet.names[sheet.roles[role]]!r}" for role in CHOSEN if role in sheet.roles]
    if used and not sheet.platform:
        sheet.inquiry.note(f"Columns: {', '.join(used)}.")
    shape = "a table of votes" if sheet.has("left") else "a wide table" if fields else "a long table"
    frame = frame.drop(columns="stimulus").rename_axis("line").reset_index()
    return frame.assign(file=str(sheet.path), layout=sheet.platform or shape, wide=bool(fields))


def _stimuli_and_ratings(sheet: Sheet, raters: bool) -> Fields:
    """Complete the roles. In a wide table, give what each column of ratings stands for."""
    chosen = sheet.chosen
    if sheet.has("left"):
        return {}
    surveyed = sheet.wording is not None and not sheet.has("score") and not chosen.each_column
    if surveyed and (fields := survey_fields(sheet)):
        return fields
    rated = [] if sheet.has("score") else rating_columns(sheet)
    if len(rated) == 1 and not (chosen.each_column or (sheet.platform and sheet.has("stimulus"))):
        sheet.roles["score"] = rated.pop()
        if not (sheet.platform or chosen.ratings):
            why = "no column's name says that it holds the scores (--score)."
            name = sheet.names[sheet.roles["score"]]
            sheet.ask("score", why, name, guess=bool(like_background([name])))
    grouped = chosen.each_column in (None, "criterion") and is_grouped(sheet, rated)
    if not sheet.has("condition") and (not rated or raters or grouped):
        find_condition(sheet, rated)
    if sheet.wording is None and (sheet.has("participant") or raters):
        if not rated:
            find_criterion(sheet)
        find_repeats(sheet, rated)
    return header_fields(sheet, rated, raters) if rated else {}


def _name_stimuli(sheet: Sheet, frame: pd.DataFrame, fields: Fields) -> pd.DataFrame:
    """Fill in what the names of the stimuli down a column hold."""
    source = "stimulus" if sheet.has("stimulus") else "condition"
    names, pattern = frame[source], sheet.chosen.pattern
    if fields and not pattern_is_for_rows(sheet):
        pattern = None
    in_header = any("condition" in own for own in fields.values())
    beside = source == "stimulus" and (sheet.has("condition") or in_header)
    if not pattern and not in_header:
        pattern = _scene_pattern(sheet, frame) if beside else _condition_pattern(sheet, frame, source)
    if pattern:
        parts = take_apart(sheet, names, pattern)
        empty = [role for role in parts if role == source or (frame[role] == "").all()]
        return frame.assign(**{role: parts[role].to_numpy() for role in empty})
    if source == "condition":
        return frame
    values = sheet.values(sheet.roles["stimulus"])
    criteria = any("criterion" in own for own in fields.values())
    signs = [criteria, sheet.has("speaker_gender"), like_scenes(values) > 0.5]
    scenes = beside or sum(signs) > 1
    if scenes and sheet.has("scene"):
        return frame
    return frame.assign(**{"scene" if scenes else "condition": names})


def _condition_pattern(sheet: Sheet, frame: pd.DataFrame, source: str) -> str | None:
    """The pattern of names that hold a scene as well as the condition."""
    names = frame[source]
    different = [name for name in names.unique() if name]
    files, unnamed = are_files(different), (frame["scene"] == "").all()
    if not (unnamed or (files and frame["scene"].groupby(names.to_numpy()).nunique().median() == 1)):
        return None
    splits = find_splits(different)
    if splits and (files or splits[0].has_scenes or (source == "stimulus" and splits[0].crossed == 1)):
        return choose_pattern(sheet, splits)
    return None


def _scene_pattern(sheet: Sheet, frame: pd.DataFrame) -> str | None:
    """The pattern whose conditions are those of the column of conditions, so that the rest is the scene."""
    pairs = frame[["stimulus", "condition"]].drop_duplicates()
    splits = find_splits([name for name in pairs["stimulus"].unique() if name])
    for split in splits:
        both = pairs.assign(stimulus=pairs["stimulus"].map(split.conditions)).dropna().drop_duplicates()
        if both["stimulus"].is_unique and both["condition"].is_unique:
            return split.pattern
    between = frame.groupby("participant")["condition"].nunique().max() == 1 < pairs["condition"].nunique()
    if between and is_clear(splits) and not sheet.chosen.condition:
        # Such a column is often the order in which a participant saw the systems.
        column, files = sheet.written([sheet.roles["condition"], sheet.roles["stimulus"]])
        why = f"{column!r} is fixed for each participant, but {files!r} holds conditions."
        numbered = pairs["condition"].str.isdigit().all()
        sheet.ask("condition", why, files if numbered else None, [column, files])
        return choose_pattern(sheet, splits) if numbered else None
    return None


def _melt(sheet: Sheet, frame: pd.DataFrame, fields: Fields) -> pd.DataFrame:
    given = pd.DataFrame(list(fields.values())).loc[np.arange(len(fields)).repeat(len(frame))]
    long = frame.iloc[np.tile(np.arange(len(frame)), len(fields))]
    return long.assign(
        score=sheet.cells[list(fields)].to_numpy().ravel(order="F"),
        **{role: np.where(given[role].isna(), long[role], given[role]) for role in given},
    )
