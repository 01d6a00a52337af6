"""The audit's tables on leakage: how much, where it shows and where it comes from."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from biasaudit.auditing.results import AttributeAudit, AuditResult, Comparison
from biasaudit.core.results import Estimate, NotApplicable
from biasaudit.measures.leakage.results import ALPHA, ChannelTest, Difference, Effect, Judgement, Leakage
from biasaudit.report.sources import blockers, grouped_leakage, label, verdicts
from biasaudit.report.tables import CORRECTED_P, Cell, Column, P, Table, share, stacked

VERDICT = Column("Verdict", kind="verdict")
ACCURACY = share("Accuracy per window")
UPPER_BOUND = share("Upper bound")
POOLED = share("Accuracy per speaker")
EFFECT_SIZE = Column("Hedges' g")
EFFECT_NOTE = (
    "g is the gap between the highest and the lowest group, in standard deviations of speakers' means. "
    "Its 95% interval is for that row alone; p is corrected for looking at every channel."
)
PARTS = {"au": "the action units", "other": "other channels"}


def leakage_tables(result: AuditResult) -> Iterator[Table]:
    yield _verdicts(result)
    yield from stacked("Source", [(name, _details(each)) for name, each in verdicts(result)])
    yield Table(
        "origins",
        f"Leakage of {result.attribute}, from input to output",
        ["Read from", VERDICT, ACCURACY, P, "Speakers"],
        [
            [name, None, found]
            if isinstance(found, NotApplicable)
            else [name, found.verdict, accuracy_of(found), if_measured(found, found.p_value), found.speakers]
            for name, found in origin_rows(result)
        ],
        "Rows may rest on different speakers, so read the gaps between them with care.",
    )
    yield _comparisons(result)
    groups = sorted({group for each in result.covariates for group in each.by_group})
    yield Table(
        "other_columns",
        "Other columns of the manifest, by group",
        ["Column", *groups, P, "Differs"],
        [
            [each.column, *map(each.by_group.get, groups), each.p_value, each.differs]
            for each in result.covariates
        ],
        "Each speaker counts once. p is from shuffling the groups among the speakers. Values are shown "
        "only for the column named with --control.",
    )


def _details(audit: AttributeAudit) -> Iterator[Table]:
    probes, best = audit.leakage.probes, audit.leakage.best_probe
    yield Table(
        "probes",
        "Each probe",
        ["Probe", ACCURACY, UPPER_BOUND, POOLED, "Best"],
        [[p.name, p.balanced_accuracy, p.upper_bound, p.pooled_accuracy, p.name == best] for p in probes],
    )
    yield Table(
        "effects",
        "Differences between the groups in each channel",
        ["Channel", "Aspect", "Higher", "Lower", EFFECT_SIZE, CORRECTED_P, "Part"],
        [
            [e.channel, e.aspect, e.higher, e.lower, size_of(e), e.p_value, e.part or e.modality]
            for e in audit.effects
        ],
        EFFECT_NOTE,
    )


def largest_effects(name: str, effects: Sequence[Effect]) -> Table:
    """The first rows of one verdict's effects, for the page."""
    groups = list(effects[0].means)
    return Table(
        "largest_effects",
        f"The largest differences in {name}",
        ["Difference", EFFECT_SIZE, CORRECTED_P, "Holds", *(Column(f"Mean, {group}", 3) for group in groups)],
        [
            [each.words, size_of(each), each.p_value, each.significant, *_means(each, groups)]
            for each in effects
        ],
        f"{EFFECT_NOTE} Means are in degrees for an angle and otherwise in the channel's unit, or that unit "
        "a second for speed. How a channel follows the loudness is a correlation.",
    )


def by_part(effects: Sequence[Effect]) -> list[tuple[str, int, Effect]]:
    """Each part in which a difference holds, with their number and the clearest."""
    held = [each for each in effects if each.holds]
    counts, clearest = Counter(map(_part, held)), {_part(each): each for each in reversed(held)}
    return [(part, count, clearest[part]) for part, count in counts.items()]


def _part(effect: Effect) -> str:
    part = effect.part or effect.modality
    return PARTS.get(part, f"the {part}")


def _means(effect: Effect, groups: Sequence[str]) -> list[float]:
    return [math.degrees(effect.means[group]) if effect.radians else effect.means[group] for group in groups]


def size_of(effect: ChannelTest) -> Estimate:
    return Estimate(value=effect.size, interval=effect.interval)


def accuracy_of(leakage: Judgement) -> Estimate | NotApplicable:
    if leakage.balanced_accuracy is None:
        return NotApplicable(not_applicable=leakage.reason)
    return Estimate(value=leakage.balanced_accuracy, interval=leakage.interval)


def if_measured(leakage: Judgement, value: float) -> float | None:
    return None if leakage.balanced_accuracy is None else value


def _verdicts(result: AuditResult) -> Table:
    rows: list[list[Cell]] = []
    for source in result.sources:
        for each in source.attributes:
            leakage, pooled = each.leakage, each.leakage.pooled_accuracy
            row: list[Cell] = [label(source), each.attribute, leakage.verdict, accuracy_of(leakage)]
            row.append(if_measured(leakage, leakage.upper_bound))
            row.append(None if pooled is None else Estimate(value=pooled, interval=leakage.pooled_interval))
            row += [leakage.chance, if_measured(leakage, leakage.p_value), leakage.speakers]
            rows.append([*row, ", ".join(blockers(result, source)) or "none"])
    control = f" p is from shuffles within strata of {result.control}." if result.control else ""
    return Table(
        "verdicts",
        "Verdicts",
        [
            *("Source", "Attribute", VERDICT, ACCURACY, UPPER_BOUND, share("Highest accuracy per speaker")),
            *(share("Chance"), P, "Speakers", "Blocking findings"),
        ],
        rows,
        "Balanced accuracy of the best fresh probe on speakers it never saw, with 95% intervals over "
        f"speakers. A pass needs the one-sided 95% upper bound under chance plus {100 * result.margin:g} "
        "points. Per speaker, a probe guesses once from all of a speaker's windows. That column and the "
        "upper bound each have the highest of all the probes, which need not be the one that is best per "
        f"window.{control}",
    )


def origin_rows(result: AuditResult) -> list[tuple[str, Leakage | NotApplicable]]:
    """From what a generator is given to what it makes."""
    if not result.origins:
        return []
    sources = [(label(source), grouped_leakage(result, source)) for source in result.sources]
    return [*((str(origin.name), origin.leakage) for origin in result.origins), *sources]


def _comparisons(result: AuditResult) -> Table:
    def row(comparison: Comparison) -> list[Cell]:
        first, second = (label(result.source(name)) for name in (comparison.first, comparison.second))
        gap = comparison.difference
        if isinstance(gap, NotApplicable):
            return [first, second, gap]
        return [first, second, in_points(gap), gap.p_value, gap.speakers, reading(comparison)]

    return Table(
        "comparisons",
        "Differences in leakage, over the same speakers",
        ["First", "Second", Column("First − second (points)", 1), CORRECTED_P, "Speakers", "Reading"],
        map(row, result.comparisons),
        "Balanced accuracy per window, paired by speaker, with 95% intervals. p has Holm's correction for "
        "the number of comparisons; the intervals have none. No difference shown does not mean equal. "
        "There is no interval where the difference is the same for every speaker.",
    )


def in_points(gap: Difference) -> Estimate:
    """A difference in percentage points. One that is the same for every speaker gives no interval."""
    low, high = (100 * end for end in gap.interval)
    return Estimate(value=100 * gap.value, interval=(low, high) if high - low > 1e-6 else None)


def reading(comparison: Comparison) -> str:
    """A comparison in words."""
    gap = comparison.difference
    if isinstance(gap, NotApplicable):
        return "not applicable"
    if gap.p_value > ALPHA:
        return "no difference shown"
    less, more = (comparison.first, comparison.second)[:: 1 if gap.value < 0 else -1]
    return f"{less} leaks less than {more}"
