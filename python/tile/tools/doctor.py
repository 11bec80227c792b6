"""Tries each target on a small kernel, and says what to install for those that fail."""

import argparse
import ctypes
import os
import platform
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from ctypes import byref, c_size_t, c_uint64, c_void_p
from functools import partial
from importlib import metadata
from typing import Any

import tile
import tile.language as T
from tile import _core, env, runtime
from tile.artifact import CompiledArtifact
from tile.errors import TileError
from tile.request import make_request
from tile.runtime import cuda, cuda_devices, cuda_driver
from tile.runtime.tensors import find_allocator
from tile.target import DEFAULT_ARCH, HOPPER, PLAIN_HOPPER, Target

_LENGTH = 64


def _make_artifact(kind: str, arch: str = "") -> CompiledArtifact:
    # `sin` makes the GPU targets need their maths library.
    @T.prim_func
    def probe(X: T.Tensor((_LENGTH,), "float32")):  # type: ignore[valid-type, no-untyped-def]
        with T.Kernel(1, threads=_LENGTH):
            for i in T.Parallel(_LENGTH):
                X[i] = T.sin(X[i]) + T.cast(i, "float32")

    return CompiledArtifact(make_request(probe), Target(kind, arch).for_this_machine())


def _compile(kind: str) -> str:
    artifact = _make_artifact(kind, DEFAULT_ARCH if Target(kind).is_gpu else "")
    _ = artifact.ptx if artifact.target.is_gpu else artifact.generate()
    if kind == "c":
        from tile.runtime import cc

        return cc.describe_compiler().rpartition(": ")[2]
    if kind == "cuda":
        return runtime.describe_outside_compiler(artifact.target).partition(" (")[0]
    return "LLVM, built in"


def _check_result(values: Any) -> None:
    if values.tolist() != list(range(_LENGTH)):
        raise TileError("the result is wrong, which is a bug in Tile or in its compiler")


def _run(kind: str) -> str:
    import numpy as np

    is_gpu, values = Target(kind).is_gpu, np.zeros(_LENGTH, np.float32)
    artifact = _make_artifact(kind, DEFAULT_ARCH if is_gpu else "")
    call = cuda.SimulatedCall(artifact.generate(), artifact.target) if is_gpu else artifact.adapt()
    call((values,))
    _check_result(values)
    return "with TILE_SIMULATE=1" if is_gpu else f"on {_core.host_cpu()}"


def _run_on_gpu(kind: str, device: int) -> str:
    """Takes its memory from the driver, so that it needs neither torch nor CuPy."""
    import numpy as np

    driver, values = cuda_driver.Driver(), np.zeros(_LENGTH, np.float32)
    gpu = driver.gpus[device]
    artifact = _make_artifact(kind, cuda_devices.choose_arch(gpu, kind) or DEFAULT_ARCH)
    binary = artifact.generate()
    where = cuda.GpuCall(binary, artifact.target).program_for(device).context(device)
    code = _core.LoadedObject(binary.host_code)
    entry = _core.Entry(binary.signature, code, find_allocator, on_host=True)

    context, memory = c_void_p(), c_uint64()
    host, size = c_void_p(values.ctypes.data), c_size_t(values.nbytes)
    with ExitStack() as cleanup:
        driver.call("cuDevicePrimaryCtxRetain", byref(context), device)
        driver.call("cuCtxPushCurrent_v2", context)
        cleanup.callback(driver.call, "cuCtxPopCurrent_v2", byref(c_void_p()))
        driver.call("cuMemAlloc_v2", byref(memory), size)
        driver.call("cuMemcpyHtoD_v2", memory, host, size)
        entry.call_on_device((values,), ctypes.addressof(where), lambda _: [memory.value])
        driver.call("cuMemcpyDtoH_v2", host, memory, size)
        driver.call("cuMemFree_v2", memory)
    _check_result(values)
    found = f"{gpu.name}, as {artifact.target.arch}"
    if artifact.target.arch != PLAIN_HOPPER:
        return found
    tool = "NVRTC" if kind == "cuda" else "a driver"
    major, minor = cuda_devices.HOPPER_CUDA
    return f"{found}; {HOPPER} needs {tool} of CUDA {major}.{minor} or later"


def _find_gpu() -> str:
    try:
        gpus, version = cuda_driver.Driver().gpus, cuda_driver.find_cuda_version() or ()
    except TileError as error:
        reason = str(error).partition("\n")[0]
        raise TileError(f"{reason}; it needs an NVIDIA GPU and its driver") from None
    found = ", ".join(f"device {index} is sm_{gpu.capability}" for index, gpu in enumerate(gpus))
    return f"{found}; the driver is for CUDA {'.'.join(map(str, version))}"


def _find_tool(name: str) -> str:
    from tile.runtime.cuda_sass import find_tool

    return find_tool(name)


def _check_cache() -> str:
    folder = env.cache_folder()
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        raise TileError(f"{folder} cannot be written; set TILE_CACHE_DIR")
    return str(folder)


def _attempt(check: Callable[[], str]) -> tuple[bool, str]:
    try:
        return True, check()
    except TileError as error:
        return False, " ".join(str(error).split("\n"))


def _examine() -> Iterator[tuple[str, bool, str]]:
    for kind in ("llvm", "c", "nvvm", "cuda"):
        compiles, detail = _attempt(partial(_compile, kind))
        yield f"{kind} compiles", compiles, detail
        runs = _attempt(partial(_run, kind)) if compiles else (False, "it must compile first")
        yield f"{kind} {'simulates' if Target(kind).is_gpu else 'runs'}", *runs
    has_gpu, detail = _attempt(_find_gpu)
    yield "a GPU", has_gpu, detail
    gpus = cuda_devices.list_gpus() if has_gpu else []
    # One of each model, because a context is slow to make and may not fit a busy GPU.
    for device in sorted({gpus.index(gpu) for gpu in gpus}):
        for kind in ("nvvm", "cuda"):
            yield f"{kind} runs on GPU {device}", *_attempt(partial(_run_on_gpu, kind, device))
    yield "ptxas, for register counts", *_attempt(partial(_find_tool, "ptxas"))
    yield "nvdisasm, for SASS", *_attempt(partial(_find_tool, "nvdisasm"))
    yield "the disk cache", *_attempt(_check_cache)


def describe_version() -> str:
    """The release, and the hash that tells this build of the compiler from others."""
    release = next((found.version for found in metadata.distributions(name="tile-mlir")), "source")
    return f"Tile {release} (build {_core.build_id()[:12]})"


def cli_main(argv: list[str] | None = None) -> int:
    """Fails only if `llvm`, which needs nothing but Tile, does not run."""
    argparse.ArgumentParser(prog="tile doctor", description=__doc__).parse_args(argv)
    print(f"{describe_version()}, Python {platform.python_version()}, {platform.machine()}")
    print("Reading C and CUDA with `tile compile` needs none of what follows.\n")
    # A cached kernel would hide a compiler that no longer works.
    tile.disable_cache()
    is_healthy = False
    for subject, works, detail in _examine():
        print(f"{'yes' if works else 'no':4}{subject:28}{detail}", flush=True)
        is_healthy |= works and subject == "llvm runs"
    return 0 if is_healthy else 1
