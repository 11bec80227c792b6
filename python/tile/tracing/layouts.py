"""The layouts that an author writes, as functions of an element's indices."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

from tile.tracing import facts, syntax
from tile.tracing.arithmetic import select
from tile.tracing.builder import current
from tile.tracing.conversion import as_expr, as_index, as_python, as_static, cast
from tile.tracing.diagnostics import refusal
from tile.tracing.dtypes import INT32
from tile.tracing.expr import Symbol
from tile.tracing.shapes import as_shape, format_shape


def _as_list(indices: Any) -> list[Any]:
    return list(indices) if isinstance(indices, list | tuple) else [indices]


def _counter(size: Any) -> Symbol:
    """Stands for any index below `size`."""
    index = Symbol("index", INT32)
    index.bounds = 0, as_expr(size).bounds[1] - 1
    return index


class Layout:
    """Moves the element at `i, j, ...` of `shape` to the indices `forward_fn(i, j, ...)`."""

    def __init__(self, shape: object, forward_fn: Callable[..., Any]) -> None:
        self.shape = as_shape(shape)
        self._forward = forward_fn

    def __call__(self, *indices: Any) -> list[Any]:
        return _as_list(self._forward(*indices))

    def __repr__(self) -> str:
        return f"a layout of {format_shape(self.shape)}"

    def map_forward_index(self, indices: Sequence[Any]) -> list[Any]:
        """Where the element at `indices` lies."""
        return self(*indices)

    def get_input_shape(self) -> list[Any]:
        return list(self.shape)

    def get_output_shape(self) -> list[Any]:
        """The least box that holds every element. Dynamic extents must grow with the indices."""
        ranges = (as_index(index).bounds for index in self(*map(_counter, self.shape)))
        corners = (as_python(as_index(index)) for index in self(*(n - 1 for n in self.shape)))
        return [
            int(bounds[1]) + 1 if isinstance(corner, int) else corner + 1
            for bounds, corner in zip(ranges, corners, strict=True)
        ]

    @property
    def is_identity(self) -> bool:
        """Whether it provably moves nothing."""
        before = [_counter(size) for size in self.shape]
        after = [as_index(index) for index in self(*before)]
        return len(before) == len(after) and all(
            facts.constant_difference(a, b) == 0 for a, b in zip(before, after, strict=True)
        )


class Fragment(Layout):
    """Gives each element of `shape` to a thread, or to `replicate` of them.

    `forward_thread_fn` takes the indices, and then the replica's number if there are several.
    `forward_fn` gives both the thread and the element's place among its registers.
    """

    def __init__(
        self,
        shape: object,
        forward_fn: Callable[..., Any] | None = None,
        forward_thread_fn: Callable[..., Any] | None = None,
        replicate: int = 1,
        forward_index_fn: Callable[..., Any] | None = None,
    ) -> None:
        self._extents = [as_static(size, "the shape of a fragment") for size in as_shape(shape)]
        self._replicas = as_static(replicate, "replicate")
        first_replica = (0,) * (self._replicas > 1)
        if forward_fn is not None:
            self._thread: Callable[..., Any] = lambda *indices: forward_fn(*indices)[0]
            super().__init__(shape, lambda *indices: forward_fn(*indices, *first_replica)[1])
        elif forward_thread_fn is not None:
            self._thread = forward_thread_fn
            super().__init__(shape, forward_index_fn or (lambda *indices: []))
        else:
            raise refusal("a T.Fragment needs a forward_fn or a forward_thread_fn")

    def thread_of(self, indices: Sequence[Any], replica: Any = 0) -> Any:
        """The thread that holds one replica of an element."""
        return self._thread(*indices, *([replica] if self._replicas > 1 else []))

    def map_forward_thread(self, indices: Sequence[Any]) -> list[Any]:
        return [self.thread_of(indices)]

    def get_thread_size(self) -> int:
        """One more than the greatest thread's number."""
        return max(self._tabulate()) + 1

    def replicate(self, replicate: int) -> Fragment:
        """The same layout in each of `replicate` consecutive groups of threads."""
        threads, inner = self.get_thread_size(), self._replicas

        def thread(*arguments: Any) -> Any:
            *indices, replica = arguments
            return self.thread_of(indices, replica % inner) + replica // inner * threads

        return (
            self if replicate == 1 else Fragment(self.shape, None, thread, inner * replicate, self)
        )

    def repeat(
        self, repeats: Sequence[int], repeat_on_thread: bool = False, lower_dim_first: bool = True
    ) -> Fragment:
        """Tiles a larger shape with this one, using more threads or more registers of each."""
        rank, threads = len(self._extents), self.get_thread_size()
        registers = math.prod(self.get_output_shape())

        def forward(*arguments: Any) -> tuple[Any, Any]:
            copy = 0
            for dim in range(rank) if lower_dim_first else reversed(range(rank)):
                copy = copy * repeats[dim] + arguments[dim] // self._extents[dim]
            inner = [index % size for index, size in zip(arguments, self._extents, strict=False)]
            thread, register = self.thread_of(inner, *arguments[rank:]), sum(self(*inner))
            if repeat_on_thread:
                return thread + copy * threads, register
            return thread, register + copy * registers

        shape = [size * count for size, count in zip(self._extents, repeats, strict=True)]
        return Fragment(shape, forward, replicate=self._replicas)

    def _tabulate(self) -> list[int]:
        """The thread of each replica of each element, in row-major order."""
        points = itertools.product(*map(range, self._extents))
        return [int(self.thread_of(at, n)) for at in points for n in range(self._replicas)]

    def emit(self, operand: str = "") -> None:
        """Writes the layout of the fragment `%name : type`, or of the loop just started."""
        builder = current()
        scope = builder.open("layout")
        *point, replica = (builder.argument(INT32, scope) for _ in range(len(self._extents) + 1))
        arguments = [*point, replica] if self._replicas > 1 else point
        try:
            thread = self.thread_of(point, replica)
        except Exception:
            # Plain Python that branches on the indices, or looks them up, needs their numbers.
            del builder.scopes[builder.scopes.index(scope) + 1 :]
            position: Any = 0
            for index, size in zip(arguments, [*self._extents, self._replicas], strict=False):
                position = position * size + index
            thread = _look_up(self._tabulate(), position)
        owner = builder.evaluate(cast(as_index(thread, "the number of a thread"), INT32))
        builder.emit(f"tile.owner {owner.ssa}")
        builder.close(scope)
        place = syntax.location(scope.location)
        header = ", ".join(f"{argument.ssa}: i32 {place}" for argument in arguments)
        builder.emit(
            f"tile.thread_map {operand} over {self._extents} replicas {self._replicas} "
            f"{{\n^map({header}):\n{scope}}}"
        )


def _look_up(table: Sequence[int], position: Any, start: int = 0) -> Any:
    """`table[position - start]`, by bisection."""
    if len(set(table)) == 1:
        return table[0]
    half = len(table) // 2
    below, above = (
        _look_up(table[:half], position, start),
        _look_up(table[half:], position, start + half),
    )
    return select(position < start + half, below, above)
