"""The audit's plots: effects, leakage against quality, training, and each source's cloud of windows."""

from collections.abc import Iterator, Sequence

import numpy as np

from biasaudit.auditing.results import AuditResult
from biasaudit.core.results import Estimate, NotApplicable
from biasaudit.measures.leakage.results import Effect
from biasaudit.measures.results import Projection, Quality
from biasaudit.report import figures
from biasaudit.report.figures import (
    MUTED,
    Figure,
    Plot,
    Trace,
    axis,
    color,
    error_bars,
    marker,
    plain,
    plot,
    scatter,
)
from biasaudit.report.leakage_tables import size_of
from biasaudit.report.sources import blockers, groups, label, leading_verdict
from biasaudit.report.wording import counted, joined, sentence

MOST_IN_LEGEND = 12
SHAKE = 0.025
"""Of each axis. UMAP packs a speaker's windows into less than one marker."""
ROW_HEIGHT = 34
TRADEOFFS = {
    "speech_fit": ("Fit to speech", "0 is none"),
    "lip_sync": ("Lip sync", "higher is better"),
    "dtw": ("DTW to the recording", "lower is better"),
    "motion": ("Amount of motion", "0 is still"),
}


def effects_plot(name: str, source: str, effects: Sequence[Effect]) -> Figure:
    """Effect sizes with their intervals."""
    sizes = list(map(size_of, effects))
    trace = scatter("markers", [size.value for size in sizes], list(range(len(sizes))))
    trace |= {"error_x": error_bars(sizes, color(2), 2), "marker": {"color": color(2), "size": 9}}
    trace["hovertemplate"] = "g = %{x:.2f}<extra></extra>"
    xaxis = axis("Size of the difference (Hedges' g)", rangemode="tozero")
    rows = figures.row_layout([plain(effect.words) for effect in effects])
    drawn = plot([trace], xaxis=xaxis, **rows, margin={"t": 4, "b": 48}, showlegend=False)
    caption = (
        f"Where the groups differ in {source}, in standard deviations between speakers, with 95% intervals. "
        "About 0.8 is usually called large."
    )
    return Figure(name, drawn, caption, height=76 + ROW_HEIGHT * len(effects))


def tradeoff_plot(result: AuditResult) -> Figure | NotApplicable:
    """Leakage against quality, one point a source, with a view for each measure that the corpus supports."""
    points: dict[str, list[Trace]] = {}
    guides, left_out = set(), []
    for index, source in enumerate(result.sources):
        leakage = leading_verdict(result, source)
        if leakage is None or not isinstance(source.quality, Quality):
            left_out.append(source.name)
            continue
        accuracy = Estimate(value=leakage.balanced_accuracy or 0, interval=leakage.interval)
        guides |= {(leakage.chance, "solid"), (leakage.chance + leakage.margin, "5px,4px")}
        name = f"{label(source)}: {leakage.verdict}" + (", blocked" if blockers(result, source) else "")
        for row in source.quality.measures:
            if row.key in TRADEOFFS and isinstance(row.overall, Estimate):
                points.setdefault(row.key, []).append(_point(index, name, accuracy, row.overall))
    if not points:
        return NotApplicable(
            not_applicable="No source has both an accuracy and a measure of quality to plot."
        )
    what = "Leakage" if result.labelled else "The voice swap"
    upright = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "layer": "below", "opacity": 1}
    layout = {
        "xaxis": axis(f"{what} (balanced accuracy)", tickformat=".0%", zeroline=False, ticklabelstandoff=10),
        "shapes": [
            upright | {"x0": x, "x1": x, "line": {"color": MUTED, "dash": dash, "width": 1.5}}
            for x, dash in sorted(guides)
        ],
        "showlegend": True,
    }
    views = {
        title: plot(points[key], **layout, yaxis=axis(f"{title} ({best})", rangemode="tozero"))
        for key, (title, best) in TRADEOFFS.items()
        if key in points
    }
    caption = (
        f"{what} against quality, with 95% intervals over speakers. The solid line is chance and the dashed "
        "one chance plus the margin. No one measure is quality: a fit to speech of 0 is motion that ignores "
        "the speech, but 1 is a copy of its loudness, which people are far from."
    )
    if len({source.channels for source in result.sources}) > 1:
        caption += " Amounts of motion compare only between sources with the same channels."
    if left_out:
        caption += f" Not measured: {joined(left_out)}."
    first = next(iter(views))
    return Figure("tradeoff", views.pop(first), caption, height=420, label=first, views=views)


def _point(index: int, name: str, accuracy: Estimate, quality: Estimate) -> Trace:
    style: Trace = {
        "marker": figures.outline(index),
        "cliponaxis": False,
        "hovertemplate": "%{x:.1%}, %{y:.2f}",
    }
    across, up = (error_bars([each], color(index), 1.2) for each in (accuracy, quality))
    style |= {"error_x": across, "error_y": up}
    return scatter("markers", [accuracy.value], [quality.value], name=plain(name), **style)


def training_plots(result: AuditResult) -> list[Figure]:
    """One plot for each loss, since their scales differ, with a line for each generator."""
    losses: dict[str, list[Trace]] = {}
    for index, source in enumerate(result.sources):
        for loss, values in source.training.curves.items() if source.training else ():
            mode, epochs = "lines+markers" if len(values) <= 12 else "lines", list(range(1, len(values) + 1))
            rounded = [float(f"{value:.4g}") for value in values]
            style = {"line": figures.line(index, width=2), "marker": figures.marker(index, size=6)}
            losses.setdefault(loss, []).append(
                scatter(mode, epochs, rounded, name=plain(source.name), **style)
            )
    found = []
    for number, (loss, traces) in enumerate(losses.items()):
        ticks = {"dtick": 1} if max(len(trace["x"]) for trace in traces) <= 8 else {}
        xaxis = axis("Epoch", zeroline=False, **ticks)
        drawn = plot(traces, xaxis=xaxis, yaxis=axis(plain(loss)), showlegend=True)
        found.append(Figure(f"training-{number}", drawn, f"{loss}: the mean over each epoch.", height=260))
    return found


def projection_plots(result: AuditResult) -> Iterator[tuple[str, Figure | NotApplicable]]:
    for index, source in enumerate(result.sources):
        name, found = label(source), source.projection
        if isinstance(found, Projection):
            yield name, projection_plot(found, f"projection-{index}", name, groups(result))
        elif found:
            yield name, found


def projection_plot(projection: Projection, name: str, title: str, order: Sequence[str] = ()) -> Figure:
    """`order` fixes each group's color and shape, so that they agree between figures."""
    shown = len(projection.points)
    sample = f"{shown:,} of " if shown < projection.windows else ""
    caption = f"{title}: {sample}{counted(projection.windows, 'window')}, shaken slightly apart."
    points = np.array(projection.points).reshape(-1, 3)
    points += SHAKE * np.ptp(points, axis=0) * np.random.default_rng(0).uniform(-1, 1, points.shape)
    projection = projection.model_copy(update={"points": points.tolist()})
    return Figure(
        name,
        _cloud(projection, projection.groups, order),
        " ".join([caption, *map(sentence, projection.notes)]),
        height=400,
        label="By group",
        views={"By speaker": _cloud(projection, projection.speakers, ())},
    )


def _cloud(projection: Projection, labels: Sequence[str], order: Sequence[str]) -> Plot:
    traces = []
    for index, name in enumerate(dict.fromkeys([*order, *sorted(set(labels))])):
        if members := [row for row, own in enumerate(labels) if own == name]:
            x, y, z = ([round(projection.points[row][i], 2) for row in members] for i in range(3))
            text = [plain(f"{projection.speakers[row]}, {projection.groups[row]}") for row in members]
            style = {"name": plain(name), "text": text, "marker": marker(index)}
            traces.append(scatter("markers", x, y, z=z, type="scatter3d", **style))
    scene = {f"{name}axis": axis(f"UMAP {number}") for number, name in enumerate("xyz", 1)}
    return plot(traces, scene=scene, showlegend=len(traces) <= MOST_IN_LEGEND, meta="cloud")
