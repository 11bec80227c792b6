"""Calls a program of target `cuda` or `nvvm`, on a GPU or on the simulator."""

import ctypes
import functools
import hashlib
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import Any

from tile import _core, cache, env
from tile.binary import Binary
from tile.cache.store import KERNEL, digest
from tile.errors import TileError
from tile.runtime import Call, cuda_devices, cuda_nvrtc, cuda_toolkit
from tile.runtime.cuda_driver import Driver, Program
from tile.runtime.tensors import cupy_allocator, find_allocator
from tile.sim.library import find_device, library_path
from tile.sim.memory import Buffer, host_memory, on_device
from tile.sim.session import reporting
from tile.target import DEFAULT_ARCH, Target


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
        return cuda_nvrtc.compile_to_ptx(code, target.arch or DEFAULT_ARCH)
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
        self._context = self._program.context(find_device(target.arch or DEFAULT_ARCH))

    def __call__(self, inputs: tuple[Any, ...]) -> Any:
        with reporting(), host_memory(), ExitStack() as loans:

            def lend(tensors: list[tuple[Any, ...]]) -> list[int]:
                buffers = [Buffer.strided(*tensor) for tensor in tensors]
                return loans.enter_context(self.lend(buffers))

            return self._entry.call_on_device(inputs, ctypes.addressof(self._context), lend)

    def lend(self, buffers: list[Buffer]) -> AbstractContextManager[list[int]]:
        return on_device(buffers)


# Never emptied. A CUDA graph holds kernels without telling us, and unloading waits for the GPU,
# which would spoil a capture whenever the garbage collector chose to.
_loaded: dict[tuple[int, bytes], Program] = {}


class GpuCall:
    """Runs on the device of the tensors, in the current stream of the library that made them."""

    def __init__(self, binary: Binary, target: Target) -> None:
        self._driver = Driver()
        self._binary, self._target = binary, target
        code = _core.LoadedObject(binary.host_code)
        self._entry = _core.Entry(binary.signature, code, _find_allocator, on_host=False)
        self._programs: dict[int, Program] = {}

    def __call__(self, inputs: tuple[Any, ...]) -> Any:
        device, stream = cuda_devices.find_device_and_stream(inputs)
        context = self.program_for(device).context(device, stream)
        return self._entry.call_on_device(inputs, ctypes.addressof(context))

    def program_for(self, device: int) -> Program:
        if program := self._programs.get(device):
            return program
        image = self._build_image(device)
        key = self._driver.handle, hashlib.sha256(image).digest()
        program = _loaded.setdefault(key, Program(self._driver, image))
        return self._programs.setdefault(device, program)

    def _build_image(self, device: int) -> bytes:
        own, wanted = self._driver.arch(device), self._target.arch or DEFAULT_ARCH
        where = f"device {device} ({self._driver.gpus[device].name}) is {own}"
        if _capability(own) < _capability(DEFAULT_ARCH):
            raise TileError(f"Tile needs a GPU of {DEFAULT_ARCH} or later, but {where}")
        mismatch = f"{self._binary.signature.name} was compiled for {wanted}, but {where}"
        is_too_old = _capability(own) < _capability(wanted)
        if self._target.kind == "nvvm":
            if is_too_old:
                raise TileError(mismatch)
            return self._binary.device_code.encode()

        cuda_toolkit.check_nvrtc_suits_driver()
        try:
            return self._compile(wanted if wanted == f"{own}a" else own)
        except TileError as error:
            # Source for a later architecture serves until it uses something that is new there.
            raise TileError(f"{mismatch}\n{error}" if is_too_old else str(error)) from None

    def _compile(self, arch: str) -> bytes:
        """Machine code, or else PTX that the driver can finish for a GPU that NVRTC lacks."""
        code, known = self._binary.device_code, cuda_nvrtc.list_capabilities()
        if _capability(arch) not in known:
            arch = f"sm_{max((n for n in known if n < _capability(arch)), default=80)}"
        elif self._driver.takes_cubins:
            build = functools.partial(cuda_nvrtc.compile_to_cubin, code, arch)
            return _run_nvrtc(self._binary, f"a cubin for {arch}", build)
        return _run_nvrtc(
            self._binary, f"PTX for {arch}", lambda: cuda_nvrtc.compile_to_ptx(code, arch).encode()
        )


def _capability(arch: str) -> int:
    return int(arch.removeprefix("sm_").rstrip("a"))


def _find_allocator(like: Any, shape: tuple[int, ...], dtype: str) -> Callable[[], Any] | None:
    if like is None and (library := cuda_devices.find_default_library()):
        if library.__name__ == "cupy":
            return cupy_allocator(library.cuda.Device(), shape, dtype)
        like = library.empty(0, device="cuda")
    return find_allocator(like, shape, dtype)
