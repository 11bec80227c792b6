"""What an expression is computed from."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from tile.tracing.expr import Const, Expr, Symbol, Value


def subexpressions(roots: Iterable[Expr]) -> Iterator[Expr]:
    """The expressions and all their parts, each once."""
    pending, seen = list(roots), set()
    while pending:
        expr = pending.pop()
        if expr.digest not in seen:
            seen.add(expr.digest)
            pending += expr.parts
            yield expr


def is_size(expr: Expr) -> bool:
    """Whether it comes from dynamic sizes and constants alone."""
    leaves = (part for part in subexpressions([expr]) if not part.parts)
    return not expr.is_data and all(isinstance(leaf, Const | Symbol) for leaf in leaves)


def is_position(expr: Expr) -> bool:
    """Whether it comes from those, and from the indices of blocks, threads and loops."""
    return not expr.is_data and not any(
        isinstance(part, Value) and not part.kind and part.scope.kind == "function"
        for part in subexpressions([expr])
    )
