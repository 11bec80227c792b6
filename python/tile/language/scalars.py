"""Casts, choices and integer arithmetic. On Python ints they give Python ints."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

from tile.language.naming import also_takes, named
from tile.language.storage import view
from tile.tracing import arithmetic, control, conversion
from tile.tracing.arithmetic import binary
from tile.tracing.buffers import Buffer, Region
from tile.tracing.conversion import as_expr, as_python
from tile.tracing.diagnostics import refusal
from tile.tracing.dtypes import BOOL, INT32, DType
from tile.tracing.expr import Const, Expr, Op


def cast(
    value: object, dtype: object, round: str = "", sat: bool = True, rbits: object = None
) -> Expr:
    """Converts to `dtype`. Floats round to nearest even, or truncate and saturate in integers."""
    if round not in ("", "rn") or rbits is not None:
        raise refusal(f"the rounding mode {round!r} is not supported")
    return conversion.cast(value.load() if isinstance(value, Region) else value, DType(dtype))


def Cast(dtype: object, value: object) -> Expr:
    """`T.cast`, with the dtype first."""
    return cast(value, dtype)


def reinterpret(value: Any, dtype: Any) -> Any:
    """The same bits as another dtype of that size. The two arguments may come in either order."""
    if isinstance(value, str):
        value, dtype = dtype, value
    if isinstance(dtype, str) and dtype == "handle":
        # An address stays one. A constant is TVM's null pointer, which only `T.attr` takes.
        return value if isinstance(value, Expr) and not isinstance(value, Const) else None
    if isinstance(value, Buffer):
        return view(value, dtype=dtype)
    return conversion.bitcast(value.load() if isinstance(value, Region) else value, DType(dtype))


def infinity(dtype: object) -> Expr:
    """Positive infinity, or the greatest value of a float type that has none."""
    real = DType(dtype)
    if not real.is_float:
        raise refusal(f"{real} has no infinity; use T.max_value")
    return Const(math.inf, real) if real == "float8_e5m2" else cast(math.inf, real)


def max_value(dtype: object) -> Expr:
    """The greatest finite value of a dtype."""
    return cast(DType(dtype).limits[1], dtype)


def min_value(dtype: object) -> Expr:
    """The least finite value of a dtype."""
    return cast(DType(dtype).limits[0], dtype)


@also_takes(condition="cond", true_value="t", false_value="f")
def if_then_else(cond: object, t: object, f: object) -> Any:
    """`t if cond else f`. Only the chosen arm is evaluated."""
    control.check_arms(cond, t, f)
    return as_python(arithmetic.select(cond, t, f))


def And(*conditions: object) -> Any:
    """Whether all of the conditions hold."""
    return _join("and", conditions, True)


def Or(*conditions: object) -> Any:
    """Whether any of the conditions holds."""
    return _join("or", conditions, False)


def _join(kind: str, conditions: tuple[object, ...], identity: bool) -> Any:
    join = functools.partial(arithmetic.logical, kind)
    return as_python(functools.reduce(join, conditions, as_expr(identity)))


def Not(condition: object) -> Any:
    """Whether the condition fails."""
    return as_python(~cast(condition, BOOL))


def _operator(name: str, kind: str, summary: str) -> Callable[[object, object], Any]:
    @also_takes(x="a", y="b")
    @named(name, summary)
    def apply(a: object, b: object) -> Any:
        return _like(binary(kind, a, b), a, b)

    return apply


def _like(result: Expr, *operands: object) -> Any:
    """Keeps a computation on Python ints in Python, whatever their size."""
    if isinstance(result, Const) and all(isinstance(operand, int) for operand in operands):
        return result.value
    return as_python(result)


floordiv = _operator("floordiv", "floordiv", "`a // b`, which rounds down.")
floormod = _operator("floormod", "mod", "`a % b`, which has the sign of `b`.")
truncdiv = _operator("truncdiv", "truncdiv", "The quotient as in C, rounded toward zero.")
truncmod = _operator("truncmod", "truncmod", "The remainder as in C, which has the sign of `a`.")
min = _operator("min", "min", "The lesser of two values. A NaN is ignored.")
max = _operator("max", "max", "The greater of two values. A NaN is ignored.")
bitwise_and = _operator("bitwise_and", "and", "`a & b`.")
bitwise_or = _operator("bitwise_or", "or", "`a | b`.")
bitwise_xor = _operator("bitwise_xor", "xor", "`a ^ b`.")
shift_left = _operator("shift_left", "shl", "`a << b`.")
shift_right = _operator("shift_right", "shr", "`a >> b`, which keeps the sign of a signed `a`.")


def bitwise_not(x: object) -> Any:
    """`~x`."""
    return as_python(~as_expr(x))


@also_takes(lhs="a", rhs="b")
def ceildiv(a: Any, b: Any) -> Any:
    """`(a + b - 1) // b`, without the overflow of that sum."""
    dividend, divisor, _ = conversion.unify(a, b, 0)
    if divisor.bounds[0] < 0:
        # For a negative divisor, TileLang's formula is the ceiling of (a - 2) / b.
        dividend = arithmetic.select(divisor < 0, dividend - 2, dividend)
    return _like(binary("ceildiv", dividend, divisor), a, b)


def align_up(x: Any, y: Any) -> Any:
    """The least multiple of `y` that is not below `x`."""
    return ceildiv(x, y) * y


def index_to_coordinates(index: Any, shape: Sequence[Any]) -> list[Any]:
    """Splits a row-major offset into one index for each dimension."""
    coordinates: list[Any] = []
    for size in reversed(shape):
        coordinates.insert(0, index % size)
        index = index // size
    return coordinates


@also_takes(dst="x", min_val="lo", max_val="hi")
def clamp(x: object, lo: object, hi: object) -> Any:
    """`T.min(T.max(x, lo), hi)`, except that a NaN in any of the three gives NaN."""
    value, least, greatest = conversion.unify(x, lo, hi)
    if not value.dtype.is_float:
        return min(max(x, lo), hi)
    if all(isinstance(part, Const) and not math.isnan(part) for part in (value, least, greatest)):
        return min(max(value, least), greatest)
    raised = arithmetic.float_function("arith.maximumf", value, least)
    return arithmetic.float_function("arith.minimumf", raised, greatest)


def abs(x: object) -> Any:
    """The magnitude."""
    return as_python(arithmetic.absolute(as_expr(x)))


def _count_bits(name: str, x: object) -> Expr:
    value = as_expr(x)
    if value.dtype.is_float or value.dtype.is_sub_byte:
        raise refusal(f"expects an integer, but got {value.dtype}")
    return Op(value.dtype, name, [value], f"{name} {{0}} : {value.dtype.mlir}")


def popcount(x: object) -> Expr:
    """The number of bits that are set."""
    return _count_bits("math.ctpop", x)


def clz(x: object) -> Expr:
    """The number of leading zero bits."""
    return cast(_count_bits("math.ctlz", x), INT32)
