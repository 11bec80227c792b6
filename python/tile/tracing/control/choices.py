"""Expressions with arms, of which only the chosen one has its effects."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from tile.tracing.arithmetic import logical, select
from tile.tracing.builder import active_builder, current
from tile.tracing.conversion import as_expr, cast, unify
from tile.tracing.diagnostics import authors_frames, refusal
from tile.tracing.dtypes import BOOL
from tile.tracing.expr import Choice, Expr, Value
from tile.tracing.provenance import subexpressions
from tile.tracing.scopes import Scope


class Fork:
    """A run-time ternary, `and` or `or`. It is a branch only if an arm writes an operation."""

    def __init__(self, test: object) -> None:
        self._builder = current()
        self._test = cast(test, BOOL)
        self._arms: list[Scope] = []
        self._values: list[object] = []
        self._version = self._builder.version

    def start_arm(self) -> None:
        """Starts the arm for a test that holds, and the second time the other."""
        arm = self._builder.open("if", is_arm=True)
        arm.condition = ~self._test if self._arms else self._test
        arm.is_dead = arm.condition.bounds == (0, 0)
        self._arms.append(arm)

    def end_arm(self, value: object) -> None:
        """Ends the arm, which gives `value`."""
        self._values.append(value.now() if isinstance(value, Expr) else value)
        self._builder.suspend(self._arms[-1])

    def join(self, simpler: Expr | None = None) -> Expr:
        """The result, which is the `simpler` one if both arms are only values."""
        builder = self._builder
        is_unchanged = builder.version == self._version or builder.kernel is None
        if is_unchanged and not any(arm.operations for arm in self._arms):
            for arm in self._arms:
                arm.host = builder.scope
                arm.end()
            return select(self._test, *self._values) if simpler is None else simpler

        builder.require_kernel("a statement in a run-time 'and', 'or' or ternary")
        values, results = unify(*self._values), []
        for arm, value in zip(self._arms, values, strict=True):
            with builder.within(arm):
                results.append(builder.evaluate(value))
            arm.end()
        choice = Choice(self._test, *values)
        return builder.join(choice, builder.evaluate(self._test), self._arms, results)


def if_chosen(effect: Callable[[], Expr], condition: object = True) -> Expr:
    """Runs `effect` if `condition` holds, and otherwise gives 0.

    In an argument of `T.if_then_else`, that must also be the chosen one.
    """
    builder = current()
    if builder.guard is not None:
        return _only_if(logical("and", builder.guard, condition), effect)
    result = builder.evaluate(_only_if(as_expr(condition), effect))
    result.callers = [(frame, frame.f_lineno) for frame in authors_frames()]
    builder.has_effects = True
    return result


def _only_if(guard: Expr, effect: Callable[[], Expr]) -> Expr:
    builder = current()
    with builder.guarded(None):
        if guard.bounds == (1, 1):
            return effect()
        fork = Fork(guard)
        fork.start_arm()
        result = builder.evaluate(effect())
        fork.end_arm(result)
        fork.start_arm()
        fork.end_arm(cast(0, result.dtype))
        return fork.join()


def check_arms(condition: object, *arms: object) -> None:
    """Refuses a `T.if_then_else` with an effect that Python ran before the choice could be seen."""
    builder = active_builder()
    if builder is None or not builder.has_effects:
        return
    caller = next(authors_frames(), None)
    tested = {id(effect) for effect in _effects(condition)}
    for effect in _effects(*arms):
        is_argument = any(f is caller and line >= f.f_lineno for f, line in effect.callers)
        if is_argument and id(effect) not in tested:
            raise refusal(
                "plain Python has run the atomic, shuffle or random draw in this arm whatever the "
                "condition; write `a if c else b` in a @T.macro, or bind it on an earlier line"
            )


def _effects(*roots: object) -> Iterator[Value]:
    parts = subexpressions(root for root in roots if isinstance(root, Expr))
    return (part for part in parts if isinstance(part, Value) and part.callers)
