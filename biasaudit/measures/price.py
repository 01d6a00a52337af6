"""What a treatment costs: what a viewer would miss in the treated motion, against the untreated.

The two need not be alike frame by frame. A noisy engine moves differently for the slightest change in its
audio, and is no worse for it. So each figure describes one version alone, and they are compared by speaker.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import get_args

import numpy as np

from biasaudit.core.results import Estimate
from biasaudit.measures import frames
from biasaudit.measures.bones import bone_errors
from biasaudit.measures.lip_reading import read_lips
from biasaudit.measures.losses import BeforeAndAfter
from biasaudit.measures.part_prices import PriceContext, acceleration, part_prices
from biasaudit.measures.quality import quality, sample_windows
from biasaudit.measures.results import LEAST_KEPT, Flaw, Price, Quality, SpeechFit, share_kept
from biasaudit.motion.angles import in_angles
from biasaudit.motion.windows import Windows, in_both
from biasaudit.speech.letters import Letters
from biasaudit.stats.intervals import mean_estimate
from biasaudit.stats.sums import sum_by

FEWEST_SPEAKERS = 8
"""With fewer, a test over speakers would show next to nothing, so the recordings stand for speakers."""
MOST_STRETCH, VISIBLE_STRETCH = 1.5, 0.02
"""Bones are spoiled when their error in length grows by this factor, and by this share of their length."""
CHANCE = {"lip_reading": 0.5, "closures": 0.0}


def price(
    before: Windows,
    after: Windows,
    seed: int,
    letters: Letters | None = None,
    *,
    groups: Mapping[str, str] | None = None,
    regenerated: bool = False,
) -> Price:
    """Compare the untreated and the treated windows of the same speech, of which there must be at least one.

    Args:
        letters: What is said in the original audio. Without them, the lips are not read.
        groups: Each speaker's group, so that bringing the groups to one level counts as no loss.
        regenerated: Whether the generator itself made `after`, from other audio.
    """
    before, after = in_both(in_angles(before), in_angles(after, like=before))
    person, label = before.owner, np.array([(groups or {}).get(name, "") for name in before.speaker.tolist()])
    if len(before.speakers) < FEWEST_SPEAKERS:
        before, after = (replace(each, speaker=each.recording) for each in (before, after))
    lips, flaws = _lips(before, after, letters) if letters else ({}, set())

    chosen = sample_windows(before, seed)
    before, after = before.select(chosen), after.select(chosen)
    group = label[chosen][np.unique(before.speaker, return_index=True)[1]]
    lips_read = share_kept(lips.get("lip_reading"), CHANCE["lip_reading"]) is not None
    person = np.unique(person[chosen], return_inverse=True)[1]
    parts = tuple(part_prices(PriceContext(before, person, group, regenerated, lips_read), after))
    flaws.update(flaw for part in parts for flaw in part.flaws)

    old, new = (quality(each, {}, seed=seed) for each in (before, after))
    fits, motion = (_figures(old, new, key) for key in ("speech_fit", "motion"))
    assert motion is not None  # Any window has an amount of motion.
    if old.liveliness.state == "lively" and new.liveliness.state != "lively":
        flaws.add("stillness")
    # The fit is to loudness alone. Where there is lip reading, that is the better judge.
    if (_fit_state(new) == "blind" and _fit_state(old) != "blind") or (not lips_read and _fit_fell(fits)):
        flaws.add("deafness")
    bones = bone_errors(before, after)
    if bones and bones[1] > max(MOST_STRETCH * bones[0], bones[0] + VISIBLE_STRETCH):
        flaws.add("bone_lengths")
    likeness, jitter = _likeness_and_jitter(before, after)
    return Price(
        speech_fit=fits,
        motion=motion,
        jitter=jitter,
        likeness=likeness,
        lip_reading=lips.get("lip_reading"),
        closures=lips.get("closures"),
        bone_error=bones,
        parts=parts,
        flaws=tuple(flaw for flaw in get_args(Flaw) if flaw in flaws),
    )


def _lips(
    before: Windows, after: Windows, letters: Letters
) -> tuple[dict[Flaw, tuple[Estimate, Estimate]], set[Flaw]]:
    """Lip reading and closures, before and after, and which of them fell."""
    figures, flaws = dict[Flaw, tuple[Estimate, Estimate]](), set[Flaw]()
    if not (old := read_lips(before, letters)) or not (new := read_lips(after, letters, old.closed_below)):
        return figures, flaws
    scores: dict[Flaw, tuple[np.ndarray, np.ndarray]] = {
        "lip_reading": (old.reading, new.reading),
        "closures": (old.closures, new.closures),
    }
    for key, (first, second) in scores.items():
        if (known := np.isfinite(first + second)).any():
            figures[key] = mean_estimate(first[known], (-1, 1)), mean_estimate(second[known], (-1, 1))
            change = BeforeAndAfter(first - CHANCE[key], second - CHANCE[key], np.zeros(len(first)))
            if share_kept(figures[key], CHANCE[key]) is not None and change.fell_below(LEAST_KEPT):
                flaws.add(key)
    return figures, flaws


def _figures(old: Quality, new: Quality, key: str) -> tuple[Estimate, Estimate] | None:
    before, after = old.measure(key).overall, new.measure(key).overall
    return (before, after) if isinstance(before, Estimate) and isinstance(after, Estimate) else None


def _fit_state(found: Quality) -> str | None:
    return found.speech.state if isinstance(found.speech, SpeechFit) else None


def _fit_fell(fits: tuple[Estimate, Estimate] | None) -> bool:
    """Whether too little of the fit is kept, and its interval lies below the untreated value."""
    if fits is None or (kept := share_kept(fits)) is None:
        return False
    before, after = fits
    return kept < LEAST_KEPT and (after.interval is None or after.interval[1] < before.value)


def _likeness_and_jitter(before: Windows, after: Windows) -> tuple[Estimate, float]:
    """The mean of each speaker's correlation between the two, and the ratio of their accelerations."""
    old, new = (frames.centered(each.read() / before.layout.units, before.valid) for each in (before, after))
    products = [(a * b).sum(axis=(1, 2), dtype=float) for a, b in ((old, new), (old, old), (new, new))]
    shared, first, second = sum_by(before.owner, np.transpose(products), len(before.speakers)).T
    bends = [
        before.valid.sum(axis=1) @ acceleration(each, before.valid).sum(axis=1) + 1e-9 for each in (old, new)
    ]
    return mean_estimate(shared / np.maximum(np.sqrt(first * second), 1e-12), (-1, 1)), float(
        bends[1] / bends[0]
    )
