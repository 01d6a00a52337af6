"""Probes that know the identities from other utterances. If even they fail, the groups look alike."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logsumexp, ndtri

from biasaudit.measures.identities.profiles import utterance_numbers
from biasaudit.measures.leakage.coupling import correlations
from biasaudit.measures.leakage.intervals import BalancedMean
from biasaudit.measures.leakage.probes import credit
from biasaudit.measures.leakage.results import ALPHA
from biasaudit.measures.leakage.stretches import Stretches
from biasaudit.measures.leakage.summaries import summarize
from biasaudit.measures.swap.assessment import assess_swap
from biasaudit.measures.swap.results import FEWEST_UNITS
from biasaudit.motion.windows import Windows
from biasaudit.stats.ranks import Ranks
from biasaudit.stats.sums import mean_by

FOLDS = 8


@dataclass(frozen=True)
class Known:
    """The best of these probes, over the utterances."""

    probe: str
    accuracy: float
    interval: tuple[float, float]
    bound: float
    """One-sided, 95%."""
    passes: bool


def read_known(windows: Windows, even: Stretches, classes: np.ndarray, margin: float, seed: int) -> Known:
    """First the probe that recognizes each identity. If it reads little, those of the voice swap follow.

    They compare each group with the rest as they would two voices, and are tested on planted signals.
    """
    groups = int(classes.max()) + 1
    scores = _recognized(even, classes, seed)
    spread = BalancedMean.of(scores, np.zeros(len(scores), int))
    bound = spread.upper(ALPHA, 1 / groups, mid_p=True)
    interval = spread.lower(ALPHA / 2), spread.upper(ALPHA / 2, 1 / groups, mid_p=True)
    passes = bound < 1 / groups + margin and len(scores) >= FEWEST_UNITS
    best = Known("nearest identity", spread.mean, interval, bound, passes)
    for group in range(groups if groups > 2 else 1):
        if not best.passes:
            break
        pair = assess_swap(*_side_by_side(windows, classes == group), margin=margin, seed=seed)
        if groups == 2 and pair.upper_bound > best.bound:
            best = Known(
                pair.best_probe or "", pair.balanced_accuracy or 0.5, pair.interval, pair.upper_bound, True
            )
        best = replace(best, passes=pair.verdict == "pass")
    return best


def fewest_utterances(groups: int, margin: float) -> int:
    """With fewer, not even identities that move exactly alike pass: the next utterance could differ."""
    return max(math.ceil(math.log(2 * ALPHA) / math.log(1 - margin / (1 - 1 / groups))), FEWEST_UNITS)


def _columns(windows: Windows) -> np.ndarray:
    """(windows, columns). Summaries and correlations. Without rounding, ranks would blow up a trifle."""
    summaries = summarize(windows)
    rounded = np.hstack([*summaries.following, correlations(windows)]).round(2)
    return np.hstack([summaries.features(), rounded]).astype(float)


def _recognized(even: Stretches, classes: np.ndarray, seed: int) -> np.ndarray:
    """(utterances,). The balanced accuracy of nearest shrunken centroids, with one for each identity.

    It reads groups that no single direction separates, such as women at both ends and men between them.
    """
    rows, utterance = _columns(even), utterance_numbers(even)
    scale = ndtri((np.arange(1001) + 0.5) / 1001).astype(np.float32)
    values = (
        Ranks(rows).scores(np.full(len(rows), 1 / len(rows)), scale).reshape(len(classes), len(utterance), -1)
    )
    members = classes == np.arange(classes.max() + 1)[:, None]
    fold_of = (np.random.default_rng(seed).permutation(utterance[-1] + 1) % FOLDS)[utterance]
    right = np.empty(values.shape[:2])
    for held in (fold_of == number for number in np.unique(fold_of)):
        likelihoods = _log_likelihoods(values[:, ~held], values[:, held])
        votes = np.stack([logsumexp(likelihoods[..., own], axis=2) - np.log(own.sum()) for own in members])
        right[:, held] = credit(votes.round(6), np.broadcast_to(classes[:, None], votes.shape[1:]))
    return mean_by(utterance, mean_by(classes, right).mean(axis=0)[:, None])[:, 0]


def _log_likelihoods(training: np.ndarray, held_out: np.ndarray) -> np.ndarray:
    """Of each held-out window under each identity's centroid, but for a constant."""
    own = training - training.mean(axis=0, dtype=float)
    offsets, errors = own.mean(axis=1), own.std(axis=1) / np.sqrt(own.shape[1])
    # Soft thresholding at the universal threshold leaves next to none of the offsets that are mere noise.
    offsets = np.sign(offsets) * np.maximum(np.abs(offsets) - np.sqrt(2 * np.log(offsets.size)) * errors, 0)
    weights = offsets / (training.var(axis=1).mean(axis=0) + 0.01)
    return np.asarray(
        (held_out - training.mean(axis=(0, 1))) @ weights.T - (offsets * weights).sum(axis=1) / 2
    )


def _side_by_side(windows: Windows, chosen: np.ndarray) -> tuple[Windows, Windows]:
    """Each window of a chosen identity beside the same window of another. The utterance is the unit."""
    places = np.arange(len(windows)).reshape(len(chosen), -1)
    utterance = np.unique(windows.recording[places[0]], return_inverse=True)[1]
    track = np.cumsum(np.r_[True, (np.diff(windows.start[places[0]]) <= 0) | (np.diff(utterance) != 0)])
    # The smaller side takes turns, and starts one further for each utterance, so that all weigh alike.
    turns = np.arange(max(chosen.sum(), (~chosen).sum()))[:, None]
    names = {
        "speaker": np.tile(utterance, len(turns)).astype(str),
        "recording": (turns * (len(track) + 1) + track).ravel().astype(str),
    }

    def side(members: np.ndarray) -> Windows:
        taken = windows.select(places[members[(turns + utterance) % len(members)], places[0]].ravel())
        # The swap leaves out silent windows, but an identity shows while it listens too.
        return replace(taken, speaking=taken.speaking | taken.silent[:, None], **names)

    return side(np.flatnonzero(chosen)), side(np.flatnonzero(~chosen))
