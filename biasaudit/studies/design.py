"""The design file: what the rating files cannot say about a study."""

import difflib
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from biasaudit.core import groups
from biasaudit.core.errors import InputError, listing, raise_problems
from biasaudit.core.tables import read_text

VERSION = 1
WITHHELD = "COPY THE IDS FROM YOUR OWN DESIGN"
"""What a starter design writes in the place of participants' ids."""


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str | int | float) else value


Names = Annotated[tuple[str, ...], BeforeValidator(_as_list)]
Name = Annotated[str, Field(min_length=1)]
Positive = Annotated[float, Field(gt=0)]
Action = Literal["flag", "exclude"]
Choice = Literal["left", "right", "tie", "strong left", "strong right"]


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        str_strip_whitespace=True,
    )


class Columns(Section):
    """Columns whose names do not tell their role."""

    participant: Name | None = None
    condition: Name | None = None
    score: Name | None = None
    scene: Name | None = None
    criterion: Name | None = None
    speaker_gender: Name | None = None
    participant_group: Name | None = None
    """A factor between participants, such as expert or novice."""
    stimulus: Name | None = None
    left: Name | None = None
    right: Name | None = None
    choice: Name | None = None
    strength: Name | None = None
    rows_per_participant: Annotated[int, Field(ge=1)] | None = None
    pattern: Name | None = None
    """How stimuli are named, such as "{condition}_{scene}"."""
    ratings: Names = ()
    each_column: Literal["condition", "criterion", "scene", "participant"] | None = None
    """What one column of ratings stands for."""
    each_row: Literal["condition", "criterion"] | None = None
    """What one row of a survey's grid stands for."""
    ignore: Names = ()


class Scene(Section):
    gender: Name | None = None
    speaker: Name | None = None
    seconds: Positive | None = None

    @model_validator(mode="before")
    @classmethod
    def _gender_alone(cls, value: object) -> object:
        return {"gender": value} if isinstance(value, str) else value


class Screening(Section):
    failed_checks_allowed: Annotated[int, Field(ge=0)] = 0
    check_tolerance: Annotated[float, Field(ge=0)] | None = None
    clip_seconds: Positive | None = None
    unmoved: Action = "flag"
    too_fast: Action = "flag"
    hidden_reference: Action = "flag"
    reference: Name | None = None
    """The condition that is the hidden reference."""
    mid_anchor: Name | None = None
    exclude: Names = ()


class NoWorse(Section):
    margin: Positive | None = None
    pairs: tuple[tuple[Name, Name], ...] = ()
    """Each is a condition and the one that it should be no worse than."""
    higher_is_better: bool = True

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.pairs and self.margin is None:
            raise ValueError("pairs need a margin, in points of the scale")
        return self


class Design(Section):
    version: Literal[1] = 1
    title: Name = "Rating study"
    simulated: bool = False
    scale: tuple[float, float] | None = None
    missing: Names = ()
    trials: Names = ()
    skip_trials: Names = ()
    skip_conditions: Names = ()
    sheet: Name | None = None
    """The sheet of a workbook that holds the ratings."""
    pages: Names = ()
    """The types of page that hold ratings, in jsPsych and pymushra."""
    columns: Columns = Columns()
    skip_rows: dict[str, Names] = {}
    """By column, the values that mark rows to leave out."""
    answers: dict[str, float] = {}
    choices: dict[str, Choice] = {}
    criteria: dict[str, Name] = {}
    conditions: dict[str, Name] = {}
    scenes: dict[str, Scene] = {}
    screening: Screening = Screening()
    no_worse: NoWorse = NoWorse()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.scale and self.scale[0] >= self.scale[1]:
            raise ValueError("scale must give its lower end first, such as [0, 100]")
        if any(WITHHELD in names for names in (self.screening.exclude, *self.skip_rows.values())):
            raise ValueError(f"replace {WITHHELD!r} by the ids of the participants to leave out")
        for section in ("criteria", "conditions", "scenes", "answers", "choices"):
            names = [fold(name) for name in getattr(self, section)]
            if twice := sorted({name for name in names if names.count(name) > 1}):
                raise ValueError(f"[{section}] names {listing(twice)} twice")
        return self


SECTIONS: dict[str, type[Section]] = {
    "columns": Columns,
    "scenes": Scene,
    "screening": Screening,
    "no_worse": NoWorse,
}
EXAMPLES = {"scale": "scale = [0, 100]", "pairs": 'pairs = [["new", "baseline"]]'}


def load_design(
    path: Path | None,
    *,
    columns: Mapping[str, str | int | None] | None = None,
    scale: tuple[float, float] | None = None,
    margin: float | None = None,
) -> Design:
    """Read a design file, if there is one, and lay the options over it."""
    content = _read(path) if path else {}
    if scale is not None:
        content["scale"] = scale
    for section, options in (("columns", columns or {}), ("no_worse", {"margin": margin})):
        if isinstance(content.setdefault(section, {}), dict):
            content[section] |= {name: value for name, value in options.items() if value is not None}
    try:
        return Design.model_validate(content)
    except ValidationError as error:
        source = str(path) if path else "Options"
        raise_problems(source, [f"{source}: {_explain(problem)}" for problem in error.errors()])
        raise


def fold(name: str) -> str:
    """A name without the differences that mean nothing."""
    return groups.fold(name).removesuffix(".")


def suggest(name: str, known: Iterable[str]) -> str:
    """The sentence that follows a name that is not known."""
    names = {fold(option): option for option in known}
    close = difflib.get_close_matches(fold(name), names, n=1, cutoff=0.7)
    choices = f"There are: {listing(sorted(names.values()), 20)}."
    return f"Did you mean {names[close[0]]!r}? {choices}" if close else choices


def natural(name: str) -> tuple[list[str | int], str]:
    """A sort key that puts C2 before C10."""
    parts = re.split(r"([0-9]{1,18})", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def _read(path: Path) -> dict[str, Any]:
    try:
        content = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Put text, and keys that hold spaces, in straight quotes, "
            "and write decimals with a point."
        ) from error
    if isinstance(version := content.get("version"), int) and version > VERSION:
        raise InputError(f"{path} is of version {version}, but this biasaudit reads {VERSION}. Upgrade it.")
    return content


def _explain(problem: Mapping[str, Any]) -> str:
    place = [part for part in problem["loc"] if isinstance(part, str)]
    where = ".".join(place)
    if problem["type"] == "extra_forbidden":
        section = SECTIONS[place[0]] if len(place) > 1 else Design
        if section is not Design and place[-1] in Design.model_fields:
            return f"{place[-1]} is under [{place[0]}]. Move it above the first [section]."
        for name, other in SECTIONS.items():
            if place[-1] in other.model_fields:
                return f"{where} is in the wrong place. Move it under [{name}]."
        return f"{where} is not a known key. {suggest(place[-1], section.model_fields)}"
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "value_error":
        return f"{where}: {message}." if where else f"{message}."
    if place[-1] in EXAMPLES:
        return f"{where} is not well formed. Write it as {EXAMPLES[place[-1]]}."
    dotted = isinstance(problem["input"], dict) and len(place) > 1
    return f"{where} is {problem['input']!r}. {message}." + (" Quote keys that hold a dot." if dotted else "")
