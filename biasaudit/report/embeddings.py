"""The page, the figures and the printed summary of an audit of face descriptors."""

from collections.abc import Sequence
from pathlib import Path

from biasaudit.core.groups import people
from biasaudit.core.results import Estimate, NotApplicable
from biasaudit.embeddings.results import EmbeddingsResult, Measured, Stage
from biasaudit.report.embeddings_tables import TOO_FEW, embeddings_tables, power_of_ten
from biasaudit.report.figures import INK, MUTED, Figure, axis, color, line, marker, plain, plot, scatter
from biasaudit.report.leakage_plots import verdict_plot
from biasaudit.report.page import render_page
from biasaudit.report.stored_words import with_words
from biasaudit.report.wording import joined, number, percent


def render_embeddings(result: EmbeddingsResult, theme: Path | None = None) -> str:
    rows = [(stage.name, stage.leakage) for stage in result.stages]
    return render_page(
        "embeddings.html.j2",
        theme=theme,
        result=result,
        opening=_gain_and_cost(result),
        tables={table.name.removeprefix("embeddings_"): table for table in embeddings_tables(result)},
        verification={stage.name: _verification(stage) for stage in result.stages},
        verdicts=verdict_plot(rows, unit="person"),
        rocs=[roc(stage) for stage in result.stages],
        components=[components(stage) for stage in result.stages],
        views=[view(stage, [count.group for count in result.audited]) for stage in result.stages],
    )


def summary_lines(result: EmbeddingsResult) -> list[str]:
    lines = []
    for stage in with_words(result).stages:
        lines += [f"{stage.name}: {stage.verdict}. {stage.leakage.reason}", f"  {_verification(stage)}"]
    return [*lines, *result.notes, *(f"Warning: {item.seen} {item.remedy}" for item in result.findings)]


def _gain_and_cost(result: EmbeddingsResult) -> str:
    """One sentence on what debiasing did to the attribute and to recognition; none for a plain audit."""
    if result.debiasing is None:
        return ""
    fpr = result.stages[0].verification.headline.fpr
    before, after = (stage.leakage.balanced_accuracy for stage in result.stages)
    first, second = (stage.verification.at(fpr).tpr for stage in result.stages)
    gain, cost = f"how well {result.attribute} can be read is unknown", "its cost could not be measured"
    if before is not None and after is not None:
        gain = f"a probe's accuracy on {result.attribute} goes from {percent(before)} to {percent(after)}"
    if isinstance(first, Estimate) and isinstance(second, Estimate):
        cost = (
            f"the share of one person's pairs of images that match goes from {percent(first.value, 1)} to "
            f"{percent(second.value, 1)} (at FPR {power_of_ten(fpr)})"
        )
    return f"With {result.debiasing.method}, {gain} (verdict: {result.stages[1].verdict}), and {cost}."


def _verification(stage: Stage) -> str:
    point = stage.verification.headline
    parts = [f"TPR at FPR {power_of_ten(point.fpr)}: {_text(point.tpr, share=True)}."]
    if known := [rates for rates in point.groups if isinstance(rates.shared_tpr, Estimate)]:
        each = (f"{_text(rates.shared_tpr, share=True)} for {people(rates.group)}" for rates in known)
        parts.append(f"At that threshold it is {joined(each)}.")
    parts += [
        f"FPR of {people(pair.group)} over that of {people(pair.reference)}: {_text(pair.fpr_ratio)}."
        for pair in point.contrasts
    ]
    return " ".join(parts)


def _text(measured: Measured, share: bool = False) -> str:
    if not isinstance(measured, Estimate):
        return TOO_FEW
    value, *ends = (
        percent(x, 1) if share else number(x) for x in (measured.value, *(measured.interval or ()))
    )
    return f"{value} ({' to '.join(ends)})" if ends else value


def roc(stage: Stage) -> Figure | NotApplicable:
    traces = []
    for index, curve in enumerate(stage.verification.curves, start=-1):
        name = "all pairs" if curve.group is None else plain(f"{curve.group}–{curve.group}")
        style = {"color": INK, "width": 1.2} if curve.group is None else line(index, width=2.2)
        if len(curve.fpr) > 1:
            traces.append(scatter("lines", curve.fpr, curve.tpr, name=name, line=style))
    if not traces:
        return NotApplicable(not_applicable=f"The {stage.name} descriptors have too few pairs for an ROC")
    xaxis = axis("False positive rate", type="log", exponentformat="e", dtick=1)
    yaxis = axis("True positive rate", tickformat=".0%", range=[0, 1.02])
    caption = f"ROC of the {stage.name} descriptors. Each curve's left end rests on a few false matches."
    return Figure(f"roc-{stage.name}", plot(traces, xaxis=xaxis, yaxis=yaxis), caption)


def components(stage: Stage) -> Figure | NotApplicable:
    found = stage.entanglement
    if not found.components:
        return NotApplicable(not_applicable=f"The {stage.name} descriptors do not vary")
    numbers = [part.number for part in found.components]
    rhos = [round(part.correlation.value, 4) for part in found.components]
    dotted = {"color": MUTED, "dash": "dot", "width": 1}
    traces = [
        {"type": "bar", "name": "correlation", "x": numbers, "y": rhos, "marker": {"color": color(2)}},
        scatter("lines", [0.5, len(numbers) + 0.5], [found.threshold] * 2, name="threshold", line=dotted),
    ]
    if found.identity_share is not None:
        shares = [round(part.identity_share or 0, 4) for part in found.components]
        style = line(0, width=2)
        traces.append(scatter("lines", numbers, shares, name="share of identity variance", line=style))
    xaxis, yaxis = axis("Principal component"), axis("Spearman's ρ, or share", range=[0, 1])
    caption = f"The {len(numbers)} principal components in which the {stage.name} descriptors vary."
    return Figure(f"components-{stage.name}", plot(traces, xaxis=xaxis, yaxis=yaxis), caption)


def view(stage: Stage, groups: Sequence[str]) -> Figure | NotApplicable:
    if isinstance(stage.view, NotApplicable):
        return stage.view
    traces = []
    for index, group in enumerate(groups):
        own = [
            point for point, name in zip(stage.view.points, stage.view.groups, strict=True) if name == group
        ]
        x, y = [x for x, _ in own], [y for _, y in own]
        traces.append(scatter("markers", x, y, name=plain(group), marker=marker(index)))
    xaxis, yaxis = (axis(f"UMAP {number}", showticklabels=False, zeroline=False) for number in (1, 2))
    caption = f"The {stage.name} descriptors: one from each of {len(stage.view.points):,} identities."
    drawn = plot(traces, xaxis=xaxis, yaxis=yaxis, meta="cloud")
    return Figure(f"view-{stage.name}", drawn, caption, height=420)
