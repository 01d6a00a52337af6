"""Dynamic time warping of many pairs at once.

The distance is tslearn's: the root of the smallest sum of squared differences along a warping path, with no
band. One pair cannot be vectorized, since each cell needs its neighbor, so each vector lane takes a pair.
"""

from concurrent.futures import ThreadPoolExecutor

import joblib
import numba
import numpy as np

from biasaudit.core.progress import steps

LANES = 128
ROWS = 4
"""Rows of the cost matrix filled in one sweep, which keeps most of the work in registers."""
FAR = np.float32(1e30)

_compile = numba.njit(cache=True, nogil=True, fastmath={"nnan", "nsz", "contract"})


def cross_distances(series: np.ndarray, lengths: np.ndarray, *, threads: int | None = None) -> np.ndarray:
    """DTW between each two of `series` (n, frames, channels), per channel: float32 (channels, n, n).

    Only the first `lengths` frames of each count.
    """
    lengths = np.asarray(lengths, np.int64)
    if len(lengths) != len(series) or ((lengths < 1) | (lengths > series.shape[1])).any():
        raise ValueError("Every series needs a length from 1 to its number of frames.")
    distances = np.zeros((series.shape[2], len(series), len(series)), np.float32)

    def fill(channel: int) -> None:
        values = np.where(np.arange(series.shape[1]) < lengths[:, None], series[:, :, channel], 0)
        if not np.isfinite(largest := np.abs(values).max(initial=0)):
            raise ValueError("DTW needs finite values.")
        if largest > 0:
            # A power of two changes no digit, and keeps the squares within float32.
            power = int(np.frexp(largest)[1])
            _fill(np.ascontiguousarray(np.ldexp(values, -power), np.float32), lengths, distances[channel])
            distances[channel] = np.ldexp(distances[channel], power)

    with ThreadPoolExecutor(threads or joblib.cpu_count()) as pool:
        list(steps(pool.map(fill, range(len(distances))), "Distances between windows", len(distances)))
    return distances


@_compile
def paired_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """DTW of two float64 series (frames, channels), with a lane for each channel: (channels,)."""
    rows = np.full((2, len(second) + 1, first.shape[1]), 1e300)
    for i in range(len(first)):
        above, row = rows[i % 2], rows[1 - i % 2]
        above[0] = 1e300 if i else 0.0
        row[0] = 1e300
        for j in range(len(second)):
            for k in range(first.shape[1]):
                gap = first[i, k] - second[j, k]
                row[j + 1, k] = gap * gap + min(min(above[j, k], above[j + 1, k]), row[j, k])
    return np.asarray(np.sqrt(rows[len(first) % 2, -1]))


@_compile
def _fill(a: np.ndarray, lengths: np.ndarray, out: np.ndarray) -> None:
    """Fill `out` (n, n) for the series `a` (n, frames) of one channel."""
    lanes = np.zeros((a.shape[1], LANES), np.float32)
    row = np.empty((a.shape[1], LANES), np.float32)
    # For each lane: the cell above and to the left of the sweep, then the last cell of each of its rows.
    edge = np.empty((ROWS + 1) * LANES, np.float32)
    for start in range(0, len(a), LANES):
        used = min(LANES, len(a) - start)
        columns = 0
        for lane in range(used):
            columns = max(columns, lengths[start + lane])
            for j in range(a.shape[1]):
                lanes[j, lane] = a[start + lane, j]
        for series in range(start + used):
            row[:] = FAR
            i = 0
            while i < lengths[series]:
                edge[:] = FAR
                if i == 0:
                    edge[:LANES] = 0
                x0 = a[series, i]
                if i + ROWS > lengths[series]:
                    for j in range(columns):
                        for k in range(LANES):
                            y, up = lanes[j, k], row[j, k]
                            cost = (x0 - y) * (x0 - y) + min(min(edge[k], edge[LANES + k]), up)
                            edge[k], edge[LANES + k], row[j, k] = up, cost, cost
                    i += 1
                    continue
                x1, x2, x3 = a[series, i + 1], a[series, i + 2], a[series, i + 3]
                for j in range(columns):
                    for k in range(LANES):
                        y, up = lanes[j, k], row[j, k]
                        left0, left1 = edge[LANES + k], edge[2 * LANES + k]
                        left2, left3 = edge[3 * LANES + k], edge[4 * LANES + k]
                        cost0 = (x0 - y) * (x0 - y) + min(min(edge[k], left0), up)
                        cost1 = (x1 - y) * (x1 - y) + min(min(left0, left1), cost0)
                        cost2 = (x2 - y) * (x2 - y) + min(min(left1, left2), cost1)
                        cost3 = (x3 - y) * (x3 - y) + min(min(left2, left3), cost2)
                        edge[k], edge[LANES + k], edge[2 * LANES + k] = up, cost0, cost1
                        edge[3 * LANES + k], edge[4 * LANES + k], row[j, k] = cost2, cost3, cost3
                i += ROWS
            for lane in range(used):
                out[series, start + lane] = np.sqrt(row[lengths[start + lane] - 1, lane])
                out[start + lane, series] = out[series, start + lane]
