"""What the columns of a survey stand for, by how its questions are arranged.

A question's wording can raise a doubt. It never leaves a question out.
"""

import re
from collections.abc import Collection

from biasaudit.core.errors import listing
from biasaudit.studies.tabular.answers import MOST_WORDS
from biasaudit.studies.tabular.questions import Item, are_things, find_items
from biasaudit.studies.tabular.sheet import Fields, Sheet
from biasaudit.studies.tabular.stimuli import listed_parts
from biasaudit.studies.tabular.wide import answered_columns, by_pattern
from biasaudit.studies.words import are_systems, is_personal, is_quality

NO_RATING = re.compile(
    r"(?i)^which\b|\bprefer\b|\battention\b|"
    r"\b(?:select|choose) (?:\W?\d|.* for this)|\[.*\b(?:select|choose)\b"
)
"""The wording of a choice between systems, or of an attention check."""
ABOUT_YOU = re.compile(r"(?i)\byour\b|\bhow (?:old|often)\b|^\S+$")
STATEMENT = re.compile(
    r"(?i)q?\d+|.*[?:].*|(?:\S+ ){4}.*|\w{2,}(?:y|ful|ive|ous|[ae]nt|al|ing|ed|ble|ic|ish)"
)
"""A number, a sentence or an adjective, which as a row of a grid may be what was asked."""
LIST_THEM = "List the columns of ratings as `ratings`, or the other questions under `ignore`."


def survey_fields(sheet: Sheet) -> Fields:
    """The fields of the columns of ratings, or none if the survey has to be read as a plain table."""
    between, scored = sheet.has("condition"), answered_columns(sheet)
    worded = [] if sheet.chosen.ratings else _worded(sheet, scored)
    items = find_items(sheet, [*scored, *worded])
    items = {c: item for c, item in items.items() if c in scored or item.grid or item.round}
    roles = _row_roles(sheet, items.values())
    if between and "condition" in roles.values() and not sheet.chosen.condition:
        sheet.ask(
            f"both its questions and the column {sheet.names[sheet.roles['condition']]!r} name conditions.",
            "If that column only sets an order, `ignore` it. If it sorts people into groups, name it as "
            "`participant_group`. If it holds the conditions, name it as `condition`.",
            "columns.participant_group",
        )
    rated = {column: item for column, item in items.items() if between or item.question in roles}
    left_out = [column for column in items if column not in rated]
    if not rated or (
        left_out and (sheet.chosen.ratings or not any(i.grid or i.round for i in rated.values()))
    ):
        return {}
    _check(sheet, rated, left_out + [column for column in worded if column not in items])
    fields = {c: _fields(item, roles.get(item.question, ""), between) for c, item in rated.items()}
    fields |= {c: {"criterion": sheet.title(c)} for c, item in rated.items() if not (item.row or item.round)}
    if len({tuple(own.items()) for own in fields.values()}) < len(fields):  # Two grids have the same rows.
        fields = {
            c: own | {"criterion": f"{rated[c].question} [{rated[c].row}]"} for c, own in fields.items()
        }
    names = {column: own["condition"] for column, own in fields.items() if "condition" in own}
    if any(name.startswith("Section ") for name in names.values()):
        sheet.inquiry.note(
            "The survey repeats its questions. Each round is a condition: Section 1, Section 2 and so on."
        )
    if any("scene" in own for own in fields.values()):
        return fields
    listed = listed_parts(set(names.values()))
    parts = by_pattern(sheet, names) or {c: listed[name] for c, name in names.items() if listed}
    return {column: fields[column] | own for column, own in parts.items()} or fields


def _worded(sheet: Sheet, scored: list[str]) -> list[str]:
    """The other questions whose few answers recur, as the words of an unknown scale do."""
    questions = [column for column in sheet.free(scored) if column in (sheet.wording or ())]
    return [c for c in questions if sheet.recurs(c) and 2 < len(sheet.values(c)) <= MOST_WORDS]


def _check(sheet: Sheet, rated: dict[str, Item], left_out: list[str]) -> None:
    """Ask about a question that may be no rating, and name each that may be one and is left out."""
    for column, item in () if sheet.chosen.ratings else rated.items():
        text = sheet.text(column)
        if NO_RATING.search(text) or (not item.row and is_personal(text) and ABOUT_YOU.search(text)):
            advice = f"{LIST_THEM} Choices between systems need a table with a row per vote."
            sheet.ask(f"the question {text!r} may be no rating.", advice)
    for column in () if sheet.has("condition") or sheet.chosen.each_row else sheet.free(sheet.wording or ()):
        if sheet.recurs(column) and are_systems([sheet.label(column)]):
            seen = f"the column {sheet.names[column]!r} may hold each participant's condition."
            sheet.ask(seen, "Name that column as `condition`, or `ignore` it.")
    if left_out:
        sheet.inquiry.warn(
            "questions-left-out",
            "These questions may be ratings, but were left out, as they do not fit the others: "
            f"{listing(list(dict.fromkeys(map(sheet.title, left_out))), 20)}",
            "If one is a rating, its result is missing.",
            LIST_THEM,
        )
    if any(re.search(r"(?i)\brank", sheet.text(column)) for column in rated):
        sheet.inquiry.warn(
            "ranks",
            "A question asks for ranks, and they were analyzed as ratings.",
            "Where 1 is the best rank, the condition that was rated higher was ranked worse.",
            "Reverse the ranks under [answers] in a design file.",
        )


def _row_roles(sheet: Sheet, items: Collection[Item]) -> dict[str, str]:
    """For each question that is asked of several things, whether a row is a "condition" or a "criterion"."""
    rows: dict[str, set[str]] = {}
    rounds: dict[str, set[str]] = {}
    for item in items:
        if item.row or item.round:
            rows.setdefault(item.question, set()).add(item.row)
        if item.round:
            rounds.setdefault(item.question, set()).add(item.round)
    between, grids = sheet.has("condition"), {item.question for item in items if item.grid}
    if len(set(map(len, rounds.values()))) > 1 and not between:
        sheet.ask("the questions are not all asked equally often, so the rounds are unclear.", LIST_THEM)
    roles = {}
    for question, names in rows.items():
        asked = sum(bool(is_quality(name) or STATEMENT.fullmatch(name)) for name in names) >= len(names) / 2
        only_grid = not between and set(rows) == grids - set(rounds) == {question}
        if names == {""} or (question in rounds and all(map(is_quality, names))):
            roles[question] = "criterion"
        elif are_things(names, numbers=question not in grids) or (
            not asked and (is_quality(question) or only_grid)
        ):
            roles[question] = "condition"
    things = set().union(*(rows[question] for question in roles if roles[question] == "condition"))
    roles |= {question: "condition" for question, names in rows.items() if names & things}
    undecided = [q for q in rows if q not in roles and (between or not roles or q in rounds)]
    if stated := sheet.chosen.each_row:
        return roles | dict.fromkeys(undecided or roles, stated)
    if undecided and not between:
        advice = 'Give `each_row`: "condition" if they are things to compare, "criterion" if they are asked.'
        seen = f"the questions differ in {listing(sorted(rows[undecided[0]]), 3)}."
        sheet.ask(seen, advice, "columns.each_row")
    return roles | dict.fromkeys(undecided, "criterion")


def _fields(item: Item, row_role: str, between: bool) -> dict[str, str]:
    """With `between`, a column holds the condition, so whatever a question repeats over is a scene."""
    if not item.row:
        fields = {"criterion": item.question, "scene" if between else "condition": item.round}
    elif row_role == "criterion" and between:
        fields = {"criterion": item.row, "scene": item.round}
    elif row_role == "criterion":
        fields = {"criterion": item.row, "condition": item.round or (item.question if item.grid else "")}
    elif between:
        fields = {"criterion": item.question, "scene": f"{item.row} {item.round}".strip()}
    else:
        fields = {"criterion": item.question, "condition": item.row, "scene": item.round}
    return {role: name for role, name in fields.items() if name}
