"""TileLang's older and other spellings of what the rest of the language has."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from tile.language import loops, maths, program, scalars, threads, votes
from tile.language.collectives.copies import fill
from tile.language.composites import im2col
from tile.language.storage import alloc_shared, alloc_var
from tile.tracing import buffers, control
from tile.tracing.arithmetic import select
from tile.tracing.builder import current
from tile.tracing.conversion import as_expr, as_static, cast
from tile.tracing.diagnostics import refusal
from tile.tracing.dtypes import UINT32, sum_type
from tile.tracing.expr import Expr, Symbol

# On a macro's parameter, the kinds of buffer only document.
Buffer = FragmentBuffer = LocalBuffer = SharedBuffer = program.Tensor
PrimExpr, Var = Expr, Symbol
handle, match_buffer, symbolic = program.ptr, program.make_tensor, program.dynamic

Serial, Unroll, Vectorized = loops.serial, loops.unroll, loops.vectorized
parallel, break_loop = loops.Parallel, loops.loop_break

Select, cdiv, fabs = scalars.if_then_else, scalars.ceildiv, scalars.abs
Min, Max, FloorDiv, FloorMod = scalars.min, scalars.max, scalars.floordiv, scalars.floormod
# CUDA's quicker and less exact functions, for which the exact ones will do.
__exp, __exp10 = maths.exp, maths.exp10
__log, __log2, __log10 = maths.log, maths.log2, maths.log10
__sin, __cos, __tan = maths.sin, maths.cos, maths.tan


def fast_rcp(x: object) -> Expr:
    """1 / x, which only fast maths makes approximate."""
    value = as_expr(x)
    return cast(1, value.dtype) / value if value.dtype.is_float else 1.0 / value


c2d_im2col = im2col
ballot_sync = votes.ballot
get_warp_idx_sync = threads.get_warp_idx


def alloc_buffer(shape: object, dtype: object = "float32", scope: str = "global") -> buffers.Buffer:
    """An older spelling of the other allocations, chosen by `scope`."""
    return (
        program.alloc_global(shape, dtype)
        if scope == "global"
        else alloc_shared(shape, dtype, scope)
    )


def thread_binding(
    start: object, stop: object = None, thread: object = None, *, annotations: object = None
) -> Expr:
    """An older spelling of a thread's index: `T.thread_binding(0, 128, "threadIdx.x")`."""
    if isinstance(stop, str):
        stop, thread = None, stop
    names = ["threadIdx.x", "threadIdx.y", "threadIdx.z"]
    if thread not in names:
        raise refusal(f"binding a loop to {thread!r} is not supported; use T.Kernel's indices")
    dim = names.index(str(thread))
    limits = (0, start) if stop is None else (start, stop)
    if [as_static(limit, "a bound") for limit in limits] != [0, threads.get_thread_extent(dim)]:
        raise refusal(f"{thread} runs from 0 to {threads.get_thread_extent(dim)} in this kernel")
    return threads.get_thread_binding(dim)


# TVM's spelling of a reduction over threads, which early TileLang kernels use.


class comm_reducer(NamedTuple):
    """A commutative function of two values, and in a list the value that it ignores."""

    combiner: Callable[[Any, Any], Any]
    identity: Sequence[object]


@contextlib.contextmanager
def attr(node: object, attr_key: str, value: object = None) -> Iterator[None]:
    """`with T.attr(T.comm_reducer(...), "reduce_scope", ...)`, around `T.tvm_thread_allreduce`.

    "async_scope" lets the copies inside it complete later. They complete at once.
    """
    if attr_key == "async_scope":
        yield
        return
    if attr_key != "reduce_scope" or not isinstance(node, comm_reducer):
        raise refusal(f"T.attr is not supported for {attr_key!r}")
    state = current().require_kernel("T.attr").state
    outer, state["reducer"] = state.get("reducer"), node
    yield
    state["reducer"] = outer


def While(condition: object) -> object:
    """`with T.While(condition):` is another spelling of `while condition:`."""
    return condition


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
    if reducer is None or as_static(count, "count") != 1 or not isinstance(result, buffers.Element):
        raise refusal("T.tvm_thread_allreduce takes one value and one result, inside T.attr")
    if len(dims) != len(indices):
        raise refusal("T.tvm_thread_allreduce reduces over the indices of threads")

    wide = sum_type(result.dtype)
    own = builder.evaluate(cast(select(condition, value, reducer.identity[0]), wide))
    extents = kernel.thread_extents
    total = alloc_var(wide, own)
    if dims == [0] and extents[0] in (2, 4, 8, 16, 32) and math.prod(extents) % 32 == 0:
        present = cast(votes.ballot(True), UINT32)
        with control.when(present == threads.ALL_LANES):
            for level in control.Serial(extents[0].bit_length() - 1, unroll=True):
                total.store(reducer.combiner(total, threads.shfl_xor(total, 1 << level)))
        with control.when(present != threads.ALL_LANES):
            total.store(reducer.identity[0])
            first = threads.get_lane_idx() // extents[0] * extents[0]
            for lane in control.Serial(extents[0]):
                sent = threads.shfl_sync(own, first + lane, mask=present)
                with control.when((present >> cast(first + lane, UINT32)) & 1 != 0):
                    total.store(reducer.combiner(total, sent))
    else:
        place = [kernel.thread_index(dim) for dim in range(3)]
        values = alloc_shared(extents[::-1], wide)
        fill(values, reducer.identity[0])
        values[place[::-1]] = own
        total.store(reducer.identity[0])
        shape = [extents[dim] for dim in dims]
        for other in control.Serial(math.prod(shape)):
            for dim, index in zip(dims, scalars.index_to_coordinates(other, shape), strict=True):
                place[dim] = index
            total.store(reducer.combiner(total, values[place[::-1]]))
    result.store(total)
