"""Recognises a store to a reducer as an update, which iterations may make without a race."""

from __future__ import annotations

from tile.tracing.arithmetic import binary
from tile.tracing.expr import Expr


def find_contribution(element: Expr, combiner: str, value: Expr, depth: int = 8) -> Expr | None:
    """For `acc[i] = acc[i] + x`, the `x`."""
    if depth == 0 or value.kind not in (combiner, "sub" if combiner == "add" else combiner):
        return None
    left, right = value.parts
    pairs = [(left, -right)] if value.kind == "sub" else [(left, right), (right, left)]
    for old, new in pairs:
        is_widened = old.kind in ("arith.extf", "resize")
        if (old.parts[0] if is_widened else old).digest == element.digest:
            return new
        if (inner := find_contribution(element, combiner, old, depth - 1)) is not None:
            return binary(combiner, inner, new)
    return None
