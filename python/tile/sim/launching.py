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
from tile.sim.library import (
    CLUSTER_SIZE,
    MAX_DYNAMIC_SHARED_BYTES,
    LaunchAttribute,
    LaunchConfig,
    find_device,
    library,
    primary_context,
)
from tile.sim.memory import Buffer, on_device
from tile.sim.session import Report, last_report, reporting
from tile.sim.tensor_maps import TensorMap

Argument = NDArray[Any] | np.generic | TensorMap | None

_POINTER_BYTES = 8


def launch(
    ptx: str | bytes,
    entry: str,
    grid: int | Sequence[int],
    block: int | Sequence[int],
    args: Sequence[Argument],
    shared_bytes: int = 0,
    cluster: int | Sequence[int] | None = None,
) -> Report:
    """Runs `entry` and returns its report. A failed check raises TileError.

    In `args`, a NumPy array is a global buffer and is updated in place, a NumPy scalar is passed
    by value, and None is a null pointer. `shared_bytes` is the size of dynamic shared memory.
    A `tensor_map` is passed by value, or put in global memory if its parameter is a pointer.
    `cluster` is the size of a cluster in blocks. The device is the one that `.target` names.
    """
    config = LaunchConfig()
    config.grid[:], config.block[:] = _dimensions("grid", grid), _dimensions("block", block)
    config.shared_bytes = _count("shared_bytes", shared_bytes)
    if cluster is not None:
        attribute = LaunchAttribute(CLUSTER_SIZE, tuple(_dimensions("cluster", cluster)))
        config.attributes, config.attribute_count = ctypes.pointer(attribute), 1
    with reporting(), _loaded(ptx, entry) as function:
        sizes = _parameter_sizes(function)
        with _encoded(args, sizes) as values:
            _check_parameters(entry, values, sizes)
            library().cuFuncSetAttribute(function, MAX_DYNAMIC_SHARED_BYTES, config.shared_bytes)
            pointers = (ctypes.c_void_p * len(values))(*(value.ctypes.data for value in values))
            if 0 not in config.grid:
                library().cuLaunchKernelEx(config, function, pointers, None)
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
def _encoded(args: Sequence[Argument], sizes: list[int]) -> Iterator[list[NDArray[Any]]]:
    """Gives each parameter's value as an array."""
    buffers = []
    for index, given in enumerate(args):
        arg = given.array if isinstance(given, TensorMap) else given
        if not isinstance(arg, np.ndarray | np.generic | None):
            raise TileError(
                f"argument {index} must be a NumPy array, a NumPy scalar such as np.int32(1) or "
                f"None, not {type(arg).__name__}"
            )
        if arg is not None and (arg.dtype.hasobject or not arg.dtype.isnative):
            raise TileError(f"argument {index} has dtype {arg.dtype}, which a GPU cannot read")
        if isinstance(arg, np.ndarray):
            buffers.append(Buffer.of(f"argument {index}", arg))

    with on_device(buffers) as addresses, ExitStack() as loans:
        remaining = iter(addresses)
        values: list[NDArray[Any]] = []
        for index, given in enumerate(args):
            if isinstance(given, np.generic):
                values.append(np.array(given))
            elif not isinstance(given, TensorMap):
                values.append(np.array(0 if given is None else next(remaining), np.uint64))
            elif sizes[index : index + 1] != [_POINTER_BYTES]:
                values.append(given.encode(next(remaining)))
            else:
                encoded = given.encode(next(remaining)).copy()
                held = Buffer.of(f"the tensor map of argument {index}", encoded)
                values.append(np.array(loans.enter_context(on_device([held])), np.uint64))
        yield values


def _parameter_sizes(function: ctypes.c_void_p) -> list[int]:
    sizes = (library().TileSimParameterBytes(function, index) for index in itertools.count())
    return list(itertools.takewhile(bool, sizes))


def _check_parameters(entry: str, values: list[NDArray[Any]], sizes: list[int]) -> None:
    """The driver trusts its caller, and would read past a value that is missing or too small."""
    if len(values) != len(sizes):
        raise TileError(f"{entry} takes {len(sizes)} arguments, but {len(values)} were given")
    for index, (value, size) in enumerate(zip(values, sizes, strict=True)):
        if value.nbytes != size:
            raise TileError(f"argument {index} of {entry} must be {size} bytes, not {value.nbytes}")
