"""Arithmetic and conversions that round in a given direction, alike on every target."""

from __future__ import annotations

from tile.language import maths
from tile.tracing.arithmetic import negate, select
from tile.tracing.conversion import as_expr, bitcast, cast, unify
from tile.tracing.diagnostics import refusal
from tile.tracing.dtypes import FLOAT32, FLOAT64, DType
from tile.tracing.expr import Expr, Op
from tile.tracing.vectors import lanewise

_TO_INTEGER = {"rn": maths.nearbyint, "rz": maths.trunc, "ru": maths.ceil, "rd": maths.floor}
MODES = tuple(_TO_INTEGER)


def _operands(*values: object) -> list[Expr]:
    """A Python number takes the type of the floats beside it, as it does in a call in CUDA."""
    typed = unify(*([value for value in values if isinstance(value, Expr)] or values))[0].dtype
    return [cast(value, typed if typed.is_float else FLOAT32) for value in values]


@lanewise
def _ieee(kind: str, mode: str, *values: object) -> Expr:
    parts = _operands(*values)
    dtype = parts[0].dtype
    if not isinstance(mode, str) or mode not in MODES:
        raise refusal(f"the rounding mode must be one of {', '.join(MODES)}, but is {mode!r}")
    if dtype.is_only_stored or (dtype.bits < 32 and mode != "rn"):
        raise refusal(f"cannot round {dtype} by {mode!r}; compute in float32")
    if kind == "sub":
        return _ieee("add", mode, parts[0], negate(parts[1]))
    slots = ", ".join(f"{{{position}}}" for position in range(len(parts)))
    name = f"tile.ieee {kind} {mode}"
    return Op(dtype, name, parts, f"{name} {slots} : {dtype.mlir}")


def ieee_add(x: object, y: object, rounding_mode: str = "rn") -> Expr:
    """x + y, rounded once: to nearest ("rn"), toward zero ("rz"), up ("ru") or down ("rd")."""
    return _ieee("add", rounding_mode, x, y)


def ieee_sub(x: object, y: object, rounding_mode: str = "rn") -> Expr:
    """x - y, rounded as by `T.ieee_add`."""
    return _ieee("sub", rounding_mode, x, y)


def ieee_mul(x: object, y: object, rounding_mode: str = "rn") -> Expr:
    """x * y, rounded as by `T.ieee_add`, and never fused into a sum."""
    return _ieee("mul", rounding_mode, x, y)


def ieee_fmaf(x: object, y: object, z: object, rounding_mode: str = "rn") -> Expr:
    """x * y + z, rounded as by `T.ieee_add`."""
    return _ieee("fma", rounding_mode, x, y, z)


def ieee_fdiv(x: object, y: object, rounding_mode: str = "rn") -> Expr:
    """x / y, rounded as by `T.ieee_add`, even under fast maths."""
    return _ieee("div", rounding_mode, x, y)


def ieee_frcp(x: object, rounding_mode: str = "rn") -> Expr:
    """1 / x, rounded as by `T.ieee_add`."""
    return _ieee("div", rounding_mode, 1.0, x)


def ieee_fsqrt(x: object, rounding_mode: str = "rn") -> Expr:
    """The square root, rounded as by `T.ieee_add`."""
    return _ieee("sqrt", rounding_mode, x)


def ieee_frsqrt(x: object) -> Expr:
    """1 / sqrt(x), rounded once to nearest. It does not take float64."""
    (value,) = _operands(x)
    if value.dtype.bits == 64:
        raise refusal("T.ieee_frsqrt does not take float64; use T.rsqrt")
    # No float32 has a result so near to a tie that the two roundings in float64 would matter.
    wide = cast(value, FLOAT64.with_lanes(value.dtype.lanes))
    return cast(ieee_frcp(ieee_fsqrt(wide)), value.dtype)


def _compare(nearest: Expr, exact: Expr) -> tuple[Expr, Expr]:
    """Whether a float is below the number that it was rounded from, and whether it is above."""
    if exact.dtype.is_float or exact.dtype.bits < 64:
        dtype = exact.dtype if exact.dtype == FLOAT32 else FLOAT64
        nearest, exact = cast(nearest, dtype), cast(exact, dtype)
        return nearest < exact, nearest > exact
    # The way back saturates.
    least, greatest = exact.dtype.limits
    back, wide = cast(nearest, exact.dtype), cast(nearest, FLOAT64)
    return (back < exact) | (wide < float(least)), (back > exact) | (wide >= float(greatest + 1))


def convert(value: object, dtype: DType, mode: str) -> Expr:
    """A float of 16 bits or more as an integer, or any number as such a float."""
    exact = as_expr(value)
    if not dtype.is_float:
        return cast(_TO_INTEGER[mode](exact), dtype)
    nearest = cast(exact, dtype)
    if mode == "rn" or (exact.dtype.is_float and exact.dtype.bits < dtype.bits):
        return nearest
    is_below, is_above = _compare(nearest, exact)
    bits = bitcast(nearest, DType(f"int{dtype.bits}"))
    is_negative = bits < 0
    # One more in the bits is one step further from zero.
    if mode == "rz":
        step = select(select(is_negative, is_below, is_above), -1, 0)
    elif mode == "ru":
        step = select(is_below, select(is_negative, -1, 1), 0)
    else:
        step = select(is_above, select(is_negative, 1, -1), 0)
    return bitcast(cast(bits + step, bits.dtype), dtype)
