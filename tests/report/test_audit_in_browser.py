import csv
import io

import pytest

from biasaudit.report.audit_page import audit_tables, render_audit
from biasaudit.report.page import notebook_view
from tests.report import made_up

MOUTH = ".player .face:nth-child({}) g [data-part=mouth]"


@pytest.fixture(scope="module")
def page():
    return render_audit(made_up.full())


def mouth(report, source):
    return report.page.locator(MOUTH.format(source)).first.get_attribute("d")


def test_the_first_screen_has_the_verdicts_and_every_figure_draws(page, open_report):
    report = open_report(page, height=800)
    verdicts = report.page.locator(".verdicts").bounding_box()
    assert verdicts["y"] + verdicts["height"] < 800
    assert report.page.locator("details[open]").count() == 0
    assert report.page.locator("summary:visible").count() <= 8
    assert len(report.check_figures()) == 8


def test_the_face_moves_and_pauses(page, open_report):
    report = open_report(page)
    report.page.locator("#faces > summary").press("Enter")
    report.page.locator(".player").scroll_into_view_if_needed()
    smiling, still = mouth(report, 2), mouth(report, 3)
    report.page.wait_for_function(
        "([mouth, d]) => document.querySelector(mouth).getAttribute('d') !== d",
        arg=[MOUTH.format(2), smiling],
    )
    assert mouth(report, 3) == still
    report.page.get_by_role("button", name="Pause").press("Space")
    paused = mouth(report, 2)
    report.page.wait_for_timeout(200)
    assert mouth(report, 2) == paused


def test_with_reduced_motion_the_player_waits_for_the_keyboard(page, open_report):
    report = open_report(page, reduced_motion="reduce")
    report.page.locator("#faces > summary").press("Enter")
    slider = report.page.get_by_label("Position in the clip")
    slider.scroll_into_view_if_needed()
    assert report.page.inner_text(".player button") == "Play"
    slider.press("Home")
    assert mouth(report, 2) == mouth(report, 3)
    slider.press("End")
    assert mouth(report, 2) != mouth(report, 3)
    assert report.page.inner_text(".clock") == "1.96 s, speaking"

    notes = report.page.locator(".player .face .note")
    assert notes.all_text_contents() == ["no track for this clip", "", ""]
    report.page.locator(".player select").select_option(index=1)
    assert notes.all_text_contents() == ["", "no track for this clip", "no track for this clip"]
    assert slider.get_attribute("max") == "9"
    averages = report.page.locator(".average g [data-part=lips]")
    assert len({lips.get_attribute("d") for lips in averages.all()}) == 2


def test_labels_stay_text_in_the_page_the_plots_and_the_exports(open_report):
    script, formula, markup = "</script><b>x", "=1+1", "<!--<img src=x>'\"%{y}"
    result = made_up.full(name=script, groups=(formula, script), attribute=markup)
    report = open_report(render_audit(result))
    report.check_figures()
    texts = lambda selector: report.page.locator(selector).all_text_contents()  # noqa: E731
    assert report.page.locator("main b, main img").count() == 0
    assert markup in texts("h1")[0]
    assert script in texts(".verdict h2")
    labels = [text.replace(" ", "") for text in texts("#figure-verdicts .ytick text")]
    assert f"{script} (reduced), {markup}: 83%".replace(" ", "") in labels
    assert texts("#figure-projection-0 .legendtext") == [script, formula]
    assert texts("#figure-training-0 .legendtext") == [script]
    assert texts(".player option") == [f"{formula}: S1, R1", f"{script}: S1, R1"]

    tables = audit_tables(result)
    cells = {cell for table in tables for row in csv.reader(io.StringIO(table.csv())) for cell in row}
    assert {script, f"'{formula}", "-0.25"} <= cells
    assert not [cell for cell in cells if cell.startswith("=")]
    assert not [table for table in tables if "<" in table.latex()]


def test_a_phone_cuts_no_label_and_needs_no_sideways_scrolling(open_report):
    report = open_report(render_audit(made_up.full(name="long_name_" * 5)), width=360)
    report.page.locator(".headline a").last.click()
    assert report.page.locator("#findings .finding.blocking").is_visible()
    assert report.cut_labels() == []
    assert not report.overflows()


def test_print_opens_the_folds_and_draws_their_figures(page, open_report):
    report = open_report(page)
    report.page.evaluate(
        """addEventListener("beforeprint", () => window.printed = [
            document.querySelectorAll("details:not([open])").length,
            [...document.querySelectorAll(".plot")].map(plot => plot.querySelectorAll(".point").length > 0),
        ])"""
    )
    assert report.page.pdf().startswith(b"%PDF")
    assert report.page.evaluate("printed") == [0, [True] * 8]
    assert report.page.locator("details[open]").count() == 0


def test_the_notebook_view_draws_inside_its_frame(page, open_report):
    frame = open_report(notebook_view(page)).page.frame_locator("iframe")
    frame.locator("#figure-verdicts .point").first.wait_for(state="attached")
    frame.get_by_role("link", name="How to read this").click()
    assert "Inconclusive does not mean fair" in frame.locator("#guide").inner_text()
