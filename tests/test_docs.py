"""The walkthrough's commands give what its text says, and the manual's links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

import biasaudit

ROOT = Path(__file__).parents[1]
PAGES = sorted(
    path for folder in (".", "docs", "generators", "examples") for path in (ROOT / folder).glob("*.md")
)


@pytest.mark.slow
def test_the_walkthrough_leads_from_wav_files_to_a_remedy_and_a_paragraph(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    text = (ROOT / "docs/walkthrough.md").read_text()
    for line in re.findall(r"^biasaudit (.*)$", "".join(re.findall(r"```sh(.*?)```", text, re.S)), re.M):
        outcome = cli(*shlex.split(line))
        assert outcome.status == 0, outcome.err

    first = biasaudit.load_result("first/audit.json")
    swap = first.source("pouter").swap
    assert first.simulated and swap.verdict == "leak" and "pout" in swap.clearest.words
    before, after = biasaudit.load_result("second/audit.json").sources
    assert (before.verdict, after.name, after.verdict) == ("leak", "pouter (neutralized)", "inconclusive")
    assert after.leakage.balanced_accuracy < before.leakage.balanced_accuracy - 0.2
    assert Path("neutral/sim0-0001-001.wav").is_file()
    assert pd.read_csv("take.csv")["jawOpen"].std() > 0.05
    (third,) = biasaudit.load_result("third/audit.json").sources
    assert (third.swap.verdict, third.identities.verdict) == ("pass", "leak")
    assert "women pout more" in Path("second/results.txt").read_text()
    assert all(Path(f"second/{name}.tex").is_file() for name in re.findall(r"\\input{(.*)}", text))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_the_figures_are_those_that_the_studies_wrote():
    for page in PAGES:
        for name, shown in re.findall(r"<!-- ([\w-]+) -->\n(.*?)<!-- /\1 -->", page.read_text(), re.S):
            origin, table = (ROOT / f"studies/output/{name}.md").read_text().split("\n\n", 1)
            assert origin.startswith("Commit ") and shown == table, f"{name} in {page.name}"


def test_every_study_that_was_recorded_is_shown():
    shown = {name for page in PAGES for name in re.findall(r"<!-- ([\w-]+) -->", page.read_text())}
    assert shown == {path.stem for path in (ROOT / "studies/output").iterdir()}


def recorded(name):
    head, _, *rows = (ROOT / f"studies/output/{name}.md").read_text().splitlines()[2:]
    cells = [[cell.strip(" `*") for cell in line.split("|")[1:-1]] for line in (head, *rows)]
    return pd.DataFrame(cells[1:], columns=cells[0])


def extremes(column, pattern=r"(\d+)%"):
    found = sorted(column.str.extract(pattern)[0], key=float)
    return found[0], found[-1]


def test_the_readme_repeats_only_figures_that_the_studies_wrote():
    engines = recorded("swap_calibration").query(
        "Generator in ('HeadAudio', 'wawa-lipsync') and Speakers == '12'"
    )
    published = recorded("generators-librispeech")["By labels"][:8]
    before, after = published[::2], published[1::2]
    expected = [
        "12",
        *extremes(engines["leak"]),
        extremes(recorded("calibration-false-leaks")["leak"])[1],
        extremes(recorded("calibration-false-passes")["pass"])[1],
        *extremes(before, r"(0\.\d+)"),
        *extremes(after, r"(0\.\d+)"),
        "0.50",
    ]
    section = (ROOT / "README.md").read_text().split("## Figures")[1].split("##")[0]
    assert re.findall(r"\d+(?:\.\d+)?", section) == expected
    verdicts = [each.str.extract(r"(\w+)")[0].tolist() for each in (before, after)]
    assert verdicts[0] == ["leak"] * 4 and (verdicts[1].count("pass"), verdicts[1].count("leak")) == (1, 1)
