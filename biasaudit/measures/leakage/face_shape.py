"""Whether groups differ by more than a face tracker would make of their faces alone.

A tracker reads the same motion differently from different faces, and a probe finds any steady difference,
however small. So where each speaker or identity has a face of its own, a leak must also be large.
"""

from collections.abc import Mapping

import numpy as np

from biasaudit.measures.leakage.panel import Panel, speaker_means
from biasaudit.measures.leakage.stretches import stretches
from biasaudit.measures.leakage.summaries import summarize
from biasaudit.motion.windows import Windows
from biasaudit.stats.sums import mean_by

STILL_ERROR = 0.5
"""In the channels' units, which is a tenth of a blendshape's range. Still videos read this far from rest."""


def faces_could_explain(windows: Windows, labels: Mapping[str, str]) -> bool:
    """Whether no channel's gap between the groups outgrows all the motion of the quietest group.

    A face can scale a motion, or move it into another channel, but does not add more than there is. Levels
    count only if each face's reading at rest was taken away.
    """
    if windows.faces == "shared":
        return False
    even = stretches(windows)
    panel, summaries = Panel.gather(even.speaker, labels), summarize(even)
    if not len(panel):
        return False
    aspects = [summaries.range, summaries.level] if windows.faces == "own, from rest" else [summaries.range]
    by_speaker = speaker_means(
        np.hstack([each / even.layout.units for each in aspects])[panel.rows], panel.owner
    )
    by_group = mean_by(panel.classes, by_speaker)
    return bool(np.ptp(by_group, axis=0).max() <= np.abs(by_group).max(axis=1).min() + STILL_ERROR)
