"""Builds a compilation's machine code, and turns machine code into something to call.

The modules for `c` and for GPUs are imported on demand, because they would slow every start.
"""

from collections.abc import Callable
from typing import Any

from tile import _core
from tile.binary import Binary
from tile.errors import TileError
from tile.runtime.tensors import find_allocator
from tile.target import Target

Call = Callable[[tuple[Any, ...]], Any]
"""Takes a program's inputs and returns its outputs."""


def describe_outside_compiler(target: Target) -> str:
    """The tool, other than Tile, that has a part in the code for `target`, and its version."""
    if target.is_gpu:
        from tile.runtime import cuda

        return cuda.describe_compiler(target)
    if target.kind == "c":
        from tile.runtime import cc

        return cc.describe_compiler()
    return "none"


def generate(compilation: _core.Compilation, target: Target) -> tuple[str, bytes]:
    """The device code and host code of a `Binary`."""
    if target.is_gpu:
        from tile.runtime import cuda

        return cuda.generate(compilation, target), compilation.object()
    if target.kind == "c":
        from tile.runtime import cc

        source = compilation.whole_source(False)
        return "", cc.build_library(source, target.cpu, compilation.features())
    return "", compilation.object()


def adapt(binary: Binary, target: Target) -> Call:
    """Loads `binary` into this process."""
    if target.is_gpu:
        from tile.runtime import cuda

        return cuda.adapt(binary, target)
    if missing := sorted(set(binary.features).difference(_core.host_features())):
        raise TileError(
            f"code for cpu '{target.cpu}' cannot run here, because this machine lacks "
            + ", ".join(missing)
        )
    code: _core.LoadedObject | _core.Library
    if target.kind == "c":
        from tile.runtime import cc

        code = cc.load_library(binary.host_code)
    else:
        code = _core.LoadedObject(binary.host_code)
    return _core.Entry(binary.signature, code, find_allocator, on_host=True).call
