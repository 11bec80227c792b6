"""Element types: their names, their ranges and which of two wins."""

from __future__ import annotations

import contextlib
import functools
import math
import re
import sys
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, ClassVar, NamedTuple, NoReturn

from tile.tracing.diagnostics import refusal


class _Format(NamedTuple):
    mlir: str
    bits: int
    # Floats only: the bits after the point, the exponent of the least normal value, the limit.
    mantissa: int = 0
    least_exponent: int = 0
    largest: float = 0.0


_FORMATS = {
    "bool": _Format("i1", 8),
    **{f"{u}int{n}": _Format(f"i{n}", n) for u in ("", "u") for n in (4, 8, 16, 32, 64)},
    "float4_e2m1fn": _Format("f4E2M1FN", 4, 1, 0, 6.0),
    "float8_e4m3fn": _Format("f8E4M3FN", 8, 3, -6, 448.0),
    "float8_e5m2": _Format("f8E5M2", 8, 2, -14, 57344.0),
    "float8_e8m0fnu": _Format("f8E8M0FNU", 8, 0, -127, 2.0**127),
    "bfloat16": _Format("bf16", 16, 7, -126, float.fromhex("0x1.fep127")),
    "float16": _Format("f16", 16, 10, -14, 65504.0),
    "float32": _Format("f32", 32, 23, -126, float.fromhex("0x1.fffffep127")),
    "float64": _Format("f64", 64, 52, -1022, sys.float_info.max),
}

_ALIASES = {
    "short": "int16",
    "int": "int32",
    "long": "int64",
    "ptr": "int64",
    "uint": "uint32",
    "ulong": "uint64",
    "half": "float16",
    "float": "float32",
    "tfloat32": "float32",
    "double": "float64",
    "float8_e4m3": "float8_e4m3fn",
    "float4_e2m1fn_x2": "float4_e2m1fn",
    "e4m3_float8": "float8_e4m3fn",
    "e5m2_float8": "float8_e5m2",
}


def _spelling(value: object) -> str:
    """The name of a dtype from Python, NumPy or torch, found without importing either library."""
    if isinstance(value, type):
        return value.__name__.rstrip("_")
    return str(value).removeprefix("torch.")


def is_dtype_name(value: object) -> bool:
    """Whether `value` is a string such as "float16"."""
    return isinstance(value, str) and (value in _FORMATS or value in _ALIASES)


class DType(str):
    """An element type. It is its own name, and calling it casts: `T.float32(x)`.

    `DType(x)` takes a name, a Python type, or a dtype of NumPy or torch.
    """

    # Set by `conversion`, which builds its results from expressions, and those from dtypes.
    cast: ClassVar[Callable[[object, DType], Any]]

    def __new__(cls, value: object) -> DType:
        name = _spelling(value)
        name = _ALIASES.get(name, name)
        if name not in _FORMATS:
            with contextlib.suppress(KeyError):
                return vector_type(name)
        if name not in _FORMATS:
            raise refusal(f"dtype {value!r} is not supported; there are {', '.join(_FORMATS)}")
        return super().__new__(cls, name)

    def __init__(self, value: object) -> None:
        self._format = _FORMATS[self]
        self.bits = self._format.bits
        self.bytes = self.itemsize = max(self.bits // 8, 1)
        self.lanes = 1
        self.is_bool = self == "bool"
        self.is_float = self._format.largest > 0
        # Whether it holds only positive powers of two.
        self.is_scale = self == "float8_e8m0fnu"
        self.is_fp8 = self.is_float and self.bits == 8
        self.is_sub_byte = self.bits < 8
        # Whether arithmetic is done in a wider type, and its result converted back.
        self.is_only_stored = self.is_fp8 or self.is_sub_byte
        self.is_signed = self.startswith("int")
        self.is_unsigned = self.startswith("uint")
        # Values are signless in the IR, but the elements of buffers are not.
        self.mlir = self._format.mlir
        self.mlir_element = "u" + self.mlir if self.is_unsigned else self.mlir

    def __call__(self, value: object = None) -> Any:
        return self if value is None else DType.cast(value, self)

    def with_lanes(self, lanes: int) -> DType:
        """A vector of this type's scalars, or with one lane the scalar."""
        scalar = self.rpartition("x")[0] if self.lanes > 1 else self
        return DType(f"{scalar}x{lanes}" if lanes > 1 else scalar)

    def as_torch(self) -> Any:
        """The same type in torch, which the caller must have imported."""
        if "torch" not in sys.modules:
            raise refusal("import torch before calling as_torch()")
        packed = {"int4": "int8", "uint4": "uint8", "float4_e2m1fn": "float4_e2m1fn_x2"}
        packed["float4_e2m1fnx2"] = packed["float4_e2m1fn"]
        return getattr(sys.modules["torch"], packed.get(self, self))

    @functools.cached_property
    def limits(self) -> tuple[float, float]:
        """The least and the greatest finite value."""
        if self.is_scale:
            return 2.0**self._format.least_exponent, self._format.largest
        if self.is_float:
            return -self._format.largest, self._format.largest
        if self.is_signed:
            return -(1 << self.bits - 1), (1 << self.bits - 1) - 1
        return 0, 1 if self.is_bool else (1 << self.bits) - 1

    def holds(self, value: float) -> bool:
        """Whether `value` lies between the limits."""
        least, greatest = self.limits
        return least <= value <= greatest

    def convert(self, value: float) -> float:
        """A number as this type holds it. Floats round to nearest even, or truncate and saturate
        to become integers, and integers wrap. A scale rounds its magnitude up.
        """
        least, greatest = self.limits
        if self.is_bool:
            return bool(value)
        if not self.is_float:
            if isinstance(value, float):
                return 0 if math.isnan(value) else int(min(max(value, least), greatest))
            return (value - int(least)) % (1 << self.bits) + int(least)
        if self.is_scale and not math.isnan(value):
            fraction, exponent = math.frexp(min(max(abs(value), least), greatest))
            return math.ldexp(1.0, exponent - (fraction == 0.5))
        if not math.isfinite(value):
            return value
        exponent = max(math.frexp(value)[1] - 1, self._format.least_exponent)
        unit = math.ldexp(1.0, exponent - self._format.mantissa)
        # As a float, a long integer would round twice.
        units = Fraction(value) / Fraction(unit) if abs(value) > 2**53 else value / unit
        rounded = abs(round(units) * unit)
        return math.copysign(rounded if self.holds(rounded) else math.inf, value)


class VectorType(DType):
    """A short vector, such as `bfloat16x2`. All but its `lanes` and `bytes` describe one lane."""

    # Set by `conversion`.
    build: ClassVar[Callable[[Sequence[object], DType], Any]]

    def __init__(self, value: object) -> None:
        scalar, _, lanes = self.rpartition("x")
        described = vars(DType(scalar)).items()
        vars(self).update((name, fact) for name, fact in described if "mlir" not in name)
        self.lanes = int(lanes)
        self.bytes = self.itemsize = self.bits * self.lanes // 8

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("mlir"):
            raise refusal(
                f"this takes no vector such as {self}; use T.extract_lane on a value, or T.view "
                "on a buffer of its lanes"
            )
        raise AttributeError(name)

    def __call__(self, *values: object) -> Any:
        """Takes one value for each lane, or one to cast."""
        return VectorType.build(values, self) if len(values) > 1 else super().__call__(*values)


def vector_type(name: str) -> DType:
    """The vector that `name` spells. Raises `KeyError` if it spells none."""
    found = re.fullmatch(r"(\w+)x(2|4|8|16|32|64)", name)
    if not found or not is_dtype_name(found[1]):
        raise KeyError(name)
    vector = str.__new__(VectorType, f"{DType(found[1])}x{found[2]}")
    VectorType.__init__(vector, name)
    return vector


BOOL = DType("bool")
INT32 = DType("int32")
INT64 = DType("int64")
UINT4 = DType("uint4")
UINT8 = DType("uint8")
UINT32 = DType("uint32")
UINT64 = DType("uint64")
FLOAT32 = DType("float32")
FLOAT64 = DType("float64")


def sum_type(dtype: DType) -> DType:
    """The type in which threads add up values of `dtype`, so that a narrow float rounds once."""
    return FLOAT32 if dtype.is_float and dtype.bits < 32 else dtype


@functools.cache
def promote(a: DType, b: DType) -> DType:
    """The type in which an operation on an `a` and a `b` is done."""
    if a.is_fp8 and b.is_fp8 and a != b:
        return FLOAT32
    if a.is_scale != b.is_scale and BOOL not in (a, b):
        return promote(FLOAT32, b if a.is_scale else a)

    def rank(dtype: DType) -> tuple[int, ...]:
        return not dtype.is_bool, dtype.is_float, dtype.bits, dtype.is_unsigned, dtype != "bfloat16"

    return max(a, b, key=rank)
