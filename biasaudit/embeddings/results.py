"""What an audit of descriptors returns. None of it holds a descriptor or an identity."""

from typing import Literal

from pydantic import Field, JsonValue

from biasaudit.core.results import Estimate, Finding, Frozen, NotApplicable, Provenance
from biasaudit.measures.leakage.results import Difference, Leakage

Measured = Estimate | NotApplicable
Similarity = Literal["cosine", "euclidean"]


class Curve(Frozen):
    """The ROC of all pairs (`group` is None), or of the pairs within one group."""

    group: str | None
    genuine_pairs: int
    impostor_pairs: int
    fpr: tuple[float, ...]
    tpr: tuple[float, ...]


class GroupRates(Frozen):
    """The pairs within one group, at one target FPR."""

    group: str
    tpr: Measured
    """At the group's own threshold for the target."""
    shared_tpr: Measured
    shared_fpr: Measured
    """Both at the threshold that gives the target over all pairs."""


class GroupContrast(Frozen):
    """One group against another, at one target FPR."""

    group: str
    reference: str
    tpr_gap: Measured
    """The group's TPR minus the reference's, each at its own threshold."""
    fpr_ratio: Measured
    """The group's FPR over the reference's, at the shared threshold."""


class OperatingPoint(Frozen):
    fpr: float
    threshold: float | None
    """The least cosine, or the greatest distance, that counts as a match."""
    tpr: Measured
    groups: tuple[GroupRates, ...]
    contrasts: tuple[GroupContrast, ...]


class Verification(Frozen):
    similarity: Similarity
    curves: tuple[Curve, ...]
    points: tuple[OperatingPoint, ...]

    def at(self, fpr: float) -> OperatingPoint:
        return next(point for point in self.points if point.fpr == fpr)

    @property
    def headline(self) -> OperatingPoint:
        """FPR 1e-3 where the pairs resolve it, and else 1e-2."""
        return self.at(1e-3 if isinstance(self.at(1e-3).tpr, Estimate) else 1e-2)


class Component(Frozen):
    """One principal component. They are numbered from 1, by variance."""

    number: int
    correlation: Estimate
    """Spearman's rho with being in a group. A component's sign is arbitrary, so rho is taken positive."""
    group: str | None
    """Of more than two groups, the one that stands out most from the rest."""
    variance_share: float
    identity_share: float | None
    """Its share of the variance between identities. None if no identity has two rows."""


class Entanglement(Frozen):
    """How much identity lies in the components that correlate with the attribute."""

    threshold: float
    components: tuple[Component, ...]
    correlated: int
    variance_share: float
    identity_share: float | None
    rows: int
    """Descriptors behind the three TPRs: all, or those of a sample of identities."""
    fpr: float
    tpr_all: Measured
    tpr_without: Measured
    tpr_only: Measured


class DescriptorMap(Frozen):
    """A 2-D UMAP of one descriptor from each of a sample of identities, in no order of the input's."""

    points: tuple[tuple[float, float], ...]
    groups: tuple[str, ...]


class Stage(Frozen):
    """One set of descriptors."""

    name: Literal["input", "debiased"]
    width: int
    verdict: Literal["leak", "pass", "inconclusive"]
    leakage: Leakage
    verification: Verification
    entanglement: Entanglement
    view: DescriptorMap | NotApplicable


class GroupCount(Frozen):
    group: str
    identities: int
    descriptors: int


class Debiasing(Frozen):
    method: str
    settings: dict[str, dict[str, JsonValue]]
    """Each step's parameters, by its name."""
    fitted_on: tuple[GroupCount, ...]
    leakage_change: Difference | None
    """The best probe's accuracy after minus before, paired over identities."""


class EmbeddingsResult(Frozen):
    schema_version: Literal[1] = Field(default=1, alias="schema")
    kind: Literal["embeddings"] = "embeddings"
    attribute: str
    audited: tuple[GroupCount, ...]
    stages: tuple[Stage, ...]
    """The input, and then the debiased descriptors of the same identities if there are any."""
    debiasing: Debiasing | None = None
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]
    provenance: Provenance
