"""The tables of a rating study. They are built for each criterion, and then stacked."""

from collections.abc import Iterator, Sequence

from biasaudit.core.results import Estimate, NotApplicable
from biasaudit.report.tables import Cell, Column, P, Table
from biasaudit.studies import StudyResult, apa
from biasaudit.studies.results import ratings
from biasaudit.studies.results.choices import Preferences
from biasaudit.studies.results.ratings import Analysis, AnovaRow, Margin, MixedModel, Normality
from biasaudit.studies.results.tests import EFFECT_NAMES, Contrast, CrossedTest, GeneralClaim

FAMILIES = {
    "conditions": "conditions",
    "conditions_within_gender": "conditions, in a gender",
    "genders_within_condition": "genders, in a condition",
    "participant_groups_within_condition": "groups, in a condition",
    "interaction": "change in the gender gap",
}
ALL = "all"
CONTRAST = ("Family", "Within", "First", "Second")
HOLM = Column("p (Holm)", kind="p")
T_TEST = ("Difference", "t", "df", P, HOLM)
F_TEST = ("F", "df1", "df2", P)


def rating_tables(analysis: Analysis, result: StudyResult) -> Iterator[Table]:
    """Those with no rows too."""
    yield from _descriptive(analysis, result)
    yield from _omnibus(analysis, any(row.test != "repeated measures" for row in result.anova))
    yield from (*_comparisons(analysis), _margin(analysis, result.margin), *_mixed(analysis))


def _descriptive(analysis: Analysis, result: StudyResult) -> Iterator[Table]:
    groups = list(dict.fromkeys(group for each in result.analyses for group in each.groups))
    summary: dict[str, dict[str | None, str]] = {}
    for cell in analysis.cells:
        spread = "" if cell.sd is None else f" ({apa.number(cell.sd)})"
        summary.setdefault(cell.condition, {})[cell.group] = apa.number(cell.mean) + spread
    yield Table(
        "summary",
        "Ratings by condition: mean (sd)",
        ["Condition", "All", *(f"{group[:1].upper()}{group[1:]} speakers" for group in groups)],
        [(condition, *map(found.get, (None, *groups))) for condition, found in summary.items()],
        f"Over participants' means, on a scale of {result.scale[0]:g} to {result.scale[1]:g}.",
    )
    yield Table(
        "cells",
        "Means with 95% intervals, and Shapiro-Wilk in each cell",
        ["Condition", "Speakers", "Participants", "Mean", "sd", Column("W", 3), P],
        [(*_cell(cell), *_normality(cell.normality)) for cell in analysis.cells],
        "The intervals include differences between participants: compare conditions by the paired tests."
        if any(each.comparisons("conditions") and not each.between_participants for each in result.analyses)
        else "",
    )
    yield Table(
        "participant_groups",
        "Means of each group of participants, with 95% intervals",
        ["Condition", "Group", "Participants", "Mean", "sd"],
        map(_cell, analysis.participant_group_cells),
    )
    yield Table(
        "residuals",
        "Shapiro-Wilk on the ANOVA's residuals",
        [Column("W", 3), P],
        [_normality(analysis.residuals)],
        "A large p does not show that the residuals are normal.",
    )
    yield Table(
        "participant_means",
        "Each participant's mean per cell",
        ["Participant", "Condition", "Speakers", "Mean"],
        [(who, c.condition, c.group or ALL, mean) for c in analysis.cells for who, mean in c.means.items()],
    )


def _cell(cell: ratings.Cell) -> tuple[Cell, ...]:
    mean = Estimate(value=cell.mean, interval=cell.interval)
    return cell.condition, cell.group or ALL, cell.participants, mean, cell.sd


def _normality(test: Normality | NotApplicable) -> tuple[Cell, Cell]:
    return (test.W, test.p) if isinstance(test, Normality) else (test, None)


def _anova(name: str, rows: Sequence[AnovaRow], of: str = "", groups: bool = False) -> Table:
    columns = [Column("ε", 3), Column("p (GG)", kind="p"), Column("Partial η²", 3), Column("Gen. η²", 3)]
    note = "It speaks of the rated clips only. GG: Greenhouse-Geisser corrected. Gen.: generalized."
    if groups:
        columns.append(Column("Test"))
        note += " Welch's and Box's tests let the groups of participants differ in variance."
    return Table(
        name,
        ("ANOVA" if groups else "Repeated-measures ANOVA") + of,
        ["Effect", "N", *F_TEST, *columns],
        [
            (*_row(r), r.p, r.epsilon, r.p_corrected, r.partial_eta_squared, r.generalized_eta_squared)
            + ((r.test,) if groups else ())
            for r in rows
        ],
        note,
    )


def _row(row: AnovaRow) -> tuple[Cell, ...]:
    return _effect(row), row.participants, row.F, row.df1, row.df2


def _effect(test: AnovaRow | CrossedTest) -> str:
    return EFFECT_NAMES[test.effect].removeprefix("effect of ").removesuffix(" interaction")


def _omnibus(analysis: Analysis, groups: bool) -> Iterator[Table]:
    yield _anova("anova", analysis.anova, groups=groups)
    untestable = NotApplicable(not_applicable="too few participants differ for so many levels")
    rows = [row for row in analysis.anova if row.df1 > 1 and row.test == "repeated measures"]
    yield Table(
        "mauchly",
        "Mauchly's test of sphericity",
        ["Effect", Column("W", 3), P],
        [(_effect(r), untestable if r.mauchly_W is None else r.mauchly_W, r.mauchly_p) for r in rows],
        "Effects of two levels are not listed: they are always spherical.",
    )
    yield _anova("scene_anova", analysis.scene_anova, " of condition by scene")
    yield Table(
        "friedman",
        "Friedman tests between conditions",
        ["Speakers", "N", "χ²", "df", P, "Kendall's W"],
        [(t.group or ALL, t.participants, t.chi_squared, t.df, t.p, t.kendall_W) for t in analysis.friedman],
    )
    if test := analysis.kruskal_wallis:
        row = test.participants, test.H, test.df, test.p
        yield Table("kruskal_wallis", "Kruskal-Wallis tests between conditions", ["N", "H", "df", P], [row])


def _names(test: Contrast) -> tuple[Cell, ...]:
    return FAMILIES[test.family], test.within or ALL, test.first, test.second


def _contrast(test: Contrast) -> tuple[Cell, ...]:
    estimate = Estimate(value=test.difference, interval=test.interval)
    df = int(test.df) if test.df.is_integer() else test.df
    return *_names(test), estimate, test.t, df, test.p, test.p_corrected


def contrast_table(name: str, title: str, tests: Sequence[Contrast], note: str = "") -> Table:
    return Table(name, title, [*CONTRAST, *T_TEST], map(_contrast, tests), note)


def _comparisons(analysis: Analysis) -> Iterator[Table]:
    pairs, groups = analysis.pairs, analysis.group_pairs
    holm = "Holm's correction is within each family of a criterion."
    yield Table(
        "pairs",
        "Paired t tests",
        [*CONTRAST, *T_TEST, "Cohen's dz"],
        [(*_contrast(test), test.d_z) for test in pairs],
        f"First minus second, with an uncorrected 95% interval. {holm} They speak of the rated clips only.",
    )
    yield Table(
        "wilcoxon",
        "Wilcoxon signed-rank tests",
        [*CONTRAST, "N", Column("V", 1), P, HOLM],
        [(*_names(t), t.participants, t.wilcoxon_V, t.wilcoxon_p, t.wilcoxon_p_holm) for t in pairs],
        holm,
    )
    yield Table(
        "games_howell",
        "Games-Howell tests between groups of participants",
        [*CONTRAST, *T_TEST[:-1], Column("p (Games-Howell)", kind="p"), "Hedges' g"],
        [(*_contrast(test), test.hedges_g) for test in groups],
        "First minus second, with Welch's uncorrected 95% interval. They speak of the rated clips only.",
    )
    yield Table(
        "mann_whitney",
        "Mann-Whitney tests",
        [*CONTRAST, "N", Column("U", 1), P, HOLM],
        [
            (*_names(t), t.participants, t.mann_whitney_U, t.mann_whitney_p, t.mann_whitney_p_holm)
            for t in groups
        ],
    )


def _margin(analysis: Analysis, margin: Margin) -> Table:
    ps = Column("p, no worse", kind="p"), Column("p, equivalent", kind="p"), Column("p, worse", kind="p")
    default = " The margin is a default, 5% of the scale: state your own before you cite these."
    return Table(
        "margin",
        f"No worse than, and equivalent, within a margin of {margin.points:g}",
        ["Condition", "Reference", "Speakers", "N", "Difference", *ps, "Outcome"],
        [
            (
                t.condition,
                t.reference,
                t.group or ALL,
                t.participants,
                Estimate(value=t.difference, interval=t.interval_90),
                t.p_no_worse_holm,
                t.p_equivalent_holm,
                t.p_worse_holm,
                t.outcome,
            )
            for t in analysis.margin_tests
        ],
        "Condition minus reference, with an uncorrected 90% interval, for the rated clips. The one-sided p "
        f"values are Holm corrected within a criterion.{'' if margin.stated else default}",
    )


def _mixed(analysis: Analysis) -> Iterator[Table]:
    if isinstance(model := analysis.mixed, MixedModel):
        yield Table(
            "mixed",
            "Effect of condition in a mixed model of every rating",
            ["Ratings", "N", *F_TEST, "Model"],
            [(model.ratings, model.participants, model.F, model.df1, model.df2, model.p, model.terms)],
            "Errors come from leaving out one participant at a time.",
        )
        tests = (*model.contrasts, *model.gender_contrasts)
        yield contrast_table("mixed_contrasts", "Contrasts of the mixed model", tests)


def crossed_tables(found: Analysis | Preferences, gendered: bool) -> Iterator[Table]:
    """With `gendered`, some criterion of the study has a claim about speaker gender."""
    tests = [found.new_scenes] if isinstance(found.new_scenes, CrossedTest) else []
    if isinstance(claim := found.gender_claim, GeneralClaim):
        tests += claim.tests
        title = "Contrasts of speaker gender in the crossed model"
        note = "They show where an effect lies. Read them only where the model found that effect."
        yield contrast_table("crossed_contrasts", title, claim.contrasts, note)
    yield Table(
        "crossed",
        "Effects with participants and scenes both taken as samples",
        ["Effect", *F_TEST, HOLM, "Test"],
        [(_effect(t), t.F, t.df1, t.df2, t.p, t.p_holm, t.method) for t in tests],
        "Holm's correction is over all the tests of speaker gender in the study." if gendered else "",
    )


def screening_tables(result: StudyResult) -> Iterator[Table]:
    yield Table(
        "study_screening",
        "Excluded and flagged participants",
        ["Participant", "Outcome", "Reason"],
        [
            (entry.participant, "excluded" if entry.excluded else "flagged, kept", "; ".join(entry.reasons))
            for entry in result.screened
        ],
        "These are pseudonyms. The command prints the file and line of each.",
    )
    yield Table(
        "study_changes",
        "Conclusions that depend on screening",
        ["Analysis", "Criterion", "Question", "As reported", "In that analysis"],
        [
            (case.case, change.criterion, change.question, change.reported, change.otherwise)
            for case in result.sensitivity
            for change in case.changes
        ],
    )
    yield Table(
        "study_sensitivity",
        "The ANOVA on other participants",
        ["Analysis", "Criterion", "Effect", "N", "F", "df1", "df2", Column("p (GG)", kind="p")],
        [(c.case, r.criterion, *_row(r), r.p_corrected) for c in result.sensitivity for r in c.anova],
    )
