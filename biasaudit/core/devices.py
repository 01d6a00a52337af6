"""The choice of a torch device, and how torch computes on it."""

import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from importlib import metadata
from typing import TYPE_CHECKING, TypeVar

from biasaudit.core.errors import InputError, check_choice
from biasaudit.core.progress import log, steps

if TYPE_CHECKING:
    import torch

Item = TypeVar("Item")
MOST_SIDE_BY_SIDE = 8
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


def one_thread_each(work: Callable[[Item], object], items: Sequence[Item], label: str) -> None:
    """`work(item)` for all items, side by side in place of torch's own threads.

    After a failure or Ctrl-C it waits for the jobs under way, since an exit during one would abort.
    """
    import torch

    pool = ThreadPoolExecutor(min(torch.get_num_threads(), MOST_SIDE_BY_SIDE))
    with cpu_threads(1), true_float32():  # Set here, or the jobs would undo each other's settings.
        try:
            list(steps(pool.map(work, items), label, len(items)))
        finally:
            pool.shutdown(cancel_futures=True)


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
