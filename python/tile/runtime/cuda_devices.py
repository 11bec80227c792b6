"""Which GPU and stream a call belongs to, and which architecture suits that GPU."""

import functools
import sys
from typing import Any

from tile import _core
from tile.errors import TileError
from tile.runtime import cuda_nvrtc
from tile.runtime.cuda_driver import GPU, Driver, find_cuda_version
from tile.sim.library import find_device, library_path
from tile.target import CUDA_DEVICE, HOPPER, pretended_arch

_MANAGED_DEVICE = 13
# What sm_90a needs: an NVRTC or a driver that reads PTX 8.4, which has every form of WGMMA.
HOPPER_CUDA = (12, 4)


@functools.cache
def list_gpus() -> list[GPU]:
    """In the driver's order, which torch and CuPy share. With no driver there are none."""
    try:
        return Driver().gpus
    except TileError:
        return []


def _can_build_for_hopper(kind: str) -> bool:
    """Whether what reads the PTX, NVRTC or else the driver, is new enough for that of sm_90a."""
    try:
        version = cuda_nvrtc.find_version() if kind == "cuda" else find_cuda_version()
    except TileError:
        # Such a kernel can still be read.
        return True
    return version is None or version >= HOPPER_CUDA


@functools.cache
def choose_arch(gpu: GPU, kind: str = "cuda") -> str:
    """The GPU's own architecture, or an empty one if it is too old.

    One that the compiler does not know gets the earlier one with the most shared memory that fits.
    """
    known = _core.architectures()
    if gpu.capability == 90 and _can_build_for_hopper(kind):
        return HOPPER
    if gpu.capability in known:
        return f"sm_{gpu.capability}"
    earlier = [(each.shared_limit, n) for n, each in known.items() if n < gpu.capability]
    fitting = [pair for pair in earlier if pair[0] <= gpu.shared_memory_per_block_optin]
    if not earlier:
        return ""
    return f"sm_{(max(fitting) if fitting else min(earlier))[1]}"


def find_gpu(inputs: tuple[Any, ...]) -> GPU | None:
    """The GPU that would run a call with `inputs`, or one that takes the same code."""
    gpus = list_gpus()
    device = find_device_and_stream(inputs)[0] if gpus and are_mixed() else 0
    return gpus[device] if device < len(gpus) else None


def find_arch(inputs: tuple[Any, ...], kind: str = "cuda") -> str:
    """The architecture for a call with `inputs`, or an empty one if no GPU would run it."""
    gpu = find_gpu(inputs)
    return choose_arch(gpu, kind) if gpu else ""


def describe_pretended_gpu() -> GPU:
    """The simulator's card for the architecture that a process without a GPU pretends to have."""
    if not (arch := pretended_arch()):
        return GPU()
    return Driver(library_path()).describe(find_device(arch))


@functools.cache
def are_mixed() -> bool:
    """Whether this machine's GPUs need different code."""
    return len({choose_arch(gpu, "nvvm") for gpu in list_gpus()}) > 1


def find_default_library() -> Any:
    """torch or CuPy, whichever gives a call without tensors its device and stream, or None."""
    torch = sys.modules.get("torch")
    return torch if torch is not None and torch.cuda.is_available() else sys.modules.get("cupy")


def current_device() -> int:
    library = find_default_library()
    if library is None:
        return Driver().current_device() if list_gpus() else 0
    if library.__name__ == "cupy":
        return int(library.cuda.Device().id)
    return int(library.cuda.current_device())


def _find_stream(library: Any, device: int) -> int:
    """The current stream of torch or of CuPy."""
    if library.__name__ == "cupy":
        with library.cuda.Device(device):
            return int(library.cuda.get_current_stream().ptr)
    # What Inductor calls. It makes no Stream object.
    if quick := getattr(library._C, "_cuda_getCurrentRawStream", None):
        return int(quick(device))
    return int(library.cuda.current_stream(device).cuda_stream)


def find_device_and_stream(inputs: tuple[Any, ...]) -> tuple[int, int]:
    """Those of the first tensor on a GPU. The entry refuses tensors that are anywhere else."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    for value in inputs:
        if torch is not None and isinstance(value, torch.Tensor):
            if value.is_cuda:
                device = value.get_device()
                return device, _find_stream(torch, device)
        elif hasattr(value, "__dlpack_device__"):
            kind, device = value.__dlpack_device__()
            if kind not in (CUDA_DEVICE, _MANAGED_DEVICE):
                continue
            if cupy is not None and isinstance(value, cupy.ndarray):
                return device, _find_stream(cupy, device)
            return device, getattr(value, "__cuda_array_interface__", {}).get("stream") or 0
    device, library = current_device(), find_default_library()
    return device, _find_stream(library, device) if library else 0
