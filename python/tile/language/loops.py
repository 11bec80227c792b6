"""Loops and branches. Keywords that only tune TileLang's schedules are accepted and unused."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from tile.language.scalars import ceildiv, clamp, index_to_coordinates
from tile.tracing import control
from tile.tracing.builder import current
from tile.tracing.conversion import as_expr, as_index, as_python, as_static, cast
from tile.tracing.diagnostics import refusal
from tile.tracing.dtypes import BOOL
from tile.tracing.layouts import Fragment
from tile.tracing.plain import PlainCaller


def Parallel(
    *extents: object,
    coalesced_width: object = None,
    loop_layout: object = None,
    prefer_async: object = None,
    annotations: object = None,
) -> control.Loop:
    """Runs the body once for each point of a box, in no order, on the threads of the block."""
    if not extents:
        raise refusal("T.Parallel needs at least one extent")
    if not isinstance(loop_layout, Fragment | None):
        raise refusal(f"loop_layout must be a T.Fragment, but is {loop_layout!r}")
    return control.Parallel(extents, loop_layout)


def Pipelined(
    start: object,
    stop: object = None,
    num_stages: object = 0,
    order: object = None,
    stage: object = None,
    sync: object = None,
    group: object = None,
    annotations: object = None,
) -> control.Loop:
    """A serial loop whose copies may run up to `num_stages` trips ahead."""
    stages = as_static(num_stages, "num_stages")
    if stages < 0:
        raise refusal(f"num_stages cannot be negative, but is {stages}")
    if stages >= 2**31:
        raise refusal(f"num_stages must fit int32, but is {stages}")
    return control.Serial(start, stop, stages=stages)


def serial(
    start: object, stop: object = None, step: object = None, *, annotations: object = None
) -> control.Loop:
    """A loop like `range`, whose index is a run-time value."""
    return control.Serial(start, stop, step)


def unroll(
    start: object,
    stop: object = None,
    step: object = None,
    *,
    explicit: bool = False,
    unroll_factor: object = None,
    annotations: object = None,
) -> control.Loop:
    """A serial loop that is worth unrolling."""
    return control.Serial(start, stop, step, unroll=True)


def vectorized(start: object, stop: object = None, *, annotations: object = None) -> control.Loop:
    """A short serial loop whose accesses are worth joining into vectors."""
    return control.Serial(start, stop, unroll=True)


def grid(*extents: object) -> control.Loop:
    """Nested serial loops, the last of which runs fastest."""
    return control.Grid(extents)


class Persistent(control.Loop):
    """The points of `domain` that fall to block `index` of `wave_size`, which take turns.

    Points come in strips, `group_size` wide along the last dimension.
    """

    def __init__(
        self,
        domain: Sequence[object],
        wave_size: object,
        index: object,
        group_size: object = 8,
        num_stages: object = 0,
        *,
        annotations: object = None,
    ) -> None:
        if not domain:
            raise refusal("T.Persistent needs at least one extent")
        self._arguments = [as_index(value) for value in (*domain, wave_size, index, group_size)]

    def trace(self) -> Iterator[Any]:
        *leading, last, blocks, block, group_size = map(as_python, self._arguments)
        width = clamp(last, 1, clamp(group_size, 1, 2**31 - 1))
        strips = [ceildiv(last, width), *leading, width]
        for turn in control.Serial(block, math.prod(strips), blocks):
            strip, *point, offset = index_to_coordinates(turn, strips)
            column = current().evaluate(strip * width + offset)
            with control.when(as_expr(column < last)):
                yield (*point, column) if point else column


class If:
    """`with T.If(condition):`, which holds a `with T.Then():` and perhaps a `with T.Else():`."""

    def __init__(self, condition: object) -> None:
        self._condition = cast(condition, BOOL)

    def __enter__(self) -> None:
        builder = current()
        # Python runs both `with` blocks whatever the condition, so it must not be a constant.
        self.branch = control.Branch(builder.evaluate(self._condition))
        self.branch.then()
        builder.scope.statement = self
        self.caller = PlainCaller(sys._getframe(1))

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if error is None:
            self.caller.check()
            self.branch.end()


class Then:
    """The first arm of a `T.If`."""

    def __enter__(self) -> None:
        _enclosing_if("T.Then")

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        pass


class Else(Then):
    """The second arm of a `T.If`."""

    def __enter__(self) -> None:
        statement = _enclosing_if("T.Else")
        statement.caller.check()
        statement.branch.otherwise()


def _enclosing_if(name: str) -> If:
    statement = current().scope.statement
    if not isinstance(statement, If):
        raise refusal(f"{name} must stand directly in a T.If, and T.Then before T.Else")
    return statement


def continue_loop() -> None:
    """The same as `continue`."""
    control.leave("continue")


def loop_break() -> None:
    """The same as `break`."""
    control.leave("break")
