"""libTileSim's C interface, as include/Tile/Sim declares it."""

import ctypes
import functools
import re
from ctypes import POINTER, c_bool, c_char_p, c_int, c_uint, c_uint8, c_uint64, c_void_p
from pathlib import Path
from typing import Any

from tile import _core
from tile.errors import TileError

MAX_DYNAMIC_SHARED_BYTES = 8
CLUSTER_SIZE = 4


class Options(ctypes.Structure):
    _fields_ = (
        ("races", c_int),
        ("uninitialized", c_int),
        ("instruction_budget", c_uint64),
        ("multiprocessors", c_uint),
    )


class LaunchAttribute(ctypes.Structure):
    _fields_ = (("option", c_uint64), ("value", c_uint * 16))


class LaunchConfig(ctypes.Structure):
    _fields_ = (
        ("grid", c_uint * 3),
        ("block", c_uint * 3),
        ("shared_bytes", c_uint),
        ("stream", c_void_p),
        ("attributes", POINTER(LaunchAttribute)),
        ("attribute_count", c_uint),
    )


class Traffic(ctypes.Structure):
    _fields_ = (
        ("ptx_line", c_uint),
        ("is_shared", c_bool),
        ("bytes", c_uint),
        ("count", c_uint64),
        ("ideal", c_uint64),
        ("step", ctypes.c_int64),
        ("offset", ctypes.c_int64),
        ("range", c_char_p),
    )


class Activity(ctypes.Structure):
    _fields_ = (
        ("ptx_line", c_uint),
        ("cause_line", c_uint),
        ("active_lanes", c_uint64),
        ("idle_lanes", c_uint64),
        ("idle_warp_lanes", ctypes.c_double),
        ("threads", c_uint * 32),
    )


Counts = c_uint64 * 10

_DRIVER_FUNCTIONS: dict[str, list[Any]] = {
    "cuInit": [c_uint],
    "cuDevicePrimaryCtxRetain": [POINTER(c_void_p), c_int],
    "cuCtxPushCurrent_v2": [c_void_p],
    "cuCtxPopCurrent_v2": [POINTER(c_void_p)],
    "cuModuleLoadDataEx": [POINTER(c_void_p), c_char_p, c_uint, c_void_p, c_void_p],
    "cuModuleUnload": [c_void_p],
    "cuModuleGetFunction": [POINTER(c_void_p), c_void_p, c_char_p],
    "cuFuncSetAttribute": [c_void_p, c_int, c_int],
    "cuLaunchKernel": [c_void_p, *[c_uint] * 7, c_void_p, POINTER(c_void_p), c_void_p],
    "cuLaunchKernelEx": [POINTER(LaunchConfig), c_void_p, POINTER(c_void_p), c_void_p],
    "cuTensorMapEncodeTiled": [c_void_p, c_int, c_uint, *[c_void_p] * 5, *[c_int] * 4],
}

_OTHER_FUNCTIONS: dict[str, tuple[Any, list[Any]]] = {
    "TileSimFindDevice": (c_int, [ctypes.c_uint16]),
    "TileSimRegister": (c_uint64, [c_void_p, c_uint64, c_uint8, c_bool, c_char_p]),
    "TileSimUnregister": (None, [c_uint64]),
    "TileSimLendHostMemory": (None, [c_bool]),
    "TileSimGetOptions": (None, [POINTER(Options)]),
    "TileSimSetOptions": (None, [POINTER(Options)]),
    "TileSimParameterBytes": (c_uint64, [c_void_p, c_uint64]),
    "TileSimTakeReport": (None, [Counts]),
    "TileSimTakeWarning": (c_char_p, []),
    "TileSimBeginProfile": (None, [c_uint64]),
    "TileSimLimitActivity": (None, [c_char_p, c_uint]),
    "TileSimEndProfile": (c_uint64, [POINTER(POINTER(Traffic))]),
    "TileSimGetActivity": (c_uint64, [POINTER(POINTER(Activity))]),
    "TileSimLastError": (c_char_p, []),
}


def library_path() -> Path:
    return _core.runtime_library().with_name("libTileSim.so")


def last_error() -> TileError:
    return TileError(library().TileSimLastError().decode(errors="replace"))


def _check(result: Any, *_: Any) -> Any:
    if result != 0:
        raise last_error()


@functools.cache
def library() -> ctypes.CDLL:
    """The library. Its driver functions raise TileError when they fail."""
    loaded = ctypes.CDLL(str(library_path()))
    for name, parameters in _DRIVER_FUNCTIONS.items():
        function = getattr(loaded, name)
        function.argtypes, function.errcheck = parameters, _check
    for name, (result, parameters) in _OTHER_FUNCTIONS.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes = result, parameters
    return loaded


def find_device(arch: str) -> int:
    """The ordinal of the simulated card that runs `arch`, such as sm_90a."""
    return int(library().TileSimFindDevice(int(re.sub(r"\D", "", arch) or 0)))


@functools.cache
def primary_context(device: int = 0) -> c_void_p:
    context = c_void_p()
    library().cuInit(0)
    library().cuDevicePrimaryCtxRetain(context, device)
    return context
