"""A 3-D UMAP of a source's windows."""

from collections.abc import Mapping

import numpy as np

from biasaudit.measures import frames
from biasaudit.measures.results import Projection, Remark, Unmeasured, sampled
from biasaudit.measures.umap_layout import FEWEST_FOR_UMAP, embed
from biasaudit.motion.angles import in_angles
from biasaudit.motion.windows import Windows

MOST_POINTS = 1000


def project(windows: Windows, labels: Mapping[str, str], *, seed: int) -> Projection | Unmeasured:
    """Lay out the windows with speech by each channel's mean, spread and speed."""
    windows = in_angles(windows).with_speech(labels)
    available = len(windows)
    if available < FEWEST_FOR_UMAP:
        return Unmeasured(code="few-windows")
    if available > MOST_POINTS:
        windows = windows.at_most(-(-MOST_POINTS // len(windows.speakers)), seed)
        windows = windows.select(np.sort(np.random.default_rng(seed).permutation(len(windows))[:MOST_POINTS]))
    rows = frames.features(windows.read(), windows.valid)
    spread = rows.std(axis=0)
    varies = spread > 1e-5 * np.abs(rows).max(axis=(0, 1))
    rows = np.round((rows - rows.mean(axis=0))[:, varies] / spread[varies], 4)
    distinct = len(np.unique(rows, axis=0)) if varies.any() else 1
    if distinct < FEWEST_FOR_UMAP:
        return Unmeasured(code="windows-alike")
    remarks = list(sampled(len(windows), available))
    if distinct < len(rows):
        remarks.append(Remark(code="equal-windows", count=distinct))
    return Projection(
        points=np.round(embed(rows, 3, seed), 3).tolist(),
        groups=tuple(labels[name] for name in windows.speaker.tolist()),
        speakers=windows.speaker.tolist(),
        windows=available,
        remarks=tuple(remarks),
    )
