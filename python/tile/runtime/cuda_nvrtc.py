"""Compiles CUDA source with NVRTC."""

import ctypes
import functools
import re
from collections import Counter
from collections.abc import Sequence
from ctypes import byref, c_char_p, c_int, c_size_t, c_void_p
from pathlib import Path

from tile.errors import TileError
from tile.runtime.cuda_toolkit import find_nvrtc

# The source states every rounding, so NVRTC must fuse nothing of its own accord.
_FLAGS = ("-std=c++17", "--fmad=false", "-lineinfo")
# NVRTC has no standard library. What imported source wants of these is defined already.
_EMPTY_HEADERS = (b"cstdint", b"stdint.h", b"cmath", b"math.h", b"cstdio", b"stdio.h")
_ADDRESS_WRITE = re.compile(rb"^\s*[\w.]+\s+(%rd\d+),", re.MULTILINE)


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


def find_version() -> tuple[int, int]:
    major, minor = c_int(), c_int()
    _load(find_nvrtc().library).nvrtcVersion(byref(major), byref(minor))
    return major.value, minor.value


def describe() -> str:
    """NVRTC's version and flags. It reports no patch level, so its size stands in for that."""
    (major, minor), size = find_version(), find_nvrtc().library.stat().st_size
    return f"NVRTC {major}.{minor} ({size} bytes) {' '.join(_FLAGS)}"


def list_capabilities() -> list[int]:
    """Those that NVRTC can compile for, as 89 for sm_89."""
    nvrtc, count = _load(find_nvrtc().library), c_int()
    nvrtc.nvrtcGetNumSupportedArchs(byref(count))
    capabilities = (c_int * count.value)()
    nvrtc.nvrtcGetSupportedArchs(capabilities)
    return list(capabilities)


def _run(source: str, options: Sequence[str], products: Sequence[str]) -> list[bytes]:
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
    count = len(_EMPTY_HEADERS)
    headers = count, (c_char_p * count)(*[b""] * count), (c_char_p * count)(*_EMPTY_HEADERS)
    check(nvrtc.nvrtcCreateProgram(byref(program), source.encode(), b"kernel.cu", *headers))
    try:
        check(nvrtc.nvrtcCompileProgram(program, len(flags), encoded), fetch("ProgramLog"))
        return [fetch(product) for product in products]
    finally:
        nvrtc.nvrtcDestroyProgram(byref(program))


def reads_unset_register(ptx: bytes) -> bool:
    """Whether straight-line code reads an address register before the only place that sets it."""
    for function in re.split(rb"\.(?:entry|func)\b", ptx):
        writes = Counter(_ADDRESS_WRITE.findall(function))
        for stretch in function.split(b"\n$L__BB"):
            first_seen: dict[bytes, int] = {}
            for mention in re.finditer(rb"%rd\d+", stretch):
                first_seen.setdefault(mention[0], mention.start())
            for write in _ADDRESS_WRITE.finditer(stretch):
                if writes[write[1]] == 1 and first_seen[write[1]] < write.start():
                    return True
    return False


def _compile(source: str, arch: str, product: str) -> bytes:
    """From sm_100 on, NVRTC has another optimiser, which in 13.0 can use a 64-bit register before
    it is set. Such a kernel becomes PTX for sm_90 instead, which the driver finishes."""
    code, ptx = _run(source, [f"-arch={arch}"], [product, "PTX"])
    if int(re.sub(r"\D", "", arch)) >= 100 and reads_unset_register(ptx):
        return _run(source, ["-arch=compute_90"], ["PTX"])[0]
    return code


def compile_to_ptx(source: str, arch: str = "sm_80") -> str:
    """The PTX carries the source's lines, as its `#line` directives give them."""
    virtual = arch.replace("sm_", "compute_")
    return _compile(source, virtual, "PTX").rstrip(b"\0").decode(errors="replace")


def compile_to_cubin(source: str, arch: str) -> bytes:
    """Machine code, which unlike PTX also loads on a driver older than NVRTC by a minor version."""
    return _compile(source, arch, "CUBIN")
