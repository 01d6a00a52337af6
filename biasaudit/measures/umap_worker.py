"""What runs in UMAP's worker process. It changes how numba compiles, which is safe only there."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from biasaudit.core.garbage import collect_rarely
from biasaudit.core.processes import end_with

NEIGHBORS = 15
EPOCHS = 200


def start(owner: int) -> None:
    end_with(owner)
    collect_rarely()
    compile_lazily_and_cache()


def compile_lazily_and_cache() -> None:
    """Make numba compile only the functions that are called, and keep them on disk.

    A signature makes numba compile at import, and most of UMAP's start goes to functions that are never
    called here. The signatures of umap's own scalar functions stay, because they set the type of the result.
    A machine's first layout then takes 8 s of CPU in place of 42 s, on an AMD EPYC with umap-learn 0.6.1.
    """
    import numba

    warnings.simplefilter("ignore")
    njit: Any = numba.njit

    def lazy_njit(*arguments: Any, **options: Any) -> Any:
        def decorate(function: Callable[..., Any]) -> Any:
            scalar = arguments and isinstance(arguments[0], str) and not arguments[0].startswith("void")
            signature = arguments if scalar and function.__module__.startswith("umap") else ()
            return njit(*signature, **(options | {"cache": True}))(function)

        is_bare = arguments and hasattr(arguments[0], "__code__")
        return decorate(arguments[0]) if is_bare else decorate

    numba.njit = lazy_njit


def lay_out(rows: np.ndarray, dimensions: int, seed: int) -> np.ndarray:
    """UMAP of distinct rows, from their exact neighbors."""
    from sklearn.neighbors import NearestNeighbors
    from umap import UMAP

    neighbors = min(NEIGHBORS, len(rows) - 1)
    distances, indices = NearestNeighbors(n_neighbors=neighbors).fit(rows).kneighbors(rows)
    model = UMAP(
        n_neighbors=neighbors,
        n_components=dimensions,
        n_epochs=EPOCHS,
        init="pca",
        random_state=seed,
        n_jobs=1,
        precomputed_knn=(indices.astype(np.int32), distances.astype(np.float32)),
        force_approximation_algorithm=True,
        compatibility_layout=True,
    )
    return np.asarray(model.fit_transform(rows))
