"""Functions of floats. Each keeps the type of a float argument, and takes an integer as float32."""

from __future__ import annotations

import builtins
import contextlib
import math
from collections.abc import Callable
from typing import Any

from tile.language.naming import also_takes, named
from tile.tracing.arithmetic import absolute, binary, float_function
from tile.tracing.conversion import as_expr, as_python, cast, unify
from tile.tracing.diagnostics import refusal
from tile.tracing.dtypes import FLOAT32
from tile.tracing.expr import Const, Expr, Op
from tile.tracing.vectors import lanewise

# Beyond this, a power by repeated squaring is less accurate than the library's.
_LARGEST_MULTIPLIED_POWER = 16


def _function(
    name: str, summary: str, fold: Callable[[float], float] | None = None
) -> Callable[[object], Expr]:
    """`fold` computes it for a constant, so that sizes can be derived with it."""

    @named(name, summary)
    def apply(x: object) -> Expr:
        result = float_function(f"math.{name}", x)
        if fold and isinstance(operand := result.parts[0], Const):
            with contextlib.suppress(ValueError, OverflowError):
                return Const(fold(operand.value), result.dtype)
        return result

    return apply


def _rounding(
    name: str, summary: str, fold: Callable[[float], float] | None, operation: str = ""
) -> Callable[[object], Any]:
    on_floats = _function(
        operation or name, summary, fold and (lambda x: math.copysign(fold(x), x))
    )

    @named(name, f"{summary} An integer stays as it is.")
    def apply(x: object) -> Any:
        return on_floats(x) if as_expr(x).dtype.is_float else as_python(as_expr(x))

    return apply


exp = _function("exp", "e to the power x.")
exp2 = _function("exp2", "2 to the power x.", lambda x: 2.0**x)
expm1 = _function("expm1", "exp(x) - 1, accurate near zero.")
log = _function("log", "The natural logarithm.")
log2 = _function("log2", "The logarithm to base 2.", math.log2)
log10 = _function("log10", "The logarithm to base 10.")
log1p = _function("log1p", "log(1 + x), accurate near zero.")
sqrt = _function("sqrt", "The square root.", math.sqrt)
rsqrt = _function("rsqrt", "1 / sqrt(x).")
erf = _function("erf", "The error function.")
sin = _function("sin", "The sine.")
cos = _function("cos", "The cosine.")
tan = _function("tan", "The tangent.")
asin = _function("asin", "The inverse sine.")
acos = _function("acos", "The inverse cosine.")
atan = _function("atan", "The inverse tangent.")
sinh = _function("sinh", "The hyperbolic sine.")
cosh = _function("cosh", "The hyperbolic cosine.")
tanh = _function("tanh", "The hyperbolic tangent.")
asinh = _function("asinh", "The inverse hyperbolic sine.")
acosh = _function("acosh", "The inverse hyperbolic cosine.")
atanh = _function("atanh", "The inverse hyperbolic tangent.")

floor = _rounding("floor", "Rounds down.", math.floor)
ceil = _rounding("ceil", "Rounds up.", math.ceil)
trunc = _rounding("trunc", "Rounds toward zero.", math.trunc)
nearbyint = _rounding(
    "nearbyint", "Rounds to nearest, and a tie to even.", builtins.round, "roundeven"
)

_ROUNDINGS = {"ties-to-even": nearbyint, "ties-away-from-zero": _rounding("round", "", None)}


def round(x: object, rounding_mode: str = "ties-to-even") -> Any:
    """Rounds to the nearest integer. The other mode is "ties-away-from-zero"."""
    if rounding_mode not in _ROUNDINGS:
        raise refusal(f"rounding_mode must be one of {', '.join(_ROUNDINGS)}")
    return _ROUNDINGS[rounding_mode](x)


@also_takes(x1="y", x2="x")
def atan2(y: object, x: object) -> Expr:
    """The angle of the point (x, y)."""
    return float_function("math.atan2", y, x)


@also_takes(x1="x", x2="y")
def copysign(x: object, y: object) -> Expr:
    """The magnitude of x with the sign of y."""
    return float_function("math.copysign", x, y)


@also_takes(x="a", y="b", z="c")
def fma(a: object, b: object, c: object) -> Expr:
    """a * b + c, rounded once."""
    return _fuse(a, b, c)


@lanewise
def _fuse(*values: object) -> Expr:
    result = float_function("math.fma", *values)
    if result.dtype != "bfloat16":
        return result
    # Narrow floats are computed in float64, whose sum can lose a tiny term that decides a tie.
    name = "tile.ieee fma rn"
    return Op(result.dtype, name, result.parts, f"{name} {{0}}, {{1}}, {{2}} : {result.dtype.mlir}")


def _in_float32(compute: Callable[[Expr], Expr], x: object) -> Expr:
    """Computes a formula in at least float32, so that a narrow result is rounded only once."""
    value = as_expr(x)
    result = compute(value if value.dtype == "float64" else cast(value, FLOAT32))
    return cast(result, value.dtype) if value.dtype.is_float else result


def sigmoid(x: object) -> Expr:
    """1 / (1 + exp(-x))."""
    return _in_float32(lambda value: 1 / (1 + exp(-value)), x)


def exp10(x: object) -> Expr:
    """10 to the power x."""
    return _in_float32(lambda value: pow(10, value), x)


def fmod(x: object, y: object) -> Expr:
    """The remainder of x / y, with the sign of x."""
    return binary("truncmod", x, y)


def pow(x: object, y: object) -> Any:
    """x to the power y. With a constant integer y that is not negative, x keeps its type."""
    base, exponent = as_expr(x), as_python(as_expr(y))
    if not isinstance(exponent, int) or exponent < 0:
        return float_function("math.powf", x, y)
    if not base.dtype.is_float:
        return as_python(_multiply_out(base, exponent))
    if exponent > _LARGEST_MULTIPLIED_POWER:
        return float_function("math.powf", x, y)
    return _in_float32(lambda value: _multiply_out(value, exponent), base)


def _multiply_out(base: Expr, exponent: int) -> Expr:
    if exponent <= 1:
        return base if exponent else Const(1, base.dtype)
    root = _multiply_out(base, exponent // 2)
    return root * root * base if exponent % 2 else root * root


def isnan(x: object) -> Any:
    """Whether x is a NaN."""
    value = as_expr(x)
    return as_python(value != value)


def isinf(x: object) -> Any:
    """Whether x is an infinity."""
    return as_python(_magnitude(x) == math.inf)


def isfinite(x: object) -> Any:
    """Whether x is neither an infinity nor a NaN."""
    return as_python(_magnitude(x) < math.inf)


def _magnitude(x: object) -> Expr:
    return absolute(unify(x, 0.0)[0])
