"""The analysis of one criterion's ratings."""

from typing import Literal

from pydantic import Field

from biasaudit.core.results import Frozen, NotApplicable
from biasaudit.studies.results.tests import Contrast, CrossedTest, Effect, Family, GeneralClaim, Interval


class Normality(Frozen):
    """The Shapiro-Wilk test."""

    W: float
    p: float


class Cell(Frozen):
    """One condition, over the scenes of one speaker gender, or over all where `group` is None."""

    condition: str
    group: str | None
    participants: int
    mean: float
    sd: float | None
    interval: Interval | None
    normality: Normality | NotApplicable
    means: dict[str, float]
    """Each participant's mean, by pseudonym."""


class AnovaRow(Frozen):
    """An effect in an ANOVA. `p_corrected` is `p` with both df times `epsilon`."""

    criterion: str
    effect: Effect
    F: float
    df1: int
    df2: int | float
    p: float
    epsilon: float
    p_corrected: float
    participants: int
    mauchly_W: float | None
    mauchly_p: float | None
    """Absent with two levels, where sphericity always holds, and with too few participants to test it."""
    partial_eta_squared: float
    generalized_eta_squared: float
    test: Literal["repeated measures", "Welch", "Box"] = "repeated measures"
    """Welch's and Box's tests serve designs with groups of participants, whose variances may differ."""


class PairTest(Contrast):
    """A paired t test, with Wilcoxon's signed-rank test on the same differences."""

    participants: int
    d_z: float
    wilcoxon_V: float
    wilcoxon_p: float
    wilcoxon_p_holm: float


class GroupTest(Contrast):
    """Welch's t test of two groups of participants, with the Mann-Whitney test on the same means."""

    participants: int
    p_games_howell: float
    hedges_g: float
    mann_whitney_U: float
    mann_whitney_p: float
    mann_whitney_p_holm: float

    @property
    def p_corrected(self) -> float:
        return self.p_games_howell


class KruskalWallis(Frozen):
    """The rank test between conditions that had participants of their own."""

    H: float
    df: int
    p: float
    participants: int


class Friedman(Frozen):
    """Friedman's test between conditions."""

    group: str | None
    chi_squared: float
    df: int
    p: float
    kendall_W: float
    participants: int


class MarginTest(Frozen):
    """Whether `condition` is no worse than `reference`, and equivalent to it, within the study's margin."""

    condition: str
    reference: str
    group: str | None
    participants: int
    difference: float
    interval_90: Interval
    t_no_worse: float
    p_no_worse: float
    p_no_worse_holm: float
    p_equivalent: float
    p_equivalent_holm: float
    outcome: Literal["equivalent", "no worse", "not shown", "worse"]
    p_worse_holm: float | None = None
    """The one-sided test that the loss is larger than the margin."""
    welch_df: float | None = None
    """The degrees of freedom between groups, or of a mixed model. A paired test has `participants` - 1."""


class Margin(Frozen):
    """The largest difference that does not matter, in points of the scale."""

    points: float
    stated: bool
    """False for the default, on which the results paragraph makes no claim."""
    planned: bool
    """Whether the design file says which condition should be no worse than which."""


class MixedModel(Frozen):
    """The effect of condition from every rating of an incomplete design."""

    ratings: int
    participants: int
    terms: str
    scene_effects: bool = False
    """Whether the model allows for some scenes being rated higher than others."""
    F: float
    df1: float
    df2: float
    p: float
    means: dict[str, float]
    contrasts: tuple[Contrast, ...]
    gender_contrasts: tuple[Contrast, ...] = ()
    """The conditions within each speaker gender, where the participants' means cannot compare them."""

    @property
    def p_corrected(self) -> float:
        """The degrees of freedom already allow for a lack of sphericity."""
        return self.p


class Variances(Frozen):
    """What plans a like study. With n participants and s scenes in all, a difference has the variance

    participant / n + scene / s + rating / (n s)
    """

    participant: float
    scene: float
    rating: float
    raters: float = 1
    """The share of the participants that the degrees of freedom count."""


class Analysis(Frozen):
    """The ratings of one criterion."""

    criterion: str
    conditions: tuple[str, ...]
    groups: tuple[str, ...]
    scenes: tuple[str, ...]
    participants: int
    ratings: int
    same_scenes: bool
    """False where conditions were rated on different scenes, so that their means also differ by those."""
    between_participants: bool = False
    """True where each participant rated one condition."""
    cells: tuple[Cell, ...]
    participant_group_cells: tuple[Cell, ...] = ()
    """The cells of each group of participants, whose name is in `group`."""
    untested: str | None = None
    """Why no test could be run, if none could."""
    anova: tuple[AnovaRow, ...] = ()
    scene_anova: tuple[AnovaRow, ...] = ()
    """Condition by scene, where speaker gender is no factor."""
    residuals: Normality | NotApplicable
    pairs: tuple[PairTest, ...] = ()
    group_pairs: tuple[GroupTest, ...] = ()
    friedman: tuple[Friedman, ...] = ()
    kruskal_wallis: KruskalWallis | None = None
    margin_tests: tuple[MarginTest, ...] = ()
    mixed: MixedModel | NotApplicable
    new_scenes: CrossedTest | NotApplicable
    """The effect of condition beyond the clips that were rated."""
    gender_claim: GeneralClaim | NotApplicable
    variances: dict[Effect, Variances] = Field(default_factory=dict)
    statements: tuple[str, ...]
    """What is missing, and what could not be tested."""
    paragraph: str = ""

    @property
    def leading_model(self) -> MixedModel | None:
        """The mixed model, if conclusions rest on it and not on the participants' means.

        They do if the ANOVA lacks most participants, or if only the model allows for uneven scenes.
        """
        if not isinstance(self.mixed, MixedModel):
            return None
        in_anova = next((row.participants for row in self.anova if row.effect == "condition"), 0)
        leads = in_anova < self.participants / 2 or (self.mixed.scene_effects and not self.same_scenes)
        return self.mixed if leads else None

    @property
    def condition_test(self) -> MixedModel | AnovaRow | None:
        """The overall test of the conditions."""
        return self.leading_model or next((row for row in self.anova if row.effect == "condition"), None)

    @property
    def condition_pairs(self) -> list[Contrast]:
        """The comparisons of conditions that go with that test."""
        return list(model.contrasts) if (model := self.leading_model) else self.comparisons("conditions")

    @property
    def confounded(self) -> bool:
        """Whether the conditions had different scenes, and their comparisons cannot allow for that."""
        return not self.same_scenes and not (self.leading_model and self.leading_model.scene_effects)

    def comparisons(self, family: Family) -> list[Contrast]:
        modeled = self.mixed.gender_contrasts if isinstance(self.mixed, MixedModel) else ()
        if modeled and family == "conditions_within_gender":
            return list(modeled)
        return [test for test in (*self.pairs, *self.group_pairs) if test.family == family]
