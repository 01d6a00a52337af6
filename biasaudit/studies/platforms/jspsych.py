"""jsPsych, which writes a row for every screen. Sliders and Likert pages hold the ratings."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd

from biasaudit.core.tables import key, to_numbers
from biasaudit.studies.platforms.pages import rating_pages
from biasaudit.studies.tabular.roles import KEYS, called
from biasaudit.studies.tabular.sheet import Sheet
from biasaudit.studies.words import MEDIA, are_files

MARKS = ("trial_type", "trial_index", "time_elapsed", "internal_node_id")
METADATA = (*MARKS, "rt", "slider_start", "start", "question_order", "plugin_version", "responses", "success")
RATING_PAGES = ("-slider-response", "survey-likert", "survey-slider")


def recognizes(sheet: Sheet) -> bool:
    return "trial_type" in sheet and sum(mark in sheet for mark in MARKS) > 1 and bool(_responses(sheet))


def read(sheet: Sheet) -> Sheet:
    chosen = sheet.chosen
    sheet = replace(sheet, platform="jsPsych", metadata=METADATA, roles={"score": "response"})
    if not chosen.participant and not called(sheet, sheet.names, KEYS["participant"]):
        sheet = _with_runs(sheet)
    cells = sheet.cells
    responses = cells[_responses(sheet)].agg("".join, axis=1)
    shown = cells.get("stimulus", pd.Series("", cells.index, str)).map(_media)
    # A page of questions has no stimulus of its own, and is about the one just before it.
    follows = cells["trial_type"].str.casefold().str.startswith("survey") & (shown == "")
    if "trial_index" in sheet:
        follows &= np.diff(to_numbers(cells["trial_index"]), prepend=np.nan) == 1
    unanswered = responses.str.casefold().isin(["", "null"]) | ~cells["trial_type"].str.endswith(RATING_PAGES)
    shown = shown.mask(follows, shown.where(unanswered, "").shift(fill_value=""))
    columns = [key(chosen.condition)] if chosen.condition else called(sheet, sheet.names, KEYS["condition"])
    conditions = [column for column in columns if column in sheet and column != "stimulus"]
    cells = cells.assign(response=responses, stimulus=shown, **{"(named)": shown})
    if conditions:
        cells["(named)"] = cells[conditions[0]].replace("null", "")
    sheet = replace(sheet, cells=cells, names=sheet.names | {"response": "response", "stimulus": "stimulus"})

    named = (cells["(named)"] != "") | (cells["(named)"] == "").all()
    types = sorted(set(cells["trial_type"][named & (responses != "")]))
    known = [name for name in types if name.casefold().endswith(RATING_PAGES)]
    sheet = rating_pages(sheet, "trial_type", known)
    sheet = sheet.without(~named[sheet.cells.index], "answer", "they name no condition")
    return _by_question(replace(sheet, cells=sheet.cells.drop(columns="(named)")))


def _responses(sheet: Sheet) -> list[str]:
    """The columns of answers. Before version 6.3, surveys and buttons had their own."""
    return [column for column in ("response", "responses", "button_pressed") if column in sheet]


def _media(stimulus: str) -> str:
    """The one file that a screen shows: by its name, in HTML, or as a list of one clip in several formats."""
    names = (
        re.findall(r"""src=["']?([^"' >]+)""", stimulus) or re.findall(r'^\["([^"]+)', stimulus) or [stimulus]
    )
    clips = {MEDIA.sub("", name): name for name in names if are_files([name]) and "<" not in name}
    return clips.popitem()[1] if len(clips) == 1 else ""


def _with_runs(sheet: Sheet) -> Sheet:
    """Take each run of the experiment as a participant, if the rows are still in the order of the runs."""
    if "run_id" in sheet:
        return sheet.adding(participant=sheet.cells["run_id"])
    if "trial_index" not in sheet:
        return sheet
    index = to_numbers(sheet.cells["trial_index"])
    starts = index == index[0]
    if not (np.diff(index) > 0)[~starts[1:]].all() or (starts[1:] & starts[:-1]).any():
        return sheet
    sheet.inquiry.note("There is no participant id: each run of the experiment is one participant.")
    content = sheet.cells.agg(" ".join, axis=1).groupby(starts.cumsum()).transform(lambda rows: "".join(rows))
    return sheet.adding(participant=pd.util.hash_pandas_object(content, index=False).astype(str))


def _by_question(sheet: Sheet) -> Sheet:
    """A row for each question of a page, whose answers are an object in JSON."""
    if not sheet.cells["response"].str.startswith("{").any():
        return sheet
    rows = []
    for position, (line, text) in enumerate(sheet.cells["response"].items()):
        try:
            answers = json.loads(text) if text.startswith("{") else {"score": text}
        except ValueError as error:
            raise sheet.error("the response is not valid JSON. Export it again.", line) from error
        rows += [(position, name, "" if value is None else str(value)) for name, value in answers.items()]
    positions, criteria, scores = map(list, zip(*rows, strict=True))
    cells = sheet.cells.iloc[positions].assign(response=scores)
    if cells["trial_type"].str.casefold().eq("survey-likert").all():
        sheet.inquiry.note("jsPsych counts the answers of a Likert scale from 0.")
        top = np.nanmax([4, *to_numbers(cells["response"])])
        sheet = replace(sheet, scale=(0, float(top))) if top <= 10 else sheet
    return replace(sheet, cells=cells).adding(criterion=pd.Series(criteria, cells.index))
