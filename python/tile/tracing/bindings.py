"""Where a name, an item or an attribute has the value that tracing gave it.

A run-time loop's body is traced once, and both arms of a run-time `if` are. So what they rebind is
right only from there to their end, and only if nothing in the same loop has read it before.
"""

from __future__ import annotations

from collections.abc import Sequence

from tile.tracing.builder import Scope
from tile.tracing.diagnostics import refusal
from tile.tracing.expr import Expr

Scopes = Sequence[Scope]

_LOOPS = ("loop", "T.Parallel")

ADVICE = "keep a scalar in a T.alloc_var, give tiles a leading index, or loop over a Python list"


def is_same(a: object, b: object) -> bool:
    """Whether replacing one with the other changes nothing."""
    if a is b:
        return True
    if isinstance(a, Expr) and isinstance(b, Expr):
        return a.digest == b.digest
    if isinstance(a, tuple) and isinstance(b, tuple):
        return len(a) == len(b) and all(map(is_same, a, b))
    return type(a) is type(b) and isinstance(a, int | float | str) and repr(a) == repr(b)


def regions(scopes: Scopes, outside: Scopes = ()) -> list[Scope]:
    """The run-time loops and branches among `scopes`, but for those in `outside`."""
    return [s for s in scopes if (s.kind == "if" or s.kind in _LOOPS) and s not in outside]


def check_not_carried(name: str, read_in: Scopes, bound_in: Scopes) -> None:
    """Refuses to change what a loop that is still open has read, and would expect to see anew."""
    for scope in read_in:
        if scope.kind in _LOOPS and scope.is_open and scope not in bound_in:
            error = refusal(
                f"the run-time loop at line {scope.location.line} reads '{name}' and then rebinds "
                f"it, which its next trip would not see; {ADVICE}"
            )
            if scope.objections is None:
                raise error
            scope.objections.append(error)


class Binding:
    """A value, and the regions that were open when it was bound and when it was last read."""

    def __init__(self, value: object, scopes: Scopes, *, replaces: bool = False) -> None:
        """If it `replaces` another value, that one remains where a loop has no trip."""
        self.value = value
        self.bound_in = self.read_in = tuple(scopes)
        self._replaces = replaces
        # The regions that may end without having bound it.
        self._limits = [
            scope
            for scope in regions(scopes)
            if scope.kind == "if" or (replaces and (scope.labels or not scope.always_runs))
        ]

    @property
    def ended_with(self) -> Scope | None:
        """The region after which only a running kernel knows what it stands for."""
        for scope in self._limits:
            if not scope.is_open and scope.kind != "merged":
                return scope
        return None

    def read(self, name: str, scopes: Scopes) -> None:
        """Notes a use, which is refused if it comes too late."""
        if self._limits and (scope := self.ended_with):
            if not self._replaces:
                scope.check_open(name)
            raise refusal(
                f"'{name}' is used outside its scope: the run-time {scope.kind} at line "
                f"{scope.location.line} may or may not have rebound it; {ADVICE}"
            )
        self.read_in = tuple(scopes)

    def rebind(self, name: str, value: object, scopes: Scopes) -> Binding:
        """The binding after an assignment."""
        if is_same(value, self.value) and not self.ended_with:
            self.value = value
            return self
        check_not_carried(name, self.read_in, self.bound_in)
        return Binding(value, scopes, replaces=True)
