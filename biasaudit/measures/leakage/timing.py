"""Whether a generator reveals more than the corpus's own timing: who pauses when, and speaks for how long.

The summaries and the labels are both regressed on the timing, first by window and then by speaker, and what
is left of them is correlated. An error in one regression then matters only as far as the other shares it.
"""

from dataclasses import dataclass, replace

import numpy as np

from biasaudit.core.clock import FPS
from biasaudit.measures.leakage.intervals import BalancedMean
from biasaudit.measures.leakage.panel import Panel, speaker_means
from biasaudit.measures.leakage.probes import CLOSED_FORM, read
from biasaudit.measures.leakage.results import ALPHA, Timing
from biasaudit.measures.leakage.spaces import Fold, Rows
from biasaudit.measures.leakage.stretches import Stretches
from biasaudit.measures.leakage.summaries import SUMMARIES, summarize
from biasaudit.motion.layout import MASK
from biasaudit.stats.effects import explained_share
from biasaudit.stats.permutations import tail_share

SHARE_KNOTS = np.linspace(0, 1, 7)[1:-1]
CLOCK_KNOTS = np.linspace(0, 1, 5)[:-1]
"""As quantiles of the times at which windows start."""
RUN_SECONDS = (0.4, 0.8, 1.6)
"""A generator may wait until a pause or a phrase has lasted this long."""
LENGTH_FIXED_BY_GROUP = 0.98
SUSPECT = 0.25
"""A difference in timing that falls short of 5% can still be what the probes read."""
BEYOND = ALPHA / 2
"""The regressions are approximate, so their test keeps half of the 5% in hand."""
CLEAR_LEAD = 0.05
"""In accuracy. A generator may summarize the timing this much better than the terms here do."""
WINDOWS_A_TERM, SPEAKERS_A_TERM = 2, 6
MISSED = 1.0
"""The gap that unmeasured timing may leave in a summary, in deviations of what the measured timing moves."""


def weigh_timing(
    windows: Stretches, rows: Rows, scores: np.ndarray, shuffles: int, seed: int
) -> Timing | None:
    """How the timing of `windows` differs between the groups, and what `rows` show beyond it.

    `scores` is the best probe's accuracy on each speaker. It gives None if all speakers have one timing.
    """
    panel = rows.panel
    windows = windows.select(panel.rows)
    timing = timing_terms(windows, panel)
    cues = _scores(speaker_means(timing.cues, panel.owner))
    by_speaker = speaker_means(timing.traits, panel.owner)
    if not cues.any():
        return None
    rng = np.random.default_rng([seed, 2])
    free, labellings = (each.shuffles(shuffles, rng) for each in (panel.without_strata(), panel))
    nothing = np.zeros((len(panel), 0))
    p_value = _p_value(cues, free, nothing, nothing)

    weights = np.sqrt(panel.row_weights)[:, None]
    within = _basis(weights * _scores(timing.terms), weights, len(windows) // WINDOWS_A_TERM)
    own = _scores(by_speaker)
    across = _basis(
        np.hstack([own, own[:, :2] ** 2]), np.ones((len(panel), 1)), len(panel) // SPEAKERS_A_TERM
    )
    values = _motion(rows)
    means, carried = speaker_means(values, panel.owner), speaker_means(within / weights, panel.owner)
    left = means - carried @ (within.T @ (weights * values))
    left *= left.std(axis=0) > 1e-4
    counted = _outgrows_timing(values, within, panel, timing.length_is_fixed)
    beyond = min(
        _p_value(left, labellings, carried, across, counted),
        _outreads(scores, np.hstack([timing.terms, np.log(timing.seconds)[:, None]]), panel, seed),
    )
    if p_value <= ALPHA:
        explains = beyond > BEYOND
    else:  # timing explains only a cue that this very test shows when timing is left in
        explains = (
            p_value <= SUSPECT and beyond > ALPHA and _p_value(means, labellings, nothing, nothing) <= BEYOND
        )
    speaking, seconds = (
        dict(zip(panel.groups, (np.bincount(panel.classes, each) / panel.sizes).tolist(), strict=True))
        for each in (by_speaker[:, 0], speaker_means(timing.seconds[:, None], panel.owner)[:, 0])
    )
    return Timing(
        p_value=p_value, beyond_p_value=beyond, explains=explains, speaking=speaking, seconds=seconds
    )


def _outreads(scores: np.ndarray, terms: np.ndarray, panel: Panel, seed: int) -> float:
    """The p-value for `scores` being clearly above what is read from the timing itself.

    What is made from the timing cannot tell more than it does. This also holds for cues that are spread over
    many summaries, or that only the network sees.
    """
    readings = read(CLOSED_FORM, Rows(terms.astype(np.float32), panel, 1), panel.classes[None], seed)
    best = max(readings, key=lambda reading: reading.accuracies[0])
    lead = BalancedMean.of(scores - best.scores[0] - CLEAR_LEAD, panel.classes)
    return max(lead.p_value() / 2, 2.0 ** -len(panel)) if lead.mean > 0 else 1.0


def _outgrows_timing(values: np.ndarray, within: np.ndarray, panel: Panel, fixed: bool) -> np.ndarray:
    """bool (groups, columns). Whether a group's gap is more than timing that the terms miss could leave.

    No regression follows a generator exactly, and where the motion has little noise, the least error is
    significant. That error grows with how far the timing moves a summary, and with how well it tells the
    group, which a `fixed` length does outright. A summary that ignores the timing is allowed none.
    """
    weights = np.sqrt(panel.row_weights / len(panel))[:, None]
    members = weights * (panel.classes[panel.owner, None] == np.arange(len(panel.groups)))
    values, by_luck = weights * values, within.shape[1] / len(values)
    centred = members - weights * (weights.T @ members)
    free = members - within @ (within.T @ members)
    untold, sizes = (free**2).sum(axis=0), (centred**2).sum(axis=0)
    gaps = free.T @ values / np.maximum(untold, 1e-9)[:, None]
    told = np.maximum(1 - untold / sizes / (1 - by_luck), float(fixed))

    groups = members / np.linalg.norm(members, axis=0)
    values = values - groups @ (groups.T @ values)
    directions, kept, _ = np.linalg.svd(within - groups @ (groups.T @ within), full_matrices=False)
    followed = ((directions[:, kept > 1e-5].T @ values) ** 2).sum(axis=0)
    moved = np.maximum(followed - by_luck * (values**2).sum(axis=0), 0) / (1 - by_luck)
    return np.asarray(np.abs(gaps) > MISSED * np.sqrt(np.outer(told, moved)))


def _motion(rows: Rows) -> np.ndarray:
    """The summaries on one scale. Their distances from the mean have a kink that no regression follows."""
    return Fold.whole(rows).standardize(np.hstack([rows.values, rows.course, rows.coupling]))


def _p_value(
    values: np.ndarray,
    labellings: np.ndarray,
    carried: np.ndarray,
    across: np.ndarray,
    counted: np.ndarray | None = None,
) -> float:
    """Of the largest correlation of a column of `values` (speakers, columns) with being in a group.

    `carried` holds each speaker's mean of the window terms, and `across` the speaker terms. Each labelling is
    cleared of both anew. Of two groups, one mirrors the other. For the true labels, only the columns that are
    `counted` (groups, columns) take part.
    """

    def cleared(columns: np.ndarray) -> np.ndarray:
        columns = columns - columns.mean(axis=0)
        columns = columns - across @ (across.T @ columns)
        norms = np.linalg.norm(columns, axis=0)
        return np.asarray(columns * (norms > 1e-4) / np.maximum(norms, 1e-4), np.float32)

    scores, strength = cleared(values), np.zeros(len(labellings))
    groups = labellings[0].max() + 1
    for group in range(1 if groups == 2 else groups):
        members = (labellings == group).T.astype(float)
        members = cleared(members - carried @ (carried.T @ members))
        correlations = np.abs(members.T @ scores)
        correlations[0] *= True if counted is None else counted[group]
        strength = np.maximum(strength, correlations.max(axis=1))
    return float(tail_share(strength, strength[0]))


def _basis(terms: np.ndarray, constant: np.ndarray, most: int) -> np.ndarray:
    """Orthonormal columns that span `constant` and the first `most` of the `terms` that vary."""
    terms = terms[:, terms.any(axis=0)][:, : max(most, 1)]
    directions, sizes, _ = np.linalg.svd(np.hstack([constant, terms]), full_matrices=False)
    return np.asarray(directions[:, sizes > 1e-5 * sizes.max()])


def _scores(values: np.ndarray) -> np.ndarray:
    values = values.astype(float)
    deviation = values.std(axis=0)
    return np.asarray((values - values.mean(axis=0)) * (deviation > 1e-6) / np.maximum(deviation, 1e-6))


@dataclass(frozen=True, eq=False)
class TimingTerms:
    """Each field has one row a window."""

    cues: np.ndarray
    """What the groups' timing is compared on."""
    terms: np.ndarray
    """What the motion is regressed on, the most telling first."""
    traits: np.ndarray
    """Of the window's recording: the share of speech, how often it starts and stops, the length, the gaps."""
    seconds: np.ndarray
    """The length of the window's recording."""
    length_is_fixed: bool
    """Whether each group has its own length. It is then no term, as it would explain any cue at all."""


def timing_terms(windows: Stretches, panel: Panel) -> TimingTerms:
    """From the panel's own windows, in its order."""
    recording = windows.recording_numbers
    first, last = np.diff(recording, prepend=-1) > 0, np.diff(recording, append=len(recording)) > 0
    seconds = windows.recording_frames / FPS
    length = np.log(seconds)[:, None]
    fixed = explained_share(length, panel.classes[panel.owner][None])[0, 0] > LENGTH_FIXED_BY_GROUP
    frames = windows.valid.sum(axis=1)
    own = [
        (windows.speaking & windows.valid).sum(axis=1) / frames,
        (windows.speaking[:, 1:] != windows.speaking[:, :-1]).sum(axis=1) / frames,
        length[:, 0] * (not fixed),
        frames / (windows.numbers[:, -1] - windows.start + 1),
    ]
    traits = np.stack([np.bincount(recording, each) / np.bincount(recording) for each in own], 1)[recording]

    mask = replace(
        windows,
        store=windows.speaking.reshape(-1, 1).astype(np.float32),
        rows=np.arange(windows.rows.size).reshape(windows.rows.shape),
        layout=MASK,
    )
    summaries = summarize(mask)
    plain, share = np.hstack([summaries.features(), summaries.course(mask)]), summaries.level
    runs = _long_runs(windows)
    before = np.where(first, share[:, 0], np.roll(share[:, 0], 1))
    context = np.stack([first, last, before, frames, summaries.range[:, 0] > 0], axis=1)
    clock = np.maximum(windows.start[:, None] - np.quantile(windows.start, CLOCK_KNOTS), 0)
    bends = np.maximum(share - SHARE_KNOTS, 0)
    # Motion that is centred or scaled over its recording depends on both shares at once.
    both = np.hstack([plain[:, :SUMMARIES], bends]) * (traits[:, :1] - traits[:, 0].mean())
    curves = [np.sqrt(runs), np.abs(plain - plain.mean(axis=0)), bends, both]
    return TimingTerms(
        cues=np.hstack([plain, runs, traits, length]),
        terms=np.hstack([traits, plain, runs, context, clock, *curves]),
        traits=traits,
        seconds=seconds,
        length_is_fixed=bool(fixed),
    )


def _long_runs(windows: Stretches) -> np.ndarray:
    """The share of each window by which a pause, and then a phrase, has lasted each of `RUN_SECONDS`."""
    steps = np.arange(windows.speaking.shape[1])
    switched = np.diff(windows.speaking, axis=1, prepend=windows.speaking[:, :1])
    lasted = (steps - np.maximum.accumulate(steps * switched, axis=1)) / FPS
    shares = [
        ((lasted >= least) & (windows.speaking == state) & windows.valid).sum(axis=1)
        for state in (False, True)
        for least in RUN_SECONDS
    ]
    return np.asarray(np.stack(shares, axis=1) / windows.valid.sum(axis=1, keepdims=True))
