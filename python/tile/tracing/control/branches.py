"""What depends on a condition: `if`, partitions and `assert`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from tile.tracing import syntax
from tile.tracing.arithmetic import logical
from tile.tracing.builder import current
from tile.tracing.conversion import cast
from tile.tracing.dtypes import BOOL
from tile.tracing.expr import Const, Expr, Value
from tile.tracing.scopes import Operation, Scope


def _arm(scope: Scope) -> str:
    return f"{{\n{scope}{Operation('scf.yield', scope.location)}\n}}"


class Branch:
    """An `if`. Both arms of a run-time condition are traced, but one of a constant's."""

    def __init__(self, condition: object) -> None:
        self._builder = current()
        self._arms: list[Scope] = []
        self._test: Expr | None = None
        if not isinstance(condition, Expr) or isinstance(condition, Const):
            self._is_taken = bool(condition)
        elif self._builder.kernel is None:
            self._test = cast(condition, BOOL)
        else:
            self._test = self._builder.evaluate(cast(condition, BOOL))

    def then(self) -> bool:
        """Starts the first arm, and says whether to trace it."""
        if self._test is None:
            return self._is_taken
        self._open_arm(self._test)
        return True

    def otherwise(self) -> bool:
        """Starts the second arm, and says whether to trace it."""
        if self._test is None:
            return not self._is_taken
        self._close_arm()
        self._open_arm(~self._test)
        return True

    def end(self) -> None:
        """Ends the statement."""
        if self._test is None:
            return
        self._close_arm()
        if self._builder.kernel is not None:
            assert isinstance(self._test, Value)
            arms = map(_arm, self._arms)
            self._builder.emit(f"scf.if {self._test.ssa} {' else '.join(arms)}")

    def _open_arm(self, condition: Expr) -> None:
        self._arms.append(self._builder.open("if"))
        self._arms[-1].condition = condition
        self._arms[-1].is_dead = condition.bounds == (0, 0)
        if self._builder.kernel is None:
            self._arms[-1].operations = self._builder.function.operations
            self._builder.launch_conditions.append(condition)

    def _close_arm(self) -> None:
        self._builder.close(self._arms[-1])
        if self._builder.kernel is None:
            self._builder.launch_conditions.pop()


class Partition:
    """Code for a range of warps, which are the threads in which `is_member` holds."""

    def __init__(self, warps: range, is_member: Expr) -> None:
        self._builder = current()
        self._open = self._builder.require_kernel("a partition").partitions
        self._warps, self._is_member = warps, is_member

    def then(self) -> None:
        """Starts the body."""
        self._scope = self._builder.open("if")
        self._scope.condition = self._is_member
        self._open.append(self._warps)

    def end(self) -> None:
        """Ends the statement."""
        self._open.pop()
        self._builder.close(self._scope)
        warps = f"warps({self._warps.start} to {self._warps.stop})"
        self._builder.emit(f"tile.partition {warps} {{\n{self._scope}}}")


@contextmanager
def when(condition: Expr) -> Iterator[None]:
    """Runs what is traced inside only where `condition` holds."""
    if isinstance(condition, Const) and condition.value:
        yield
        return
    builder = current()
    test = builder.evaluate(condition)
    scope = builder.open("if")
    yield
    builder.close(scope)
    builder.emit(f"scf.if {test.ssa} {_arm(scope)}")


def require(condition: object, message: str) -> None:
    """Fails the call unless `condition` holds. Outside kernels, it is checked before any launch."""
    builder = current()
    holds = cast(condition, BOOL)
    if builder.scope is builder.function or builder.kernel is None:
        for reached in builder.launch_conditions:
            holds = logical("or", ~reached, holds)
    text = syntax.string(f"{builder.location}: {message}".replace("\0", " "))
    builder.emit(f"tile.assert {builder.evaluate(holds).ssa}, {text}")
