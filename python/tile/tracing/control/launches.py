"""`with T.Kernel(...)`: a grid of blocks, and the indices of its blocks and threads."""

from __future__ import annotations

import math
from collections.abc import Sequence
from types import TracebackType
from typing import Any

from tile.tracing.arithmetic import select
from tile.tracing.builder import Scope, current
from tile.tracing.control.exits import body_text
from tile.tracing.control.spaces import IndexSpace, one_or_all
from tile.tracing.diagnostics import refusal
from tile.tracing.dtypes import INT32
from tile.tracing.expr import Expr, Op, Value


class Kernel:
    """A launch. Entering it gives the block's indices."""

    def __init__(self, grid: Sequence[Expr], threads: Sequence[int], names_threads: bool) -> None:
        self.grid = grid
        self.threads = threads
        self.names_threads = names_threads
        # The hint of `T.use_swizzle`, as `tile.panel` has it.
        self.panel = 0
        # The most that a loop's index could be at any size, by digest, where that needs saying.
        self.ceilings: dict[int, float] = {}
        # What the names of the language keep for the length of a launch.
        self.state: dict[str, Any] = {}

    @property
    def scope(self) -> Scope:
        """The region of the body."""
        return self._space.scope

    @property
    def thread_extents(self) -> list[int]:
        """The number of threads along each of the three dimensions."""
        return [*self.threads, 1, 1][:3]

    def thread_index(self, dim: int) -> Expr:
        """A thread's index along one dimension."""
        index = Op(INT32, f"thread {dim}", (), f"tile.thread_id {dim}")
        index.bounds = 0, self.thread_extents[dim] - 1
        return index

    def thread_number(self) -> Expr:
        """A thread's place in the block, with the first dimension fastest."""
        extents, number = self.thread_extents, self.thread_index(0)
        for dim in (1, 2):
            if extents[dim] > 1:
                number += self.thread_index(dim) * math.prod(extents[:dim])
        return number

    @property
    def blocks(self) -> list[Value]:
        """The index of the block in each dimension of the grid."""
        return self._space.coordinates

    @property
    def has_exit(self) -> bool:
        """Whether a thread may have ended early so far."""
        return bool(self._space.scope.labels)

    def __enter__(self) -> Any:
        builder = current()
        if builder.kernel is not None:
            raise refusal("a T.Kernel cannot be inside another")
        builder.signature.check_constants_found()
        # A launch stands directly in its function, so an `if` around it empties the grid instead.
        grid = list(self.grid)
        for condition in builder.launch_conditions:
            grid[0] = select(condition, grid[0], 0)
        self._space = IndexSpace(builder, "T.Kernel", grid)
        builder.kernel = self
        return one_or_all(self.blocks)

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if error is not None:
            return
        builder, scope = current(), self._space.scope
        builder.close(scope)
        builder.kernel = None
        threads = ", ".join(map(str, self.threads))
        body = body_text(scope, "T.thread_return")
        launch = builder.emit(f"tile.kernel {self._space} threads({threads}) {{\n{body}}}")
        if self.panel:
            launch.attributes.append(f"tile.panel = {self.panel}")
        if not self.names_threads:
            builder.open_launches.append(launch)
