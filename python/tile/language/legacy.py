"""TileLang's older and other spellings of what the rest of the language has."""

from __future__ import annotations

from tile.language import loops, maths, program, scalars, threads
from tile.language.composites import im2col
from tile.language.storage import alloc_shared
from tile.tracing import buffers
from tile.tracing.conversion import as_static
from tile.tracing.diagnostics import refusal
from tile.tracing.expr import Expr

# On a macro's parameter, the kinds of buffer only document.
Buffer = FragmentBuffer = LocalBuffer = SharedBuffer = program.Tensor
PrimExpr = Expr
handle, match_buffer, symbolic = program.ptr, program.make_tensor, program.dynamic

Serial, Unroll, Vectorized = loops.serial, loops.unroll, loops.vectorized
parallel, break_loop = loops.Parallel, loops.loop_break

Select, cdiv, fabs = scalars.if_then_else, scalars.ceildiv, scalars.abs
Min, Max, FloorDiv, FloorMod = scalars.min, scalars.max, scalars.floordiv, scalars.floormod
# CUDA's quicker and less exact functions, for which the exact ones will do.
__exp, __exp10 = maths.exp, maths.exp10
__log, __log2, __log10 = maths.log, maths.log2, maths.log10
__sin, __cos, __tan = maths.sin, maths.cos, maths.tan

c2d_im2col = im2col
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
