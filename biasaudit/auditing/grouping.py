"""The groups that an audit compares, and the other columns that it must keep in mind."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from biasaudit.auditing.settings import AuditSettings
from biasaudit.core.errors import InputError, listing
from biasaudit.core.groups import MISSING
from biasaudit.core.tables import to_numbers
from biasaudit.corpus.checks import without_absent_gender
from biasaudit.corpus.corpus import Corpus, Labels
from biasaudit.corpus.labels import JOINT
from biasaudit.measures.leakage.assessment import check_groups
from biasaudit.measures.leakage.covariates import covariate, stratify
from biasaudit.measures.leakage.results import Covariate


@dataclass(frozen=True)
class Grouping:
    """The labels to test, the leading ones first, and each speaker's stratum under a control."""

    attributes: tuple[Labels, ...]
    strata: dict[str, str] | None

    @property
    def labels(self) -> Labels:
        """The one attribute, or the intersection of several."""
        return self.attributes[0]

    @property
    def testable(self) -> bool:
        """Whether there are groups to compare. Without any, only the voice swap can answer."""
        return len(self.labels.groups) > 1


def read_grouping(corpus: Corpus, settings: AuditSettings, *, swapping: bool = False) -> Grouping:
    """Check the attributes and the control against the corpus.

    The speakers need no groups where identities have them, nor for `swapping` by gender.
    """
    if settings.identities and settings.control is None and not _has_groups(corpus, settings.attributes):
        return Grouping((Labels(JOINT.join(settings.attributes), {}, {}, ()),), None)
    if swapping and settings.control is None and settings.attributes == ("gender",):
        labelled = without_absent_gender(corpus.recordings, settings.attributes)
        grouping = Grouping((corpus.labels() if labelled else Labels("gender", {}, {}, ()),), None)
        if not grouping.testable:
            return grouping
    attributes = [corpus.labels(settings.attributes)]
    if len(settings.attributes) > 1:
        attributes += [corpus.labels(name) for name in settings.attributes]
    for labels in reversed(attributes):
        check_groups(labels.attribute, labels.groups)
    if settings.control is None:
        return Grouping(tuple(attributes), None)
    columns = corpus.speaker_columns()
    if settings.control not in columns:
        choices = listing([name for name in columns if name not in settings.attributes]) or "none"
        raise InputError(
            f"Cannot control for {settings.control!r}: that takes a column of the manifest with one value "
            f"for each speaker. Such columns here: {choices}."
        )
    return Grouping(tuple(attributes), stratify(settings.control, columns[settings.control]))


def _has_groups(corpus: Corpus, attributes: Sequence[str]) -> bool:
    columns = {name for recording in corpus.recordings for name in recording.columns}
    return columns >= set(attributes) and all(len(corpus.labels(name).groups) > 1 for name in attributes)


def covariates(corpus: Corpus, grouping: Grouping, settings: AuditSettings) -> tuple[Covariate, ...]:
    """The other columns, compared between the groups by each speaker's mean or usual value."""
    columns: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for recording in corpus.recordings:
        for name, value in recording.columns.items():
            if name not in settings.attributes and value.strip().casefold() not in MISSING:
                columns[name][recording.speaker].append(value)
    found = (
        covariate(
            name,
            {who: _usual(values) for who, values in column.items()},
            grouping.labels.group,
            named=name == settings.control,
            seed=settings.seed,
        )
        for name, column in columns.items()
    )
    return tuple(each for each in found if each is not None)


def _usual(values: list[str]) -> str:
    if len(set(values)) > 1 and np.isfinite(numbers := to_numbers(pd.Series(values, dtype=str))).all():
        return str(numbers.mean())
    return Counter(sorted(values)).most_common(1)[0][0]
