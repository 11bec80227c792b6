"""What a subscript means: which indices count from the end, and what a slice covers.

An index counts from the end if it is negative however long the loops are. So a kernel means the
same at every size, which it would not if `X[r - 1]` wrapped round just when there is one row.
One that the author negates, as in `X[-k]`, does whenever it turns out negative.
"""

from __future__ import annotations

import itertools

from tile.tracing import facts
from tile.tracing.arithmetic import select
from tile.tracing.builder import current
from tile.tracing.conversion import as_expr, as_index, as_size
from tile.tracing.diagnostics import refusal
from tile.tracing.expr import Const, Expr, Load, Minus, Shortfall, Value
from tile.tracing.provenance import subexpressions
from tile.tracing.shapes import Size, is_one

# It bounds the work on an index at the end of a long chain of sums.
_MOST_PARTS = 64


class _Ambiguous(Load):
    """An index that is negative only because a loop is short. Code that never runs may hold one."""

    def __init__(self, index: Expr) -> None:
        super().__init__(index.dtype, "ambiguous", [index], "", current().moment())
        self.reads = self.is_risky = True

    def check_usable(self) -> None:
        if not any(scope.is_dead for scope in current().scopes):
            raise refusal(
                "this index is ambiguous: it is negative only because a loop or the grid is this "
                "short; to count from the end, add the size, and to stay before the start, guard "
                "the access, as in `X[i - 1] if i > 0 else 0`"
            )


def _counts_down(expr: Expr) -> bool:
    """Whether it is like `n - 1 - i`, for a constant that may have come from a size."""
    if expr.kind != "sub" or not isinstance(top := expr.parts[0], Const):
        return False
    return isinstance(top, Shortfall) or (top.value >= 0 and not isinstance(top, Minus))


def _highest(index: Expr) -> float:
    """The most that an index could be if every loop were longer."""
    kernel = current().kernel
    ceilings, terms = dict(kernel.ceilings if kernel else {}), index.terms
    for part in itertools.islice(subexpressions([index]), _MOST_PARTS):
        if _counts_down(part):
            ceilings[part.digest] = facts.ENDLESS
        elif isinstance(part, Value) and part.limit is not None:
            terms = facts.at_last_trip(terms, part, part.limit)
    # In `i - n`, a longer loop moves both.
    if terms.keys() <= {facts.ONE}:
        return terms.get(facts.ONE, 0)
    return facts.open_bounds(index, ceilings)[1]


def _is_from_end(index: Expr) -> bool:
    return index.bounds[0] < 0 and _highest(index) < 0


def _is_negated(index: Expr) -> bool:
    """Whether it is like `-k` or `-1 - k`. `0 - k` is not: that is `t - k` for a first `t`."""
    if index.bounds[0] >= 0 or any(factor > 0 for factor in index.terms.values()):
        return False
    while index.kind in ("add", "sub", "resize") and not _counts_down(index):
        index = index.parts[0]
    return not _counts_down(index)


def _wrap_if_negated(index: Expr, size: Size, extent: Size = 1) -> Expr:
    return select(index <= -extent, index + size, index) if _is_negated(index) else index


def resolve(subscript: object, size: Size, extent: Size = 1) -> Expr:
    """The start of `extent` elements, which count from the end only if all are negative."""
    index, reach = as_index(subscript), max(as_expr(extent).bounds[1], 1)
    if index.bounds[0] < 0 and _highest(index) + reach <= 0:
        return index + size
    if index.bounds[1] + reach <= 0:
        return _Ambiguous(index)
    return _wrap_if_negated(index, size, extent)


def resolve_range(key: object, size: Size) -> tuple[Expr, Size]:
    """The start and extent of a slice, or of one index."""
    if not isinstance(key, slice):
        return resolve(key, size), 1
    if key.step is not None and not is_one(as_size(key.step, "a step")):
        raise refusal("a slice cannot have a step")
    start = as_index(0 if key.start is None else key.start)
    stop = as_index(size if key.stop is None else key.stop)
    starts_from_end, stops_from_end = _is_from_end(start), _is_from_end(stop)
    if starts_from_end:
        start = start + size
        # The first of the windows `X[-4 * (k + 1) : -4 * k]` stops at the end.
        stops_from_end |= not isinstance(stop, Const) and _highest(stop) <= 0
    if stops_from_end:
        stop = stop + size
    extent = facts.constant_difference(stop, start)
    if extent is None:
        start = start if starts_from_end else _wrap_if_negated(start, size)
        stop = stop if stops_from_end else _wrap_if_negated(stop, size)
    elif not starts_from_end:
        start = _wrap_if_negated(start, size, max(extent, 1))
    length = stop - start if extent is None else extent
    # A window that only begins before the start reads zeros there, at any size.
    begins_early = not starts_from_end and start.bounds[1] < 0
    if (not stops_from_end and stop.bounds[1] < 0) or (
        begins_early and (key.stop is None or stop.bounds[1] == 0)
    ):
        return _Ambiguous(start), length if extent is None else max(extent, 0)
    if extent is not None and extent < 0:
        raise refusal("a slice cannot end before it starts")
    return start, length
