"""Means by condition and speaker gender, and whether they look normal."""

from collections.abc import Mapping

import numpy as np
from scipy import stats

from biasaudit.core.results import NotApplicable
from biasaudit.stats.intervals import t_interval
from biasaudit.studies.inference import present, varies
from biasaudit.studies.panels import Panel
from biasaudit.studies.results.ratings import Cell, Normality

SHAPIRO_SIZES = (3, 5000)


def describe_cells(panel: Panel, tables: Mapping[str | None, np.ndarray]) -> tuple[Cell, ...]:
    """Mean, sd and interval of the participants' means in `tables`, for each cell that has any."""
    cells = []
    for index, condition in enumerate(panel.conditions):
        for group, table in tables.items():
            column = table[:, index]
            if not (values := present(column)).size:
                continue
            mean, size = float(values.mean()), len(values)
            sd = None if size < 2 else float(values.std(ddof=1)) if varies(values) else 0.0
            names = [panel.participants[row] for row in np.flatnonzero(~np.isnan(column))]
            cells.append(
                Cell(
                    condition=condition,
                    group=group,
                    participants=size,
                    mean=mean,
                    sd=sd,
                    interval=t_interval(mean, sd / size**0.5, size - 1) if sd else None,
                    normality=normality(values),
                    means=dict(zip(names, values.tolist(), strict=True)),
                )
            )
    return tuple(cells)


def normality(values: np.ndarray) -> Normality | NotApplicable:
    fewest, most = SHAPIRO_SIZES
    if not fewest <= len(values) <= most:
        return NotApplicable(not_applicable=f"Shapiro-Wilk needs {fewest} to {most:,} values")
    if not varies(values):
        return NotApplicable(not_applicable="the values are all the same")
    test = stats.shapiro(values)
    return Normality(W=test.statistic, p=test.pvalue)
