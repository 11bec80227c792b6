"""What a launch and a parallel loop share: a box of indices, and a region that runs for each."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tile.tracing import syntax
from tile.tracing.builder import Builder
from tile.tracing.expr import Const, Expr
from tile.tracing.scopes import ScopeKind


class IndexSpace:
    """The open region of a `tile.kernel` or a `tile.parallel`, and its coordinates."""

    def __init__(self, builder: Builder, kind: ScopeKind, extents: Sequence[Expr]) -> None:
        self._extents = [
            str(max(extent.value, 0)) if isinstance(extent, Const) else builder.evaluate(extent).ssa
            for extent in extents
        ]
        self.scope = builder.open(kind)
        self.scope.is_dead = any(extent.bounds[1] <= 0 for extent in extents)
        self.scope.always_runs = all(extent.bounds[0] > 0 for extent in extents)
        self.coordinates = [builder.argument(extent.dtype, self.scope) for extent in extents]
        for coordinate, extent in zip(self.coordinates, extents, strict=True):
            coordinate.bounds = 0, max(extent.bounds[1] - 1, 0)
            coordinate.limit = extent

    def __str__(self) -> str:
        coordinates = (
            f"{syntax.integer(c.ssa, c.dtype)} {syntax.location(self.scope.location, c.name)}"
            for c in self.coordinates
        )
        return f"({', '.join(coordinates)}) in ({', '.join(self._extents)})"


def one_or_all(indices: Sequence[Any]) -> Any:
    return indices[0] if len(indices) == 1 else tuple(indices)
