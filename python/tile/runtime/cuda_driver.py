"""The runtime library's CUDA launch path, as Tile/Runtime/Cuda.h declares it."""

import ctypes
import functools
import weakref
from ctypes import byref, c_char_p, c_int, c_int32, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any, NamedTuple

from tile import _core
from tile.errors import TileError

_LIBRARY = "libcuda.so.1"

# The driver's numbers for the fields of a `GPU`.
_ATTRIBUTES = {
    "major": 75,
    "minor": 76,
    "multi_processor_count": 16,
    "shared_memory_per_block": 8,
    "shared_memory_per_block_optin": 97,
    "shared_memory_per_multiprocessor": 81,
    "max_threads_per_multi_processor": 39,
    "warp_size": 10,
    "L2_cache_size": 38,
}


class GPU(NamedTuple):
    """A GPU, with the names that torch gives its properties. The defaults are the simulator's."""

    name: str = "Tile simulator"
    major: int = 8
    minor: int = 0
    multi_processor_count: int = 108
    shared_memory_per_block: int = 48 * 1024
    shared_memory_per_block_optin: int = 163 * 1024
    shared_memory_per_multiprocessor: int = 164 * 1024
    max_threads_per_multi_processor: int = 2048
    warp_size: int = 32
    L2_cache_size: int = 40 << 20
    total_memory: int = 40 << 30

    @property
    def capability(self) -> int:
        """89 for sm_89."""
        return 10 * self.major + self.minor


class Context(ctypes.Structure):
    """Where a program's kernels run. Host code gets its address as `self`."""

    _fields_ = (("program", c_void_p), ("device", c_int32), ("stream", c_void_p))


@functools.cache
def runtime() -> ctypes.CDLL:
    library = ctypes.CDLL(str(_core.runtime_library()))
    library.TileLastError.restype = c_char_p
    library.TileCudaOpenDriver.restype = c_void_p
    library.TileCudaOpenDriver.argtypes = [c_char_p]
    library.TileCudaCapability.argtypes = [c_void_p, c_int32]
    library.TileCudaCurrentDevice.argtypes = [c_void_p]
    library.TileCudaCreateProgram.restype = c_void_p
    library.TileCudaCreateProgram.argtypes = [c_void_p, c_char_p, c_int64]
    library.TileCudaDestroyProgram.restype = None
    library.TileCudaDestroyProgram.argtypes = [c_void_p]
    return library


def last_error() -> str:
    message: bytes = runtime().TileLastError()
    return message.decode(errors="replace")


@functools.cache
def find_cuda_version() -> tuple[int, int] | None:
    """The newest CUDA that the GPU's driver supports, if there is one. This does not start it."""
    version = c_int()
    try:
        status = ctypes.CDLL(_LIBRARY).cuDriverGetVersion(byref(version))
    except OSError:
        return None
    return (version.value // 1000, version.value % 1000 // 10) if status == 0 else None


class Driver:
    """The GPU's driver, or the one in `library`."""

    def __init__(self, library: Path | None = None) -> None:
        self.handle = runtime().TileCudaOpenDriver(bytes(library) if library else None)
        if not self.handle:
            raise TileError(
                f"{last_error()}\nwith no GPU, set TILE_SIMULATE=1 to use the simulator"
            )
        self._api = ctypes.CDLL(str(library or _LIBRARY))
        # The simulator has no use for machine code.
        self.takes_cubins = not hasattr(self._api, "TileSimLastError")

    def call(self, function: str, *arguments: Any) -> None:
        """Calls a function of the driver API, with arguments as ctypes takes them."""
        if status := getattr(self._api, function)(*arguments):
            name = c_char_p(b"an unknown error")
            self._api.cuGetErrorName(status, byref(name))
            raise TileError(f"{function} failed: {(name.value or b'').decode()} ({status})")

    def _ask(self, function: str, *arguments: int) -> int:
        answer = c_int()
        self.call(function, byref(answer), *arguments)
        return answer.value

    def describe(self, ordinal: int) -> GPU:
        device = self._ask("cuDeviceGet", ordinal)
        name, memory = ctypes.create_string_buffer(256), c_size_t()
        self.call("cuDeviceGetName", name, len(name), device)
        self.call("cuDeviceTotalMem_v2", byref(memory), device)
        fields = {k: self._ask("cuDeviceGetAttribute", v, device) for k, v in _ATTRIBUTES.items()}
        return GPU(name.value.decode(errors="replace"), total_memory=memory.value, **fields)

    @property
    def gpus(self) -> list[GPU]:
        """Asking makes no context on any of them."""
        return [self.describe(ordinal) for ordinal in range(self._ask("cuDeviceGetCount"))]

    def current_device(self) -> int:
        """That of this thread's context, or 0 if it has none."""
        return int(runtime().TileCudaCurrentDevice(self.handle))

    def arch(self, device: int) -> str:
        capability = runtime().TileCudaCapability(self.handle, device)
        if capability < 0:
            raise TileError(last_error())
        return f"sm_{capability}"


class Program:
    """PTX or a cubin, which each device loads when it first runs it.

    It is unloaded with this object, which must therefore outlive any CUDA graph of its kernels.
    """

    def __init__(self, driver: Driver, image: bytes) -> None:
        self._handle = runtime().TileCudaCreateProgram(driver.handle, image, len(image))
        if not self._handle:
            raise TileError(last_error())
        weakref.finalize(self, runtime().TileCudaDestroyProgram, self._handle).atexit = False

    def context(self, device: int = 0, stream: int = 0) -> Context:
        """It is valid while this program lives."""
        return Context(self._handle, device, stream)
