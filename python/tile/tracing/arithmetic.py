"""The operators of the language: their promotion, their folding and the IR that they stand for."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Container
from typing import Any, NamedTuple

from tile.tracing.builder import current
from tile.tracing.conversion import as_expr, as_number, bitcast, cast, unify
from tile.tracing.diagnostics import refusal
from tile.tracing.dtypes import BOOL, FLOAT32, INT32, INT64, UINT8
from tile.tracing.expr import Choice, Const, Expr, Minus, Op, Operators
from tile.tracing.provenance import is_position, is_size, subexpressions
from tile.tracing.vectors import lanewise


class _Operator(NamedTuple):
    spelling: str
    fold: Callable[[Any, Any], float]
    signed: str
    unsigned: str
    floating: str = ""


def _truncdiv(a: Any, b: Any) -> Any:
    return a / b if isinstance(a, float) else abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1)


def _truncmod(a: Any, b: Any) -> Any:
    return math.fmod(a, b) if isinstance(a, float) else a - b * _truncdiv(a, b)


_OPERATORS = {
    "add": _Operator("+", operator.add, "arith.addi", "arith.addi", "arith.addf"),
    "sub": _Operator("-", operator.sub, "arith.subi", "arith.subi", "arith.subf"),
    "mul": _Operator("*", operator.mul, "arith.muli", "arith.muli", "arith.mulf"),
    "truncdiv": _Operator("/", _truncdiv, "arith.divsi", "arith.divui", "arith.divf"),
    "truncmod": _Operator("T.truncmod", _truncmod, "arith.remsi", "arith.remui", "arith.remf"),
    "floordiv": _Operator("//", operator.floordiv, "arith.floordivsi", "arith.divui"),
    "ceildiv": _Operator(
        "T.ceildiv", lambda a, b: -(-a // b), "arith.ceildivsi", "arith.ceildivui"
    ),
    "mod": _Operator("%", operator.mod, "tile.mod", "arith.remui"),
    "and": _Operator("&", operator.and_, "arith.andi", "arith.andi"),
    "or": _Operator("|", operator.or_, "arith.ori", "arith.ori"),
    "xor": _Operator("^", operator.xor, "arith.xori", "arith.xori"),
    "shl": _Operator("<<", lambda a, b: a << min(b, 64), "arith.shli", "arith.shli"),
    "shr": _Operator(">>", operator.rshift, "arith.shrsi", "arith.shrui"),
    "min": _Operator("T.min", min, "arith.minsi", "arith.minui", "arith.minnumf"),
    "max": _Operator("T.max", max, "arith.maxsi", "arith.maxui", "arith.maxnumf"),
}

_DIVISIONS = ("truncdiv", "truncmod", "floordiv", "ceildiv", "mod")
_LOGICAL = ("and", "or", "xor")
_WIDENED = ("add", "sub", "mul")
_DIGITS = ("floordiv", "mod", "truncdiv", "truncmod", "shr")

# How far back `widen` rebuilds an index. It bounds the work on `x = x + x`, repeated.
_WIDENING_DEPTH = 12


@lanewise
def binary(kind: str, left: object, right: object) -> Expr:
    """Applies one of the operators above, or "div" for Python's `/`."""
    if kind == "div":
        if as_expr(left).dtype.is_signed and as_expr(right).dtype.is_signed:
            raise refusal("/ is ambiguous on two signed integers; use //, or cast one to a float")
        kind = "truncdiv"
    if kind in (*_LOGICAL, "shr"):
        left, right = _as_mask(left, right), _as_mask(right, left)
    a, b = unify(left, right)
    dtype = a.dtype
    if dtype.is_only_stored:
        return cast(binary(kind, _computable(a), _computable(b)), dtype)
    if dtype.is_bool and kind not in (*_LOGICAL, "min", "max"):
        return binary(kind, cast(a, INT32), b)

    entry = _OPERATORS[kind]
    name = entry.floating if dtype.is_float else entry.signed if dtype.is_signed else entry.unsigned
    if not name:
        raise refusal(f"{entry.spelling} takes only integers, but got {dtype}")
    folded = _fold(kind, a, b)
    if folded is not None:
        return folded
    return Op(dtype, kind, (a, b), f"{name} {{0}}, {{1}} : {dtype.mlir}")


def _computable(value: Expr) -> Expr:
    """A value whose type is only stored, in one that has arithmetic."""
    return cast(value, FLOAT32 if value.dtype.is_float else INT32)


def _as_mask(value: object, other: object) -> object:
    """In a bitwise operation, a Python int takes the other side's type if it fits."""
    number = as_number(value)
    if type(number) is not int or not isinstance(other, Expr):
        return value
    is_integer = other.dtype.is_signed or other.dtype.is_unsigned
    return Const(number, other.dtype) if is_integer and other.dtype.holds(number) else value


def _fold(kind: str, a: Expr, b: Expr) -> Expr | None:
    x, y = (side.value if isinstance(side, Const) else None for side in (a, b))
    if x is not None and y is not None and math.isfinite(x) and math.isfinite(y):
        is_defined = y != 0 if kind in _DIVISIONS else y >= 0 or kind not in ("shl", "shr")
        if is_defined:
            return Const(_OPERATORS[kind].fold(x, y), a.dtype)
    if a.dtype.is_float:
        return None
    if y == 0 and kind in _DIVISIONS:
        raise refusal("division by zero")
    if (kind, y) in (("add", 0), ("sub", 0), ("mul", 1), ("floordiv", 1), ("ceildiv", 1)):
        return a
    if (kind, x) in (("add", 0), ("mul", 1)):
        return b
    if kind == "mul" and 0 in (x, y) and not (a.is_risky or b.is_risky):
        return Const(0, a.dtype)
    return None


@lanewise
def compare(kind: str, left: object, right: object) -> Expr:
    """Compares by "lt", "le", "gt", "ge", "eq" or "ne". Only "ne" holds for a NaN."""
    a, b = unify(left, right)
    if isinstance(a, Const) and isinstance(b, Const):
        return Const(getattr(operator, kind)(a.value, b.value), BOOL)
    if a.dtype.is_only_stored:
        a, b = _computable(a), _computable(b)
    if a.dtype.is_float:
        test = "arith.cmpf " + ("une" if kind == "ne" else "o" + kind)
    elif a.digest == b.digest:
        return Const(kind in ("le", "ge", "eq"), BOOL)
    else:
        sign = "" if kind in ("eq", "ne") else "s" if a.dtype.is_signed else "u"
        test = f"arith.cmpi {sign}{kind}"
    if a.dtype == INT64:
        x, y = as_expr(left), as_expr(right)
        a = widen(x) if _is_guarded(x, kind, y) else a
        b = widen(y) if _is_guarded(y, kind, x) else b
    return Op(BOOL, kind, (a, b), f"{test}, {{0}}, {{1}} : {a.dtype.mlir}")


def _is_guarded(index: Expr, kind: str, limit: Expr) -> bool:
    """Whether a comparison guards an index that `widen` rebuilds, and so must see that number."""
    if index.dtype != INT32 or index.kind not in _WIDENED or index.is_data:
        return False
    if is_size(index):
        return True
    is_bound = is_size(limit) or (kind not in ("eq", "ne") and is_position(index))
    return is_bound and current().has_long_tensor


def widen(index: Expr, kinds: Container[str] = _WIDENED, depth: int = _WIDENING_DEPTH) -> Expr:
    """An integer as int64, with its int32 sums and products redone so that they do not wrap."""
    if index.dtype == INT32 and index.kind in kinds and depth:
        return binary(index.kind, *(widen(part, kinds, depth - 1) for part in index.parts))
    return cast(index, INT64)


def widen_digit(index: Expr) -> Expr:
    """An index such as `at // n`, redone in 64 bits if `at` is a position that may wrap."""
    parts = subexpressions([index])
    dividends = (part.parts[0] for part in parts if part.kind in _DIGITS and part.dtype == INT32)
    may_wrap = any(at.kind in _WIDENED and at.bounds == INT32.limits for at in dividends)
    return widen(index, _WIDENED + _DIGITS) if may_wrap and is_position(index) else index


@lanewise
def float_function(name: str, *values: object) -> Expr:
    """An operation on floats of one type, such as "math.exp". Integers become float32."""
    parts = unify(*values)
    dtype = parts[0].dtype
    if dtype.is_only_stored or not dtype.is_float:
        result = float_function(name, *(cast(part, FLOAT32) for part in parts))
        return cast(result, dtype) if dtype.is_float else result
    operands = ", ".join(f"{{{position}}}" for position in range(len(parts)))
    return Op(dtype, name, parts, f"{name} {operands} : {dtype.mlir}")


@lanewise
def negate(value: Expr) -> Expr:
    """`-value`."""
    if value.dtype.is_scale:
        return negate(cast(value, FLOAT32))
    if not value.dtype.is_float:
        return Minus(0, value.dtype) - value
    if isinstance(value, Const):
        return Const(-value.value, value.dtype)
    if value.dtype.is_fp8:
        return bitcast(bitcast(value, UINT8) ^ 0x80, value.dtype)
    return float_function("arith.negf", value)


@lanewise
def absolute(value: Expr) -> Expr:
    """The magnitude. That of the least signed integer is itself."""
    if value.dtype.is_scale:
        return value
    if isinstance(value, Const):
        return Const(abs(value.value), value.dtype)
    if value.dtype.is_fp8:
        return bitcast(bitcast(value, UINT8) & 0x7F, value.dtype)
    if value.dtype.is_float:
        return float_function("math.absf", value)
    return binary("max", value, -value) if value.dtype.is_signed else value


@lanewise
def select(condition: object, then: object, otherwise: object) -> Expr:
    """One of two values. An arm that reads memory is evaluated only when it is chosen."""
    test = cast(condition, BOOL)
    a, b = unify(then, otherwise)
    if isinstance(test, Const):
        return a if test.value else b
    if a.reads or b.reads:
        return Choice(test, a, b)
    return Op(a.dtype, "select", (test, a, b), f"arith.select {{0}}, {{1}}, {{2}} : {a.dtype.mlir}")


def logical(kind: str, left: object, right: object) -> Expr:
    """Python's `and` or `or`. The right side is skipped where that could be noticed."""
    a, b = as_expr(left), as_expr(right)
    for side in (a, b):
        if not (side.dtype.is_bool or isinstance(side, Const)):
            raise refusal(f"'{kind}' takes bools, but got {side.dtype}; compare it with 0")
    a, b = cast(a, BOOL), cast(b, BOOL)
    if isinstance(a, Const):
        return b if bool(a) == (kind == "and") else a
    if b.is_risky:
        return select(a, b, False) if kind == "and" else select(a, True, b)
    return binary(kind, a, b)


Expr.operators = Operators(binary, compare, negate, absolute)
