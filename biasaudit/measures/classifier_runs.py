"""A run of the classifier: the paper's network, a user's torch module or a scikit-learn estimator."""

import inspect
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import nn

from biasaudit.core.errors import InputError
from biasaudit.core.progress import steps
from biasaudit.measures.frames import features as window_features
from biasaudit.measures.network import PaperNetwork, fit, seeded

FORMS = (
    "Give a scikit-learn estimator, a function of no arguments that returns one, or a function of "
    "(channels, frames, groups) that returns a new torch module."
)


@dataclass(frozen=True, eq=False)
class NetworkRun:
    """A trained torch module."""

    network: nn.Module
    device: torch.device
    losses: list[float]

    def predict(self, crops: list[np.ndarray]) -> np.ndarray:
        """Each window's class, from its crops (n, frames, channels)."""
        with torch.no_grad():
            scores = [self.network(torch.from_numpy(part).to(self.device).transpose(1, 2)) for part in crops]
            return torch.stack(scores).log_softmax(dim=2).mean(dim=0).argmax(dim=1).cpu().numpy()


@dataclass(frozen=True, eq=False)
class EstimatorRun:
    """A fitted scikit-learn estimator."""

    estimator: Any

    def predict(self, crops: list[np.ndarray]) -> np.ndarray:
        """Each window's class, from its crops (n, frames, channels)."""
        return np.asarray(self.estimator.predict(np.mean([_features(part) for part in crops], axis=0)), int)


Run = NetworkRun | EstimatorRun


def train_paper_runs(
    inputs: np.ndarray, classes: np.ndarray, seeds: list[int], device: torch.device
) -> list[NetworkRun]:
    """One new network for each seed. On a CPU each has a thread to itself, which beats sharing them all."""
    if device.type == "mps":  # There, batch norm has wrong gradients when the channels lie last in memory.
        device = torch.device("cpu")
    frames, targets = torch.from_numpy(inputs).to(device), torch.from_numpy(classes).to(device)
    threads = torch.get_num_threads()

    def train(seed: int) -> NetworkRun:
        network = PaperNetwork(inputs.shape[2], inputs.shape[1], int(classes.max()) + 1, seed)
        return NetworkRun(network, device, fit(network, frames, targets, seed + 1).tolist())

    pool = ThreadPoolExecutor(
        threads if device.type == "cpu" else 1, initializer=torch.set_num_threads, initargs=(1,)
    )
    try:
        return list(steps(pool.map(train, seeds), "Runs of the classifier", len(seeds)))
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)


def train_users_runs(
    factory: Any, inputs: np.ndarray, classes: np.ndarray, seeds: list[int], device: torch.device
) -> list[Run]:
    """One new model from the user's `factory` for each seed."""
    runs: list[Run] = []
    shape = (inputs.shape[2], inputs.shape[1], int(classes.max()) + 1)
    try:
        for seed in steps(seeds, "Runs of the classifier", len(seeds)):
            with seeded(seed, device):
                model = _build(factory, shape)
                if isinstance(model, nn.Module):
                    _check_module(model, shape, runs)
                    frames, targets = (torch.from_numpy(each).to(device) for each in (inputs, classes))
                    runs.append(NetworkRun(model, device, fit(model, frames, targets, seed + 1).tolist()))
                else:
                    runs.append(_fit_estimator(model, inputs, classes, seed))
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"The classifier {name_of(factory)} failed with {type(error).__name__}: {error}. {FORMS}"
        ) from error
    return runs


def name_of(factory: Any) -> str:
    """What the report calls the classifier."""
    if factory is None:
        return "the paper's network"
    return str(getattr(factory, "__name__", type(factory).__name__))


def _build(factory: Any, shape: tuple[int, int, int]) -> Any:
    if isinstance(factory, nn.Module):
        raise InputError(f"The classifier is a torch module, but every run needs a new one. {FORMS}")
    if hasattr(factory, "fit") and hasattr(factory, "get_params"):
        return factory() if isinstance(factory, type) else factory
    try:
        inspect.signature(factory).bind(*shape)
    except TypeError:
        return factory()
    return factory(*shape)


def _check_module(network: nn.Module, shape: tuple[int, int, int], runs: list[Run]) -> None:
    channels, frames, groups = shape
    if any(isinstance(run, NetworkRun) and run.network is network for run in runs):
        raise InputError(
            "The classifier's factory returned the same module twice. Build a new one in each call."
        )
    with torch.no_grad():
        given = tuple(network.cpu().eval()(torch.zeros(2, channels, frames)).shape)
    if given != (2, groups):
        raise InputError(
            f"For an input of shape {(2, channels, frames)} the classifier gave {given}. It must give one "
            f"score for each group: {(2, groups)}."
        )


def _fit_estimator(model: Any, inputs: np.ndarray, classes: np.ndarray, seed: int) -> EstimatorRun:
    from sklearn.base import clone, is_regressor

    estimator = clone(model)
    if is_regressor(estimator):
        raise InputError(f"{name_of(model)} predicts numbers, not groups. Give a classifier.")
    estimator.set_params(**{key: seed for key in estimator.get_params() if key.endswith("random_state")})
    estimator.fit(_features(inputs), classes)
    return EstimatorRun(estimator)


def _features(frames: np.ndarray) -> np.ndarray:
    return window_features(frames, np.ones(frames.shape[:2], bool)).reshape(len(frames), -1)
