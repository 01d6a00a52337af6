"""Plots of verdicts."""

from collections.abc import Sequence

from biasaudit.measures.identities.results import IdentityVerdict
from biasaudit.measures.leakage.results import Judgement
from biasaudit.report.figures import INK, MUTED, Figure, Trace, axis, plain, plot, row_layout, scatter
from biasaudit.report.wording import percent

ROW_HEIGHT = 40
BAND = "rgba(0, 105, 79, 0.08)"
MARKS = {
    "leak": ("#b33c00", "triangle-up"),
    "pass": ("#00694f", "circle"),
    "inconclusive": (MUTED, "diamond"),
}
"""The color and the shape of each verdict's badge."""


def verdict_plot(
    rows: Sequence[tuple[str, Judgement]], name: str = "verdicts", unit: str = "speaker"
) -> Figure:
    """Each row's interval against chance and the margin."""
    traces = _guides([leakage for _, leakage in rows])
    labels, keyed = [], set()
    for row, (label, leakage) in enumerate(rows):
        accuracy = leakage.balanced_accuracy
        labels.append(f"<b>{plain(label)}</b>: {'not measured' if accuracy is None else percent(accuracy)}")
        if accuracy is not None:
            traces += _interval(row, label, leakage, accuracy)
            traces[-1] |= {"name": leakage.verdict, "showlegend": leakage.verdict not in keyed}
            keyed.add(leakage.verdict)
    measured = [leakage.interval[0] for _, leakage in rows if leakage.balanced_accuracy is not None]
    lowest = min([*measured, *(leakage.chance - 0.2 for _, leakage in rows)])
    span = [max(lowest, 0) - 0.02, 1.02]
    xaxis = axis("Balanced accuracy of the best probe", range=span, tickformat=".0%", zeroline=False)
    drawn = plot(traces, xaxis=xaxis, legend={"traceorder": "normal"}, **row_layout(labels))
    caption = (
        f"Marks are accuracies on {unit}s that the probe never saw, and bars are 95% intervals over {unit}s. "
        "The tick on a bar is the one-sided upper bound: a pass needs it left of the dashed line."
    )
    if any(each.verdict == "leak" and each.interval[0] <= each.chance for _, each in rows):
        caption += (
            " A leak is decided by its own test, which is sharper than the bar that reaches chance here."
        )
    if any(isinstance(each, IdentityVerdict) for _, each in rows):
        caption += " For identities, the unit is the identity, or the utterance if they look alike."
    return Figure(name, drawn, caption, height=100 + ROW_HEIGHT * len(rows))


def _guides(leakages: Sequence[Judgement]) -> list[Trace]:
    """Chance and the margin, in steps, since rows may differ in their number of groups."""
    heights = [y for row in range(len(leakages)) for y in (row - 0.7, row + 0.3)]
    heights[-1] += 0.2
    chance = [leakage.chance for leakage in leakages for _ in range(2)]
    line = [leakage.chance + leakage.margin for leakage in leakages for _ in range(2)]
    solid = {"color": MUTED, "width": 1.5}
    dashed = {"line": {"color": INK, "width": 1.5, "dash": "5px,4px"}, "fill": "tonextx", "fillcolor": BAND}
    return [
        scatter("lines", chance, heights, name="chance", hoverinfo="skip", line=solid),
        scatter("lines", line, heights, name="chance + margin", hoverinfo="skip", **dashed),
    ]


def _interval(row: int, label: str, leakage: Judgement, accuracy: float) -> list[Trace]:
    color, symbol = MARKS[leakage.verdict]
    low, high = leakage.interval
    hover = (
        f"{plain(label)}: {leakage.verdict}<br>{percent(accuracy, 1)} [{percent(low, 1)}, {percent(high, 1)}]"
        f"<br>upper bound {percent(leakage.upper_bound, 1)}"
    )
    common = {"showlegend": False, "hoverinfo": "text", "text": hover, "cliponaxis": False}
    common["legendgroup"] = leakage.verdict
    tick = {"symbol": "line-ns", "size": 15, "line": {"color": color, "width": 2}}
    fill = "white" if leakage.verdict == "inconclusive" else color
    mark = tick | {"symbol": symbol, "size": 13, "color": fill}
    return [
        scatter("lines", [low, high], [row, row], line={"color": color, "width": 3}, **common),
        scatter("markers", [leakage.upper_bound], [row], marker=tick, **common),
        scatter("markers", [accuracy], [row], marker=mark, **common),
    ]
