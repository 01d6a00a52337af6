"""A rating study as a page of its own, as a section of the audit, and as files."""

import re
from collections.abc import Callable
from pathlib import Path

from markupsafe import Markup, escape

from biasaudit.report.page import render_page
from biasaudit.report.study_choice_tables import detection_table, vote_tables
from biasaudit.report.study_plots import paired_plot, strength_plot
from biasaudit.report.study_tables import crossed_tables, rating_tables, screening_tables
from biasaudit.report.tables import LATEX, Table, stacked
from biasaudit.studies import StudyResult
from biasaudit.studies.headlines import headlines
from biasaudit.studies.results.tests import GeneralClaim

SYMBOL = re.compile(r"(?<![\w'])(?:[FtH](?=\(\d)|(?:p|M|SD|N|W|g|d(?=z))(?=z? [=<>]| values)|t(?= tests?\b))")
"""The statistical symbols that the APA's style sets in italics."""
EVIDENCE = {
    "screening-matters": "study-changes",
    "hidden-reference": "study-screened",
    "not-rated-together": "study-beyond",
}
"""For a warning's code, the place on the page that bears it out. Others rest on how the files were read."""


def _gendered(result: StudyResult) -> bool:
    return any(isinstance(each.gender_claim, GeneralClaim) for each in result.by_criterion)


def _tables(result: StudyResult) -> list[Table]:
    parts = [(each.criterion, rating_tables(each, result)) for each in result.analyses]
    parts += [(each.criterion, vote_tables(each)) for each in result.preferences]
    parts += [(each.criterion, crossed_tables(each, _gendered(result))) for each in result.by_criterion]
    tests = [(test.criterion, [detection_table(test)]) for test in result.detection]
    tables = (*stacked("Criterion", [*parts, *tests], "study_"), *screening_tables(result))
    return [table for table in tables if table.rows]


def study_tables(result: StudyResult) -> list[Table]:
    """The tables to export. Those of a simulated study say so in every row."""
    tables = _tables(result)
    return [table.marked("Data", "simulated") for table in tables] if result.simulated else tables


def render_study(result: StudyResult, theme: Path | None = None, *, embedded: bool = False) -> str:
    """The study's own page or, if `embedded`, its content to stand under a heading of another page."""
    plots = [paired_plot(each, result.scale, f"study-{n}") for n, each in enumerate(result.analyses, 1)]
    votes = [strength_plot(each, f"study-votes-{n}") for n, each in enumerate(result.preferences, 1)]
    return render_page(
        "study_section.html.j2" if embedded else "study.html.j2",
        theme=theme,
        embedded=embedded,
        study=result,
        tables={table.name.removeprefix("study_"): table for table in _tables(result)},
        figures=plots,
        vote_figures=votes,
        headlines=headlines(result),
        evidence={finding.code: EVIDENCE.get(finding.code, "study-notes") for finding in result.findings},
        gendered=_gendered(result),
        typeset=_html,
    )


def study_paragraphs(result: StudyResult) -> list[str]:
    """The method, and then the results."""
    return [result.method, *(part for each in result.by_criterion for part in each.paragraph.splitlines())]


def study_texts(result: StudyResult, folder: Path) -> dict[Path, str]:
    """The paragraphs, as text and as LaTeX."""
    paragraphs = study_paragraphs(result)
    return {
        folder / "results.txt": "\n\n".join(paragraphs) + "\n",
        folder / "results.tex": "\n\n".join(map(typeset_latex, paragraphs)) + "\n",
    }


def _typeset(paragraph: str, safe: Callable[[str], str], italic: str) -> str:
    """The paragraph made safe for a format, with its symbols put into that format's `italic`."""
    pieces = re.split(f"({SYMBOL.pattern})", paragraph)
    return "".join(italic % piece if index % 2 else str(safe(piece)) for index, piece in enumerate(pieces))


def _html(paragraph: str) -> Markup:
    text = _typeset(paragraph, escape, "<i>%s</i>")
    return Markup(text.replace("ηp²", "η<sub>p</sub>²").replace("</i>z =", "</i><sub>z</sub> ="))


def typeset_latex(paragraph: str) -> str:
    text = _typeset(paragraph, lambda piece: piece.translate(LATEX), r"\textit{%s}")
    for plain, typeset in (("ηp²", r"$\eta_p^2$"), ("χ²", r"$\chi^2$")):
        text = text.replace(plain.translate(LATEX), typeset)
    return text.replace(r"\textit{d}z =", "$d_z$ =")
