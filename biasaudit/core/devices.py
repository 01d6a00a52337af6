"""The choice of a torch device, and how torch computes on it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import metadata
from typing import TYPE_CHECKING

from biasaudit.core.errors import InputError, check_choice
from biasaudit.core.parallel import workers
from biasaudit.core.progress import log

if TYPE_CHECKING:
    import torch

DEVICES = ("auto", "cpu", "cuda", "mps")
_warn_once = cache(log.warning)


def pick_device(name: str = "auto") -> "torch.device":
    """The device called `name`. `auto` is CUDA where there is a GPU that torch can run on, else the CPU."""
    import torch

    check_choice("device", name, DEVICES)
    if name in ("auto", "cuda") and torch.cuda.is_available():
        if not (problem := _missing_kernels()):
            return torch.device("cuda")
        if name == "cuda":
            raise InputError(f"{problem} Or pass --device cpu.")
        _warn_once(f"{problem} The CPU is used.")
    if name == "cuda" or (name == "mps" and not torch.backends.mps.is_available()):
        raise InputError(f"This machine has no {name} device that torch can use. Pass --device cpu or auto.")
    return torch.device("cpu" if name == "auto" else name)


def device_type(name: str = "auto") -> str:
    """The type of `pick_device(name)`. Work that the cache holds need not wait for torch to be imported."""
    if name == "cpu" or (name == "auto" and metadata.version("torch").endswith("+cpu")):
        return "cpu"
    return pick_device(name).type


@contextmanager
def true_float32() -> Iterator[None]:
    """Run float32 convolutions in float32. By default cuDNN rounds their inputs to TF32's 10 bits."""
    from torch.backends import cudnn

    before = cudnn.conv.fp32_precision == "tf32"  # type: ignore[attr-defined]
    cudnn.allow_tf32 = False
    try:
        yield
    finally:
        cudnn.allow_tf32 = before


@contextmanager
def cpu_threads(count: int) -> Iterator[None]:
    """Let torch use this many threads for a while."""
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def shared_cores(most_jobs: int) -> Iterator[None]:
    """Let `each` run its jobs in this process, each with its share of torch's threads, in `true_float32`."""
    import joblib
    import torch

    jobs = min(most_jobs, workers(), threads := torch.get_num_threads())
    with joblib.parallel_config("threading", n_jobs=jobs), cpu_threads(threads // jobs), true_float32():
        yield


def _missing_kernels() -> str | None:
    """Why this build of torch cannot run on the GPU, if so. `is_available` asks only the driver.

    Machine code (sm_75) runs on its own generation, from its own revision up. PTX (compute_75) is compiled
    for any later GPU. A ROCm build lists neither.
    """
    import torch

    builds = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))
    gpu = torch.cuda.get_device_capability()
    if not builds or any(
        (int(major), int(minor)) <= gpu and (kind == "compute" or int(major) == gpu[0])
        for kind, major, minor in builds
    ):
        return None
    return (
        f"torch {torch.__version__} has no kernels for this GPU, of compute capability {gpu[0]}.{gpu[1]}. "
        "Install a build that has from pytorch.org; for a V100, that is the one for CUDA 12.6."
    )
