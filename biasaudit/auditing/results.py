"""The result of one audit. audit.json holds it whole, and the report is built from it alone.

A section that `only` left out is None or empty. One that the data cannot support is `NotApplicable`.
"""

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from biasaudit.auditing.playback import Faces
from biasaudit.auditing.remedy_results import PITCH, Remedy
from biasaudit.core.results import Finding, Frozen, NotApplicable, Note, Provenance
from biasaudit.generators.models.record import TrainingRecord
from biasaudit.measures.identities.results import IdentityVerdict
from biasaudit.measures.leakage.change import Shift
from biasaudit.measures.leakage.results import Covariate, Difference, Effect, FarOut, Leakage, Verdict
from biasaudit.measures.results import (
    Absent,
    ClassifierScore,
    GroupDistance,
    Projection,
    Quality,
    RecordingDistance,
)
from biasaudit.measures.swap.results import Swap
from biasaudit.studies import StudyResult

if TYPE_CHECKING:
    import pandas as pd

Direction = Literal["more", "less"]
THIRD_PARTY = ("plugin", "folder")
"""The kinds of source that were made for real speech, and not on the audit's corpus."""
RECORDED = "ground_truth"
RESTATED = ("too-few-speakers", "corpus-set-up", "corpus-timing", "small-leak")
"""The codes of findings that only restate a verdict. The report words them anew from its record."""


class VerdictChange(Frozen):
    """One verdict on one source, in the earlier audit and in the later one."""

    source: str
    question: str
    """An attribute, or "voice swap"."""
    verdicts: tuple[Verdict, Verdict]
    accuracies: tuple[float | None, float | None]
    shift: Shift | NotApplicable
    leaks: Direction | None
    """None if no change was shown."""
    gated: bool


class Changes(Frozen):
    """The later audit, held against the earlier one."""

    verdicts: tuple[VerdictChange, ...]
    new_findings: tuple[Finding, ...]
    gone_findings: tuple[Finding, ...]
    notes: tuple[str, ...]
    """What else differs, and what was not compared."""
    failures: tuple[str, ...]
    """Why `--baseline` fails. Empty only if a generator was compared, and none got worse."""


class AttributeAudit(Frozen):
    """The verdict on one attribute of one source, and where the groups differ."""

    attribute: str
    leakage: Leakage
    effects: tuple[Effect, ...]
    """The clearest difference first. Most are not significant."""
    scores: dict[str, dict[str, float]] = Field(default_factory=dict)
    """By group and pseudonym, the best probe's accuracy on each speaker. Later audits pair with these."""


class SourceAudit(AttributeAudit):
    """The recordings or one generator. With several attributes, its own fields are their intersection's,
    unless that would hide a single attribute's clear leak or its failure to pass."""

    name: str
    kind: Literal["recordings", "static", "plugin", "model", "folder"]
    verdict: Verdict
    sentence: str = ""
    """The verdict in plain words, for readers of the stored file. The report fills it in."""
    swap: Swap | None = None
    """The verdict of the voice swap. None for a source that cannot be run on changed voices."""
    swap_faces: Faces | None = None
    identities: IdentityVerdict | None = None
    """The verdict on its identities. None without any. Of several attributes, the gravest is here."""
    other_identities: tuple[IdentityVerdict, ...] = ()
    identity_faces: Faces | None = None
    identity: str | None = None
    """The one that it animated the corpus as, for the verdict by labels and the measures."""
    swap_identity: str | None = None
    """The one that `swap` speaks of, if the swap did not go round them all."""
    other_swaps: dict[str, Swap] = Field(default_factory=dict)
    """Those that were run beside `swap`, by identity, without their changes. "" is the one in turns."""
    other_attributes: tuple[AttributeAudit, ...] = ()
    far_out: tuple[FarOut, ...] = ()
    """Speakers who lie far from the rest of their group, the furthest first."""
    gated: bool
    """Whether the user named it. The recordings, and the FaceGen that FairGenderGen starts from, are not."""
    layout: str = "openface"
    channels: tuple[str, ...]
    left_out: dict[str, str] = Field(default_factory=dict)
    """The fields of its files or output that are not behavior, such as body shape, each with the reason."""
    unprobed: tuple[str, ...] = ()
    """Recorded channels that some tracks lack, and that were therefore probed in none."""
    faceless: dict[str, float] = Field(default_factory=dict)
    faceless_identities: dict[str, float] = Field(default_factory=dict)
    """Of a source that wrote video: by group of speakers, and of identities, the frames without a face."""
    trained_speakers: int = 0
    """Speakers of the corpus that it was trained on, and so was not judged on."""
    training: TrainingRecord | None = None
    notes: tuple[Note, ...] = ()
    classifier: ClassifierScore | Absent | None = None
    group_distance: GroupDistance | Absent | None = None
    recording_distance: RecordingDistance | Absent | None = None
    """None for the recordings themselves."""
    quality: Quality | Absent | None = None
    projection: Projection | Absent | None = None

    @property
    def generated(self) -> bool:
        return self.kind != "recordings"

    @property
    def attributes(self) -> tuple[AttributeAudit, ...]:
        """The verdict on each attribute, the leading one first."""
        return (self, *self.other_attributes)

    @property
    def identity_verdicts(self) -> tuple[IdentityVerdict, ...]:
        """The verdict on its identities for each attribute, the gravest first."""
        return (self.identities, *self.other_identities) if self.identities else ()


class Origin(Frozen):
    """The leak in something that a generator is given."""

    name: Literal["speech features", "speaking mask"]
    detail: str
    leakage: Leakage | NotApplicable


class Comparison(Frozen):
    """The leakage of generator `first` minus that of `second`."""

    first: str
    second: str
    difference: Difference | NotApplicable
    """Its p-value has Holm's correction for the number of comparisons; its interval has none."""


class LabelSummary(Frozen):
    """How an attribute was read."""

    attribute: str
    groups: dict[str, int]
    """Speakers in each group."""
    merged: dict[str, tuple[str, ...]]
    """The spellings that were read as each group."""
    missing: tuple[str, ...]
    """Speakers without a label."""


class CorpusSummary(Frozen):
    """What the corpus holds, and what was done to it."""

    name: str
    recordings: int
    speakers: int
    standard_voices: int | None = None
    """The version of the standard voices, if the corpus is all of them, unchanged."""
    files_as_speakers: bool = False
    """Whether nothing said who speaks, so that each file was taken for a person."""
    speakers_with_tracks: int
    speakers_with_audio: int
    minutes: float
    splits: dict[str, int]
    """Speakers set aside as `generator`, `classifier` and `test`. Fresh probes are not bound by these."""
    labels: tuple[LabelSummary, ...]
    shared_channels: tuple[str, ...]
    """Those on which the paper's tables compare the first source with the others of its layout."""
    left_out_channels: tuple[str, ...]
    """Those that only some sources of a layout have. A verdict uses all that its source has."""
    notes: tuple[Note, ...]


class AuditResult(Frozen):
    """Verdicts, measures and findings on the recordings and on each generator."""

    schema_version: Literal[1] = Field(default=1, alias="schema")
    kind: Literal["audit"] = "audit"
    simulated: bool
    attribute: str
    """The attribute, or the intersection of several, that the tables and figures group by."""
    control: str | None
    margin: float
    sections: tuple[str, ...]
    pseudonyms: bool
    """Whether speaker and recording ids were replaced. A key, which is stored apart, maps them back."""
    sources: tuple[SourceAudit, ...]
    findings: tuple[Finding, ...]
    origins: tuple[Origin, ...]
    comparisons: tuple[Comparison, ...]
    covariates: tuple[Covariate, ...]
    corpus: CorpusSummary
    faces: Faces | None
    study: StudyResult | None
    provenance: Provenance
    remedies: tuple[Remedy, ...] = ()
    """One for each treated generator."""
    baseline: Changes | None = None
    """What changed since the audit that was given as the baseline."""

    key: tuple[tuple[str, str, str], ...] = Field(default=(), exclude=True, repr=False)
    """The key of the pseudonyms, as (kind, pseudonym, id). It is never part of the JSON."""

    @property
    def labelled(self) -> bool:
        """Whether the corpus has groups to compare. Without any, only the voice swap can answer."""
        return any(len(each.groups) > 1 for each in self.corpus.labels)

    def source(self, name: str) -> SourceAudit:
        """The source of this name."""
        return {source.name: source for source in self.sources}[name]

    def gate_failures(self) -> list[str]:
        """Why the gate fails. Empty only if generators were named, and all pass with nothing blocking."""
        gated = [source for source in self.sources if source.gated]
        failures = [failure for source in gated for failure in self.failures_of(source)]
        if "leakage" in self.sections and not (self.labelled or (gated and all(map(self._revoicing, gated)))):
            failures.append("Without labels, only the voice swap can pass: add --only swap.")
        return failures if gated else ["No generator was audited.", *failures]

    def failures_of(self, source: SourceAudit) -> list[str]:
        """What keeps one source from passing.

        Identities that were given must pass. So must the verdict by labels, or else the swap's, unless only
        the identities were asked for. Any other verdict only must not be a leak. The swap cannot judge a
        generator behind the neutral voice, so without labels the speakers' own pitch takes its place.
        """
        verdicts: dict[str, str] = {
            f"on {each.attribute}": each.leakage.verdict for each in source.attributes
        }
        by_swap = not (self.labelled and "leakage" in self.sections)
        if remedy := self._revoicing(source):
            if not self.labelled:
                verdicts = {f"on {PITCH}": remedy.own_pitch.verdict if remedy.own_pitch else "missing"}
            needed = {*verdicts}
        else:
            needed = {"of the voice swap"} if by_swap else {*verdicts}
            verdicts["of the voice swap"] = source.swap.verdict if source.swap else "missing"
        if {"leakage", "swap"}.isdisjoint(self.sections):
            needed = set()
        failures = [
            f"{source.name}: the verdict {which} is {verdict}."
            for which, verdict in verdicts.items()
            if verdict == "leak" or (which in needed and verdict != "pass")
        ]
        failures += [
            f"{source.name}: the verdict on the {each.attribute} of its identities is {each.verdict}."
            for each in source.identity_verdicts
            if each.verdict != "pass"
        ]
        failures += [
            f"{source.name}: {finding.code}. {finding.seen}"
            for finding in self.findings
            if finding.source == source.name and finding.severity == "blocking"
        ]
        return failures

    def _revoicing(self, source: SourceAudit) -> Remedy | None:
        """The source's remedy, if that changes the voice which it hears."""
        return next(
            (one for one in self.remedies if one.source == source.name and one.treatment.revoices), None
        )

    def to_frame(self) -> "pd.DataFrame":
        """The verdicts, a row for each source and attribute."""
        import pandas as pd

        fields = {"verdict", "balanced_accuracy", "upper_bound", "pooled_accuracy", "p_value", "speakers"}
        return pd.DataFrame(
            {"source": source.name, "attribute": each.attribute}
            | each.leakage.model_dump(include=fields)
            | dict(zip(("low", "high"), each.leakage.interval, strict=True))
            for source in self.sources
            for each in source.attributes
        )
