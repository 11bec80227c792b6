"""Recognises a store to a reducer as an update, which iterations may make without a race."""

from __future__ import annotations

from collections.abc import Sequence

from tile.tracing.arithmetic import binary
from tile.tracing.expr import Expr

_CONVERSIONS = ("arith.extf", "arith.truncf", "resize")


def _unconverted(value: Expr) -> Expr:
    while value.kind in _CONVERSIONS:
        value = value.parts[0]
    return value


def find_contribution(element: Expr, combiner: str, value: Expr, depth: int = 8) -> Expr | None:
    """For `acc[i] = acc[i] + x`, the `x`."""
    value = _unconverted(value)
    if depth == 0 or value.kind not in (combiner, "sub" if combiner == "add" else combiner):
        return None
    left, right = value.parts
    pairs = [(left, -right)] if value.kind == "sub" else [(left, right), (right, left)]
    for old, new in pairs:
        if _unconverted(old).digest == element.digest:
            return new
        if (inner := find_contribution(element, combiner, old, depth - 1)) is not None:
            return binary(combiner, inner, new)
    return None


def is_shared(indices: Sequence[Expr], point: Sequence[Expr]) -> bool:
    """Whether iterations that differ in some coordinate of `point` surely have these indices."""
    pending, seen = list(indices), set()
    while pending:
        expr = pending.pop()
        if expr.digest not in seen:
            seen.add(expr.digest)
            pending += expr.parts
    is_known = not any(index.is_data or index.is_per_thread for index in indices)
    return is_known and any(index.bounds[1] > 0 and index.digest not in seen for index in point)
