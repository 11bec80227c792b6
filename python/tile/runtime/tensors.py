"""Allocates a call's outputs in the library that its inputs came from."""

import functools
import math
import sys
from collections.abc import Callable
from typing import Any

from tile.errors import TileError
from tile.target import CPU_DEVICE
from tile.tensors import as_array, duplicate, is_torch, strides_of

__all__ = ["as_array", "cupy_allocator", "duplicate", "find_allocator", "is_torch", "strides_of"]


def cupy_allocator(device: Any, shape: tuple[int, ...], dtype: str) -> Callable[[], Any]:
    import ml_dtypes

    cupy, element = sys.modules["cupy"], getattr(ml_dtypes, dtype, dtype)

    def allocate() -> Any:
        with device:
            try:
                return cupy.empty(shape, element)
            except (TypeError, ValueError) as error:
                raise TileError(f"CuPy cannot allocate an output of {dtype}: {error}") from None

    return allocate


def _torch_allocator(like: Any, shape: tuple[int, ...], dtype: str) -> Callable[[], Any]:
    torch = sys.modules["torch"]
    element = getattr(torch, dtype)
    plain = functools.partial(torch.empty, shape, dtype=element, device=like.device)
    # Inductor's allocators skip the dispatcher, and so take a quarter of the time.
    guards = getattr(getattr(torch._C, "_dynamo", None), "guards", None)
    quick = getattr(guards, f"_empty_strided_{'cpu' if like.is_cpu else 'cuda'}", None)
    if quick is None or len(shape) > 8 or not (like.is_cpu or like.is_cuda):
        return plain
    strides = tuple(max(1, math.prod(shape[dim + 1 :])) for dim in range(len(shape)))
    allocate = functools.partial(quick, shape, strides, element)
    if like.is_cpu:
        return allocate
    # It knows only the current GPU.
    current, device = torch._C._cuda_getDevice, like.get_device()
    return lambda: allocate() if current() == device else plain()


def find_allocator(like: Any, shape: tuple[int, ...], dtype: str) -> Callable[[], Any] | None:
    """What makes uninitialised tensors on the device of `like`; None if NumPy arrays will do."""
    if is_torch(like):
        return _torch_allocator(like, shape, dtype)
    if (cupy := sys.modules.get("cupy")) and isinstance(like, cupy.ndarray):
        return cupy_allocator(like.device, shape, dtype)
    if like is None or like.__dlpack_device__()[0] == CPU_DEVICE:
        return None
    raise TileError(
        f"cannot allocate an output on the device of a {type(like).__name__}; "
        "pass outputs as arguments, or use torch or CuPy"
    )
