"""What the voice swap returns. Only `scores`, `voices` and `leaking_voice` name speakers."""

from typing import Literal

from pydantic import Field

from biasaudit.core.results import Estimate
from biasaudit.measures.leakage.results import ALPHA, ChannelTest, Judgement

Unit = Literal["speaker", "utterance"]
CHANCE = 0.5
FEWEST_UNITS = 6
"""With fewer, even a change in every one of them has a p-value over 5%."""


class SwapChange(ChannelTest):
    """How one aspect of one channel differs between the two voices, from each unit's mean difference."""

    high: float
    """The mean in the high voice, in the unit that the aspect has in an `Effect`."""
    low: float


class Swap(Judgement):
    """The verdict on telling the high voice from the low one by the motion alone."""

    scores: dict[str, float] = Field(default_factory=dict)
    """The best probe's accuracy on each unit, for paired comparisons."""
    changes: tuple[SwapChange, ...] = ()
    """Every aspect that differs at all, the largest first."""
    pitch_share: Estimate | None = None
    """Of a leak, the part that pitch drives, from 0 to 1. The formants drive the rest."""
    more_units: int | None = None
    """The smaller of `more_to_pass` and `more_to_leak`."""
    unit: Unit
    """With up to five voices it is the utterance, and the verdict speaks of those voices alone."""
    correction: float = 1
    """Under identities the gravest of several swaps stands, so its p-value was multiplied by this."""
    voices: dict[str, "Swap"] = Field(default_factory=dict)
    """With two to five voices, the verdict on each."""
    leaking_voice: str | None = None
    """The voice whose figures these are, if it is a leak by itself and all of them pooled are not."""
    voices_version: int = 1
    """Swaps with different voices cannot be held against each other."""
    utterances: int
    windows: int
    """In each voice."""
    left_out: dict[str, int]
    """Utterances that were not compared, by the reason."""

    @property
    def units(self) -> int:
        if self.leaking_voice:
            return self.voices[self.leaking_voice].units
        return self.speakers if self.unit == "speaker" else self.utterances

    def by_itself(self) -> "Swap":
        """With the p-value that it would have as the only swap."""
        p_value = self.p_value / self.correction
        return self.model_copy(update={"p_value": p_value, "detectable": p_value <= ALPHA})

    @property
    def clearest(self) -> SwapChange | None:
        """The largest change that holds."""
        return next((each for each in self.changes if each.holds), None)
