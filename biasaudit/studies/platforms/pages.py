"""Exports that have rows for pages of every type, of which only some hold ratings."""

from collections.abc import Sequence

from biasaudit.core.errors import InputError, listing
from biasaudit.studies.design import fold, suggest
from biasaudit.studies.tabular.sheet import Sheet


def rating_pages(sheet: Sheet, column: str, certain: Sequence[str], likely: list[str]) -> Sheet:
    """The rows whose type the design lists, else those of the `certain` types, else of the `likely` ones."""
    types = sorted(sheet.values(column))
    for name in sheet.design.pages:
        if fold(name) not in map(fold, types):
            raise InputError(f"{sheet.path} has no page of the type {name!r}. {suggest(name, types)}")
    if not (chosen := sheet.design.pages or certain):
        why = "it is not certain which types of page hold the ratings."
        sheet.ask("pages", why, likely or None, types, section="")
        chosen = likely or sheet.inquiry.stop()
    others = [name for name in types if fold(name) not in map(fold, chosen)]
    why = f"their pages are no rating pages ({listing(others)})"
    return sheet.without(sheet.cells[column].isin(["", *others]), "row", why)
