"""Forced choices between a reference and a condition, in which a guess is right half the time."""

from collections.abc import Iterator, Sequence

import pandas as pd
from scipy import stats

from biasaudit.stats.corrections import holm
from biasaudit.studies.panels import Panel
from biasaudit.studies.results.choices import Detection


def detection_tests(ratings: pd.DataFrame, panels: Sequence[Panel]) -> Iterator[Detection]:
    """For each panel, a binomial test of each condition. A trial's score is 1 if it was answered right."""
    trials = ratings[ratings["kind"] == "detection"]
    for panel in panels if len(trials) else ():
        counts = trials[trials.index.isin(panel.rows)].groupby("condition")["score"].agg(["sum", "count"])
        counts = counts[counts["count"] > 0].reindex(panel.conditions).dropna().astype(int)
        tests = {name: stats.binomtest(correct, size) for name, correct, size in counts.itertuples()}
        for (name, test), p_holm in zip(tests.items(), holm([t.pvalue for t in tests.values()]), strict=True):
            yield Detection(
                criterion=panel.criterion,
                condition=name,
                correct=test.k,
                trials=test.n,
                interval=tuple(test.proportion_ci()),
                p=test.pvalue,
                p_holm=p_holm,
            )
