import io
import re
import shutil
import subprocess

import pytest
from PIL import Image

from biasaudit.report.audit_page import render_audit
from tests.report import made_up

CLOUD = "#figure-projection-1"
PLACES = "plot => plot.data[1].x.map(x => x.toFixed(3)).sort().join()"


@pytest.fixture(scope="module")
def page():
    return render_audit(made_up.full())


def open_cloud(report):
    report.page.evaluate("location.hash = 'projections'")
    report.page.wait_for_selector(f"{CLOUD}[data-drawn]")
    cloud = report.page.locator(CLOUD)
    cloud.hover()
    return cloud


def save(report, plot, kind):
    with report.page.expect_download() as download:
        plot.locator("..").get_by_role("button", name=f"Save as {kind}").click()
    save.name = download.value.suggested_filename
    return download.value.path().read_bytes()


def test_a_turned_plot_keeps_its_angle_in_another_coloring_in_print_and_in_a_file(page, open_report):
    report = open_report(page)
    cloud = open_cloud(report)
    start, box = cloud.evaluate(PLACES), cloud.bounding_box()
    report.page.mouse.down()
    report.page.mouse.move(box["x"] + 100, box["y"] + 230)
    report.page.mouse.up()
    report.page.wait_for_function(
        f"([plot, x]) => ({PLACES})(plot) !== x", arg=[cloud.element_handle(), start]
    )
    turned = cloud.evaluate(PLACES)

    report.page.get_by_role("radio", name="By speaker").nth(1).check()
    assert cloud.locator(".legendtext").all_text_contents() == ["S1", "S2", "S3"]
    assert cloud.evaluate(PLACES) == turned

    cloud.hover()
    report.page.evaluate(
        """() => { const save = Plotly.downloadImage;
        Plotly.downloadImage = (plot, options) => save(window.saved = plot, options) }"""
    )
    svg = save(report, cloud, "SVG").decode()
    assert report.page.evaluate(f"({PLACES})(saved)") == turned
    assert all(text in svg for text in ("Simulated data", "smiler (reduced)", "made-up", "By speaker"))
    assert "<image" not in svg
    assert Image.open(io.BytesIO(save(report, cloud, "PNG"))).width > 2000

    report.page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert cloud.evaluate(PLACES) == turned

    cloud.locator(".legendtoggle").first.click()
    report.page.wait_for_function("plot => plot.data[1].x.length === 2", arg=cloud.element_handle())


def test_a_series_hidden_by_keyboard_stays_hidden_in_print_and_in_a_file(page, open_report):
    report = open_report(page)
    report.page.evaluate("location.hash = 'quality'")
    report.page.wait_for_selector("#figure-tradeoff[data-drawn]")
    plot = report.page.locator("#figure-tradeoff")
    assert plot.locator(".scatterlayer .point").count() == 3
    assert save(report, plot, "SVG").decode().count('class="trace scatter') == 3
    plot.get_by_role("button", name="static").press("Enter")
    report.page.wait_for_selector('#figure-tradeoff [aria-pressed="false"]:focus')

    svg = save(report, plot, "SVG").decode()
    assert svg.count('class="trace scatter') == 2
    assert "Can gender be read" in svg and "smiler (reduced): leak" in svg
    assert save.name == "tradeoff.svg"
    report.page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert plot.locator(".scatterlayer .point").count() == 2


def test_on_a_phone_a_table_keeps_its_row_names_and_repeats_no_value(page, open_report):
    report = open_report(page, width=360)
    report.page.evaluate("location.hash = 'evidence'")
    table = report.page.locator('[data-table="verdicts"]')
    name = table.locator("tbody th").first
    left = name.bounding_box()["x"]
    assert table.locator(".scroll").evaluate("box => (box.scrollLeft = 150, box.scrollLeft)") > 50
    assert name.bounding_box()["x"] == pytest.approx(left, abs=1)
    assert "Chance" not in table.locator("thead").inner_text()
    assert "Chance (%): 50.0" in table.inner_text()


def test_the_wheel_and_a_swipe_scroll_past_a_plot_that_turns(page, open_report):
    report = open_report(page, height=500)
    open_cloud(report)
    top = report.page.evaluate("scrollY")
    report.page.mouse.wheel(0, -40)
    report.page.wait_for_function("top => scrollY <= top - 40", arg=top)

    top, box = report.page.evaluate("scrollY"), report.page.locator(CLOUD).bounding_box()
    touch = report.page.context.new_cdp_session(report.page)
    touch.send("Emulation.setTouchEmulationEnabled", {"enabled": True})
    for step, kind in enumerate(["touchStart", *["touchMove"] * 5]):
        finger = {"x": box["x"] + 200, "y": box["y"] + 150 + 20 * step}
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [finger]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    report.page.wait_for_function("top => scrollY < top - 40", arg=top, timeout=20_000)


def test_back_returns_from_a_link_within_the_page(page, open_report):
    report = open_report(page, height=500)
    link = report.page.get_by_role("link", name="How to read this")
    report.page.wait_for_selector("#figure-verdicts[data-drawn]")
    link.scroll_into_view_if_needed()
    before = report.page.evaluate("scrollY")
    link.click()
    assert report.page.evaluate("scrollY") > before + 200
    report.page.go_back()
    report.page.wait_for_function("y => Math.abs(scrollY - y) < 2", arg=before, timeout=20_000)


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is not installed")
def test_in_print_a_heading_shares_a_page_with_its_plot(page, open_report):
    pdf = open_report(page).page.pdf(format="A4")
    text = subprocess.run(["pdftotext", "-", "-"], input=pdf, capture_output=True, check=True).stdout.decode()
    pages = [" ".join(each.split()) for each in text.split("\f")]
    for heading, in_plot in [
        ("What a generator is given", "speaking mask: 83%"),
        ("what the motion is worth", r"Leakage \(balanced accuracy\)"),
        ("each source's windows in 3-D", "UMAP 1"),
        ("1 of 1 difference holds", "Size of the difference"),
    ]:
        assert re.search(in_plot, next(each for each in pages if heading in each)), heading
