"""What the columns of a survey stand for. In a grid, the rows are conditions where anything says so."""

import re
from dataclasses import replace

from biasaudit.core.errors import listing
from biasaudit.studies.tabular.headers import by_parts, by_pattern
from biasaudit.studies.tabular.likely import find_condition, is_grouped
from biasaudit.studies.tabular.questions import Item, are_things, find_items
from biasaudit.studies.tabular.sheet import Fields, Sheet
from biasaudit.studies.tabular.wide import answered_columns
from biasaudit.studies.tabular.words import like_background, like_criteria, like_questions, like_systems

CHECK = re.compile(
    r"\battention\b|\b(?:select|choose) (?:\W?\d|.* for this)|\[.*\b(?:select|choose)\b", re.IGNORECASE
)
CHOICE = re.compile(r"\b(?:which|prefer)\b", re.IGNORECASE)
MOST_CHOICES = 7


def survey_fields(sheet: Sheet) -> Fields:
    """The fields of the columns of ratings, or none if the survey has to be read as a plain table."""
    chosen = sheet.chosen
    if not chosen.ratings:
        _refuse_choices(sheet)
    columns = answered_columns(sheet)
    items = find_items(
        sheet, [c for c in columns if len(sheet.values(c)) > 1 or not CHOICE.search(sheet.text(c))]
    )
    unasked = replace(sheet, inquiry=replace(sheet.inquiry, questions={}))
    if not sheet.has("condition"):
        _find_groups(sheet, items)
    elif any("condition" in own for own in _rated(unasked, items, True).values()):
        name = sheet.names[sheet.roles.pop("condition")]
        why = (
            f"both its questions and the column {name!r} name conditions. If that column only "
            "sets an order, ignore it. If it sorts people into groups, name it as participant_group."
        )
        sheet.ask("ignore", why, [*chosen.ignore, name])
    fields = _rated(sheet, items, sheet.has("condition"))
    names = {column: own["condition"] for column, own in fields.items() if "condition" in own}
    if any(name.startswith("Section ") for name in names.values()):
        sheet.inquiry.note(
            "The survey repeats its questions. Each round is a condition: Section 1, Section 2 and so on."
        )
    if any(re.search(r"(?i)\brank", sheet.text(column)) for column in fields):
        sheet.inquiry.warn(
            "ranks",
            "A question asks for ranks, and they were analyzed as ratings.",
            "Where 1 is the best rank, the condition that was rated higher was ranked worse.",
            "Reverse the ranks under [answers] in a design file.",
        )
    if not names or any("scene" in own for own in fields.values()):
        return fields
    parts = by_pattern(sheet, names, chosen.pattern) if chosen.pattern else by_parts(sheet, names)
    return {column: fields[column] | own for column, own in parts.items()} or fields


def _find_groups(sheet: Sheet, items: dict[str, Item]) -> None:
    """Ask about a column that may hold each participant's condition, unless a grid's rows are conditions."""
    rows = {item.row for item in items.values()} - {""}
    within = any(item.round for item in items.values()) or (len(rows) > 1 and not like_questions(rows))
    if not within and is_grouped(sheet, items):
        find_condition(sheet, items)
    elif within and (not any(item.grid for item in items.values()) or like_questions(rows)):
        embedded = [c for c in sheet.free(sheet.wording or ()) if like_systems([sheet.label(c)])]
        if column := next(filter(sheet.recurs, embedded), None):
            name = sheet.names[column]
            why = (
                f"the column {name!r} may hold each participant's condition. If the conditions "
                "are in the questions instead, list it under `ignore`."
            )
            sheet.propose("condition", column, why, guess=not like_systems(sheet.values(column)))


def _refuse_choices(sheet: Sheet) -> None:
    """Stop at a survey whose questions are mostly votes."""
    texts = [text for c, text in (sheet.wording or {}).items() if 1 < len(sheet.values(c)) <= MOST_CHOICES]
    if len(votes := list(filter(CHOICE.search, texts))) > max(len(texts) / 2, 1):
        raise sheet.error(
            f"questions such as {votes[0]!r} ask for a choice, and the export does not say "
            "between which systems. Give a row per vote, with the columns participant, scene, left, right "
            "and choice. If they are ratings, list them as `ratings` under [columns]."
        )


def _rated(sheet: Sheet, items: dict[str, Item], between: bool) -> Fields:
    """With `between`, another column holds the condition, and every question is a criterion."""
    listed = bool(sheet.chosen.ratings)
    checks = [column for column in items if CHECK.search(sheet.text(column)) and not listed]
    sets = {c: item for c, item in items.items() if (item.row or item.round) and c not in checks}
    roles = _row_roles(sheet, sets, between)
    sets = {column: item for column, item in sets.items() if item.question in roles}
    others = [
        column
        for column, item in items.items()
        if column not in {*sets, *checks} and (listed or not like_background([item.question]))
    ]
    if between:
        sets |= {c: items[c] for c in others if listed or not sets or like_criteria([items[c].question])}
    elif sets and listed and others:
        return {}
    elif sets:
        # Beside a grid or rounds, a question that stands alone is background. Else it may be one more thing.
        alone = not any(item.grid or item.round for item in sets.values())
        if doubts := checks + others * alone:
            why = f"{listing(sheet.written(doubts), 3)} may be no rating. List the ratings."
            sheet.ask("ratings", why, list(dict.fromkeys(sheet.written(sets))), sheet.written(doubts))
    fields = {c: _fields(item, roles.get(item.question, ""), between) for c, item in sets.items()}
    if len({tuple(own.items()) for own in fields.values()}) < len(fields):  # Two grids have the same rows.
        return {c: own | {"criterion": f"{sets[c].question} [{sets[c].row}]"} for c, own in fields.items()}
    return fields


def _row_roles(sheet: Sheet, items: dict[str, Item], between: bool) -> dict[str, str]:
    """For each question that holds ratings, whether a row is a "condition" or a "criterion"."""
    rows: dict[str, list[str]] = {}
    for item in items.values():
        rows[item.question] = list(dict.fromkeys([*rows.get(item.question, ()), item.row]))
    grids = {item.question for item in items.values() if item.grid}
    repeated = {item.question for item in items.values() if item.round}
    rounds = {len({i.round for i in items.values() if i.question == q}) for q in repeated}
    if len(rounds) > 1 and not between:
        raise sheet.error(
            "the questions are not all asked equally often, so the sections cannot be told "
            'apart. List the columns of ratings as `ratings`, or rename them as "question [condition]".'
        )
    roles = {}
    for question, names in rows.items():
        numbered = question in grids and all(name.isdigit() for name in names)
        if names == [""] or (question in repeated and like_criteria(names) == 1):
            roles[question] = "criterion"
        elif not like_questions(names) and (
            (are_things(names) and not numbered)
            or like_systems(names) >= 0.5
            or like_criteria([question])
            or (not between and set(rows) == grids - repeated == {question})
        ):
            roles[question] = "condition"
    things = [set(rows[question]) for question, role in roles.items() if role == "condition"]
    roles |= {question: "condition" for question in rows if set(rows[question]) in things}
    open_ = [question for question in rows if question not in roles]
    if roles and not between:
        open_ = [question for question in open_ if question in repeated]  # The others are background.
    if stated := sheet.chosen.each_row:
        return roles | dict.fromkeys(open_ or roles, stated)
    if between or not open_:
        return roles | dict.fromkeys(open_, "criterion")
    names = rows[open_[0]]
    asked = like_questions(names) or like_systems(open_) > 0.5
    likely = "criterion" if asked or (repeated and not like_systems(names)) else "condition"
    why = (
        f"it is not certain whether {listing([repr(name) for name in names], 3)} are things to "
        'compare ("condition") or what was asked about them ("criterion").'
    )
    sure = asked or like_systems(names) > 0
    sheet.ask("each_row", why, likely, ["condition", "criterion"], guess=not sure)
    return roles | dict.fromkeys(open_, likely)


def _fields(item: Item, row_role: str, between: bool) -> dict[str, str]:
    if not item.row:
        fields = {"criterion": item.question, "scene" if between else "condition": item.round}
    elif row_role == "criterion":
        fields = {"criterion": item.row} | (
            {"scene": item.round} if between else {"condition": item.round or item.question * item.grid}
        )
    elif between and not item.grid and not like_systems([item.row]):
        fields = {"criterion": item.question, "scene": f"{item.row} {item.round}".strip()}
    else:
        fields = {"criterion": item.question, "condition": item.row, "scene": item.round}
    return {role: name for role, name in fields.items() if name}
