"""The loops of a kernel. Iterating one traces its body once."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any

from tile.tracing import syntax
from tile.tracing.arithmetic import binary
from tile.tracing.builder import Builder, Operation, Scope, current, snapshot
from tile.tracing.control.exits import body_text
from tile.tracing.control.launches import Kernel
from tile.tracing.control.spaces import IndexSpace, one_or_all
from tile.tracing.conversion import as_index, cast, unify
from tile.tracing.diagnostics import Location, refusal
from tile.tracing.dtypes import BOOL
from tile.tracing.expr import Const, Expr, Value
from tile.tracing.layouts import Fragment


class Loop:
    """A loop of the kernel. Iterating it traces the body once, with run-time indices."""

    def __iter__(self) -> Iterator[Any]:
        raise NotImplementedError


def _emit_loop(builder: Builder, scope: Scope, text: str) -> None:
    if "break" in scope.labels:
        text = f"tile.block {scope.labels['break']} {{\n{Operation(text, scope.location)}\n}}"
    builder.emit(text)


def _for(index: Value, limits: Sequence[Value], body: str, where: Location, hints: str = "") -> str:
    """An `scf.for`, in the generic form: only that has room for the index's name."""
    dtype = index.dtype.mlir
    return (
        f'"scf.for"({", ".join(limit.ssa for limit in limits)}) ({{\n'
        f"^body({index.ssa}: {dtype} {syntax.location(where, index.name)}):\n{body}}}) "
        f"{hints}: ({dtype}, {dtype}, {dtype}) -> ()"
    )


class Parallel(Loop):
    """An unordered iteration space.

    A `layout` says which thread runs each iteration. It is only a hint until the body depends on
    its thread. Then the loop is written out for each thread, so that every target agrees.
    """

    def __init__(self, extents: Sequence[object], layout: Fragment | None = None) -> None:
        self.extents = [as_index(extent, "a loop's extent") for extent in extents]
        self.layout = layout
        self.observes_threads = False

    def follow(self, layout: Fragment, indices: Sequence[Expr]) -> None:
        """Takes the layout of a fragment that the loop's own indices select from."""
        if not self.layout and _digests(indices) == _digests(self._space.coordinates):
            self.layout = layout

    def __iter__(self) -> Iterator[Any]:
        builder = current()
        kernel = builder.require_kernel("T.Parallel")
        space = self._space = IndexSpace(builder, "T.Parallel", self.extents)
        builder.parallels.append(self)
        yield one_or_all(space.coordinates)
        builder.parallels.pop()
        if self.layout and self.observes_threads:
            self._emit_for_each_thread(builder, kernel, self.layout)
            return
        builder.close(space.scope)
        hints = ""
        if self.layout and len(self.layout.shape) == len(self.extents):
            hints = self.layout.attributes(math.prod(kernel.threads))
        body = body_text(space.scope, "continue")
        builder.emit(f"tile.parallel {space} {{\n{body}}} {hints}")

    def _emit_for_each_thread(self, builder: Builder, kernel: Kernel, layout: Fragment) -> None:
        scope, point = self._space.scope, self._space.coordinates
        if len(layout.shape) != len(point) or layout.get_thread_size() > math.prod(kernel.threads):
            raise refusal(f"{layout!r} does not fit this loop's rank and its block's threads")
        builder.location = scope.location
        guard = builder.open("if")
        is_mine = builder.evaluate(kernel.thread_number() == layout.thread_of(point))
        builder.close(guard)
        builder.close(scope)
        end = Operation("scf.yield", scope.location)
        text = f"scf.if {is_mine.ssa} {{\n{body_text(scope, 'continue', 'scf.yield')}}}"
        before = str(guard)
        for index, extent in reversed(list(zip(point, self.extents, strict=True))):
            limits = builder.evaluate_all([Const(0, index.dtype), extent, Const(1, index.dtype)])
            body = f"{before}{Operation(text, scope.location)}\n{end}\n"
            before, text = "", _for(index, limits, body, scope.location)
        builder.emit(text)


def _digests(values: Sequence[Expr]) -> list[int]:
    return [value.digest for value in values]


class Serial(Loop):
    """A loop over what `range(start, stop, step)` would give. With `stages`, it is pipelined."""

    def __init__(
        self,
        start: object,
        stop: object = None,
        step: object = None,
        *,
        unroll: bool = False,
        stages: int | None = None,
    ) -> None:
        limits = (0, start) if stop is None else (start, stop)
        self.start, self.stop, self.step = unify(
            *(as_index(limit, "a loop's bound") for limit in limits),
            as_index(1 if step is None else step, "a loop's step"),
        )
        if self.step.bounds == (0, 0):
            raise refusal("a loop's step cannot be zero")
        self.unroll = unroll
        self.stages = stages

    def as_range(self) -> range | None:
        """The same loop in Python, if its bounds are constant."""
        limits = self.start, self.stop, self.step
        return range(*limits) if all(isinstance(limit, Const) for limit in limits) else None

    def __iter__(self) -> Iterator[Any]:
        builder = current()
        builder.require_kernel("a loop with run-time bounds")
        if self.step.bounds[0] <= 0:
            # The IR counts upwards, so count the trips.
            start, stop, step = (snapshot(v) for v in (self.start, self.stop, self.step))
            if isinstance(step, Const):
                trips = binary("ceildiv", start - stop, -step)
            else:
                trips = binary("ceildiv", stop - start, step)
            for trip in Serial(trips, unroll=self.unroll):
                yield start + trip * step
            return

        start, stop, step = builder.evaluate_all([self.start, self.stop, self.step])
        scope = builder.open("loop")
        index = builder.argument(start.dtype, scope)
        indices = self.as_range()
        last = indices[-1] if indices else self.stop.bounds[1] - 1
        index.bounds = self.start.bounds[0], max(last, self.start.bounds[0])
        yield index
        builder.close(scope)

        name, dtype = syntax.location(scope.location, index.name), index.dtype.mlir
        if self.stages is not None:
            text = (
                f"tile.pipelined {index.ssa} {name} = {start.ssa} to {stop.ssa} "
                f"stages({self.stages}) : {dtype} {{\n{body_text(scope, 'continue')}}}"
            )
        else:
            body, hints = body_text(scope, "continue", "scf.yield"), "{tile.unroll} " * self.unroll
            text = _for(index, [start, stop, step], body, scope.location, hints)
        _emit_loop(builder, scope, text)


class Grid(Loop):
    """Nested serial loops, the last of which runs fastest."""

    def __init__(self, extents: Sequence[object]) -> None:
        self.loops = [Serial(extent) for extent in extents]

    def __iter__(self) -> Iterator[Any]:
        return map(one_or_all, self._nest(()))

    def _nest(self, outer: tuple[Expr, ...]) -> Iterator[tuple[Expr, ...]]:
        if len(outer) == len(self.loops):
            yield outer
            return
        for index in self.loops[len(outer)]:
            yield from self._nest((*outer, index))


class While(Loop):
    """A loop that evaluates `condition` before each trip."""

    def __init__(self, condition: Expr) -> None:
        self.condition = cast(condition, BOOL)

    def __iter__(self) -> Iterator[None]:
        builder = current()
        builder.require_kernel("a while loop on a run-time condition")
        before = builder.open("loop")
        builder.emit(f"scf.condition({builder.evaluate(self.condition).ssa})")
        builder.close(before)
        scope = builder.open("loop")
        yield None
        builder.close(scope)

        assert builder.kernel is not None
        may_leave = "break" in scope.labels or builder.kernel.has_exit
        if not (may_leave or self.condition.is_volatile):
            raise refusal(
                "this while loop could never end, because nothing changes its condition; "
                "keep what it counts in a T.alloc_var"
            )
        body = body_text(scope, "continue", "scf.yield")
        _emit_loop(builder, scope, f"scf.while : () -> () {{\n{before}}} do {{\n{body}}}")
