"""Launches one entry of any PTX module on the simulator."""

import ctypes
import itertools
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tile.errors import TileError
from tile.sim.library import MAX_DYNAMIC_SHARED_BYTES, find_device, library, primary_context
from tile.sim.memory import Buffer, on_device
from tile.sim.session import Report, last_report, reporting

Argument = NDArray[Any] | np.generic | None


def launch(
    ptx: str | bytes,
    entry: str,
    grid: int | Sequence[int],
    block: int | Sequence[int],
    args: Sequence[Argument],
    shared_bytes: int = 0,
) -> Report:
    """Runs `entry` and returns its report. A failed check raises TileError.

    In `args`, a NumPy array is a global buffer and is updated in place, a NumPy scalar is passed
    by value, and None is a null pointer. `shared_bytes` is the size of dynamic shared memory.
    The device is the one that the module's `.target` names.
    """
    sizes = [*_dimensions("grid", grid), *_dimensions("block", block)]
    shared_bytes = _count("shared_bytes", shared_bytes)
    with reporting(), _loaded(ptx, entry) as function, _encoded(args) as values:
        _check_parameters(function, entry, values)
        library().cuFuncSetAttribute(function, MAX_DYNAMIC_SHARED_BYTES, shared_bytes)
        pointers = (ctypes.c_void_p * len(values))(*(value.ctypes.data for value in values))
        if 0 not in sizes[:3]:
            library().cuLaunchKernel(function, *sizes, shared_bytes, None, pointers, None)
    return last_report()


def _count(name: str, value: object) -> int:
    if not isinstance(value, int | np.integer) or not 0 <= int(value) < 2**32:
        raise TileError(f"{name} takes integers from 0 to 2**32 - 1, not {value!r}")
    return int(value)


def _dimensions(name: str, value: int | Sequence[int]) -> list[int]:
    sizes = list(value) if isinstance(value, Sequence | np.ndarray) else [value]
    if not 1 <= len(sizes) <= 3:
        raise TileError(f"{name} must have one to three dimensions, not {len(sizes)}")
    return [_count(name, size) for size in sizes] + [1] * (3 - len(sizes))


def _read_target(ptx: bytes) -> str:
    """The architecture that `.target` names. The driver refuses a module that names none."""
    for found in re.finditer(rb"(?s)//[^\n]*|/\*.*?\*/|\b((?:sm|compute)_\d{1,4})", ptx):
        if found[1]:
            return found[1].decode()
    return ""


@contextmanager
def _loaded(ptx: str | bytes, entry: str) -> Iterator[ctypes.c_void_p]:
    if not isinstance(ptx, str | bytes) or not isinstance(entry, str):
        raise TileError("ptx must be the text of a module, and entry the name of a kernel in it")
    text = (ptx.encode(errors="replace") if isinstance(ptx, str) else ptx).rstrip(b"\0")
    if b"\0" in text:
        # The driver would take this for the end of the text.
        line = text.count(b"\n", 0, text.index(b"\0")) + 1
        raise TileError(f"PTX line {line}: unexpected byte 0x00")

    driver = library()
    module, function = ctypes.c_void_p(), ctypes.c_void_p()
    with ExitStack() as cleanup:
        driver.cuCtxPushCurrent_v2(primary_context(find_device(_read_target(text))))
        cleanup.callback(driver.cuCtxPopCurrent_v2, None)
        driver.cuModuleLoadDataEx(module, text, 0, None, None)
        cleanup.callback(driver.cuModuleUnload, module)
        driver.cuModuleGetFunction(function, module, entry.encode(errors="replace"))
        yield function


@contextmanager
def _encoded(args: Sequence[Argument]) -> Iterator[list[NDArray[Any]]]:
    """Gives each parameter's value as an array of one element."""
    buffers = []
    for index, arg in enumerate(args):
        if not isinstance(arg, np.ndarray | np.generic | None):
            raise TileError(
                f"argument {index} must be a NumPy array, a NumPy scalar such as np.int32(1) or "
                f"None, not {type(arg).__name__}"
            )
        if arg is not None and (arg.dtype.hasobject or not arg.dtype.isnative):
            raise TileError(f"argument {index} has dtype {arg.dtype}, which a GPU cannot read")
        if isinstance(arg, np.ndarray):
            buffers.append(Buffer.of(f"argument {index}", arg))

    with on_device(buffers) as addresses:
        remaining = iter(addresses)
        yield [
            np.array(arg)
            if isinstance(arg, np.generic)
            else np.array(0 if arg is None else next(remaining), np.uint64)
            for arg in args
        ]


def _check_parameters(function: ctypes.c_void_p, entry: str, values: list[NDArray[Any]]) -> None:
    """The driver trusts its caller, and would read past a value that is missing or too small."""
    all_sizes = (library().TileSimParameterBytes(function, index) for index in itertools.count())
    sizes = list(itertools.takewhile(bool, all_sizes))
    if len(values) != len(sizes):
        raise TileError(f"{entry} takes {len(sizes)} arguments, but {len(values)} were given")
    for index, (value, size) in enumerate(zip(values, sizes, strict=True)):
        if value.nbytes != size:
            raise TileError(f"argument {index} of {entry} must be {size} bytes, not {value.nbytes}")
