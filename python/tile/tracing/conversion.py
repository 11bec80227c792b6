"""Conversions: from Python's numbers to expressions, and from one dtype to another."""

from __future__ import annotations

import functools
import math
import numbers
import operator
from collections.abc import Sequence
from typing import Any

from tile.tracing.diagnostics import refusal
from tile.tracing.dtypes import (
    BOOL,
    FLOAT32,
    FLOAT64,
    INT32,
    INT64,
    UINT4,
    UINT64,
    DType,
    VectorType,
    promote,
)
from tile.tracing.expr import Const, Expr, Op
from tile.tracing.vectors import Vector, from_lanes, is_vector, lanes_of


def as_number(value: Any) -> float | None:
    """`value` as Python's own bool, int or float, if it is a number of Python or NumPy."""
    if isinstance(value, int | float):
        return value
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real):
        return float(value)
    if getattr(value, "shape", None) == () and hasattr(value, "item"):
        return as_number(value.item())
    return None


def is_scalar(value: object) -> bool:
    """Whether `as_expr` takes it."""
    return isinstance(value, Expr) or as_number(value) is not None


def as_expr(value: object) -> Expr:
    """A Python int is int32, or int64 if it must be, and a Python float is float32."""
    if isinstance(value, Expr):
        return value.now()
    number = as_number(value)
    if number is None:
        raise refusal(f"expects a scalar, but got {value!r}")
    if isinstance(number, bool):
        return Const(number, BOOL)
    if isinstance(number, float):
        return Const(number, FLOAT32)
    for dtype in (INT32, INT64, UINT64):
        if dtype.holds(number):
            return Const(number, dtype)
    raise refusal(f"the integer {number} does not fit 64 bits")


def as_python(value: Expr) -> Any:
    """A constant int32 or bool as Python's own, and anything else as it is."""
    return value.value if isinstance(value, Const) and value.dtype in (INT32, BOOL) else value


def unify(*values: object) -> list[Expr]:
    """The values, cast to the type that wins among them."""
    dtype = BOOL
    for value in values:
        dtype = promote(dtype, as_expr(value).dtype)
    return [cast(value, dtype) for value in values]


def cast(value: object, dtype: DType) -> Expr:
    """Converts as C does, except that floats saturate in integers and in floats of 8 and 4 bits."""
    if isinstance(value, Expr) and value.dtype == dtype:
        return value.now()
    if dtype.lanes > 1 or is_vector(value):
        return _build_vector(lanes_of(value) if is_vector(value) else [value] * dtype.lanes, dtype)
    number = value.value if isinstance(value, Const) else as_number(value)
    if number is not None:
        # A Python float goes straight to `dtype`, so that float64 keeps all its digits.
        return Const(_within_reach(number, dtype), dtype)

    source = as_expr(value)
    old = source.dtype
    if dtype.is_float and dtype.is_only_stored:
        # float32 would round 2^24 + 1 down, to a scale that is too small.
        is_long = old == FLOAT64 or (dtype.is_scale and not old.is_float and old.bits >= 32)
        wide = cast(source, FLOAT64 if is_long else FLOAT32)
        return _conversion("tile.saturate", wide, dtype)
    if old.is_float and (old.is_only_stored or (dtype.is_float and old.bits == dtype.bits)):
        return cast(_conversion("arith.extf", source, FLOAT32), dtype)
    if dtype.is_bool:
        test = "arith.cmpf une" if old.is_float else "arith.cmpi ne"
        return Op(BOOL, "nonzero", (source, Const(0, old)), f"{test}, {{0}}, {{1}} : {old.mlir}")
    if old.is_float and dtype.is_float:
        return _conversion("arith.extf" if old.bits < dtype.bits else "arith.truncf", source, dtype)
    if old.is_float and dtype.is_sub_byte:
        return cast(cast(source, INT32), dtype)
    if old.is_float:
        return _conversion("arith.fptosi" if dtype.is_signed else "arith.fptoui", source, dtype)
    if dtype.is_float:
        return _conversion("arith.sitofp" if old.is_signed else "arith.uitofp", source, dtype)
    # A "resize" of an index is taken to keep its number, which 4 bits seldom do.
    kind = "wrap" if dtype.is_sub_byte else "resize"
    if old.mlir == dtype.mlir:
        return Op(dtype, kind, (source,), "")
    extend = "arith.extsi" if old.is_signed else "arith.extui"
    narrows = old.bits > dtype.bits and not old.is_bool
    return _conversion("arith.trunci" if narrows else extend, source, dtype, kind)


def _build_vector(lanes: Sequence[object], dtype: DType) -> Expr:
    if len(lanes) != dtype.lanes:
        raise refusal(f"cannot convert {len(lanes)} lanes to {dtype}")
    scalar = dtype.with_lanes(1)
    return Vector([cast(lane, scalar) for lane in lanes])


def _within_reach(number: float, dtype: DType) -> float:
    """What a cast of `number` gives to `DType.convert`, which neither saturates nor narrows."""
    if dtype.is_scale or not dtype.is_only_stored:
        return number
    if not dtype.is_float:
        return INT32.convert(number)
    least, greatest = dtype.limits
    if dtype.is_sub_byte and math.isnan(number):
        return math.copysign(greatest, number)
    return min(max(number, least), greatest)


def bitcast(value: object, dtype: DType) -> Expr:
    """The same bits as another type."""
    source = as_expr(value)
    if dtype.lanes > 1 or source.dtype.lanes > 1:
        return _reinterpret_lanes(source, dtype)
    if dtype.is_sub_byte or source.dtype.is_sub_byte:
        return _reinterpret_sub_byte(source, dtype)
    if source.dtype == INT32 and source.kind != "resize" and _is_built_from(source, dtype.bits):
        source = cast(source, DType(f"int{dtype.bits}"))
    old = source.dtype
    if old.bits != dtype.bits:
        raise refusal(f"cannot reinterpret {old} ({old.bits} bits) as {dtype} ({dtype.bits} bits)")
    if old.is_bool and dtype.is_float:
        return bitcast(cast(source, DType("uint8")), dtype)
    if old.is_float and dtype.is_bool:
        return cast(bitcast(source, DType("uint8")), dtype)
    if old == dtype or not (old.is_float or dtype.is_float):
        return cast(source, dtype)
    return _conversion("arith.bitcast", source, dtype)


def _reinterpret_lanes(source: Expr, dtype: DType) -> Expr:
    """The first lane holds the lowest bits."""
    old, new = source.dtype.bits, dtype.bits
    have, want = old * source.dtype.lanes, new * dtype.lanes
    if have != want:
        raise refusal(f"cannot reinterpret {source.dtype} ({have} bits) as {dtype} ({want} bits)")
    word, narrow = DType(f"uint{max(old, new)}"), DType(f"uint{min(old, new)}")
    lanes = lanes_of(source)
    if old > new:
        words = [bitcast(lane, word) for lane in lanes]
        lanes = [cast(each >> at, narrow) for each in words for at in range(0, old, new)]
    elif old < new:
        fields = iter([cast(bitcast(lane, narrow), word) for lane in lanes])
        lanes = [
            functools.reduce(
                operator.or_, (next(fields) << Const(at, word) for at in range(0, new, old))
            )
            for _ in range(dtype.lanes)
        ]
    return from_lanes([bitcast(lane, dtype.with_lanes(1)) for lane in lanes])


def _reinterpret_sub_byte(source: Expr, dtype: DType) -> Expr:
    """The same bits as another type of 4 bits, or in the low half of a byte."""
    old = source.dtype
    if not all(side.is_sub_byte or side in ("int8", "uint8") for side in (old, dtype)):
        raise refusal(f"cannot reinterpret {old} as {dtype}")
    code = _conversion("arith.bitcast", source, UINT4) if old.is_float else cast(source, UINT4)
    return _conversion("arith.bitcast", code, dtype) if dtype.is_float else cast(code, dtype)


def _is_built_from(value: Expr, bits: int, depth: int = 8) -> bool:
    """Whether `value` joins fields of a narrower integer, which `<<` promoted on the way."""
    if value.kind == "resize":
        return value.parts[0].dtype.bits == bits
    is_bitwise = value.kind in ("shl", "shr", "and", "or", "xor") and depth > 0
    return is_bitwise and any(_is_built_from(part, bits, depth - 1) for part in value.parts)


def as_index(value: object, what: str = "an index") -> Expr:
    """An integer as int32, or as int64 if it may need that."""
    index = as_expr(value)
    if index.dtype.is_float or index.dtype.lanes > 1:
        raise refusal(f"{what} must be an integer, but is {index.dtype}")
    if isinstance(index, Const) and not INT64.holds(index.value):
        raise refusal(f"{what} must fit int64, but is {index}")
    if index.dtype == INT64:
        return index
    return cast(index, INT32 if INT32.holds(index.bounds[1]) else INT64)


def as_size(value: object, what: str) -> Any:
    """An integer as Python's own if it is constant, and as an index otherwise."""
    size = as_index(value, what)
    return int(size) if isinstance(size, Const) else size


def as_static(value: object, what: str) -> int:
    """An integer that must be known while tracing."""
    size = as_size(value, what)
    if not isinstance(size, int):
        raise refusal(f"{what} must be known at compile time, but is {size!r}")
    return size


def _conversion(name: str, source: Expr, dtype: DType, kind: str = "") -> Op:
    template = f"{name} {{0}} : {source.dtype.mlir} to {dtype.mlir}"
    return Op(dtype, kind or name, (source,), template)


DType.cast = cast
VectorType.build = _build_vector
