"""A whole study. Participants appear under pseudonyms."""

from typing import Literal

from pydantic import Field

from biasaudit.core.results import Finding, Frozen, Provenance
from biasaudit.studies.results.choices import Detection, Preferences
from biasaudit.studies.results.ratings import Analysis, AnovaRow, Margin
from biasaudit.studies.results.tests import Interval

Case = Literal["with the excluded participants", "without the flagged participants"]


class Participants(Frozen):
    """All that is kept of the questionnaire. Age and gender describe those who were analyzed."""

    total: int
    analyzed: int
    genders: dict[str, int]
    ages_given: int
    age_mean: float | None
    age_sd: float | None


class Screened(Frozen):
    """A participant who was excluded, or flagged and kept."""

    participant: str
    excluded: bool
    reasons: tuple[str, ...]


class ChangedConclusion(Frozen):
    """A conclusion that depends on who is analyzed."""

    criterion: str
    question: str
    reported: str
    otherwise: str


class Sensitivity(Frozen):
    """The whole analysis again, on other participants."""

    case: Case
    participants: int
    conclusions: int
    changes: tuple[ChangedConclusion, ...]
    anova: tuple[AnovaRow, ...]


class StudyResult(Frozen):
    """What study.json holds."""

    schema_version: Literal[1] = Field(default=1, alias="schema")
    kind: Literal["study"] = "study"
    title: str
    simulated: bool
    scale: Interval
    """For votes, 0 to 1: a share of wins."""
    margin: Margin
    understood: tuple[str, ...]
    """How the files were read, and what was left out of them."""
    findings: tuple[Finding, ...]
    participants: Participants
    screened: tuple[Screened, ...]
    sensitivity: tuple[Sensitivity, ...]
    method: str
    """The paragraph on participants and tests that comes before those of the analyses."""
    anova: tuple[AnovaRow, ...]
    """The rows of all analyses."""
    analyses: tuple[Analysis, ...]
    preferences: tuple[Preferences, ...] = ()
    detection: tuple[Detection, ...] = ()
    provenance: Provenance

    @property
    def by_criterion(self) -> tuple[Analysis | Preferences, ...]:
        """The analyses of a study of ratings, or the preferences of a study of votes."""
        return self.analyses or self.preferences
