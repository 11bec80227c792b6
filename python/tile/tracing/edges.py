"""Whether the reads that an atomic depends on lie inside their tensors."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Sequence

from tile.tracing.arithmetic import logical, select
from tile.tracing.buffers import Element
from tile.tracing.conversion import as_expr
from tile.tracing.expr import Choice, Expr, Value
from tile.tracing.shapes import Size


def _always(condition: Expr) -> bool:
    return condition.bounds == (1, 1)


def _all(conditions: Iterable[Expr]) -> Expr:
    open_ones = {each.digest: each for each in conditions if not _always(each)}
    return functools.reduce(functools.partial(logical, "and"), open_ones.values(), as_expr(True))


def is_inside(indices: Sequence[Expr], shape: Sequence[Size]) -> Expr:
    return _all(
        (index >= 0) & (index < size)
        for index, size in zip(indices, shape, strict=True)
        if index.bounds[0] < 0 or index.bounds[1] >= as_expr(size).bounds[0]
    )


def _inputs(expr: Expr, through_names: bool) -> Sequence[Expr]:
    if isinstance(expr, Element):
        return expr.indices
    if not expr.is_data or (isinstance(expr, Value) and not through_names):
        return ()
    return [expr.origin] if isinstance(expr, Value) and expr.origin is not None else expr.parts


def _combine(expr: Expr, inputs: list[Expr]) -> Expr:
    """Whether `expr` rests only on elements that exist, given the same of its `inputs`."""
    if isinstance(expr, Element) and expr.buffer.space == "global":
        return _all([*inputs, is_inside(expr.indices, expr.buffer.shape)])
    if all(map(_always, inputs[1:])):
        return _all(inputs)
    if isinstance(expr, Choice) or expr.kind == "select":
        return _all([inputs[0], select(expr.parts[0], *inputs[1:])])
    if expr.dtype.is_bool and expr.kind in ("and", "or"):
        decides = expr.parts[0] if expr.kind == "or" else ~expr.parts[0]
        return _all([inputs[0], logical("or", decides, inputs[1])])
    return _all(inputs)


def rests_inside(roots: Sequence[Expr], *, through_names: bool = True) -> Expr:
    """Whether each tensor's element that decides one of `roots` exists."""
    # An explicit stack, because a Python `sum` makes a tree as deep as it is long.
    pending, known = list(roots), dict[int, Expr]()
    while pending:
        inputs = _inputs(pending[-1], through_names)
        if missing := [part for part in inputs if id(part) not in known]:
            pending += missing
        elif id(expr := pending.pop()) not in known:
            known[id(expr)] = _combine(expr, [known[id(part)] for part in inputs])
    return _all(known[id(root)] for root in roots)


def reads_inside(combiner: str, target: Element, operand: object) -> Expr:
    """False where an update of `target` rests on an element that is not there, and is dropped."""
    if not isinstance(operand, Expr):
        return rests_inside(target.indices)
    if combiner not in ("add", "or"):
        return rests_inside([*target.indices, operand])
    # The zero that a read gives changes no sum, and a stencil may count on one that has a name.
    if isinstance(operand, Element) and not operand.encoding:
        return rests_inside([*target.indices, *operand.indices])
    return _all([rests_inside(target.indices), rests_inside([operand], through_names=False)])
