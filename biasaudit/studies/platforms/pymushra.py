"""pymushra, which exports the answers of every type of page in one table."""

from dataclasses import replace

from biasaudit.studies.platforms.pages import rating_pages
from biasaudit.studies.tabular.sheet import Sheet

ROLES = {
    "questionnaire_uuid": "participant",
    "questionaire_uuid": "participant",
    "responses_stimulus": "condition",
    "responses_score": "score",
    "wm_id": "scene",
    "responses_time": "time",
    "wm_testid": "test",
    "questionaire_age": "age",
    "questionaire_sex": "gender",
    "questionaire_gender": "gender",
}
MARKS = tuple(ROLES)


def recognizes(sheet: Sheet) -> bool:
    return "responses_stimulus" in sheet and "responses_score" in sheet


def read(sheet: Sheet) -> Sheet:
    if "wm_type" in sheet:
        types = [name for name in sheet.values("wm_type") if "mushra" in name.casefold()]
        sheet = rating_pages(sheet, "wm_type", types, [])
    return replace(
        sheet, platform="pymushra", roles={role: key for key, role in ROLES.items() if key in sheet}
    )
