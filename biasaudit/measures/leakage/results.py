"""What the leakage measures return. Only `FarOut` names a speaker."""

from typing import Any, Literal, NamedTuple

from biasaudit.core.results import Frozen
from biasaudit.motion.layout import Kind

Verdict = Literal["leak", "pass", "inconclusive"]
Aspect = Literal["level", "range", "speed", "rise", "sync"]
GRAVITY: tuple[Verdict, ...] = ("leak", "inconclusive", "pass")
"""The gravest verdict first."""
ALPHA = 0.05
SMALLEST_SIZE = 0.1
"""In standard deviations. With the same random numbers on both sides, far less is significant."""


class Decision(NamedTuple):
    """The word of a verdict, and the code of its reason. `report/verdicts.py` words each code."""

    verdict: Verdict
    reason_code: str


class ProbeScore(Frozen):
    """One fresh probe's balanced accuracy on speakers that it was not fitted on."""

    name: str
    balanced_accuracy: float
    """Per window."""
    upper_bound: float
    """One-sided, 95%."""
    pooled_accuracy: float
    """With one guess for each speaker, from all their windows."""


class Planting(Frozen):
    """How the real difference compares with signals the size of the margin, planted in this output."""

    trials: int
    found: float | None = None
    """In the voice swap, the share of the signals that its test showed to be above chance."""
    stronger: float
    """Share of the hardest kind of signal that set its groups further apart than the real groups are."""
    sensitive: bool
    """Whether the shares are high enough for a pass."""


class SetUpDifference(Frozen):
    """A trait of the recordings in which the groups differ. `traits.py` lists them, with their units."""

    trait: str
    means: dict[str, float]
    deviations: dict[str, float]
    """By group, the mean and the standard deviation."""


class SetUp(Frozen):
    """Whether the way in which the groups were recorded can account for what is read from a source."""

    differences: tuple[SetUpDifference, ...]
    balanced_accuracy: float | None = None
    """Of the best probe on those traits alone. Results of 0.3.0 have none."""
    alike_p_value: float | None
    """Of the source, with labels shuffled among speakers of like set-up. Only for a slight difference."""
    lead_p_value: float = 1.0
    """One-sided, for the source being read better than the set-up alone."""
    explains: bool
    """Whether neither test shows anything beyond the set-up. The verdict is then inconclusive."""


class Judgement(Frozen):
    """The record of a verdict of any kind: the word, the code of its reason, and the numbers."""

    verdict: Verdict
    reason_code: str
    reason: str = ""
    """The reason in words, for readers of the stored file. The report fills it in, and never reads it."""
    balanced_accuracy: float | None = None
    """Per window, of the best probe. Every unit of a group weighs the same. None if no probe was fitted."""
    interval: tuple[float, float] = (0.0, 1.0)
    """95%, corrected for taking the best probe. That of a leak lies above chance."""
    upper_bound: float = 1.0
    """One-sided, 95%. A pass needs it under chance plus the margin."""
    p_value: float = 1.0
    """From shuffling labels among speakers, corrected for taking the best probe. In the swap, from
    exchanging the two voices within units."""
    detectable: bool = False
    """Whether it is read above chance. On a pass, this marks a leak smaller than the margin, with or without
    a control."""
    best_probe: str | None = None
    planting: Planting | None = None
    """Absent when the verdict was settled without it."""
    unaudited: tuple[str, ...] = ()
    """Fields of the source that vary and that no probe sees. They bar a pass."""
    more_to_pass: int | None = None
    """For an inconclusive verdict, about how many more units a pass would take if there is no leak."""
    more_to_leak: int | None = None
    """About how many more would show a leak, if the accuracy seen holds."""
    chance: float = 0.5
    margin: float
    speakers: int


class Leakage(Judgement):
    """The verdict on one source and attribute."""

    pooled_accuracy: float | None = None
    """The highest of the probes' accuracies over each speaker's pooled windows."""
    pooled_interval: tuple[float, float] = (0.0, 1.0)
    pooled_above_line: bool = False
    """Whether a pooled accuracy is significantly above chance plus the margin."""
    steady_bound: float | None = None
    """One-sided, 95%: how well a steady cue could tell a group from the rest over a speaker's pooled windows.
    Absent when the verdict was settled without it."""
    steady_line: float | None = None
    """A pass needs `steady_bound` under it."""
    window_seconds: float | None = None
    """The length of every window that was probed."""
    speaker_seconds: float | None = None
    """The median length of a speaker's pooled windows."""
    doubtful_group: str | None = None
    """Of three or more groups, one that does not pass against the rest although their mean does."""
    uncontrolled_p_value: float | None = None
    """With a control, the p-value without it."""
    set_up: SetUp | None = None
    """Only for a source that is read above chance and does not pass, and whose groups differ in set-up."""
    timing: dict[str, Any] | None = None
    """What results of 0.3.0 have in place of `set_up`."""
    shuffled_accuracy: float | None = None
    """The best probe's mean under shuffled labels. With a control, it is what the strata alone give."""
    probes: tuple[ProbeScore, ...] = ()
    more_speakers: int | None = None
    """The smaller of `more_to_pass` and `more_to_leak`."""
    windows: int
    groups: dict[str, int]
    """Speakers in each group that was tested."""
    small_groups: dict[str, int]
    """Speakers with windows in each group that has too few to test. The verdict does not speak of them."""
    unlabelled: int
    """Speakers left out for want of a label."""


class Difference(Frozen):
    """One source's balanced accuracy minus another's, over the same speakers."""

    value: float
    interval: tuple[float, float]
    p_value: float
    speakers: int


class ChannelTest(Frozen):
    """The test of a difference in one aspect of one channel."""

    channel: str
    """A joint has three, its angles JOINT_x, JOINT_y and JOINT_z."""
    radians: bool = False
    """Whether its means are angles, which a report shows in degrees."""
    aspect: Aspect
    kind: Kind | None = None
    shows: str = ""
    """The channel's kind and its `words`. Results of 0.3.0 and earlier have neither."""
    words: str = ""
    """Such as "women smile more (AU12)". The report fills it in."""
    size: float
    """Hedges' g, highest group over lowest. In a swap, high minus low, in one voice's standard deviations."""
    interval: tuple[float, float]
    """Of the size: 95%, for this test alone."""
    p_value: float
    """Corrected for all channels and aspects."""
    significant: bool

    @property
    def holds(self) -> bool:
        """Whether it is significant, and large enough to be worth naming."""
        return self.significant and abs(self.size) >= SMALLEST_SIZE


class Effect(ChannelTest):
    """How far the groups differ in one aspect of one channel, from each speaker's mean."""

    modality: str
    part: str = ""
    higher: str
    lower: str
    means: dict[str, float]
    """By group, in the channel's unit, or that unit a second for speed. Sync is a correlation."""


class FarOut(Frozen):
    """A speaker who lies far from the rest of their group."""

    speaker: str
    group: str
    channel: str
    aspect: Aspect
    distance: float
    """From the group's median, in robust standard deviations. It is negative below the median."""


class Covariate(Frozen):
    """How another column of the manifest is spread over the groups."""

    column: str
    by_group: dict[str, str]
    p_value: float
    differs: bool


class PlanRow(Frozen):
    """The verdicts of simulated corpora of one size."""

    speakers: int
    passes: float | None
    """Share of corpora with no leak that get `pass`. None where the search did not need it."""
    finds: float | None
    """Share of corpora with the stated leak that get `leak`. None likewise."""


class Plan(Frozen):
    """How many speakers a planned corpus needs. A count is None if no size tried reaches the power."""

    clips: int
    windows: int
    accuracy: float
    rows: tuple[PlanRow, ...]
    speakers_to_pass: int | None
    speakers_to_find: int | None
