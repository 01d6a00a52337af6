"""What each column of a table holds, in words, for the starter design.

A text is quoted only if several participants share it. One that never changes for a participant may be about
that person, and so may any text while the participants are unknown. Those are quoted only if they all name
systems.
"""

import re
from collections.abc import Iterator
from itertools import takewhile

import numpy as np
import pandas as pd

from biasaudit.core.errors import counted, listing
from biasaudit.core.groups import MISSING
from biasaudit.core.tables import to_numbers
from biasaudit.studies.design import natural
from biasaudit.studies.starter import toml
from biasaudit.studies.tabular.sheet import Sheet
from biasaudit.studies.words import MEDIA, are_files, are_systems, is_personal

FEWEST_SHARING = 3
MOST_SHOWN = 7
LARGEST_SHOWN = 1000
"""A larger number may be an id, a postcode or a telephone number."""
CONTACT = re.compile(r"@|\d{5}|\d+\.\d+\.\d+")
SEPARATOR = re.compile(r"([/_ -])")


def describe_columns(sheet: Sheet) -> Iterator[str]:
    roles = {column: role for role, column in sheet.roles.items()}
    for position, (column, name) in enumerate(sheet.names.items(), start=1):
        if column in sheet.metadata:
            continue
        cells, role = sheet.cells[column], roles.get(column)
        given = cells[~cells.str.casefold().isin(MISSING)]
        facts = [counted(given.nunique(), "value")]
        if given.is_unique and len(given) > 1:
            facts.append("none twice")
        if role != "participant" and sheet.is_fixed(column, "participant"):
            facts.append("fixed for each participant")
        elif role != "participant" and sheet.has("participant") and sheet.recurs(sheet.roles["participant"]):
            facts.append("varies within a participant")
        if role:
            facts.append(f"read as the {role.replace('_', ' ')}")
        personal = role in ("participant", "age", "gender") if role else is_personal(sheet.text(column))
        values = "" if personal or given.empty else _values(sheet, column, given)
        question = f" ({sheet.text(column)[:80]})" if sheet.text(column) != sheet.label(column) else ""
        title = f'"column_{position}"' if "@" in name else toml(name) + question
        yield f"{title}: {', '.join(facts)}.{values}"
    if not sheet.has("participant"):
        yield "No column is read as the participant yet."


def _values(sheet: Sheet, column: str, given: pd.Series) -> str:
    if np.isfinite(numbers := to_numbers(given)).all():
        own = given.nunique() == 1 or sheet.is_fixed(column, "participant")
        hidden = own or np.abs(numbers).max() > LARGEST_SHOWN
        return " Numbers." if hidden else f" Numbers from {numbers.min():.3g} to {numbers.max():.3g}."
    cells, named = sheet.cells[column], column in sheet.columns_of("condition", "criterion", "score")
    who = sheet.cells[sheet.roles["participant"]] if sheet.has("participant") else None
    if are_files(given.unique()):
        return _file_names(cells.str.replace("\\", "/").map(lambda name: MEDIA.sub("", name)), who)
    shown = list(map(toml, _shared(cells, who) if named else _harmless(cells, who)))
    return f" Such as: {listing(shown, MOST_SHOWN)}." if shown else " Text."


def _file_names(names: pd.Series, who: pd.Series | None) -> str:
    """The parts of the names. The folders that all share are left out, as they may name a user's home."""
    folders = zip(*(name.split("/")[:-1] for name in names.unique() if name), strict=False)
    start = sum(len(own[0]) + 1 for own in takewhile(lambda own: len(set(own)) == 1, folders))
    parts = names.str[start:].str.split(SEPARATOR, expand=True).fillna("")
    places = [
        listing(_harmless(part, who), MOST_SHOWN) or counted(part.nunique(), "value")
        for _, part in parts.iloc[:, ::2].items()
    ]
    form = "".join(part if index % 2 else "*" for index, part in enumerate(parts.iloc[0]) if part)
    return f" File names of the form {form}, whose parts are: ({'), ('.join(places)})."


def _harmless(texts: pd.Series, who: pd.Series | None) -> list[str]:
    personal = who is None or (who.duplicated().any() and texts.groupby(who).nunique().max() == 1)
    return [] if personal and not are_systems(set(texts) - {""}) else _shared(texts, who)


def _shared(texts: pd.Series, who: pd.Series | None) -> list[str]:
    sharing = texts.value_counts() if who is None else who.groupby(texts).nunique()
    common = sharing.index[sharing >= FEWEST_SHARING]
    return sorted((text for text in common if 0 < len(text) < 60 and not CONTACT.search(text)), key=natural)
