"""Exports that have rows for pages of every type, of which only some hold ratings."""

from collections.abc import Sequence

from biasaudit.core.errors import InputError, listing
from biasaudit.studies.design import fold, suggest
from biasaudit.studies.tabular.sheet import Sheet


def rating_pages(sheet: Sheet, column: str, known: Sequence[str]) -> Sheet:
    """The rows whose type the design lists, or else those of the types that are `known` to hold ratings."""
    types = sorted(sheet.values(column))
    for name in sheet.design.pages:
        if fold(name) not in map(fold, types):
            raise InputError(f"{sheet.path} has no page of the type {name!r}. {suggest(name, types)}")
    if not (chosen := sheet.design.pages or known):
        advice = f"List the types that hold the ratings as `pages`. There are: {listing(types, 20)}."
        sheet.ask("it is not certain which types of page hold the ratings.", advice, "pages")
    others = [name for name in types if fold(name) not in map(fold, chosen)]
    why = f"their pages are no rating pages ({listing(others)})"
    return sheet.without(sheet.cells[column].isin(["", *others]), "row", why)
