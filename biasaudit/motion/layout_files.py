"""What a user says about channels: a layout's name, a layout file, a list of names or a `Layout`."""

import json
import math
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, ValidationError, model_validator

from biasaudit.core import cache, tables
from biasaudit.core.errors import InputError, raise_problems
from biasaudit.core.results import Frozen
from biasaudit.motion import rotations
from biasaudit.motion.layout import ANGLE_UNIT, Channel, Kind, Layout, Part, angle
from biasaudit.motion.meshes.vertices import VERTEX_KEYS
from biasaudit.motion.rows import MOST_CHANNELS, Group
from biasaudit.motion.vocabulary import ORDERS, known_channels, part_named, plain

BESIDE = ("layout.toml", "layout.json")
"""A layout file with one of these names serves the motion files in its folder."""
LayoutLike = str | Path | Layout


@dataclass(frozen=True)
class Declared:
    """What was said about the channels of some files, or of a generator's output."""

    name: str | None = None
    orders: tuple[tuple[str, ...], ...] = ()
    """The columns of an array without names, for each width that it may have."""
    groups: tuple[Group, ...] = ()
    columns: tuple[str, ...] = ()
    """The columns that a table with names must have."""
    generated: bool = False
    """Whether a generator made the motion, so that any column may drive an agent."""
    fps: float | None = None
    layout: Layout | None = None
    mesh: bool = False
    """Whether an array without names holds vertices."""

    @cached_property
    def digest(self) -> str:
        """Stands for all that was said."""
        return cache.digest(repr(self))

    @cached_property
    def keys(self) -> frozenset[str]:
        """The plain names of the columns, and of the fields that numbered ones come from."""
        keys = {plain(name) for name in self.columns} | (VERTEX_KEYS if self.mesh else set())
        return frozenset(
            keys | {plain(name.rpartition("_")[0]) for name in self.columns if name[-1].isdigit()}
        ) - {""}


class Entry(Frozen):
    """A `[[channels]]` table of a layout file. templates/layout.toml explains the keys."""

    name: str = Field(min_length=1)
    count: int | None = Field(None, ge=1, le=MOST_CHANNELS)
    columns: tuple[Annotated[str, Field(min_length=1)], ...] = ()
    part: Part | None = None
    kind: Kind | None = None
    usual: tuple[float, float] | None = None
    words: str | None = None
    opens_mouth: bool | None = None
    degrees: bool = False
    form: str | None = None
    values: tuple[str | int, ...] = ()
    leave_out: bool = False

    @model_validator(mode="after")
    def _agrees(self) -> Self:
        width = rotations.width(self.form or "") if self.kind == "rotation" else 1
        forms = ", ".join(form for form in rotations.WIDTHS if form != rotations.OWN_FORM)
        faults = {
            f"a rotation needs a `form`: {forms}, or Euler angles such as euler-zxy": width is None,
            f"`columns` must name {width} columns": self.columns and len(self.columns) != width,
            "`columns` and `count` exclude each other": self.columns and self.count,
            '`form` needs kind = "rotation"': self.form and self.kind != "rotation",
            '`values` needs kind = "category"': self.values and self.kind != "category",
            "`values` must differ": len({*map(str, self.values)}) < len(self.values),
            "`degrees` is for angles, Euler angles and axis-angle vectors": self.degrees
            and not (self.kind == "angle" or (self.form or "").startswith(("euler", "axis"))),
            "`usual` must be [lowest, highest]": self.usual and self.usual[0] >= self.usual[1],
        }
        if fault := next((text for text, found in faults.items() if found), None):
            raise ValueError(fault)
        return self

    def groups(self) -> list[Group]:
        width = rotations.width(self.form) or 1 if self.form else 1
        numbered = [f"{self.name}_{place}" for place in range(width * (self.count or 1))]
        columns = self.columns or (tuple(numbered) if len(numbered) > 1 else (self.name,))
        names = numbered[: self.count] if self.count else [self.name]
        radians = math.pi / 180 if self.degrees else 1 if self.kind == "angle" else None
        values = tuple(map(str, self.values))
        return [
            Group(columns[place * width :][:width], self._channels(name), self.form, radians, values)
            for place, name in enumerate(names)
        ]

    def _channels(self, name: str) -> tuple[Channel, ...]:
        part = self.part or part_named(name)
        if self.leave_out:
            return ()
        if self.kind == "rotation":
            return rotations.joint_channels(name, part, words=self.words or "")
        if self.values:
            return tuple(
                Channel(
                    name=f"{name}_{value}", part=part, kind="category", words=f"{self.words or name} {value}"
                )
                for value in self.values
            )
        usual = angle(name, part, "") if self.kind == "angle" else Channel(name=name, part=part)
        said = self.model_dump(include={"part", "kind", "usual", "words", "opens_mouth"}, exclude_none=True)
        if self.usual:
            low, high = (math.radians(end) if self.degrees else end for end in self.usual)
            said |= {"usual": (low, high), "unit": ANGLE_UNIT if self.kind == "angle" else (high - low) / 5}
        return (known_channels([name]).get(name, usual).model_copy(update=said),)


class LayoutFile(Frozen):
    """A user's `channels`, or the whole `layout` as `layout_text` stores it."""

    schema_: Literal[1] = Field(1, alias="schema")
    name: str | None = None
    fps: float | None = Field(None, gt=0)
    channels: tuple[
        Annotated[Entry, BeforeValidator(lambda e: {"name": e} if isinstance(e, str) else e)], ...
    ] = ()
    layout: Layout | None = None


def layout_in(folder: Path) -> Path | None:
    """The layout file that serves the motion files of this folder, if it has one."""
    return next((path for name in BESIDE if (path := folder / name).is_file()), None)


def declare(layout: LayoutLike | None = None, channels: Sequence[str] | None = None) -> Declared:
    """What a layout, or else a list of the columns, says."""
    if isinstance(layout, Layout):
        return _of_layout(layout)
    if layout is None:
        names = tuple(channels or ())
        return Declared(orders=(names,) if names else (), columns=names)
    if (name := str(layout).casefold().replace("_", "-").replace("smpl-x", "smplx")) in ORDERS:
        return Declared(orders=ORDERS[name], mesh=name == "mesh")
    if not Path(layout).is_file():
        raise InputError(
            f"The layout {layout} is neither a file nor one of {', '.join(ORDERS)}. "
            "For other channels, copy templates/layout.toml and give its path."
        )
    return _of_file(Path(layout), tables.read_text(Path(layout)))


@lru_cache(maxsize=32)
def stored_layout(text: str) -> Layout:
    """The layout with this JSON. The recordings of a corpus thus share one."""
    return Layout.model_validate_json(text)


def layout_text(layout: Layout) -> str:
    """A layout as the text of a `layout.json`."""
    return json.dumps({"schema": 1, "layout": layout.model_dump(mode="json")}, indent=1) + "\n"


@lru_cache(maxsize=8)
def _of_layout(layout: Layout) -> Declared:
    def group(places: list[int], form: str | None = None) -> Group:
        channels = tuple(layout.channels[place] for place in places)
        return Group(tuple(channel.name for channel in channels), channels, form)

    groups = [group(places, rotations.OWN_FORM) for places in rotations.joint_columns(layout).values()]
    groups += [group([place]) for place in rotations.other_columns(layout)]
    return Declared(layout.name, (layout.names,), tuple(groups), layout.names, layout=layout)


@lru_cache(maxsize=8)
def _of_file(path: Path, text: str) -> Declared:
    try:
        file = LayoutFile.model_validate((json if path.suffix.casefold() == ".json" else tomllib).loads(text))
    except ValidationError as error:
        raise_problems(str(path), [_problem(path, each["loc"], each["msg"]) for each in error.errors()])
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a layout file ({error}). See templates/layout.toml.") from error
    if file.layout:
        return _of_layout(file.layout)
    groups = tuple(group for entry in file.channels for group in entry.groups())
    columns = tuple(name for group in groups for name in group.columns)
    if not columns:
        raise InputError(f"{path} lists no channels. See templates/layout.toml.")
    return Declared(file.name or path.stem, (columns,), groups, columns, fps=file.fps)


def _problem(path: Path, place: tuple[int | str, ...], message: str) -> str:
    where = " ".join(f"number {step + 1}" if isinstance(step, int) else step for step in place)
    return f"{path}, {where}: {message.removeprefix('Value error, ')}. See templates/layout.toml."
