import io
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from biasaudit.report.stored import report_files
from biasaudit.report.study import render_study
from biasaudit.studies import StudyResult, analyze_study
from biasaudit.studies.preferences import analyze_votes
from tests.studies.simulated import simulate_votes, write_study

NAME = "=</script><b>R&D_1 50%</b>"


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    """A study with every section, and a condition whose name is markup."""
    folder, design = write_study(
        tmp_path_factory.mktemp("study"), participants=7, scenes_per_gender=5, careless=True
    )
    design.write_text(design.read_text().replace("Debiased", NAME))
    last = max(folder.iterdir())
    last.write_text("".join(line for line in last.read_text().splitlines(True) if "b_m1_scene2" not in line))
    return analyze_study(folder, design=design)


def test_the_page_draws_and_keeps_names_as_text(result, open_report):
    report = open_report(render_study(result), width=420)
    assert report.check_figures() == ["figure-study-1", "figure-study-2"]
    text = report.text("body")
    assert "Simulated data" in text and "failed 1 of 1 attention check" in text and "Mixed model" in text
    assert result.analyses[0].paragraph.splitlines()[0] in text
    assert NAME in report.page.inner_text("#figure-study-1") and not report.page.query_selector("main b")
    assert report.page.locator("#figure-study-1 .scatterlayer .point").count() == 3 * 6 + 3
    report.page.get_by_label("Genders within each condition").first.check(force=True)
    report.page.wait_for_function("document.querySelectorAll('#figure-study-1 .box').length == 6")
    assert not report.overflows()


def test_the_page_opens_with_the_finding_and_copies_its_paragraph(result, open_report):
    page = open_report(render_study(result)).page
    assert page.inner_text("main p").startswith("believability: Recorded was rated higher than")
    page.evaluate("document.addEventListener('copy', () => { window.copied = String(getSelection()) })")
    page.get_by_role("button", name="Copy this text").first.click()
    assert page.evaluate("copied").split() == result.analyses[0].paragraph.split()
    assert page.get_by_role("status").first.inner_text() == "Copied."
    page.emulate_media(media="print")
    assert "Copied." not in page.inner_text("main")
    page.wait_for_function("!document.querySelector('.copy').textContent.includes('Copied.')")


def test_a_page_of_votes_draws_each_tier(result, open_report):
    votes = simulate_votes(np.random.default_rng(0), strengths=(1, 0, -1), participants=12)
    votes = pd.concat([votes, votes.replace({"C1": NAME, "C2": "D2", "C3": "D3"})])
    preferences = analyze_votes(votes, set(votes["participant"]))
    voted = result.model_copy(update={"analyses": (), "anova": (), "preferences": preferences})
    assert StudyResult.model_validate_json(voted.model_dump_json()) == voted
    report = open_report(render_study(voted), width=420)
    assert report.check_figures() == ["figure-study-votes-1"] and not report.overflows()
    assert "was preferred to" in report.text("main") and "Tier 2" in report.text("main")
    assert not report.page.query_selector("main b")


def test_a_warning_names_the_conclusion_that_changed_and_links_to_it():
    rows = [(p, "A", 50) for p in range(9)] + [(p, "B", 55 + p % 3 if p else 0) for p in range(9)]
    rows += [(p, "attn_check_20", 20 if p else 90) for p in range(9)]
    result = analyze_study(pd.DataFrame(rows, columns=["participant", "condition", "score"]))
    for page in (render_study(result), render_study(result, embedded=True)):
        assert "A against B in score, from B higher to not significant" in page
        assert '<a href="#study-changes">' in page
        assert all(f'id="{target}"' in page for target in re.findall(r'<a href="#([\w-]+)"', page))


def test_the_share_of_wins_agrees_with_the_counts_of_votes():
    result = analyze_study(Path(__file__).parents[1] / "studies/cases/pairwise-votes-strength.csv")
    (found,) = result.preferences
    best, won = found.strengths[0], sum(pair.wins + pair.ties / 2 for pair in found.head_to_head[:3])
    assert found.strong and best.wins == pytest.approx(won / best.votes)
    assert "counts twice in the strengths, and once in the share of wins" in render_study(result)


def test_the_page_can_be_rebuilt_from_the_json(result):
    assert render_study(StudyResult.model_validate_json(result.model_dump_json())) == render_study(result)


def test_the_section_holds_the_same_results_under_lower_headings(result):
    section = render_study(result, embedded=True)
    assert "<h2" not in section and "<html" not in section
    assert section.count("data-table=") == render_study(result).count('<div class="table" data-table=')


def test_exports(result):
    files = {path.name: text for path, text in report_files(result, Path("report.html"), None).items()}
    anova = pd.read_csv(io.StringIO(files["study_anova.csv"]))
    assert anova["p (GG)"].tolist() == pytest.approx([row.p_corrected for row in result.anova], rel=1e-10)
    cell = result.analyses[0].cells[0]
    assert f"Recorded & {cell.mean:.2f} ({cell.sd:.2f}) &" in files["study_summary.tex"]
    assert f'"\'{NAME}"' in files["study_cells.csv"]
    assert r"R\&D\_1 50\%" in files["results.tex"] and r"\textit{F}(" in files["results.tex"]
    assert files["results.tex"].isascii()


def test_rendering_needs_no_statistics():
    script = (
        "import sys, biasaudit.report.study; assert not {'pingouin', 'scipy', 'torch'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
