"""The files that hold a paper's parts."""

import base64
import io
import warnings
from collections.abc import Mapping
from pathlib import Path

from biasaudit.auditing.results import AuditResult
from biasaudit.core.progress import log, steps
from biasaudit.report.paper.figures import PrintFigure, print_figures
from biasaudit.report.paper.methods import methods
from biasaudit.report.paper.references import Paragraph, as_latex, as_text, bibliography
from biasaudit.report.paper.results import results
from biasaudit.report.study import study_paragraphs, typeset_latex

COLUMN = 3.33
"""Inches: a column of an ACM paper, and a little less than one of IEEE's."""
MARK = "Simulated data"
STYLE = {
    **dict.fromkeys(("font.size", "axes.labelsize", "xtick.labelsize", "ytick.labelsize"), 7.5),
    **dict.fromkeys(("axes.spines.top", "axes.spines.right", "legend.frameon", "text.parse_math"), False),
    **{"legend.fontsize": 7.5, "legend.borderaxespad": 0, "lines.linewidth": 1, "lines.markersize": 5},
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    "svg.fonttype": "none",
    "svg.hashsalt": "biasaudit",
}
UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


def paragraphs(result: AuditResult) -> dict[str, list[Paragraph]]:
    """The methods and the results. A rating study adds its own paragraphs to each."""
    method, *findings = study_paragraphs(result.study) if result.study else [""]
    return {
        "methods": [methods(result), *([[method]] if method else [])],
        "results": [results(result), *([each] for each in findings)],
    }


def references(result: AuditResult) -> str:
    """The BibTeX entries of what the paragraphs cite."""
    texts = paragraphs(result)
    entries = bibliography([*texts["methods"], *texts["results"]], result.provenance.versions["biasaudit"])
    return f"% For an audit of {MARK.lower()}.\n\n{entries}" if result.simulated else entries


def drawn_figures(result: AuditResult, files: Mapping[Path, str | bytes]) -> list[tuple[PrintFigure, str]]:
    """Each figure among the `paper_files`, with its SVG as an address that holds the image."""
    images = {
        path.stem: each for path, each in files.items() if path.suffix == ".svg" and isinstance(each, bytes)
    }
    return [
        (figure, f"data:image/svg+xml;base64,{base64.b64encode(images[figure.name]).decode()}")
        for figure in print_figures(result)
        if figure.name in images
    ]


def paper_files(result: AuditResult, folder: Path) -> dict[Path, str | bytes]:
    """The paragraphs as text and LaTeX, what they cite, and each figure with its caption."""
    files: dict[Path, str | bytes] = {}
    texts = paragraphs(result)
    for name, parts in texts.items():
        files[folder / f"{name}.txt"] = "\n\n".join(map(as_text, parts)) + "\n"
        files[folder / f"{name}.tex"] = "\n\n".join(map(as_latex, parts)) + "\n"
    files[folder / "references.bib"] = references(result)
    figures = print_figures(result)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for figure in steps(figures, "Drawing figures", len(figures)):
            drawn = _draw(figure, result.simulated) | {"tex": _float(figure, result.simulated)}
            files |= {folder / "figures" / f"{figure.name}.{suffix}": each for suffix, each in drawn.items()}
    if any("missing from font" in str(each.message) for each in caught):
        log.warning("The font of figures/*.pdf lacks some letters of your names. The SVG files have them.")
    return files


def _draw(figure: PrintFigure, simulated: bool) -> dict[str, str | bytes]:
    from matplotlib import style
    from matplotlib.figure import Figure
    from matplotlib.layout_engine import ConstrainedLayoutEngine

    drawn: dict[str, str | bytes] = {}
    with style.context(STYLE, after_reset=True):
        sheet = Figure((COLUMN, figure.height + (0.18 if simulated else 0)), dpi=288)
        figure.draw(sheet.add_subplot())
        if simulated:
            sheet.suptitle(MARK, x=0.99, horizontalalignment="right", fontsize=7.5)
        ConstrainedLayoutEngine().execute(sheet)  # Given to the figure, it would draw each file twice.
        for suffix, metadata in UNDATED.items():
            sheet.savefig(content := io.BytesIO(), format=suffix, metadata=metadata)
            drawn[suffix] = content.getvalue()
    return drawn


def _float(figure: PrintFigure, simulated: bool) -> str:
    caption = typeset_latex(f"{MARK}. {figure.caption}" if simulated else figure.caption)
    lines = [
        r"% Needs \usepackage{graphicx}",
        *(r"\begin{figure}", r"\centering", rf"\includegraphics{{figures/{figure.name}.pdf}}"),
        *(rf"\caption{{{caption}}}\label{{fig:{figure.name}}}", r"\end{figure}"),
    ]
    return "\n".join(lines) + "\n"
