"""Calls a program of target `cuda` or `nvvm`, on a GPU or on the simulator."""

import ctypes
import functools
import hashlib
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import Any

from tile import _core, cache, env
from tile.binary import Binary
from tile.cache.store import KERNEL, digest
from tile.errors import TileError
from tile.runtime import Call, cuda_nvrtc, cuda_toolkit
from tile.runtime.cuda_driver import Driver, Program
from tile.runtime.tensors import find_allocator
from tile.sim.library import library_path
from tile.sim.memory import Buffer, on_device
from tile.sim.session import reporting
from tile.target import CUDA_DEVICE, Target


def _find_libdevice() -> str:
    try:
        return str(cuda_toolkit.find_libdevice())
    except TileError:
        # Only a kernel that calls maths functions needs it, and the compiler refuses those.
        return ""


@functools.cache
def _hash_file(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def describe_compiler(target: Target) -> str:
    if target.kind == "cuda":
        return cuda_nvrtc.describe()
    libdevice = _find_libdevice()
    return f"libdevice {_hash_file(libdevice)}" if libdevice else "none"


def generate(compilation: _core.Compilation, target: Target) -> str:
    """CUDA source or PTX, which carries the lines of the kernel's author."""
    if target.kind == "cuda":
        return compilation.kernel_source(True)
    return compilation.ptx(_find_libdevice())


def to_ptx(code: str, target: Target) -> str:
    if target.kind == "cuda":
        return cuda_nvrtc.compile_to_ptx(code, target.arch or "sm_80")
    return code


def _run_nvrtc(binary: Binary, product: str, run: Callable[[], bytes]) -> bytes:
    """What NVRTC makes depends on the device, so it is a cache entry of its own."""
    key = digest({"kernel": binary.key, "product": product})
    image = cache.read(KERNEL, key)
    if image is None:
        image = run()
        cache.write(KERNEL, key, f"{binary.signature.name} as {product}", image)
    return image


def adapt(binary: Binary, target: Target) -> Call:
    return (SimulatedCall if env.simulate() else GpuCall)(binary, target)


class SimulatedCall:
    """Lends host tensors to the simulator for the length of each call."""

    def __init__(self, binary: Binary, target: Target) -> None:
        code = _core.LoadedObject(binary.host_code)
        self._entry = _core.Entry(binary.signature, code, find_allocator, on_host=True)
        if target.kind == "cuda":
            ptx = _run_nvrtc(binary, "PTX", lambda: to_ptx(binary.device_code, target).encode())
        else:
            ptx = binary.device_code.encode()
        self._program = Program(Driver(library_path()), ptx)
        self._context = self._program.context()

    def __call__(self, inputs: tuple[Any, ...]) -> Any:
        with reporting(), ExitStack() as loans:

            def lend(tensors: list[tuple[Any, ...]]) -> list[int]:
                buffers = [Buffer.strided(*tensor) for tensor in tensors]
                return loans.enter_context(self.lend(buffers))

            return self._entry.call_on_device(inputs, ctypes.addressof(self._context), lend)

    def lend(self, buffers: list[Buffer]) -> AbstractContextManager[list[int]]:
        return on_device(buffers)


class GpuCall:
    """Runs on the device of the tensors, in the current stream of the library that made them."""

    def __init__(self, binary: Binary, target: Target) -> None:
        self._driver = Driver()
        self._binary, self._target = binary, target
        code = _core.LoadedObject(binary.host_code)
        self._entry = _core.Entry(binary.signature, code, _find_allocator, on_host=False)
        self._programs: dict[int, Program] = {}

    def __call__(self, inputs: tuple[Any, ...]) -> Any:
        device, stream = _find_device_and_stream(inputs)
        context = self.program_for(device).context(device, stream)
        return self._entry.call_on_device(inputs, ctypes.addressof(context))

    def program_for(self, device: int) -> Program:
        if program := self._programs.get(device):
            return program
        code, arch = self._binary.device_code, self._driver.arch(device)
        if self._target.kind == "cuda":
            build = functools.partial(cuda_nvrtc.compile_to_cubin, code, arch)
            image = _run_nvrtc(self._binary, f"a cubin for {arch}", build)
        else:
            image = code.encode()
        return self._programs.setdefault(device, Program(self._driver, image))


def _find_allocator(like: Any, shape: tuple[int, ...], dtype: str) -> Callable[[], Any] | None:
    if like is None and (torch := sys.modules.get("torch")):
        like = torch.empty(0, device="cuda")
    return find_allocator(like, shape, dtype)


def _find_device_and_stream(inputs: tuple[Any, ...]) -> tuple[int, int]:
    """The entry refuses tensors that are anywhere else."""
    torch = sys.modules.get("torch")
    for value in inputs:
        if torch is not None and isinstance(value, torch.Tensor):
            if value.is_cuda:
                return value.device.index, torch.cuda.current_stream(value.device).cuda_stream
        elif hasattr(value, "__dlpack_device__"):
            kind, device = value.__dlpack_device__()
            if kind == CUDA_DEVICE:
                return device, getattr(value, "__cuda_array_interface__", {}).get("stream") or 0
    if torch is not None and torch.cuda.is_available():
        return torch.cuda.current_device(), torch.cuda.current_stream().cuda_stream
    return 0, 0
