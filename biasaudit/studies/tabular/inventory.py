"""What each column of a table holds, in words, for the starter design.

A text is quoted only if several participants share it. While the participants are unknown, any text could be
a name, so only media files and the listed words for systems are quoted.
"""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from biasaudit.core.errors import counted, listing
from biasaudit.core.groups import MISSING
from biasaudit.core.tables import to_numbers
from biasaudit.studies.design import natural
from biasaudit.studies.starter import toml
from biasaudit.studies.tabular.words import MEDIA, are_files, are_systems, is_personal

if TYPE_CHECKING:
    from biasaudit.studies.tabular.sheet import Sheet

FEWEST_SHARING = 3
MOST_SHOWN = 7
LARGEST_SHOWN = 1000
"""A larger number may be an id, a postcode or a telephone number."""
CONTACT = re.compile(r"@|\d{5}|\d+\.\d+\.\d+")
SEPARATOR = re.compile(r"([/_ -])")


def describe_columns(sheet: "Sheet") -> Iterator[str]:
    ids = sheet.cells[sheet.roles["participant"]] if sheet.has("participant") else None
    roles = {column: role for role, column in sheet.roles.items()}
    for position, (column, name) in enumerate(sheet.names.items(), start=1):
        if column in sheet.metadata:
            continue
        cells = sheet.cells[column][~sheet.cells[column].str.casefold().isin(MISSING)]
        facts = [counted(cells.nunique(), "value")]
        if cells.is_unique and len(cells) > 1:
            facts.append("none twice")
        if ids is not None and not ids.is_unique and roles.get(column) != "participant":
            varies = sheet.cells[column].groupby(ids.to_numpy()).nunique().max() > 1
            facts.append("varies within a participant" if varies else "fixed for each participant")
        if column in roles:
            facts.append(f"read as the {roles[column].replace('_', ' ')}")
        hidden = cells.empty or roles.get(column) in ("participant", "age", "gender")
        hidden |= column not in roles and is_personal(sheet.text(column))
        question = f" ({sheet.text(column)[:80]})" if sheet.text(column) != sheet.label(column) else ""
        title = f'"column_{position}"' if "@" in name else toml(name) + question
        yield f"{title}: {', '.join(facts)}." + ("" if hidden else _values(cells, sheet.cells[column], ids))


def _values(cells: pd.Series, column: pd.Series, ids: pd.Series | None) -> str:
    if np.isfinite(numbers := to_numbers(cells)).all():
        small = np.abs(numbers).max() <= LARGEST_SHOWN
        return f" Numbers from {numbers.min():.3g} to {numbers.max():.3g}." if small else " Large numbers."
    who = np.arange(len(column)) if ids is None else ids.to_numpy()
    if are_files(cells.unique()):
        names = column.str.replace("\\", "/").map(lambda name: MEDIA.sub("", name))
        folders = zip(*(name.split("/")[:-1] for name in names.unique() if name), strict=False)
        common = takewhile(lambda own: len(set(own)) == 1, folders)  # They may name a user's home.
        parts = (
            names.str[sum(len(own[0]) + 1 for own in common) :].str.split(SEPARATOR, expand=True).fillna("")
        )
        places = [
            listing(_shared(parts[place], who), MOST_SHOWN) or "not shown" for place in parts.columns[::2]
        ]
        shape = "".join(part if index % 2 else "*" for index, part in enumerate(parts.iloc[0]) if part)
        return f" File names of the form {shape}, whose parts are: ({'), ('.join(places)})."
    shown = [text for text in _shared(column, who) if ids is not None or are_systems([text])]
    return f" Such as: {listing(list(map(toml, shown)), MOST_SHOWN)}." if shown else " Text."


def _shared(texts: pd.Series, who: np.ndarray) -> list[str]:
    sharing = pd.Series(who).groupby(texts.to_numpy()).nunique()
    common = sharing.index[sharing >= FEWEST_SHARING]
    return sorted((text for text in common if 0 < len(text) < 60 and not CONTACT.search(text)), key=natural)
