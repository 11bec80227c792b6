"""Tiles, variables, and other views of a buffer."""

from __future__ import annotations

from typing import Any

from tile.tracing.buffers import Buffer, Space, Variable
from tile.tracing.builder import current
from tile.tracing.conversion import as_static
from tile.tracing.diagnostics import refusal
from tile.tracing.dtypes import DType
from tile.tracing.encodings import Packed, define_buffer
from tile.tracing.loans import Loans
from tile.tracing.shapes import as_shape, dynamic_sizes, format_shape

_SPACES: dict[str, Space] = {
    "shared": "shared",
    "shared.dyn": "shared",
    "local.fragment": "fragment",
    "local": "local",
}


def _allocate(shape: object, dtype: object, scope: str) -> Buffer:
    current().require_kernel("an allocation")
    if scope not in _SPACES:
        raise refusal(f"the scope {scope!r} is not supported; there are {', '.join(_SPACES)}")
    sizes = as_shape(shape)
    if _SPACES[scope] == "shared" and dynamic_sizes(sizes):
        return Buffer(sizes, DType(dtype), "shared").define("tile.alloc_dynamic")
    sizes = tuple(as_static(size, "the shape of a tile") for size in sizes)
    if 0 in sizes:
        raise refusal(f"a tile cannot be empty, but its shape is {format_shape(sizes)}")
    return define_buffer(sizes, DType(dtype), _SPACES[scope], lambda new: new.define("tile.alloc"))


def alloc_shared(shape: object, dtype: object, scope: str = "shared.dyn") -> Buffer:
    """An uninitialised tile that the threads of a block share. Its shape may be dynamic."""
    return _allocate(shape, dtype, scope)


def alloc_fragment(shape: object, dtype: object, scope: str = "local.fragment") -> Buffer:
    """An uninitialised tile of the block, spread over its threads' registers."""
    return _allocate(shape, dtype, scope)


def alloc_local(shape: object, dtype: object, scope: str = "local") -> Buffer:
    """An uninitialised array of which each thread has its own."""
    return _allocate(shape, dtype, scope)


def alloc_var(dtype: object, init: object = None, scope: str = "local.var") -> Any:
    """A variable of each thread, which starts at `init` or zero. `=` and `+=` store to it."""
    if isinstance(init, str):
        # An older spelling has the scope in second place.
        return alloc_var(dtype, scope=init)
    if scope not in ("local.var", "local"):
        raise refusal(f"a variable of the scope {scope!r} is not supported; use T.alloc_shared")
    variable = Variable(_allocate((), dtype, "local"))
    variable.store(0 if init is None else init)
    current().state(Loans).places[variable.buffer] = None
    return variable


def view(src: Buffer, shape: object = None, dtype: object = None, strides: object = None) -> Buffer:
    """The same contiguous storage under another shape or dtype, of the same size in all."""
    if strides is not None:
        raise refusal("a view with strides of its own is not supported")
    if not isinstance(src, Buffer):
        raise refusal(f"expects a whole buffer, but got {src!r}")
    if not src.is_contiguous:
        raise refusal(f"cannot view {src!r}, which has strides of its own")
    src.home.check_open(src.name)
    sizes = src.shape if shape is None else as_shape(shape)
    stored = src.encoding.stored if isinstance(src.encoding, Packed) else src
    if stored.encoding:
        raise refusal(f"cannot view {src!r}, which {stored.encoding.description}")

    def define(result: Buffer) -> Buffer:
        result.storage = src.storage
        return result.define(f"tile.view {stored.ssa}", stored.type)

    return define_buffer(sizes, DType(dtype or src.dtype), src.space, define)


def reshape(src: Buffer, shape: object) -> Buffer:
    """The same elements under another shape."""
    return view(src, shape)
