"""Simulated faces as points, and their motion."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

MOUTH, BROW = np.array([0, -0.055, 0.07]), np.array([0.035, 0.055, 0.06])


def face(count=5023, *, size=1.0, shape=None):
    """The front of an ellipsoid, in metres. `shape` seeds a smooth change of it."""
    height = np.linspace(-0.98, 0.98, count)
    around = (np.arange(count) * 0.618034 % 1 - 0.5) * np.pi
    width = np.sqrt(1 - height**2)
    points = np.stack([0.075 * width * np.sin(around), 0.11 * height, 0.085 * width * np.cos(around)], axis=1)
    if shape is not None:
        points += 0.003 * np.sin(points @ np.random.default_rng(shape).normal(0, 20, (3, 3)))
    return points * size


def nearest(place, count, *, among=5023):
    return np.argsort(np.linalg.norm(face(among) - place, axis=1))[:count]


def patterns(count, rank):
    """(1 + rank, V, 3): a jaw that drops by 1 cm, and smooth movements of all the face by about 1 mm."""
    points, rng = face(count), np.random.default_rng(0)
    jaw = np.clip(1 - np.linalg.norm(points - MOUTH, axis=1) / 0.04, 0, 1)[:, None] * [0, -0.01, 0]
    others = [0.001 * np.sin(points @ rng.normal(0, 40, (3, 3)) + rng.random(3) * 6) for _ in range(rank)]
    return np.array([jaw, *others], np.float32)


def waves(rng, frames, count):
    return 3 * gaussian_filter1d(rng.normal(size=(frames, count)), 3, axis=0)


def moving(rest, moves, rng, frames=100, *, jaw=None, gain=1.0):
    """(frames, V, 3). The jaw follows the given series, and the other patterns move at random."""
    weights = waves(rng, frames, len(moves))
    weights[:, 0] = np.abs(weights[:, 0]) if jaw is None else jaw
    return rest.astype(np.float32) + np.tensordot((gain * weights).astype(np.float32), moves, axes=1)


def turned(frames, angles):
    return (frames @ Rotation.from_rotvec(angles).as_matrix().swapaxes(1, 2)).astype(np.float32)
