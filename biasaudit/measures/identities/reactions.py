"""Which identities seem to react to the voice. In a swap over all of them, a reaction would be diluted."""

from collections.abc import Mapping

import numpy as np
from scipy.special import ndtri

from biasaudit.measures.leakage.results import ALPHA
from biasaudit.measures.swap.summarized import Summarized
from biasaudit.motion.windows import Windows

SMALLEST_REACTION = 0.25
"""In standard deviations among windows. Half of what reaches the usual margin."""


def suspects(voices: Mapping[str, tuple[Windows, Windows]]) -> list[str]:
    """From each identity's windows in the high voice and the low one, up to two identities to test alone.

    The steadiest change comes first, since a rare gesture can make any identity's the largest. The largest
    comes too, since a reaction to only some voices is not steady. Both must be large enough and beyond noise.
    """
    # A reaction in any column that the swap's probes read would be a leak, so all of them are searched.
    paired = {name: Summarized.of(*both, silence=True) for name, both in voices.items()}
    rows = {name: both.columns.astype(float) for name, both in paired.items() if len(both.windows) > 1}
    if not rows:
        return []
    changes = [high - low for high, low in rows.values()]
    spread = np.sqrt(np.mean([each.reshape(-1, each.shape[2]).var(axis=0) for each in rows.values()], axis=0))
    means = np.abs([each.mean(axis=0) for each in changes])
    counts = np.array([[len(each)] for each in changes])
    own = np.array([each.std(axis=0, ddof=1) for each in changes])
    # The median leaves out the few identities whose reaction itself varies with the voice.
    usual = np.quantile(own, 0.5, axis=0, method="lower")
    sizes = means / np.maximum(spread, 1e-5)
    clear = (means > -ndtri(ALPHA / means.size) * usual / np.sqrt(counts)) & (sizes >= SMALLEST_REACTION)
    steadiness = means * np.sqrt(counts) / np.maximum(np.maximum(own, usual), 0.01 * spread + 1e-9)
    places = [(each * clear).max(axis=1).argmax() for each in (steadiness, sizes) if clear.any()]
    return [list(rows)[place] for place in dict.fromkeys(places)]
