"""Recognises a store to a reducer as an update, which iterations may make without a race."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from tile.tracing.arithmetic import binary
from tile.tracing.conversion import cast
from tile.tracing.dtypes import FLOAT32, DType
from tile.tracing.expr import Expr, Op
from tile.tracing.provenance import subexpressions

if TYPE_CHECKING:
    from tile.tracing.buffers import Element

_CONVERSIONS = ("arith.extf", "arith.truncf", "resize")
_EXTREMES = ("min", "max")


def _keeps(dtype: DType, element: DType, combiner: str) -> bool:
    """Whether combining in `dtype` treats the values of `element` as their own type does."""
    if combiner in _EXTREMES and not dtype.is_float:
        return all(map(dtype.holds, element.limits))
    return dtype.bits >= element.bits


def _unconverted(value: Expr, element: DType, combiner: str) -> Expr | None:
    """What `value` is a conversion of, unless an element would not survive the way."""
    while _keeps(value.dtype, element, combiner):
        if value.kind not in _CONVERSIONS:
            return value
        value = value.parts[0]
    return None


def find_contribution(element: Element, combiner: str, value: Expr, depth: int = 8) -> Expr | None:
    """For `acc[i] = acc[i] + x`, the `x`."""
    dtype = element.dtype
    update = _unconverted(value, dtype, combiner)
    kinds = (combiner, "sub") if combiner == "add" else (combiner,)
    if depth == 0 or update is None or update.kind not in kinds:
        return None
    left, right = update.parts
    pairs = [(left, -right)] if update.kind == "sub" else [(left, right), (right, left)]
    for old, new in pairs:
        if combiner in _EXTREMES and not dtype.is_float and new.dtype != dtype:
            # What loses to every element must still lose once it is cast.
            new = cast(binary(combiner, new, dtype.limits[combiner == "min"]), dtype)
        source = _unconverted(old, dtype, combiner)
        if source is not None and element.is_read_by(source):
            return new
        if (inner := find_contribution(element, combiner, old, depth - 1)) is not None:
            return binary(combiner, inner, new)
    return None


def as_term(value: object, dtype: DType) -> Expr:
    """A contribution as `dtype`, by a rounding that a sum in float32 may leave out."""
    term = cast(value, dtype)
    if term is value or term.kind != "arith.truncf" or term.parts[0].dtype != FLOAT32:
        return term
    template = f"arith.truncf {{0}} fastmath<contract> : f32 to {dtype.mlir}"
    return Op(dtype, "term", term.parts, template)


def is_shared(indices: Sequence[Expr], point: Sequence[Expr]) -> bool:
    """Whether iterations that differ in some coordinate of `point` surely have these indices."""
    seen = {expr.digest for expr in subexpressions(indices)}
    is_known = not any(index.is_data or index.is_per_thread for index in indices)
    return is_known and any(index.bounds[1] > 0 and index.digest not in seen for index in point)
