"""Votes between two systems. Each is read as a row for each side, and paired up once they are named."""

import re
from itertools import chain, permutations
from typing import get_args

import numpy as np
import pandas as pd

from biasaudit.core.errors import InputError, counted, listing
from biasaudit.studies.design import Choice, fold
from biasaudit.studies.remarks import Remarks
from biasaudit.studies.tabular.answers import absent
from biasaudit.studies.tabular.roles import KEYS, called
from biasaudit.studies.tabular.sheet import Sheet
from biasaudit.studies.tabular.words import spaced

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
    if sheet.has("score"):
        return
    free = sheet.free()
    if not sheet.has("left") and {"winner", "loser"} <= set(free):
        sheet.roles.update(left="winner", right="loser", choice="winner")
        return
    choices = called(sheet, free, CHOICE)
    pairs = _pairs(sheet, free, lenient=bool(choices) or sheet.has("left", "choice"))
    if not (pairs or sheet.has("left", "choice")):
        return
    found = {"left": [pair[0] for pair in pairs], "right": [pair[1] for pair in pairs], "choice": choices}
    certain = {role: len(columns) == 1 for role, columns in found.items()}
    if pairs and not _mirror(*pairs[0]):
        certain |= {"left": False, "right": False}
    sides = {*sheet.roles.values(), *found["left"], *found["right"]}
    few = [c for c in free if c not in sides and 1 < len(sheet.values(c)) <= MOST_CHOICES]
    sided = [c for c in few if {"left", "right"} <= {*map(fold, sheet.values(c))}]
    found["choice"] = choices or called(sheet, few, KEYS["score"]) or sided
    for role, columns in found.items():
        if role not in sheet.roles and not certain[role]:
            why = f"{sheet.path} seems to hold votes. Name the columns of the two systems and of the winner."
            likely, guess = sheet.names[columns[0]] if columns else None, role == "choice" and not choices
            sheet.inquiry.ask(role, why, likely, sheet.written(free), guess=guess)
        if role not in sheet.roles and columns:
            sheet.roles[role] = columns[0]
    if not set(found) <= set(sheet.roles):
        sheet.inquiry.stop()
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


def _pairs(sheet: Sheet, free: list[str], *, lenient: bool) -> list[tuple[str, str]]:
    """The pairs of columns that may hold the two systems of a vote, the likeliest first."""
    named = [column for column in free if not re.fullmatch(r"[-\d.,]+", sheet.values(column)[0])]
    sided = [column for column in named if {*spaced(column).split()} & {*chain(*SIDES)}]
    pairs = [pair for pair in permutations(sided[:20], 2) if _mirror(*pair)]
    if pairs and lenient:
        return sorted(pairs, key=lambda pair: len(sheet.values(pair[0])))
    pairs += [(c, other) for c in called(sheet, named, KEYS["condition"]) for other in named if other != c]
    return [
        (left, right)
        for left, right in pairs
        if len({*sheet.values(left)} & {*sheet.values(right)}) > (not _mirror(left, right))
        and (sheet.cells[left] != sheet.cells[right]).all()
    ]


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
    why = (
        f"it is not certain which side the choices {listing(unknown)} mean. Each is one of: "
        f"{', '.join(get_args(Choice))}."
    )
    numbered = {"1": "left", "2": "right"} if unknown == ["1", "2"] else {}
    for word in unknown:
        sheet.ask(word, why, numbered.get(word), section="choices")
    sheet.inquiry.stop()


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
