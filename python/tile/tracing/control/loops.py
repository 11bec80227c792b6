"""The loops of a kernel. Iterating one traces its body once."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from typing import Any

from tile.tracing import facts, syntax
from tile.tracing.arithmetic import binary
from tile.tracing.builder import Builder, current
from tile.tracing.control.branches import when
from tile.tracing.control.exits import body_text, leave
from tile.tracing.control.spaces import IndexSpace, one_or_all
from tile.tracing.conversion import as_index, cast, unify
from tile.tracing.diagnostics import Location, refusal
from tile.tracing.dtypes import BOOL
from tile.tracing.expr import Const, Expr, Value
from tile.tracing.layouts import Fragment
from tile.tracing.plain import watch_loop
from tile.tracing.scopes import Operation, Scope


class Loop:
    """A loop of the kernel. Iterating it traces the body once, with run-time indices."""

    def trace(self) -> Iterator[Any]:
        """Gives the indices once, between the start and the end of the loop's region."""
        raise NotImplementedError

    def __iter__(self) -> Iterator[Any]:
        """Only code that is not rewritten comes here."""
        return watch_loop(self.trace(), sys._getframe(1))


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
    """An unordered iteration space. A `layout` says which thread runs each iteration."""

    def __init__(self, extents: Sequence[object], layout: Fragment | None = None) -> None:
        self.extents = [as_index(extent, "a loop's extent") for extent in extents]
        self.layout = layout

    def trace(self) -> Iterator[Any]:
        builder = current()
        builder.require_kernel("T.Parallel")
        space = IndexSpace(builder, "T.Parallel", self.extents)
        # The layout stands directly in the loop, outside the block that `continue` leaves.
        if self.layout:
            self.layout.emit()
        layout = str(space.scope)
        space.scope.operations.clear()
        yield one_or_all(space.coordinates)
        builder.close(space.scope)
        builder.emit(f"tile.parallel {space} {{\n{layout}{body_text(space.scope, 'continue')}}}")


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
        # Whether the author spelled the stop as 0 or as negative, so that no size can raise it.
        self.stays_negative = False

    def as_range(self) -> range | None:
        """The same loop in Python, if its bounds are constant."""
        limits = self.start, self.stop, self.step
        return range(*limits) if all(isinstance(limit, Const) for limit in limits) else None

    def trace(self) -> Iterator[Any]:
        builder = current()
        kernel = builder.require_kernel("a loop with run-time bounds")
        if self.step.bounds[0] <= 0:
            # The IR counts upwards, so count the trips.
            start, stop, step = self.start, self.stop, self.step
            if isinstance(step, Const):
                trips = binary("ceildiv", start - stop, -step)
            else:
                trips = binary("ceildiv", stop - start, step)
            for trip in Serial(trips, unroll=self.unroll):
                counter = start + trip * step
                if start.bounds[1] >= 0:
                    kernel.ceilings[counter.digest] = facts.ENDLESS
                yield counter
            return

        start, stop, step = builder.evaluate_all([self.start, self.stop, self.step])
        scope = builder.open("loop")
        scope.is_dead = self.start.bounds[0] >= self.stop.bounds[1]
        index = builder.argument(start.dtype, scope)
        indices = self.as_range()
        scope.always_runs = self.start.bounds[1] < self.stop.bounds[0]
        last = indices[-1] if indices else self.stop.bounds[1] - 1
        index.bounds = self.start.bounds[0], max(last, self.start.bounds[0])
        index.limit = self.stop
        if self.stays_negative and self.stop.bounds[1] <= 0:
            kernel.ceilings[index.digest] = index.bounds[1]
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

    def trace(self) -> Iterator[Any]:
        return map(one_or_all, self._nest(()))

    def _nest(self, outer: tuple[Expr, ...]) -> Iterator[tuple[Expr, ...]]:
        if len(outer) == len(self.loops):
            yield outer
            return
        for index in self.loops[len(outer)]:
            yield from self._nest((*outer, index))


class While:
    """A `while` statement from its first test on, which shows whether it is a run-time loop."""

    def __init__(self) -> None:
        self._builder = current()
        self._body = self._builder.open("loop")
        self._test = self._builder.open("loop")
        self._accesses = self._builder.accesses
        self._may_change = False
        self._body.objections = self._test.objections = []

    def cancel(self) -> None:
        """The condition is a Python value, so what it did happens just once."""
        for scope in (self._test, self._body):
            self._builder.suspend(scope)
            scope.merge_into(self._builder.scope)

    def start(self, condition: object, *, binds: bool) -> None:
        """Ends the test. If that `binds` a name, it must stand in the region of the body."""
        builder, holds = self._builder, cast(condition, BOOL)
        builder.require_kernel("a while loop on a run-time condition")
        if self._body.objections:
            raise self._body.objections[0]
        self._body.objections = self._test.objections = None
        self._may_change = builder.accesses > self._accesses
        if binds:
            builder.suspend(self._test)
            self._test.merge_into(self._body)
            with when(~holds):
                leave("break")
            self._test, holds = builder.open("loop"), Const(True, BOOL)
        builder.emit(f"scf.condition({builder.evaluate(holds).ssa})")
        builder.close(self._test)

    def end(self) -> None:
        """Ends the body."""
        builder, scope = self._builder, self._body
        builder.close(scope)
        assert builder.kernel is not None
        if not ("break" in scope.labels or builder.kernel.has_exit or self._may_change):
            raise refusal(
                "this while loop could never end, because nothing changes its condition; "
                "keep what it counts in a T.alloc_var"
            )
        body = body_text(scope, "continue", "scf.yield")
        _emit_loop(builder, scope, f"scf.while : () -> () {{\n{self._test}}} do {{\n{body}}}")
