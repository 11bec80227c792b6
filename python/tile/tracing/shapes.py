"""Shapes, whose sizes are Python ints where they are constant."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from tile.tracing.conversion import as_size
from tile.tracing.diagnostics import refusal
from tile.tracing.dtypes import INT32, INT64
from tile.tracing.expr import Expr
from tile.tracing.limits import MOST_DIMENSIONS

Size = int | Expr


def as_shape(shape: Any) -> tuple[Size, ...]:
    """A shape from one size or from a sequence of them."""
    is_sequence = hasattr(shape, "__len__") and not isinstance(shape, str)
    if is_sequence and len(shape) > MOST_DIMENSIONS:
        raise refusal(f"a shape can have at most {MOST_DIMENSIONS} dimensions, not {len(shape)}")
    sizes = tuple(as_size(size, "a size") for size in (shape if is_sequence else (shape,)))
    if any(isinstance(size, int) and size < 0 for size in sizes):
        raise refusal(f"a shape cannot be negative, but is {format_shape(sizes)}")
    return sizes


def format_shape(shape: Sequence[Size]) -> str:
    """A shape as messages spell it: `64x32`."""
    return "x".join(map(str, shape)) or "a scalar"


class PairedOne(int):
    """An extent of 1 that a copy pairs with a run-time extent, and so does not drop."""


def is_one(size: Size) -> bool:
    """Whether a size is the constant 1, whose dimension a copy drops."""
    return isinstance(size, int) and size == 1 and not isinstance(size, PairedOne)


def is_long(size: Size) -> bool:
    """Whether int32 may not hold a size."""
    return size.dtype == INT64 if isinstance(size, Expr) else not INT32.holds(size)


def row_major_strides(shape: Sequence[Size]) -> tuple[Size, ...]:
    """The strides, in elements, of a contiguous tensor."""
    return tuple(math.prod(shape[dim + 1 :]) for dim in range(len(shape)))


def dynamic_sizes(sizes: Sequence[Size]) -> list[Expr]:
    """The sizes that a type shows as `?`."""
    return [size for size in sizes if isinstance(size, Expr)]
