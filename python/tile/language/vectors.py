"""Short vectors: making them, taking them apart, and arithmetic on pairs."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence

from tile.language.naming import named
from tile.language.rounding import ieee_add, ieee_fmaf, ieee_mul
from tile.tracing.arithmetic import binary
from tile.tracing.buffers import Region
from tile.tracing.conversion import as_expr, as_static, unify
from tile.tracing.diagnostics import refusal
from tile.tracing.expr import Expr
from tile.tracing.vectors import from_lanes, is_vector, lanes_of

_PAIRS = ("float16x2", "bfloat16x2", "float32x2")


def as_value(operand: object) -> Expr:
    """A scalar or a vector. A slice stands for the vector of its elements."""
    return operand.load() if isinstance(operand, Region) else as_expr(operand)


def Ramp(base: object, stride: object, lanes: object) -> Expr:
    """The vector `base, base + stride...`. As an index, it names a vector of elements."""
    first, step = unify(base, stride)
    steps = range(_lane_count(lanes))
    return from_lanes([first + step * first.dtype(lane) for lane in steps])


def Broadcast(value: object, lanes: object) -> Expr:
    """A vector with `value` in each lane."""
    return from_lanes([as_expr(value)] * _lane_count(lanes))


def _lane_count(lanes: object) -> int:
    count = as_static(lanes, "the number of lanes")
    if not 0 < count <= 64:
        raise refusal(f"a vector has up to 64 lanes, but got {count}")
    return count


def Shuffle(vectors: Sequence[object], indices: Sequence[object]) -> Expr:
    """The lanes at constant `indices` among those of all the `vectors`, which may be scalars."""
    lanes = unify(*(lane for vector in vectors for lane in lanes_of(as_value(vector))))
    chosen = [as_static(index, "a lane") for index in indices]
    if not chosen or not all(0 <= index < len(lanes) for index in chosen):
        raise refusal(f"expects lanes from 0 to {len(lanes) - 1}, but got {chosen}")
    return from_lanes([lanes[index] for index in chosen])


def extract_lane(vector: object, lane: object) -> Expr:
    """One lane of a vector, whose number is a constant."""
    if not is_vector(value := as_value(vector)):
        raise refusal(f"expects a vector, but got {value.dtype}")
    return Shuffle([value], [lane])


def _on_pairs(compute: Callable[..., Expr], *operands: object) -> Expr:
    pairs = [as_value(operand) for operand in operands]
    dtypes = dict.fromkeys(pair.dtype for pair in pairs)
    if len(dtypes) > 1 or pairs[0].dtype not in _PAIRS:
        raise refusal(f"expects one of {', '.join(_PAIRS)}, but got {' and '.join(dtypes)}")
    return compute(*pairs)


def _binary(name: str, summary: str, compute: Callable[[Expr, Expr], Expr]) -> Callable[..., Expr]:
    @named(name, f"{summary}, for each lane of two pairs of floats.")
    def apply(x: object, y: object) -> Expr:
        return _on_pairs(compute, x, y)

    return apply


add2 = _binary("add2", "x + y", ieee_add)
sub2 = _binary("sub2", "x - y", lambda x, y: x - y if x.dtype.bits == 16 else ieee_add(x, -y))
mul2 = _binary("mul2", "x * y", ieee_mul)
max2 = _binary("max2", "The greater", lambda x, y: binary("max", x, y))
min2 = _binary("min2", "The lesser", lambda x, y: binary("min", x, y))


def fma2(x: object, y: object, z: object) -> Expr:
    """x * y + z, rounded once, for each lane of three pairs of floats."""
    return _on_pairs(ieee_fmaf, x, y, z)


def abs2(x: object) -> Expr:
    """The magnitude of each lane of a pair of floats."""
    return _on_pairs(operator.abs, x)
