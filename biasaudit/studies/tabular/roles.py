"""Which column plays which role: the one that the design names, else the one with a listed name."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from biasaudit.core.errors import InputError, listing
from biasaudit.core.tables import key
from biasaudit.studies.design import Columns
from biasaudit.studies.tabular.sheet import Sheet
from biasaudit.studies.words import PEOPLE

ROW_IDS = "responseid uuid id"
"""Names that may as well count rows."""
SYNONYMS = {
    "participant": f"session_uuid {PEOPLE.replace('|', ' ')} prolific_pid prolific pid {ROW_IDS}",
    "condition": "condition system model method algorithm generator",
    "stimulus": "stimulus stimuli",
    "score": "score rating rating_score ratingscore mos response value",
    "scene": "scene clip video item sentence utterance sequence excerpt trial input",
    "criterion": "criterion criteria question dimension measure aspect",
    "speaker_gender": "speaker_gender speaker_sex gender_of_speaker speakergender",
    "age": "age participant_age listener_age rater_age subject_age âge what_is_your_age? how_old_are_you?",
    "gender": "gender participant_gender listener_gender rater_gender sex genre sexe what_is_your_gender?",
}
"""Column keys of each role, in order of precedence."""
NAMED = ("participant", "condition", "stimulus", "scene")
"""Roles whose columns may also end in "id" or "name"."""
ENDINGS = ("_id", "id", "_name", "_code", "_number", "_no", "")
KEYS = {
    role: [name + ending for name in names.split() for ending in (ENDINGS if role in NAMED else ("",))]
    for role, names in SYNONYMS.items()
}
VAGUE = {name + ending for name in f"{ROW_IDS} response mos value".split() for ending in ENDINGS}
"""Keys that give their role only where no other column could have it."""
CHOSEN = (
    *(*NAMED, "score", "criterion", "speaker_gender", "participant_group"),
    *("left", "right", "choice", "strength"),
)
STIMULI = ("criterion", "scene", "condition", "stimulus", "left", "right")
"""The roles that say what a row rates."""
OWN = re.compile(
    r"(?i)\byour (?:\w+ )?(?:age|gender|sex|id|number|code)\b|(?:old|gender) are you|you identify"
)


def known_keys(chosen: Columns) -> set[str]:
    """The keys that mark a header."""
    given = [name for role in CHOSEN if (name := getattr(chosen, role))]
    return set(map(key, [*given, *chosen.ratings])).union(*KEYS.values())


def called(sheet: Sheet, columns: Collection[str], keys: Sequence[str]) -> list[str]:
    """The columns that have one of these keys as their name or question, in the order of the keys."""
    found = {
        column: keys.index(own)
        for column in columns
        for own in (key(sheet.text(column)), key(sheet.label(column)))
        if own in keys
    }
    return sorted(found, key=found.__getitem__)


def may_be_rated(sheet: Sheet, column: str, role: str) -> bool:
    """Whether a survey's question has scores, and only its tag speaks for the role."""
    text = (sheet.wording or {}).get(column)
    return bool(text and key(text) not in KEYS[role] and not OWN.search(text) and sheet.holds_scores(column))


def with_given_roles(sheet: Sheet) -> Sheet:
    """The sheet with the roles that the design gives, and then those that the platform does."""
    given: dict[str, str] = {}
    for role in CHOSEN:
        if not (name := getattr(sheet.chosen, role)):
            continue
        if (column := sheet.column(name)) in given.values():
            raise InputError(f"The column {name!r} is given two roles. Name another as the {role}.")
        if role == "speaker_gender" and column == sheet.roles.get("gender"):
            raise sheet.error(
                f"the column {name!r} is the participant's, not the speaker's. Give the speaker's gender for "
                "each scene under [scenes] in the design file."
            )
        if role != "participant" and column in sheet.metadata:
            raise sheet.error(f"{name!r} is metadata of {sheet.platform}, so it is no {role}.")
        given[role] = column
    others = {role: column for role, column in sheet.roles.items() if column not in given.values()}
    return replace(sheet, roles=others | given)


def find_named(sheet: Sheet, raters: bool) -> None:
    """Give the roles that the columns' names tell. With `raters`, columns are people."""
    chosen, listed = sheet.chosen, sheet.listed(sheet.chosen.ratings)
    free = sheet.free(listed)
    candidates = {role: called(sheet, free, keys) for role, keys in KEYS.items() if role not in sheet.roles}
    if raters or chosen.rows_per_participant:
        candidates["participant"] = []
    if raters or listed or chosen.each_column or sheet.wording is not None or sheet.has("left"):
        candidates["score"] = []
    elif sheet.answers is not None and not sheet.has("score"):
        candidates["score"] = [column for column in candidates["score"] if column in sheet.answers]
    rivals = {}
    for role, found in candidates.items():
        if role == "condition":
            found = [
                c for c in found if sheet.varies(c) and (candidates.get("score") or not _rated(sheet, c))
            ]
        if found and role != "condition" and not listed and may_be_rated(sheet, found[0], role):
            sheet.ask(
                f"the question {sheet.names[found[0]]!r} could be a rating, or give the {role}.",
                "List the columns of ratings as `ratings`, or `ignore` this question.",
            )
        if found:
            sheet.roles[role] = found[0]
            rivals[role] = [other for other in found[1:] if _is_rival(sheet, role, other)]
    if twice := [column for column in sheet.roles.values() if f"{column}#2" in sheet]:
        raise sheet.error(f"more than one column is {listing(twice)}. Rename one.")
    for role in filter(rivals.get, ("participant", "condition", "score")):
        names = listing(sheet.written([sheet.roles.pop(role), *rivals[role]]))
        sheet.ask(f"the {role} could be in {names}.", f"Name the column as `{role}` (--{role}).")


def _rated(sheet: Sheet, column: str) -> bool:
    """Whether a column such as "Model" holds the scores of one condition, in a wide table."""
    if sheet.has("score") or "condition" in column:
        return False
    page = sheet.columns_of("participant") + called(sheet, sheet.names, [*KEYS["scene"], *KEYS["criterion"]])
    one_row = not page or not sheet.cells.drop_duplicates().duplicated(page).any()
    return one_row and sheet.holds_scores(column)


def _is_rival(sheet: Sheet, role: str, other: str) -> bool:
    """Whether another column with a name of this role divides the rows in another way."""
    column = sheet.roles[role]
    if role == "participant" and (column.startswith(("participant", "session")) or other in VAGUE):
        return False
    pairs = sheet.cells[[column, other]].drop_duplicates()
    return sheet.varies(other) and not (pairs[column].is_unique and pairs[other].is_unique)
