"""webMUSHRA, which writes a file for each type of page (service/write.php), and its fork by Delbosc et al."""

import re
from dataclasses import replace

import pandas as pd

from biasaudit.core.errors import InputError, counted
from biasaudit.core.groups import MISSING
from biasaudit.studies.tabular.roles import KEYS, called
from biasaudit.studies.tabular.sheet import Sheet

MARKS = ("session_test_id", "trial_id", "rating_stimulus", "rating_non_reference", "choice_answer")
INTERFACE = "the rating interface"
NUMBER = re.compile(r"-?\d+([.,]\d+)?")
ANSWERS = {"correct": "1", "incorrect": "0", "undecided": "", "unknown": "", "": ""}
GRADES = ("rating_non_reference_score", "rating_reference_score")
PAGES = (
    {"rating_stimulus", "rating_score"},
    {"rating_non_reference", *GRADES},
    {"choice_non_reference", "choice_answer"},
)


def recognizes(sheet: Sheet) -> bool:
    other = any(column.startswith(("stimuli_rating", "position_")) for column in sheet.names)
    return any(page <= set(sheet.names) for page in PAGES) or (other and "trial_id" in sheet)


def read(sheet: Sheet) -> Sheet:
    roles = {"scene": "trial_id", "time": "choice_time" if "choice_time" in sheet else "rating_time"}
    roles["test"] = "session_test_id"
    roles["gender"] = next(iter(called(sheet, sheet.names, KEYS["gender"])), "")
    if not sheet.chosen.rows_per_participant:
        ids = called(sheet, sheet.names, [*KEYS["participant"], "email", "e_mail"])
        roles["participant"] = next(filter(sheet.values, ids), "")
    if "rating_stimulus" in sheet:
        roles |= {"condition": "rating_stimulus", "score": "rating_score"}
        sheet = replace(sheet, platform="webMUSHRA")
        sheet = replace(sheet, platform=INTERFACE, scale=(0, 100)) if "date" in sheet else sheet
    elif "rating_non_reference" in sheet:
        roles |= {"condition": "rating_non_reference", "score": GRADES[0]}
        sheet = difference_grades(replace(sheet, platform="webMUSHRA's BS.1116 pages"), GRADES)
    elif "choice_answer" in sheet:
        roles |= {"condition": "choice_non_reference", "score": "choice_answer"}
        sheet = detections(replace(sheet, platform="webMUSHRA's paired comparisons"), "choice_answer")
    elif scales := [column for column in sheet.names if column.startswith("stimuli_rating")]:
        roles |= {"condition": "stimuli"} | ({"score": scales[0]} if len(scales) == 1 else {})
        sheet = replace(sheet, platform="webMUSHRA's Likert pages", answers=scales)
    else:
        raise InputError(
            f"{sheet.path} is one of webMUSHRA's spatial tests. It holds positions, not ratings."
        )
    return replace(sheet, roles={role: column for role, column in roles.items() if column in sheet})


def difference_grades(sheet: Sheet, grades: tuple[str, str]) -> Sheet:
    """The sheet with the system's grade, in the first column of `grades`, less the reference's."""
    system, reference = (sheet.numbers(column, {*MISSING, "NA", *sheet.design.missing}) for column in grades)
    differences = pd.Series(system - reference, index=sheet.cells.index).round(9)
    sheet.inquiry.note(
        "Each score is a difference grade: the system's minus the hidden reference's (BS.1116)."
    )
    cells = sheet.cells.assign(**{grades[0]: differences.map(str)})
    return replace(sheet, cells=cells, kind="difference", scale=(-4, 4))


def detections(sheet: Sheet, column: str) -> Sheet:
    """The sheet with 1 in this column where the reference was picked out, and 0 where it was not."""
    written = sheet.cells[column]
    scores = written.str.casefold().map(ANSWERS)
    if (bad := scores.isna()).any():
        known = "webMUSHRA writes correct, incorrect, undecided or unknown."
        raise sheet.error(f"{column} is {written[bad].iloc[0]!r}. {known}", bad.idxmax())
    sheet.inquiry.note("A score of 1 means that the reference was picked out, and 0 that it was not.")
    if undecided := int((scores == "").sum()):
        sheet.inquiry.tally(undecided, lambda n: f"Counted {counted(n, 'undecided trial')} as missing.")
    return replace(sheet, cells=sheet.cells.assign(**{column: scores}), kind="detection", scale=(0, 1))


def mend_resent(keys: list[str], cells: list[str]) -> list[str]:
    """A row of a submission that was sent again, without the extra copies of its questionnaire answers."""
    if keys[0] != "session_test_id" or "rating_score" not in keys:
        return cells
    ends = [keys.index(name) for name in ("date", "session_uuid", "trial_id") if name in keys]
    answers, score = min(ends, default=1) - 1, keys.index("rating_score")
    if answers < 1:
        return cells
    for extra in range(answers, len(cells) - score, answers):
        copied = cells[1 : 1 + answers] == cells[1 + extra : 1 + extra + answers]
        shifted = not NUMBER.fullmatch(cells[score]) and any(cells[len(keys) :])
        mended = cells[: 1 + answers] + cells[1 + answers + extra :]
        fits = not any(mended[len(keys) :])
        if (
            fits
            and (copied or shifted)
            and (NUMBER.fullmatch(mended[score]) or (copied and not mended[score]))
        ):
            return mended
    return cells
