"""pymushra, which exports the answers of every type of page in one table, under names of its own."""

from dataclasses import replace

from biasaudit.studies.platforms import webmushra
from biasaudit.studies.platforms.pages import rating_pages
from biasaudit.studies.tabular.sheet import Sheet

ROLES = {
    "questionnaire_uuid": "participant",
    "questionaire_uuid": "participant",
    "wm_id": "scene",
    "responses_time": "time",
    "wm_testid": "test",
    "questionaire_age": "age",
    "questionaire_sex": "gender",
    "questionaire_gender": "gender",
}
GRADES = ("responses_nonreferencescore", "responses_referencescore")
PAGES = {
    "mushra": ("responses_stimulus", "responses_score"),
    "bs1116": ("responses_nonreference", GRADES[0]),
    "paired_comparison": ("responses_nonreference", "responses_answer"),
}
"""The columns of the condition and of the score, for each type of page that holds ratings."""
MARKS = (*ROLES, *PAGES["mushra"])


def recognizes(sheet: Sheet) -> bool:
    return any(set(columns) <= set(sheet.names) for columns in PAGES.values())


def read(sheet: Sheet) -> Sheet:
    present = [page for page, columns in PAGES.items() if set(columns) <= set(sheet.names)]
    if "wm_type" in sheet:
        sheet = rating_pages(
            sheet, "wm_type", [t for t in sheet.values("wm_type") if present[0] in t.lower()]
        )
    page = next((page for page in present if sheet.values(PAGES[page][1])), present[0])
    roles = {role: column for column, role in ROLES.items() if column in sheet}
    roles["condition"], roles["score"] = PAGES[page]
    sheet = replace(sheet, platform="pymushra", roles=roles)
    if page == "bs1116":
        return webmushra.difference_grades(sheet, GRADES)
    return webmushra.detections(sheet, roles["score"]) if page == "paired_comparison" else sheet
