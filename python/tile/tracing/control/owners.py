"""Finds the thread that an author's layouts give each iteration of a parallel loop."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from tile.tracing.arithmetic import binary, compare
from tile.tracing.buffers import Buffer
from tile.tracing.builder import Scope
from tile.tracing.control.launches import Kernel
from tile.tracing.expr import Const, Expr, Symbol, Value
from tile.tracing.layouts import Fragment

_ARITHMETIC = ("add", "sub", "mul", "floordiv", "mod", "and", "or", "xor", "shl", "shr")
_COMPARISONS = ("lt", "le", "gt", "ge", "eq", "ne")

# How far back an index is followed. It bounds the work on `x = x + x`, repeated.
_DEPTH = 12


# A fragment, and the indices of an element that a loop reads or writes.
FragmentUse = tuple[Buffer, Sequence[Expr]]


def share_layout(
    layout: Fragment | None, point: Sequence[Value], uses: Sequence[FragmentUse]
) -> Fragment | None:
    """Gives one layout to a loop and the fragments that it indexes with just its own indices."""
    own = [index.digest for index in point]
    tied = [fragment for fragment, indices in uses if [index.digest for index in indices] == own]
    layout = layout or next((fragment.layout for fragment in tied if fragment.layout), None)
    for fragment in tied:
        if layout and not fragment.layout and fragment.shape == layout.shape:
            fragment.layout = layout
    return layout


def find_holder(point: Sequence[Value], body: Scope, uses: Sequence[FragmentUse]) -> Any:
    """The thread that holds the first element that depends on all of `point`, if a layout says."""
    for fragment, indices in uses:
        if fragment.layout:
            missing = {index.digest for index in point}
            first = [_at_start(index, point, body, missing) for index in indices]
            if not missing and all(index is not None for index in first):
                return fragment.layout.thread_of(first)
    return None


def _at_start(
    index: Expr, point: Sequence[Value], body: Scope, missing: set[int], depth: int = _DEPTH
) -> Expr | None:
    """`index` as it can be computed before `body` runs, with the loops inside at their start."""
    if any(index is coordinate for coordinate in point):
        missing.discard(index.digest)
        return index
    is_outside = isinstance(index, Value) and index.scope.is_open and index.scope is not body
    if is_outside or isinstance(index, Const | Symbol):
        return index
    if index.kind in _ARITHMETIC and depth:
        left, right = (_at_start(part, point, body, missing, depth - 1) for part in index.parts)
        return None if left is None or right is None else binary(index.kind, left, right)
    if isinstance(index, Value) and index.scope.kind == "loop" and index.definition is None:
        return Const(index.bounds[0], index.dtype)
    return None


def first_thread(kernel: Kernel, scopes: Sequence[Scope]) -> int:
    """The first thread that the branches around a loop may let in. Layouts count from it."""
    conditions = [scope.condition for scope in scopes if scope.condition is not None]
    places = itertools.product(*map(range, reversed(kernel.thread_extents)))
    for number, (z, y, x) in enumerate(places):
        thread = {"thread 0": x, "thread 1": y, "thread 2": z}
        outcomes = (_in_thread(condition, thread) for condition in conditions)
        if all(outcome for outcome in outcomes if isinstance(outcome, Const)):
            return number
    return 0


def _in_thread(expr: Expr, thread: Mapping[str, int], depth: int = _DEPTH) -> Expr:
    """`expr`, as a constant if the thread's indices decide it."""
    if expr.kind in thread:
        return Const(thread[expr.kind], expr.dtype)
    if expr.kind not in _ARITHMETIC + _COMPARISONS or not (depth and expr.is_per_thread):
        return expr
    left, right = (_in_thread(part, thread, depth - 1) for part in expr.parts)
    if expr.kind == "and" and (0, 0) in (left.bounds, right.bounds):
        return Const(0, expr.dtype)
    return (binary if expr.kind in _ARITHMETIC else compare)(expr.kind, left, right)
