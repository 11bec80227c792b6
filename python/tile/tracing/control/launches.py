"""`with T.Kernel(...)`: the start and the end of a launch."""

from __future__ import annotations

from types import TracebackType
from typing import Any

from tile.tracing.arithmetic import select
from tile.tracing.builder import current
from tile.tracing.control.exits import body_text
from tile.tracing.control.spaces import IndexSpace, one_or_all
from tile.tracing.diagnostics import refusal
from tile.tracing.launch import Launch
from tile.tracing.signature import Signature


class Kernel(Launch):
    """A launch. Entering it gives the block's indices."""

    def __enter__(self) -> Any:
        builder = current()
        if builder.kernel is not None:
            raise refusal("a T.Kernel cannot be inside another")
        builder.state(Signature).check_constants_found()
        # A launch stands directly in its function, so an `if` around it empties the grid instead.
        grid = list(self.grid)
        for condition in builder.launch_conditions:
            grid[0] = select(condition, grid[0], 0)
        self._space = IndexSpace(builder, "T.Kernel", grid)
        self.scope, self.blocks = self._space.scope, self._space.coordinates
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
        builder, scope = current(), self.scope
        builder.close(scope)
        builder.kernel = None
        threads = ", ".join(map(str, self.threads))
        body = body_text(scope, "T.thread_return")
        launch = builder.emit(f"tile.kernel {self._space} threads({threads}) {{\n{body}}}")
        if self.panel:
            launch.attributes.append(f"tile.panel = {self.panel}")
        if not self.names_threads:
            builder.open_launches.append(launch)
