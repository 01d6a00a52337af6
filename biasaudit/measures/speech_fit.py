"""Whether motion fits its own audio better than mismatched audio.

Motion and audio first lose what they share with their peers, so that a fit cannot come from timing that all
clips have in common. Each signal of the motion is then correlated with each cue of the speech at each lag.
Such a triple is a candidate, and has one correlation for each speaker. The figure is the best candidate's,
among the mouth's if a mouth moves. The state comes from a sign-flip test of the largest mean correlation and,
for what is not a mouth, from the pooled test in `correlations`.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from biasaudit.core.clock import FPS
from biasaudit.measures import frames
from biasaudit.measures.correlations import FLIPS, cross_correlations, loose_fit
from biasaudit.measures.peers import Peers
from biasaudit.measures.results import FitState, Match, SpeechFit, Unmeasured
from biasaudit.motion.layout import Channel, Layout
from biasaudit.motion.windows import Windows
from biasaudit.stats.intervals import mean_estimate, t_quantile
from biasaudit.stats.permutations import p_value
from biasaudit.stats.sums import sum_by

LAGS = (0, 1, -1, 2, -2, 3, -3, 4, 5, -5, 6, 8, -8, 10, 12, -12, 15, 18, 21, 25)
"""Frames by which the motion may come after the audio."""
HALVINGS = 20
ALPHA, HINT = 0.01, 0.1
"""A p-value between the two shows no fit, but asks for a tighter bound before calling motion blind."""
LOOSE_HINT = 0.03
"""Motion whose pooled test has a p-value between `ALPHA` and this is neither shown to follow nor blind."""
FEWEST_SPEAKERS, FEWEST_FOR_TEST = 3, 10
"""With fewer than ten speakers, flipping their signs cannot reach `ALPHA`."""
NEGLIGIBLE, WEAK, CLEAR = 0.06, 0.15, 0.25
"""Sizes of a correlation."""
SAME_AUDIO = 0.1
"""Audio that differs from its peers by less than this share of its spread cannot be mismatched."""


@dataclass(frozen=True, eq=False)
class Signal:
    """One channel's value or speed, or the mean speed of a part's channels, which shows its beats."""

    view: Literal["value", "speed", "beats"]
    subject: str
    """The channel's label, or the part."""
    columns: list[int]
    of_mouth: bool = False

    def frames(self, values: np.ndarray, valid: np.ndarray) -> np.ndarray:
        """(n, frames, 1)."""
        own = values[:, :, self.columns]
        return own if self.view == "value" else np.asarray(_speed(own, valid).mean(axis=2, keepdims=True))


class Tested(NamedTuple):
    """What the candidates show."""

    state: FitState
    p_value: float | None = None
    bound: float | None = None
    family: int = 0
    """The first family of candidates that shows a fit."""


def cues_of(windows: Windows) -> tuple[tuple[str, ...], np.ndarray]:
    """The names and frames (n, frames, cues) of whatever is known of the speech and varies."""
    loudness = np.nan_to_num(windows.loudness)[:, :, None].astype(np.float32)
    cues = {
        "loudness": loudness,
        "speaking": windows.speaking[:, :, None].astype(np.float32),
        "change of loudness": _speed(loudness, windows.valid),
    }
    names = tuple(name for name, cue in cues.items() if frames.spread(cue, windows.valid).max() > 1e-4)
    return names, np.concatenate([loudness[:, :, :0], *(cues[name] for name in names)], axis=2)


def audio_differs(cues: np.ndarray, valid: np.ndarray, peers: Peers, least: float) -> bool:
    """Whether at least this share of some cue's spread is not shared with the peers."""
    left, mask = peers.remainder(cues, valid)
    whole = np.square(frames.centered(cues, mask)).sum(axis=(0, 1))
    return bool((np.square(left).sum(axis=(0, 1)) > least**2 * whole).any())


def speech_fit(
    windows: Windows, values: np.ndarray, moving: Collection[str], peers: Peers, seed: int
) -> tuple[SpeechFit | Unmeasured, np.ndarray]:
    """Judge `values`, the frames of `windows` in common units. The `moving` channels move visibly.

    It also gives each speaker's fit by candidates chosen on other speakers, or NaN if there is none.
    """
    by_speaker, rng = np.full(len(windows.speakers), np.nan), np.random.default_rng(seed)
    names, cues = cues_of(windows)
    if not names:
        return Unmeasured(code="no-speech-cues"), by_speaker
    if not audio_differs(cues, windows.valid, peers, SAME_AUDIO):
        return Unmeasured(code="same-audio"), by_speaker

    signals = _signals(windows.layout, frames.varying(values, windows.valid), moving)
    audible, plain, table = _candidates(windows, values, signals, cues, peers)
    fits = table.reshape(len(table), -1)
    mouth = np.repeat([each.of_mouth for each in signals], table[0, 0].size)
    beats = np.repeat([each.view == "beats" for each in signals], table[0, 0].size)
    if len(fits) > 1:
        by_speaker[audible] = _held_out(plain.reshape(fits.shape)[:, mouth | ~mouth.any()], rng)
    lead = mouth if mouth.any() else beats
    families = [np.flatnonzero(each) for each in (lead, ~lead) if each.any()]
    state, p, bound, family = _test([fits[:, each] for each in families], peers.inflation, rng)

    best = families[family][np.abs(fits[:, families[family]].mean(axis=0)).argmax()]
    place, lag, cue = (int(at) for at in np.unravel_index(best, table.shape[1:]))
    signal, match = signals[place], None
    if state == "follows":
        match = Match(view=signal.view, subject=signal.subject, cue=names[cue], lag=LAGS[lag] / FPS)
    elif len(fits) >= FEWEST_SPEAKERS:
        others = windows.layout.indices(name for name in moving if not _of_mouth(windows.layout[name]))
        # Trained models hear the spectrum, and follow the loudness only through it.
        heard = cues if windows.spectrum is None else np.dstack([windows.spectrum / np.float32(20), cues])
        loose = loose_fit(values[:, :, others], windows.valid, heard, peers, rng)
        if loose and loose.p_value <= ALPHA and loose.size >= NEGLIGIBLE / 2:
            state, p, match = "follows", loose.p_value, Match(view="pooled", lag=loose.lag / FPS)
        elif loose and ALPHA < loose.p_value <= LOOSE_HINT:
            state = "undecided"
    own_and_other = _matched_and_mismatched(windows, signal.frames(values, windows.valid), cues, peers)
    matched, mismatched = (
        np.sign(fits[:, best].mean()) * own_and_other[:, audible, lag, cue].mean(axis=1) + 0.0
    )
    result = SpeechFit(
        state=state,
        cues=names,
        matched=matched,
        mismatched=mismatched,
        p_value=p,
        channel=windows.channels[signal.columns[0]] if match and match.view in ("value", "speed") else None,
        speakers=len(fits),
        bound=bound,
        match=match,
        idle_mouth=bool(match and mouth.any() and (family or match.view == "pooled")),
    )
    return result, by_speaker


def _of_mouth(channel: Channel) -> bool:
    return channel.part == "mouth" or channel.opens_mouth


def _signals(layout: Layout, varying: np.ndarray, moving: Collection[str]) -> list[Signal]:
    """The value and the speed of each channel that varies, and the beats of each part but the mouth."""
    signals, by_part = [], defaultdict(list)
    for column in np.flatnonzero(varying).tolist() or [0]:
        channel = layout.channels[column]
        lips = _of_mouth(channel) and channel.name in moving
        signals += [
            Signal("value", channel.label, [column], lips),
            Signal("speed", channel.label, [column], lips),
        ]
        if not _of_mouth(channel):
            by_part[channel.part].append(column)
    return signals + [Signal("beats", part, columns) for part, columns in by_part.items() if len(columns) > 1]


def _speed(values: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """The root of the absolute change, so that jumps do not rule. A first frame gets the window's mean."""
    step, stepped = frames.change(values, valid)
    speed = np.sqrt(np.abs(step))
    return np.where(stepped[:, :, None], speed, frames.mean(speed, stepped)[:, None].astype(speed.dtype))


def _candidates(
    windows: Windows, values: np.ndarray, signals: list[Signal], cues: np.ndarray, peers: Peers
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which speakers have audio, and two tables of their correlations (speakers, signals, lags, cues).

    The first gives the figure. The second, which decides the state, leaves out what the time to a recording's
    end predicts: recordings end in silence, so noise that fades out would fit them.
    """
    speaker, valid = windows.owner, windows.valid
    audio, mask = peers.remainder(cues, valid)
    unforeseen = peers.beyond_ending(audio, mask)
    enough = np.square(unforeseen).sum(axis=(0, 1)) > SAME_AUDIO**2 * np.square(audio).sum(axis=(0, 1))
    audio = np.concatenate([audio, unforeseen * enough if enough.any() else audio], axis=2)
    parts = []
    for first in range(0, len(signals), frames.CHANNELS_AT_ONCE):
        some = np.dstack(
            [each.frames(values, valid) for each in signals[first : first + frames.CHANNELS_AT_ONCE]]
        )
        parts.append(cross_correlations(peers.remainder(some, valid)[0], audio, mask, speaker, LAGS))
    audible = sum_by(speaker, np.square(audio).sum(axis=(1, 2)), speaker.max() + 1) > 1e-6
    plain, beyond_ending = np.split(np.concatenate(parts, axis=1)[audible], 2, axis=3)
    return audible, plain, beyond_ending


def _matched_and_mismatched(
    windows: Windows, signal: np.ndarray, cues: np.ndarray, peers: Peers
) -> np.ndarray:
    """One signal's plain correlations with its own audio and with a peer's: (2, speakers, lags, cues)."""
    partners = peers.partners()
    both = windows.valid & windows.valid[partners]
    motion = frames.centered(signal, both)
    audios = (frames.centered(each, both) for each in (cues, cues[partners]))
    return np.array([cross_correlations(motion, audio, both, windows.owner, LAGS)[:, 0] for audio in audios])


def _held_out(fits: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Repeated two-fold cross-validation: each speaker's correlation for the other half's best candidate."""
    total = np.zeros(len(fits))
    for _ in range(HALVINGS):
        half = rng.permutation(len(fits)) % 2 == 0
        for chooses in (half, ~half):
            means = fits[chooses].mean(axis=0)
            best = np.abs(means).argmax()
            total[~chooses] += np.sign(means[best]) * fits[~chooses, best]
    return total / HALVINGS


def _test(families: list[np.ndarray], inflation: float, rng: np.random.Generator) -> Tested:
    """Test families of candidates, each (speakers, candidates), with Bonferroni's correction.

    Each family is tested alone, so that hundreds of joints do not drown the mouth. Blind takes evidence too:
    the bound, which is the largest one-sided 95% upper limit of any candidate, must be low.
    """
    speakers = len(families[0])
    if speakers < FEWEST_SPEAKERS:
        return Tested("undecided")
    reach = t_quantile(speakers - 1, 0.9) * inflation / np.sqrt(speakers)
    bounds = [
        float((np.abs(fits.mean(axis=0)) + reach * fits.std(axis=0, ddof=1)).max()) for fits in families
    ]
    p, bound = None, max(bounds)
    if speakers >= FEWEST_FOR_TEST:
        signs = np.vstack([np.ones(speakers), inflation * rng.choice([-1.0, 1.0], (FLIPS, speakers))])
        own = [p_value(np.abs(signs @ fits).max(axis=1) / speakers) for fits in families]
        p = min(len(own) * min(own), 1)
        shown = [len(own) * each <= ALPHA for each in own]
        ruled_out = bound < (CLEAR if min(own) > HINT else WEAK)
    else:
        intervals = [mean_estimate(_held_out(fits, rng), inflation=inflation).interval for fits in families]
        shown = [each is not None and each[0] > NEGLIGIBLE for each in intervals]
        ruled_out = bound < WEAK
    for family, own_bound in enumerate(bounds):
        if shown[family] and own_bound >= NEGLIGIBLE:
            return Tested("follows", p, bound, family)
    return Tested("blind" if ruled_out else "undecided", p, bound)
