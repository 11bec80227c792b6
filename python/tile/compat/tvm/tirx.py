"""TVM's scalar expressions, as the language's own."""

from tile.language.externs import call_extern, call_intrin, call_pure_extern
from tile.language.legacy import Max, Min, Select
from tile.language.scalars import Cast, cast, if_then_else, reinterpret
from tile.language.vectors import Broadcast, Ramp, Shuffle
from tile.tracing.buffers import Buffer
from tile.tracing.conversion import as_expr
from tile.tracing.expr import Expr
from tile.tracing.program import PrimFunc

__all__ = [
    "Broadcast",
    "Buffer",
    "Cast",
    "FloatImm",
    "IntImm",
    "Max",
    "Min",
    "PrimExpr",
    "PrimFunc",
    "Ramp",
    "Select",
    "Shuffle",
    "call_extern",
    "call_intrin",
    "call_pure_extern",
    "const",
    "if_then_else",
    "reinterpret",
]

PrimExpr = Expr
FloatImm = IntImm = Cast


def const(value: object, dtype: object = None) -> Expr:
    """A number as a value of `dtype`."""
    return as_expr(value) if dtype is None else cast(value, dtype)
