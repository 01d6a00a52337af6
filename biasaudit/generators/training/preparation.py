"""What is fitted before and after the network: its input, its targets and its output stage."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from biasaudit.core.clock import FPS, runs
from biasaudit.generators.models.inference import Animator
from biasaudit.generators.models.neutral.finish import Usual, while_talking
from biasaudit.generators.models.neutral.improvisation import Improviser
from biasaudit.generators.models.neutral.units import SpeechInput, Units
from biasaudit.generators.models.recipe import Recipe
from biasaudit.generators.models.scaling import Standardized
from biasaudit.generators.training.examples import TrainingRecording
from biasaudit.motion.track import Track

ROWS_FOR_UNITS = 30_000
FRAMES_FOR_FINISH = 60_000
CLIPS_FOR_FINISH = 400


def fit_speech(clips: Sequence[TrainingRecording], recipe: Recipe, seed: int) -> SpeechInput:
    """The network's input. For the units every speaker counts the same."""
    if not recipe.units:
        return Standardized.fit(clip.features() for clip in clips)
    counts = Counter(clip.speaker for clip in clips)
    recordings = (
        (clip.features(), clip.speaking, -(-ROWS_FOR_UNITS // (len(counts) * counts[clip.speaker])))
        for clip in clips
    )
    return Units.fit(recordings, recipe.units, recipe.balance_rounds, seed)


def without_offsets(clips: Sequence[TrainingRecording]) -> list[TrainingRecording]:
    """The clips, with each track moved from its own mean face to the mean of all speakers."""
    levels: dict[int, list[np.ndarray]] = {}
    for clip in clips:
        if (track := clip.track()).valid.any():
            levels.setdefault(clip.speaker, []).append(_level(track, clip.speaking))
    common = np.mean([np.mean(own, axis=0) for own in levels.values()], axis=0)

    def moved(read: Callable[[], Track], speaking: np.ndarray) -> Track:
        track = read()
        if not track.valid.any():
            return track
        return replace(track, values=track.values + common - _level(track, speaking))

    return [replace(clip, track=partial(moved, clip.track, clip.speaking)) for clip in clips]


def fit_finish(clips: Sequence[TrainingRecording], animator: Animator, seed: int) -> tuple[Usual, Improviser]:
    """The output stage, from a bounded sample of the training recordings."""
    rng = np.random.default_rng([seed, 4])
    usable = [clip for clip in clips if clip.track().valid.any()]
    chosen = [usable[number] for number in rng.permutation(len(usable))[:CLIPS_FOR_FINISH]]
    outputs, speaking, errors = [], [], []
    for clip in chosen:
        track = clip.track()
        first = max(int((track.valid & clip.speaking).argmax()) - FPS, int(track.valid.argmax()))
        part = slice(first, first + FRAMES_FOR_FINISH // len(chosen))
        (values,) = animator([(clip.features(), clip.speaking, rng)])
        outputs.append(values[part].copy())
        speaking.append(clip.speaking[part])
        error = track.values[part] - values[part]
        errors += [error[start:stop] for start, stop in runs(track.valid[part])]
    return Usual.fit(outputs, speaking), Improviser.fit(errors)


def _level(track: Track, speaking: np.ndarray) -> np.ndarray:
    talk = track.valid & while_talking(speaking)
    return np.asarray(track.values[talk if talk.any() else track.valid].mean(axis=0))
