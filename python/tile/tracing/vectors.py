"""Short vectors, such as a `bfloat16x2`. The IR sees only their lanes."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeGuard, TypeVar, cast

from tile.tracing.diagnostics import refusal
from tile.tracing.dtypes import DType
from tile.tracing.expr import Expr

_Function = TypeVar("_Function", bound=Callable[..., Any])


class Vector(Expr):
    """Scalars of one dtype, which are its `parts`."""

    def __init__(self, lanes: Sequence[Expr]) -> None:
        super().__init__(DType(f"{lanes[0].dtype}x{len(lanes)}"), "vector", lanes)


def is_vector(value: object) -> TypeGuard[Expr]:
    """Whether it is a `Vector`, or an element of a buffer of them."""
    return isinstance(value, Expr) and value.dtype.lanes > 1


def lanes_of(value: Expr) -> Sequence[Expr]:
    """The lanes of a vector, or else the scalar alone."""
    value = value.now()
    if value.dtype.lanes == 1:
        return [value]
    return value.parts if isinstance(value, Vector) else lanes_of(value.parts[0])


def from_lanes(lanes: Sequence[Expr]) -> Expr:
    """The inverse of `lanes_of`."""
    return Vector(lanes) if len(lanes) > 1 else lanes[0]


def split(values: Sequence[object]) -> Iterable[tuple[Any, ...]]:
    """`values` lane by lane. What is no vector stands in each lane."""
    counts = {value.dtype.lanes for value in values if is_vector(value)}
    if len(counts) > 1:
        raise refusal(f"cannot combine vectors of {min(counts)} and {max(counts)} lanes")
    count = counts.pop()
    columns = [lanes_of(value) if is_vector(value) else [value] * count for value in values]
    return zip(*columns, strict=True)


def lanewise(function: _Function) -> _Function:
    """Lets a function of scalars take vectors."""

    @functools.wraps(function)
    def apply(*values: object) -> Any:
        for value in values:
            if isinstance(value, Expr) and value.dtype.lanes > 1:
                return Vector([function(*lane) for lane in split(values)])
        return function(*values)

    return cast(_Function, apply)
