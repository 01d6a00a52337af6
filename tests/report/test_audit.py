import html
import io
import re
from pathlib import Path

import pandas as pd
import plotly.graph_objects as go
import pytest

from biasaudit.auditing.results import AttributeAudit, AuditResult
from biasaudit.report.audit_page import audit_tables, render_audit
from biasaudit.report.audit_plots import effects_plot, projection_plot, tradeoff_plot, training_plots
from biasaudit.report.leakage_plots import verdict_plot
from tests.report import made_up

THEME = Path(__file__).parents[2] / "templates" / "theme"


def words(result, section=None, **options):
    """The text of the page, or of one fold."""
    page = render_audit(result, **options)
    page = page[page.index("<body>") : page.index("</footer>")]
    if section:
        page = re.split('<details class="fold"', page.split(f' id="{section}"')[1])[0]
    page = re.sub(r"<script.*?</script>|<[^>]*>", " ", page, flags=re.DOTALL)
    return " ".join(html.unescape(page).split())


def exported(result, name):
    return pd.read_csv(io.StringIO({table.name: table for table in audit_tables(result)}[name].csv()))


def test_the_json_alone_gives_the_same_bytes():
    result = made_up.full()
    assert render_audit(AuditResult.model_validate_json(result.model_dump_json())) == render_audit(result)


def test_simulated_data_is_marked_on_the_page_and_in_every_export():
    simulated = made_up.full()
    assert words(simulated).startswith("Simulated data.")
    assert all(
        "simulated" in table.csv() and "simulated" in table.latex() for table in audit_tables(simulated)
    )
    real = simulated.model_copy(update={"simulated": False})
    assert "simulated" not in (words(real) + "".join(table.csv() for table in audit_tables(real))).lower()


def test_a_blocked_pass_and_a_reduced_model_say_so_beside_the_verdict():
    text = words(made_up.full(), "verdicts")
    assert "smiler reduced model ▲ leak gender, by labels The speaker's gender can be read" in text
    assert "◇ inconclusive age, by labels This corpus does not settle" in text
    assert re.search(
        "● pass but blocked From the motion of static.*Blocking: frozen motion. Nothing moves", text
    )
    verdicts = exported(made_up.full(), "verdicts").set_index(["Source", "Attribute"])
    assert verdicts.loc[("static", "gender"), "Blocking findings"] == "frozen-motion"
    assert verdicts.loc[("smiler (reduced)", "gender"), "Accuracy per window (%) low"] == 74


def test_a_generator_that_leaks_gets_remedies():
    text = words(made_up.full(), "remedies")
    for advice in ("AU12, smile", "also differ in room", "timing of speech alone", "--neutralize"):
        assert advice in text


def test_a_leak_of_any_one_attribute_gets_remedies():
    age = AttributeAudit(attribute="age", leakage=made_up.leakage("leak", ("old", "young")), effects=())
    source = made_up.source("g", "inconclusive", other_attributes=[age])
    assert "In g no single channel stands out" in words(made_up.bare(source), "remedies")


def test_a_leak_in_the_recordings_alone_gets_none():
    recordings = made_up.source("ground_truth", "leak", kind="recordings")
    assert "What to do about a leak" not in words(made_up.bare(recordings, made_up.source("g", "pass")))


def test_a_difference_that_may_be_chance_is_not_named_as_a_cue():
    text = words(made_up.bare(made_up.source("g", "inconclusive")), "effects")
    assert "no single channel stands out" in text
    assert text.index("may be chance") < text.index("AU12")


def test_the_papers_tables_hold_the_results_figures():
    text = words(made_up.full(), "paper")
    assert "static 90.18 ± 1.20 90.21 ± 1.30" in text
    assert "static female 263.0 4.0 static male 56.0 288.0" in text
    assert "static 31.58 30.00 0.050 [−0.050, 0.150] 0.200 24" in text
    assert "static 14.18 [14.08, 14.28] 29.00 [28.90, 29.10]" in text


def test_a_comparison_is_read_in_the_right_direction():
    row = exported(made_up.full(), "comparisons").iloc[0]
    assert (row["First"], row["First − second (points)"]) == ("static", -33)
    assert row["Reading"] == "static leaks less than smiler"


@pytest.mark.parametrize("others", [(), (made_up.source("other", "pass"),)])
def test_what_is_not_applicable_says_why(others):
    result = made_up.bare(made_up.unmeasured("g"), *others)
    text = words(result)
    for key in ("classifier", "group_distance", "recording_distance", "quality", "projection"):
        assert f"No speakers for {key}." in text
    assert "Not applicable: A test needs two groups" in text
    assert not re.search(r"\b(None|nan)\b(?! of)", text)
    assert pd.isna(audit_tables(result)[0].to_frame()["p"][0])


def test_sections_that_were_not_asked_for_are_absent():
    skipped = dict.fromkeys(made_up.motion(("a", "b")))
    text = words(made_up.bare(made_up.source("g", "pass", **skipped), sections=["leakage"]))
    assert "Sections computed: leakage." in text
    assert not any(title in text for title in ("Table 1", "Projections", "Faces", "Where it comes from"))


def test_the_plots_are_valid_and_put_each_mark_at_its_figure():
    result = made_up.full()
    leaky = result.source("smiler")
    verdicts = go.Figure(verdict_plot([("a", leaky.leakage), ("b", made_up.unmeasured("b").leakage)]).plot)
    assert [set(trace.x) for trace in verdicts.data] == [{0.5}, {0.6}, {0.74, 0.92}, {0.91}, {0.83}]
    point = go.Figure(tradeoff_plot(result).plot).data[1]
    assert (point.x, point.y) == ((0.83,), (0.4,))
    assert point.error_x.arrayminus == pytest.approx([0.09])
    assert go.Figure(effects_plot("e", "smiler", leaky.effects).plot).data[0].x == (1.9,)
    assert go.Figure(training_plots(result)[0].plot).data[0].y == (3, 2, 1)
    female, male = go.Figure(projection_plot(leaky.projection, "p", "P").plot).data
    assert (*female.x, *male.z) == pytest.approx((0, 2, 3), abs=0.08)
    assert female.marker.symbol != male.marker.symbol


def test_a_leak_whose_interval_reaches_chance_is_explained():
    clear = made_up.leakage("leak", ("a", "b"))
    narrow = clear.model_copy(update={"interval": (0.48, 0.92)})
    assert [("its own test" in verdict_plot([("g", each)]).caption) for each in (clear, narrow)] == [
        False,
        True,
    ]


def test_the_plot_of_quality_marks_a_blocked_pass():
    assert tradeoff_plot(made_up.full()).plot["data"][2]["name"] == "static: pass, blocked"


def test_the_theme_to_copy_restyles_the_page_and_keeps_its_content():
    result = made_up.full()
    themed = render_audit(result, THEME)
    assert "--accent: #1d4e5f" in themed
    assert 'src="data:image/svg+xml;base64,' in themed
    assert words(result) in words(result, theme=THEME)


def test_a_theme_can_add_to_a_section(tmp_path):
    (tmp_path / "audit.html.j2").write_text(
        '{% extends "default/audit.html.j2" %}'
        "{% block verdicts %}<p>Margin {{ result.margin }}</p>{{ super() }}{% endblock %}"
    )
    assert "Margin 0.1 The speaker's gender can be read" in words(made_up.full(), theme=tmp_path)


def test_the_page_opens_with_the_conclusion_and_defines_its_terms_before_it_uses_them():
    text = words(made_up.full(), "verdicts")
    lead = text[: text.index("The motion is cut into windows")]
    assert "gender can be read from the motion of smiler (reduced). From the motion of static" in lead
    assert "But a fault keeps that from counting as a pass." in lead
    assert "Where it shows. In smiler, most clearly as “AU12, smile: higher for female”" in lead
    assert "What to do next. Mend what blocks the audit: frozen-motion." in lead
    assert not re.search("probe|window|margin", lead.lower())


def test_a_faint_leak_in_the_timing_of_speech_is_explained():
    result = made_up.full()
    mask = result.origins[1]
    faint = mask.model_copy(update={"leakage": mask.leakage.model_copy(update={"balanced_accuracy": 0.55})})
    assert "only faintly" not in words(result)
    assert "reveals gender only faintly (55%" in words(result.model_copy(update={"origins": (faint,)}))
