"""Sentences that cite, as plain text and as LaTeX, and the bibliography of what they cite.

Each field in references.bib was checked against the work or against other works' citations of it. A field
that could not be checked is left out.
"""

from collections.abc import Iterable, Sequence
from importlib import resources
from typing import NamedTuple

from biasaudit.report.study import typeset_latex
from biasaudit.report.tables import LATEX

SOFTWARE = "biasaudit"
IN_TEXT = {
    "baevski2020": "Baevski et al., 2020",
    "delbosc2024": "Delbosc et al., 2024",
    "elazar2018": "Elazar and Goldberg, 2018",
    "hedges1981": "Hedges, 1981",
    "holm1979": "Holm, 1979",
    "hsu2021": "Hsu et al., 2021",
    "jadoul2018": "Jadoul et al., 2018",
    "ojala2010": "Ojala and Garriga, 2010",
    "panayotov2015": "Panayotov et al., 2015",
    "praat": "Boersma and Weenink",
    "sakoe1978": "Sakoe and Chiba, 1978",
    SOFTWARE: "The biasaudit maintainers",
}


class Cited(NamedTuple):
    """A sentence, and the keys of the works that are cited before its full stop."""

    text: str
    keys: tuple[str, ...]


Paragraph = Sequence[str | Cited]


def cited(text: str, *keys: str) -> Cited:
    return Cited(text.removesuffix("."), keys)


def as_text(paragraph: Paragraph) -> str:
    return " ".join(
        each if isinstance(each, str) else f"{each.text} ({'; '.join(IN_TEXT[key] for key in each.keys)})."
        for each in paragraph
    )


def as_latex(paragraph: Paragraph) -> str:
    """A line for each sentence, which keeps a manuscript's diffs short."""
    return "\n".join(
        typeset_latex(each)
        if isinstance(each, str)
        else rf"{typeset_latex(each.text)}~\cite{{{','.join(each.keys)}}}."
        for each in paragraph
    )


def bibliography(paragraphs: Iterable[Paragraph], version: str) -> str:
    """The BibTeX entries that the paragraphs cite. `version` is the release that made the audit."""
    keys = {
        key for sentences in paragraphs for each in sentences if isinstance(each, Cited) for key in each.keys
    }
    known = resources.files(__package__).joinpath("references.bib").read_text(encoding="utf-8")
    entries = {entry[entry.index("{") + 1 : entry.index(",")]: entry for entry in known.strip().split("\n\n")}
    entries[SOFTWARE] = (
        f"@misc{{{SOFTWARE},\n  author = {{{{{IN_TEXT[SOFTWARE]}}}}},\n  title = {{{{biasaudit}}}},\n"
        f"  howpublished = {{Software, version {version.translate(LATEX)}}}\n}}"
    )
    return "\n\n".join(entries[key] for key in sorted(keys)) + "\n"
