"""Fresh probes for descriptors, as learners for the shared leakage verdict.

All of them whiten their input. A debiaser can shrink the directions that tell the groups apart without
removing them, and a probe that only standardizes each column then misses what is still there.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression

from biasaudit.embeddings.descriptors import Descriptors
from biasaudit.embeddings.mlp import mlp
from biasaudit.measures.leakage.assessment import Assessment, assess
from biasaudit.measures.leakage.learners import Learner
from biasaudit.measures.leakage.probing import Probing
from biasaudit.measures.leakage.sample import Sample

CLIP = 10.0
CALIBRATION_FOLDS = 4

Probe = Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, int], np.ndarray]
"""(training values, classes, weights, identities, test values, seed) -> log-probabilities."""


def assess_descriptors(data: Descriptors, *, margin: float = 0.1, seed: int = 0) -> Assessment:
    """The verdict of the behavior audit, with identities in the place of speakers."""
    probes = {"logistic": logistic, "quadratic": quadratic, "MLP": mlp}
    learners = {name: _learner(probe, data) for name, probe in probes.items()}
    return assess(Sample(data.values, data.identity, learners=learners), data.labels, Probing(margin, seed))


def whiten(train: np.ndarray, test: np.ndarray, identities: int) -> tuple[np.ndarray, np.ndarray]:
    """Both sets, on the training set's principal axes at about unit variance."""
    mean = train.mean(axis=0, dtype=float).astype(np.float32)
    deviation = (train - mean).std(axis=0)
    varies = deviation > 1e-6 * np.abs(mean)
    factor = varies / np.where(varies, deviation, 1)
    train, test = (train - mean) * factor, (test - mean) * factor
    variances, axes = np.linalg.eigh((train.T @ train).astype(float) / len(train))
    variances = variances.clip(min=1e-12)
    # Small variances can be trusted only where identities far outnumber the columns.
    crowding = train.shape[1] / identities
    ridged = variances + max(min(crowding, crowding**4), 1e-6)
    kept = variances / ridged
    axes = (axes / np.sqrt(ridged * (kept @ kept) / kept.sum())).astype(np.float32)
    return (train @ axes).clip(-CLIP, CLIP), (test @ axes).clip(-CLIP, CLIP)


def logistic(
    train: np.ndarray, classes: np.ndarray, weights: np.ndarray, who: np.ndarray, test: np.ndarray, seed: int
) -> np.ndarray:
    model = LogisticRegression(C=0.1, max_iter=1000).fit(train, classes, sample_weight=weights)
    votes = model.decision_function(test).astype(float)
    return np.asarray(log_softmax(np.c_[np.zeros(len(test)), votes] if votes.ndim == 1 else votes, axis=1))


def quadratic(
    train: np.ndarray, classes: np.ndarray, weights: np.ndarray, who: np.ndarray, test: np.ndarray, seed: int
) -> np.ndarray:
    """One Gaussian a group. It reads differences in covariance, which linear erasure leaves.

    A small group's Gaussian fits new identities worse than a large one's, so the scores are calibrated on
    training identities that are held out in turn.
    """
    owner = np.unique(who, return_inverse=True)[1]
    label = np.zeros(owner.max() + 1, int)
    label[owner] = classes
    if np.bincount(label).min() < CALIBRATION_FOLDS:
        return np.asarray(log_softmax(_gaussians(train, classes, weights, test), axis=1))
    order = np.lexsort((np.random.default_rng(seed).random(len(label)), label))
    fold = (np.argsort(order) % CALIBRATION_FOLDS)[owner]
    inner, outer = np.empty((len(train), label.max() + 1)), np.zeros((len(test), label.max() + 1))
    for number in range(CALIBRATION_FOLDS):
        held = fold == number
        votes = _gaussians(train[~held], classes[~held], weights[~held], np.vstack([train[held], test]))
        inner[held] = votes[: held.sum()]
        outer += votes[held.sum() :] / CALIBRATION_FOLDS
    middle, scale = inner.mean(axis=0), inner.std() + 1e-9
    return logistic((inner - middle) / scale, classes, weights, who, (outer - middle) / scale, seed)


def _gaussians(train: np.ndarray, classes: np.ndarray, weights: np.ndarray, test: np.ndarray) -> np.ndarray:
    """Each group's log density at the test rows, less the mean over the groups."""
    votes = []
    for group in range(classes.max() + 1):
        own = classes == group
        shares = (weights[own] / weights[own].sum()).astype(np.float32)
        mean = shares @ train[own]
        spread = (train[own] - mean) * np.sqrt(shares)[:, None]
        root = np.linalg.cholesky(spread.T @ spread + 0.5 * np.eye(len(mean)))
        distance = (test - mean) @ np.linalg.inv(root).T.astype(np.float32)
        votes.append(-np.einsum("ij,ij->i", distance, distance) / 2 - np.log(root.diagonal()).sum())
    return np.asarray((votes - np.mean(votes, axis=0)).T)


def _learner(probe: Probe, data: Descriptors) -> Learner:
    def learn(
        train: np.ndarray, classes: np.ndarray, weights: np.ndarray, test: np.ndarray, seed: int
    ) -> np.ndarray:
        who = data.identity[train]
        seen, unseen = whiten(data.values[train], data.values[test], len(np.unique(who)))
        return probe(seen, classes, weights, who, unseen, seed)

    return learn
