"""Names of stimuli, such as `voiceA/utt1.wav`, taken apart by a pattern."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product

import pandas as pd

from biasaudit.core.errors import InputError, listing
from biasaudit.studies.design import fold
from biasaudit.studies.tabular.sheet import Sheet
from biasaudit.studies.tabular.words import (
    GENDERS,
    MEDIA,
    are_files,
    like_criteria,
    like_scenes,
    like_systems,
)

FIELDS = ("condition", "scene", "criterion", "speaker_gender", "participant")
MOST_TRIED = 2000
"""The number of names that patterns are tried on."""
MOST_PARTS = 4


@dataclass(frozen=True)
class Split:
    """One way to take a set of names apart."""

    pattern: str
    conditions: dict[str, str]
    """By name."""
    crossed: float
    """The share of all combinations of a condition with the rest of a name that occur."""
    evidence: float
    """Above 0 if the conditions are folders, or sound more like systems than the scenes do."""
    has_scenes: bool
    """Whether the scenes sound like scenes."""


def match(pattern: str, name: str) -> dict[str, str] | None:
    """The fields of a name. A path need only end in the pattern, and its extension may be left out."""
    path = "/" in pattern or are_files([name])
    fields, expression = _compile(pattern, path)
    name = _bare(name) if path else name
    if not (found := expression.fullmatch(name)):
        return None
    parts = list(zip(fields, found.groups(), strict=True))
    return {field: "_".join(part for own, part in parts if own == field) for field in fields}


def find_splits(names: Sequence[str]) -> list[Split]:
    """The ways in which names hold a condition that recurs, the likeliest first."""
    names = sorted(names)[:: 1 + len(names) // MOST_TRIED]
    tried = filter(None, (_try(pattern, names) for pattern in dict.fromkeys(_patterns(names))))
    ranked = sorted(tried, key=lambda s: (-s.evidence, -s.crossed, len(set(s.conditions.values()))))
    different: dict[tuple[int, ...], Split] = {}
    for split in ranked:
        different.setdefault(tuple(pd.Series(split.conditions).factorize()[0]), split)
    return list(different.values())


def is_clear(splits: Sequence[Split]) -> bool:
    """Whether more speaks for the first split than for any other."""
    return bool(splits) and splits[0].evidence > max([0, *(split.evidence for split in splits[1:])])


def choose_pattern(sheet: Sheet, splits: Sequence[Split], *, header: bool = False) -> str:
    """The likeliest pattern. It is certain only where a platform's stimuli leave no rival."""
    best = splits[0]
    example, conditions = _bare(next(iter(best.conditions))), sorted(set(best.conditions.values()))
    pattern = best.pattern
    if header and not (best.has_scenes or are_files(best.conditions) or "{criterion}" in pattern):
        pattern = pattern.replace("{scene}", "{criterion}")  # If they are scenes, no number is wrong.
    elif like_criteria(conditions) > 0.5:
        pattern = pattern.replace("{condition}", "{criterion}")
    if sheet.platform and is_clear(splits) and are_files(best.conditions):
        sheet.inquiry.note(f"The names of the stimuli were read as {best.pattern}.")
    else:
        sheet.inquiry.ask(
            "pattern",
            f"Names such as {example!r} seem to have parts, of which one is {listing(conditions, 6)}. "
            'With "{condition}", each whole name is a condition.',
            pattern,
            [*(split.pattern for split in splits[:6] if split.pattern != pattern), "{condition}"],
        )
    return pattern


def take_apart(sheet: Sheet, names: pd.Series, pattern: str) -> pd.DataFrame:
    """The fields of each name down a column. One that does not fit must be listed under skip_conditions."""
    skipped = {"", *map(fold, sheet.design.skip_conditions)}
    fields = {}
    for name in names.unique():
        if not (found := match(pattern, name)) and fold(name) not in skipped:
            raise sheet.error(
                f"the pattern {pattern!r} does not fit "
                f"{name!r}. Correct the pattern, or list the name under skip_conditions.",
                names.index[names == name][0],
            )
        fields[name] = found or {"condition": name, "scene": name}
    return pd.DataFrame.from_dict(fields, orient="index").fillna("").loc[names].set_axis(names.index)


def _bare(name: str) -> str:
    return MEDIA.sub("", name.replace("\\", "/"))


@cache
def _compile(pattern: str, path: bool) -> tuple[list[str], re.Pattern[str]]:
    pieces = re.split(r"\{(\w*)\}", _bare(pattern) if path else pattern)
    fields = pieces[1::2]
    numbered = "{condition}{scene}" in pattern  # With nothing between them, the scene is a number.
    if not fields or not set(fields) <= set(FIELDS):
        choices = ", ".join(f"{{{field}}}" for field in FIELDS)
        raise InputError(f"The design's pattern is {pattern!r}. It must hold some of these: {choices}.")
    letter = "[^/]" if path else "."
    forms = {"condition": f"{letter}+?", "scene": r"\d+"} if numbered else {"condition": f"{letter}+"}
    expression = "".join(
        f"({forms.get(piece, f'{letter}+?')})"
        if index % 2
        else re.escape(piece).replace(r"\*", f"{letter}*?")
        for index, piece in enumerate(pieces)
    )
    return fields, re.compile("(?:.*/)?" * path + expression, re.IGNORECASE | re.DOTALL)


def _patterns(names: Sequence[str]) -> Iterator[str]:
    """A condition before, among or after the parts of a scene, or in one place of names that line up."""
    for separator, after, before in product("/_-. :", range(MOST_PARTS), range(MOST_PARTS)):
        if 0 < before + after < MOST_PARTS and (separator != "/" or before + after == 1 or not before):
            yield separator.join(["{scene}"] * before + ["{condition}"] + ["{scene}"] * after)
    yield from ("{condition}/*_{scene}", "{condition}/{scene}_*", "{condition}/*-{scene}")
    yield from ["{condition}{scene}"] * are_files(names)
    pieces = [re.split(r"([^\w]+|_)", _bare(name)) for name in names]
    if len({tuple(own[1::2]) for own in pieces}) != 1:
        return
    places = []
    for values in map(set, zip(*pieces, strict=True)):
        if len(values) == 1:
            places.append(min(values))
        elif like_criteria(values) > 0.5:
            places.append("{criterion}")
        else:
            genders = all(re.fullmatch(GENDERS, value, re.IGNORECASE) for value in values)
            places.append("{speaker_gender}" if genders else "{scene}")
    free = [index for index, piece in enumerate(places) if piece == "{scene}"]
    for index in free if len(free) <= MOST_PARTS and "{" not in names[0] else ():
        yield "".join([*places[:index], "{condition}", *places[index + 1 :]])


def _try(pattern: str, names: Sequence[str]) -> Split | None:
    found = []
    for name in names:
        if not (fields := match(pattern, name)):
            return None
        found.append(fields)
    conditions = {fields["condition"] for fields in found}
    lossy = "*" in pattern and len({tuple(fields.values()) for fields in found}) < len(names)
    if lossy or not 1 < len(conditions) < len(names):
        return None
    scenes = {fields["scene"] for fields in found if "scene" in fields}
    rest = {tuple(value for field, value in fields.items() if field != "condition") for fields in found}
    crossed = len({tuple(fields.values()) for fields in found}) / (len(conditions) * len(rest))
    folder = pattern.startswith("{condition}/")
    if len(rest) < 2 or not (crossed >= 0.5 or folder or like_systems(conditions) > 0.5):
        return None
    evidence = (
        like_systems(conditions)
        - like_scenes(conditions)
        - 2 * (like_criteria(conditions) > 0.5)
        + (like_scenes(scenes) - like_systems(scenes) + folder + ("{criterion}" in pattern)) / 2
    )
    by_name = {name: fields["condition"] for name, fields in zip(names, found, strict=True)}
    return Split(pattern, by_name, crossed, round(evidence, 2), like_scenes(scenes) > 0.5)
