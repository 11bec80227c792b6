"""How strings, numbers and locations are spelled in MLIR."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterable, Sequence
from typing import Protocol

from tile.tracing.diagnostics import Location
from tile.tracing.dtypes import INT32, DType

_INFINITY_BITS = {
    "f8E5M2": 0x7C,
    "f8E8M0FNU": 0xFF,
    "f16": 0x7C00,
    "bf16": 0x7F80,
    "f32": 0x7F800000,
    "f64": 0x7FF << 52,
}


class Operand(Protocol):
    """A scalar that the IR has."""

    ssa: str
    dtype: DType


@functools.lru_cache(maxsize=1024)
def string(text: str) -> str:
    """A string literal, in which nothing of `text` can be taken for syntax."""
    data = text.encode(errors="surrogateescape")
    spelled = (chr(c) if 32 <= c < 127 and c not in b'"\\' else f"\\{c:02X}" for c in data)
    return f'"{"".join(spelled)}"'


def location(where: Location, name: str = "") -> str:
    """A trailing location, with the author's name for the value defined there."""
    place = f"{string(where.file)}:{where.line}:{where.column}"
    return f"loc({string(name)}({place}))" if name else f"loc({place})"


def constant(value: float, dtype: DType) -> str:
    """The operand of `arith.constant`."""
    if dtype.is_bool:
        return "true" if value else "false"
    if not dtype.is_float:
        return f"{DType(f'int{dtype.bits}').convert(value)} : {dtype.mlir}"
    if math.isfinite(value):
        return f"{value:.17e} : {dtype.mlir}"
    # float8_e4m3fn has no infinity, and its NaN has every bit set.
    bits = _INFINITY_BITS.get(dtype.mlir, 0x7F)
    if math.isnan(value):
        bits |= bits >> 1
    elif value < 0:
        bits |= 1 << dtype.bits - 1
    return f"0x{bits:X} : {dtype.mlir}"


def integer(text: str, dtype: DType) -> str:
    """An index or a size, whose type is left out when it is i32."""
    return text if dtype == INT32 else f"{text} : {dtype.mlir}"


def integers(values: Iterable[Operand]) -> str:
    """A list of indices or sizes."""
    return ", ".join(integer(value.ssa, value.dtype) for value in values)


def clause(keyword: str, values: Sequence[Operand]) -> str:
    """An optional list, such as ` sizes(%n)`."""
    return f" {keyword}({integers(values)})" if values else ""


def shaped(shape: Iterable[object], dtype: DType) -> str:
    """The inside of a memref or slice type, such as `?x64xf16`."""
    return "x".join([*map(size, shape), dtype.mlir_element])


def size(value: object) -> str:
    """A size or stride in a type."""
    return str(value) if isinstance(value, int) else "?"
