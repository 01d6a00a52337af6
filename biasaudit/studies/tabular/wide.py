"""Tables with several columns of ratings: which those are, and what each stands for."""

import re

import numpy as np

from biasaudit.core.errors import listing
from biasaudit.core.tables import to_numbers
from biasaudit.studies.design import fold
from biasaudit.studies.tabular.roles import KEYS, may_be_rated
from biasaudit.studies.tabular.sheet import Fields, Sheet
from biasaudit.studies.tabular.stimuli import listed_parts, match
from biasaudit.studies.tabular.summaries import SUMMARY
from biasaudit.studies.words import (
    ATTENTION_CHECK,
    BACKGROUND,
    PEOPLE,
    TRAITS,
    are_systems,
    is_personal,
    is_quality,
    spaced,
)

RATER = re.compile(rf"(?:{PEOPLE}) (?:\d+|[a-z])")
AVERAGE = re.compile("mean|average|avg|median")
NO_RATING = re.compile(rf"{BACKGROUND}|time|group|progress|finished|index|row|ip|sd|column 1")


def has_raters(sheet: Sheet) -> bool:
    """Whether the design, or names such as `rater1`, say that each column is a participant."""
    chosen = sheet.chosen
    if chosen.each_column or (chosen.pattern and "{participant}" in chosen.pattern):
        return chosen.each_column in ("participant", None)
    if sheet.platform or chosen.participant or chosen.score:
        return False
    named = [column for column, name in sheet.names.items() if RATER.fullmatch(spaced(name))]
    return sum(sheet.holds_scores(column) for column in named[:10]) > 1


def answered_columns(sheet: Sheet) -> list[str]:
    """The columns that the design lists as ratings, else all that hold scores and are no background."""
    if listed := sheet.listed(sheet.chosen.ratings):
        return [column for column in sheet.free() if column in listed]
    answers = sheet.names if sheet.answers is None else sheet.answers
    ids = [c for c in KEYS["participant"] if c in sheet and not may_be_rated(sheet, c, "participant")]
    columns = [column for column in sheet.free(ids) if column in answers and sheet.holds_scores(column)]
    rated = [column for column in columns if not _is_background(sheet, column)]
    return [column for column in columns if column in rated or _is_no_average(sheet, column, rated)]


def _is_no_average(sheet: Sheet, column: str, rated: list[str]) -> bool:
    """Whether a column such as `Mean` lies outside its row's ratings, as a system of that name may."""
    if not rated or not AVERAGE.fullmatch(spaced(sheet.label(column))):
        return False
    own, others = to_numbers(sheet.cells[column]), np.array([to_numbers(sheet.cells[c]) for c in rated])
    return bool(((own < others).all(axis=0) | (own > others).all(axis=0)).any())


def header_fields(sheet: Sheet, raters: bool) -> Fields:
    """What each column of ratings stands for, as the design or the columns' names say."""
    rated, chosen = answered_columns(sheet), sheet.chosen
    checks = {column: {"condition": column} for column in rated if ATTENTION_CHECK.search(column)}
    labels = {column: sheet.title(column) for column in rated if column not in checks}
    fields = by_pattern(sheet, labels)
    if not fields and chosen.each_column:
        fields = {column: {chosen.each_column: label} for column, label in labels.items()}
    elif not fields and len(labels) == 1 and (chosen.ratings or sheet.platform):
        fields = {column: {"criterion": label} for column, label in labels.items()}
    if not (fields := fields or _by_names(sheet, labels, raters)):
        sheet.ask(
            "the columns' names do not say which of them hold ratings, and of what.",
            "For a row per rating, name the `score` and the `condition`. For several columns of ratings, "
            "list them as `ratings` and give `each_column`, or give the `pattern` of their names.",
        )
    if twice := [sheet.names[column] for column in fields if f"{column}#2" in fields]:
        raise sheet.error(f"more than one column is {listing(twice)}. Rename one.")
    return fields | checks


def by_pattern(sheet: Sheet, labels: dict[str, str]) -> Fields:
    """The fields of the columns that the design's pattern fits, unless it is meant for a column's cells."""
    pattern, column = sheet.chosen.pattern, sheet.roles.get("stimulus") or sheet.roles.get("condition")
    if not pattern or (column and "{condition}" in pattern and match(pattern, sheet.values(column)[0])):
        return {}
    texts = {c: (label, sheet.names[c], sheet.text(c)) for c, label in labels.items()}
    found = {c: next(filter(None, (match(pattern, text) for text in own)), None) for c, own in texts.items()}
    if labels and not any(found.values()):
        raise sheet.error(f"the pattern {pattern!r} fits none of {listing([*labels.values()])}.")
    return {column: fields for column, fields in found.items() if fields}


def _by_names(sheet: Sheet, labels: dict[str, str], raters: bool) -> Fields:
    """The fields if all columns name raters, all name qualities, or all name systems. Otherwise none."""
    names, role = set(labels.values()), None
    if len(labels) < 2:
        return {}
    if raters:
        role = "participant" if all(RATER.fullmatch(spaced(name)) for name in names) else None
    elif _stated(names, sheet.design.criteria):
        role = "criterion"
    elif sheet.has("condition", "stimulus"):
        qualities = all(is_quality(name) and not is_personal(name) for name in names)
        role = "criterion" if qualities or sheet.platform else None
    elif parts := listed_parts(names, sheet.design.conditions):
        return {column: parts[label] for column, label in labels.items()}
    return {column: {role: label} for column, label in labels.items()} if role else {}


def _stated(names: set[str], section: dict[str, str]) -> bool:
    return set(map(fold, names)) <= set(map(fold, section))


def _is_background(sheet: Sheet, column: str) -> bool:
    """Whether a column is about the participant or the stimulus: by its exact name, or as it never varies."""
    name = sheet.label(column)
    if _stated({name}, sheet.design.conditions | sheet.design.criteria):
        return False
    if SUMMARY.fullmatch(spaced(sheet.text(column))):
        return True
    if sheet.answers is not None:  # The export itself says that it is an answer.
        return False
    criteria = sheet.has("condition", "stimulus", "speaker_gender") or sheet.chosen.each_column == "criterion"
    if NO_RATING.fullmatch(spaced(name)) or (re.fullmatch(TRAITS, spaced(name)) and not criteria):
        return True
    if not sheet.has("participant") or are_systems([name]) or is_quality(name):
        return False
    units = [role for role in ("participant", "stimulus", "scene") if sheet.has(role)]
    return any(sheet.varies(sheet.roles[unit]) and sheet.is_fixed(column, unit, rows=2) for unit in units)
