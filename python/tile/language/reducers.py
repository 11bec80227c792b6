"""Fragments that the iterations of `T.Parallel` contribute to."""

from __future__ import annotations

import math

from tile.language.collectives import copy, fill
from tile.language.collectives.reductions import COMBINERS
from tile.language.storage import alloc_fragment
from tile.tracing.buffers import Buffer, Element, as_region
from tile.tracing.diagnostics import refusal


def alloc_reducer(
    shape: object, dtype: object, op: str = "sum", replication: str | None = None
) -> Buffer:
    """An uninitialised fragment on which `acc[i] += x` or `acc[i] = T.max(acc[i], x)` is safe."""
    if op not in COMBINERS:
        raise refusal(f"op must be one of {', '.join(COMBINERS)}, but is {op!r}")
    reducer = alloc_fragment(shape, dtype)
    if reducer.dtype.is_only_stored:
        raise refusal(
            f"a reducer cannot hold {reducer.dtype}; use a wider one, and copy its result"
        )
    if op.startswith("bit") and reducer.dtype.is_float:
        raise refusal(f"{op} takes only integers, but got {reducer.dtype}")
    reducer.combiner = COMBINERS[op]
    return reducer


def _reducer_of(operand: object) -> Buffer:
    buffer = as_region(operand, "a reducer").buffer
    if not buffer.combiner:
        raise refusal(f"expects a buffer from T.alloc_reducer, but got {buffer!r}")
    return buffer


def reducer_init(reducer: object, init: object = None) -> None:
    """Starts a reduction from `init`, or from the value that changes nothing."""
    buffer = _reducer_of(reducer)
    least, greatest = (-math.inf, math.inf) if buffer.dtype.is_float else buffer.dtype.limits
    identity = {"max": least, "min": greatest, "and": -1}.get(buffer.combiner, 0)
    buffer.was_final = False
    fill(reducer, identity if init is None else init)


def reducer_update(target: object, value: object) -> None:
    """Contributes `value` to one element: `T.reducer_update(acc[i], x)`."""
    if not isinstance(target, Element):
        raise refusal(f"expects one element of a reducer, but got {target!r}")
    _reducer_of(target)
    target.contribute(value)


def finalize_reducer(
    reducer: object, dst: object = None, batch: int = 1, annotations: object = None
) -> None:
    """Ends a reduction, and copies its result to `dst` if there is one."""
    buffer = _reducer_of(reducer)
    buffer.is_final = buffer.was_final = True
    if dst is not None:
        copy(reducer, dst)
