"""What the statements inside `with T.Kernel(...)` know of their launch."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from tile.tracing.dtypes import INT32
from tile.tracing.expr import Expr, Op, Value
from tile.tracing.scopes import Scope


class Launch:
    """A grid of blocks whose body is being traced."""

    # The region of the body, and the index of the block in each dimension of the grid.
    scope: Scope
    blocks: list[Value]

    def __init__(self, grid: Sequence[Expr], threads: Sequence[int], names_threads: bool) -> None:
        self.grid = grid
        self.threads = threads
        self.names_threads = names_threads
        # The hint of `T.use_swizzle`, as `tile.panel` has it.
        self.panel = 0
        # The most that a loop's index could be at any size, by digest, where that needs saying.
        self.ceilings: dict[int, float] = {}
        # The warps of each partition around the statement being traced, outermost first.
        self.partitions: list[range] = []
        # What the names of the language keep for the length of a launch.
        self.state: dict[str, Any] = {}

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
    def has_exit(self) -> bool:
        """Whether a thread may have ended early so far."""
        return bool(self.scope.labels)
