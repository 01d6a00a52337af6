"""The tables and plots on identities."""

import math
from collections.abc import Iterator

from biasaudit.auditing.results import AuditResult
from biasaudit.measures.identities.results import IdentityEffect, IdentityVerdict
from biasaudit.report.figures import Figure, Plot, axis, marker, plain, plot, row_layout, scatter
from biasaudit.report.leakage_tables import ACCURACY, VERDICT, accuracy_of, if_measured, size_of
from biasaudit.report.sources import label
from biasaudit.report.tables import CORRECTED_P, Column, P, Table, share, stacked

MOST_EFFECTS, MOST_PLOTTED = 8, 4
MOST_NAMED, ROW_HEIGHT = 16, 26
"""With more identities, a plot has a row for each group."""


def identity_tables(result: AuditResult) -> list[Table]:
    found = [(label(source), each) for source in result.sources for each in source.identity_verdicts]
    return stacked("Source", [(name, _tables(each)) for name, each in found])


def _tables(found: IdentityVerdict) -> Iterator[Table]:
    rank = (found.rank, found.groupings) if found.groupings > 1 else (None, None)
    figures = accuracy_of(found), *rank, if_measured(found, found.p_value), found.known_accuracy
    yield Table(
        "identities",
        "The same speech as each identity",
        ["Attribute", VERDICT, ACCURACY, "Rank", "Of", P, share("If known"), "Identities", "Utterances"],
        [[found.attribute, found.verdict, *figures, found.speakers, found.utterances]],
        "The accuracy is on identities that the probe never saw, except for a pass that rests on probes that "
        "know them. “If known” is the accuracy of those probes. The rank is that of the real grouping, among "
        "the ways to split the same identities into groups of these sizes.",
    )
    yield Table(
        "identity_values",
        "Each identity's mean, where the groups differ",
        ["Attribute", "Channel", "Aspect", "Identity", "Group", Column("Mean", 3)],
        [
            [found.attribute, effect.channel, effect.aspect, name, found.labels[name], value]
            for effect in found.effects[:MOST_EFFECTS]
            for name, value in _values(effect).items()
        ],
        "Means are in the channel's unit or in degrees, and a second for speed. Sync is a correlation.",
    )


def differences(name: str, found: IdentityVerdict) -> Table:
    return Table(
        "identity_differences",
        f"Where the groups of identities differ in {name}",
        ["Difference", Column("Size"), CORRECTED_P],
        [[each.words, size_of(each), each.p_value] for each in found.effects[:MOST_EFFECTS]],
        "The size is in standard deviations between one identity's windows, with a 95% interval over the "
        "utterances. It describes these identities. p says whether other groupings of them differ as much in "
        "any channel.",
    )


def values_plot(name: str, found: IdentityVerdict) -> Figure:
    """Each identity's value, with a view for each of the leading differences."""
    (first, drawn), *others = (
        (f"{each.channel}, {each.aspect}", _values_plot(found, each)) for each in found.effects[:MOST_PLOTTED]
    )
    rows = found.speakers if found.speakers <= MOST_NAMED else 2 * len(found.groups)
    caption = f"Each identity's mean over the same {found.utterances} utterances."
    return Figure(name, drawn, caption, 120 + ROW_HEIGHT * rows, first, dict(others))


def _values_plot(found: IdentityVerdict, effect: IdentityEffect) -> Plot:
    values, named = _values(effect), found.speakers <= MOST_NAMED
    order = sorted(values, key=lambda name: (found.labels[name], name))
    traces = []
    for place, group in enumerate(found.groups):
        own = [name for name in order if found.labels[name] == group]
        rows = [order.index(name) if named else place for name in own]
        style = {"name": plain(group), "text": list(map(plain, own)), "marker": marker(place, size=11)}
        hover = "%{text}: %{x:.3g}<extra></extra>"
        traces.append(scatter("markers", [values[name] for name in own], rows, hovertemplate=hover, **style))
    title = f"{plain(effect.channel)}: {effect.aspect}" + (", in degrees" if effect.radians else "")
    return plot(traces, xaxis=axis(title), **row_layout(list(map(plain, order if named else found.groups))))


def _values(effect: IdentityEffect) -> dict[str, float]:
    return {name: math.degrees(value) if effect.radians else value for name, value in effect.values.items()}
