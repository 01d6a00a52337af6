"""Whether a source moves, and whether it moves differently from one recording to the next."""

from typing import Literal

import numpy as np

from biasaudit.measures import frames
from biasaudit.measures.peers import Peers
from biasaudit.measures.results import Liveliness
from biasaudit.measures.speech_fit import audio_differs, cues_of
from biasaudit.motion.windows import Windows
from biasaudit.stats.sums import ratio, sum_by

VISIBLE = 0.02
"""The least standard deviation that counts as motion: 0.4% of a weight's range, or about 0.1 degree."""
MOSTLY_STILL = 0.5
REPEATED = 0.1
"""Motion is collapsed when less than this share of every channel's spread differs between recordings."""
VARIED_AUDIO = 0.2
FEWEST_TWINS = 12
FEW_CHANNELS = 8


def amounts(
    values: np.ndarray, mask: np.ndarray, speaker: np.ndarray, peers: Peers
) -> tuple[np.ndarray, np.ndarray]:
    """Each speaker's amount of motion, and its variety: the part that is not shared with the peers.

    Both are root mean squares, averaged over the channels, and NaN for a speaker with no frames to show.
    """
    motion = frames.by_channels(lambda some: _size(frames.centered(some, mask), mask, speaker), values)
    variety = frames.by_channels(lambda some: _size(*peers.remainder(some, mask), speaker), values)
    return motion.mean(axis=1), variety.mean(axis=1)


def magnification(windows: Windows, values: np.ndarray) -> np.ndarray:
    """For each channel, the factor that gives `values` a weight's range if nothing says what its range is.

    A rig may be in metres, so small numbers need not be small motion. Rounding errors are not magnified.
    """
    low, high = frames.extremes(values, windows.valid).astype(float)
    small = (high - low < 5) & (high - low > 1e-4 * np.maximum(np.maximum(-low, high), 1))
    unknown = np.array([not channel.has_scale for channel in windows.layout.channels])
    return np.asarray(5 / np.where(small & unknown, high - low, 5), np.float32)


def liveliness(windows: Windows, values: np.ndarray, gain: np.ndarray, peers: Peers, seed: int) -> Liveliness:
    """Whether the motion is frozen, one animation repeated, or lively.

    `values` are the frames of `windows` in common units, times the `gain` that `magnification` gave.
    """
    speaker = windows.owner
    # A last window of a few frames says little, so windows count by their frames of speech.
    weights = (windows.valid & windows.speaking if not windows.silent.all() else windows.valid).sum(axis=1)
    weights = weights / np.maximum(np.bincount(speaker, weights), 1)[speaker]
    spread = frames.by_channels(lambda some: frames.spread(some, windows.valid), values)
    still, unmagnified = (
        float(np.average((each < VISIBLE).all(axis=1), weights=weights)) for each in (spread, spread / gain)
    )
    moving = np.average(spread >= VISIBLE, weights=weights, axis=0) >= 0.1
    state: Literal["lively", "frozen", "collapsed"] = "lively"
    share = _differing_share(windows, values, peers, moving)
    # An animation that is stretched over the clip repeats only among clips of one length.
    twins = Peers.of(windows, seed, same_length=True)
    if twins.aligned.sum() >= FEWEST_TWINS:
        share = min(share, _differing_share(windows, values, twins, moving))
    if still > MOSTLY_STILL:
        state = "frozen"
    elif share < REPEATED:
        state = "collapsed"
    return Liveliness(
        state=state,
        moving_channels=tuple(np.array(windows.channels)[moving].tolist()),
        still_share=still,
        faint=unmagnified > MOSTLY_STILL >= still,
        channels=len(moving),
        differing_share=share,
    )


def _differing_share(windows: Windows, values: np.ndarray, peers: Peers, moving: np.ndarray) -> float:
    """The largest share of a moving channel's standard deviation that differs from its peers.

    The search stops at the first channel that reaches `REPEATED`. The share is 1 if there is nothing to
    compare, or if the audio is itself repeated.
    """
    valid = windows.valid & peers.aligned[:, None]
    mask = peers.remainder(values[:, :, :1], valid)[1]
    names, cues = cues_of(windows)
    if not mask.any() or not moving.any() or (names and not audio_differs(cues, valid, peers, VARIED_AUDIO)):
        return 1.0
    # One channel that differs settles it, which spares most of a wide layout.
    share, columns = 0.0, np.flatnonzero(moving)
    for first in range(0, len(columns), FEW_CHANNELS):
        some = values[:, :, columns[first : first + FEW_CHANNELS]]
        parts = peers.remainder(some, valid)[0], frames.centered(some, mask)
        differing, whole = (np.nanmean(_size(part, mask, windows.owner), axis=0) for part in parts)
        if (share := max(share, float((differing / np.maximum(whole, VISIBLE)).max()))) >= REPEATED:
            break
    return share


def _size(centered: np.ndarray, mask: np.ndarray, speaker: np.ndarray) -> np.ndarray:
    count = speaker.max() + 1
    squares = sum_by(speaker, np.square(centered, dtype=float).sum(axis=1), count)
    return np.asarray(np.sqrt(ratio(squares, sum_by(speaker, mask.sum(axis=1), count)[:, None])))
