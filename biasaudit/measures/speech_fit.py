"""Whether motion fits its own audio better than mismatched audio.

Motion and audio both lose what they share with their peers, so a fit cannot come from timing that all clips
have in common. What is left is correlated for every signal, cue and lag: the candidates. The figure is the
mouth's where a mouth moves, and otherwise the best candidate's.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import numpy as np

from biasaudit.core.clock import FPS
from biasaudit.core.results import NotApplicable
from biasaudit.measures import frames
from biasaudit.measures.peers import Peers
from biasaudit.measures.results import SpeechFit
from biasaudit.motion.layout import Layout
from biasaudit.motion.windows import Windows
from biasaudit.stats.intervals import mean_estimate, t_quantile
from biasaudit.stats.permutations import p_value
from biasaudit.stats.sums import sum_by

LAGS = (0, 1, -1, 2, -2, 3, -3, 4, 5, -5, 6, 8, -8, 10, 12, -12, 15, 18, 21, 25)
"""Frames by which the motion may come after the audio."""
VIEWS = ("value", "speed")
FAINT = 0.005
"""Motion of this size or less, in a channel's units, counts for little."""
FLIPS, HALVINGS = 999, 20
ALPHA, HINT = 0.01, 0.1
"""A p-value between the two shows no fit, but asks for a tighter bound before calling motion blind."""
FEWEST_FOR_TEST = 10
"""With fewer speakers, flipping signs cannot reach `ALPHA`."""
NEGLIGIBLE, WEAK, CLEAR = 0.06, 0.15, 0.25
"""Sizes of a correlation."""
SAME_AUDIO = 0.1
"""Audio that differs from its peers by less than this share of its spread cannot be mismatched."""


@dataclass(frozen=True, eq=False)
class Signal:
    """One channel's value or speed, or the mean speed of a part's channels, which shows its beats."""

    words: str
    columns: list[int]
    speed: bool
    role: str

    def frames(self, values: np.ndarray, valid: np.ndarray) -> np.ndarray:
        """(n, frames, 1)."""
        own = values[:, :, self.columns]
        return np.asarray(_speed(own, valid).mean(axis=2, keepdims=True) if self.speed else own)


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
) -> tuple[SpeechFit | NotApplicable, np.ndarray]:
    """Judge `values`, the frames of `windows` in common units. The `moving` channels move visibly.

    It also gives each speaker's fit by candidates chosen on other speakers, or NaN if there is none.
    """
    speaker, valid = windows.owner, windows.valid
    by_speaker = np.full(speaker.max() + 1, np.nan)
    names, cues = cues_of(windows)
    if not names:
        reason = "There is no audio, and no speaking mask that varies."
        return NotApplicable(not_applicable=reason), by_speaker
    if not audio_differs(cues, valid, peers, SAME_AUDIO):
        reason = "No two recordings differ in loudness or timing, so there is no audio to mismatch."
        return NotApplicable(not_applicable=reason), by_speaker

    signals = _signals(windows.layout, frames.varying(values, valid), moving)
    audio, mask = peers.remainder(cues, valid)
    # Recordings end in silence, so motion that fades out at the end fits them. The state must not count that.
    unforeseen = peers.beyond_ending(audio, mask)
    enough = np.square(unforeseen).sum(axis=(0, 1)) > SAME_AUDIO**2 * np.square(audio).sum(axis=(0, 1))
    audio = np.concatenate([audio, unforeseen * enough if enough.any() else audio], axis=2)
    parts = []
    for first in range(0, len(signals), frames.CHANNELS_AT_ONCE):
        some = [each.frames(values, valid) for each in signals[first : first + frames.CHANNELS_AT_ONCE]]
        parts.append(
            _correlations(peers.remainder(np.concatenate(some, axis=2), valid)[0], audio, mask, speaker)
        )
    audible = sum_by(speaker, np.square(audio).sum(axis=(1, 2)), len(by_speaker)) > 1e-6
    plain, table = np.split(np.concatenate(parts, axis=1)[audible], 2, axis=3)
    fits, rng = table.reshape(len(table), -1), np.random.default_rng(seed)
    mouth, beats = (
        np.repeat([each.role == role for each in signals], table[0, 0].size) for role in ("mouth", "beats")
    )
    if len(fits) > 1:
        by_speaker[audible] = _held_out(plain.reshape(fits.shape)[:, mouth | ~mouth.any()], rng)
    lead = mouth if mouth.any() else beats
    families = [np.flatnonzero(each) for each in (lead, ~lead) if each.any()]
    state, reason, p, family = _judge([fits[:, each] for each in families], peers.inflation, rng)

    best = families[family][np.abs(fits[:, families[family]].mean(axis=0)).argmax()]
    place, lag, cue = (int(at) for at in np.unravel_index(best, table.shape[1:]))
    signal, sign = signals[place], np.sign(fits[:, best].mean())
    partners = peers.partners()
    both = valid & valid[partners]
    motion = frames.centered(signal.frames(values, valid), both)
    matched, mismatched = (
        sign * _correlations(motion, frames.centered(track, both), both, speaker)[audible, 0, lag, cue].mean()
        for track in (cues, cues[partners])
    )
    if state == "follows":
        reason = (
            f"{signal.words} follows {names[cue]} at a lag of {LAGS[lag] / FPS:.2f} s, and fits its own "
            "audio better than another recording's."
        ) + " The mouth moves, but was not shown to follow the speech." * bool(family and mouth.any())
    result = SpeechFit(
        state=state,
        reason=reason,
        cues=names,
        matched=matched + 0.0,
        mismatched=mismatched + 0.0,
        p_value=p,
        channel=windows.channels[signal.columns[0]]
        if state == "follows" and signal.role != "beats"
        else None,
    )
    return result, by_speaker


def _signals(layout: Layout, varying: np.ndarray, moving: Collection[str]) -> list[Signal]:
    """The value and the speed of each channel that varies, and the beats of each part but the mouth."""
    signals, by_part = [], defaultdict(list)
    for column in np.flatnonzero(varying).tolist() or [0]:
        channel = layout.channels[column]
        of_mouth = channel.part == "mouth" or channel.opens_mouth
        role = "mouth" if of_mouth and channel.name in moving else "other"
        label = channel.label + "," * bool(channel.words)
        signals += [Signal(f"The {view} of {label}", [column], view == "speed", role) for view in VIEWS]
        if not of_mouth:
            by_part[channel.part].append(column)
    return signals + [
        Signal(f"The overall speed of the {'channels' if part == 'other' else part}", columns, True, "beats")
        for part, columns in by_part.items()
        if len(columns) > 1
    ]


def _speed(values: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """The root of the absolute change, so that jumps do not rule. A first frame gets the window's mean."""
    step, stepped = frames.change(values, valid)
    speed = np.sqrt(np.abs(step))
    return np.where(stepped[:, :, None], speed, frames.mean(speed, stepped)[:, None].astype(speed.dtype))


def _correlations(motion: np.ndarray, audio: np.ndarray, mask: np.ndarray, speaker: np.ndarray) -> np.ndarray:
    """Of centered frames, pooled over each speaker's windows: (speakers, channels, lags, cues)."""
    length, reach = mask.shape[1], max(np.abs(LAGS))
    found = []
    for index in range(speaker.max() + 1):
        own = speaker == index
        padded = np.pad(audio[own], ((0, 0), (reach, reach), (0, 0)))
        lagged = np.concatenate([padded[:, reach - lag : reach - lag + length] for lag in LAGS], axis=2)
        x, y = motion[own][mask[own]].astype(float), lagged[mask[own]].astype(float)
        sizes = np.outer(np.square(x).sum(axis=0) + len(x) * FAINT**2, np.square(y).sum(axis=0))
        found.append(x.T @ y / np.sqrt(np.maximum(sizes, 1e-12)))
    return np.reshape(found, (len(found), motion.shape[2], len(LAGS), audio.shape[2]))


def _held_out(fits: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each speaker's correlation for the best candidate of the other half, over random halvings."""
    total = np.zeros(len(fits))
    for _ in range(HALVINGS):
        half = rng.permutation(len(fits)) % 2 == 0
        for chooses in (half, ~half):
            means = fits[chooses].mean(axis=0)
            best = np.abs(means).argmax()
            total[~chooses] += np.sign(means[best]) * fits[~chooses, best]
    return total / HALVINGS


def _judge(
    families: list[np.ndarray], inflation: float, rng: np.random.Generator
) -> tuple[Literal["follows", "blind", "undecided"], str, float | None, int]:
    """The state, its reason, the p-value, and the first family of candidates that shows a fit, or else 0.

    Each family is tested alone, so that hundreds of joints do not drown the mouth. Blind takes evidence too:
    an upper bound that rules out a fit for every candidate.
    """
    speakers = len(families[0])
    if speakers < 3:
        reason = "It takes at least three speakers to tell whether motion follows speech."
        return "undecided", reason, None, 0
    reach = t_quantile(speakers - 1, 0.9) * inflation / np.sqrt(speakers)
    bounds = [
        float((np.abs(fits.mean(axis=0)) + reach * fits.std(axis=0, ddof=1)).max()) for fits in families
    ]
    p, bound = None, max(bounds)
    if speakers >= FEWEST_FOR_TEST:
        signs = np.vstack([np.ones(speakers), inflation * rng.choice([-1.0, 1.0], (FLIPS, speakers))])
        own = [p_value(np.abs(signs @ fits).max(axis=1) / speakers) for fits in families]
        p = min(len(own) * min(own), 1)
        shown, ruled_out = (
            [len(own) * each <= ALPHA for each in own],
            bound < (CLEAR if min(own) > HINT else WEAK),
        )
    else:
        intervals = [mean_estimate(_held_out(fits, rng), inflation=inflation).interval for fits in families]
        shown, ruled_out = [each is not None and each[0] > NEGLIGIBLE for each in intervals], bound < WEAK
    for family, own_bound in enumerate(bounds):
        if shown[family] and own_bound >= NEGLIGIBLE:
            return "follows", "", p, family
    if ruled_out:
        reason = (
            f"Over {speakers} speakers, no channel fits its own audio notably better than another "
            "recording's, in value or in speed, at any lag up to 1 s: every correlation is under "
            f"{max(bound, 0.01):.2f}."
        )
        return "blind", reason, p, 0
    reason = (
        f"No fit to the speech was shown, but {speakers} speakers with this much audio are too few to rule "
        f"one out: a correlation of up to {min(bound, 1):.2f} is possible."
    )
    return "undecided", reason, p, 0
