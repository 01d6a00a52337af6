"""Batch results of Amazon Mechanical Turk, the P.808 toolkit's absolute category ratings included."""

import json
import re
from collections import defaultdict
from dataclasses import replace

import pandas as pd

from biasaudit.core.errors import InputError
from biasaudit.core.tables import key, to_numbers, to_text
from biasaudit.studies.tabular.sheet import Sheet
from biasaudit.studies.tabular.words import are_files

MARKS = ("hitid", "assignmentid", "workerid", "assignmentstatus")
CHECKS = {"input.tp": 0, "input.gold_clips": 1}
"""P.808's columns of trapping and gold clips, with how far an answer may be from that in `<column>_ans`."""


def recognizes(sheet: Sheet) -> bool:
    return "workerid" in sheet and any(column.startswith("answer.") for column in sheet.names)


def read(sheet: Sheet) -> Sheet:
    if "assignmentstatus" in sheet:
        rejected = sheet.cells["assignmentstatus"].str.casefold() == "rejected"
        sheet = sheet.without(rejected, "assignment", "rejected by the requester")
    sheet = _with_radio_buttons(_with_json(sheet))
    labels = {
        c: name.partition(".")[2].removesuffix(".label")
        for c, name in sheet.names.items()
        if c.startswith(("input.", "answer."))
    }
    sheet = replace(
        sheet,
        platform="Mechanical Turk",
        roles={"participant": "workerid"},
        metadata=set(sheet.names) - set(labels),
        labels=labels,
        answers=[column for column in labels if column.startswith("answer.")],
    )
    if "answer.q1_url" in sheet:
        return _p808(sheet)
    inputs = [column for column in labels if column.startswith("input.") and are_files(sheet.values(column))]
    pairs = [
        (clip, answer)
        for clip in inputs
        for answer in sheet.answers or ()
        if (number := re.findall(r"\d+", clip)) and number == re.findall(r"\d+", answer)
    ]
    return _stack(sheet, dict(pairs)) if len(pairs) == len(dict(pairs)) == len(inputs) > 1 else sheet


def _with_json(sheet: Sheet) -> Sheet:
    """The sheet with a column for each field of `Answer.taskAnswers`, a crowd-form's answers."""
    if "answer.taskanswers" not in sheet:
        return sheet
    forms = []
    for line, text in sheet.cells["answer.taskanswers"].items():
        try:
            (form,) = json.loads(text or "[{}]")
            forms.append(dict(form))
        except (ValueError, TypeError) as error:
            raise sheet.error(
                "Answer.taskAnswers is not one form in JSON. Download the batch again.", line
            ) from error
    fields = pd.json_normalize(forms).astype(object).map(to_text).add_prefix("Answer.")
    return _replacing(sheet, ["answer.taskanswers"], dict(fields.set_axis(sheet.cells.index).items()))


def _with_radio_buttons(sheet: Sheet) -> Sheet:
    """The sheet with one column for each group of buttons, for which a crowd-form sends true or false."""
    groups = defaultdict(list)
    for column, name in sheet.names.items():
        if name.count(".") > 1 and {*map(str.casefold, sheet.values(column))} <= {"true", "false"}:
            groups[name.rpartition(".")[0]].append(column)
    for name, columns in groups.items():
        pressed = sheet.cells[columns].map(str.casefold) == "true"
        if name.casefold().startswith("answer.") and len(columns) > 1 and pressed.sum(axis=1).max() == 1:
            values = pressed.idxmax(axis=1).map({c: sheet.names[c].rpartition(".")[2] for c in columns})
            sheet = _replacing(sheet, columns, {name: values.where(pressed.any(axis=1), "")})
    return sheet


def _replacing(sheet: Sheet, old: list[str], new: dict[str, pd.Series]) -> Sheet:
    cells = sheet.cells.drop(columns=old).assign(**{key(name): own.astype(str) for name, own in new.items()})
    names = {column: name for column, name in sheet.names.items() if column not in old}
    return replace(sheet, cells=cells, names=names | {key(name): name for name in new})


def _stack(sheet: Sheet, answers: dict[str, str]) -> Sheet:
    """A row for each clip of an assignment, in the columns of its first clip and answer."""
    first = next(iter(answers.items()))
    rows = [
        sheet.cells.assign(**{first[0]: sheet.cells[clip], first[1]: sheet.cells[answer]})
        for clip, answer in answers.items()
    ]
    roles = {**sheet.roles, "stimulus": first[0], "score": first[1]}
    return replace(sheet, cells=pd.concat(rows), roles=roles, metadata=set(sheet.names) - set(first))


def _p808(sheet: Sheet) -> Sheet:
    """The clips are shuffled, so each answer goes with the address that was sent back beside it."""
    answers = {c: c.removesuffix("_url") for c in sheet.names if re.fullmatch(r"answer\.q\d+_url", c)}
    if "answer.q1_order" in sheet or not all(answer in sheet for answer in answers.values()):
        raise InputError(
            f"{sheet.path} is a P.808 test other than absolute category rating. Run the toolkit's "
            "result parser on it, and give the table of votes that it writes."
        )
    sheet = replace(_stack(sheet, answers), platform="Mechanical Turk (P.808)")
    cells, workers = sheet.cells, sheet.cells["workerid"]
    check = wrong = pd.Series(False, cells.index)
    for column, tolerance in CHECKS.items():
        if column in sheet:
            own = (cells[sheet.roles["stimulus"]] == cells[column]) & (cells[column] != "")
            check = check | own
            if f"{column}_ans" in sheet:
                error = abs(to_numbers(cells[sheet.roles["score"]]) - to_numbers(cells[f"{column}_ans"]))
                wrong = wrong | (own & ~(error <= tolerance))
    failed = wrong.groupby(level=0).transform("any")
    always = failed.groupby(workers.to_numpy()).transform("all")
    sheet.inquiry.note("Trapping and gold clips are checks, not ratings.")
    sheet = sheet.adding(
        fault=always.map({True: "failed a trapping or gold clip in every assignment", False: ""})
    )
    why = "their assignment failed a trapping or gold clip"
    return sheet.rows(~check).without((failed & ~always)[~check], "rating", why)
