"""A simulated population that resembles real window summaries."""

import numpy as np
from sklearn.covariance import ledoit_wolf

from biasaudit.measures.leakage.panel import speaker_means
from biasaudit.measures.leakage.population import Population


def population_like(features: np.ndarray, speaker: np.ndarray) -> Population:
    """With the intraclass correlations and the (shrunken) correlations of these summaries."""
    order = np.argsort(speaker, kind="stable")
    rows = (features[order] - features.mean(axis=0)) / features.std(axis=0)
    _, owner, counts = np.unique(speaker[order], return_inverse=True, return_counts=True)
    means = speaker_means(rows, owner)
    within = ((rows - means[owner]) ** 2).sum(axis=0) / (len(rows) - len(counts))
    between = np.maximum(means.var(axis=0, ddof=1) - within * np.mean(1 / counts), 0)
    return Population(between / (between + within), ledoit_wolf(rows)[0])
