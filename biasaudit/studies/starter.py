"""The starter design: what the files leave open, as a design file for the user to complete.

It suggests no answer. It lies in the output folder, which people share, so it holds no file name, and no
value that could identify someone.
"""

import json
import os
import shlex
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, NoReturn

from biasaudit.core.errors import InputError
from biasaudit.core.outputs import write_file
from biasaudit.studies.design import VERSION, WITHHELD, Design
from biasaudit.studies.remarks import Remarks
from biasaudit.studies.words import is_personal

HEADING = (
    "A starter design. Nothing in it is chosen for you. Remove the # before each key that applies, write its "
    "value, and run the command again with --design and this file."
)
HINTS = {
    "missing": 'values that mean no answer, as in [-1, "skipped"]',
    "scale": "the ends of the scale, as in [1, 5]",
    "columns.participant": 'the column that says who answered, as in "name of the column"',
    "columns.rows_per_participant": "without such a column: how many rows in a run each person has",
    "columns.condition": "the column of the systems or versions to compare",
    "columns.scene": "the column of clips or sentences, which are averaged over",
    "columns.criterion": "the column that says what was asked; each is analyzed apart",
    "columns.score": "the column of scores, if there is one",
    "columns.ratings": 'or several columns of scores, as in ["first", "second"]',
    "columns.each_column": 'what each of those is: "condition", "criterion", "scene" or "participant"',
    "columns.stimulus": "a column of names that have parts, such as paths",
    "columns.pattern": 'their parts, or those of column names, as in "{condition}/{condition}/*_{scene}"',
    "columns.ignore": "a list of columns that play no part",
    "skip_rows.COLUMN": 'in that column, the values of rows to leave out, as in ["practice"]',
    "conditions.NAME": "another name for that condition; conditions with one name are merged",
    "answers.WORD": "the score of an answer in words",
}
"""The keys that every starter offers, as `section.key`."""


class Undecided(InputError):
    """The files can be read in more than one way. `starter` is the text of a design file to complete."""

    def __init__(self, doubt: str, starter: str) -> None:
        super().__init__(f"{doubt}\nSave this as a design file, complete it, and pass it on:\n\n{starter}")
        self.doubt, self.starter = doubt, starter


@contextmanager
def saving_starter(folder: Path) -> Iterator[None]:
    """Write the starter design of a block that is `Undecided`. A design that is already there stays."""
    try:
        yield
    except Undecided as error:
        content = error.starter.encode()
        paths = (folder / (f"design-{number}.toml" if number > 1 else "design.toml") for number in count(1))
        path = next(p for p in paths if not os.path.lexists(p) or (p.is_file() and p.read_bytes() == content))
        write_file(path, content)
        raise InputError(
            f"{error.doubt}\nWrote a starter design to {path}. It lists what each column holds. Fill in the "
            f"keys that apply, and run again with --design {shlex.quote(str(path))}"
        ) from None


@dataclass
class Inquiry(Remarks):
    """One reading of a study's files under a design."""

    design: Design = field(kw_only=True)
    columns: Callable[[], Iterable[str]] = tuple
    """Describes the columns of the table that was read last."""

    def ask(self, seen: str, advice: str, keys: Sequence[str] = ()) -> NoReturn:
        """Stop with a starter design that offers `keys` beside the usual ones, each as `section.key`.

        `seen` may name files and values, as it is shown only in the terminal.
        """
        lines = [*_comment(HEADING), "#", *_comment(advice)]
        if columns := [line for column in self.columns() for line in _comment(column, indent="    ")]:
            lines += ["#", "# The columns. Values that could identify someone are not shown.", *columns]
        sections = {name: _settings(given) for name, given in self._given().items()}
        for name in dict.fromkeys([*keys, *HINTS]):
            section, _, key = name.partition(".") if "." in name else ("", "", name)
            hint = f"  # {HINTS[name]}" if name in HINTS else ""
            sections.setdefault(section, {}).setdefault(key, f"# {_key(key)} ={hint}")
        for section, settings in sections.items():
            lines += ["", f"[{section}]" if section else f"version = {VERSION}", *settings.values()]
        raise Undecided(f"{seen} {advice}", "\n".join([*lines, ""]))

    def _given(self) -> dict[str, dict[str, Any]]:
        """What the design and the options already state, by section, without participants' ids."""
        given = self.design.model_dump(mode="json", exclude_defaults=True)
        if self.design.screening.exclude:
            given["screening"]["exclude"] = [WITHHELD]
        for column in filter(is_personal, self.design.skip_rows):
            given["skip_rows"][column] = [WITHHELD]
        sections = {name: keys for name, keys in given.items() if isinstance(keys, dict)}
        return {"": {key: value for key, value in given.items() if key not in sections}, **sections}


def _comment(text: str, indent: str = "") -> list[str]:
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    lines = textwrap.wrap(printable, 106, subsequent_indent=indent, break_long_words=False)
    return [f"# {line}" for line in lines]


def _settings(given: dict[str, Any]) -> dict[str, str]:
    return {key: f"{_key(key)} = {toml(value)}" for key, value in given.items()}


def _key(key: str) -> str:
    return key if key.isidentifier() and key.isascii() else toml(key)


def toml(value: Any) -> str:
    """A value as a design file writes it."""
    if isinstance(value, dict):
        return "{ " + ", ".join(_settings(value).values()) + " }"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
