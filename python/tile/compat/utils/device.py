"""What kernels ask about the GPU, to choose their sizes."""

import os
import sys
from typing import Any

from tile import env, no_gpu
from tile.runtime import cuda_devices
from tile.runtime.cuda_driver import GPU as GPU
from tile.unsupported import placeholders


def _cuda() -> Any:
    """`torch.cuda`, if torch is in use and has a GPU."""
    torch = sys.modules.get("torch")
    return torch.cuda if torch and torch.cuda.is_available() else None


def describe_gpu(device: object = None) -> GPU:
    """A GPU, by default the current one. Without any, kernels are sized for the simulator's."""
    if not _cuda():
        gpus = [] if env.simulate() or no_gpu.is_active else cuda_devices.list_gpus()
        if not gpus:
            return cuda_devices.describe_pretended_gpu()
        return gpus[device if isinstance(device, int) else cuda_devices.current_device()]
    properties = _cuda().get_device_properties(device)
    return GPU(
        **{name: getattr(properties, name) for name in GPU._fields if hasattr(properties, name)}
    )


def get_current_device() -> int | None:
    """The number of torch's current GPU, or None for the CPU."""
    return int(_cuda().current_device()) if _cuda() else None


def get_max_dynamic_shared_memory(device: object = None) -> int:
    """The most shared memory that a block may have, in bytes."""
    return describe_gpu(device).shared_memory_per_block_optin


def device_synchronize(device: object = None) -> None:
    """Waits for the kernels that are running. On the CPU, a call waits for its own."""
    if _cuda():
        _cuda().synchronize(device)


def get_available_cpu_count() -> int:
    return len(os.sched_getaffinity(0))


def _find_constant(name: str) -> Any:
    """TileLang's constants. They are found when asked for, since torch may be imported later."""
    if name in ("IS_CUDA", "IS_MPS", "IS_NPU"):
        return name == "IS_CUDA" and _cuda() is not None
    if name == "Event":
        return _cuda().Event if _cuda() else None
    raise KeyError(name)


__getattr__ = placeholders(__name__, own=_find_constant)
