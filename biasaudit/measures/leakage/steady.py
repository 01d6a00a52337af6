"""A bound on cues that are too faint for one window, but add up over all of a speaker's windows."""

import numpy as np
import scipy

from biasaudit.measures.leakage.results import ALPHA
from biasaudit.stats.effects import explained_share

STEADY_LINE = 0.75
LARGEST_T = 30.0


def steady_line(margin: float) -> float:
    """The accuracy over pooled windows that a pass rules out. A margin above the default raises it alike."""
    return min(max(STEADY_LINE, STEADY_LINE + margin - 0.1), 0.99)


def steady_bound(means: np.ndarray, classes: np.ndarray) -> float:
    """A 95% upper bound on how well two groups are told apart by any one column of the speakers' `means`.

    Groups that lie d deviations apart are read at Phi(d / 2), and the noncentral t distribution bounds d.
    Every column must clear the line, so the number of columns needs no correction.
    """
    if not np.ptp(means, axis=0).any():
        return 0.5
    share, freedom = explained_share(means.astype(float), classes[None]).max(), len(classes) - 2
    t = min(np.sqrt(freedom * share / max(1 - share, 1e-12)), LARGEST_T)
    apart = scipy.special.nctdtrinc(freedom, ALPHA, t) * np.sqrt((1 / np.bincount(classes)).sum())
    return float(scipy.special.ndtr(apart / 2))
