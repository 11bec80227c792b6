"""Values of 4 bits. Each is held as the same number in a type of 8 bits."""

from __future__ import annotations

from tile.tracing.arithmetic import absolute, binary, float_function, select
from tile.tracing.conversion import bitcast, cast
from tile.tracing.diagnostics import refusal
from tile.tracing.dtypes import FLOAT32, INT32, UINT8, DType
from tile.tracing.expr import Expr, Op

# From 1 on, each code of float4_e2m1fn is 4 further in float8_e4m3fn. This is where 0.5 lies.
_HALF = 0x30


def _relabel(value: Expr, dtype: DType) -> Expr:
    return Op(dtype, "relabel", (value,), "")


def convert(value: Expr, dtype: DType) -> Expr:
    """A cast from or to a type of 4 bits. Integers wrap, and floats round and saturate."""
    if value.dtype == dtype:
        return value
    if value.dtype.is_sub_byte:
        return cast(_relabel(value, value.dtype.holder), dtype)
    if not dtype.is_float:
        return decode(cast(value, INT32) & 15, dtype)
    wide = value if value.dtype == "float64" else cast(value, FLOAT32)
    magnitude = binary("min", absolute(wide), dtype.limits[1])
    unit = select(magnitude < 2, 0.5, select(magnitude < 4, 1.0, 2.0))
    rounded = float_function("math.roundeven", magnitude / unit) * unit
    return _relabel(cast(float_function("math.copysign", rounded, wide), dtype.holder), dtype)


def decode(code: Expr, dtype: DType) -> Expr:
    """The value whose bits are `code`, an int32 from 0 to 15."""
    if not dtype.is_float:
        return _relabel(cast((code ^ 8) - 8 if dtype.is_signed else code, dtype.holder), dtype)
    magnitude = code & 7
    byte = select(magnitude < 2, magnitude * _HALF, _HALF + 4 * magnitude) | (code & 8) << 4
    return _relabel(bitcast(cast(byte, UINT8), dtype.holder), dtype)


def encode(value: Expr) -> Expr:
    """The bits of a value, as an int32 from 0 to 15."""
    if not value.dtype.is_float:
        return cast(value, INT32) & 15
    byte = cast(bitcast(_relabel(value, value.dtype.holder), UINT8), INT32)
    magnitude = byte & 0x7F
    return select(magnitude <= _HALF, magnitude >> 5, (magnitude - _HALF) >> 2) | (byte >> 4) & 8


def reinterpret(value: Expr, dtype: DType) -> Expr:
    """The same bits as another type of 4 bits, or in the low half of a byte."""
    for side in (value.dtype, dtype):
        if not side.is_sub_byte and side not in ("int8", "uint8"):
            raise refusal(f"cannot reinterpret {value.dtype} as {dtype}")
    code = encode(value)
    return decode(code, dtype) if dtype.is_sub_byte else cast(code, dtype)
