"""Fragments that the iterations of `T.Parallel` contribute to."""

from __future__ import annotations

from tile.language.collectives import copy
from tile.language.collectives.reductions import COMBINERS
from tile.language.storage import alloc_fragment
from tile.tracing.buffers import Buffer, Element, as_region
from tile.tracing.builder import current
from tile.tracing.conversion import cast
from tile.tracing.diagnostics import refusal
from tile.tracing.dtypes import FLOAT32, DType
from tile.tracing.expr import Expr, Op
from tile.tracing.windows import window


def alloc_reducer(
    shape: object, dtype: object, op: str = "sum", replication: str | None = None
) -> Buffer:
    """An uninitialised fragment on which `acc[i] += x` or `acc[i] = T.max(acc[i], x)` is safe."""
    if op not in COMBINERS:
        raise refusal(f"op must be one of {', '.join(COMBINERS)}, but is {op!r}")
    reducer = alloc_fragment(shape, dtype)
    current().emit(f"tile.reducer {COMBINERS[op]} {reducer.use()} : {reducer.type}")
    return reducer


def reducer_init(reducer: object, init: object = None) -> None:
    """Starts a reduction from `init`, or from the value that changes nothing."""
    builder, region = current(), as_region(reducer, "a reducer")
    dims = None if region.is_whole else region.long_dims or None
    dest = window(region, [] if isinstance(reducer, Element) else dims)
    start = "" if init is None else f", {builder.evaluate(cast(init, region.dtype)).ssa}"
    builder.emit(f"tile.reducer_init {dest.ssa}{start} : {dest.type}")


def _as_term(value: object, dtype: DType) -> Expr:
    """`value` as `dtype`, by a rounding that a sum in float32 may leave out."""
    term = cast(value, dtype)
    if term is value or term.kind != "arith.truncf" or term.parts[0].dtype != FLOAT32:
        return term
    template = f"arith.truncf {{0}} fastmath<contract> : f32 to {dtype.mlir}"
    return Op(dtype, "term", term.parts, template)


def reducer_update(target: object, value: object) -> None:
    """Contributes `value` to one element: `T.reducer_update(acc[i], x)`."""
    if not isinstance(target, Element):
        raise refusal(f"expects one element of a reducer, but got {target!r}")
    builder = current()
    target.check_usable()
    operands = builder.evaluate_all([_as_term(value, target.dtype), *target.indices])
    template = f"tile.reducer_update {{0}}, {target.place(1)} : {target.buffer.type}"
    builder.emit(template.format(*(operand.ssa for operand in operands)))


def finalize_reducer(
    reducer: object, dst: object = None, batch: int = 1, annotations: object = None
) -> None:
    """Ends a reduction, and copies its result to `dst` if there is one."""
    buffer = as_region(reducer, "a reducer").buffer
    current().emit(f"tile.reducer_finalize {buffer.use()} : {buffer.type}")
    if dst is not None:
        copy(reducer, dst)
