"""No page, paragraph or terminal contradicts the records that it was made from."""

import html
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import biasaudit
from biasaudit.measures.leakage.intervals import BalancedMean, interval_of_best
from biasaudit.measures.leakage.results import Planting
from biasaudit.measures.swap.results import Swap, SwapChange
from biasaudit.report.audit_page import render_audit
from biasaudit.report.conclusion import conclusion, next_step
from biasaudit.report.headline import headline
from biasaudit.report.paper.references import as_text
from biasaudit.report.paper.results import results
from biasaudit.report.sources import verdicts_on
from biasaudit.report.stored_words import with_words
from biasaudit.report.verdicts import REASONS, LabelWords, SwapWords
from tests.report import made_up

PACKAGE = Path(biasaudit.__file__).parent
STORED = sorted((Path(__file__).parents[1] / "released").glob("**/audit*.json"))
SUCCESS = (
    r"guessed right less than|told from a low one less than|no leak is found|paragraphs and figures into your"
)
LEAK = r"(?<!whether )[Tt]he speaker's gender can be read|The voice changes"
CODES = {
    "leak": ["above-chance"],
    "pass": ["under-margin", "constant"],
    "inconclusive": ["upper-bound", "like-planted", "too-few-units", "unaudited-fields"],
}


@st.composite
def fields(draw):
    verdict = draw(st.sampled_from(sorted(CODES)))
    accuracy, low, high, p_value = made_up.FIGURES[verdict]
    found = {"verdict": verdict, "reason_code": draw(st.sampled_from(CODES[verdict]))}
    found |= {"balanced_accuracy": accuracy, "interval": (low, high), "upper_bound": high - 0.01}
    found |= {"p_value": p_value, "detectable": verdict == "leak"}
    found["planting"] = Planting(trials=9, found=0.9, stronger=0.9, sensitive=verdict == "pass")
    if verdict == "inconclusive":
        found |= {"more_to_pass": 82, "more_to_leak": draw(st.sampled_from([None, 8]))}
    return found


def swap_of(**found):
    return Swap(**found, speakers=16, utterances=16, windows=32, margin=0.1, unit="speaker", left_out={})


@st.composite
def audits(draw):
    sources, groups = [], draw(st.sampled_from([("female", "male"), ("female",)]))
    for name in ("one", "two")[: draw(st.integers(1, 2))]:
        labelled = made_up.leakage("pass", groups).model_copy(update=draw(fields()))
        swap = swap_of(**draw(fields())) if len(groups) < 2 or draw(st.booleans()) else None
        source = made_up.source(name, labelled.verdict, leakage=labelled, swap=swap)
        if len(groups) < 2:
            source = made_up.unmeasured(name).model_copy(update={"swap": swap})
        sources.append(source)
    sections = draw(st.sampled_from([("leakage",), ("swap",), made_up.SECTIONS]))
    return made_up.bare(*sources, groups=groups, sections=sections)


def main_of(result):
    page = render_audit(result)
    return page[page.index("<main>") : page.index("</main>")]


def assert_links_have_targets(page):
    assert set(re.findall('href="#(.*?)"', page)) <= set(re.findall(' id="(.*?)"', page))


@settings(max_examples=40)
@given(audits())
def test_words_follow_from_the_verdicts(result):
    shown = [words for source in result.sources for words in verdicts_on(result, source)]
    outcomes = {words.found.verdict for words in shown}
    page, paragraph, terminal = main_of(result), as_text(results(with_words(result))), str(result)
    for text in (" ".join(conclusion(result)), paragraph, terminal):
        assert bool(re.search(SUCCESS, text)) == ("pass" in outcomes)
        assert bool(re.search(LEAK, text)) == ("leak" in outcomes)
    for words in shown:
        assert words.sentence in paragraph and words.sentence in html.unescape(page)
        assert f"{words.found.verdict} ({words.found.balanced_accuracy:.1%})" in terminal
    assert ("into your paper" in next_step(result).text) <= (outcomes == {"pass"})
    assert terminal.splitlines()[-1] == f"Next: {next_step(result).text}" and terminal.count("Next:") == 1
    assert_links_have_targets(page)


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_a_stored_result_gets_the_words_of_today(path):
    result = biasaudit.load_result(path)
    page = main_of(result)
    for source in result.sources:
        assert html.escape(source.sentence, quote=False).replace("'", "&#39;") not in page
        assert all(words.sentence in html.unescape(page) for words in verdicts_on(result, source))
    assert "Add about" not in page
    assert_links_have_targets(page)


def test_every_reason_that_is_decided_has_a_sentence():
    sources = "".join(path.read_text(encoding="utf-8") for path in (PACKAGE / "measures").rglob("*.py"))
    decisions = re.findall(r'Decision\(\s*"(?:leak|pass|inconclusive)",([^\n]*)', sources)
    codes = {code for each in decisions for code in re.findall(r'"([a-z-]+)"', each)}
    assert len(codes) > 15 and codes <= set(REASONS)


def test_advice_says_which_outcome_each_number_buys():
    found = made_up.leakage("inconclusive", ("a", "b")).model_copy(
        update={"more_to_leak": 8, "more_to_pass": 82}
    )
    assert LabelWords(found).step == (
        "About 8 more speakers would show a leak, if the accuracy seen holds. If there is none, a pass would "
        "take about 82 more."
    )


@given(st.floats(0.51, 0.99), st.floats(0.001, 0.2), st.floats(0.00125, 0.05))
def test_the_interval_of_a_leak_lies_above_chance(accuracy, error, p_value):
    low, high = interval_of_best([BalancedMean(accuracy, error, 22, 24)], 0.5, p_value, leak=True)
    assert 0.5 < low < accuracy < high


def test_the_test_based_bound_is_the_usual_one_for_a_normal_estimate():
    """An estimate 3 standard errors above chance has p = 0.00135. Its bound lies 1.645 errors below."""
    low, _ = interval_of_best([BalancedMean(0.56, 0.1, 22, 24)], 0.5, 0.00135, leak=True)
    assert low == pytest.approx(0.56 - 1.645 * 0.02, abs=1e-4)


@pytest.mark.parametrize(("size", "named"), [(0.0009, False), (0.3, True)])
def test_a_change_too_small_to_matter_is_no_finding(size, named):
    change = {"channel": "jaw", "aspect": "level", "words": "jaw is higher", "high": 1, "low": 0}
    change = SwapChange(**change, size=size, interval=(size, size), p_value=0.001, significant=True)
    found = {"verdict": "pass", "reason_code": "under-margin", "balanced_accuracy": 0.5, "detectable": True}
    assert ("jaw is higher" in SwapWords(swap_of(**found, changes=[change])).sentence) == named


def test_a_leak_without_a_sign_by_labels_shows_where_its_swap_does():
    change = {"channel": "jawOpen", "aspect": "level", "words": "the jaw", "high": 0.4, "low": 0.2}
    change = SwapChange(**change, size=2, interval=(1, 3), p_value=0.001, significant=True)
    swap = swap_of(verdict="leak", reason_code="over-margin", balanced_accuracy=0.8, changes=[change])
    both = made_up.source("both", "leak", effects=[], swap=swap)
    labels = made_up.source("labels", "leak", effects=[])
    found = headline(made_up.bare(both, labels))
    assert found.where == ["In both, most clearly as “the jaw”.", "In labels, in no single channel."]
    named = [re.findall(r"motion of (\w+)", paragraph) for paragraph in found.conclusion]
    assert named == [["both"], ["labels"]] and "that motion" in found.conclusion[0]


def test_files_that_were_taken_for_people_are_never_called_speakers():
    result = made_up.bare(made_up.source("g", "pass"))
    result = result.model_copy(
        update={"corpus": result.corpus.model_copy(update={"files_as_speakers": True})}
    )
    for text in (str(result), html.unescape(main_of(result))):
        assert "24 files, each taken for a different person" in text and "24 speakers" not in text
