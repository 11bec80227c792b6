"""Explicit per-thread code: indices, barriers and exchanges within a warp."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tile.tracing import control
from tile.tracing.builder import current
from tile.tracing.conversion import as_expr, as_python, as_static, bitcast, cast
from tile.tracing.diagnostics import refusal
from tile.tracing.dtypes import INT32, DType
from tile.tracing.expr import Const, Expr
from tile.tracing.vectors import from_lanes, lanes_of

_WARP = 32
ALL_LANES = 0xFFFFFFFF


def _dimension(dim: object) -> int:
    number = as_static(dim, "dim")
    if not 0 <= number < 3:
        raise refusal(f"dim must be 0, 1 or 2, but is {number}")
    return number


def get_thread_extents() -> list[int]:
    """The number of threads along each of a block's three dimensions."""
    builder = current()
    kernel = builder.require_kernel("a count of threads")
    if not kernel.names_threads:
        builder.counts_unnamed_threads_at = builder.location
    return kernel.thread_extents


def get_thread_extent(dim: int = 0) -> int:
    """The number of threads along one dimension of a block."""
    return get_thread_extents()[_dimension(dim)]


def get_thread_binding(dim: int = 0) -> Expr:
    """This thread's index along one dimension of its block."""
    return current().require_kernel("a thread's index").thread_index(_dimension(dim))


def get_thread_bindings() -> list[Expr]:
    """This thread's index along each of the three dimensions."""
    return [get_thread_binding(dim) for dim in range(3)]


def get_block_bindings() -> list[Expr]:
    """This block's index along each dimension of the grid."""
    return list(current().require_kernel("a block's index").blocks)


def get_block_binding(dim: int = 0) -> Expr:
    """This block's index along one dimension of the grid."""
    return [*get_block_bindings(), as_expr(0), as_expr(0)][_dimension(dim)]


def get_block_extents() -> list[Any]:
    """The number of blocks along each dimension of the grid."""
    return [as_python(extent) for extent in current().require_kernel("a grid's extent").grid]


def get_block_extent(dim: int = 0) -> Any:
    """The number of blocks along one dimension of the grid."""
    return [*get_block_extents(), 1, 1][_dimension(dim)]


def _thread_number() -> Expr:
    return current().require_kernel("a thread's index").thread_number()


def get_lane_idx(warp_size: object = None) -> Expr:
    """This thread's place in its warp."""
    return _thread_number() % (warp_size or _WARP)


def get_warp_idx(warp_size: object = None) -> Expr:
    """The place of this thread's warp in the block."""
    return _thread_number() // (warp_size or _WARP)


def get_warp_group_idx(warp_size: object = None, warps_per_group: object = None) -> Expr:
    """The place in the block of this thread's group of four warps."""
    return get_warp_idx(warp_size) // (warps_per_group or 4)


def sync_grid() -> None:
    """Waits for every block of the grid, and shows each what the others wrote."""
    current().require_kernel("T.sync_grid")
    current().emit("tile.grid_barrier")


def sync_threads(barrier_id: object = None, arrive_count: object = None) -> None:
    """Waits for the block's threads, or for `arrive_count` of them at a numbered barrier."""
    current().require_kernel("T.sync_threads")
    text = "tile.barrier"
    if arrive_count is not None:
        number = as_static(0 if barrier_id is None else barrier_id, "barrier_id")
        text += f" id({number}) threads({as_static(arrive_count, 'arrive_count')})"
    current().emit(text)


def sync_warp(mask: object = None) -> None:
    """Waits for the threads of this warp."""
    current().require_kernel("T.sync_warp")
    current().emit("tile.barrier warp")


def thread_return() -> None:
    """Ends this thread."""
    control.leave("T.thread_return")


def among_lanes(what: str, dtype: DType, parts: Sequence[Expr], template: str) -> Expr:
    """Emits an operation that the lanes of a warp do together. `template` is as in `Op`."""
    current().require_kernel(what)
    return control.if_chosen(lambda: current().perform(dtype, parts, template))


def shuffle(kind: str, value: object, lane: object, width: object, mask: object) -> Expr:
    """The shuffle of any `kind`: "index", "xor", "up" or "down"."""
    sent = as_expr(value)
    if sent.dtype.lanes > 1:
        bits = sent.dtype.bits * sent.dtype.lanes
        words = bitcast(sent, DType(f"uint{min(bits, 32)}").with_lanes(bits // 32))
        moved = [shuffle(kind, word, lane, width, mask) for word in lanes_of(words)]
        return bitcast(from_lanes(moved), sent.dtype)
    template = (
        f"tile.shuffle {kind} {{0}}, {{1}} width({as_static(width, 'width')}) mask({{2}}) "
        f": {sent.dtype.mlir}"
    )
    parts = [sent, cast(lane, INT32), cast(mask, INT32)]
    return among_lanes("a shuffle", sent.dtype, parts, template)


def shfl_sync(value: object, srcLane: object, width: object = None, mask: object = None) -> Expr:
    """`value` in the lane `srcLane` of this group of `width` lanes, which is the warp by default.

    The older order `(mask, value, srcLane, width)` works too, with a constant mask.
    """
    # A constant is the same in every lane, so nobody shuffles one.
    if width is not None and isinstance(as_expr(value), Const):
        mask, value, srcLane, width = value, srcLane, width, mask
    lanes = ALL_LANES if mask is None else mask
    return shuffle("index", value, srcLane, _WARP if width is None else width, lanes)


def shfl_xor(value: object, delta: object, width: int = _WARP, mask: object = ALL_LANES) -> Expr:
    """`value` in the lane whose number is this one's, exclusive-or `delta`."""
    return shuffle("xor", value, delta, width, mask)


def shfl_up(value: object, delta: object, width: int = _WARP, mask: object = ALL_LANES) -> Expr:
    """`value` in the lane `delta` below this one, or in this one if there is none."""
    return shuffle("up", value, delta, width, mask)


def shfl_down(value: object, delta: object, width: int = _WARP, mask: object = ALL_LANES) -> Expr:
    """`value` in the lane `delta` above this one, or in this one if there is none."""
    return shuffle("down", value, delta, width, mask)
