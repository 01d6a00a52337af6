"""Student's intervals."""

import numpy as np
import scipy

from biasaudit.core.results import Estimate

Bounds = tuple[float, float]
ANY: Bounds = (-np.inf, np.inf)
POSITIVE: Bounds = (0.0, np.inf)


def t_quantile(freedom: float, level: float = 0.95) -> float:
    """How many standard errors a two-sided interval reaches to each side."""
    return float(scipy.special.stdtrit(freedom, (1 + level) / 2))


def t_interval(value: float, error: float, freedom: float, level: float = 0.95) -> Bounds:
    """The two-sided interval, from a standard error."""
    half = t_quantile(freedom, level) * error
    return float(value - half), float(value + half)


def t_estimate(value: float, error: float, freedom: int, bounds: Bounds = ANY) -> Estimate:
    """A value with its 95% interval, kept within what the measure can be."""
    middle, low, high = np.clip([value, *t_interval(value, error, freedom)], *bounds).tolist()
    return Estimate(value=middle, interval=(low, high))


def mean_estimate(values: np.ndarray, bounds: Bounds = ANY, inflation: float = 1.0) -> Estimate:
    """The mean of one value per unit. `inflation` widens the interval for dependence among them."""
    if len(values) < 2:
        return Estimate(value=float(np.clip(values[0], *bounds)), interval=None)
    error = inflation * values.std(ddof=1) / np.sqrt(len(values))
    return t_estimate(values.mean(), error, len(values) - 1, bounds)


def jackknife_variance(left_out: np.ndarray) -> float:
    """The variance of a statistic, from its values with each unit left out in turn."""
    return float((len(left_out) - 1) * np.var(left_out))
