"""What the statements of a kernel or a macro mean. Rewritten code calls these."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import GeneratorType
from typing import Any

from tile.errors import TileWarning
from tile.tracing import arithmetic, control
from tile.tracing.buffers import Buffer, Region, Variable
from tile.tracing.builder import Scope, current
from tile.tracing.conversion import as_number, as_python, cast
from tile.tracing.diagnostics import Location, refusal
from tile.tracing.dtypes import BOOL, DType
from tile.tracing.expr import Const, Expr, Symbol, Value
from tile.tracing.limits import MOST_UNROLLED_TRIPS
from tile.tracing.signature import Parameter, TensorType


def is_run_time(value: object) -> bool:
    """Whether only a running kernel knows `value`."""
    return isinstance(value, Expr) and not isinstance(value, Const)


class Trips:
    """One `for` or `while` statement: a loop of the kernel, or one that Python unrolls."""

    def __init__(self, iterable: Iterable[Any]) -> None:
        self._iterable = iterable
        self._scope = current().scope

    def __iter__(self) -> Iterator[Any]:
        return iter(self._iterable)

    def leave(self, how: control.Exit) -> bool:
        """Traces a `break` or a `continue`, and says whether Python must do it too."""
        if isinstance(self._iterable, control.Loop):
            control.leave(how)
            return False
        if current().scope is not self._scope:
            raise refusal(
                f"a run-time condition cannot {how} a loop over Python values; use T.serial"
            )
        return True

    def check_else(self) -> None:
        """Refuses the `else` of a run-time loop."""
        if isinstance(self._iterable, control.Loop):
            raise refusal("a run-time loop cannot have an else")


class _Binding:
    """What a name stands for, and the regions that were open when it was bound and last read."""

    def __init__(self, value: Any, scopes: Sequence[Scope]) -> None:
        self.value = value
        self.bound_in = self.read_in = tuple(scopes)
        # After a run-time `if` the name has no value, even if it is a Python number.
        self.scope = next((scope for scope in reversed(scopes) if scope.kind == "if"), scopes[0])

    @property
    def is_variable(self) -> bool:
        """Whether assigning to the name stores."""
        is_variable = isinstance(self.value, Variable)
        return is_variable and self.scope.is_open and self.value.buffer.home.is_open

    @property
    def seems_carried(self) -> bool:
        """Whether a loop that is still open read it, and would expect to see a change."""
        inner = (scope for scope in self.read_in if scope not in self.bound_in)
        return any(scope.kind == "loop" and scope.is_open for scope in inner)


class Frame:
    """The names of one call of a kernel's body or of a macro."""

    branch = control.Branch

    def __init__(self, file: str, finish: Callable[[Any], Any] = lambda value: value) -> None:
        self._builder = current()
        self._file = file
        self._finish = finish
        self._outer_scopes = len(self._builder.scopes)
        self._bindings: dict[str, _Binding] = {}

    def at(self, line: int, column: int) -> None:
        """Starts a statement."""
        self._builder.location = Location(self._file, line, column)

    def _warn(self, message: str) -> None:
        if not self._builder.signature.is_provisional:
            file, line, _ = self._builder.location
            warnings.warn_explicit(message, TileWarning, file, line)

    # Names

    def read(self, name: str, value: Any) -> Any:
        """A use of a local name."""
        if binding := self._bindings.get(name):
            binding.scope.check_open(name)
            binding.read_in = tuple(self._builder.scopes)
        if isinstance(value, Value):
            value.scope.check_open(name)
        return value

    def assign(self, name: str, value: Any) -> Any:
        """`name = value`, which stores if the name is a variable, and binds it otherwise."""
        old = self._bindings.get(name)
        is_new_variable = isinstance(value, Variable) and not value.is_named
        is_scalar = isinstance(value, Expr) or as_number(value) is not None
        if old and is_scalar and not is_new_variable:
            if old.is_variable:
                old.value.store(value)
                return old.value
            if old.seems_carried:
                self._warn(f"the loop's next trip will not see this '{name}'; use T.alloc_var")
        return self.bind(name, value)

    def bind(self, name: str, value: Any) -> Any:
        """Makes `name` stand for what `value` is now."""
        value = self.snapshot(value)
        if isinstance(value, Variable):
            value.is_named = True
            _name(value.buffer, name)
        elif isinstance(value, Buffer | Value):
            _name(value, name)
        self.adopt(name, value)
        return value

    def adopt(self, name: str, value: object) -> None:
        """Records that `name` stands for `value` itself."""
        self._bindings[name] = _Binding(value, self._builder.scopes)

    def snapshot(self, value: Any) -> Any:
        """Evaluates an expression here, so that later stores do not change it."""
        if isinstance(value, Region):
            starts = [control.snapshot(start) for start in value.starts]
            return Region(value.buffer, starts, [self.snapshot(size) for size in value.shape])
        if not isinstance(value, Expr) or (isinstance(value, Variable) and not value.is_named):
            return value
        # Outside kernels, expressions stay trees: shapes and grids are built from them.
        if isinstance(value, Const | Symbol) or not (self._builder.kernel or value.is_volatile):
            return as_python(value)
        return self._builder.evaluate(value)

    def unpack(self, values: Any) -> Any:
        """The right side of a tuple assignment, all of which is read before any is written."""
        return [self.snapshot(v) for v in values] if isinstance(values, tuple | list) else values

    def declare(self, name: str, value: Any, annotation: object) -> Any:
        """`name: annotation`, for a parameter."""
        annotation = DType(annotation) if isinstance(annotation, str) else annotation
        if isinstance(value, Parameter) and isinstance(annotation, TensorType | DType):
            return self._builder.signature.declare(value, annotation)
        return value

    # Other statements

    def discard(self, value: object) -> None:
        """An expression that stands alone."""
        if isinstance(value, control.Loop | control.Kernel | GeneratorType):
            raise refusal("this does nothing alone; it belongs in a `for` or a `with`")
        if isinstance(value, Expr) and value.is_risky:
            self._builder.evaluate(value)

    def check(self, condition: object, message: Callable[[], object]) -> None:
        """`assert condition, message`."""
        if is_run_time(condition):
            control.require(condition, f"assertion failed: {message()}".removesuffix(": "))
        elif not condition:
            raise refusal(f"assertion failed: {message()}".removesuffix(": "))

    def finish(self, value: object) -> object:
        """`return value`."""
        if any(scope.kind != "T.Kernel" for scope in self._builder.scopes[self._outer_scopes :]):
            raise refusal(
                "cannot return from a run-time if or loop; keep the result in a T.alloc_var, "
                "or end the thread with T.thread_return()"
            )
        return self._finish(value)

    def resolve_range(self, function: object) -> object:
        """In a `for`, `range` means `T.serial`."""
        return control.Serial if function is range else function

    def loop(self, iterable: Any) -> Trips:
        """`for ... in iterable`."""
        if isinstance(iterable, Expr) and iterable.kind.startswith("thread "):
            # `for tx in T.thread_binding(...)`: each thread has its one trip.
            return Trips([iterable])
        if isinstance(iterable, Expr):
            raise refusal("cannot iterate over a scalar; use range or T.serial")
        if isinstance(iterable, range):
            iterable = control.Serial(iterable.start, iterable.stop, iterable.step)
        if isinstance(iterable, control.Serial) and self._builder.kernel is None:
            # A loop around launches is unrolled.
            unrolled = iterable.as_range()
            return Trips(iterable if unrolled is None else unrolled)
        return Trips(iterable)

    def repeat(self, condition: Callable[[], Any], is_literal: bool) -> Trips:
        """`while condition`."""
        first = condition()
        if is_run_time(first) or (is_literal and first and self._builder.kernel):
            return Trips(control.While(cast(first, BOOL)))
        return Trips(_python_trips(first, condition))

    # Expressions

    def negate(self, value: Any) -> Any:
        """`not value`."""
        return ~cast(value, BOOL) if is_run_time(value) else not value

    def logical(self, kind: str, left: Any, right: Callable[[], Any]) -> Any:
        """`left and right`, or `left or right`."""
        if is_run_time(left):
            return arithmetic.logical(kind, left, self._conditional(right))
        if bool(left) == (kind == "and"):
            return right()
        return bool(left) if isinstance(left, int | float | Const) else left

    def choose(self, test: Any, then: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
        """`then if test else otherwise`."""
        if not is_run_time(test):
            return then() if test else otherwise()
        return arithmetic.select(test, self._conditional(then), self._conditional(otherwise))

    def _conditional(self, operand: Callable[[], Any]) -> Any:
        self._builder.conditional_depth += 1
        value = operand()
        self._builder.conditional_depth -= 1
        return value


def _name(value: Buffer | Value, name: str) -> None:
    """Gives a value the first name that the author binds it to."""
    if not value.name and name != "_":
        value.name = name
        if value.definition and not value.definition.name:
            value.definition.name = name


def _python_trips(first: object, condition: Callable[[], Any]) -> Iterator[None]:
    holds = first
    for _ in range(MOST_UNROLLED_TRIPS):
        if is_run_time(holds):
            raise refusal("this while loop's condition became a run-time value; use T.alloc_var")
        if not holds:
            return
        yield None
        holds = condition()
    raise refusal("this while loop does not end; keep what it counts in a T.alloc_var")
