"""What the files leave open, gathered into a design file that settles it."""

import json
import os
import shlex
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, NoReturn

from biasaudit.core.errors import InputError, listing
from biasaudit.core.outputs import write_file
from biasaudit.studies.design import VERSION, Design
from biasaudit.studies.remarks import Remarks

HEADING = (
    "A starter design. Check each answer that has a comment above it, and fill in each key that is "
    "commented out. Then run the command again with --design and this file."
)


class Undecided(InputError):
    """The files can be read in more than one way. `starter` is the text of a design file that chooses one."""

    def __init__(self, doubts: str, starter: str) -> None:
        super().__init__(f"{doubts}\nSave this as a design file, check it, and pass it on:\n\n{starter}")
        self.doubts, self.starter = doubts, starter


@contextmanager
def saving_starter(folder: Path) -> Iterator[None]:
    """Write the starter design of a block that is `Undecided`. A design that is already there stays."""
    try:
        yield
    except Undecided as error:
        content = error.starter.encode()
        paths = (folder / f"design{f'-{number}' * (number > 1)}.toml" for number in count(1))
        path = next(p for p in paths if not os.path.lexists(p) or (p.is_file() and p.read_bytes() == content))
        write_file(path, content)
        raise InputError(
            f"{error.doubts}\nWrote a starter design to {path}. Check it, fill in what is commented out, "
            f"and run again with --design {shlex.quote(str(path))}"
        ) from None


@dataclass
class Question:
    why: str
    likely: Any
    candidates: Sequence[str]
    guess: bool
    """Whether so little speaks for `likely` that it is written as a comment, and the user must choose."""


@dataclass
class Inquiry(Remarks):
    """One reading of a study's files. It goes on with likely answers, so that one run finds every doubt."""

    design: Design = field(kw_only=True)
    questions: dict[tuple[str, str], Question] = field(default_factory=dict)
    """By the design file's section and key."""
    files: list[str] = field(default_factory=list)
    """Their names may hold participants' ids, so the starter leaves them out."""

    def ask(
        self,
        key: str,
        why: str,
        likely: Any,
        candidates: Sequence[str] = (),
        section: str = "columns",
        *,
        guess: bool = False,
    ) -> None:
        """Record a doubt. `likely` is None where nothing speaks for one answer."""
        asked = Question(why, likely, candidates, guess or likely is None)
        question = self.questions.setdefault((section, key), asked)
        if isinstance(likely, list) and isinstance(question.likely, list):
            question.likely = list(dict.fromkeys([*question.likely, *likely]))

    def stop(self) -> NoReturn:
        lines = {question.why: "" for question in self.questions.values()}
        for (_, key), question in self.questions.items():
            if not question.guess:
                shown = textwrap.shorten(_toml(question.likely), 100, placeholder=" ...")
                lines[question.why] += f" Likely: {key} = {shown}."
        raise Undecided("\n".join(why + likely for why, likely in lines.items()), self._starter())

    @contextmanager
    def settled(self) -> Iterator[None]:
        """Let nothing that rests on a likely answer leave the block, be it a result or an error."""
        try:
            yield
        except InputError:
            if not self.questions:
                raise
        if self.questions:
            self.stop()

    def _anonymous(self, why: str) -> str:
        file = max((file for file in self.files if why.startswith(file)), key=len, default=None)
        return why if file is None else "The table" + why.removeprefix(file)

    def _starter(self) -> str:
        given = self.design.model_dump(mode="json", exclude_defaults=True)
        sections = {"": {"version": VERSION} | {k: v for k, v in given.items() if not isinstance(v, dict)}}
        sections |= {name: keys for name, keys in given.items() if isinstance(keys, dict)}
        for (section, key), question in self.questions.items():
            sections.setdefault(section, {})[key] = question
        lines, explained = _comment(HEADING), set()
        for section, keys in sections.items():
            lines += ["", f"[{section}]"] if section else []
            for key, value in keys.items():
                name = key if key.isidentifier() and key.isascii() else _toml(key)
                guess = False
                if isinstance(value, Question):
                    if value.why not in explained:
                        lines += ["", *_comment(self._anonymous(value.why))]
                        explained.add(value.why)
                    if value.candidates:
                        lines += _comment(f"Candidates: {listing([*map(_toml, value.candidates)], 40)}")
                    value, guess = value.likely, value.guess
                lines.append("# " * guess + f"{name} =" + ("" if value is None else f" {_toml(value)}"))
        return "\n".join([*lines, ""])


def _comment(text: str) -> list[str]:
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return [f"# {line}" for line in textwrap.wrap(printable, 100, break_long_words=False)]


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml(item)}" for key, item in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)
