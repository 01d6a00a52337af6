"""What a treatment costs: treated motion, held against the untreated motion for the same speech."""

from dataclasses import replace

import numpy as np

from biasaudit.core.results import Estimate
from biasaudit.measures import frames
from biasaudit.measures.quality import quality
from biasaudit.measures.results import LEAST_KEPT, LEAST_LIKENESS, MOST_JITTER, Price, Quality, SpeechFit
from biasaudit.motion.angles import in_angles
from biasaudit.motion.windows import Windows
from biasaudit.stats.intervals import mean_estimate
from biasaudit.stats.sums import sum_by


def price(before: Windows, after: Windows, seed: int) -> Price:
    """Both have the same windows, and at least one. Of a single voice, the recordings stand for speakers."""
    if len(before.speakers) == 1:
        before, after = (replace(each, speaker=each.recording) for each in (before, after))
    old, new = (quality(each, {}, seed=seed) for each in (before, after))
    fits, amounts = ([each.measure(key).overall for each in (old, new)] for key in ("speech_fit", "motion"))
    likeness, jitter = _compared(in_angles(before), in_angles(after, like=before))
    found = Price.model_validate(
        {
            "speech_fit": fits if all(isinstance(each, Estimate) for each in fits) else None,
            "motion": amounts,
            "jitter": jitter,
            "likeness": mean_estimate(likeness, (-1, 1)),
            "flaws": (),
        }
    )
    lost_fit = found.fit_kept is not None and found.fit_kept < LEAST_KEPT
    flaws = {
        "stillness": new.liveliness.state != "lively" or (found.motion_kept or 0) < LEAST_KEPT,
        "deafness": _speech(new) == "blind" or (_speech(old) == "follows" and lost_fit),
        "noise": jitter > MOST_JITTER,
        "unlikeness": found.likeness.value < LEAST_LIKENESS,
    }
    return found.model_copy(update={"flaws": tuple(flaw for flaw, seen in flaws.items() if seen)})


def _speech(found: Quality) -> str | None:
    return found.speech.state if isinstance(found.speech, SpeechFit) else None


def _compared(before: Windows, after: Windows) -> tuple[np.ndarray, float]:
    """Each speaker's correlation, and the ratio of the accelerations."""
    products, bends = [], np.zeros(2)
    for (old, valid), (new, also) in zip(before.blocks(), after.blocks(), strict=True):
        old, new = (frames.centered(each / before.layout.units, valid & also) for each in (old, new))
        products.append(
            [(a * b).sum(axis=(1, 2), dtype=float) for a, b in ((old, new), (old, old), (new, new))]
        )
        bends += [np.abs(frames.change(*frames.change(each, valid & also))[0]).sum() for each in (old, new)]
    shared, first, second = sum_by(before.owner, np.hstack(products).T, len(before.speakers)).T
    return shared / np.maximum(np.sqrt(first * second), 1e-12), float((bends[1] + 1e-9) / (bends[0] + 1e-9))
