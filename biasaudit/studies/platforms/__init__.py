"""One reader for each rating platform.

A reader has `MARKS`, the column keys that mark its header, `recognizes(sheet)`, and `read(sheet)`.
That leaves out the rows that are no answers, and says which columns are metadata and which have a role.
"""

from biasaudit.studies.platforms import (
    google_forms,
    jspsych,
    limesurvey,
    mturk,
    pymushra,
    qualtrics,
    webmushra,
)
from biasaudit.studies.tabular.sheet import Sheet
from biasaudit.studies.tabular.summaries import without_foot

READERS = (webmushra, pymushra, qualtrics, limesurvey, mturk, jspsych, google_forms)
MARKS = {mark for reader in READERS for mark in reader.MARKS}


def as_its_platform(sheet: Sheet) -> Sheet:
    """The sheet as its platform's reader sees it, or as it is if it is no export."""
    reader = next((reader for reader in READERS if reader.recognizes(sheet)), None)
    return reader.read(without_foot(sheet)) if reader else sheet
