"""The questions of a survey: which of them are asked of several things, and what those things are.

There are three ways to do that: a grid with a row for each thing, questions that differ in a few words, and
one question that is asked again. The first two are alike, so those few words are called a row too.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from itertools import takewhile

from biasaudit.studies.design import fold
from biasaudit.studies.tabular.sheet import Sheet
from biasaudit.studies.words import are_files, are_systems, is_quality

GRID = re.compile(r"(.*?)\s*\[([^][]+)\]", re.DOTALL)
COUNTER = re.compile(r"(?<![^\W_])(?:#?\d+|[A-Z]|first|second|third|fourth|fifth|sixth|last)(?![^\W_])")
MOST_WORDS = 3
"""In which two questions may differ and still be the same question."""
GAP = "…"


@dataclass(frozen=True)
class Item:
    """A column's place in a survey."""

    question: str
    row: str = ""
    round: str = ""
    """Tells apart the times that one question and row are asked."""
    grid: bool = False


def find_items(sheet: Sheet, columns: list[str]) -> dict[str, Item]:
    items, spellings = {}, dict[str, str]()
    for column in columns:
        text = re.sub(r"^Q?\d+[.)] +(?=\D)", "", sheet.text(column))
        grid = GRID.fullmatch(text)
        question = spellings.setdefault(fold(grid[1] if grid else text), grid[1] if grid else text)
        items[column] = Item(question, grid[2], grid=True) if grid else Item(question)
    rows = Counter(item.question for item in set(items.values()))
    items = {
        c: Item(f"{item.question} [{item.row}]") if item.grid and rows[item.question] < 2 else item
        for c, item in items.items()
    }
    times, seen = Counter(items.values()), Counter[Item]()
    alike = _alike({i.question for i in times if not i.grid and times[i] == 1}, any_words=True)
    alike |= _alike({item.question for item in times if item.grid or times[item] > 1}, any_words=False)
    for column, item in items.items():
        seen[item] += 1
        question, words = alike.get(item.question, (item.question, ""))
        section = f"Section {seen[item]}" if times[item] > 1 else ""
        own = {"round": f"{words} {section}".strip()} if item.grid else {"row": words, "round": section}
        items[column] = Item(question, **{"row": item.row} | own, grid=item.grid)
    return _titled(items, sheet.titles)


def _alike(questions: Collection[str], *, any_words: bool) -> dict[str, tuple[str, str]]:
    """For each question that is like another: its form, and the words in which it differs."""
    forms: dict[str, dict[str, str]] = defaultdict(dict)
    for question in sorted(questions):
        words = list(re.finditer(r"\S+?(?=[?:,.!]*(?:\s|$))", question))
        for size in range(1, min(MOST_WORDS, len(words) // 2) + 1):
            for first, last in zip(words, words[size - 1 :], strict=False):
                form = question[: first.start()] + GAP + question[last.end() :]
                forms[form][question] = question[first.start() : last.end()]

    def rank(form: str) -> tuple[bool, bool, int, int]:
        words = list(forms[form].values())
        return not are_things(words), any(map(is_quality, words)), -len(words), -len(form)

    found: dict[str, tuple[str, str]] = {}
    ends = {form: [(w.split()[0], w.split()[-1]) for w in forms[form].values()] for form in forms}
    tight = [form for form in forms if all(len(set(end)) > 1 for end in zip(*ends[form], strict=True))]
    for form in sorted(tight, key=rank):
        left = {question: words for question, words in forms[form].items() if question not in found}
        if len(left) > 1 and (any_words or are_things(left.values())):
            found |= {question: (form, words) for question, words in left.items()}
    return found


def _titled(items: dict[str, Item], titles: Mapping[str, str]) -> dict[str, Item]:
    """The items with their author's titles in the place of "Section 1", or of the words that differ."""
    groups = defaultdict(list)
    for column, item in items.items():
        groups[item.question, item.row if item.round else ""].append(column)
    for columns in groups.values():
        names = [titles.get(column, "") for column in columns]
        if all(names) and 1 < len(names) == len(set(names)):
            parts = [re.split(r"(?<=_)|(?=_)", name) for name in names]
            start, end = _shared(parts), _shared([own[::-1] for own in parts])
            for column, own, name in zip(columns, parts, names, strict=True):
                short = "".join(own[start : len(own) - end]).strip("_") or name
                item = items[column]
                items[column] = replace(item, round=short) if item.round else replace(item, row=short)
    return items


def _shared(parts: list[list[str]]) -> int:
    return len([*takewhile(lambda place: len(set(place)) == 1, zip(*parts, strict=False))])


def are_things(names: Collection[str], *, numbers: bool = True) -> bool:
    """Whether names are those of systems or files, or count something, as "Voice A" and "Voice B" do."""
    stems = {COUNTER.sub("", name).strip().casefold() for name in names}
    counted = len(stems) == 1 and not stems & {"q", "item", "question", "statement"}
    return (counted and (numbers or stems != {""})) or are_systems(names) or are_files(names)
