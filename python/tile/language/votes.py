"""Combining a value from each thread of a warp or a block, and giving all of them the result."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from tile.language.collectives import clear
from tile.language.scalars import index_to_coordinates
from tile.language.storage import alloc_shared, alloc_var
from tile.language.threads import ALL_LANES, get_lane_idx, shfl_xor, sync_threads, warp_reduce_bitor
from tile.tracing import control
from tile.tracing.arithmetic import select
from tile.tracing.buffers import Element
from tile.tracing.builder import current
from tile.tracing.conversion import as_expr, as_static, cast
from tile.tracing.diagnostics import refusal
from tile.tracing.dtypes import BOOL, INT32, UINT32, UINT64, sum_type
from tile.tracing.expr import Expr


def ballot_sync(predicate: object, mask: object = ALL_LANES) -> Expr:
    """A bit for each lane of the warp in which `predicate` holds. All 32 must take part."""
    if as_static(cast(mask, UINT32), "mask") != ALL_LANES:
        raise refusal("a vote among only some lanes of a warp is not supported")
    bit = cast(cast(predicate, BOOL), UINT32) << cast(get_lane_idx(), UINT32)
    return cast(warp_reduce_bitor(bit), UINT64)


def any_sync(predicate: object, mask: object = ALL_LANES) -> Expr:
    """1 if `predicate` holds in any lane of the warp, and 0 otherwise."""
    return cast(ballot_sync(predicate, mask) != 0, INT32)


def all_sync(predicate: object, mask: object = ALL_LANES) -> Expr:
    """1 if `predicate` holds in every lane of the warp, and 0 otherwise."""
    return 1 - any_sync(~cast(predicate, BOOL), mask)


def syncthreads_count(predicate: object) -> Expr:
    """Waits for the block's threads, and counts those in which `predicate` holds."""
    builder = current()
    holds = builder.evaluate(cast(predicate, BOOL))
    votes = alloc_shared((1,), INT32)
    clear(votes)
    with control.when(holds):
        votes[0].update("add", 1)
    sync_threads()
    return builder.evaluate(votes[0])


def syncthreads_or(predicate: object) -> Expr:
    """Waits for the block's threads, and gives 1 if `predicate` holds in any."""
    return cast(syncthreads_count(predicate) != 0, INT32)


def syncthreads_and(predicate: object) -> Expr:
    """Waits for the block's threads, and gives 1 if `predicate` holds in all."""
    return 1 - syncthreads_or(~cast(predicate, BOOL))


ballot = ballot_sync


# TVM's spelling of a reduction over threads, which early TileLang kernels use.


class comm_reducer(NamedTuple):
    """A commutative function of two values, and in a list the value that it ignores."""

    combiner: Callable[[Any, Any], Any]
    identity: Sequence[object]


@contextlib.contextmanager
def attr(node: object, attr_key: str, value: object = None) -> Iterator[None]:
    """`with T.attr(T.comm_reducer(...), "reduce_scope", ...)`, around `T.tvm_thread_allreduce`."""
    if attr_key != "reduce_scope" or not isinstance(node, comm_reducer):
        raise refusal(f"T.attr is not supported for {attr_key!r}")
    state = current().require_kernel("T.attr").state
    outer, state["reducer"] = state.get("reducer"), node
    yield
    state["reducer"] = outer


def evaluate(value: object) -> None:
    """Makes a statement of an expression, whose effects Python has just had."""


def tvm_thread_allreduce(
    count: object, value: object, condition: object, result: object, *indices: Any, dtype: str = ""
) -> None:
    """Combines `value` over the threads that differ only in `indices`, into each one's `result`."""
    builder = current()
    kernel = builder.require_kernel("T.tvm_thread_allreduce")
    reducer = kernel.state.get("reducer")
    dims = [dim for dim in range(3) if any(as_expr(i).kind == f"thread {dim}" for i in indices)]
    if reducer is None or as_static(count, "count") != 1 or not isinstance(result, Element):
        raise refusal("T.tvm_thread_allreduce takes one value and one result, inside T.attr")
    if len(dims) != len(indices):
        raise refusal("T.tvm_thread_allreduce reduces over the indices of threads")

    wide = sum_type(result.dtype)
    own = builder.evaluate(cast(select(condition, value, reducer.identity[0]), wide))
    extents = kernel.thread_extents
    total = alloc_var(wide, own)
    if dims == [0] and extents[0] in (2, 4, 8, 16, 32) and math.prod(extents) % 32 == 0:
        for level in range(extents[0].bit_length() - 1):
            total.store(reducer.combiner(total, shfl_xor(total, 1 << level)))
    else:
        place = [kernel.thread_index(dim) for dim in range(3)]
        values = alloc_shared(extents[::-1], wide)
        values[place[::-1]] = own
        total.store(reducer.identity[0])
        shape = [extents[dim] for dim in dims]
        for other in control.Serial(math.prod(shape)):
            for dim, index in zip(dims, index_to_coordinates(other, shape), strict=True):
                place[dim] = index
            total.store(reducer.combiner(total, values[place[::-1]]))
    result.store(total)
