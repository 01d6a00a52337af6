"""Signs that a table's names do not tell the whole story. Each stops with a question, and none decides."""

import re
from collections.abc import Collection

from biasaudit.core.tables import key
from biasaudit.studies.design import fold
from biasaudit.studies.tabular.roles import STIMULI, VAGUE
from biasaudit.studies.tabular.sheet import Sheet
from biasaudit.studies.words import PRACTICE, are_files, is_personal, is_quality, spaced

MARK = re.compile(rf"(?:is )?(?:{PRACTICE}|filler|attention|catch|excluded?|rejected)(?: check| trials?)?")
REPETITIONS = ("rep", "repeat", "repetition", "session", "block", "round", "run")
MOST_MARKS = 12


def refuse_lists(sheet: Sheet) -> None:
    for column in sheet.columns_of("score") or sheet.free():
        if sheet.cells[column].str.fullmatch(r"\[[-\d., ]+,[-\d., ]+\]").mean() > 0.5:
            raise sheet.error(
                f"the cells of {sheet.names[column]!r} hold lists. Give each rating a row of its own. In "
                "pandas, parse each column of lists with `table[name].map(ast.literal_eval)`, and then "
                "save `table.explode(names)`, with the names of all those columns."
            )


def doubt_other_columns(sheet: Sheet, rated: Collection[str]) -> None:
    """Stop at a column without a role that may change what the ratings mean."""
    skipping = sheet.listed(sheet.design.skip_rows)
    for column in sheet.free([*rated, *skipping, *(sheet.wording or ())]):
        name, values = sheet.names[column], sheet.values(column)
        if _marks_rows(sheet, column):
            advice = "Under [skip_rows], list the column's values to leave out. [] keeps every row."
            sheet.ask(f"the column {name!r} may mark rows to leave out.", advice, f"skip_rows.{name}")
        if _tells_rows_apart(sheet, column) or _names_qualities(sheet, column):
            sheet.ask(
                f"the column {name!r} tells apart ratings that would otherwise be averaged.",
                "Name that column as the `scene`, the `criterion` or the `condition`, or `ignore` it.",
            )
        if _could_be_the_score(sheet, column):
            found = sheet.names[sheet.roles.pop("score")]
            sheet.ask(
                f"the score could be in {found!r} or {name!r}.", "Name the column as `score` (--score)."
            )
        if sheet.has("condition") and not sheet.holds_scores(column):
            conditions = sheet.cells[sheet.roles["condition"]]
            if len({*values} & {*conditions}) > 1 and (conditions != sheet.cells[column]).all():
                advice = "For votes, name the columns `left`, `right` and `choice`. Else `ignore` the second."
                keys = ("columns.left", "columns.right", "columns.choice")
                sheet.ask(f"each row names a second condition, in {name!r}.", advice, *keys)
    by_name = sheet.has("scene") and not (sheet.chosen.scene or sheet.platform)
    if by_name and _names_qualities(sheet, sheet.roles["scene"]):
        name = sheet.names[sheet.roles.pop("scene")]
        sheet.ask(f"{name!r} could name scenes or criteria.", "Name that column as `scene` or `criterion`.")
    if _may_be_an_order(sheet):
        sheet.ask(
            "each participant has one condition, but the same files were shown in several conditions.",
            "If the design is between participants, name the column as `condition`. If that column only "
            "sets an order, `ignore` it, and give the `pattern` of the files' names.",
        )


def _marks_rows(sheet: Sheet, column: str) -> bool:
    values = {fold(value) for value in sheet.values(column)}
    flag = MARK.fullmatch(spaced(sheet.label(column))) and bool(values & {"true", "yes", "1"})
    marked = flag or any(MARK.fullmatch(spaced(value)) for value in list(values)[:MOST_MARKS])
    return bool(marked) and 1 < sheet.cells[column].nunique() <= MOST_MARKS


def _tells_rows_apart(sheet: Sheet, column: str) -> bool:
    """Whether many rows rate the same thing again, and this column, whose values recur, explains that."""
    cells, used = sheet.cells, sheet.columns_of("participant", "speaker_gender", *STIMULI)
    if not used or column in REPETITIONS or sheet.wording is not None:
        return False
    if (repeats := cells.duplicated(used).sum()) < len(cells) / 4 or cells[column].value_counts().min() < 2:
        return False
    left = cells.duplicated([*used, column]).sum()
    return bool(left == 0 if sheet.holds_scores(column) else left <= repeats * 2 / 3)


def _names_qualities(sheet: Sheet, column: str) -> bool:
    values = sheet.values(column)
    some = 1 < len(values) <= MOST_MARKS and not are_files(values) and not sheet.has("criterion")
    return some and (sheet.cells[column] != "").all() and sum(map(is_quality, values)) >= len(values) / 2


def _could_be_the_score(sheet: Sheet, column: str) -> bool:
    """Whether the score has a name such as `value`, beside another column of numbers."""
    if sheet.chosen.score or sheet.platform or key(sheet.roles.get("score", "")) not in VAGUE:
        return False
    about_people = is_personal(sheet.label(column)) or sheet.is_fixed(column, "participant")
    return sheet.holds_scores(column) and not about_people


def _may_be_an_order(sheet: Sheet) -> bool:
    if sheet.chosen.condition or not (sheet.has("condition") and sheet.has("stimulus")):
        return False
    between = sheet.is_fixed(sheet.roles["condition"], "participant")
    files = are_files(sheet.values(sheet.roles["stimulus"]))
    return between and files and not sheet.is_fixed(sheet.roles["condition"], "stimulus", rows=0)
