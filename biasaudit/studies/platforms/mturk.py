"""Batch results of Amazon Mechanical Turk, the P.808 toolkit's category ratings included."""

import json
import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from biasaudit.core.errors import InputError
from biasaudit.core.tables import key, to_numbers, to_text
from biasaudit.studies.tabular.sheet import Sheet
from biasaudit.studies.words import are_files

MARKS = ("hitid", "assignmentid", "workerid", "assignmentstatus")
SUMS = {"math1.wav": 3, "math2.wav": 7, "math3.wav": 6}
"""The answers to the spoken sums that come with the P.808 toolkit, which check that both ears are used."""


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
    if len(pairs) == len(dict(pairs)) == len(inputs) > 1:
        return _stack(sheet, dict(pairs))
    # Answers such as clarity_1 and clarity_2 are a grid: one question, asked of numbered items.
    grid = {c: re.sub(r"^(.+?)[_-]?(\d+)$", r"\1 [item \2]", labels[c]) for c in sheet.answers or ()}
    if not inputs and sum(text.endswith("]") for text in grid.values()) > 1:
        return replace(sheet, wording=grid)
    return sheet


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
            buttons = {c: re.sub(r"^.*\.(?:[a-z]+[_-]?(?=\d+$))?", "", sheet.names[c]) for c in columns}
            values = pressed.idxmax(axis=1).map(buttons)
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
            f"{sheet.path} is a P.808 test other than absolute or degradation category rating. Run the "
            "toolkit's result parser on it, and give the table of votes that it writes."
        )
    sheet = replace(_stack(sheet, answers), platform="Mechanical Turk (P.808)")
    cells, scores = sheet.cells, to_numbers(sheet.cells[sheet.roles["score"]])
    check, faults = pd.Series(False, cells.index), _unheard(sheet)
    for column, clip, tolerance in (("input.tp", "trapping", 0), ("input.gold_clips", "gold", 1)):
        if column not in sheet:
            continue
        check |= (own := (cells[sheet.roles["stimulus"]] == cells[column]) & (cells[column] != ""))
        if f"{column}_ans" in sheet:
            faults[f"failed a {clip} clip"] = own & ~(
                abs(scores - to_numbers(cells[f"{column}_ans"])) <= tolerance
            )
        elif clip == "trapping":  # In a degradation test, the trap is a reference against itself.
            faults["failed a trapping clip"] = own & ~(scores >= 4)
    sheet.inquiry.note("Trapping and gold clips are checks, not ratings.")
    if faults:
        sheet.inquiry.note(f"An assignment is left out if its worker {', or '.join(faults)}.")
    found = pd.DataFrame(faults, cells.index, dtype=bool).groupby(level=0).transform("any")
    failed = found.any(axis=1)
    always = failed.groupby(cells["workerid"].to_numpy()).transform("all")
    reasons = [" and ".join(found.columns[row]) for row in found.to_numpy(bool)]
    sheet = sheet.adding(fault=pd.Series(reasons, cells.index, str).where(always, ""))
    return sheet.rows(~check).without((failed & ~always)[~check], "rating", "their assignment failed a check")


def _unheard(sheet: Sheet) -> dict[str, pd.Series]:
    """The rows whose worker skipped a clip or missed the spoken sum, as far as the batch tells."""
    cells, faults = sheet.cells, {}
    if plays := [column for column in sheet.names if column.startswith("answer.audio_n_finish_q")]:
        faults["did not play every clip to its end"] = (cells[plays].apply(to_numbers) == 0).any(axis=1)
    if "input.math" in sheet and "answer.math" in sheet:
        sums = cells["input.math"].str.rpartition("/")[2].map(SUMS).to_numpy(float)
        sums = to_numbers(cells["input.math_ans"]) if "input.math_ans" in sheet else sums
        asked = (cells["answer.math"] != "") & np.isfinite(sums)  # It is skipped in later assignments.
        if asked.any():
            faults["got the spoken sum wrong"] = asked & (to_numbers(cells["answer.math"]) != sums)
    return faults
