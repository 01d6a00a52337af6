"""The rating scale, and scores that are off it."""

import re

import numpy as np
import pandas as pd

from biasaudit.core.errors import InputError, counted, listing, raise_problems
from biasaudit.studies.remarks import place
from biasaudit.studies.results.tests import Interval
from biasaudit.studies.starter import Inquiry

COMMON = ((0, 1), (1, 5), (-2, 2), (0, 5), (1, 7), (-3, 3), (0, 10), (-5, 5), (0, 100), (-100, 100))
FILLED = ((1, 5), (1, 7), (0, 3))
"""Scales beside which a value such as 0, 6 or -1 may be a code or a rating."""
STRAY_SHARE = 0.02
CODE = re.compile(r"-[1-9]|9|-?9+[6-9]|-?(\d)\1+")
"""Numbers that people use for no answer, such as -1, 9, 98, -77 and 999."""
MOST_CODES = 3
FEWEST_TO_SPOT_STRAYS = 12
NEAR = 0.25
"""A score within this share of the span from an inferred scale may belong to a longer scale."""
LARGEST = 1e9
STATE_IT = "State the scale with --scale LOW HIGH, and list such codes under `missing` in a design file."


def find_scale(ratings: pd.DataFrame, platform: Interval | None, inquiry: Inquiry) -> Interval:
    """The stated scale, else the platform's, else the shortest common one that holds nearly all scores."""
    known = inquiry.design.scale or platform
    scored = ratings[ratings["score"].notna() & ratings["asked"].isna()]
    if scored.empty:
        raise InputError("Every score is empty or marked as missing. Check the column of scores.")
    scores = scored["score"].to_numpy()
    _refuse(scored[np.abs(scores) > LARGEST], "any scale")
    _ask_about_codes(scored, known, inquiry)
    scale = known or _infer(scores)
    if scale is None:
        low, high = float(scores.min()), float(scores.max())
        inquiry.warn(
            "unknown-scale",
            f"The scores run from {low:g} to {high:g}, which fits no common scale. All stayed in.",
            "Slips or codes for no answer would distort the means.",
            STATE_IT,
        )
        return low, high if high > low else low + 1
    low, high = scale
    name = f"{low:g} to {high:g}"
    beyond = np.maximum(low - scores, scores - high)
    whole_points = high - low >= 100 and np.all(scores == np.round(scores))
    allowed = 0 if known or whole_points else NEAR * (high - low)
    _refuse(
        scored[beyond > allowed], f"the scale of {name}" + ("" if known else " that the other scores fit")
    )
    inquiry.note(f"Scale: {name}{'' if known else ', inferred from the scores'}.")
    if (near := scores[beyond > 0]).size:
        inquiry.warn(
            "off-scale",
            f"{counted(near.size, 'score')} lay just off the scale of {name} that the others fit, and stayed "
            f"in: {listing([f'{score:g}' for score in np.unique(near)])}.",
            "A slip or a code for no answer would distort the means.",
            STATE_IT,
        )
    return min(low, float(scores.min())), max(high, float(scores.max()))


def _infer(scores: np.ndarray) -> Interval | None:
    strays = max(1, int(STRAY_SHARE * len(scores))) if len(scores) >= FEWEST_TO_SPOT_STRAYS else 0
    fitting = (scale for scale in COMMON if np.sum((scores < scale[0]) | (scores > scale[1])) <= strays)
    return next(((float(low), float(high)) for low, high in fitting), None)


def _ask_about_codes(scored: pd.DataFrame, known: Interval | None, inquiry: Inquiry) -> None:
    """Stop at values that look like codes for no answer, however many scores have them."""
    codes, doubtful = set(), set()
    for _, scores in scored.groupby("criterion")["score"]:
        values = np.unique(scores)
        if known:
            off = values[(values < known[0]) | (values > known[1])]
            codes |= set(off) if all(map(_like_a_code, off)) else set()
            continue
        for end in (-1, 1, -1):  # Codes at one end can hide those at the other.
            found = _codes(values, end)
            codes, values = codes | found, values[~np.isin(values, list(found))]
        doubtful |= _one_too_many(scores[scores.isin(values)])
    if found := codes or doubtful:
        rows = scored[scored["score"].isin(found)]
        first, shown = rows.iloc[0], listing([f"{code:g}" for code in sorted(found)])
        inquiry.ask(
            f"{place(first['file'], first['line'])}: the score {first['score']:g} "
            f"{'is' if codes else 'may be'} off the scale of the others.",
            f"In all, {len(rows):,} of {len(scored):,} scores are {shown}. If that means no answer, list it "
            "under `missing`. If it is a rating, state the `scale`.",
        )


def _like_a_code(value: float) -> bool:
    return bool(CODE.fullmatch(f"{value:g}"))


def _codes(values: np.ndarray, end: int) -> set[float]:
    """Those of the highest (`end` 1) or lowest (-1) different values that do not belong with the rest."""
    ordered = values[::end]
    for number in range(min(MOST_CODES, len(values) - 1), 0, -1):
        far, rest = ordered[-number:], ordered[:-number]
        low, high = next(
            (s for s in COMMON if s[0] <= rest.min() and rest.max() <= s[1]), (rest.min(), rest.max())
        )
        gap, coded = abs(far[0] - rest[-1]), all(map(_like_a_code, far))
        outside = bool(np.all((far < low) | (far > high)))
        if len(rest) < 2 and np.abs(far).min() <= COMMON[-1][1]:
            continue
        if end < 0 and coded and far[0] < 0 <= low and (rest.max() > 5 or (rest.max() > 3 and number == 1)):
            return set(far)  # A scale with a negative half would reach about as far down as up.
        if gap >= 2 and coded and (outside or (far[0] < 0 and gap > np.ptp(rest) / 4)):
            return set(far)
        if gap >= max(2, high - low) and outside and number == 1 and len(rest) > 2:
            return set(far)
    return set()


def _one_too_many(scores: pd.Series) -> set[float]:
    """A frequent value just outside a scale that the others fill, such as a 0 among scores of 1 to 5."""
    times = scores.value_counts().sort_index()
    values = times.index.to_numpy()
    for end in (0, -1) if len(values) > 3 else ():
        rest = np.delete(values, end)
        filled = (rest[0], rest[-1]) in FILLED and (values[0], values[-1]) != (0, 4)
        filled |= rest[-1] <= 100 < values[end]
        # A longer scale that few reach the end of has fewer scores there than one step before.
        bump = end == 0 or times.iloc[-1] > times.iloc[-2] or values[-1] - values[-2] > 1
        if filled and bump and times.iloc[end] > max(1, STRAY_SHARE * len(scores)):
            return {values[end]}
    return set()


def _refuse(rows: pd.DataFrame, scale: str) -> None:
    fix = (
        "Correct it, list it under `missing` in the design file if it means no answer, or state the scale "
        "with --scale LOW HIGH."
    )
    problems = [
        f"{place(row['file'], row['line'])}: the score {row['score']:g} is off {scale}."
        for _, row in rows[:20].iterrows()
    ]
    if len(rows) > len(problems):
        problems.append(f"So are {counted(len(rows) - len(problems), 'more score')}.")
    if problems:
        problems[-1] += f" {fix}"
    raise_problems("The study", problems)
