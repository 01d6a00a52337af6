"""Google Forms: a timestamp, and then a column for each question or row of a grid, under its text."""

import re
from dataclasses import replace

from biasaudit.core.frames import FRAME
from biasaudit.studies.platforms.survey import as_survey
from biasaudit.studies.tabular.roles import KEYS, called
from biasaudit.studies.tabular.sheet import Sheet

MARKS = (
    *("timestamp", "horodateur", "zeitstempel", "marca_temporal", "carimbo_de_data/hora", "tijdstempel"),
    *("informazioni_cronologiche", "タイムスタンプ"),
)
METADATA = re.compile(r"email_address|username|(?:total_)?score|.*\[(?:score|feedback)\]")
"""What a form adds when it collects addresses, or is a quiz."""


def recognizes(sheet: Sheet) -> bool:
    others = [column for column in sheet.names if column not in MARKS]
    questions = any(re.search(r"[?[#]", column) or sheet.names[column].count(" ") > 1 for column in others)
    per_stimulus = called(sheet, others, [*KEYS["condition"], *KEYS["stimulus"], *KEYS["scene"]])
    return len(others) < len(sheet.names) and questions and not per_stimulus


def read(sheet: Sheet) -> Sheet:
    metadata = {column for column in sheet.names if column in MARKS or METADATA.fullmatch(column)}
    if sheet.path == FRAME:  # pandas reads a repeated name as "name.1".
        bare = {column: re.sub(r"\.\d+$", "", name) for column, name in sheet.names.items()}
        sheet = replace(sheet, labels={c: name for c, name in bare.items() if name in sheet.names.values()})
    stamp = next(column for column in sheet.names if column in MARKS)
    unstamped = ~sheet.cells[stamp].str.contains(r"\d")
    if not unstamped.all():
        sheet = sheet.without(unstamped, "row", "no timestamp, so no response")
    # A response has no id. Its content stands for one, so that a copy of the file counts once.
    content = sheet.cells.agg(" ".join, axis=1)
    ids = content + " " + content.groupby(content).cumcount().astype(str)
    return as_survey(sheet, "Google Forms", metadata, ids)
