"""The audit's page and tables."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from markupsafe import Markup

from biasaudit.auditing.results import AuditResult
from biasaudit.core.results import NotApplicable
from biasaudit.report import identities, remedy, sources, swap
from biasaudit.report.audit_plots import effects_plot, projection_plots, tradeoff_plot, training_plots
from biasaudit.report.changes import changes_table, other_changes
from biasaudit.report.corpus_tables import corpus_tables
from biasaudit.report.headline import headline, origin_reading
from biasaudit.report.hints import hints
from biasaudit.report.leakage_plots import verdict_plot
from biasaudit.report.leakage_tables import by_part, largest_effects, leakage_tables, origin_rows
from biasaudit.report.motion_tables import motion_tables
from biasaudit.report.page import render_page
from biasaudit.report.paper.files import drawn_figures, paragraphs, references
from biasaudit.report.paper.references import as_text
from biasaudit.report.stored_words import with_words
from biasaudit.report.study import render_study, study_tables
from biasaudit.report.tables import Table
from biasaudit.report.verdicts import BLIND_SPOT


def render_audit(
    result: AuditResult, theme: Path | None = None, paper: Mapping[Path, str | bytes] = {}
) -> str:
    """The report, as one HTML file's text. It shows the figures that are among the `paper`'s files."""
    result = with_words(result)
    unit = next((found.unit for _, found in sources.swaps(result) if not result.labelled), "speaker")
    origins = [(name, each) for name, each in origin_rows(result) if not isinstance(each, NotApplicable)]
    return render_page(
        "audit.html.j2",
        theme=theme,
        result=result,
        generators=sources.generators(result),
        verdicts=sources.verdicts(result),
        leaking=sources.leaks(result),
        headline=headline(result),
        hints=hints(result),
        paragraphs={name: list(map(as_text, parts)) for name, parts in paragraphs(result).items()},
        references=references(result),
        print_figures=drawn_figures(result, paper),
        other_changes=other_changes,
        origin_reading=origin_reading,
        tables={table.name: table for table in _own_tables(result)},
        figures={
            "verdicts": verdict_plot([row[1:] for row in sources.readings(result)], unit=unit),
            "origins": verdict_plot(origins, "origins") if origins else None,
            "tradeoff": tradeoff_plot(result),
            "training": training_plots(result),
            "projections": list(projection_plots(result)),
        },
        study=Markup(render_study(result.study, theme, embedded=True)) if result.study else None,
        published_remedy=remedy.published(result),
        remedy_words=remedy,
        swap_hint=swap.hint(result),
        swap_voices=swap.voices_used(result),
        blind_spot=BLIND_SPOT,
        speakers=sources.speaker_nouns(result),
        needs_real_voices=sources.needs_real_voices(result),
        verdicts_on=partial(sources.verdicts_on, result),
        swap_words=partial(sources.swap_words, result),
        caveats=partial(sources.caveats, result),
        identities=identities,
        largest_changes=swap.largest_changes,
        why_no_swap=swap.why_no_swap(result),
        label=sources.label,
        kind=sources.kind,
        effects_plot=effects_plot,
        by_part=by_part,
        largest_effects=largest_effects,
    )


def audit_tables(result: AuditResult) -> list[Table]:
    """Every table to export. Those of a simulated corpus say so, as they travel without the page."""
    tables = _own_tables(with_words(result))
    if result.simulated:
        tables = [table.marked("Corpus", "simulated") for table in tables]
    return [*tables, *(study_tables(result.study) if result.study else ())]


def _own_tables(result: AuditResult) -> list[Table]:
    tables = (
        *leakage_tables(result),
        *swap.swap_tables(result),
        *identities.identity_tables(result),
        *remedy.remedy_tables(result),
        *motion_tables(result),
        *corpus_tables(result),
    )
    changes = [changes_table(result.baseline)] if result.baseline else []
    return [table for table in (*tables, *changes) if table.rows]
