"""The results of pairwise votes, and of telling a reference apart."""

from biasaudit.core.results import Estimate, Frozen, NotApplicable
from biasaudit.studies.results.tests import Contrast, CrossedTest, GeneralClaim, Interval


class Strength(Frozen):
    """A condition's Bradley-Terry strength. Only strengths of one tier share a scale."""

    condition: str
    tier: int
    """From 1. No condition ever beat or tied one of an earlier tier."""
    votes: int
    participants: int
    wins: float
    """Its share of its votes, with a tie as half."""
    log_strength: Estimate | None
    """Natural logarithms that sum to 0 in a tier. None for a condition that is alone in its tier."""
    elo: Estimate | None
    percentiles: Interval | None = None
    """The 2.5th and 97.5th of the resampled log-strengths, as leaderboards give them."""
    wins_by_gender: dict[str, float]


class HeadToHead(Frozen):
    """The votes on one pair, and the sign test of how many participants favored each side."""

    first: str
    second: str
    wins: int
    ties: int
    losses: int
    for_first: int
    for_second: int
    p: float
    p_holm: float


class Preferences(Frozen):
    """The pairwise votes on one criterion."""

    criterion: str
    participants: int
    votes: int
    ties: int
    strong: int
    weighted_wins: bool = True
    """Whether the shares of wins count a strong vote twice, as they do in files of version 0.3.0."""
    resamples: int
    strengths: tuple[Strength, ...]
    """By tier, and the strongest first."""
    contrasts: tuple[Contrast, ...]
    """Differences of log-strength within a tier."""
    head_to_head: tuple[HeadToHead, ...]
    new_scenes: CrossedTest | NotApplicable
    gender_claim: GeneralClaim | NotApplicable
    statements: tuple[str, ...]
    paragraph: str = ""

    @property
    def across_tiers(self) -> list[HeadToHead]:
        """The pairs that share no scale, so that only their sign test compares them."""
        tiers = {strength.condition: strength.tier for strength in self.strengths}
        return [pair for pair in self.head_to_head if tiers[pair.first] != tiers[pair.second]]


class Detection(Frozen):
    """How often the reference was told from a condition, with the exact binomial test against guessing."""

    criterion: str
    condition: str
    correct: int
    trials: int
    interval: Interval
    p: float
    p_holm: float
