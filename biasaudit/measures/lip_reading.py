"""Lip reading: how well a mouth shows which sound is being said, and whether it closes for p, b and m.

Letters fall into seven classes that look alike on the lips. A linear discriminant with shrinkage reads the
class from the mouth's motion around each letter. It is cross-validated by speaker, and a speaker's score is
the area under the ROC curve (AUC) of each class against the others, averaged over the classes. The reader
learns what the channels mean, so it works in any layout.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from biasaudit.motion.layout import Layout
from biasaudit.motion.windows import Windows
from biasaudit.speech.letters import Letters
from biasaudit.stats.sums import ratio

SOUNDS = ("PBM", "FV", "OUW", "A", "EIY", "SZ", "TDNLKGR")
CLOSING, OPEN_CONSONANTS = SOUNDS.index("PBM"), (SOUNDS.index("SZ"), SOUNDS.index("TDNLKGR"))
"""Closures are held against consonants with parted lips, as even a crude mouth opens wider for vowels."""
CONTEXT = np.arange(-3, 7)
"""The frames that are read, counted from a letter's own: 0.12 s before it to 0.24 s after."""
CLOSING_CONTEXT = np.abs(CONTEXT) <= 2
"""Those in which the lips must meet."""
LIPS_CLOSED, VISEME_FOR_P = "lips closed", "mouth shape for p"
"""The `words` of the channels that close the lips, in the known layouts or in a layout file."""
FOLDS, SHRINKAGE, COMPONENTS = 5, 0.1, 16
FEWEST_LETTERS = 100


@dataclass(frozen=True, eq=False)
class LipScores:
    """One value for each speaker, or NaN for one who says too few different sounds."""

    speakers: list[str]
    reading: np.ndarray
    """The mean AUC. 0.5 is chance and 1 is perfect."""
    closures: np.ndarray
    """The share of p, b and m at which the lips close, less that of other consonants (Youden's J)."""
    closed_below: float | None
    """The opening under which the lips counted as closed. None if the layout does not give the opening."""


def mouth_of(layout: Layout) -> Layout:
    """The channels that can move the lips. Those of the whole face, such as FLAME's expressions, can too."""
    return layout.select(
        channel.name
        for channel in layout.channels
        if channel.part in ("mouth", "face") or channel.opens_mouth
    )


def read_lips(windows: Windows, letters: Letters, closed_below: float | None = None) -> LipScores | None:
    """Score the mouth at the letters that the windows cover. None without a mouth, or with too few letters.

    To hold two versions of one generator to one standard, give the second the first's `closed_below`. Of a
    single voice, the recordings stand for speakers in the cross-validation.
    """
    mouth, sound = mouth_of(windows.layout), _sounds(letters)
    window, first = _places(windows, letters)
    kept = (sound >= 0) & (window >= 0)
    window, first, sound = window[kept], first[kept], sound[kept]
    speakers, speaker = np.unique(windows.speaker[window], return_inverse=True)
    unit = speaker if len(speakers) > 1 else np.unique(windows.recording[window], return_inverse=True)[1]
    if not len(mouth) or len(sound) < FEWEST_LETTERS or not unit.any():
        return None
    needed, window = np.unique(window, return_inverse=True)
    values = windows.layout.arrange(windows.read(needed), mouth)
    around = values[window[:, None], first[:, None] + CONTEXT - CONTEXT[0]].astype(float)

    evidence = _cross_validated(_features(around / mouth.units), sound, unit % FOLDS)
    reading = np.array(
        [_mean_auc(evidence[speaker == each], sound[speaker == each]) for each in range(len(speakers))]
    )
    contrast = sound == CLOSING, np.isin(sound, OPEN_CONSONANTS)
    if (opening := _narrowest_opening(around, mouth)) is None:
        closed = -evidence[:, CLOSING] < _halfway(-evidence[:, CLOSING], contrast)
    else:
        closed_below = _halfway(opening, contrast) if closed_below is None else closed_below
        closed = opening < closed_below
    hits, false_alarms = (
        ratio(np.bincount(speaker, closed & some), np.bincount(speaker, some)) for some in contrast
    )
    return LipScores(speakers.tolist(), reading, hits - false_alarms, closed_below)


def _sounds(letters: Letters) -> np.ndarray:
    """Each letter's place in `SOUNDS`, or -1. The first letter of "ph", "sh" or "th" is not its own sound."""
    places = {letter: place for place, alike in enumerate(SOUNDS) for letter in alike}
    sound = np.array([places.get(letter, -1) for letter in letters.letter.tolist()], int)
    return np.where(np.roll(letters.letter, -1) == "H", -1, sound)


def _places(windows: Windows, letters: Letters) -> tuple[np.ndarray, np.ndarray]:
    """For each letter, a window with data in all of its `CONTEXT`, or -1, and the frame where that begins."""
    window, first = np.full(len(letters.frame), -1), np.zeros(len(letters.frame), int)
    for place in np.flatnonzero(np.isin(windows.recording, letters.recording)):
        whole = np.lib.stride_tricks.sliding_window_view(windows.valid[place], len(CONTEXT)).all(axis=1)
        begins = letters.frame + CONTEXT[0] - windows.start[place]
        inside = (letters.recording == windows.recording[place]) & np.isin(begins, np.flatnonzero(whole))
        window[inside], first[inside] = place, begins[inside]
    return window, first


def _features(around: np.ndarray) -> np.ndarray:
    """The leading principal components of frames (letters, context, channels), as a row for each letter."""
    centered = around - around.mean(axis=(0, 1))
    axes = np.linalg.svd(centered[:, -CONTEXT[0]], full_matrices=False)[2][:COMPONENTS]
    return np.asarray((centered @ axes.T).reshape(len(around), -1))


def _cross_validated(features: np.ndarray, sound: np.ndarray, fold: np.ndarray) -> np.ndarray:
    """Each letter's probability of each class, (letters, classes), by a reader trained on the other folds.

    Where nothing can be learned, as from a still mouth, all classes are equally likely.
    """
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    evidence = np.full((len(sound), len(SOUNDS)), 1 / len(SOUNDS))
    for held_out in (fold == each for each in np.unique(fold)):
        training = ~held_out & (np.bincount(sound[~held_out], minlength=len(SOUNDS)) > 1)[sound]
        classes = np.unique(sound[training])
        if len(classes) > 1 and features[training].std(axis=0).max() > 1e-6:
            priors = np.full(len(classes), 1 / len(classes))
            reader = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=SHRINKAGE, priors=priors)
            reader.fit(features[training], sound[training])
            evidence[np.ix_(held_out, classes)] = reader.predict_proba(features[held_out])
    return evidence


def _mean_auc(evidence: np.ndarray, sound: np.ndarray) -> float:
    """The one-against-rest AUC, from the Mann-Whitney rank sum, averaged over the classes that are said."""
    classes, sizes = np.unique(sound, return_counts=True)
    if len(classes) < 2:
        return np.nan
    ranks = scipy.stats.rankdata(evidence[:, classes].round(9), axis=0)
    rank_sums = (ranks * (sound[:, None] == classes)).sum(axis=0)
    return float(np.mean((rank_sums - sizes * (sizes + 1) / 2) / (sizes * (len(sound) - sizes))))


def _narrowest_opening(around: np.ndarray, mouth: Layout) -> np.ndarray | None:
    """The least opening of the lips near each letter. None if no channel is known to open or close them.

    A viseme shapes the whole mouth, so the one for p says it alone. A blendshape works against the jaw.
    """
    closes = np.array([each.words in (LIPS_CLOSED, VISEME_FOR_P) for each in mouth.channels], int)
    opens = np.array([each.opens_mouth for each in mouth.channels], int)
    visemes = any(each.words == VISEME_FOR_P or each.kind == "category" for each in mouth.channels)
    signs = -closes if visemes and closes.any() else opens - closes
    if not signs.any():
        return None
    return np.asarray((around[:, CLOSING_CONTEXT] @ (signs / mouth.units)).min(axis=1))


def _halfway(opening: np.ndarray, contrast: tuple[np.ndarray, np.ndarray]) -> float:
    """The threshold between the mean openings at two sets of letters."""
    return float(np.mean([opening[some].sum() / max(some.sum(), 1) for some in contrast]))
