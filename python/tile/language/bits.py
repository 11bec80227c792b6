"""CUDA's intrinsics on integers, as arithmetic. Each takes the types that its name implies."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable

from tile.language.scalars import popcount
from tile.tracing.arithmetic import select
from tile.tracing.conversion import as_expr, bitcast, cast
from tile.tracing.dtypes import INT32, INT64, UINT32, UINT64, DType
from tile.tracing.expr import Const, Expr, Op
from tile.tracing.vectors import Vector, lanes_of


def reverse(x: Expr) -> Expr:
    """The bits of an unsigned integer, last first."""
    width = x.dtype.bits
    for shift in (1 << level for level in range(width.bit_length() - 1)):
        low = Const(((1 << width) - 1) // ((1 << shift) + 1), x.dtype)
        x = (x >> shift) & low | (x & low) << shift
    return x


def __ffs(value: object) -> Expr:
    """The position of the lowest bit that is set, counting from 1, or 0 if none is."""
    x = as_expr(value)
    x = cast(x, UINT64 if x.dtype.bits == 64 else UINT32)
    zeros = Op(x.dtype, "math.cttz", [x], f"math.cttz {{0}} : {x.dtype.mlir}")
    return select(x == 0, 0, cast(zeros, INT32) + 1)


def __fns(mask: object, base: object, offset: object) -> Expr:
    """The position of the `offset`th bit that is set from `base` on, or 0xFFFFFFFF.

    A negative `offset` counts downward, and 0 looks at `base` alone.
    """
    bits, start, steps = cast(mask, UINT32), cast(base, UINT32), cast(offset, INT32)
    ones = Const(-1, UINT32)
    bits = select(steps >= 0, bits & ones << start, bits)
    bits = select(steps <= 0, bits & ones >> 31 - start, bits)
    count = cast(popcount(bits), INT32)
    # How many set bits lie below the one that is wanted.
    rank = select(steps > 0, steps - 1, select(steps < 0, count + steps, 0))
    position = cast(0, UINT32)
    for width in (16, 8, 4, 2, 1):
        below = cast(popcount(bits & ~(ones << position + width)), INT32)
        position = select(below <= rank, position + width, position)
    return select((rank >= 0) & (rank < count), position, ones)


def _join(low: Expr, high: Expr) -> Expr:
    return cast(low, UINT64) | cast(high, UINT64) << 32


def permute_bytes(x: Expr, y: Expr, selector: Expr) -> Expr:
    """Each hexadecimal digit of `selector` picks one of the 8 bytes of x and y."""

    def pick(digit: Expr) -> Expr:
        return (select(digit < 4, x, y) >> (digit & 3) * 8) & 0xFF

    picked = (pick((selector >> 4 * at) & 7) << 8 * at for at in range(4))
    return functools.reduce(operator.or_, picked)


def funnel_shift(left: bool, clamps: bool, low: Expr, high: Expr, shift: Expr) -> Expr:
    """The word that a shift of `high` and `low` together leaves at that end."""
    amount = select(shift < 32, shift, 32) if clamps else shift & 31
    both = _join(low, high)
    return cast((both << amount) >> 32 if left else both >> amount, UINT32)


def multiply_high(x: Expr, y: Expr) -> Expr:
    """The upper half of the whole product."""
    dtype = x.dtype
    if dtype.bits == 32:
        wide = INT64 if dtype.is_signed else UINT64
        return cast(cast(x, wide) * cast(y, wide) >> 32, dtype)
    a, b = cast(x, UINT64), cast(y, UINT64)
    (a_low, a_high), (b_low, b_high) = ((side & 0xFFFFFFFF, side >> 32) for side in (a, b))
    middle = a_high * b_low + (a_low * b_low >> 32)
    carried = a_low * b_high + (middle & 0xFFFFFFFF)
    high = cast(a_high * b_high + (middle >> 32) + (carried >> 32), dtype)
    return high - select(x < 0, y, 0) - select(y < 0, x, 0) if dtype.is_signed else high


def multiply_24(x: Expr, y: Expr) -> Expr:
    """The product of the low 24 bits of each."""
    return (x << 8 >> 8) * (y << 8 >> 8)


def average(bias: int, x: Expr, y: Expr) -> Expr:
    """(x + y + bias) >> 1, without overflow."""
    return cast(cast(x, INT64) + cast(y, INT64) + bias >> 1, x.dtype)


def add_distance(x: Expr, y: Expr, total: Expr) -> Expr:
    """total + |x - y|."""
    return total + cast(select(x < y, y - x, x - y), UINT32)


def _fields(word: Expr, count: int, signed: bool) -> list[Expr]:
    """A word's equal parts, each as an int32."""
    dtype = DType(f"{'' if signed else 'u'}int{32 // count}x{count}")
    word = word if word.dtype.lanes > 1 else cast(word, UINT32)
    return [cast(lane, INT32) for lane in lanes_of(bitcast(word, dtype))]


def dot(count: int, first: int, x: Expr, y: Expr, total: Expr) -> Expr:
    """Adds the products of the `count` parts of x with the bytes of y from `first` on."""
    signed = not x.dtype.is_unsigned
    factors = zip(_fields(x, count, signed), _fields(y, 4, signed)[first:], strict=False)
    return cast(sum((a * b for a, b in factors), cast(total, INT32)), INT32 if signed else UINT32)


def on_fields(
    compute: Callable[..., Expr], count: int, signed: bool, saturates: bool, *words: Expr
) -> Expr:
    """Applies `compute` to each of the `count` parts of some words, and joins the results."""
    dtype = DType(f"{'' if signed else 'u'}int{32 // count}")
    least, greatest = dtype.limits
    results = list(map(compute, *(_fields(word, count, signed) for word in words)))
    if saturates:
        results = [select(x < least, least, select(x > greatest, greatest, x)) for x in results]
    return bitcast(Vector([cast(result, dtype) for result in results]), UINT32)
