"""Likely roles for columns whose names do not tell. They go into the starter design."""

import re
from collections.abc import Collection

from biasaudit.studies.tabular.answers import holds_scores
from biasaudit.studies.tabular.roles import KEYS, STIMULI, called, has_vague_ids
from biasaudit.studies.tabular.sheet import Sheet
from biasaudit.studies.tabular.stimuli import find_splits
from biasaudit.studies.tabular.words import (
    are_files,
    are_systems,
    like_criteria,
    like_people,
    like_questions,
    like_scenes,
    like_systems,
)

REPETITION = re.compile(r"rep(?:eat|etition)?|session|block|round|run")


def categories(sheet: Sheet) -> list[str]:
    """The free columns that sort the rows into several classes, and hold no scores."""
    return [
        column
        for column in sheet.free()
        if len(sheet.values(column)) > 1
        and (sheet.cells[column] != "").mean() > 0.9
        and not sheet.holds_scores(column)
    ]


def has_row_per_stimulus(sheet: Sheet) -> bool:
    """Whether each row is another stimulus, as in a table with a column for each participant."""
    if sheet.has("score", "left", "participant") or sheet.platform:
        return False
    if named := sheet.columns_of(*STIMULI):
        return sheet.has("condition", "stimulus") and not sheet.cells.duplicated(named).any()
    texts = categories(sheet)
    if not texts or sheet.cells.duplicated(texts).any():
        return False
    values = [sheet.values(column) for column in texts]
    crossed = len(texts) == 2 and len(values[0]) * len(values[1]) == len(sheet.cells)
    return not any(like_people(own) == 1 for own in values) and (
        crossed or max(map(like_systems, values)) >= 0.5
    )


def is_grouped(sheet: Sheet, rated: Collection[str]) -> bool:
    """Whether the columns of ratings do not name systems, and another column sounds like the condition."""
    names = [sheet.title(column) for column in rated]
    if are_systems(names) or (like_systems(names) and not like_questions(names)):
        return False
    texts = categories(sheet) if like_scenes(names) == 1 and not sheet.platform else []
    return any(c in texts or _sounds(sheet, c) > 0 for c in filter(sheet.recurs, sheet.free(rated)))


def find_condition(sheet: Sheet, rated: Collection[str]) -> None:
    """Give the role of condition to a column, in a table whose names do not. Stop if none is likely."""
    free, texts = sheet.free(rated), categories(sheet)
    ranks = {column: _sounds(sheet, column) for column in free if len(sheet.values(column)) > 1}
    texts = [column for column in texts if not sheet.is_fixed(column, "participant")]
    ranks = {c: rank for c, rank in ranks.items() if rank > 0 or c in texts}
    if sheet.has("stimulus"):
        # The stimuli's names give the condition, unless another column sorts them into systems.
        stimuli, names = sheet.cells.groupby(sheet.roles["stimulus"]), sheet.values(sheet.roles["stimulus"])
        opaque = not find_splits(names)
        ranks = {
            column: rank
            for column, rank in ranks.items()
            if (rank > 0 or (opaque and rank == 0))
            and not are_files(sheet.values(column))
            and stimuli[column].nunique().max() == 1 < len(stimuli) / len(sheet.values(column))
        }
        only_scenes = not ranks and like_scenes(names) > 0.5 and opaque
        if sheet.chosen.pattern or not (ranks or only_scenes):
            return
    if not ranks and (constant := called(sheet, free, KEYS["condition"])):
        sheet.roles["condition"] = constant[0]
        return
    if not ranks and sheet.has("stimulus"):
        return
    best = [column for column, rank in ranks.items() if rank == max(0, *ranks.values())]
    why = "no column's name says that it holds the conditions (--condition)."
    if len(best) != 1:
        sheet.ask("condition", why, None, sheet.written(free))
        sheet.inquiry.stop()
    sheet.propose("condition", best[0], why, free, guess=sheet.has("stimulus") and not any(ranks.values()))


def find_criterion(sheet: Sheet) -> None:
    """Ask about a column that names qualities, so that the ratings of two tests are not pooled."""
    for column in categories(sheet):
        if not sheet.has("criterion") and like_criteria(sheet.values(column)[:50]) == 1:
            why = f"the column {sheet.names[column]!r} seems to say what was asked."
            sheet.propose("criterion", column, why)


def find_repeats(sheet: Sheet, rated: Collection[str]) -> None:
    """Give a role to each column that tells apart rows which are otherwise the same rating."""
    cells = sheet.cells.drop_duplicates()
    for _ in range(2):
        used = sheet.columns_of("participant", "speaker_gender", *STIMULI)
        if not used or (repeats := cells.duplicated(used).sum()) < len(cells) / 4:
            return
        found = [
            column
            for column in sheet.free(rated)
            if (cells[column] != "").all()
            and cells[column].value_counts().min() > 1
            and cells.duplicated([*used, column]).sum() <= repeats * 2 / 3
        ]
        numbers = [column for column in found if holds_scores(cells[column], sheet.design)]
        whole = [column for column in numbers if not cells.duplicated([*used, column]).any()]
        if not (found := [column for column in found if column not in numbers] or whole):
            return
        column = max(found, key=lambda column: like_scenes(sheet.values(column)))
        role = _repeating_role(sheet, column, bool(rated))
        if role is None:
            return
        why = (
            f"the column {sheet.names[column]!r} tells a participant's rows apart. Ratings "
            "are averaged over a scene, analyzed apart for a criterion, and compared for a condition. To "
            "average over it, list it under `ignore` instead."
        )
        if role != "scene" or len(found) > 1 or like_scenes(sheet.values(column)) < 1:
            sheet.ask(role, why, sheet.names[column], sheet.written(c for c in found if c != column))
        sheet.roles[role] = column


def _repeating_role(sheet: Sheet, column: str, wide: bool) -> str | None:
    if has_vague_ids(sheet) and like_people(sheet.values(column)):
        return "participant"
    named = not sheet.chosen.condition and sheet.roles.get("condition")
    if like_questions(sheet.values(column)):
        role = "criterion"
    elif wide and not sheet.has("condition") and _sounds(sheet, column) > 0:
        role = "condition"
    elif not sheet.has("scene", "stimulus"):
        role = "scene"
    elif REPETITION.fullmatch(column):
        return None
    elif named and sheet.is_fixed(named, "participant", "scene", "stimulus"):
        return "condition"  # The column of that name holds an order or an avatar.
    else:
        role = "criterion"
    return None if role in sheet.roles else role


def _sounds(sheet: Sheet, column: str) -> float:
    """How much more a column's name and values sound like systems than like scenes."""
    values = sheet.values(column)
    if any(split.has_scenes for split in find_splits(values[:200])[:1]):
        return 0.25  # The condition is a part of each name.
    return like_systems([sheet.label(column)]) + like_systems(values[:50]) - like_scenes(values[:50]) / 2
