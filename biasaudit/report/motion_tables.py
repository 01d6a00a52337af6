"""The audit's tables on motion: the paper's three, their detail, and quality."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from biasaudit.auditing.results import AuditResult
from biasaudit.core.results import NotApplicable
from biasaudit.measures.results import ClassifierScore, GroupDistance, Quality, RecordingDistance
from biasaudit.motion.vocabulary import label_of
from biasaudit.report.sources import groups, label
from biasaudit.report.tables import CORRECTED_P, Cell, Column, P, Table, share
from biasaudit.report.wording import counted, joined, sentence

BEST = {"low": "lower", "high": "higher", "one": "near 1", "none": None}
AGAINST_RECORDINGS = ("motion_ratio", "variety_ratio", "lip_sync")
RATIO_NOTE = (
    " A ratio is not one amount divided by another. The amounts of motion and variety cover whole windows, "
    "and the ratios only the frames of speech, after smoothing. A generator that mostly switches between a "
    "speaking pose and a resting one therefore has a normal amount and a low ratio."
)
OWN_UNITS = "In each channel's own unit. A joint is three angles, and angles are in radians."
Measured = TypeVar("Measured", bound=ClassifierScore | GroupDistance | RecordingDistance | Quality)


def motion_tables(result: AuditResult) -> Iterator[Table]:
    named = {label(source): source for source in result.sources}
    yield from _classifier({name: s.classifier for name, s in named.items() if s.classifier})
    yield from _group_distance({name: s.group_distance for name, s in named.items() if s.group_distance})
    yield from _recording_distance(
        {n: s.recording_distance for n, s in named.items() if s.recording_distance}
    )
    yield from _quality(result)


def _notes(measured: Mapping[str, Measured]) -> str:
    """Each note once, with the sources that it is about unless it is about all."""
    about: dict[str, list[str]] = {}
    for name, each in measured.items():
        for note in each.notes:
            about.setdefault(sentence(note), []).append(name)
    return "".join(
        f" {note}" if len(names) == len(measured) else f" {', '.join(names)}: {note}"
        for note, names in about.items()
    )


def _apart(channels: Mapping[str, Iterable[str]], figures: str) -> str:
    """Says which sources' `figures` cannot be compared, if their channels differ."""
    alike: dict[tuple[str, ...], list[str]] = {}
    for name, own in channels.items():
        alike.setdefault(tuple(own), []).append(name)
    if len(alike) < 2:
        return ""
    sets = "; ".join(map(joined, alike.values()))
    return f" {figures} are means over channels, so they cannot be compared between these sets: {sets}."


def _rows(
    found: Mapping[str, Measured | NotApplicable], cells: Callable[[Measured], Sequence[Cell]]
) -> list[list[Cell]]:
    """A row for each source."""
    return [[name, it] if isinstance(it, NotApplicable) else [name, *cells(it)] for name, it in found.items()]


def _classifier(scores: Mapping[str, ClassifierScore | NotApplicable]) -> Iterator[Table]:
    known = {name: score for name, score in scores.items() if isinstance(score, ClassifierScore)}
    note = ""
    if first := next(iter(known.values()), None):
        note = (
            f"Classifier: {first.classifier}, trained on the recordings of "
            f"{counted(first.training_speakers, 'speaker')}, then frozen. Mean ± sd over "
            f"{counted(first.runs, 'run')}, which leaves out the uncertainty over speakers. A low score is "
            "no proof of fairness: swapped cues score low and still leak."
        )
    shares = [share(title, 2) for title in ("Accuracy", "Weighted F1", "Balanced accuracy")]
    yield Table(
        "table1_classifier",
        "The frozen classifier on each source, as in Table 1 of Delbosc et al.",
        ["Source", *shares, "Speakers", "Windows"],
        _rows(scores, lambda s: (s.accuracy, s.f1, s.balanced_accuracy, s.speakers, s.windows)),
        note + _notes(known),
    )
    guesses = sorted({group for score in known.values() for group in score.groups})
    yield Table(
        "table1_confusion",
        "What the frozen classifier took each group for",
        ["Source", "True group", *(Column(f"Read as {group}", 1) for group in guesses)],
        [
            [name, group, *map(dict(zip(score.groups, counts, strict=True)).get, guesses)]
            for name, score in known.items()
            for group, counts in zip(score.groups, score.confusion, strict=True)
        ],
        "Windows, as a mean over the runs.",
    )


def _group_distance(distances: Mapping[str, GroupDistance | NotApplicable]) -> Iterator[Table]:
    known = {name: each for name, each in distances.items() if isinstance(each, GroupDistance)}
    by_channel = {name: {row.channel: row.between for row in each.channels} for name, each in known.items()}
    yield Table(
        "table2_group_distance",
        "DTW distance between the groups, as in Table 2 of Delbosc et al.",
        ["Source", "Between groups", "Within a group", Column("Excess", 3), P, "Speakers"],
        _rows(distances, lambda d: (d.between, d.within, d.excess, d.p_value, sum(d.speakers.values()))),
        "Between groups is the paper's figure; it falls for any source that moves less. Within a group is "
        "the same distance between different speakers of one group. Both are means over the channels, each "
        "in its own unit. The excess is not their difference: it is taken in each channel that varies, as "
        "between less within, divided by the mean distance between any two speakers, and then averaged over "
        "those channels. So it is free of scale, and 0 is no difference. Its interval is 95% over speakers."
        + _apart(by_channel, "The distances")
        + _notes(known),
    )
    yield _by_channel("table2_channels", "DTW distance between the groups, by channel", by_channel)
    yield _by_channel(
        "table2_excess",
        "The excess, by channel",
        {name: {row.channel: row.excess for row in each.channels} for name, each in known.items()},
        "The mean of a source's column is its excess in Table 2.",
        digits=3,
    )
    yield Table(
        "table2_pairs",
        "DTW distance between each pair of groups",
        ["Source", "First group", "Second group", "Between groups"],
        [
            [name, *pair.groups, pair.between]
            for name, each in known.items()
            for pair in each.group_pairs
            if len(each.group_pairs) > 1
        ],
    )


def _recording_distance(distances: Mapping[str, RecordingDistance | NotApplicable]) -> Iterator[Table]:
    known = {name: each for name, each in distances.items() if isinstance(each, RecordingDistance)}
    yield Table(
        "table3_recording_distance",
        "DTW distance to the recordings, as in Table 3 of Delbosc et al.",
        ["Source", "Generated", "Static agent", "Speakers", "Recordings"],
        _rows(distances, lambda d: (d.generated, d.static, d.speakers, d.recordings)),
        "Lower is closer. The static agent holds every channel at 0, on the same recordings. Intervals are "
        "95% over speakers." + _notes(known),
    )
    by_channel = {name: {row.channel: row.generated for row in each.channels} for name, each in known.items()}
    yield _by_channel("table3_channels", "DTW distance to the recordings, by channel", by_channel)


def _by_channel(
    name: str,
    title: str,
    values: Mapping[str, Mapping[str, float | None]],
    note: str = OWN_UNITS,
    digits: int = 2,
) -> Table:
    present = dict.fromkeys(channel for each in values.values() for channel in each)
    rows = [[label_of(channel), *(each.get(channel) for each in values.values())] for channel in present]
    return Table(name, title, ["Channel", *(Column(source, digits) for source in values)], rows, note)


def _quality(result: AuditResult) -> Iterator[Table]:
    qualities = {label(source): source.quality for source in result.sources if source.quality}
    recorded = [label(source) for source in result.sources if not source.generated]
    names = groups(result)
    known = {name: each for name, each in qualities.items() if isinstance(each, Quality)}
    channels = {label(each): each.channels for each in result.sources if label(each) in known}
    measures = next(iter(known.values())).measures if known else ()

    def overall(name: str, key: str, family: str) -> Cell:
        quality = qualities[name]
        if name in recorded and (family == "closeness" or key in AGAINST_RECORDINGS):
            return NotApplicable(not_applicable="The recordings are not compared with themselves.")
        return quality.measure(key).overall if isinstance(quality, Quality) else quality

    yield Table(
        "quality",
        "Quality of the motion",
        ["Measure", "Better", *qualities],
        [[m.title, BEST[m.best], *(overall(name, m.key, m.family) for name in qualities)] for m in measures],
        "Intervals are 95% over speakers."
        + (RATIO_NOTE if recorded else "")
        + _apart(channels, "The amounts of motion and variety")
        + _notes(known),
    )
    yield Table(
        "quality_by_group",
        "Quality of the motion, by group",
        ["Source", "Measure", *names, CORRECTED_P],
        [
            [name, row.title, *map(row.groups.get, names), row.gap_p_value]
            for name, each in known.items()
            for row in each.measures
            if row.groups
        ],
        "Intervals are 95% over speakers. p is for a difference between the groups.",
    )
