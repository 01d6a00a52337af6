"""Which column of a table plays which role."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from biasaudit.core.errors import InputError, listing
from biasaudit.core.tables import key
from biasaudit.studies.design import Columns
from biasaudit.studies.tabular.sheet import Sheet
from biasaudit.studies.tabular.words import (
    PEOPLE,
    are_files,
    like_background,
    like_criteria,
    like_questions,
    like_scenes,
)

ROW_IDS = "responseid uuid id"
"""Names that may as well count rows."""
ALIASES = {
    "participant": f"session_uuid {PEOPLE} prolific_pid prolific pid {ROW_IDS}",
    "condition": "condition system model method algorithm generator",
    "stimulus": "stimulus stimuli",
    "score": "score rating rating_score ratingscore mos response value",
    "scene": "scene clip video item sentence utterance sequence excerpt trial input",
    "criterion": "criterion criteria question dimension measure aspect",
    "speaker_gender": "speaker_gender speaker_sex gender_of_speaker speakergender",
    "age": "age participant_age listener_age rater_age subject_age âge",
    "gender": "gender participant_gender listener_gender rater_gender sex genre sexe",
}
"""Column keys of each role, the likeliest first."""
NAMED = ("participant", "condition", "stimulus", "scene")
"""Roles whose columns may also end in "id" or "name"."""
ENDINGS = ("_id", "id", "_name", "_code", "_number", "_no", "")
KEYS = {
    role: [name + ending for name in names.split() for ending in (ENDINGS if role in NAMED else ("",))]
    for role, names in ALIASES.items()
}
VAGUE = {name + ending for name in f"{ROW_IDS} response mos value".split() for ending in ENDINGS}
"""Keys that give their role only where no other column could have it."""
CHOSEN = (
    *(*NAMED, "score", "criterion", "speaker_gender", "participant_group"),
    *("left", "right", "choice", "strength"),
)
STIMULI = ("criterion", "scene", "condition", "stimulus", "left", "right")
"""The roles that say what a row rates."""


def known_keys(chosen: Columns) -> set[str]:
    """The keys that mark a header."""
    given = [name for role in CHOSEN if (name := getattr(chosen, role))]
    return set(map(key, [*given, *chosen.ratings])).union(*KEYS.values())


def called(sheet: Sheet, columns: Collection[str], keys: Sequence[str]) -> list[str]:
    """The columns that have one of these keys, in the order of the keys."""
    found = {column: keys.index(own) for column in columns if (own := key(sheet.label(column))) in keys}
    return sorted(found, key=found.__getitem__)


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
    chosen, listed, scene_given = sheet.chosen, set(map(key, sheet.chosen.ratings)), sheet.has("scene")
    free = sheet.free(listed)
    absent = {
        "participant": raters or chosen.rows_per_participant,
        "score": raters or listed or chosen.each_column or sheet.wording is not None or sheet.has("left"),
    }
    for role, keys in KEYS.items():
        found = [] if role in sheet.roles or absent.get(role) else called(sheet, free, keys)
        if role == "condition":
            found = [c for c in found if _varies(sheet, c) and not _is_rated(sheet, c, free)]
        if found:
            sheet.roles[role] = found[0]
            _doubt(sheet, role, found, free)
    if twice := [column for column in sheet.roles.values() if f"{column}#2" in sheet]:
        raise sheet.error(f"more than one column is {listing(twice)}. Rename one.")
    if not sheet.has("stimulus", "left"):
        texts = sheet.columns_of("scene") * (not scene_given) + sheet.free()
        files = [c for c in texts if are_files(sheet.values(c)[:50]) and _varies(sheet, c)]
        # Of a test clip and its reference, the first tells which the second is, and not the other way.
        most = max((len(sheet.values(column)) for column in files), default=0)
        if len(files := [column for column in files if len(sheet.values(column)) == most]) == 1:
            if files == sheet.columns_of("scene"):
                del sheet.roles["scene"]
            sheet.roles["stimulus"] = files[0]


def _is_rated(sheet: Sheet, column: str, free: list[str]) -> bool:
    """Whether a column such as "Model" holds the scores of one condition, in a wide table."""
    if sheet.has("score") or "condition" in column or called(sheet, free, KEYS["score"]):
        return False
    page = sheet.columns_of("participant") + called(sheet, free, [*KEYS["scene"], *KEYS["criterion"]])
    one_row = not page or not sheet.cells.drop_duplicates().duplicated(page).any()
    return one_row and sheet.holds_scores(column)


def _doubt(sheet: Sheet, role: str, found: list[str], free: list[str]) -> None:
    """Ask about a role that another column could have, or whose column holds something else."""
    column, name = found[0], sheet.names[found[0]]
    rivals = [other for other in found[1:] if not _agree(sheet, column, other)]
    if role == "participant":
        named = column.startswith(("participant", "session"))
        rivals = [other for other in rivals if not named and other not in VAGUE and _varies(sheet, other)]
    elif role == "score" and key(sheet.label(column)) in VAGUE:
        taken = set(sheet.roles.values()).union(*(keys for other, keys in KEYS.items() if other != role))
        numbers = [
            other
            for other in free
            if other not in taken
            and not like_background([sheet.label(other)])
            and sheet.holds_scores(other)
            and not sheet.is_fixed(other, "participant")
        ]
        rivals = list(dict.fromkeys([*rivals, *numbers]))
        fixed = any(sheet.is_fixed(column, by, rows=2) for by in ("condition", "stimulus"))
        sheet.roles[role] = next((c for c in numbers if fixed or like_criteria([sheet.label(c)])), column)
    elif role in ("scene", "criterion") and column.startswith(("item", "question")):
        values = sheet.values(column)
        other = "criterion" if role == "scene" else "scene"
        scenes = are_files(values) or (like_scenes(values) > 0.5 and not all(map(str.isdigit, values)))
        if (like_questions(values) if role == "scene" else scenes) and not called(sheet, free, KEYS[other]):
            sheet.propose(other, sheet.roles.pop(role), f"{name!r} could name the scene or the criterion.")
    if rivals and role in ("participant", "condition", "score"):
        why = f"the {role} could be in {listing(sheet.written([column, *rivals]))}."
        sheet.propose(role, sheet.roles[role], why, [column, *rivals])


def has_vague_ids(sheet: Sheet) -> bool:
    """Whether the column of participants may as well count rows."""
    return sheet.roles.get("participant") in VAGUE and not sheet.chosen.participant


def _agree(sheet: Sheet, first: str, second: str) -> bool:
    """Whether two columns divide the rows in the same way."""
    pairs = sheet.cells[[first, second]].drop_duplicates()
    return bool(pairs[first].is_unique and pairs[second].is_unique)


def _varies(sheet: Sheet, column: str) -> bool:
    return column in sheet.varying or len(sheet.values(column)) > 1
