"""The tables of an audit of face descriptors."""

import math
from collections.abc import Iterator

from biasaudit.core.results import NotApplicable
from biasaudit.embeddings.results import EmbeddingsResult, Stage
from biasaudit.report.tables import Cell, Column, Table, share, stacked

TOO_FEW = "too few pairs"


def power_of_ten(fpr: float) -> str:
    return f"1e{round(math.log10(fpr))}"


def embeddings_tables(result: EmbeddingsResult) -> list[Table]:
    grouped = any(part.group for stage in result.stages for part in stage.entanglement.components)
    parts = [(stage.name, _tables(stage, grouped)) for stage in result.stages]
    return [*map(_with_causes, stacked("Descriptors", parts, "embeddings_")), _counts(result)]


def _tables(stage: Stage, grouped: bool) -> Iterator[Table]:
    points = [(power_of_ten(point.fpr), point) for point in stage.verification.points]
    # Past the first FPR that all pairs together cannot resolve, no group can either.
    resolved = [(fpr, point) for fpr, point in points if point.threshold is not None or point.fpr == 1e-2]
    yield Table(
        "probes",
        "Fresh probes",
        ["Probe", *map(share, ("Balanced accuracy", "Upper bound", "Pooled by identity"))],
        [[p.name, p.balanced_accuracy, p.upper_bound, p.pooled_accuracy] for p in stage.leakage.probes],
        "Each probe is scored on identities that it never saw. The upper bound is one-sided, 95%.",
    )
    yield Table(
        "verification",
        "All pairs",
        ["FPR", Column("Threshold", 4), share("TPR")],
        [[fpr, point.threshold, point.tpr] for fpr, point in points],
        "Brackets hold 95% intervals over identities.",
    )
    titles = [share("TPR, own threshold"), share("TPR, shared threshold")]
    yield Table(
        "groups",
        "Pairs within each group",
        ["FPR", "Group", *titles, share("FPR, shared threshold", 4)],
        [[fpr, g.group, g.tpr, g.shared_tpr, g.shared_fpr] for fpr, point in resolved for g in point.groups],
        "A group's own threshold gives the FPR within that group. The shared one gives it over all pairs, "
        "as in a deployed system.",
    )
    yield Table(
        "contrasts",
        "Differences between groups",
        ["FPR", "Group", "Against", share("TPR gap"), "FPR ratio"],
        [[fpr, c.group, c.reference, c.tpr_gap, c.fpr_ratio] for fpr, at in resolved for c in at.contrasts],
        "The gap is in points, at each group's own threshold. The ratio is at the shared threshold: "
        "above 1, the group's members are mistaken for one another more often.",
    )
    found, tprs = stage.entanglement, ("TPR, all", "TPR without them", "TPR with only them")
    counts: list[Cell] = [found.correlated, found.variance_share, found.identity_share]
    yield Table(
        "entanglement",
        f"Components whose correlation with the attribute passes {found.threshold}",
        ["Components", *map(share, ("Their variance", "Their identity variance", *tprs))],
        [[*counts, found.tpr_all, found.tpr_without, found.tpr_only]],
        f"TPRs are at FPR {power_of_ten(found.fpr)}, on {found.rows:,} descriptors.",
    )
    columns = ("Component", "Spearman's ρ", share("Variance", 2), share("Identity variance", 2))
    headings = (*columns, "Group against the rest") if grouped else columns
    rows = [
        (part.number, part.correlation, part.variance_share, part.identity_share, part.group)[: len(headings)]
        for part in found.components
    ]
    yield Table("components", "Every component", headings, rows)


def _with_causes(table: Table) -> Table:
    """The table with "too few pairs" in its unresolved cells, and the causes underneath."""
    plain = [
        [cell.not_applicable.partition(":")[0] if isinstance(cell, NotApplicable) else cell for cell in row]
        for row in table.rows
    ]
    notes = [cause[0].upper() + cause[1:] for cause in table.reasons if cause.startswith(TOO_FEW)]
    return Table(table.name, table.title, table.columns, plain, " ".join([table.note, *notes]))


def _counts(result: EmbeddingsResult) -> Table:
    curves = result.stages[0].verification.curves[1:]
    rows: list[list[Cell]] = [
        ["audited", *dict(count).values(), curve.genuine_pairs, curve.impostor_pairs]
        for count, curve in zip(result.audited, curves, strict=True)
    ]
    for count in result.debiasing.fitted_on if result.debiasing else ():
        rows.append(["fitted on", *dict(count).values(), None, None])
    columns = ["Use", "Group", "Identities", "Descriptors", "Genuine pairs", "Impostor pairs"]
    return Table("embeddings_counts", "Identities", columns, rows, "Pairs are counted within the group.")
