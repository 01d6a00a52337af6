"""Votes between two systems. Each is read as a row for each side, and paired up once they are named."""

import re
from itertools import permutations
from typing import get_args

import numpy as np
import pandas as pd

from biasaudit.core.errors import InputError, counted, listing
from biasaudit.studies.design import Choice, fold
from biasaudit.studies.remarks import Remarks
from biasaudit.studies.tabular.answers import absent
from biasaudit.studies.tabular.roles import called
from biasaudit.studies.tabular.sheet import Sheet
from biasaudit.studies.words import spaced

SIDES = (("left", "right"), ("a", "b"), ("1", "2"), ("first", "second"))
CHOICE = ("choice", "winner", "preference", "preferred", "vote", "chosen", "selected", "answer", "response")
STRENGTH = ("is_strong", "strong", "strength")
TIE = re.compile(
    r"tie\b.*|draw|(?:they are |about (?:the )?)?(?:equal\w*|same)\b.*|both\b.*|neither|no \w+ence"
)
STRONG = re.compile(r"\b(?:clear(?:ly)?|strong(?:ly)?|much|definitely|true|yes)\b|^1$")
WEAK = re.compile(r"\b(?:slight(?:ly)?|weak(?:ly)?|somewhat|false|no)\b|^0?$")
FILLER = re.compile(r"\b(?:the|is|one|better|prefer(?:red)?|i|video|clip|audio|sample|model|system|option)\b")
ORDER = re.compile(r"\b(?:swap\w*|flip\w*|revers\w+|order|position|side|left|first)\b")
MOST_CHOICES = 12


def find_sides(sheet: Sheet) -> None:
    """Give the roles `left`, `right`, `choice` and `strength`, if the table holds votes."""
    if sheet.has("score") or sheet.chosen.ratings or sheet.chosen.each_column or sheet.wording is not None:
        return
    free = sheet.free()
    if not sheet.has("left") and {"winner", "loser"} <= set(free):
        sheet.roles.update(left="winner", right="loser", choice="winner")
        return
    choices = called(sheet, free, CHOICE)
    systems = [column for column in free if column not in choices and not sheet.holds_scores(column)]
    pairs = [pair for pair in permutations(systems[:50], 2) if _mirror(*pair)]
    overlap = any({*sheet.values(left)} & {*sheet.values(right)} for left, right in pairs)
    if not (sheet.has("left", "right", "choice") or overlap or (pairs and choices)):
        return
    found = {"left": [pair[0] for pair in pairs], "right": [pair[1] for pair in pairs], "choice": choices}
    for role, columns in found.items():
        if role not in sheet.roles and len(columns) != 1:
            advice = "For votes, name the columns `left`, `right` and `choice`. Else name the `score`."
            sheet.ask("its rows may be votes between two systems.", advice, *(f"columns.{r}" for r in found))
        if role not in sheet.roles:
            sheet.roles[role] = columns[0]
    if strengths := called(sheet, free, STRENGTH):
        sheet.roles.setdefault("strength", strengths[0])


def sides(sheet: Sheet, frame: pd.DataFrame) -> pd.DataFrame:
    """`frame` twice, with the system of each `side` as its `condition`, and the left's share of the win."""
    choice = _choices(sheet)
    strong = choice.str.startswith("strong")
    if sheet.has("strength"):
        words = sheet.cells[sheet.roles["strength"]].map(fold)
        marked = words.map(lambda word: bool(STRONG.search(word)))
        unknown = ~marked & ~words.map(lambda word: bool(WEAK.search(word))) & ~choice.isin(["tie", ""])
        if unknown.any():
            raise sheet.error(
                f"the strength is {words[unknown].iloc[0]!r}. Write true "
                "for a strong vote and false for another, or list the column under `ignore` in [columns].",
                unknown.idxmax(),
            )
        strong |= marked & (choice != "tie")
    if strong.any():
        sheet.inquiry.tally(int(strong.sum()), lambda n: f"Counted {counted(n, 'strong vote')} twice.")
    shares = choice.str.removeprefix("strong ").map({"left": "1", "right": "0", "tie": "0.5", "": ""})
    frame = frame.assign(score=shares, weight=np.where(strong, 2.0, 1.0), kind="vote")
    return pd.concat(
        frame.assign(side=side, condition=sheet.cells[sheet.roles[side]]) for side in ("left", "right")
    )


def pair_up(rows: pd.DataFrame, remarks: Remarks) -> pd.DataFrame:
    """A row per vote: `condition` is the left system, `versus` the right, and `score` the left's share."""
    right = rows.loc[rows["side"] == "right", ["file", "line", "condition"]]
    votes = rows[rows["side"] == "left"].merge(right.rename(columns={"condition": "versus"}))
    if (same := votes["condition"] == votes["versus"]).any():
        remarks.note(f"Left out {counted(same.sum(), 'vote')} between a system and itself.")
    if votes["score"][~same].isna().all():
        raise InputError("No vote is left between two different systems. Check the columns and the design.")
    return votes[~same].drop(columns="side")


def _mirror(left: str, right: str) -> bool:
    """Whether two names differ only as `model_a` and `model_b` do."""
    words = spaced(left).split(), spaced(right).split()
    differences = [pair for pair in zip(*words, strict=False) if pair[0] != pair[1]]
    return len(words[0]) == len(words[1]) and len(differences) == 1 and differences[0] in SIDES


def _choices(sheet: Sheet) -> pd.Series:
    """Each vote as a `Choice`, or "" where there is none."""
    written = sheet.cells[sheet.roles["choice"]]
    left, right, chosen = (sheet.cells[sheet.roles[role]].map(fold) for role in ("left", "right", "choice"))
    stated: dict[str, str] = {fold(word): side for word, side in sheet.design.choices.items()}
    words = {word: stated.get(word) or _side(word, sheet) for word in chosen.unique()}
    by_side = chosen.map(words).mask(absent(written, sheet.design), "").astype(object)
    by_name = pd.Series(np.select([chosen == left, chosen == right], ["left", "right"], ""), chosen.index)
    if not stated and ((by_name != "") | by_side.isin(["tie", ""])).all():
        clash = by_side.notna() & (by_name != "") & (by_side != by_name)
        if clash.any() and {sheet.roles["left"][-1], sheet.roles["right"][-1]} == set(chosen[by_name != ""]):
            raise sheet.error(
                f"{written[clash].iloc[0]!r} could be a side or a system. "
                "Rename the systems, or say which side it is under [choices] in a design file.",
                clash.idxmax(),
            )
        return by_name.mask(by_name == "", by_side).astype(str)
    if by_side.notna().all():
        _doubt_sides(sheet)
        return by_side.astype(str)
    unknown = sorted(set(written[by_side.isna()]))
    stray = by_side.isna() & (by_name == "")
    if (by_name != "").mean() > 0.5 or len(unknown) > MOST_CHOICES:
        line = stray.idxmax() if stray.any() else by_side.isna().idxmax()
        raise sheet.error(f"the choice {written[line]!r} is neither system. Correct it.", line)
    advice = f"Under [choices], say what each means: {', '.join(map(repr, get_args(Choice)))}."
    keys = [f"choices.{word}" for word in unknown if (written == word).sum() > 1 or len(word) < 3]
    sheet.ask(f"it is not certain which side the choices {listing(unknown)} mean.", advice, *keys)


def _doubt_sides(sheet: Sheet) -> None:
    """Stop where another column says that the systems were shown in another order than the columns'."""
    systems = {*sheet.values(sheet.roles["left"]), *sheet.values(sheet.roles["right"])}
    for column in sheet.free():
        values = set(sheet.values(column))
        if ORDER.search(spaced(column)) and (len(values) == 2 or values <= systems):
            raise sheet.error(
                f"the choices name a side, and {sheet.names[column]!r} may say that the sides "
                "were swapped. Write the chosen system's name as the choice or, if the sides are those of "
                "the columns, list that column under `ignore` in [columns]."
            )


def _side(word: str, sheet: Sheet) -> str | None:
    text = spaced(word)
    if TIE.fullmatch(text):
        return "tie"
    if word.lstrip("+-").isdigit():
        return None
    core = " ".join(FILLER.sub("", WEAK.sub("", STRONG.sub("", text))).split())
    for index, side in enumerate(("left", "right")):
        if text == spaced(sheet.label(sheet.roles[side])) or core in {pair[index] for pair in SIDES}:
            return f"strong {side}" if STRONG.search(text) else side
    return None
