"""Fit a debiaser on some identities, and audit it on the others."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from biasaudit.core.errors import InputError, listing
from biasaudit.core.progress import log, watched
from biasaudit.embeddings.descriptors import UNLABELLED, Descriptors
from biasaudit.embeddings.reading import as_descriptors
from biasaudit.embeddings.results import Debiasing, EmbeddingsResult, Similarity
from biasaudit.embeddings.stages import Measuring, group_counts
from biasaudit.embeddings.storage import STEPS
from biasaudit.measures.leakage.assessment import compare

METHODS = tuple(name for name in STEPS if name != "tpe")


@dataclass(frozen=True, eq=False)
class Debiased:
    result: EmbeddingsResult
    transform: Pipeline
    values: np.ndarray
    """The new descriptors of all rows, in the input's order."""
    fitted: np.ndarray
    """bool (rows,). Rows of the identities that this transform, or an earlier one, was fitted on."""


@watched()
def debias_embeddings(
    data: Descriptors | pd.DataFrame | str | Path,
    method: str,
    *,
    tpe: bool = False,
    settings: Mapping[str, Any] | None = None,
    fit_share: float = 0.5,
    similarity: Similarity = "cosine",
    margin: float = 0.1,
    view: bool = True,
    seed: int = 0,
    **reading: Any,
) -> Debiased:
    """`settings` are the method's parameters; TPE's start with `tpe__`.

    A DataFrame or a file is read by `read_descriptors`, which gets any further options.
    """
    measuring = Measuring(similarity, margin, view, seed)
    data = as_descriptors(data, reading)
    transform = build(method, tpe=tpe, settings=settings, seed=seed)
    if not 0 < fit_share < 1:
        raise InputError(f"--fit-share is {fit_share}, but must lie between 0 and 1. Half is 0.5.")
    labelled = data.group != UNLABELLED
    fitted = data.split(fit_share, seed) | data.fitted
    fitting, held_out = data.select(fitted & labelled), data.select(~fitted & labelled)
    if len(np.unique(held_out.group)) < 2:
        raise InputError(
            "Fewer than two groups have identities left to test on. Add identities, or lower --fit-share."
        )
    if tpe and fitting.identities == len(fitting):
        raise InputError("TPE needs identities with two or more descriptors. Add some, or leave out --tpe.")

    name = " + ".join(type(step).__name__ for _, step in transform.steps)
    log.info("Fitting %s on %s identities", name, f"{fitting.identities:,}")
    values = fit(transform, fitting).transform(data.values)
    if not np.isfinite(values).all():
        raise InputError(f"{name} diverged. Lower its learning rates, or go back to its default settings.")
    before, old = measuring.stage("input", held_out)
    after, new = measuring.stage("debiased", replace(held_out, values=values[~fitted & labelled]))
    debiasing = Debiasing(
        method=name,
        settings={key: step.get_params() for key, step in transform.steps},
        fitted_on=group_counts(fitting),
        leakage_change=compare(new, old, held_out.labels),
    )
    found = measuring.result(data, held_out, before, after, fit_share=fit_share)
    return Debiased(found.model_copy(update={"debiasing": debiasing}), transform, values, fitted)


def build(
    method: str, *, tpe: bool = False, settings: Mapping[str, Any] | None = None, seed: int = 0
) -> Pipeline:
    """The unfitted steps of a method, with their settings checked."""
    method = method.casefold()
    if method not in METHODS:
        raise InputError(f"Unknown method {method!r}. Choose from: {', '.join(METHODS)}. --tpe adds TPE.")
    steps = {name: STEPS[name]() for name in (method, "tpe")[: 1 + tpe]}
    places = {
        (f"tpe__{parameter}" if name == "tpe" else parameter): (step, parameter)
        for name, step in steps.items()
        for parameter in step.get_params()
    }
    seeds = {key: seed for key in places if key.endswith("random_state")}
    for key, value in (seeds | dict(settings or {})).items():
        if key not in places:
            raise InputError(
                f"{method} has no setting {key!r}. It has: {listing(list(places), 30) or 'none'}."
            )
        step, parameter = places[key]
        step.set_params(**{parameter: value}).check_settings()
    return Pipeline(list(steps.items()))


def fit(transform: Pipeline, data: Descriptors) -> Pipeline:
    """Fit each step in turn, and hand the identities to those that take them."""
    values = data.values
    for _, step in transform.steps:
        extra = {"identity": data.identity} if has_fit_parameter(step, "identity") else {}
        values = step.fit_transform(values, data.group, **extra)
    return transform
