"""How close generated motion is to the recorded motion of the same speakers."""

import numpy as np

from biasaudit.core.results import Estimate
from biasaudit.measures import frames
from biasaudit.measures.liveliness import amounts
from biasaudit.measures.paired import PairedWindows
from biasaudit.measures.peers import Peers
from biasaudit.motion.layout import Layout
from biasaudit.stats.intervals import POSITIVE, jackknife_variance, t_estimate
from biasaudit.stats.sums import ratio, sum_by

SPEED_EDGES = 0.005 * 2.0 ** np.arange(9)
"""Edges of the speed histogram's ten bins, in common units per frame."""
JACKKNIFE_PARTS = 20
FEWEST_FRAMES = 10


def by_speaker(pair: PairedWindows, seed: int) -> dict[str, np.ndarray]:
    """Each speaker's value of the measures that compare motion during speech, NaN where there is none.

    Pauses are left out, because preparation zeroes them and so puts a step at each end.
    """
    windows = pair.generated
    speaker = windows.owner
    count, peers = speaker.max() + 1, Peers.of(windows, seed)
    sides = []
    for values in pair.read():
        values, mask = values / pair.layout.units, windows.valid & windows.speaking
        side = dict(
            zip(("motion_ratio", "variety_ratio"), amounts(values, mask, speaker, peers), strict=True)
        )
        values, mask = frames.change(values, mask)
        side["speeds"] = _histograms(np.abs(values), mask, speaker)
        for key in ("acceleration", "jerk"):
            values, mask = frames.change(values, mask)
            side[key] = sum_by(speaker, np.abs(values).sum(axis=(1, 2), dtype=float), count)
        sides.append(side)
    made, real = sides
    apart = np.sqrt(made.pop("speeds")) - np.sqrt(real.pop("speeds"))
    hellinger = np.sqrt(np.square(apart).sum(axis=2) / 2).mean(axis=1)
    return {"hellinger": hellinger} | {key: ratio(made[key], real[key]) for key in made}


def lips(layout: Layout) -> list[int]:
    """The columns whose sum is how far the mouth is open. The paper takes AU25 alone."""
    return layout.indices(["AU25_r"] if "AU25_r" in layout else layout.mouth)


def lip_sync(pair: PairedWindows) -> np.ndarray:
    """Each speaker's correlation of the two sides' `lips`, as a mean over windows by their frames."""
    speaker, valid = pair.generated.owner, pair.generated.valid
    made, real = (
        frames.centered(side.read()[:, :, lips(side.layout)].sum(axis=2, keepdims=True, dtype=float), valid)
        for side in (pair.generated, pair.recorded)
    )
    made_size, real_size = (frames.spread(side, valid)[:, 0] for side in (made, real))
    correlation = frames.mean(made * real, valid)[:, 0] / np.maximum(made_size * real_size, 1e-300)
    weights = valid.sum(axis=1) * (real_size > 1e-6) * (valid.sum(axis=1) >= FEWEST_FRAMES)
    scores = np.where((made_size > 1e-6) & (weights > 0), correlation, 0)
    return ratio(np.bincount(speaker, scores * weights), np.bincount(speaker, weights))


def features(pair: PairedWindows) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Of the windows with enough speech: both sides' features in common units, and each one's speaker."""
    mask = pair.generated.valid & pair.generated.speaking
    kept = mask.sum(axis=1) >= FEWEST_FRAMES
    made, real = (
        frames.features(side / pair.layout.units, mask).reshape(len(mask), -1)[kept] for side in pair.read()
    )
    return made, real, pair.generated.speaker[kept]


def frechet_estimate(made: np.ndarray, real: np.ndarray, speaker: np.ndarray) -> Estimate | None:
    """The Fréchet distance, with a jackknife interval over speakers. None with too few windows."""
    if len(speaker) < 2:
        return None
    _, speaker, counts = np.unique(speaker, return_inverse=True, return_counts=True)
    weights, parts = 1 / counts[speaker], min(len(counts), JACKKNIFE_PARTS)
    value = frechet(made, real, weights)
    if parts < 2:
        return Estimate(value=value, interval=None)
    left_out = np.array([frechet(made, real, weights * (speaker % parts != part)) for part in range(parts)])
    return t_estimate(value, np.sqrt(jackknife_variance(left_out)), parts - 1, POSITIVE)


def frechet(first: np.ndarray, second: np.ndarray, weights: np.ndarray) -> float:
    """The Fréchet distance (not its square) between Gaussians fitted to two sets of weighted rows (n, d)."""
    shares = weights / weights.sum()
    means = [shares @ rows for rows in (first, second)]
    # With covariances A'A and B'B, the trace of the root of their product is the nuclear norm of AB'. No
    # matrix root is taken, so constant features and few rows do no harm.
    a, b = (
        np.asarray(np.linalg.qr(np.sqrt(shares)[:, None] * (rows - mean), mode="r"))
        for rows, mean in zip((first, second), means, strict=True)
    )
    square = np.square(means[0] - means[1]).sum() + np.square(a).sum() + np.square(b).sum()
    return float(np.sqrt(max(square - 2 * np.linalg.norm(a @ b.T, "nuc"), 0)))


def _histograms(speeds: np.ndarray, mask: np.ndarray, speaker: np.ndarray) -> np.ndarray:
    """Shares of each speaker's frames by speed, (speakers, channels, bins)."""
    at_least = [mask[:, :, None] & (speeds >= edge) for edge in (0, *SPEED_EDGES, np.inf)]
    counts = -np.diff(np.stack([above.sum(axis=1) for above in at_least], axis=2), axis=2)
    totals = sum_by(speaker, counts, speaker.max() + 1)
    return ratio(totals, totals.sum(axis=2, keepdims=True))
