"""Where a name, an item or an attribute has the value that tracing gave it.

A run-time loop's body is traced once, and both arms of a run-time `if` are. So what they rebind is
right only from there to their end, and only if nothing in the same loop has read it before.
Beyond that, a name that holds a scalar with a dtype can have a carrier, and the rest is refused.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tile.tracing.carriers import Carrier, can_carry
from tile.tracing.diagnostics import refusal
from tile.tracing.expr import Const, Expr, Value
from tile.tracing.scopes import Scope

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
    return type(a) is type(b) and isinstance(a, int | float | str | bytes) and repr(a) == repr(b)


def regions(scopes: Scopes, outside: Scopes = ()) -> list[Scope]:
    """The run-time loops and branches among `scopes`, but for those in `outside`."""
    return [s for s in scopes if (s.kind == "if" or s.kind in _LOOPS) and s not in outside]


def _check_not_carried(name: str, read_in: Scopes, bound_in: Scopes) -> None:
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

    def __init__(self, value: Any, scopes: Scopes, *, replaces: bool = False) -> None:
        """If it `replaces` another value, that one remains where a loop has no trip."""
        self.value = value
        self.bound_in = self.read_in = tuple(scopes)
        self.carrier: Carrier | None = None
        # A name holds an int32 or a bool as Python's own number. This is that with its dtype.
        self.constant: Const | None = None
        self._replaces = replaces
        # The binding that gave the name this same value before, and still does elsewhere.
        self._earlier: Binding | None = None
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

    def prepare(self, name: str, scopes: Scopes) -> None:
        """Gets ready for a statement that may rebind the name in a run-time region, and read it."""
        # A carrier that starts inside a loop would miss that loop's earlier trips.
        is_repeated = any(scope.kind in _LOOPS for scope in regions(scopes, self.bound_in))
        if is_repeated or (self.carrier and self.carrier.regions):
            return
        if self.carrier and self._is_carried():
            self.carrier = Carrier(name, self.carrier.load())
            return
        initial = self.value if self.constant is None else self.constant
        if can_carry(initial) and not self.ended_with:
            self._read_earlier(name, scopes)
            self.carrier = Carrier(name, initial)

    def _is_carried(self) -> bool:
        """Whether only the carrier knows the value here."""
        if not (self.carrier and self.carrier.is_usable):
            return False
        is_repeated = any(s.kind == "loop" and s not in self.bound_in for s in self.carrier.regions)
        return is_repeated or self._is_past()

    def _is_past(self) -> bool:
        """Whether a loop or a branch around its assignment has ended."""
        return any(not scope.is_open for scope in regions(self.bound_in))

    def _read_earlier(self, name: str, scopes: Scopes) -> None:
        if self._earlier and self._is_past():
            self._earlier.note_read(name, scopes)

    def note_read(self, name: str, scopes: Scopes) -> None:
        """A possible use, which is refused if only a running kernel would know the value."""
        self.read_in = tuple(scopes)
        self._read_earlier(name, scopes)
        if self._limits and (scope := self.ended_with) and not self._is_carried():
            if not self._replaces:
                scope.check_open(name)
            raise refusal(
                f"'{name}' is used outside its scope: the run-time {scope.kind} at line "
                f"{scope.location.line} may or may not have rebound it; {ADVICE}"
            )

    def read(self, name: str, scopes: Scopes) -> Any:
        """A use, which is refused if it comes too late."""
        self.note_read(name, scopes)
        if self.carrier and self._is_carried():
            return self.carrier.load()
        if isinstance(self.value, Value):
            self.value.scope.check_open(name)
        return self.value

    def rebind(self, name: str, value: object, scopes: Scopes) -> Binding:
        """The binding after an assignment."""
        carrier = self.carrier
        is_carried = carrier and carrier.store(value)
        if is_same(value, self.value) and not (self.ended_with or carrier):
            return self._renew(value, scopes)
        each = self._earlier if is_carried else self
        while each:
            _check_not_carried(name, each.read_in, each.bound_in)
            each = each._earlier
        binding = Binding(value, scopes, replaces=True)
        binding.carrier = carrier if is_carried else None
        return binding

    def _renew(self, value: object, scopes: Scopes) -> Binding:
        """The name keeps its value on every path, but what follows reads this assignment."""
        self.value = value
        if not regions(scopes, self.bound_in):
            return self
        binding = Binding(value, scopes)
        binding._earlier = self._earlier if self._earlier and self._is_past() else self
        binding._limits, binding._replaces = self._limits, self._replaces
        binding.constant = self.constant
        return binding
