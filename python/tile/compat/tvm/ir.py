"""The base of TVM's expressions, as that of the language's own."""

from tile import transform
from tile.tracing.expr import Expr as PrimExpr

__all__ = ["PrimExpr", "transform"]
