import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from matplotlib.figure import Figure

import biasaudit
from biasaudit.measures.swap.results import Swap
from biasaudit.report.paper import references
from biasaudit.report.paper.figures import print_figures
from biasaudit.report.paper.files import paper_files
from biasaudit.report.paper.methods import methods
from biasaudit.report.paper.results import results
from tests.report import made_up

ODD_NAME = r"_a&b $x^$ 100% \input{x} <i>"
FIGURES = ("verdicts", "effects", "tradeoff")
ROOT = Path(__file__).parents[3]


def text(paragraph):
    return references.as_text(paragraph)


@pytest.fixture(autouse=True)
def plain_fonts():
    """Here the figures keep their real fonts."""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The parts of a simulated audit with a rating study, and a name that LaTeX and Matplotlib would read."""
    folder = tmp_path_factory.mktemp("paper")
    study = biasaudit.load_result(ROOT / "tests/released/study/study.json")
    (folder / "audit.json").write_text(
        made_up.full(name=ODD_NAME).model_copy(update={"study": study}).model_dump_json(), encoding="utf-8"
    )
    biasaudit.render(folder / "audit.json")
    return folder


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_latex_compiles_with_every_citation_and_figure(folder):
    parts = ["methods", "results", "tables/verdicts", *(f"figures/{name}" for name in FIGURES)]
    (folder / "paper.tex").write_text(
        r"\documentclass[twocolumn]{article}\usepackage{graphicx,booktabs}\begin{document}"
        + "".join(rf"\input{{{part}.tex}}" + "\n\n" for part in parts)
        + r"\bibliographystyle{plain}\bibliography{references}\end{document}"
    )
    latex = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper"]
    for command in (latex, ["bibtex", "paper"], latex, latex):
        run = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
        assert run.returncode == 0, run.stdout
    assert "undefined" not in run.stdout
    assert "Warning" not in (folder / "paper.blg").read_text()


def test_the_bibliography_holds_what_is_cited_and_no_more(folder):
    def keys(result):
        bibliography = references.bibliography([methods(result), results(result)], "1")
        return set(re.findall(r"@\w+\{(\w+),", bibliography))

    cited = re.findall(r"\\cite\{(.*?)\}", (folder / "methods.tex").read_text(encoding="utf-8"))
    assert keys(made_up.full()) == set(",".join(cited).split(","))
    skipped = dict.fromkeys(made_up.motion(("a", "b")))
    lean = keys(made_up.bare(made_up.source("g", "pass", **skipped)))
    assert keys(made_up.full()) - lean == {"delbosc2024", "holm1979", "sakoe1978"}
    assert references.bibliography([[references.cited("All.", *references.IN_TEXT)]], "1").count("@") == len(
        references.IN_TEXT
    )


def test_figures_are_vectors_of_a_column_that_keep_names_as_text(folder):
    for name in FIGURES:
        pdf = (folder / f"figures/{name}.pdf").read_bytes()
        assert float(re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", pdf)[1]) / 72 == pytest.approx(3.33)
        assert b"/Subtype /Image" not in pdf
        assert b"/Type3" not in pdf
        svg = (folder / f"figures/{name}.svg").read_text(encoding="utf-8")
        assert ODD_NAME in "".join(ElementTree.fromstring(svg).itertext())
        assert all(r == g == b for r, g, b in re.findall(r": #(\w\w)(\w\w)(\w\w)", svg))


def test_simulated_data_is_marked_on_each_part_and_real_data_on_none(folder):
    names = ["methods.txt", "methods.tex", "results.txt", "results.tex", "references.bib"]
    names += [f"figures/{name}.{suffix}" for name in FIGURES for suffix in ("svg", "tex")]
    assert all("simulated" in (folder / name).read_text(encoding="utf-8").lower() for name in names)
    real = made_up.bare(made_up.source("g", "pass"))
    files = paper_files(real, folder)
    assert not [path for path, content in files.items() if "simulated" in str(content).lower()]
    assert paper_files(real, folder) == files


def test_the_marks_lie_at_the_results_figures():
    marks = {}
    for figure in print_figures(made_up.bare(made_up.source("g", "leak"))):
        figure.draw(axes := Figure().add_subplot())
        marks[figure.name] = [list(line.get_xdata()) for line in axes.lines]
    assert marks["verdicts"] == [[0.74, 0.92], [0.83]]
    assert marks["effects"][:2] == [[0.9, 2.9], [1.9]]
    assert marks["tradeoff"] == [[0.74, 0.92], [0.83, 0.83], [0.83]]


def test_the_methods_give_this_runs_settings():
    result = made_up.full().model_copy(update={"margin": 0.05, "control": "room"})
    for fact in ("margin of 5 percentage", "strata of room", "48 recordings", "3 epochs on 8 speakers"):
        assert fact in text(methods(result))


def test_the_results_claim_no_more_than_each_verdict():
    paragraph = text(results(made_up.full()))
    assert (
        "(leak: 83.0% of windows read right, 95% interval 74.0% to 92.0%, chance 50%, p = 0.001, 24 speakers)"
        in paragraph
    )
    assert "does not settle whether the speaker's gender can be read from the recorded motion" in paragraph
    assert re.search(
        r"static, the speaker's gender is guessed right less than 60%.*?fault.*?Nothing moves", paragraph
    )
    assert "lower for static than for smiler (reduced) (−33.0 points, 95% CI [−40.0, −26.0]" in paragraph


def test_an_audit_that_measured_nothing_claims_nothing():
    result = made_up.bare(made_up.unmeasured("g"))
    assert "could not be tested" in text(results(result))
    assert "cross-validated" not in text(methods(result))
    assert [figure.name for figure in print_figures(result)] == ["verdicts"]


def test_the_citation_file_names_this_release():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_bytes())["version"] == biasaudit.__version__


def test_without_labels_the_swap_stands_against_quality_and_a_shown_change_is_not_called_unsettled():
    counts = {
        "speakers": 16,
        "utterances": 16,
        "windows": 32,
        "margin": 0.1,
        "unit": "speaker",
        "left_out": {},
    }
    figures = {"balanced_accuracy": 0.56, "interval": (0.5, 0.69), "p_value": 0.01, "detectable": True}
    swap = Swap(verdict="inconclusive", reason_code="upper-bound", **counts, **figures)
    result = made_up.bare(made_up.source("g", "leak", swap=swap), groups=("female",))
    assert "whether the motion of g gives away a high or a low voice" in text(results(result))
    print_figures(result)[-1].draw(axes := Figure().add_subplot())
    assert (axes.get_xlabel(), [*axes.lines[-1].get_xdata()]) == (
        "The voice swap (balanced accuracy)",
        [0.56],
    )


def test_a_stored_leak_is_not_given_an_interval_that_reaches_chance():
    source = made_up.source("g", "leak")
    wide = source.model_copy(update={"leakage": source.leakage.model_copy(update={"interval": (0.45, 1)})})
    assert ["95% interval" in text(results(made_up.bare(each))) for each in (source, wide)] == [True, False]
