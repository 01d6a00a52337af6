"""Answers as scores: numbers, numbers with a label, and the words of common rating scales."""

import re

import numpy as np
import pandas as pd

from biasaudit.core.errors import InputError, listing
from biasaudit.core.groups import MISSING
from biasaudit.core.tables import to_numbers
from biasaudit.studies.design import Design, fold
from biasaudit.studies.remarks import place
from biasaudit.studies.starter import Inquiry

SCALES = [
    scale.split(", ")
    for scale in (
        "strongly disagree, disagree, neutral, agree, strongly agree",
        "strongly disagree, somewhat disagree, neutral, somewhat agree, strongly agree",
        "strongly disagree, disagree, somewhat disagree, neutral, somewhat agree, agree, strongly agree",
        "bad, poor, fair, good, excellent",
        "very poor, poor, fair, good, very good",
        "very bad, bad, neutral, good, very good",
        "poor, fair, good, very good, excellent",
        "not at all, slightly, moderately, very, extremely",
        "very annoying, annoying, slightly annoying, perceptible but not annoying, imperceptible",
    )
]
"""Each from its lowest answer, which scores 1."""
NO_ANSWER = re.compile(
    r"(?:i )?(?:don.?t know|do not know|can.?t tell|cannot tell)|not applicable|no answer|skipped|\bn/a\b"
)
NUMBER = r"[-+\N{MINUS SIGN}]?\d+(?:[.,]\d+)?"
LABELLED = re.compile(
    rf"\(?({NUMBER})(?:\s*[-–:=.()]\s*|\s+)([^\W\d_]\D*)|([^\W\d_]\D*?)\s*(?:\(|[-–:=] )({NUMBER})\)?"
)
WITH_UNIT = re.compile(rf"{NUMBER}(?:\s*/\s*\d+|\D+)?")
GRADED = re.compile(r"(?:slightly|somewhat|mostly|very|strongly|extremely|completely)(?: \S+){1,2}")
MOST_WORDS = 12


def absent(text: pd.Series, design: Design) -> np.ndarray:
    """Where a cell means no answer."""
    words = text.str.casefold().isin({*MISSING, *map(str.casefold, design.missing)}).to_numpy()
    if not design.missing:
        return words
    return words | np.isin(to_numbers(text), to_numbers(pd.Series(design.missing, dtype=str)))


def holds_scores(text: pd.Series, design: Design) -> bool:
    """Whether most of a column's answers are numbers, perhaps with a label or unit, or words of a scale."""
    times = text.value_counts().head(200)
    times = times[~absent(times.index.to_series(), design)]
    stated = set(map(fold, design.answers))
    worded = [
        bool(WITH_UNIT.fullmatch(cell) or LABELLED.fullmatch(cell) or GRADED.fullmatch(_word(cell)))
        or fold(cell) in stated
        or any(_word(cell) in scale for scale in SCALES)
        for cell in times.index
    ]
    scores = np.array(worded, bool) | np.isfinite(to_numbers(times.index.to_series()))
    graded = any(GRADED.fullmatch(_word(cell)) for cell in times.index)
    return bool(len(times)) and times[scores].sum() >= times.sum() / (4 if graded else 2)


def to_scores(ratings: pd.DataFrame, inquiry: Inquiry) -> np.ndarray:
    """Each rating's score, NaN where there is no answer."""
    text = ratings["score"].str.normalize("NFKC")
    scores, blank = to_numbers(text), absent(text, inquiry.design)
    if stated := {fold(word): score for word, score in inquiry.design.answers.items()}:
        given = text.map(fold).map(stated).to_numpy(float)
        scores = np.where(np.isnan(given), scores, given)
    words = ~blank & ~np.isfinite(scores)
    if words.any():
        # Criteria with the same words share a scale, even if nobody gave one of them the top mark.
        together = _known(text[words].unique().tolist()) is not None or text[words].nunique() <= 7
        for _, rows in ratings.assign(score=text)[words].groupby("kind" if together else "criterion"):
            own = ratings.index.isin(rows.index)
            scores[own] = rows["score"].map(_score_words(rows, len(rows) < np.sum(~blank) / 10, inquiry))
    scores[blank | np.isin(scores, to_numbers(pd.Series(inquiry.design.missing, dtype=str)))] = np.nan
    return scores


def _word(cell: str) -> str:
    word = fold(cell).replace(",", "").partition(" - ")[0]  # As in "Good - Mostly natural speech".
    return "neutral" if re.fullmatch(r"neither \w+ n?or \w+|undecided", word) else word


def _labelled(words: list[str]) -> dict[str, float] | None:
    """The number in answers such as "2 - Poor", if each label always has the same."""
    found = [match for word in words if (match := LABELLED.fullmatch(word))]
    numbers = to_numbers(pd.Series([match[1] or match[4] for match in found], dtype=str))
    labels = [fold(match[2] or match[3]) for match in found]
    consistent = len(set(zip(labels, numbers, strict=True))) == len(set(labels))
    return dict(zip(words, numbers, strict=True)) if len(found) == len(words) and consistent else None


def _known(words: list[str]) -> list[str] | None:
    """The shortest common scale that has all these words."""
    return min((scale for scale in SCALES if set(map(_word, words)) <= set(scale)), key=len, default=None)


def _score_words(rows: pd.DataFrame, rare: bool, inquiry: Inquiry) -> dict[str, float]:
    """The scores of answers in words. `rare` words are a few among numbers, and so are taken for slips."""
    words = sorted(rows["score"].unique())
    if declined := [word for word in words if NO_ANSWER.search(fold(word))]:
        advice = "List the answers that mean no rating under `missing`, or score them under [answers]."
        inquiry.ask(f"The answers {listing(declined)} may mean no rating.", advice)
    if numbers := _labelled(words):
        inquiry.note("Answers that have a number and a label were scored by the number.")
        return numbers
    used = set(map(_word, words))
    if not (rare or inquiry.design.answers) and (scale := _known(words)):
        fitting = [other for other in SCALES if len(other) == len(scale) and used <= set(other)]
        if scale[len(scale) // 2] in used and {scale[0], scale[-1]} & used and len(fitting) == 1:
            inquiry.note(f"Words were scored from 1 to {len(scale)}: {', '.join(scale)}.")
            return {word: scale.index(_word(word)) + 1 for word in words}
    if rare or len(words) > MOST_WORDS or any(re.search(r"\d", word) for word in words):
        row = rows.iloc[0]
        unrated = " If its column holds no ratings, list that under `ignore` in [columns]."
        raise InputError(
            f"{place(row['file'], row['line'])}: the score is {row['score']!r}, which is not a number. "
            "Correct it, give its score under [answers] in the design or, if it means no answer, list it "
            f"under `missing`.{unrated if row['wide'] else ''}"
        )
    people = rows.groupby("score")["participant"].nunique()  # One person's own words could identify them.
    keys = [f"answers.{word}" for word in words if people[word] > 1]
    seen = f"The answers {listing(words, MOST_WORDS)} are words whose scores are not certain."
    inquiry.ask(seen, "Give each answer its number under [answers].", keys)
