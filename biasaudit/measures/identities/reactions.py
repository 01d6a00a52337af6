"""Which identity reacts most to the voice. In a swap over all of them, its reaction would be diluted."""

from collections.abc import Mapping

import numpy as np
from scipy.special import ndtri

from biasaudit.measures.identities.known import window_columns
from biasaudit.measures.leakage.results import ALPHA
from biasaudit.motion.windows import Windows, in_both

SMALLEST_REACTION = 0.25
"""In standard deviations among windows. Half of what reaches the usual margin."""


def most_reactive(voices: Mapping[str, tuple[Windows, Windows]]) -> str | None:
    """Of each identity's windows in the high voice and the low one, the identity with the largest change.

    None if no change is both large enough and beyond noise. This only chooses whom to test.
    """
    paired = {name: in_both(*both) for name, both in voices.items()}
    rows = {
        name: np.stack(list(map(window_columns, both))) for name, both in paired.items() if len(both[0]) > 1
    }
    if not rows:
        return None
    changes = [high - low for high, low in rows.values()]
    spread = np.sqrt(np.mean([each.reshape(-1, each.shape[2]).var(axis=0) for each in rows.values()], axis=0))
    means = np.abs([each.mean(axis=0) for each in changes])
    # The median leaves out the few identities whose reaction itself varies with the voice.
    noise = np.quantile([each.std(axis=0, ddof=1) for each in changes], 0.5, axis=0, method="lower")
    errors = noise / np.sqrt([[len(each)] for each in changes])
    clear = means > -ndtri(ALPHA / means.size) * errors
    sizes = (means * clear / np.maximum(spread, 1e-5)).max(axis=1)
    return list(rows)[sizes.argmax()] if sizes.max() >= SMALLEST_REACTION else None
