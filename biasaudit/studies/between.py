"""The ANOVA of between-participants and mixed designs. No test assumes that groups have equal variances.

An effect on one number per participant (their mean, or a difference of two levels) gets Welch's test, in
Johansen's form for any contrasts of the groups. Any other gets Box's approximation, which is the
Greenhouse-Geisser correction with a covariance for each group. With groups of one size, its F is that of
the classic mixed ANOVA. Each group weighs the same, as in sums of squares of type III.
"""

from collections.abc import Sequence

import numpy as np
from scipy import special

from biasaudit.studies.inference import varies
from biasaudit.studies.results.ratings import AnovaRow
from biasaudit.studies.results.tests import Effect


def group_test(
    criterion: str, effect: Effect, cells: list[np.ndarray], by_group: np.ndarray, by_cell: np.ndarray
) -> AnovaRow | None:
    """The test of the contrasts `by_group` and `by_cell` of each group's `cells`; None if nothing varies."""
    groups = [group @ by_cell for group in cells]
    varying = np.array([varies(group) for group in groups])
    if not varying.any():
        return None
    sizes = np.array([len(group) for group in groups])
    estimates = by_group.T @ np.array([group.mean(axis=0) for group in groups])
    spreads = np.array([np.atleast_2d(np.cov(group, rowvar=False)) / len(group) for group in groups])
    df1 = estimates.size
    # Welch's test divides by variances, so it cannot take several groups that have none.
    welch = by_cell.shape[1] == 1 and np.linalg.matrix_rank(by_group[varying]) == df1
    f, epsilon, df2 = (_welch if welch else _box)(estimates, by_group, spreads, sizes)
    explained = np.sum(estimates * np.linalg.solve(by_group.T / sizes @ by_group, estimates))
    return AnovaRow(
        criterion=criterion,
        effect=effect,
        F=f,
        df1=df1,
        df2=df2 / epsilon,
        p=special.fdtrc(df1, df2 / epsilon, f),
        epsilon=epsilon,
        p_corrected=special.fdtrc(df1 * epsilon, df2, f),
        participants=sizes.sum(),
        mauchly_W=None,
        mauchly_p=None,
        partial_eta_squared=explained / (explained + _error_squares(groups)),
        generalized_eta_squared=explained / (explained + _error_squares(cells)),
        test="Welch" if welch else "Box",
    )


def _error_squares(groups: Sequence[np.ndarray]) -> float:
    return float(sum(np.sum((group - group.mean(axis=0)) ** 2) for group in groups))


def _welch(
    estimates: np.ndarray, by_group: np.ndarray, spreads: np.ndarray, sizes: np.ndarray
) -> tuple[float, float, float]:
    """F, an epsilon of 1, and the second degrees of freedom."""
    variances, df1 = spreads.ravel(), len(estimates)
    precision = np.linalg.inv(by_group.T * variances @ by_group)
    leverage = variances * np.sum(by_group @ precision * by_group, axis=1)
    a = np.sum(leverage**2 / (sizes - 1))
    wald = max((estimates.T @ precision @ estimates).item(), 0)
    return wald / (df1 + 2 * a - 6 * a / (df1 + 2)), 1.0, df1 * (df1 + 2) / (3 * a)


def _box(
    estimates: np.ndarray, by_group: np.ndarray, spreads: np.ndarray, sizes: np.ndarray
) -> tuple[float, float, float]:
    """F, epsilon, and the corrected second degrees of freedom."""
    overlap, flat = by_group @ by_group.T, spreads.reshape(len(spreads), -1)
    products = overlap**2 * (flat @ flat.T)
    variance = np.diag(overlap) @ np.trace(spreads, axis1=1, axis2=2)
    df1, df2 = variance**2 / products.sum(), variance**2 / np.sum(np.diag(products) / (sizes - 1))
    return np.sum(estimates**2) / variance, min(df1 / estimates.size, 1), df2
