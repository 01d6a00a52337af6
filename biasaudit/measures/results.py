"""Results of the classifier, distance, quality and projection measures. docs/measures.md defines them.

The measures give codes and numbers. The keys that hold text, such as `reason` and `notes`, are empty until
`auditing.motion_words` fills them in. Results of 0.3.0 and earlier have only the text.

Only `Projection` holds speaker ids. Accuracies are shares from 0 to 1, and intervals are 95% over speakers.
"""

from typing import Literal

from pydantic import Field

from biasaudit.core.results import Estimate, Frozen, MeanAndSd, NotApplicable
from biasaudit.motion.layout import Part

UnmeasuredCode = Literal[
    "no-recordings",
    "other-channels",
    "nothing-shared",
    "one-speaker",
    "too-little",
    "no-opening",
    "few-letters",
    "no-speech-cues",
    "same-audio",
    "one-group",
    "groups-of-one",
    "windows-alike",
    "few-windows",
    "one-training-group",
    "one-unseen-group",
    "no-classifier-channels",
]
RemarkCode = Literal[
    "sampled",
    "sampled-frames",
    "sampled-training",
    "short-clips",
    "short-windows",
    "short-training-windows",
    "groups-of-one",
    "seen-speakers",
    "unknown-groups",
    "lacking-channels",
    "equal-windows",
]
FitState = Literal["follows", "blind", "undecided"]


class Unmeasured(NotApplicable):
    """Stands in for a measure that the data cannot support, with a code for the reason."""

    code: UnmeasuredCode
    not_applicable: str = ""


Absent = Unmeasured | NotApplicable
"""The type of a field that holds no measure. It names both, so that a code survives a trip through JSON."""


class Remark(Frozen):
    """Something that a measure sampled, shortened or left out: `count` of a `whole`, or these `names`."""

    code: RemarkCode
    count: int = 0
    whole: int = 0
    names: tuple[str, ...] = ()


def sampled(count: int, whole: int, code: RemarkCode = "sampled") -> tuple[Remark, ...]:
    """The remark on a sample, or none if all were taken."""
    return (Remark(code=code, count=count, whole=whole),) if count < whole else ()


class Remarked(Frozen):
    """A result with remarks, and the same in words as `notes`."""

    remarks: tuple[Remark, ...] = ()
    notes: tuple[str, ...] = ()


class ClassifierScore(Remarked):
    """The frozen classifier on one source: the paper's Table 1."""

    classifier: str
    runs: int
    groups: tuple[str, ...]
    accuracy: MeanAndSd
    f1: MeanAndSd
    """Weighted by each group's number of windows."""
    balanced_accuracy: MeanAndSd
    accuracies: tuple[float, ...]
    """One per run."""
    confusion: tuple[tuple[float, ...], ...]
    """Windows, as a mean over the runs. Rows are true groups and columns predicted ones, as in `groups`."""
    windows: int
    speakers: int
    training_windows: int
    training_speakers: int


class ChannelDistance(Frozen):
    """One channel's row of `GroupDistance`."""

    channel: str
    between: float
    within: float | None
    excess: float | None
    """Absent where `within` is, and for a channel that never changes."""


class PairDistance(Frozen):
    """The raw distance between two of the groups."""

    groups: tuple[str, str]
    between: float


class GroupDistance(Remarked):
    """DTW between the windows of different groups: the paper's Table 2, and what it lacks."""

    between: float
    """The paper's figure: the mean over channels, in their own units. It falls with the amount of motion."""
    within: float | Absent
    """The same between different speakers of one group."""
    excess: Estimate | Absent
    """Between less within, as a share of the mean distance between speakers, averaged over the channels."""
    p_value: float | None
    """One-sided, for `excess`, from permuting the groups among the speakers."""
    channels: tuple[ChannelDistance, ...]
    group_pairs: tuple[PairDistance, ...]
    speakers: dict[str, int]
    """Count by group."""
    pairs: int
    """Pairs of windows compared."""
    sampled: bool


class ChannelError(Frozen):
    """One channel's row of `RecordingDistance`."""

    channel: str
    generated: float
    static: float


class RecordingDistance(Remarked):
    """DTW between generated and recorded behavior of the same recordings: the paper's Table 3."""

    generated: Estimate
    static: Estimate
    """The baseline, an agent with every channel at 0, on the same recordings and channels."""
    channels: tuple[ChannelError, ...]
    speakers: int
    recordings: int
    sampled: bool


class QualityMeasure(Frozen):
    """One row of the quality table."""

    key: str
    """Stable: dtw, frechet, hellinger, acceleration, jerk, motion, motion_ratio, variety, variety_ratio,
    speech_fit, lip_sync, lip_reading, closures. Results of 0.3.0 and earlier lack the last two."""
    title: str = ""
    family: Literal["closeness", "liveliness", "speech", "lips"]
    meaning: str = ""
    """One sentence for the reader."""
    best: Literal["low", "high", "one", "none"]
    overall: Estimate | Absent
    groups: dict[str, Estimate] = Field(default_factory=dict)
    speakers: int = 0
    gap_p_value: float | None = None
    """For a difference between the groups, adjusted for the number of measures tested."""


class Liveliness(Frozen):
    """Whether the output moves, and whether it moves differently from window to window."""

    state: Literal["lively", "frozen", "collapsed"]
    reason: str = ""
    moving_channels: tuple[str, ...]
    still_share: float
    """The share of windows with speech in which no channel visibly moves."""
    faint: bool = False
    """Whether it would be frozen if its channels of unknown scale were weights from 0 to 1."""
    channels: int | None = None
    differing_share: float | None = None
    """Of a moving channel's spread, the share that differs between recordings. It is exact only when low."""


class Match(Frozen):
    """The signal and the cue that fit best. A `pooled` match is of all channels outside the mouth."""

    view: Literal["value", "speed", "beats", "pooled"]
    subject: str = ""
    """The channel's label, or the part whose beats fit."""
    cue: str = ""
    lag: float
    """The seconds by which the motion comes after the speech."""


class SpeechFit(Frozen):
    """Whether the motion fits its own audio better than another recording's."""

    state: FitState
    """`undecided` means that the data are too few to tell, and is no finding against the source."""
    reason: str = ""
    cues: tuple[str, ...]
    """What the motion was compared with, such as loudness and speaking."""
    matched: float
    mismatched: float
    """The best signal's correlation with its own audio, and with another recording's."""
    p_value: float | None
    channel: str | None
    """The channel that follows the speech best, unless that is a whole part's beats."""
    speakers: int | None = None
    bound: float | None = None
    """No signal's correlation with a cue is larger, at 95% confidence. None with too few speakers."""
    match: Match | None = None
    idle_mouth: bool = False
    """Whether a mouth moves, although only something else was shown to follow the speech."""


class Quality(Remarked):
    """What a source's motion is worth, beside its leakage."""

    headline: Estimate | Absent
    """The `speech_fit` measure, which needs no recordings: 0 for a still or speech-blind face, and higher is
    better. The plot of leakage against quality uses it."""
    measures: tuple[QualityMeasure, ...]
    liveliness: Liveliness
    speech: SpeechFit | Absent
    speakers: int
    windows: int

    def measure(self, key: str) -> QualityMeasure:
        """The row with this key."""
        return {row.key: row for row in self.measures}[key]


class Projection(Remarked):
    """A 3-D UMAP of a bounded sample of windows. The three tuples run in parallel."""

    points: tuple[tuple[float, float, float], ...]
    groups: tuple[str, ...]
    speakers: tuple[str, ...]
    """Speaker ids. Swap in pseudonyms before the result is stored."""
    windows: int
    """How many windows the points were drawn from."""


LEAST_KEPT = 0.8
"""A treatment must keep this share of the motion, its brief events, the lip reading and the closures."""
LEAST_TO_KEEP = 0.05
"""An untreated score that is less above chance than this has nothing to keep."""
Flaw = Literal[
    "stillness",
    "deafness",
    "noise",
    "lip_reading",
    "closures",
    "brief_events",
    "out_of_range",
    "bone_lengths",
    "expressiveness",
    "unlikeness",
]
"""What a treatment spoils. Only results that 0.3.0 stored have `unlikeness`."""


class PartPrice(Frozen):
    """The price in one part, such as the eyes. A share is None where the untreated part has none to keep.

    A low share is no flaw where the treatment only brings the groups to the level of the lowest.
    """

    part: Part
    motion_kept: float | None
    """Of the channels' standard deviation within a window."""
    expressiveness_kept: float | None
    """Of the differences among one speaker's windows, in the channels' level and amount of motion."""
    events_kept: float | None
    """Of the blinks and other peaks and dips that last under half a second."""
    outside_range: float
    """The share of treated frames with a value, or a sum of weights, beyond the generator's own range."""
    jitter: float | None
    """The mean size of the acceleration after, over that before."""
    flaws: tuple[Flaw, ...]


class Price(Frozen):
    """What a treatment costs. A pair holds a figure before and after it, and is None if not measured."""

    speech_fit: tuple[Estimate, Estimate] | None
    motion: tuple[Estimate, Estimate]
    jitter: float
    """The mean size of the acceleration after, over that before."""
    likeness: Estimate
    """The correlation of the two within windows, over all channels. A low one is no flaw."""
    lip_reading: tuple[Estimate, Estimate] | None = None
    closures: tuple[Estimate, Estimate] | None = None
    bone_error: tuple[float, float] | None = None
    """The error in the bones' lengths, as a share of them, for a body that is given as joint positions."""
    parts: tuple[PartPrice, ...] = ()
    flaws: tuple[Flaw, ...]
    """Those of the whole and of every part. Each makes the treatment no remedy, whatever its gain."""

    @property
    def motion_kept(self) -> float | None:
        before, after = self.motion
        return after.value / before.value if before.value > 0 else None

    @property
    def fit_kept(self) -> float | None:
        return share_kept(self.speech_fit)

    @property
    def lip_reading_kept(self) -> float | None:
        return share_kept(self.lip_reading, chance=0.5)

    @property
    def closures_kept(self) -> float | None:
        return share_kept(self.closures)

    def parts_with(self, flaw: Flaw) -> tuple[Part, ...]:
        """The parts that have this flaw. There are none for a flaw of the whole."""
        return tuple(each.part for each in self.parts if flaw in each.flaws)


def share_kept(pair: tuple[Estimate, Estimate] | None, chance: float = 0.0) -> float | None:
    """The share of a score above chance that is left after a treatment.

    It is None unless the untreated score is clearly above chance, since a ratio to almost nothing is noise.
    """
    if pair is None:
        return None
    before, after = pair
    least = before.interval[0] if before.interval else before.value
    return (after.value - chance) / (before.value - chance) if least - chance >= LEAST_TO_KEEP else None
