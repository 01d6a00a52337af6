"""One audit of descriptors: leakage, verification, entanglement and a view."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from biasaudit.core.errors import InputError, check_choice
from biasaudit.core.progress import log, watched
from biasaudit.core.results import NotApplicable, provenance
from biasaudit.embeddings.descriptors import UNLABELLED, Descriptors
from biasaudit.embeddings.findings import findings
from biasaudit.embeddings.reading import as_descriptors
from biasaudit.embeddings.results import DescriptorMap, EmbeddingsResult, GroupCount, Similarity, Stage
from biasaudit.embeddings.verification import verify
from biasaudit.measures.leakage.assessment import check_margin
from biasaudit.measures.umap_layout import embed, umap_ready

POINTS_IN_VIEW = 1500
FEWEST_IN_VIEW = 10
LIBRARIES = ("numpy", "scipy", "scikit-learn", "torch", "umap-learn")


@watched()
def audit_embeddings(
    data: Descriptors | pd.DataFrame | str | Path,
    *,
    similarity: Similarity = "cosine",
    margin: float = 0.1,
    view: bool = True,
    include_fitted: bool = False,
    seed: int = 0,
    **reading: Any,
) -> EmbeddingsResult:
    """Audit the labelled identities, except those that a debiaser was fitted on.

    A DataFrame or a file is read by `read_descriptors`, which gets any further options.
    """
    measuring = Measuring(similarity, margin, view, seed)
    data = as_descriptors(data, reading)
    chosen = data.select((data.group != UNLABELLED) & (include_fitted | ~data.fitted))
    if len(np.unique(chosen.group)) < 2:
        raise InputError(
            "Fewer than two groups are left beside the identities that the transform was fitted on. "
            "Apply it to other people, or pass --include-fitted."
        )
    return measuring.result(data, chosen, measuring.stage("input", chosen)[0], include_fitted=include_fitted)


@dataclass(frozen=True)
class Measuring:
    """The options of an audit, which are checked before any work."""

    similarity: Similarity
    margin: float
    view: bool
    seed: int

    def __post_init__(self) -> None:
        check_margin(self.margin)
        check_choice("similarity", self.similarity, get_args(Similarity))

    def stage(self, name: Literal["input", "debiased"], data: Descriptors) -> tuple[Stage, dict[str, float]]:
        """All measures of one set of descriptors, and the best probe's accuracy on each identity."""
        log.info("Probing %s %s descriptors of %s identities", f"{len(data):,}", name, f"{data.identities:,}")
        with ThreadPoolExecutor(1) as beside, umap_ready(self.view and data.identities >= FEWEST_IN_VIEW):
            drawn = beside.submit(_view, data, self.seed) if self.view else None
            # These take a second to import, in which UMAP's process starts.
            from biasaudit.embeddings.entanglement import entanglement
            from biasaudit.embeddings.probes import assess_descriptors

            assessment = assess_descriptors(data, margin=self.margin, seed=self.seed)
            verification = verify(data, self.similarity)
            return Stage(
                name=name,
                width=data.values.shape[1],
                verdict=assessment.leakage.verdict,
                leakage=assessment.leakage,
                verification=verification,
                entanglement=entanglement(data, self.similarity, self.seed, verification),
                view=drawn.result() if drawn else NotApplicable(not_applicable="the view was not asked for"),
            ), assessment.scores

    def result(
        self, data: Descriptors, audited: Descriptors, *stages: Stage, **more: Any
    ) -> EmbeddingsResult:
        """`more` holds the settings that are the caller's own."""
        notes = list(data.notes)
        if data.fitted.any() and not audited.fitted.any():
            count = data.select(data.fitted).identities
            notes.append(f"Identities left out because an earlier transform was fitted on them: {count:,}.")
        settings = {"similarity": self.similarity, "margin": self.margin, **more}
        inputs = {"descriptors": data.digest}
        return EmbeddingsResult(
            attribute=data.attribute,
            audited=group_counts(audited),
            stages=stages,
            findings=findings(data, audited, stages),
            notes=tuple(notes),
            provenance=provenance(LIBRARIES, seed=self.seed, settings=settings, inputs=inputs),
        )


def group_counts(data: Descriptors) -> tuple[GroupCount, ...]:
    members = {name: data.identity[data.group == group] for group, name in enumerate(data.groups)}
    return tuple(
        GroupCount(group=name, identities=len(np.unique(own)), descriptors=len(own))
        for name, own in members.items()
    )


def _view(data: Descriptors, seed: int) -> DescriptorMap | NotApplicable:
    """One row for each identity, so that clusters are not people and no two points can be linked."""
    if data.identities < FEWEST_IN_VIEW:
        return NotApplicable(not_applicable=f"a view needs {FEWEST_IN_VIEW} identities")
    rng = np.random.default_rng(seed)
    shuffled = rng.permutation(len(data))
    one_each = shuffled[np.unique(data.identity[shuffled], return_index=True)[1]]
    rows = rng.permutation(one_each)[:POINTS_IN_VIEW]
    points = np.asarray(embed(data.values[rows], 2, seed), float).round(2)
    order = np.lexsort(points.T)
    return DescriptorMap(
        points=tuple(map(tuple, points[order].tolist())),
        groups=tuple(data.groups[group] for group in data.group[rows][order]),
    )
