"""The tests that ratings and votes share. Intervals are 95% unless said."""

from typing import Literal, get_args

from biasaudit.core.results import Frozen

ALPHA = 0.05
FEWEST_SCENES = 5
"""Scenes of each speaker gender that a claim beyond the rated clips needs."""

Interval = tuple[float, float]
Effect = Literal[
    "condition",
    "speaker_gender",
    "condition:speaker_gender",
    "scene",
    "condition:scene",
    "participant_group",
    "condition:participant_group",
    "speaker_gender:participant_group",
    "condition:speaker_gender:participant_group",
]
EFFECT_NAMES: dict[Effect, str] = {
    effect: ("{} interaction" if ":" in effect else "effect of {}").format(
        effect.replace("_", " ").replace(":", " × ")
    )
    for effect in get_args(Effect)
}
Family = Literal[
    "conditions",
    "conditions_within_gender",
    "genders_within_condition",
    "participant_groups_within_condition",
    "interaction",
]
"""Comparisons that share one correction."""


class Contrast(Frozen):
    """`first` minus `second`, in points of the scale. The interval is not corrected for its family."""

    family: Family
    within: str | None
    """The gender or condition that is held fixed. For an interaction, the difference of genders."""
    first: str
    second: str
    difference: float
    interval: Interval
    t: float
    df: float
    p: float
    p_holm: float

    @property
    def p_corrected(self) -> float:
        """The p that conclusions rest on."""
        return self.p_holm

    @property
    def ranked(self) -> tuple[str, str]:
        """The higher of the two, and the lower."""
        return (self.first, self.second) if self.difference > 0 else (self.second, self.first)


class CrossedTest(Frozen):
    """An effect, with participants and scenes both taken as samples."""

    effect: Effect
    F: float
    df1: float
    df2: float
    p: float
    p_holm: float | None = None
    """Corrected over all the tests of speaker gender in the study."""
    method: Literal["quasi-F", "min F′"] = "quasi-F"
    """Clark's min F′ serves where not every scene was rated in every condition."""


class GeneralClaim(Frozen):
    """What the ratings say about speaker gender beyond the clips that were rated."""

    verdict: Literal["found", "not found", "inconclusive"]
    reason: str
    unit: Literal["scene", "speaker"]
    units: dict[str, int]
    tests: tuple[CrossedTest, ...] = ()
    contrasts: tuple[Contrast, ...] = ()
