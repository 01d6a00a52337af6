"""What each column of ratings stands for: a condition, a criterion, a participant, or several things."""

import re

from biasaudit.core.errors import listing
from biasaudit.studies.design import fold
from biasaudit.studies.tabular.roles import STIMULI
from biasaudit.studies.tabular.sheet import Fields, Sheet
from biasaudit.studies.tabular.stimuli import choose_pattern, find_splits, match
from biasaudit.studies.tabular.words import (
    ATTENTION_CHECK,
    CRITERIA,
    GENDERS,
    PEOPLE,
    are_files,
    are_systems,
    like_criteria,
    like_people,
    like_questions,
    like_scenes,
    spaced,
)

RATER = re.compile(rf"(?:{PEOPLE.replace(' ', '|')}) (?:\d+|[a-z])")
EDGE, END = r"(?<![^\W_])", r"(?![^\W_])"
PARTS = {
    "criterion": re.compile(rf"{EDGE}(?:{'|'.join(CRITERIA)}){END}", re.IGNORECASE),
    "scene": re.compile(
        rf"{EDGE}(?:scene|clip|video|trial|item|sentence|utterance|track|sequence)[ _-]?\d+{END}",
        re.IGNORECASE,
    ),
    "speaker_gender": re.compile(rf"{EDGE}(?:{GENDERS}){END}", re.IGNORECASE),
}
STIMULUS = re.compile(r"(?P<criterion>[bs])_(?P<condition>.+?)_(?P<scene>scene.+)", re.IGNORECASE)
LETTERS = {"b": "believability", "s": "synchronization"}
SEPARATORS = " _-.:/()[]"
EACH = ("condition", "criterion", "scene", "participant")
MOST_LISTED = 30


def has_raters(sheet: Sheet) -> bool:
    """Whether the design, or names such as `rater1` and `P2`, say that each column is a participant."""
    chosen = sheet.chosen
    if chosen.each_column or (chosen.pattern and "{participant}" in chosen.pattern):
        return chosen.each_column in ("participant", None)
    if sheet.platform or chosen.participant or chosen.score:
        return False
    named = [c for c, name in sheet.names.items() if re.fullmatch(rf"{RATER.pattern}|pp? \d+", spaced(name))]
    return sum(sheet.holds_scores(column) for column in named[:10]) > 1


def header_fields(sheet: Sheet, rated: list[str], raters: bool) -> Fields:
    """The fields of each column of ratings. A column that the pattern does not fit is left out."""
    checks = {column: {"condition": column} for column in rated if ATTENTION_CHECK.search(column)}
    labels = {column: sheet.title(column) for column in rated if column not in checks}
    chosen = sheet.chosen
    if chosen.pattern and not pattern_is_for_rows(sheet):
        fields = by_pattern(sheet, labels, chosen.pattern)
    elif chosen.each_column:
        fields = {column: {chosen.each_column: label} for column, label in labels.items()}
    else:
        fields = _by_names(sheet, labels, raters) if labels else {}
    if twice := [sheet.names[column] for column in fields if f"{column}#2" in fields]:
        raise sheet.error(f"more than one column is {listing(twice)}. Rename one.")
    return fields | checks


def pattern_is_for_rows(sheet: Sheet) -> bool:
    """Whether the design's pattern is meant for the stimuli down a column, rather than for the header."""
    pattern = sheet.chosen.pattern or ""
    column = sheet.roles.get("stimulus") or sheet.roles.get("condition")
    return bool(column and "{condition}" in pattern and any(match(pattern, n) for n in sheet.values(column)))


def by_words(labels: dict[str, str]) -> Fields:
    """The fields of names such as `FaceGen_scene1`, if most are of that kind. The rest are no ratings."""
    parts = {column: fields for column, label in labels.items() if len(fields := _split(label)) > 1}
    fully = all("criterion" in fields for fields in parts.values())
    known = fully or are_systems({fields["condition"] for fields in parts.values()})
    return parts if known and len(parts) > len(labels) / 2 and not are_files(labels.values()) else {}


def by_pattern(sheet: Sheet, labels: dict[str, str], pattern: str) -> Fields:
    texts = {c: (label, sheet.names[c], sheet.text(c)) for c, label in labels.items()}
    found = {c: next(filter(None, (match(pattern, text) for text in own)), None) for c, own in texts.items()}
    if not any(found.values()):
        raise sheet.error(f"the pattern {pattern!r} fits none of {listing([*labels.values()])}.")
    return {column: fields for column, fields in found.items() if fields}


def by_parts(sheet: Sheet, labels: dict[str, str]) -> Fields:
    """The fields of names that hold more than a condition; none for any others."""
    if parts := by_words(labels):
        return parts
    names = list(dict.fromkeys(labels.values()))
    splits = find_splits(names)
    if splits and (are_files(names) or splits[0].crossed == 1 or splits[0].has_scenes):
        return by_pattern(sheet, labels, choose_pattern(sheet, splits, header=True))
    return {}


def _by_names(sheet: Sheet, labels: dict[str, str], raters: bool) -> Fields:
    if not raters and not sheet.has("condition", "stimulus") and (parts := by_parts(sheet, labels)):
        return parts
    unexplained = sheet.has("participant") and not sheet.has("speaker_gender", *STIMULI)
    if unexplained and sheet.cells.drop_duplicates().duplicated(sheet.roles["participant"]).mean() > 1 / 3:
        why = (
            "a participant has several rows. Name the columns of conditions and scores "
            "(--condition, --score) or, in a wide table, that of scenes (--scene)."
        )
        for role in ("condition", "score", "scene"):
            sheet.ask(role, why, None, list(sheet.names.values()))
        sheet.inquiry.stop()
    names = list(labels.values())
    each, certain = _each_column(sheet, names, raters)
    if not certain:
        if raters and like_people(names) > 0.5:
            labels = {column: label for column, label in labels.items() if like_people([label])}
        why = "it is not certain which columns hold ratings, and what each of them stands for."
        if len(names) <= MOST_LISTED or len(labels) < len(names):
            sheet.ask("ratings", why, sheet.written(labels))
        sheet.ask("each_column", why, each, [role for role in EACH if role != each])
    return {column: {each: label} for column, label in labels.items()}


def _each_column(sheet: Sheet, names: list[str], raters: bool) -> tuple[str, bool]:
    """What a column of ratings is likely to stand for, and whether that is certain."""
    if raters and like_criteria(names) < 0.5:
        return "participant", all(RATER.fullmatch(spaced(name)) for name in names)
    if set(map(fold, names)) <= set(map(fold, sheet.design.criteria)):
        return "criterion", True
    if sheet.has("condition", "stimulus"):
        if like_scenes(names) > 0.5 and not like_criteria(names) and not sheet.has("scene", "stimulus"):
            return "scene", False
        return "criterion", like_criteria(names) == 1 or bool(sheet.platform)
    stated = set(map(fold, sheet.design.conditions))
    if are_systems([name for name in names if fold(name) not in stated]):
        return "condition", True
    one_stimulus = sheet.has("scene") and are_files(sheet.values(sheet.roles["scene"]))
    return "criterion" if like_questions(names) or one_stimulus else "condition", False


def _split(name: str) -> dict[str, str]:
    if found := STIMULUS.fullmatch(name):
        return found.groupdict() | {"criterion": LETTERS[found["criterion"].casefold()]}
    fields, rest = {}, name
    for field, part in PARTS.items():
        if found := part.search(rest):
            fields[field] = found[0]
            rest = rest[: found.start()] + rest[found.end() :].lstrip(SEPARATORS)
    condition = rest.strip(SEPARATORS)
    return {**fields, "condition": condition} if condition else {"condition": name}
