"""What each column of a table holds, in words, for the starter design.

A text is quoted only if several participants share it. While the participants are unknown, any text could be
a name, so only media files and the listed words for systems are quoted.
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
    cells, known = sheet.cells[column], sheet.has("participant")
    who = sheet.cells[sheet.roles["participant"]].to_numpy() if known else np.arange(len(cells))
    if are_files(given.unique()):
        return _file_names(cells.str.replace("\\", "/").map(lambda name: MEDIA.sub("", name)), who)
    known |= column in sheet.columns_of("condition", "criterion", "score")
    shown = [toml(text) for text in _shared(cells, who) if known or are_systems([text])]
    return f" Such as: {listing(shown, MOST_SHOWN)}." if shown else " Text."


def _file_names(names: pd.Series, who: np.ndarray) -> str:
    """The parts of the names. The folders that all share are left out, as they may name a user's home."""
    folders = zip(*(name.split("/")[:-1] for name in names.unique() if name), strict=False)
    start = sum(len(own[0]) + 1 for own in takewhile(lambda own: len(set(own)) == 1, folders))
    parts = names.str[start:].str.split(SEPARATOR, expand=True).fillna("")
    places = [listing(_shared(parts[place], who), MOST_SHOWN) or "not shown" for place in parts.columns[::2]]
    form = "".join(part if index % 2 else "*" for index, part in enumerate(parts.iloc[0]) if part)
    return f" File names of the form {form}, whose parts are: ({'), ('.join(places)})."


def _shared(texts: pd.Series, who: np.ndarray) -> list[str]:
    sharing = pd.Series(who).groupby(texts.to_numpy()).nunique()
    common = sharing.index[sharing >= FEWEST_SHARING]
    return sorted((text for text in common if 0 < len(text) < 60 and not CONTACT.search(text)), key=natural)
