"""Takes a name's value from one trip of a run-time loop to the next, and out of a branch."""

from __future__ import annotations

import functools

from tile.tracing.buffers import Buffer, Variable
from tile.tracing.builder import current
from tile.tracing.conversion import as_expr, as_number
from tile.tracing.diagnostics import refusal
from tile.tracing.dtypes import promote
from tile.tracing.expr import Expr, Value
from tile.tracing.scopes import Scope


def can_carry(value: object) -> bool:
    """Whether it is a scalar that has a dtype, and can still be used."""
    is_gone = isinstance(value, Value) and not value.scope.is_open
    is_scalar = isinstance(value, Expr) and value.dtype.lanes == 1
    return is_scalar and not (is_gone or isinstance(value, Variable))


class Carrier:
    """A hidden variable for a name that the statement now starting may rebind and then read.

    The name still stands for the value that it was last given wherever that is the right one. So
    the variable exists only if it is needed.
    """

    def __init__(self, name: str, initial: Expr) -> None:
        self._builder = builder = current()
        self._name, self._initial = name, initial
        self._home, self._statement = builder.scope, builder.location
        self._depth = len(builder.scopes)
        # Whether a trip has read it, and so may see what an earlier trip gives the name.
        self._was_read = False
        # The last reading, and its version. Using it again shows that `A[x : x + 2]` is 2 long.
        self._last: tuple[Value, int] | None = None

    @property
    def regions(self) -> list[Scope]:
        """The open regions from its statement's own on, if that is a run-time loop or branch."""
        inner = self._builder.scopes[self._depth :]
        is_inside = inner and self._home.is_open and inner[0].location == self._statement
        return inner if is_inside else []

    @property
    def is_usable(self) -> bool:
        """Whether the region around its statement is still open."""
        return self._home.is_open

    @functools.cached_property
    def _variable(self) -> Variable:
        # The statement's own operation is written when it ends, so this stands before that.
        with self._builder.within(self._home):
            buffer = Buffer((), self._initial.dtype, "local").define("tile.alloc")
            assert buffer.definition
            buffer.name = buffer.definition.name = self._name
            variable = Variable(buffer)
            variable.store(self._initial)
        return variable

    def load(self) -> Expr:
        """What the name stands for here."""
        self._was_read |= any(scope.kind == "loop" for scope in self.regions)
        builder, variable, last = self._builder, self._variable, self._last
        if not (last and last[0].scope is builder.scope and last[1] == builder.version):
            self._last = last = builder.evaluate(variable), builder.version
        return last[0]

    def store(self, value: object) -> bool:
        """Takes the name's new value, or says that it cannot."""
        dtype = self._initial.dtype
        if not self.regions:
            return False
        given = None
        if can_carry(value):
            given = as_expr(value).dtype
        elif (number := as_number(value)) is not None:
            given = as_expr(value).dtype
            if isinstance(number, float) or dtype.convert(number) == number:
                given = promote(given, dtype)
        is_shared = any(scope.kind == "T.Parallel" for scope in self.regions)
        if given == dtype and not is_shared:
            self._variable.store(value)
            return True
        if self._was_read:
            raise refusal(
                f"the statement at line {self._statement.line} carries '{self._name}' as "
                f"{dtype}, so it cannot be rebound "
                + ("in a T.Parallel" if is_shared else f"to {given or 'anything else'}")
            )
        return False
