"""Compiles CUDA source with NVRTC."""

import ctypes
import functools
from collections.abc import Sequence
from ctypes import byref, c_char_p, c_int, c_size_t, c_void_p
from pathlib import Path

from tile.errors import TileError
from tile.runtime.cuda_toolkit import find_nvrtc

# The source states every rounding, so NVRTC must fuse nothing of its own accord.
_FLAGS = ("-std=c++17", "--fmad=false", "-lineinfo")


@functools.cache
def _load(path: Path) -> ctypes.CDLL:
    try:
        # NVRTC opens this one by name, and a wheel's folder is not on the loader's path.
        for builtins in path.parent.glob("libnvrtc-builtins.so.*"):
            ctypes.CDLL(str(builtins))
        nvrtc = ctypes.CDLL(str(path))
    except OSError as error:
        raise TileError(f"cannot load NVRTC: {error}") from None
    nvrtc.nvrtcGetErrorString.restype = c_char_p
    return nvrtc


def describe() -> str:
    """NVRTC's version and flags. It reports no patch level, so its size stands in for that."""
    library, major, minor = find_nvrtc().library, c_int(), c_int()
    _load(library).nvrtcVersion(byref(major), byref(minor))
    size = library.stat().st_size
    return f"NVRTC {major.value}.{minor.value} ({size} bytes) {' '.join(_FLAGS)}"


def list_capabilities() -> list[int]:
    """Those that NVRTC can compile for, as 89 for sm_89."""
    nvrtc, count = _load(find_nvrtc().library), c_int()
    nvrtc.nvrtcGetNumSupportedArchs(byref(count))
    capabilities = (c_int * count.value)()
    nvrtc.nvrtcGetSupportedArchs(capabilities)
    return list(capabilities)


def _compile(source: str, options: Sequence[str], product: str) -> bytes:
    found = find_nvrtc()
    nvrtc, program = _load(found.library), c_void_p()

    def check(status: int, log: bytes = b"") -> None:
        if status != 0:
            explanation = nvrtc.nvrtcGetErrorString(status) + b"\n" + log.rstrip(b"\0")
            raise TileError(f"NVRTC failed: {explanation.decode(errors='replace').strip()}")

    def fetch(what: str) -> bytes:
        size = c_size_t()
        check(getattr(nvrtc, f"nvrtcGet{what}Size")(program, byref(size)))
        data = ctypes.create_string_buffer(size.value)
        check(getattr(nvrtc, f"nvrtcGet{what}")(program, data))
        return data.raw

    flags = [*_FLAGS, f"-I{found.headers}", *options]
    encoded = (c_char_p * len(flags))(*(flag.encode() for flag in flags))
    check(nvrtc.nvrtcCreateProgram(byref(program), source.encode(), b"kernel.cu", 0, None, None))
    try:
        check(nvrtc.nvrtcCompileProgram(program, len(flags), encoded), fetch("ProgramLog"))
        return fetch(product)
    finally:
        nvrtc.nvrtcDestroyProgram(byref(program))


def compile_to_ptx(source: str, arch: str = "sm_80") -> str:
    """The PTX carries the source's lines, as its `#line` directives give them."""
    virtual = arch.replace("sm_", "compute_")
    return _compile(source, [f"-arch={virtual}"], "PTX").rstrip(b"\0").decode(errors="replace")


def compile_to_cubin(source: str, arch: str) -> bytes:
    """Machine code, which unlike PTX also loads on a driver older than NVRTC by a minor version."""
    return _compile(source, [f"-arch={arch}"], "CUBIN")
