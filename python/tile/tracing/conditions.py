"""What `and`, `or`, `not`, `in` and ternaries mean. Rewritten code calls these.

Each operand stays where its author wrote it, between two of the calls. So Python evaluates it at
the usual time and in the usual scope, and a `:=` in it works.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

from tile.tracing import arithmetic
from tile.tracing.builder import current
from tile.tracing.control import Fork
from tile.tracing.conversion import as_expr, as_python, cast
from tile.tracing.dtypes import BOOL
from tile.tracing.expr import Const, Expr
from tile.tracing.objects import Watcher
from tile.tracing.vectors import is_vector


def is_run_time(value: object) -> bool:
    """Whether only a running kernel knows `value`."""
    return isinstance(value, Expr) and not isinstance(value, Const)


class Conditions:
    """The conditional expressions that are being evaluated in one frame."""

    def __init__(self) -> None:
        self._builder = current()
        self._watcher = Watcher(self._builder)
        # For each, innermost last: its test, and its fork if that is a run-time value.
        self._forks: list[tuple[Any, Fork | None]] = []
        # For each `T.if_then_else`: the guard around it, and then its condition.
        self._guards: list[list[Any]] = []
        # The middle of a chain of comparisons, and what a constant test has already chosen.
        self._kept: Any = None
        self._chosen: Any = None

    def _end_arm(self, fork: Fork, value: object) -> None:
        fork.end_arm(value)
        self._watcher.end_regions()

    def negate(self, value: Any) -> Any:
        """`not value`."""
        return ~cast(value, BOOL) if is_run_time(value) else not value

    def contains(self, item: Any, container: Any) -> Any:
        """`item in container`."""
        if type(container) is range and container and is_run_time(item) and not item.dtype.is_float:
            least, greatest = sorted((container[0], container[-1]))
            return (
                (item >= least) & (item <= greatest) & ((item - least) % abs(container.step) == 0)
            )
        is_sequence = type(container) in (list, tuple)
        is_plain = is_sequence or type(container) in (set, frozenset, dict, range)
        if (is_plain and is_run_time(item)) or (is_sequence and any(map(is_run_time, container))):
            tests = (item == each for each in container)
            return as_python(functools.reduce(operator.or_, tests, as_expr(False)))
        return item in container

    # `a < b < c` is `a < keep(b) and kept() < c`.

    def keep(self, value: Any) -> Any:
        self._kept = value
        return value

    def kept(self) -> Any:
        return self._kept

    # `a if test else b` is `choose(b if otherwise(a if then(test) else None) else None)`.

    def then(self, test: Any) -> bool:
        if not is_run_time(test):
            self._forks.append((bool(test), None))
            return bool(test)
        fork = Fork(test)
        self._forks.append((test.now(), fork))
        fork.start_arm()
        return True

    def otherwise(self, first: Any) -> bool:
        test, fork = self._forks[-1]
        if fork is None:
            self._chosen = first
            return not test
        self._end_arm(fork, first)
        fork.start_arm()
        return True

    def choose(self, second: Any) -> Any:
        test, fork = self._forks.pop()
        if fork is None:
            return self._chosen if test else second
        self._end_arm(fork, second)
        return fork.join()

    # `a and b` is `logical("and", b if goes_on("and", a) else None)`.

    def goes_on(self, kind: str, left: Any) -> bool:
        if is_run_time(left):
            return self.then(left) if kind == "and" else self.otherwise(self.then(left))
        goes_on = bool(left) == (kind == "and")
        self._forks.append((goes_on, None))
        self._chosen = left
        return goes_on

    def logical(self, kind: str, right: Any, is_test: bool) -> Any:
        """If it `is_test`, only the truth of the result matters."""
        left, fork = self._forks.pop()
        if fork is None:
            return right if left else self._chosen
        truth = arithmetic.logical(kind, left, right)
        is_number = not (is_test or as_expr(right).dtype.is_bool)
        self._end_arm(fork, right if is_number else cast(right, BOOL))
        if kind == "and":
            fork.start_arm()
            self._end_arm(fork, False)
        return fork.join(None if is_number else truth)

    # `f(c, a, b)`, for an `f` that is spelled like `T.if_then_else`, is
    # `select(f)(guard(c), guard_otherwise(a), unguard(b))`.

    def select(self, function: Callable[..., Any]) -> Callable[..., Any]:
        is_ours = str(getattr(function, "__module__", "")).startswith("tile.")
        self._guards.append([self._builder.guard] if is_ours else [])
        return function

    def guard(self, condition: Any) -> Any:
        if is_vector(condition):
            # Each lane chooses for itself, so both arms are evaluated.
            self._guards[-1].clear()
        if self._guards[-1]:
            self._guards[-1].append(cast(condition, BOOL))
            self._narrow(*self._guards[-1])
        return condition

    def guard_otherwise(self, first: Any) -> Any:
        if self._guards[-1]:
            outer, condition = self._guards[-1]
            self._narrow(outer, ~condition)
        return first

    def unguard(self, second: Any) -> Any:
        if guards := self._guards.pop():
            self._builder.guard = guards[0]
        return second

    def _narrow(self, outer: Expr | None, condition: Expr) -> None:
        both = condition if outer is None else arithmetic.logical("and", outer, condition)
        self._builder.guard = both
