"""What the figures for print show. Shape and fill carry the meaning, so that they need no color."""

import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from biasaudit.auditing.results import AuditResult, SourceAudit
from biasaudit.core.results import Estimate
from biasaudit.measures.leakage.results import SMALLEST_SIZE, ChannelTest, Judgement
from biasaudit.measures.results import Quality
from biasaudit.report.leakage_tables import accuracy_of, size_of
from biasaudit.report.sources import blockers, label, leading_verdict, readings, swaps, verdicts
from biasaudit.report.wording import percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ROW = 0.3
"""Inches for a label and the interval under it."""
LINE = 0.125
LETTERS = 58
MOST_EFFECTS = 12
GREY = "0.45"
VERDICT_MARKS = {"leak": ("^", "black"), "pass": ("o", "0.6"), "inconclusive": ("D", "white")}
SHAPES = "oDs^v<>ph"
QUALITY_AXES = {"speech_fit": "Fit to speech (0 is none)", "motion": "Amount of motion (0 is still)"}


@dataclass(frozen=True)
class PrintFigure:
    """A figure of one column's width. `height` is in inches."""

    name: str
    caption: str
    height: float
    draw: Callable[["Axes"], None]


class ForestRow(NamedTuple):
    """A label, with an interval under it unless it is a heading."""

    text: str
    estimate: Estimate | None = None
    mark: tuple[str, str] = ("o", "black")
    band: tuple[float, float] | None = None


def print_figures(result: AuditResult) -> list[PrintFigure]:
    """Those for which the audit has something to show."""
    return [*_verdicts(result), *_effects(result), *_swap(result), *_tradeoff(result)]


def _verdicts(result: AuditResult) -> Iterator[PrintFigure]:
    rows = []
    for source, name, found in readings(result):
        estimate = accuracy if isinstance(accuracy := accuracy_of(found), Estimate) else None
        value = percent(estimate.value) if estimate else "not measured"
        text = f"{name}: {found.verdict}{_blocked(result, source)} ({value})"
        band = (found.chance, found.chance + found.margin)
        rows.append(ForestRow(text, estimate, VERDICT_MARKS[found.verdict], band))

    def draw(axes: "Axes") -> None:
        _draw_rows(rows, "Balanced accuracy of the best probe", axes)
        axes.set_xlim(min(axes.get_xlim()[0], 0.3), 1.02)
        axes.xaxis.set_major_formatter("{x:.0%}")

    caption = (
        "How well the best probe reads a window of each source, on speech that it never saw, with 95% "
        "intervals. The grey band runs from chance to chance plus the margin."
    )
    yield PrintFigure("verdicts", caption, _height(rows), draw)


def _blocked(result: AuditResult, source: SourceAudit) -> str:
    return ", blocked" if blockers(result, source) else ""


def _effects(result: AuditResult) -> Iterator[PrintFigure]:
    located = [(name, audit.effects) for name, audit in verdicts(result) if audit.effects]
    what = "The clearest differences between the groups in each source, with 95% intervals over speakers."
    return _sizes("effects", what, "Size of the difference (Hedges' g)", located)


def _swap(result: AuditResult) -> Iterator[PrintFigure]:
    located = [
        (label(source), changes)
        for source, swap in swaps(result)
        if (changes := [each for each in swap.changes if abs(each.size) >= SMALLEST_SIZE])
    ]
    what = "The largest changes when only the voice is swapped, with 95% intervals."
    return _sizes("swap", what, "High minus low voice (standard deviations)", located)


def _sizes(
    figure: str, what: str, axis: str, located: Sequence[tuple[str, Sequence[ChannelTest]]]
) -> Iterator[PrintFigure]:
    rows = []
    for name, effects in located:
        rows.append(ForestRow(name))
        rows += [
            ForestRow(each.words, size_of(each), _filled(each.significant))
            for each in effects[: min(max(MOST_EFFECTS // len(located), 2), 6)]
        ]

    def draw(axes: "Axes") -> None:
        _draw_rows(rows, axis, axes)
        axes.axvline(0, color=GREY, linewidth=0.6, zorder=0)

    caption = (
        f"{what} A filled mark holds after correction for all comparisons, and a hollow one may be chance."
    )
    if rows:
        yield PrintFigure(figure, caption, _height(rows), draw)


def _filled(significant: bool) -> tuple[str, str]:
    return "o", "black" if significant else "white"


def _tradeoff(result: AuditResult) -> Iterator[PrintFigure]:
    what = "Leakage" if result.labelled else "The voice swap"
    for key, title in QUALITY_AXES.items():
        points = [
            (f"{label(source)}{_blocked(result, source)}", found, row.overall)
            for source in result.sources
            if isinstance(source.quality, Quality) and (found := leading_verdict(result, source))
            for row in source.quality.measures
            if row.key == key and isinstance(row.overall, Estimate)
        ]
        if points:
            caption = (
                f"{what} against quality, with 95% intervals. The grey band runs from chance "
                "to chance plus the margin. A motionless output lies at the bottom."
            )
            height = 1.9 + 1.25 * LINE * sum(len(_lines(name, 48)) for name, _, _ in points)
            yield PrintFigure("tradeoff", caption, height, partial(_draw_points, points, what, title))
            return


def _lines(text: str, letters: int = LETTERS) -> list[str]:
    return textwrap.wrap(text, letters) or [""]


def _room(row: ForestRow) -> float:
    return LINE * (len(_lines(row.text)) - 1) + (ROW if row.estimate else 1.5 * LINE)


def _height(rows: Sequence[ForestRow]) -> float:
    return 0.45 + sum(map(_room, rows))


def _draw_rows(rows: Sequence[ForestRow], title: str, axes: "Axes") -> None:
    """Labels stand above their intervals, so that both have the column's whole width. y is in inches."""
    top = 0.0
    for row in rows:
        bottom = top + _room(row)
        axes.text(
            *(0, top + 0.03, "\n".join(_lines(row.text))),
            transform=axes.get_yaxis_transform(),
            verticalalignment="top",
            fontweight="normal" if row.estimate or row.band else "bold",
            bbox={"facecolor": "white", "edgecolor": "none", "pad": 0.3},
        )
        if row.estimate:
            y = bottom - 0.075
            if row.band:
                axes.fill_between(row.band, y - 0.065, y + 0.065, color="0.85", linewidth=0)
            axes.plot(row.estimate.interval or (), [y, y], color="black")
            axes.plot(row.estimate.value, y, **_marker(*row.mark))
        top = bottom
    axes.set(ylim=(top + 0.03, 0), yticks=[], xlabel=title)
    axes.spines["left"].set_visible(False)


def _draw_points(
    points: Sequence[tuple[str, Judgement, Estimate]], what: str, title: str, axes: "Axes"
) -> None:
    for band in {(found.chance, found.chance + found.margin) for _, found, _ in points}:
        axes.axvspan(*band, color="0.88", linewidth=0)
    for index, (name, found, quality) in enumerate(points):
        x, y = found.balanced_accuracy or 0, quality.value
        axes.plot(found.interval, [y, y], color=GREY, linewidth=0.7)
        axes.plot([x, x], quality.interval or [y, y], color=GREY, linewidth=0.7)
        # Hollow marks of several sizes stay apart where sources score alike.
        style = _marker(SHAPES[index % len(SHAPES)], "none")
        axes.plot(x, y, label="\n".join(_lines(name, 48)), markersize=4 + 1.5 * (index % 4), **style)
    axes.update_datalim([(0.5, 0), (1, 0)])
    axes.set(xlabel=f"{what} (balanced accuracy)", ylabel=title)
    axes.xaxis.set_major_formatter("{x:.0%}")
    # Given by hand, since a label that starts with an underscore would be left out.
    marks = [line for line in axes.lines if line.get_marker() != "None"]
    axes.legend(marks, [str(mark.get_label()) for mark in marks], loc="lower left", bbox_to_anchor=(0, 1))


def _marker(shape: str, fill: str) -> dict[str, Any]:
    return {"marker": shape, "markerfacecolor": fill, "color": "black", "linestyle": "", "clip_on": False}
