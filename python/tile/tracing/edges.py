"""Whether the reads that an atomic depends on lie inside their tensors."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tile.tracing.arithmetic import logical
from tile.tracing.buffers import Element
from tile.tracing.conversion import as_expr
from tile.tracing.expr import Choice, Expr, Value
from tile.tracing.shapes import Size


def is_inside(indices: Sequence[Expr], shape: Sequence[Size]) -> Expr:
    inside = as_expr(True)
    for index, size in zip(indices, shape, strict=True):
        if index.bounds[0] < 0 or index.bounds[1] >= as_expr(size).bounds[0]:
            inside = logical("and", inside, (index >= 0) & (index < size))
    return inside


def _find_reads(roots: Sequence[Expr], *, through_names: bool) -> Iterator[Element]:
    """The tensors' elements that `roots` read whatever their conditions choose."""
    pending, seen = list(roots), set()
    while pending:
        expr = pending.pop()
        if id(expr) in seen:
            continue
        seen.add(id(expr))
        if isinstance(expr, Element):
            if expr.buffer.space == "global":
                yield expr
            pending += expr.indices
        elif isinstance(expr, Value):
            if through_names and expr.kind != "select":
                pending += expr.parts if expr.load is None else [expr.load]
        elif isinstance(expr, Choice) or expr.kind == "select":
            pending.append(expr.parts[0])
        elif not (expr.dtype.is_bool and expr.kind in ("and", "or")):
            pending += expr.parts


def reads_inside(combiner: str, target: Element, operand: object) -> Expr:
    """False where an update of `target` is dropped, since it rests on an element that is not there.

    An operand that is computed from names is kept: a stencil may count on their zeros.
    """
    read = operand if isinstance(operand, Expr) else as_expr(0)
    if isinstance(read, Value) and read.load is not None:
        read = read.load
    # The zero that such a read gives changes no sum.
    is_harmless = combiner in ("add", "or")
    operands = (
        read.indices if is_harmless and isinstance(read, Element) and not read.encoding else [read]
    )
    inside = as_expr(True)
    for element in (
        *_find_reads(target.indices, through_names=True),
        *_find_reads(operands, through_names=False),
    ):
        inside = logical("and", inside, is_inside(element.indices, element.buffer.shape))
    return inside
