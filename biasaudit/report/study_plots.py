"""A study's plots: every participant's means, joined by a line, or a ranking with intervals."""

from collections.abc import Mapping

from biasaudit.core.results import Estimate, NotApplicable
from biasaudit.report import figures
from biasaudit.report.figures import INK, MUTED, Figure, Plot, Trace, axis, error_bars, plain, plot, scatter
from biasaudit.studies.results.choices import Preferences
from biasaudit.studies.results.ratings import Analysis, Cell
from biasaudit.studies.results.tests import Interval

JITTER = 0.16
BESIDE = 0.24
"""How far the box and the mean stand from their column of points."""
MOST_COLUMNS = 20
MOST_NAMED_ROWS = 60


def strength_plot(found: Preferences, name: str) -> Figure | NotApplicable:
    """Elo ratings. Each tier is a view of its own, as tiers share no scale."""
    tiers: dict[str, dict[str, Estimate]] = {}
    for strength in found.strengths:
        if strength.elo:
            tiers.setdefault(f"Tier {strength.tier}", {})[strength.condition] = strength.elo
    if not tiers:
        return NotApplicable(not_applicable="No condition has a finite strength to plot")
    (label, first), *rest = tiers.items()
    caption = f"Criterion: {found.criterion}. Elo ratings, with 95% intervals from resampling participants."
    views = {tier: _ranking(ratings, "Elo rating") for tier, ratings in rest}
    height = _height(max(map(len, tiers.values())))
    return Figure(
        name, _ranking(first, "Elo rating"), caption, height=height, label=label, views=views or None
    )


def _height(rows: int) -> int:
    return 420 if rows > MOST_NAMED_ROWS else 110 + 34 * rows


def _ranking(estimates: Mapping[str, Estimate], title: str) -> Plot:
    """A row for each, the highest on top. Among many, the names show under the pointer only."""
    ranked = sorted(estimates.items(), key=lambda item: -item[1].value)
    names, values = [plain(name) for name, _ in ranked], [each.value for _, each in ranked]
    many = len(ranked) > MOST_NAMED_ROWS
    trace = scatter("markers", values, list(range(many, len(ranked) + many)), text=names)
    trace["error_x"] = error_bars([each for _, each in ranked], MUTED, 0.5 if many else 1.5)
    trace["marker"] = {"color": INK, "size": 3 if many else 9}
    trace["hovertemplate"] = "%{text}: %{x:.2f}<extra></extra>"
    rows = {"yaxis": axis("Rank", autorange="reversed")} if many else figures.row_layout(names)
    return plot([trace], showlegend=False, xaxis=axis(title, zeroline=False), **rows)


def paired_plot(analysis: Analysis, scale: Interval, name: str) -> Figure:
    """One column per condition. With speaker genders, further views split the columns by them."""
    cells = [cell for cell in analysis.cells if cell.group is None]
    if len(cells) > MOST_COLUMNS:
        means = {cell.condition: Estimate(value=cell.mean, interval=cell.interval) for cell in cells}
        caption = f"Criterion: {analysis.criterion}. Means over participants, with 95% intervals."
        return Figure(name, _ranking(means, "Mean rating"), caption, height=_height(len(cells)))
    by_condition = _plot([cells], analysis, scale)
    views = None
    if len(analysis.groups) > 1:
        by_gender = [[cell for cell in analysis.cells if cell.group == group] for group in analysis.groups]
        paired = [
            [c for c in analysis.cells if c.group and c.condition == name] for name in analysis.conditions
        ]
        views = {
            "Conditions within each gender": _plot(by_gender, analysis, scale),
            "Genders within each condition": _plot(paired, analysis, scale),
        }
    caption = (
        f"Criterion: {analysis.criterion}. Each point is a participant's mean"
        + (", and a line joins one participant's points" if analysis.pairs else "")
        + ". Boxes span the quartiles; black marks are means with 95% intervals."
    )
    return Figure(name, by_condition, caption, height=400, label="All speakers", views=views)


def _plot(runs: list[list[Cell]], analysis: Analysis, scale: Interval) -> Plot:
    """Runs of cells side by side. Lines join the cells of a run."""
    people = sorted({who for run in runs for cell in run for who in cell.means})
    shifts = {who: JITTER * ((index + 0.5) / len(people) - 0.5) for index, who in enumerate(people)}
    traces: list[Trace] = []
    ticks: dict[float, str] = {}
    start = 0.0
    for run in runs:
        placed = [(start + index, cell) for index, cell in enumerate(run)]
        traces.append(_lines(placed, shifts))
        for x, cell in placed:
            traces += _column(x, cell, shifts, analysis.conditions.index(cell.condition))
            ticks[x] = plain(cell.condition) + (f"<br>{plain(cell.group)}" if cell.group else "")
        start += len(run) + 0.4
    room = 0.03 * (scale[1] - scale[0])
    labels = {"tickvals": list(ticks), "ticktext": list(ticks.values()), "ticklabeloverflow": "allow"}
    yaxis = axis("Mean rating", range=[scale[0] - room, scale[1] + room], zeroline=False)
    return plot(traces, showlegend=False, xaxis=labels | {"showgrid": False, "zeroline": False}, yaxis=yaxis)


def _lines(placed: list[tuple[float, Cell]], shifts: dict[str, float]) -> Trace:
    points: list[tuple[float | None, float | None]] = []
    for who, shift in shifts.items():
        points += [
            (round(x + shift, 3), round(cell.means[who], 3)) for x, cell in placed if who in cell.means
        ]
        points.append((None, None))
    across, up = [x for x, _ in points], [y for _, y in points]
    return scatter("lines", across, up, line={"color": MUTED, "width": 1}, opacity=0.25, hoverinfo="skip")


def _column(x: float, cell: Cell, shifts: dict[str, float], series: int) -> list[Trace]:
    values = [round(value, 3) for value in cell.means.values()]
    half = cell.interval[1] - cell.mean if cell.interval else 0
    box = {"type": "box", "x0": x - BESIDE, "y": values, "width": 0.14, "boxpoints": False, "hoverinfo": "y"}
    box["line"] = {"color": figures.color(series), "width": 1.5}
    points = scatter("markers", [round(x + shifts[who], 3) for who in cell.means], values)
    points |= {"text": list(cell.means), "marker": figures.marker(series, size=6, opacity=0.8)}
    points["hovertemplate"] = "%{text}: %{y:.2f}<extra></extra>"
    mean = scatter("markers", [x + BESIDE], [cell.mean], error_y={"array": [half], "color": INK, "width": 4})
    mean |= {"marker": {"color": INK, "size": 8}, "hovertemplate": "Mean %{y:.2f}<extra></extra>"}
    return [box, points, mean]
